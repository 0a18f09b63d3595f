"""Lowering the IR version, through the example that does it."""

import onnx
import pytest

from harness import assert_same_outputs, parse
from sdk_support import EXAMPLES, sparse

RELU = "g (float[2] x) => (float[2] y) { y = Relu(x) }"
FUNCTION = RELU + '<domain: "local", opset_import: ["": %d]> F %s (a) => (b) { b = Abs(a) }'


@pytest.fixture
def lower(host, build_plugin):
    plugin = build_plugin(EXAMPLES / "old_runtime/old_runtime.c", "old_runtime")
    return lambda model, version: host.run(
        model, [{"pass": "old_runtime", "params": {"ir_version": version}}], "--load", plugin
    )


def model_of(text=RELU, opset=9, imports="", version=13):
    return parse(f'<ir_version: {version}, opset_import: ["": {opset}{imports}]> {text}')


def changed(edit):
    model = model_of()
    edit(model)
    return model


def annotate(model):
    model.graph.quantization_annotation.add(tensor_name="y")


NEEDS = {
    "keeping initializers apart from inputs": (model_of(opset=7), 4),
    "opset 13": (model_of(opset=13), 7),
    "opset 4 of ai.onnx.ml": (model_of(imports=', "ai.onnx.ml": 4'), 9),
    "opset 19": (model_of(FUNCTION % (19, "")), 9),
    "function 'F'": (model_of(FUNCTION % (9, "<alpha: float = 1.0>")), 9),
    "the type of 'o'": (model_of(RELU.replace("x)", "x, optional(float[2]) o)", 1)), 8),
    "the type of 'w'": (changed(lambda model: model.graph.initializer.add(name="w", data_type=22, dims=[0])), 10),
    "the type of 's'": (changed(lambda model: model.graph.sparse_initializer.append(sparse("s"))), 6),
    "the annotation or training of 'y'": (changed(annotate), 5),
    "the Relu that makes 'y'": (changed(lambda model: model.graph.node[0].device_configurations.add()), 11),
    "what a newer ONNX may have put into the model": (model_of(version=99), 99),
}


@pytest.mark.parametrize("reason", NEEDS)
def test_it_stops_at_what_the_model_needs(lower, reason):
    model, needed = NEEDS[reason]
    assert onnx.load(lower(model, 0).output).ir_version == needed
    lower(model, needed - 1).failed(1, f"{reason} needs IR version {needed}")


def test_metadata_stays_and_a_version_is_never_raised(lower):
    before = model_of(opset=13)
    before.graph.node[0].metadata_props.add(key="scope", value="relu")
    after = lower(before, 8).succeeded()
    assert (after.ir_version, after.graph.node) == (8, before.graph.node)
    onnx.checker.check_model(after)
    assert_same_outputs(before, after)
    for model, version in [
        (after, 8),
        (after, 10),
        (model_of(opset=7, version=3), 0),
        (model_of(opset=21, version=8), 0),
    ]:
        outcome = lower(model, version)
        assert outcome.succeeded().ir_version == model.ir_version
        assert not outcome.report["passes"][0]["changed"]
