"""Single nodes that the probes are variations of: those of ONNX's test models, and the forms that exports use."""

import itertools
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from drivers import Array
from numpy.typing import DTypeLike


@dataclass
class Seed:
    op_type: str
    operands: list[Array | None]
    attributes: dict[str, Any] = field(default_factory=dict)
    opset: int = 17
    outputs: tuple[bool, ...] = (True,)  # which are asked for
    domain: str = ""
    name: str = ""


def as_array(item: object) -> Array:
    return onnx.numpy_helper.to_array(item) if isinstance(item, onnx.TensorProto) else np.asarray(item)


def onnx_tests() -> list[Any]:
    """The test models that the onnx package can make, apart from those with sequences or optionals at their edge."""
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        tests: list[Any] = collect_testcases()
    return [
        test
        for test in sorted(tests, key=lambda test: test.name)
        if all(value.type.HasField("tensor_type") for value in [*test.model.graph.input, *test.model.graph.output])
    ]


def from_onnx_tests() -> Iterator[Seed]:
    for test in onnx_tests():
        graph, node = test.model.graph, test.model.graph.node[0]
        if len(graph.node) > 1 or "_expanded" in test.name or any(item.HasField("g") for item in node.attribute):
            continue
        data = {value.name: as_array(item) for value, item in zip(graph.input, test.data_sets[0][0], strict=False)}
        if sum(array.size for array in data.values()) > 50_000 or node.op_type == "Constant":
            continue
        attributes = {item.name: item for item in node.attribute}
        opset = next(entry.version for entry in test.model.opset_import if entry.domain == node.domain)
        operands = [data.get(name) for name in node.input]
        yield Seed(node.op_type, operands, attributes, opset, tuple(map(bool, node.output)), node.domain, test.name)


def real(*shape: int, low: float = -2, high: float = 2) -> Array:
    dice = np.random.default_rng(zlib.crc32(repr((shape, low, high)).encode()))
    return np.asarray(dice.uniform(low, high, shape), np.float32)


def positive(*shape: int) -> Array:
    return real(*shape, low=1.1, high=3)


def whole(*shape: int, top: int, kind: DTypeLike = np.int64) -> Array:
    return real(*shape, low=0, high=top - 0.01).astype(kind)


def truth(*shape: int) -> Array:
    return np.asarray(real(*shape) > 0)


def ints(*numbers: int) -> Array:
    return np.array(numbers, np.int64)


def scalar(number: float, kind: DTypeLike = np.float32) -> Array:
    return np.array(number, kind)


def node(op_type: str, *operands: Array | None, opset: int = 17, outputs: int = 1, **attributes: object) -> Seed:
    domain, _, op_type = op_type.rpartition(".")
    return Seed(op_type, list(operands), attributes, 1 if domain else opset, (True,) * outputs, domain)


SHAPES = [(2, 3, 4), (), (6,), (4, 6), (1, 4, 6, 6), (2, 3, 2, 4, 2), (2, 2, 3, 2, 2, 2)]
UNARY = """Abs Atan Ceil Celu Cos Elu Erf Exp Floor HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Neg Relu Round
    Selu Sigmoid Sign Sin Softplus Softsign Tanh Dropout"""
BINARY = "Add Sub Mul Div Pow Max Min Sum Mean Equal Less LessOrEqual Greater GreaterOrEqual PRelu"
GRIDS = ("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel")
REDUCTIONS = "Sum Mean Max Min Prod L1 L2 LogSum LogSumExp SumSquare"


