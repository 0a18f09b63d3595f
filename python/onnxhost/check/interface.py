"""Follows the passes that change what a model takes and gives: extract, set_inputs, and add_outputs' renaming.

Such a result cannot be held to the whole original. So the same edits are made here, by other code than the passes', and
the result is held to what that leaves.
"""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import onnx

from onnxhost.check import CannotRunError
from onnxhost.check.graph import declared_elements, subgraphs
from onnxhost.check.runtime import Array, Model

Run: TypeAlias = Mapping[str, Any]  # of a pass, as the report has it


@dataclass
class Edits:
    """In the names that tensors had before them."""

    names: dict[str, str] = field(default_factory=dict)  # by the name that each has after them
    fixed: dict[str, Array] = field(default_factory=dict)
    inputs: set[str] = field(default_factory=set)  # where the model is cut
    outputs: list[str] | None = None

    def old(self, name: str) -> str:
        return self.names.get(name, name)

    def rename(self, pairs: Mapping[str, str]) -> None:
        kept = {new: old for new, old in self.names.items() if new not in pairs}
        self.names = kept | {new: self.old(name) for name, new in pairs.items()}


def _array(value: Mapping[str, Any]) -> Array:
    """One element fills the shape. A number that JSON lacks comes as text."""
    dtype = onnx.helper.tensor_dtype_to_np_dtype(value["element_type"])
    kind = str if dtype.kind == "O" else float if "float" in dtype.name else int
    elements = np.array([kind(element) for element in value["elements"]], dtype)
    return np.resize(elements, value["shape"])


def follow(runs: Iterable[Run], tensors: set[str]) -> Edits:
    """What these runs did to a model that had these tensors."""
    edits = Edits()
    for run in runs:
        params, results = run["params"], run["results"]
        if run["pass"] == "set_inputs":
            edits.fixed |= {edits.old(name): _array(value) for name, value in results.get("values", {}).items()}
            edits.rename(results.get("renamed", {}))
        elif run["pass"] == "add_outputs":
            edits.rename({name: new for name, new in params["rename"].items() if edits.old(name) in tensors})
        elif run["pass"] == "extract":
            edits.inputs.update(map(edits.old, results["inputs"] if params["inputs"] else []))
            edits.outputs = list(map(edits.old, results["outputs"])) if params["outputs"] else edits.outputs
    return edits


def tensor_names(graph: onnx.GraphProto) -> set[str]:
    stored = [*graph.initializer, *(sparse.values for sparse in graph.sparse_initializer)]
    return {value.name for value in [*graph.input, *stored]} | {name for node in graph.node for name in node.output}


def _reads(node: onnx.NodeProto) -> set[str]:
    """With what its subgraphs capture."""
    names = set(node.input)
    for graph in subgraphs(node):
        inner = {value.name for value in graph.output}.union(*map(_reads, graph.node))
        names |= inner - tensor_names(graph)
    return names - {""}


def _keep_only(items: Any, keeps: Iterable[bool]) -> None:  # noqa: ANN401
    """Of a repeated field."""
    for index, keep in reversed(list(enumerate(keeps))):
        if not keep:
            del items[index]


def _remove_sources(graph: onnx.GraphProto, names: set[str]) -> None:
    for values in (graph.input, graph.initializer, graph.value_info):
        _keep_only(values, (value.name not in names for value in values))
    _keep_only(graph.sparse_initializer, (sparse.values.name not in names for sparse in graph.sparse_initializer))
    for node in graph.node:
        node.output[:] = [f"{name} (cut off)" if name in names else name for name in node.output]


def _prune(graph: onnx.GraphProto) -> None:
    makers = {name: number for number, node in enumerate(graph.node) for name in node.output}
    waiting = [value.name for value in graph.output]
    needed, live = set(waiting), set()
    for name in waiting:
        if name in makers and makers[name] not in live:
            live.add(makers[name])
            waiting += (fresh := _reads(graph.node[makers[name]]) - needed)
            needed |= fresh
    _keep_only(graph.node, (number in live for number in range(len(graph.node))))
    for values in (graph.input, graph.initializer):
        _keep_only(values, (value.name in needed for value in values))


def _elements(model: onnx.ModelProto, names: set[str]) -> dict[str, int]:
    """Those that are known of these tensors. The edits may have been made after a conversion to another type."""
    if names - {value.name for value in model.graph.input}:
        with contextlib.suppress(RuntimeError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
            model = onnx.shape_inference.infer_shapes(model)
    return {name: element for name, element in declared_elements(model.graph).items() if name in names and element}


def edited(source: Model, edits: Edits, inputs: Mapping[str, onnx.TypeProto]) -> Model:
    """`inputs` are the tensors that become inputs. Raises CannotRunError if the model lacks what the edits name."""
    if not edits.fixed and not inputs and edits.outputs is None:
        return source
    model = source.load()
    graph, tensors = model.graph, tensor_names(model.graph)
    outputs = [name for name in edits.outputs or [] if name in tensors]
    if missing := sorted(inputs.keys() - tensors) or (not outputs and edits.outputs):
        raise CannotRunError(f"the pipeline cuts at '{missing[0]}', which the model lacks; put extract first")

    model.ir_version = max(model.ir_version, 4)  # from which an initializer need not be an input
    elements = _elements(model, {*inputs, *edits.fixed})
    _remove_sources(graph, {*inputs, *edits.fixed})
    for name, given in inputs.items():
        graph.input.append(onnx.helper.make_value_info(name, given))
        if name in elements and given.HasField("tensor_type"):
            graph.input[-1].type.tensor_type.elem_type = elements[name]
    for name, array in edits.fixed.items():
        dtype = onnx.helper.tensor_dtype_to_np_dtype(elements[name]) if name in elements else array.dtype
        graph.initializer.append(onnx.numpy_helper.from_array(array.astype(dtype), name))
    if outputs:
        declared = {value.name: value for value in [*graph.input, *graph.output]}
        values = [declared.get(name, onnx.ValueInfoProto(name=name)) for name in dict.fromkeys(outputs)]
        graph.ClearField("output")
        graph.output.extend(values)
    if inputs or outputs:
        _prune(graph)
    return replace(source, edited=bytes(model.SerializeToString()))
