"""onnxhost-check A --against B, which is also the way to give it a model of fewer bits that no pass would make."""

from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest

from harness import parse, weight
from onnxhost.check import Verdict
from onnxhost.check.loss import LossComparer

ERF = "g (float[n,8] x) => (float[n,8] y) { y = Erf(x) }"


@pytest.fixture
def against(check):
    def run(first, second, *flags):
        onnx.save(parse(second, opset=17) if isinstance(second, str) else second, "other.onnx")
        return check(parse(first, opset=17) if isinstance(first, str) else first, "--against", "other.onnx", *flags)

    return run


@pytest.mark.parametrize(
    ("second", "code", "message"),
    [
        ("g (float[n,8] x) => (float[n,8] y) { m = Neg(x)  e = Erf(m)  y = Neg(e) }", 0, "same: every output"),
        ("g (float[5,8] x) => (float[5,8] y) { y = Erf(x) }", 0, "(n=5)"),
        ("g (float[n,8] a) => (float[n,8] b) { b = Erf(a) }", 0, "'a' of other.onnx is taken for 'x' of model.onnx"),
        ("g (float[n,8] a) => (float[n,8] b) { b = Tanh(a) }", 4, "outputs of other.onnx are not those of model.onnx"),
        ("g (float[n,8] x) => (float[n,8] a, float[n,8] b) { a = Erf(x)  b = Erf(x) }", 4, "it is gone"),
        ("g (float[n,8] x) => (double[n,8] y) { e = Erf(x)  y = Cast <to = 11> (e) }", 4, "type float64"),
        ("g (float[n,8] x, float z) => (float[n,8] y) { y = Add(x, z) }", 4, "only other.onnx has the input 'z'"),
        ("g (float[n,8] x) => (float[n,8] y) { y = Nothing(x) }", 5, "the result does not run"),
    ],
)
def test_two_files_are_compared(against, second, code, message):
    outcome = against(ERF, second)
    assert outcome[0] == code, outcome[1]
    assert message in outcome[1]


def test_either_file_may_be_text(check):
    Path("other.onnxtxt").write_text(f'<ir_version: 8, opset_import: ["": 13]> {ERF.replace("Erf", "Sin")}')
    assert check(ERF, "--against", "other.onnxtxt")[0] == Verdict.DIFFERENT


@pytest.mark.parametrize(("content", "message"), [(None, "No such file"), (b"", "is empty"), (b"hello", "is text")])
def test_a_file_that_is_no_model_is_named(check, content, message):
    if content is not None:
        Path("other.onnx").write_bytes(content)
    code, printed = check(ERF, "--against", "other.onnx")
    assert code == 1
    assert "other.onnx: " in printed
    assert message in printed


@pytest.mark.parametrize("flag", ["--passes=cleanup", "--output=out.onnx", "--report=report.json"])
def test_no_pass_runs_between_two_files(against, flag):
    with pytest.raises(SystemExit, match="2"):
        against(ERF, ERF, flag)


def in_both_precisions(nodes, rest="", element=10, **weights):
    """`nodes` make `b` of `a`, with T for the type that they compute in."""
    for name, number, dtype in [("float", 1, np.float32), NARROW[element]]:
        text = f"""<ir_version: 10, opset_import: ["": 21, "local": 1, "com.microsoft": 1]>
            g (float[2,8] x) => (float[] y) {{ a = Cast <to = {number}> (x)  {nodes}  y = Cast <to = 1> (b) }} {rest}"""
        limit = ml_dtypes.finfo(dtype).max.astype(np.float32)
        arrays = {
            key: np.clip(x, -limit, limit).astype(dtype) if x.dtype == np.float32 else x for key, x in weights.items()
        }
        yield parse(text.replace("T[", f"{name}["), **arrays)


NARROW = {10: ("float16", 10, np.float16), 16: ("bfloat16", 16, ml_dtypes.bfloat16)}
ROOT_OF_SQUARE = "[square] s = Mul(a, a)  [root] b = Sqrt(s)"
BODY = "[square] s = Mul(v, v)  [root] w = Sqrt(s)"
PLACES = {
    "graph": (ROOT_OF_SQUARE, ""),
    "branch": (
        """b = If(yes) <then_branch = t () => (T[2,8] w) { v = Abs(a)  """
        + BODY
        + """ },
                        else_branch = e () => (T[2,8] w) { s = Neg(a)  w = Neg(s) }>""",
        "",
    ),
    "loop": (
        "b = Loop(two, yes, a) <body = l (int64 i, bool go, T[2,8] v) => (bool on, T[2,8] w) { on = Identity(go) "
        + BODY
        + " }>",
        "",
    ),
    "scan": (
        "b = Scan(a) <num_scan_inputs = 1, scan_output_axes = [1], body = l (T[8] v) => (T[8] w) { " + BODY + " }>",
        "",
    ),
    "function": ("b = local.F(a)", '<domain: "local", opset_import: ["": 21]> F (v) => (w) { ' + BODY + " }"),
    "behind an operator that onnx lacks": ("v = com.microsoft.Gelu(a)  " + BODY + "  b = Abs(w)", ""),
}


