"""Compares outputs where a model has been given fewer bits on purpose.

There no single element can be held to a tolerance, so the measure is of the whole output: the length of the difference
as a share of the original's length.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import onnx

from onnxhost.check import Verdict
from onnxhost.check.compare import Comparer, Comparison, is_real, tensors_of
from onnxhost.check.graph import Outline, all_nodes, integer_attribute
from onnxhost.check.interface import Run
from onnxhost.check.precision import DOUBLE, PRECISIONS, Precision, output_precisions
from onnxhost.check.runtime import Array

INTEGER_ARITHMETIC = "8-bit arithmetic"
# Those of several formats add up.
TOLERANCES = {
    "float16": 0.03,
    "bfloat16": 0.1,
    "8-bit weights": 0.05,
    "4-bit weights": 0.4,
    "2-bit weights": 0.8,
    INTEGER_ARITHMETIC: 0.15,
}
NARROW_FLOATS = {"float16": onnx.TensorProto.FLOAT16, "bfloat16": onnx.TensorProto.BFLOAT16}
# A mask is at most the first, and its like in float16 at most the second.
MASK, NARROW_MASK = -1e9, -32768


def loss_of_run(run: Run) -> set[str]:
    """The format that a pass has brought in, if any."""
    if run["pass"] == "convert_precision":
        return {run["params"]["to"]} & TOLERANCES.keys()
    return {f"{run['params']['bits']}-bit weights"} if run["pass"] == "quantize_weights" else set()


def bits_of(element: int) -> int:
    """Of an integer type; else 0."""
    digits = onnx.TensorProto.DataType.Name(element).removeprefix("U").removeprefix("INT")
    return int(digits) if digits.isdigit() else 0


def formats_of(outline: Outline) -> set[str]:
    """The formats of fewer bits that a model is seen to use."""
    precisions = output_precisions(outline.model).values()
    found = {name for name in NARROW_FLOATS if PRECISIONS[name] in precisions}
    for node in all_nodes(outline.model):
        if node.op_type == "MatMulNBits":
            found.add(f"{integer_attribute(node, 'bits', 4)}-bit weights")
        elif node.op_type == "DequantizeLinear" and (element := outline.constant_type(node.input[0])):
            found.add(f"{bits_of(element)}-bit weights")
        elif node.op_type in ("QuantizeLinear", "DynamicQuantizeLinear", "DynamicQuantizeMatMul"):
            found.add(INTEGER_ARITHMETIC)
    return found & TOLERANCES.keys()


def _joined(tensors: Iterable[Array]) -> Array:
    return np.concatenate([np.zeros(0), *(tensor.astype(np.float64).ravel() for tensor in tensors if is_real(tensor))])


def _ordinary(before: Array, after: Array) -> tuple[Array, Array]:
    """Without the infinities, NaNs and masks that both have, which would drown the rest."""
    special = ~np.isfinite(before) & ((before == after) | (np.isnan(before) & np.isnan(after)))
    masked = (before <= MASK) & (after <= NARROW_MASK)
    special |= masked & ~masked.all()
    return before[~special], after[~special]


def error_and_cosine(before: Array, after: Array) -> tuple[float, float]:
    if np.array_equal(before, after):
        return 0, 1
    scale = np.abs(before).max() or 1  # so that no square overflows
    before, after = before / scale, after / scale
    old, new = np.linalg.norm(before), np.linalg.norm(after)
    error = np.linalg.norm(after - before) / (old or np.sqrt(before.size))
    return float(error), float(before @ after / (old * new)) if old and new else 0


@dataclass(frozen=True)
class LossComparer(Comparer):
    formats: frozenset[str] = frozenset()

    @property
    def allowed(self) -> float:
        return sum(TOLERANCES[name] for name in self.formats) if self.tolerance is None else self.tolerance

    def coarsened(self, precision: Precision) -> Precision:
        return max(precision, *(PRECISIONS.get(name, DOUBLE) for name in self.formats))

    def compare(self, before: object, after: object, computed_in: Precision = DOUBLE) -> Comparison:
        """Labels and other exact values may differ in as large a share of their elements."""
        result = super().compare(before, after, computed_in)
        if result.deviations is None or result.verdict == Verdict.NOT_CHECKED:
            return result
        old, new = tensors_of(before), tensors_of(after)
        if not all(map(is_real, old)):
            is_close = np.count_nonzero(result.deviations) <= self.allowed * result.deviations.size
            return replace(result, verdict=Verdict.SAME, is_rough=True) if is_close else result
        numbers = _ordinary(_joined(old), _joined(new))
        if lost := np.count_nonzero(~np.isfinite(numbers).all(axis=0)):
            problem = f"{lost} of {result.deviations.size} elements are infinite or NaN on one side only"
            return replace(result, verdict=Verdict.DIFFERENT, error=np.inf, problem=problem, is_rough=True)
        error, cosine = error_and_cosine(*numbers)
        verdict = Verdict.SAME if error <= self.allowed else Verdict.DIFFERENT
        problem = "" if verdict == Verdict.SAME else f"{self.allowed:.2g} is allowed"
        return Comparison(verdict, error, problem, result.deviations, cosine, is_rough=True)
