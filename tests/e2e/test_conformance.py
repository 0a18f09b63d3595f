"""The host warns of an element type or an attribute that a pass brings in and that ONNX does not allow."""

import pytest

PLUGIN = """#include <onnxhost/plugin.h>
static void run(oh_pass *pass) { OH_FOR_EACH_NODE (pass, node, "Abs") { %s; } }
OH_PLUGIN(.name = "edit", .summary = "Edit each Abs", .effects = OH_REWRITES_NODES, .run = run)
"""
MODEL = "g (int32[2] x) => (int32[2] y) <float half = {0.5}> { [first] a = Abs(x)  [second] y = Abs(a) }"
RELU = 'oh_set_operator(pass, node, "", "Relu", NULL)'
EDITS = {
    RELU: "2 nodes that ONNX does not allow, so a runtime may refuse the model: "
    "node 'first' (Relu): at opset 13, Relu does not take int32 for 'X'",
    'oh_set_int(pass, node, "axis", 0)': "at opset 13, Abs has no attribute 'axis'",
    'oh_set_operator(pass, node, "", "Elu", NULL); oh_set_int(pass, node, "alpha", 0)': "another kind of value",
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_level_1_plugin_gets_one_warning(host, build_plugin, edit):
    outcome = host.run(MODEL, ["edit", "cleanup"], "--load", build_plugin(PLUGIN % edit, "edit"))
    outcome.succeeded()
    assert EDITS[edit] in outcome.stderr
    assert outcome.stderr.count("does not allow") == 1
    assert "warning: edit: " in outcome.stderr


def test_an_operator_that_takes_the_type_gets_none(host, build_plugin):
    model = f'<ir_version: 8, opset_import: ["": 14]> {MODEL}'
    outcome = host.run(model, ["edit"], "--load", build_plugin(PLUGIN % RELU, "edit"))
    outcome.succeeded()
    assert "warning" not in outcome.stderr


def test_what_the_model_came_with_is_not_a_passs_fault(host):
    outcome = host.run("g (int32[2] x) => (int32[2] y) { a = Identity(x)  y = Relu(a) }", ["cleanup"])
    assert len(outcome.succeeded().graph.node) == 1
    assert "warning" not in outcome.stderr
