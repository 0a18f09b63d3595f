"""Holds each product with a quantized weight, alone, to the same product in the original.

The error that few bits cause in a whole model is large enough to hide a wrong weight, above all behind a residual
connection or a Softmax. Alone, on random rows, a right product has a small error and a wrong one about 1.
"""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import onnx
from onnx.helper import make_graph, make_model, make_tensor_value_info

from onnxhost.check import CannotRunError
from onnxhost.check.backend import Backend
from onnxhost.check.graph import all_graphs, integer_attribute, subgraphs
from onnxhost.check.loss import bits_of, error_and_cosine
from onnxhost.check.precision import BY_ELEMENT, DOUBLE
from onnxhost.check.runtime import Array, Model, Session

TOLERANCES = {8: 0.1, 4: 0.3, 2: 0.7}
ROWS = 32
# In 16 bits, a large bias may round a small product away, and a large product may overflow.
GAINS = (1, 2**8, 2**-8)
MOST_NODES = 12  # in one product, with what prepares its weight and adds its bias


@dataclass(frozen=True, eq=False)
class Layer:
    word: str  # the node's name, or else that of its output
    bits: int
    error: float | None  # None if the original has no such product, or either does not run alone


class Parts:
    """A model, from any graph of which small parts can be run. A name that two branches define is left out."""

    def __init__(self, source: Model) -> None:
        self._source, self._model = source, source.load()
        graphs = list(all_graphs(self._model.graph))
        self.nodes = [node for graph in graphs for node in graph.node]
        weights = [(weight.name, weight) for graph in graphs for weight in graph.initializer]
        made = [(name, node) for node in self.nodes for name in node.output]
        counts = Counter(name for name, _ in [*weights, *made])
        self.weights = {name: weight for name, weight in weights if counts[name] == 1}
        self.makers = {name: node for name, node in made if counts[name] == 1}
        for name, node in list(self.makers.items()):
            if node.op_type == "Constant" and node.attribute and node.attribute[0].HasField("t"):
                self.weights[name] = node.attribute[0].t
        self.readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        for node in self.nodes:
            for name in node.input:
                self.readers[name].append(node)

    def _between(self, start: str, end: str) -> onnx.GraphProto:
        graph = make_graph([], "layer", [], [onnx.ValueInfoProto(name=end)])
        names = [end]
        for name in names:
            if name in self.weights:
                graph.initializer.append(self.weights[name])
                graph.initializer[-1].name = name
            elif name != start:
                node = self.makers.get(name)
                if node is None or len(graph.node) == MOST_NODES or any(True for _ in subgraphs(node)):
                    raise CannotRunError
                graph.node.insert(0, node)
                names += [operand for operand in dict.fromkeys(node.input) if operand and operand not in names]
        reals = [weight.data_type for weight in graph.initializer if BY_ELEMENT.get(weight.data_type, DOUBLE) > DOUBLE]
        if start not in names or not reals:
            raise CannotRunError
        graph.input.append(make_tensor_value_info(start, reals[0], None))
        return graph

    def product(self, start: str, end: str, rows: Array) -> Array:
        """Without the bias, which the first row gives, being zeros. Raises CannotRunError."""
        graph, ir_version = self._between(start, end), max(self._model.ir_version, 4)
        part = make_model(graph, opset_imports=self._model.opset_import, ir_version=ir_version).SerializeToString()
        session = Session(Model(self._source.path, part, converts_feeds=True), Backend())
        result = np.asarray(session.run({start: rows})[end]).astype(np.float64)
        if result.size % len(rows):
            raise CannotRunError
        result = result.reshape(len(rows), -1)
        return np.ravel(result - result[0])


def _quantized(model: Parts) -> Iterator[tuple[onnx.NodeProto, int, int]]:
    """Each product, with its bits and the length of a row."""
    for node in model.nodes:
        if node.op_type == "MatMulNBits":
            yield node, integer_attribute(node, "bits", 4), integer_attribute(node, "K", 0)
        elif node.op_type in ("MatMul", "Gemm") and (maker := model.makers.get(node.input[1])):
            weight = model.weights.get(maker.input[0]) if maker.op_type == "DequantizeLinear" else None
            if weight and len(weight.dims) > 1:
                yield node, bits_of(weight.data_type), weight.dims[-1 if integer_attribute(node, "transB", 0) else -2]


def _error(old: Array, new: Array) -> list[float]:
    """Empty if the two cannot be compared, or show nothing."""
    if old.shape != new.shape or not np.isfinite(old).all() or not (old.any() or new.any()):
        return []
    return [error_and_cosine(old, new)[0] if np.isfinite(new).all() else np.inf]


def layers(original: Model, result: Model) -> Iterator[Layer]:
    """A product is found in the original by the names of its operand and of its result, or of what soon follows."""
    before, after, random = Parts(original), Parts(result), np.random.default_rng(0)
    own_names = {known: name for name, known in original.names.items()}

    def in_original(name: str) -> str:
        known = result.names.get(name, name)
        return own_names.get(known, known)

    for node, bits, length in _quantized(after):
        if bits not in TOLERANCES:
            continue
        start, end, errors = node.input[0], node.output[0], list[float]()
        for _ in range(MOST_NODES):
            if in_original(end) not in before.makers and len(after.readers[end]) == 1:
                end = after.readers[end][0].output[0]
        rows = random.standard_normal((ROWS, length), np.float32)
        rows[0] = 0
        with contextlib.suppress(CannotRunError):
            for scaled in (rows * gain for gain in GAINS):
                old = before.product(in_original(start), in_original(end), scaled)
                errors += _error(old, after.product(start, end, scaled))
                if errors and min(errors) <= TOLERANCES[bits]:
                    break
        yield Layer(node.name or node.output[0], bits, min(errors, default=None))
