"""What the end-to-end tests share. They drive the built binary from outside, with onnx and onnxruntime as the oracle.

    def test_small_matmul_becomes_gemm(host):
        before = parse("g (float[2,4] x) => (float[2,3] y) { y = MatMul(x, w) }", w=weight(4, 3))
        after = host.run(before, ["matmul_gemm"]).succeeded()
        assert op_counts(after) == {"Gemm": 1}
        assert_same_outputs(before, after)

conftest.py provides the fixtures `host` and `build_plugin`.
"""

import json
import os
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime

ROOT = Path(__file__).resolve().parents[2]
PIPELINES = ROOT / "pipelines"
SDK_INCLUDE = ROOT / "sdk" / "include"
HOST = Path(os.environ.get("ONNXHOST") or ROOT / "build" / "bin" / "onnxhost").resolve()
PLUGIN_DIR = HOST.parent.parent / "lib" / "onnxhost"
# AddressSanitizer reserves terabytes of address space, so a test that caps the host's memory must be skipped under it.
SANITIZED = HOST.exists() and b"__asan_init" in HOST.read_bytes()

onnxruntime.set_default_logger_severity(4)


def parse(text, opset=13, ir_version=8, **initializers):
    """A model from ONNX text, with arrays as further initializers. A text with its own header keeps that header."""
    if not text.lstrip().startswith("<"):
        text = f'<ir_version: {ir_version}, opset_import: ["": {opset}]>\n{text}'
    model = onnx.parser.parse_model(text)
    for name, array in initializers.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
    return model


def weight(*shape, dtype=np.float32, seed=0):
    """Seeded random numbers of a size that keeps products tame."""
    return np.random.default_rng([seed, *shape]).uniform(-1, 1, shape).astype(dtype)


@dataclass
class Outcome:
    """How one run of the host ended. `output` is where the model was to go."""

    code: int
    stdout: bytes
    stderr: str
    output: Path | None = None
    report: dict | None = None

    @property
    def model(self):
        return onnx.load(self.output) if self.output and self.output.exists() else None

    def succeeded(self):
        """Asserts exit code 0, and returns the model that was written."""
        assert self.code == 0, f"exit {self.code}: {self.stderr}"
        return self.model

    def failed(self, code, *phrases):
        """Asserts the exit code, that the message has each phrase, and that no model was written."""
        assert self.code == code, f"exit {self.code}: {self.stderr}"
        for phrase in phrases:
            assert phrase in self.stderr, f"{phrase!r} is not in: {self.stderr}"
        assert self.output is None or not self.output.exists()

    def remarks(self, kind=None):
        """The report's remarks over all passes, or those of one kind."""
        return [remark for run in self.report["passes"] for remark in run["remarks"] if kind in (None, remark["kind"])]

    def side_file(self, suffix):
        """The JSON file that a pass wrote beside the output."""
        return json.loads(Path(f"{self.output}{suffix}").read_text())


@dataclass
class Host:
    """The binary under test, working in `folder`."""

    folder: Path
    path: Path = HOST

    def call(self, *arguments, stdin=b"", env=None, **options):
        """Runs the host with exactly these arguments.

        `env` adds variables, or with None removes them. `options` go to subprocess.run().
        """
        variables = {name: value for name, value in (os.environ | (env or {})).items() if value is not None}
        options = {"cwd": self.folder, "timeout": 120, **options}
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            input=stdin,
            env=variables,
            capture_output=True,
            check=False,
            **options,
        )
        stderr = done.stderr.decode(errors="replace")
        assert "Sanitizer" not in stderr, stderr
        assert ": runtime error: " not in stderr, stderr
        return Outcome(done.returncode, done.stdout, stderr)

    def run(self, model, pipeline=None, *flags, **options):
        """Transforms a model in a fresh folder.

        `model` is a ModelProto, ONNX text, a file's bytes or a Path. `pipeline` is the `passes` of a pipeline file as
        a list, the whole file as a dict, a Path, or the name of an installed pipeline.
        """
        folder = Path(tempfile.mkdtemp(prefix="run", dir=self.folder))
        output, report = folder / "out.onnx", folder / "report.json"
        if not isinstance(model, Path):
            model = parse(model) if isinstance(model, str) else model
            (folder / "in.onnx").write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
            model = folder / "in.onnx"
        if isinstance(pipeline, list | dict):
            content = pipeline if isinstance(pipeline, dict) else {"passes": pipeline}
            pipeline = folder / "pipeline.json"
            pipeline.write_text(json.dumps(content))
        chosen = ["--pipeline", pipeline] if pipeline else []
        outcome = self.call(*chosen, "-i", model, "-o", output, "--report", report, *flags, **options)
        outcome.output = output
        outcome.report = json.loads(report.read_text()) if report.exists() else None
        return outcome


