"""An operator that convert_opset spells out gives what it gave, with fixed sizes and with unknown ones."""

import itertools

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator

from harness import evaluate, op_counts, parse, weight

UNKNOWN = pytest.mark.parametrize("dynamic", [False, True], ids=["fixed", "dynamic"])


class Fixed:
    """An input that is an initializer."""

    def __init__(self, value, dtype=np.int64):
        self.array = np.asarray(value, dtype)


def node(op_type, *inputs, outputs=1, **attributes):
    return op_type, inputs, outputs, attributes


def model_of(nodes, opset, dynamic):
    """The nodes side by side, and their feeds."""
    graph, feeds = onnx.GraphProto(name="g"), {}
    for number, (op_type, inputs, outputs, attributes) in enumerate(nodes):
        names = ["" if array is None else f"x{number}_{index}" for index, array in enumerate(inputs)]
        for name, array in zip(names, inputs, strict=True):
            if isinstance(array, Fixed):
                graph.initializer.append(onnx.numpy_helper.from_array(array.array, name))
            elif name:
                feeds[name] = np.asarray(array)
                shape = [None if dynamic else size for size in feeds[name].shape]
                element = helper.np_dtype_to_tensor_dtype(feeds[name].dtype)
                graph.input.append(helper.make_tensor_value_info(name, element, shape))
        results = [f"y{number}_{index}" for index in range(outputs)]
        graph.node.append(helper.make_node(op_type, names, results, **attributes))
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in results)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)]), feeds


def by_reference(model, feeds):
    with np.errstate(all="ignore"):
        results = ReferenceEvaluator(model).run(None, feeds)
    return dict(zip([output.name for output in model.graph.output], results, strict=True))


def convert(host, model, version):
    return host.run(model, [{"pass": "convert_opset", "params": {"version": version}}])


def check(host, nodes, opsets, dynamic=False, oracle=evaluate, atol=1e-5):
    """`opsets` are the source and then the targets."""
    before, feeds = model_of(nodes, opsets[0], dynamic)
    expected = oracle(before, feeds)
    for output in before.graph.output:
        array = np.asarray(expected[output.name])
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        output.CopyFrom(helper.make_tensor_value_info(output.name, element, [None] * array.ndim))
    for target in opsets[1:]:
        after = convert(host, before, target).succeeded()
        onnx.checker.check_model(after, full_check=True)
        for name, got in evaluate(after, feeds).items():
            case = nodes[int(name[1:].partition("_")[0])]
            shapes = [getattr(array, "shape", None) for array in case[1]]
            rtol, least = (1e-2, 1e-2) if got.dtype == np.float16 else (1e-4, atol)
            message = f"{name} at opset {target}: {case[0]} {shapes} {case[3]}"
            np.testing.assert_allclose(got, expected[name], rtol, least, err_msg=message, strict=True)
    return after


def mixes(**choices):
    """Each mix of attributes. None leaves one out."""
    for values in itertools.product(*choices.values()):
        yield {name: value for name, value in zip(choices, values, strict=True) if value is not None}


def half(*shape, times=1):
    return (weight(*shape) * times).astype(np.float16)


@UNKNOWN
def test_activations(host, dynamic):
    x = weight(3, 5) * 6
    nodes = [node(op_type, x) for op_type in ("Gelu", "HardSwish", "Mish", "Swish", "Celu", "ThresholdedRelu")]
    nodes += [node("Gelu", x, approximate="tanh"), node("Swish", x, alpha=1.5), node("Celu", x, alpha=2.0)]
    nodes += [node("SwiGLU", x, -x), node("Gelu", half(9, times=60000))]
    check(host, nodes, (28, 17, 11, 9), dynamic, by_reference)


def test_a_spelling_may_need_that_of_an_operator_which_the_model_lacks(host):
    check(host, [node("SwiGLU", weight(3), weight(3, seed=1))], (28, 17), oracle=by_reference)
    check(host, [node("GreaterOrEqual", weight(3), weight(3, 1))], (12, 9))


