"""The SDK's calls for back ends, through the example acme_partition, built from a moved installation."""

import contextlib
import itertools
import os
import random
import resource
import shutil
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper

from harness import ROOT, SANITIZED, Host, all_nodes, evaluate, op_counts, parse, random_feeds, shape_of, weight
from sdk_support import annotated, shell

EXAMPLE = "share/doc/onnxhost/sdk/examples/acme_partition"

# Softmax is not the chip's. Both of its neighbours read `shared`, and the If's branch has a part of its own.
NETWORK = """g (float[n,6] x, float[2,n,5] other, bool c) => (float[n,5] y, float[2,n,5] z, float[n,7] hidden) {
    [first] product = MatMul(x, wide)
    [bias] biased = Add(shared, product)
    [relu] hidden = Relu(biased)
    [softmax] spread = Softmax(hidden)
    [residual] both = Add(spread, hidden)
    [gate] gated = Mul(both, shared)
    [second] narrowed = MatMul(gated, narrow)
    [half] half = Constant<value = float {0.5}>()
    z = Mul(other, half)
    [choice] y = If (c) <then_branch = yes () => (float[n,5] p) { t = Tanh(narrowed) p = Sigmoid(t) },
                         else_branch = no () => (float[n,5] q) { q = Abs(narrowed) }>
}"""


def network():
    return parse(NETWORK, opset=17, ir_version=10, wide=weight(6, 7), shared=weight(7), narrow=weight(7, 5))


@pytest.fixture(scope="module")
def acme_build(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("acme")
    shell("cmake", "-S", prefix / EXAMPLE, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    shell("cmake", "--build", folder)
    return folder


@pytest.fixture
def acme(prefix, acme_build, tmp_path):
    def run(model, *steps, flags=(), **params):
        passes = steps or [{"pass": "acme_partition", "params": params}]
        return host.run(model, list(passes), "--plugin-dir", acme_build, *flags)

    host = run.host = Host(tmp_path, prefix / "bin/onnxhost")
    return run


def making(form):
    return {"pass": "acme_partition", "id": form, "params": {"make": form}}


def on_chip(path, feeds, acme_build):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.register_custom_ops_library(str(acme_build / "libacme_runtime.so"))
    with contextlib.chdir(path.parent):
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, feeds), strict=True))


def assert_chip_agrees(before, path, acme_build, **given):
    onnx.checker.check_model(path, full_check=True)
    feeds = random_feeds(before) | given
    actual = on_chip(path, feeds, acme_build)
    for name, expected in evaluate(before, feeds).items():
        np.testing.assert_allclose(actual[name], expected, rtol=1e-4, atol=1e-5, err_msg=name, strict=True)


def test_compiled_parts_give_the_same_outputs(acme, acme_build):
    outcome = acme(network())
    after = outcome.succeeded()
    assert op_counts(after) == {"Program": 3, "Softmax": 1, "If": 1, "Abs": 1}
    assert not after.graph.initializer
    assert sorted(path.name for path in outcome.output.parent.glob("out.*")) == ["out.onnx", "out.onnx.acme"]
    for branch in (True, False):
        assert_chip_agrees(network(), outcome.output, acme_build, c=np.array(branch))


@pytest.mark.parametrize("form", ["program", "subgraph", "function"])
def test_later_job_knows_the_shapes_behind_a_part(acme, acme_build, form):
    first = acme(network(), make=form, flags=["--value-info", "drop"])
    fix = {"pass": "set_shapes", "params": {"dims": {"n": 9}}}
    after = acme(first.output, fix, flags=["--load", acme_build / "acme_partition.so"]).succeeded()
    assert shape_of(after, "spread") == [9, 7]
    assert shape_of(after, "y") == [9, 5]
    assert shape_of(after, "z") == [2, 9, 5]


def in_any_order(model):
    """The graph's parts as text. A part's nodes come back side by side."""
    graph = model.graph
    lists = [graph.node, graph.value_info]
    return [sorted(map(str, items)) for items in lists], graph.initializer, graph.input, graph.output


