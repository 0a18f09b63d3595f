"""The pipelines that ship, each on a small attention block, and rocm on graphs that invite quadratic time."""

import numpy as np
import onnx
import pytest
from onnx import helper

from harness import PIPELINES, assert_same_outputs, op_counts, parse, shape_of, weight

TARGETS = ["rocm", "tensorrt", "openvino_npu", "qnn", "qnn_int8", "cpu_int8"]
FIXED = ["--set", "set_shapes.dims=batch=1,sequence=5"]


def pipeline(name):
    return PIPELINES / f"{name}.json"


def block():
    text = """g (float[batch,sequence,8] x, float[batch,sequence,sequence] mask) => (float[batch,sequence,8] y) {
        [query] p = MatMul(x, wq)  [query_bias] q = Add(bq, p)
        t = Transpose<perm = [0, 2, 1]>(x)  s = MatMul(q, t)  [masked] m = Add(s, mask)  a = Softmax<axis = 2>(m)
        c = MatMul(a, x)  dims = Shape(x)  r = Reshape(c, dims)
        [out] o = MatMul(r, wo)  [out_bias] b = Add(o, bo)  [residual] y = Add(b, x)
    }"""
    return parse(text, 11, wq=weight(8, 8), bq=weight(8), wo=weight(8, 8, seed=1), bo=weight(8, seed=1))


@pytest.mark.parametrize("target", TARGETS)
def test_each_target_takes_shapes_and_outputs(host, target):
    before = block()
    after = host.run(before, pipeline(target), *FIXED, "--set", "add_outputs.names=p,r").succeeded()
    assert [shape_of(after, value.name) for value in after.graph.output] == [[1, 5, 8]] * 3
    assert op_counts(after)["Shape"] == 0
    assert op_counts(after)["Gemm"] == (2 if target == "rocm" else 0)
    before.graph.output.extend(after.graph.output[1:])
    assert_same_outputs(before, after, batch=1, sequence=5)
    assert host.run(after, pipeline(target)).succeeded() == after


@pytest.mark.parametrize("target", ["rocm", "qnn", "cpu_int8"])
def test_a_flattened_softmax_of_fixed_size_leaves_no_shape(host, target):
    before = parse("g (float[batch,3,sequence] x) => (float[batch,3,sequence] y) { y = Softmax(x) }", 11)
    after = host.run(before, pipeline(target), *FIXED).succeeded()
    assert op_counts(after) == {"Flatten": 1, "Softmax": 1, "Reshape": 1}
    assert_same_outputs(before, after, batch=1, sequence=5)


def test_rows_that_are_static_before_a_reshape_make_a_gemm(host):
    text = """g (float[6,4] x, float[N,S] like) => (float[N,S,3] y) <int64[1] inner = {4}> {
        dims = Shape(like)  target = Concat<axis = 0>(dims, inner)  r = Reshape(x, target)  y = MatMul(r, w)
    }"""
    before = parse(text, w=weight(4, 3))
    after = host.run(before, pipeline("rocm")).succeeded()
    assert op_counts(after)["Gemm"] == 1
    assert_same_outputs(before, after, N=2, S=3)
    assert host.run(after, pipeline("rocm")).succeeded() == after


@pytest.mark.parametrize("target", ["rocm", "tensorrt", "cpu_int8"])
def test_a_dynamic_model_stays_dynamic(host, target):
    after = host.run(block(), pipeline(target)).succeeded()
    for batch, sequence in [(1, 1), (2, 7)]:
        assert_same_outputs(block(), after, batch=batch, sequence=sequence)


@pytest.mark.parametrize("target", ["openvino_npu", "qnn"])
def test_an_npu_asks_for_static_shapes(host, target):
    host.run(block(), pipeline(target)).failed(1, "--set set_shapes.dims=", "sequence")


@pytest.mark.parametrize("flags", [[], FIXED])
def test_rocm_keeps_the_same_adds_in_float_with_or_without_gemms(host, flags):
    outcome = host.run(block(), pipeline("rocm"), *flags)
    assert op_counts(outcome.succeeded())["Add"] == (2 if flags else 4)
    assert outcome.side_file(".quant.json") == {"nodes_to_exclude": ["masked", "residual"]}


def cluttered():
    """Equal nodes, an idle one, three products that `simplify` joins, and a GELU."""
    text = """g (float[40,8] x) => (float[40,8] y) <float one = {1}, float half = {0.5}, float root = {1.41421356}> {
        a = Tanh(x)  b = Tanh(x)  c = Mul(b, one)  s = Add(a, c)
        pq = MatMul(s, wq)  q = Add(pq, bq)  pk = MatMul(s, wk)  k = Add(pk, bk)  pv = MatMul(s, wv)  v = Add(pv, bv)
        u = Max(q, k, v)
        [gelu_div] d = Div(u, root)  [gelu_erf] e = Erf(d)  [gelu_add] f = Add(e, one)  [gelu_mul] m = Mul(u, f)
        [gelu_half] y = Mul(m, half)
    }"""
    weights = {f"w{key}": weight(8, 8, seed=seed) for seed, key in enumerate("qkv")}
    return parse(text, 17, **weights, **{f"b{key}": weight(8, seed=seed) for seed, key in enumerate("qkv")})


