"""--info: its facts, its size, and the flags that it ends with."""

import json
import shlex

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from harness import parse, weight

LAYER = """g (float[batch,8] x, int64[?,2] ids) => (float[batch,4] y) {
    k = Constant<value = int64[3] {1, 2, 3}>()
    h = MatMul(x, w)
    same = Identity(h)
    y = Add(same, b)
}"""


def layer():
    return parse(LAYER, w=weight(8, 4), b=weight(4))


def describe(host, model, *flags):
    """The lines of the screen, and the report."""
    onnx.save(model, host.folder / "in.onnx")
    outcome = host.call("--info", "in.onnx", "--report", "report.json", *flags)
    assert outcome.code == 0, outcome.stderr
    return outcome.stdout.decode().splitlines(), json.loads((host.folder / "report.json").read_text())


def closing_flags(lines):
    return shlex.split(" ".join(line.rstrip("\\") for line in lines if line.startswith("  --set")))


def test_screen_and_report_have_the_facts(host):
    lines, report = describe(host, layer())
    screen = " ".join(" ".join(lines).split())
    for fact in ["ai.onnx 13", "x float[batch,8]", "1 MatMul", "144 bytes float, 36 elements in 2 tensors", "32*batch"]:
        assert fact in screen
    assert closing_flags(lines[-2:]) == ["--set", "set_shapes.dims=batch=1", "--set", "set_shapes.inputs=ids=1x2"]
    facts = report["info"]["before"]
    assert (report["version"], report["written"], report["info"]["after"]) == (1, [], None)
    assert [value["shape"] for value in facts["inputs"]] == [["batch", 8], [None, 2]]
    assert facts["weights"]["int64"] == {"tensors": 1, "elements": 3, "bytes": 24}
    assert [(tensor["name"], tensor["bytes"]) for tensor in facts["largest_weights"]] == [
        ("w", 128),
        ("k", 24),
        ("b", 16),
    ]
    assert facts["set_shapes"] == {"dims": {"batch": 1}, "inputs": {"ids": "1x2"}}


def test_passes_give_both_sides_and_the_same_model_as_without(host):
    flags = ["--pipeline", "simplify", "--set", "set_shapes.dims=batch=5"]
    lines, report = describe(host, layer(), *flags, "-o", "out.onnx")
    assert [side.split()[-1] for side in next(line for line in lines if line.startswith("nodes")).split("|")] == [
        "4",
        "1",
    ]
    assert report["info"]["after"]["multiply_adds"]["fixed"] == 160
    assert lines[-1] == "  --set set_shapes.inputs+=ids=1x2"
    assert (host.folder / "out.onnx").read_bytes() == host.call("in.onnx", *flags).stdout


def test_only_a_named_output_is_written(host):
    (host.folder / "p.json").write_text('{"passes": ["cleanup"], "output": "own.onnx"}')
    describe(host, layer(), "--pipeline", "p.json")
    assert not (host.folder / "own.onnx").exists()
    host.call("--info", "in.onnx", "-o", "-").failed(2, "cannot both go to standard output")
    host.call("--info", "in.onnx", "--print").failed(2, "exclude each other")
    assert json.loads(host.call("--info", "in.onnx", "--report", "-").stdout)["info"]["before"]["nodes"] == 4


# fmt: off
COSTS = {
    "(float[2,3,4] a, float[4,5] b) => (y) { y = MatMul(a, b) }": 2 * 3 * 4 * 5,
    "(float[3,4] a, float[4] b) => (y) { y = MatMul(a, b) }": 3 * 4,
    "(float[4,3] a, float[5,4] b) => (y) { y = Gemm<transA = 1, transB = 1>(a, b) }": 3 * 4 * 5,
    "(float[1,6,9,9] a, float[4,3,3,3] b) => (y) { y = Conv<group = 2, strides = [2, 2]>(a, b) }": 4 * 16 * 27,
    "(float[1,6,5] a, float[6,2,3] b) => (y) { y = ConvTranspose<strides = [2]>(a, b) }": 30 * 6,
    "(float[7,2,3] a, float[1,16,3] w, float[1,16,4] r) => (y) { y = LSTM<hidden_size = 4>(a, w, r) }": 14 * 16 * 7,
    "(float[1,2,3,4] q, float[1,2,5,4] k, float[1,2,5,6] v) => (y) { y = Attention(q, k, v) }": 2 * 3 * 5 * (4 + 6),
    '(float[2,3,7] a, float[2,5,7] b) => (y) { y = Einsum<equation = "...id, ...jd -> ...ij">(a, b) }': 2 * 3 * 5 * 7,
    '(float[7,3] a, float[7,5] b) => (y) { y = Einsum<equation = "ki,kj">(a, b) }': 3 * 5 * 7,
    """(bool c, float[2,2] a) => (y) { y = If(c) <then_branch = t () => (p) { p = MatMul(a, a) },
        else_branch = e () => (q) { h = MatMul(a, a)  q = MatMul(h, a) }> }""": 16,
}
# fmt: on


@pytest.mark.parametrize("text", COSTS, ids=range(len(COSTS)))
def test_multiply_adds(host, text):
    cost = describe(host, parse(f"g {text}", 23, 10))[1]["info"]["before"]["multiply_adds"]
    assert cost == {"fixed": COSTS[text], "dynamic_nodes": 0, "uncounted_nodes": 0, "formula": None}


