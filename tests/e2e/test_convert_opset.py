"""Each change of an operator, crossed in both directions with onnxruntime as the oracle."""

import re

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from harness import ROOT, assert_same_outputs, evaluate, op_counts, parse, random_feeds, weight

NEWEST = onnx.defs.onnx_opset_version()


def convert(host, model, version, *flags):
    return host.run(model, None, "--passes", "convert_opset", "--set", f"convert_opset.version={version}", *flags)


def converted(host, model, version, *flags):
    after = convert(host, model, version, *flags).succeeded()
    imports = [entry for part in (after, *after.functions) for entry in part.opset_import if not entry.domain]
    assert {entry.version for entry in imports} == {version}
    return after


def test_each_version_of_each_operator_has_one_row():
    text = (ROOT / "plugins/lib/opsets/changes.c").read_text()
    rows = re.findall(r'^    \{"(\w+)", (?:\.versions = )?\{([\d, ]+)\}(.*)', text, re.MULTILINE)
    assert [name for name, _, _ in rows] == sorted(name for name, _, _ in rows)
    schemas = [schema for schema in onnx.defs.get_all_schemas_with_history() if not schema.domain]
    changes = sorted((schema.name, schema.since_version) for schema in schemas if schema.since_version > 7)
    listed = [
        (name, int(version))
        for name, versions, ways in rows
        for version in versions.split(",")
        if any(schema.name == name for schema in schemas) or not ways.startswith(", .up")
    ]
    assert sorted(listed) == changes


def on_image(opset, nodes, constants=""):
    """A model of some nodes that make `y` from an image `x`. Its result's type is taken from a run."""
    model = parse(f"g (float[N,4,6,7] x) => (y) {constants and f'<{constants}>'} {{ {nodes} }}", opset, 10)
    y = evaluate(model, random_feeds(model))["y"]
    element = onnx.helper.np_dtype_to_tensor_dtype(y.dtype)
    model.graph.output[0].CopyFrom(onnx.helper.make_tensor_value_info("y", element, [None] * y.ndim))
    return model