INLINE_CALLS = """
#define OH_ABI_LEVEL 2
#include <onnxhost/plugin.h>
static void run(oh_pass *pass)
{
    OH_FOR_EACH_NODE (pass, node, NULL)
        if (oh_callee(pass, node))
            oh_inline_graph(pass, node, oh_callee(pass, node));
}
OH_PLUGIN(.name = "inline_calls", .summary = "Inline", .effects = OH_REWRITES_NODES, .run = run)
"""


@pytest.mark.parametrize("through_a_file", [False, True])
@pytest.mark.parametrize(("form", "undo"), [("subgraph", making("nothing")), ("function", "inline_calls")])
def test_inlining_gives_the_model_back(acme, build_plugin, form, undo, through_a_file):
    before = network()
    for node in all_nodes(before):
        annotated(node, node.output[0])
    for name in ("biased", "narrowed"):
        before.graph.value_info.append(annotated(helper.make_tensor_value_info(name, 1, ["n", None]), name))
    flags = ["--value-info", "keep", "--load", build_plugin(INLINE_CALLS, "inline_calls")]
    outlined = acme(before, making(form), flags=flags).succeeded()
    onnx.checker.check_model(outlined, full_check=True)
    assert [node.op_type[:4] for node in outlined.graph.node] == ["Cons", "Part", "Soft", "Part", "If"]
    after = acme(outlined, undo, flags=flags) if through_a_file else acme(before, making(form), undo, flags=flags)
    assert in_any_order(after.succeeded()) == in_any_order(before)


BRANCHES = """g (float[2,3] x, bool c) => (float[2,3] y) {
    y = If (c) <then_branch = yes () => (float[2,3] p) { t = Tanh(x) u = Relu(t) s = Softmax(u) p = Add(s, u) },
                else_branch = no () => (float[2,3] p) { t = Relu(x) u = Tanh(t) s = Softmax(u) p = Mul(s, u) }>
}"""


@pytest.mark.parametrize(("form", "undo"), [("subgraph", making("nothing")), ("function", "inline_calls")])
def test_branches_get_back_the_names_that_they_share(acme, build_plugin, form, undo):
    flags = ["--value-info", "keep", "--load", build_plugin(INLINE_CALLS, "inline_calls")]
    assert acme(parse(BRANCHES), making(form), undo, flags=flags).succeeded().graph == parse(BRANCHES).graph


def test_parts_that_share_a_name_are_told_apart_when_they_meet(acme):
    part = "com.acme.Part<body = b (float[2] i) => (float[2] o) {{ t = {}(i) o = Neg(t) }}>"
    text = f"""<ir_version: 8, opset_import: ["": 13, "com.acme": 1]>
    g (float[2] x, bool c) => (float[2] y) {{
        y = If (c) <then_branch = yes () => (float[2] p) {{ a = {part.format("Exp")}(x) p = {part.format("Sin")}(a) }},
                    else_branch = no () => (float[2] q) {{ q = Neg(x) }}>
    }}"""
    after, x = acme(text, make="nothing").succeeded(), weight(2)
    onnx.checker.check_model(after, full_check=True)
    np.testing.assert_allclose(evaluate(after, {"x": x, "c": np.array(True)})["y"], -np.sin(-np.exp(x)), rtol=1e-5)


def test_functions_run_without_the_chip(acme):
    feeds = random_feeds(network()) | {"c": np.array(True)}
    actual = evaluate(acme(network(), make="function").succeeded(), feeds)
    for name, expected in evaluate(network(), feeds).items():
        np.testing.assert_allclose(actual[name], expected, rtol=1e-5)


def test_subgraphs_can_be_compiled_later(acme, acme_build):
    outcome = acme(acme(network(), make="subgraph").output)
    assert op_counts(outcome.succeeded())["Program"] == 3
    assert_chip_agrees(network(), outcome.output, acme_build)