def test_the_last_node_keeps_the_name_and_the_metadata(host):
    x = weight(1, 2, 3, 4)
    before, _ = model_of([node("Attention", x, x, x), node("Gelu", x)], 23, False)
    for own in before.graph.node:
        own.name = own.op_type.lower()
        own.metadata_props.add(key="source", value=own.op_type)
    last = [own for own in convert(host, before, 19).succeeded().graph.node if own.output[0] in ("y0_0", "y1_0")]
    assert [(own.name, own.metadata_props[0].value) for own in last] == [("attention", "Attention"), ("gelu", "Gelu")]


def test_operators_of_opset_29_keep_the_digits_of_small_numbers(host):
    x = np.float32([0, 1e-30, -1e-12, 3e-8, 1e-4, -0.49, 0.51, 20, -1, -3, np.inf, -np.inf, np.nan])
    nodes = [node("Log1p", x), node("Expm1", x), node("GeGLU", weight(4), weight(4, seed=1), approximate="tanh")]
    nodes += [node("HammingWindow", np.int64(9)), node("HammingWindow", np.int64(9), alpha=0.7, beta=0.2)]
    check(host, nodes, (29, 28, 11), oracle=by_reference, atol=0)


@UNKNOWN
def test_norms(host, dynamic):
    nodes = []
    for dtype, axis in itertools.product([np.float32, np.float64], [-1, 1, -3]):
        x = weight(2, 3, 4, dtype=dtype)
        scale, bias = (weight(*x.shape[axis:], dtype=dtype, seed=seed) for seed in (1, 2))
        nodes += [node("LayerNormalization", x, scale, axis=axis), node("RMSNormalization", x, scale, axis=axis)]
        nodes += [node("LayerNormalization", x, scale, bias, axis=axis, epsilon=0.5, outputs=count) for count in (1, 3)]
    for shape, groups in itertools.product([(2, 6), (2, 6, 3, 2)], [1, 2, 6]):
        nodes.append(node("GroupNormalization", weight(*shape), weight(6), weight(6, seed=1), num_groups=groups))
    check(host, nodes, (23, 18, 16, 7), dynamic)


def test_a_scale_for_each_group_goes_up_and_down(host):
    nodes = [node("GroupNormalization", weight(2, 6, 5), weight(2), weight(2, seed=1), num_groups=2)]
    check(host, nodes, (18, 21, 13))


def test_norms_in_float16_do_not_overflow(host):
    x, scale = half(2, 4, 64, times=60000), half(64)
    nodes = [node("LayerNormalization", x, scale, scale), node("RMSNormalization", x, scale)]
    nodes += [node("GroupNormalization", x, half(4), half(4), num_groups=2)]
    nodes += [node("LayerNormalization", np.zeros_like(x), scale, epsilon=1e-12)]
    check(host, nodes, (23, 13))


def test_the_last_axis_needs_no_rank(host):
    before = parse(
        """g (float[24] x, int64[R] sizes, float[4] w) => (float[24] y) <int64[1] flat = {-1}> {
          a = Reshape(x, sizes)
          b = LayerNormalization(a, w, w)
          c = RMSNormalization(b, w)
          y = Reshape(c, flat)
        }""",
        opset=23,
    )
    feeds = {"x": weight(24), "sizes": np.int64([2, 3, 4]), "w": weight(4)}
    after = convert(host, before, 11).succeeded()
    np.testing.assert_allclose(evaluate(after, feeds)["y"], evaluate(before, feeds)["y"], 1e-4)


def attention(heads, flat, *rest, keys=5, **attributes):
    """Two samples of three queries, with heads of size 4 and values of size 6."""
    tensors = [weight(2, heads[0], 3, 4), weight(2, heads[1], keys, 4, seed=1), weight(2, heads[1], keys, 6)]
    if flat:
        tensors = [each.transpose(0, 2, 1, 3).reshape(2, each.shape[2], -1) for each in tensors]
        attributes |= {"q_num_heads": heads[0], "kv_num_heads": heads[1]}
    return node("Attention", *tensors, *rest, **attributes)


