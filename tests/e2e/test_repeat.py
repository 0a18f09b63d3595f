"""`repeat` in a pipeline file."""

import json
import re
from pathlib import Path

import pytest

from harness import op_counts

# Three Relus and two Abs can go; the last Relu makes the output and stays.
MODEL = """g (float[2] x) => (float[2] y)
    { a = Relu(x) b = Relu(a) c = Relu(b) d = Abs(c) e = Abs(d) y = Relu(e) }"""
PEEL_ABS = {"pass": "peel", "id": "abs", "params": {"op": "Abs"}}


@pytest.fixture
def run(host, build_plugin):
    folder = Path(__file__).parent / "plugins"
    plugins = [build_plugin(folder / f"{name}.c", name) for name in ("countdown", "declared")]
    return lambda pipeline, *flags: host.run(MODEL, pipeline, *(f"--load={path}" for path in plugins), *flags)


def rounds(outcome):
    outcome.succeeded()
    return [(entry["id"] or entry["pass"], entry["rounds"]) for entry in outcome.report["passes"]]


def unsettled(outcome):
    return [warning for warning in outcome.report["warnings"] if "repeat" in warning]


def test_it_runs_until_a_round_changes_nothing(run):
    outcome = run(["idle", {"repeat": ["peel", PEEL_ABS]}, "typed"])
    assert rounds(outcome) == [("idle", 1), ("peel", 4), ("abs", 4), ("typed", 1)]
    assert op_counts(outcome.model) == {"Relu": 1}
    assert [entry["changed"] for entry in outcome.report["passes"]] == [False, True, True, False]
    assert not unsettled(outcome)


def test_each_pass_has_one_account_of_all_its_rounds(run):
    outcome = run([{"repeat": ["peel", "choose"]}])
    peel, choose = outcome.report["passes"]
    assert sorted(remark["kind"] for remark in peel["remarks"]) == ["applied"] * 3 + ["note", "skipped"]
    assert len(choose["remarks"]) == 1
    assert outcome.report["warnings"] == ["peel: the same warning"]
    assert re.findall(r"^(?:peel|choose) +(.*)", outcome.stderr, re.MULTILINE) == [
        "3 applied (Relu removed), 1 skipped",
        "1 applied (chose a node)",
    ]
    assert outcome.stderr.count("the same note") == 1
    assert ", 4 rounds" in run([{"repeat": "peel"}], "-v").stderr


def test_what_a_pass_keeps_goes_to_its_next_call_and_the_last_result_stands(run):
    outcome = run([{"repeat": ["peel", PEEL_ABS]}])
    assert [entry["results"] for entry in outcome.report["passes"]] == [{"calls": 7}, {"calls": 8}]
    assert outcome.side_file(".calls.json") == 8


@pytest.mark.parametrize(("passes", "calls"), [(["peel", "count"], 3), (["count", "peel"], 4)])
def test_a_rewrite_is_not_called_on_a_model_that_it_left_unchanged(run, passes, calls):
    outcome = run([{"repeat": passes}])
    assert dict(rounds(outcome)) == {"peel": 4, "count": 4}
    assert re.findall(r"call (\d+)", outcome.stderr) == [str(calls)]


def test_reaching_max_warns_of_the_passes_still_at_work(run):
    outcome = run(["idle", {"repeat": ["peel", PEEL_ABS, "choose"], "max": 3}])
    assert op_counts(outcome.succeeded()) == {"Relu": 1}
    [warning] = unsettled(outcome)
    assert re.search(r'pipeline.json:1: passes\[1\]: .*"max" of 3; .*: peel$', warning)
    assert unsettled(run([{"repeat": ["peel", PEEL_ABS], "max": 2}]))[0].endswith(": peel, abs")
    assert not unsettled(run([{"repeat": ["peel"], "max": 4}]))


def test_repeats_nest_also_through_includes(run, host):
    (host.folder / "inner.json").write_text(json.dumps({"passes": [{"repeat": "peel", "max": 2}]}))
    include = {"include": str(host.folder / "inner.json")}
    outcome = run([{"repeat": [include, PEEL_ABS]}, {"repeat": []}])
    assert rounds(outcome) == [("peel", 5), ("abs", 3)]
    assert not unsettled(outcome)
    assert len(unsettled(run([{"repeat": include, "max": 1}]))) == 1
    assert rounds(run([include, include])) == [("peel", 2), ("peel", 2)]
    plan = run([{"repeat": [include, "idle"], "description": "Tidy"}, "typed"], "--dry-run").stdout.decode()
    assert re.findall(r"^ *(?:\d\. \w+|repeat.*)", plan, re.MULTILINE) == [
        "  repeat until nothing changes, at most 8 rounds: Tidy",
        "    repeat until nothing changes, at most 2 rounds:",
        "      1. peel",
        "    2. idle",
        "  3. typed",
    ]


