"""oh_inline_graph() on calls of functions, against onnxruntime. test_known_branches.py has it on subgraphs."""

import onnx
import pytest

from harness import all_nodes, assert_same_outputs, op_counts, parse

PLUGIN = """
#define OH_ABI_LEVEL 2
#include <onnxhost/plugin.h>

// Inlines the calls that are there now, and erases no function.
static void inline_calls(oh_pass *pass)
{
    OH_FOR_EACH_NODE (pass, node, NULL) {
        const char *obstacle = oh_callee(pass, node) ? oh_inline_graph(pass, node, oh_callee(pass, node)) : NULL;
        if (obstacle)
            oh_skipped(pass, node, "%s", obstacle);
    }
}

static void erase_functions(oh_pass *pass)
{
    OH_FOR_EACH_GRAPH (pass, graph)
        if (oh_function_of(pass, graph) == graph)
            oh_erase(pass, graph);
}

static const oh_pass_info passes[] = {
    {.name = "inline", .summary = "Inline", .effects = OH_REWRITES_NODES, .run = inline_calls},
    {.name = "erase", .summary = "Erase", .effects = OH_REWRITES_NODES, .run = erase_functions},
};
OH_LIBRARY(.passes = OH_LIST(passes))
"""
HEADER = '<ir_version: 10, opset_import: ["": 18, "local": 1]>'
LOCAL = '<domain: "local", opset_import: ["": 18, "local": 1]>'


@pytest.fixture
def run(host, build_plugin):
    plugin = build_plugin(PLUGIN, "inlining")
    return lambda model, *passes: host.run(model, list(passes), "--load", plugin)


def model_of(main, *functions):
    return parse(HEADER + main + "".join(text if text.startswith("<") else LOCAL + text for text in functions))


def flattened(run, before, expected=None):
    after = run(before, "inline", "inline", "erase").succeeded()
    assert not after.functions
    assert not [node for node in all_nodes(after) if node.domain == "local"]
    onnx.checker.check_model(after, full_check=True)
    assert_same_outputs(expected or before, after)
    return after


def test_names_get_the_calls_in_front_and_metadata_comes_along(run):
    before = model_of(
        "g (float[3] x) => (float[3] y) { [first] h = local.F(x)  k = local.F(h)  y = local.F(k) }",
        "F (x) => (y) { [exp] h = Exp(x)  [neg] y = Neg(h) }",
    )
    function = before.functions[0]
    function.node[0].doc_string = "about it"
    function.node[0].metadata_props.add(key="scope", value="F")
    function.value_info.add(name="h", doc_string="inner")
    after = flattened(run, before)
    assert [node.name for node in after.graph.node][:4] == ["first/exp", "first/neg", "F/exp", "F/neg"]
    assert [node.output[0] for node in after.graph.node] == ["first/h", "h", "F/h", "k", "F/h_1", "y"]
    assert len({node.name for node in after.graph.node}) == 6
    for node in after.graph.node[::2]:
        assert (node.doc_string, node.metadata_props) == ("about it", function.node[0].metadata_props)
    assert [info.name for info in after.graph.value_info if info.doc_string == "inner"] == ["first/h", "F/h", "F/h_1"]


def test_attributes_come_from_the_call_or_the_default_or_are_left_out(run):
    before = model_of(
        """g (float[3] x) => (float[3] a, float[3] b, float[3] c) {
            a = local.Outer<steep = 0.75, gain = 3.0>(x)  b = local.Outer(x)  c = local.Inner(x)
        }""",
        """Outer <gain, steep: float = 0.5> (x) => (y) {
            y = local.Inner<slope: float = @steep, scale: float = @gain>(x)
        }""",
        """Inner <scale, slope: float = 0.25> (x) => (y) {
            n = Neg(x)  l = LeakyRelu<alpha: float = @slope>(n)  y = Elu<alpha: float = @scale>(l)
        }""",
    )
    after = flattened(run, before)
    alphas = [[attribute.f for attribute in node.attribute] for node in after.graph.node if node.op_type != "Neg"]
    assert alphas == [[0.75], [3], [0.5], [], [0.25], []]


def test_arguments_and_results_may_be_left_out_or_passed_through(run):
    before = model_of(
        """g (float[3] x, float low) => (float[3] a, float[3] b, float[3] same, float[3] twin) {
            a = local.F(x, "", low)  b, same, twin = local.F(x, low)
        }""",
        "F (x, least, most) => (y, x, y) { y = Clip(x, least, most) }",
    )
    expected = model_of("""g (float[3] x, float low) => (float[3] a, float[3] b, float[3] same, float[3] twin) {
        a = Clip(x, "", low)  b = Clip(x, low)  same = Identity(x)  twin = Identity(b)
    }""")
    after = flattened(run, before, expected)
    assert [list(node.input) for node in after.graph.node if node.op_type == "Clip"] == [["x", "", "low"], ["x", "low"]]


