"""Asks ONNX whether one node is valid, and for its result's element type and shape."""

import functools
from typing import Any, TypeAlias

import numpy as np
import onnx

from onnxhost.check.rules.case import IR_VERSION
from onnxhost.check.rules.slots import schema_of
from onnxhost.check.rules.values import INTEGERS, Shape, Tensor, dtype_of

MOST_INDICES = 16
Operand: TypeAlias = tuple[int, Shape, bytes | None] | None


class InvalidError(Exception):
    """What was drawn makes no valid model."""


def _operand(tensor: Tensor | None) -> Operand:
    if tensor is None:
        return None
    value = tensor.value if tensor.element in INTEGERS else None
    return tensor.element, tensor.shape, None if value is None or value.size > MOST_INDICES else value.tobytes()


@functools.lru_cache(maxsize=1 << 14)
def _infer(key: tuple[str, str, int], attributes: tuple[bytes, ...], operands: tuple[Operand, ...]) -> Any:  # noqa: ANN401
    """The result's type, or why there is none."""
    schema = schema_of(*key)
    assert schema
    node = onnx.NodeProto(op_type=key[0], domain=key[1], attribute=map(onnx.AttributeProto.FromString, attributes))
    node.input.extend(f"input{index}" if operand else "" for index, operand in enumerate(operands))
    node.output.extend(f"output{index}" for index in range(max(schema.min_output, 1)))
    types, data = {"": onnx.TypeProto()}, {}
    for name, operand in zip(node.input, operands, strict=True):
        if operand:
            element, shape, raw = operand
            types[name] = onnx.helper.make_tensor_type_proto(element, shape)
            if raw is not None:
                data[name] = onnx.numpy_helper.from_array(np.frombuffer(raw, dtype_of(element)).reshape(shape))
    imports = [onnx.helper.make_opsetid(key[1], key[2])]
    try:
        found = onnx.shape_inference.infer_node_outputs(schema, node, types, data, None, imports, IR_VERSION)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, RuntimeError, ValueError) as error:
        return " ".join(str(error).split())
    tensor = found.get("output0", onnx.TypeProto()).tensor_type
    if tensor.HasField("shape") and all(dim.HasField("dim_value") for dim in tensor.shape.dim):
        return tensor.elem_type, tuple(dim.dim_value for dim in tensor.shape.dim)
    return tensor.elem_type, None


def infer(node: onnx.NodeProto, version: int, inputs: list[Tensor | None]) -> tuple[int, Shape | None]:
    """The type is 0 and the shape None where only a run can tell. Raises InvalidError."""
    if not schema_of(node.op_type, node.domain, version):
        if not node.domain:
            raise InvalidError(f"opset {version} has no {node.op_type}")
        return 0, None
    attributes = tuple(attribute.SerializeToString() for attribute in node.attribute)
    found = _infer((node.op_type, node.domain, version), attributes, tuple(map(_operand, inputs)))
    if isinstance(found, str):
        raise InvalidError(f"{node.op_type}: {found}")
    return found[0], found[1]
