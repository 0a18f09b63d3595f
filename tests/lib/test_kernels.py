"""Each kernel beside onnxruntime, on random constants: small ones, empty ones, and ones that are made in many blocks.

KERNEL_SEEDS=200 runs a longer campaign.
"""

import os

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from harness import Host, evaluate, op_counts, parse, weight

SEEDS = int(os.environ.get("KERNEL_SEEDS", "9"))
REALS = [np.float32, np.float16, np.float64]
WHOLES = [np.int32, np.int64]
NATURALS = [np.uint8, np.uint32, np.uint64]


class Draw:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.seed = seed

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def shape(self, least=0, empty=True):
        sizes = [int(size) for size in self.random.integers(1, 5, self.random.integers(least, 6))]
        if sizes and self.seed % 9 == 4:
            sizes[self.random.integers(len(sizes))] *= 1 + 50_000 // int(np.prod(sizes))
        if sizes and empty and self.seed % 9 == 5:
            sizes[self.random.integers(len(sizes))] = 0
        return sizes

    def part_of(self, shape):
        return [self.pick([size, 1]) for size in shape[self.random.integers(len(shape) + 1) :]]

    def array(self, shape, dtype, low=-4, high=4):
        if np.dtype(dtype).kind == "f":
            return np.asarray(self.random.uniform(low, high, shape), dtype)
        low, high = (0, 1) if dtype is bool else (max(low, 0) if dtype in NATURALS else low, high)
        return np.asarray(self.random.integers(low, high + 1, shape), dtype)

    def axis(self, shape):
        return int(self.random.integers(-len(shape), len(shape)))

    def axes(self, shape):
        chosen = self.random.permutation(len(shape))[: self.random.integers(1, len(shape) + 1)]
        return [int(axis) - self.pick([0, len(shape)]) for axis in chosen]


def unary(types, low=-4, high=4):
    return lambda d: ([d.array(d.shape(), d.pick(types), low, high)], {})


def binary(types, low=-4, count=2, **attributes):
    def make(d):
        shape, dtype = d.shape(), d.pick(types)
        return [d.array(d.part_of(shape) if n else shape, dtype, low, 6) for n in range(count)][::-1], attributes

    return make


def divided(types, **attributes):
    def make(d):
        (a, b), _ = binary(types, -9)(d)
        return [a, np.where(b == 0, np.array(3, b.dtype), b)], attributes

    return make


def reduction(types, low=-4, high=4):
    def make(d):
        shape = d.shape(1, empty=False)
        return [d.array(shape, d.pick(types), low, high), np.array(d.axes(shape))], {"keepdims": d.pick([0, 1])}

    return make


def along_axis(types, **choices):
    def make(d):
        shape = d.shape(1, empty=False)
        return [d.array(shape, d.pick(types))], {"axis": d.axis(shape)} | {k: d.pick(v) for k, v in choices.items()}

    return make


def cast(d):
    types = [*REALS, *WHOLES, *NATURALS, np.int8, bool]
    to = helper.np_dtype_to_tensor_dtype(np.dtype(d.pick(types)))
    return [d.array(d.shape(), d.pick(types), 0, 120)], {"to": to}


def where(d):
    values, _ = binary([np.float32, np.int64])(d)
    return [d.array(d.part_of(values[1].shape), bool), *values], {}


def transpose(d):
    shape = d.shape(1)
    return [d.array(shape, d.pick([*REALS, np.int8]))], {"perm": [int(n) for n in d.random.permutation(len(shape))]}


def sliced(d):
    shape = d.shape(1, empty=False)
    axes = d.axes(shape)
    steps = [d.pick([1, 1, 2, -1, -3]) for _ in axes]
    starts = [d.pick([0, 1, -2] if step > 0 else [-1, 99, 0]) for step in steps]
    ends = [d.pick([2**62, -1] if step > 0 else [-(2**62), 0]) for step in steps]
    return [d.array(shape, np.float32), *map(np.array, [starts, ends, axes, steps])], {}


