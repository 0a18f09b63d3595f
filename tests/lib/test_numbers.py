"""plugins/lib/numbers.c beside NumPy."""

import ctypes

import numpy as np
import pytest
from onnx import TensorProto, helper

from harness import ROOT, compile_plugin

BFLOAT16 = helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16)


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    path = compile_plugin(ROOT / "plugins/lib/numbers.c", tmp_path_factory.mktemp("lib") / "numbers.so", "-lm")
    library = ctypes.CDLL(path)
    place = [ctypes.c_int32, ctypes.c_void_p, ctypes.c_size_t]
    library.number_load.argtypes, library.number_load.restype = place, ctypes.c_double
    library.number_store.argtypes, library.number_store.restype = [*place, ctypes.c_double], ctypes.c_bool
    return library


def load(numbers, array):
    element, address = helper.np_dtype_to_tensor_dtype(array.dtype), array.ctypes.data
    return np.array([numbers.number_load(element, address, index) for index in range(array.size)])


def store(numbers, dtype, values):
    array = np.zeros(len(values), dtype)
    element, address = helper.np_dtype_to_tensor_dtype(array.dtype), array.ctypes.data
    return array, [numbers.number_store(element, address, index, value) for index, value in enumerate(values)]


@pytest.mark.parametrize("dtype", [np.float16, BFLOAT16])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_every_number_of_16_bits_loads_and_stores(numbers, dtype):
    every = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    loaded = load(numbers, every)
    np.testing.assert_array_equal(loaded, every.astype(np.float64))
    stored, _ = store(numbers, dtype, loaded)
    real = ~np.isnan(loaded)
    np.testing.assert_array_equal(stored.view(np.uint16)[real], every.view(np.uint16)[real])
    assert np.isnan(stored[~real].astype(np.float64)).all()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.filterwarnings("ignore:overflow")
def test_a_double_is_rounded_once_with_ties_to_even(numbers, dtype):
    halves = np.arange(0, 0x7C00, 13, dtype=np.uint16).view(np.float16)
    ties = (halves.astype(np.float64) + np.nextafter(halves, np.float16(np.inf))) / 2
    anywhere = np.random.default_rng(0).uniform(-1, 1, 2100) * 2.0 ** np.arange(-1076, 1024)
    values = np.concatenate([ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf), anywhere, [65519.9, 65520]])
    stored, _ = store(numbers, dtype, values)
    assert stored.tobytes() == values.astype(dtype).tobytes()
    np.testing.assert_array_equal(load(numbers, stored), stored)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64])
def test_an_integer_is_stored_exactly_or_not_at_all(numbers, dtype):
    least, limit = np.iinfo(dtype).min, np.iinfo(dtype).max + 1
    stored, done = store(numbers, dtype, [least, limit // 2, 1, limit, 2 * least - 1, 0.5, np.nan, np.inf])
    assert done == [True] * 3 + [False] * 5
    assert list(load(numbers, stored)) == [least, limit // 2, 1, 0, 0, 0, 0, 0]
