"""Pipeline files, parameters and the order of passes."""

import json
import re
from pathlib import Path

import pytest

from harness import PIPELINES, ROOT

MODEL = "g (float[2] x) => (float[2] y) { y = Relu(x) }"


@pytest.fixture
def run(host, build_plugin):
    """Runs a pipeline, which may be a file's text or bytes, with the passes of plugins/declared.c."""
    plugin = build_plugin(Path(__file__).parent / "plugins" / "declared.c", "declared")

    def run(pipeline, *flags):
        if isinstance(pipeline, str | bytes):
            content, pipeline = pipeline, host.folder / "mine.json"
            pipeline.write_bytes(content.encode() if isinstance(content, str) else content)
        return host.run(MODEL, pipeline, "--load", plugin, *flags)

    return run


def ran(outcome, key="pass"):
    outcome.succeeded()
    return [entry[key] for entry in outcome.report["passes"]]


CLEAN = '{\n"passes": [\n{"pass": "typed", "params": {"count": 7, "names": ["é//,]"]}}\n]\n}\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        CLEAN.replace("\n", ' // a "comment\n').replace("7", "/* [\n */ 7"),
        CLEAN.replace("]}}\n]", ",],},}, // last\n],"),
        CLEAN.replace("7", "7.0"),
        CLEAN.replace('["é//,]"]', '"é//,]"'),
    ],
)
def test_files_as_people_save_them(run, content):
    assert ran(run(content), "params") == [{"count": 7, "names": ["é//,]"]}]


@pytest.mark.parametrize(
    ("old", "new", "phrases"),
    [
        ('"count": 7', '"count": 7, "count": 8', [":3:", "duplicate"]),
        ('"typed"', "“typed”", [":3:", "curly quote"]),
        ('"typed"', '"typed”', [":3:", "curly quote"]),
        ('"typed"', "'typed'", [":3:", "single quote"]),
        ("typed", "Typed", [":3: passes[0]:", "case-sensitive", "'typed'"]),
        ("passes", "Passes", [":2:", "case-sensitive"]),
        ('"params"', '\n"parms"', [":4: passes[0].parms:", "did you mean 'params'"]),
        ('"names"', '\n\n"name"', [":5: passes[0].params.name:", "did you mean 'names'"]),
        ("7", "7.5", ["passes[0].params.count: expected an integer"]),
        ("7", '"7"', ['found the string "7"']),
        ('"]}}', '",\n1]}}', [":4: passes[0].params.names[1]: expected a string"]),
        ('"count": 7', '"rules": [{"opp": ""}]', ["unknown field 'opp'", "did you mean 'op'"]),
        ('"passes"', '"version": 2, "passes"', [":2: version:"]),
        ("typed", "\\u001b[2J", ["'\\x1b[2J'"]),
        ("[\n", "[,\n", [":2:", "invalid JSON"]),
        (CLEAN, "", ["empty"]),
        (CLEAN, "{}", ['"passes" is missing']),
        (CLEAN, "[]", ["expected an object"]),
        (CLEAN, CLEAN + "\0", ["neither UTF-8"]),
        (CLEAN, CLEAN + "/* open", [":6:", "comment"]),
    ],
)
def test_a_mistake_is_named_with_its_place(run, old, new, phrases):
    outcome = run(CLEAN.replace(old, new))
    outcome.failed(2, "mine.json", *phrases)
    assert phrases[-1] in outcome.report["error"]


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("flag=true", True),
        ("flag=0", False),
        ("count=-3", -3),
        ("ratio=0.1", 0.1),
        ("word=a,b=[1]", "a,b=[1]"),
        ("file=a/b", "a/b"),
        ("names=", []),
        ("names=1, b", ["1", "b"]),
        ('names=["a,b"]', ["a,b"]),
        ("sizes=batch=1,sequence=16", {"batch": 1, "sequence": 16}),
        ('sizes={"a": 1}', {"a": 1}),
        ('rules={"op": "Add"}', [{"op": "Add", "limit": 4}]),
    ],
)
def test_set_reads_by_the_declared_type(run, setting, value):
    assert ran(run(["typed"], "--set", f"typed.{setting}"), "params") == [{"count": 31, setting.split("=")[0]: value}]


