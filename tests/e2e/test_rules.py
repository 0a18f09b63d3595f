"""Rule files as users get them wrong, save them and find them, and the engine at its limits. What each rule matches is
tested in tests/passes/rewrite/."""

import json
import re

import pytest

from harness import ROOT, assert_same_outputs, op_counts, parse

DIVIDE = "# a comment\nrule divide(floating a, floating b) {\n  y = Mul(a, Reciprocal(b))\n} => { y = Div(a, b) }\n"
PRODUCT = "g (float[2] a, float[2] b) => (float[2] y) { r = Reciprocal(b)  y = Mul(a, r) }"


def rewrite(host, rules, model=PRODUCT, *flags):
    (host.folder / "my.rules").write_bytes(rules if isinstance(rules, bytes) else rules.encode())
    return host.run(model, None, "--passes", "rewrite", "--set", "rewrite.rules=my.rules", *flags)


def left(pattern, parameters="any x"):
    return f"rule r({parameters}) {{ {pattern} }} => {{ y = x }}"


def right(result):
    return f"rule r(any x) {{ y = Relu(x) }} => {{ {result} }}"


def where(condition):
    return f"rule r(any x, const c, ints p) {{ y = Transpose<perm = p>(Mul(x, c)) }} where {condition} => {{ y = x }}"


# @ marks the place that the error must name.
MISTAKES = {
    left("y = @Rellu(x)"): "unknown operator or function 'Rellu'; did you mean 'Relu'?",
    left("y = @relu(x)"): "did you mean 'Relu'?",
    left("y = @Scaler(x)"): "did you mean 'ai.onnx.ml.Scaler'?",
    left("y = Transpose<@prem = [0]>(x)"): "Transpose has no attribute 'prem'; did you mean 'perm'?",
    left("y = Transpose<perm = @1>(x)"): "'1' is a number, where a list is needed",
    left("y = Elu<alpha = 1, @alpha = 2>(x)"): "'alpha' is given twice",
    left("y = Clip<@min = 1>(x, 2)"): "'min' is given twice",
    left("y = Add(x, @z)"): "the name 'z' is unbound",
    left("y = Add(x, @scal)", "any x, any scale"): "did you mean 'scale'?",
    left("y = Relu(x)", "any x, any @z"): "the name 'z' is unbound: the left side does not match it",
    "rule r(any x, any z) { y = Relu(x) | Add(x, z) } => { y = @z }": "the left side can match without it",
    left("@t = Neg(x) y = Relu(x)"): "'t' does not lead to the last statement",
    left("@x = Neg(x)"): "the name 'x' is defined twice",
    left("y = Neg(@y)"): "the name 'y' is unbound",
    left("y = Relu(x) | @x"): "must end in an operator",
    left("y = @Relu(x, x)"): "Relu takes at most 1, not 2 inputs",
    left("y = @Add(x)"): "Add needs its input 'B'",
    left("y = @Concat(x)"): "Concat needs its attribute 'axis'",
    left("y = @If(x)"): "has a subgraph",
    left("y = ConstantOfShape<value = @1>(x)"): "a kind that a rule cannot hold",
    left("y = Mul(x, @1 + 1)"): "the left side cannot compute",
    left("y@, z = Split(x)"): "a statement names one output",
    left("y = Relu(x @}"): "expected ',' or ')', found '}'",
    left("y = Mul(x, @1.2.3)"): "this is no number",
    left("y = Mul(x, @99999999999999999999)"): "out of range",
    left('y = Pad<mode = @"edge>(x)'): "does not end on its line",
    left("y = Pad<mode = @“edge”>(x)"): "which is not ASCII",
    left("y = Relu(x)", "@tensor x"): "expected a kind",
    "@// a comment": "a comment begins with #",
    '@{"passes": []}': "expected 'rule', found '{'",
    "rule r(any x) { y = Relu(x) }@": "expected '=>', but the file ends",
    "# é\r\nrule r(any x) {\r\n\ty = Relu(x) } @-> { y = x }": "expected '=>'",
    left("y = Neg(x)") + "\n" + left("y = Abs(x)").replace("r(", "@r(", 1): "has a rule 'r' already",
    right("@z = x"): "must end by defining 'y'",
    right("y = Neg(@y)"): "cannot read 'y', which it replaces",
    right("y = @Neg(x) | x"): "only the left side can have alternatives",
    right("t = Neg(x) y = Reshape(t, shape(@t))"): "nothing is known of 't' before it is made",
    right("t = @1 y = Add(x, t)"): "where a tensor is needed",
    where("@c == 1"): "put it in all() or any()",
    where("all(@x == 1)"): "'x' is a tensor, where a number, a list or a const is needed",
    where("@rank(x)"): "where a comparison is needed",
    where("@rnak(x) == 1"): "did you mean 'rank'?",
    where("@len(p, p) == 1"): "len() takes 1, not 2 operands",
    where("rank(@p) == 1"): "where a tensor is needed",
    left("y = " + "Neg(" * 32 + "@" + "Neg(" * 5000 + "x" + ")" * 5032): "nested at most 32 deep",
    left("y = Add(" + "x, " * 16 + "@x)"): "at most 16 items",
    left("y = @Add(" + "x, " * 14 + "Add(x, x, x))"): "at most 16 operands",
    left("y = Relu(x)", "".join(f"any a{n}, " for n in range(64)) + "any @x"): "at most 64 names",
    left("y = @" + "N" * 101 + "(x)"): "at most 100 bytes",
}


