"""onnxhost-check, with a plugin that is wrong on purpose."""

import json
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest

from example_model import bert
from harness import op_counts, parse, weight
from onnxhost.check import CannotRunError, Verdict
from onnxhost.check.command import main
from onnxhost.check.compare import Comparer
from onnxhost.check.graph import RANDOM_OPERATORS, Outline
from onnxhost.check.precision import PRECISIONS, output_precisions
from onnxhost.check.runtime import Session
from onnxhost.check.search import Search

ABS = "g (float[n] x) => (float[n] y) { y = Abs(x) }"


def test_a_right_pipeline_passes_at_two_sizes_and_writes_nothing(check, tmp_path):
    code, printed = check(bert(), "--pipeline", "rocm")
    assert code == 0, printed
    assert "(batch=2, sequence=7)" in printed
    assert "(batch=3, sequence=12)" in printed
    assert printed.count("last_hidden_state  largest error") == 2
    assert "wrote" not in printed
    assert [path.name for path in tmp_path.iterdir()] == ["model.onnx"]


def test_inputs_take_the_sizes_that_the_pipeline_fixed(check):
    code, printed = check(bert(), "--pipeline", "rocm", "--set", "set_shapes.dims=sequence=16", "--dim", "batch=5")
    assert code == 0, printed
    assert printed.count("(sequence=16, batch=5)") == 2


def test_the_first_wrong_pass_is_named_and_the_output_is_kept(check, swap):
    Path("out.onnx").write_text("earlier")
    code, printed = check(bert(), *swap("Erf", "Tanh", "matmul_reshape,swap_operator,cleanup"), "-o", "out.onnx")
    assert code == Verdict.DIFFERENT
    assert "the first pass at fault is 'swap_operator', number 2" in printed
    assert Path("out.onnx").read_text() == "earlier"


def test_the_pass_is_named_when_an_earlier_one_is_skipped(check, swap):
    flags = swap("Erf", "Tanh", "softmax_adapter,matmul_reshape,swap_operator,cleanup")
    code, printed = check(bert(), *flags, "--skip", "softmax_adapter")
    assert code == Verdict.DIFFERENT
    assert "the first pass at fault is 'swap_operator'" in printed


def test_a_pass_that_goes_wrong_in_a_later_round_is_named(check, swap):
    wrong = {"pass": "swap_operator", "id": "wrong", "params": {"from": "Sum", "to": "Max"}}
    right = {"pass": "swap_operator", "id": "right", "params": {"from": "Add", "to": "Sum"}}
    Path("rounds.json").write_text(json.dumps({"passes": ["cleanup", {"repeat": [wrong, right]}]}))
    text = "g (float[n] x) => (float[n] y) { y = Add(x, x) }"
    code, printed = check(text, *swap("Add", "Sum")[:2], "--pipeline", "rounds.json")
    assert code == Verdict.DIFFERENT
    assert "with id 'wrong', number 2 of those that ran, in round 2" in printed


def test_stopping_before_the_wrong_pass_passes(check, swap):
    code, printed = check(bert(), *swap("Erf", "Tanh", "cleanup,swap_operator"), "--stop-after", "cleanup")
    assert code == 0, printed


def test_a_checked_result_may_replace_its_input(check):
    flags = ["--pipeline", "rocm", "--set", "set_shapes.dims=batch=1,sequence=16", "--report", "report.json"]
    code, printed = check(bert(), *flags, "-o", "model.onnx")
    assert code == 0, printed
    assert op_counts(onnx.load("model.onnx"))["Gemm"] == 12
    assert json.loads(Path("report.json").read_text())["passes"]


@pytest.mark.parametrize("flag", ["--report=model.onnx", "--report=given.npz", "--output=given.npz"])
def test_no_input_is_replaced_by_a_file_of_another_kind(check, flag):
    np.savez("given.npz", x=np.float32([1]))
    assert check(ABS, "--inputs", "given.npz", flag)[0] in (1, 2)
    assert op_counts(onnx.load("model.onnx")) == {"Abs": 1}
    assert np.load("given.npz")["x"] == 1