@pytest.mark.parametrize(
    ("setting", "phrase"),
    [
        ("typed.count=many", "expected an integer"),
        ("typed.count=99999999999999999999", "expected an integer"),
        ("typed.sizes=a", "KEY=VALUE"),
        ("typed.sizes=a=1,a=2", "twice"),
        ("typed.cont=1", "did you mean 'count'"),
        ("idle.count=1", "not among the pipeline's passes"),
        ("typed.count+=1", "--set typed.count: += adds to a list or a map"),
        ("typed.+=1", "unknown parameter ''"),
        ("typed.sizes+=a=b", "expected an integer"),
        ("count=1", "PASS.PARAM=VALUE"),
    ],
)
def test_a_bad_set_is_refused(run, setting, phrase):
    run(["typed"], "--set", setting).failed(2, phrase)


def setting_flags(settings):
    return [f"--set=typed.{setting}" for setting in settings.split()]


IN_FILE = {"count": 1, "names": ["a"], "sizes": {"a": 1, "b": 2}}


@pytest.mark.parametrize(
    ("settings", "changed"),
    [
        ("names+=b,c names+=a names+=", {"names": ["a", "b", "c", "a"]}),
        ("names=b names+=c", {"names": ["b", "c"]}),
        ("sizes+=c=3 sizes+=a=4", {"sizes": {"a": 4, "b": 2, "c": 3}}),
        ('rules+={"op":"A"} rules+=[{"limit":1}]', {"rules": [{"op": "A", "limit": 4}, {"limit": 1}]}),
        ("word=a+=b", {"word": "a+=b"}),
        ("count=2 count=2 names=b names=c,b sizes=a=3 sizes=a=3", {"count": 2, "names": ["c", "b"], "sizes": {"a": 3}}),
    ],
)
def test_set_adds_to_a_list_or_a_map_and_says_nothing_while_no_flag_is_undone(run, settings, changed):
    outcome = run([{"pass": "typed", "params": IN_FILE}], *setting_flags(settings))
    assert ran(outcome, "params") == [IN_FILE | changed]
    assert outcome.report["warnings"] == []


@pytest.mark.parametrize(
    ("settings", "changed", "dropped"),
    [
        ("sizes=b=1 sizes=s=16", {"sizes": {"s": 16}}, "typed.sizes: a later --set drops b=1;"),
        ("sizes+=b=1 sizes+=b=3", {"sizes": {"a": 1, "b": 3}}, "drops b=1;"),
        ("names+=b,c names=d names=", {"names": []}, 'drops "b" and 2 more;'),
        ("count=2 count=3", {"count": 3}, "drops 2"),
    ],
)
def test_a_set_that_undoes_another_warns(run, settings, changed, dropped):
    outcome = run([{"pass": "typed", "params": IN_FILE}], *setting_flags(settings))
    assert ran(outcome, "params") == [IN_FILE | changed]
    [warning] = outcome.report["warnings"]
    assert dropped in warning


def test_a_bare_name_means_the_one_run_without_an_id(run):
    passes = [{"pass": "typed", "id": "one"}, "typed", {"pass": "typed", "id": "two"}, "idle"]
    assert [params["count"] for params in ran(run(passes, "--set", "typed.count=2"), "params")[:3]] == [31, 2, 31]
    assert ran(run(passes, "--stop-after", "typed"), "id") == ["one", None]
    assert ran(run(passes, "--skip", "typed")) == ["idle"]
    assert run(passes, "--print-after", "typed").stderr.count("# after") == 3
    run([*passes, "typed"], "--set", "typed.count=2").failed(2, "runs 4 times")


def test_an_included_file_can_gain_runs_without_breaking_its_includer(run, host):
    gained = [{"pass": "typed", "id": "mine"}, {"pass": "typed", "id": "idle"}, "rewrite"]
    (host.folder / "part.json").write_text(json.dumps({"passes": gained}))
    part = {"include": str(host.folder / "part.json")}
    passes = [part, "idle", {"pass": "typed", "id": "mine"}, {"pass": "typed", "id": "rewrite"}]
    assert ran(run(passes, "--skip", "mine,idle,rewrite"), "id") == ["mine", "idle", None]
    assert ran(run([part, part], "--skip", "mine,idle")) == ["rewrite", "rewrite"]
    assert ran(run([part, {"pass": "typed", "id": "own"}], "--set", "typed.count=1"), "params")[3] == {"count": 1}
    run([part, part], "--set", "mine.count=1").failed(2, "2 runs have the id 'mine'")
    run(["idle", {"pass": "typed", "id": "idle"}]).failed(2, "the name of another pass")


