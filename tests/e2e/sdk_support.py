"""What the tests of the SDK share: running build tools, and a model with one of everything that a pass can touch."""

import subprocess

import numpy as np
from onnx import AttributeProto, TensorProto, helper, numpy_helper

from harness import HOST, ROOT

BUILD = HOST.parent.parent
EXAMPLES = ROOT / "sdk/examples"
RULE_ENGINE = (BUILD / "lib/libonnxhost_rules.a", "-lm")
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Wcast-qual", "-Wundef", "-Werror"]


def shell(*command, check=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def symbols(library):
    """The names that a shared library exports, and those that it must import."""
    rows = [line.split()[-2:] for line in shell("nm", "--dynamic", library).stdout.splitlines()]
    return [name for kind, name in rows if kind not in "Uwv"], [name for kind, name in rows if kind == "U"]


def annotated(message, label):
    message.doc_string = f"about {label}"
    for key in ("first", "second"):
        message.metadata_props.add(key=key, value=f"{key} of {label}")
    return message


def tensor_of(element):
    """Five elements, so that the types smaller than a byte end inside one. They are in the typed fields."""
    numbers = [b"a", b"", b"\xc3\xa9", b"b c", b"d"] if element == TensorProto.STRING else [1, 0, 1, 1, 0]
    return helper.make_tensor(f"element{element}", element, [5], numbers)


def sparse(name):
    values = numpy_helper.from_array(np.array([1.5, -2], np.float32), name)
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.array([[0, 1], [2, 0]], np.int64)), [3, 2])


def every_type():
    tensor = helper.make_tensor_type_proto(TensorProto.FLOAT, ["batch", None, 3])
    sequence = helper.make_sequence_type_proto(helper.make_tensor_type_proto(TensorProto.INT64, None))
    return [
        tensor,
        helper.make_tensor_type_proto(TensorProto.BOOL, []),
        helper.make_sparse_tensor_type_proto(TensorProto.DOUBLE, [2, "columns"]),
        sequence,
        helper.make_optional_type_proto(sequence),
        helper.make_map_type_proto(TensorProto.STRING, tensor),
    ]


def vector(name):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [2])


def subgraph(name, *nodes):
    """It reads its own input, its own initializer and `x` from outside."""
    inputs = [f"{name}_in", f"{name}_constant", "x"]
    constant = numpy_helper.from_array(np.array([3, 4], np.float32), inputs[1])
    nodes = [*nodes, helper.make_node("Sum", inputs, [f"{name}_out"], f"{name}_sum")]
    return annotated(helper.make_graph(nodes, name, [vector(inputs[0])], [vector(f"{name}_out")], [constant]), name)


def node_with_every_attribute():
    nested = helper.make_node("Nest", [], ["nested"], "nest", domain="custom", body=subgraph("inner"))
    values = {
        "float": 0.5,
        "int": -(2**62),
        "string": b"a\0b\xff",
        "tensor": numpy_helper.from_array(np.float32(7)),
        "graph": subgraph("outer", nested),
        "floats": [1.0, float("inf")],
        "ints": [1, -1],
        "strings": [b"", b"x"],
        "tensors": [numpy_helper.from_array(np.zeros((2, 0), np.int8)), numpy_helper.from_array(np.eye(2))],
        "graphs": [subgraph("left"), subgraph("right")],
        "sparse_tensor": sparse(""),
        "sparse_tensors": [sparse(""), sparse("")],
        "type": every_type()[0],
        "types": every_type(),
    }
    node = helper.make_node("Every", ["x", "", "default"], ["first", "", "third"], "every", domain="custom", **values)
    node.attribute.append(helper.make_attribute("no_ints", [], attr_type=AttributeProto.INTS))
    assert {attribute.type for attribute in node.attribute} == set(AttributeProto.AttributeType.values()) - {0}
    return annotated(node, "a node")


def function(overload):
    node = helper.make_node("LeakyRelu", [f"in_{overload}"], [f"out_{overload}"], f"leaky_{overload}")
    node.attribute.add(name="alpha", type=AttributeProto.FLOAT, ref_attr_name="slope")
    imports = [helper.make_opsetid("", 21)]
    defaults = [helper.make_attribute("slope", 0.25)]
    made = helper.make_function("local", "F", node.input, node.output, [node], imports, ["required"], defaults)
    if overload:
        made.overload = overload
    return annotated(made, "a function")


def model_with_everything():
    """Every kind of attribute and type, every element type, subgraphs, functions, defaults and metadata."""
    inputs = [annotated(vector("x"), "an input"), vector("default")]
    inputs.append(helper.make_sparse_tensor_value_info("sparse", TensorProto.FLOAT, [3, 2]))
    inputs += [helper.make_value_info(f"input{index}", proto) for index, proto in enumerate(every_type())]
    elements = [element for element in TensorProto.DataType.values() if element]
    initializers = [numpy_helper.from_array(np.array([1, 2], np.float32), "default"), *map(tensor_of, elements)]
    nodes = [
        node_with_every_attribute(),
        helper.make_node("F", ["first"], ["middle"], "call", domain="local", required=1),
        helper.make_node("F", ["middle"], ["y"], "other_call", domain="local", overload="other", required=1, slope=2.0),
    ]
    outputs = [annotated(vector("y"), "an output"), vector("third")]
    graph = helper.make_graph(nodes, "main", inputs, outputs, initializers, sparse_initializer=[sparse("sparse")])
    graph.value_info.append(annotated(vector("first"), "a value"))
    imports = [helper.make_opsetid(*pair) for pair in [("", 21), ("custom", 3), ("local", 1)]]
    functions = [function(""), function("other")]
    model = helper.make_model(annotated(graph, "the graph"), opset_imports=imports, functions=functions, ir_version=14)
    return annotated(model, "the model")


def without_storage(message):
    """Changes a message, and returns it, so that it no longer shows which field held a tensor or an empty string."""
    if isinstance(message, TensorProto) and message.data_type != TensorProto.STRING:
        message.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(message), message.name))
    for field, value in message.ListFields():
        if field.message_type:
            for child in value if field.is_repeated else [value]:
                without_storage(child)
        elif value == "":
            message.ClearField(field.name)
    return message