def test_a_report_is_written_for_a_wrong_pass_too(check, swap):
    code, printed = check(ABS, *swap("Abs", "Relu"), "--report", "new/report.json")
    assert code == Verdict.DIFFERENT
    assert "at fault is 'swap_operator'" in printed
    assert json.loads(Path("new/report.json").read_text())["passes"][0]["changed"]


@pytest.mark.usefixtures("check")
def test_a_model_in_text_is_checked(swap):
    Path("model.onnxtxt").write_text(f'<ir_version: 8, opset_import: ["": 13]> {ABS}')
    assert main(["model.onnxtxt"]) == Verdict.SAME
    assert main([*map(str, swap("Abs", "Relu")), "model.onnxtxt"]) == Verdict.DIFFERENT


def test_given_inputs_are_used(check, swap):
    np.savez("positive.npz", x=np.float32([1, 2]))
    np.savez("negative.npz", x=np.float32([1, -2]))
    assert check(ABS, *swap("Abs", "Relu"), "--inputs", "positive.npz")[0] == 0
    code, printed = check(ABS, *swap("Abs", "Relu"), "--inputs", "positive.npz", "--inputs", "negative.npz")
    assert code == Verdict.DIFFERENT
    assert "largest error 2 " in printed
    assert "1 of 2 elements" in printed


def test_the_seed_decides_the_inputs(check, swap):
    def errors(seed):
        printed = check(ABS, *swap("Abs", "Relu"), "--seed", seed)[1]
        return [line for line in printed.splitlines() if "largest error" in line]

    assert errors(1) == errors(1) != errors(2)


def test_a_new_output_is_listed_but_not_vouched_for(check):
    model = "g (float[n] x) => (float[n] y) { inner = Abs(x)  y = Neg(inner) }"
    code, printed = check(model, "--passes", "add_outputs", "--set", "add_outputs.names=inner")
    assert code == 0, printed
    assert "inner  new" in printed


@pytest.mark.parametrize(
    ("nodes", "reason"),
    [
        ("r = RandomUniformLike <seed = 1.0> (x)  y = Add(x, r)", "random operators: RandomUniformLike"),
        ("on = Constant <value = bool {1}> ()  y = Dropout(x, , on)", "two runs on the same inputs"),
        ("y = NoSuchOperator(x)", "does not run as it is"),
        ("zero = Sub(x, x)  y = Div(zero, zero)", "every element is NaN"),
        ("y = Sub(x, x)", "every output is empty or zero"),
        ("zero = Sub(x, x)  y = Div(x, zero)", "every output is empty or zero"),
        ("none = Greater(x, x)  rows = Cast <to = 1> (none)  y = Mul(rows, x)", "every output is empty or zero"),
    ],
)
def test_what_cannot_be_compared_is_not_checked(check, nodes, reason):
    code, printed = check(f"g (float[n,64] x) => (float[n,64] y) {{ {nodes} }}", "-o", "out.onnx")
    assert code == Verdict.NOT_CHECKED
    assert reason in printed
    assert "same:" not in printed
    assert not Path("out.onnx").exists()


def test_a_result_that_cannot_run_is_not_checked_and_its_pass_is_named(check, swap):
    code, printed = check("g (int32[n] x) => (int32[n] y) { y = Abs(x) }", *swap("Abs", "Sin"))
    assert code == Verdict.NOT_CHECKED, printed
    assert "the result does not run; the first pass at fault is 'swap_operator'" in printed


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (["--provider", "abacus"], 2, "CPUExecutionProvider"),
        (["--custom-ops", "missing.so"], 2, "missing.so: there is no such file"),
        (["--custom-ops", "model.onnx"], 2, "model.onnx: not a library of operators"),
        (["--inputs", "missing.npz"], 2, "missing.npz: No such file"),
        (["--inputs", "model.onnx"], 2, "not an .npz file"),
        (["--inputs", "other.npz"], 2, "has no array for x; it has: z"),
        (["--dim", "m=2"], 2, "no dimension 'm'; they have: n"),
        (["--passes", "cleanpu"], 2, "cleanup"),
        (["--passes", "add_outputs", "--set", "add_outputs.names=nothing"], 1, "nothing"),
    ],
)
def test_a_mistake_gets_a_message(check, flags, code, message):
    np.savez("other.npz", z=np.float32([1]))
    outcome = check(ABS, *flags)
    assert outcome[0] == code
    assert message in outcome[1]


