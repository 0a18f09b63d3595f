"""Measures how large each of a model's float16 tensors would get, if it had the room.

The twin's rounding is switched off, and each graph gets one more output: a vector of its tensors' largest magnitudes,
with those of its subgraphs. So no inner tensor has to be kept, and a loop's body is watched in every iteration.
"""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx

from onnxhost.check.backend import Backend
from onnxhost.check.graph import subgraphs
from onnxhost.check.runtime import Array, Model, Session, Values
from onnxhost.check.twin import FLOAT, Narrow, Twin, skip_if_to_float

SCAN_LISTS = ("scan_output_axes", "scan_output_directions")


class Gauges:
    """Adds the measuring nodes to a twin."""

    def __init__(self, twin: Twin) -> None:
        self._tensors, self._numbers = twin.tensors, itertools.count()
        self._opset = max(each.version for each in twin.proto.opset_import if each.domain in ("", "ai.onnx"))

    def _name(self) -> str:
        return f"(gauge {next(self._numbers)})"

    def _add(self, graph: onnx.GraphProto, operator: str, *inputs: str | Array, **attributes: Any) -> str:  # noqa: ANN401
        names = [
            each if isinstance(each, str) else self._add(graph, "Constant", value=onnx.numpy_helper.from_array(each))
            for each in inputs
        ]
        graph.node.append(onnx.helper.make_node(operator, names, [name := self._name()], **attributes))
        return name

    def _column_peaks(self, graph: onnx.GraphProto, values: str, width: int) -> str:
        """There may be no rows."""
        rows = self._add(graph, "Reshape", values, np.array([-1, width], np.int64))
        rows = self._add(graph, "Concat", rows, np.zeros((1, width), np.float32), axis=0)
        if self._opset < 18:
            return self._add(graph, "ReduceMax", rows, axes=[0], keepdims=0)
        return self._add(graph, "ReduceMax", rows, np.zeros(1, np.int64), keepdims=0)

    def _peak(self, graph: onnx.GraphProto, name: str) -> str:
        """What is infinite or NaN in float too is no overflow of float16."""
        sizes = self._add(graph, "Abs", name)
        if self._opset >= 9:
            is_finite = self._add(graph, "Less", sizes, np.array(np.inf, np.float32))
            sizes = self._add(graph, "Where", is_finite, sizes, np.zeros((), np.float32))
        return self._column_peaks(graph, sizes, 1)

    def expose(self, graph: onnx.GraphProto, parts: list[str | Array], count: int) -> str:
        name = self._add(graph, "Concat", *parts, axis=0)
        graph.output.append(onnx.helper.make_tensor_value_info(name, FLOAT, [count]))
        return name

    def _watch_subgraphs(self, graph: onnx.GraphProto, node: onnx.NodeProto) -> tuple[list[str], list[Narrow]]:
        """A branch gives zeros for the other's tensors. A body's vector is a scan output, or in a sequence."""
        watched = [(inner, *self.watch(inner)) for inner in subgraphs(node)]
        tensors, start = [tensor for _, _, own in watched for tensor in own], 0
        if not tensors:
            return [], []
        for inner, parts, own in watched:
            zeros = np.zeros(start, np.float32), np.zeros(len(tensors) - start - len(own), np.float32)
            self.expose(inner, [zeros[0], *parts, zeros[1]], len(tensors))
            start += len(own)
        for attribute in node.attribute:
            if attribute.name in SCAN_LISTS:
                attribute.ints.append(0)
        node.output.append(vectors := self._name())
        if node.op_type == "SequenceMap":  # which may have no items
            items = self._add(graph, "SequenceInsert", vectors, np.zeros(len(tensors), np.float32))
            vectors = self._add(graph, "ConcatFromSequence", items, axis=0)
        return [self._column_peaks(graph, vectors, len(tensors))], tensors

    def watch(self, graph: onnx.GraphProto) -> tuple[list[str], list[Narrow]]:
        """The vectors that together hold the peaks of these tensors."""
        parts, tensors = [], []
        for node, following in itertools.pairwise([*graph.node, onnx.NodeProto()]):
            if node.name in self._tensors:
                for cast in [] if self._tensors[node.name].is_constant else [node, following]:
                    cast.attribute[0].i = FLOAT
                    skip_if_to_float(cast)
                parts.append(self._peak(graph, node.output[0]))
                tensors.append(self._tensors[node.name])
            elif node.op_type in ("If", "Loop", "Scan", "SequenceMap") and not node.domain:
                inner_parts, inner_tensors = self._watch_subgraphs(graph, node)
                parts, tensors = parts + inner_parts, tensors + inner_tensors
        return parts, tensors


def peaks(model: Model, backend: Backend, feed_sets: Iterable[Values]) -> dict[Narrow, float]:
    """Over all these inputs, in the model's order. Raises CannotRunError."""
    twin = Twin(model, onnx.TensorProto.FLOAT16)
    gauges = Gauges(twin)
    parts, tensors = gauges.watch(twin.proto.graph)
    if not tensors:
        return {}
    name = gauges.expose(twin.proto.graph, [*parts], len(tensors))
    session = Session(twin.model(), backend)
    largest = np.fmax.reduce([np.asarray(session.run(feeds)[name]) for feeds in feed_sets])
    return dict(zip(tensors, largest.tolist(), strict=True))
