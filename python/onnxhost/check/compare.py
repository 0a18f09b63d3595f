"""Compares one output before and after. It knows nothing of models or pipelines.

A number's *deviation* is its error as a share of `its own size + the output's typical size`, and may be as large as the
tolerance. The second term allows for rounding in sums that cancel. The typical size is the median of the non-zero
magnitudes, so a few huge values, such as a mask's, loosen nothing, and tiny values are held to a tiny error.
"""

from dataclasses import dataclass

import numpy as np

from onnxhost.check import Verdict
from onnxhost.check.precision import DOUBLE, PRECISIONS, Precision
from onnxhost.check.runtime import Array


@dataclass
class Comparison:
    verdict: Verdict
    error: float = 0.0  # the largest absolute one, or with a cosine that of the whole
    problem: str = ""
    deviations: Array | None = None  # of each element, at most 1; None if the two cannot be laid side by side
    cosine: float | None = None
    is_rough: bool = False  # the measure was that for fewer bits


def is_real(array: Array) -> bool:
    return "float" in array.dtype.name


def tensors_of(value: object) -> list[Array]:
    if isinstance(value, list):
        return [tensor for item in value for tensor in tensors_of(item)]
    if isinstance(value, dict):
        # A map's numbers arrive as Python's floats, though ONNX has them in single precision.
        items = np.asarray([value[key] for key in sorted(value)])
        return [items.astype(np.float32) if is_real(items) else items]
    return [value] if isinstance(value, np.ndarray) else []


def is_blank(value: object) -> bool:
    """Whether it has nothing but zeros, NaNs, infinities and empty strings, which a wrong model gives as readily."""
    for tensor in tensors_of(value):
        numbers = tensor.astype(np.float64) if is_real(tensor) else None
        if (tensor.astype(bool) if numbers is None else np.isfinite(numbers) & (numbers != 0)).any():
            return False
    return True


def is_all_nan(value: object) -> bool:
    tensors = [tensor for tensor in tensors_of(value) if tensor.size]
    return bool(tensors) and all(is_real(tensor) and np.isnan(tensor).all() for tensor in tensors)


def _change_of_form(before: object, after: object, allows_other_reals: bool) -> str:
    if type(before) is not type(after):
        return "the kind of value changed"
    if isinstance(before, dict) and isinstance(after, dict) and before.keys() != after.keys():
        return "the keys changed"
    if isinstance(before, list) and isinstance(after, list):
        if len(before) != len(after):
            return f"{len(after)} items, was {len(before)}"
        return next(filter(None, map(_change_of_form, before, after, [allows_other_reals] * len(after))), "")
    for old, new in zip(tensors_of(before), tensors_of(after), strict=True):
        are_alike = old.dtype.kind == new.dtype.kind == "U" or (allows_other_reals and is_real(old) and is_real(new))
        if old.dtype != new.dtype and not are_alike:
            return f"type {new.dtype}, was {old.dtype}"
        if old.shape != new.shape:
            return f"shape {list(new.shape)}, was {list(old.shape)}"
    return ""


def _measure(before: Array, after: Array) -> tuple[Array, float]:
    """Each element's deviation, and the largest error. Only real numbers can be near: all else is 0 or infinite."""
    if not is_real(before):
        is_numeric = before.dtype.kind not in "OUc"
        error = np.abs(after.astype(float) - before.astype(float)).max(initial=0) if is_numeric else 0
        return np.where(before == after, 0, np.inf), float(error)
    with np.errstate(all="ignore"):
        before, after = before.astype(np.float64), after.astype(np.float64)
        sizes = np.where(np.isfinite(before), np.abs(before), 0)
        typical = np.quantile(sizes[sizes > 0], 0.5) if sizes.any() else 1.0
        errors = np.where((before == after) | (np.isnan(before) & np.isnan(after)), 0, np.abs(after - before))
        errors[np.isnan(errors)] = np.inf
        return (errors / 2) / (sizes / 2 + typical / 2), float(errors.max(initial=0))


@dataclass(frozen=True)
class Comparer:
    tolerance: float | None = None  # in place of the precision's
    allows_other_reals: bool = False  # a floating-point output may have become of another such type

    def coarsened(self, precision: Precision) -> Precision:
        """The rounding to expect of the result, given the original's."""
        return precision

    def compare(self, before: object, after: object, computed_in: Precision = DOUBLE) -> Comparison:
        """The tolerance is that of `computed_in` or of the output's own type, whichever is coarser.

        SAME says only that no element differs. Ask is_blank() whether that shows anything.
        """
        if problem := _change_of_form(before, after, self.allows_other_reals):
            return Comparison(Verdict.DIFFERENT, problem=problem)
        if not isinstance(before, np.ndarray | list | dict | None):
            return Comparison(Verdict.NOT_CHECKED, problem=f"a {type(before).__name__} cannot be compared")
        parts, largest, wrong = [np.zeros(0, np.float32)], 0.0, 0
        for old, new in zip(tensors_of(before), tensors_of(after), strict=True):
            deviations, error = _measure(old.ravel(), new.ravel())
            precision = max(computed_in, PRECISIONS.get(old.dtype.name, DOUBLE))
            wrong += int((deviations > (precision.tolerance if self.tolerance is None else self.tolerance)).sum())
            largest = max(largest, error)
            parts.append(np.minimum(deviations, 1).astype(np.float32))
        deviations = np.concatenate(parts)
        if wrong:
            return Comparison(Verdict.DIFFERENT, largest, f"{wrong} of {deviations.size} elements", deviations)
        if is_all_nan(before):
            return Comparison(Verdict.NOT_CHECKED, 0, "every element is NaN, before and after", deviations)
        return Comparison(Verdict.SAME, largest, "", deviations)