def test_sizes_that_must_be_equal_are_found(check):
    code, printed = check("g (float[b,n] x, float[b,m] z) => (float[b,n] y) { y = Add(x, z) }")
    assert code == 0, printed
    assert "(b=2, n=7, m=7)" in printed


def test_random_inputs_suit_a_decoder(tmp_path):
    text = """g (int64[batch,sequence] Tokens, int64[batch,total] attention_mask, int64[batch,sequence] position_ids,
                 float16[batch,2,past,4] cache) => (float[?,?,?] y) {
        ids = Identity(Tokens)  y = Gather(table, ids) }"""
    onnx.save(parse(text, table=weight(5, 2)), tmp_path / "decoder.onnx")
    outline = Outline(tmp_path / "decoder.onnx")
    search = Search(Session(outline.path, "CPUExecutionProvider"), outline, outline, {}, seed=0)
    feeds = next(search.candidates())[1].feeds
    assert set(feeds["Tokens"].ravel()) == {0, 1, 2, 3, 4}
    assert feeds["attention_mask"].shape[1] == feeds["Tokens"].shape[1] + feeds["cache"].shape[2]
    assert feeds["attention_mask"][0].all()
    assert feeds["attention_mask"][-1, -3:].tolist() == [1, 0, 0]
    assert feeds["position_ids"][1].tolist() == list(range(12))
    assert feeds["cache"].dtype == np.float16


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (np.float16([1]), np.float16([1.004]), Verdict.SAME),
        (np.float32([1]), np.float32([1.004]), Verdict.DIFFERENT),
        (np.float32([1]), np.float32([1.00001]), Verdict.SAME),
        (np.float64([1]), np.float64([1.00001]), Verdict.DIFFERENT),
        (np.float32([1e-8]), np.float32([2e-8]), Verdict.DIFFERENT),
        (np.float32([1, 1, -3e38]), np.float32([1, 2, -3e38]), Verdict.DIFFERENT),
        (np.float32([1, 1, 1e-9]), np.float32([1, 1, -1e-7]), Verdict.SAME),
        (np.float32([1, np.nan, np.inf]), np.float32([1, np.nan, np.inf]), Verdict.SAME),
        (np.float32([1, 1]), np.float32([1, np.nan]), Verdict.DIFFERENT),
        (np.float32([np.inf]), np.float32([3e38]), Verdict.DIFFERENT),
        (np.int64([2**62]), np.int64([2**62 + 1]), Verdict.DIFFERENT),
        (np.float32([1]), np.float32([[1]]), Verdict.DIFFERENT),
        (np.float32([1]), np.float64([1]), Verdict.DIFFERENT),
        (np.array(["a"], object), np.array(["b"], object), Verdict.DIFFERENT),
        ([np.float32([1]), np.float32([2])], [np.float32([1]), np.float32([3])], Verdict.DIFFERENT),
        ([np.float32([1])], [], Verdict.DIFFERENT),
        ([{"cat": 0.5}], [{"cat": 0.5000001}], Verdict.SAME),
        ([{"cat": 0.5}], [{"dog": 0.5}], Verdict.DIFFERENT),
        (None, np.float32([1]), Verdict.DIFFERENT),
    ],
)
def test_tolerances_follow_the_type_and_the_size_of_the_values(before, after, verdict):
    assert Comparer().compare(before, after).verdict == verdict


