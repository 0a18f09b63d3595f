"""The course of onnxhost-check --rules, and what it prints."""

import sys
import tempfile
import textwrap
from pathlib import Path

import numpy as np
import onnx

from onnxhost.check import UsageError, Verdict, plain
from onnxhost.check.options import Options
from onnxhost.check.rules.description import Rule, read_rules
from onnxhost.check.rules.isolation import stop_worker
from onnxhost.check.rules.judge import Finding
from onnxhost.check.rules.search import Counterexample, RuleSearch, Tally
from onnxhost.check.rules.values import is_real
from onnxhost.check.runtime import Array


def _array_text(array: Array) -> str:
    element = onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(array.dtype)).lower()
    shown = array.astype(np.float32) if is_real(array) and array.dtype.kind != "f" else array
    items = np.array2string(shown, sys.maxsize, separator=", ", threshold=64, formatter={"all": str})
    return f"{element}{list(array.shape) or ''} {' '.join(items.split())}"


def _model_text(model: onnx.ModelProto) -> str:
    """ONNX's text, which the host reads. An output's shape is not stated, since that may be the difference."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for node in copy.graph.node:
        node.ClearField("name")
    header, _, graph = onnx.printer.to_text(copy).partition(">\n")
    return textwrap.indent(f"<{' '.join(header[1:].split())}>\n{graph.rstrip()}", "    ")


def _counterexample_lines(found: Counterexample) -> list[str]:
    seen = found.judgement
    lines = ["  the model:", *_model_text(found.case.model).splitlines()]
    if not isinstance(found.result, str):
        lines += ["  becomes:", *_model_text(found.result).splitlines()]
    arrays = [*((f"input {name}", feed) for name, feed in seen.feeds.items()), ("before", seen.before)]
    return lines + [f"  {label}: {_array_text(x)}" for label, x in (*arrays, ("after", seen.after)) if x is not None]


def _why_unchecked(tally: Tally) -> str:
    fired = tally.findings.total()
    obstacle = next((text for text, _ in tally.obstacles.most_common(1)), "")
    if not tally.drawn:
        return f"no valid model of its left side was found: {obstacle}"
    if not fired:
        remarks = [f"; most often: {text}" for text, _ in tally.misses.most_common(1)]
        return f"it fired in none of {tally.drawn} cases{''.join(remarks)}"
    if tally.findings[Finding.EMPTY]:
        return f"it fired in {fired} cases, but only empty outputs could be compared"
    problem = next((text for text, _ in tally.problems.most_common(1)), "")
    return f"it fired in {fired} cases, but none could be compared: {problem}"


def _check_rule(rule: Rule, options: Options, folder: Path) -> tuple[Verdict, list[str]]:
    search = RuleSearch(rule, folder, options.seed, options.backend.provider, options.tolerance)
    tally = search.run()
    counts = f"fired in {tally.findings.total()} of {tally.drawn} cases"
    if tally.counterexample:
        found = search.shrink(tally.counterexample)
        return Verdict.DIFFERENT, [f"WRONG, {counts}: {found.judgement.problem}", *_counterexample_lines(found)]
    if not tally.findings[Finding.SAME]:
        return Verdict.NOT_CHECKED, [f"not checked: {_why_unchecked(tally)}"]
    return Verdict.SAME, [f"ok, {counts}, compared in {tally.findings[Finding.SAME]}"]


def check_rules(options: Options) -> Verdict:
    """Raises HostError for a bad file, before any rule is tried."""
    if options.backend.is_plugin:
        raise UsageError("--rules needs a provider that is built into onnxruntime: a plugin's compiler rounds too much")
    verdicts = set()
    with tempfile.TemporaryDirectory(prefix="onnxhost-check-") as folder:
        files = {file: read_rules(file, Path(folder)) for file in options.rules}
        try:
            for file, rules in files.items():
                if not rules:
                    verdicts.add(Verdict.NOT_CHECKED)
                    print(plain(f"{file}: not checked: it has no rules"))
                for rule in rules:
                    verdict, lines = _check_rule(rule, options, Path(folder))
                    verdicts.add(verdict)
                    lines[0] = f"{f'{file}: ' * (len(files) > 1)}{rule.name}: {lines[0]}"
                    print(*map(plain, lines), sep="\n", flush=True)
        finally:
            stop_worker()
    return Verdict.DIFFERENT if Verdict.DIFFERENT in verdicts else max(verdicts)