def test_flags_reach_into_a_repeat(run):
    passes = [{"repeat": ["peel", PEEL_ABS]}, "idle"]
    assert rounds(run(passes, "--set", "peel.op=Neg")) == [("peel", 3), ("abs", 3), ("idle", 1)]
    assert rounds(run(passes, "--skip", "abs")) == [("peel", 4), ("idle", 1)]
    assert rounds(run(passes, "--skip", "peel")) == [("idle", 1)]
    titles = re.findall("# after (.*)", run(passes, "--print-after", "abs,idle").stderr)
    assert titles == [f"abs (pass 2 of 3, round {number})" for number in (1, 2, 3, 4)] + ["idle (pass 3 of 3)"]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("peel", [("peel", 1)]),
        ("abs", [("peel", 4), ("abs", 4)]),
        ("2", [("peel", 4), ("abs", 4)]),
        ("peel@1", [("peel", 1)]),
        ("peel@3", [("peel", 3), ("abs", 2)]),
        ("2@2", [("peel", 2), ("abs", 2)]),
        ("1@8", [("peel", 4), ("abs", 4)]),
        ("idle@2", [("peel", 4), ("abs", 4), ("idle@2", 1)]),
    ],
)
def test_stop_after(run, word, expected):
    outcome = run([{"repeat": ["peel", PEEL_ABS]}, {"pass": "idle", "id": "idle@2"}, "typed"], "--stop-after", word)
    assert rounds(outcome) == expected
    assert not unsettled(outcome)


def test_stop_after_keeps_an_inner_repeat_whole(run):
    assert rounds(run([{"repeat": [{"repeat": "peel"}, PEEL_ABS, "idle"]}], "--stop-after", "abs")) == [
        ("peel", 4),
        ("abs", 1),
    ]


@pytest.mark.parametrize("word", ["peel@0", "peel@9", "idle@2", "0@1", "peel@" + "9" * 30])
def test_a_round_that_cannot_be_is_refused(run, word):
    run([{"repeat": "peel"}, "idle"], "--stop-after", word).failed(2, word, "count from 1")


def test_the_reports_changes_replay_the_run_one_call_at_a_time(run):
    passes = [{"repeat": [{"repeat": "peel", "max": 2}, "idle", PEEL_ABS]}]
    words = ["{position}@{round}".format(**change) for change in run(passes).report["changes"]]
    assert words == ["1@1", "1@2", "3@1", "1@3", "3@2"]
    assert [len(run(passes, "--stop-after", word).succeeded().graph.node) for word in words] == [5, 4, 3, 2, 1]


def test_a_failure_or_a_crash_in_a_later_round_names_the_pass(run):
    passes = [{"repeat": ["peel", "idle"]}, "typed"]
    outcome = run(passes, "--set", "peel.fail_at=2", "--remarks")
    outcome.failed(1, "peel: it gives up", "peel   failed", "idle   no change")
    assert [entry["rounds"] for entry in outcome.report["passes"]] == [2, 1]
    run(passes, "--set", "peel.crash_at=3").failed(3, "pass 'peel'", "crashed")


@pytest.mark.parametrize(
    ("passes", "valid"),
    [
        ([{"repeat": ["late", "rewrite"]}, "idle"], "repeat [rewrite, late], idle"),
        (["late", {"repeat": ["rewrite", "idle"]}], "repeat [rewrite, idle], late"),
        ([{"repeat": ["idle", "rewrite"]}, "early"], "early, repeat [idle, rewrite]"),
        ([{"repeat": [{"repeat": ["needy", "idle"]}, "typed"]}], "repeat [typed, repeat [needy, idle]]"),
    ],
)
def test_reordering_keeps_a_repeat_together(run, passes, valid):
    run(passes).failed(2, f"a valid order: {valid} ")
    outcome = run({"order": "auto", "passes": passes})
    assert f"their rules: {valid}\n" in outcome.stderr
    assert [name for name, _ in rounds(outcome)] == re.findall(r"\w+", valid.replace("repeat", ""))


def test_a_pass_is_never_moved_into_a_repeat(run):
    run({"order": "auto", "passes": [{"repeat": ["early", "late"]}, "rewrite"]}).failed(2, "a repeat stays together")


def nested(depth, rounds):
    return {"repeat": nested(depth - 1, rounds), "max": rounds} if depth else "idle"


@pytest.mark.parametrize(
    ("entry", "phrase"),
    [
        ({"repeat": "idle", "max": 0}, "passes[0].max: expected a number of rounds from 1 to 65535"),
        ({"repeat": "idle", "max": "8"}, 'found the string "8"'),
        ({"repeat": "idle", "max": 2**62}, "passes[0].max: expected"),
        ({"repeat": "idle", "maks": 2}, "unknown key 'maks' in a repeat; did you mean 'max'"),
        ({"pass": "idle", "repeat": 3}, "passes[0].pass: unknown key 'pass' in a repeat"),
        ({"repeat": 3}, "passes[0].repeat: expected a pass's name or an object, found the number 3"),
        ({"repeats": []}, "did you mean 'repeat'"),
        ({"repeat": ["idle", "idel"]}, "passes[0].repeat[1]: unknown pass 'idel'"),
        ({"repeat": ["idle", "idle"], "max": 32768}, "passes[0].repeat[1]: over all rounds"),
        (nested(16, 65535), "at most 65535 times"),
        (nested(17, 1), "at most 16 deep"),
    ],
)
def test_a_bad_repeat_is_named_with_its_place(run, entry, phrase):
    run([entry]).failed(2, "pipeline.json:1: ", phrase)
