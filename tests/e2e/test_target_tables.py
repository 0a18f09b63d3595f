"""Tables as users write, save and find them, and how rows are learnt from verdicts. What a row matches is tested in
tests/passes/check_target/."""

import json

import pytest
from learn import Sample, explain, merged

from harness import ROOT

MODEL = "g (float[2] x) => (float[2] y) { y = Erf(x) }"
TABLE = "# a comment\ntoolchain Chip 1.0\n\nErf  refused\tinput.rank>0 => fuse it \n"


def check(host, table, *flags):
    (host.folder / "my.table").write_bytes(table if isinstance(table, bytes) else table.encode())
    return host.run(MODEL, None, "--passes", "check_target", "--set", "check_target.table=my.table", *flags)


@pytest.mark.parametrize(
    "saved",
    [TABLE, TABLE.rstrip(), TABLE.replace("\n", "\r\n"), TABLE.replace("\n", "\r")]
    + [TABLE.encode(encoding) for encoding in ("utf-8-sig", "utf-16")],
)
def test_a_table_means_the_same_however_it_is_saved(host, saved):
    outcome = check(host, saved)
    assert outcome.code == 0
    assert "Chip 1.0 refuses it, since input.rank>0: fuse it\n" in outcome.stderr


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "my.table:1: expected 'toolchain NAME'"),
        ("Erf refused\n", "my.table:1: expected 'toolchain NAME', found 'Erf'"),
        ("toolchain\n", "my.table:1: expected 'toolchain NAME'"),
        (
            "toolchain T\r\n\r\nErf refuses\r\n",
            "my.table:3: expected takes, refused, falls_back or wrong, found 'refuses'",
        ),
        ("toolchain T\nErf\n", "my.table:2: expected takes, refused"),
        *(
            (
                f"toolchain T\nErf wrong {word}\n",
                f"my.table:2: expected a condition such as X.type=int8|uint8 or X.rank>4, found '{word}'",
            )
            for word in ("computed", "=1", "a=", "a>b", "a>=1")
        ),
    ],
)
def test_a_mistake_is_named_with_its_line(host, table, message):
    check(host, table).failed(2, message)


@pytest.mark.parametrize("path", sorted((ROOT / "pipelines/tables").iterdir()), ids=lambda path: path.name)
def test_an_installed_table_is_found_by_name_and_has_a_cure_for_each_objection(host, path):
    flags = ["--set", f"check_target.table={path.stem}", "--set", "check_target.strict=true"]
    assert host.run(MODEL.replace("Erf", "Relu"), None, "--passes", "check_target", *flags).code == 0
    rows = [line for line in path.read_text().splitlines() if not line.startswith(("#", "toolchain"))]
    assert [row for row in rows if row.split()[1] != "takes" and "=> " not in row] == []


def test_a_pipeline_finds_a_table_beside_itself(host):
    (host.folder / "mine").mkdir()
    (host.folder / "mine/chip.table").write_text(TABLE)
    step = {"pass": "check_target", "params": {"table": "chip.table", "strict": True}}
    (host.folder / "mine/chip.json").write_text(json.dumps({"passes": [step]}))
    host.run(MODEL, None, "--pipeline", "mine/chip.json").failed(1, "Chip 1.0 refuses it")


def learnt(*lines):
    samples = [Sample(frozenset(facts), verdict, None) for verdict, *facts in map(str.split, lines)]
    rows, unexplained = explain(samples, set())
    return [" ".join([row.verdict, *row.conditions]) for row in merged(rows)], unexplained


def test_an_operator_that_is_never_taken_gets_no_condition():
    assert learnt("refused X.type=float", "refused X.type=int8") == (["refused"], 0)


def test_types_that_are_never_taken_share_a_row_whatever_else_they_have_in_common():
    lines = "takes X.type=float B=constant", "refused X.type=int8 B=absent", "refused X.type=bool B=absent"
    assert learnt(*lines) == (["refused X.type=bool|int8"], 0)


def test_a_failure_with_two_causes_needs_both():
    lines = "takes mode=a B=computed", "takes mode=b B=constant", "wrong mode=b B=computed"
    assert learnt(*lines, lines[-1]) == (["wrong B=computed mode=b"], 0)
    assert learnt(*lines) == ([], 1)


def test_no_row_blames_a_node_for_having_neighbours():
    assert learnt("takes X.edge=yes", "refused X.edge=no") == ([], 1)
    assert learnt("takes X.edge=no", "refused X.edge=yes") == (["refused X.edge=yes"], 0)


def test_a_limit_on_the_rank_holds_for_ranks_that_were_not_tried():
    assert learnt("takes X.rank=4", "falls_back X.rank=5", "falls_back X.rank=6") == (["falls_back X.rank>4"], 0)


def test_a_failure_that_looks_like_a_success_gets_no_row():
    assert learnt("takes X.rank=2", "wrong X.rank=2") == ([], 1)
