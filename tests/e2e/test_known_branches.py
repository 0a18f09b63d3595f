"""fold_constants replaces an If whose condition is known by the branch that it takes."""

import numpy as np
import pytest

from harness import all_nodes, assert_same_outputs, op_counts, parse, shape_of, weight

TRUE = np.array(True)
OTHERWISE = "else_branch = e () => (float[2] never) { never = Abs(x) }"


def folded(host, before, ifs=0, **sizes):
    after = host.run(before, ["fold_constants"]).succeeded()
    assert op_counts(after)["If"] == ifs
    assert [value.name for value in after.graph.output] == [value.name for value in before.graph.output]
    assert_same_outputs(before, after, **sizes)
    assert host.run(after, ["fold_constants"]).succeeded() == after
    return after


@pytest.mark.parametrize("target", ["rocm", "qnn"])
@pytest.mark.parametrize("length", [1, 3])
def test_a_guarded_squeeze_loads_once_its_size_is_fixed(host, target, length):
    before = parse(
        """g (float[N,S,4] x) => (float[?] y) <int64[1] one = {1}, int64[1] line = {-1}> {
            dims = Shape(x)  length = Gather(dims, one)  single = Equal(length, one)
            z = If(single) <then_branch = t () => (float[N,4] a) { k = Squeeze(x, one)  a = MatMul(k, w) },
                            else_branch = e () => (float[N,S,4] b) { b = MatMul(x, w) }>
            y = Reshape(z, line)
        }""",
        w=weight(4, 4),
    )
    after = host.run(before, target, f"--set=set_shapes.dims=N=2,S={length}").succeeded()
    assert not {"If", "Shape"} & set(op_counts(after))
    assert_same_outputs(before, after, N=2, S=length)


def test_the_branch_keeps_its_names_weights_and_attributes(host):
    text = """g (float[2] x) => (float[2] y) {
        y = If(c) <then_branch = t () => (float[2] a) <float[2] bias = {1, 2}, float top = {1.5}> {
            [sum] s = Add(x, bias)  [leak] l = LeakyRelu<alpha = 0.5>(s)  [clip] a = Clip(l, "", top)
        }, %s>
    }"""
    after = folded(host, parse(text % OTHERWISE, c=TRUE))
    assert [(node.name, *node.output) for node in after.graph.node] == [("sum", "s"), ("leak", "l"), ("clip", "y")]
    assert sorted(tensor.name for tensor in after.graph.initializer) == ["bias", "top"]


def test_names_and_metadata_survive_nested_branches_in_a_subgraph(host):
    text = """g (float[2] x, bool open) => (float[2] y) {
        y = If(open) <then_branch = kept () => (float[2] k) {
            h = If(c) <then_branch = outer () => (float[2] o) {
                o = If(c) <then_branch = inner () => (float[2] i) { [exp] e = Exp(x)  [neg] i = Neg(e) }, %s>
            }, %s>
            [relu] k = Relu(h)
        }, %s>
    }"""
    before = parse(text % ((OTHERWISE,) * 3), c=TRUE)
    [exp] = [node for node in all_nodes(before) if node.name == "exp"]
    exp.doc_string = "about it"
    exp.metadata_props.add(key="scope", value="inner")
    nodes = folded(host, before, ifs=1).graph.node[0].attribute[0].g.node
    assert [(node.name, *node.output) for node in nodes] == [("exp", "e"), ("neg", "o"), ("relu", "k")]
    assert nodes[0] == exp


def test_results_that_are_equal_or_come_from_outside(host):
    text = """g (float[2] x) => (float[2] p, float[2] q, float[2] r, float[2] s) {
        p, q, r, s = If(c) <
            then_branch = t () => (float[2] a, float[2] a, float[2] b, float[2] w) <float[2] w = {1, 2}> {
                a = Neg(x)  b = Identity(x)
            },
            else_branch = e () => (float[2] n, float[2] n, float[2] n, float[2] n) { n = Abs(x) }>
    }"""
    after = host.run(parse(text, c=TRUE), ["fold_constants"]).succeeded()
    expected = """g (float[2] x) => (float[2] p, float[2] q, float[2] r, float[2] s) <float[2] w = {1, 2}> {
        p = Neg(x)  q = Neg(x)  r = Identity(x)  s = Identity(w)
    }"""
    assert op_counts(after)["If"] == 0
    assert_same_outputs(parse(expected), after)


