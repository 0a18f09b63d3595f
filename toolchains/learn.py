"""Sums up the verdicts on one operator as a few rows of conditions.

A row must hold for no probe that the toolchain took. Of such rows, the one that explains the most failures with the
simplest conditions comes first, and so on until nothing more can be explained.
"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from operator import and_

from trials import Case

MOST_CONDITIONS = 3


@dataclass(frozen=True)
class Sample:
    facts: frozenset[str]  # as check_target describes the node
    verdict: str
    case: Case


@dataclass
class Row:
    verdict: str
    conditions: list[str]
    support: list[int] = field(default_factory=list, compare=False)  # the samples that it was made to explain

    def is_about_a_type(self) -> bool:
        """A type that is never taken is cause enough, whatever else its few probes have in common."""
        return len(self.conditions) == 1 and ".type=" in self.conditions[0]

    def is_about_the_edge(self) -> bool:
        """If no node is taken that is a whole model, such probes tell nothing else."""
        return bool(self.conditions) and all(".edge=" in condition for condition in self.conditions)

    def holds(self, facts: frozenset[str]) -> bool:
        if "operands=fixed" in facts and "operands=fixed" not in self.conditions:
            return False
        return all(holds(condition, facts) for condition in self.conditions)


def parts(condition: str) -> tuple[str, str, str]:
    key, relation, value = re.split("([=<>])", condition, maxsplit=1)
    return key, relation, value


def holds(condition: str, facts: frozenset[str]) -> bool:
    key, relation, values = parts(condition)
    if relation == "=":
        return any(f"{key}={value}" in facts for value in values.split("|"))
    return condition in conditions_of(facts)


def is_about_neighbour(fact: str) -> bool:
    return parts(fact)[0].endswith((".from", ".to"))


def conditions_of(facts: Iterable[str]) -> set[str]:
    """The conditions that a row may set, of those that these facts meet."""
    found = set()
    for fact in facts:
        key, _, value = parts(fact)
        if is_about_neighbour(fact) or fact.endswith(".edge=no") or not re.fullmatch(r"[\w,.-]+", value):
            continue
        if not re.fullmatch(r"-?\d+", value) or key == "version":
            found.add(fact)
        elif key.endswith(".rank"):
            found |= {fact, *(f"{key}>{bound}" for bound in range(2, int(value)))}
        elif key == "axis":
            found |= {"axis<0"} if int(value) < 0 else set()
        elif key not in ("to", "dtype", "output_dtype"):  # the output's type says it better
            found |= {fact} if int(value) in (0, 1) or key == "bits" else {f"{key}>1" if int(value) > 1 else f"{key}<0"}
    return found


def cost(condition: str) -> float:
    """Less for what compilers are known to care about, so that it wins over a coincidence."""
    key, relation, value = parts(condition)
    aspect = key.rpartition(".")[2] if "." in key else ""
    if aspect == "rank":
        return 1.2 if relation == ">" or value == "0" else 1.6
    if aspect == "size":
        return 1 if value == "empty" else 1.5
    if aspect == "edge":
        return 1.1
    if aspect == "values":
        return 1.4
    return 1.3 if key == "version" or value in ("constant", "used", "default") else 1


class Evidence:
    """The samples of one operator, as sets of bits."""

    def __init__(self, samples: list[Sample], outputs: set[str]) -> None:
        self.met = [sorted(conditions_of(sample.facts)) for sample in samples]
        self.meeting: defaultdict[str, int] = defaultdict(int)  # by condition
        self.stating: defaultdict[str, int] = defaultdict(int)  # by key
        for index, sample in enumerate(samples):
            for condition in self.met[index]:
                self.meeting[condition] |= 1 << index
            for fact in sample.facts:
                self.stating[parts(fact)[0]] |= 1 << index
        self.all = (1 << len(samples)) - 1
        self.taken = sum(1 << index for index, sample in enumerate(samples) if sample.verdict == "takes")
        self.price = {name: cost(name) + 0.05 * (re.split("[.=]", name)[0] in outputs) for name in self.meeting}

    def covered(self, conditions: Iterable[str]) -> int:
        return reduce(and_, map(self.meeting.__getitem__, conditions), self.all)

    def has_contrast(self, conditions: tuple[str, ...]) -> bool:
        """Whether, for each condition, a probe was taken that meets the others and has another value for this one."""
        return all(
            self.taken & self.stating[parts(name)[0]] & self.covered(other for other in conditions if other != name)
            for name in conditions
        )

    def candidates(self, failures: int) -> dict[tuple[str, ...], int]:
        if not self.taken:
            return {(): self.all}
        return {
            chosen: mask
            for index in bits(failures)
            for count in range(1, MOST_CONDITIONS + 1)
            for chosen in itertools.combinations(self.telling(index), count)
            if not (mask := self.covered(chosen)) & self.taken and self.has_contrast(chosen)
        }

    def telling(self, index: int) -> list[str]:
        """A sample's conditions, less those that every probe that was taken meets too."""
        return [name for name in self.met[index] if self.taken & ~self.meeting[name]]


def explain(samples: list[Sample], outputs: set[str]) -> tuple[list[Row], int]:
    """The rows, and how many failures no row can tell from what was taken. `outputs` are the operator's."""
    evidence = Evidence(samples, outputs)
    left = evidence.all & ~evidence.taken
    candidates = evidence.candidates(left)

    def merit(chosen: tuple[str, ...]) -> tuple[bool, bool, float, int, tuple[str, ...]]:
        mask, price = candidates[chosen], 0.01 + sum(evidence.price[name] for name in chosen)
        row, gain = Row("", list(chosen)), (mask & left).bit_count() / price**3
        return row.is_about_the_edge(), row.is_about_a_type(), gain, mask.bit_count(), chosen

    def is_supported(chosen: tuple[str, ...]) -> bool:
        """Several conditions that single out one failure are likely to be a coincidence."""
        return (candidates[chosen] & left).bit_count() > (len(chosen) > 1)

    rows = []
    while candidates := {chosen: mask for chosen, mask in candidates.items() if is_supported(chosen)}:
        best = max(candidates, key=merit)
        explained = bits(candidates[best] & left)
        verdicts = Counter(samples[index].verdict for index in explained)
        rows.append(Row(verdicts.most_common(1)[0][0], list(best), explained))
        left &= ~candidates[best]
    return rows, left.bit_count()


def bits(mask: int) -> list[int]:
    return [index for index in range(mask.bit_length()) if mask >> index & 1]


def merged(rows: list[Row]) -> list[Row]:
    """Joins rows that differ in the value of one fact."""
    kept: list[Row] = []
    for row in rows:
        for earlier in kept:
            mine, theirs = set(row.conditions) - set(earlier.conditions), set(earlier.conditions) - set(row.conditions)
            if earlier.verdict != row.verdict or len(mine) != 1 or len(theirs) != 1:
                continue
            (key, relation, value), old = parts(mine.pop()), theirs.pop()
            if relation == "=" and old.startswith(f"{key}="):
                values = "|".join(sorted([value, *parts(old)[2].split("|")]))
                earlier.conditions[earlier.conditions.index(old)] = f"{key}={values}"
                break
        else:
            kept.append(row)
    return kept