@pytest.mark.parametrize("place", PLACES)
def test_an_overflow_that_the_cpu_hides_is_found(against, place):
    models = list(in_both_precisions(*PLACES[place], yes=np.array(True), two=np.array(2)))
    np.savez("small.npz", x=weight(2, 8) + 200)
    np.savez("large.npz", x=weight(2, 8) + 400)
    code, printed = against(*models, "--inputs", "small.npz")
    assert code == 0, printed
    assert "cosine 1.000000  close" in printed
    code, printed = against(*models, "--inputs", "small.npz", "--inputs", "large.npz")
    assert code == Verdict.DIFFERENT, printed
    assert "the first node that overflows is 'square' (Mul): its output reaches 1.61e+05" in printed
    assert "16 of 16 elements are infinite or NaN" in printed
    assert "--set convert_precision.keep=square,root" in printed


def test_a_loop_that_never_runs_is_no_obstacle(against):
    code, printed = against(*in_both_precisions(*PLACES["loop"], yes=np.array(True), two=np.array(0)))
    assert code == 0, printed


@pytest.mark.parametrize(("masked", "verdict"), [(4, Verdict.SAME), (8, Verdict.DIFFERENT)])
def test_a_mask_may_overflow_while_the_outputs_stay_right(against, masked, verdict):
    mask = np.float32([-3.4e38] * masked + [0] * (8 - masked))
    np.savez("given.npz", x=weight(2, 8) - 20)
    code, printed = against(*in_both_precisions("[add] s = Add(a, m)  b = Softmax(s)", m=mask), "--inputs", "given.npz")
    assert code == verdict, printed
    assert ("overflows is 'add'" in printed) == bool(verdict)


def test_an_underflow_that_the_cpu_hides_is_found(against):
    np.savez("given.npz", x=weight(2, 8) * 1e-4)
    code, printed = against(*in_both_precisions(ROOT_OF_SQUARE), "--inputs", "given.npz")
    assert code == Verdict.DIFFERENT, printed
    assert "DIFFERENT with each node rounded to float16" in printed


def test_bfloat16_is_emulated_and_says_so(against):
    first, second = in_both_precisions("b = MatMul(a, w)", element=16, w=weight(8, 8))
    code, printed = against(first, second)
    assert code == 0, printed
    assert "bfloat16 was emulated" in printed
    _, wrong = in_both_precisions("b = MatMul(a, w)", element=16, w=weight(8, 8).T)
    assert against(first, wrong)[0] == Verdict.DIFFERENT


def test_a_float16_interface_is_fed_and_compared(against):
    code, printed = against(ERF, ERF.replace("float[", "float16["))
    assert code == 0, printed
    assert "'x' is of another type in other.onnx" in printed
    assert against(ERF, ERF.replace("float[", "float16[").replace("Erf", "Sin"))[0] == Verdict.DIFFERENT


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (np.float32([3, 4, 0]), np.float32([3, 4, 0.14]), Verdict.SAME),
        (np.float32([3, 4, 0]), np.float32([3, 4, 0.16]), Verdict.DIFFERENT),
        (np.float32([3, 4]), np.float32([6, 8]), Verdict.DIFFERENT),
        (np.float32([3, 4]), np.float32([0, 0]), Verdict.DIFFERENT),
        (np.float32([0, 0]), np.float32([3, 4]), Verdict.DIFFERENT),
        (np.float32([3, -3e38, -np.inf]), np.float32([3, -65504, -np.inf]), Verdict.SAME),
        (np.float32([3, -3e38]), np.float32([4, -3e38]), Verdict.DIFFERENT),
        (np.float32([-1e20, -2e20]), np.float32([-2e20, -1e20]), Verdict.DIFFERENT),
        (np.float32([3, 4]), np.float32([3, np.nan]), Verdict.DIFFERENT),
        (np.float32([np.nan]), np.float32([np.nan]), Verdict.NOT_CHECKED),
        (np.float32([3, 4]), np.float16([3, 4]), Verdict.DIFFERENT),
        (np.arange(100), np.arange(100).clip(1), Verdict.SAME),
        (np.arange(100), np.arange(100).clip(4), Verdict.DIFFERENT),
    ],
)
def test_fewer_bits_are_measured_over_the_whole_output(before, after, verdict):
    assert LossComparer(formats=frozenset({"float16"})).compare(before, after).verdict == verdict