def random_graph(seed):
    chance = random.Random(seed)
    names, lines = ["x", "u"], []
    for index in range(40):
        operator = chance.choice(["Add", "Mul", "Tanh", "Sigmoid", "Max", "Cos"])
        inputs = chance.choices(names[-6:], k=2 if operator in ("Add", "Mul", "Max") else 1)
        lines.append(f"v{index} = {operator}({', '.join(inputs)})")
        names.append(f"v{index}")
    outputs = ", ".join(f"float[n,2] {name}" for name in [*chance.sample(names[2:-1], 3), names[-1]])
    return parse(f"g (float[n,2] x, float[n,2] u) => ({outputs}) {{ {' '.join(lines)} }}")


@pytest.mark.parametrize("seed", range(8))
def test_no_two_parts_could_be_joined(acme, acme_build, seed):
    outcome = acme(random_graph(seed))
    nodes = outcome.succeeded().graph.node
    assert {node.op_type for node in nodes} <= {"Program", "Max", "Cos"}
    # For each value: the parts that it depends on, and those that it does through a node that is not the chip's.
    behind, detours, parts = {}, {}, []
    for node in nodes:
        direct = set().union(*(behind.get(name, ()) for name in node.input))
        indirect = set().union(*(detours.get(name, ()) for name in node.input))
        if node.op_type == "Program":
            parts.append((node.name, indirect))
        for name in node.output:
            behind[name] = direct | {node.name}
            detours[name] = indirect if node.op_type == "Program" else direct
    assert len(parts) > 1
    assert all(first in indirect for (first, _), (_, indirect) in itertools.combinations(parts, 2))
    assert_chip_agrees(random_graph(seed), outcome.output, acme_build)


def test_part_is_cut_where_its_weights_outgrow_the_chip(acme, acme_build):
    text = (
        "g (float[2,90] x) => (float[2,900] y) { a = MatMul(x, u) b = MatMul(a, v) c = MatMul(b, u) y = MatMul(c, w) }"
    )
    before = parse(text, u=weight(90, 90) / 8, v=weight(90, 90, seed=1) / 8, w=weight(90, 900))
    outcome = acme(before, max_bytes=2 * 90 * 90 * 4)
    assert op_counts(outcome.succeeded()) == {"Program": 2, "MatMul": 1}
    assert "larger than max_bytes" in outcome.remarks("skipped")[0]["message"]
    assert_chip_agrees(before, outcome.output, acme_build)

    # In place, the programs that the model has keep their file.
    again = acme.host.call(
        "--plugin-dir", acme_build, "--passes", "acme_partition", outcome.output, "-o", outcome.output
    )
    assert again.code == 0, again.stderr
    assert op_counts(outcome.model) == {"Program": 3}
    assert_chip_agrees(before, outcome.output, acme_build)


def test_part_that_the_compiler_refuses_stays_as_it_was(acme):
    before = parse("g (float[2,2] x) => (float[2,2] y) { y = Add(x, w) }", w=weight(2))
    before.graph.node[0].input[1] = "100%s"
    before.graph.initializer.pop()
    # Two packed fields, which protobuf joins and Acme's compiler does not.
    tensor = TensorProto(name="100%s", dims=[2], data_type=1, float_data=[1]).SerializeToString()
    tensor += TensorProto(float_data=[2]).SerializeToString()
    graph = bytes([5 << 3 | 2, len(tensor)]) + tensor + before.graph.SerializeToString()
    before.ClearField("graph")
    outcome = acme(before.SerializeToString() + bytes([7 << 3 | 2, len(graph)]) + graph)
    assert op_counts(outcome.succeeded()) == {"Add": 1}
    assert outcome.remarks("skipped")[0]["message"] == "a weight is not one array of floats: '100%s'"
    assert not list(outcome.output.parent.glob("*.acme"))


