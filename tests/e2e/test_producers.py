"""What a chain of producers costs while a model is written. tests/plugin/test_producers.c checks the odd cases."""

import os
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from harness import assert_same_outputs, op_counts, parse, weight
from sdk_support import EXAMPLES

WEIGHT = np.arange(2048 * 4096, dtype=np.float32)  # 32 MiB
CORES = sorted(os.sched_getaffinity(0))[:2]


@pytest.fixture
def run_chain(host, build_plugin, tmp_path):
    plugin = build_plugin(Path(__file__).parent / "plugins/chain.c", "chain", "-O2", "-pthread")

    def run(steps, shape, cores=CORES):
        """Checks the result, and returns a row of bytes, thread and shared KiB for each element-wise call."""
        model = parse("g () => (int64 y) { y = Size(w) }", w=WEIGHT.reshape(shape))
        onnx.save(model, tmp_path / "in.onnx", save_as_external_data=True, location=f"{steps}{len(cores)}.data")
        arguments = ["--load", plugin, "--passes", "chain", "in.onnx", "-o", "out.onnx"]
        outcome = host.call(*arguments, env={"STEPS": steps}, preexec_fn=lambda: os.sched_setaffinity(0, cores))
        assert outcome.code == 0, outcome.stderr[-1000:]
        expected = WEIGHT.reshape(shape) + steps.count("E")
        [result] = onnx.load(tmp_path / "out.onnx").graph.initializer
        assert np.array_equal(numpy_helper.to_array(result), expected.T if steps.count("T") % 2 else expected)
        return np.array(re.findall(r"^made (\d+) (\d+) (\d+)$", outcome.stderr, re.MULTILINE), np.int64)

    return run


@pytest.mark.parametrize(
    ("steps", "shape"),
    [("TEE", (2048, 4096)), ("ETE", (2048, 4096)), ("EET", (2048, 4096)), ("TET", (2048, 4096)), ("EE", (1, -1))],
)
def test_chain_makes_each_byte_once_and_holds_no_intermediate(run_chain, steps, shape):
    calls = run_chain(steps, shape)
    assert calls[:, 0].sum() == steps.count("E") * WEIGHT.nbytes
    assert calls[:, 0].max() <= 2 << 20
    assert calls[:, 2].max() * 1024 < WEIGHT.nbytes / 3


def test_one_core_makes_every_block_on_the_writers_thread(run_chain):
    assert len(set(run_chain("ET", (2048, 4096), CORES[:1])[:, 1])) == 1


def test_transpose_and_matmul_through_rocm_leave_the_weight_in_its_file(host, tmp_path):
    before = parse("g (float[2,48] x) => (float[2,64] y) { t = Transpose(w) y = MatMul(x, t) }", w=weight(64, 48))
    onnx.save(before, tmp_path / "in.onnx", save_as_external_data=True, location="in.data")
    outcome = host.call("--pipeline", "rocm", "in.onnx", "-o", "out.onnx", "--external-data", "reuse")
    assert outcome.code == 0, outcome.stderr
    assert [path.name for path in tmp_path.glob("*.data")] == ["in.data"]
    assert (tmp_path / "out.onnx").stat().st_size < 1024
    after = onnx.load(tmp_path / "out.onnx")
    assert op_counts(after) == {"Gemm": 1}
    assert_same_outputs(onnx.load(tmp_path / "in.onnx"), after)


def test_example_flushes_denormals_before_a_bundled_transposition(host, build_plugin):
    plugin = build_plugin(EXAMPLES / "flush_denormals/flush_denormals.c", "flush_denormals")
    normal = weight(300, 200)
    normal[::3, ::7] = 0
    denormal = np.where(normal == 0, np.float32(-1e-40), normal)
    model = parse("g (float[2,300] x) => (float[2,200] y) { y = MatMul(x, w) }", w=denormal)
    after = host.run(model, ["flush_denormals", "matmul_gemm"], "--load", plugin).succeeded()
    stored = {tensor.name: tensor.raw_data for tensor in after.graph.initializer}
    assert stored["w_transposed"] == normal.T.tobytes()