@pytest.mark.parametrize("marked", MISTAKES, ids=lambda marked: MISTAKES[marked][:40])
def test_a_mistake_is_named_with_its_place_before_the_model_is_opened(host, marked):
    lines = marked[: marked.index("@")].split("\n")
    outcome = rewrite(host, marked.replace("@", ""), b"no model")
    outcome.failed(2, f"my.rules:{len(lines)}:{len(lines[-1]) + 1}: ", MISTAKES[marked])


def test_a_rule_and_a_file_have_a_size(host):
    rewrite(host, where("1" + " + 1" * 1000 + " == 0")).failed(2, "my.rules:1:", "at most 512 terms")
    rewrite(host, "#" * 2**20 + "\n").failed(2, "my.rules", "1")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_however_it_was_saved(host, encoding, end):
    assert op_counts(rewrite(host, DIVIDE.replace("\n", end).encode(encoding)).succeeded()) == {"Div": 1}


def test_what_is_no_text_is_refused(host):
    rewrite(host, DIVIDE.encode() + b"\0").failed(2, "my.rules")


def test_no_output_replaces_a_rule_file(host):
    folder = host.folder / "mine"
    folder.mkdir()
    (folder / "found.rules").write_text(DIVIDE)
    (host.folder / "in.onnx").write_bytes(parse(PRODUCT).SerializeToString())
    flags = ["--passes", "rewrite", "--set", "rewrite.rules=found", "in.onnx", "-o", folder / "found.rules"]
    assert host.call(*flags, env={"ONNXHOST_PIPELINE_PATH": str(folder)}).code != 0
    assert (folder / "found.rules").read_text() == DIVIDE


@pytest.mark.parametrize(("written", "place"), [("a", "a.rules"), ("a", "rules/a.rules"), ("a.rules", "a.rules")])
def test_a_name_is_searched_for_in_the_pipeline_path(host, written, place):
    (host.folder / "path/rules").mkdir(parents=True)
    (host.folder / "path" / place).write_text(DIVIDE)
    pipeline = [{"pass": "rewrite", "params": {"rules": ["fusions", written]}}]
    outcome = host.run(PRODUCT, pipeline, env={"ONNXHOST_PIPELINE_PATH": str(host.folder / "path")})
    assert op_counts(outcome.succeeded()) == {"Div": 1}


