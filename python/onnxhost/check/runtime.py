"""Runs a model in onnxruntime.

A value is a numpy array, a list for a sequence, a dict for a map, or None for an optional without one. The runtime's
own rewrites are off unless asked for, so that they neither hide nor cause a difference.
"""

import contextlib
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import onnx
import onnxruntime

from onnxhost.check import CannotRunError
from onnxhost.check.backend import CPU, Backend

Array: TypeAlias = npt.NDArray[Any]
Values: TypeAlias = dict[str, object]

REAL_TYPES = {"tensor(float16)": np.float16, "tensor(float)": np.float32, "tensor(double)": np.float64}
# The types that numpy lacks, such as bfloat16, by the runtime's name for a tensor of them. A float holds each exactly.
NARROW_TYPES = {
    f"tensor({onnx.TensorProto.DataType.Name(element).lower()})": element
    for element in onnx.helper.get_all_tensor_dtypes()
    if onnx.helper.tensor_dtype_to_np_dtype(element).type.__module__ == "ml_dtypes"
}


@dataclass(frozen=True, eq=False)
class Model:
    """A model's file, or an edited copy that still has its external weights beside that file."""

    path: Path
    edited: bytes | None = None
    names: Mapping[str, str] = field(default_factory=dict)  # what the original calls an input or an output
    converts_feeds: bool = False  # real numbers become the type that an input declares

    def load(self) -> onnx.ModelProto:
        """Without external weights."""
        return onnx.load_model_from_string(self.edited or self.path.read_bytes())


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


def _converted(feed: object, declared: str) -> object:
    if isinstance(feed, list):
        return [_converted(item, declared) for item in feed]
    dtype = next((dtype for name, dtype in REAL_TYPES.items() if name in declared), None)
    if dtype is None or not isinstance(feed, np.ndarray) or "float" not in feed.dtype.name:
        return feed
    with np.errstate(over="ignore"):
        return feed.astype(dtype, copy=False)


class Session:
    """A loaded model. `weights` take the place of the initializers with those names. Raises CannotRunError."""

    def __init__(
        self,
        model: Model | Path | onnx.ModelProto,
        backend: Backend | str,
        *,
        optimised: bool = False,
        weights: Mapping[str, object] | None = None,
    ) -> None:
        self._backend = backend = Backend(backend) if isinstance(backend, str) else backend
        with _calling_the_runtime():
            options = backend.session_options()
            if isinstance(model, onnx.ModelProto):  # it is small, and starting threads would take longer than it does
                options.intra_op_num_threads = 1
                model = Model(Path(), bytes(model.SerializeToString()))
            model = Model(model) if isinstance(model, Path) else model
            self._names, self._converts_feeds = model.names, model.converts_feeds
            if not optimised:
                options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            # The runtime only borrows these.
            self._weights = {name: onnxruntime.OrtValue.ortvalue_from_numpy(x) for name, x in (weights or {}).items()}
            for name, weight in self._weights.items():
                options.add_initializer(name, weight)
            self._open(model, options)
        # Left to itself it goes on with the CPU, and the check would vouch for a back end that it never used.
        self._session.disable_fallback()
        if backend.provider not in self._session.get_providers():
            raise CannotRunError(f"{backend.provider} did not start")

    def _open(self, model: Model, options: Any) -> None:  # noqa: ANN401
        source = model.edited or model.path
        self._session = session = self._backend.open(source, model.path.parent, options)
        self._inputs = {
            value.name: value.type for value in session.get_inputs() + session.get_overridable_initializers()
        }
        self._outputs = [value.name for value in session.get_outputs()]
        self._narrow_inputs, self._narrow_outputs = _narrow(session.get_inputs()), _narrow(session.get_outputs())
        if self._narrow_inputs or self._narrow_outputs:
            del self._session, session
            wrapped = _with_float_interface(source, self._narrow_inputs, self._narrow_outputs)
            self._session = self._backend.open(wrapped, model.path.parent, options)

    def placement(self) -> tuple[int, Counter[str]]:
        """How many nodes the provider took, and the operators that it left to the CPU. Not for the CPU's own."""
        if not hasattr(self._session, "get_provider_graph_assignment_info"):
            raise CannotRunError(f"this onnxruntime is too old to tell whether {self._backend.provider} runs any node")
        with _calling_the_runtime():
            parts = self._session.get_provider_graph_assignment_info()
        nodes = [(part.ep_name, node.op_type) for part in parts for node in part.get_nodes()]
        return sum(name != CPU for name, _ in nodes), Counter(operator for name, operator in nodes if name == CPU)

    def run(self, feeds: Mapping[str, object]) -> Values:
        """The outputs, named like the feeds as in the original. A feed that this model does not take is left out."""
        taken = {name: feeds[known] for name in self._inputs if (known := self._names.get(name, name)) in feeds}
        if self._converts_feeds:
            taken = {name: _converted(feed, self._inputs[name]) for name, feed in taken.items()}
        with _calling_the_runtime():
            for name in self._narrow_inputs.keys() & taken.keys():
                taken[_as_float(name)] = np.asarray(taken.pop(name)).astype(np.float32)
            outputs = dict(zip(self._outputs, self._session.run(None, taken), strict=True))
        for name, element in self._narrow_outputs.items():
            outputs[name] = outputs[name].astype(onnx.helper.tensor_dtype_to_np_dtype(element))
        return {self._names.get(name, name): value for name, value in outputs.items()}
