"""A model in the making: its nodes, inputs and constants, each with a known element type and shape."""

import math
from random import Random
from typing import Any

import numpy as np
import onnx

from onnxhost.check import CannotRunError
from onnxhost.check.precision import EXACT
from onnxhost.check.rules.case import model_of
from onnxhost.check.rules.exact import Evaluator
from onnxhost.check.rules.inference import InvalidError, infer
from onnxhost.check.rules.isolation import isolated
from onnxhost.check.rules.slots import schema_of
from onnxhost.check.rules.values import Shape, Tensor, draw_array
from onnxhost.check.runtime import Array

MOST_ELEMENTS = 1 << 18


def make_attribute(name: str, value: Any, kind: int) -> onnx.AttributeProto:  # noqa: ANN401
    kinds = onnx.AttributeProto
    try:
        if kind in (kinds.FLOAT, kinds.FLOATS):
            value = np.asarray(value, float).tolist()
        if kind in (kinds.INTS, kinds.FLOATS) and not isinstance(value, list):
            value = [value]
        return onnx.helper.make_attribute(name, value, attr_type=kind or None)
    except (TypeError, ValueError) as error:
        raise InvalidError(f"'{name}' cannot be {value}") from error


def check_size(shape: Shape) -> None:
    if min(shape, default=0) < 0 or math.prod(size or 1 for size in shape) > MOST_ELEMENTS:
        raise InvalidError(f"a tensor would have the shape {list(shape)}")


def _result_of_run(model: onnx.ModelProto, feeds: dict[str, Array]) -> tuple[int, Shape]:
    result = Evaluator(model).run(feeds).output
    element = onnx.helper.np_dtype_to_tensor_dtype(result.dtype)
    return element, result.shape


class Draft:
    """Every name ends in `suffix`, so that many cases can share one graph."""

    def __init__(self, opsets: dict[str, int], suffix: str) -> None:
        self.opsets, self.suffix = opsets, suffix
        self.inputs: list[Tensor] = []
        self.constants: list[Tensor] = []
        self.nodes: list[tuple[onnx.NodeProto, Tensor]] = []

    def mark(self) -> tuple[int, int, int]:
        return len(self.inputs), len(self.constants), len(self.nodes)

    def undo(self, mark: tuple[int, int, int]) -> None:
        del self.inputs[mark[0] :], self.constants[mark[1] :], self.nodes[mark[2] :]

    def tensors(self) -> list[Tensor]:
        return [*self.inputs, *self.constants, *(result for _, result in self.nodes)]

    def _name(self, name: str) -> str:
        return f"{name or f'_{sum(self.mark())}'}{self.suffix}"

    def add_input(self, name: str, element: int, shape: Shape, value: Array | None = None) -> Tensor:
        self.inputs.append(Tensor(self._name(name), element, shape, value))
        return self.inputs[-1]

    def add_constant(self, name: str, element: int, value: Array) -> Tensor:
        self.constants.append(Tensor(self._name(name), element, value.shape, value))
        return self.constants[-1]

    def add_node(self, name: str, node: onnx.NodeProto, inputs: list[Tensor | None]) -> Tensor:
        """Completes `node`, which has its operator and attributes. Raises InvalidError."""
        version, name = self.opsets[node.domain], self._name(name)
        element, shape = infer(node, version, inputs)
        schema = schema_of(node.op_type, node.domain, version)
        node.name = name
        node.input.extend([tensor.name if tensor else "" for tensor in inputs])
        node.output.extend([name, *(f"_{index}_{name}" for index in range(1, schema.min_output if schema else 0))])
        if shape is None:
            ran, shape = self._run(node)
            reals = [tensor.element for tensor in inputs if tensor and ran == onnx.TensorProto.DOUBLE]
            element = element or [*reals, ran][0]
        check_size(shape)
        self.nodes.append((node, Tensor(name, element, shape)))
        return self.nodes[-1][1]

    def _run(self, node: onnx.NodeProto) -> tuple[int, Shape]:
        model = self.model(Tensor(node.name, 0, ()), {})
        model.graph.node.append(node)
        feeds = {
            name: draw_array(element, shape, "positive", [], Random(0)) if value is None else value
            for name, element, shape, value in self.inputs
        }
        try:
            return isolated(_result_of_run, model, feeds)
        except CannotRunError as failure:
            raise InvalidError(f"{node.op_type}: {failure}") from failure

    def arithmetic(self) -> set[int]:
        found = {result.element for node, result in self.nodes if node.op_type not in (*EXACT, "Cast", "CastLike")}
        for node, _ in self.nodes:
            if node.op_type == "GroupNormalization":  # the one norm whose stash_type onnxruntime heeds
                found.add(
                    next((each.i for each in node.attribute if each.name == "stash_type"), onnx.TensorProto.FLOAT)
                )
        return found

    def model(self, output: Tensor, stated: dict[str, list[int | str | None] | None]) -> onnx.ModelProto:
        """`stated` has the inputs' shapes, as far as the model tells them."""
        declare = onnx.helper.make_tensor_value_info
        graph = onnx.GraphProto(
            name="case",
            node=[node for node, _ in self.nodes],
            input=[declare(tensor.name, tensor.element, stated.get(tensor.name)) for tensor in self.inputs],
            output=[declare(output.name, output.element, None)],
        )
        for name, element, shape, value in self.constants:
            graph.initializer.add(name=name, data_type=element, dims=shape, raw_data=np.asarray(value).tobytes())
        return model_of(graph, self.opsets)