def test_a_path_is_relative_to_its_pipeline_and_is_not_searched_for(host):
    (host.folder / "p").mkdir()
    (host.folder / "p/a.rules").write_text(DIVIDE)
    for name, code in [("a.rules", 0), ("./fusions.rules", 2), ("fusion", 2)]:
        (host.folder / "p/p.json").write_text(
            json.dumps({"passes": [{"pass": "rewrite", "params": {"rules": [name]}}]})
        )
        outcome = host.run(PRODUCT, host.folder / "p/p.json")
        assert outcome.code == code, outcome.stderr
    assert "there is no rule file 'fusion'; the installed ones are: fusions" in outcome.stderr


def test_only_names_rules_that_exist(host):
    rewrite(host, DIVIDE, PRODUCT, "--set", "rewrite.only=divid").failed(2, "did you mean 'divide'?")


@pytest.mark.parametrize(
    ("rules", "named"),
    [
        ("rule back(any a, any b) { y = Div(a, b) } => { y = Mul(a, Reciprocal(b)) }", {"divide", "back"}),
        ("rule swap(any a, any b) { y = Div(a, b) } => { y = Div(b, a) }", {"swap"}),
        ("rule grow(any a, any b) { y = Div(a, b) } => { y = Add(Div(a, b), Div(a, b)) }", {"grow"}),
    ],
)
def test_a_cycle_names_its_rules(host, rules, named):
    outcome = rewrite(host, DIVIDE + rules)
    outcome.failed(1, "a cycle of rules")
    assert set(re.findall(r"'(\w+)' \(my.rules\)", outcome.stderr)) == named


def test_a_rule_that_changes_a_type_is_named(host):
    outcome = rewrite(host, "rule bad(any x) { y = Reciprocal(x) } => { y = Unsqueeze(x, [0]) }")
    outcome.failed(1, "my.rules:1:6: the rule 'bad' is wrong: it would make 'r' float[1,2], not float[2]")


@pytest.mark.parametrize("result", ["Gemm(a, b)", "Identity(Gemm(a, b))"])
def test_a_rule_whose_right_side_cannot_run_is_named(host, result):
    model = "g (float[2,3,4] a, float[4,5] b) => (float[2,3,5] y) { y = MatMul(a, b) }"
    outcome = rewrite(host, f"rule flat(any a, any b) {{ y = MatMul(a, b) }} => {{ y = {result} }}", model)
    outcome.failed(1, "my.rules:1:6: the rule 'flat' is wrong: it leaves a node that cannot run")
    assert "must have rank 2" in outcome.stderr


def test_many_rules_of_one_operator_match_as_few_do(host):
    numbers = [f"~{n}.1" if n % 2 else n for n in range(1, 301)]
    rules = "".join(
        f"rule r{n}(any x) {{ y = Add(Neg(x), {number}, Abs(x)) }} => {{ y = Sub(Abs(x), Sub(x, {number})) }}\n"
        for n, number in enumerate(numbers, 1)
    )
    model = """g (float[2] x) => (float[2] y, float[2] z, float[2] w, float[2] v)
        <float exact = {300}, float rounded = {299.1}, float other = {0.5}> {
        n1 = Neg(x) a1 = Abs(x) s1 = Add(exact, n1) y = Add(a1, s1)
        n2 = Neg(x) a2 = Abs(x) z = Sum(rounded, a2, n2)
        n3 = Neg(x) a3 = Abs(x) s3 = Add(exact, n3) t3 = Sum(s3) u3 = Sum(t3) v3 = Sum(u3) w = Add(a3, v3)
        n4 = Neg(x) a4 = Abs(x) v = Sum(other, a4, n4) }"""
    outcome = rewrite(host, rules, model, "--remarks")
    assert op_counts(outcome.succeeded()) == {"Sub": 6, "Abs": 4, "Neg": 1, "Sum": 1}
    assert "r1: expected ~1.1, found 0.5" in outcome.stderr


def test_a_long_chain_is_no_cycle(host):
    links = 5000
    nodes = " ".join(f"v{n + 1} = Transpose<perm = [1, 2, 0]>(v{n})" for n in range(links))
    before = parse(f"g (float[2,3,4] v0) => (float[4,2,3] v{links}) {{ {nodes} }}")
    after = rewrite(host, (ROOT / "tests/passes/rewrite/first.rules").read_text(), before).succeeded()
    assert op_counts(after) == {"Transpose": 1}
    assert_same_outputs(before, after)


