"""Tries models on a toolchain, and judges what comes back.

Toolchains crash and hang, so each lives in a process of its own, which is started again when it dies. Every verdict is
appended to a file at once, under a hash of the case, so a run that was cut short goes on where it stopped.
"""

import argparse
import contextlib
import hashlib
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from drivers import Array, Feeds

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
FOLDER = Path(os.environ.get("TOOLCHAINS", ROOT / "build-toolchains")).resolve()
TRIALS_PER_PROCESS = 500  # they leak
TOO_SLOW = "too slow to run without the device"
CHATTER = re.compile("EPContext|File mapped|VerifyEachNode|OrtGraph|LIBNATIVE")  # QNN's, whatever the model


class Toolchain(NamedTuple):
    title: str
    version: str
    pipeline: str
    tolerance: float  # of one operator, as a share of an output's largest magnitude
    model_tolerance: float  # of a whole network


TOOLCHAINS = {
    "migraphx": Toolchain("MIGraphX", "7.1.1", "rocm", 2e-3, 1e-3),
    "tensorrt_rtx": Toolchain("TensorRT-RTX", "1.7.1", "tensorrt", 0, 0),
    "openvino": Toolchain("OpenVINO", "2026.5.1", "openvino_npu", 5e-3, 1e-3),
    "qnn": Toolchain("QNN", "2.7.0", "qnn", 0.03, 0.25),
    "qnn_int8": Toolchain("QNN, quantized", "2.7.0", "qnn_int8", 0.1, 0.1),
}


def toolchain_names(parser: argparse.ArgumentParser, given: list[str]) -> list[str]:
    for name in set(given) - set(TOOLCHAINS):
        parser.error(f"there is no toolchain '{name}'; there are: {', '.join(TOOLCHAINS)}")
    return given or list(TOOLCHAINS)


@dataclass
class Case:
    name: str
    model: bytes
    feeds: Feeds
    expected: list[Array] | None  # None if the model is only to be compiled


class Verdict(NamedTuple):
    kind: str  # takes, refused, falls_back or wrong
    detail: str = ""


def error_of(want: Array, got: Array) -> float:
    """The largest difference as a share of the largest magnitude, where a finite number is due. Integers are exact."""
    got = np.asarray(got)
    if want.size != got.size or [n for n in want.shape if n != 1] != [n for n in got.shape if n != 1]:
        return np.inf
    got = got.reshape(want.shape)
    if want.dtype.kind != "f":
        return 0 if np.array_equal(want, got) else np.inf
    finite = np.isfinite(want)
    wanted, found = want[finite].astype(np.float64), got[finite].astype(np.float64)
    error = np.nan_to_num(np.abs(found - wanted), nan=np.inf).max(initial=0) / max(np.abs(wanted).max(initial=0), 1e-3)
    return float(error / 10 if want.dtype == np.float16 else error)  # which has its own rounding


class Bench:
    """One toolchain, with the verdicts that it has given."""

    def __init__(self, name: str, *, whole_models: bool = False) -> None:
        toolchain = TOOLCHAINS[name]
        self.name, self.trials = name, 0
        self.tolerance = toolchain.model_tolerance if whole_models else toolchain.tolerance
        self.seconds = 10 if whole_models else 3  # of CPU time, to run a model; compiling gets ten times as much
        self.process: subprocess.Popen[bytes] | None = None
        self.scratch = tempfile.TemporaryDirectory()
        self.log = Path(self.scratch.name, "log")
        self.journal = FOLDER / "verdicts" / f"{name}-{toolchain.version}.jsonl"
        self.journal.parent.mkdir(parents=True, exist_ok=True)
        self.journal.touch()
        self.known: dict[str, Verdict] = {}
        for line in self.journal.read_text().splitlines():
            with contextlib.suppress(ValueError):  # a line that was cut short
                key, *verdict = json.loads(line)
                self.known[key] = Verdict(*verdict)

    def __enter__(self) -> "Bench":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.scratch.cleanup()

    def judge(self, case: Case) -> Verdict:
        digest = hashlib.sha256(case.model + repr(self.tolerance).encode())
        for array in [*case.feeds.values(), *(case.expected or [])]:
            digest.update(repr(array.tolist()).encode() if array.dtype == object else array.tobytes())
        key = digest.hexdigest()[:24]
        if key not in self.known:
            if self.trials >= TRIALS_PER_PROCESS:
                self.stop()
            was_used = self.process is not None
            self.make_sure_it_works()
            verdict = self.attempt(case)
            if was_used and not self.process and verdict.kind != "takes":  # an earlier model may have done the damage
                verdict = self.attempt(case)
            self.known[key] = verdict
            with self.journal.open("a") as journal:
                journal.write(f"{json.dumps([key, *verdict])}\n")
        return self.known[key]

    def make_sure_it_works(self) -> None:
        """A toolchain that is not installed would seem to refuse everything."""
        if self.process:
            return
        text = '<ir_version: 8, opset_import: ["": 17]> g (float[2,3] x) => (float[2,3] y) { y = Relu (x) }'
        data = np.linspace(0, 1, 6, dtype=np.float32).reshape(2, 3)
        verdict = self.attempt(Case("Relu", onnx.parser.parse_model(text).SerializeToString(), {"x": data}, [data]))
        if verdict.kind != "takes":
            sys.exit(f"{self.name} in {FOLDER} fails on a Relu: {verdict.detail}")

    def attempt(self, case: Case) -> Verdict:
        process = self.process or self.start()
        assert process.stdin
        self.trials += 1
        self.log.write_bytes(b"")
        pickle.dump((case.model, case.feeds, case.expected is not None, self.seconds), process.stdin)
        process.stdin.flush()
        kind, content = self.receive(process)
        if kind == "compiled":
            kind, content = self.receive(process)
            if kind == "slow":
                return Verdict("takes", TOO_SLOW)
        if kind != "ran":
            lines = self.log.read_text(errors="replace").splitlines()
            said = " ".join(word for line in lines if not CHATTER.search(line) for word in line.split())
            return Verdict("refused" if kind == "slow" else kind, f"{' '.join(content.split())[-300:]} | {said[-600:]}")
        if content is None or case.expected is None:
            return Verdict("takes", "not run")
        error = max(map(error_of, case.expected, content)) if len(content) == len(case.expected) else np.inf
        return Verdict("takes") if error <= self.tolerance else Verdict("wrong", f"{error:.3g} of the peak")

    def receive(self, process: subprocess.Popen[bytes]) -> tuple[str, Any]:
        assert process.stdout
        # Its own timer ends a process that spins. This one is for a process that sleeps.
        watchdog = threading.Timer(200 * self.seconds, process.kill)
        watchdog.start()
        try:
            reply: tuple[str, Any] = pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError):
            status = process.wait()
            self.stop()
            reply = ("slow", "it takes too long") if status == -signal.SIGPROF else ("refused", f"it dies ({status})")
        finally:
            watchdog.cancel()
        return reply

    def start(self) -> subprocess.Popen[bytes]:
        loader = [FOLDER / "migraphx/run"] if self.name == "migraphx" else []
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*loader, sys.executable, "-B", HERE / "drivers.py", self.name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.scratch.name,
                env={**os.environ, "PYTHONPATH": str(FOLDER / "python"), "OPENBLAS_NUM_THREADS": "1"},
            )
        self.trials = 0
        return self.process

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None
