"""What runs a model: one of onnxruntime's execution providers, with the user's libraries of custom operators.

A provider is built into onnxruntime, or is a plugin: a Python package with a library that must be registered first.
"""

import contextlib
import functools
import importlib
import importlib.util
import os
import platform
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import onnxruntime

from onnxhost.check import UsageError

CPU = "CPUExecutionProvider"
QNN = "QNNExecutionProvider"
SILENT = 4
PLUGIN_PREFIXES = ("onnxruntime_", "onnxruntime_ep_")


@dataclass(frozen=True)
class Backend:
    provider: str = CPU
    settings: Mapping[str, str] = field(default_factory=dict)  # the provider's
    custom_ops: Sequence[Path] = ()
    is_plugin: bool = False

    @property
    def trusted(self) -> "Backend":
        """What runs the original. A vendor's compiler often refuses an export, or gets it as wrong as the result."""
        return Backend(custom_ops=self.custom_ops) if self.is_plugin else self

    def open(self, source: Path | bytes, folder: Path, options: Any) -> Any:  # noqa: ANN401
        """An InferenceSession. `folder` is the model's, and `options` are from session_options()."""
        folder = folder.absolute()
        if isinstance(source, Path):
            source = source.absolute()
        else:
            options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
        # The runtime does not tell a custom operator where the model is, so it finds a side file only from there.
        with _working_in(folder) if self.custom_ops else contextlib.nullcontext():
            if self.is_plugin:  # or a failed compilation becomes a session on the CPU
                return onnxruntime.InferenceSession(source, options, enable_fallback=0)
            return onnxruntime.InferenceSession(source, options, providers=[(self.provider, dict(self.settings))])

    def session_options(self) -> Any:  # noqa: ANN401
        _silence()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = SILENT
        for library in self.custom_ops:
            options.register_custom_ops_library(str(library))
        if self.provider != CPU:
            options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        if self.is_plugin:
            options.add_provider_for_devices(_devices(self.provider), dict(self.settings))
        return options


def _silence() -> None:
    onnxruntime.set_default_logger_severity(SILENT)
    onnxruntime.disable_telemetry_events()


@contextlib.contextmanager
def _working_in(folder: Path) -> Iterator[None]:
    earlier = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(earlier)


def _devices(provider: str) -> list[Any]:
    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == provider]


def _qnn_settings(package: ModuleType) -> dict[str, str]:
    """The NPU. On x86-64 that is its emulator, which must be told a chip: the Snapdragon 8 Gen 3."""
    chip = {"htp_arch": "75", "soc_model": "57"} if platform.machine() == "x86_64" else {}
    return {"backend_path": package.get_qnn_htp_path(), "offload_graph_io_quantization": "0", **chip}


@functools.cache  # a library can be registered only once
def _plugin(word: str) -> Backend | None:
    names = [prefix + word for prefix in PLUGIN_PREFIXES if word.isidentifier()]
    if not (name := next(filter(importlib.util.find_spec, names), None)):
        return None
    try:
        package = importlib.import_module(name)
        provider = package.get_ep_name()
        _silence()
        onnxruntime.register_execution_provider_library(provider, package.get_library_path())
    except Exception as error:  # the runtime's exceptions have no base class of their own
        raise UsageError(f"--provider: {name} cannot be registered as a provider: {error}") from error
    if not _devices(provider):
        raise UsageError(f"--provider: {provider} finds no device on this machine")
    return Backend(provider, _qnn_settings(package) if provider == QNN else {}, is_plugin=True)


def _short(provider: str) -> str:
    return provider.lower().removesuffix("executionprovider")


def _provider(wanted: str) -> Backend:
    built_in: list[str] = onnxruntime.get_available_providers()
    name = next((name for name in built_in if _short(name) == _short(wanted)), None)
    # Registering adds a plugin to that list, so its package comes first.
    if found := _plugin(_short(wanted)) or (name and Backend(name)):
        return found
    hint = "onnxruntime-qnn" if _short(wanted) == "qnn" else "its package"
    raise UsageError(
        f"--provider: this onnxruntime has no '{wanted}'; it has: {', '.join(built_in)}; for a plugin, install {hint}"
    )


def _library(path: Path) -> Path:
    """The loader would look for a bare name in the system's folders."""
    if not path.is_file():
        raise UsageError(f"--custom-ops: {path}: there is no such file")
    try:
        Backend(custom_ops=[path.resolve()]).session_options()
    except Exception as error:  # the runtime's exceptions have no base class of their own
        reason = " ".join(str(error).split())
        raise UsageError(f"--custom-ops: {path}: not a library of operators for onnxruntime: {reason}") from error
    return path.resolve()


def find_backend(provider: str, settings: Mapping[str, str], custom_ops: Sequence[Path]) -> Backend:
    """`provider` is a full name or its first part, in any case. Raises UsageError."""
    found, libraries = _provider(provider), list(dict.fromkeys(map(_library, custom_ops)))
    return replace(found, settings={**found.settings, **settings}, custom_ops=libraries)
