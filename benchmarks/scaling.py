"""Looks for quadratic time: runs the passes on awkward graphs of two sizes and compares the times."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import onnx
from awkward import CASES, FLOAT, Case, write_rules
from onnx import helper


def write(folder: Path, case: Case, count: int) -> None:
    """Writes in.onnx, and the arguments of a run that also fixes its named dimensions."""
    imports = [helper.make_opsetid("", 12), helper.make_opsetid("local", 1), helper.make_opsetid("vendor", 1)]
    model = helper.make_model(onnx.GraphProto(name="g"), opset_imports=imports, ir_version=8)
    graph = model.graph
    graph.input.append(helper.make_tensor_value_info("x", FLOAT, [2, 3, 4]))
    graph.input.append(helper.make_tensor_value_info("c", onnx.TensorProto.BOOL, []))
    graph.initializer.append(helper.make_tensor("w", FLOAT, [4, 4], range(16)))
    graph.initializer.append(helper.make_tensor("b", FLOAT, [4], range(4)))
    graph.initializer.append(helper.make_tensor("flat", onnx.TensorProto.INT64, [2], [-1, 4]))
    graph.output.append(helper.make_tensor_value_info(case.shape(model, count), FLOAT, None))
    (folder / "in.onnx").write_bytes(model.SerializeToString())
    dims = {dim.dim_param: 6 for value in graph.input for dim in value.type.tensor_type.shape.dim if dim.dim_param}
    flags = case.flags.split() + (["--set", f"set_shapes.dims={json.dumps(dims)}"] if dims else [])
    (folder / "arguments").write_text("".join(f"{flag}\0" for flag in flags))
    write_rules(folder)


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


def cost(measure: Callable[[list[str], Path], float], host: Path, case: Case, count: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), case, count)
        return measure([str(host.resolve()), "-q", "--arguments", "arguments", "in.onnx"], Path(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", type=Path, default=Path(__file__).parents[1] / "build" / "bin" / "onnxhost")
    parser.add_argument("--nodes", type=int, default=100_000, help="the larger size; the smaller is a tenth of it")
    parser.add_argument("--instructions", action="store_true", help="count them with valgrind, in place of timing")
    parser.add_argument("-k", default="", metavar="TEXT", help="only the graphs whose title has this text")
    options = parser.parse_args()
    measure, unit = (instructions, "million") if options.instructions else (seconds, "s")
    counts = options.nodes // 10, options.nodes
    print(f"| Graph | {counts[0]:,} nodes | {counts[1]:,} nodes | Ratio |\n|---|--:|--:|--:|")
    worst = 0.0
    for title, case in CASES.items():
        if options.k not in title:
            continue
        small, large = (cost(measure, options.host, case, count) for count in counts)
        print(f"| {title} | {small:.3f} {unit} | {large:.3f} {unit} | {large / small:.1f} |", flush=True)
        worst = max(worst, large / small)
    # Linear time gives about 10 and quadratic time about 100.
    sys.exit(worst > 30)


if __name__ == "__main__":
    main()
