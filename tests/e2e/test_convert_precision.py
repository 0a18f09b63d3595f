"""The hazards of float16, judged by onnx's reference evaluator: onnxruntime's CPU back end computes in float32."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from harness import assert_same_outputs, parse, weight

CONSTANTS = """float zero = {0}, float one = {1}, float two = {2}, float eps = {1e-12}, float rate = {1.5},
    float quarter = {-8.5e37}, float million = {1e6}, float fine = {1e-9}, int64[1] last = {-1},
    int64[1] first = {0}, int64 origin = {0}, int64 stride = {1}, float[2] third = {1, 0.33333334},
    float end = {4096}, float small = {1e-4}, float hundred = {100}, float[2,2,1] column = {1, 0.5, 1, 0.5}"""

# Each computes h from a, which is 400 to 600 and has 30 columns, from the 5001 elements of `long`, or from `ids`.
HAZARDS = {
    "rms_norm": "s = Pow(a, two) m = ReduceMean(s, last) g = Add(m, eps) r = Sqrt(g) h = Div(a, r)",
    "rms_norm_by_reciprocal": "s = Mul(a, a) m = ReduceMean(s, last) r = Sqrt(m) i = Reciprocal(r) h = Mul(a, i)",
    "layer_norm": """b = Add(a, a) c = Add(b, b) u = ReduceMean(c, last) d = Sub(c, u) s = Pow(d, two)
        m = ReduceMean(s, last) g = Add(m, eps) r = Sqrt(g) h = Div(d, r)""",
    "variance_by_moments": """u = ReduceMean(a, last) s = Mul(a, a) m = ReduceMean(s, last) uu = Mul(u, u)
        v = Sub(m, uu) r = Sqrt(v) d = Sub(a, u) h = Div(d, r)""",
    "l2_norm": "n = ReduceL2(a, last) g = Max(n, eps) h = Div(a, g)",
    "magnitude": "b = Neg(a) s = Mul(a, a) t = Mul(b, b) m = Add(s, t) h = Sqrt(m)",
    "norm_with_a_function_for_the_square": "s = local.square(a) m = ReduceMean(s, last) r = Sqrt(m) h = Div(a, r)",
    "size_through_float": """n = Shape(long) f = Cast<to = 1>(n) d = Div(f, rate) e = Cast<to = 7>(d)
        h = Slice(long, first, e)""",
    "mean_by_count": """n = Size(long) f = Cast<to = 1>(n) ff = Mul(f, f) r = Sqrt(ff) h = Div(a, r)""",
    "resize_by_a_third": 'h = Resize(a, "", third)',
    "positions": "n = Size(long) r = Range(origin, n, stride) f = Cast<to = 1>(r) t = Mul(f, rate) h = Sin(t)",
    "time_step": "t = Mul(long, rate) h = Cos(t)",
    "index_from_data": "f = Add(long, zero) i = Cast<to = 7>(f) p = Sin(long) h = Gather(p, i)",
    "running_sum": "z = Mul(long, zero) o = Add(z, one) c = CumSum(o, origin) h = Sin(c)",
    "two_masks": """k = Greater(a, zero) q = Less(a, zero) n = Where(q, zero, quarter)
        o = Where(k, quarter, zero) b = Add(n, o) h = Softmax(b)""",
    "large_factor": "b = Mul(a, million) c = Add(b, a) h = Div(c, million)",
    "small_factor": "b = Mul(a, fine) h = Div(b, fine)",
    "epsilon_guards_zero": "z = Mul(a, zero) g = Add(z, eps) q = Div(z, g) h = Add(q, a)",
    "inverse_of_a_floor": "z = Mul(a, zero) g = Add(z, eps) i = Reciprocal(g) q = Mul(z, i) h = Add(q, a)",
    "one_over_a_floor": "z = Mul(a, zero) g = Max(z, eps) i = Div(one, g) q = Mul(z, i) h = Add(q, a)",
    "logarithm_of_a_floor_s_root": "z = Mul(a, zero) g = Add(z, eps) r = Sqrt(g) h = Log(r)",
    "scaled_squares": "s = Mul(a, a) d = Div(s, two) m = ReduceSum(d, last) r = Sqrt(m) h = Div(a, r)",
    "largest_token_id": "f = Cast<to = 1>(ids) i = ArgMax(f) h = Cast<to = 1>(i)",
    "length_against_a_table": "f = Cast<to = 1>(ids) d = Sub(f, one) k = Less(d, end) h = Cast<to = 1>(k)",
    "remainder_of_an_id": "f = Cast<to = 1>(ids) h = Mod<fmod = 1>(f, two)",
    "place_of_each_hit": "i = NonZero(long) f = Cast<to = 1>(i) d = Div(f, two) r = Floor(d) h = Sub(d, r)",
    "rotary_table_of_a_batch": """f = Cast<to = 1>(ids) r = Unsqueeze(f, first) t = MatMul(column, r) h = Sin(t)""",
    "time_step_by_a_table": "r = Unsqueeze(long, first) t = Mul(column, r) h = Sin(t)",
    "phase": "z = Mul(a, zero) o = Add(z, end) c = CumSum(o, stride) p = Mul(c, rate) h = Sin(p)",
    "angle": "z = Mul(a, zero) o = Add(z, small) u = Mul(o, small) v = Mul(u, two) q = Div(u, v) h = Atan(q)",
    "masked_row_of_low_scores": """k = Greater(a, zero) n = Where(k, quarter, zero) z = Mul(a, zero) s = Sub(z, hundred)
        b = Add(s, n) h = Softmax(b)""",
    "mask_under_a_temperature": """k = Greater(a, zero) n = Where(k, quarter, a) t = Mul(n, two) h = Softmax(t)""",
    "logarithm_of_a_floor": "z = Mul(a, zero) g = Max(z, eps) h = Log(g)",
}


def run(model, feeds):
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(model).run(None, feeds)


@pytest.mark.parametrize("hazard", HAZARDS)
def test_a_hazard_is_computed_rightly_in_true_float16(host, hazard):
    before = parse(
        f"""<ir_version: 8, opset_import: ["": 18, "local": 1]>
        g (float[2,30] x, float[N] long, int64[3] ids) => (y) <{CONSTANTS}> {{
            a = MatMul(x, w) {HAZARDS[hazard]} y = Identity(h)
        }}
        <domain: "local", opset_import: ["": 18]>
        square (p) => (q) {{ q = Mul(p, p) }}""",
        w=np.eye(30, dtype=np.float32),
    )
    feeds = {"x": np.round(500 + 100 * weight(2, 30)), "long": np.arange(5001, dtype=np.float32)}
    feeds["ids"] = np.array([4096, 4097, 4095])
    (expected,) = run(before, feeds)
    before.graph.output[0].CopyFrom(onnx.helper.make_tensor_value_info("y", 1, [None] * expected.ndim))
    outcome = host.run(before, ["convert_precision"])
    after = outcome.succeeded()
    onnx.checker.check_model(after, full_check=True)
    assert {tensor.name: tensor.data_type for tensor in after.graph.initializer}["w"] == onnx.TensorProto.FLOAT16
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(run(after, feeds)[0], expected, atol=5e-3 * np.abs(expected).max(), strict=True)
    assert host.run(outcome.output, ["convert_precision"]).succeeded() == after


def test_onnxruntime_loads_a_transposed_batch_with_all_its_optimizations(host):
    model = parse(
        """g (float[3,2,8] x) => (float[2,3,8] y, float[2,8,3] z) {
            t = Transpose<perm = [1, 0, 2]>(x) y = MatMul(t, w) u = Transpose<perm = [1, 2, 0]>(x) z = MatMul(w, u)
        }""",
        w=weight(8, 8),
    )
    outcome = host.run(model, ["convert_precision"], "--set", "convert_precision.keep_io=false")
    assert outcome.succeeded().graph.initializer[0].data_type == onnx.TensorProto.FLOAT16
    assert ["crashes" in remark["message"] for remark in outcome.remarks("skipped")] == [True, True]
    load = "import sys, onnxruntime; onnxruntime.InferenceSession(sys.argv[1], providers=['CPUExecutionProvider'])"
    subprocess.run([sys.executable, "-c", load, outcome.output], check=True)
    assert not host.run(outcome.output, ["convert_precision"]).report["changes"]


@pytest.mark.parametrize("to", ["float16", "bfloat16"])
@pytest.mark.filterwarnings("ignore:overflow", "ignore:invalid value")
def test_a_weight_rounds_to_even_and_nothing_becomes_zero(host, to):
    dtype = onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(to.upper()))
    bits = np.random.default_rng(0).integers(0, 1 << 32, (301, 203), np.uint32)
    bits[::2] &= 0xFFFFF000 if to == "float16" else 0xFFFF8000  # ties
    numbers = bits.view(np.float32)
    numbers[~(np.abs(numbers) < 65504)] = 0
    numbers[0, :3] = np.inf, -np.inf, -0.0
    model = parse("g (float[1,301] x) => (float[1,203] y) { y = MatMul(x, w) }", w=numbers)
    after = host.run(model, ["convert_precision"], "--set", f"convert_precision.to={to}").succeeded()
    expected = numbers.astype(dtype).view(np.uint16)
    expected |= (expected & 0x7FFF == 0) & (numbers != 0)
    assert after.graph.initializer[0].raw_data == expected.tobytes()

    params = {"to": "float32"}
    widened = host.run(after, [{"pass": "convert_precision", "params": params}]).succeeded()
    assert widened.graph.initializer[0].raw_data == expected.view(dtype).astype(np.float32).tobytes()
    assert [node.op_type for node in widened.graph.node] == ["MatMul"]


def test_a_sparse_weight_stays_sparse(host):
    before = parse("g (float[2,3] x) => (float[2,3] y) { w = Constant<value_float = 0.0>() y = MatMul(x, w) }")
    parts = (onnx.numpy_helper.from_array(part) for part in (np.float32([0.5, -2]), np.int64([1, 8])))
    sparse = onnx.helper.make_attribute("sparse_value", onnx.helper.make_sparse_tensor(*parts, [3, 3]))
    before.graph.node[0].attribute[0].CopyFrom(sparse)
    after = host.run(before, ["convert_precision"]).succeeded()
    (constant,) = (node for node in after.graph.node if node.op_type == "Constant")
    assert constant.attribute[0].sparse_tensor.values.raw_data == np.float16([0.5, -2]).tobytes()
    assert_same_outputs(before, after, {"x": np.float32([[1, 2, 3], [4, 5, 6]])})


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("place", [0, 2_500_000, -1])
def test_one_number_that_does_not_fit_is_found_anywhere_in_a_large_weight(host, place, is_transposed):
    numbers = np.ones((2500, 2500), np.float32)
    numbers.flat[place] = -70000
    view = "Transpose" if is_transposed else "Identity"
    model = parse(f"g (float[1,2500] x) => (float[1,2500] y) {{ t = {view}(w) y = MatMul(x, t) }}", w=numbers)
    (remark,) = host.run(model, ["fold_constants", "cleanup", "convert_precision"]).report["passes"][-1]["remarks"]
    assert "spans -70000 to 1," in remark["message"]