def concat(d):
    shape, dtype = d.shape(1, empty=False), d.pick([np.float32, np.int8])
    axis = d.axis(shape)
    shapes = [[*shape[:axis], size, *shape[axis:][1:]] for size in (shape[axis], 0, 1, 2)]
    return [d.array(part, dtype) for part in shapes], {"axis": axis}


def pad(d):
    shape, mode = d.shape(1, empty=False), d.pick(["constant", "edge", "reflect", "wrap"])
    pads = [min(d.pick([0, 1, 2]), size - 1) for size in shape * 2]
    return [d.array(shape, np.float32), np.array(pads), np.float32(7)], {"mode": mode}


def gather(d):
    shape = d.shape(1, empty=False)
    axis = d.axis(shape)
    indices = d.array(d.pick([[], [3], [2, 2]]), d.pick(WHOLES), -shape[axis], shape[axis] - 1)
    return [d.array(shape, np.float32), indices], {"axis": axis}


def by_element(d, scatters=False):
    shape = d.shape(1, empty=False)
    axis = d.axis(shape)
    indices = d.array([min(size, 3) for size in shape], np.int64, -shape[axis], shape[axis] - 1)
    if not scatters:
        return [d.array(shape, np.float32), indices], {"axis": axis}
    operands = [d.array(shape, np.float32), indices, d.array(indices.shape, np.float32)]
    return operands, {"axis": axis, "reduction": d.pick(["add", "mul", "max", "min"])}


def by_tuple(d, scatters=False):
    shape = d.shape(1, empty=False)
    depth = int(d.random.integers(1, len(shape) + 1))
    tuples = np.unique(np.stack([d.array([4], np.int64, 0, size - 1) for size in shape[:depth]], -1), axis=0)
    updates = [d.array([len(tuples), *shape[depth:]], np.float32)] if scatters else []
    return [d.array(shape, np.float32), tuples - d.pick([0, np.array(shape[:depth])]), *updates], {}


def matmul(d):
    dtype, depth, size = d.pick([np.float32, np.float64, np.int32]), d.pick([1, 5]), 300 if d.seed % 9 == 4 else 3
    first, second = d.pick([[depth], [size, depth], [2, 1, size, depth]]), d.pick([[depth], [3, depth, size]])
    return [d.array(first, dtype), d.array(second, dtype)], {}


def gemm(d):
    operands = [d.array(shape, np.float32) for shape in ([3, 3], [3, 3], d.part_of([3, 3]))]
    return operands, {"transA": d.pick([0, 1]), "transB": d.pick([0, 1]), "alpha": 0.5, "beta": d.pick([0.0, 2.0])}


def running_sum(d):
    shape = [min(size, 5) for size in d.shape(1)]
    choices = {"exclusive": d.pick([0, 1]), "reverse": d.pick([0, 1])}
    return [d.array(shape, d.pick([np.float32, np.int64])), np.array(d.axis(shape))], choices


def repeated(d):
    shape = d.shape(1)
    return [d.array(shape, np.float32), np.array([d.pick([1, 2]) for _ in shape])], {}


def expand(d):
    shape = d.shape(1)
    return [d.array(d.part_of(shape), np.float16), np.array(shape)], {}


def one_hot(d):
    shape = [min(size, 5) for size in d.shape(1, empty=False)]
    return [d.array(shape, np.int64, -5, 5), np.array(4), np.float32([2, 3])], {"axis": d.axis([*shape, 0])}


