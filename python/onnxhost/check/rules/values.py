"""Element types, and the numbers that fill a tensor. Each style aims at one kind of mistake."""

import functools
import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple, TypeAlias

import ml_dtypes
import numpy as np
import onnx
from onnx import TensorProto

from onnxhost.check.runtime import Array

Shape: TypeAlias = tuple[int, ...]

FLOATING = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BFLOAT16)
SIGNED = (TensorProto.INT64, TensorProto.INT32, TensorProto.INT16, TensorProto.INT8)
INTEGERS = (*SIGNED, TensorProto.UINT8, TensorProto.UINT16, TensorProto.UINT32, TensorProto.UINT64)
ELEMENTS: tuple[int, ...] = (*FLOATING, *INTEGERS, TensorProto.BOOL)
WEIGHTS: dict[int, int] = {TensorProto.FLOAT: 10, TensorProto.DOUBLE: 3, TensorProto.FLOAT16: 2, TensorProto.INT32: 2}

STYLES = ("plain", "round", "positive", "small", "large", "special", "extreme")
LARGEST_ORDINARY = 100  # no number of the style "large" is larger


class Tensor(NamedTuple):
    name: str
    element: int
    shape: Shape
    value: Array | None = None  # unless it is computed, or drawn anew for each run


def dtype_of(element: int) -> np.dtype[np.generic]:
    return onnx.helper.tensor_dtype_to_np_dtype(element)


def is_real(array: Array) -> bool:
    return array.dtype.kind == "f" or array.dtype == ml_dtypes.bfloat16


def draw_element(allowed: Sequence[int], dice: Random) -> int:
    return dice.choices(allowed, [WEIGHTS.get(element, 1) for element in allowed])[0]


def converted(numbers: object, element: int) -> Array:
    """A real number is rounded, and an integer wraps around."""
    with np.errstate(all="ignore"):
        array = np.asarray(numbers)
        if element not in FLOATING and array.dtype.kind == "f":
            array = array.astype(np.int64)
        return array.astype(dtype_of(element))


def _real(style: str, element: int, landmarks: Sequence[float], dice: Random) -> float:
    plain = round(dice.gauss(0, 2), 2)
    if style == "round":
        return dice.choice([-3, -2, -1, -0.5, 0, 0, 0.5, 1, 1, 1.5, 2, 2.5, 3, *landmarks])
    if style == "positive":
        return round(dice.uniform(0.05, dice.choice([1, 4])), 2)
    if style == "small":
        return plain / 500
    if style == "large":
        return round(dice.uniform(-1, 1) * dice.choice([10, LARGEST_ORDINARY, LARGEST_ORDINARY]), 1)
    if style == "special":
        return dice.choice([math.inf, -math.inf, math.nan, 0.0, -0.0, plain, plain, plain])
    if style == "extreme":
        huge = 1e4 if element == TensorProto.FLOAT16 else dice.choice([1e4, 1e10, 1e30])
        return plain * dice.choice([huge, 1 / huge, 1])
    return plain


def _whole(style: str, element: int, landmarks: Sequence[float], dice: Random) -> int:
    if element == TensorProto.BOOL:
        return dice.randrange(2)
    limits = np.iinfo(dtype_of(element).name)
    low, high = int(limits.min), int(limits.max)
    if style in ("special", "extreme"):
        return dice.choice([low, low + 1, high, high - 1, high // 2 + 1, dice.randint(low, high), 1, 2])
    if style == "round":
        near = [int(number) + dice.randint(-1, 1) for number in landmarks if math.isfinite(number)]
        return min(max(dice.choice([-1, 0, 1, 2, *near]), low), high)
    reach = LARGEST_ORDINARY if style == "large" else 9
    return dice.randint(1 if style == "positive" else max(low, -reach), reach) or 1  # which may be a divisor


@functools.cache
def _pool(element: int, style: str, landmarks: tuple[float, ...]) -> Array:
    dice = Random(style)
    if element in FLOATING:
        return converted([_real(style, element, landmarks, dice) for _ in range(256)], element)
    return np.array([_whole(style, element, landmarks, dice) for _ in range(256)], dtype_of(element))


def draw_array(element: int, shape: Shape, style: str, landmarks: Sequence[float], dice: Random) -> Array:
    """`landmarks` are the rule's own numbers, at which its behaviour may change."""
    pool = _pool(element, style, tuple(landmarks) if style == "round" else ())
    return pool[np.frombuffer(dice.randbytes(math.prod(shape)), np.uint8)].reshape(shape)
