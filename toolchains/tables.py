"""Probes toolchains and writes their tables into pipelines/tables/: tables.py [TOOLCHAIN]...

Each probe that was not taken is listed in TOOLCHAINS/gaps/NAME.txt, with what the toolchain said and its model's file.
"""

import argparse
import functools
import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass

import onnx
import patterns
import probes
from host import run_host
from learn import Row, Sample, explain, is_about_neighbour, merged, parts
from trials import FOLDER, ROOT, TOOLCHAINS, Bench, Case, Verdict, toolchain_names

Subjects = list[tuple[str, frozenset[str]]]  # a probe's nodes: the operator and the facts

ROUNDS = 2  # of challenges
REPLACE = "spell it otherwise with a rewrite rule, or cut it off with extract"
STATIC = "quantize the float model statically"
CURES = {
    "DynamicQuantizeLinear": STATIC,
    "MatMulInteger": f"{STATIC}, in the QDQ format",
    "ConvInteger": f"{STATIC}, in the QDQ format",
    "QLinearMatMul": "quantize in the QDQ format",
    "QLinearConv": "quantize in the QDQ format",
    "Range": "make its operands constants, with set_shapes or set_inputs",
    "If": "make its condition a constant with set_inputs, so that one branch is left",
    "Loop": "export the model with the loop unrolled, or run the loop outside it",
    "Scan": "export the model with the loop unrolled, or run the loop outside it",
}


@dataclass
class Result:
    case: Case
    subjects: Subjects
    verdict: Verdict


@functools.cache
def subjects_of(model: bytes) -> Subjects:
    """Asks check_target itself, so that a table is made of the very facts that it will be read with."""
    outcome = run_host(model, "--passes", "check_target", "--set", "check_target.describe=true")
    if outcome.model is None:
        raise RuntimeError(f"onnxhost refuses a probe: {outcome.messages}")
    nodes = outcome.results["nodes"]
    return [(node["operator"], frozenset(node["facts"])) for node in nodes if node["node"].startswith(probes.SUBJECT)]


def output_names(operator: str) -> set[str]:
    domain, _, op_type = operator.rpartition(".")
    if not onnx.defs.has(op_type, domain):
        return {"output0"}
    return {output.name for output in onnx.defs.get_schema(op_type, domain).outputs}


def cure(operator: str, row: Row, samples: list[Sample]) -> str:
    """What was taken in the place of each condition, while the others held."""
    ways: list[str] = []
    for condition in row.conditions:
        key, _, value = parts(condition)
        others = Row("", [other for other in row.conditions if other != condition])
        taken = (sample for sample in samples if sample.verdict == "takes" and others.holds(sample.facts))
        values = sorted({parts(fact)[2] for sample in taken for fact in sample.facts if fact.startswith(f"{key}=")})
        if value == "computed" and "constant" in values:
            ways.insert(0, f"make '{key}' a constant, with set_inputs if it comes from an input")
        elif key == "version" and values:
            ways.insert(0, f"convert_opset to {max(9, *map(int, values))}")
        elif values and not is_about_neighbour(condition):
            ways.append(f"it takes {key}={'|'.join(values)}")
    return "; or ".join([CURES[operator], *ways] if operator in CURES else ways) or REPLACE


def context_rows(rows: dict[str, list[Row]], alone: list[Result], contexts: list[Result]) -> dict[str, list[Row]]:
    """A row for each node whose neighbours changed what happened to it."""

    def told(operator: str, facts: frozenset[str]) -> str:
        return next((row.verdict for row in rows.get(operator, []) if row.holds(facts)), "takes")

    def context(facts: frozenset[str]) -> list[str]:
        kept = ("operands=fixed", "zero_point.type=", "zero_point.values=")
        return sorted(fact for fact in facts if is_about_neighbour(fact) or any(part in fact for part in kept))

    found: defaultdict[str, list[Row]] = defaultdict(list)
    taken = [subject for result in alone + contexts if result.verdict.kind == "takes" for subject in result.subjects]
    failed = [result.subjects[-1] for result in contexts if result.verdict.kind != "takes"]
    for subjects, verdict in ((result.subjects, result.verdict) for result in contexts):
        if verdict.kind == "takes":
            mistold = [subject for subject in subjects if told(*subject) != "takes"]
        else:
            mistold = subjects[-1:] if all(told(*subject) == "takes" for subject in subjects) else []
        for operator, facts in mistold:
            row = Row(verdict.kind, context(facts))
            # A long list of zero points is not read, so an exception asks for their values only if it must.
            loose = Row(row.verdict, [condition for condition in row.conditions if ".values=" not in condition])
            if row.verdict == "takes" and not any(name == operator and loose.holds(other) for name, other in failed):
                row = loose
            is_refuted = row.verdict != "takes" and any(name == operator and row.holds(other) for name, other in taken)
            if row not in found[operator] and not is_refuted:
                found[operator].append(row)
    return found


