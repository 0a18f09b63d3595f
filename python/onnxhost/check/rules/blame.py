"""Decides whether a difference between a case and its result is the rule's fault.

It is only where the exact evaluator has the same difference, and where that is much larger than what rounding can
cause. So a rule is blamed neither for one evaluator's bug, nor for an original that overflows or is ill-conditioned.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import ml_dtypes
import numpy as np
import onnx

from onnxhost.check.compare import Comparer
from onnxhost.check.precision import Precision
from onnxhost.check.rules.exact import Evaluator, Noise, Run
from onnxhost.check.rules.values import LARGEST_ORDINARY, dtype_of, is_real
from onnxhost.check.runtime import Array

NOISY_RUNS = 12
MARGIN = 8
EVALUATORS_AGREE = 1e-3  # since either may compute a part in float
FLOAT_ROUNDING = 1e-6


def _distance(first: Array, second: Array) -> Array:
    if first.shape != second.shape:
        return np.full(first.size, np.inf)
    first, second = first.astype(np.float64).ravel(), second.astype(np.float64).ravel()
    distance = np.where((first == second) | (np.isnan(first) & np.isnan(second)), 0, np.abs(first - second))
    return np.where(np.isnan(distance), np.inf, distance)


def _differing(first: Array, second: Array, tolerance: float) -> Array:
    """By element, as the Comparer measures it."""
    if is_real(first) or is_real(second):
        first, second = first.astype(np.float64), second.astype(np.float64)
    deviations = Comparer().compare(first, second.astype(first.dtype)).deviations
    assert deviations is not None
    return deviations > min(tolerance, 0.99)


def _due_to_order(old: Array, new: Array) -> Array:
    """Given infinities, the order of a sum decides between an infinity and NaN, and how far a NaN spreads."""
    return np.asarray((np.isnan(old) & np.isinf(new)) | (np.isnan(new) & (np.isinf(old) | np.isnan(old).any()))).ravel()


@dataclass
class Trial:
    """One set of inputs on which the original and the result did not agree at once."""

    evaluators: Sequence[Evaluator]
    feeds: dict[str, Array]
    element: int  # the coarsest floating-point type that the original computes in
    precision: Precision

    def _given(self) -> Array:
        constants = map(onnx.numpy_helper.to_array, self.evaluators[0].graph.initializer)
        reals = [array.astype(np.float64).ravel() for array in (*self.feeds.values(), *constants) if is_real(array)]
        return np.concatenate([np.zeros(1), *reals])

    def _beyond_rounding(self, suspects: Array, exact: list[Run]) -> bool:
        distance = _distance(exact[0].output, exact[1].output)
        if not is_real(exact[0].output):  # two large integers may be one double
            distance = np.maximum(distance, 1)
        for number in range(NOISY_RUNS):
            for evaluator, run in zip(self.evaluators, exact, strict=True):
                if not suspects.any():
                    return False
                noisy = evaluator.run(self.feeds, Noise(self.precision.step, np.random.default_rng(number)))
                suspects = suspects & (distance > MARGIN * _distance(run.output, noisy.output))
        return bool(suspects.any())

    def problem(self, before: Array, after: Array) -> str:
        """Empty if the rule is not to blame. Raises CannotRunError if there is no second opinion."""
        exact = [evaluator.run(self.feeds) for evaluator in self.evaluators]
        old, new = exact[0].output, exact[1].output
        if exact[0].is_undefined or old.shape != before.shape or new.shape != after.shape:
            return ""
        if before.shape != after.shape:
            return f"the result has the shape {list(after.shape)}, not {list(before.shape)}"
        limits, given = ml_dtypes.finfo(dtype_of(self.element)), self._given()  # type: ignore[no-untyped-call]
        is_ordinary, loosely = np.abs(given).max() <= LARGEST_ORDINARY, max(self.precision.tolerance, EVALUATORS_AGREE)
        if exact[0].peak >= float(limits.max) or (exact[1].is_undefined and not is_ordinary):
            return ""
        suspects = _differing(before, after, self.precision.tolerance) & ~_differing(old, before, loosely)
        if is_real(before):
            suspects &= _distance(before, after) > float(limits.smallest_normal)
            suspects &= ~_due_to_order(old, new) | np.isfinite(given).all()
            overflows = is_ordinary and exact[1].peak > float(limits.max)
            if overflows and (suspects & ~np.isfinite(after.astype(np.float64)).ravel()).any():
                return "the result overflows on ordinary numbers, and the original does not"
        suspects &= _differing(old, new, self.precision.tolerance) & ~_differing(new, after, loosely)
        if not self._beyond_rounding(suspects, exact):
            return ""
        if before.dtype == np.float64 and not _differing(before, after, FLOAT_ROUNDING).any():
            return "the outputs differ as if a double were rounded to a float; 'type(x) != double' would leave it alone"
        return "the outputs differ"
