"""Runs a model in onnxruntime.

A value is a numpy array, a list for a sequence, a dict for a map, or None for an optional without one. The runtime's
own rewrites are off unless asked for, so that they neither hide nor cause a difference.
"""

import contextlib
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import onnx
import onnxruntime

from onnxhost.check import CannotRunError, UsageError

Array: TypeAlias = npt.NDArray[Any]
Values: TypeAlias = dict[str, object]

CPU = "CPUExecutionProvider"
SILENT = 4
# The types that numpy lacks, such as bfloat16, by the runtime's name for a tensor of them. A float holds each exactly.
NARROW_TYPES = {
    f"tensor({onnx.TensorProto.DataType.Name(element).lower()})": element
    for element in onnx.helper.get_all_tensor_dtypes()
    if onnx.helper.tensor_dtype_to_np_dtype(element).type.__module__ == "ml_dtypes"
}


def find_provider(wanted: str) -> str:
    """The full name of an execution provider, from that name or its first part in any case."""
    available: list[str] = onnxruntime.get_available_providers()
    for name in available:
        if wanted.lower() in (name.lower(), name.lower().removesuffix("executionprovider")):
            return name
    raise UsageError(f"--provider: this onnxruntime has no '{wanted}'; it has: {', '.join(available)}")


@contextlib.contextmanager
def _calling_the_runtime() -> Iterator[None]:
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except Exception as error:  # its exceptions have no base class of their own
        raise CannotRunError(" ".join(str(error).split())) from error


def _narrow(values: list[Any]) -> dict[str, int]:
    return {value.name: NARROW_TYPES[value.type] for value in values if value.type in NARROW_TYPES}


def _as_float(name: str) -> str:
    return f"{name} (as float)"


def _with_float_interface(source: Path | bytes, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> bytes:
    """The model with a Cast at each of these inputs and outputs, since the runtime's Python API cannot pass them."""
    model = onnx.ModelProto.FromString(source if isinstance(source, bytes) else source.read_bytes())
    graph, float_type = model.graph, onnx.TensorProto.FLOAT
    for value in graph.input:
        if value.name in inputs:
            cast = onnx.helper.make_node("Cast", [_as_float(value.name)], [value.name], to=inputs[value.name])
            graph.node.insert(0, cast)
            value.name, value.type.tensor_type.elem_type = _as_float(value.name), float_type
    for value in graph.output:
        if value.name in outputs:
            if value.name not in inputs:
                graph.node.append(onnx.helper.make_node("Cast", [value.name], [_as_float(value.name)], to=float_type))
            value.name, value.type.tensor_type.elem_type = _as_float(value.name), float_type
    return bytes(model.SerializeToString())


class Session:
    """A loaded model. `weights` take the place of the initializers with those names. Raises CannotRunError."""

    def __init__(
        self,
        model: Path | onnx.ModelProto,
        provider: str,
        *,
        optimised: bool = False,
        weights: Mapping[str, object] | None = None,
    ) -> None:
        onnxruntime.set_default_logger_severity(SILENT)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = SILENT
        source = model if isinstance(model, Path) else bytes(model.SerializeToString())
        if isinstance(source, bytes):  # a model in memory is small, and starting threads would take longer than it does
            options.intra_op_num_threads = 1
        if not optimised:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        with _calling_the_runtime():
            # The runtime only borrows these.
            self._weights = {name: onnxruntime.OrtValue.ortvalue_from_numpy(x) for name, x in (weights or {}).items()}
            for name, weight in self._weights.items():
                options.add_initializer(name, weight)
            self._session = session = onnxruntime.InferenceSession(source, options, providers=[provider])
            self._inputs = {value.name for value in session.get_inputs() + session.get_overridable_initializers()}
            self._outputs = [value.name for value in session.get_outputs()]
            self._narrow_inputs, self._narrow_outputs = _narrow(session.get_inputs()), _narrow(session.get_outputs())
            if self._narrow_inputs or self._narrow_outputs:
                del self._session, session
                if isinstance(source, Path):
                    folder = str(source.absolute().parent)
                    options.add_session_config_entry("session.model_external_initializers_file_folder_path", folder)
                wrapped = _with_float_interface(source, self._narrow_inputs, self._narrow_outputs)
                self._session = onnxruntime.InferenceSession(wrapped, options, providers=[provider])
        # Left to itself it goes on with the CPU, and the check would vouch for a back end that it never used.
        self._session.disable_fallback()
        if provider not in self._session.get_providers():
            raise CannotRunError(f"{provider} did not start")

    def run(self, feeds: Mapping[str, object]) -> Values:
        """The outputs by name. A feed that this model does not take is left out."""
        taken = {name: feed for name, feed in feeds.items() if name in self._inputs}
        with _calling_the_runtime():
            for name in self._narrow_inputs.keys() & taken.keys():
                taken[_as_float(name)] = np.asarray(taken.pop(name)).astype(np.float32)
            outputs = dict(zip(self._outputs, self._session.run(None, taken), strict=True))
        for name, element in self._narrow_outputs.items():
            outputs[name] = outputs[name].astype(onnx.helper.tensor_dtype_to_np_dtype(element))
        return outputs
