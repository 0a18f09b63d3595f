"""--print writes text that onnx's own parser reads, and a small model reads back as it was."""

import numpy as np
import onnx
import pytest

from example_model import MODELS
from harness import all_nodes, parse, weight
from random_models import random_model
from text_models import GRAMMAR, essence

CONTROL_FLOW = """
<ir_version: 10, opset_import: ["": 18, "my.ops": 1]>
g (float["past + 1",?] "float", bool c, seq(int64[]) list) => (float[?,?] y) <int64[2] "a/b" = {-1, 4}> {
    ["say \\"hi\\""] y = If (c) <
        then_branch = yes () => (float[?,?] a) { a = my.ops.F <axis = 0> ("float") },
        else_branch = no () => (float[?,?] b) { b = LeakyRelu <alpha = 2.0> ("float") }>
    clipped = Clip ("float", "", "")
}
<domain: "my.ops", opset_import: ["": 18]>
F <axis, unused: ints = [1, 2]> (x) => (r) { r = Softmax <axis: int = @axis> (x) }
"""


def outline(model):
    def attribute(item):
        holds_data = item.type in (onnx.AttributeProto.TENSOR, onnx.AttributeProto.GRAPH)
        return item.name, item.type, item.ref_attr_name or holds_data or onnx.helper.get_attribute_value(item)

    return (
        [(value.name, value.type.WhichOneof("value")) for value in model.graph.input],
        [(tensor.name, tensor.dims) for tensor in model.graph.initializer],
        [
            (node.name, node.domain, node.op_type, node.input, node.output, list(map(attribute, node.attribute)))
            for node in all_nodes(model)
        ],
    )


@pytest.mark.parametrize("make", [MODELS["bert"], lambda: parse(CONTROL_FLOW)], ids=["bert", "control_flow"])
def test_onnx_parses_the_same_graph(host, make):
    model = make()
    outcome = host.call("--print", stdin=model.SerializeToString())
    assert outcome.code == 0, outcome.stderr
    assert outline(onnx.parser.parse_model(outcome.stdout.decode())) == outline(model)


def printed(host, model):
    outcome = host.call("--print", stdin=model.SerializeToString())
    assert outcome.code == 0, outcome.stderr
    return outcome.stdout


def raw_grammar():
    model = onnx.parser.parse_model(GRAMMAR)
    for tensor in model.graph.initializer:
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
    return model


SMALL = {
    "grammar": lambda: onnx.parser.parse_model(GRAMMAR),
    "raw_data": raw_grammar,
    "weights": lambda: parse("g (float[2,32] x) => (float[2,64] y) { y = MatMul (x, w) }", w=weight(32, 64)),
    "no_element_type": lambda: parse("g (undefined[2] x) => (y) { y = Relu (x) }"),
    "ir_version_3": lambda: parse("g (float w, float x) => (float y) <float w = {2}> { y = Add (x, w) }", 8, 3),
    **{f"random_{seed}": lambda seed=seed: random_model(seed).model for seed in range(5)},
}


@pytest.mark.parametrize("name", SMALL)
def test_a_small_model_reads_back_in_both_parsers(host, name):
    def written(model):
        return essence(host.run(model).succeeded())

    model = SMALL[name]()
    text = printed(host, model)
    assert written(text) == written(model)
    assert written(onnx.parser.parse_model(text.decode())) == written(model)


def test_bytes_that_a_terminal_must_not_see_read_back(host):
    model = parse("g (float x) => (float y) { y = Relu (x) }")
    model.graph.node[0].name = "a\x1b[2J\n\\x41\u202e"
    text = printed(host, model)
    assert rb'["a\x1b[2J\x0a\\x41\xe2\x80\xae"]' in text
    assert host.run(text).succeeded() == model


def add_sparse_attribute(model):
    values, indices = (onnx.numpy_helper.from_array(np.ones(1, dtype)) for dtype in (np.float32, np.int64))
    sparse = onnx.helper.make_sparse_tensor(values, indices, [2])
    model.graph.node.append(onnx.helper.make_node("Constant", [], ["s"], sparse_value=sparse))


def add_default_graph(model):
    model.functions.add(name="F", domain="my").attribute_proto.append(onnx.helper.make_attribute("body", model.graph))


LEFT_OUT = {
    "weight": lambda model: model.graph.initializer.append(onnx.numpy_helper.from_array(weight(64, 64), "w")),
    "training_info": lambda model: model.training_info.add().algorithm.node.add(op_type="Neg", output=["t"]),
    "sparse_attribute": add_sparse_attribute,
    "default_graph": add_default_graph,
}


@pytest.mark.parametrize("name", LEFT_OUT)
def test_a_print_with_a_part_left_out_is_refused(host, name):
    model = parse("g (float x) => (float y) { y = Relu (x) }")
    LEFT_OUT[name](model)
    text = printed(host, model)
    assert len(text) < 400
    host.run(text).failed(1, "line ", "cannot be read back")


@pytest.mark.parametrize("rows", [63, 64])
def test_an_outline_under_a_models_name_gets_a_warning(host, rows):
    model = parse("g () => (w) {}", w=weight(rows, 64))
    outcome = host.call("--print", "-o", "model.onnxtxt", stdin=model.SerializeToString())
    assert outcome.code == 0
    assert ("cannot be read back" in outcome.stderr) == (host.call("model.onnxtxt").code == 1) == (rows == 64)


@pytest.mark.parametrize("size", [1, 5000], ids=["whole", "outline"])
def test_a_declared_type_is_shown_behind_an_unknown_operator(host, size):
    text = """<ir_version: 8, opset_import: ["": 17, "acme": 1]>
    g (float[n,4] x) => (float[n,4] y) <float[1,4] stale, float[n,4] fresh, float[2,8] shaped> {
        stale = acme.Op(x)  fresh = acme.Op(x)  sizes = acme.Sizes(x)  shaped = Reshape(x, sizes)  y = Neg(x)
    }"""
    printed = host.call("--print", stdin=parse(text, w=weight(size)).SerializeToString()).stdout.decode()
    assert [line.split("  # ")[1] for line in printed.splitlines() if "  # " in line] == [
        "float[?,4] (declared float[1,4])",
        "float[n,4]",
        "?",
        "float[] (declared float[2,8])",
        "float[n,4]",
    ]
