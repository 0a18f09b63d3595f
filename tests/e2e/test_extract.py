"""A part, fed what the whole computes at its inputs, gives what the whole does at its outputs."""

import itertools
import shlex

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from harness import evaluate, op_counts, parse, random_feeds, shape_of, weight

WHOLE = """
<ir_version: 8, opset_import: ["": 18, "local": 1]>
g (float[n,4] x, bool flag) => (float[n,2] y, float[n,4] b) {
    a = MatMul(x, w)
    b = Relu(a)
    left, right = Split<axis = 1, num_outputs = 2>(b)
    late = Exp(right)
    c = If(flag) <then_branch = t () => (float[n,2] p) { p = Mul(late, v) },
                  else_branch = e () => (float[n,2] q) { q = local.F(left) }>
    y = Add(c, left)
}
<domain: "local", opset_import: ["": 18]>
F (p) => (q) { q = Neg(p) }
"""
INNER = ["a", "left", "right", "late", "c"]


def cut(inputs, outputs):
    return [{"pass": "extract", "params": {"inputs": inputs, "outputs": outputs}}]


def whole():
    return parse(WHOLE, w=weight(4, 4), v=weight(2))


@pytest.mark.parametrize("outputs", [["y"], ["c", "b"], ["late"]])
def test_every_cut_is_right_or_says_what_would_mend_it(host, outputs):
    probe = whole()
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in INNER)
    trials = [random_feeds(probe) | {"flag": np.array(flag)} for flag in (False, True)]
    trials = [evaluate(probe, feeds) | feeds for feeds in trials]
    for inputs in map(list, itertools.combinations(["b", *INNER], 2)):
        outcome = host.run(whole(), cut(inputs, outputs))
        if outcome.code:
            outcome.failed(1, "has no source")
            inputs.extend(outcome.stderr.split("extract.inputs+=")[1].split()[0].split(","))
            outcome = host.run(whole(), cut(inputs, outputs))
        part = outcome.succeeded()
        onnx.checker.check_model(part, full_check=True)
        assert [value.name for value in part.graph.input] == inputs
        for known in trials:
            results = evaluate(part, {name: known[name] for name in inputs})
            assert list(results) == outputs
            for name, result in results.items():
                np.testing.assert_array_equal(result, known[name])


def test_weights_and_functions_go_unless_a_branch_reads_them(host):
    front = host.run(whole(), cut(["x"], ["b"])).succeeded()
    assert ([tensor.name for tensor in front.graph.initializer], len(front.functions)) == (["w"], 0)
    back = host.run(whole(), cut(["b", "flag"], ["y"])).succeeded()
    assert ([tensor.name for tensor in back.graph.initializer], op_counts(back)["Neg"]) == (["v"], 1)


def test_input_that_moves_keeps_its_doc_string(host):
    before = whole()
    before.graph.input[0].doc_string = "features"
    after = host.run(before, cut(["flag", "x"], [])).succeeded()
    assert [(value.name, value.doc_string) for value in after.graph.input] == [("flag", ""), ("x", "features")]


def test_output_keeps_the_shape_that_only_the_whole_could_infer(host):
    text = "g (float[n,6] x) => (float[n,6] y) { s = Shape(x)  h = Reshape(x, s)  y = Relu(h) }"
    assert shape_of(host.run(text, cut(["x", "s"], ["h"])).succeeded(), "h") == ["n", 6]


def test_annotated_tensor_is_not_cut_away(host):
    before = whole()
    before.graph.quantization_annotation.add(tensor_name="a")
    host.run(before, cut(["b", "flag"], ["y"])).failed(1, "'a' cannot be cut away")


def test_flag_in_the_error_mends_the_cut_whatever_the_names(host):
    names = ["dense/BiasAdd;dense/MatMul", "it's, $(x)", "[\x1b\n", *(f"past.{index}" for index in range(300))]
    nodes = [
        helper.make_node("Neg", ["x"], ["start"]),
        helper.make_node("Sum", ["start", *names], ["y"]),
        helper.make_node("Add", ["p", "q"], ["apart"]),
    ]
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [2]) for name in ["x", "p", "q", *names]]
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [2]) for name in ["y", "apart"]]
    graph = helper.make_graph(nodes, "g", inputs, outputs)
    before = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])
    flags = shlex.split(host.run(before, cut(["start"], [])).stderr.splitlines()[0].split(": add ")[1])
    kept = [value.name for value in host.run(before, cut(["start"], []), *flags).succeeded().graph.input]
    assert kept[:-2] == ["start", *names]
    assert sorted(kept[-2:]) == ["p", "q"]


def test_part_of_a_huge_model_shares_its_data_file(host):
    before = parse("g (float[n,65536] x) => (float[n,65536] y) { h = Relu(x)  y = MatMul(h, w) }")
    tensor = before.graph.initializer.add(name="w", data_type=TensorProto.FLOAT, dims=[65536, 65536])
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="whole.data")
    (host.folder / "whole.onnx").write_bytes(before.SerializeToString())
    with (host.folder / "whole.data").open("wb") as file:
        file.truncate(16 << 30)
    flags = ["--passes=extract", "--set=extract.inputs=h", "--external-data=reuse", "--info"]
    outcome = host.call("whole.onnx", *flags, "-o", "part.onnx")
    (host.folder / "whole.data").unlink()
    assert b"16.0 GiB" in outcome.stdout, outcome.stderr
    part = onnx.load(host.folder / "part.onnx", load_external_data=False)
    assert (op_counts(part), part.graph.initializer[0].external_data[0].value) == ({"MatMul": 1}, "whole.data")
