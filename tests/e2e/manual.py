"""Follows a page of the manual as a reader would: its blocks in order, in one folder, with the commands on the PATH.

A comment on the line before a block says what else to do with it:

    <!-- file: mine.rules -->       the block is that file
    <!-- run by: .ci/wheel -->      that script or test runs these commands
    <!-- not run: it needs root --> no test can run them
"""

import os
import re
import shlex
import subprocess
import sys
from typing import NamedTuple

from harness import HOST, ROOT

COMMANDS = ("sh", "console", "python")


class Block(NamedTuple):
    mark: str
    note: str
    language: str
    text: str


def blocks(page):
    pattern = r"^(?:<!-- ([\w ]+): ([^\n]+) -->\n)?```(\w*)\n(.*?)^```$"
    return [Block(*found) for found in re.findall(pattern, page, re.MULTILINE | re.DOTALL)]


def shown(output):
    """A pattern for what a console block shows. Three dots stand for any text, and fractions vary with the machine."""
    pattern = ""
    for line in output.splitlines():
        parts = re.split(r"(\.\.\.|\b\d+\.\d+(?:e-?\d+)?\b| {2,})", line)
        gaps = [".*" if gap == "..." else " +" if gap.isspace() else r"[\d.e+-]+" for gap in parts[1::2]]
        exact = "".join(re.escape(part) + gap for part, gap in zip(parts[::2], [*gaps, ""], strict=True))
        pattern += r"(?:.*\n)+?" if line == "..." else exact + "\n"
    return pattern


class Reader:
    def __init__(self, folder):
        self.folder = folder
        commands = folder / "bin"
        commands.mkdir()
        python = [sys.executable]
        modules = {"onnxhost-check": "onnxhost.check", "onnxhost-test": "onnxhost.text_tests"}
        for name, command in ({"python": python} | {name: [*python, "-m", modules[name]] for name in modules}).items():
            (commands / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
            (commands / name).chmod(0o755)
        for name in ("scripts", "pipelines", "sdk", "tests"):
            (folder / name).symlink_to(ROOT / name)
        path = os.pathsep.join([str(commands), str(HOST.parent), os.environ["PATH"]])
        self.environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT / "python"), "ONNXHOST": str(HOST)}

    def call(self, *command):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(command, cwd=self.folder, env=self.environment, text=True, check=False, **streams)

    def run(self, block):
        if block.language == "console":
            for command, output in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE):
                printed = self.call("bash", "-c", command).stdout
                assert re.fullmatch(shown(output), printed), f"$ {command}\n{printed}"
            return block.text
        interpreter = [sys.executable] if block.language == "python" else ["bash", "-eo", "pipefail"]
        done = self.call(*interpreter, "-c", block.text)
        assert done.returncode == 0, block.text + done.stdout
        return done.stdout

    def follow(self, page):
        """Returns what the commands printed."""
        printed = ""
        for block in blocks(page):
            if block.mark == "file":
                (self.folder / block.note).write_text(block.text)
            elif not block.mark and block.language in COMMANDS:
                printed += self.run(block)
        return printed