def test_model_is_not_written_without_its_programs(acme, acme_build, tmp_path):
    flags = ["--plugin-dir", acme_build, "--passes", "acme_partition"]
    piped = acme.host.call(*flags, stdin=network().SerializeToString())
    piped.failed(1, "needs the side file OUTPUT.acme", "-o")
    assert not piped.stdout
    assert b'file = "OUTPUT.acme"' in acme.host.call(*flags, "--print", stdin=network().SerializeToString()).stdout

    (tmp_path / "out.onnx.acme").mkdir()
    assert acme.host.call(*flags, "-o", "out.onnx", stdin=network().SerializeToString()).code == 1
    assert not (tmp_path / "out.onnx").exists()


def test_programs_outlive_a_model_that_is_copied_back_over_its_name(acme, acme_build):
    path = acme(network()).output
    for source, target in [(path, path.with_name("other.onnx")), (path.with_name("other.onnx"), path)]:
        assert acme.host.call(source, "-o", target).code == 0
    assert_chip_agrees(network(), path, acme_build)


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer needs more memory than the limit")
def test_part_of_a_gibibyte_stays_off_the_heap(acme, acme_build, tmp_path):
    side = 16384
    model = parse(f"g (float[1,{side}] x) => (float[1,{side}] y) {{ t = MatMul(x, w) y = Relu(t) }}")
    tensor = model.graph.initializer.add(name="w", dims=[side, side], data_type=1, data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="weights")
    (tmp_path / "big.onnx").write_bytes(model.SerializeToString())
    rows = {0: weight(side), 9001: weight(side, seed=1), side - 1: weight(side, seed=2)}
    with (tmp_path / "weights").open("wb") as file:
        for index, row in rows.items():
            file.seek(index * side * 4)
            file.write(row.tobytes())

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (131072 << 10,) * 2)

    flags = ["--plugin-dir", acme_build, "--passes", "acme_partition", "big.onnx", "-o", "out.onnx"]
    outcome = acme.host.call(*flags, preexec_fn=limit)
    assert outcome.code == 0, outcome.stderr
    assert (tmp_path / "out.onnx").stat().st_size < 1000
    x = weight(1, side)
    expected = np.maximum(sum(x[0, index] * row for index, row in rows.items()), 0)
    np.testing.assert_allclose(on_chip(tmp_path / "out.onnx", {"x": x}, acme_build)["y"][0], expected, atol=1e-6)
    (tmp_path / "out.onnx.acme").unlink()


@pytest.fixture(scope="module")
def unpacked(acme_build, tmp_path_factory):
    """The vendor's Debian package, unpacked under a prefix that is not the host's."""
    if not shutil.which("dpkg-deb"):
        pytest.skip("it needs Debian's packaging tools")
    folder = tmp_path_factory.mktemp("package")
    shell("cpack", "--config", acme_build / "CPackConfig.cmake", "-B", folder)
    shell("dpkg-deb", "--extract", *folder.glob("acme-onnxhost_*.deb"), folder)
    (folder / "usr/bin").mkdir()
    (folder / ".local").symlink_to("usr")
    return folder


@pytest.mark.parametrize(("variable", "value"), [("PATH", "/absent::{}/usr/bin/"), ("HOME", "{}")])
def test_package_works_wherever_the_host_is(acme, acme_build, unpacked, variable, value):
    before = parse("g (float[n,4] x) => (float[n,4] y) { a = Sub(x, w) b = Neg(a) c = Cos(b) y = Abs(c) }", w=weight(4))
    found = {"ONNXHOST_PREFIX_PATH": None, "PATH": "", variable: value.format(unpacked)}
    outcome = acme.host.run(before, "acme", env=found)
    assert op_counts(outcome.succeeded())["Program"] == 1
    assert not op_counts(outcome.model).keys() & {"Sub", "Neg"}
    assert_chip_agrees(before, outcome.output, acme_build)

    # A later job names no plugin, and has its shape rules all the same.
    later = acme.host.run(outcome.output, ["set_shapes"], "--set", "set_shapes.dims=n=9", env=found)
    assert shape_of(later.succeeded(), "c") == [9, 4]
    assert b"Acme's chip" in acme.host.call("--list-passes", env=found).stdout


