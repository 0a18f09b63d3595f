"""Cuts the second half out of one graph with weights of three sizes, beside onnx's extract_model.

The data files are sparse, so they take no room. If the cut reads no weight, its rows are equal.
"""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import onnx
from onnx import helper
from workloads import Stack, Workload

BLOCKS = 43
WIDTHS = (16, 512, 4096)
MOST_FOR_PEER = 1 << 30  # it loads every weight
START, END = f"/blocks.{BLOCKS // 2}/tanh:0", f"/blocks.{BLOCKS - 1}/tanh:0"


class HollowStack(Stack):
    """Its weights are holes in the data file."""

    size = 0

    def weight(self, name: str, *shape: int) -> str:
        tensor = self.model.graph.initializer.add(name=name, data_type=self.workload.element, dims=shape)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        length = 2 * math.prod(shape)
        for key, value in {"location": self.data_path.name, "offset": self.size, "length": length}.items():
            tensor.external_data.add(key=key, value=str(value))
        self.size += length
        return name


def write(path: Path, width: int) -> int:
    """Returns the size of the weights."""
    stack = HollowStack(Workload("", BLOCKS, width, onnx.TensorProto.FLOAT16), path)
    x = "x"
    for index in range(BLOCKS):
        x = stack.block(f"/blocks.{index}", x)
    for name, ports in (("x", stack.model.graph.input), (x, stack.model.graph.output)):
        ports.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT16, ["batch", "sequence", width]))
    path.write_bytes(stack.model.SerializeToString())
    with stack.data_path.open("wb") as file:
        file.truncate(stack.size)
    return stack.size


def measure(command: list[str], folder: Path, rounds: int) -> str:
    """The median time and the peak memory, as cells of the table."""
    times, peak = [], 0
    for _ in range(rounds):
        (folder / "part.onnx").unlink(missing_ok=True)
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", *command], cwd=folder, check=True, capture_output=True, text=True)
        times.append(time.perf_counter() - start)
        peak = max(peak, int(done.stderr.split()[-1]))
    return f"{statistics.median(times):.3f} | {peak / 1024:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", type=Path, default=Path(__file__).parents[1] / "build" / "bin" / "onnxhost")
    host = [str(parser.parse_args().host.resolve()), "whole.onnx"]
    cut = ["--passes=extract", f"--set=extract.inputs={START}", "--external-data=reuse", "-o", "part.onnx"]
    peer = f"import onnx; onnx.utils.extract_model('whole.onnx', 'part.onnx', ['{START}'], ['{END}'])"
    print("| Weights | Tool | Seconds | Peak MiB |\n|--:|---|--:|--:|")
    for width in WIDTHS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            size = write(folder / "whole.onnx", width)
            print(f"| {size / 2**20:,.1f} MiB | onnxhost `extract` | {measure(host + cut, folder, 9)} |")
            print(f"| | onnxhost `--info` | {measure([*host, '--info'], folder, 9)} |")
            if size <= MOST_FOR_PEER:
                print(f"| | onnx `extract_model` | {measure([sys.executable, '-c', peer], folder, 1)} |")


if __name__ == "__main__":
    main()
