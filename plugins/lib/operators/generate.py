#!/usr/bin/env python3
"""Prints table.inc, the rows of the operator table, from the schemas of the installed onnx.

    plugins/lib/operators/generate.py > plugins/lib/operators/table.inc

The schemas do not say which operators are element-wise or commutative, so those lists are kept here.
"""

from collections.abc import Iterable

import numpy as np
import onnx
from onnx import AttributeProto, TensorProto, defs, helper

ASSOCIATIVE = "Add And BitwiseAnd BitwiseOr BitwiseXor Max Min Mul Or Sum Xor"
COMMUTATIVE = f"{ASSOCIATIVE} Equal Mean"
ELEMENTWISE = f"""{COMMUTATIVE} Abs Acos Acosh Asin Asinh Atan Atanh BitShift BitwiseNot Cast Ceil Celu Clip Cos Cosh
    Div Elu Erf Exp Expm1 Floor Gelu Greater GreaterOrEqual HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Less
    LessOrEqual Log Log1p Mish Mod Neg Not Pow PRelu Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus
    Softsign Sqrt Sub Swish Tan Tanh ThresholdedRelu Where"""
SCALARS = {("Clip", "min"), ("Clip", "max")}
ELEMENTS = {f"tensor({name.lower()})": number for name, number in TensorProto.DataType.items()}
Option = defs.OpSchema.FormalParameterOption


def is_pure(schema: defs.OpSchema) -> bool:
    """The schemas' own word on determinism is too timid: it doubts Gemm and AffineGrid."""
    is_random = "seed" in schema.attributes or schema.name == "Dropout"
    has_graph = any(attribute.type == defs.OpSchema.AttrType.GRAPH for attribute in schema.attributes.values())
    return not (is_random or has_graph or schema.name == "Gradient")


def traits(schema: defs.OpSchema) -> str:
    """Before opset 7 an operand was aligned by an axis, so its place mattered."""
    aligned = "broadcast" in schema.attributes or (schema.name == "PRelu" and schema.since_version < 7)
    holds = {
        "PURE": is_pure(schema),
        "ELEMENTWISE": schema.name in ELEMENTWISE.split() and not aligned,
        "COMMUTATIVE": schema.name in COMMUTATIVE.split() and not aligned,
        "ASSOCIATIVE": schema.name in ASSOCIATIVE.split() and not aligned,
        "DEPRECATED": schema.deprecated,
    }
    return flags("SCHEMA", holds)


def flags(prefix: str, holds: dict[str, bool]) -> str:
    """The flags that hold, as C."""
    return " | ".join(f"{prefix}_{name}" for name, held in holds.items() if held) or "0"


def operand(schema: defs.OpSchema, formal: defs.OpSchema.FormalParameter) -> str:
    """A SchemaOperand."""
    variables = [constraint.type_param_str for constraint in schema.type_constraints]
    variable = variables.index(formal.type_str) + 1 if formal.type_str in variables else 0
    elements = sum(1 << ELEMENTS[name] for name in formal.types if name.startswith("tensor("))
    holds = {
        "OPTIONAL": formal.option == Option.Optional,
        "VARIADIC": formal.option == Option.Variadic,
        "MIXED": not formal.is_homogeneous,
        "CONTAINER": any(name not in ELEMENTS for name in formal.types),
        "SCALAR": (schema.name, formal.name) in SCALARS,
    }
    return f'{{"{formal.name}", {elements:#x}, {variable}, {flags("OPERAND", holds)}}}'


def item(value: object) -> tuple[str, str]:
    """The C type and the C text of one item of a default."""
    if isinstance(value, bytes):
        return "oh_bytes", f'{{"{value.decode()}", {len(value)}}}'
    if isinstance(value, float):
        return "float", f"{np.float32(value)!s}F"
    return "int64_t", str(value)


def attribute(formal: defs.OpSchema.Attribute) -> str:
    """A SchemaAttribute."""
    has_default = formal.default_value.type != AttributeProto.UNDEFINED
    default = helper.get_attribute_value(formal.default_value) if has_default else []
    items = [item(value) for value in (default if isinstance(default, list) else [default])]
    data = f"(const {items[0][0]}[]){{{', '.join(text for _, text in items)}}}" if items else "NULL"
    kind = str(formal.type).removeprefix("AttrType.").replace("_PROTO", "")
    fallback = f'{{"{formal.name}", OH_ATTRIBUTE_{kind}, {len(items)}, {data}, NULL}}'
    return f"{{{fallback}, {int(has_default)}, {int(formal.required)}}}"


def listed(macro: str, items: Iterable[str]) -> str:
    """An array and its length."""
    text = ", ".join(items)
    return f"{macro}({text})" if text else "NONE"


def row(schema: defs.OpSchema) -> str:
    """A Schema."""
    fields = [
        f'"{schema.name}", "{schema.domain}", {schema.since_version}, {traits(schema)}',
        f"{schema.min_input}, {schema.min_output}",
        listed("OPERANDS", (operand(schema, formal) for formal in schema.inputs)),
        listed("OPERANDS", (operand(schema, formal) for formal in schema.outputs)),
        listed("ATTRIBUTES", (attribute(formal) for _, formal in sorted(schema.attributes.items()))),
    ]
    return f"    {{{', '.join(fields)}}},"


def main() -> None:
    """Prints the domains and the rows."""
    schemas = sorted(defs.get_all_schemas_with_history(), key=lambda schema: (schema.name, schema.since_version))
    if len({schema.name for schema in schemas}) != len({(schema.name, schema.domain) for schema in schemas}):
        raise SystemExit("two domains share an operator's name, which the table's search does not allow for")
    if unknown := set(ELEMENTWISE.split()) - {schema.name for schema in schemas}:
        raise SystemExit(f"onnx has no {', '.join(sorted(unknown))}")
    newest = defs.C.schema_version_map()
    print(f"// Made by generate.py from the schemas of onnx {onnx.__version__}. Do not edit.")
    print("static const Domain domains[] = {")
    for domain in sorted({schema.domain for schema in schemas}):
        print(f'    {{"{domain}", {newest[domain][1]}}},')
    print("};\n\nconst Schema schemas[] = {", *map(row, schemas), "};", sep="\n")


if __name__ == "__main__":
    main()
