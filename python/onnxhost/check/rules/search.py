"""Looks for a case that refutes one rule.

Cases go in rounds, each at one opset. Some are new, and the others are earlier ones with a few decisions drawn again.
A near miss is a step towards the rule's conditions, and the host's remark tells one kind of near miss from another, so
that each kind gets its turn however rare it is. The neighbours of a case that fired show a missing condition.
"""

import functools
import itertools
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import onnx

from onnxhost.check import CannotRunError
from onnxhost.check.backend import CPU
from onnxhost.check.precision import DOUBLE, PRECISIONS, Precision
from onnxhost.check.rules.apply import apply_rule
from onnxhost.check.rules.build import Builder
from onnxhost.check.rules.case import Case, model_of
from onnxhost.check.rules.description import Rule, number_of, walk
from onnxhost.check.rules.draft import Draft
from onnxhost.check.rules.genes import BOLD, CAUTIOUS, Genes, draw_gene
from onnxhost.check.rules.hints import Hints
from onnxhost.check.rules.inference import InvalidError
from onnxhost.check.rules.isolation import isolated
from onnxhost.check.rules.judge import Finding, Judge, Judgement
from onnxhost.check.rules.slots import schema_of
from onnxhost.check.runtime import Session

OLDEST_OPSET = 7  # that onnxruntime runs
CASES_IN_A_ROUND = 24
CASES_AT_FIRST = 8  # which is enough for most mistakes
MOST_ROUNDS = 80
MOST_CRASHES = 20  # each costs a new process
SHRINKING_ROUNDS = 6


@dataclass
class Counterexample:
    case: Case
    result: onnx.ModelProto | str
    judgement: Judgement


@dataclass
class Tally:
    drawn: int = 0  # valid cases
    findings: Counter[Finding] = field(default_factory=Counter)  # of those that fired
    misses: Counter[str] = field(default_factory=Counter)  # the host's remarks on the others
    obstacles: Counter[str] = field(default_factory=Counter)  # why a case could not be built
    problems: Counter[str] = field(default_factory=Counter)  # why one that fired could not be compared
    counterexample: Counterexample | None = None


@functools.cache
def newest_opset() -> int:
    """The newest that both onnx and onnxruntime know."""
    graph = onnx.parser.parse_graph("g (float x) => (float y) { y = Neg(x) }")
    for opset in range(onnx.defs.onnx_opset_version(), OLDEST_OPSET, -1):
        try:
            Session(model_of(graph, {"": opset}), CPU)
        except CannotRunError:
            continue
        return opset
    return OLDEST_OPSET


def _opsets(rule: Rule) -> list[int]:
    """The newest, and then each at which one of the rule's operators changed, or that a condition may tell apart."""
    every = range(OLDEST_OPSET, newest_opset() + 1)
    found = {every[0], every[-1]}
    for operator in {term["operator"] for term in rule.terms if term.get("domain") == ""}:
        found |= {schema.since_version for opset in every if (schema := schema_of(operator, "", opset))}
    for condition in rule.where:
        if any(term.get("function") == "opset" for term in walk([condition])):
            numbers = [number_of(term) for term in walk([condition]) if "number" in term]
            found |= {opset for opset in every if any(abs(opset - number) <= 1 for number in numbers)}
    return sorted(found.intersection(every), reverse=True)


def _finest_precision(rule: Rule) -> Precision:
    """A number such as ~1.41421356 is written for a float, and a double that holds it is no more exact.

    Nor need an operator be that is not ONNX's, since nothing says how it computes.
    """
    digits = [len(re.sub(r"e.*|\D", "", term["number"]).strip("0")) for term in rule.terms if term.get("approximate")]
    is_foreign = any(term.get("domain") for term in rule.terms)
    return PRECISIONS["float32"] if is_foreign or any(7 <= count < 15 for count in digits) else DOUBLE


