"""Every installed rule passes onnxhost-check --rules, and the check refutes the mistakes that could be made in them.

A mutant is one rule with one mistake. It must be refuted, be refused by the host, never fire, or be listed in
surviving_mutants.txt with a reason. `pytest -s` prints the counts.

All the mutants take some minutes, so only those that drop a condition and a fixed third of the others run, unless
ONNXHOST_ALL_MUTANTS is set. Only then do the targets' cures get the whole search, too. They have no mutants, since
their conditions say where a compiler fails; nor have the spellings, whose left sides are single nodes.
"""

import functools
import os
import re
import tempfile
import zlib
from collections import Counter
from pathlib import Path

import pytest

from harness import HOST, ROOT, SANITIZED
from onnxhost import HostError
from onnxhost.check.command import main
from onnxhost.check.rules.description import read_rules
from onnxhost.check.rules.isolation import stop_worker
from onnxhost.check.rules.judge import Finding
from onnxhost.check.rules.search import MOST_ROUNDS, RuleSearch
from rule_mutants import mutants

FILES = sorted((ROOT / "pipelines/rules").glob("*.rules"))
RULES = [(file, name) for file in FILES for name in re.findall(r"^rule (\w+)", file.read_text(), re.MULTILINE)]
MUTATED = [(file, name) for file, name in RULES if file.stem in ("fusions", "gemm", "simplify")]
CURES = [file for file in FILES if file.stem in ("lowerings", "openvino_npu", "qnn", "rocm", "tensorrt")]
THOROUGH = "ONNXHOST_ALL_MUTANTS" in os.environ
LINES = Path(__file__).with_name("surviving_mutants.txt").read_text().splitlines()
LISTED = {line for line in LINES if line and not line.startswith("#")}
ROUNDS_TO_FIRE = 6
SEEDS = 3

pytestmark = pytest.mark.skipif(SANITIZED, reason="it starts the host thousands of times")


@pytest.fixture(autouse=True, scope="module")
def _use_the_built_host():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONNXHOST", str(HOST))
        yield
    stop_worker()


@functools.cache
def rules_of(file):
    with tempfile.TemporaryDirectory() as folder:
        return {rule.name: rule for rule in read_rules(str(file), Path(folder))}


def is_chosen(label):
    return THOROUGH or ": drops " in label or zlib.crc32(label.encode()) % 3 == 0


def fate(text, folder):
    file = folder / "mutant.rules"
    file.write_text(text)
    try:
        (rule,) = read_rules(str(file), folder)
    except HostError:
        return "refused"
    search = RuleSearch(rule, folder)
    if not search.run(ROUNDS_TO_FIRE).counterexample and not search.tally.findings[Finding.SAME]:
        return "never compared"
    for seed in range(1, SEEDS + 1):
        if search.run().counterexample:
            return "refuted" if seed == 1 else "refuted with another seed"
        search = RuleSearch(rule, folder, seed)
    return "survived"


@pytest.mark.parametrize("file", [file for file in FILES if THOROUGH or file not in CURES], ids=lambda file: file.stem)
def test_every_rule_passes(file, capfd):
    code, printed = main(["--rules", file.stem]), capfd.readouterr().out
    assert code == 0, printed
    assert re.findall(r"^(\w+): ok", printed, re.MULTILINE) == [name for own, name in RULES if own == file]


@pytest.mark.parametrize("file", CURES, ids=lambda file: file.stem)
def test_every_cure_passes_a_short_search(file, tmp_path):
    for name, rule in rules_of(file).items():
        search = RuleSearch(rule, tmp_path)
        for rounds in (2, ROUNDS_TO_FIRE, MOST_ROUNDS):
            if not search.tally.findings[Finding.SAME]:
                assert not search.run(rounds).counterexample, name
        assert search.tally.findings[Finding.SAME], name


@pytest.mark.parametrize(("file", "name"), MUTATED, ids=[name for _, name in MUTATED])
def test_every_mutant_is_refuted_or_accounted_for(file, name, tmp_path):
    made = {label: text for label, text in mutants(rules_of(file)[name]).items() if is_chosen(label)}
    fates = {label: "listed" if label in LISTED else fate(text, tmp_path) for label, text in made.items()}
    print(f"\nmutants of {name}: {dict(Counter(fates.values()))}")
    survivors = [label for label in fates if fates[label] == "survived"]
    assert not survivors, "\n".join(survivors)
    assert len(fates) < 5 or set(fates.values()) != {"refused"}


def test_what_is_listed_is_a_mutant():
    assert LISTED - {label for file, name in RULES for label in mutants(rules_of(file)[name])} == set()
