"""Every command that the manual shows works as it is written. In them, model.onnx is the example BERT."""

import re
import shutil
import subprocess
import sys

import pytest

from harness import ROOT, SANITIZED
from manual import COMMANDS, Reader, blocks

PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
# These have tests of their own, which also look at the results.
TESTED_ELSEWHERE = ("walkthroughs.md", "sdk-tutorial.md")
WITH_COMMANDS = [
    name
    for name, page in PAGES.items()
    if name not in TESTED_ELSEWHERE and any(block.language in COMMANDS and not block.mark for block in blocks(page))
]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    path = tmp_path_factory.mktemp("manual") / "bert.onnx"
    subprocess.run([sys.executable, ROOT / "scripts/example_model.py", "bert", path], check=True)
    return path


@pytest.mark.skipif(SANITIZED, reason="the passes' own tests run under the sanitizers")
@pytest.mark.parametrize("name", WITH_COMMANDS)
def test_the_commands_of_a_page_work(name, bert, tmp_path):
    shutil.copy(bert, tmp_path / "model.onnx")
    assert Reader(tmp_path).follow(PAGES[name])


@pytest.mark.parametrize("name", PAGES)
def test_each_comment_before_a_block_is_a_known_mark(name):
    marked = [block for block in blocks(PAGES[name]) if block.mark]
    assert len(marked) == len(re.findall(r"-->\n```", PAGES[name]))
    for block in marked:
        assert block.mark in ("file", "run by", "not run")
        assert block.mark != "run by" or (ROOT / block.note).exists()


def test_a_command_that_fails_or_prints_something_else_is_noticed(tmp_path):
    reader = Reader(tmp_path)
    reader.follow("```console\n$ printf 'a 0.25\\nb\\nc\\n'\na 1.5\n...\n```\n")
    for page in ("```sh\nonnxhost --no-such-flag\ntrue\n```\n", "```console\n$ echo 12 applied\n13 applied\n```\n"):
        with pytest.raises(AssertionError):
            reader.follow(page)
