"""A model that imports a domain gets the shape rules of DOMAIN.shapes in the plugin folders."""

import pytest

from harness import Host, assert_same_outputs, op_counts, parse, shape_of, weight

HEADER = '<ir_version: 8, opset_import: ["": 17, "{}": 1]>\n'
GELU = HEADER.format("com.microsoft") + (
    "g (float[batch,2,4] x) => (float[batch,2,4] y) <float[1,2,4] a> { a = com.microsoft.Gelu(x)  y = MatMul(a, w) }"
)


@pytest.mark.parametrize("flags", [[], ["--load", "microsoft_shapes"]])
def test_the_bundled_rules_need_no_flag(host, flags):
    before = parse(GELU, w=weight(4, 4))
    after = host.run(before, "rocm", *flags).succeeded()
    assert shape_of(after, "a") == ["batch", 2, 4]
    assert op_counts(after)["Reshape"] == 2
    assert_same_outputs(before, after)
    host.run(before, "qnn", "--set", "set_shapes.dims=batch=3", *flags).succeeded()


def test_an_installed_host_finds_them(prefix, tmp_path):
    after = Host(tmp_path, prefix / "bin/onnxhost").run(parse(GELU, w=weight(4, 4))).succeeded()
    assert shape_of(after, "a") == ["batch", 2, 4]


def test_an_import_of_a_function_counts(host):
    text = HEADER.format("local") + (
        "g (float[n] x) => (float[n] y) { a = local.F(x)  y = Neg(a) }"
        '<domain: "local", opset_import: ["com.microsoft": 1]> F (v) => (r) { r = com.microsoft.Gelu(v) }'
    )
    assert shape_of(host.run(text).succeeded(), "a") == ["n"]


FUSE = """#include <onnxhost/plugin.h>
static void run(oh_pass *pass)
{
    oh_set_opset(pass, oh_main_graph(pass), "com.microsoft", 1);
    OH_FOR_EACH_NODE (pass, node, "Relu")
        oh_set_operator(pass, node, "com.microsoft", "Gelu", NULL);
}
OH_PLUGIN(.name = "fuse", .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET, .run = run)
"""


def test_an_import_that_a_pass_adds_counts(host, build_plugin):
    before = parse("g (float[2,4] x) => (float[2,3] y) { a = Relu(x)  y = MatMul(a, w) }", w=weight(4, 3))
    after = host.run(before, ["fuse", "matmul_gemm"], "--load", build_plugin(FUSE)).succeeded()
    assert op_counts(after) == {"Gelu": 1, "Gemm": 1}


RULE = """#include <onnxhost/plugin.h>
static void same(oh_pass *pass, oh_node node)
{
    oh_infer_output(pass, 0, oh_type_of(pass, oh_input(pass, node, 0)));
}
static const oh_operator_info rules[] = {{"acme", "Op", 1, 1, 1, 1, 1, same}};
OH_LIBRARY(.operators = OH_LIST(rules))
"""
ACME = "g (float[n] x) => (float[n] y) { a = acme.Op(x)  y = Neg(a) }"


def test_a_vendor_offers_rules_by_a_link(host, build_plugin):
    (host.folder / "acme.shapes").symlink_to(build_plugin(RULE))
    assert shape_of(host.run(HEADER.format("acme") + ACME).succeeded(), "a") is None
    assert shape_of(host.run(HEADER.format("acme") + ACME, None, "--plugin-dir", ".").succeeded(), "a") == ["n"]


def test_only_the_file_of_an_imported_domain_is_opened(host):
    (host.folder / "plugins").mkdir()
    for path in ["plugins/acme.shapes", "outside.shapes"]:
        (host.folder / path).write_text("no library")
    plain = "g (float[n] x) => (float[n] y) { y = Neg(x) }"
    for domain in ["other", "../outside"]:
        outcome = host.run(HEADER.format(domain) + plain, None, "--plugin-dir", "plugins")
        assert (outcome.code, outcome.report["warnings"]) == (0, [])
    outcome = host.run(HEADER.format("acme") + plain, None, "--plugin-dir", "plugins")
    outcome.succeeded()
    assert "rules for 'acme' are skipped: plugins/acme.shapes: not a plugin" in outcome.stderr


def test_a_plugin_with_no_pass_of_its_name_is_not_offered_as_a_pass(host):
    for name in ["microsoft_shape", "nothing_like_any_of_them_at_all"]:
        outcome = host.call("--passes", name, "--dry-run")
        outcome.failed(2, "unknown pass")
        assert "microsoft_shapes" not in outcome.stderr
    assert "cleanup" in outcome.stderr
    host.call("--load", "microsoft_shape", "--dry-run").failed(2, "did you mean 'microsoft_shapes'")
