"""With no pass, nothing is lost; and the field numbers are ONNX's."""

import re

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from harness import ROOT, parse, weight

MESSAGES = {
    "Attribute": [onnx.AttributeProto],
    "Opset": [onnx.OperatorSetIdProto],
    "Type": [onnx.TypeProto],
    "TensorType": [onnx.TypeProto.Tensor, onnx.TypeProto.SparseTensor],
    "HolderType": [onnx.TypeProto.Sequence, onnx.TypeProto.Optional],
    "MapType": [onnx.TypeProto.Map],
    "Shape": [onnx.TensorShapeProto],
    "Dimension": [onnx.TensorShapeProto.Dimension],
}
NEWER_FIELD = b"\xa2\x06\x03new"


def test_the_schema_has_onnxs_numbers_and_types():
    messages = re.findall(r"^message (\w+) \{(.*?)^\}", (ROOT / "host/io/wire/onnx.proto").read_text(), re.S | re.M)
    assert [name for name, _ in messages] == list(MESSAGES)
    for name, body in messages:
        for message in MESSAGES[name]:
            for kind, field, number in re.findall(r"(\w+) (\w+) = (\d+);", body):
                theirs = message.DESCRIPTOR.fields_by_name[field]
                scalars = {theirs.TYPE_FLOAT: "float", theirs.TYPE_INT64: "int64", theirs.TYPE_INT32: "int32"}
                expected = (scalars | {theirs.TYPE_ENUM: "int32"}).get(theirs.type, "bytes")
                assert (int(number), "bytes" if kind in MESSAGES else kind) == (theirs.number, expected)


# The messages within a TypeProto share its enum, under shorter names: by prefix, the message and its fields' pattern.
WITHIN_TYPE = {
    "TYPE": (onnx.TypeProto, "{}_type"),
    "TENSOR_TYPE": (onnx.TypeProto.Tensor, "{}"),
    "SHAPE": (onnx.TensorShapeProto, "{}"),
    "DIMENSION": (onnx.TensorShapeProto.Dimension, "dim_{}"),
    "HOLDER": (onnx.TypeProto.Sequence, "{}"),
    "MAP": (onnx.TypeProto.Map, "{}_type"),
    "OPAQUE": (onnx.TypeProto.Opaque, "{}"),
}


def test_the_walked_messages_have_onnxs_numbers():
    header = (ROOT / "host/io/wire/fields.h").read_text()
    checked = 0
    for name, body in re.findall(r"enum (\w+)Field \{(.*?)\}", header, re.S):
        message = getattr(onnx, {"Entry": "StringStringEntry"}.get(name, name) + "Proto", None) or getattr(onnx, name)
        prefix = "FIELD" + re.sub("([A-Z])", r"_\1", name).upper()
        parts = (
            {f"FIELD_{part}": how for part, how in WITHIN_TYPE.items()} if name == "Type" else {prefix: (message, "{}")}
        )
        for start, (holder, pattern) in parts.items():
            for field, number in re.findall(rf"{start}_(\w+) = (\d+)", body):
                spelled = "elem_type" if field == "ELEMENT" else pattern.format(field.lower())
                assert holder.DESCRIPTOR.fields_by_name[spelled].number == int(number)
                checked += 1
    assert checked == header.count("FIELD_")


def sparse(name):
    values = numpy_helper.from_array(np.float32([1, 2]), name)
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64([1, 4])), [2, 3])


def decorate(message):
    """Gives a message, and each within it, a doc string, metadata and a field that no schema has."""
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                decorate(inner)
    fields = message.DESCRIPTOR.fields_by_name
    if "doc_string" in fields:
        message.doc_string = f"a\0{message.DESCRIPTOR.name}"
    if "denotation" in fields:
        message.denotation = "DATA_BATCH"
    if "metadata_props" in fields:
        message.metadata_props.add(key="k", value="")
        message.metadata_props.add(key="k").MergeFromString(NEWER_FIELD)
    message.MergeFromString(NEWER_FIELD)