def test_subgraphs_see_arguments_and_attributes_and_hide_no_name(run):
    before = model_of(
        """g (float[3] v, float[N] other) => (float[3] y) {
            next = local.F<slope = 0.5>(v)  y = local.F<slope = 2.0>(next)
        }""",
        """F <slope> (x) => (y) {
            n = Constant<value = int64 {3}>()
            y = Loop(n, "", x) <body = step (int64 i, bool go, float[N] v) => (bool more, float[N] next) {
                more = Identity(go)  d = Sub(x, v)  l = LeakyRelu<alpha: float = @slope>(d)  next = Sub(l, v)
            }>
        }""",
    )
    for loop in (node for node in flattened(run, before).graph.node if node.op_type == "Loop"):
        assert not loop.attribute[0].g.input[2].type.tensor_type.shape.dim[0].dim_param


def test_graph_that_the_call_passes_reads_the_callers_values(run):
    main = "g (float[3] x, bool c) => (float[3] y) { h = Exp(x)  y = %s }"
    branch = "b () => (float[3] r) { r = Neg(h) }"
    before = model_of(
        main % f"local.F<branch = {branch}>(c)",
        "F <branch> (h) => (y) { y = If(h) <then_branch: graph = @branch, else_branch: graph = @branch> }",
    )
    flattened(run, before, model_of(main % f"If(c) <then_branch = {branch}, else_branch = {branch}>"))


LEAKY = "(x) => (y) { y = LeakyRelu<alpha: float = @slope>(x) }"
OBSTACLES = {
    "another version of an opset": (
        "local.F(x)",
        '<domain: "local", opset_import: ["": 17]> F (x) => (y) { y = Abs(x) }',
    ),
    "a domain that is not imported": (
        "local.F(x)",
        '<domain: "local", opset_import: ["acme": 1]> F (x) => (y) { y = acme.Op(x) }',
    ),
    "leaves out an argument that the function returns": ("local.F(x)", "F (x, y) => (y) { z = Abs(x) }"),
    "more inputs or outputs": ("local.F(x, x)", "F (x) => (y) { y = Abs(x) }"),
    "another kind": ("local.F<slope = 1>(x)", f"F <slope> {LEAKY}"),
    "the function's default applies": (
        "Abs(x)",
        "G <s> (x) => (y) { y = local.F<slope: float = @s>(x) }",
        f"F <slope: float = 0.5> {LEAKY}",
    ),
}


@pytest.mark.parametrize("reason", OBSTACLES)
def test_call_that_cannot_be_inlined_exactly_stays(run, reason):
    call, *functions = OBSTACLES[reason]
    outcome = run(model_of(f"g (float[3] x) => (float[3] y) {{ y = {call} }}", *functions), "inline")
    assert outcome.code == 0, outcome.stderr
    assert not outcome.report["passes"][0]["changed"]
    [remark] = outcome.remarks("skipped")
    assert reason in remark["message"]


def test_calls_of_an_erased_function_stay_for_the_runtime(run):
    before = model_of("g (float[3] x) => (float[3] y) { h = local.F(x)  y = Neg(h) }", "F (x) => (y) { y = Abs(x) }")
    after = run(before, "erase", "inline").succeeded()
    assert (op_counts(after), len(after.functions)) == ({"F": 1, "Neg": 1}, 0)
    after.functions.extend(before.functions)
    assert_same_outputs(before, after)


@pytest.mark.parametrize("pipeline", [["inline_functions"], "rocm"])
def test_calls_stay_if_their_copies_would_fill_the_memory(host, pipeline):
    count = 3000
    calls = "\n".join(f"v{index + 1} = local.Wide (v{index})" for index in range(count))
    model = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["": 13, "local": 1]>
        g (float[2] v0) => (float[2] v{count}) {{ {calls} }}
        <domain: "local", opset_import: ["": 13]> Wide (a) => (b) {{ b = Sum ({", ".join(["a"] * count)}) }}""")
    outcome = host.run(model, pipeline)
    assert "would add more than 8,000,000 nodes and operands" in outcome.stderr
    assert [node.op_type for node in outcome.model.graph.node] == ["Wide"] * count
