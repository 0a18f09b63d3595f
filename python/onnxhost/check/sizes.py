"""Chooses sizes for the inputs' dynamic dimensions.

ONNX does not say which sizes a model accepts. There are a few plans that suit most models, in which dimensions of one
name have one size. Where none runs, the caller searches: moves() lists what to try next after a failure. There a name
binds nothing, since some exporters give one name to all that they do not know.
"""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypeVar

import onnx

from onnxhost.check import UsageError
from onnxhost.check.graph import Outline


class Slot(NamedTuple):
    """A dynamic dimension of one input. One that has no name is called after its axis."""

    input: str
    axis: int
    name: str

    def place(self) -> str:
        return f"{self.input}:{self.axis}"


Sizes: TypeAlias = dict[Slot, int]
Key = TypeVar("Key")


@dataclass(frozen=True)
class Plan:
    """The size of a leading dimension and of the first other one, and how much each further one adds."""

    batch: int
    size: int
    step: int


# Sizes that all differ show up swapped axes. Some models need equal ones, or multiples of a stride, or a batch of one.
PLANS = [
    (Plan(2, 7, 2), Plan(3, 12, 2)),
    (Plan(2, 7, 0), Plan(3, 12, 0)),
    (Plan(2, 32, 0), Plan(3, 64, 0)),
    (Plan(1, 7, 2), Plan(1, 12, 2)),
    (Plan(1, 32, 0), Plan(1, 64, 0)),
    (Plan(1, 1, 0), Plan(2, 2, 0)),
]
SEARCH_START = Plan(1, 32, 0)
# Channels, the sides of images, and windows of sound.
COMMON_SIZES = [1, 3, 64, 128, 224, 256, 512, 1024, 2, 4, 8, 16, 28, 48, 80, 96, 112, 160, 192, 299, 320, 384, 448, 640]
COMMON_SIZES += [768, 2048, 4096, 16000]
MOST_ELEMENTS = 1 << 22  # of an input whose sizes the search chose


def tensor_within(declared: onnx.TypeProto) -> onnx.TypeProto.Tensor | None:
    """The type of the tensors in a sequence or an optional, or of the tensor itself."""
    while (kind := declared.WhichOneof("value")) in ("sequence_type", "optional_type"):
        declared = getattr(declared, kind).elem_type
    return declared.tensor_type if kind == "tensor_type" else None


def _shape(name: str, declared: onnx.TypeProto) -> list[int | Slot] | None:
    tensor = tensor_within(declared)
    if tensor is None:
        return []
    if not tensor.HasField("shape"):
        return None
    return [
        dim.dim_value
        if dim.HasField("dim_value") and dim.dim_value >= 0
        else Slot(name, axis, dim.dim_param or f"axis{axis}")
        for axis, dim in enumerate(tensor.shape.dim)
    ]


