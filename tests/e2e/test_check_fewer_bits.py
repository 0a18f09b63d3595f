"""onnxhost-check on pipelines with convert_precision or quantize_weights."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.reference import ReferenceEvaluator

from harness import parse, weight
from onnxhost.check import Verdict

# With inputs near 7, `e` passes 65504, which no look at the graph alone can tell.
GROWTH = """k = Constant <value = float {6000}> ()
    [grow] e = Mul(d, k)  [turn] t = Neg(e)  [back] u = Neg(t)  [shrink] l = Div(u, k)"""
AROUND = "g (float[2,8] x) => (float[2,8] y) {{ [double] d = Add(x, x)  {}  [last] y = Sqrt(l) }}"
FUNCTION = f'<domain: "local", opset_import: ["": 17]> F (d) => (l) {{ {GROWTH} }}'
OVERFLOWING = {
    "graph": AROUND.format(GROWTH),
    "no names": re.sub(r"\[[a-z]+\] ", "", AROUND.format(GROWTH)),
    "numbers": re.sub(r"\[(grow|turn|back|shrink)\]", lambda name: f'["{ord(name[1][0])}"]', AROUND.format(GROWTH)),
    "odd names": AROUND.format(GROWTH).replace("[turn]", '["a, [b]* \'c"]').replace("[back]", '["[back]"]'),
    "branch": AROUND.format(
        f"""l = If(yes) <then_branch = t () => (float[2,8] r) {{ {GROWTH.replace("l =", "r =")} }},
                         else_branch = e () => (float[2,8] r) {{ r = Neg(d) }}>"""
    ),
    "mapped": AROUND.format(
        f"""rows = SplitToSequence(d)
            mapped = SequenceMap(rows) <body = b (float[1,8] v) => (float[1,8] r) {{
                {GROWTH.replace("l =", "r =").replace("(d,", "(v,")} }}>
            l = ConcatFromSequence <axis = 0> (mapped)"""
    ),
    "function": AROUND.format("l = local.F(d)") + FUNCTION,
}


def model_of(text, **weights):
    return parse(f'<ir_version: 10, opset_import: ["": 17, "local": 1]> {text}', **weights)


def cure_in(printed):
    return shlex.split(re.search("this cures it: (.*)", printed)[1])


@pytest.mark.parametrize("place", OVERFLOWING)
def test_the_setting_that_is_printed_cures_an_overflow(check, place):
    model, x = model_of(OVERFLOWING[place], yes=np.array(True)), np.linspace(5, 7, 16, dtype=np.float32).reshape(2, 8)
    np.savez("given.npz", x=x)
    flags = ["--passes=convert_precision", "--inputs=given.npz"]
    code, printed = check(model, *flags)
    assert code == Verdict.DIFFERENT, printed
    first = {"no names": "e", "numbers": "103"}.get(place, "grow")
    assert f"the first node that overflows is '{first}' (Mul)" in printed

    code, printed = check(model, *flags, *cure_in(printed), "-o", "out.onnx")
    assert code == 0, printed
    result = onnx.load("out.onnx")
    assert "to: int = 10" in onnx.printer.to_text(result)
    np.testing.assert_allclose(ReferenceEvaluator(result).run(None, {"x": x})[0], np.sqrt(2 * x), atol=0.02)


def test_the_cure_names_the_run_and_keeps_its_own_list(check):
    passes = [{"pass": "convert_precision", "id": "half", "params": {"keep": ["last"]}}]
    Path("mine.json").write_text(json.dumps({"passes": passes}))
    np.savez("given.npz", x=np.full((2, 8), 7, np.float32))
    _, printed = check(model_of(OVERFLOWING["graph"]), "--pipeline=mine.json", "--inputs=given.npz")
    assert cure_in(printed) == ["--set", "half.keep=last,grow,turn,back,shrink"]


def test_an_output_that_overflows_has_no_cure_in_float16(check):
    np.savez("given.npz", x=np.full(4, 40000, np.float32))
    flags = ["--passes=convert_precision", "--set=convert_precision.keep_io=false", "--inputs=given.npz"]
    code, printed = check("g (float[4] x) => (float[4] y) { y = Add(x, x) }", *flags)
    assert code == Verdict.DIFFERENT, printed
    assert "set keep_io=true" in printed


# The residual connection leaves little of the first weight in the output.
def block():
    text = """g (float[n,64] x) => (float[n,64] y) {
        [up] h = MatMul(x, u)  a = Erf(h)  [down] d = Gemm <transB = 1> (a, v, bias)
        s = Mul(d, small)  y = Add(x, s) }"""
    v = np.roll(weight(64, 64), 5)
    return parse(text, opset=21, u=weight(64, 64), v=v, bias=weight(64) * 20, small=np.float32(0.01))


@pytest.mark.parametrize(
    ("passes", "settings", "formats"),
    [
        ("convert_precision", [], "0.03, with float16"),
        ("convert_precision", ["convert_precision.keep_io=false"], "0.03, with float16"),
        ("convert_precision", ["convert_precision.to=bfloat16"], "0.1, with bfloat16"),
        ("quantize_weights", ["quantize_weights.bits=8"], "0.05, with 8-bit weights"),
        ("quantize_weights", ["quantize_weights.format=qdq"], "0.4, with 4-bit weights"),
        ("convert_precision,quantize_weights", [], "0.43, with 4-bit weights and float16"),
        ("quantize_weights,convert_precision", [], "0.43, with 4-bit weights and float16"),
    ],
)
def test_the_tolerance_suits_the_bits_and_hides_no_other_fault(check, swap, passes, settings, formats):
    flags, model = [f"--set={setting}" for setting in settings], block()
    onnx.external_data_helper.convert_model_to_external_data(model, location="weights")
    code, printed = check(model, "--passes", passes, *flags)
    assert code == 0, printed
    assert f"within {formats}" in printed
    assert ("on their own: 2 of 2" in printed) == ("quantize" in passes)
    code, printed = check(block(), *swap("Erf", "Tanh", f"swap_operator,{passes}"), *flags)
    assert code == Verdict.DIFFERENT, printed
    assert "at fault is 'swap_operator'" in printed


@pytest.mark.parametrize("passes", ["convert_precision,quantize_weights", "quantize_weights,convert_precision"])
def test_the_tolerance_of_4_bits_hides_no_loss_in_float16(check, passes):
    np.savez("given.npz", x=weight(4, 64), offset=np.full((4, 64), 1024, np.float32))
    text = """g (float[4,64] x, float[4,64] offset) => (float[4,64] y) {
        m = MatMul(x, w)  up = Add(m, offset)  y = Sub(up, offset) }"""
    w = weight(64, 64)
    w *= 2 / (weight(4, 64) @ w).std()  # and float16 has steps of 0.5 and 1 near the offset
    code, printed = check(parse(text, opset=21, w=w), "--passes", passes, "--inputs=given.npz")
    assert code == Verdict.DIFFERENT, printed
    assert "DIFFERENT in float16: the first pass at fault is 'convert_precision'" in printed


def test_the_error_and_the_cosine_are_those_of_the_whole_output(check):
    x, w = weight(4, 64), weight(64, 32)
    np.savez("given.npz", x=x)
    model = parse("g (float[4,64] x) => (float[4,32] y) { y = MatMul(x, w) }", w=w)
    _, printed = check(model, "--passes=quantize_weights", "--inputs=given.npz", "-o", "out.onnx")
    old, new = (x @ w).ravel(), onnxruntime.InferenceSession("out.onnx").run(None, {"x": x})[0].ravel()
    error, cosine = map(float, re.search(r"y +error (\S+) +cosine (\S+)", printed).groups())
    assert error == pytest.approx(np.linalg.norm(new - old) / np.linalg.norm(old), rel=0.05)
    assert cosine == pytest.approx(old @ new / np.linalg.norm(old) / np.linalg.norm(new), abs=1e-5)


@pytest.mark.parametrize(
    ("form", "scales", "node"),
    [("matmul_nbits", "u_scales", "up_Q4"), ("matmul_nbits", "v_scales", "down_Q4"), ("qdq", "v_DQ_scales", "down")],
)
def test_a_wrong_weight_is_found_though_the_output_is_close(check, form, scales, node):
    assert check(block(), "--passes=quantize_weights", f"--set=quantize_weights.format={form}", "-o", "q.onnx")[0] == 0
    assert check(block(), "--against=q.onnx")[0] == 0
    result = onnx.load("q.onnx")
    tensor = next(each for each in result.graph.initializer if each.name.replace("_transposed", "") == scales)
    tensor.raw_data = np.roll(onnx.numpy_helper.to_array(tensor), 1).tobytes()
    onnx.save(result, "q.onnx")
    code, printed = check(block(), "--against=q.onnx")
    assert code == Verdict.DIFFERENT, printed
    assert f"the weight of '{node}' is wrong" in printed


def test_a_bias_that_rounds_the_product_away_makes_no_weight_wrong(check):
    model = parse(
        "g (float[4,64] x) => (float[4,32] y) { y = Gemm(x, w, b) }", w=weight(64, 32) / 100, b=weight(32) * 1e3
    )
    code, printed = check(model, "--passes=convert_precision,quantize_weights")
    assert code == 0, printed
    assert "on their own: 1 of 1" in printed


@pytest.mark.parametrize(
    ("later", "settings"),
    [
        ("extract", ["extract.outputs=a"]),
        ("extract", ["extract.inputs=a,x"]),
        ("set_inputs", ["set_inputs.values=offset=0.5", "convert_precision.keep_io=false"]),
    ],
)
def test_an_interface_that_is_edited_after_the_conversion_has_the_new_type(check, later, settings):
    text = "g (float[4,8] x, float offset) => (float[4,8] y) { s = Add(x, offset)  a = Tanh(s)  y = Mul(a, x) }"
    code, printed = check(text, f"--passes=convert_precision,{later}", *(f"--set={each}" for each in settings))
    assert code == 0, printed


def test_a_row_that_is_masked_throughout_is_told_how_to_stay_the_same(check):
    np.savez("given.npz", x=weight(2, 8) * 100, hidden=np.float32([[0], [1]]))
    text = """g (float[2,8] x, float[2,1] hidden) => (float[2,8] y) <float lowest = {-3.4e38}> {
        mask = Mul(hidden, lowest)  scores = Add(x, mask)  y = Softmax(scores) }"""
    flags = ["--passes=convert_precision", "--inputs=given.npz"]
    code, printed = check(text, *flags)
    assert code == Verdict.DIFFERENT, printed
    code, printed = check(text, *flags, *shlex.split(re.search("the difference goes with (.*)", printed)[1]))
    assert code == 0, printed


@pytest.mark.parametrize("cube", ["c = Pow(x, three)", "s = Mul(x, x)  c = Mul(s, x)"])
@pytest.mark.parametrize(("other", "code"), [("x", 0), ("c", Verdict.DIFFERENT)])
def test_a_cube_that_only_the_tanh_of_a_gelu_sees_may_overflow(check, cube, other, code):
    np.savez("given.npz", x=np.float32([-50, 0.5, 50]))
    text = f"""g (float[3] x) => (float[3] y) <float three = {{3}}, float k = {{0.044715}}> {{
        {cube}  m = Mul(c, k)  a = Add(x, m)  t = Tanh(a)  g = Sigmoid({other})  y = Mul(t, g) }}"""
    found, printed = check(text, "--passes=convert_precision", "--inputs=given.npz")
    assert found == code, printed
