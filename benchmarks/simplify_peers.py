"""Simplifies a model with a Python tool's default settings: simplify_peers.py TOOL INPUT OUTPUT.

It prints the CPU seconds of loading, simplifying and saving. Imports are not counted: the tool first runs on a model of
three nodes, which also brings in what it imports late.
"""

import importlib
import os
import sys
import time

import onnx

WARM_UP = """<ir_version: 8, opset_import: ["": 17]>
g (float[n,2] x) => (float[n,2] y) <float[2] w = {1, 2}> { a = Neg (w)  b = Mul (x, a)  y = Identity (b) }"""


def simplify(tool: str, model: onnx.ModelProto) -> onnx.ModelProto:
    if tool == "onnxslim":
        result: onnx.ModelProto = importlib.import_module(tool).slim(model)
    elif tool == "onnxsim":
        result = importlib.import_module(tool).simplify(model)[0]
    else:
        result = importlib.import_module("onnxscript.optimizer").optimize(model)
    return result


def cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def main(tool: str, source: str, result: str) -> None:
    simplify(tool, onnx.parser.parse_model(WARM_UP))
    start = cpu_seconds()
    onnx.save(simplify(tool, onnx.load(source)), result)
    print(cpu_seconds() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