# These give onnxruntime's very bits.
EXACT = {
    **dict.fromkeys(["Add", "Sub", "Mul"], binary(REALS + WHOLES)),
    **dict.fromkeys(["Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"], binary([np.float32, *WHOLES])),
    **dict.fromkeys(["Max", "Min"], binary(REALS + WHOLES, count=3)),
    **dict.fromkeys(["And", "Or", "Xor"], binary([bool])),
    **dict.fromkeys(["BitwiseAnd", "BitwiseOr", "BitwiseXor"], binary(WHOLES + NATURALS)),
    **dict.fromkeys(["Neg", "Abs", "Sign"], unary(REALS + WHOLES)),
    **dict.fromkeys(["Ceil", "Floor", "Round", "Relu", "LeakyRelu", "IsNaN", "IsInf"], unary([np.float32])),
    **dict.fromkeys(["ReduceMax", "ReduceMin"], reduction([np.float32, *WHOLES])),
    **dict.fromkeys(["ArgMax", "ArgMin"], along_axis([np.float32, np.int32], select_last_index=[0, 1])),
    "Div": divided(REALS + WHOLES),
    "Mod": divided(WHOLES),
    "BitShift": binary(NATURALS, direction="LEFT"),
    "Not": unary([bool]),
    "BitwiseNot": unary(WHOLES + NATURALS),
    "Clip": lambda d: ([d.array(d.shape(), np.float32), *(d.array([], np.float32) for _ in "ab")], {}),
    "Cast": cast,
    "Where": where,
    "Transpose": transpose,
    "Slice": sliced,
    "Concat": concat,
    "Pad": pad,
    "Tile": repeated,
    "Expand": expand,
    "Gather": gather,
    "GatherElements": by_element,
    "GatherND": by_tuple,
    "ScatterElements": lambda d: by_element(d, scatters=True),
    "ScatterND": lambda d: by_tuple(d, scatters=True),
    "CumSum": running_sum,
    "OneHot": one_hot,
    "Trilu": lambda d: ([d.array(d.shape(2), np.float32), d.array([], np.int64)], {"upper": d.pick([0, 1])}),
    "EyeLike": lambda d: ([d.array([3, 5], np.float32)], {"k": d.pick([-1, 0, 2])}),
    "NonZero": lambda d: ([d.array([min(size, 5) for size in d.shape(1)], bool)], {}),
    "Range": lambda d: (list(np.array([d.pick([-3, 0.5]), 900, d.pick([2, 0.25])], np.float32)), {}),
    "ConstantOfShape": lambda d: ([np.array(d.shape(), np.int64)], {"value": numpy_helper.from_array(np.int8([3]))}),
}
CLOSE = {
    **dict.fromkeys(["Exp", "Sin", "Cos", "Tanh", "Erf", "Sigmoid", "Softplus", "Atan", "Sinh"], unary([np.float32])),
    **dict.fromkeys(["Sqrt", "Log", "Reciprocal"], unary(REALS, 1)),
    **dict.fromkeys(["Asin", "Acos", "Tan", "Cosh"], unary([np.float32], -1, 1)),
    **dict.fromkeys(["Sum", "Mean"], binary([np.float32], count=3)),
    **dict.fromkeys(["ReduceSum", "ReduceMean", "ReduceL1", "ReduceSumSquare"], reduction([np.float64, np.int32])),
    **dict.fromkeys(["ReduceL2", "ReduceLogSum", "ReduceProd"], reduction([np.float64], 0.999, 1.001)),
    **dict.fromkeys(["Softmax", "LogSoftmax"], along_axis([np.float64])),
    "Pow": binary([np.float32, *WHOLES], 1),
    "MatMul": matmul,
    "Gemm": gemm,
}
KERNELS = EXACT | CLOSE


def stored(model):
    tensors = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    assert {node.op_type for node in model.graph.node} == {"Identity"}
    return {node.output[0]: tensors[node.input[0]] for node in model.graph.node}


