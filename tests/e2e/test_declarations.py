"""Behind an operator with no rule, what the model declares is written back and reported, and no rewrite rests on it."""

import numpy as np
import onnx
import pytest

from harness import assert_same_outputs, evaluate, op_counts, parse, shape_of, weight

HEADER = '<ir_version: 10, opset_import: ["": 17, "com.microsoft": 1, "acme": 1, "local": 1]>\n'
# onnxruntime runs it, and it has no rule.
UNRULED = "com.microsoft.Inverse"
SQUARES = np.eye(4, dtype=np.float32) + weight(3, 4, 4) / 8


def model(text, **initializers):
    return parse(HEADER + text, **initializers)


def assert_same(before, after, x):
    """As assert_same_outputs(), for a model whose declarations onnx's checker may refuse."""
    for name, expected in evaluate(before, {"x": x}).items():
        np.testing.assert_allclose(evaluate(after, {"x": x})[name], expected, atol=1e-4, strict=True)


STALE = {
    "value_info of a dynamic model": "(float[batch,4,4] x) => (float[batch,4,4] y) <float[1,4,4] a>",
    "value_info of a static model": "(float[3,4,4] x) => (float[3,4,4] y) <float[1,4,4] a>",
    "an output's type": "(float[batch,4,4] x) => (float[1,4,4] a, float[batch,4,4] y)",
    "a rank": "(float[batch,4,4] x) => (float[batch,4,4] y) <float[4,4] a>",
}


@pytest.mark.parametrize("signature", STALE.values(), ids=STALE)
def test_no_rewrite_rests_on_a_stale_declaration(host, signature):
    body = f"a = {UNRULED}(x)  m = MatMul(a, w)  s = Shape(a)  y = Reshape(m, s)"
    before = model(f"g {signature} {{ {body} }}", w=weight(4, 4))
    after = host.run(before, "rocm").succeeded()
    assert op_counts(after) == op_counts(before)
    assert_same(before, after, SQUARES)


def test_a_name_inside_a_function_is_not_the_models(host):
    before = model(
        """g (float[n,4,4] x) => (int64[3] y) { twice = Concat <axis = 0> (x, x)  a = local.F(twice)  y = Shape(a) }"""
        f"""<domain: "local", opset_import: ["": 17, "com.microsoft": 1]> F (v) => (r) {{
            u = {UNRULED}(v)  r = Neg(u) }}"""
    )
    before.functions[0].value_info.append(onnx.helper.make_tensor_value_info("u", onnx.TensorProto.FLOAT, ["n", 4, 4]))
    assert shape_of(host.run(before).succeeded(), "a") == [None, 4, 4]
    assert_same(before, host.run(before, "rocm", "--set", "set_shapes.dims=n=3").succeeded(), SQUARES)


def test_a_declaration_in_a_folded_branch_stays_unproved(host):
    before = model(
        f"""g (float[3,4,4] x) => (int64[3] y) {{
            b = If(yes) <then_branch = t () => (float[1,4,4] a) {{ a = {UNRULED}(x) }},
                         else_branch = e () => (float[3,4,4] n) {{ n = Neg(x) }}>
            y = Shape(b) }}""",
        yes=np.array(True),
    )
    assert op_counts(host.run(before, ["fold_constants", "cleanup", "fold_constants"]).succeeded())["Shape"] == 1


CURRENT = "g (float[batch,4] x) => (float[?,?] y) <float[batch,8] a> { a = acme.Op(x)  m = MatMul(a, w)  y = Relu(m) }"
FIXED = "--set", "set_shapes.dims=batch=2"


def test_a_declaration_is_written_back_and_satisfies_a_target(host):
    after = host.run(model(CURRENT, w=weight(8, 3)), "qnn", *FIXED).succeeded()
    assert [shape_of(after, name) for name in "amy"] == [[2, 8], [2, 3], [2, 3]]
    exposed = host.run(model(CURRENT, w=weight(8, 3)), [{"pass": "add_outputs", "params": {"names": ["m"]}}])
    assert shape_of(exposed.succeeded(), "m") == ["batch", 3]


@pytest.mark.parametrize(
    ("declared", "flags", "written"),
    [
        ("float[1,5,4] a", [], [None, 5, 4]),
        ("float[1,5,4] a", ["--set", "set_shapes.dims=batch=3"], [None, 5, 4]),
        ("float[1,5,4] a", ["--set", "set_shapes.dims=batch=1"], [1, 5, 4]),
        ("float[batch,7,4] r, float[batch,7,4] a", [], ["batch", None, 4]),
        ("float[batch,5,4] r, float[batch,7,4] a", [], ["batch", 7, 4]),
    ],
)
def test_a_number_that_looks_stale_is_not_written_back(host, declared, flags, written):
    text = f"g (float[batch,5,4] x) => (float[batch,?,4] y) <{declared}> {{ r = Relu(x)  a = acme.Op(r)  y = Neg(a) }}"
    assert shape_of(host.run(model(text), "common", *flags).succeeded(), "a") == written


def test_the_old_size_of_an_image_does_not_reach_the_output(host):
    text = "g (float[1,h] x) => (float[1,h] y) <float[1,224] a> { a = acme.Op(x)  y = Neg(a) }"
    after = host.run(model(text), "qnn", "--set", "set_shapes.dims=h=100").succeeded()
    assert (shape_of(after, "a"), shape_of(after, "y")) == ([1, None], [1, 100])