def test_the_tolerance_can_be_overridden():
    assert Comparer(tolerance=0.01).compare(np.float32([1]), np.float32([1.004])).verdict == Verdict.SAME


def modern(text, **initializers):
    return parse(text, opset=21, ir_version=10, **initializers)


@pytest.mark.parametrize(
    ("result", "nodes"),
    [
        ("float[?]", "y = Erf(none)"),
        ("seq(float[?])", "e = Erf(none)  y = SequenceConstruct(e)"),
        ("optional(float[?])", "e = Erf(none)  y = Optional(e)"),
        ("int64", "e = Erf(none)  y = Size(e)"),
        ("bool[n]", "e = Erf(x)  y = Greater(e, limit)"),
    ],
)
def test_a_wrong_pass_is_not_vouched_for_by_empty_or_zero_outputs(check, swap, result, nodes):
    text = f"g (float[n] x) => ({result} y) {{ found = Greater(x, limit)  none = Compress(x, found)  {nodes} }}"
    code, printed = check(modern(text, limit=np.float32(10)), *swap("Erf", "Tanh"))
    assert code == Verdict.NOT_CHECKED, printed
    assert "every output is empty or zero" in printed


def test_a_zero_output_beside_a_real_one_is_named(check):
    code, printed = check("g (float[n] x) => (float[n] y, float[n] zero) { y = Abs(x)  zero = Sub(x, x) }")
    assert code == 0, printed
    assert "every output" not in printed
    assert (
        "same: 1 of 2 outputs agrees on CPUExecutionProvider; NOT CHECKED, being empty or zero throughout: zero"
        in printed
    )


def test_positive_inputs_are_tried_where_others_give_nan(check):
    code, printed = check("g (float[n,64] x) => (float[1,1] y) { logs = Log(x)  y = ReduceSum(logs) }")
    assert code == 0, printed
    assert "(n=2, positive)" in printed


HALF_MATH = "h = Cast <to = 10> (x)  t = Tanh(h)  y = Cast <to = 1> (t)"


@pytest.mark.parametrize(
    ("nodes", "rest", "precision"),
    [
        ("y = Tanh(x)", "", "float32"),
        ("w = Cast <to = 1> (half)  y = Mul(x, w)", "", "float32"),
        ("w = Gather(half, index)  v = Cast <to = 1> (w)  y = Mul(x, v)", "", "float32"),
        ("h = Cast <to = 10> (x)  s = Shape(h)  t = Tanh(x)  y = Reshape(t, s)", "", "float32"),
        (HALF_MATH, "", "float16"),
        ("h = CastLike(x, half)  y = Cast <to = 1> (h)", "", "float16"),
        ("h = Cast <to = 16> (x)  y = Cast <to = 1> (h)", "", "bfloat16"),
        ("w = vendor.Lookup(index, half)  v = Cast <to = 1> (w)  y = Mul(x, v)", "", "float16"),
        (
            f"y = If(flag) <then_branch = a () => (float[2] y) {{ {HALF_MATH} }}, "
            "else_branch = b () => (float[2] y) { y = Tanh(x) }>",
            "",
            "float16",
        ),
        (
            "y = vendor.Half(x)",
            f'<domain: "vendor", opset_import: ["": 21]> Half (x) => (y) {{ {HALF_MATH} }}',
            "float16",
        ),
    ],
)
def test_an_outputs_precision_is_that_of_the_arithmetic_on_its_way(nodes, rest, precision):
    text = f"""<ir_version: 10, opset_import: ["": 21, "vendor": 1]>
        g (float[2] x, int64[2] index, bool flag) => (float[2] y, float[2] other) {{
            other = Tanh(x)  {nodes} }} {rest}"""
    found = output_precisions(parse(text, half=np.float16([1, 2])))
    assert found == {"y": PRECISIONS[precision], "other": PRECISIONS["float32"]}


