"""onnxhost-check --provider. The CPU build's Azure provider serves as one that takes no node."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

from harness import ROOT, parse, weight
from onnxhost.check import Verdict
from onnxhost.check.command import main

ABS = "g (float[n] x) => (float[n] y) { y = Abs(x) }"


def test_a_provider_that_takes_no_node_is_not_vouched_for(check):
    code, printed = check(ABS, "--provider", "azure", "-o", "out.onnx")
    assert code == Verdict.NOT_CHECKED, printed
    assert "AzureExecutionProvider took 0 of 1 nodes; left to the CPU: 1 Abs" in printed
    assert not Path("out.onnx").exists()


@pytest.mark.usefixtures("check")
def test_nor_is_a_rule_on_it(capfd, monkeypatch):
    monkeypatch.setattr("onnxhost.check.rules.search.RuleSearch.run.__defaults__", (2,))
    Path("mine.rules").write_text("rule twice(floating x) { y = Neg(Neg(x)) } => { y = Identity(x) }")
    assert main(["--rules", "mine.rules", "--provider", "azure"]) == Verdict.NOT_CHECKED
    assert "AzureExecutionProvider took no node" in capfd.readouterr().out


def test_a_package_that_is_no_plugin_is_named(check, monkeypatch, tmp_path):
    Path("onnxruntime_ep_loom.py").write_text("get_ep_name = lambda: 'Loom'\nget_library_path = lambda: 'none.so'")
    monkeypatch.syspath_prepend(tmp_path)
    code, printed = check(ABS, "--provider", "Loom")
    assert code == 2
    assert "onnxruntime_ep_loom cannot be registered" in printed


@pytest.mark.skipif(not importlib.util.find_spec("onnxruntime_qnn"), reason="onnxruntime-qnn is not installed")
@pytest.mark.parametrize(
    ("rows", "nodes", "code", "message"),
    [
        (2, "y = Tanh(m)", 0, "on QNNExecutionProvider (it took 2 of 2 nodes) within 0.03, with float16"),
        (2, "y = Sinh(m)", 0, "took 1 of 2 nodes; left to the CPU: 1 Sinh"),
        ("n", "y = Tanh(m)", 5, "QNNExecutionProvider ran no node"),
        (2, "l = Mul(m, big)  s = Mul(l, l)  y = Sqrt(s)", 4, "DIFFERENT on QNNExecutionProvider"),
    ],
)
@pytest.mark.usefixtures("check")
def test_qnn_is_held_to_the_cpu(rows, nodes, code, message):
    """In a process of its own, since the plugin stays registered."""
    text = f"g (float[{rows},8] x) => (float[{rows},8] y) {{ m = MatMul(x, w)  {nodes} }}"
    onnx.save(parse(text, w=weight(8, 8), big=weight(8) + 1000), "model.onnx")
    start = f"import sys; sys.path.insert(0, {str(ROOT / 'python')!r}); import onnxhost.check as c; sys.exit(c.main())"
    command = [sys.executable, "-c", start, "--provider", "qnn", "model.onnx"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stdout + done.stderr
    assert message in done.stdout
