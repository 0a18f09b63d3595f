"""Has the host apply one rule to many cases at once: they go in as one graph, and are taken apart again."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import onnx

from onnxhost._host import HostError, call, file_flags
from onnxhost.check.rules.case import Case, model_of
from onnxhost.check.rules.description import Rule, rewrite_flags

RULE_AT_FAULT = re.compile(r"the rule '\w+' is wrong.*|a cycle of rules.*|it left a node that cannot run.*")


@dataclass
class Outcome:
    result: onnx.ModelProto | str | None = None  # or the host's complaint about the rule; None if it did not fire
    remark: str = ""  # why it did not


class Rewritten:
    """The host's result for several cases."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._opsets = {entry.domain: entry.version for entry in model.opset_import}
        self._nodes = list(model.graph.node)
        self._makers = {name: index for index, node in enumerate(self._nodes) for name in node.output}
        self._constants = {tensor.name: tensor for tensor in model.graph.initializer}

    def part(self, case: Case) -> onnx.ModelProto:
        """What makes that case's output, behind the case's own interface."""
        interface = case.model.graph
        needed, pending = set(), [interface.output[0].name]
        while pending:
            if (name := pending.pop()) and name not in needed:
                needed.add(name)
                pending += self._nodes[self._makers[name]].input if name in self._makers else []
        graph = onnx.GraphProto(
            name=interface.name,
            node=[
                self._nodes[index] for index in sorted({self._makers[name] for name in needed & self._makers.keys()})
            ],
            initializer=[self._constants[name] for name in sorted(needed & self._constants.keys())],
            input=interface.input,
            output=interface.output,
        )
        return model_of(graph, self._opsets)


def _apply_together(rule: Rule, cases: list[Case], folder: Path) -> list[Outcome]:
    joined = onnx.ModelProto()
    joined.CopyFrom(cases[0].model)
    for case in cases[1:]:
        joined.graph.MergeFrom(case.model.graph)
    source, target = folder / "cases.onnx", folder / "rewritten.onnx"
    source.write_bytes(joined.SerializeToString())
    target.unlink(missing_ok=True)
    flags = [f"--set=rewrite.only={json.dumps([rule.name])}", "--value-info=drop", "--external-data=never", "--quiet"]
    report = call([*rewrite_flags(rule.file), *flags, *file_flags(source, target)])

    owners = {node.name: index for index, case in enumerate(cases) for node in case.model.graph.node}
    outcomes, rewritten = [Outcome() for _ in cases], Rewritten(onnx.load_model_from_string(target.read_bytes()))
    for remark in report["passes"][0]["remarks"]:
        if (index := owners.get(remark["node"])) is None:
            continue
        if remark["kind"] == "applied":
            outcomes[index].result = rewritten.part(cases[index])
        else:
            outcomes[index].remark = remark["message"].removeprefix(f"{rule.name}: ")
    return outcomes


def apply_rule(rule: Rule, cases: list[Case], folder: Path) -> list[Outcome]:
    """The cases have one opset and no name in common. One can fail the whole run, so then they are halved."""
    try:
        return _apply_together(rule, cases, folder) if cases else []
    except HostError as error:
        complaint = RULE_AT_FAULT.search(str(error))
        if error.exit_code != 1 and not complaint:
            raise
        if len(cases) == 1:
            return [Outcome(complaint[0]) if complaint else Outcome(remark=str(error).splitlines()[0])]
    half = len(cases) // 2
    first = apply_rule(rule, cases[:half], folder)
    if any(isinstance(outcome.result, str) for outcome in first):  # which most likely settles it
        return first + [Outcome() for _ in cases[half:]]
    return first + apply_rule(rule, cases[half:], folder)
