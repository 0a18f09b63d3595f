"""Compares the shapes that each tool infers with those of real runs, and prints the table of docs/shapes.md.

A model's own `value_info` is removed first. A tensor is known if, on every run, each of its sizes is stated as a number
or as an expression of the inputs' sizes, and is right. It is wrong if its rank or a size is, or if a name has two
values.
"""

import argparse
import ast
import importlib
import math
import operator
import subprocess
import sys
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from published import CATALOGUE, Feeds, download

Shape = tuple[int, ...]
Run = tuple[dict[str, int], dict[str, Shape]]
Tool = Callable[[onnx.ModelProto], onnx.ModelProto]

BUILD = Path(__file__).resolve().parents[1] / "build"
NAMELESS = "", "?"
# Python's spellings, and SymPy's, which the other tools write.
OPERATIONS: dict[str, Callable[..., Any]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "Div": Fraction,
    "FloorDiv": operator.floordiv,
    "Mod": operator.mod,
    "Pow": operator.pow,
    "USub": operator.neg,
    "min": min,
    "max": max,
    "Min": min,
    "Max": max,
    "floor": math.floor,
    "ceiling": math.ceil,
}


def calculate(node: ast.expr, sizes: dict[str, int]) -> object:
    match node:
        case ast.Constant(value=int() | float() as number):
            return Fraction(number)
        case ast.Name(id=name):
            return sizes[name]
        case ast.UnaryOp(op=kind, operand=operand):
            return OPERATIONS[type(kind).__name__](calculate(operand, sizes))
        case ast.BinOp(left=left, op=kind, right=right):
            return OPERATIONS[type(kind).__name__](calculate(left, sizes), calculate(right, sizes))
        case ast.Call(func=ast.Name(id=name), args=arguments):
            return OPERATIONS[name](*(calculate(argument, sizes) for argument in arguments))
    raise SyntaxError


def size_of(dim: onnx.TensorShapeProto.Dimension, sizes: dict[str, int]) -> object:
    """None unless the dimension follows from the inputs' sizes."""
    if dim.HasField("dim_value"):
        return dim.dim_value if dim.dim_value >= 0 else None
    if dim.dim_param in sizes:
        return sizes[dim.dim_param]
    text = dim.dim_param
    for name in sorted((name for name in sizes if not name.isidentifier()), key=len, reverse=True):
        text = text.replace(name, f"({sizes[name]})")
    try:
        return calculate(ast.parse(text, mode="eval").body, sizes)
    except (KeyError, SyntaxError, ZeroDivisionError):
        return None


def observe(model: onnx.ModelProto, inputs: list[Feeds]) -> list[Run]:
    """For each set of inputs, the sizes of the inputs' dimensions and the shape of every computed tensor."""
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    skipped = {"", *(value.name for value in model.graph.output)}
    names = [name for node in model.graph.node if node.op_type != "Constant" for name in node.output]
    names = [name for name in names if name not in skipped]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    runtime = onnxruntime.InferenceSession(probe.SerializeToString(), options, providers=["CPUExecutionProvider"])
    runs = []
    for feeds in inputs:
        sizes = {
            dim.dim_param: size
            for value in model.graph.input
            if value.name in feeds
            for dim, size in zip(value.type.tensor_type.shape.dim, feeds[value.name].shape, strict=False)
            if dim.dim_param not in NAMELESS
        }
        values = zip(names, runtime.run(names, feeds), strict=True)
        runs.append((sizes, {name: data.shape for name, data in values if isinstance(data, np.ndarray)}))
    return runs


def judge(inferred: onnx.ModelProto, runs: list[Run]) -> tuple[int, int]:
    """How many tensors are known, and how many are wrong."""
    stated = {
        value.name: value.type.tensor_type.shape.dim
        for value in inferred.graph.value_info
        if value.type.tensor_type.HasField("shape") and value.name in runs[0][1]
    }
    vague, wrong = set(), set()
    for sizes, shapes in runs:
        invented: dict[str, int] = {}
        for name, dims in stated.items():
            if len(dims) != len(shapes[name]):
                wrong.add(name)
            for dim, real in zip(dims, shapes[name], strict=False):
                size = size_of(dim, sizes)
                if size is None:
                    vague.add(name)
                    size = invented.setdefault(dim.dim_param, real) if dim.dim_param not in NAMELESS else real
                if size != real:
                    wrong.add(name)
    return len(stated.keys() - vague - wrong), len(wrong)


def tools(host: Path) -> dict[str, Tool]:
    symbolic = importlib.import_module("onnxruntime.tools.symbolic_shape_infer").SymbolicShapeInference
    package = importlib.import_module("onnx_shape_inference")
    ir = importlib.import_module("onnx_ir")

    def ours(model: onnx.ModelProto) -> onnx.ModelProto:
        done = subprocess.run([host, "-q"], input=model.SerializeToString(), stdout=subprocess.PIPE, check=True)
        return onnx.load_from_string(done.stdout)

    return {
        "onnxhost": ours,
        "onnx": lambda model: onnx.shape_inference.infer_shapes(model, data_prop=True),
        "onnxruntime": lambda model: symbolic.infer_shapes(model, auto_merge=True),
        "onnx-shape-inference": lambda model: ir.to_proto(package.infer_symbolic_shapes(ir.from_proto(model))),
    }


def print_row(name: str, count: int, results: list[tuple[int, int] | None]) -> None:
    cells = [
        f"{100 * result[0] / count:.1f}%" + (f", {result[1]} wrong" if result[1] else "") if result else "fails"
        for result in results
    ]
    print("|", " | ".join([name, f"{count:,}", *cells]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--host", type=Path, default=BUILD / "bin" / "onnxhost")
    parser.add_argument("--models", type=Path, default=BUILD / "published", help="where they are kept")
    options = parser.parse_args()
    contestants = tools(options.host)
    print("| Model | Tensors |", " | ".join(contestants), "|\n|---|" + "--:|" * (len(contestants) + 1))
    count, totals = 0, [(0, 0)] * len(contestants)
    for title, (_, _, inputs) in sorted(CATALOGUE.items()):
        path = download(title, options.models)
        model = onnx.load(path)
        del model.graph.value_info[:]
        runs = observe(model, inputs)
        results: list[tuple[int, int] | None] = []
        for index, (name, tool) in enumerate(contestants.items()):
            try:
                known, wrong = judge(tool(onnx.load_from_string(model.SerializeToString())), runs)
            except Exception as error:
                print(f"{name} fails on {path.name}: {error!r:.200}", file=sys.stderr)
                results.append(None)
                continue
            results.append((known, wrong))
            totals[index] = totals[index][0] + known, totals[index][1] + wrong
        count += len(runs[0][1])
        print_row(path.stem, len(runs[0][1]), results)
    print_row("All", count, list(totals))


if __name__ == "__main__":
    main()
