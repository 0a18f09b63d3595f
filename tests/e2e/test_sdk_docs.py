"""The SDK's manual is true: the tutorial's files and commands work as printed, and the reference is current."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from harness import ROOT, SDK_INCLUDE, Host, assert_same_outputs, op_counts, parse, weight
from sdk_support import EXAMPLES, shell

TUTORIAL = (ROOT / "docs/sdk-tutorial.md").read_text()
BLOCKS = re.findall(r"(?:as `([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", TUTORIAL, re.DOTALL)

MODEL = """g (float[2,4] x) => (float[2,3] y, float[2,4] cubed) {
    squared = Pow(x, two)
    cubed = Pow(x, three)
    y = MatMul(squared, w)
}"""


def test_tutorial_works_as_printed(prefix, tmp_path):
    before = parse(MODEL, two=np.float32(2), three=np.float32(3), w=weight(4, 3))
    onnx.save(before, tmp_path / "model.onnx")
    path = os.pathsep.join([str(prefix / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PREFIX": str(prefix), "PATH": path, "PYTHONPATH": str(ROOT / "python")}
    environment.pop("ONNXHOST", None)  # the installed tools find their own host
    checker = 'onnxhost-check() { python -m onnxhost.check "$@"; }\n'  # only a wheel has the command
    printed = ""
    for name, language, text in BLOCKS:
        if name:
            (tmp_path / name).write_text(text)
        elif language == "sh":
            done = shell("bash", "-ec", checker + text, cwd=tmp_path, env=environment)
            printed += done.stdout + done.stderr

    assert "warning" not in printed.lower()
    assert "its exponent is not the constant 2" in printed
    assert "The most that one weight may take" in printed
    after = onnx.load(tmp_path / "squared.onnx")
    assert op_counts(after) == {"Mul": 1, "Pow": 1, "MatMul": 1}
    assert_same_outputs(before, after)
    assert op_counts(onnx.load(tmp_path / "chip.onnx")) == {"Pow": 2, "Program": 1}
    assert "1 passed, 0 failed" in printed
    assert json.loads((tmp_path / "report.json").read_text())["passes"][2]["results"] == {"total_bytes": 52}

    host = Host(tmp_path, prefix / "bin/onnxhost")
    host.run(before, tmp_path / "mine.json", "--set", "size_limit.bytes=47").failed(1, "the weight 'w' has 48 bytes")
    host.run(before, tmp_path / "mine.json", "--set", "size_limit.bytes=-1").failed(2, "bytes cannot be negative")
    host.run(before, ["size_limit", "square"], "--plugin-dir", ".", "--plugin-dir", "build").failed(2, "larger weights")


def test_tutorial_quotes_the_examples_as_they_are():
    excerpts = [text for name, language, text in BLOCKS if not name and language != "sh"]
    assert excerpts
    for excerpt in excerpts:
        assert any(excerpt in example.read_text() for example in EXAMPLES.glob("*/*.c"))


def reference(include):
    return shell(sys.executable, ROOT / "sdk/tools/reference.py", "--include", include, check=False)


def test_reference_is_current_and_has_every_function():
    done = reference(SDK_INCLUDE)
    assert done.returncode == 0, done.stderr
    page = (ROOT / "docs/sdk-reference.md").read_text()
    assert done.stdout == page, "run: sdk/tools/reference.py > docs/sdk-reference.md"
    table = re.search(r"typedef struct oh_api \{.*", (SDK_INCLUDE / "onnxhost/abi.h").read_text(), re.DOTALL)[0]
    assert set(re.findall(r"\(\*(\w+)\)", table)) <= set(re.findall(r"^### oh_(\w+)$", page, re.MULTILINE))


@pytest.mark.parametrize("label", ["Fails:", "Memory:"])
def test_reference_refuses_a_function_without_its_contract(tmp_path, label):
    header = shutil.copytree(SDK_INCLUDE, tmp_path / "include") / "onnxhost/tensors.h"
    header.write_text(header.read_text().replace(f"// {label}", "//"))
    assert f"has no '{label}' paragraph" in reference(tmp_path / "include").stderr