@pytest.mark.parametrize("operator", KERNELS)
def test_a_kernel_gives_what_onnxruntime_does(tmp_path, operator):
    for seed in range(SEEDS):
        operands, attributes = KERNELS[operator](Draw(seed))
        constants = [numpy_helper.from_array(np.asarray(array), f"c{n}") for n, array in enumerate(operands)]
        node = helper.make_node(operator, [tensor.name for tensor in constants], ["y"], **attributes)
        graph = helper.make_graph([node], "g", [], [onnx.ValueInfoProto(name="y")], constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
        outcome = Host(tmp_path).run(model, ["fold_constants"], "--set", "fold_constants.max_growth=999999999")
        if "more to the model than" in outcome.stderr:
            continue
        got, want = stored(outcome.succeeded())["y"], evaluate(model, {})["y"]
        assert (got.shape, got.dtype) == (want.shape, want.dtype), f"seed {seed}"
        if operator in EXACT or want.dtype.kind != "f":
            np.testing.assert_array_equal(got, want, f"seed {seed}")
        else:
            error = 1e-3 if want.dtype == np.float16 else 1e-5
            np.testing.assert_allclose(got, want, rtol=error, atol=error, err_msg=f"seed {seed}")


@pytest.mark.parametrize("element", [onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16])
@pytest.mark.filterwarnings("ignore:overflow", "ignore:invalid")
def test_casts_of_16_bits_round_to_even(tmp_path, element):
    narrow = helper.tensor_dtype_to_np_dtype(element)
    every = np.arange(1 << 16, dtype=np.uint16).view(narrow)
    bits = np.arange(1 << 20, dtype=np.uint32) << 12
    singles = np.concatenate([bits, bits + 1, bits - 1]).view(np.float32)
    text = f"g () => (float[] a, float[] b) {{ a = Cast<to = 1>(every)  b = Cast<to = {element}>(singles) }}"
    model = parse(text, every=every, singles=singles)
    model.graph.output[1].ClearField("type")
    got = stored(Host(tmp_path).run(model, ["fold_constants"]).succeeded())
    np.testing.assert_array_equal(got["a"], every.astype(np.float32))
    np.testing.assert_array_equal(got["b"].astype(np.float32), singles.astype(narrow).astype(np.float32))


def test_a_chain_of_kernels_gives_what_its_links_do(tmp_path):
    text = """g () => (float[] y, float[] z) <int64[1] first = {0}, int64[3] cube = {20, 30, 500}> {
        t = Transpose(w)  s = Mul(t, column)  m = ReduceMean(other, first)  d = Sub(s, m)  r = Reshape(d, cube)
        p = Transpose<perm = [2, 0, 1]>(r)  y, z = Split<axis = 2, num_outputs = 2>(p) }"""
    model = parse(text, 18, w=weight(500, 600), column=weight(600, 1), other=weight(200, 500))
    got = stored(Host(tmp_path).run(model, ["fold_constants"]).succeeded())
    for name, want in evaluate(model, {}).items():
        np.testing.assert_allclose(got[name], want, atol=1e-6, strict=True)


def test_a_sum_that_doubles_a_thousand_times_is_no_harder_than_its_links(tmp_path):
    links = " ".join(f"s{n} = Add(v{n}, v{n})  v{n + 1} = Mul(s{n}, half)" for n in range(1000))
    model = parse(f"g () => (float[] v1000) <float half = {{0.5}}> {{ {links} }}", v0=weight(40_000))
    after = Host(tmp_path).run(model, ["fold_constants"]).succeeded()
    assert op_counts(after) == {"Identity": 1}
    np.testing.assert_array_equal(stored(after)["v1000"], weight(40_000))


def test_a_chain_of_kernels_that_read_their_operand_keeps_its_values_where_it_is_stored(tmp_path):
    links = " ".join(f"v{n + 1} = Clip(v{n}, low)" for n in range(100))
    model = parse(f"g () => (float[] v100) <float low = {{0}}> {{ {links} }}", v0=weight(33_000))
    after = Host(tmp_path).run(model, ["fold_constants"]).succeeded()
    np.testing.assert_array_equal(stored(after)["v100"], np.maximum(weight(33_000), 0))


@pytest.mark.parametrize("operator", ["Softmax", "LogSoftmax"])
def test_a_softmax_of_countless_empty_rows_is_empty(tmp_path, operator):
    model = parse(f"g () => (float[] y) {{ y = {operator}(w) }}", w=np.zeros((10**6, 10**6, 0), np.float32))
    assert stored(Host(tmp_path).run(model, ["fold_constants"]).succeeded())["y"].shape == (10**6, 10**6, 0)