LAST, NONE = "int64[1] a = {-1}", "int64[0] a = {}"
ASYMMETRIC = 'coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"'
AS_BYTES = "h = Mul(x, k) i = Cast<to = 3>(h)"
# The node's own opset, the lowest that it can reach, its text, and its constants.
CASES = {
    "argmax": (13, 7, "y = ArgMax<axis = -2>(x)"),
    "concat": (13, 7, "y = Concat<axis = -1>(x, x)"),
    "flatten": (13, 7, "y = Flatten<axis = -1>(x)"),
    "softmax": (13, 7, "y = Softmax<axis = 1>(x)"),
    "log_softmax": (13, 7, "y = LogSoftmax(x)"),
    "hardmax": (13, 7, "y = Hardmax<axis = -2>(x)"),
    "old_softmax": (11, 7, "y = Softmax<axis = -2>(x)"),
    "reduce": (18, 7, "y = ReduceLogSumExp<keepdims = 0>(x, a)", LAST),
    "reduce_all": (18, 7, "y = ReduceMin(x, a)", NONE),
    "reduce_nothing": (18, 7, "y = ReduceSumSquare<noop_with_empty_axes = 1>(x, a)", NONE),
    "reduce_bool": (20, 7, "b = Greater(x, k) y = ReduceMax(b, a)", f"float k = {{0.9}}, {LAST}"),
    "computed_axes": (13, 7, "b = Add(a, a) c = Unsqueeze(x, b) y = Squeeze(c, b)", LAST),
    "shape": (15, 7, "y = Shape<start = 1, end = -1>(x)"),
    "slice": (13, 7, "y = Slice(x, b, a, a)", f"int64[1] b = {{2}}, {LAST}"),
    "slice_steps": (13, 10, "y = Slice(x, a, b, a, a)", f"int64[1] b = {{2}}, {LAST}"),
    "split_sizes": (13, 7, "b, y = Split<axis = -1>(x, s)", "int64[2] s = {3, 4}"),
    "split_uneven": (18, 7, "b, c, y = Split<axis = 3, num_outputs = 3>(x)"),
    "split_batch": (18, 10, "b, y = Split<num_outputs = 2>(x)"),
    "split_even": (13, 7, "b, y = Split<axis = 1>(x)"),
    "gather": (13, 7, "y = Gather<axis = 3>(x, a)", LAST),
    "gather_batch": (13, 7, "y = Gather(x, a)", LAST),
    "one_hot": (11, 9, "y = OneHot<axis = -2>(a, d, v)", f"{LAST}, int64 d = {{3}}, float[2] v = {{2, 5}}"),
    "scatter": (
        18,
        9,
        "y = ScatterElements<axis = 3>(x, i, u)",
        "int64[1,1,1,1] i = {-2}, float[1,1,1,1] u = {9}",
    ),
    "scatter_max": (18, 18, 'y = ScatterND<reduction = "max">(x, i, u)', "int64[4] i = {0, 1, 2, 3}, float u = {0}"),
    "top_k": (11, 7, "y, i = TopK<axis = -2>(x, k)", "int64[1] k = {2}"),
    "bottom_k": (11, 11, "y, i = TopK<largest = 0>(x, k)", "int64[1] k = {2}"),
    "pad_axes": (18, 7, "y = Pad(x, p, v, a)", f"int64[2] p = {{1, 2}}, float v = {{3}}, {LAST}"),
    "pad_wrap": (19, 19, 'y = Pad<mode = "wrap">(x, p, "", a)', f"int64[2] p = {{1, 2}}, {LAST}"),
    "clip": (13, 7, 'y = Clip(x, "", k)', "float k = {0.5}"),
    "clip_crossed": (13, 8, "y = Clip(x, a, b)", "float a = {0.5}, float b = {0.25}"),
    "clip_computed": (13, 8, "k = ReduceMean<keepdims = 0>(x) y = Clip(x, k)"),
    "dropout": (13, 8, "b, y = Dropout(x, k)", "float k = {0.5}"),
    "gemm": (13, 7, "b = Flatten(x) y = Gemm<transB = 1, beta = 3.0>(b, b)"),
    "constant": (13, 7, "b = Constant<value_ints = [0, -1]>() y = Reshape(x, b)"),
    "max_broadcasts": (13, 8, "y = Max(x, k)", "float k = {0.5}"),
    "equal": (13, 9, "b = Sqrt(x) c = Abs(b) y = Equal(b, c)"),
    "add_bytes": (14, 7, f"{AS_BYTES} y = Add(i, i)", "float k = {127}"),
    "relu_bytes": (14, 7, f"{AS_BYTES} y = Relu(i)", "float k = {127}"),
    "max_int64": (13, 9, "s = Shape(x) y = Max(s, k)", "int64[4] k = {9007199254740993, 0, 9, 1}"),
    "pow_mixed": (15, 7, "y = Pow(x, k)", "int64 k = {3}"),
    "max_pool_ceil": (22, 7, "y = MaxPool<kernel_shape = [3, 2], strides = [2, 2], ceil_mode = 1>(x)"),
    "pool_in_padding": (
        22,
        7,
        "y = AveragePool<kernel_shape = [2, 2], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = 1>(x)",
    ),
    "pool_dilated": (19, 19, "y = AveragePool<kernel_shape = [2, 2], dilations = [2, 1]>(x)"),
    "resize_axes": (18, 11, "y = Resize<axes = [3]>(x, , , s)", "int64[1] s = {9}"),
    "resize_nearest": (19, 7, f"y = Resize<{ASYMMETRIC}>(x, , s)", "float[4] s = {1, 1, 2, 1.5}"),
    "upsample": (9, 7, "y = Upsample(x, s)", "float[4] s = {1, 1, 2, 1.5}"),
    "roi_align": (10, 10, "y = RoiAlign(x, r, i)", "float[1,4] r = {1, 1, 4, 5}, int64[1] i = {0}"),
    "roi_align_half_pixel": (16, 16, "y = RoiAlign(x, r, i)", "float[1,4] r = {1, 1, 4, 5}, int64[1] i = {0}"),
    "grid_sample": (16, 11, 'g = Reshape(x, s) y = GridSample<mode = "bicubic">(x, g)', "int64[4] s = {0, 12, 7, 2}"),
    "dft": (17, 17, "b = Unsqueeze(x, a) y = DFT(b)", LAST),
    "dft_new_axis": (20, 17, "b = Unsqueeze(x, a) y = DFT(b)", LAST),
    "depth_to_space": (13, 11, 'y = DepthToSpace<blocksize = 2, mode = "CRD">(x)'),
    "quantize": (21, 10, "q = QuantizeLinear<output_dtype = 3>(x, k) y = DequantizeLinear(q, k)", "float k = {0.01}"),
    "mean_variance": (13, 7, "y = MeanVarianceNormalization<axes = [2, 3]>(x)"),
}


