"""Tries a few small models on QNN, TensorRT-RTX and OpenVINO, and fails if a pipeline or a table is wrong about one."""

import sys
from collections.abc import Iterator

import patterns
import probes
from compare import by_pipeline, transformers
from host import fixing, run_host
from trials import Bench, Case

PROBES_APART = 17


def faults_of_pipeline(name: str) -> Iterator[str]:
    with Bench(name, whole_models=True) as bench:
        for case in transformers():
            verdict, objections = by_pipeline(bench, case, fixing(case.feeds))
            if verdict.kind != "takes" or objections:
                yield f"{name}: {case.name}: {verdict.kind} {verdict.detail}; objections: {objections or 'none'}"


def faults_of_table(name: str, cases: list[Case]) -> Iterator[str]:
    """The table may miss a few failures that it cannot tell from a success. It objects to nothing that is taken."""
    found = missed = 0
    with Bench(name) as bench:
        for case in cases:
            outcome = run_host(case.model, "--passes", "check_target", "--set", f"check_target.table={name}")
            objections, is_taken = outcome.results["objections"], bench.judge(case).kind == "takes"
            if objections and is_taken:
                yield f"{name}: the table objects to {case.name}, which is taken: {outcome.messages}"
            found += bool(objections)
            missed += not objections and not is_taken
    print(f"{name}: of {len(cases)} probes, the table finds {found} failures and misses {missed}")
    if not found or missed > found / 2:
        yield f"{name}: the table misses too much"


def main() -> None:
    cases = probes.as_exported()[::PROBES_APART] + patterns.cases(patterns.CONTAINERS + patterns.CONTEXTS)
    names = ["qnn", "tensorrt_rtx", "openvino"]
    faults = [fault for name in [*names, "qnn_int8"] for fault in faults_of_pipeline(name)]
    faults += [fault for name in names for fault in faults_of_table(name, cases)]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
