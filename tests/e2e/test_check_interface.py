"""onnxhost-check on pipelines that change what a model takes and gives."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from harness import parse, weight
from onnxhost.check import Verdict

# No random number would do for `s`.
CHAIN = """g (float[n,4] x, float[n,4] z) => (float[n,4] y, float[n,4] other) {
    a = Abs(x)  s = Shape(x)  f = Flatten <axis = 0> (a)  e = Erf(f)  r = Reshape(e, s)  y = Neg(r)  other = Sin(z) }"""
RATE = """g (float[n] x, int64 rate) => (float[n] y) { fast = Equal(rate, usual)
    y = If(fast) <then_branch = a () => (float[n] t) { t = Erf(x) },
                  else_branch = b () => (float[n] e) { e = Abs(x) }> }"""


def settings(*words):
    return [f"--set={word}" for word in words]


@pytest.mark.parametrize(
    ("passes", "words", "compared"),
    [
        ("extract", ["extract.outputs=y"], "y"),
        ("extract", ["extract.outputs=e"], "e"),
        ("extract", ["extract.inputs=f,s,z"], "other"),
        ("extract", ["extract.inputs=f,s", "extract.outputs=r"], "r"),
        ("set_shapes,extract", ["set_shapes.dims=n=5", "extract.inputs=f,s", "extract.outputs=r"], "r"),
        ("extract,set_shapes", ["set_shapes.dims=n=5", "extract.inputs=a", "extract.outputs=e"], "e"),
        ("extract,set_inputs", ["extract.inputs=f", "extract.outputs=e", "set_inputs.rename=f=x"], "e"),
        ("add_outputs,extract", ["add_outputs.rename=e=features", "extract.outputs=features"], "features"),
        ("add_outputs", ["add_outputs.rename=y=answer"], "answer"),
        ("set_inputs", ["set_inputs.rename=x=image"], "y"),
        ("set_shapes,set_inputs", ["set_shapes.dims=n=2", "set_inputs.values=z=0.5"], "other"),
    ],
)
@pytest.mark.parametrize("wrong_first", [True, False])
def test_the_result_is_held_to_the_same_part_of_the_original(check, swap, passes, words, compared, wrong_first):
    code, printed = check(CHAIN, "--passes", passes, *settings(*words))
    assert code == 0, printed
    assert any(line.split()[:3] == [compared, "largest", "error"] for line in printed.splitlines()), printed
    with_fault = f"swap_operator,{passes}" if wrong_first else f"{passes},swap_operator"
    code, printed = check(CHAIN, *swap("Erf", "Tanh", with_fault), *settings(*words))
    assert code == Verdict.DIFFERENT, printed
    assert "at fault is 'swap_operator'" in printed


@pytest.mark.parametrize(("rate", "taken", "other"), [(16000, "Erf", "Abs"), (8000, "Abs", "Erf")])
def test_the_original_gets_the_value_that_was_fixed(check, swap, rate, taken, other):
    model, flags = parse(RATE, usual=np.int64(16000)), settings(f"set_inputs.values=rate={rate}")
    np.savez("given.npz", x=weight(5), rate=np.int64(24000 - rate))
    for inputs in ([], ["--inputs", "given.npz"]):
        code, printed = check(model, *swap(other, "Tanh", "set_inputs,swap_operator"), *flags, *inputs)
        assert code == 0, printed
        assert f"given 'rate' as the pipeline fixed it: {rate}" in printed
        assert check(model, *swap(taken, "Tanh", "set_inputs,swap_operator"), *flags, *inputs)[0] == Verdict.DIFFERENT


@pytest.mark.parametrize("name", ["x", "image"])
def test_a_file_may_have_a_renamed_input_under_either_name(check, name):
    np.savez("given.npz", z=weight(2, 4), **{name: weight(2, 4)})
    code, printed = check(CHAIN, "--passes=set_inputs", *settings("set_inputs.rename=x=image"), "--inputs=given.npz")
    assert code == 0, printed


@pytest.mark.parametrize(
    ("arrays", "verdict"),
    [({"x": -np.ones((2, 4), np.float32)}, Verdict.SAME), ({"a": -np.ones((2, 4), np.float32)}, Verdict.DIFFERENT)],
)
def test_a_file_may_have_the_inputs_of_the_whole_or_of_the_part(check, swap, arrays, verdict):
    np.savez("given.npz", **arrays)
    text = "g (float[n,4] x) => (float[n,4] y) { a = Abs(x)  y = Identity(a) }"
    flags = swap("Identity", "Relu", "extract,swap_operator")
    assert check(text, *flags, *settings("extract.inputs=a"), "--inputs=given.npz")[0] == verdict


def test_a_part_is_checked_though_the_rest_does_not_run(check, swap):
    text = """<ir_version: 8, opset_import: ["": 13, "vendor": 1]>
        g (float[n] x) => (float[n] y) <float[n] a, float[n] e> {
            a = vendor.Decode(x)  e = Erf(a)  y = vendor.Draw(e) }"""
    flags = ["--trust-value-info", *settings("extract.inputs=a", "extract.outputs=e")]
    code, printed = check(text, "--passes=extract", *flags)
    assert code == 0, printed
    assert check(text, *swap("Erf", "Tanh", "extract,swap_operator"), *flags)[0] == Verdict.DIFFERENT


def test_a_cut_model_may_have_external_data_and_subgraphs_that_capture(check):
    text = """g (float[512] x, bool c) => (float[512] y) { a = Abs(x)  m = Mul(a, w)
        b = If(c) <then_branch = t () => (float[512] t) { t = Erf(m) },
                   else_branch = e () => (float[512] e) { e = Sin(a) }>
        y = Neg(b) }"""
    model = parse(text, w=weight(512))
    onnx.external_data_helper.convert_model_to_external_data(model, location="weights")
    flags = settings("extract.inputs=a,c", "extract.outputs=b")
    code, printed = check(model, "--passes=extract", *flags, "--external-data=reuse", "-o", "part.onnx")
    assert code == 0, printed
    assert Path("part.onnx").stat().st_size < 2048


def test_a_cut_at_a_tensor_that_a_pass_made_is_not_checked(check):
    flags = settings("add_outputs.rename=e*=features", "extract.outputs=features")
    code, printed = check(CHAIN, "--passes=add_outputs,extract", *flags)
    assert code == Verdict.NOT_CHECKED, printed
    assert "cuts at 'features', which the model lacks" in printed
