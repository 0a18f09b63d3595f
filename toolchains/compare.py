"""Counts the models that each toolchain takes whole and computes rightly, with and without its pipeline.

The models are the twelve of benchmarks/published.py, with fixed shapes, or ONNX's test models. The last columns judge
check_target: of the pipeline's results that fail, how many it objected to, and to how many that are right.
"""

import argparse
import importlib
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import published
import seeds
from drivers import Feeds
from host import fixing, run_host
from probes import RANDOM, evaluate, is_plain
from trials import ROOT, TOO_SLOW, TOOLCHAINS, Bench, Case, Verdict, toolchain_names

import example_model

# What a user of an NPU would give besides the shapes: this model's If chooses by the sample rate.
NPU_FLAGS = {"silero_vad": ["--set", "set_inputs.values=sr=16000"]}


def exports(cache: Path, folders: list[Path]) -> Iterator[Case]:
    files: dict[Path, Feeds] = {
        published.download(name, cache): feeds[0] for name, (_, _, feeds) in published.CATALOGUE.items()
    }
    for path in (path for folder in folders for path in sorted(folder.glob("*.onnx"))):
        files[path] = dict(np.load(min(path.parent.glob(f"{path.stem}.*.npz"))))
    for path, feeds in files.items():
        model = onnx.load(path)
        yield Case(path.stem, model.SerializeToString(), feeds, evaluate(model, feeds))


def transformers() -> Iterator[Case]:
    for name, make in example_model.MODELS.items():
        model = make()
        tokens = {"input_ids": seeds.whole(1, 8, top=50), "attention_mask": seeds.ints(1, 1, 1, 1, 1, 1, 0, 0)[None]}
        feeds = {value.name: tokens.get(value.name, np.zeros((1, 8), np.int64)) for value in model.graph.input}
        yield Case(name, model.SerializeToString(), feeds, evaluate(model, feeds))


def onnx_tests(every: int) -> Iterator[Case]:
    """Those whose outputs are not random, and whose inputs and outputs every driver can pass."""
    usable = []
    for test in seeds.onnx_tests():
        inputs, outputs = ([np.array(seeds.as_array(item), order="C") for item in part] for part in test.data_sets[0])
        is_random = "training_dropout" in test.name or any(n.op_type.startswith(RANDOM) for n in test.model.graph.node)
        if all(map(is_plain, inputs + outputs)) and not is_random:
            feeds = {value.name: data for value, data in zip(test.model.graph.input, inputs, strict=False)}
            usable.append(Case(test.name, test.model.SerializeToString(), feeds, outputs))
    yield from usable[::every]


def with_fixed_inputs(case: Case) -> onnx.ModelProto:
    model = onnx.load_from_string(case.model)
    for value in model.graph.input:
        if value.name in case.feeds:
            for dim, size in zip(value.type.tensor_type.shape.dim, case.feeds[value.name].shape, strict=False):
                dim.dim_value = size
    return model


def is_float_transformer(case: Case) -> bool:
    """One that is not quantized yet, and whose shapes do not depend on its data."""
    nodes = onnx.load_from_string(case.model).graph.node
    counts = Counter(node.op_type for node in nodes)
    return counts["Softmax"] > 1 and counts["MatMul"] > 1 and not counts["MatMulInteger"] and not counts["NonZero"]


def by_pipeline(bench: Bench, case: Case, flags: list[str]) -> tuple[Verdict, str]:
    """The verdict on the pipeline's result, and what check_target objected to."""
    outcome = run_host(case.model, "--pipeline", TOOLCHAINS[bench.name].pipeline, *flags)
    if outcome.model is None:
        return Verdict("stopped", " ".join(outcome.messages.split())[-300:]), ""
    objections = ", ".join(f"{item['operator']} {item['where']}" for item in outcome.results.get("objections", []))
    before, after = (onnx.load_from_string(model) for model in (case.model, outcome.model))
    del before.graph.value_info[:], after.graph.value_info[:]
    return bench.judge(case if before == after else replace(case, model=outcome.model)), objections


def count(name: str, cases: list[Case], are_exports: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    if name == "qnn_int8" and are_exports:
        cases = [*filter(is_float_transformer, cases), *transformers()]
    with Bench(name, whole_models=are_exports) as bench:
        for case in cases:
            verdicts, flags = {}, []
            if are_exports:
                fixed, flags = with_fixed_inputs(case), fixing(case.feeds)
                flags += NPU_FLAGS.get(case.name, []) if name in ("qnn", "openvino") else []
                verdicts["No tool"] = bench.judge(replace(case, model=fixed.SerializeToString()))
                slim = importlib.import_module("onnxslim").slim(fixed)
                verdicts["onnxslim"] = bench.judge(replace(case, model=slim.SerializeToString()))
            else:
                verdicts["No tool"] = bench.judge(case)
            ours, objections = by_pipeline(bench, case, flags)
            verdicts["onnxhost"] = ours
            counts.update(["Models", *(tool for tool, verdict in verdicts.items() if verdict.kind == "takes")])
            if ours.kind == "takes":
                counts["False alarms"] += bool(objections)
                counts["Not run"] += ours.detail == TOO_SLOW
            else:
                counts["Stopped" if ours.kind == "stopped" else "Warned" if objections else "Missed"] += 1
            summary = " ".join(verdict.kind for verdict in verdicts.values())
            print(name, case.name, summary, objections, ours.detail[:300], sep="\t", file=sys.stderr)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolchains", nargs="*", metavar="TOOLCHAIN", help=f"any of {', '.join(TOOLCHAINS)}")
    parser.add_argument("--onnx-tests", type=int, metavar="N", help="take every Nth of ONNX's test models instead")
    parser.add_argument("--models", type=Path, nargs="+", default=[], help="more folders of NAME.onnx and NAME.0.npz")
    parser.add_argument("--cache", type=Path, default=ROOT / "build/published", help="where to keep the downloads")
    options = parser.parse_args()
    names, are_exports = toolchain_names(parser, options.toolchains), not options.onnx_tests
    cases = list(exports(options.cache, options.models) if are_exports else onnx_tests(options.onnx_tests))
    tools = ["onnxslim", "onnxhost", "Not run"] if are_exports else ["onnxhost"]
    columns = ["Models", "No tool", *tools, "Stopped", "Warned", "Missed", "False alarms"]
    lines = [f"| Toolchain | {' | '.join(columns)} |", "|---|" + "--:|" * len(columns)]
    for name in names:
        counts = count(name, cases, are_exports)
        lines.append(f"| {TOOLCHAINS[name].title} | {' | '.join(str(counts[column]) for column in columns)} |")
    print("\n".join(lines))


if __name__ == "__main__":
    main()