def samples_of(results: list[Result]) -> dict[str, list[Sample]]:
    samples: defaultdict[str, list[Sample]] = defaultdict(list)
    for result in results:
        for operator, facts in result.subjects:
            if "operands=fixed" not in facts:
                samples[operator].append(Sample(facts, result.verdict.kind, result.case))
    return dict(sorted(samples.items()))


def is_one_node(case: Case) -> bool:
    return len(onnx.load_from_string(case.model).graph.node) == 1


def challenges(results: list[Result], tried: set[bytes]) -> list[Case]:
    """A row may rest on a coincidence, or on the model's edge. Other forms of its failures then refute it."""
    found: dict[bytes, Case] = {}
    for operator, samples in samples_of(results).items():
        rows, _ = explain(samples, output_names(operator))
        for row in rows:
            first, last = (samples[row.support[index]].case for index in (0, -1))
            others = [*probes.embedded(first)]
            if any(".edge=" in condition for condition in row.conditions):
                others += [*probes.embedded(first, inputs=False), *probes.embedded(first, outputs=False)]
            if row.conditions and not row.is_about_a_type():
                others += [*probes.simplified(first), *probes.simplified(last)]
            found |= {case.model: case for case in others}
    fresh = [case for model, case in found.items() if model not in tried]
    tried |= found.keys()
    return fresh


def table_text(name: str, alone: list[Result], contexts: list[Result]) -> str:
    samples = samples_of(alone)
    explained = {operator: explain(samples[operator], output_names(operator)) for operator in samples}
    exceptions = context_rows({operator: rows for operator, (rows, _) in explained.items()}, alone, contexts)
    counts = Counter(result.verdict.kind for result in alone + contexts)
    lines = [
        f"# Made by `toolchains/run probe {name}`, of {counts.total()} probes: {counts['takes']} taken,"
        f" {counts['refused']} refused, {counts['falls_back']} left to the CPU, {counts['wrong']} wrong.",
        f"# No row tells {sum(left for _, left in explained.values())} of the failures from a probe that was taken.",
        f"toolchain {TOOLCHAINS[name].title} {TOOLCHAINS[name].version}",
    ]
    for operator, (rows, _) in explained.items():
        for row in [*exceptions[operator], *(merged(rows) or [Row("takes", [])])]:
            advice = [] if row.verdict == "takes" else ["=>", cure(operator, row, samples[operator])]
            lines.append(" ".join([operator, row.verdict, *row.conditions, *advice]))
    return "\n".join(lines) + "\n"


def list_gaps(name: str, results: list[Result]) -> None:
    folder = FOLDER / "gaps"
    (folder / "models").mkdir(parents=True, exist_ok=True)
    lines = []
    for result in results:
        if result.verdict.kind != "takes":
            path = folder / "models" / f"{hashlib.sha256(result.case.model).hexdigest()[:12]}.onnx"
            path.write_bytes(result.case.model)
            columns = result.subjects[-1][0], result.verdict.kind, path.name, result.case.name[:60]
            lines.append("\t".join([*columns, result.verdict.detail]) + "\n")
    (folder / f"{name}.txt").write_text("".join(sorted(lines)))


def make_table(name: str, single: list[Case]) -> None:
    with Bench(name) as bench, Bench(name.removesuffix("_int8")) as unquantized:

        def judge(case: Case) -> Result:
            # The quantizer has nothing to do where no input is a float.
            is_spared = bench.name != unquantized.name and all(data.dtype != "float32" for data in case.feeds.values())
            return Result(case, subjects_of(case.model), (unquantized if is_spared else bench).judge(case))

        alone = list(map(judge, single + patterns.cases(patterns.CONTAINERS)))
        contexts = list(map(judge, patterns.cases(patterns.CONTEXTS)))
        tried = {result.case.model for result in alone}
        for _ in range(ROUNDS):
            # Among Reshapes a failure may be theirs.
            found = map(judge, challenges(alone, tried))
            alone += (result for result in found if result.verdict.kind == "takes" or is_one_node(result.case))
    list_gaps(name, alone + contexts)
    text = table_text(name, alone, contexts)
    (ROOT / "pipelines/tables" / f"{name}.table").write_text(text)
    print(text.splitlines()[0].removeprefix("# "))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolchains", nargs="*", metavar="TOOLCHAIN", help=f"any of {', '.join(TOOLCHAINS)}")
    names = toolchain_names(parser, parser.parse_args().toolchains)
    single = probes.single_nodes()
    for name in names:
        # Quantizing a probe takes several times as long as compiling it.
        make_table(name, probes.as_exported() if name == "qnn_int8" else single)


if __name__ == "__main__":
    main()
