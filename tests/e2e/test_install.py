"""The installed tree as a plugin's author meets it: moved away from its prefix, with nothing of the source at hand."""

import json
import os
import re
import shlex
import shutil

import numpy as np
import onnx
import pytest

from harness import (
    HOST,
    PIPELINES,
    PLUGIN_DIR,
    ROOT,
    SANITIZED,
    Host,
    assert_same_outputs,
    op_counts,
    parse,
    shape_of,
    weight,
)
from sdk_support import BUILD, EXAMPLES, RULE_ENGINE, WARNINGS, shell, symbols

SOURCES = {"drop_dropout": "drop_dropout.c", "acme_fuse": "acme_fuse.c", "inventory": "inventory.cpp"}
# A sanitized build's static library needs the sanitizers' symbols, which the host has.
LIKE_THE_LIBRARY = ["-DCMAKE_C_COMPILER=clang", "-DCMAKE_C_FLAGS=-fsanitize=undefined"] if SANITIZED else []


@pytest.fixture
def installed(prefix, tmp_path):
    return Host(tmp_path, prefix / "bin/onnxhost")


def expected_files():
    return {
        "bin/onnxhost",
        "bin/onnxhost-test",
        "lib/libonnxhost_rules.a",
        "lib/cmake/onnxhost/onnxhost-config.cmake",
        "lib/pkgconfig/onnxhost.pc",
        "share/man/man1/onnxhost.1",
        "share/onnxhost/pipelines/schema/pipeline.schema.json",
        "share/doc/onnxhost/docs/sdk-reference.md",
        *(f"lib/onnxhost/{plugin.name}" for plugin in PLUGIN_DIR.glob("*.so")),
        *(f"share/onnxhost/pipelines/{path.relative_to(PIPELINES)}" for path in PIPELINES.rglob("*.json")),
        *(str(header.relative_to(ROOT / "sdk")) for header in (ROOT / "sdk/include").rglob("*.h")),
    }


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_tree_is_complete_and_names_no_other_place(prefix):
    assert expected_files() <= files_in(prefix)
    for path in [*prefix.glob("lib/cmake/*/*"), *prefix.glob("lib/pkgconfig/*")]:
        assert str(ROOT) not in path.read_text()
        assert str(prefix.parent) not in path.read_text()


def test_moved_binary_finds_its_own_plugins_and_pipelines(prefix, installed, tmp_path):
    (tmp_path / "link").symlink_to(installed.path)
    model = parse("g (float[2,4] x) => (float[2,3] y) { y = MatMul(x, w) }", w=weight(4, 3))
    outcome = Host(tmp_path, tmp_path / "link").run(model, "rocm")
    assert op_counts(outcome.succeeded()) == {"Gemm": 1}
    assert str(prefix / "lib/onnxhost/matmul_gemm.so") in json.dumps(outcome.report)


