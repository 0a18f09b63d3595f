"""matmul_reshape, matmul_gemm and fuse_gemm_bias keep a model's outputs."""

import itertools

import numpy as np
import onnx
import pytest

from harness import assert_same_outputs, op_counts, parse, weight

ALL = ["fold_constants", "matmul_reshape", "matmul_gemm", "fuse_gemm_bias", "cleanup"]
MLP = """g (float[{0},4] x) => (float[{0},3] y) {{
    a = MatMul(x, up)  b = Add(bias, a)  c = Relu(b)  y = MatMul(c, down)
}}"""


def mlp(leading, opset):
    return parse(MLP.format(leading), opset, up=weight(4, 8), bias=weight(8), down=weight(8, 3))


def stored(model):
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


@pytest.mark.parametrize("opset", [7, 9, 11, 13, 14, 17])
@pytest.mark.parametrize("leading", ["2,5", "N,5", "2,S", "N,S", "N,2,S"])
def test_reshaping_keeps_outputs_and_empty_tensors(host, opset, leading):
    before = mlp(leading, opset)
    inner_may_be_empty = opset >= 14 or "N" not in leading
    for passes in (["matmul_reshape"], ALL):
        after = host.run(before, passes).succeeded()
        for batch, sequence in itertools.product([0, 2], [0, 1, 5] if inner_may_be_empty else [1, 5]):
            assert_same_outputs(before, after, N=batch, S=sequence)


@pytest.mark.parametrize(("leading", "opset"), [("0,5", 13), ("2,0", 13), ("0,0", 13), ("0,0", 14), ("0,S", 13)])
def test_a_static_zero_is_kept(host, leading, opset):
    before = mlp(leading, opset)
    assert_same_outputs(before, host.run(before, ALL).succeeded())


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(("inner", "columns"), [(3, 5), (67, 131), (1024, 2051), (0, 3), (3, 0)])
def test_the_stored_weight_is_the_exact_transposition(host, dtype, inner, columns):
    element = {2: "float16", 4: "float", 8: "double"}[np.dtype(dtype).itemsize]
    matrix = weight(inner, columns, dtype=dtype)
    before = parse(f"g ({element}[2,{inner}] x) => ({element}[2,{columns}] y) {{ y = MatMul(x, w) }}", w=matrix)
    after = host.run(before, ["matmul_gemm"]).succeeded()
    onnx.checker.check_model(after, full_check=True)
    assert "w" not in stored(after)
    np.testing.assert_array_equal(stored(after)["w_transposed"], matrix.T, strict=True)


def test_a_transposition_of_a_transposition(host):
    matrix = weight(1500, 1100)
    before = parse("g (float[2,1100] x) => (float[2,1500] y) { t = Transpose(w)  y = MatMul(x, t) }", w=matrix)
    after = host.run(before, ALL).succeeded()
    assert op_counts(after) == {"Gemm": 1}
    np.testing.assert_array_equal(stored(after)[after.graph.node[0].input[1]], matrix)


def test_a_sparse_weight(host):
    before = parse("g (float[2,4] x) => (float[2,3] y) { w = Constant()  y = MatMul(x, w) }")
    values, indices = (onnx.numpy_helper.from_array(array) for array in (weight(3), np.array([1, 5, 10])))
    sparse = onnx.helper.make_sparse_tensor(values, indices, [4, 3])
    before.graph.node[0].attribute.append(onnx.helper.make_attribute("sparse_value", sparse))
    after = host.run(before, ALL).succeeded()
    assert op_counts(after) == {"Gemm": 1}
    assert_same_outputs(before, after)


@pytest.mark.parametrize("target", [(6, 4), (2, 3, 4), (6, 2, 2), (4, 6), (24,), (1, 24, 1)])
def test_every_bias_that_broadcasts_keeps_the_outputs(host, target):
    """One model holds a Gemm for each bias: every choice of dimensions left at 1, at every rank."""
    choices = [{1, size} for size in (1, *target)]
    shapes = sorted({shape[cut:] for shape in itertools.product(*choices) for cut in range(len(choices) + 1)})
    outputs = ", ".join(f"float[{','.join('?' * max(len(s), len(target)))}] y{i}" for i, s in enumerate(shapes))
    nodes = "".join(
        f"p{i} = Gemm<alpha = 2.0, beta = 3.0>(x, w, zero)  r{i} = Reshape(p{i}, s)  y{i} = Add(r{i}, b{i})\n"
        for i in range(len(shapes))
    )
    arrays = {f"b{i}": weight(*shape) for i, shape in enumerate(shapes)}
    arrays |= {"w": weight(2, 4), "zero": np.zeros(1, np.float32), "s": np.array(target)}
    before = parse(f"g (float[6,2] x) => ({outputs}) {{ {nodes} }}", **arrays)
    after = host.run(before, ["fuse_gemm_bias"]).succeeded()
    assert 0 < op_counts(after)["Add"] < len(shapes)
    assert_same_outputs(before, after)
