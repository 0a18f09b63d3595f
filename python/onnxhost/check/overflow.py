"""Finds the tensors that overflow float16, and the nodes to keep in float so that none does."""

import json
import re
import shlex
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
    is_of_a_mask: bool  # it comes from a constant that is meant to be as large as can be, and may do no harm

    def __str__(self) -> str:
        maker, size = self.tensor.maker, f"reaches {self.peak:.3g}, and the largest float16 is {LARGEST}"
        if maker and maker.operator != "Cast":
            return f"the first node that overflows is '{maker.word}' ({maker.operator}): its output {size}"
        if self.tensor.readers:
            reader = self.tensor.readers[0]
            return f"the first node that overflows is '{reader.word}' ({reader.operator}): its input {size}"
        return f"the first tensor that overflows is '{self.tensor.name}': it {size}"


def overflows(model: Model, backend: Backend, feed_sets: list[Values]) -> list[Overflow]:
    """In the model's order. Raises CannotRunError."""
    found, masks = [], set[Narrow]()
    for tensor, peak in peaks(model, backend, feed_sets).items():
        operator = tensor.maker.operator if tensor.maker else ""
        is_source = tensor.is_constant or operator == "ConstantOfShape" or (operator == "Cast" and peak >= FLOAT_MASK)
        is_as_large = peak >= LARGEST or peak == CLAMPED_MASK
        if (is_source and is_as_large) or (peak >= -NARROW_MASK and masks.intersection(tensor.operands)):
            masks.add(tensor)
        if peak >= ROUNDS_TO_INFINITY:
            found.append(Overflow(tensor, peak, tensor in masks))
    return found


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
