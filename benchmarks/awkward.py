"""Graphs that tend to make tools quadratic, each with the flags of the passes that it is awkward for."""

import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import onnx
from onnx import helper

FLOAT = onnx.TensorProto.FLOAT
Shape = Callable[[onnx.ModelProto, int], str]  # fills a model with about so many nodes, and returns its result


def add(graph: onnx.GraphProto, op_type: str, inputs: list[str], output: str, name: str = "") -> str:
    graph.node.add(op_type=op_type, input=inputs, output=[output], name=name)
    return output


def chain(graph: onnx.GraphProto, count: int, x: str = "x", prefix: str = "v", name: str = "") -> str:
    for index in range(count):
        op_type, others = [("MatMul", ["w"]), ("Add", ["b"]), ("Add", ["x"]), ("Softmax", [])][index % 4]
        x = add(graph, op_type, [x, *others], f"{prefix}{index}", name)
    return x


def concatenated(graph: onnx.GraphProto, inputs: list[str]) -> str:
    graph.node.append(helper.make_node("Concat", inputs, ["joined"], axis=0))
    return "joined"


def shared_weight(graph: onnx.GraphProto, count: int) -> str:
    return concatenated(graph, [add(graph, "MatMul", ["x", "w"], f"v{index}") for index in range(count)])


def many_rounds(graph: onnx.GraphProto, count: int) -> str:
    """A few nodes that take six rounds, as each merge allows a rewrite and that the next merge. The rest stays."""
    left = right = chain(graph, count)
    for index in range(5):
        graph.node.append(helper.make_node("ReduceMax", [right], [f"peak{index}"], axes=[2]))
        top = add(graph, "Exp", [add(graph, "Sub", [left, f"peak{index}"], f"shifted{index}")], f"top{index}")
        graph.node.append(helper.make_node("ReduceSum", [top], [f"sum{index}"], axes=[2]))
        graph.node.append(helper.make_node("Softmax", [left], [f"right{index}"], axis=2))
        left, right = add(graph, "Div", [top, f"sum{index}"], f"left{index}"), f"right{index}"
    return add(graph, "Add", [left, right], "both")


def identities(graph: onnx.GraphProto, count: int) -> str:
    """A chain of Identity nodes, each link of which is read."""
    links = ["x"]
    for index in range(count):
        links.append(add(graph, "Identity", [links[-1]], f"v{index}"))
    return concatenated(graph, links)


def reshapes(graph: onnx.GraphProto, count: int) -> str:
    x = "x"
    for index in range(count):
        x = add(graph, "Reshape", [x, "flat"], f"v{index}")
        x = add(graph, "Relu", [x], f"r{index}") if index % 3 == 0 else x
    return x


def reverse(graph: onnx.GraphProto, count: int) -> str:
    forward = onnx.GraphProto()
    result = chain(forward, count)
    graph.node.extend(reversed(forward.node))
    return result


def one_name(graph: onnx.GraphProto, count: int) -> str:
    return chain(graph, count, name="node")


def branch(graph: onnx.GraphProto, output: str, x: str) -> onnx.GraphProto:
    """Adds an If, and returns its empty first branch, which must define `output`.then."""
    node = graph.node.add(op_type="If", input=["c"], output=[output])
    for key in ("else", "then"):
        inner: onnx.GraphProto = node.attribute.add(name=f"{key}_branch", type=onnx.AttributeProto.GRAPH).g
        inner.name = key
        inner.output.append(helper.make_tensor_value_info(f"{output}.{key}", FLOAT, None))
    add(node.attribute[0].g, "Neg", [x], f"{output}.else")
    return inner