def test_checker_runs_the_programs(prefix, acme_build, tmp_path):
    onnx.save(network(), tmp_path / "model.onnx")
    environment = os.environ | {"ONNXHOST": str(prefix / "bin/onnxhost"), "PYTHONPATH": str(ROOT / "python")}
    flags = ["--load", acme_build / "acme_partition.so", "--passes", "acme_partition", "model.onnx"]
    flags += ["--custom-ops", acme_build / "libacme_runtime.so"]
    shell(sys.executable, "-m", "onnxhost.check", *flags, cwd=tmp_path, env=environment)


def test_installed_driver_runs_a_vendors_tests(prefix, acme_build, tmp_path):
    text = (prefix / EXAMPLE / "tests/softmax.onnxtxt").read_text()
    (tmp_path / "as saved.onnxtxt").write_text(text, encoding="utf-16", newline="\r\n")
    (tmp_path / "wrong.onnxtxt").write_text(text.replace("OPS: Program", "OPS: \x1bMatMul"))
    (tmp_path / "zipped.onnxtxt").write_bytes(b"\x1f\x8b")
    flags = ["--plugin-dir", ".", "--custom-ops", "libacme_runtime.so", prefix / EXAMPLE / "tests", tmp_path]
    environment = {name: value for name, value in os.environ.items() if name != "ONNXHOST"}
    done = shell(sys.executable, prefix / "bin/onnxhost-test", *flags, cwd=acme_build, env=environment, check=False)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "2 passed, 2 failed"), done.stdout + done.stderr
    assert "wrong.onnxtxt:3: OPS: \\x1bMatMul" in done.stdout
    assert "zipped.onnxtxt: cannot be read as text" in done.stdout


# Outlines all of one graph, with the nodes in reverse, and writes the part as a model beside the output.
EXCERPT = """
#define OH_ABI_LEVEL 2
#include <onnxhost/plugin.h>
static void run(oh_pass *pass)
{
    oh_graph graph = NULL;
    while (strcmp(oh_name(pass, graph = oh_next_graph(pass, graph)), oh_param_string(pass, "graph")) != 0) {}
    oh_node nodes[99], *first = nodes + 99;
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL)
        *--first = node;
    oh_import(pass, graph, "test", 1);
    const char *attribute = oh_param_string(pass, "attribute");
    oh_node part = NULL;
    if (oh_param_int(pass, "outline"))
        part = oh_outline(pass, nodes + 99 - first, first, "test", attribute ? "Part" : "Call", attribute);
    if (part && attribute && !oh_param_int(pass, "around"))
        graph = oh_list_subgraphs(pass, part)[0];
    if (!oh_function_of(pass, graph))
        oh_append_side_file(pass, ".part.onnx", oh_encode_graph(pass, graph, NULL), NULL);
}
static void infer(oh_pass *pass, oh_node node) { oh_infer_subgraph(pass, oh_list_subgraphs(pass, node)[0]); }
static const oh_param_info params[] = {
    {"graph", OH_PARAM_STRING}, {"attribute", OH_PARAM_STRING}, {"outline", OH_PARAM_BOOL, "true"},
    {"around", OH_PARAM_BOOL, "false"}};
static const oh_pass_info passes[] = {{"excerpt", "Excerpt", .effects = 9, .params = OH_LIST(params), .run = run}};
static const oh_operator_info operators[] = {{"test", "Part", 1, 0, 9, 0, 9, infer}};
OH_LIBRARY(.passes = OH_LIST(passes), .operators = OH_LIST(operators))
"""

