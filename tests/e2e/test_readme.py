"""The README shows what the product really prints, and code that is really built."""

import re
import shlex
import subprocess
import sys

from harness import PIPELINES, ROOT

README = (ROOT / "README.md").read_text()


def block(language):
    return re.search(f"```{language}\n(.*?)```", README, re.DOTALL)[1]


def test_the_summary_is_the_demos(host, tmp_path):
    command, summary = block("console").split("\n", 1)
    (tmp_path / "pipelines").symlink_to(PIPELINES)
    generate = [sys.executable, ROOT / "scripts/example_model.py", "bert", tmp_path / "build/demo/bert.onnx"]
    subprocess.run(generate, check=True)
    # A line of three dots stands for those that are left out.
    pattern = "".join("(?:.*\n)+" if line == "..." else re.escape(line) + "\n" for line in summary.splitlines())
    printed = host.call(*shlex.split(command)[2:]).stderr
    assert re.fullmatch(pattern, printed), printed


def test_the_pass_is_the_example():
    assert block("c") in (ROOT / "sdk/examples/drop_dropout/drop_dropout.c").read_text()
