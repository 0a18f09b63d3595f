"""Runs the built onnxhost on a model in memory."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from drivers import Feeds
from trials import ROOT

HOST = os.environ.get("ONNXHOST", ROOT / "build/bin/onnxhost")


class Outcome(NamedTuple):
    model: bytes | None  # None after a failure
    results: dict[str, Any]  # check_target's
    messages: str


def run_host(model: bytes, *flags: str) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        source, result, report = (Path(folder, name) for name in ("in.onnx", "out.onnx", "report.json"))
        source.write_bytes(model)
        done = subprocess.run(
            [HOST, source, "-o", result, "--report", report, *flags], capture_output=True, check=False
        )
        messages = done.stderr.decode(errors="replace")
        if done.returncode not in (0, 1):
            raise RuntimeError(f"onnxhost exits with {done.returncode}: {messages}")
        runs = json.loads(report.read_text())["passes"]
        results = {key: value for run in runs if run["pass"] == "check_target" for key, value in run["results"].items()}
        return Outcome(None if done.returncode else result.read_bytes(), results, messages)


def fixing(feeds: Feeds) -> list[str]:
    """The flags that fix a model's inputs to the shapes of these."""
    shapes = {name: "x".join(map(str, data.shape)) or "scalar" for name, data in feeds.items()}
    return ["--set", f"set_shapes.inputs={json.dumps(shapes)}"]