def elementwise() -> Iterator[Seed]:
    for shape in SHAPES:
        yield from (node(name, real(*shape)) for name in UNARY.split())
        yield from (node(name, positive(*shape)) for name in ("Log", "Sqrt", "Reciprocal"))
        yield from (node(name, real(*shape), opset=20) for name in ("Gelu", "Mish"))
        yield node("Not", truth(*shape))
        yield node("Clip", real(*shape), scalar(-1), scalar(1))
        yield node("Cast", truth(*shape), to=onnx.TensorProto.FLOAT)
    pairs = [(shape, shape) for shape in SHAPES] + [((2, 3, 4), ()), ((2, 3, 4), (4,)), ((2, 1, 4, 4), (1, 3, 1, 4))]
    for left, right in pairs:
        for name in BINARY.split():
            yield node(name, positive(*left) if name == "Pow" else real(*left, high=5), positive(*right))
        yield from (node(name, truth(*left), ~truth(*right)) for name in ("And", "Or", "Xor"))
        yield node("Where", truth(*left), real(*left), positive(*right))
        yield node("Mod", whole(*left, top=9), whole(*right, top=3) + 2)
    x = real(2, 3, 4)
    yield from (node("Pow", positive(2, 3, 4), scalar(power)) for power in (2, 3, 0.5, -1))
    yield from (node("Pow", x, scalar(2, kind)) for kind in (np.float32, np.int64))
    yield from (
        node(name, x, scalar(number)) for name in BINARY.split() for number in (0, 1, -1) if number or name != "Div"
    )
    yield from (node(name, x, positive(2, 3, 4), real(4)) for name in ("Max", "Min", "Sum", "Mean"))
    yield from (node("Clip", x, *bounds) for bounds in [(scalar(0),), (None, scalar(1)), (scalar(0), scalar(6))])
    yield node("Clip", x, opset=9, min=0.0, max=6.0)
    yield node("PRelu", real(1, 4, 6, 6), positive(4, 1, 1))
    yield node("HardSigmoid", x, alpha=1 / 6)
    yield node("Where", truth(1, 3, 1), scalar(0), x)
    yield node("Where", truth(2, 3, 4), scalar(0), scalar(-100))
    kinds = [np.dtype(name) for name in ["float32", "float16", "float64", "int64", "int32", "int8", "uint8", "bool"]]
    for source, to in itertools.product(kinds, kinds):
        yield node("Cast", whole(2, 3, 4, top=5, kind=source), to=onnx.helper.np_dtype_to_tensor_dtype(to))


def along_axes() -> Iterator[Seed]:
    for shape in SHAPES[:1] + SHAPES[2:]:
        x, rank = real(*shape), len(shape)
        for axis in sorted({-1, 0, 1 % rank}) if rank < 5 else [-1]:
            yield from (node(name, x, axis=axis) for name in ("Softmax", "LogSoftmax", "Flatten"))
            yield from (node(name, x, axis=axis, keepdims=rank % 2) for name in ("ArgMax", "ArgMin"))
            yield node("Concat", x, positive(*shape), axis=axis)
            yield node("Split", x, ints(1, shape[axis] - 1), axis=axis, outputs=2)
            yield node("CumSum", x, scalar(axis, np.int64))
            yield node("TopK", x, ints(1), axis=axis, outputs=2)
            yield node("Gather", x, whole(2, 3, top=shape[axis]), axis=axis)
            yield node("Gather", x, scalar(0, np.int64), axis=axis)
            yield node("GatherElements", x, whole(*shape, top=shape[axis]), axis=axis)
            yield node("ScatterElements", x, np.argsort(x, axis), positive(*shape), axis=axis)
            yield node("Slice", x, ints(0), ints(1), ints(axis), ints(1))
            yield node("Unsqueeze", x, ints(axis))
            yield node("LayerNormalization", x, positive(*shape[axis:]), real(*shape[axis:]), axis=axis)
            for keep in (1, 0):
                yield node("ReduceSum", x, ints(axis), keepdims=keep)
                yield node("ReduceMean", x, axes=[axis], keepdims=keep)
                yield node("ReduceMax", x, ints(axis), keepdims=keep, opset=18)
        yield from (node(f"Reduce{name}", real(*shape, low=0.9, high=1.1), keepdims=0) for name in REDUCTIONS.split())
        yield from (node(f"Reduce{name}", positive(*shape), ints(-1), opset=18) for name in REDUCTIONS.split())
    x = real(2, 3, 4)
    yield from (node(f"Reduce{name}", positive(1, 4, 6, 6), axes=[2, 3], opset=11) for name in REDUCTIONS.split())
    yield node("Softmax", x, axis=1, opset=11)
    yield node("LogSoftmax", x, axis=1, opset=11)
    yield node("LayerNormalization", x, positive(4), epsilon=1e-12)
    yield node("RMSNormalization", x, positive(4), opset=23)
    yield node("LpNormalization", x)
    yield from (node("Gather", real(8, 4), index) for index in (ints(1, 0), ints(-1), scalar(-1, np.int64), ints(1)))
    yield from (node("TopK", real(2, 8), ints(3), largest=largest, outputs=2) for largest in (0, 1))
    yield node("Concat", x, real(2, 0, 4), axis=1)
    yield node("Concat", x, axis=1)


