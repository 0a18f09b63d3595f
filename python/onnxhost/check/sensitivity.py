"""Tells a model's own sensitivity from a pass's fault.

A right rewrite may round otherwise, and a model may turn that into a large change: where sums cancel, where it
quantizes, or at a threshold. So the original runs again with its inputs moved by one unit in the last place. A
difference that is no larger than what that does shows nothing about a pass.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from onnxhost.check.compare import Comparison
from onnxhost.check.precision import PRECISIONS, Precision
from onnxhost.check.runtime import Array, Values

NUDGES = 8
# A rewrite may round otherwise at every node, and a nudge does so once.
MARGIN = 4
# A smaller weight may be an exponent or a scale of Resize, which must stay exact.
FEWEST_WEIGHT_ELEMENTS = 16


def _can_move(value: object, precision: Precision) -> bool:
    """A type that is coarser than the arithmetic has no step that small, and zeros and ones are a mask or switches."""
    if isinstance(value, list):
        return any(_can_move(item, precision) for item in value)
    if not isinstance(value, np.ndarray) or value.dtype.name not in PRECISIONS:
        return False
    return PRECISIONS[value.dtype.name] <= precision and bool(((value != 0) & (value != 1)).any())


def _moved(value: object, precision: Precision, number: int, random: np.random.Generator) -> object:
    """The first nudge goes up and the second down, so that one of them crosses any threshold that is near."""
    if isinstance(value, list):
        return [_moved(item, precision, number, random) for item in value]
    assert isinstance(value, np.ndarray)
    numbers = value.astype(np.float64)
    signs = (1, -1)[number] if number < 2 else random.choice([1, -1], numbers.shape)
    with np.errstate(all="ignore"):
        moved = np.asarray(numbers + signs * np.ldexp(precision.step, np.frexp(numbers)[1] - 1)).astype(value.dtype)
    return np.where((numbers != 0) & np.isfinite(moved), moved, value)


def nudged(values: Mapping[str, object], precision: Precision) -> Iterator[Values]:
    """Several times over, those of the values that can be moved, moved. Nothing if none can."""
    movable = {name: value for name, value in values.items() if _can_move(value, precision)}
    for number in range(NUDGES if movable else 0):
        random = np.random.default_rng(number)
        yield {name: _moved(value, precision, number, random) for name, value in movable.items()}


def movable_weights(weights: Mapping[str, Array]) -> dict[str, Array]:
    """What to nudge in a model that takes only integers, such as token ids. The runtime takes no bfloat16 array."""
    return {name: x for name, x in weights.items() if x.size >= FEWEST_WEIGHT_ELEMENTS and x.dtype.kind == "f"}


class Spread:
    """How far each element of one output has moved in any run of the original."""

    def __init__(self) -> None:
        self._deviations: Array = np.zeros(1, np.float32)
        self._changes_form = False
        self._error = 0.0

    def add(self, comparison: Comparison) -> None:
        if comparison.deviations is None:
            self._changes_form = True
        else:
            self._deviations = np.maximum(self._deviations, comparison.deviations)
            self._error = max(self._error, comparison.error)

    def explains(self, comparison: Comparison) -> bool:
        """Both at its worst and in all, so that one unsteady element does not excuse a fault in the others."""
        if self._changes_form or comparison.deviations is None:
            return self._changes_form
        if comparison.is_rough and comparison.error > MARGIN * self._error:
            return False
        return all(measure(comparison.deviations) <= MARGIN * measure(self._deviations) for measure in (np.max, np.sum))
