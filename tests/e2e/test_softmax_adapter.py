"""Each adapter against onnxruntime: the raised model must give what the old one gave."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from harness import assert_same_outputs, op_counts, parse, weight


def raise_opset(host, model, opset=13):
    after = host.run(model, ["softmax_adapter"], "--set", f"softmax_adapter.opset={opset}").succeeded()
    assert {entry.version for entry in after.opset_import if not entry.domain} == {opset}
    return after


def on_image(opset, nodes, constants="", element="float", rank=4):
    """A model of some nodes that make `y` from an image `x`."""
    output = f"{element}[{','.join('?' * rank)}] y"
    return parse(f"g ({element}[2,3,6,7] x) => ({output}) {constants and f'<{constants}>'} {{ {nodes} }}", opset)


NO_ROI = "float[0] none = {}, "
TF_RESIZE = 'y = Resize<coordinate_transformation_mode = "tf_half_pixel_for_nn"'
IMAGE_CASES = {
    "squeeze": (11, "a = Unsqueeze<axes = [0, -1]>(x) b = Squeeze<axes = [0]>(a) y = Squeeze(b)"),
    "split": (9, "a, y = Split<axis = 2, split = [2, 4]>(x)"),
    "reduce_sum": (12, "a = ReduceSum<axes = [1]>(x) b = ReduceSum(x) y = Add(a, b)"),
    "slice": (9, "y = Slice<starts = [1, -3], ends = [9223372036854775807, -1], axes = [3, 2]>(x)"),
    "top_k": (9, "y, at = TopK<k = 2, axis = 2>(x)"),
    "pad": (10, "y = Pad<pads = [0, 0, 1, 2, 0, 0, 3, 0], value = -1.5>(x)"),
    "pad_double": (10, "y = Pad<pads = [0, 0, 1, 2, 0, 0, 3, 0], value = 0.1>(x)", "", "double"),
    "clip": (10, "a = Clip<max = 0.25>(x) y = Clip<min = -0.5>(a)"),
    "clip_float16": (10, "y = Clip<max = 0.25>(x)", "", "float16"),
    "dropout": (7, "y, mask = Dropout<ratio = 0.3>(x)"),
    "upsample_7": (7, 'y = Upsample<mode = "linear", scales = [1.0, 1.0, 1.5, 2.6]>(x)'),
    "upsample_9": (9, "y = Upsample(x, s)", "float[4] s = {1, 1, 1.5, 2.6}"),
    "resize_shrinks": (10, "y = Resize(x, s)", "float[4] s = {1, 1, 0.7, 0.6}"),
    "resize_both_ways": (10, "y = Resize(x, s)", "float[4] s = {1, 1, 0.7, 2.6}"),
    "resize_computed_scales": (10, "t = Abs(s) y = Resize(x, t)", "float[4] s = {1, 1, 1.5, 0.6}"),
    "resize_linear": (10, 'y = Resize<mode = "linear">(x, s)', "float[4] s = {1, 1, 0.7, 2.6}"),
    "resize_sizes": (11, "y = Resize(x, none, none, s)", NO_ROI + "int64[4] s = {2, 3, 9, 4}"),
    "resize_tf": (11, TF_RESIZE + ">(x, none, s)", NO_ROI + "float[4] s = {1, 1, 0.5, 2.5}"),
    "resize_tf_floor": (
        11,
        TF_RESIZE + ', nearest_mode = "floor">(x, none, s)',
        NO_ROI + "float[4] s = {1, 1, 0.5, 2.5}",
    ),
    "mean_variance": (9, "y = MeanVarianceNormalization(x)"),
    "affine": (7, "y = Affine<alpha = 2.0, beta = 0.5>(x)"),
    "scale": (7, "y = Scale<scale = 3.0>(x)"),
    "scaled_tanh": (8, "y = ScaledTanh<alpha = 2.0, beta = 0.5>(x)"),
    "parametric_softplus": (8, "y = ParametricSoftplus<alpha = 2.0, beta = 0.5>(x)"),
    "image_scaler": (9, "y = ImageScaler<scale = 0.5, bias = [1.0, 2.0, 3.0]>(x)"),
    "thresholded_relu": (8, "y = ThresholdedRelu<alpha = 0.25>(x)"),
    "crop": (7, "y = Crop<border = [1, 2, 3, 0]>(x)"),
    "crop_to_size": (7, "y = Crop<border = [1, 2, 0, 0], scale = [3, 4]>(x)"),
    "dynamic_slice": (9, "y = DynamicSlice(x, a, b, a)", "int64[1] a = {2}, int64[1] b = {5}"),
}


@pytest.mark.parametrize("name", IMAGE_CASES)
def test_operator_keeps_its_meaning(host, name):
    before = on_image(*IMAGE_CASES[name])
    assert_same_outputs(before, raise_opset(host, before))


@pytest.mark.parametrize("target", [13, 14])
def test_softmax_on_every_axis_and_on_empty_tensors(host, target):
    cases = [(op, axis) for op in ("Softmax", "LogSoftmax", "Hardmax") for axis in range(-3, 3)]
    outputs = ", ".join(f"float[N,S,4] y{index}" for index in range(len(cases)))
    nodes = " ".join(f"y{index} = {op}<axis = {axis}>(x)" for index, (op, axis) in enumerate(cases))
    before = parse(f"g (float[N,S,4] x) => ({outputs}) {{ {nodes} }}", 11)
    after = raise_opset(host, before, target)
    assert op_counts(after)["Flatten"] == 12
    for batch, sequence in [(2, 3), (0, 3), *([(2, 0), (0, 0)] if target == 14 else [])]:
        assert_same_outputs(before, after, N=batch, S=sequence)


@pytest.mark.parametrize("outputs", ["y", 'y, "", "", "", ""', "y, mean, variance, saved_mean, saved_variance"])
def test_batch_normalization_in_opset_14(host, outputs):
    text = f"g (float[4,3,2] x) => (float[4,3,2] y) {{ {outputs} = BatchNormalization(x, a, b, m, v) }}"
    parameters = {name: weight(3, seed=seed) + 2 for seed, name in enumerate("abmv")}
    after = raise_opset(host, parse(text, 13, **parameters), 14)
    # By the specification, outputs that are left out mean inference.
    assert_same_outputs(parse(text.replace(', ""', ""), 13, **parameters), after)


def test_float16_bounds_round_as_numpy_does(host):
    edges = [0, 2**-25, 2**-25 * 1.01, 2**-24 * 1.5, 2**-14 * 0.9999, 1 + 2**-11, 1 + 3 * 2**-11, 65519, 65520, np.inf]
    spread = np.exp(np.random.default_rng(0).uniform(-20, 12, 100))
    bounds = np.array([*edges, *spread, *-spread], np.float32)
    before = parse("g (float16[1] x) => (float16[1] y) { y = Relu(x) }", 10)
    before.graph.node.extend(helper.make_node("Clip", ["x"], [f"c{i}"], min=float(b)) for i, b in enumerate(bounds))
    after = raise_opset(host, before)
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in after.graph.initializer}
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(
            [stored[node.input[1]] for node in after.graph.node[1:]], bounds.astype(np.float16)
        )


def test_nodes_in_training_information_keep_the_opset_from_changing(host):
    before = parse("g (float[2,3,4] x) => (float[2,3,4] y) { y = Relu(x) }", 12)
    algorithm = before.training_info.add().algorithm
    raise_opset(host, before)
    algorithm.node.append(helper.make_node("Softmax", ["y"], ["p"]))
    host.run(before, ["softmax_adapter"]).failed(1, "training information")


def test_no_attribute_outlives_its_operators_schema(host):
    """Every operator of opsets 7 to 13, with all the attributes that opset 14 no longer has, is adapted or refused."""
    samples = {"INT": 1, "INTS": [1, 1], "FLOAT": 1.0, "FLOATS": [1.0]}
    tried = 0
    for old in onnx.defs.get_all_schemas_with_history():
        opset = max(old.since_version, 7)
        if old.domain or opset > 13 or onnx.defs.get_schema(old.name, opset).since_version != old.since_version:
            continue
        new = onnx.defs.get_schema(old.name, 14)
        gone = {name: item for name, item in old.attributes.items() if new.deprecated or name not in new.attributes}
        attributes = {name: samples[item.type.name] for name, item in gone.items() if item.type.name in samples}
        if not attributes:
            continue
        tried += 1
        before = parse("g (float[] x) => (float[] y) { y = Relu(x) }", opset)
        before.graph.node.append(
            helper.make_node(old.name, ["x"] * max(old.min_input, 1), ["z"], "probe", **attributes)
        )
        outcome = host.run(before, ["softmax_adapter"], "--set", "softmax_adapter.opset=14")
        if old.name == "Scan":
            outcome.failed(1, "probe")
            continue
        node = next(node for node in outcome.succeeded().graph.node if node.name == "probe")
        schema = onnx.defs.get_schema(node.op_type, 14)
        assert not schema.deprecated
        assert {item.name for item in node.attribute} <= set(schema.attributes), old.name
    assert tried > 15


def test_every_standard_operator_is_known_in_its_opsets(host):
    """The pass asks the host which operators an opset has, so a gap there would refuse a valid model."""
    for opset in range(7, 14):
        before = parse("g (float[] x) => (float[] y) { y = Relu(x) }", opset)
        for name in sorted({schema.name for schema in onnx.defs.get_all_schemas_with_history() if not schema.domain}):
            if onnx.defs.has(name, opset) and not onnx.defs.get_schema(name, opset).deprecated:
                before.graph.node.append(helper.make_node(name, ["x"], [name], name))
        outcome = host.run(before, ["softmax_adapter"], "--set", "softmax_adapter.opset=14")
        assert outcome.remarks()
        assert not [remark for remark in outcome.remarks() if "such operator" in remark["message"]]
        assert not outcome.remarks("skipped")
