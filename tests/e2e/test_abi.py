"""The promise that a plugin built once loads for ever: the manifest, the frozen plugins, and what plugins link."""

import difflib
import re
import shutil
import sys

import numpy as np
import onnx
import pytest

from harness import PLUGIN_DIR, ROOT, SDK_INCLUDE, assert_same_outputs, evaluate, op_counts, parse, weight
from sdk_support import EXAMPLES, WARNINGS, model_with_everything, shell, symbols, without_storage

FROZEN = ROOT / "tests/abi/1.0"
FROZEN_1_1 = ROOT / "tests/abi/1.1"
LEVEL_2 = ("#define OH_NEWEST_ABI_LEVEL 1", "#define OH_NEWEST_ABI_LEVEL 2")


def at_level_2(end, addition):
    """The edits of abi.h that open level 2 and put `addition` before the text `end`."""
    return [LEVEL_2, (end, f"#if OH_ABI_LEVEL >= 2\n{addition}\n#endif\n{end}")]


@pytest.fixture
def tree(tmp_path):
    """A source tree with the frozen headers and their manifest, which stays at level 1 as the real one moves on."""
    shutil.copytree(FROZEN / "include", tmp_path / "sdk/include")
    (tmp_path / "sdk/abi").mkdir()
    shutil.copy(ROOT / "sdk/abi/level-1.txt", tmp_path / "sdk/abi")
    return tmp_path


def abi_tool(root, *arguments):
    return shell(sys.executable, ROOT / "sdk/tools/abi.py", "--root", root, *arguments, check=False)


def edit_header(root, edits):
    header = root / "sdk/include/onnxhost/abi.h"
    text = header.read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new, 1)
    header.write_text(text)


def test_headers_match_the_manifest():
    done = abi_tool(ROOT, "check")
    assert done.returncode == 0, done.stderr


def test_frozen_headers_match_the_manifest(tree):
    done = abi_tool(tree, "check")
    assert done.returncode == 0, done.stderr


BREAKS = {
    "constant": ([("OH_INT64 = 7", "OH_INT64 = 77")], "+constant OH_INT64 77"),
    "macro": ([("0x4F484F53U", "0x4F484F54U")], "+macro OH_MAGIC"),
    "signature": ([("int32_t (*failed)", "int64_t (*failed)")], "int64_t (*failed)"),
    "swapped arguments": ([("old_value, oh_value new_value", "new_value, oh_value old_value")], "replace_uses"),
    "removed function": ([("int32_t (*failed)(oh_pass *pass);", "")], "(*failed)"),
    "packing": ([("} oh_order_info;", "} __attribute__((packed)) oh_order_info;")], "cannot record"),
    "addition at level 1": ([("} oh_api;", "void (*more)(oh_pass *pass);\n} oh_api;")], "belong to a new level"),
    "two open levels": ([(LEVEL_2[0], "#define OH_NEWEST_ABI_LEVEL 3")], "level 2 is not recorded"),
    "newer default": (
        [*at_level_2("} oh_api;", "void *more;"), ("#define OH_ABI_LEVEL 1", "#define OH_ABI_LEVEL 2")],
        "level 1 has changed",
    ),
    "insertion": (at_level_2("    // graph.h", "void (*more)(oh_pass *pass);"), "level 2 changes or removes"),
    "field in a hole": (at_level_2("    oh_list passes;", "uint32_t more;"), "not at its end"),
    "closed structure": (at_level_2("} oh_dim;", "int64_t more;"), "oh_dim, which cannot grow"),
    "padding at the end": (at_level_2("} oh_pass_info;", "int32_t more;"), "ends in padding"),
}


@pytest.mark.parametrize(("edits", "message"), BREAKS.values(), ids=BREAKS)
def test_manifest_catches(tree, edits, message):
    edit_header(tree, edits)
    done = abi_tool(tree, "check")
    assert done.returncode == 1
    assert message in done.stderr


def test_new_level_is_open_to_change_until_it_is_frozen(tree, host):
    edit_header(tree, at_level_2("} oh_api;", "void (*more)(oh_pass *pass);"))
    opened = abi_tool(tree, "check")
    assert (opened.returncode, opened.stdout[:15]) == (0, "level 2 is open")
    edit_header(tree, at_level_2("} oh_pass_info;", "const char *more;")[1:])
    assert abi_tool(tree, "freeze", "1.1").returncode == 0
    assert "is frozen" in abi_tool(tree, "freeze", "1.2").stderr
    edit_header(tree, [("const char *more;", "const char *other;")])
    assert "level 2 has changed" in abi_tool(tree, "check").stderr

    # A plugin that asks for nothing newer loads in this host, whatever headers it was built from.
    source = EXAMPLES / "drop_dropout/drop_dropout.c"
    shell("cc", "-shared", "-fPIC", "-I", tree / "tests/abi/1.1/include", source, "-o", tree / "drop_dropout.so")
    assert "Remove Dropout nodes" in host.call("--plugin-dir", tree, "--list-passes").stdout.decode()

    edit_header(tree, [LEVEL_2[::-1]])
    assert "cannot be withdrawn" in abi_tool(tree, "check").stderr


