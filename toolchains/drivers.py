"""Gives models to one vendor's toolchain, with no device: drivers.py TOOLCHAIN. trials.py starts it and talks to it.

Each driver raises, or returns a function that runs the model, or None if that needs the device.
"""

# ruff: noqa: ANN401 (the vendors' modules have no types)

import ctypes
import functools
import logging
import os
import pickle
import signal
import sys
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Feeds = dict[str, Array]
Runner = Callable[[Feeds], list[Array]]

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class FallbackError(Exception):
    """The toolchain leaves some nodes to the CPU."""


@functools.cache
def qnn_modules() -> tuple[Any, Any]:
    runtime, provider = import_module("onnxruntime"), import_module("onnxruntime_qnn")
    runtime.disable_telemetry_events()
    runtime.register_execution_provider_library(provider.EP_NAME, provider.get_library_path())
    return runtime, provider


def qnn(path: str, _: Feeds) -> Runner:
    """Qualcomm's compiler for the NPU of the Snapdragon 8 Gen 3, and its emulator, which computes floats in float16."""
    runtime, provider = qnn_modules()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 2  # it then says why it refuses a node
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    settings = {
        "backend_path": provider.get_qnn_htp_path(),
        "htp_arch": "75",
        "soc_model": "57",
        "offload_graph_io_quantization": "0",
    }
    options.add_provider_for_devices([d for d in runtime.get_ep_devices() if d.ep_name == provider.EP_NAME], settings)
    session = runtime.InferenceSession(path, options, enable_fallback=0)  # or a failure becomes a CPU session
    parts = session.get_provider_graph_assignment_info()
    left = Counter(node.op_type for part in parts if part.ep_name != provider.EP_NAME for node in part.get_nodes())
    if left:
        raise FallbackError(", ".join(f"{count} {name}" for name, count in left.most_common(5)))
    return lambda feeds: session.run(None, {port.name: feeds[port.name] for port in session.get_inputs()})


def qnn_int8(path: str, feeds: Feeds) -> Runner:
    """The same after onnxruntime's quantizer, set as its guide for QNN says: 16-bit activations, 8-bit weights."""
    quantization = import_module("onnxruntime.quantization")
    configure = import_module("onnxruntime.quantization.execution_providers.qnn").get_qnn_qdq_config

    class Samples:
        def __init__(self) -> None:
            self.left = [feeds]

        def get_next(self) -> Feeds | None:
            return self.left.pop() if self.left else None

    logging.disable(logging.WARNING)
    kinds = {"activation_type": quantization.QuantType.QUInt16, "weight_type": quantization.QuantType.QUInt8}
    quantization.quantize(path, path, configure(path, Samples(), **kinds))
    return qnn(path, feeds)


@functools.cache
def tensorrt_builder() -> tuple[Any, Any, Any]:
    import_module("tensorrt_rtx_libs")  # loads the libraries
    trt = import_module("tensorrt_rtx_bindings")
    log = trt.Logger(trt.Logger.ERROR)
    return trt, log, trt.Builder(log)


def tensorrt_rtx(path: str, _: Feeds) -> None:
    """TensorRT-RTX's parser and its builder. The engine cannot run without a GPU."""
    trt, log, builder = tensorrt_builder()
    network = builder.create_network(0)
    parser = trt.OnnxParser(network, log)
    if not parser.parse_from_file(path):
        raise RuntimeError(str(parser.get_error(0)))
    config = builder.create_builder_config()
    config.num_compute_capabilities = 1
    config.set_compute_capability(trt.ComputeCapability.SM89, 0)
    if builder.build_serialized_network(network, config) is None:
        raise RuntimeError("the engine does not build")


@functools.cache
def openvino_core() -> Any:
    return import_module("openvino").Core()