def layouts() -> Iterator[Seed]:
    for shape in SHAPES:
        x, rank = real(*shape), len(shape)
        yield node("Reshape", x, ints(1, -1))
        yield node("Reshape", x.reshape(1, -1), ints(*shape))
        yield node("Expand", x, ints(2, *shape[1:]) if shape[:1] < (2,) else ints(*shape))
        yield node("Squeeze", x[None], ints(0))
        if rank:
            yield node("Transpose", x, perm=[*range(1, rank), 0])
            yield node("Tile", x, ints(*[1] * (rank - 1), 2))
            yield node("Expand", x[..., :1], ints(*shape))
            yield node("GatherND", x, ints(0).reshape(1, 1))
            yield node("ScatterND", x, ints(0).reshape(1, 1), positive(1, *shape[1:]))
            for mode in ("constant", "reflect", "edge"):
                yield node("Pad", x, ints(*([0] * (rank - 1) + [1]) * 2), mode=mode)
        if rank > 1:
            yield from (node("Trilu", x, scalar(1, np.int64), upper=upper) for upper in (0, 1))
    x, image = real(2, 3, 4), real(1, 4, 6, 6)
    yield from (node("Reshape", x, ints(*to), allowzero=zero) for to, zero in [((0, -1), 0), ((6, 4), 1), ((6, -1), 1)])
    for start, end, step in [(0, 2**63 - 1, 2), (-1, -(2**63) + 1, -1), (-2, 9, 1), (1, -1, 1), (1, 3, 1), (2, 2, 1)]:
        yield node("Slice", x, ints(start), ints(end), ints(2), ints(step))
    yield node("Slice", x, ints(0, 1), ints(1, 3))
    yield node("Slice", x, starts=[1], ends=[3], axes=[2], opset=9)
    yield node("Pad", image, ints(0, 0, 1, 1, 0, 0, 1, 1), scalar(0))
    yield node("Pad", image, ints(0, 0, 0, 1, 0, 0, 2, 1), scalar(1.5))
    yield node("Pad", image, ints(0, 0, -1, 0, 0, 0, 0, -1))
    yield node("Pad", image, pads=[0, 0, 1, 1, 0, 0, 1, 1], opset=9)
    yield node("Unsqueeze", scalar(1), ints(0))
    yield node("Unsqueeze", x, axes=[1], opset=11)
    yield node("Squeeze", image, axes=[0], opset=11)
    yield node("Squeeze", image)
    yield node("Split", x, split=[1, 3], axis=2, outputs=2, opset=11)
    yield node("Split", x, axis=2, outputs=2)
    yield node("Split", x, axis=2, outputs=2, num_outputs=2, opset=18)
    yield from (node("DepthToSpace", image, blocksize=2, mode=mode) for mode in ("DCR", "CRD"))
    yield node("SpaceToDepth", image, blocksize=2)
    yield node("OneHot", whole(2, 3, top=5), scalar(5, np.int64), np.array([0, 1], np.float32))
    yield node("NonZero", x)
    yield from (node(name, x) for name in ("RandomNormalLike", "RandomUniformLike"))
    yield from (node(name, shape=[2, 3]) for name in ("RandomNormal", "RandomUniform"))
    yield node("Multinomial", positive(2, 4))


