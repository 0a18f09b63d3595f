"""oh_read_scalar() beside NumPy."""

import numpy as np
from onnx import TensorProto, helper

from harness import parse

READ = """
#include <onnxhost/plugin.h>
static void run(oh_pass *pass)
{
    double number = 0;
    OH_FOR_EACH_INITIALIZER (pass, oh_main_graph(pass), value)
        if (oh_read_scalar(pass, oh_constant(pass, value), &number))
            oh_set_result(pass, oh_name(pass, value), oh_format(pass, "\\"%a\\"", number));
    if (oh_read_scalar(pass, NULL, &number))
        oh_fail(pass, "NULL is no number");
}
OH_PLUGIN(.name = "read", .summary = "Read scalars", .run = run)
"""


def test_scalar_of_any_type_is_read_as_a_double(host, build_plugin):
    bfloat16, float8 = map(helper.tensor_dtype_to_np_dtype, [TensorProto.BFLOAT16, TensorProto.FLOAT8E5M2])
    scalars = [np.array(True), np.array([[False]])]
    for dtype in [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]:
        scalars += [np.array(number, dtype) for number in (np.iinfo(dtype).min, 1, np.iinfo(dtype).max)]
    for dtype in [np.float16, bfloat16, np.float32, np.float64]:
        scalars += [np.array(number, dtype) for number in (-0.0, 0.1, -3e-7, 65504, -np.inf, np.nan)]
    numbers = {f"n{index}": scalar for index, scalar in enumerate(scalars)}
    others = {"pair": np.float16([1, 2]), "none": np.float32([]), "word": np.array("2", object)}
    others |= {"complex": np.complex64(1), "narrow": np.array(1, float8)}
    model = parse("g (float x) => (float y) { y = Neg(x) }", **numbers, **others)
    outcome = host.run(model, ["read"], "--load", build_plugin(READ, "read"))
    outcome.succeeded()
    read = {name: float.fromhex(text).hex() for name, text in outcome.report["passes"][0]["results"].items()}
    assert read == {name: scalar.astype(np.float64).item().hex() for name, scalar in numbers.items()}
