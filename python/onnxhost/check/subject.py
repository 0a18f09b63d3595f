"""What is checked: an original and a result, with what is known of the way from one to the other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from onnxhost._host import call, file_flags
from onnxhost.check.overflow import Overflow
from onnxhost.check.runtime import Model

TEXT_SUFFIXES = (".onnxtxt", ".onnxtext")
Test: TypeAlias = Callable[[Model], bool]


def as_binary(model: Path, spare: Path) -> Path:
    """The model as a file that the runtime reads."""
    if model.suffix.lower() not in TEXT_SUFFIXES:
        return model
    call(["--value-info=keep", *file_flags(model, spare)])
    return spare


@dataclass
class Stretch:
    """Passes to check on their own, in a pipeline where others change the outputs more than they may."""

    label: str
    start: Model
    end: Model
    blame: Callable[[Test], str]


@dataclass
class Cut:
    """Inner tensors that have become inputs."""

    names: list[str]
    front: Model  # the original, with these as further outputs
    sized: Callable[[], Model]  # a model with the original's inputs, at the sizes that the pipeline gave them


@dataclass
class Subject:
    """The result's inputs and outputs go by the original's names."""

    original: Model
    result: Model
    formats: set[str] = field(default_factory=set)  # of fewer bits, which the result has on purpose
    notes: list[str] = field(default_factory=list)
    cut: Cut | None = None

    def blame(self, is_wrong: Test) -> str:
        """Words on the cause of a fault that the result has."""
        raise NotImplementedError

    def exact_stretches(self) -> Iterator[Stretch]:
        yield from ()

    def conversions(self) -> Iterator[tuple[str, Stretch]]:
        """Each change to a narrow floating-point type, with its name."""
        yield from ()

    def quantizations(self) -> Iterator[tuple[Model, Model]]:
        """The models before and after weights were quantized."""
        if any(name.endswith("-bit weights") for name in self.formats):
            yield self.original, self.result

    def cure(self, find: Callable[[Model], list[Overflow]], is_right: Test) -> str:
        """Words on how to be rid of the result's overflows."""
        raise NotImplementedError