@pytest.mark.parametrize("target", TARGETS)
def test_each_target_simplifies_and_keeps_its_matmuls(host, target):
    after = host.run(cluttered(), pipeline(target)).succeeded()
    gelu = {"Add": 4, "Gelu": 1} if target.startswith("qnn") else {"Add": 5, "Div": 1, "Erf": 1, "Mul": 2}
    assert op_counts(after) == {"Tanh": 1, "MatMul": 3, "Max": 1, **gelu}
    assert_same_outputs(cluttered(), after)
    again = host.run(after, pipeline(target))
    assert again.succeeded() == after


@pytest.mark.parametrize("target", TARGETS)
def test_a_bare_name_means_the_targets_own_run(host, target):
    outcome = host.run(cluttered(), pipeline(target), "--stop-after", "fold_constants")
    assert op_counts(outcome.succeeded())["Tanh"] == 2
    outcome = host.run(cluttered(), pipeline(target), "--stop-after", "cleanup")
    assert op_counts(outcome.succeeded())["Tanh"] == 1
    assert (outcome.report["passes"][-1]["pass"], outcome.report["passes"][-1]["id"]) == ("cleanup", None)


@pytest.mark.parametrize(("opset", "operators"), [(17, {"Div", "Erf", "Add", "Mul"}), (20, {"Gelu"})])
def test_cpu_int8_keeps_a_gelu_in_float_fused_or_not(host, opset, operators):
    before = cluttered()
    before.opset_import[0].version = opset
    outcome = host.run(before, pipeline("cpu_int8"))
    names = outcome.side_file(".quant.json")["nodes_to_exclude"]
    assert {node.op_type for node in outcome.succeeded().graph.node if node.name in names} == operators
    assert len(names) == (1 if opset == 20 else 5)


@pytest.mark.parametrize("layers", [12, 32])
def test_sdxl_clip_exposes_the_penultimate_layer(host, layers):
    nodes, value = [], "x"
    for layer in range(layers):
        for part in ("layer_norm1/Add_1", "self_attn/Add_1", "Add", "layer_norm2/Add_1", "Add_1"):
            name = f"/text_model/encoder/layers.{layer}/{part}"
            nodes.append(f'["{name}"] "{name}_output_0" = Add("{value}", x)')
            value = f"{name}_output_0"
    before = parse(f'g (float[1,77,4] x) => (float[1,77,4] y) {{ {" ".join(nodes)}  y = Relu("{value}") }}')
    after = host.run(before, pipeline("sdxl_clip")).succeeded()
    assert [value.name for value in after.graph.output] == ["y", "hidden_states"]
    [producer] = [node.name for node in after.graph.node if node.output[0] == "hidden_states"]
    assert producer == f"/text_model/encoder/layers.{layers - 2}/Add_1"
    assert host.run(after, pipeline("sdxl_clip")).succeeded() == after


def wide(count):
    """One weight, transposed anew for each MatMul, and one Concat of all the results."""
    for index in range(count):
        yield helper.make_node("Transpose", ["w"], [f"t{index}"])
        yield helper.make_node("MatMul", ["x", f"t{index}"], [f"v{index}"])
    yield helper.make_node("Concat", [f"v{index}" for index in range(count)], ["y"], axis=0)


def chain(count, source, *steps):
    for index in range(count):
        operator, *operands = steps[index % len(steps)]
        yield helper.make_node(operator, [source, *operands], [f"v{index}"])
        source = f"v{index}"
    yield helper.make_node("Sum", [source], ["y"])


@pytest.mark.parametrize(
    ("nodes", "most_left"),
    [
        (wide, 40_002),
        (lambda count: chain(count, "x", ("Identity",), ("Reshape", "flat"), ("Reshape", "back")), 2),
        (lambda count: chain(count, "x", ("Reshape", "flat"), ("Relu",), ("Reshape", "back"), ("Neg",)), 10_002),
        (lambda count: chain(count, "w", ("Transpose",)), 1),
    ],
    ids=["wide", "reshapes", "pairs", "transposes"],
)
def test_rocm_on_long_and_wide_graphs(host, nodes, most_left):
    before = parse(
        "g (float[1,2,32] x) => (float[] y) {}", w=weight(32, 32), flat=np.array([2, 32]), back=np.array([1, 2, 32])
    )
    before.graph.node.extend(nodes(20_000))
    source, result = host.folder / "in.onnx", host.folder / "out.onnx"
    onnx.save(before, source)
    host.call("--pipeline", pipeline("rocm"), source, "-o", result).succeeded()
    after = onnx.load(result)
    assert len(after.graph.node) <= most_left
    assert sum(len(tensor.raw_data) > 1024 for tensor in after.graph.initializer) <= 1
