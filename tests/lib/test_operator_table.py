"""The operator table is what its script makes of the pinned onnx."""

import subprocess
import sys

from harness import ROOT


def test_the_table_is_current():
    folder = ROOT / "plugins/lib/operators"
    made = subprocess.run([sys.executable, folder / "generate.py"], capture_output=True, text=True, check=True)
    assert made.stdout.splitlines() == (folder / "table.inc").read_text().splitlines()