def test_the_user_may_trust_the_declarations(host):
    before = model(CURRENT, w=weight(8, 3))
    assert op_counts(host.run(before, "rocm", *FIXED).succeeded())["Gemm"] == 0
    assert op_counts(host.run(before, "rocm", *FIXED, "--trust-value-info").succeeded())["Gemm"] == 1


def test_a_stale_declaration_refuses_no_sizes_and_changes_no_output(host):
    text = "g (float[2,n] x) => (float[2,n] y) <float[2,7] a> { a = acme.Op(x)  y = Add(a, x) }"
    done = host.run(model(text), "common", "--set", "set_shapes.dims=n=5")
    assert shape_of(done.succeeded(), "y") == [2, 5]
    text = "g (float[2,5] x) => (float[rows,5] y) <float[1,5] a> { a = acme.Op(x)  y = Neg(a) }"
    assert shape_of(host.run(model(text)).succeeded(), "y") == ["rows", 5]


REPLACE = """#include <onnxhost/plugin.h>
static void run(oh_pass *pass)
{
    OH_FOR_EACH_NODE (pass, node, "Relu") {
        oh_value result = oh_output(pass, node, 0);
        oh_type type = %s(pass, result);
        oh_set_opset(pass, oh_main_graph(pass), "acme", 1);
        oh_set_operator(pass, node, "acme", "FastRelu", NULL);
        oh_declare_type(pass, result, type);
    }
}
OH_PLUGIN(.name = "replace", .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET, .run = run)
"""


@pytest.mark.parametrize(("source", "gemms"), [("oh_type_of", 1), ("oh_declared_type", 0)])
def test_a_pass_vouches_for_an_inferred_type_and_not_for_a_declared_one(host, build_plugin, source, gemms):
    before = model(
        "g (float[2,4] x) => (float[2,3] y) <float[2,4] a> { a = Relu(x)  y = MatMul(a, w) }", w=weight(4, 3)
    )
    after = host.run(before, ["replace", "matmul_gemm"], "--load", build_plugin(REPLACE % source)).succeeded()
    assert op_counts(after)["Gemm"] == gemms


def with_function(name, body, domain=""):
    call = f"{domain}.{name}" if domain else name
    return model(
        f"g (float[2,3] x) => (int64[2] y) {{ a = {call}(x)  y = Shape(a) }}"
        f'<domain: "{domain}", opset_import: ["": 17]> {name} (v) => (r) {{ r = {body}(v) }}'
    )


def test_a_function_named_as_an_operator_gives_what_both_agree_on(host):
    before = with_function("Relu", "Transpose")
    after = host.run(before, "rocm").succeeded()
    assert shape_of(after, "a") == [None, None]
    assert_same_outputs(before, after)
    assert shape_of(host.run(with_function("Relu", "Abs")).succeeded(), "a") == [2, 3]


def test_a_function_in_a_runtimes_domain_proves_nothing(host):
    assert op_counts(host.run(with_function("MemcpyToHost", "Transpose"), "simplify").succeeded())["Shape"] == 1
    assert op_counts(host.run(with_function("Relu", "Transpose", "local"), "simplify").succeeded())["Shape"] == 0


NEWER = "g (float[2,4] x) => (float[?,?] y) {{ a = Relu(x)  m = MatMul {} (a, w)  y = Neg(m) }}"


@pytest.mark.parametrize(
    ("attribute", "opset", "warning"), [("<swap = 1>", 17, "the attribute 'swap'"), ("", 999, "opset 999 is newer")]
)
def test_a_node_that_is_newer_than_its_rule_is_unknown_and_left_alone(host, attribute, opset, warning):
    before = parse(NEWER.format(attribute), opset=opset, w=weight(4, 3))
    done = host.run(before, "rocm")
    assert op_counts(done.succeeded()) == op_counts(before)
    assert shape_of(done.model, "m") is None
    assert warning in done.stderr
    host.run(before, "qnn").succeeded()


@pytest.mark.parametrize(("attribute", "opset"), [("<log = 1>", 17), ("", 999)])
def test_a_newer_node_may_have_other_effects(host, attribute, opset):
    before = parse(f"g (float[2] x) => (float[2] y) {{ unread = Relu {attribute} (x)  y = Neg(x) }}", opset=opset)
    assert op_counts(host.run(before, ["cleanup"]).succeeded())["Relu"] == 1


@pytest.mark.parametrize(("version", "shape"), [(1, [2]), (999, None)])
def test_a_newer_opset_of_another_of_onnxs_domains_is_unknown(host, version, shape):
    text = f"""<ir_version: 8, opset_import: ["": 17, "ai.onnx.ml": {version}]>
        g (float[2] x) => (float[2] y) {{ a = ai.onnx.ml.Binarizer(x)  y = Neg(a) }}"""
    done = host.run(text)
    assert shape_of(done.succeeded(), "a") == shape
    assert ("opset 999 of ai.onnx.ml is newer" in done.stderr) == (shape is None)


def test_a_tools_own_note_is_no_unknown_attribute(host):
    before = parse(NEWER.format("<__device = 1>"), w=weight(4, 3))
    assert shape_of(host.run(before).succeeded(), "m") == [2, 3]


def test_a_refusal_names_the_missing_rule_and_the_cure(host):
    refused = host.run(model("g (float[2,4] x) => (float[?,?] y) { a = acme.Op(x)  y = Relu(a) }"), "qnn")
    refused.failed(1, "has no shape rule", "value_info", "--load")