def test_what_cannot_be_counted_is_said(host):
    text = """<ir_version: 8, opset_import: ["": 18, "local": 1]>
    g (float[2,2] x) => (float[2,2] y) { a = local.Square(x)  b = local.Flip(a)  y = local.Mystery(b) }
    <domain: "local", opset_import: ["": 18]> Square (x) => (y) { y = MatMul(x, x) }
    <domain: "local", opset_import: ["": 18]> Flip (x) => (y) { y = Neg(x) }"""
    lines, report = describe(host, parse(text), "--passes", "inline_functions")
    costs = [report["info"][side]["multiply_adds"] for side in ("before", "after")]
    assert [(cost["fixed"], cost["uncounted_nodes"]) for cost in costs] == [(0, 2), (8, 1)]
    assert "not counting 2" in "".join(lines)


def model_with_inputs(shapes):
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]
    return helper.make_model(helper.make_graph([], "g", inputs, inputs), opset_imports=[helper.make_opsetid("", 18)])


@pytest.mark.parametrize(
    "shapes",
    [
        {"x": ["batch", "past"], "mask": ["batch", "past + new"], "ids": ["new"]},
        {"x": ["None", "None", -1], "y": None},
        {"it's, $(x)": [None], "x": ["a=b", "höhe"]},
    ],
)
def test_closing_flags_make_every_input_static(host, shapes):
    lines, _ = describe(host, model_with_inputs(shapes))
    assert lines[-1].startswith("  --set")
    lines, _ = describe(host, model_with_inputs(shapes), "--passes", "set_shapes", *closing_flags(lines))
    assert lines[-1] == "No input has a dimension to fix."


def is_mended_by_its_flags(host, model, *flags):
    lines, _ = describe(host, model, *flags)
    lines, _ = describe(host, model, *flags, *closing_flags(lines))
    return lines[-1] == "No input has a dimension to fix."


def test_closing_flags_keep_the_sizes_of_a_pipeline_file(host):
    (host.folder / "p.json").write_text('{"passes": [{"pass": "set_shapes", "params": {"dims": {"k": 3}}}]}')
    assert is_mended_by_its_flags(host, model_with_inputs({"x": ["n", "k"]}), "--pipeline", "p.json")


def test_closing_flags_reach_into_sequences_and_agree_with_defaults(host):
    text = "g (seq(float[n,4]) s, float[k] x, float[k] w) => (float[k] y) { y = Add(x, w) }"
    model = parse(text, w=weight(3))
    assert closing_flags(describe(host, model)[0]) == ["--set", "set_shapes.dims=n=1,k=3"]
    assert is_mended_by_its_flags(host, model, "--passes", "set_shapes")


def test_verbose_lists_the_flags_that_have_no_room(host):
    model = model_with_inputs({f"cache.{index}": [None, 8] for index in range(300)})
    assert "add -v" in "".join(describe(host, model)[0])
    assert is_mended_by_its_flags(host, model, "-v", "--passes", "set_shapes")


def test_flags_for_a_new_input_are_for_a_second_command(host):
    lines, _ = describe(host, layer(), "--passes", "set_inputs", "--set", "set_inputs.rename=ids=new", "-o", "out.onnx")
    assert "on the result" in lines[-3]
    outcome = host.call("--info", "out.onnx", "--passes", "set_shapes", *closing_flags(lines))
    assert outcome.stdout.endswith(b"No input has a dimension to fix.\n")


def test_info_alone_writes_the_model_as_it_was(host):
    describe(host, parse("g (float[2] x) => (y) { y = Relu(x) }"), "-o", "out.onnx")
    assert (host.folder / "out.onnx").read_bytes() == host.call("in.onnx").stdout


def test_example_lengths_of_a_decoder_add_up(host):
    model = model_with_inputs({"ids": [1, "new"], "mask": [1, "total_length"], "key": [1, 2, "past_length", 8]})
    sizes = describe(host, model)[1]["info"]["before"]["set_shapes"]["dims"]
    assert sizes["past_length"] + sizes["new"] == sizes["total_length"]


@pytest.mark.parametrize(("flags", "width"), [([], 100), (["--passes", "set_shapes"], 120)])
def test_any_model_fits_a_screen(host, flags, width):
    long = "\x1b[2J\n" + "név" * 70
    model = model_with_inputs({f"{long}{index}": [f"size{index}"] * (index % 50 + 1) for index in range(300)})
    model.producer_name = long
    for index in range(200):
        model.opset_import.append(helper.make_opsetid(f"{long}{index}", 1))
        model.graph.node.append(helper.make_node(f"Op{index}", [], [f"t{index}"], domain=f"{long}{index}"))
        array = np.zeros([1] * 30, ["f2", "f4", "f8", "i1", "i4", "u1"][index % 6])
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, f"w{long}{index}"))
    lines, report = describe(host, model, *flags)
    assert len(lines) <= 40
    assert max(map(len, lines)) <= width
    assert all(line.isprintable() for line in lines)
    assert len(report["info"]["before"]["set_shapes"]["dims"]) == 300