def model_with_everything():
    model = parse(
        """<ir_version: 10, opset_import: ["": 18, "local": 1, "custom": 1], producer_name: "p", model_version: 0>
        g (float[n,?,-1] x, seq(float[]) s, map(int64, float[2]) m, optional(int8) o, bool c) => (float[] y)
            <float[2] a, float[1] nothing, int64[2] typed = {1, -2}, string[1] words = {"a"}> {
            a = Relu(x)
            b, "" = local.F <k = 1> (a, "", w)
            y = If (c) <then_branch = t () => (float[] u) { u = Neg(b) }, else_branch = e () => (float[] a) {}>
        }
        <domain: "local", opset_import: ["": 18]>
        F <k, d: floats = [1.0]> (p, q, r) => (v, z) <float[2] v> { v = Softmax <axis: int = @k> (p)  z = Abs(r) }""",
        w=weight(2),
    )
    graph = model.graph
    empty = helper.make_graph([], "empty", [], [])
    tensor, kind = numpy_helper.from_array(weight(3)), helper.make_tensor_type_proto(TensorProto.BOOL, [])
    singles = {"f": 0.0, "i": 0, "s": "", "t": tensor, "g": empty, "sparse": sparse(""), "type": kind}
    lists = {f"{name}_list": [value, value] for name, value in singles.items()}
    graph.node.append(helper.make_node("Op", [], ["all"], name="", domain="custom", **singles, **lists))
    graph.node[-1].device_configurations.add(configuration_id="c")
    graph.node[1].overload = model.functions[0].overload = "one"
    model.functions[0].attribute_proto.extend(helper.make_attribute(name, singles[name]) for name in "gt")
    graph.sparse_initializer.append(sparse("few"))
    graph.initializer.add(name="future", data_type=99, dims=[2], raw_data=b"xyz")
    graph.input.add(name="opaque").type.opaque_type.name = "thing"
    graph.quantization_annotation.add(tensor_name="a").quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="w")
    model.training_info.add(algorithm=empty).update_binding.add(key="w", value="next")
    model.configuration.add(name="c", num_devices=2)
    return model


@pytest.mark.parametrize("decorated", [False, True])
def test_every_field_survives(host, decorated):
    model = model_with_everything()
    if decorated:
        decorate(model)
    outcome = host.run(model, None, "--value-info", "keep")
    assert outcome.succeeded() == model
    assert outcome.output.read_bytes() == model.SerializeToString()


def test_inferring_keeps_what_else_an_entry_says_and_is_stable(host):
    model = parse("g (float[n,2] x) => (float[n,2] y) <float[n,2] a, float[9] b> { a = Abs(x) b = Abs(a) y = Abs(b) }")
    for entry in model.graph.value_info:
        decorate(entry)
    first = host.run(model)
    right, stale = first.succeeded().graph.value_info
    assert right == model.graph.value_info[0]
    assert stale.type == model.graph.input[0].type
    assert (stale.doc_string, stale.metadata_props) == (right.doc_string, right.metadata_props)
    assert host.run(first.output).output.read_bytes() == first.output.read_bytes()


def test_names_that_are_not_text_survive(host):
    data = parse("g (float[2] xxxx) => (float[2] y) { y = Relu(xxxx) }").SerializeToString()
    data = data.replace(b"xxxx", b"\x1b\xff\0\n")
    assert host.call("--value-info", "keep", stdin=data).stdout == data


@pytest.mark.parametrize("element", [code for code in TensorProto.DataType.values() if code not in (0, 8)])
def test_typed_data_moves_to_a_data_file_as_onnx_would_lay_it_out(host, element):
    dtype = helper.tensor_dtype_to_np_dtype(element)
    numbers = np.random.default_rng(0).integers(1 if element == TensorProto.FLOAT8E8M0 else -3, 4, (1, 4099))
    tensor = helper.make_tensor("w", element, numbers.shape, numbers.astype(np.int8).astype(dtype).ravel())
    assert not tensor.HasField("raw_data")
    model = parse("g (float x) => (float y) { y = Relu(x) }")
    model.graph.initializer.append(tensor)
    outcome = host.run(model, None, "--external-data", "always")
    outcome.succeeded()
    written = outcome.output.with_name("out.onnx.data").read_bytes()
    assert written == numpy_helper.from_array(numpy_helper.to_array(tensor)).raw_data


def test_a_graph_that_is_a_functions_default_keeps_its_opset_and_what_it_reads(host):
    model = parse("""
        <ir_version: 9, opset_import: ["": 12, "local": 1]>
        g (bool c, float[2,3,4] x) => (float[2,3,4] y) { y = local.F(c, x) }
        <domain: "local", opset_import: ["": 12]>
        F (c, x) => (y) { r = Relu(x)  y = If <then_branch: graph = @branch, else_branch: graph = @branch> (c) }""")
    branch = onnx.parser.parse_graph("b () => (float[2,3,4] s) { s = Softmax(r) }")
    model.functions[0].attribute_proto.append(helper.make_attribute("branch", branch))
    assert host.run(model, ["cleanup"]).succeeded().functions == model.functions
    host.run(model, ["softmax_adapter"]).failed(1, "the default of a function's attribute")