def test_a_float16_weight_does_not_excuse_a_small_fault(check, swap):
    text = "g (float[n] x) => (float[n] y) { w = Cast <to = 1> (half)  y = Add(x, w) }"
    code, printed = check(parse(text, half=np.float16(0.001)), *swap("Add", "Sub"))
    assert code == Verdict.DIFFERENT, printed


# Over such small numbers Sinh and Sin differ by rounding alone, and the Mul and the Cos after them magnify that.
CHAOTIC = "small = Mul(x, tiny)  s = Sin(small)  large = Mul(s, huge)  y = Cos(large)"
SCALES = {"tiny": np.float32(2e-4), "huge": np.float32(1e9)}


def test_a_models_own_sensitivity_is_no_passes_fault(check, swap):
    code, printed = check(
        parse(f"g (float[n,64] x) => (float[n,64] y) {{ {CHAOTIC} }}", **SCALES), *swap("Sin", "Sinh")
    )
    assert code == Verdict.NOT_CHECKED, printed
    assert "one unit in the last place moves the original as much" in printed
    assert "at fault" not in printed


def test_weights_are_moved_where_the_inputs_are_integers(check, swap):
    text = f"g (int64[n] ids) => (float[n,64] y) {{ x = Gather(table, ids)  {CHAOTIC} }}"
    code, printed = check(parse(text, table=weight(9, 64), **SCALES), *swap("Sin", "Sinh"))
    assert code == Verdict.NOT_CHECKED, printed
    assert "moves the original as much" in printed


def test_one_unsteady_element_does_not_excuse_the_others(check, swap):
    np.savez("edge.npz", x=np.float32([2, *np.linspace(0.3, 0.9, 63)]))
    text = "g (float[n] x) => (float[n] y) { whole = Floor(x)  e = Erf(x)  y = Add(whole, e) }"
    assert check(text, *swap("Erf", "Tanh"), "--inputs", "edge.npz")[0] == Verdict.DIFFERENT


@pytest.mark.parametrize(
    ("text", "weights", "sizes"),
    [
        (
            "g (float[b,c,h,w] x) => (float[b,2] y) { t = Conv(x, k)  f = Flatten(t)  y = MatMul(f, m) }",
            {"k": weight(1, 5, 1, 1), "m": weight(28 * 28, 2)},
            "(b=1, c=5, h=28, w=28)",
        ),
        (
            "g (float[b,c,t] x) => (float[b,1,?] y) { h = Conv <strides = [2]> (x, k)  y = Add(h, places) }",
            {"k": weight(1, 80, 2), "places": weight(150)},
            "c=80",
        ),
        (
            "g (float[b,n] x) => (float[b,1,?] y) { u = Unsqueeze(x, one)  y = Conv(u, k) }",
            {"k": weight(1, 1, 400), "one": np.int64([1])},
            "(b=1, n=400)",
        ),
        (
            "g (float[any,any] x) => (float[2,2] y) { [one] t = MatMul(x, right)  [two] y = MatMul(left, t) }",
            {"left": weight(2, 3), "right": weight(13, 2)},
            "(x:0=3, x:1=13)",
        ),
        ("g (float[] x) => (float[] y) { y = Conv(x, k) }", {"k": weight(1, 1, 1, 1)}, "axis3="),
    ],
)
def test_sizes_that_run_are_searched_for(check, monkeypatch, text, weights, sizes):
    monkeypatch.setattr("onnxhost.check.sizes.MOST_ELEMENTS", 1 << 16)
    code, printed = check(parse(text, **weights))
    assert code == 0, printed
    assert sizes in printed


def test_dimensions_of_one_name_can_be_given_apart(check):
    code, printed = check("g (float[a,a,a] x) => (float[?,?,?] y) { y = Abs(x) }", "--dim=x:0=2", "--dim=axis2=5")
    assert code == 0, printed
    assert "x:0=2" in printed
    assert "x:2=5" in printed


