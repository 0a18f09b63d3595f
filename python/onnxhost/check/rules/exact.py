"""The second opinion: runs a model node by node with onnx's reference evaluator, and with every real number a double.

That shows what the model means apart from rounding. With noise after each node, as large as the rounding of the model's
own type, it shows how much rounding can change that.
"""

import contextlib
import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from onnxhost.check import CannotRunError
from onnxhost.check.backend import CPU
from onnxhost.check.rules.case import model_of
from onnxhost.check.rules.values import LARGEST_ORDINARY, is_real
from onnxhost.check.runtime import Array, Session

# Before opset 13 these took their input as a matrix, which the reference evaluator need not know.
FLATTENED_BEFORE_13 = ("Softmax", "LogSoftmax", "Hardmax")


@dataclass
class Run:
    output: Array
    peak: float = 0.0  # the largest finite number that a node gave
    is_undefined: bool = False  # even a double overflowed or underflowed, or an integer had no right value


@dataclass
class Noise:
    step: float
    random: np.random.Generator

    def __call__(self, array: Array) -> Array:
        """Small round numbers are exact in every type, and a tie between them is no accident."""
        if not is_real(array):
            return array
        moved = array * (1 + self.step * self.random.uniform(-1, 1, array.shape))
        return np.where((np.abs(array) <= 64) & (array * 4 == np.round(array * 4)), array, moved)


def _widened(value: object) -> Array:
    if not isinstance(value, np.ndarray | np.generic):
        raise CannotRunError("a value is no tensor")
    array = np.asarray(value)
    return array.astype(np.float64) if is_real(array) else array


class Evaluator:
    def __init__(self, model: onnx.ModelProto, *, prefers_runtime: bool = False) -> None:
        self._prefers_runtime = prefers_runtime  # for each node that it has a kernel for
        self.graph = model.graph
        self._opsets = {entry.domain: entry.version for entry in model.opset_import}
        self._kernels: dict[int, ReferenceEvaluator] = {}
        self._troubles: set[str] = set()  # of the node at hand, in numpy's words

    def _alone(self, node: onnx.NodeProto, inputs: Mapping[str, Array]) -> onnx.ModelProto:
        graph = onnx.GraphProto(name="node", node=[node], output=[{"name": name} for name in node.output if name])
        for name, array in inputs.items():
            element = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            graph.input.append(onnx.helper.make_tensor_value_info(name, element, array.shape))
        return model_of(graph, self._opsets)

    def _by_runtime(self, node: onnx.NodeProto, inputs: Mapping[str, Array]) -> list[Any]:
        """For what the reference evaluator lacks. Where there is no kernel for double, float has to do."""
        if any(is_real(array) and (np.abs(array) > LARGEST_ORDINARY).any() for array in inputs.values()):
            self._troubles.add("overflow")  # or not: the runtime does not tell
        with contextlib.suppress(CannotRunError):
            return list(Session(self._alone(node, inputs), CPU).run(inputs).values())
        floats = {name: array.astype(np.float32) if is_real(array) else array for name, array in inputs.items()}
        return list(Session(self._alone(node, floats), CPU).run(floats).values())

    def _step(self, index: int, node: onnx.NodeProto, inputs: dict[str, Array]) -> list[Any]:
        if self._prefers_runtime:
            with contextlib.suppress(CannotRunError):
                return self._by_runtime(node, inputs)
        try:
            if index not in self._kernels:
                self._kernels[index] = ReferenceEvaluator(self._alone(node, inputs))
            return list(self._kernels[index].run(None, inputs))
        except Exception:  # it fails with whatever numpy raises
            return self._by_runtime(node, inputs)

    def _flattened(self, index: int, node: onnx.NodeProto, inputs: dict[str, Array]) -> list[Any]:
        """On a matrix, and along its rows, the old meaning and the new are the same."""
        data, axis = inputs[node.input[0]], next((attribute.i for attribute in node.attribute), 1)
        matrix = data.reshape(math.prod(data.shape[:axis]), math.prod(data.shape[axis:]))
        by_rows = onnx.helper.make_node(node.op_type, node.input, node.output, axis=1)
        return [self._step(index, by_rows, {node.input[0]: matrix})[0].reshape(data.shape)]

    def _run(self, feeds: Mapping[str, Array], noise: Callable[[Array], Array]) -> Run:
        constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in self.graph.initializer}
        values = {name: noise(_widened(array)) for name, array in {**constants, **feeds}.items()}
        run, troubles = Run(np.zeros(0)), self._troubles
        for index, node in enumerate(self.graph.node):
            troubles.clear()
            with np.errstate(all="call", call=lambda trouble, _: troubles.add(trouble)):
                step = self._flattened if node.op_type in FLATTENED_BEFORE_13 and self._opsets[""] < 13 else self._step
                results = step(index, node, {name: values[name] for name in node.input if name})
            for name, result in zip(filter(None, node.output), map(_widened, results), strict=False):
                values[name] = result if node.op_type == "Cast" else noise(result)  # which has rounded already
                if is_real(result):
                    run.peak = max(run.peak, np.abs(result[np.isfinite(result)]).max(initial=0))
                    run.is_undefined |= bool(troubles & {"overflow", "underflow"})
                elif result.dtype != bool:
                    run.is_undefined |= bool(troubles & {"divide by zero", "invalid value"})
        run.output = values[self.graph.output[0].name]
        return run

    def run(self, feeds: Mapping[str, Array], noise: Noise | None = None) -> Run:
        """Raises CannotRunError."""
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            return self._run(feeds, noise or np.asarray)
