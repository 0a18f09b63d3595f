"""Builds small seeded graphs in ONNX's text syntax, of which many can share one model.

A graph is run in three trials, and a dimension is the tuple of its sizes in them, so (4, 4, 4) is static and (2, 3, 0)
is not. The builder itself adds the near misses that any rewrite has: an inner value that something else reads, a
constant that the caller overrides, an axis counted from the end. temptations.py has the patterns.
"""

import functools
import math
import random
from dataclasses import dataclass, field, replace

import numpy as np
import onnx
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def

TRIALS = 3
ONE = (1, 1, 1)
DTYPES = {name: np.dtype(name) for name in ("float16", "double", "int8", "uint8", "int32", "int64", "bool")}
DTYPES["float"] = np.dtype(np.float32)
FLOATS = ("float", "float16", "double")
NUMBERS = (*FLOATS, "int32", "int64")
# Some agree in the first trials, so that they only look equal.
DYNAMIC_SIZES = [(2, 3, 1), (2, 3, 1), (2, 3, 4), (2, 1, 3), (1, 1, 2), (4, 2, 6)]
SIZES_WITH_ZERO = [(2, 3, 0), (3, 0, 1)]
# Their results on floats stay the same to the last bit, however they are rewritten.
EXACT = {
    *("Abs", "Cast", "CastLike", "Ceil", "Clip", "Concat", "ConstantOfShape", "Dropout", "Expand", "Flatten", "Floor"),
    *("Gather", "GatherElements", "GatherND", "Identity", "Max", "MaxPool", "Min", "Neg", "Pad", "ReduceMax"),
    *("ReduceMin", "Relu", "Reshape", "Round", "ScatterElements", "Sign", "Slice", "Split", "Squeeze", "Tile"),
    *("Transpose", "Trilu", "Unsqueeze", "Where"),
}
POOL = np.random.default_rng(0).uniform(-2, 2, 8192)
POOL[::7] *= 2.5
POOL[::11] = 0
WILD_POOL = np.where(np.arange(POOL.size) % 3, POOL, np.resize([np.nan, np.inf, -np.inf, -0.0, 1e30], POOL.size))


class UnfitError(Exception):
    """What was drawn is invalid, or onnxruntime has no kernel for it. The builder draws again."""


def require(condition):
    if not condition:
        raise UnfitError


@functools.cache
def kernels():
    table = {}
    for kernel in get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider" and not kernel.domain:
            table.setdefault(kernel.op_name, []).append((kernel.version_range, kernel.type_constraints))
    return table


@functools.cache
def runs(op, opset, kind):
    """Whether the opset has the operator, and onnxruntime a kernel, for a first operand of this element type."""
    if not onnx.defs.has(op, opset):
        return False
    schema = onnx.defs.get_schema(op, opset)
    parameter = schema.inputs[op == "Where"]
    if f"tensor({kind})" not in parameter.types:
        return False
    if op in ("CastLike", "HardSwish", "Gelu", "LayerNormalization"):
        return op == "CastLike" or kind != "double"
    since, wanted = schema.since_version, f"tensor({'float' if kind == 'float16' else kind})"
    return any(
        (first == since or first < since <= last < 2**31 - 1) and wanted in types.get(parameter.type_str, [wanted])
        for (first, last), types in kernels().get(op, [])
    )


@functools.cache
def pool(kind, wild):
    if kind in FLOATS:
        with np.errstate(over="ignore"):
            return (WILD_POOL if wild else POOL).astype(DTYPES[kind])
    return POOL > 0 if kind == "bool" else (2 * (abs(POOL) if kind == "uint8" else POOL)).astype(DTYPES[kind])


def static(*sizes):
    return [(size,) * TRIALS for size in sizes]


def is_static(dim):
    return dim[0] == dim[1] == dim[2]


def each(function, *dims):
    return tuple(map(function, *dims))


def product(dims):
    return tuple(map(math.prod, zip(ONE, *dims, strict=True)))