def test_both_branches_of_a_setting_are_taken(check, swap):
    text = """g (float[n] x, int64 rate) => (float[n] y) { fast = Equal(rate, usual)
        y = If(fast) <then_branch = a () => (float[n] t) { t = Erf(x) },
                      else_branch = b () => (float[n] e) { e = Abs(x) }> }"""
    for old in ("Erf", "Abs"):
        assert check(parse(text, usual=np.int64(16000)), *swap(old, "Tanh"))[0] == Verdict.DIFFERENT


@pytest.mark.parametrize(
    ("switch", "nodes", "setting"),
    [
        ("float[1]", "r = RandomNormalLike(x)  noise = Mul(r, s)  y = Add(e, noise)", "s=[0]"),
        ("bool", "y = Dropout(e, , s)", "s=0"),
    ],
)
def test_random_operators_are_switched_off_through_the_inputs(check, swap, switch, nodes, setting):
    text = f"g (float[n,64] x, {switch} s) => (float[n,64] y) {{ e = Erf(x)  {nodes} }}"
    code, printed = check(text)
    assert code == 0, printed
    assert setting in printed
    assert check(text, *swap("Erf", "Tanh"))[0] == Verdict.DIFFERENT
    for value, verdict in ((0, Verdict.SAME), (1, Verdict.NOT_CHECKED)):
        np.savez("given.npz", x=weight(2, 64), s=np.bool_(value) if switch == "bool" else np.float32([value]))
        assert check(text, "--inputs", "given.npz")[0] == verdict


def test_the_schemas_give_the_operators_that_draw_numbers_and_no_others():
    names = {name for _, name in RANDOM_OPERATORS}
    assert {"Bernoulli", "Dropout", "Multinomial", "RandomNormal", "RandomUniformLike"} <= names
    assert not names & {"AffineGrid", "If", "Loop", "Scan", "SequenceMap"}


@pytest.mark.parametrize(
    ("source", "nodes"),
    [
        *((f"{name}[n,32]", "f = Cast <to = 1> (x)") for name in ("bfloat16", "float8e4m3fn", "float8e5m2", "int4")),
        ("seq(float[3])", "f = ConcatFromSequence <axis = 0> (x)"),
        ("optional(float[3])", "f = OptionalGetElement(x)"),
        ("map(string, float)", 'f = ai.onnx.ml.DictVectorizer <string_vocabulary = ["p", "q"]> (x)'),
        ("string[n]", 'f = ai.onnx.ml.LabelEncoder <keys_strings = ["p", "q"], values_floats = [0.5, 1.0]> (x)'),
    ],
)
def test_every_kind_of_input_is_made_up(check, swap, source, nodes):
    header = '<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 2]>'
    text = f"{header} g ({source} x) => (float[] y) {{ {nodes}  y = Erf(f) }}"
    code, printed = check(text)
    assert code == 0, printed
    assert check(text, *swap("Erf", "Tanh"))[0] == Verdict.DIFFERENT