def test_a_rewrite_frees_an_earlier_match(host):
    """Each Reciprocal has a second reader, which goes only when the link after it has been rewritten."""
    links = 300
    rules = "rule drop(any a, any b, any c) { y = Where(Greater(a, a), c, Mul(a, Reciprocal(b))) } => { y = Div(a, b) }"
    nodes = [f"r{n} = Reciprocal(b) g{n} = Greater(a, a) m{n} = Mul(a, r{n})" for n in range(1, links + 1)]
    nodes += [f"y{n} = Where(g{n}, r{n - 1}, m{n})" for n in range(1, links + 1)]
    total = ", ".join(f"y{n}" for n in range(1, links + 1))
    before = parse(f"g (float[2] a, float[2] b, float[2] r0) => (float[2] y) {{ {' '.join(nodes)} y = Sum({total}) }}")
    after = rewrite(host, rules, before).succeeded()
    assert op_counts(after) == {"Div": links, "Sum": 1}
    assert_same_outputs(before, after)


UNARY = [
    "Abs",
    "Ceil",
    "Cos",
    "Erf",
    "Exp",
    "Floor",
    "Neg",
    "Relu",
    "Round",
    "Sigmoid",
    "Sign",
    "Sin",
    "Softplus",
    "Softsign",
    "Tan",
    "Tanh",
]
ALIKE = ["Abs"] * 15 + ["Neg"]


def balanced_sum(operators):
    nodes = [f"t{n} = {operator}(x)" for n, operator in enumerate(operators)]
    nodes += [f"t{len(operators) + n} = Add(t{2 * n}, t{2 * n + 1})" for n in range(len(operators) - 1)]
    return f"g (float[2] x) => (float[2] t{len(nodes) - 1}) {{ {' '.join(nodes)} }}"


@pytest.mark.parametrize(
    ("pattern", "graph", "matches"),
    [(UNARY, UNARY[::-1], True), (ALIKE, ALIKE[::-1], True), (ALIKE, ["Abs"] * 16, False)],
)
def test_a_sum_of_sixteen_needs_no_exponential_search(host, pattern, graph, matches):
    rules = left(f"y = Add({', '.join(f'{operator}(x)' for operator in pattern)})")
    outcome = rewrite(host, rules, balanced_sum(graph), "--remarks")
    assert (op_counts(outcome.succeeded()) == {"Identity": 1}) == matches
    assert "gave up" not in outcome.stderr


def test_a_search_with_no_end_in_sight_gives_up(host):
    names = [f"x{n}" for n in range(16)]
    rules = f"rule r({', '.join(f'any {name}' for name in names)}) {{ y = Add({', '.join(names)}) }}"
    outcome = rewrite(host, rules + " where rank(x0) == 9 => { y = x0 }", balanced_sum(UNARY), "--remarks")
    assert op_counts(outcome.succeeded())["Add"] == 15
    assert "r: gave up" in outcome.stderr


def test_the_last_node_keeps_its_name_and_metadata(host):
    before = parse(PRODUCT, ir_version=10)
    last = before.graph.node[1]
    last.name, last.doc_string = "last", "about it"
    last.metadata_props.add(key="layer", value="3")
    (node,) = rewrite(host, DIVIDE, before).succeeded().graph.node
    assert (node.op_type, node.name, node.doc_string, node.output) == ("Div", "last", "about it", ["y"])
    assert node.metadata_props == last.metadata_props


def test_the_manuals_rules_are_the_tested_ones():
    shown = re.findall(r"^```\n(?:#[^\n]*\n)?(rule [a-z].*?)^```", (ROOT / "docs/rules.md").read_text(), re.M | re.S)
    tested = (ROOT / "tests/passes/rewrite/first.rules").read_text()
    assert len(shown) == 4
    assert all(rule in tested for rule in shown)
