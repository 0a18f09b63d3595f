"""onnxhost-check --rules, on right and wrong rules as users would write them."""

import os
import re

import onnx
import pytest

from harness import HOST, ROOT, SANITIZED
from onnxhost.check import CannotRunError
from onnxhost.check.command import main
from onnxhost.check.rules.isolation import isolated, stop_worker

FIRST = (ROOT / "tests/passes/rewrite/first.rules").read_text()
SOFTMAX = "(floating x, ints a) { e = Exp(x) y = Div(e, ReduceSum<axes = a>(e)) } where len(a) == 1"
CONV = "(floating x, const w, const b, ints p) { y = Add(Conv<pads = p>(x, w), b) } where rank(x) == 4"
CONV_WITH_BIAS = "=> { y = Conv<pads = p>(x, w, Reshape(b, [-1])) }"
NOT_LESS = "{ y = Not(Less(a, b)) } => { y = GreaterOrEqual(a, b) }"
CASTS = "(any x, int a, int b) { y = Cast<to = b>(Cast<to = a>(x)) }"

RIGHT = {
    "only the original overflows": "(floating x) { y = Log(Exp(x)) } => { y = x }",
    "only the original underflows": "(floating x) { y = Log(Softmax(x)) } => { y = LogSoftmax(x) }",
    "the original cancels": "(floating x, floating z) { y = Sub(Add(x, z), z) } where shape(z) == shape(x)"
    " => { y = Add(x, Sub(z, z)) }",
    "a sum in another order": "(any a, any b, any c) { y = Add(Mul(a, b), Mul(a, c)) } => { y = Mul(a, Add(b, c)) }",
    "a size that only a hint gives": "(floating x) { y = Div(ReduceSum<axes = [-1]>(x), 768) }"
    " where shape(x)[-1] == 768 => { y = ReduceMean<axes = [-1]>(x) }",
    "an opset": f"{SOFTMAX}; opset >= 13 => {{ y = Softmax<axis = a[0]>(x) }}",
    "a weight and a bias": f"{CONV}; shape(b) == [shape(w)[0], 1, 1] {CONV_WITH_BIAS}",
    "integers have no NaN": f"(integer a, integer b) {NOT_LESS}",
    "it ends in an Identity": "(any x) { y = Identity(x) } => { y = x }",
    "another domain": '(floating x) { y = com.microsoft.FastGelu(x) } => { y = Gelu<approximate = "tanh">(x) }',
}
WRONG = {
    "NaN": f"(floating a, floating b) {NOT_LESS}",
    "a tie": "(integer a, integer b) { y = Not(Less(a, b)) } => { y = Greater(a, b) }",
    "an infinity": "(floating x) { y = Sub(x, x) } => { y = Expand(0, Shape(x)) }",
    "a negative number": "(floating x) { y = Exp(Log(x)) } => { y = x }",
    "an integer overflows": "(integer x) { y = Div(Mul(x, 2), 2) } => { y = x }",
    "the result overflows": "(floating x) { y = Softplus(x) } => { y = Log(Add(1, Exp(x))) }",
    "a narrower type": f"{CASTS} where a == float16; b == float; type(x) == float => {{ y = x }}",
    "one side of an or": f"{CASTS} where type(x) == bool or a == float => {{ y = Cast<to = b>(x) }}",
    "a double's digits": "(floating x, float a) { y = Max(x, Mul(x, a)) } where 0 < a; a < 1"
    " => { y = LeakyRelu<alpha = a>(x) }",
    "an old opset": f"{SOFTMAX}; opset >= 11 => {{ y = Softmax<axis = a[0]>(x) }}",
    "a rank": "(floating a, floating b) { y = MatMul(a, b) } => { y = Gemm(a, b) }",
    "a bias along another axis": f"{CONV}; len(b) == shape(w)[0] {CONV_WITH_BIAS}",
    "a slice backwards": "(any x, ints s, ints e, ints a, ints t) { y = Slice(x, s, e, a, t) }"
    " where shape(y) == shape(x) => { y = x }",
    "the type": "(any a, any b) { y = Less(a, b) } => { y = Min(a, b) }",
    "a cycle": "(any a, any b) { y = Add(a, b) } => { y = Add(b, a) }",
}
not_under_sanitizers = pytest.mark.skipif(SANITIZED, reason="it starts the host hundreds of times")


@pytest.fixture
def check(tmp_path, monkeypatch, capfd):
    """check(text, *flags) gives the exit code and all that was printed."""
    monkeypatch.setenv("ONNXHOST", str(HOST))
    monkeypatch.chdir(tmp_path)

    def run(text, *flags):
        (tmp_path / "mine.rules").write_bytes(text if isinstance(text, bytes) else text.encode())
        code = main(["--rules", "mine.rules", *flags])
        return code, "".join(capfd.readouterr())

    return run


