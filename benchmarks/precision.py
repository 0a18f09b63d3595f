"""Times convert_precision and quantize_weights beside `cp` and onnxruntime's tools, in one run."""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper
from speed import HERE, Run, ToolError, median, timed

WIDTH = 4096
WEIGHT_BYTES = 4 * WIDTH * WIDTH
# The host's passes, and the name of the same job in peers.py.
JOBS = {
    "float16": ("convert_precision", "onnxruntime-float16"),
    "4 bits": ("quantize_weights", "onnxruntime-int4"),
    "both": ("convert_precision,quantize_weights", "onnxruntime-both"),
}


def write_model(path: Path, layers: int, *, sparse: bool) -> None:
    """A stack of MatMul and Tanh. A sparse file holds zeros, and takes no room on the disk."""
    graph, x = onnx.GraphProto(name="stack"), "x"
    numbers = np.random.default_rng(0).standard_normal((WIDTH, WIDTH), np.float32) / 64
    with path.with_suffix(".weights").open("wb") as file:
        for index in range(layers):
            tensor = graph.initializer.add(name=f"w{index}", data_type=onnx.TensorProto.FLOAT, dims=numbers.shape)
            tensor.data_location = onnx.TensorProto.EXTERNAL
            place = {"location": Path(file.name).name, "offset": index * WEIGHT_BYTES, "length": WEIGHT_BYTES}
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
            if not sparse:
                numbers[0, 0] = index / layers  # no two are equal
                file.write(numbers.data)
            graph.node.add(name=f"product{index}", op_type="MatMul", input=[x, tensor.name], output=[f"m{index}"])
            graph.node.add(name=f"tanh{index}", op_type="Tanh", input=[f"m{index}"], output=[x := f"y{index}"])
        file.truncate(layers * WEIGHT_BYTES)
    graph.input.append(helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["rows", WIDTH]))
    graph.output.append(helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, ["rows", WIDTH]))
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    path.write_bytes(model.SerializeToString())


def run_into(results: Path, command: Sequence[str | Path], limit: float) -> tuple[Run, float]:
    """Also gives the MiB that the command wrote to `results`, which are then deleted."""
    results.mkdir()
    try:
        return timed([*command], limit), sum(path.stat().st_size for path in results.iterdir()) / 2**20
    finally:
        shutil.rmtree(results)


def compare(source: Path, results: Path, options: argparse.Namespace) -> None:
    """`cp` and the host take turns, after a round to warm up. A peer runs once."""
    result = results / "out.onnx"
    copy: list[str | Path] = ["cp", "--reflink=never", source, source.with_suffix(".weights"), results]
    print("| Job | Tool | Seconds | Times `cp` | Peak MiB | MiB written |\n|---|---|--:|--:|--:|--:|")
    for job, (passes, peer) in JOBS.items():
        commands = {"cp": copy, "onnxhost": [options.host, "--passes", passes, source, "-o", result]}
        turns = [
            {tool: run_into(results, command, options.limit) for tool, command in commands.items()}
            for _ in range(options.rounds + 1)
        ][1:]
        rows = {tool: (median([turn[tool][0] for turn in turns]), turns[0][tool][1]) for tool in commands}
        try:
            command: list[str | Path] = [sys.executable, HERE / "peers.py", peer, source, result, "external"]
            rows["onnxruntime"] = run_into(results, command, options.limit)
        except ToolError as error:
            print(f"onnxruntime, {job}: {error}", file=sys.stderr)
        for tool, (run, written) in rows.items():
            times = f"{run.seconds:.2f} | {run.seconds / rows['cp'][0].seconds:.2f}"
            print(f"| {job * (tool == 'cp')} | {tool} | {times} | {run.mebibytes:,.0f} | {written:,.0f} |", flush=True)


def run_capped(source: Path, results: Path, host: Path) -> None:
    passes = JOBS["both"][0]
    command: list[str | Path] = ["prlimit", f"--data={128 << 20}", host, "--passes", passes, source]
    run, written = run_into(results, [*command, "-o", results / "out.onnx"], 3600)
    print(f"{passes}: wrote {written:,.0f} MiB in {run.seconds:.0f} s, with at most {run.mebibytes:,.0f} MiB resident")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", type=Path, default=HERE.parent / "build" / "bin" / "onnxhost")
    parser.add_argument("--layers", type=int, default=16, help="each has a weight of 64 MiB")
    parser.add_argument("--sparse", action="store_true", help="only run both passes on a sparse file, in a small heap")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--limit", type=float, default=300, help="the seconds after which a tool is stopped")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source, results = Path(folder, "in.onnx"), Path(folder, "results")
        write_model(source, options.layers, sparse=options.sparse)
        os.sync()
        if options.sparse:
            run_capped(source, results, options.host)
        else:
            compare(source, results, options)


if __name__ == "__main__":
    main()