class RuleSearch:
    def __init__(
        self, rule: Rule, folder: Path, seed: int = 0, provider: str = CPU, tolerance: float | None = None
    ) -> None:
        self._rule, self._folder, self._hints = rule, folder, Hints(rule)
        self._chance = Random(f"{seed} {rule.name}")
        self._judge = Judge(provider, tolerance, _finest_precision(rule))
        self._fired: dict[object, list[Genes]] = {}  # by element type and rank
        self._missed: dict[object, list[Genes]] = {}  # by remark
        self._crashes = 0
        self.tally = Tally()

    def _build(self, opset: int, genes: Genes, suffix: str) -> Case | None:
        opsets = {"": opset} | {domain: 3 if domain == "ai.onnx.ml" else 1 for domain in self._rule.domains}
        try:
            return Builder(self._rule, self._hints, Draft(opsets, suffix), genes, self._chance).case()
        except InvalidError as error:
            self.tally.obstacles[str(error)] += 1
            return None

    def _near(self, genes: Genes, boldness: float) -> Genes:
        """Alternatives and orders seldom decide whether a rule fires, so they change all the time."""
        kept = {decision: seed for decision, seed in genes.items() if not decision.startswith(("choice", "sign"))}
        for decision in self._chance.choices(list(kept), k=self._chance.choice([1, 2, 2, 3, 4])):
            kept[decision] = draw_gene(self._chance, boldness)
        return kept

    def _next_genes(self) -> Genes:
        luck = self._chance.random()
        pools = self._fired if self._fired and luck < 0.6 else self._missed if luck < 0.7 else {}
        if not pools:
            return {}
        parent = self._chance.choice(self._chance.choice(list(pools.values())))
        return self._near(parent, BOLD if pools is self._fired else CAUTIOUS)

    def _judge_all(self, pairs: list[tuple[Case, onnx.ModelProto | str]]) -> list[Judgement]:
        try:
            return isolated(self._judge.judge_all, pairs) if pairs else []
        except CannotRunError as crash:
            if len(pairs) == 1:
                self._crashes += 1
                return [Judgement(Finding.UNDECIDED, str(crash))]
            return [judgement for pair in pairs for judgement in self._judge_all([pair])]

    def _try(self, cases: list[Case], tally: Tally) -> None:
        pairs = []
        tally.drawn += len(cases)
        for case, outcome in zip(cases, apply_rule(self._rule, cases, self._folder), strict=True):
            if outcome.result is not None:
                pairs.append((case, outcome.result))
            elif outcome.remark:
                remark = re.sub(r"\.\d+'", "'", outcome.remark)
                tally.misses[remark] += 1
                self._missed.setdefault(re.sub(r"found .*|opset \d+", "", remark), []).append(case.genes)
        for (case, result), judgement in zip(pairs, self._judge_all(pairs), strict=False):
            tally.findings[judgement.finding] += 1
            if judgement.finding == Finding.WRONG:
                tally.counterexample = Counterexample(case, result, judgement)
                return
            if judgement.finding == Finding.SAME:
                kind = [(tensor.element, len(tensor.shape)) for tensor in case.inputs[:1]]
                self._fired.setdefault(tuple(kind), []).append(case.genes)
            elif judgement.problem:
                tally.problems[judgement.problem] += 1

    def _round(self, opset: int) -> bool:
        """Whether the rule fired."""
        drawn = (self._build(opset, self._next_genes(), f".{number}") for number in range(3 * CASES_IN_A_ROUND))
        before = self.tally.findings.total()
        count = CASES_IN_A_ROUND if self.tally.drawn else CASES_AT_FIRST
        self._try(list(itertools.islice(filter(None, drawn), count)), self.tally)
        return self.tally.findings.total() > before

    def run(self, most_rounds: int = MOST_ROUNDS) -> Tally:
        """Goes on until each opset had a round and enough cases agreed. More parameters and alternatives need more."""
        opsets, tally = _opsets(self._rule), self.tally
        enough = 40 + 45 * len(self._rule.parameters) + 5 * sum("choice" in term for term in self._rule.terms)
        enough += 50 * sum(term.get("function") == "or" for term in self._rule.terms)
        untried, firing = list(opsets), list[int]()
        for number in range(most_rounds):
            if tally.counterexample or (not untried and tally.findings[Finding.SAME] >= enough):
                break
            if self._crashes >= MOST_CRASHES:
                break
            # Until the rule fires, the newest opset is the likeliest to have all that it needs.
            if untried and (firing or number % 2):
                opset = untried.pop(0)
            else:
                opset = self._chance.choice(firing or (opsets if number % 2 else opsets[:1]))
                untried = [other for other in untried if other != opset]
            had_fired = bool(firing)
            if self._round(opset):
                firing.append(opset)
                if number and not had_fired:  # those that were tried had no case to start from
                    untried = [other for other in opsets if other != opset]
        return tally

    def shrink(self, found: Counterexample) -> Counterexample:
        """A smaller counterexample if there is one near it, and with the rule's own names."""
        for _ in range(SHRINKING_ROUNDS):
            near = [self._near(found.case.genes, CAUTIOUS) for _ in range(2 * CASES_IN_A_ROUND)]
            near += [self._next_genes() for _ in range(CASES_IN_A_ROUND)]
            drawn = [self._build(found.case.opset, genes, f".{number}") for number, genes in enumerate(near)]
            smaller = [case for case in drawn if case and _weight(case) < _weight(found.case)]
            self._try(sorted(smaller, key=_weight), tally := Tally())
            found = tally.counterexample or found
        renamed = self._build(found.case.opset, found.case.genes, "")
        self._try([renamed] if renamed else [], tally := Tally())
        return tally.counterexample or found


def _weight(case: Case) -> tuple[bool, bool, bool, int]:
    """How hard a case is to read. An empty one convinces least."""
    stated = [value.type.tensor_type for value in case.model.graph.input]
    is_vague = not all(each.HasField("shape") and all(dim.dim_value for dim in each.shape.dim) for each in stated)
    return case.is_empty, is_vague, bool(case.arithmetic - {onnx.TensorProto.FLOAT, onnx.TensorProto.BOOL}), case.size
