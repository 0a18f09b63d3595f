"""Finds the tensors that overflow float16, and the nodes to keep in float so that none does."""

import json
import re
import shlex
from collections import Counter
from dataclasses import dataclass

from onnxhost.check.backend import Backend
from onnxhost.check.graph import all_nodes
from onnxhost.check.loss import NARROW_MASK
from onnxhost.check.peaks import peaks
from onnxhost.check.runtime import Model, Values
from onnxhost.check.twin import Narrow

LARGEST = 65504
ROUNDS_TO_INFINITY = 65520
FLOAT_MASK = 1e30
CLAMPED_MASK = 49152  # by convert_precision; other converters clamp to the largest


@dataclass(frozen=True)
class Overflow:
    tensor: Narrow
    peak: float
    may_be_harmless: bool

    def __str__(self) -> str:
        maker, size = self.tensor.maker, f"reaches {self.peak:.3g}, and the largest float16 is {LARGEST}"
        if maker and maker.operator != "Cast":
            return f"the first node that overflows is '{maker.word}' ({maker.operator}): its output {size}"
        if self.tensor.readers:
            reader = self.tensor.readers[0]
            return f"the first node that overflows is '{reader.word}' ({reader.operator}): its input {size}"
        return f"the first tensor that overflows is '{self.tensor.name}': it {size}"


def _operator(tensor: Narrow) -> str:
    return tensor.maker.operator if tensor.maker else ""


def _masks(sizes: dict[Narrow, float]) -> set[Narrow]:
    """The constants that are meant to be as large as can be, and what stays large behind them."""
    masks = set[Narrow]()
    for tensor, peak in sizes.items():
        operator = _operator(tensor)
        is_source = tensor.is_constant or operator == "ConstantOfShape" or (operator == "Cast" and peak >= FLOAT_MASK)
        is_as_large = peak >= LARGEST or peak == CLAMPED_MASK
        if (is_source and is_as_large) or (peak >= -NARROW_MASK and masks.intersection(tensor.operands)):
            masks.add(tensor)
    return masks


def _gelu_terms(sizes: dict[Narrow, float]) -> set[Narrow]:
    """A power and the polynomial that it is part of, if only a Tanh sees them: it gives 1 for infinity too."""
    readings = Counter[Narrow]()  # by a Tanh, or on the way to nothing else
    unseen = set()
    for tensor in reversed(sizes):
        if _operator(tensor) in ("Pow", "Mul", "Add") and 0 < readings[tensor] == len(tensor.readers):
            unseen.add(tensor)
        if tensor in unseen or _operator(tensor) == "Tanh":
            readings.update(tensor.operands)
    terms = set[Narrow]()
    for tensor in filter(unseen.__contains__, sizes):
        is_product = _operator(tensor) == "Mul" and sum(not each.is_constant for each in tensor.operands) == 2
        if is_product or _operator(tensor) == "Pow" or terms.intersection(tensor.operands):
            terms.add(tensor)
    return terms


def overflows(model: Model, backend: Backend, feed_sets: list[Values]) -> list[Overflow]:
    """In the model's order. Raises CannotRunError."""
    sizes = peaks(model, backend, feed_sets)
    harmless = _masks(sizes) | _gelu_terms(sizes)
    return [Overflow(tensor, peak, tensor in harmless) for tensor, peak in sizes.items() if peak >= ROUNDS_TO_INFINITY]


def _glob(name: str) -> str:
    return "".join("?" if letter in "*?[]\\" else letter if letter.isprintable() else "*" for letter in name)


def nodes_to_keep(found: list[Overflow], unconverted: Model) -> list[str]:
    """A tensor stays float only if its maker and all its readers do. The pass's own Casts need no keeping."""
    words = {word for node in all_nodes(unconverted.load()) for word in (node.name, *node.output)}
    steps = [step for each in found for step in (each.tensor.maker, *each.tensor.readers) if step]
    kept = [step for step in steps if step.word in words or step.operator != "Cast"]
    return list(dict.fromkeys(_glob(step.word) if step.word in words else step.operator for step in kept))


def keep_setting(run: str, words: list[str]) -> str:
    is_plain = not any(re.search(r'^[\s"{]|\s$|,', word) for word in words)
    return f"{run}.keep={','.join(words) if is_plain else json.dumps(words)}"


def as_flag(setting: str) -> str:
    return f"--set {shlex.quote(setting)}"