def test_flags_name_one_of_several_runs_by_its_id(run):
    passes = [{"pass": "typed", "id": "one"}, "idle", {"pass": "typed", "id": "two"}]
    assert ran(run(passes, "--set", "two.count=2"), "params") == [{"count": 31}, {}, {"count": 2}]
    assert ran(run(passes, "--skip", "one"), "id") == [None, "two"]
    assert ran(run(passes, "--skip", "typed")) == ["idle"]
    assert ran(run(passes, "--stop-after", "idle")) == ran(run(passes, "--stop-after", "2")) == ["typed", "idle"]
    run(passes, "--set", "typed.count=2").failed(2, "runs 2 times", "one, two")
    run(passes, "--stop-after", "4").failed(2, "only 3")
    run([passes[0], passes[0]]).failed(2, "two runs have the id 'one'")


def test_paths_are_relative_to_the_file_that_has_them(run, host):
    (host.folder / "sub").mkdir()
    (host.folder / "sub/part.json").write_text('{"passes": [{"pass": "typed", "params": {"file": "f"}}]}')
    outcome = run('{"passes": ["idle", {"include": "sub/part.json"}]}')
    assert ran(outcome, "params")[1]["file"] == str(host.folder / "sub/f")
    (host.folder / "sub/io.json").write_text(json.dumps({"passes": [], "input": str(outcome.output), "output": "o"}))
    host.call("--pipeline", "sub/io.json").succeeded()
    assert (host.folder / "sub/o").read_bytes() == outcome.output.read_bytes()


@pytest.mark.parametrize(("files", "copies", "phrase"), [(20, 1, "16 deep"), (12, 2, "256 includes")])
def test_includes_are_limited(run, host, files, copies, phrase):
    for index in range(files + 1):
        passes = [{"include": f"{index + 1}.json"}] * copies if index < files else []
        (host.folder / f"{index}.json").write_text(json.dumps({"passes": passes}))
    run(host.folder / "0.json").failed(2, phrase)


def test_other_limits_and_a_cycle_of_includes(run):
    run('{"passes": [{"include": "./mine.json"}]}').failed(2, "mine.json:1: passes[0]:", "cycle")
    run(["idle"] * 1001).failed(2, "at most 1000 passes")
    run(" " * (17 << 20)).failed(2, "16 MiB")


@pytest.mark.parametrize("passes", ["late rewrite late", "early rewrite early", "late late_too", "rewrite hungry"])
def test_valid_orders(run, passes):
    assert ran(run(passes.split())) == passes.split()


@pytest.mark.parametrize(
    ("passes", "rule", "valid"),
    [
        ("late idle rewrite", "as 'rewrite' does\n  (it would be stale)", "rewrite late idle"),
        ("rewrite late rewrite", "after every pass that rewrites nodes", "rewrite rewrite late"),
        ("rewrite idle early", "must run before 'rewrite'", "early rewrite idle"),
        ("needy needy needy idle typed", "requires an earlier run of 'typed'", "typed needy needy needy idle"),
        ("hungry rewrite", "a pass that rewrites nodes", "rewrite hungry"),
    ],
)
def test_a_broken_rule_gives_a_valid_order_which_auto_takes(run, passes, rule, valid):
    run(passes.split()).failed(2, rule, "a valid order: " + ", ".join(valid.split()))
    outcome = run({"order": "auto", "passes": passes.split()})
    assert ran(outcome) == valid.split()
    assert "reordered" in outcome.stderr


def test_rules_that_no_order_meets(run):
    run({"order": "auto", "passes": ["early", "rewrite", "torn"]}).failed(2, "no order is valid")
    run(["typed", "needy"], "--skip", "typed").failed(2, "requires an earlier run of 'typed'", "has none")


def test_the_schema_has_the_keys_that_the_host_takes(run):
    schema = json.loads((PIPELINES / "schema/pipeline.schema.json").read_text())
    manual = (ROOT / "docs/pipeline-file.md").read_text()
    stranger = {"z" * 30: 0}
    for pipeline, properties in [
        (stranger, schema["properties"]),
        ([stranger], [*schema["$defs"]["run"]["properties"], "include", "repeat"]),
        ([{"repeat": []} | stranger], schema["$defs"]["repeat"]["properties"]),
        ([{"include": "x"} | stranger], schema["$defs"]["include"]["properties"]),
    ]:
        keys = re.search("the choices are: (.*)", run(pipeline).stderr)[1].split(", ")
        assert set(keys) == set(properties)
        assert all(f"`{key}`" in manual for key in keys)