def broadcast(first, second):
    if len(first) < len(second):
        first, second = second, first
    dims = list(first)
    for axis, dim in enumerate(second, len(first) - len(second)):
        if dim not in (dims[axis], ONE):
            require(all(a == b or 1 in (a, b) for a, b in zip(dim, dims[axis], strict=True)))
            dims[axis] = each(lambda a, b: b if a == 1 else a, dim, dims[axis])
    return dims


def literal(kind, values):
    if kind == "float16":
        values = np.array(values, np.float16).view(np.uint16).tolist()
    return "{" + ", ".join(map(repr, map(float if kind in ("float", "double") else int, values))) + "}"


def attribute(value):
    return f'"{value}"' if isinstance(value, str) and not value.startswith(("@", "g ", "\n")) else str(value).strip()


@dataclass(slots=True)
class Value:
    name: str
    kind: str  # the element type
    dims: list
    rounding: float = 0  # the relative error that rewrites which are equal in real arithmetic may cause
    wild: bool = False  # it may hold NaN and infinities

    @property
    def rank(self):
        return len(self.dims)

    @property
    def is_ever_empty(self):
        return 0 in product(self.dims)


@dataclass
class Scope:
    """A graph or a function under construction. `values` are where a pattern may start."""

    values: list = field(default_factory=list)
    nodes: list = field(default_factory=list)
    outputs: dict = field(default_factory=dict)
    initializers: list | None = None  # None where constants must be nodes
    arguments: list | None = None  # in a function, the inputs of the model that it is given
    depth: int = 0