def compile_plugin(source, library, *flags):
    """Builds C text, or the file at a Path, into the plugin `library`, against the public SDK alone."""
    if isinstance(source, str):
        text, source = source, library.with_suffix(".c")
        source.write_text(text)
    compiler = os.environ.get("CC", "cc")
    command = [compiler, "-std=c11", "-shared", "-fPIC", "-Wall", f"-I{SDK_INCLUDE}", source, "-o", library, *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return library


def random_feeds(model, seed=0, **sizes):
    """Inputs for a model. A named dimension takes its size from `sizes`, else 3. Integers are 0 or 1."""
    generator = np.random.default_rng(seed)
    stored = {tensor.name for tensor in model.graph.initializer}
    feeds = {}
    for value in model.graph.input:
        if value.name in stored:
            continue
        tensor = value.type.tensor_type
        shape = [
            dim.dim_value if dim.HasField("dim_value") else sizes.get(dim.dim_param, 3) for dim in tensor.shape.dim
        ]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        numbers = generator.uniform(-1, 1, shape) if dtype.kind == "f" else generator.integers(0, 2, shape)
        feeds[value.name] = np.asarray(numbers).astype(dtype)
    return feeds


def evaluate(model, feeds):
    """The outputs of a ModelProto or a file by name, from onnxruntime with its own rewrites off."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    source = str(model) if isinstance(model, Path) else model.SerializeToString()
    runtime = onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    return dict(zip([output.name for output in runtime.get_outputs()], runtime.run(None, feeds), strict=True))


def assert_same_outputs(before, after, feeds=None, **sizes):
    """Asserts that `after` passes onnx's full check and gives each output of `before`, by default on random_feeds()."""
    onnx.checker.check_model(after, full_check=True)
    feeds = random_feeds(before, **sizes) if feeds is None else feeds
    actual = evaluate(after, feeds)
    for name, expected in evaluate(before, feeds).items():
        want, got = np.asarray(expected), np.asarray(actual[name])
        if want.dtype.kind == "f":
            tolerance = 2e-2 if want.dtype == np.float16 else 1e-4
            np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance / 10, err_msg=name, strict=True)
        else:
            np.testing.assert_array_equal(got, want, err_msg=name, strict=True)


def all_nodes(model):
    """The nodes of the main graph, the functions and every subgraph."""
    graphs = [model.graph, *model.functions]
    for graph in graphs:
        for node in graph.node:
            yield node
            for attribute in node.attribute:
                graphs.extend([attribute.g] if attribute.HasField("g") else attribute.graphs)


def op_counts(model):
    return Counter(node.op_type for node in all_nodes(model))


def shape_of(model, name):
    """The dimensions that the main graph states for a value, each a number, a name or None; None without a rank."""
    graph = model.graph
    for value in [*graph.input, *graph.output, *graph.value_info]:
        if value.name == name and value.type.tensor_type.HasField("shape"):
            dims = value.type.tensor_type.shape.dim
            return [dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None for dim in dims]
    return None