def test_control_flow_inside_the_branch_is_carried_along(host):
    text = """g (float[2] x, bool open) => (float[2] y) <int64 n = {3}> {
        y = If(c) <then_branch = t () => (float[2] a) {
            h = Exp(x)
            a = Loop(n, "", x) <body = step (int64 i, bool go, float[2] v) => (bool more, float[2] next) {
                more = Identity(go)
                u = If(open) <then_branch = t1 () => (float[2] a1) { a1 = Add(v, h) },
                              else_branch = e1 () => (float[2] b1) { b1 = Sub(v, h) }>
                next = If(c) <then_branch = t2 () => (float[2] a2) { a2 = Tanh(u) },
                              else_branch = e2 () => (float[2] b2) { b2 = Abs(u) }>
            }>
        }, %s>
    }"""
    assert op_counts(folded(host, parse(text % OTHERWISE, c=TRUE), ifs=1))["Abs"] == 0


def test_left_out_outputs_and_the_declared_types_of_unknown_operators_stay(host):
    text = """<ir_version: 8, opset_import: ["": 13, "com.microsoft": 1]>
    g (float[2] x, float[3,1,2] steps) => (float[2] y) <int64[1] line = {2}> {
        y = If(c) <then_branch = t () => (float[2] a) <float[1,1,2] smooth> {
            unused, last = RNN<hidden_size = 2>(steps, w, w)
            smooth = com.microsoft.Gelu(last)  a = Reshape(smooth, line)
        }, %s>
    }"""
    before = parse(text % OTHERWISE, c=TRUE, w=weight(1, 2, 2))
    before.graph.node[0].attribute[0].g.node[0].output[0] = ""
    after = folded(host, before)
    assert after.graph.node[0].output == ["", "last"]
    assert shape_of(after, "smooth") == [1, 1, 2]


def test_branches_that_use_the_same_names(host):
    branch = f"<then_branch = t () => (float[2] a) {{ [n] k = Exp(%s)  a = Neg(k) }}, {OTHERWISE}>"
    text = (
        f"g (float[2] x, bool open) => (float[2] y) {{ p = If(c) {branch}  q = If(c) {branch}  y = If(open) {branch} }}"
    )
    folded(host, parse(text % ("x", "p", "q"), c=TRUE), ifs=1)


def test_in_a_function_references_are_carried_over(host):
    text = """<ir_version: 8, opset_import: ["": 13, "local": 1]>
    g (float[2] v) => (float[2] y) { y = local.F<slope = 0.25>(v) }
    <domain: "local", opset_import: ["": 13]>
    F <slope> (x) => (r) {
        c = Constant<value = bool {1}>()
        r = If(c) <then_branch = t () => (float[2] a) { a = LeakyRelu<alpha: float = @slope>(x) }, %s>
    }"""
    after = folded(host, parse(text % OTHERWISE))
    assert [attribute.ref_attr_name for node in all_nodes(after) for attribute in node.attribute] == ["", "slope"]


@pytest.mark.parametrize("node", ["SimplifiedLayerNormalization(x, x)", "Add(x, three)"])
def test_a_branch_that_the_host_would_refuse_as_new_stays(host, node):
    text = f"g (float[2] x) => (float[2] y) {{ y = If(c) <then_branch = t () => (a) {{ a = {node} }}, {OTHERWISE}> }}"
    outcome = host.run(parse(text, c=TRUE, three=weight(3)), ["fold_constants"])
    assert op_counts(outcome.succeeded())["If"] == 1
    assert "cannot vouch" in outcome.remarks("skipped")[0]["message"]
