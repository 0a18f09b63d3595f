"""Turns a Python call into a command line, and the host's report or failure back into Python."""

import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from onnxhost._files import executable

StrPath: TypeAlias = str | os.PathLike[str]
WARNING = "onnxhost: warning: "
# Linux takes 128 KiB in one argument, and under a small stack limit no more in all, with the environment.
LONGEST_COMMAND = 32 * 1024


class Report(dict[str, Any]):
    """The JSON report as a dictionary."""

    summary: str
    """What the host printed on standard error."""

    nodes_to_exclude: list[str]
    """What exclude_nodes selected, ready for onnxruntime's quantizers; empty if that pass did not run."""


class HostError(RuntimeError):
    """The host failed. The text is its message, and `exit_code` is negative if a signal ended it."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def _fitted(arguments: Sequence[StrPath], folder: str) -> Sequence[StrPath]:
    """The arguments, or a flag that names a file of them if they are long."""
    packed = b"".join(os.fsencode(argument) + b"\0" for argument in arguments)
    if packed.count(0) != len(arguments):
        raise ValueError("an argument or a parameter has a NUL character")
    if len(packed) <= LONGEST_COMMAND:
        return arguments
    path = Path(folder, "arguments")
    path.write_bytes(packed)
    return [f"--arguments={path}"]


def call(arguments: Sequence[StrPath], report_file: StrPath | None = None) -> Report:
    """Runs the host with these arguments and returns its report.

    With `report_file` the host writes it there instead, with its care for existing files, and only the summary returns.
    """
    with tempfile.TemporaryDirectory(prefix="onnxhost-") as folder:
        path = Path(folder, "report.json")
        command = [executable(), f"--report={_file(report_file or path)}", *_fitted(arguments, folder)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        text = path.read_bytes() if path.exists() else b""
    printed = done.stderr.decode(errors="replace").rstrip()
    if done.returncode:
        raise HostError(printed or f"onnxhost ended with status {done.returncode}", done.returncode)
    report = Report(json.loads(text or "{}"))
    report.summary = printed
    return report


def _file(path: StrPath) -> str:
    """pathlib drops a leading "./", without which the host would take the file "-" for a standard stream."""
    return "./-" if not isinstance(path, str) and os.fspath(path) == "-" else os.fspath(path)


def _file_or_name(word: StrPath) -> str:
    """Likewise, the host would search its own folders for a pipeline or a plugin in the working directory."""
    is_here = not isinstance(word, str) and "/" not in os.fspath(word) and Path(word).is_file()
    return f"./{os.fspath(word)}" if is_here else os.fspath(word)


def file_flags(model: StrPath, output: StrPath) -> list[str]:
    """Each flag is joined to its value, so that a name which starts with a dash is not taken for a flag."""
    return [f"--input={_file(model)}", f"--output={_file(output)}"]


def _plain(value: object) -> object:
    """Makes JSON of a path, any collection, or one of numpy's numbers or arrays."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"a parameter cannot be of type {type(value).__name__}")


def _settings(params: Mapping[str, object]) -> Iterator[str]:
    for key, value in params.items():
        if "." not in key and isinstance(value, Mapping):
            yield from _settings({f"{key}.{name}": item for name, item in value.items()})
        elif isinstance(value, str | os.PathLike):
            yield f"{key}={os.fspath(value)}"
        elif value is not None:
            yield f"{key}={json.dumps(value, default=_plain)}"


def _listed(items: StrPath | Iterable[StrPath] | None) -> list[StrPath]:
    return [items] if isinstance(items, str | os.PathLike) else [] if items is None else list(items)


def _plan_flags(pipeline: StrPath | None, passes: Sequence[str] | None) -> list[str]:
    if pipeline is None and passes is None:
        pipeline = "rocm"
    flags = [f"--passes={name}" for name in _listed(passes) if name]
    return flags if pipeline is None else [*flags, f"--pipeline={_file_or_name(pipeline)}"]


def job_flags(
    pipeline: StrPath | None,
    params: Mapping[str, object] | None,
    passes: Sequence[str] | None,
    plugins: Sequence[StrPath],
    flags: Sequence[StrPath],
) -> list[StrPath]:
    loads = [f"--load={_file_or_name(plugin)}" for plugin in _listed(plugins)]
    settings = [f"--set={setting}" for setting in _settings(params or {})]
    return [*_plan_flags(pipeline, passes), *loads, *settings, *_listed(flags)]


def pass_on_warnings(report: Report, depth: int = 1) -> None:
    """`depth` of our own functions lie between this one and the line that the warnings are about."""
    for line in report.summary.splitlines():
        if line.startswith(WARNING):
            warnings.warn(line.removeprefix(WARNING), stacklevel=2 + depth)


def _exclusions(report: Report, output: StrPath) -> list[str]:
    """The report names the model's nodes. The pass's side file adds the names that a quantizer gives to Gemms."""
    runs = [run for run in report.get("passes", []) if run["pass"] == "exclude_nodes"]
    if not runs:
        return []
    names = set(runs[-1]["results"].get("nodes_to_exclude", []))
    side_file = Path(runs[-1].get("params", {}).get("file") or f"{os.fspath(output)}.quant.json")
    listed = json.loads(side_file.read_bytes())["nodes_to_exclude"] if side_file.is_file() else []
    return sorted(names | {name for name in listed if name.removesuffix("_MatMul") in names})


def run(
    model: StrPath,
    output: StrPath,
    pipeline: StrPath | None = None,
    params: Mapping[str, object] | None = None,
    *,
    passes: Sequence[str] | None = None,
    plugins: Sequence[StrPath] = (),
    flags: Sequence[StrPath] = (),
) -> Report:
    """Transforms the file `model` into the file `output`, and returns the report.

    `pipeline` is a file or the name of an installed one; it is "rocm" unless a list of `passes`, even an empty one,
    is given in its place. `params` overrides parameters, as {"matmul_gemm.max_rows": 8} or
    {"matmul_gemm": {"max_rows": 8}}. `plugins` are .so files to load, and `flags` any further arguments of the command
    line. Raises HostError with the host's message, and passes the host's warnings on as Python's.
    """
    if not isinstance(model, str | os.PathLike):
        raise TypeError(f"the model must be a file's path, not a {type(model).__name__}: save it first, or transform()")
    report = call([*file_flags(model, output), *job_flags(pipeline, params, passes, plugins, flags)])
    report.nodes_to_exclude = _exclusions(report, output)
    pass_on_warnings(report)
    return report