@UNKNOWN
def test_attention(host, dynamic):
    nodes = []
    for heads, flat, causal in itertools.product([(2, 2), (6, 2), (3, 1)], [False, True], [0, 1]):
        past = [weight(2, heads[1], 2, 4), weight(2, heads[1], 2, 6)]
        nodes.append(attention(heads, flat, is_causal=causal))
        nodes.append(attention(heads, flat, weight(3, 7), *past, is_causal=causal, scale=0.3, outputs=3))
    mask = weight(2, 1, 3, 7) > 0
    mask[0, 0, 1] = False  # a query that sees nothing
    past = [weight(2, 2, 2, 4), weight(2, 2, 2, 6)]
    for mix in mixes(qk_matmul_output_mode=[1, 3], softcap=[None, 0.5], softmax_precision=[None, TensorProto.DOUBLE]):
        nodes.append(attention((4, 2), False, mask, *past, outputs=4, **mix))
    nodes.append(attention((4, 2), False, weight(3, 7), *past, outputs=4, qk_matmul_output_mode=2))
    nodes.append(attention((4, 2), True, None, *past, outputs=4))
    check(host, nodes, (23, 21, 11), dynamic, by_reference)


@UNKNOWN
def test_attention_with_padding_and_windows(host, dynamic):
    nodes = [attention((2, 2), False, weight(3, 4)), attention((2, 2), False, weight(2, 2, 3, 2) > 0)]
    caches = [(), (None, None, None, np.int64([2, 5])), (None, weight(2, 2, 2, 4), weight(2, 2, 2, 6))]
    for cache, mix in itertools.product(caches, mixes(is_causal=[0, 1], left_window_size=[None, 0, 1])):
        nodes.append(attention((4, 2), False, *cache, outputs=3 if len(cache) == 3 else 1, **mix))
    nodes.append(attention((2, 2), True, keys=1, left_window_size=1, right_window_size=1))
    check(host, nodes, (25, 23, 17), dynamic, by_reference)


def test_scores_that_show_hidden_keys_are_refused(host):
    before, _ = model_of([attention((2, 2), False, outputs=4, is_causal=1, qk_matmul_output_mode=2)], 23, False)
    convert(host, before, 22).failed(1, "shows hidden keys")


def test_attention_in_float16_scales_before_it_multiplies(host):
    x = np.full((1, 1, 2, 64), 40, np.float16)
    after = check(host, [node("Attention", x, x, half(1, 1, 2, 64), is_causal=1)], (23, 17))
    assert not {"Shape", "Gather", "ReduceMax"} & set(op_counts(after))