@pytest.mark.parametrize("name", ["bfloat16", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2"])
def test_outputs_that_numpy_lacks_are_compared(check, swap, name):
    element = onnx.TensorProto.DataType.Value(name.upper())
    text = f"""g (seq(float[64]) x) => ({name}[?] y, seq(float[64]) same) {{
        all = ConcatFromSequence <axis = 0> (x)  e = Erf(all)  y = Cast <to = {element}> (e)  same = Identity(x) }}"""
    code, printed = check(modern(text))
    assert code == 0, printed
    assert check(modern(text), *swap("Erf", "Sin"))[0] == Verdict.DIFFERENT


def test_a_bfloat16_model_may_have_external_data(check):
    text = "g (bfloat16[n,512] x) => (float[n,512] y) { f = Cast <to = 1> (x)  y = Mul(f, w) }"
    model = modern(text, w=weight(512))
    onnx.external_data_helper.convert_model_to_external_data(model, location="weights")
    code, printed = check(model, "--external-data", "always")
    assert code == 0, printed


@pytest.mark.parametrize("stored_as", [np.float32, ml_dtypes.bfloat16])
def test_a_file_gives_sequences_optionals_and_bfloat16(check, swap, stored_as):
    text = """g (bfloat16[1] b, seq(float[1]) s, optional(float[1]) o) => (float[2] y, bool has) {
        f = Cast <to = 1> (b)  all = ConcatFromSequence <axis = 0> (s)  sum = Add(f, all)  y = Abs(sum)
        has = OptionalHasElement(o) }"""
    np.savez("given.npz", **{"b": np.float32([-8]).astype(stored_as), "s.0": np.float32([9]), "s.1": np.float32([5])})
    code, printed = check(modern(text), *swap("Abs", "Relu"), "--inputs", "given.npz")
    assert code == Verdict.DIFFERENT, printed
    assert "largest error 3 " in printed


@pytest.fixture
def optimiser(monkeypatch):
    """optimiser(operator, harm) makes the runtime's optimisations harm the outputs of a model with that operator."""

    def install(operator, harm):
        class Faulty(Session):
            def __init__(self, model, provider, *, optimised=False, weights=None):
                super().__init__(model, provider, optimised=optimised, weights=weights)
                self.is_hit = optimised and operator in op_counts(model.load())

            def run(self, feeds):
                return {name: harm(value) if self.is_hit else value for name, value in super().run(feeds).items()}

        monkeypatch.setattr("onnxhost.check.reference.Session", Faulty)

    return install


def refuse(_):
    raise CannotRunError("no kernel")


@pytest.mark.parametrize(
    ("operator", "harm", "code", "message"),
    [
        (
            "Sum",
            np.negative,
            4,
            "DIFFERENT with onnxruntime's optimisations: the first pass at fault is 'swap_operator'",
        ),
        ("Sum", refuse, 5, "does not run with onnxruntime's optimisations; the first pass at fault is 'swap_operator'"),
        ("Abs", np.negative, 0, "same:"),
        ("Abs", refuse, 0, "neither the model nor the result runs"),
    ],
)
def test_a_pass_is_blamed_only_for_what_optimising_does_to_its_result(
    check, swap, optimiser, operator, harm, code, message
):
    optimiser(operator, harm)
    outcome = check("g (float[n] x) => (float[n] y) { a = Abs(x)  y = Add(a, x) }", *swap("Add", "Sum"))
    assert outcome[0] == code, outcome[1]
    assert message in outcome[1]


def test_the_runtime_optimises_only_when_asked(tmp_path):
    # Folding the factor into the weights overflows, where multiplying afterwards does not.
    text = "g (float[1,1,1] x) => (float[1,1,1] y) { c = Conv(x, w)  y = Mul(c, factor) }"
    onnx.save(parse(text, w=np.float32([[[1e30]]]), factor=np.float32(1e30)), tmp_path / "model.onnx")
    for optimised in (False, True):
        session = Session(tmp_path / "model.onnx", "CPUExecutionProvider", optimised=optimised)
        assert np.isinf(session.run({"x": np.float32([[[1e-30]]])})["y"]).all() == optimised


def test_a_value_for_the_host_may_begin_with_a_dash(check, swap):
    shutil.copy(swap("Abs", "Relu")[1], "-swap.so")
    Path("-mine.json").write_text('{"plugins": ["./-swap.so"], "passes": ["swap_operator"]}')
    code, printed = check(ABS, "--pipeline=-mine.json", "--output=-out.onnx")
    assert code == 0, printed
    assert Path("-out.onnx").exists()


def test_a_library_of_custom_operators_reaches_every_session(check, build_plugin):
    source = """#include <stdio.h>
        void *RegisterCustomOps(void *options, void *api) { fputs("registered\\n", stderr); return NULL; }"""
    shutil.copy(build_plugin(source, "operators"), "operators.so")
    code, printed = check(ABS, "--custom-ops", "operators.so")
    assert code == 0, printed
    assert printed.count("registered") == 4  # a trial, the model, and the result with and without optimisations