@pytest.mark.parametrize("name", CASES)
def test_operator_keeps_its_meaning_as_far_as_it_goes(host, name):
    opset, lowest, *text = CASES[name]
    before = on_image(opset, *text)
    for version in {lowest, max(lowest, opset - 1), 21} - {opset}:
        assert_same_outputs(before, converted(host, before, version))
    if lowest > 7:
        convert(host, before, 7).failed(1, f"the nearest that works is {lowest}", f"cannot go below opset {lowest}")


@pytest.mark.parametrize("target", ["0, 4, 0", "3, 0, 2", "0, 0, 5", "0", "2, 0"])
def test_a_reshape_to_an_empty_tensor_needs_no_allowzero(host, target):
    sizes = np.int64(target.split(","))
    result = f"float[{','.join('?' * len(sizes))}] y"
    before = parse(f"g (float[A,B] x, int64[{len(sizes)}] s) => ({result}) {{ y = Reshape<allowzero = 1>(x, s) }}", 14)
    after = converted(host, before, 13)
    for shape in [(0, 3), (3, 0), (0, 0)]:
        assert_same_outputs(before, after, {"x": weight(*shape), "s": sizes})
    sizes = np.int64([-1, *[2] * (len(sizes) - 1)])
    assert_same_outputs(before, after, {"x": weight(4, 3), "s": sizes})
    assert op_counts(converted(host, before, 13, "--set", "convert_opset.keep_empty=false")) == {"Reshape": 1}


def test_an_old_softmax_takes_empty_tensors_in_opset_13(host):
    before = parse("g (float[N,S,4] x) => (float[N,S,4] y) { y = Softmax<axis = 1>(x) }", 11)
    after = converted(host, before, 13)
    for batch, sequence in [(2, 3), (0, 3), (2, 0)]:
        assert_same_outputs(before, after, N=batch, S=sequence)


def by_reference(host, before, version, feeds):
    """For the opsets that onnxruntime does not load."""
    after = converted(host, before, version)
    onnx.checker.check_model(after, full_check=True)
    (want,), (got,) = (ReferenceEvaluator(model).run(None, feeds) for model in (before, after))
    np.testing.assert_allclose(got, want, 2e-3, 1e-5, strict=True)


@pytest.mark.parametrize(("shape", "result"), [("2,4,4", "2,4,4"), ("4", "4")])
@pytest.mark.parametrize("attributes", ["transA = 1, alpha = 0.5", "transB = 1, beta = 2.0"])
def test_gemm_of_another_rank(host, shape, result, attributes):
    text = (
        f"g (float[{shape}] a, float[4,4] b, float[4] c) => (float[{result}] y) {{ y = Gemm<{attributes}>(a, b, c) }}"
    )
    before = parse(text, 29, onnx.IR_VERSION)
    by_reference(host, before, 21, random_feeds(before))


@pytest.mark.parametrize("attributes", ["", "<axes = [-1], epsilon = 0.5>"])
def test_mean_variance_in_float16_does_not_overflow(host, attributes):
    text = f"g (float16[2,3,4,5] x) => (float16[2,3,4,5] y) {{ y = MeanVarianceNormalization{attributes}(x) }}"
    by_reference(host, parse(text, 29, onnx.IR_VERSION), 21, {"x": np.float16(weight(2, 3, 4, 5) * 5000)})


def test_a_mask_of_one_key_is_still_broadcast(host):
    text = "g (float[1,2,S,4] x, float[S,M] m) => (float[1,2,S,4] y) { y = Attention(x, x, x, m) }"
    before = parse(text, 23, 11)
    (want,) = ReferenceEvaluator(before).run(None, {"x": weight(1, 2, 3, 4), "m": np.zeros((3, 3), np.float32)})
    after = converted(host, before, 24)
    for keys in (1, 3):
        got = evaluate(after, {"x": weight(1, 2, 3, 4), "m": np.ones((3, keys), np.float32)})["y"]
        np.testing.assert_allclose(got, want, 1e-4)


def test_a_negative_ir_version_is_no_fault_of_the_pass(host):
    before = parse("g (float[2] x) => (float[2] y) { y = Relu(x) }", 12)
    before.ir_version = -1
    assert op_counts(converted(host, before, 7)) == {"Relu": 1}


def test_an_opset_far_past_the_newest_is_refused(host):
    """Were the opsets between counted for each custom operator, the host would run into the harness's timeout."""
    nodes = " ".join(f"a{index} = acme.Op{index}(x)" for index in range(50))
    before = parse(f"g (float[2] x) => (float[2] y) {{ {nodes} y = Relu(x) }}", 2**62)
    before.opset_import.add(domain="acme", version=1)
    convert(host, before, 7).failed(1, "only opsets from 7 to")