def openvino(path: str, _: Feeds) -> Runner:
    """OpenVINO's ONNX front end and its CPU plugin. The wheel lacks the NPU's compiler, which wants static shapes."""
    model = openvino_core().read_model(path)
    if any(output.get_partial_shape().is_dynamic for output in model.outputs):
        raise RuntimeError("an output's shape is not static")
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    compiled = openvino_core().compile_model(model, "CPU", settings)
    names = {name for port in compiled.inputs for name in port.get_names()}
    return lambda feeds: list(compiled({name: feeds[name] for name in feeds.keys() & names}).to_tuple())


def migraphx(path: str, _: Feeds) -> Runner:
    """MIGraphX's parser and its reference target, through its C API."""
    library = ctypes.CDLL("libmigraphx_c.so.3")
    types = dict(enumerate(["?", "f2", "f4", "f8", "u1", "i1", "u2", "i2", "i4", "i8", "u4", "u8"], start=2))

    def call(name: str, *arguments: Any) -> None:
        if getattr(library, f"migraphx_{name}")(*arguments):
            raise RuntimeError(f"{name} failed")

    def get(name: str, *arguments: Any, kind: Any = ctypes.c_void_p) -> Any:
        result = kind()
        call(name, ctypes.byref(result), *arguments)
        return result

    def sizes(name: str, shape: Any) -> list[int]:
        items, count = ctypes.POINTER(ctypes.c_size_t)(), ctypes.c_size_t()
        call(name, ctypes.byref(items), ctypes.byref(count), shape)
        return items[: count.value]

    def array(argument: Any) -> Array:
        shape = get("argument_shape", argument)
        dtype = np.dtype(types[get("shape_type", shape, kind=ctypes.c_int).value])
        data = ctypes.string_at(get("argument_buffer", argument), get("shape_bytes", shape, kind=ctypes.c_size_t).value)
        strides = [stride * dtype.itemsize for stride in sizes("shape_strides", shape)]
        return np.ndarray(sizes("shape_lengths", shape), dtype, data, strides=strides)

    def run(feeds: Feeds) -> list[Array]:
        shapes, parameters = get("program_get_parameter_shapes", program), get("program_parameters_create")
        names = (ctypes.c_char_p * get("program_parameter_shapes_size", shapes, kind=ctypes.c_size_t).value)()
        call("program_parameter_shapes_names", names, shapes)
        for name in names:
            data = ctypes.c_void_p(feeds[name.decode()].ctypes.data)
            argument = get("argument_create", get("program_parameter_shapes_get", shapes, name), data)
            call("program_parameters_add", parameters, name, argument)
        results = get("program_run", program, parameters)
        count = get("arguments_size", results, kind=ctypes.c_size_t).value
        return [array(get("arguments_get", results, ctypes.c_size_t(index))) for index in range(count)]

    program = get("parse_onnx", path.encode(), get("onnx_options_create"))
    call("program_compile", program, get("target_create", b"ref"), get("compile_options_create"))
    return run


def serve(driver: Callable[[str, Feeds], Runner | None]) -> None:
    """Answers a request with "compiled" and then the outputs, or at either point with a verdict and its cause."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # the toolchains print
    requests = os.fdopen(0, "rb")
    first = None  # while a session lives, QNN does not load its libraries again for each model
    while requests.peek(1):
        model, feeds, runs, seconds = pickle.load(requests)
        Path("model.onnx").write_bytes(model)
        try:
            signal.setitimer(signal.ITIMER_PROF, 10 * seconds)
            runner = driver("model.onnx", feeds)
            first = first or runner
            pickle.dump(("compiled", None), replies)
            replies.flush()
            signal.setitimer(signal.ITIMER_PROF, seconds)
            reply: tuple[str, Any] = "ran", runner(feeds) if runner and runs else None
        except Exception as error:  # each vendor raises its own kinds
            reply = "falls_back" if isinstance(error, FallbackError) else "refused", str(error)
        runner = None
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve(globals()[sys.argv[1]])
