"""Makes the mistakes that an author could make in a rule, one at a time, by the spans in the host's description."""

import re
from collections import Counter
from math import inf
from pathlib import Path

from onnxhost.check.rules.description import number_of, walk

# Each becomes an operator that takes the same operands. One of a single input that is not here becomes Neg.
SWAPS = {"Add": "Mul", "Sub": "Add", "Mul": "Add", "Div": "Mul", "Pow": "Mul", "Min": "Max", "Max": "Min"}
SWAPS |= {"Erf": "Tanh", "Tanh": "Erf", "Sqrt": "Abs", "Neg": "Abs", "Relu": "Abs", "Clip": "Max"}
SWAPS |= {"ReduceMean": "ReduceMax", "ReduceSum": "ReduceMean", "Reshape": "Expand", "Expand": "Reshape"}
SWAPS |= {"LayerNormalization": "RMSNormalization", "RMSNormalization": "LayerNormalization"}
COMMUTATIVE = {"Add", "Mul", "Min", "Max", "And", "Or", "Xor", "Equal", "Sum"}


def _operator_edits(call, text):
    start, name = call["span"][0], call["operator"]
    inputs, attributes = call["inputs"], call["attributes"]
    if swapped := SWAPS.get(name, "Neg" if len(inputs) == 1 and not attributes and not call["domain"] else None):
        yield f"{name} becomes {swapped}", start, start + len(name), swapped
    if len(inputs) > 1 and name not in COMMUTATIVE:
        first, second = inputs[-2]["span"], inputs[-1]["span"]
        yield f"{name} swaps operands", first[0], second[1], f"{text(*second)}, {text(*first)}"
    for label, value in attributes.items():
        others = ", ".join(f"{key} = {text(*term['span'])}" for key, term in attributes.items() if key != label)
        rest = ", ".join(text(*term["span"]) for term in inputs)
        operator = text(*call["span"]).partition("<")[0]
        yield f"{name} loses {label}", *call["span"], f"{operator}{f'<{others}>' * bool(others)}({rest})"
        if "name" in value or "function" in value:
            yield f"{name} gets {label} + 1", *value["span"], f"({text(*value['span'])}) + 1"


def _edits(rule, text):
    """Each is a label, a span and what takes its place."""
    joined = [term for term in walk(rule.where) if term.get("function") == "and"]
    for condition in rule.where + [part for term in joined for part in term["operands"]]:
        yield f"drops {' '.join(text(*condition['span']).split())}", *condition["span"], "1 == 1"
    for term in rule.terms:
        if "number" in term:
            number = {inf: 4.0, -inf: -4.0}.get(number_of(term), number_of(term))
            # A real number stays exact in a float if it was, since it would not match otherwise.
            changed = f"{'~' * term['approximate']}{number + 1 if isinstance(number, int) else number * 1.03125}"
            yield f"changes {text(*term['span'])}", *term["span"], changed
        elif "operator" in term:
            yield from _operator_edits(term, text)
    for name, kind in rule.parameters.items():
        if kind in ("floating", "integer", "const"):
            found = re.search(rf"\b{kind}(?=\s+{name}\b)".encode(), text(*rule.span).encode())
            yield f"widens {name}", rule.span[0] + found.start(), rule.span[0] + found.end(), "any"


def mutants(rule):
    """The text of each by its name, such as "gelu: Add becomes Mul, 2" for the second of that kind."""
    source = Path(rule.file).read_bytes()

    def text(start, end):
        return source[start:end].decode()

    found, counts = {}, Counter()
    for label, start, end, new in sorted(_edits(rule, text), key=lambda edit: edit[1]):
        counts[label] += 1
        name = f"{rule.name}: {label}" + f", {counts[label]}" * (counts[label] > 1)
        found[name] = "rule " + text(rule.span[0], start) + new + text(end, rule.span[1])
    return found