def build_with_cmake(prefix, source, library):
    folder = library.parent / f"build_{library.stem}"
    shell("cmake", "-S", source.parent, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", *LIKE_THE_LIBRARY)
    shell("cmake", "--build", folder)
    shell("strip", folder / library.name, "-o", library)
    assert symbols(library)[0] == ["onnxhost_plugin"]


def build_with_pkg_config(prefix, source, library):
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    module = "onnxhost-rules" if source.stem == "acme_fuse" else "onnxhost >= 1.0"
    flags = shlex.split(shell("pkg-config", "--cflags", "--libs", module, env=environment).stdout)
    compiler = ["clang++", "-std=c++20"] if source.suffix == ".cpp" else ["clang", "-std=c99"]
    shell(*compiler, *WARNINGS, "-shared", "-fPIC", source, *flags, "-o", library)


def build_with_one_line(prefix, source, library):
    engine = [prefix / "lib/libonnxhost_rules.a", "-lm"] if source.stem == "acme_fuse" else []
    compiler = "c++" if source.suffix == ".cpp" else "cc"
    shell(compiler, "-shared", "-fPIC", "-I", prefix / "include", source, *engine, "-o", library)


# What the vendor's kernel computes, in standard operators. onnxruntime runs it in the operator's place.
KERNEL = """
<domain: "com.acme", opset_import: ["": 13]>
PanelMatMulRelu <columns> (x, panels) => (y) {
    rows = Transpose<perm = [1, 0, 2]>(panels)
    padded = Flatten<axis = 1>(rows)
    zero = Constant<value_ints = [0]>()
    one = Constant<value_ints = [1]>()
    count = Constant<value_int: int = @columns>()
    end = Unsqueeze(count, zero)
    matrix = Slice(padded, zero, end, one)
    product = MatMul(x, matrix)
    y = Relu(product)
}
"""


def with_kernel(model):
    model.functions.append(onnx.parser.parse_function(KERNEL))
    return model


NETWORK = """g (float[2,5,6] x) => (float[2,5,3] y) {
    first = MatMul(x, wide)
    passed = Dropout(first)
    hidden = Relu(passed)
    second = MatMul(hidden, narrow)
    y = Relu(second)
}"""


@pytest.mark.parametrize("build", [build_with_cmake, build_with_pkg_config, build_with_one_line])
def test_examples_run_between_bundled_passes(prefix, installed, tmp_path, build):
    for name, source in SOURCES.items():
        build(prefix, prefix / "share/doc/onnxhost/sdk/examples" / name / source, tmp_path / f"{name}.so")
    before = parse(NETWORK, opset=12, wide=weight(6, 11), narrow=weight(11, 3))
    passes = [
        "softmax_adapter",
        "drop_dropout",
        {"pass": "acme_fuse", "params": {"width": 4}},
        "matmul_reshape",
        "matmul_gemm",
        "number_nodes",
        "count_operators",
        {"pass": "add_outputs", "params": {"names": ["hidden"]}},
    ]
    outcome = installed.run(before, {"plugins": ["inventory"], "passes": passes}, "--plugin-dir", tmp_path)
    after = outcome.succeeded()

    # The second MatMul becomes a Gemm only if the shape rule told matmul_reshape the shape of `hidden`.
    counts = {"com.acme.PanelMatMulRelu": 1, "Reshape": 2, "Gemm": 1, "Relu": 1}
    assert outcome.report["passes"][6]["results"] == {"counts": counts}
    assert shape_of(after, "hidden") == [2, 5, 11]
    assert all(node.name for node in after.graph.node)
    assert "wide" not in [tensor.name for tensor in after.graph.initializer]
    assert_same_outputs(before, with_kernel(after))


@pytest.mark.usefixtures("prefix")
@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="it needs Debian's packaging tools")
def test_package_holds_the_tree_and_its_dependencies(tmp_path):
    shell("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("onnxhost_*.deb")
    depends = shell("dpkg-deb", "--field", package, "Depends").stdout
    needed = re.findall(r"NEEDED +(lib[a-z-]+)\.so\.(\d+)", shell("objdump", "-p", HOST).stdout)
    assert {name + version for name, version in needed} - {"libm6"} <= set(re.findall(r"lib[\w-]+", depends))
    assert "libc6" in depends
    assert all(" root/root " in line for line in shell("dpkg-deb", "--contents", package).stdout.splitlines())

    shell("dpkg-deb", "--extract", package, tmp_path / "root")
    assert {name.removesuffix(".gz") for name in files_in(tmp_path / "root/usr")} >= expected_files()
    assert b"matmul_gemm" in Host(tmp_path, tmp_path / "root/usr/bin/onnxhost").call("--list-passes").stdout


def vendor_run(host, build_plugin, model, **params):
    plugin = build_plugin(EXAMPLES / "acme_fuse/acme_fuse.c", "acme_fuse", *RULE_ENGINE)
    return host.run(model, [{"pass": "acme_fuse", "params": params}], "--load", plugin)


def test_vendor_weight_is_packed_once_over_many_requests(host, build_plugin):
    text = """g (float[n,700] x, bool c) => (float[n,1501] y, float[n,1501] z) {
        a = MatMul(x, w)
        y = Relu(a)
        z = If (c) <then_branch = yes () => (float[n,1501] p) { m = Neg(x) b = MatMul(m, w) p = Relu(b) },
                    else_branch = no () => (float[n,1501] q) { q = Neg(y) }>
    }"""
    before = parse(text, w=weight(700, 1501) / 32)
    after = vendor_run(host, build_plugin, before).succeeded()
    assert op_counts(after) == {"PanelMatMulRelu": 2, "If": 1, "Neg": 2}
    assert [tensor.dims for tensor in after.graph.initializer] == [[188, 700, 8]]
    assert_same_outputs(before, with_kernel(after), {"x": weight(2, 700), "c": np.array(True)})


def test_vendor_fusion_in_a_function_imports_its_domain_there(host, build_plugin):
    before = parse("""<ir_version: 8, opset_import: ["": 13, "local": 1]>
        g (float[3,1] x) => (float[3,5] y) { y = local.F(x) }
        <domain: "local", opset_import: ["": 13]>
        F (a) => (c) { w = Constant<value = float[1,5] {1, -2, 3, -4, 5}>() b = MatMul(a, w) c = Relu(b) }""")
    after = vendor_run(host, build_plugin, before, width=2).succeeded()
    assert op_counts(after) == {"F": 1, "Constant": 1, "PanelMatMulRelu": 1}
    assert_same_outputs(before, with_kernel(after))


def test_vendor_fusion_says_what_it_cannot_do(host, build_plugin):
    text = """<ir_version: 8, opset_import: ["": 13, "com.acme": 1]>
    g (float[2,4] x, float[4,4] v) => (float[2,4] a, float[2,4] b, float[2,2] c, float[2,4] m) {
        k = MatMul(x, v) a = Relu(k)
        m = MatMul(x, w) b = Relu(m)
        n = MatMul(x, narrow) c = Relu(n)
    }"""
    model = parse(text, w=weight(4, 4), narrow=weight(4, 2))
    outcome = vendor_run(host, build_plugin, model)
    assert op_counts(outcome.succeeded()) == op_counts(model)
    assert [remark["message"] for remark in outcome.remarks("skipped")] == [
        "fuse: the inner value 'm' is needed elsewhere",
        "fuse: 'shape(w)[1] >= 4' is false",
    ]
    assert op_counts(vendor_run(host, build_plugin, model, min_columns=2).succeeded())["PanelMatMulRelu"] == 1
    vendor_run(host, build_plugin, model, width=0).failed(2, "width must be from 1 to 256")

    model.opset_import[1].version = 2
    outcome = vendor_run(host, build_plugin, model, min_columns=2)
    assert op_counts(outcome.succeeded()) == op_counts(model)
    assert "another version" in outcome.remarks("skipped")[0]["message"]


CARRIES_RULES = """
#define OH_ABI_LEVEL 2
#include <onnxhost/rules.h>
void *rules_parse; // as the engine calls a function of its own
static void run(oh_pass *pass)
{
    oh_value x = oh_find_value(pass, "x");
    oh_set_tag(pass, x, &rules_parse);
    for (int round = 0; round < 2; round++)
        oh_apply_rules(pass, "mine", oh_param_string(pass, "rules"));
    if (oh_tag(pass, x) != &rules_parse || oh_tag(pass, oh_producer(pass, oh_find_value(pass, "y"))))
        oh_fail(pass, "the tags have changed");
}
static const oh_param_info params[] = {{"rules", OH_PARAM_STRING}};
OH_PLUGIN(.name = "closed", .summary = "Rules", .effects = OH_REWRITES_NODES, .params = OH_LIST(params), .run = run)
"""


def test_rule_engine_leaves_a_plugin_its_names_and_tags(host, build_plugin):
    def run(rules):
        passes = [{"pass": "closed", "params": {"rules": rules}}]
        return host.run(model, passes, "--load", build_plugin(CARRIES_RULES, "closed", *RULE_ENGINE))

    model = "g (float[2] x) => (float[2] y) { t = Neg(x) y = Abs(t) }"
    assert op_counts(run("rule size(any x) { y = Abs(Neg(x)) } => { y = Abs(x) }").succeeded()) == {"Abs": 1}
    run("rule size(any x) {\n y = Abs(z) } => { y = x }").failed(1, "mine:2:10")
