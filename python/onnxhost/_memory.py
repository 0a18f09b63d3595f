"""Transforms a model that is in memory, by way of a temporary folder. Only a ModelProto needs the onnx package."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, overload

from onnxhost._host import HostError, StrPath, call, file_flags, job_flags, pass_on_warnings

if TYPE_CHECKING:
    from onnx import ModelProto

LARGEST_MESSAGE = 2**31 - 1


def _save(model: "ModelProto", path: Path) -> None:
    import onnx
    from google.protobuf.message import EncodeError  # type: ignore[import-untyped]

    try:
        is_saved = path.write_bytes(model.SerializeToString()) <= LARGEST_MESSAGE
    except (EncodeError, ValueError):  # how protobuf's implementations refuse a larger one
        is_saved = False
    if not is_saved:
        copy = onnx.ModelProto()  # saving takes the weights out of it
        copy.CopyFrom(model)
        onnx.save(copy, path, save_as_external_data=True, convert_attribute=True)


def _load(path: Path) -> "ModelProto":
    import onnx

    return onnx.load(path)


def _run(source: Path, result: Path, arguments: Sequence[StrPath]) -> None:
    """The caller knows nothing of the temporary folder, so an error does not name it."""
    try:
        report = call([*file_flags(source, result), *arguments])
    except HostError as error:
        message = str(error).replace(str(source), "the model").replace(f"{source.parent}/", "")
        if "its data file" in message:
            message += "\n  a model in memory must hold its weights: load them too, or give its file to onnxhost.run()"
        raise HostError(message, error.exit_code) from None
    if not result.exists():
        raise ValueError("with these flags the host writes no model")
    pass_on_warnings(report, depth=2)


@overload
def transform(
    model: bytes | bytearray | memoryview,
    pipeline: StrPath | None = None,
    params: Mapping[str, object] | None = None,
    *,
    passes: Sequence[str] | None = None,
    plugins: Sequence[StrPath] = (),
    flags: Sequence[StrPath] = (),
) -> bytes: ...
@overload
def transform(
    model: "ModelProto",
    pipeline: StrPath | None = None,
    params: Mapping[str, object] | None = None,
    *,
    passes: Sequence[str] | None = None,
    plugins: Sequence[StrPath] = (),
    flags: Sequence[StrPath] = (),
) -> "ModelProto": ...
def transform(
    model: "bytes | bytearray | memoryview | ModelProto",
    pipeline: StrPath | None = None,
    params: Mapping[str, object] | None = None,
    *,
    passes: Sequence[str] | None = None,
    plugins: Sequence[StrPath] = (),
    flags: Sequence[StrPath] = (),
) -> "bytes | ModelProto":
    """Returns the transformed model: an onnx.ModelProto for one of those, and bytes for bytes. `model` is unchanged.

    The other arguments, the errors and the warnings are those of run().
    """
    arguments = job_flags(pipeline, params, passes, plugins, flags)
    with tempfile.TemporaryDirectory(prefix="onnxhost-") as folder:
        source, result = Path(folder, "model.onnx"), Path(folder, "result.onnx")
        if isinstance(model, bytes | bytearray | memoryview):
            source.write_bytes(model)
            _run(source, result, [*arguments, "--external-data=never"])
            return result.read_bytes()
        if type(model).__name__ != "ModelProto":
            advice = ": onnxhost.run() takes files" if isinstance(model, str | os.PathLike) else ""
            raise TypeError(f"the model must be an onnx.ModelProto or bytes, not a {type(model).__name__}{advice}")
        _save(model, source)
        _run(source, result, arguments)
        return _load(result)
