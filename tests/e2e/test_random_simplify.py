"""Random graphs that tempt each rewrite come out of `simplify` valid, settled and with the same outputs.

Each seed is one small graph. A batch of them shares a model, a run of the host and a session of onnxruntime, and a
batch that fails is halved until a graph at fault is alone. For a campaign on every core:

    ONNXHOST_SEEDS=0:100000 .venv/bin/python -m pytest -s tests/e2e/test_random_simplify.py
"""

import multiprocessing
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from shutil import rmtree

import numpy as np
import onnx
import onnxruntime

from harness import SANITIZED
from random_graphs import TRIALS, model_text
from temptations import tempting_graph

CAMPAIGN = os.environ.get("ONNXHOST_SEEDS")
FIRST, END = map(int, (CAMPAIGN or ("0:1200" if SANITIZED else "0:7200")).split(":"))
BATCH = 50
# Each batch has the next of these opsets, with its IR version.
VERSIONS = [(9, 3), (10, 5), (11, 8), (12, 8), (13, 8), (14, 8), (17, 8), (18, 8), (20, 9), (21, 10), (23, 11), (13, 7)]


class UnrunnableError(Exception):
    """onnx or onnxruntime refuses a graph before any pass has seen it."""


@dataclass
class Tally:
    compared: int = 0
    nodes_before: int = 0
    nodes_after: int = 0
    rewrites: Counter = field(default_factory=Counter)  # by the id of the run
    unrunnable: list = field(default_factory=list)
    failures: list = field(default_factory=list)

    def add(self, other):
        self.rewrites.update(other.rewrites)
        for key in ("compared", "nodes_before", "nodes_after", "unrunnable", "failures"):
            setattr(self, key, getattr(self, key) + getattr(other, key))
        return self


def outputs_in_each_trial(model, graphs):
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = options.enable_mem_reuse = False
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    names = [name for graph in graphs for name in graph.main.outputs]
    feeds = [(name, trials) for graph in graphs for name, trials in graph.feeds.items()]
    return [session.run(names, {name: a[at] for name, a in feeds if a[at] is not None}) for at in range(TRIALS)]


def require_same(value, want, got, trial):
    place = f"{value.name} in trial {trial}"
    assert (got.dtype, got.shape) == (want.dtype, want.shape), f"{place} is {got.dtype}{got.shape}, not {want.shape}"
    if got.tobytes() != want.tobytes():
        tolerance = value.rounding * (1 + float(np.abs(want[np.isfinite(want)]).max(initial=0)))
        same = np.allclose(got, want, 0, tolerance, equal_nan=True) if tolerance else np.array_equal(got, want, True)
        assert same, f"{place} is {got.ravel()[:8]}, not {want.ravel()[:8]}"


def check_together(host, graphs):
    try:
        before = onnx.parser.parse_model(model_text(graphs))
        source = before.SerializeToString()
        expected = outputs_in_each_trial(source, graphs)
    except Exception as error:
        raise UnrunnableError(error) from error
    first = host.run(source, "simplify")
    after = first.succeeded()
    assert not first.report["warnings"], first.report["warnings"]
    assert after.opset_import[0] == before.opset_import[0]
    assert [value.name for value in after.graph.output] == [value.name for value in before.graph.output]
    values = [value for graph in graphs for value in graph.main.outputs.values()]
    for trial, actual in enumerate(outputs_in_each_trial(first.output.read_bytes(), graphs)):
        for value, want, got in zip(values, expected[trial], actual, strict=True):
            require_same(value, want, got, trial)
    second = host.run(first.output, "simplify")
    assert second.code == 0, second.stderr
    assert not second.report["changes"], f"a second run changes it: {second.remarks('applied')[:3]}"
    for outcome in (first, second):
        rmtree(outcome.output.parent)
    runs = [run for run in first.report["passes"] if (run["id"] or "").startswith("simplify_")]
    rewrites = Counter({run["id"]: sum(remark["kind"] == "applied" for remark in run["remarks"]) for run in runs})
    operators = [first.report[key] for key in ("operators_before", "operators_after")]
    return Tally(len(graphs), *(sum(counts.values()) - counts.get("Constant", 0) for counts in operators), rewrites)


def check(host, graphs):
    try:
        return check_together(host, graphs)
    except Exception as error:
        complaint = f"{graphs[0].prefix}: {' '.join(str(error).split())[:500]}\n{model_text(graphs)}\n"
        unrunnable = isinstance(error, UnrunnableError)
    tally, half = Tally(), len(graphs) // 2
    if half:
        tally.add(check(host, graphs[:half]))
    if half and not tally.failures:
        tally.add(check(host, graphs[half:]))
    if not tally.failures and not tally.unrunnable:
        (tally.unrunnable if unrunnable else tally.failures).append(complaint)
    return tally


def check_batch(host, batch):
    seeds = range(max(FIRST, batch * BATCH), min(END, (batch + 1) * BATCH))
    return check(host, [tempting_graph(seed, *VERSIONS[batch % len(VERSIONS)]) for seed in seeds])


def test_outputs_are_kept(host):
    batches, work, total = range(FIRST // BATCH, -(-END // BATCH)), partial(check_batch, host), Tally()
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as processes:
        for tally in (processes.map if CAMPAIGN else map)(work, batches):
            total.add(tally)
    print(f"\n{total.compared} graphs kept their outputs, going from {total.nodes_before} to {total.nodes_after} nodes")
    print(f"{len(total.failures)} failed, and {len(total.unrunnable)} did not run before any pass")
    print("rewrites:", dict(total.rewrites))
    (host.folder / "failures.txt").write_text("\n".join(total.failures))
    (host.folder / "unrunnable.txt").write_text("\n".join(total.unrunnable))
    assert not total.failures, f"all are in {host.folder}/failures.txt\n" + "\n".join(total.failures[:3])
    assert len(total.unrunnable) <= (END - FIRST) // 100, total.unrunnable[0]
    if BATCH * len(VERSIONS) <= END - FIRST:
        assert total.rewrites
        assert all(total.rewrites.values()), f"a pass never fired: {total.rewrites}"
