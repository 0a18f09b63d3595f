"""Proposes shapes, attributes and index inputs that suit a place in a node.

Proposals go by the operand's name in ONNX's schema, so operators that are alike share them. They need not be valid:
the builder asks ONNX, and draws again.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from onnx import TensorProto
from onnx.defs import OpSchema

from onnxhost.check.rules.values import ELEMENTS, FLOATING, Shape, Tensor, draw_element

REALS = [0.0, 1.0, 1.0, -1.0, 2.0, 0.5, 3.0, 6.0, -0.5, -2.0, 0.1, 0.2, 0.25, 0.01, 1e-3, 1e-5, 10.0]
WHOLES = [0, 0, 1, 1, 1, 2, 2, 3, 4, -1, -2]
LAST = 2**63 - 1


@dataclass
class Place:
    """A node in the making."""

    operator: str
    schema: OpSchema | None
    sizes: list[int]  # the case's, to draw from
    earlier: list[Tensor]  # the case's tensors so far
    inputs: dict[int, Tensor] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)  # attributes and constant inputs, by name

    @property
    def shape(self) -> Shape:
        return self.inputs[0].shape if 0 in self.inputs else ()

    @property
    def shapes(self) -> list[Shape]:
        return [tensor.shape for tensor in self.earlier]

    @property
    def rank(self) -> int:
        return len(self.shape)


def draw_sizes(dice: Random) -> list[int]:
    """Equal sizes let a wrong axis run, and different ones show it."""
    return dice.choice([[2], [3], [2, 3], [2, 3, 4], [2, 3, 4, 5], [1, 2, 3], [1, 2, 3, 4], [1, 1, 2], [0, 1, 2, 3]])


def _new_shape(place: Place, dice: Random) -> list[int]:
    return dice.choices(place.sizes, k=dice.choice([0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4]))


def _related(shape: Shape, place: Place, dice: Random) -> list[int]:
    """One that most often broadcasts with `shape`, whether to that or to a larger one."""
    rank = len(shape)
    kept = list(shape[dice.choice([0, 0, max(rank - 1, 0), dice.randint(0, rank)]) :])
    change = dice.random()
    if change < 0.25:
        kept = [dice.choice([size, 1]) for size in kept]
    elif change < 0.4:
        kept = [dice.choice(place.sizes) if size == 1 else size for size in kept]
    elif change < 0.55:  # one size, most often at another axis
        kept = [*dice.choice([shape[-1:], shape[-1:], shape[1:2], shape[:1]]), *[1] * dice.choice([1, 1, 2])]
    elif change < 0.6:
        kept = [1] * len(kept)
    elif change < 0.65:
        dice.shuffle(kept)
    if dice.random() < 0.3:
        added = dice.choice([rank - len(kept), rank + 1 - len(kept), 1])
        kept = [dice.choice([1, 1, 1, *place.sizes[-1:]]) for _ in range(added)] + kept
    return kept


def _factor(place: Place, index: int, dice: Random) -> list[int] | None:
    """The other factor of a product of matrices, or Gemm's bias."""
    size, other = dice.choice(place.sizes), place.inputs.get(1 - index)
    if other is None or not other.shape:
        return dice.choices(place.sizes, k=2) if place.operator == "Gemm" and index < 2 else None
    is_turned = [place.data.get("transA"), place.data.get("transB")]
    inner = other.shape[-1 if bool(is_turned[1 - index]) != bool(index) or len(other.shape) < 2 else -2]
    matrix = [inner, size] if bool(is_turned[index]) != bool(index) else [size, inner]
    return dice.choice([matrix, matrix, [inner], _related(other.shape[:-2], place, dice) + matrix])


def _kernel(place: Place, dice: Random) -> list[int]:
    return [dice.randint(1, max(min(size, 3), 1)) for size in place.shape[2:]]