def first_rule(name):
    return re.search(rf"rule {name}\(.*?=> {{.*?}}", FIRST, re.DOTALL)[0]


def test_the_first_rules_pass_with_a_line_each(check):
    code, printed = check(FIRST)
    assert code == 0, printed
    lines = [re.fullmatch(r"(\w+): ok, fired in \d+ of \d+ cases, compared in \d+", x) for x in printed.splitlines()]
    assert [line[1] for line in lines] == ["divide", "gelu", "transposes", "times_one"]


@not_under_sanitizers
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("divide", "Div(a, b)", "Div(b, a)"),
        ("gelu", "Gelu(x)", 'Gelu<approximate = "tanh">(x)'),
        ("gelu", "~0.70710678", "~0.7"),
        ("transposes", "take(p, q)", "take(q, p)"),
        ("times_one", "all(c == 1); ", ""),
        ("times_one", "all(c == 1)", "any(c == 1)"),
        ("times_one", "; shape(y) == shape(x)", ""),
        ("times_one", "shape(y) == shape(x)", "rank(y) == rank(x)"),
        ("times_one", "y = x", "y = c"),
    ],
)
def test_a_first_rule_with_a_mistake_is_refuted(check, name, old, new):
    code, printed = check(first_rule(name).replace(old, new))
    assert (code, printed.split(",")[0]) == (4, f"{name}: WRONG")


@not_under_sanitizers
@pytest.mark.parametrize("name", RIGHT)
def test_a_right_rule_passes(check, name):
    code, printed = check(f"rule mine{RIGHT[name]}")
    assert code == 0, printed


@not_under_sanitizers
@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_rule_is_refuted(check, name):
    code, printed = check(f"rule mine{WRONG[name]}")
    assert code == 4, printed


def test_a_counterexample_is_small_and_can_be_run(check):
    _, printed = check("rule mine(floating a, floating b) { y = Sub(a, b) } => { y = Add(b, a) }")
    before, after = re.search(r"the model:\n(.*)  becomes:\n(.*?)  input a", printed, re.DOTALL).groups()
    assert [list(onnx.parser.parse_model(text).graph.node[0].input) for text in (before, after)] == [
        ["a", "b"],
        ["b", "a"],
    ]
    a, b, old, new = map(float, re.findall(r"^  (?:input \w|before|after): float (\S+)$", printed, re.MULTILINE))
    assert (old, new) == pytest.approx((a - b, b + a), abs=1e-5)


@not_under_sanitizers
@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ("{ y = Neg(x) } where rank(x) < 0", "most often: 'rank(x) < 0' is false"),
        ("{ y = Neg(x) } where product(shape(x)) == 0", "only empty outputs"),
        ("{ y = Neg(Not(x)) }", "no valid model of its left side"),
    ],
)
def test_a_rule_that_was_not_compared_says_why(check, rest, reason):
    code, printed = check(f"rule mine(any x) {rest} => {{ y = x }}")
    assert code == 5
    assert reason in printed


def test_a_bad_file_is_refused_before_any_rule_is_tried(check, tmp_path):
    (tmp_path / "bad.rules").write_text("rule r(any x) {\n  y = Rellu(x)\n} => { y = x }")
    code, printed = check(FIRST, "bad.rules")
    assert code == 2
    assert "bad.rules:2:7:" in printed
    assert "divide" not in printed
    assert check(FIRST, "missing")[0] == 2


def test_several_files_are_named_and_wrong_outranks_not_checked(check, tmp_path):
    (tmp_path / "a, b.rules").write_text("# nothing yet")
    assert check("")[0] == 5
    code, printed = check("rule mine(any x) { y = Neg(x) } => { y = x }", "--rules", "a, b.rules")
    assert code == 4
    assert printed.startswith("mine.rules: mine: WRONG")
    assert printed.endswith("a, b.rules: not checked: it has no rules\n")


def test_only_the_seed_changes_the_cases(check):
    rule = "rule mine(floating x) {\n y = Neg(x) } => { y = x }"
    saved_on_windows = rule.replace("\n", "\r\n").encode("utf-16")
    assert check(rule) == check(saved_on_windows) != check(rule, "--seed", "1")


def test_flags_about_a_model_are_refused(check, capfd):
    with pytest.raises(SystemExit, match="2"):
        check(FIRST, "--passes", "cleanup")
    assert "--rules goes only with" in capfd.readouterr().err


def test_the_check_outlives_a_crash_of_the_runtime():
    with pytest.raises(CannotRunError, match="crashed"):
        isolated(os._exit, 1)
    assert isolated(abs, -1) == 1
    stop_worker()