def many_subgraphs(graph: onnx.GraphProto, count: int) -> str:
    x = "x"
    for index in range(count // 4):
        inner = branch(graph, f"if{index}", x)
        add(inner, "Relu", [chain(inner, 1, x)], f"if{index}.then")
        x = f"if{index}"
    return x


def nested(graph: onnx.GraphProto, count: int) -> str:
    levels = [graph]
    for depth in range(30):
        levels.append(branch(levels[-1], f"if{depth}", "x"))
    result = chain(levels[-1], count)
    for depth in reversed(range(30)):
        add(levels[depth + 1], "Relu", [result], f"if{depth}.then")
        result = f"if{depth}"
    return result


def expose(graph: onnx.GraphProto, names: list[str]) -> str:
    """Makes outputs of all but the last, which it returns."""
    graph.output.extend(helper.make_tensor_value_info(name, FLOAT, None) for name in names[:-1])
    return names[-1]


def idle_work(graph: onnx.GraphProto, x: str) -> str:
    """Nodes that keep the shape [6, 4] and that several passes rewrite."""
    product = add(graph, "MatMul", [add(graph, "Identity", [x], f"{x}.same"), "w"], f"{x}.product")
    return add(graph, "Reshape", [product, "flat"], f"{x}.result")


def carried(graph: onnx.GraphProto, count: int, op_type: str) -> str:
    names = [f"p{index}" for index in range(count // 5)]
    body = onnx.GraphProto(name="body")
    start = add(graph, "Reshape", ["x", "flat"], "start")
    starts = [add(graph, "Reshape", [start, "flat"], f"{name}.start") for name in names]
    if op_type == "Loop":
        body.input.append(helper.make_tensor_value_info("i", onnx.TensorProto.INT64, []))
        body.input.append(helper.make_tensor_value_info("go", onnx.TensorProto.BOOL, []))
        body.output.append(body.input[1])
    body.input.extend(helper.make_tensor_value_info(name, FLOAT, None) for name in names)
    body.output.extend([helper.make_tensor_value_info(idle_work(body, name), FLOAT, None) for name in names])
    results = [f"{name}.last" for name in names]
    if op_type == "Loop":
        graph.node.append(helper.make_node("Loop", ["", "c", *starts], results, body=body))
    else:
        body.input.append(helper.make_tensor_value_info("row", FLOAT, None))
        graph.node.append(helper.make_node("Scan", [*starts, "x"], results, body=body, num_scan_inputs=1))
    return expose(graph, [add(graph, "Reshape", [name, "flat"], f"{name}.out") for name in results])


def many_ends(graph: onnx.GraphProto, count: int) -> str:
    """Each input has a named dimension of its own, for set_shapes to fix."""
    names = [f"in{index}" for index in range(count // 3)]
    graph.input.extend(helper.make_tensor_value_info(name, FLOAT, [f"{name}.rows", 4]) for name in names)
    return expose(graph, [idle_work(graph, name) for name in names])


def unruled(graph: onnx.GraphProto, count: int) -> str:
    names = [f"v{index}" for index in range(count // 2)]
    graph.node.add(op_type="Partition", domain="vendor", input=["x"] * len(names), output=names)
    graph.value_info.extend(helper.make_tensor_value_info(name, FLOAT, [6, 4]) for name in names)
    return expose(
        graph, [add(graph, "Reshape", [add(graph, "Identity", [v], f"{v}.same"), "flat"], f"{v}.out") for v in names]
    )


def define(model: onnx.ModelProto, name: str, inputs: list[str], body: onnx.GraphProto, outputs: list[str]) -> None:
    model.functions.add(
        name=name, domain="local", input=inputs, output=outputs, node=body.node, opset_import=model.opset_import
    )


def call(graph: onnx.GraphProto, name: str, inputs: list[str], output: str) -> str:
    graph.node.add(op_type=name, domain="local", input=inputs, output=[output])
    return output


def wide_calls(model: onnx.ModelProto, count: int) -> str:
    """Many calls of a function with one node of many inputs."""
    body = onnx.GraphProto()
    define(model, "Wide", ["a"], body, [add(body, "Sum", ["a"] * (count // 2), "sum")])
    x = "x"
    for index in range(count // 2):
        x = call(model.graph, "Wide", [x], f"v{index}")
    return x


def many_arguments(model: onnx.ModelProto, count: int) -> str:
    body = onnx.GraphProto()
    names = [f"a{index}" for index in range(count)]
    parts = [add(body, "Squeeze", [name], f"{name}.part") for name in names]
    define(model, "Many", names, body, [add(body, "Sum", parts, "sum")])
    return call(model.graph, "Many", ["x"] * count, "y")


def many_functions(model: onnx.ModelProto, count: int) -> str:
    x = "x"
    for index in range(count // 5):
        body = onnx.GraphProto()
        define(model, f"F{index}", ["x", "w", "b"], body, [chain(body, 4)])
        x = call(model.graph, f"F{index}", [x, "w", "b"], f"v{index}")
    return x


def weight(graph: onnx.GraphProto, name: str, dims: list[int], data: bytes) -> str:
    graph.initializer.add(name=name, data_type=FLOAT, dims=dims, raw_data=data)
    return name


def folding_chain(graph: onnx.GraphProto, count: int) -> str:
    """Each link is a constant only once the one before it is."""
    value = "b"
    for index in range(count):
        value = add(graph, "Sub", ["b", value], f"v{index}")
    return add(graph, "Add", ["x", value], "y")


def rule_chain(graph: onnx.GraphProto, count: int) -> str:
    """Each Transpose merges with what the ones before it have become."""
    x = "x"
    for index in range(count):
        graph.node.append(helper.make_node("Transpose", [x], [f"v{index}"], perm=[1, 2, 0]))
        x = f"v{index}"
    return x


def steps_behind_a_layer(graph: onnx.GraphProto, count: int) -> str:
    x = add(graph, "MatMul", ["x", "w"], "product")
    minus_one = weight(graph, "minus_one", [4], struct.pack("4f", -1, -1, -1, -1))
    for index in range(count):
        x = add(graph, "Add", [x, "b"], f"v{index}") if index % 2 else add(graph, "Mul", [x, minus_one], f"v{index}")
    return x


def transposed_region(graph: onnx.GraphProto, count: int) -> str:
    graph.node.append(helper.make_node("Transpose", ["x"], ["in"], perm=[1, 2, 0]))
    x = "in"
    for index in range(count):
        x = add(graph, "Sin", [x], f"v{index}")
    graph.node.append(helper.make_node("Transpose", [x], ["out"], perm=[2, 0, 1]))
    return "out"


def nested_concats(graph: onnx.GraphProto, count: int) -> str:
    x = "x"
    for index in range(count):
        graph.node.append(helper.make_node("Concat", [x, "x"], [f"v{index}"], axis=0))
        x = f"v{index}"
    return x


def equal_nodes(graph: onnx.GraphProto, count: int) -> str:
    return concatenated(graph, [add(graph, "Sin", ["x"], f"v{index}") for index in range(count)])


def near_twins(graph: onnx.GraphProto, count: int, at: int) -> str:
    """Weights of 512 bytes that differ only in the float at an offset. All read one input, so they could be joined."""
    products = []
    for index in range(count):
        data = bytes(at) + struct.pack("f", index + 1) + bytes(508 - at)
        products.append(add(graph, "MatMul", ["x", weight(graph, f"w{index}", [4, 32], data)], f"v{index}"))
    return concatenated(graph, products)


def deep_functions(model: onnx.ModelProto, count: int) -> str:
    """Each of 30 functions has a chain and calls the next."""
    for depth in range(30):
        body = onnx.GraphProto()
        x = call(body, f"F{depth - 1}", ["x", "w", "b"], "inner") if depth else "x"
        define(model, f"F{depth}", ["x", "w", "b"], body, [chain(body, count // 30, x)])
    return call(model.graph, "F29", ["x", "w", "b"], "y")


def layers(graph: onnx.GraphProto, count: int) -> str:
    x = add(graph, "MatMul", ["x", weight(graph, "wide", [4, 32], bytes(512))], "start")
    for index in range(count // 2):
        name = weight(graph, f"w{index}", [32, 32], struct.pack("f", index + 1) * 1024)
        x = add(graph, "Softmax", [add(graph, "MatMul", [x, name], f"p{index}")], f"v{index}")
    return x


def write_rules(folder: Path) -> None:
    """Writes many.rules: a thousand that end in Add, and differ in one number."""
    rule = "rule r{0}(floating x, floating z) {{ y = Add(Add(x, {0}.5), z) }} => {{ y = Sum(x, z, {0}.5) }}\n"
    (folder / "many.rules").write_text("".join(map(rule.format, range(1000))))


def in_graph(fill: Callable[[onnx.GraphProto, int], str]) -> Shape:
    return lambda model, count: fill(model.graph, count)


class Case(NamedTuple):
    shape: Shape
    flags: str = "--pipeline rocm"


SIMPLIFY = "--pipeline simplify"
CASES = {
    "A chain": Case(in_graph(chain)),
    "One weight read by every node, into one Concat": Case(in_graph(shared_weight)),
    "A chain of Identity nodes, all read by one Concat": Case(in_graph(identities)),
    "A chain of Reshapes": Case(in_graph(reshapes)),
    "Nodes in reverse order": Case(in_graph(reverse)),
    "Nodes of one name": Case(in_graph(one_name)),
    "Many subgraphs": Case(in_graph(many_subgraphs)),
    "30 levels of nesting": Case(in_graph(nested)),
    "Values that a Loop carries": Case(in_graph(partial(carried, op_type="Loop"))),
    "Values that a Scan carries": Case(in_graph(partial(carried, op_type="Scan"))),
    "Inputs and outputs, each with a named dimension to fix": Case(in_graph(many_ends)),
    "Outputs of one operator with no shape rule": Case(in_graph(unruled)),
    "Calls of a function with a wide node": Case(wide_calls),
    "Arguments of one call": Case(many_arguments),
    "Functions": Case(many_functions),
    "Constants that fold one link at a time": Case(in_graph(folding_chain), SIMPLIFY),
    "Transposes that merge one link at a time": Case(in_graph(rule_chain), SIMPLIFY),
    "Steps behind one layer": Case(in_graph(steps_behind_a_layer), SIMPLIFY),
    "A chain between two Transposes": Case(in_graph(transposed_region), SIMPLIFY),
    "Concats within each other": Case(in_graph(nested_concats), SIMPLIFY),
    "A few nodes that take six rounds": Case(in_graph(many_rounds), SIMPLIFY),
    "Equal nodes": Case(in_graph(equal_nodes), SIMPLIFY),
    "Weights that differ at their end": Case(in_graph(partial(near_twins, at=508)), SIMPLIFY),
    "Weights that differ where no sample looks": Case(in_graph(partial(near_twins, at=100)), SIMPLIFY),
    "Functions 30 deep": Case(deep_functions, SIMPLIFY),
    "1,000 rules on one operator": Case(in_graph(chain), "--passes rewrite --set rewrite.rules=many.rules"),
    "Inlining functions 30 deep": Case(deep_functions, "--passes inline_functions"),
    "Inlining many functions": Case(many_functions, "--passes inline_functions"),
    "Cutting a chain": Case(in_graph(chain), "--passes extract --set extract.inputs=v3,x --set extract.outputs=*@-1"),
    "Fixing what many subgraphs read": Case(in_graph(many_subgraphs), f"{SIMPLIFY} --set set_inputs.values=c=true"),
    "Many subgraphs to opset 21": Case(
        in_graph(many_subgraphs), "--passes convert_opset --set convert_opset.version=21"
    ),
    "A chain to opset 9": Case(in_graph(chain), "--passes convert_opset --set convert_opset.version=9"),
    "A chain to float16": Case(in_graph(chain), "--passes convert_precision"),
    "Values that a Loop carries, to float16": Case(
        in_graph(partial(carried, op_type="Loop")), "--passes convert_precision"
    ),
    "Functions to float16": Case(many_functions, "--passes convert_precision"),
    "Layers to 4 bits": Case(in_graph(layers), "--passes quantize_weights"),
    "Many subgraphs made straight": Case(in_graph(many_subgraphs), "--passes lower_control_flow"),
    "A chain for qnn_int8": Case(in_graph(chain), "--pipeline qnn_int8"),
    "A chain for qnn": Case(in_graph(chain), "--pipeline qnn"),
}