TOUR = """
<ir_version: 10, opset_import: ["": 13, "local": 1, "tour": 1]>
g (float[batch,4] x, bool c) => (float[batch,4] y) {
    product = MatMul(x, w)
    passed = Identity(product)
    doubled = local.Twice(passed)
    dynamic_shape = Shape(doubled)
    static_shape = Shape(other)
    wide = tour.Widen(x)
    chosen = If (c) <then_branch = yes () => (float[batch,4] a) { a = Abs(doubled) },
                     else_branch = no () => (float[batch,4] b) { b = Neg(doubled) }>
    y = LeakyRelu<alpha = 0.5>(chosen)
}
<domain: "local", opset_import: ["": 13]>
Twice (once) => (twice) { twice = Add(once, once) }
"""


def build_frozen(include, library, compiler="cc", *flags):
    sources = sorted(FROZEN.glob("*.c"))
    shell(compiler, "-shared", "-fPIC", "-fvisibility=hidden", *flags, "-I", include, *sources, "-o", library)
    return library


def take_the_tour(host, plugin):
    weights = {"w": weight(4, 4), "other": weight(4, 4, seed=1)}
    outcome = host.run(parse(TOUR, **weights), ["rebuild", "tour", "tour"], "--load", plugin)
    after = outcome.succeeded()
    expected = TOUR.replace("wide = tour.Widen(x)", "").replace("y = LeakyRelu<alpha = 0.5>", "r = Relu")
    assert_same_outputs(parse(expected.replace("(chosen)", "(chosen) y = Neg(r)"), **weights), after)
    assert op_counts(after) == {"Gemm": 1, "Twice": 1, "Shape": 2, "If": 1, "Abs": 1, "Neg": 2, "Relu": 1, "Add": 1}
    assert after.opset_import[0].version == 14
    assert outcome.report["passes"][2]["results"] == {"greeting": 'say "hello"'}
    assert outcome.side_file(".tour.json") == [1]
    assert [remark["message"] for remark in outcome.remarks("applied")] == ["became a Gemm"]
    assert [remark["message"] for remark in outcome.remarks("skipped")] == ["it has 2 branches"]
    assert "the tour is over" in outcome.stderr
    return outcome.stderr


def rebuild_everything(host, plugin):
    before = model_with_everything()
    outcome = host.run(before, ["rebuild"], "--load", plugin, "--value-info", "keep")
    after = outcome.succeeded()
    onnx.checker.check_model(after)
    assert outcome.report["passes"][0]["changed"]
    expected, actual = (str(without_storage(model)).splitlines() for model in (before, after))
    assert "\n".join(difflib.unified_diff(expected, actual, lineterm="")) == ""
    return outcome.stderr


@pytest.mark.parametrize(
    ("compiler", "include"),
    [("gcc", FROZEN / "include"), ("clang", FROZEN / "include"), ("cc", SDK_INCLUDE)],
    ids=["gcc", "clang", "its source with today's headers"],
)
def test_plugin_of_release_1_0_still_works(host, tmp_path, compiler, include):
    plugin = build_frozen(include, tmp_path / "old.so", compiler, "-O1", "-s")
    take_the_tour(host, plugin)
    rebuild_everything(host, plugin)


def with_tracing(include, folder):
    """A copy of the headers in which each call of the table prints its name."""
    traced = shutil.copytree(include, folder / "traced")
    for header in traced.rglob("*.h"):
        header.write_text(re.sub(r"pass->api->(\w+)\(", r'(dprintf(2, "<\1>"), pass->api)->\1(', header.read_text()))
    return traced


def table_of(level):
    manifest = (ROOT / f"sdk/abi/level-{level}.txt").read_text()
    return set(re.findall(r"^field oh_api .*?\(\*(\w+)\)", manifest, re.MULTILINE))


def test_plugin_of_release_1_0_calls_every_function(host, tmp_path):
    plugin = build_frozen(
        with_tracing(FROZEN / "include", tmp_path), tmp_path / "traced.so", "cc", "-include", "stdio.h"
    )
    called = set(re.findall(r"<(\w+)>", take_the_tour(host, plugin) + rebuild_everything(host, plugin)))
    assert called == table_of(1)


TOUR_1_1 = """g (float[n,4] x, float[3,3] narrow) => (float[n,4] y) {
    [first] product = MatMul(x, w)
    [second] positive = Relu(product)
    [third] y = Neg(positive)
}"""


