"""Finds the coarsest floating-point type that each output is computed in.

That type sets the output's tolerance. Neither the output's own type nor the weights' says it: a float16 model may have
a float interface, and a float model may store its weights as float16, which a Cast widens without loss.
"""

import contextlib
from collections import ChainMap
from collections.abc import Iterable
from typing import NamedTuple

import onnx
import onnx.inliner

from onnxhost.check.graph import KEEP_THEIR_VALUES, declared_elements, subgraphs


class Precision(NamedTuple):
    """The coarser of two compares as the greater."""

    step: float  # from 1 to the next number
    tolerance: float


DOUBLE = Precision(2**-52, 1e-9)
# A type of 8 bits or fewer is missing here, since its step is as large as a real fault. Nothing is computed in it.
PRECISIONS = {
    "bfloat16": Precision(2**-7, 2e-2),
    "float16": Precision(2**-10, 1e-2),
    "float32": Precision(2**-23, 1e-4),
    "float64": DOUBLE,
}
BY_ELEMENT = {
    element: PRECISIONS.get(onnx.helper.tensor_dtype_to_np_dtype(element).name, DOUBLE)
    for element in onnx.helper.get_all_tensor_dtypes()
}
CASTS = {"Cast", "CastLike"}
EXACT = (KEEP_THEIR_VALUES | {"Concat", "Constant", "Gather"}) - CASTS
READ_NO_VALUES = {"Shape", "Size"}


def _coarsest(names: Iterable[str], table: ChainMap[str, Precision]) -> Precision:
    return max((table.get(name, DOUBLE) for name in names), default=DOUBLE)


def _declared(graph: onnx.GraphProto) -> dict[str, Precision]:
    return {name: BY_ELEMENT[element] for name, element in declared_elements(graph).items() if element in BY_ELEMENT}


def _follow(
    graph: onnx.GraphProto, types: ChainMap[str, Precision], rounded: ChainMap[str, Precision]
) -> list[Precision]:
    """Enters in `rounded` the coarsest rounding on the way to each value, and returns that of the graph's outputs."""
    types, rounded = types.new_child(_declared(graph)), rounded.new_child()
    for node in graph.node:
        found = [DOUBLE if node.op_type in READ_NO_VALUES else _coarsest(node.input, rounded)]
        if node.op_type in CASTS:
            found.append(_coarsest(node.output, types))
        elif node.op_type not in EXACT | READ_NO_VALUES:
            # Later operands may be of another type than the arithmetic, as Resize's scales are.
            found.append(_coarsest([*node.input[:1], *node.output], types))
        for inner in subgraphs(node):
            found += _follow(inner, types, rounded)
        for name in node.output:
            rounded[name] = max(found)
            if name not in types:  # inference does not know the operator
                types[name] = _coarsest(node.input, types)
                rounded[name] = rounded[name] if node.op_type in EXACT else max(rounded[name], types[name])
    return [rounded.get(value.name, DOUBLE) for value in graph.output]


def output_precisions(model: onnx.ModelProto) -> dict[str, Precision]:
    """By name. An output on whose way nothing is rounded gets DOUBLE, the finest."""
    with contextlib.suppress(RuntimeError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        model = onnx.inliner.inline_local_functions(model) if model.functions else model
        model = onnx.shape_inference.infer_shapes(model)
    names = [value.name for value in model.graph.output]
    return dict(zip(names, _follow(model.graph, ChainMap(), ChainMap()), strict=True))