class Graph:
    def __init__(self, seed, opset, ir_version, attempt=0):
        self.random = random.Random(seed * 1000 + attempt)
        self.pick, self.between = self.random.choice, self.random.randint
        self.prefix, self.serial = f"s{seed}_", 0
        self.opset, self.ir_version = opset, ir_version
        self.main = self.scope = Scope(initializers=[])
        self.inputs, self.functions, self.feeds = [], [], {}
        self.dynamic = self.pick([0, 0.4, 0.8])
        self.sizes = DYNAMIC_SIZES + SIZES_WITH_ZERO * self.pick([0, 2])
        self.spoiling = self.pick([0, 0.06, 0.15])  # how often each step is a near miss

    def chance(self, probability):
        return self.random.random() < probability

    def misses(self, weight=1):
        return self.random.random() < weight * self.spoiling

    def fresh(self):
        self.serial += 1
        return f"{self.prefix}{self.serial}"

    def dim(self, *, empty=False):
        dim = self.pick(self.sizes if empty else DYNAMIC_SIZES)
        if self.chance(self.dynamic):
            return dim
        return (0 if 0 in dim else self.pick([1, 1, 2, 2, 3, 4]),) * TRIALS

    def declare_dim(self, dim):
        if is_static(dim) and not self.misses(0.5):
            return str(dim[0])
        return "?" if self.misses(2) else f"{self.prefix}{self.pick('nnnnnm')}{'_'.join(map(str, dim))}"

    def input(self, kind, dims, *, wild=False, trials=None):
        """A new input of the model. `trials` are its elements in each trial, which are otherwise random."""
        value = Value(self.fresh(), kind, dims, wild=wild)
        self.inputs.append(f"{kind}{self.brackets(map(self.declare_dim, dims))} {value.name}")
        require(max(product(dims)) <= POOL.size // 2)
        if trials is None:
            starts = [self.random.randrange(POOL.size // 2) for _ in range(TRIALS)]
            trials = [pool(kind, wild)[at : at + count] for at, count in zip(starts, product(dims), strict=True)]
        shapes = [[dim[trial] for dim in dims] for trial in range(TRIALS)]
        self.feeds[value.name] = [np.asarray(a, DTYPES[kind]).reshape(s) for a, s in zip(trials, shapes, strict=True)]
        if self.scope.arguments is not None:
            self.scope.arguments.append(value.name)
        return value

    @staticmethod
    def brackets(dims):
        text = ",".join(map(str, dims))
        return f"[{text}]" if text else ""

    def element_type(self, kinds):
        return "float" if "float" in kinds and self.chance(0.6) else self.pick(kinds)

    def take(self, kinds=NUMBERS, ranks=range(1, 5), *, empty=False, exact=False, wild=False, fixed=()):
        """A value to start a pattern from: mostly the last one made, if it fits. The axes in `fixed` are static."""
        values = self.scope.values
        for x in [values[-1], self.pick(values)][self.chance(0.2) :] if values else []:
            if (
                x.kind in kinds
                and x.rank in ranks
                and x.rounding < (1e-9 if exact else 1e-3)
                and (wild or not x.wild)
                and (empty or not x.is_ever_empty)
                and all(is_static(x.dims[axis]) and x.dims[axis][0] for axis in fixed)
                and max(product(x.dims)) < 400
            ):
                return x
        dims = [self.dim(empty=empty) for _ in range(self.pick(ranks))]
        for axis in fixed:
            dims[axis] = (self.pick([1, 2, 2, 3, 4, 4]),) * TRIALS
        kind = self.element_type(kinds)
        values.append(self.input(kind, dims, wild=wild and kind in FLOATS and self.chance(0.3)))
        return values[-1]

    def constant(self, kind, shape, values, *, overridable=False):
        value, scope = Value(self.fresh(), kind, static(*shape)), self.scope
        declared = f"{kind}{self.brackets(shape)}"
        if scope.initializers is None or self.chance(0.15):
            scope.nodes.append(f"{value.name} = Constant <value = {declared} {literal(kind, values)}> ()")
            return value
        scope.initializers.append(f"{declared} {value.name} = {literal(kind, values)}")
        if self.ir_version < 4:
            self.inputs.append(f"{declared} {value.name}")
        elif overridable and scope is self.main and self.misses(0.5):
            self.inputs.append(f"{declared} {value.name}")
            other = (np.array(values) + (0.25 if kind in FLOATS else 1)).astype(DTYPES[kind]).reshape(shape)
            self.feeds[value.name] = [None, other, other]
        return value

    def ints(self, *values):
        return self.constant("int64", [len(values)], values)

    def integer(self, value):
        return self.constant("int64", [], [value])

    def weight(self, kind, *shape, low=-1.0, high=1.0):
        count, draw = math.prod(shape), self.random.random
        if kind in FLOATS:
            values = [round(low + (high - low) * draw(), 3) for _ in range(count)]
        else:
            values = [self.between(0 if kind in ("bool", "uint8") else round(3 * low), 3) for _ in range(count)]
        values = [value % 2 for value in values] if kind == "bool" else values
        return self.constant(kind, shape, values, overridable=kind in NUMBERS)

    def shape_against(self, x):
        """The shape of a constant that broadcasts with x, and now and then enlarges it or raises its rank."""
        shape = [dim[0] if is_static(dim) and self.chance(0.5) else 1 for dim in x.dims]
        if self.misses(2):
            return [1, *(2 if dim == ONE else size for dim, size in zip(x.dims, shape, strict=True))][
                self.chance(0.5) :
            ]
        return shape[self.between(0, x.rank) :]

    def number(self, x, value):
        """The constant operand that a pattern has beside x, or a near miss of it."""
        shape = self.shape_against(x) if self.misses(2) else [1] * self.pick([0, 0, min(1, x.rank)])
        values = [value] * math.prod(shape)
        if values and x.kind in FLOATS and self.misses():
            values[-1] = value * self.pick([1.02, 0.97]) if value else 0.01
        return self.constant(x.kind, shape, values, overridable=x.kind in NUMBERS)

    def axis(self, axis, rank):
        return axis - rank if self.opset >= 11 and self.chance(0.4) else axis

    def some_axes(self, rank):
        return self.random.sample(range(rank), self.between(1, min(rank, 2)))

    def node(self, op, inputs, count=1, **attributes):
        """Writes a node with no check, and gives its outputs' names. An attribute that is None is left out."""
        names = [self.fresh() for _ in range(count)]
        given = ", ".join(f"{key} = {attribute(value)}" for key, value in attributes.items() if value is not None)
        operands = ", ".join(value.name if value else '""' for value in inputs)
        self.scope.nodes.append(f"{', '.join(names)} = {op} {f'<{given}> ' if given else ''}({operands})")
        return names

    def op(self, op, *inputs, dims=None, kind=None, **attributes):
        """A node with one output, which by default has the operands' type and their broadcast shape."""
        first = inputs[op == "Where"]
        require(runs(op, self.opset, first.kind))
        operands = [value for value in inputs if value]
        dims = functools.reduce(broadcast, [value.dims for value in operands]) if dims is None else dims
        require(len(dims) <= 6 and max(product(dims)) <= 4000)
        result = Value(self.node(op, inputs, **attributes)[0], kind or first.kind, dims)
        if result.kind in FLOATS:
            result.wild = any(value.wild for value in operands)
            own = 0 if op in EXACT else 2e-2 if result.kind == "float16" else 1e-4
            result.rounding = max(own, *(value.rounding for value in operands))
        if self.misses(0.5):
            self.output(result if self.chance(0.5) else self.op("Concat", result, axis=0) if dims else result)
        return result

    def with_list(self, op, x, since, key, numbers, dims, **attributes):
        """An operator whose list is an attribute before opset `since`, and an input from then on."""
        if self.opset < since or numbers is None:
            return self.op(op, x, dims=dims, **{key: numbers}, **attributes)
        return self.op(op, x, self.ints(*numbers), dims=dims, **attributes)

    def output(self, value):
        self.scope.outputs[value.name] = value

    def keep(self, value):
        self.scope.values.append(value)
        return value

    def declare(self, value):
        return f"{value.kind}{self.brackets('?' * value.rank)} {value.name}"

    def enter(self, *, function=False):
        """Starts a subgraph or a function, and gives the scope to come back to."""
        outer = self.scope
        self.scope = Scope([] if function else list(outer.values), depth=outer.depth + 1)
        self.scope.arguments = [] if function else outer.arguments
        self.scope.initializers = [] if self.ir_version >= 4 and self.scope.arguments is None else None
        return outer

    def own(self, value):
        """The value under a new name that this scope makes, as the output of a subgraph or a function must be."""
        return replace(value, name=self.node("Identity", [value])[0])

    def leave(self, outer, inputs, outputs):
        """Ends a subgraph, and gives its text."""
        inner, self.scope = self.scope, outer
        stored = f"<{', '.join(inner.initializers)}> " if inner.initializers else ""
        signature = f"({', '.join(map(self.declare, inputs))}) => ({', '.join(map(self.declare, outputs))})"
        return f"g {signature} {stored}{{\n    " + "\n    ".join(inner.nodes) + "\n  }"

    # The operators whose result's shape takes some work.

    def cast(self, x, kind):
        return self.op("Cast", x, kind=kind, to=onnx.helper.np_dtype_to_tensor_dtype(DTYPES[kind]))

    def transpose(self, x, order=None):
        order = self.random.sample(range(x.rank), x.rank) if order is None else list(order)
        omitted = order == sorted(order, reverse=True) and self.chance(0.5)
        return self.op("Transpose", x, dims=[x.dims[axis] for axis in order], perm=None if omitted else order)

    def unsqueeze(self, x, axes):
        rank, rest = x.rank + len(axes), iter(x.dims)
        require(max(axes) < rank)
        dims = [ONE if axis in axes else next(rest) for axis in range(rank)]
        return self.with_list("Unsqueeze", x, 13, "axes", [self.axis(axis, rank) for axis in axes], dims)

    def squeeze(self, x, axes):
        axes = sorted(axes) if self.opset < 11 else axes  # onnx's inference needs that
        dims = [dim for axis, dim in enumerate(x.dims) if axis not in axes]
        return self.with_list("Squeeze", x, 13, "axes", [self.axis(axis, x.rank) for axis in axes], dims)

    def reduce(self, op, x, axes, keep):
        require(all(0 not in x.dims[axis] for axis in axes))
        dims = [ONE if axis in axes else dim for axis, dim in enumerate(x.dims) if keep or axis not in axes]
        # onnxruntime ignores a negative axis of an empty tensor.
        written = [axis if x.is_ever_empty else self.axis(axis, x.rank) for axis in axes]
        written = None if len(axes) == x.rank and self.chance(0.5) else written
        keep = None if keep and self.chance(0.5) else int(keep)
        return self.with_list(op, x, 13 if op == "ReduceSum" else 18, "axes", written, dims, keepdims=keep)

    def concat(self, parts, axis):
        dims = list(parts[0].dims)
        dims[axis] = each(lambda *sizes: sum(sizes), *(part.dims[axis] for part in parts))
        return self.op("Concat", *parts, dims=dims, axis=self.axis(axis, len(dims)))

    def slice(self, x, axis, start, end, step=1):
        dims = list(x.dims)
        dims[axis] = each(lambda size: len(range(size)[start:end:step]), dims[axis])
        if self.opset < 10:
            require(step == 1)
            return self.op("Slice", x, dims=dims, starts=[start], ends=[end], axes=[axis])
        # Python and ONNX clamp a backward slice differently where it starts before the first element.
        require(step > 0 or (not x.is_ever_empty and start >= -min(x.dims[axis]) and end < 2**31 - 1))
        numbers = [start, end, self.axis(axis, x.rank), step]
        count = 4 if step != 1 else self.pick([2 + bool(axis), 3, 4])
        return self.op("Slice", x, *map(self.ints, numbers[:count]), dims=dims)

    def gather(self, x, indices, axis):
        dims = [*x.dims[:axis], *indices.dims, *x.dims[axis + 1 :]]
        return self.op("Gather", x, indices, dims=dims, axis=self.axis(axis, x.rank) or self.pick([0, None]))

    def split(self, x, axis, sizes):
        as_input = self.opset >= 13
        operands = [x, self.ints(*sizes)] if as_input else [x]
        names = self.node("Split", operands, len(sizes), axis=axis, split=None if as_input else sizes)
        return [
            replace(x, name=name, dims=[*x.dims[:axis], *static(size), *x.dims[axis + 1 :]])
            for name, size in zip(names, sizes, strict=True)
        ]

    def pad(self, x, pads, value=0.0, mode=None):
        """`pads` has a pair for each axis."""
        dims = [each(lambda size, pair=pair: size + sum(pair), dim) for dim, pair in zip(x.dims, pads, strict=True)]
        require(all(min(dim) > 0 for dim in dims))
        named = self.opset >= 18 and self.chance(0.5)
        axes = self.random.sample(range(x.rank), x.rank) if named else range(x.rank)
        flat = [pads[axis][side] for side in (0, 1) for axis in axes]
        if self.opset < 11:
            return self.op("Pad", x, dims=dims, pads=flat, mode=mode, value=float(value) if value else None)
        rest = [self.constant(x.kind, [], [value], overridable=True) if value or self.chance(0.5) else None]
        rest += [self.ints(*(self.axis(axis, x.rank) for axis in axes))] if named else []
        return self.op("Pad", x, self.ints(*flat), *(rest if any(rest) else []), dims=dims, mode=mode)

    def clip(self, x, low, high):
        if self.opset < 11:
            require(low is None or high is None or low <= high)
            bounds = {key: float(bound) for key, bound in (("min", low), ("max", high)) if bound is not None}
            return self.op("Clip", x, **bounds)
        low, high = (None if b is None else self.constant(x.kind, [], [b], overridable=True) for b in (low, high))
        return self.op("Clip", x, *([low, high] if high else [low] if low else []))

    def shape(self, x):
        return self.op("Shape", x, kind="int64", dims=static(x.rank))


def model_text(graphs):
    """One model that holds the graphs, which have the same opset, side by side."""
    first = graphs[0]
    functions = [function for graph in graphs for function in graph.functions]
    imports = f'"": {first.opset}' + ', "local": 1' * bool(functions)
    inputs = ", ".join(text for graph in graphs for text in graph.inputs)
    outputs = ", ".join(graph.declare(value) for graph in graphs for value in graph.main.outputs.values())
    stored = ",\n  ".join(text for graph in graphs for text in graph.main.initializers)
    nodes = "\n  ".join(text for graph in graphs for text in graph.main.nodes)
    header = f"<ir_version: {first.ir_version}, opset_import: [{imports}]>\ng ({inputs}) => ({outputs})\n"
    return "\n".join([header + (f"<{stored}>\n" if stored else "") + f"{{\n  {nodes}\n}}", *functions])
