"""After cpu_int8, onnxruntime's quantize_dynamic corrupts no weight that a Gemm shares."""

import numpy as np
import pytest
from onnxruntime.quantization import quantize_dynamic

from harness import assert_same_outputs, evaluate, parse, random_feeds, weight

GEMM = "Gemm<transB = 1>"


def model(nodes, inputs=""):
    return parse(f"g (float[32,32] x{inputs}) => (float[32,32] y) {{ {nodes} }}", w=weight(32, 32) / 4)


@pytest.mark.parametrize(
    ("nodes", "weights"),
    [
        (f"a = Identity(w)  b = Identity(w)  h = {GEMM}(x, a)  y = {GEMM}(h, b)", 1),
        (f"a = Cast<to = 1>(w)  h = {GEMM}(x, a)  y = MatMul(h, w)", 2),
        (f"h = {GEMM}(x, w)  y = {GEMM}(h, w)", 1),
        (f"h = {GEMM}(x, w)  y = Add(h, w)", 2),
    ],
)
def test_the_quantized_model_is_close(host, nodes, weights):
    before = model(nodes)
    outcome = host.run(before, "cpu_int8")
    after = outcome.succeeded()
    assert_same_outputs(before, after)
    assert len(after.graph.initializer) == weights
    assert host.run(after, "cpu_int8").succeeded() == after
    quantize_dynamic(outcome.output, host.folder / "int8.onnx", reduce_range=True)
    feeds = random_feeds(before)
    np.testing.assert_allclose(evaluate(host.folder / "int8.onnx", feeds)["y"], evaluate(before, feeds)["y"], atol=0.1)