class Layout:
    """The shapes that both models take. `given` has the user's sizes, and `rank` is for an input that states none."""

    def __init__(self, before: Outline, after: Outline, given: Mapping[str, int], rank: int) -> None:
        self._shapes: dict[str, list[int | Slot]] = {}
        self._fixed: Sizes = {}  # by the pipeline
        for name, declared in (before.inputs | after.inputs).items():
            shape = _shape(name, declared)
            self._shapes[name] = [Slot(name, axis, f"axis{axis}") for axis in range(rank)] if shape is None else shape
            for old, new in zip(_shape(name, before.inputs.get(name, declared)) or [], shape or [], strict=False):
                if isinstance(old, Slot) and isinstance(new, int):
                    self._fixed[old] = new
        self._slots = [dim for shape in self._shapes.values() for dim in shape if isinstance(dim, Slot)]
        self._nearby = sorted({size for name in before.inputs for size in before.nearby_sizes(name) if size})
        self._given = {slot: size for word, size in given.items() for slot in self._meant_by(word)}

    def _meant_by(self, word: str) -> list[Slot]:
        """The dimensions that --dim means: those of a name, or else one as INPUT:AXIS, or all at one axis."""
        slots = [slot for slot in self._slots if slot.name == word]
        slots = slots or [slot for slot in self._slots if word in (slot.place(), f"axis{slot.axis}")]
        if not slots:
            names = ", ".join(sorted({slot.name for slot in self._slots})) or "none"
            raise UsageError(f"--dim: the result's inputs have no dimension '{word}'; they have: {names}")
        return slots

    def shapes(self, sizes: Sizes) -> dict[str, list[int]]:
        return {
            name: [sizes[dim] if isinstance(dim, Slot) else dim for dim in shape]
            for name, shape in self._shapes.items()
        }

    def describe(self, sizes: Sizes) -> str:
        """As --dim would give them."""
        words, sizes = [], self._fixed | sizes
        for name, slots in _grouped({slot: slot.name for slot in sizes}).items():
            if len({sizes[slot] for slot in slots}) == 1:
                words.append(f"{name}={sizes[slots[0]]}")
            else:
                words += [f"{slot.place()}={sizes[slot]}" for slot in slots]
        return ", ".join(words)

    def planned(self, plan: Plan) -> Sizes:
        chosen = {slot.name: size for slot, size in (self._fixed | self._given).items()}
        leading = {slot.name for slot in self._slots if slot.axis == 0 and len(self._shapes[slot.input]) > 1}
        names = list(dict.fromkeys(slot.name for slot in self._slots))
        sizes, following = {}, plan.size
        for name in names:
            sizes[name] = chosen.get(name, plan.batch if name in leading else following)
            following += 0 if name in leading else plan.step

        # A decoder's mask covers the cached tokens and the new ones, which exporters call "total" or "past + ...".
        sums = [name for name in names if re.search(r"total|\+", name)]
        parts = [name for name in names if name not in sums and name not in leading]
        past = next((name for name in parts if "past" in name), None)
        new = next((name for name in parts if "past" not in name), None)
        if past:
            for name in sums:
                sizes[name] = chosen.get(name, sizes[past] + (sizes[new] if new else 1))
        return {slot: sizes[slot.name] for slot in self._slots} | self._given

    def _fits(self, sizes: Sizes) -> bool:
        """Whether no input is large, unless it is no larger than it must be."""
        least = self.shapes(dict.fromkeys(sizes, 1) | self._given)
        return all(
            math.prod(shape) <= max(MOST_ELEMENTS, math.prod(least[name])) for name, shape in self.shapes(sizes).items()
        )

    def moves(self, sizes: Sizes, hints: list[int]) -> Iterator[Sizes]:
        """Sizes that differ in one way: equal ones or those of one name change together, then two neighbours, as the
        sides of an image, or one alone.

        `hints` are the numbers in the runtime's complaint. A stride of 2 may lie between them and the input.
        """
        free = {slot: size for slot, size in sizes.items() if slot not in self._given}
        together = [*_grouped(free).values(), *_grouped({slot: slot.name for slot in free}).values()]
        apart = [[slot] for slot in free] + [[a, b] for a, b in itertools.pairwise(free) if a.input == b.input]
        for groups in (together, apart):
            for size in dict.fromkeys([*hints, *(2 * hint for hint in hints), *self._nearby, *COMMON_SIZES]):
                yield from filter(self._fits, (sizes | dict.fromkeys(group, size) for group in groups))

    def variations(self, sizes: Sizes) -> Iterator[Sizes]:
        """For a second trial: all doubled, then each set of equal ones doubled or halved, and at last no change."""
        free = {slot: size for slot, size in sizes.items() if slot not in self._given}
        changes = [{slot: 2 * size for slot, size in free.items()}]
        for size, group in _grouped(free).items():
            changes += [dict.fromkeys(group, 2 * size), dict.fromkeys(group, max(size // 2, 1))]
        yield from filter(self._fits, (sizes | change for change in changes if sizes | change != sizes))
        yield sizes


def _grouped(keys: Mapping[Slot, Key]) -> dict[Key, list[Slot]]:
    groups: dict[Key, list[Slot]] = {}
    for slot, key in keys.items():
        groups.setdefault(key, []).append(slot)
    return groups
