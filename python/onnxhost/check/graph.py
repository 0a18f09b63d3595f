"""What the check needs to know about a model's graph. External weights are never read."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import onnx

from onnxhost.check.runtime import Array, Model

KEEP_THEIR_VALUES = {"Cast", "Expand", "Flatten", "Identity", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"}
MOST_KEPT_ELEMENTS = 1 << 14

# onnx also calls an operator non-deterministic if it has a subgraph, as If does, or is defined with one, as AffineGrid
# is. Those that draw numbers take a seed.
RANDOM_OPERATORS = {
    (schema.domain, schema.name)
    for schema in onnx.defs.get_all_schemas()
    if schema.node_determinism.name == "NonDeterministic"  # type: ignore[attr-defined]
    if "seed" in schema.attributes
}


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def all_graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    graphs = [graph]
    for each in graphs:
        yield each
        graphs += [inner for node in each.node for inner in subgraphs(node)]


def declared_elements(graph: onnx.GraphProto) -> dict[str, int]:
    """The element types that are known. That of a value which is no tensor is 0."""
    types = {tensor.name: tensor.data_type for tensor in graph.initializer}
    for value in [*graph.input, *graph.value_info, *graph.output]:
        if value.type.tensor_type.elem_type or value.type.WhichOneof("value") not in (None, "tensor_type"):
            types[value.name] = value.type.tensor_type.elem_type
    return types


def integer_attribute(node: onnx.NodeProto, name: str, default: int) -> int:
    return next((attribute.i for attribute in node.attribute if attribute.name == name), default)


def all_nodes(model: onnx.ModelProto) -> Iterator[onnx.NodeProto]:
    lists = [model.graph.node, *(function.node for function in model.functions)]
    for nodes in lists:
        for node in nodes:
            yield node
            lists += [graph.node for graph in subgraphs(node)]


def _constants(model: onnx.ModelProto) -> dict[str, onnx.TensorProto]:
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in all_nodes(model):
        tensors |= {tensor.name: tensor for graph in subgraphs(node) for tensor in graph.initializer}
        if node.op_type == "Constant" and node.attribute and node.output:
            value = node.attribute[0]
            is_integer = value.name == "value_int"
            integer = onnx.helper.make_tensor("", onnx.TensorProto.INT64, [], [value.i])
            tensors[node.output[0]] = integer if is_integer else value.t
    return tensors


def _small_array(tensor: onnx.TensorProto | None) -> Array | None:
    if tensor is None or tensor.external_data or math.prod(tensor.dims) > MOST_KEPT_ELEMENTS:
        return None
    try:
        return onnx.numpy_helper.to_array(tensor)
    except (KeyError, TypeError, ValueError):  # a Constant that is not given as a tensor, or a string not in UTF-8
        return None


def _without_large_weights(source: Model) -> onnx.ModelProto:
    model = source.load()
    for tensor in _constants(model).values():
        if math.prod(tensor.dims) > MOST_KEPT_ELEMENTS:
            tensor.CopyFrom(onnx.TensorProto(name=tensor.name, data_type=tensor.data_type, dims=tensor.dims))
    return onnx.load_model_from_string(model.SerializeToString())  # only a copy lets go of the memory


class Outline:
    """The facts about one model. It keeps no large weight. Inputs and outputs go by the original's names."""

    def __init__(self, source: Model | Path) -> None:
        self.source = Model(source) if isinstance(source, Path) else source
        self.path, self.model = self.source.path, _without_large_weights(self.source)
        graph, names = self.model.graph, self.source.names
        stored = {tensor.name for tensor in [*graph.initializer, *(item.values for item in graph.sparse_initializer)]}
        self.inputs = {names.get(x.name, x.name): x.type for x in graph.input if x.name not in stored}
        self.outputs = [names.get(value.name, value.name) for value in graph.output]
        operators = {(node.domain.removesuffix("ai.onnx"), node.op_type) for node in all_nodes(self.model)}
        self.random_operators = sorted(name for _, name in operators & RANDOM_OPERATORS)

        self._constants = _constants(self.model)
        self._readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        for node in all_nodes(self.model):
            for name in node.input:
                self._readers[name].append(node)

    def small_weights(self) -> dict[str, Array]:
        """The main graph's initializers that the outline has kept."""
        arrays = {tensor.name: _small_array(tensor) for tensor in self.model.graph.initializer}
        return {name: array for name, array in arrays.items() if array is not None}

    def constant_type(self, name: str) -> int:
        """The element type of a constant, else 0."""
        return self._constants[name].data_type if name in self._constants else 0

    def _uses(self, start: str) -> Iterator[tuple[str, onnx.NodeProto]]:
        """The nodes that read an input's values, each with the name that it knows them by."""
        names, seen = [start], {start}
        for name in names:
            for node in self._readers[name]:
                yield name, node
                if node.op_type in KEEP_THEIR_VALUES and node.input[0] == name:
                    names += [output for output in node.output if output not in seen]
                    seen.update(node.output)

    def table_rows(self, input_name: str) -> int:
        """For an input that picks rows of constant tables, as token ids do: the rows in the smallest. Else 0."""
        sizes = []
        for name, node in self._uses(input_name):
            if node.op_type == "Gather" and node.input[1:] == [name] and node.input[0] in self._constants:
                shape = self._constants[node.input[0]].dims
                axis = integer_attribute(node, "axis", 0)
                if -len(shape) <= axis < len(shape):
                    sizes.append(shape[axis])
        return min(sizes, default=0)

    def nearby_sizes(self, input_name: str) -> set[int]:
        """The dimensions of the weights that an input meets first."""
        operands = {name for _, node in self._uses(input_name) for name in node.input}
        return {size for name in operands & self._constants.keys() for size in self._constants[name].dims}

    def known_values(self, input_name: str) -> list[object]:
        """The values that the graph looks for in an input: what Equal compares it with, and a vocabulary's words."""
        found: list[object] = []
        for _, node in self._uses(input_name):
            if node.op_type == "Equal":
                operands = [_small_array(self._constants.get(name)) for name in node.input]
                found += [array.item() for array in operands if array is not None and array.size == 1]
            for attribute in node.attribute:
                if attribute.name.startswith(("keys_", "cats_")) or attribute.name.endswith("_vocabulary"):
                    found += [*attribute.ints, *(word.decode(errors="replace") for word in attribute.strings)]
        return list(dict.fromkeys(found))
