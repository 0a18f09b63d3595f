"""The result gives what the original does when it is fed the values."""

import numpy as np
import onnx
import pytest

from harness import evaluate, parse

VALUES = [
    ("int64", "-9223372036854775807", np.array(-(2**63) + 1)),
    ("int64", "16e3", np.array(16000)),
    ("uint64[1]", "18446744073709551615", np.array([2**64 - 1], np.uint64)),
    ("int8[2,2]", "1,-2,3,-128", np.array([[1, -2], [3, -128]], np.int8)),
    ("bool[n]", "[True, 0]", np.array([True, False])),
    ("float16[2]", "[0.1,nan]", np.array([0.1, np.nan], np.float16)),
    ("double[n,m]", "[[0.1],[-inf]]", np.array([[0.1], [-np.inf]])),
    ("float[1,0,8]", "0", np.zeros((1, 0, 8), np.float32)),
    ("float[n]", "[]", np.zeros(0, np.float32)),
    ("float[700,1001]", "0.25", np.full((700, 1001), 0.25, np.float32)),
    ("string[1]", "en-GB", np.array(["en-GB"], object)),
]


@pytest.mark.parametrize(("declared", "text", "array"), VALUES, ids=[row[0] for row in VALUES])
def test_value_reaches_the_readers_exactly(host, declared, text, array):
    before = parse(f"g ({declared} x) => ({declared} y) {{ y = Identity(x) }}")
    flags = ["--passes", "set_inputs", "--set", f"set_inputs.values=x={text}"]
    after = host.run(before, None, *flags).succeeded()
    onnx.checker.check_model(after, full_check=True)
    assert not after.graph.input
    np.testing.assert_array_equal(evaluate(after, {})["y"], array, strict=True)
    assert not host.run(after, None, *flags).report["passes"][0]["changed"]


def test_weights_that_an_old_model_lists_as_inputs_stay_constants(host):
    text = "g (float[2] x, float[2] k, float[2] w = {1, 2}) => (float[2] y) { y = Sum(x, k, w) }"
    after = host.run(parse(text, 8, 3), "common", "--set", "set_inputs.values=k=3").succeeded()
    onnx.checker.check_model(after, full_check=True)
    assert [value.name for value in after.graph.input] == ["x"]
    assert evaluate(after, {"x": np.zeros(2, np.float32)})["y"].tolist() == [4, 5]
