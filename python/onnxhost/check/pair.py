"""Two files, whoever made them. With no report to say what was meant, it is read from the models."""

import contextlib
from collections.abc import Callable
from pathlib import Path

import onnx

from onnxhost._host import HostError, call, file_flags
from onnxhost.check import plain
from onnxhost.check.graph import Outline
from onnxhost.check.loss import formats_of
from onnxhost.check.overflow import Overflow, as_flag, keep_setting, nodes_to_keep
from onnxhost.check.precision import BY_ELEMENT
from onnxhost.check.runtime import Model
from onnxhost.check.subject import Subject, Test, as_binary


def _read(path: Path, spare: Path) -> Outline:
    """The host refuses some models that onnxruntime runs, so it is asked only what is wrong with a file."""
    binary = as_binary(path, spare)
    with contextlib.suppress(Exception):  # protobuf's or the system's
        if (outline := Outline(binary)).outputs:
            return outline
    call(file_flags(binary, spare))
    raise HostError(f"onnxhost-check: error: {plain(path)}: the model has no outputs, or onnx cannot read it")


def _paired(old: list[str], new: list[str]) -> dict[str, str]:
    """Names that only one side has, in order, if both have as many."""
    only_old, only_new = [name for name in old if name not in new], [name for name in new if name not in old]
    return dict(zip(only_new, only_old, strict=True)) if len(only_old) == len(only_new) else {}


def _real_types(model: onnx.ModelProto, names: dict[str, str]) -> dict[str, int]:
    values = [*model.graph.input, *model.graph.output]
    return {names.get(value.name, value.name): value.type.tensor_type.elem_type for value in values}


class Pair(Subject):
    def __init__(self, first: Path, second: Path, folder: Path) -> None:
        self._files = first, second
        before, after = _read(first, folder / "original.onnx"), _read(second, folder / "result.onnx")
        inputs = _paired(list(before.inputs), list(after.inputs))
        names = inputs | _paired(before.outputs, after.outputs)
        formats = formats_of(after) - formats_of(before)
        old, new = _real_types(before.model, {}), _real_types(after.model, names)
        retyped = [name for name in old if name in new and old[name] != new[name]]
        retyped = [name for name in retyped if BY_ELEMENT[old[name]] != BY_ELEMENT[new[name]]] if formats else []

        notes = [f"'{name}' of {second} is taken for '{known}' of {first}" for name, known in names.items()]
        taken = {inputs.get(name, name) for name in after.inputs}
        notes += [f"only {first} has the input '{name}'" for name in before.inputs if name not in taken]
        notes += [f"only {second} has the input '{name}'" for name in taken - before.inputs.keys()]
        notes += [f"'{name}' is of another type in {second}" for name in retyped]
        super().__init__(before.source, Model(after.path, None, names, bool(retyped)), formats, notes)

    def cure(self, find: Callable[[Model], list[Overflow]], is_right: Test) -> str:
        flag = as_flag(keep_setting("convert_precision", nodes_to_keep(find(self.result), self.original)))
        return f"convert it again with these nodes in float: {flag}"

    def blame(self, is_wrong: Test) -> str:
        return "the outputs of {1} are not those of {0}".format(*self._files)