NESTED = """<ir_version: 10, opset_import: ["": 17, "local": 1]>
g (float[n,4] x, bool c) => (float[n,4] y) {
    k = Constant<value_floats = [1.0, 2.0, 3.0, 4.0]>()
    t = MatMul(x, w)
    y = If (c) <then_branch = yes () => (float[n,4] p) {
                    a = Add(t, k) b = MatMul(a, w) p = local.Outer<slope = 0.25>(b) },
                else_branch = no () => (float[n,4] q) { q = Neg(t) }>
}
<domain: "local", opset_import: ["": 17, "local": 1]>
Outer <slope> (i) => (o) { m = local.Inner(i) o = LeakyRelu<alpha: float = @slope>(m) }
<domain: "local", opset_import: ["": 17]>
Inner (i) => (o) { o = Neg(i) }
<domain: "local", opset_import: ["": 17]>
Unused (i) => (o) { o = Abs(i) }"""


@pytest.fixture
def excerpt(host, build_plugin):
    def run(model, **params):
        return host.run(model, [{"pass": "excerpt", "params": params}], "--load", build_plugin(EXCERPT, "excerpt"))

    return run


@pytest.mark.parametrize("outline", [False, True])
@pytest.mark.parametrize(("graph", "inputs"), [("g", {"x", "c"}), ("yes", {"t"})])
def test_encoded_graph_is_a_model_of_its_own(excerpt, graph, inputs, outline):
    before = parse(NESTED, w=weight(4, 4))
    outcome = excerpt(before, graph=graph, attribute="body", outline=outline)
    outcome.succeeded()
    part = onnx.load(f"{outcome.output}.part.onnx")
    onnx.checker.check_model(part, full_check=True)
    assert {value.name for value in part.graph.input} == inputs
    assert [function.name for function in part.functions] == ["Outer", "Inner"]
    assert shape_of(part, part.graph.output[0].name) == ["n", 4]
    feeds = {"x": weight(3, 4), "c": np.array(True)}
    (actual,) = evaluate(part, feeds if graph == "g" else {"t": feeds["x"] @ weight(4, 4)}).values()
    np.testing.assert_allclose(actual, evaluate(before, feeds)["y"], rtol=1e-5)


def test_graph_around_a_new_part_is_encoded_with_no_name_hidden(excerpt):
    outcome = excerpt(parse(NESTED, w=weight(4, 4)), graph="yes", attribute="body", around=True)
    outcome.succeeded()
    onnx.checker.check_model(f"{outcome.output}.part.onnx")


def test_part_of_a_function_gets_the_attributes_of_its_caller(excerpt):
    before = parse(NESTED, w=weight(4, 4))
    after = excerpt(before, graph="Outer").succeeded()
    assert [node.op_type for node in after.functions[0].node] == ["Call"]
    feeds = {"x": weight(3, 4), "c": np.array(True)}
    np.testing.assert_array_equal(evaluate(after, feeds)["y"], evaluate(before, feeds)["y"])


def test_new_function_leaves_nodes_of_its_name_alone(excerpt):
    text = """<ir_version: 8, opset_import: ["": 13, "test": 1]>
    g (float[2] x, bool c) => (float[2] y) {
        t = test.Call(x)
        y = If (c) <then_branch = yes () => (float[2] p) { p = Abs(t) },
                    else_branch = no () => (float[2] q) { q = Neg(t) }>
    }"""
    after = excerpt(text, graph="yes").succeeded()
    assert [function.name for function in after.functions] == ["Call_1"]
    assert op_counts(after) == {"Call": 1, "Call_1": 1, "If": 1, "Abs": 1, "Neg": 1}


@pytest.mark.parametrize("params", [{}, {"attribute": "body"}])
def test_part_keeps_node_names_that_another_branch_has_too(excerpt, params):
    before = parse(BRANCHES.replace("s = Softmax", "[same] s = Softmax"))
    after = excerpt(before, graph="yes", **params).succeeded()
    assert [node.name for node in all_nodes(after) if node.op_type == "Softmax"] == ["same", "same"]
