"""Guesses from a rule's conditions what to draw, since chance alone would seldom meet them.

A comparison with `c`, `c[0]`, `len(c)`, `type(c)`, `rank(c)`, `shape(c)` or `shape(c)[0]` on one side is a hint for
`c`: its other side, worked out on what has been drawn so far. A hint decides nothing, and a wrong one wastes a case.
"""

import contextlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from onnxhost.check.rules.description import Rule, Term, number_of
from onnxhost.check.rules.genes import Dice
from onnxhost.check.rules.values import Tensor

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
MOST_ITEMS = 64
ASPECTS: dict[str, Callable[[Tensor], Any]] = {
    "shape": lambda tensor: np.array(tensor.shape, np.int64),
    "rank": lambda tensor: len(tensor.shape),
    "type": lambda tensor: tensor.element,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "len": len,
    "product": np.prod,
    "take": lambda items, indices: np.asarray(items)[np.asarray(indices, np.int64)],
    "range": lambda first, end: np.arange(first, min(end, first + MOST_ITEMS)),
    "concat": np.append,
    "min": np.minimum,
    "max": np.maximum,
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "-x": np.negative,
    "~": lambda number: number,
}


@dataclass
class Facts:
    """What a case has so far, by the rule's names."""

    opset: int
    dice: Callable[[str], Dice]  # of a decision
    tensors: dict[str, Tensor] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)  # numbers, lists and strings

    def _work_out(self, term: Term) -> Any:  # noqa: ANN401
        if "number" in term:
            return number_of(term)
        if "text" in term:
            return term["text"]
        if "list" in term:
            return np.array([self._work_out(item) for item in term["list"]] or np.zeros(0, np.int64))
        if "name" in term:
            return self.data[term["name"]]
        if term["function"] == "opset":
            return self.opset
        if term["function"] in ASPECTS:
            return ASPECTS[term["function"]](self.tensors[term["operands"][0]["name"]])
        return FUNCTIONS[term["function"]](*map(self._work_out, term["operands"]))

    def value(self, term: Term) -> Any:  # noqa: ANN401
        """A number, a list or a string. None if it needs what is not drawn yet."""
        if "number" in term:
            return number_of(term)
        with contextlib.suppress(LookupError, ValueError, TypeError, OverflowError), np.errstate(all="ignore"):
            return np.asarray(self._work_out(term)).tolist()
        return None


@dataclass
class Branch:
    """One side of an `or`. A case aims at the same one in all its decisions."""

    decision: str
    number: int
    count: int


@dataclass
class Hint:
    sign: str
    other: Term
    index: Term | None  # if it is about one item
    within: tuple[Branch, ...]


def _branches(term: Term) -> list[Term]:
    return [leaf for side in term["operands"] for leaf in _branches(side)] if term.get("function") == "or" else [term]


class Hints:
    def __init__(self, rule: Rule) -> None:
        self._hints: dict[tuple[str, str], list[Hint]] = defaultdict(list)
        for condition in rule.where:
            self._collect(condition, ())

    def _collect(self, term: Term, within: tuple[Branch, ...]) -> None:
        if term.get("function") in COMPARISONS:
            first, second = term["operands"]
            self._add(first, term["function"], second, within)
            self._add(second, term["function"], first, within)
        elif len(branches := _branches(term)) > 1:
            for number, branch in enumerate(branches):
                self._collect(branch, (*within, Branch(f"branch {term['span']}", number, len(branches))))
        else:
            for operand in term.get("operands", ()):
                self._collect(operand, within)

    def _add(self, side: Term, sign: str, other: Term, within: tuple[Branch, ...]) -> None:
        index, aspect = None, "value"
        if side.get("function") == "take":
            side, index = side["operands"]
        if side.get("function") in (*ASPECTS, "len"):
            aspect, side = side["function"], side["operands"][0]
        if "name" in side:
            self._hints[side["name"], aspect].append(Hint(sign, other, index, within))

    def follow(self, name: str, aspect: str, drawn: Any, facts: Facts, dice: Dice) -> Any:  # noqa: ANN401
        """What the hints want in place of `drawn`, and at times a narrow miss. A list stays a list."""
        hints = self._hints.get((name, aspect))
        if not hints or not dice.heeds_hints:
            return drawn
        for hint in dice.sample(hints, len(hints)):
            if any(facts.dice(branch.decision).randrange(branch.count) != branch.number for branch in hint.within):
                continue
            wanted = facts.value(hint.other)
            if wanted and isinstance(wanted, list) and hint.index is None and not isinstance(drawn, list):
                wanted = dice.choice(wanted)  # as in any(type(x) == [float, double])
            if wanted is None or (hint.sign != "==" and dice.random() < 0.7):
                continue
            if isinstance(wanted, int | float) and (hint.sign != "==" or dice.random() < 0.1):
                wanted += dice.choice([-1, 0, 1] if isinstance(drawn, int) else [-1, -0.25, 0, 0, 0.25, 1])
            if hint.index is not None:
                drawn = _with_item(drawn, facts.value(hint.index), wanted)
            elif isinstance(drawn, list) and not isinstance(wanted, list):
                drawn = [wanted] * len(drawn)
            elif isinstance(drawn, list) == isinstance(wanted, list):
                drawn = wanted
        return drawn


def _with_item(items: list[Any], index: Any, wanted: object) -> list[Any]:  # noqa: ANN401
    with contextlib.suppress(IndexError, ValueError, TypeError):
        changed = np.array(items, object)
        changed[np.asarray(index, np.int64)] = wanted
        return list(changed)
    return items
