"""Prints the nodes that `simplify` and three Python tools leave in published models, with CPU time and peak memory.

Each result is checked by onnx and compared with the original in onnxruntime. The exit code is 1 if ours is not right.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from published import CATALOGUE, Array, Feeds, download

HERE = Path(__file__).resolve().parent
PEERS = ["onnxslim", "onnxsim", "onnxscript"]
HOST_ROUNDS = 5


@dataclass
class Result:
    seconds: float
    mebibytes: float
    nodes: int = 0
    fault: str = ""  # "failed", "invalid" or "wrong"

    def cell(self) -> str:
        nodes = f"**{self.fault}**" if self.fault else f"{self.nodes:,}"
        return nodes if self.fault == "failed" else f"{nodes} / {1000 * self.seconds:,.0f} / {self.mebibytes:,.0f}"


def count(nodes: Iterable[onnx.NodeProto]) -> int:
    """With those of subgraphs, and without Constants, which some tools store as initializers."""
    return sum((node.op_type != "Constant") + sum(count(item.g.node) for item in node.attribute) for node in nodes)


def node_count(model: onnx.ModelProto) -> int:
    return count(model.graph.node) + sum(count(function.node) for function in model.functions)


def evaluate(path: Path, feed_sets: list[Feeds]) -> list[Array]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return [output for feeds in feed_sets for output in session.run(None, feeds)]


def fix_inputs(model: onnx.ModelProto, feeds: Feeds) -> None:
    for value in model.graph.input:
        if value.name in feeds:
            for dim, size in zip(value.type.tensor_type.shape.dim, feeds[value.name].shape, strict=True):
                dim.dim_value = size


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(command: Sequence[str | Path]) -> float:
    start = children_seconds()
    subprocess.run(command, capture_output=True, check=True)
    return children_seconds() - start


class Contest:
    """One model, and the tools' runs on it."""

    def __init__(self, name: str, options: argparse.Namespace, folder: Path) -> None:
        self.host, self.result = options.host, folder / "out.onnx"
        self.source = self.peers_source = download(name, options.models)
        self.feed_sets = CATALOGUE[name][2][: 1 if options.fixed else None]
        # In a model that quantizes at run time, a last bit can move a value by a whole step.
        self.tolerance = 0.05 if "int8" in name else 1e-3
        self.expected = evaluate(self.source, self.feed_sets)
        model = onnx.load(self.source)
        self.nodes, self.flags = node_count(model), []
        if options.fixed:
            feeds = self.feed_sets[0]
            shapes = (f"{key}={'x'.join(map(str, array.shape)) or 'scalar'}" for key, array in feeds.items())
            self.flags = ["--set", f"set_shapes.inputs={','.join(shapes)}"]
            fix_inputs(model, feeds)
            self.peers_source = folder / "fixed.onnx"
            onnx.save(model, self.peers_source)

    def fault(self) -> str:
        try:
            onnx.checker.check_model(self.result, full_check=True)
            actual = evaluate(self.result, self.feed_sets)
        except Exception:  # the checker and the runtime raise many kinds
            return "invalid"
        same = len(actual) == len(self.expected) and all(
            want.shape == got.shape and np.allclose(got, want, rtol=0, atol=self.tolerance * np.abs(want).max())
            for want, got in zip(self.expected, actual, strict=True)
        )
        return "" if same else "wrong"

    def run(self, tool: str) -> Result:
        script = HERE / "simplify_peers.py"
        command: list[str | Path] = [sys.executable, "-B", script, tool, self.peers_source, self.result]
        if tool == "onnxhost":
            command = [self.host, "--pipeline", "simplify", *self.flags, self.source, "-o", self.result]
        self.result.unlink(missing_ok=True)
        # GNU time reports the peak memory; a child of this process would inherit ours as its own.
        done = subprocess.run(["/usr/bin/time", "--format=%M", *command], capture_output=True, text=True, check=False)
        if done.returncode:
            return Result(0, 0, fault="failed")
        times = []
        for _ in range(HOST_ROUNDS if tool == "onnxhost" else 0):
            self.result.unlink()
            times.append(cpu_seconds(command))
        seconds = statistics.median(times) if times else float(done.stdout.split()[-1])
        return Result(seconds, int(done.stderr.split()[-1]) / 1024, node_count(onnx.load(self.result)), self.fault())


def total(results: list[Result], nodes_before: list[int]) -> Result:
    """A model that a tool spoils counts with the nodes that it had."""
    nodes = sum(before if result.fault else result.nodes for result, before in zip(results, nodes_before, strict=True))
    return Result(sum(result.seconds for result in results), max(result.mebibytes for result in results), nodes)


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_summary(rows: list[list[Result]], nodes_before: list[int]) -> None:
    ours, *peers = totals = [total(list(column), nodes_before) for column in zip(*rows, strict=True)]
    print_row("All", f"{sum(nodes_before):,}", *(result.cell() for result in totals))
    if not peers:
        return
    best = sum(
        min((result.nodes for result in row[1:] if not result.fault), default=before)
        for row, before in zip(rows, nodes_before, strict=True)
    )
    fastest = min(peer.seconds for peer in peers)
    print(f"\nonnxhost leaves {ours.nodes:,} nodes, and the best right result for each model {best:,}.")
    print(f"The fastest Python tool takes {fastest / ours.seconds:.1f} times its CPU time.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", type=Path, default=HERE.parent / "build" / "bin" / "onnxhost")
    parser.add_argument("--models", type=Path, default=HERE.parent / "build" / "published", help="where they are kept")
    parser.add_argument("--only", nargs="+", choices=CATALOGUE, default=list(CATALOGUE), metavar="MODEL")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--fixed", action="store_true", help="first fix the shapes of each model's inputs")
    options = parser.parse_args()
    onnxruntime.set_default_logger_severity(4)
    tools, rows, nodes_before = ["onnxhost", *options.peers], [], []
    print("Each cell is nodes left / CPU milliseconds / peak MiB.\n")
    print_row("Model", "Nodes", *tools)
    print("|---|--:|" + "--:|" * len(tools))
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            contest = Contest(name, options, Path(folder))
            rows.append([contest.run(tool) for tool in tools])
        nodes_before.append(contest.nodes)
        print_row(name, f"{contest.nodes:,}", *(result.cell() for result in rows[-1]))
    if any(row[0].fault for row in rows):
        return 1
    print_summary(rows, nodes_before)
    return 0


if __name__ == "__main__":
    sys.exit(main())
