"""Makes a float twin of a model that computes in float16 or bfloat16, which gives on the CPU what a GPU would.

onnxruntime's CPU back end computes a chain of float16 nodes in float, and has few kernels for bfloat16. In the twin
every node is float, and each tensor that was narrow goes through a Cast to that type and one back.
"""

from collections import ChainMap
from dataclasses import dataclass, field, replace

import numpy as np
import onnx
import onnx.inliner
from onnx.helper import make_node

from onnxhost.check import CannotRunError
from onnxhost.check.graph import all_nodes, declared_elements, subgraphs
from onnxhost.check.runtime import Model

FLOAT = onnx.TensorProto.FLOAT
TYPE_ATTRIBUTES = {"to", "dtype", "output_dtype", "output_datatype"}


@dataclass(frozen=True)
class Step:
    """A node of the model. `word` is its name, or else that of its first output."""

    word: str
    operator: str


@dataclass(eq=False)
class Narrow:
    """A tensor that the model has in 16 bits."""

    name: str
    maker: Step | None = None  # an input and a weight have none
    is_constant: bool = False
    operands: list["Narrow"] = field(default_factory=list)
    readers: list[Step] = field(default_factory=list)


def _guessed_type(node: onnx.NodeProto, index: int, types: ChainMap[str, int]) -> int:
    """Of an output at or behind an operator that onnx's inference does not know. A wrong guess does not load."""
    operands = [types.get(name, 0) for name in node.input]
    if not onnx.defs.has(node.op_type, node.domain):
        return operands[0] if operands and not index and "Quant" not in node.op_type else 0
    schema = onnx.defs.get_schema(node.op_type, node.domain)
    result = schema.outputs[min(index, len(schema.outputs) - 1)].type_str
    stated = [attribute.i for attribute in node.attribute if attribute.name in TYPE_ATTRIBUTES]
    bound = [element for formal, element in zip(schema.inputs, operands, strict=False) if formal.type_str == result]
    return next(filter(None, stated + bound), 0)


def skip_if_to_float(cast: onnx.NodeProto) -> None:
    """For a Cast of a float. The runtime would remove it, even with its optimisations off, and break subgraphs."""
    if any(attribute.name == "to" and attribute.i == FLOAT for attribute in cast.attribute):
        cast.op_type = "Identity"
        cast.ClearField("attribute")


def _inlined_and_typed(source: Model) -> onnx.ModelProto:
    model = source.load()
    for node in all_nodes(model):  # inlining changes names, but not this
        node.doc_string = node.name or next(filter(None, node.output), "")
    try:
        model = onnx.inliner.inline_local_functions(model) if model.functions else model
        return onnx.shape_inference.infer_shapes(model)
    except (RuntimeError, ValueError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise CannotRunError(" ".join(str(error).split())) from error


class Twin:
    """`element` is the narrow type. `tensors` are in the model's order, by the name of each one's first Cast."""

    def __init__(self, source: Model, element: int) -> None:
        self._source, self._element, self._names = source, element, dict(source.names)
        self.tensors: dict[str, Narrow] = {}
        self.proto = _inlined_and_typed(source)
        self.proto.ir_version = max(self.proto.ir_version, 4)  # from which an initializer need not be an input
        self._rewrite(self.proto.graph, ChainMap(), ChainMap())

    def model(self) -> Model:
        return replace(self._source, edited=self.proto.SerializeToString(), names=self._names, converts_feeds=True)

    def _widen_type(self, declared: onnx.TypeProto) -> None:
        while (kind := declared.WhichOneof("value")) in ("sequence_type", "optional_type"):
            declared = getattr(declared, kind).elem_type
        if declared.tensor_type.elem_type == self._element:
            declared.tensor_type.elem_type = FLOAT

    def _widen_attributes(self, node: onnx.NodeProto) -> None:
        for attribute in node.attribute:
            if attribute.name in TYPE_ATTRIBUTES and attribute.i == self._element:
                attribute.i = FLOAT
            elif attribute.HasField("tp"):
                self._widen_type(attribute.tp)
            elif node.op_type == "ConstantOfShape" and attribute.t.data_type == self._element:
                value = onnx.numpy_helper.to_array(attribute.t).astype(np.float32)
                attribute.t.CopyFrom(onnx.numpy_helper.from_array(value))

    def _round(self, tensor: Narrow, known: ChainMap[str, Narrow], nodes: list[onnx.NodeProto]) -> str:
        """Adds the Casts that now make the tensor, and returns the name that its source must take."""
        label = f"rounding {len(self.tensors)}"
        source, rounded = f"{tensor.name} (before {label})", f"{tensor.name} (after {label})"
        self.tensors[label] = known[tensor.name] = tensor
        if tensor.is_constant:
            nodes.append(make_node("Cast", [source], [tensor.name], label, to=FLOAT))
        else:
            nodes.append(make_node("Cast", [source], [rounded], label, to=self._element))
            nodes.append(make_node("Cast", [rounded], [tensor.name], to=FLOAT))
        return source

    def _rewrite_sources(self, graph: onnx.GraphProto, known: ChainMap[str, Narrow]) -> list[onnx.NodeProto]:
        nodes: list[onnx.NodeProto] = []
        stored = {}
        for weight in graph.initializer:
            if weight.data_type == self._element:
                name = weight.name
                stored[name] = weight.name = self._round(Narrow(name, is_constant=True), known, nodes)
        for value in graph.input:
            if value.name in stored:
                value.name = stored[value.name]
                continue
            if value.type.tensor_type.elem_type == self._element:
                name = value.name
                value.name = self._round(Narrow(name), known, nodes)
                self._names[value.name] = self._source.names.get(name, name)
            self._widen_type(value.type)
        return nodes

    def _rewrite(self, graph: onnx.GraphProto, types: ChainMap[str, int], known: ChainMap[str, Narrow]) -> list[Narrow]:
        """Returns the graph's narrow outputs."""
        types, known = types.new_child(declared_elements(graph)), known.new_child()
        nodes = self._rewrite_sources(graph, known)
        for node in graph.node:
            step, operands = Step(node.doc_string, node.op_type), [known[name] for name in node.input if name in known]
            for operand in operands:
                operand.readers.append(step)
            for inner in subgraphs(node):
                operands += self._rewrite(inner, types, known)
            nodes.append(node)
            for index, name in enumerate(node.output):
                if name and name not in types:
                    types[name] = _guessed_type(node, index, types)
                if name and types[name] == self._element:
                    tensor = Narrow(name, step, node.op_type == "Constant", operands)
                    node.output[index] = self._round(tensor, known, nodes)
            self._widen_attributes(node)
            if node.op_type == "Cast" and types.get(node.input[0]) in (FLOAT, self._element):
                skip_if_to_float(node)
        graph.ClearField("node")
        graph.node.extend(nodes)
        graph.ClearField("value_info")
        for value in graph.output:
            self._widen_type(value.type)
        return [known[value.name] for value in graph.output if value.name in known]