def take_the_tour_of_1_1(host, include, compiler="cc", *flags):
    plugin = host.folder / "old.so"
    shell(compiler, "-shared", "-fPIC", *flags, "-I", include, FROZEN_1_1 / "tour.c", "-o", plugin)
    (host.folder / "notes.txt").write_text("hello\r\n", encoding="utf-16")
    passes = ["greet", {"pass": "tour", "params": {"file": "../notes.txt"}}]
    before, expected = (parse(TOUR_1_1, ir_version=10, w=sign * weight(4, 4)) for sign in (1, -1))
    outcome = host.run(before, passes, "--load", plugin, env={"ONNXHOST_PIPELINE_PATH": "mine"})
    after = outcome.succeeded()
    assert_same_outputs(expected, after)
    assert (after.ir_version, [node.name for node in after.graph.node]) == (8, ["first", "second", "third"])
    (part,) = evaluate(onnx.load(f"{outcome.output}.part"), {"x": weight(2, 4)}).values()
    np.testing.assert_allclose(part, np.maximum(weight(2, 4) @ -weight(4, 4), 0), rtol=1e-5)
    assert "100%s plain" in outcome.stderr
    assert "warning: greet: the tour begins" in outcome.stderr
    return outcome.stderr


@pytest.mark.parametrize(
    ("compiler", "include"),
    [("gcc", FROZEN_1_1 / "include"), ("clang", FROZEN_1_1 / "include"), ("cc", SDK_INCLUDE)],
    ids=["gcc", "clang", "its source with today's headers"],
)
def test_plugin_of_release_1_1_still_works(host, compiler, include):
    take_the_tour_of_1_1(host, include, compiler, "-s")


def test_plugin_of_release_1_1_calls_every_function_of_level_2(host, tmp_path):
    printed = take_the_tour_of_1_1(host, with_tracing(FROZEN_1_1 / "include", tmp_path), "cc", "-include", "stdio.h")
    assert set(re.findall(r"<(\w+)>", printed)) - table_of(1) == table_of(2) - table_of(1)


def test_plugin_keeps_its_name_when_a_later_host_bundles_one_like_it(host, build_plugin):
    source = (EXAMPLES / "drop_dropout/drop_dropout.c").read_text().replace('"drop_dropout"', '"matmul_gemm"')
    plugin = build_plugin(source, "matmul_gemm")
    model = "g (float[2] x) => (float[2] y) { t = Dropout(x) y = Relu(t) }"
    for flags in [["--load", plugin], ["--plugin-dir", plugin.parent]]:
        assert op_counts(host.run(model, ["matmul_gemm"], *flags).succeeded()) == {"Relu": 1}
        assert b"Remove Dropout nodes" in host.call(*flags, "--list-passes").stdout


def assert_self_contained(library):
    """One export; and each import that it cannot do without has the version of a system library, so none is ours."""
    exported, imported = symbols(library)
    assert exported == ["onnxhost_plugin"]
    assert [name for name in imported if not re.search(r"@(GLIBC|GCC|CXXABI)|^__(asan|ubsan|sanitizer)_", name)] == []


@pytest.mark.parametrize("compiler", ["gcc", "clang", "g++", "clang++"])
def test_stripped_plugin_from_each_compiler(host, tmp_path, compiler):
    language = "c++" if compiler.endswith("++") else "c"
    plugin = tmp_path / "drop_dropout.so"
    source = EXAMPLES / "drop_dropout/drop_dropout.c"
    shell(compiler, "-shared", "-fPIC", "-I", SDK_INCLUDE, "-x", language, source, "-o", plugin)
    shell("strip", plugin)
    assert_self_contained(plugin)
    model = "g (float[2] x) => (float[2] y) { t = Dropout(x) y = Relu(t) }"
    assert op_counts(host.run(model, ["drop_dropout"], "--load", plugin).succeeded()) == {"Relu": 1}


@pytest.mark.parametrize("name", sorted({source.parent.name for source in ROOT.glob("plugins/*/*.c")} - {"lib"}))
def test_bundled_plugin_is_self_contained(name):
    assert_self_contained(PLUGIN_DIR / f"{name}.so")


@pytest.mark.parametrize(
    ("compiler", "standard"),
    [(compiler, standard) for compiler in ("gcc", "clang") for standard in ("c99", "c17", "c++11", "c++20")],
)
@pytest.mark.parametrize("level", ["1", "OH_NEWEST_ABI_LEVEL"])
def test_headers_compile_without_a_warning(compiler, standard, level):
    language = "c++" if "++" in standard else "c"
    # Designated initializers are an extension before C++20, so only the header can be pedantic there.
    source = SDK_INCLUDE / "onnxhost/plugin.h" if standard == "c++11" else EXAMPLES / "drop_dropout/drop_dropout.c"
    flags = [f"-std={standard}", f"-DOH_ABI_LEVEL={level}", *WARNINGS, "-fsyntax-only", "-I", SDK_INCLUDE]
    shell(compiler, *flags, "-x", language, "-include", source, "/dev/null")