def _weight(place: Place, dice: Random) -> list[int]:
    group, channels = max(place.data.get("group", 1), 1), place.shape[1]
    maps = dice.choice(place.sizes)
    first = [channels, maps] if place.operator == "ConvTranspose" else [maps * group, channels // group]
    return [*first, *(place.data.get("kernel_shape") or _kernel(place, dice))]


def _required_shape(place: Place, name: str, index: int, dice: Random) -> list[int] | None:
    operator = place.operator
    if operator in ("QuantizeLinear", "DequantizeLinear") and index == 2 and 1 in place.inputs:
        return list(place.inputs[1].shape)
    if operator in ("QuantizeLinear", "DequantizeLinear") and index == 1 and dice.random() < 0.4:
        return list(place.shape[place.data.get("axis", 1) :][:1])
    if name in ("min", "max", "constant_value", "ratio", "start", "limit", "delta") or re.search("_scale|_zero", name):
        return []
    if "MatMul" in operator or operator == "Gemm":
        return _factor(place, index, dice)
    if not index and ("Conv" in operator or "Pool" in operator):
        return [dice.choice(place.sizes) + (axis > 1) * dice.randint(0, 2) for axis in range(dice.choice([3, 4, 4]))]
    if "Conv" in operator and name in ("W", "w") and place.rank > 2:
        return _weight(place, dice)
    if "Conv" in operator and 1 in place.inputs and len(weight := place.inputs[1].shape) > 2:
        return [weight[1] * place.data.get("group", 1) if operator == "ConvTranspose" else weight[0]]
    if index and operator in ("BatchNormalization", "InstanceNormalization", "GroupNormalization"):
        return list(place.shape[1:2])
    if index and operator.endswith("Normalization"):
        broadcast = [dice.choice([size, 1]) for size in place.shape[dice.randint(0, place.rank) :]]
        return list(place.shape[place.data.get("axis", -1) :]) if dice.random() < 0.8 else broadcast
    if operator == "Trilu":
        return [] if index else dice.choices(place.sizes, k=dice.choice([2, 2, 3, 4]))
    if operator == "Concat" and place.inputs:
        shape = next(iter(place.inputs.values())).shape
        return [dice.choice(place.sizes) if at == place.data.get("axis") else size for at, size in enumerate(shape)]
    return None


def propose_shape(place: Place, name: str, index: int, dice: Random) -> list[int]:
    if (required := _required_shape(place, name, index, dice)) is not None:
        return required
    peers = [tensor.shape for tensor in place.inputs.values()]
    if not place.shapes or (not peers and dice.random() < 0.3):
        return _new_shape(place, dice)
    return _related(dice.choice(peers if peers and dice.random() < 0.8 else place.shapes), place, dice)


def _axes(place: Place, dice: Random) -> list[int]:
    count = len(place.data["starts"]) if "starts" in place.data else dice.choice([1, 1, 1, 2, 2, 3, 0])
    rank = place.rank + count * (place.operator == "Unsqueeze")
    free = [axis for axis in range(rank) if place.operator != "Squeeze" or place.shape[axis] == 1]
    return free[len(free) - count :] if dice.random() < 0.3 else dice.sample(free, min(count, len(free)))


def _reshaped(place: Place, dice: Random) -> list[int]:
    shape = list(place.shape)
    for _ in range(dice.choice([0, 1, 1, 1, 2, 3])):
        at, change = dice.randint(0, len(shape)), dice.random()
        if change < 0.4:
            shape.insert(at, 1)
        elif change < 0.7:
            shape[at : at + 2] = [math.prod(shape[at : at + 2])]
        elif change < 0.85 and at < len(shape) and shape[at] % 2 == 0:
            shape[at : at + 1] = [2, shape[at] // 2]
        else:
            dice.shuffle(shape)
    for code in (-1, 0):
        if shape and dice.random() < 0.2:
            shape[dice.randrange(len(shape))] = code
    return shape


def _target_shape(place: Place, dice: Random) -> list[int]:
    if place.operator == "Reshape":
        return _reshaped(place, dice)
    return _related(dice.choice([place.shape, *place.shapes[:1]]), place, dice)


def _for_each_slice(choices: list[int], backwards: int) -> Callable[[Place, Random], list[int]]:
    """A slice that starts at the last element most often runs backwards."""

    def propose(place: Place, dice: Random) -> list[int]:
        given = [place.data[name] for name in ("starts", "ends", "axes", "steps") if name in place.data]
        drawn = dice.choices(choices, k=len(given[0]) if given else dice.randint(1, max(min(place.rank, 2), 1)))
        turned = [at for at, start in enumerate(place.data.get("starts", [])) if start == -1 and dice.random() < 0.7]
        return [backwards if at in turned else number for at, number in enumerate(drawn)]

    return propose


def _pads(place: Place, dice: Random) -> list[int]:
    if place.operator != "Pad":
        return dice.choices(dice.choice([[0], [1], [0, 1]]), k=2 * (place.rank - 2))
    amounts, first = dice.choice([[0], [0, 1], [0, 1, 2], [0, 1, -1]]), dice.choice([0, 2])
    count = len(place.data["axes"]) if "axes" in place.data else place.rank
    return [dice.choice(amounts) * (axis >= first) for _ in range(2) for axis in range(count)]


def _indices(place: Place, dice: Random) -> object:
    axis = place.data.get("axis", 0)
    size = max(place.shape[axis] if -place.rank <= axis < place.rank else 1, 1)
    indices = [dice.randrange(-size, size) for _ in range(dice.randint(1, 3))]
    for _ in range(place.rank - 1 if place.operator.endswith("Elements") else dice.choice([0, 0, 0, 1])):
        indices = [indices]  # type: ignore[list-item]
    return dice.choice([indices, indices, indices[0], list(range(size))])


def _target_type(place: Place, dice: Random) -> int:
    """A round trip shows best what a Cast loses."""
    return place.earlier[0].element if place.earlier and dice.random() < 0.35 else draw_element(ELEMENTS, dice)


def _flag(_: Place, dice: Random) -> int:
    return dice.randrange(2)


FLAGS = "keepdims transA transB allowzero noop_with_empty_axes ceil_mode count_include_pad exclusive reverse fmod"
PROPOSALS: dict[str, Callable[[Place, Random], Any]] = {
    **dict.fromkeys([*FLAGS.split(), "largest", "select_last_index", "upper"], _flag),
    "axis": lambda place, dice: dice.randrange(max(place.rank + (place.operator in ("Flatten", "OneHot")), 1)),
    "axes": _axes,
    "perm": lambda place, dice: dice.sample(range(place.rank), place.rank),
    "to": _target_type,
    "stash_type": lambda place, dice: dice.choice([TensorProto.FLOAT, draw_element(FLOATING, dice)]),
    "shape": _target_shape,
    "starts": _for_each_slice([0, 0, 0, 1, -1, -1, -2], -1),
    "ends": _for_each_slice([LAST, LAST, 1, 2, 3, -1, -LAST], -LAST),
    "steps": _for_each_slice([1, 1, 1, 2, -1], -1),
    "pads": _pads,
    "indices": _indices,
    "repeats": lambda place, dice: dice.choices(dice.choice([[1], [1, 2], [0, 1, 2, 3]]), k=place.rank),
    "kernel_shape": _kernel,
    "strides": lambda place, dice: dice.choices([1, 1, 2], k=place.rank - 2),
    "dilations": lambda place, dice: dice.choices([1, 1, 1, 2], k=place.rank - 2),
    "output_padding": lambda place, dice: dice.choices([0, 0, 1], k=place.rank - 2),
    "group": lambda place, dice: dice.choice([1, *place.shape[1:2]]) or 1,
    "scales": lambda place, dice: [1.0 if axis < 2 else dice.choice([1.0, 2.0, 0.5]) for axis in range(place.rank)],
    "sizes": lambda place, dice: [size * dice.choice([1, 1 + (at > 1)]) for at, size in enumerate(place.shape)],
    "K": lambda _, dice: [dice.randint(1, 2)],
}


def _words(place: Place, name: str) -> list[str]:
    """A schema has a string's values only in its description: in quotes, in capitals or in a list."""
    attribute = place.schema.attributes.get(name) if place.schema else None
    if attribute is None:
        return []
    found = re.findall(r"[`'\"](\w+)[`'\"]|\b([A-Z_]{3,})\b|: (\w+) \(default\)|\), (\w+)", attribute.description)
    return [word for word in (attribute.default_value.s.decode(), *map("".join, found)) if word]


def propose_datum(place: Place, name: str, kind: str, own: list[Any], dice: Random) -> Any:  # noqa: ANN401
    """A value for a parameter of that kind. `own` are the rule's strings or numbers."""
    if kind == "string":
        return dice.choice([*_words(place, name), *own] or [""])
    if name in PROPOSALS:
        proposed = PROPOSALS[name](place, dice)
        return proposed[0] if isinstance(proposed, list) and proposed and not kind.endswith("s") else proposed
    if kind.startswith("int"):
        pool: list[Any] = [*WHOLES, *(number for number in own if isinstance(number, int))]
    else:
        pool = [*REALS, *map(float, own), 1 / max(dice.choice(place.sizes), 1)]
        pool += [round(dice.uniform(low, 2), 2) for low in (-2, -2, 0, 0, 0, 0)]
        pool += [dice.choice([math.inf, -math.inf, 1e4, 1e-12])]
    return dice.choices(pool, k=dice.choice([1, 2, place.rank])) if kind.endswith("s") else dice.choice(pool)
