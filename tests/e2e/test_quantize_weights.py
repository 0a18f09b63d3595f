"""quantize_weights beside onnxruntime's quantizer, and both precision passes on weights larger than their memory."""

import copy
import logging
import os
import resource

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantFormat
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

from harness import SANITIZED, evaluate, parse, weight


def product(numbers, opset=21):
    name = TensorProto.DataType.Name(helper.np_dtype_to_tensor_dtype(numbers.dtype)).lower()
    rows, columns = numbers.shape
    return parse(f"g ({name}[N,{rows}] x) => ({name}[N,{columns}] y) {{ y = MatMul(x, w) }}", opset, 10, w=numbers)


def awkward(rows, columns, dtype=np.float32):
    """With a column of zeros, one of a single sign, and one of ties."""
    numbers = np.random.default_rng(rows).standard_normal((rows, columns))
    numbers[:, 0], numbers[:, 1], numbers[:, 2] = 0, np.abs(numbers[:, 1]), np.round(4 * numbers[:, 2]) / 4
    return numbers.astype(dtype)


def quantized(host, model, **params):
    return host.run(model, [{"pass": "quantize_weights", "params": params}]).succeeded()


def by_onnxruntime(model, symmetric, **options):
    logging.getLogger(MatMulNBitsQuantizer.__module__).setLevel(logging.ERROR)
    tool = MatMulNBitsQuantizer(copy.deepcopy(model), is_symmetric=symmetric, **options)
    tool.process()
    return tool.model.model


def stored(model):
    return {tensor.name: (tensor.data_type, list(tensor.dims), tensor.raw_data) for tensor in model.graph.initializer}


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize(
    ("dtype", "bits", "block_size", "shape"),
    [
        (np.float32, 4, 32, (2051, 1100)),
        (np.float32, 4, 16, (1, 3)),
        (np.float32, 2, 16, (35, 7)),
        (np.float32, 2, 64, (258, 130)),
        (np.float32, 8, 256, (600, 129)),
        (np.float16, 4, 128, (1001, 131)),
        (np.float16, 8, 32, (64, 8)),
        (helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16), 4, 32, (97, 40)),
    ],
)
def test_the_bytes_are_onnxruntimes(host, dtype, bits, block_size, shape, symmetric):
    model, options = product(awkward(*shape, dtype)), {"bits": bits, "block_size": block_size}
    assert stored(quantized(host, model, symmetric=symmetric, **options)) == stored(
        by_onnxruntime(model, symmetric, **options)
    )


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("shape", [(1030, 1100), (35, 7), (96, 131)])
def test_the_standard_form_has_onnxruntimes_numbers(host, shape, dtype, symmetric):
    model = product(awkward(*shape, dtype))
    ours, theirs = (
        {tensor.name: numpy_helper.to_array(tensor).astype(np.float32) for tensor in result.graph.initializer}
        for result in (
            quantized(host, model, symmetric=symmetric, format="qdq"),
            by_onnxruntime(model, symmetric, block_size=32, quant_format=QuantFormat.QDQ),
        )
    )
    np.testing.assert_equal(ours, theirs)


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize(("form", "bits"), [("matmul_nbits", 4), ("qdq", 2), ("qdq", 4), ("qdq", 8)])
def test_each_weight_comes_back_within_a_step(host, form, bits, symmetric):
    numbers = weight(70, 133)
    after = quantized(host, product(numbers, 25), format=form, bits=bits, symmetric=symmetric)
    onnx.checker.check_model(after, full_check=True)
    restored = evaluate(after, {"x": np.eye(70, dtype=np.float32)})["y"]
    assert 0 < np.abs(restored - numbers).max() <= 2.001 / 2**bits


@pytest.mark.parametrize("form", ["matmul_nbits", "qdq"])
def test_a_chain_gives_the_bytes_of_its_folded_weight(host, form):
    numbers = weight(700, 900)
    model = parse(
        """g (float[N,900] x) => (float[N,700] y) <float gain = {0.75}> {
            t = Transpose(v) w = Mul(t, gain) y = MatMul(x, w)
        }""",
        21,
        10,
        v=numbers,
    )
    params = {"symmetric": False, "format": form}
    passes = ["fold_constants", "cleanup", "convert_precision", {"pass": "quantize_weights", "params": params}]
    expected = quantized(host, product((numbers.T * np.float32(0.75)).astype(np.float16)), **params)
    assert stored(host.run(model, passes).succeeded()) == stored(expected)


@pytest.mark.skipif(SANITIZED, reason="the sanitizer needs more address space")
@pytest.mark.parametrize("form", ["matmul_nbits", "qdq"])
def test_no_intermediate_is_held_or_spilled(host, tmp_path, form):
    """The weight has 272 MiB. The address space has little room beside it, and a file little beside the result."""
    rows, columns = 8192, 8704
    model = parse(
        f"""g (float[N,{columns}] x) => (float[N,{rows}] y) <float gain = {{0.75}}> {{
            t = Transpose(v) w = Mul(t, gain) y = MatMul(x, w)
        }}""",
        21,
        10,
    )
    tensor = model.graph.initializer.add(name="v", data_type=TensorProto.FLOAT, dims=[rows, columns])
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights")
    (tmp_path / "in.onnx").write_bytes(model.SerializeToString())
    with (tmp_path / "weights").open("wb") as file:
        file.truncate(4 * rows * columns)

    def limit():
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])  # each thread has a stack and buffers
        resource.setrlimit(resource.RLIMIT_AS, (4 * rows * columns + (64 << 20),) * 2)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40 << 20,) * 2)

    passes = ["fold_constants", "convert_precision", {"pass": "quantize_weights", "params": {"format": form}}]
    outcome = host.run(tmp_path / "in.onnx", passes, preexec_fn=limit)
    sizes = [len(tensor.raw_data) for tensor in outcome.succeeded().graph.initializer]
    assert sorted(sizes)[-2:] == [rows * columns // 16, rows * columns // 2]
    assert "warning" not in outcome.stderr


@pytest.mark.parametrize(
    ("product", "count"), [("MatMul(x, w)", 2), ("local.plain(x, w)", 2), ("local.nested(x, w, c)", 1)]
)
def test_onnxruntime_optimizes_a_dequantized_weight_in_a_subgraph(host, product, count):
    branches = (
        "If(c) <then_branch = a () => (float[2,32] r) {{ r = {} }}, else_branch = b () => (float[2,32] s) {{ s = {} }}>"
    )
    before = parse(
        f"""<ir_version: 10, opset_import: ["": 21, "local": 1]>
        g (float[2,32] x, bool c) => (float[2,32] y) {{ y = {branches.format(product, "MatMul(x, w)")} }}
        <domain: "local", opset_import: ["": 21]> plain (p, m) => (q) {{ q = MatMul(p, m) }}
        <domain: "local", opset_import: ["": 21]>
        nested (p, m, c) => (q) {{ q = {branches.format("MatMul(p, m)", "Neg(p)")} }}""",
        w=weight(32, 32),
    )
    outcome = host.run(before, ["quantize_weights"], "--set", "quantize_weights.format=qdq")
    assert len(outcome.remarks("applied")) == count
    session = onnxruntime.InferenceSession(outcome.output, providers=["CPUExecutionProvider"])
    for taken in (True, False):
        (actual,) = session.run(None, {"x": np.eye(2, 32, dtype=np.float32), "c": np.array(taken)})
        np.testing.assert_allclose(actual, weight(32, 32)[:2], atol=np.abs(weight(32, 32)).max() / 7)
