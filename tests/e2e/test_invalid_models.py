"""Models, or branches, that could never run. No bundled pass is to blame for them."""

import onnx
import pytest

from harness import op_counts, parse, weight


def test_operators_of_a_domain_that_is_not_imported_are_left_alone(host):
    model = parse("""<ir_version: 8, opset_import: ["other": 1]>
        g () => (float[2] y) <float[2] w = {1, 2}> { y = Identity(w) }""")
    assert op_counts(host.run(model, ["fold_constants", "cleanup"]).succeeded()) == {"Identity": 1}


def test_a_contradiction_that_was_hidden_stays_the_models(host):
    text = """g (float[3,4] x, int64[K] target) => (float[28,12] y) <int64[2] other = {28, 12}> {
        hidden = Reshape(x, target)
        y = Reshape(hidden, other)
    }"""
    assert op_counts(host.run(text, "rocm").succeeded()) == {"Reshape": 2}


def test_an_empty_output_is_not_folded_without_the_default_domain(host):
    model = parse("""<ir_version: 8, opset_import: ["ai.onnx.ml": 1]>
        g (float[0] x) => (float[0] y) { y = ai.onnx.ml.Binarizer(x) }""")
    assert op_counts(host.run(model, ["fold_constants"]).succeeded()) == {"Binarizer": 1}


def test_a_contradiction_behind_another_stays_the_models(host):
    text = """g (float[2,6] x) => (float[2,5] y) <int64[2] parts = {1, 5}> {
        first, rest = Split <axis = 1> (x, parts)
        y = MatMul(rest, w)
    }"""
    outcome = host.run(parse(text, opset=11, w=weight(4, 5)), ["softmax_adapter"])
    assert op_counts(outcome.succeeded()) == {"Split": 1, "MatMul": 1}
    assert "contradicts itself" in outcome.stderr


def test_the_type_of_an_output_behind_a_contradiction_is_no_promise(host):
    text = """g (int64[2,6] x) => (float[2,5] y) <int64[2] parts = {1, 5}> {
        first, rest = Split <axis = 1> (x, parts)
        y = MatMul(rest, w)
    }"""
    assert host.run(parse(text, opset=11, w=weight(5, 5)), ["softmax_adapter"]).code == 0


def test_a_model_from_before_imports_keeps_its_opset_when_its_ir_version_rises(host):
    model = parse("g (float[2] x) => (float[2] y) { c = Constant <value = float[2] {1, 2}> () y = Add(x, c) }", 1, 2)
    del model.opset_import[:]
    after = host.run(model, ["fold_constants"]).succeeded()
    assert after.ir_version == 4
    assert [(entry.domain, entry.version) for entry in after.opset_import] == [("", 1)]


def test_a_branch_that_fixed_shapes_rule_out_is_warned_of_unless_it_is_folded(host):
    text = """g (float[N,1] x) => (float[?] y) <int64 one = {1}, int64[1] first = {0}, int64[1] line = {-1}> {
        size = Size(x)
        single = Equal(size, one)
        y = If(single) <then_branch = t () => (float[?] a) { a = Squeeze(x, first) },
                        else_branch = e () => (float[?] b) { b = Reshape(x, line) }>
    }"""
    for passes, is_warned in ([["set_shapes"], True], [["set_shapes", "fold_constants"], False]):
        outcome = host.run(text, passes, "--set", "set_shapes.dims=N=3")
        assert outcome.code == 0
        assert ("a branch of an If cannot run on the new shapes" in outcome.stderr) == is_warned


@pytest.mark.parametrize("op_type", ["Identity", "Reshape", "MatMul", "Gemm", "Transpose", "Constant", "If", "Softmax"])
@pytest.mark.parametrize(("inputs", "outputs"), [([], ["h"]), (["x"], []), (["w", "w"], [""]), (["", "w"], ["h"])])
def test_a_node_that_lacks_an_input_or_its_output_trips_no_pass(host, op_type, inputs, outputs):
    model = parse("g (float[2,2] x) => (float[2,2] y) { y = Relu(x) }", opset=12, w=weight(2, 2))
    model.graph.node.add(op_type=op_type, input=inputs, output=outputs)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs if name)
    outcome = host.run(model, "rocm")
    assert outcome.code in (0, 1), outcome.stderr


def test_a_function_gets_no_opset_from_an_ir_version_before_imports(host):
    model = parse("""<ir_version: 2, opset_import: ["local": 1]>
        g (float[2] x) => (float[2] y) { y = local.F(x) }
        <domain: "local", opset_import: ["local": 1]>
        F (v) => (r) { c = Constant <value = float[1,2] {1, 2}> () t = Transpose(c) r = Add(v, t) }""")
    assert op_counts(host.run(model, ["fold_constants"]).succeeded()) == op_counts(model)


def test_a_branch_whose_name_is_given_twice_is_walked_once(host):
    text = """g (float[n] x, bool c) => (float y) {
        y = If(c) <else_branch = a () => (float p) { size = Size(x)  p = Cast <to = 1> (size) },
                   else_branch = b () => (float q) { q = ReduceSum <keepdims = 0> (x) }>
    }"""
    assert op_counts(host.run(parse(text), ["simplify_shapes"]).succeeded())["Size"] == 1


def test_a_negative_element_type_is_an_unknown_one(host):
    model = parse("g (float[n] x) => (float[n] y) { y = Relu(x) }")
    model.graph.input[0].type.tensor_type.elem_type = -3
    assert host.run(model, ["set_shapes"], "--set=set_shapes.dims=n=2").code == 0


def test_an_operator_that_is_newer_than_the_opset_is_not_simplified(host):
    text = "g (float[2] x) => (seq(float[2]) y) { empty = SequenceEmpty()  y = SequenceInsert(empty, x) }"
    after = host.run(parse(text, opset=9), ["simplify_variadic"]).succeeded()
    assert op_counts(after) == {"SequenceEmpty": 1, "SequenceInsert": 1}


def test_an_opset_that_is_only_implied_does_not_count_as_the_last_import(host):
    model = parse("""<ir_version: 2, opset_import: ["a": 1, "b": 1]> g (float[2] x) => (float[2] y) { y = Relu(x) }""")
    assert op_counts(host.run(model, ["merge_duplicates"]).succeeded()) == {"Relu": 1}


def test_a_functions_import_with_no_version_is_not_handed_to_the_model(host):
    text = """<ir_version: 8, opset_import: ["local": 0]>
        g (float[2] x) => (float[2] y) { y = local.F(x) }
        <domain: "local", opset_import: ["local": 0]> F (a) => (b) { b = local.Other(a) }"""
    assert host.run(parse(text), ["inline_functions"]).code == 0
