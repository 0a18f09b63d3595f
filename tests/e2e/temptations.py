"""Patterns that tempt the `simplify` pipeline, each drawn in many spellings and with its own near misses.

A temptation takes a Graph, starts from a value of it, and gives its result. To test a new rewrite, add one here.
"""

import itertools
import math
from dataclasses import replace

from random_graphs import (
    DTYPES,
    FLOATS,
    NUMBERS,
    ONE,
    TRIALS,
    Graph,
    UnfitError,
    Value,
    each,
    is_static,
    literal,
    product,
    require,
    runs,
    static,
)

END = 2**63 - 1
ANY = (*NUMBERS, "bool")
REDUCTIONS = [f"Reduce{name}" for name in ("Sum", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp", "Prod")]
TEMPTATIONS = []


def temptation(weight=1):
    def add(function):
        TEMPTATIONS.extend([function] * weight)
        return function

    return add


def steps(g, count):
    """Chains temptations. Each result is an output, unless the next one starts from it."""
    result = None
    for _ in range(count):
        start, previous = len(g.scope.nodes), result
        result = g.keep(g.pick(TEMPTATIONS)(g))
        read = previous and any(f"({previous.name}{end}" in node for node in g.scope.nodes[start:] for end in ",)")
        if previous and not read:
            g.output(previous)
    g.output(result)


def tempting_graph(seed, opset, ir_version):
    for attempt in itertools.count():
        graph = Graph(seed, opset, ir_version, attempt)
        try:
            steps(graph, graph.pick([1, 2, 2, 3]))
        except UnfitError:
            continue
        return graph
    return None


def either(g, op, a, b):
    return g.op(op, *((a, b) if g.chance(0.5) else (b, a)))


def element_wise(g, x):
    """Some node that treats each element alike."""
    form = g.between(0, 4)
    if x.kind == "bool":
        return g.op("Not", x)
    if form == 0 or x.wild:
        return g.op(g.pick(["Neg", "Abs", "Relu", "Tanh", "Sigmoid"][: 5 if x.kind in FLOATS else 2]), x)
    if form == 1:
        return g.op(g.pick(["Add", "Max"]), x, x)
    other = g.input(x.kind, x.dims[g.between(0, x.rank) :]) if form == 2 else g.weight(x.kind, *g.shape_against(x))
    return either(g, g.pick(["Add", "Sub", "Mul"]), x, other)


# Nodes that do nothing


@temptation(3)
def neutral_operand(g):
    x = g.take(ranks=range(4), empty=True, wild=True)
    op, value = g.pick([("Mul", 1), ("Div", 1), ("Add", 0), ("Sub", 0), ("Pow", 1), ("Mul", 0), ("Mul", -1)])
    if op != "Pow" and x.kind in ("float", "double") and not x.rounding and g.misses(3):
        result = g.op(op, x, g.constant(x.kind, [], [value * (1 + 2**-22) if value else 1e-9]))
        g.output(replace(result, rounding=1e-7 if op == "Div" else 0))
        return result
    require(op != "Pow" or x.kind in FLOATS)
    constant = g.number(x, value)
    result = g.op(op, constant, x) if op in ("Mul", "Add", "Sub") and g.chance(0.3) else g.op(op, x, constant)
    return replace(result, wild=True) if op == "Pow" else result


@temptation(2)
def idle_node(g):
    x, form = g.take(ANY, empty=True, wild=True), g.between(0, 7)
    if form == 0:
        return g.op(g.pick(["Identity", "Dropout", "Sum", "Max", "Mean"]), x)
    if form == 1:
        return g.op("CastLike", x, g.input(x.kind, []), dims=x.dims) if g.opset >= 15 else g.cast(x, x.kind)
    if form == 2:
        return g.transpose(x, range(x.rank))
    if form == 3:
        return g.pad(x, [(0, 0)] * (x.rank - 1) + [g.pick([(0, 0), (0, 0), (1, -1), (0, 1)])])
    if form == 4:
        return g.concat([x], g.between(0, x.rank - 1))
    if form == 5:
        require(is_static(x.dims[0]))
        return g.split(x, 0, [x.dims[0][0]])[0]
    times = [1 + g.misses(2) for _ in x.dims]
    dims = [product([dim, *static(count)]) for dim, count in zip(x.dims, times, strict=True)]
    return g.op("Tile", x, g.ints(*times), dims=dims)


@temptation()
def dropout(g):
    x = g.take(["float"])
    require(g.opset >= 12)
    operands = [x, g.constant("float", [], [0.0]), g.constant("bool", [], [g.between(0, 1)])]
    result, mask = g.node("Dropout", operands[: g.between(1, 3)], 2)
    if g.chance(0.5):
        g.output(Value(mask, "bool", x.dims))
    return replace(x, name=result)


@temptation(2)
def logic(g):
    x = g.take(exact=True, empty=True, wild=True)
    other = g.input(x.kind, x.dims[g.between(0, x.rank) :], wild=x.wild)
    comparisons = ["Less", "Greater", "Equal", "LessOrEqual"]
    condition = g.op(g.pick(comparisons), x, x if g.chance(0.2) else other, kind="bool")
    for _ in range(g.between(0, 2)):
        if g.chance(0.6):
            condition = g.op("Not", condition)
        else:
            condition = either(g, g.pick(["And", "Or", "Xor"]), condition, g.number(condition, g.between(0, 1)))
    if g.chance(0.2):
        condition = g.number(condition, g.between(0, 1))
    return condition if g.chance(0.2) else g.op("Where", condition, x, x if g.chance(0.2) else other)


@temptation(2)
def casts(g):
    x = g.take(ANY, exact=True, empty=True)
    if x.kind in ("int32", "int64") and g.chance(0.5):
        x = g.op("Mul", x, g.number(x, g.pick([1001, 2**24 + 1])))
        return g.cast(g.cast(x, g.pick(["float", "double", "int64", "int32", "int8"])), x.kind)
    for _ in range(g.between(2, 3)):
        x = g.cast(x, g.pick(["float", "double", "int32", "int64", "bool"]))
    return x


# Element-wise nodes and reductions


@temptation(3)
def bounds(g):
    x = g.take(empty=True)
    for _ in range(g.between(2, 3)):
        low, high = (g.pick([None, -3, -1, 0, 0, 1, 2, 6]) for _ in range(2))
        form = g.between(0, 3)
        if form == 0:
            x = g.op("Relu", x)
        elif form == 1:
            x = either(g, g.pick(["Min", "Max"]), x, g.number(x, low or 0))
        else:
            x = g.clip(x, *(sorted([low, high]) if low and high and not g.misses(2) else (low, high)))
    return x


@temptation()
def twice(g):
    x = g.take(FLOATS, exact=True, empty=True)
    ops = ["Relu", "Ceil", "Floor", "Round", "Sign", "Abs", "Neg"]
    first = g.pick(ops)
    return g.op(first if g.chance(0.7) else g.pick(ops), g.op(first, x))


@temptation(3)
def arithmetic(g):
    x = g.take(empty=True)
    ops = g.pick([["Mul"], ["Add"], ["Mul", "Div"], ["Add", "Sub"], ["Add", "Sub", "Mul", "Div"]])
    for op in g.random.choices(ops, k=g.between(2, 3)):
        constant = g.weight(x.kind, *g.shape_against(x), low=0.5, high=2)
        x = g.op(op, x, constant) if op == "Div" else either(g, op, x, constant)
    return x


@temptation()
def extreme_factors(g):
    """The product of the factors is out of range, though no step is."""
    x, large = g.take(["float"], exact=True), g.pick([1e25, 1e-25])
    small = g.op("Abs", g.op("Mul", x, g.number(x, 1 / large)))
    wide = g.op("Mul", g.op("Mul", small, g.number(x, large)), g.number(x, large))
    return g.op("Mul", g.op("Abs", wide), g.number(x, 1 / large))


@temptation()
def inverses(g):
    x = g.take(["float", "double"], empty=True)
    positive = g.op("Add", g.op("Abs", x), g.number(x, 1))
    form = g.between(0, 4)
    if form == 0:
        return either(g, "Mul", x, g.op("Reciprocal", positive))
    if form == 1:
        return either(g, "Mul", x, g.op("Div", g.number(x, 1), g.op("Sqrt", positive)))
    if form == 2:
        return either(g, g.pick(["Add", "Sub", "Mul"]), positive, g.op("Neg", x))
    if form == 3:
        return g.op("Sqrt", g.op("Mul", x, x))
    return g.op("Pow", positive, g.number(x, g.pick([2, 0.5, -1, 0])))


@temptation(2)
def softmax(g):
    x = g.take(["float", "double"], range(2, 5), exact=True)
    axes = [g.pick([None, g.axis(g.between(0, x.rank - 1), x.rank)]) for _ in range(2)]
    result = g.op(g.pick(["Softmax", "Softmax", "LogSoftmax"]), x, axis=axes[0])
    if g.chance(0.3):
        return result
    # A small input keeps the logarithm finite.
    result = g.op("Softmax", g.op("Tanh", x), axis=axes[1]) if g.chance(0.7) else g.op("Exp", g.op("Tanh", result))
    return g.op("Log", result)


@temptation()
def index_of_largest(g):
    x = g.take(["float"], exact=True)
    x = g.clip(g.op("Floor", x), -5, 5)
    axis, keep, op = g.between(0, x.rank - 1), g.between(0, 1), g.pick(["Exp", "Neg", "Relu", "Sigmoid"])
    dims = [*x.dims[:axis], *[ONE] * keep, *x.dims[axis + 1 :]]
    last = g.pick([None, 1]) if g.opset >= 12 else None
    attributes = {"axis": g.axis(axis, x.rank), "keepdims": keep, "select_last_index": last}
    result = g.op(g.pick(["ArgMax", "ArgMin"]), g.op(op, x), dims=dims, kind="int64", **attributes)
    return result if keep else g.unsqueeze(result, [axis])


@temptation(4)
def reductions(g):
    x = g.take(empty=g.chance(0.3))
    ops = REDUCTIONS if x.kind in ("float", "double") else REDUCTIONS[:4]
    op, axes, keep = g.pick(ops), g.some_axes(x.rank), g.between(0, 1)
    x = g.op("Tanh", x) if op in ("ReduceProd", "ReduceSumSquare") else x
    result = g.reduce(op, x, axes, keep)
    if not keep and g.chance(0.6):
        return g.unsqueeze(result, g.some_axes(x.rank)[: len(axes)] if g.misses(2) and result.rank > 1 else axes)
    if keep and g.chance(0.4):
        return g.squeeze(result, axes[: g.between(1, 2)])
    if result.rank and g.chance(0.7):
        return g.reduce(g.pick(ops[:4]) if g.misses(2) else op, result, g.some_axes(result.rank), g.between(0, 1))
    return result


# Layout


def regrouped(g, dims):
    """Other dimensions with the same product."""
    dims = list(dims)
    for _ in range(g.between(0, 2)):
        at, form = g.between(0, len(dims)), g.between(0, 3)
        if form == 0:
            dims.insert(at, ONE)
        elif form == 1 and at < len(dims) and not any(size % 2 for size in dims[at]):
            dims[at : at + 1] = g.random.sample([each(lambda size: size // 2, dims[at]), *static(2)], 2)
        elif form == 2:
            dims[at : at + 2] = dims[at : at + 2][::-1]
        else:
            dims[at : at + 2] = [product(dims[at : at + 2])]
    return dims


def size_of(g, dim, x):
    """A list of one number that holds this dimension, read from some value's shape as exporters do."""
    sources = [value for value in [x, x, *g.scope.values] if dim in value.dims]
    if is_static(dim) and (not sources or g.chance(0.7)):
        return g.ints(dim[0])
    for axis in range(x.rank - 1) if not sources else []:
        if product(x.dims[axis : axis + 2]) == dim and dim not in x.dims[axis : axis + 2]:
            return g.op("Mul", size_of(g, x.dims[axis], x), size_of(g, x.dims[axis + 1], x))
    source = g.pick(sources) if sources else g.input("float", [dim])
    axis, form = source.dims.index(dim), g.between(0, 4)
    if form == 0 and g.opset >= 15:
        return g.op("Shape", source, kind="int64", dims=[ONE], start=g.axis(axis, source.rank), end=axis + 1)
    if form == 1:
        return g.slice(g.shape(source), 0, axis, axis + 1)
    if form == 2:
        return g.gather(g.shape(source), g.ints(g.axis(axis, source.rank)), 0)
    size = g.gather(g.shape(source), g.integer(axis), 0)
    return g.unsqueeze(g.cast(g.cast(size, "int32"), "int64") if g.chance(0.2) else size, [0])


def computed_shape(g, dims, x):
    return g.concat([size_of(g, dim, x) for dim in dims], 0) if dims else g.ints()


def reshape(g, x, dims):
    """A Reshape to these dimensions, whose target is a mix of numbers, 0, -1 and sizes read at run time."""
    literal_zero = g.opset >= 14 and g.chance(0.7 if x.is_ever_empty else 0.2)
    computed, parts = g.chance(0.4), []
    for axis, dim in enumerate(dims):
        copies = not literal_zero and x.dims[axis : axis + 1] == [dim]
        if copies and not computed and g.chance(0.6):
            parts.append(0)
        elif -1 not in parts and 0 not in product(dims[:axis] + dims[axis + 1 :]) and g.chance(0.7 - 0.5 * computed):
            parts.append(-1)
        else:
            require(literal_zero or copies or 0 not in dim)
            parts.append(dim[0] if is_static(dim) else dim)
    if all(isinstance(part, int) for part in parts):
        target = g.ints(*parts)
    else:
        target = g.concat([g.ints(part) if isinstance(part, int) else size_of(g, part, x) for part in parts], 0)
    return g.op("Reshape", x, target, dims=dims, allowzero=1 if literal_zero else None)


def view(g, x):
    """Some node that changes only the shape."""
    form, ones = g.between(0, 5), [axis for axis, dim in enumerate(x.dims) if dim == ONE]
    if form == 0 and x.rank:
        axis = g.between(0, x.rank - 1)
        return g.op("Flatten", x, dims=[product(x.dims[:axis]), product(x.dims[axis:])], axis=g.axis(axis, x.rank))
    if form == 1:
        return g.unsqueeze(x, g.some_axes(x.rank + 1))
    if form in (2, 3) and ones:
        return g.squeeze(x, g.random.sample(ones, g.between(1, len(ones))))
    return reshape(g, x, regrouped(g, x.dims))


@temptation(8)
def views(g):
    x = first = g.take(ANY, empty=True, wild=True)
    for _ in range(g.between(1, 3)):
        x = view(g, x)
        x = element_wise(g, x) if g.chance(0.2) else x
    return reshape(g, x, first.dims) if product(x.dims) == product(first.dims) and g.chance(0.4) else x


def along_an_axis(g, x):
    """Some node that a Transpose can pass only if its axes are renumbered."""
    form, axis = g.between(0, 6), g.between(0, x.rank - 1)
    if form == 0 and not x.wild:
        return g.reduce(g.pick(REDUCTIONS[:4]), x, g.some_axes(x.rank), g.chance(0.7))
    if form == 1:
        return g.pad(x, [(g.between(0, 1), g.between(0, 2)) for _ in x.dims], g.pick([0, 1]))
    if form == 2:
        return g.slice(x, axis, g.between(0, 1), g.pick([END, 2, -1]))
    if form == 3 and x.kind in FLOATS and not x.wild and not x.is_ever_empty:
        return g.op("Softmax", x, axis=g.pick([None, g.axis(axis, x.rank)]))
    if form == 4 and is_static(x.dims[axis]) and x.dims[axis][0] > 1:
        first, second = g.split(x, axis, [1, x.dims[axis][0] - 1])
        g.output(first)
        return second
    if form == 5 and not x.is_ever_empty:
        return g.gather(x, g.pick([g.integer, g.ints])(0), axis)
    return view(g, x)


@temptation(8)
def transposes(g):
    x = g.take(ranks=range(2, 5), empty=g.chance(0.5), wild=True)
    order = g.random.sample(range(x.rank), x.rank)
    result = g.transpose(x, order)
    for _ in range(g.between(0, 3)):
        form = g.between(0, 4)
        if form == 0 and result.dims == [x.dims[axis] for axis in order]:
            other = g.transpose(g.input(x.kind, x.dims), order)
            joined = g.chance(0.4) or result.wild
            result = g.concat([result, other], g.between(0, x.rank - 1)) if joined else either(g, "Sub", result, other)
        else:
            result = along_an_axis(g, result) if form == 1 and result.rank else element_wise(g, result)
    if result.rank == x.rank and g.chance(0.7):
        return g.transpose(result, map(order.index, range(x.rank)))
    return g.transpose(result) if result.rank and g.chance(0.7) else view(g, result)


@temptation(4)
def expand(g):
    x = g.take(ranks=range(4), empty=True)
    dims = [g.dim(empty=True) if dim == ONE and g.chance(0.5) else dim for dim in [ONE] * g.misses(3) + x.dims]
    if dims and g.chance(0.3):
        # PyTorch's expand(-1, ...)
        asked = g.concat([g.ints(-1) if g.chance(0.4) else size_of(g, dim, x) for dim in dims], 0)
        ones = g.op("ConstantOfShape", g.shape(asked), dims=asked.dims, value="\nint64[1] {1}")
        require(g.opset >= 11 and dims == x.dims)
        is_kept = g.op("Equal", asked, g.op("Mul", ones, g.integer(-1)), kind="bool")
        target = g.op("Where", is_kept, ones, asked)
    else:
        kept = [ONE] * (len(dims) - x.rank) + x.dims
        target = computed_shape(g, [ONE if a == b and g.chance(0.3) else a for a, b in zip(dims, kept, strict=True)], x)
    result = g.op("Expand", x, target, dims=dims)
    if g.chance(0.5):
        # At size 1 the other operand broadcasts, so only the Expand gives the result its shape.
        other = g.input(x.kind, [each(lambda size: g.pick([1, size]), dim) if g.misses(2) else dim for dim in dims])
        return either(g, g.pick(["Add", "Mul", "Max"]), result, other)
    return result


@temptation(4)
def shape_arithmetic(g):
    x = g.take(ANY, empty=True, wild=True)
    sizes = [size_of(g, g.pick(x.dims), x), g.unsqueeze(g.op("Size", x, kind="int64", dims=[]), [0]), g.shape(x)]
    result = g.pick([*sizes, computed_shape(g, g.random.sample(x.dims, x.rank) if g.misses(3) else x.dims, x)])
    for op in g.random.choices(["Add", "Sub", "Mul", "Div", "Mod", "Abs", "Neg", "Max", "Min"], k=g.between(0, 3)):
        if op in ("Abs", "Neg"):
            result = g.op(op, result)
        elif op in ("Div", "Mod"):
            result = g.op(op, result, g.integer(g.pick([1, 2, 3, -2])))
        else:
            result = either(g, op, result, g.pick([sizes[0], g.integer(g.between(-2, 3))]))
    if g.chance(0.3):
        return either_comparison(g, result, g.pick([sizes[0], g.integer(g.between(-1, 2))]))
    return g.cast(result, g.pick(["float", "bool", "int32"])) if g.chance(0.3) else result


def either_comparison(g, a, b):
    return g.op(g.pick(["Equal", "Less", "Greater"]), *g.random.sample([a, b], 2), kind="bool")


@temptation(2)
def generators(g):
    x = g.take(empty=True)
    if g.chance(0.4):
        length = g.squeeze(size_of(g, x.dims[-1], x), [0])
        start, step = g.pick([(0, 1), (0, 1), (1, 1), (0, 2)])
        dims = [each(lambda size: len(range(start, size, step)), x.dims[-1])]
        indices = g.op("Range", g.integer(start), length, g.integer(step), dims=dims)
        return g.gather(x, indices, x.rank - 1) if g.chance(0.6) and not x.is_ever_empty else indices
    kind = g.pick([x.kind, "float"])
    value = f"\n{kind}[1] {literal(kind, [g.pick([0, 1, 1, 2.5, -1.5])])}"
    shape = g.shape(x) if g.chance(0.5) else computed_shape(g, x.dims, x)
    filled = g.op("ConstantOfShape", shape, kind=kind, dims=x.dims, value=value)
    other = x if g.chance(0.7) else g.input(x.kind, x.dims[1:])
    return either(g, g.pick(["Add", "Mul"]), other, g.cast(filled, x.kind))


# Slicing and indexing


@temptation(4)
def slices(g):
    x = g.take(ANY, empty=True, wild=True)
    for _ in range(g.between(1, 3)):
        axis = g.between(0, x.rank - 1)
        size = x.dims[axis][0]
        if g.opset >= 10 and g.chance(0.2):
            end = g.pick([x.dims[axis], g.dim()])
            dims = [*x.dims[:axis], each(min, end, x.dims[axis]), *x.dims[axis + 1 :]]
            x = g.op("Slice", x, g.ints(0), size_of(g, end, x), g.ints(axis), dims=dims)
        elif g.chance(0.15):
            x = g.slice(x, axis, g.pick([-1, END, 1]), g.pick([-END, 0]), g.pick([-1, -1, -2]))
        else:
            start, end = g.pick([0, 0, 0, 1, -1, -size]), g.pick([END, END, size, size + 1, -1, 2])
            x = g.slice(x, axis, start, end, 2 if g.opset >= 10 and g.chance(0.2) else 1)
    return x


@temptation(3)
def parts(g):
    """A value is cut up, by Slices, Gathers or a Split, and perhaps put together again."""
    axis = g.between(0, 1)
    x = g.take(ranks=range(2, 5), empty=g.chance(0.3), wild=True, fixed=[axis])
    size, form = x.dims[axis][0], g.between(0, 2)
    cuts = [0, *sorted(g.between(0, size) for _ in range(g.between(1, 2))), size]
    if form == 0:
        pieces = g.split(x, axis, [end - start for start, end in itertools.pairwise(cuts)])
    elif form == 1:
        pieces = [g.slice(x, axis, start + g.misses(), end) for start, end in itertools.pairwise(cuts)]
    else:
        pieces = [g.unsqueeze(g.gather(x, g.integer(g.axis(at, size)), axis), [axis]) for at in range(size)]
    if g.misses(3):
        g.random.shuffle(pieces)
    if g.chance(0.6):
        return g.concat(pieces[g.misses(2) and len(pieces) > 1 :], axis)
    for piece in pieces:
        g.output(g.op("Neg", piece))
    return pieces[-1]


@temptation(3)
def concats(g):
    x = g.take(empty=True, wild=True)
    axis = g.between(0, x.rank - 1)
    for _ in range(g.between(1, 3)):
        axis = g.between(0, x.rank - 1) if g.misses(3) else axis
        operands = [x]
        for _ in range(g.between(1, 2)):
            dims = [*x.dims[:axis], g.pick([*static(0), g.dim(empty=True), ONE]), *x.dims[axis + 1 :]]
            stored = all(map(is_static, dims)) and product(dims)[0] < 40 and g.chance(0.5)
            operands.append(g.weight(x.kind, *(dim[0] for dim in dims)) if stored else g.input(x.kind, dims))
        g.random.shuffle(operands)
        x = g.concat(operands, axis)
    least = min(x.dims[axis])
    if is_static(x.dims[axis]) and g.chance(0.3):
        first = g.between(0, least) if g.chance(0.3) else min(least, operands[0].dims[axis][0])
        return deliver(g, g.split(x, axis, [first, least - first]))
    if not x.is_ever_empty and g.chance(0.4):
        return g.gather(x, g.pick([g.integer, g.ints])(g.axis(g.between(0, least - 1), least)), axis)
    return g.slice(x, axis, g.between(0, 2), g.pick([1, 2, 3, END])) if g.chance(0.3) else x


@temptation(2)
def every_row(g):
    x = g.take(fixed=[0])
    size = x.dims[0][0]
    rows = g.random.sample(range(size), g.between(1, size)) if g.misses(4) else list(range(size))
    if g.chance(0.4):
        return g.gather(x, g.ints(*rows), 0)
    updates = g.input(x.kind, [*static(len(rows)), *x.dims[1:]])
    reduction = g.pick([None, "none", "add", "mul"]) if g.opset >= 16 and x.kind != "float16" else None
    return g.op("ScatterND", x, g.constant("int64", [len(rows), 1], rows), updates, dims=x.dims, reduction=reduction)


@temptation(2)
def sequences(g):
    require(g.opset >= 11)
    x = g.take(["float", "int64"], fixed=[0])
    count, item = x.dims[0][0], x
    if g.chance(0.5):
        count = g.between(1, 3)
        [name] = g.node("SequenceConstruct", [x, *(g.input(x.kind, x.dims) for _ in range(count - 1))])
    else:
        keep, split = g.pick([(None, []), (0, []), (None, [g.integer(1)]), (None, [g.ints(*[1] * count)])])
        [name] = g.node("SplitToSequence", [x, *split], keepdims=keep)
        item = replace(x, dims=[ONE] * (keep is None) + x.dims[1:])
    sequence, form = replace(item, name=name), g.between(0, 3)
    if g.misses(3):
        position = [g.integer(g.between(-count, count))] * g.chance(0.5)
        sequence.name = g.node("SequenceInsert", [sequence, g.input(x.kind, item.dims), *position])[0]
        count += 1
    if form == 0:
        return Value(g.node("SequenceLength", [sequence])[0], "int64", [])
    if form == 1:
        stacks = not item.rank or g.chance(0.5)
        dims, axis = list(item.dims), g.between(0, item.rank - 1 + stacks)
        dims[axis : axis + (not stacks)] = [product(static(count) + dims[axis : axis + (not stacks)])]
        [name] = g.node("ConcatFromSequence", [sequence], axis=g.axis(axis, len(dims)), new_axis=int(stacks))
        return replace(item, name=name, dims=dims)
    return replace(item, name=g.node("SequenceAt", [sequence, g.integer(g.between(-count, count - 1))])[0])


@temptation()
def optional(g):
    require(g.opset >= 15)
    x = g.take(["float", "int64"], empty=True)
    held = replace(x, name=g.node("Optional", [x])[0]) if g.opset < 18 or g.chance(0.5) else x
    g.output(Value(g.node("OptionalHasElement", [held])[0], "bool", []))
    return replace(x, name=g.node("OptionalGetElement", [held])[0])


# Layers


def per_channel(g, x):
    """Scales or shifts x, by channel or only seemingly so."""
    require(is_static(x.dims[1]))
    channels, form = x.dims[1][0], g.between(0, 5)
    if form == 0:
        operands = [g.weight(x.kind, channels, low=low, high=1.5) for low in (-1, -1, -1, 0.3)]
        return g.op("BatchNormalization", x, *operands, dims=x.dims, epsilon=g.pick([None, 0.1]))
    shape = g.pick([[], [1], [channels] + [1] * (x.rank - 2), [1, channels] + [1] * (x.rank - 2)])
    if g.misses(3):
        shape = [channels] if x.dims[-1] == x.dims[1] else g.shape_against(x)
    op, constant = g.pick(["Add", "Mul", "Add", "Mul", "Sub", "Div"]), g.weight(x.kind, *shape, low=0.5, high=2)
    constant = g.weight(x.kind, *shape) if op != "Div" and g.chance(0.5) else constant
    return g.op(op, x, constant) if op == "Div" else either(g, op, x, constant)


def padded(g, x, value=0.0):
    pads = [(0, 0), (0, 0)] + [(g.between(-g.misses(2), 2), g.between(0, 1)) for _ in x.dims[2:]]
    pads[0] = (0, int(g.misses()))
    mode = "edge" if g.misses(2) and min(map(min, pads)) >= 0 else g.pick([None, "constant"])
    return g.pad(x, pads, g.pick([0.0, 0.5]) if g.misses(2) else value, mode)


def window(g, x, kernel, *, dilates=True):
    """The attributes of a sliding window over x, and the result's spatial dimensions."""
    count = len(kernel)
    strides = [g.pick([1, 1, 2]) for _ in kernel]
    automatic = g.pick(["VALID", "SAME_UPPER", "SAME_LOWER"]) if g.misses(2) else None
    dilations = [2 if dilates and not automatic and g.chance(0.1) else 1 for _ in kernel]
    pads = [0] * 2 * count if automatic or g.chance(0.5) else [g.between(0, size - 1) for size in kernel * 2]
    dims = []
    for at, (dim, stride) in enumerate(zip(x.dims[2:], strides, strict=True)):
        lost = dilations[at] * (kernel[at] - 1) - pads[at] - pads[at + count] if automatic in (None, "VALID") else 0
        require(min(dim) > lost and (automatic in (None, "VALID") or stride <= kernel[at]))
        dims.append(tuple((size - lost - 1) // stride + 1 for size in dim))
    lists = {"strides": (strides, 1), "dilations": (dilations, 1), "pads": (pads, 0)}
    return {key: values for key, (values, usual) in lists.items() if set(values) != {usual}} | {
        "auto_pad": automatic
    }, dims


def convolution(g, x):
    require(is_static(x.dims[1]) and x.rank <= 5)
    channels = x.dims[1][0]
    group = g.pick([1, 1, channels, 2 - channels % 2])
    maps = group * g.between(1, 2)
    kernel = [g.between(1, min(2, *dim)) for dim in x.dims[2:]]
    bias = g.pick([[], [g.weight], [g.weight], [lambda kind, size: g.constant(kind, [size], [0] * size)]])
    bias = [make(x.kind, maps) for make in bias]
    if g.chance(0.25):
        op, shape, stride = "ConvTranspose", [channels, maps // group, *kernel], g.between(1, 2)
        attributes = {"strides": [stride] * len(kernel)}
        dims = [tuple(stride * (size - 1) + k for size in dim) for dim, k in zip(x.dims[2:], kernel, strict=True)]
    else:
        op, shape = "Conv", [maps, channels // group, *kernel]
        attributes, dims = window(g, x, kernel)
    operands = [g.weight(x.kind, *shape), *bias]
    attributes |= {"dims": [x.dims[0], *static(maps), *dims], "group": group, "kernel_shape": g.pick([None, kernel])}
    if g.misses(2):
        g.output(g.op(op, g.input(x.kind, x.dims), *operands, **attributes))
    return g.op(op, x, *operands, **attributes)


@temptation(8)
def around_convolution(g):
    x = g.take(["float", "float16"], [3, 4, 4], fixed=[1])
    require(x.dims[1][0] <= 6)
    if g.misses(2):
        # Only the constant gives the input its batch axis, or its channels.
        narrow = g.input(x.kind, x.dims[1:] if g.chance(0.5) else [x.dims[0], ONE, *x.dims[2:]])
        x = either(g, g.pick(["Add", "Mul"]), narrow, g.weight(x.kind, 1, x.dims[1][0], *[1] * (x.rank - 2)))
    for _ in range(g.pick([0, 0, 1, 2])):
        x = padded(g, x) if g.chance(0.4) else per_channel(g, x)
    x = g.op(g.pick(["Relu", "LeakyRelu"]), x) if g.chance(0.2) else x
    x = convolution(g, x) if g.chance(0.9) else x
    for _ in range(g.between(0, 3)):
        x = per_channel(g, x)
    return x


@temptation(2)
def padded_pool(g):
    op = g.pick(["MaxPool", "AveragePool"])
    x = padded(g, g.take(["float"], [3, 4]), g.pick([0.0, -math.inf]) if op == "MaxPool" and g.opset >= 11 else 0.0)
    kernel = [g.between(1, min(3, *dim)) for dim in x.dims[2:]]
    attributes, dims = window(g, x, kernel, dilates=False)
    attributes |= {"count_include_pad": g.pick([None, 1])} if op == "AveragePool" else {}
    if op == "AveragePool":
        return g.op(op, x, dims=x.dims[:2] + dims, kernel_shape=kernel, **attributes)
    # Where a window holds only minus infinity, onnxruntime may give the lowest float.
    pooled = replace(x, name=g.node(op, [x], kernel_shape=kernel, **attributes)[0], dims=x.dims[:2] + dims)
    return g.op("Max", pooled, g.constant("float", [], [-9]))


@temptation(6)
def around_product(g):
    x = g.take(ranks=[1, 2, 2, 2, 3], empty=g.chance(0.3), fixed=[-1])
    inner, columns = x.dims[-1][0], g.between(1, 3)
    require(inner <= 8)
    if g.chance(0.3):
        x = g.input(x.kind, [*x.dims[:-1], ONE]) if g.misses() else x
        shape = [1] * g.between(0, 2) * g.misses(3) + [inner]
        x = either(
            g, g.pick(["Mul", "Add"]), x, g.weight(x.kind, *(shape if x.dims[-1] == ONE else shape[g.between(0, 1) :]))
        )
    flipped, dims = [x.rank == 2 and g.chance(0.3), g.chance(0.3)], [*x.dims[:-1], *static(columns)]
    shape = [columns, inner] if flipped[1] else [inner, columns]
    left = g.transpose(x, [1, 0]) if flipped[0] else x
    right = g.input(x.kind, static(*shape)) if g.chance(0.25) else g.weight(x.kind, *shape)
    if x.rank == 2 and x.kind in FLOATS and not x.is_ever_empty and g.chance(0.5):
        bias = [g.weight(x.kind, *g.pick([[], [columns], [1, columns]]))] if g.opset < 11 or g.chance(0.6) else []
        scales = {key: g.pick([None, None, 0.5, 0.0]) for key in ("alpha", "beta")}
        x = g.op("Gemm", left, right, *bias, dims=dims, transA=int(flipped[0]), transB=int(flipped[1]), **scales)
    else:
        operands = [g.transpose(v, [1, 0]) if flip else v for v, flip in zip([left, right], flipped, strict=True)]
        x = g.op("MatMul", *operands, dims=dims)
    x = view(g, x) if g.chance(0.15) else x
    for _ in range(g.between(0, 2)):
        by_channel = x.kind in FLOATS and x.rank >= 2 and is_static(x.dims[1]) and not x.is_ever_empty
        x = per_channel(g, x) if by_channel and g.chance(0.5) else element_wise(g, x)
    return x


@temptation(3)
def projections(g):
    """Several products of one input, as attention has."""
    x = g.take(FLOATS, [2, 3], empty=g.chance(0.3), fixed=[-1])
    ops = g.pick([["Add"], ["Add"], ["Mul", "Add"], ["Add", "Mul"]])
    results = []
    for _ in range(g.between(2, 4)):
        columns = g.between(1, 3)
        result = g.op("MatMul", x, g.weight(x.kind, x.dims[-1][0], columns), dims=[*x.dims[:-1], *static(columns)])
        for op in ops[g.misses() :]:
            shape = g.shape_against(result) if g.misses() else g.pick([[columns]] * 5 + [[]])
            result = either(g, "Sub" if g.misses() else op, result, g.weight(x.kind, *shape))
        results.append(result)
    return deliver(g, results)


@temptation()
def recurrence(g):
    x, (op, gates) = g.take(["float"], [3], fixed=[2]), g.pick([("LSTM", 4), ("GRU", 3), ("RNN", 1)])
    dims = [ONE, x.dims[1], *static(2)]
    fill = f"\nfloat[1] {literal('float', [0.5 * g.misses(3)])}"
    state = g.op("ConstantOfShape", computed_shape(g, dims, x), kind="float", dims=dims, value=fill)
    weights = [g.weight("float", 1, 2 * gates, columns) for columns in (x.dims[2][0], 2)]
    require(runs(op, g.opset, "float"))
    names = g.node(op, [x, *weights, None, None, *[state] * (1 + (op == "LSTM"))], 2, hidden_size=2)
    return g.pick([Value(names[0], "float", [x.dims[0], *dims], 1e-4), Value(names[1], "float", dims, 1e-4)])


@temptation()
def resize(g):
    require(g.opset >= 13)
    x = g.take(["float"], [4])
    factors = g.pick([[1, 1], [2, 2], [2, 1], [3, 2]])
    dims = [*x.dims[:2], *(product([dim, *static(factor)]) for dim, factor in zip(x.dims[2:], factors, strict=True))]
    sizes = g.op("Mul", g.shape(x), g.ints(1, 1, *factors)) if g.chance(0.5) else computed_shape(g, dims, x)
    mapping = g.pick([None, "asymmetric", "align_corners", "pytorch_half_pixel"])
    attributes = {"mode": g.pick([None, "linear"]), "coordinate_transformation_mode": mapping}
    return g.op("Resize", x, None, None, sizes, dims=dims, **attributes)


@temptation()
def batched_product(g):
    a = g.take(["float"], [4])
    b = g.input("float", [*(a.dims[1::-1] if g.misses(4) else a.dims[:2]), a.dims[3], g.dim()])
    dims = [*a.dims[:3], b.dims[3]]
    if g.chance(0.3) and a.dims[:2] == b.dims[:2]:
        equation = g.pick(["abij,abjk->abik", "...ij,...jk->...ik", "abij,abjk->abki"])
        dims[2:] = dims[2:][:: -1 if equation.endswith("ki") else 1]
        return g.op("Einsum", a, b, dims=dims, equation=equation)
    a, b = (reshape(g, x, [product(x.dims[:2]), *x.dims[2:]]) for x in (a, b))
    return reshape(g, g.op("MatMul", a, b, dims=[a.dims[0], *dims[2:]]), dims)


@temptation()
def quantized(g):
    require(g.opset >= 10)
    x, kind = g.take(["float"], exact=True, fixed=[-1]), g.pick(["int8", "uint8"])
    for _ in range(g.between(1, 2)):
        operands = [g.constant("float", [], [g.pick([0.25, 0.0625])]), g.constant(kind, [], [g.pick([0, 3])])]
        x = g.op("DequantizeLinear", g.op("QuantizeLinear", x, *operands, kind=kind), *operands, kind="float")
    stored = g.op("DequantizeLinear", g.weight(kind, x.dims[-1][0], 2), *operands, kind="float")
    return element_wise(g, g.op("MatMul", x, stored, dims=[*x.dims[:-1], *static(2)]))


# Spelled-out operators


def times(g, *factors):
    first, *rest = g.random.sample(factors, len(factors))
    for factor in rest:
        first = either(g, "Mul", first, factor)
    return first


@temptation(2)
def gelu(g):
    x = g.take(FLOATS)
    if g.chance(0.5):
        op, factor = g.pick([("Div", math.sqrt(2)), ("Mul", math.sqrt(0.5))])
        inner = g.op("Erf", g.op(op, x, g.number(x, factor)))
    else:
        cube = [g.op("Pow", x, g.constant(x.kind, [], [3]))] if g.chance(0.5) else [x, x, x]
        total = either(g, "Add", x, times(g, g.number(x, 0.044715), *cube))
        inner = g.op("Tanh", times(g, total, g.number(x, math.sqrt(2 / math.pi))))
    outer = g.input(x.kind, x.dims) if g.misses() else x
    return times(g, outer, g.number(x, 0.5), either(g, "Add", inner, g.number(x, 1)))


@temptation(2)
def hard_swish(g):
    x, form = g.take(FLOATS, empty=True), g.between(0, 3)
    if form == 0:
        return times(g, x, g.op("HardSigmoid", x, alpha=g.pick([None, 1 / 6, 1 / 6]), beta=g.pick([None, 0.5, 0.6])))
    if form == 1:
        return g.clip(either(g, "Add", times(g, x, g.number(x, 0.2)), g.number(x, 0.5)), 0, 1 + g.misses())
    clipped = g.clip(either(g, "Add", x, g.number(x, 3)), 0, 6 - g.misses())
    factors = [clipped, x][: g.between(1, 2)]
    return g.op("Div", times(g, *factors), g.number(x, 6)) if form == 2 else times(g, *factors, g.number(x, 1 / 6))


@temptation(4)
def normalization(g):
    count = g.pick([1, 1, 2])
    x = g.take(FLOATS, range(2, 5), exact=True, fixed=range(-count, 0))
    axes = g.some_axes(x.rank) if g.misses(2) else list(range(x.rank - count, x.rank))
    if g.chance(0.1):
        x = g.op("Add", g.op("Abs", x), g.number(x, 1))
        return g.op("Div", x, g.reduce(g.pick(["ReduceL1", "ReduceL2"]), x, axes, keep=True))
    centred = g.op("Sub", x, g.reduce("ReduceMean", x, axes, keep=True)) if g.chance(0.7) else x
    square = g.op("Mul", centred, centred) if g.chance(0.5) else g.op("Pow", centred, g.constant(x.kind, [], [2]))
    variance = g.reduce("ReduceMean", square, g.some_axes(x.rank) if g.misses() else axes, keep=True)
    root = g.op("Sqrt", either(g, "Add", variance, g.number(variance, 0.1)))
    result = g.op("Div", centred, root) if g.chance(0.6) else times(g, centred, g.op("Reciprocal", root))
    for op in ["Mul", "Add"][: g.pick([0, 1, 2, 2])]:
        shape = g.shape_against(result) if g.misses(2) else [dim[0] for dim in x.dims[-count:]]
        result = either(g, op, result, g.weight(x.kind, *shape))
    return result


@temptation(2)
def activation(g):
    x, form = g.take(FLOATS, empty=True, wild=True), g.between(0, 4)
    other = g.input(x.kind, x.dims) if g.misses(2) else x
    if form == 0:
        total = either(g, "Add", g.number(x, 1), g.op("Exp", g.op("Neg", x)))
        return g.op("Reciprocal", total) if g.chance(0.5) else g.op("Div", g.number(x, 1), total)
    if form == 1:
        return either(g, "Max", other, times(g, x, g.number(x, g.pick([0.2, 0.2, 1.5, -0.5]))))
    if form == 2:
        return times(g, other, g.op("Tanh", g.op("Softplus", x)))
    if form == 3:
        return times(g, other, g.op("Sigmoid", x))
    return either(g, g.pick(["Max", "Min"]), x, g.constant(x.kind, [], [g.pick([-math.inf, math.inf])]))


@temptation(3)
def statistics(g):
    x, form = g.take(FLOATS, range(2, 5), exact=True, fixed=[-1]), g.between(0, 4)
    axes, keep = g.pick([[x.rank - 1], [0], g.some_axes(x.rank)]), g.chance(0.5)
    if form == 0:
        total, count = g.reduce("ReduceSum", x, axes, keep), product([x.dims[axis] for axis in axes])[0]
        return g.op("Div", total, g.number(total, count)) if keep else times(g, total, g.number(total, 1 / count))
    if form == 1:
        return g.op("Sqrt", g.reduce("ReduceSum", g.op("Mul", x, x), axes, keep))
    if form == 2:
        dropped = g.reduce(g.pick(REDUCTIONS[:3]), x, axes, keep=False)
        return reshape(g, dropped, [ONE if axis in axes else dim for axis, dim in enumerate(x.dims)])
    centred = g.op("Sub", x, g.reduce("ReduceMax", x, axes, keep=True))
    powers = g.op("Exp", centred)
    total = g.reduce("ReduceSum", powers, g.some_axes(x.rank) if g.misses(2) else axes, keep=True)
    return g.op("Div", powers, total) if form == 3 else g.op("Sub", centred, g.op("Log", total))


@temptation(2)
def folded_normalization(g):
    """TensorFlow's spelling, and Flax's, which takes the variance from the mean square."""
    x = g.take(["float"], range(2, 5), exact=True, fixed=[-1])
    axes = g.some_axes(x.rank) if g.misses() else [x.rank - 1]
    mean = g.reduce("ReduceMean", x, axes, keep=True)
    scale, bias = (g.weight("float", *[1] * g.pick([0, 0, x.rank - 1]), x.dims[-1][0]) for _ in range(2))
    centred, is_flax = g.op("Sub", x, mean), g.chance(0.5)
    variance = g.reduce("ReduceMean", times(g, *[x if is_flax else centred] * 2), axes, keep=True)
    variance = either(g, "Max", g.number(x, 0), g.op("Sub", variance, times(g, mean, mean))) if is_flax else variance
    factor = times(g, g.op("Reciprocal", g.op("Sqrt", either(g, "Add", variance, g.number(x, 0.1)))), scale)
    if is_flax:
        return either(g, "Add", times(g, centred, factor), bias)
    return either(g, "Add", times(g, x, factor), g.op("Sub", bias, times(g, mean, factor)))


@temptation()
def two_comparisons(g):
    x = g.take(exact=True, empty=True, wild=True)
    other = g.op("Abs", x)
    strict = g.op(g.pick(["Less", "Greater"]), *g.random.sample([x, other], 2), kind="bool")
    return either(g, "Or", strict, g.op("Equal", x, g.op("Neg", x) if g.misses(2) else other, kind="bool"))


# The whole graph


@temptation(8)
def constants(g):
    """Any other temptation, on a weight."""
    kind = g.element_type(NUMBERS)
    g.keep(g.weight(kind, *(g.between(1, 3) for _ in range(g.between(1, 4)))))
    return g.pick(TEMPTATIONS)(g)


@temptation(2)
def lookups(g):
    kind, rows, columns = g.element_type(NUMBERS), g.between(1, 3), g.between(1, 3)
    table, form = g.weight(kind, rows, columns), g.between(0, 4)
    indices = g.constant("int64", [rows, 1], [g.between(-1, min(rows, columns) - 1) for _ in range(rows)])
    if form == 0:
        return g.op("GatherElements", table, indices, dims=indices.dims, axis=g.between(-1, 1))
    if form == 1:
        return g.op("GatherND", table, indices, dims=table.dims)
    if form == 2:
        return g.op("ScatterElements", table, indices, g.weight(kind, rows, 1), dims=table.dims, axis=1)
    if form == 3:
        return g.op("Trilu", table, g.integer(g.between(-2, 2)), upper=g.pick([None, 0]))
    flags = {key: g.pick([None, 1]) for key in ("exclusive", "reverse")}
    return g.op("CumSum", table, g.integer(g.between(-2, 1)), **flags)


@temptation(3)
def twins(g):
    """Two nodes that are equal, or nearly."""
    x, form = g.take(["float"], empty=True), g.between(0, 3)
    differ = g.chance(0.4)
    if form == 0:
        pair = [g.op("LeakyRelu", x, alpha=alpha) for alpha in (g.pick([None, 0.01]), 0.02 if differ else 0.01)]
    elif form == 1:
        op, other = g.pick(["Add", "Mul", "Sub", "Max"]), g.input("float", x.dims)
        pair = [g.op(op, x, other), either(g, op, x, other)]
    elif form == 2:
        shapes = [[2, 1], [1, 2] if differ else [2, 1]]
        x = g.unsqueeze(x, [x.rank, x.rank + 1])
        weights = [g.constant("float", shape, [0.5, 2 + g.misses()], overridable=True) for shape in shapes]
        pair = [g.op("Mul", x, weight) for weight in weights]
    else:
        # The same bytes in another type.
        kinds = ["uint8", "int8" if differ else "uint8"]
        stored = [g.constant(kind, [], [200 if DTYPES[kind].kind == "u" else -56]) for kind in kinds]
        pair = [g.op("Add", x, g.cast(value, "float")) for value in stored]
    if g.chance(0.3):
        g.output(pair[0])
        return pair[1]
    return g.op("Sub", pair[0], g.op("Neg", pair[1]))


@temptation()
def noise(g):
    """Two draws must stay two."""
    require(runs("RandomUniformLike", g.opset, "float"))
    x = g.constant("float", [8], [0.0] * 8)
    first, second = (Value(g.node("RandomUniformLike", [x])[0], "float", x.dims) for _ in range(2))
    gaps = replace(x, name=g.node("Sub", [first, second])[0])
    total = Value(g.node("ReduceL1", [gaps])[0], "float", [ONE])
    return g.cast(total, "bool")


def inner_results(g):
    steps(g, g.between(1, 2))
    return [g.own(value) for value in g.scope.outputs.values()]


def deliver(g, results):
    for result in results[:-1]:
        g.output(result)
    return results[-1]


@temptation(3)
def branch(g):
    require(g.scope.depth < 2)
    form = g.between(0, 2)
    if form == 0:
        condition = g.constant("bool", [], [g.between(0, 1)])
    elif form == 1:
        condition = g.input("bool", [], trials=[True, False, True])
    else:
        x = g.take(ANY, empty=True, wild=True)
        condition = either_comparison(g, size_of(g, x.dims[0], x), g.integer(g.between(0, 2)))
    outer = g.enter()
    results = inner_results(g)
    taken = g.leave(outer, [], results)
    g.enter()
    other = g.leave(outer, [], [g.own(g.input(result.kind, result.dims)) for result in results])
    branches = dict(zip(("then_branch", "else_branch"), g.random.sample([taken, other], 2), strict=True))
    names = g.node("If", [condition], len(results), **branches)
    return deliver(g, [replace(result, name=name) for result, name in zip(results, names, strict=True)])


@temptation(2)
def loop(g):
    require(g.scope.depth < 2)
    x = g.take(["float"], exact=True)
    trips = (g.between(1, 3),) * TRIALS if g.chance(0.6) else (1, 3, 2)
    count = g.integer(trips[0]) if is_static(trips) else g.input("int64", [], trials=trips)
    going, outer = g.constant("bool", [], [1]), g.enter()
    inputs = [Value(g.fresh(), "int64", []), Value(g.fresh(), "bool", []), replace(x, name=g.fresh())]
    if g.chance(0.1):
        body = g.leave(outer, inputs, [g.own(inputs[1]), g.own(g.op("Neg", inputs[2]))])
        limits = g.pick([[g.integer(0), going], [count, g.constant("bool", [], [0])]])
        return replace(x, name=g.node("Loop", [*limits, x], body=body)[0])
    if g.chance(0.3):
        # The carried value grows, so the body must not take its shape from the first trip.
        carried, results = g.concat([inputs[2], x], 0), [g.own(g.shape(inputs[2]))]
        final = [product([x.dims[0], each(lambda size: size + 1, trips)]), *x.dims[1:]]
    else:
        carried, final = g.op("Neg", g.keep(inputs[2])), x.dims
        results = inner_results(g)
        require(not any(result.is_ever_empty for result in results))
    body = g.leave(outer, inputs, [g.own(inputs[1]), g.own(carried), *results])
    last, *names = g.node("Loop", [count, going, x], 1 + len(results), body=body)
    stacks = [replace(value, name=name, dims=[trips, *value.dims]) for value, name in zip(results, names, strict=True)]
    return deliver(g, [replace(x, name=last, dims=final), *stacks])


def define(g, signature, nodes):
    header = f'<domain: "local", opset_import: ["": {g.opset}]>'
    g.functions.append(f"{header}\n{signature} {{\n  " + "\n  ".join(nodes) + "\n}")


@temptation(2)
def call(g):
    require(g.scope is g.main and g.ir_version >= 8)
    outer, name = g.enter(function=True), g.fresh()
    results = inner_results(g)
    inner, g.scope = g.scope, outer
    define(g, f"{name} ({', '.join(inner.arguments)}) => ({', '.join(value.name for value in results)})", inner.nodes)
    names = g.node(f"local.{name}", [Value(argument, "", []) for argument in inner.arguments], len(results))
    return deliver(g, [replace(result, name=name) for result, name in zip(results, names, strict=True)])


@temptation()
def attribute_references(g):
    """What a function's attributes are is known only at each call."""
    require(g.scope is g.main and g.ir_version >= 8)
    x, name = g.take(["float"], [3]), g.fresh()
    nodes = [
        "a = LeakyRelu <alpha: float = @p> (x)  b = LeakyRelu <alpha: float = @q> (x)  c = LeakyRelu (x)",
        "k = Constant <value = float {-2.0}> ()  l = LeakyRelu <alpha: float = @p> (k)  s = Sum (a, b, c, l)",
        "t = Transpose <perm: ints = @order> (s)  y = Transpose (t)",
    ]
    define(g, f"{name} <p, q, order> (x) => (y)", nodes)
    results = []
    for _ in range(2):
        order = g.random.sample(range(3), 3)
        [result] = g.node(f"local.{name}", [x], p=g.pick([0.5, 0.25]), q=0.5, order=order)
        results.append(Value(result, "float", [x.dims[axis] for axis in reversed(order)], 1e-4))
    return deliver(g, results)