@UNKNOWN
def test_rotary_embedding(host, dynamic):
    nodes = []
    for mix, by_position in itertools.product(mixes(interleaved=[0, 1], rotary_embedding_dim=[0, 4, 8]), [False, True]):
        shape = (*((9,) if by_position else (2, 3)), (mix["rotary_embedding_dim"] or 8) // 2)
        angles = [weight(*shape), weight(*shape, seed=1), *[np.int64([[0, 8, 2], [5, 5, 1]])] * by_position]
        nodes.append(node("RotaryEmbedding", weight(2, 4, 3, 8), *angles, **mix))
        nodes.append(node("RotaryEmbedding", weight(2, 3, 32), *angles, num_heads=4, **mix))
    check(host, nodes, (23, 17, 11), dynamic)


@UNKNOWN
def test_losses(host, dynamic):
    nodes = []
    for mix, weights in itertools.product(mixes(reduction=["none", "sum", None], ignore_index=[None, -7]), [0, 1]):
        labels = np.int32([[0, 3, mix.get("ignore_index", 1)], [2, 2, 1]])
        inputs = [weight(2, 4, 3), labels, *[weight(4) + 2] * weights]
        nodes += [node("NegativeLogLikelihoodLoss", *inputs, **mix)]
        nodes += [node("SoftmaxCrossEntropyLoss", *inputs, outputs=2, **mix)]
    check(host, nodes, (13, 11), dynamic, by_reference)


EQUATIONS = """ij->ji ij->i ij-> ij->ij ba i,i i,j ij,jk bij,bjk->bki bhqd,bhkd->bhqk bhwc,hkc->bhwk bmchw,bnmc->bmhwn
abcd,cde->abe abc,dcb->da ij,j->i i,ijk->kj ij,ij->ij ij,kl->ki ij,jk,kl->li ij,ij,ij->j ...ij,...jk->...ik ...j,j Ba,aA
i...j,j...->...i ,i->i""".split()  # noqa: SIM905


@UNKNOWN
def test_einsum(host, dynamic):
    nodes = []
    for equation in EQUATIONS:
        terms = equation.partition("->")[0].replace("...", "yz").split(",")
        shapes = [[2 + ord(letter) % 3 for letter in term] for term in terms]
        inputs = [weight(*shape, seed=seed) for seed, shape in enumerate(shapes)]
        nodes.append(node("Einsum", *inputs, equation=equation.replace(",", " , ")))
    nodes.append(node("Einsum", weight(5, 1, 2, 3), weight(4, 3, 2), equation="...ij,...jk->...ik"))
    if not dynamic:
        nodes.append(node("Einsum", weight(2, 1), weight(3, 4), equation="ij,jk"))
    check(host, nodes, (12, 11, 8 if dynamic else 7), dynamic, by_reference)


@UNKNOWN
def test_triangles_comparisons_and_last_indices(host, dynamic):
    x = np.float32([[[1, np.nan, 1, -np.inf], [2, 2, np.inf, 0], [1, 2, 1, 0]]])
    whole = np.int64(weight(3, 4) * 2)
    nodes = [node("BitwiseNot", whole), node("CastLike", whole, x)]
    for data, upper in itertools.product([x, whole, whole > 0], [0, 1]):
        nodes += [node("Trilu", data, *k, upper=upper) for k in ((), (np.int64(-1),), (Fixed(2),))]
    for op_type in ("GreaterOrEqual", "LessOrEqual"):
        nodes += [node(op_type, x, x[:, :1]), node(op_type, whole, whole[0])]
    for op_type, mix in itertools.product(["ArgMax", "ArgMin"], mixes(axis=[0, -1], keepdims=[0, 1])):
        nodes.append(node(op_type, np.float32(whole), select_last_index=1, **mix))
    check(host, nodes, (18, 13, 11), dynamic)


@UNKNOWN
def test_grids(host, dynamic):
    nodes = []
    paddings = {"padding_mode": ["zeros", "border", "reflection"], "align_corners": [0, 1]}
    for mix in mixes(mode=["linear", "nearest", "cubic"], **paddings):
        nodes.append(node("GridSample", weight(2, 3, 4, 5), weight(2, 3, 6, 2) * 3, **mix))
    for mix in mixes(**paddings):
        nodes.append(node("GridSample", weight(1, 2, 1, 3, 4), weight(1, 2, 3, 2, 3) * 2, **mix))
    for corners in (0, 1):
        nodes.append(node("AffineGrid", weight(2, 2, 3), Fixed([2, 1, 4, 5]), align_corners=corners))
        nodes.append(node("AffineGrid", weight(2, 3, 4), Fixed([2, 1, 3, 1, 5]), align_corners=corners))
    check(host, nodes, (20, 19, 11), dynamic)


@UNKNOWN
def test_empty_tensors(host, dynamic):
    nodes = [node("GridSample", weight(0, 2, 3, 3), weight(0, 2, 2, 2))]
    nodes += [node("GridSample", weight(1, 2, 3, 3), weight(1, 0, 2, 2))]
    nodes += [node("RotaryEmbedding", weight(0, 3, 8), weight(0, 3, 2), weight(0, 3, 2), num_heads=2, interleaved=1)]
    nodes += [node("Einsum", weight(0, 2, 3), weight(2, 3, 4), equation="abc,bcd->ad")]
    nodes += [attention((2, 2), True, None, weight(2, 2, 0, 4), weight(2, 2, 0, 6), is_causal=1, outputs=3)]
    check(host, nodes, (23, 15, 11), dynamic)


def test_clip_keeps_the_limits_of_its_type(host):
    x = np.float32([np.inf, -np.inf, 1])
    nodes = [node("Clip", np.float16(x), Fixed(0, np.float16))]
    check(host, [*nodes, node("Clip", x, np.float32(0)), node("Clip", x, None, np.float32(0))], (13, 10))


def test_signals(host):
    nodes = []
    for op_type, periodic in itertools.product(["HannWindow", "HammingWindow", "BlackmanWindow"], [0, 1]):
        nodes.append(node(op_type, np.int32(10), periodic=periodic))
    for onesided in (0, 1):
        nodes.append(node("STFT", weight(2, 2000, 1), np.int64(160), weight(400), onesided=onesided))
        nodes.append(node("STFT", weight(1, 23, 1), Fixed(4), None, Fixed(7), onesided=onesided))
    check(host, nodes, (17, 11), oracle=by_reference, atol=5e-5)


@UNKNOWN
def test_crops_and_caches(host, dynamic):
    nodes = [node("CenterCropPad", weight(5, 4, 3), np.int64(sizes)) for sizes in ([2, 7, 3], [8, 1, 5])]
    nodes.append(node("CenterCropPad", weight(5, 4, 3), np.int32([6, 2]), axes=[-1, 0]))
    cache = weight(2, 3, 5, 4)
    nodes.append(node("TensorScatter", cache, weight(2, 3, 2, 4)))
    nodes.append(node("TensorScatter", cache, weight(2, 3, 2, 4), np.int64([1, 3])))
    nodes.append(node("TensorScatter", cache, weight(2, 3, 5, 3), np.int64([3, 6]), axis=3, mode="circular"))
    check(host, nodes, (24, 17, 11), dynamic, by_reference)


def test_range(host):
    spans = [(0, 5, 1), (3, 3, 1), (4, 1, 1), (1, 8, 3), (1, 7, 3), (2, 1, 3), (9, -2, -4), (1, 2, -4)]
    check(host, [node("Range", np.int64(a), np.int64(b), Fixed(step)) for a, b, step in spans], (11, 9))


@UNKNOWN
def test_quantization_by_slice_and_by_block(host, dynamic):
    nodes = []
    for dtype, (shape, attributes) in itertools.product(
        [np.int8, np.uint8, np.int16, np.uint16],
        [((3,), {"axis": 0}), ((5,), {}), ((2,), {"axis": -1}), ((3, 3, 2), {"block_size": 2})],
    ):
        scale, zero = weight(*shape) / 8 + 0.25, (weight(*shape) * 9 + 9).astype(dtype)
        x = weight(3, 5, 2) ** 9 * 30000
        nodes.append(node("QuantizeLinear", x, Fixed(scale, np.float32), zero, **attributes))
        nodes.append(node("DequantizeLinear", np.int64(x).astype(dtype), Fixed(scale, np.float32), zero, **attributes))
    check(host, nodes, (21, 19, 11), dynamic)


INDEX = np.int64(1)
WELL_FORMED = [
    node("AffineGrid", weight(2, 2, 3), np.int64([2, 1, 4, 5])),
    attention((2, 2), False, weight(3, 5), None, None, np.int64([2, 5])),
    node("CenterCropPad", weight(2, 2), np.int64([1, 1])),
    node("DequantizeLinear", np.int16([[1, 2]]), weight(2), np.int16([1, 2])),
    node("QuantizeLinear", weight(2, 2), weight(2, 1), np.int16([[1], [2]]), block_size=2),
    node("Gemm", weight(2, 2, 2), weight(2, 2), weight(2)),
    node("GridSample", weight(2, 2, 2, 2), weight(2, 2, 2, 2)),
    node("HammingWindow", INDEX),
    node("LayerNormalization", weight(2, 2), weight(2), weight(2)),
    node("GroupNormalization", weight(2, 2, 2), weight(2), weight(2), num_groups=2),
    node("NegativeLogLikelihoodLoss", weight(2, 2), np.int64([0, 1]), weight(2), reduction="none"),
    node("RotaryEmbedding", weight(2, 2, 2, 4), weight(2, 2), weight(2, 2), np.int64([[0, 1], [0, 1]])),
    node("STFT", weight(2, 8, 1), INDEX, weight(2), INDEX),
    node("TensorScatter", weight(2, 2, 2), weight(2, 2, 2), np.int64([0, 0])),
    node("Trilu", weight(2, 2), INDEX),
]


@pytest.mark.parametrize("case", WELL_FORMED, ids=lambda case: case[0])
def test_an_input_of_a_wrong_rank_is_no_fault_of_the_pass(host, case):
    op_type, inputs, outputs, attributes = case
    for index, rank in itertools.product(range(len(inputs)), [0, 2, 5]):
        if inputs[index] is not None:
            wrong = [*inputs[:index], np.ones([2] * rank, inputs[index].dtype), *inputs[index + 1 :]]
            before, _ = model_of([(op_type, wrong, outputs, attributes)], 29, True)
            outcome = convert(host, before, 11)
            assert outcome.code in (0, 1), f"input {index} of rank {rank}: {outcome.stderr}"
