"""Looks for quadratic time: runs the rocm pipeline on awkward graphs of two sizes and compares the times."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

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


def in_graph(fill: Callable[[onnx.GraphProto, int], str]) -> Shape:
    return lambda model, count: fill(model.graph, count)


SHAPES: dict[str, Shape] = {
    "A chain": in_graph(chain),
    "One weight read by every node, into one Concat": in_graph(shared_weight),
    "A chain of Identity nodes, all read by one Concat": in_graph(identities),
    "A chain of Reshapes": in_graph(reshapes),
    "Nodes in reverse order": in_graph(reverse),
    "Nodes of one name": in_graph(one_name),
    "Many subgraphs": in_graph(many_subgraphs),
    "30 levels of nesting": in_graph(nested),
    "Values that a Loop carries": in_graph(partial(carried, op_type="Loop")),
    "Values that a Scan carries": in_graph(partial(carried, op_type="Scan")),
    "Inputs and outputs, each with a named dimension to fix": in_graph(many_ends),
    "Outputs of one operator with no shape rule": in_graph(unruled),
    "Calls of a function with a wide node": wide_calls,
    "Arguments of one call": many_arguments,
    "Functions": many_functions,
}


def write(folder: Path, shape: Shape, count: int) -> None:
    """Writes in.onnx, and a pipeline that also fixes its named dimensions."""
    imports = [helper.make_opsetid("", 12), helper.make_opsetid("local", 1), helper.make_opsetid("vendor", 1)]
    model = helper.make_model(onnx.GraphProto(name="g"), opset_imports=imports, ir_version=8)
    graph = model.graph
    graph.input.append(helper.make_tensor_value_info("x", FLOAT, [2, 3, 4]))
    graph.input.append(helper.make_tensor_value_info("c", onnx.TensorProto.BOOL, []))
    graph.initializer.append(helper.make_tensor("w", FLOAT, [4, 4], range(16)))
    graph.initializer.append(helper.make_tensor("b", FLOAT, [4], range(4)))
    graph.initializer.append(helper.make_tensor("flat", onnx.TensorProto.INT64, [2], [-1, 4]))
    graph.output.append(helper.make_tensor_value_info(shape(model, count), FLOAT, None))
    (folder / "in.onnx").write_bytes(model.SerializeToString())
    dims = {dim.dim_param: 6 for value in graph.input for dim in value.type.tensor_type.shape.dim if dim.dim_param}
    (folder / "arguments").write_text(f"--pipeline\0rocm\0--set\0set_shapes.dims={json.dumps(dims)}\0")


def seconds(command: list[str], folder: Path) -> float:
    """The best of three runs."""
    times = []
    for index in range(3):
        start = time.perf_counter()
        subprocess.run([*command, "-o", f"{index}.onnx"], cwd=folder, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def instructions(command: list[str], folder: Path) -> float:
    """In millions, which a busy machine does not change."""
    counting = ["valgrind", "--tool=callgrind", *command, "--no-fork", "-o", "out.onnx"]
    done = subprocess.run(counting, cwd=folder, check=True, capture_output=True, text=True)
    return int(re.findall(r"Collected : (\d+)", done.stderr)[0]) / 1e6


def cost(measure: Callable[[list[str], Path], float], host: Path, shape: Shape, count: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), shape, count)
        return measure([str(host.resolve()), "-q", "--arguments", "arguments", "in.onnx"], Path(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", type=Path, default=Path(__file__).parents[1] / "build" / "bin" / "onnxhost")
    parser.add_argument("--nodes", type=int, default=1_000_000, help="the larger size; the smaller is a tenth of it")
    parser.add_argument("--instructions", action="store_true", help="count them with valgrind, in place of timing")
    parser.add_argument("-k", default="", metavar="TEXT", help="only the graphs whose title has this text")
    options = parser.parse_args()
    measure, unit = (instructions, "million") if options.instructions else (seconds, "s")
    counts = options.nodes // 10, options.nodes
    print(f"| Graph | {counts[0]:,} nodes | {counts[1]:,} nodes | Ratio |\n|---|--:|--:|--:|")
    worst = 0.0
    for title, shape in SHAPES.items():
        if options.k not in title:
            continue
        small, large = (cost(measure, options.host, shape, count) for count in counts)
        print(f"| {title} | {small:.3f} {unit} | {large:.3f} {unit} | {large / small:.1f} |", flush=True)
        worst = max(worst, large / small)
    # Linear time gives about 10 and quadratic time about 100.
    sys.exit(worst > 30)


if __name__ == "__main__":
    main()
