"""A model that uses all of ONNX's text syntax, and a way to compare models as far as that syntax tells them apart."""

from pathlib import Path

import onnx
from onnx import numpy_helper

GRAMMAR = (Path(__file__).parent / "grammar.onnxtxt").read_text(encoding="utf-8")
UNSPELLED = {"doc_string", "metadata_props", "denotation"}
HEADERS = (onnx.ModelProto, onnx.FunctionProto)


def essence(message):
    """A message as plain data, whichever field holds a tensor's data, and with no field that is empty."""
    if isinstance(message, onnx.TensorProto):
        array = numpy_helper.to_array(message)
        data = array.tolist() if array.dtype == object else array.tobytes()
        return message.name, message.data_type, list(message.dims), data
    if not hasattr(message, "ListFields"):
        return repr(message)
    return {
        field.name: [essence(item) for item in value] if field.is_repeated else essence(value)
        for field, value in message.ListFields()
        if value != "" and (field.name not in UNSPELLED or isinstance(message, HEADERS))
    }
