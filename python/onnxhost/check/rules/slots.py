"""Where an opset has each operand of a call. A rule writes an operator as the newest opset has it."""

import functools
from typing import NamedTuple

import onnx
from onnx.defs import OpSchema

from onnxhost.check.rules.description import Term
from onnxhost.check.rules.values import ELEMENTS

# An input that took an attribute's place has its name, but for these.
OLD_NAMES = {"K": "k", "constant_value": "value"}


class Slot(NamedTuple):
    name: str
    input: int = -1  # or it is an attribute
    elements: tuple[int, ...] = ELEMENTS  # those that it takes
    variable: str = "T"  # inputs that share it have one type
    kind: int = 0  # of an attribute, if that is known
    is_optional: bool = False


@functools.cache
def schema_of(operator: str, domain: str, version: int | None = None) -> OpSchema | None:
    try:
        return onnx.defs.get_schema(operator, version or onnx.defs.onnx_opset_version(), domain)
    except onnx.defs.SchemaError:
        return None


@functools.cache
def _input(schema: OpSchema, index: int) -> Slot:
    formal = schema.inputs[min(index, len(schema.inputs) - 1)]
    names = {element: f"tensor({onnx.TensorProto.DataType.Name(element).lower()})" for element in ELEMENTS}
    elements = tuple(element for element, name in names.items() if name in formal.types)
    is_optional = formal.option == OpSchema.FormalParameterOption.Optional
    return Slot(formal.name, index, elements, formal.type_str, is_optional=is_optional)


@functools.cache
def _named(schema: OpSchema, name: str) -> Slot | None:
    for spelling in (name, OLD_NAMES.get(name, name)):
        if attribute := schema.attributes.get(spelling):
            return Slot(spelling, kind=int(attribute.type), is_optional=not attribute.required)  # type: ignore[call-overload]
    for index, formal in enumerate(schema.inputs):
        if name in (formal.name, OLD_NAMES.get(formal.name)):
            return _input(schema, index)
    return None


@functools.cache
def _positional(schema: OpSchema, index: int) -> Slot | None:
    newest = schema_of(schema.name, schema.domain) or schema
    formal = newest.inputs[min(index, len(newest.inputs) - 1)]
    if not index or formal.option == OpSchema.FormalParameterOption.Variadic:
        return _input(schema, index)
    if index >= len(newest.inputs):  # a sum or a product of several
        return _input(schema, index)
    was_renamed = index < len(schema.inputs) and not _named(newest, schema.inputs[index].name)
    return _named(schema, formal.name) or (_input(schema, index) if was_renamed else None)


def placed(call: Term, schema: OpSchema | None) -> list[tuple[Slot, Term]]:
    """The first input, the attributes and the other inputs, as each may depend on those before it.

    What the opset lacks is left out. The host then decides whether the default will do.
    """
    inputs = [
        (_positional(schema, index) if schema else Slot("", index), term) for index, term in enumerate(call["inputs"])
    ]
    named = [(_named(schema, name) if schema else Slot(name), term) for name, term in call["attributes"].items()]
    return [(slot, term) for slot, term in (*inputs[:1], *named, *inputs[1:]) if slot]
