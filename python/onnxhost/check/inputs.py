"""Sets of inputs: read from the user's files, or made up.

ONNX does not say which values a model accepts, so an input is filled by what the graph does with it, or by its name.
"""

import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from onnxhost.check import CannotRunError, UsageError
from onnxhost.check.graph import Outline
from onnxhost.check.runtime import NARROW_TYPES, Array, Values
from onnxhost.check.sizes import tensor_within

WORDS = ["a", "the", "word", "42"]


@dataclass
class Trial:
    """One set of inputs."""

    label: str
    feeds: Values


def read_trial(path: Path) -> Trial:
    try:
        with path.open("rb") as file:
            if not zipfile.is_zipfile(file):
                raise UsageError(f"{path}: not an .npz file, as numpy.savez() writes")
        with np.load(path) as arrays:
            return Trial(str(path), dict(arrays))
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def _numpy_type(name: str, element: int) -> np.dtype[Any]:
    try:
        return onnx.helper.tensor_dtype_to_np_dtype(element)
    except KeyError:
        raise CannotRunError(f"input '{name}' has the unknown element type {element}") from None


def _stored(name: str, declared: onnx.TypeProto, arrays: Values) -> object:
    """One input from a file's arrays; None if they lack it."""
    if declared.HasField("optional_type"):
        return _stored(name, declared.optional_type.elem_type, arrays)
    if declared.HasField("sequence_type"):
        items: list[object] = []
        while (item := _stored(f"{name}.{len(items)}", declared.sequence_type.elem_type, arrays)) is not None:
            items.append(item)
        return items or None
    array = arrays.get(name)
    if not isinstance(array, np.ndarray) or declared.tensor_type.elem_type not in NARROW_TYPES.values():
        return array
    # numpy saves a type that it lacks as plain bytes.
    dtype = _numpy_type(name, declared.tensor_type.elem_type)
    if array.dtype.kind in "biuf":
        return array.astype(dtype)
    if array.dtype.kind == "V" and array.dtype.itemsize == dtype.itemsize:
        return array.view(dtype)
    raise UsageError(f"--inputs: the array for '{name}' is of type {array.dtype}, and not {dtype}")


def fitted(trial: Trial, inputs: Mapping[str, onnx.TypeProto]) -> Trial:
    """A file's arrays as the values that the model takes."""
    feeds = {name: _stored(name, declared, trial.feeds) for name, declared in inputs.items()}
    for name, declared in inputs.items():
        if feeds[name] is None and not declared.HasField("optional_type"):
            wanted = f"{name}.0, {name}.1 and so on" if declared.HasField("sequence_type") else name
            raise UsageError(f"{trial.label} has no array for {wanted}; it has: {', '.join(trial.feeds)}")
    return Trial(trial.label, trial.feeds | feeds)


@dataclass(frozen=True)
class Style:
    number: int  # of the trial
    is_positive: bool = False  # real numbers lie between 0 and 1, as pixels and probabilities do
    takes_other_branch: bool = False  # optionals are absent, and a number is not the first that the graph looks for


class Maker:
    """Makes up the values of one trial."""

    def __init__(self, outline: Outline, shapes: Mapping[str, list[int]], style: Style, seed: int) -> None:
        self._outline, self._shapes, self._style = outline, shapes, style
        self._random = np.random.default_rng([seed, style.number])

    def value(self, name: str, declared: onnx.TypeProto) -> object:
        if declared.HasField("optional_type"):
            return None if self._style.takes_other_branch else self.value(name, declared.optional_type.elem_type)
        if declared.HasField("sequence_type"):
            return [self.value(name, declared.sequence_type.elem_type) for _ in range(self._style.number + 1)]
        if declared.HasField("map_type"):
            has_words = declared.map_type.key_type == onnx.TensorProto.STRING
            keys = self._known(name, str if has_words else int) or (WORDS if has_words else range(4))
            values = self._tensor(name, declared.map_type.value_type.tensor_type.elem_type, [len(keys)])
            return dict(zip(keys, values.tolist(), strict=True))
        tensor = tensor_within(declared)
        if tensor is None:
            raise CannotRunError(f"input '{name}' is of a kind that cannot be made up")
        return self._tensor(name, tensor.elem_type, self._shapes[name])

    def _known(self, name: str, kind: type) -> list[Any]:
        return [value for value in self._outline.known_values(name) if type(value) is kind]

    def _tensor(self, name: str, element: int, shape: list[int]) -> Array:
        if element == onnx.TensorProto.STRING:
            return np.asarray(self._random.choice(self._known(name, str) or WORDS, shape), object)
        dtype = _numpy_type(name, element)
        values: Array
        if "mask" in name.lower():
            values = np.ones(shape)
            if len(shape) == 2 and shape[0] > 1 and shape[1] > 2:
                values[-1, -2:] = 0
        elif dtype.kind in "iu" and dtype.itemsize == 1 and not self._outline.table_rows(name):
            values = self._random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, endpoint=True)
        elif dtype.kind == "b" or "int" in dtype.name:
            values = self._integers(name, shape)
        else:
            values = self._random.random(shape) if self._style.is_positive else self._random.standard_normal(shape)
        return np.array(values).astype(dtype, order="C")

    def _integers(self, name: str, shape: list[int]) -> Array:
        rows, lower = self._outline.table_rows(name), name.lower()
        if "position" in lower and shape:
            return np.broadcast_to(np.arange(shape[-1]) % (rows or shape[-1] or 1), shape)
        if rows:
            return self._random.integers(0, rows, shape)
        if "length" in lower or lower.endswith("_lens"):
            return np.full(shape, next((other[1] for other in self._shapes.values() if len(other) > 1), 1))
        if np.prod(shape) > 1:
            return self._random.integers(0, 2, shape)  # these index almost any table
        # A single number is a setting that the graph looks for, or likely a count, where 0 would skip the work.
        choices = [*(value for value in self._known(name, int) if value), 1, 1]
        return np.full(shape, choices[self._style.takes_other_branch])