def windows() -> Iterator[Seed]:
    for count in (2, 1, 3):
        x, ones = real(1, 4, *[8] * count), [1] * count
        twos, threes = [2] * count, [3] * count
        forms: list[dict[str, Any]] = [
            {},
            {"pads": ones * 2, "strides": ones},
            {"pads": ones * 2, "strides": twos},
            {"pads": [0] * count + ones, "strides": twos},
            {"pads": [0] * count * 2, "strides": twos, "dilations": ones},
            {"dilations": twos},
            *({"auto_pad": mode, "strides": twos} for mode in ("SAME_UPPER", "SAME_LOWER", "VALID")),
        ]
        for form in forms:
            opset = 19 if "dilations" in form else 17
            yield node("Conv", x, real(6, 4, *threes), real(6), kernel_shape=threes, **form)
            yield node("ConvTranspose", x, real(4, 6, *threes), real(6), kernel_shape=threes, **form)
            yield node("MaxPool", x, kernel_shape=threes, **form)
            yield node("AveragePool", x, kernel_shape=threes, opset=opset, **form)
        for group in (1, 2, 4):
            yield node("Conv", x, real(4, 4 // group, *ones), group=group)
            yield node("Conv", x, real(4, 4 // group, *threes), real(4), group=group, pads=ones * 2)
            yield node("ConvTranspose", x, real(4, 4 // group, *twos), group=group, strides=twos)
        yield node("ConvTranspose", x, real(4, 6, *threes), strides=twos, pads=ones * 2, output_padding=ones)
        for name in ("MaxPool", "AveragePool"):
            yield from (node(name, x, kernel_shape=size, strides=twos, ceil_mode=1) for size in (twos, threes))
        yield node("AveragePool", x, kernel_shape=threes, pads=ones * 2, count_include_pad=1)
        yield node("MaxPool", x, kernel_shape=twos, strides=twos, outputs=2)
        yield from (node(f"Global{name}Pool", x) for name in ("Average", "Max", "Lp"))
        yield node("BatchNormalization", x, positive(4), real(4), real(4, low=-1), positive(4), epsilon=1e-3)
        yield node("InstanceNormalization", x, positive(4), real(4))
        yield node("GroupNormalization", x, positive(4), real(4), num_groups=2, opset=21)
        for mode in ("nearest", "linear"):
            yield node("Resize", x, None, np.array([1, 1, *twos], np.float32), mode=mode)
    image = real(1, 4, 8, 8)
    yield node("BatchNormalization", real(3, 4), positive(4), real(4), real(4, low=-1), positive(4))
    for mode, grid, rounding in itertools.product(
        ("nearest", "linear", "cubic"), GRIDS, ("floor", "round_prefer_floor")
    ):
        form = {"mode": mode, "coordinate_transformation_mode": grid, "nearest_mode": rounding}
        yield node("Resize", image, None, np.array([1, 1, 2, 2], np.float32), **form)
        yield node("Resize", image, None, None, ints(1, 4, 5, 11), **form)
    for mode in ("nearest", "linear"):
        nothing, scales = np.zeros(0, np.float32), np.array([1, 1, 2, 2], np.float32)
        yield node("Resize", image, nothing, scales, mode=mode, opset=11)
        yield node("Resize", image, nothing, nothing, ints(1, 4, 16, 16), mode=mode, opset=11)
        yield node("Resize", image, scales, mode=mode, opset=10)
        yield node("Upsample", image, scales, mode=mode, opset=9)
    yield from (node("GridSample", image, real(1, 5, 5, 2, low=-1, high=1), align_corners=flag) for flag in (0, 1))


def products() -> Iterator[Seed]:
    sides = [
        ((2, 3, 4), (4, 5)),
        ((3, 4), (4, 5)),
        ((2, 3, 4), (2, 4, 5)),
        ((1, 2, 3, 4), (1, 2, 4, 5)),
        ((4,), (4, 5)),
    ]
    sides += [((3, 4), (4,)), ((3, 4), (2, 4, 5)), ((2, 2, 3, 4), (4, 5)), ((2, 2, 2, 3, 4), (2, 2, 1, 4, 5))]
    yield from (node("MatMul", real(*left), real(*right)) for left, right in sides)
    for bias, flipped in itertools.product((real(5), None, real(1, 5), real(3, 5)), (1, 0)):
        yield node("Gemm", real(3, 4), real(5, 4) if flipped else real(4, 5), bias, transB=flipped)
    for equation in ("bhid,bhjd->bhij", "bhij,bhjd->bhid", "bihd,bjhd->bhij"):
        yield node("Einsum", real(2, 4, 4, 4), positive(2, 4, 4, 4), equation=equation)
    yield node("Einsum", real(3), real(4), equation="i,j->ij")
    for (name, gates), direction in itertools.product(
        [("LSTM", 4), ("GRU", 3), ("RNN", 1)], ("forward", "bidirectional", "reverse")
    ):
        ways, states = 1 + (direction == "bidirectional"), 1 + (name == "LSTM")
        weights = [real(ways, gates * 4, *rest) / 4 for rest in [(6,), (4,)]] + [real(ways, gates * 8) / 4]
        form: dict[str, Any] = {"hidden_size": 4, "direction": direction}
        form |= {"linear_before_reset": 1} if name == "GRU" else {}
        for batch in (1, 2):
            x, initial = real(3, batch, 6), [real(ways, batch, 4) / 2] * states
            yield node(name, x, *weights, None, *initial, outputs=1 + states, **form)
            yield node(name, x, *weights, None, *[0 * state for state in initial], **form)
        yield node(name, x, *weights, **form)
        yield node(name, x, *weights, np.array([3, 2], np.int32), **form)


def quantized() -> Iterator[Seed]:
    for kind, zero in [(np.uint8, 0), (np.uint8, 3), (np.int8, 0), (np.int8, 3), (np.uint16, 0), (np.uint16, 3)]:
        point, scale, opset = scalar(zero, kind), scalar(0.125), 21 if kind == np.uint16 else 17
        for shape in [(2, 3, 4), (4, 6), (1, 4, 6, 6)]:
            yield node("QuantizeLinear", whole(*shape, top=9, kind=np.float32), scale, point, opset=opset)
            yield node("DequantizeLinear", whole(*shape, top=99, kind=kind), scale, point, opset=opset)
        yield node("DequantizeLinear", whole(4, 6, top=99, kind=kind), positive(6), np.full(6, zero, kind), opset=opset)
        if kind == np.uint16:
            continue
        for weight in (np.int8, np.uint8):
            rows, matrix, origin = whole(2, 3, 4, top=99, kind=kind), whole(4, 5, top=9, kind=weight), scalar(0, weight)
            image, kernel = whole(1, 4, 6, 6, top=99, kind=kind), whole(2, 4, 3, 3, top=9, kind=weight)
            yield node("MatMulInteger", rows, matrix, point, origin)
            yield node("MatMulInteger", rows[0], matrix, point, scalar(2, weight))
            yield node("ConvInteger", image, kernel, point, origin)
    yield node("DynamicQuantizeLinear", real(2, 3, 4), outputs=3)


def microsoft() -> Iterator[Seed]:
    x = real(2, 4, 32)
    yield from (node(f"com.microsoft.{name}", x) for name in ("Gelu", "FastGelu", "QuickGelu"))
    yield from (node(f"com.microsoft.{name}", x, real(32)) for name in ("BiasGelu", "FastGelu"))
    yield node("com.microsoft.FusedMatMul", x, real(32, 8), alpha=0.5)
    yield node("com.microsoft.SkipLayerNormalization", x, positive(2, 4, 32), positive(32), real(32))
    yield node("com.microsoft.SkipSimplifiedLayerNormalization", x, positive(2, 4, 32), positive(32))
    yield node("com.microsoft.Attention", x, real(32, 96) / 8, real(96), num_heads=2)
    yield node("com.microsoft.MultiHeadAttention", x, x / 2, positive(2, 4, 32), num_heads=2)
    for bits, block in itertools.product((4, 8), (32, 64, 128)):
        packed = whole(32, 128 // block, block * bits // 8, top=256, kind=np.uint8)
        form = {"K": 128, "N": 32, "bits": bits, "block_size": block}
        for scales in (positive(32 * 128 // block), positive(32, 128 // block)):
            yield node("com.microsoft.MatMulNBits", real(1, 4, 128), packed, scales / 64, **form)


def look_alikes() -> Iterator[Seed]:
    """Common forms that share their facts with an awkward one among ONNX's tests, which must not speak for them."""
    form: dict[str, Any]
    x, image, twos = real(2, 3, 4), real(1, 4, 8, 8), [2, 2]
    yield from (node("Clip", x, scalar(low), scalar(1.5)) for low in (0.5, 1))
    yield from (node("Clip", whole(4, 6, top=9, kind=kind), scalar(0, kind), scalar(5, kind)) for kind in ("i4", "i8"))
    for name, opset, ceil in itertools.product(("MaxPool", "AveragePool"), (11, 17, 22), (0, 1)):
        for more in ({}, {"pads": [0] * 4}, {"pads": [1] * 4, "kernel_shape": [3, 3]}):
            form = {"kernel_shape": twos, "strides": twos, "ceil_mode": ceil, **more}
            yield node(name, image, opset=opset, **form)
    yield node("AveragePool", image, kernel_shape=twos, strides=twos, pads=[0] * 4, ceil_mode=1, count_include_pad=1)
    for opset, strides in itertools.product((17, 22), ([1, 1], twos)):
        yield node(
            "AveragePool", image, kernel_shape=[3, 3], strides=strides, pads=[1] * 4, count_include_pad=1, opset=opset
        )
        form = {"kernel_shape": twos, "strides": strides, "count_include_pad": 1, "opset": opset}
        yield node("AveragePool", image, **form)
        yield node("AveragePool", image, pads=[0] * 4, **form)
    for name in REDUCTIONS.split():
        yield node(f"Reduce{name}", positive(2, 3, 4), ints(1), noop_with_empty_axes=1, opset=18)
    for mode, grid, opset in itertools.product(("nearest", "linear"), GRIDS, (17, 19)):
        for rounding in ("floor", "round_prefer_floor"):
            form = {"mode": mode, "coordinate_transformation_mode": grid, "nearest_mode": rounding}
            yield node("Resize", image, None, None, ints(1, 4, 16, 16), opset=opset, **form)
    yield node("Pad", image, ints(0, 0, 1, 0, 0, 0, 1, 0), mode="edge")
    yield from (
        node("Pad", real(*lead, 16), ints(*[0] * (2 * len(lead) + 1), 4), mode="reflect") for lead in [(1,), (1, 1)]
    )
    yield from (node(name, real(1, 10), axis=1, keepdims=keep) for name in ("ArgMax", "ArgMin") for keep in (0, 1))
    yield from (node("Slice", x, ints(*[0] * count), ints(*[1] * count)) for count in (1, 3))
    for kind, lead in itertools.product((np.int8, np.uint8), [(), (2,)]):
        yield node("MatMulInteger", whole(*lead, 3, 4, top=99, kind=kind), whole(4, 5, top=9, kind=np.int8))
    yield node("Pad", image, ints(0, 0, 0, 1, 0, 0, 2, 1), mode="reflect")
    yield node("QuantizeLinear", whole(2, 3, 4, top=9, kind=np.float32), scalar(0.125))
    yield node("Pow", x.astype(np.float16), scalar(2, np.float16))
    yield node("ScatterElements", x, np.argsort(x, -1) - 4, positive(2, 3, 4), axis=-1)


def as_exported() -> Iterator[Seed]:
    for family in (elementwise, along_axes, layouts, windows, products, quantized, microsoft):
        yield from family()
