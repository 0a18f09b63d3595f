"""What becomes of onnxhost-check when the process that runs the models ends badly."""

import os
import subprocess
import sys

import pytest

from harness import ROOT

PROGRAM = """
import os, signal, sys, tempfile
from onnxhost.check.supervisor import running, supervise

def command():
    tempfile.mkdtemp()
    print("so far")
    with running("the result"):
        {}

sys.exit(supervise(command))
"""


@pytest.mark.parametrize(
    ("ending", "code", "words"),
    [
        ("return 4", 4, ""),
        ("os.abort()", 5, "not checked: onnxruntime crashed with SIGABRT on the result\n"),
        ("os.kill(os.getpid(), signal.SIGKILL)", 137, ""),
        ("os.kill(os.getppid(), signal.SIGTERM); signal.pause()", 143, ""),
    ],
)
def test_there_is_an_exit_code_and_no_file_is_left(tmp_path, ending, code, words):
    (folder := tmp_path / "temporary").mkdir()
    environment = os.environ | {"TMPDIR": str(folder), "PYTHONPATH": str(ROOT / "python")}
    command = [sys.executable, "-c", PROGRAM.format(ending)]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (code, f"so far\n{words}", "")
    assert not list(folder.iterdir())
