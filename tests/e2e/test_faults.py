"""A fault at each call to the system in turn, through faults.c."""

import itertools
import os
import pty
import shutil
import subprocess
from pathlib import Path

import onnx
import pytest

from files import assert_loads_as, names_in, run_into, save_external, snapshot, two_layers

PASSES = ("--passes", "matmul_gemm,exclude_nodes", "--set", 'exclude_nodes.rules=[{"op": "Add", "after": "Gemm"}]')
OUTPUTS = {"new": "a/b/out.onnx", "replacing": "old.onnx", "in place": "in.onnx", "inline in place": "inline.onnx"}


@pytest.fixture
def fault(build_plugin, tmp_path):
    """fault(kind, at) gives the environment for one fault."""
    library = build_plugin(Path(__file__).with_name("faults.c"), "faults", "-ldl")

    def environment(kind, at, **more):
        return {
            "LD_PRELOAD": str(library),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0:detect_leaks=0",
            "FAULT_KIND": kind,
            "FAULT_AT": str(at),
            "FAULT_MARK": str(tmp_path / "struck"),
        } | {f"FAULT_{name.upper()}": str(value) for name, value in more.items()}

    return environment


@pytest.fixture
def pristine(tmp_path):
    folder = tmp_path / "pristine"
    save_external(two_layers(), folder / "in.onnx")
    save_external(two_layers(seed=7), folder / "old.onnx")
    (folder / "old.onnx.quant.json").write_text("{}")
    onnx.save(two_layers(), folder / "inline.onnx")
    return folder


def model_at(path):
    return onnx.load(path) if path.exists() else None


@pytest.mark.parametrize(
    ("scenario", "kind", "mount"),
    [
        *itertools.product(OUTPUTS, ["error", "kill"], [""]),
        ("replacing", "full", ""),
        ("replacing", "crash", ""),
        ("in place", "interrupt", ""),
        ("in place", "error", "plain"),
        ("new", "crash", "plain"),
        ("new", "interrupt", "plain"),
        ("replacing", "error", "plain copying"),
        ("in place", "error", "plain copying"),
        ("in place", "crash", "plain copying"),
        ("replacing", "error", "linkless"),
        ("replacing", "error", "plain renameless"),
        ("inline in place", "crash", "linkless renameless"),
        ("inline in place", "error", "bound"),
        ("replacing", "crash", "bound"),
    ],
)
def test_a_fault_at_each_call_leaves_the_old_files_or_the_new(host, tmp_path, fault, pristine, scenario, kind, mount):
    work, output = tmp_path / "work", OUTPUTS[scenario]
    source = output if "in place" in scenario else "in.onnx"

    def attempt(environment):
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(pristine, work)
        return host.call(source, "-o", output, *PASSES, cwd=work, env=environment)

    attempt({}).succeeded()
    before, after = snapshot(pristine), snapshot(work)
    whole_models = [model_at(pristine / output), model_at(work / output)]
    failures = 0
    for at in itertools.count(1):
        outcome = attempt(fault(kind, at, mount=mount))
        if not (tmp_path / "struck").exists():
            break
        (tmp_path / "struck").rmdir()
        failures += outcome.code != 0
        if outcome.code == 0 and "old.onnx.data is kept" in outcome.stderr:
            assert "cannot be examined" in outcome.stderr, f"call {at}"
            assert snapshot(work)["old.onnx.data"] == before["old.onnx.data"], f"call {at}"
            assert model_at(work / output) == whole_models[1], f"call {at}"
        elif outcome.code == 0:
            kept = {"in.onnx.data": before["in.onnx.data"]} if "in.onnx.data is kept" in outcome.stderr else {}
            assert snapshot(work) == after | kept, f"call {at}"
        elif kind in ("error", "full"):
            assert "error" in outcome.stderr, f"call {at}"
            assert snapshot(work) == before, f"call {at}: {outcome.stderr}"
        elif outcome.code != -9:
            assert snapshot(work) in (before, after), f"call {at}: {outcome.stderr}"
        else:
            # With no process left to tidy up, an earlier result may have been moved aside already.
            found = model_at(work / output)
            assert found in whole_models or (found is None and scenario == "replacing"), f"call {at}"
    assert failures >= 5
    outcome.succeeded()
    assert snapshot(work) == after


@pytest.mark.parametrize("mount", ["plain copying", "linkless", "plain renameless", "bound", "direct"])
def test_each_run_replaces_the_last_on_an_odd_file_system(host, tmp_path, fault, mount):
    for seed, source in (0, "in.onnx"), (3, "in.onnx"), (3, "out/m.onnx"):
        onnx.save(two_layers(seed), tmp_path / "in.onnx")
        flags = ["-o", "out/m.onnx", "--external-data", "always", "--report", "out/report.json", *PASSES]
        host.call(source, *flags, env=fault("", 0, mount=mount)).succeeded()
        assert_loads_as(tmp_path / "out/m.onnx", two_layers(seed))
        assert len(names_in(tmp_path / "out")) == 4


@pytest.mark.parametrize("name", ["kept.onnx", "kept.onnx.bak"])
def test_a_model_that_cannot_be_examined_keeps_its_data(host, tmp_path, fault, name):
    save_external(two_layers(), tmp_path / "out.onnx").rename(tmp_path / name)
    flags = ["-o", "out.onnx", "--external-data", "always"]
    environment = fault("", 0, mount="opaque", file=name)
    outcome = host.call(*flags, stdin=two_layers(5).SerializeToString(), env=environment)
    assert f"out.onnx.data is kept, since {tmp_path / name} cannot be examined" in outcome.stderr
    assert_loads_as(tmp_path / "out.onnx", two_layers(5))
    assert_loads_as((tmp_path / name).rename(tmp_path / "back.onnx"), two_layers())


@pytest.mark.parametrize(
    ("name", "call"),
    [("inline.onnx", "open"), ("inline.onnx", "write"), ("in.onnx.data", "open"), ("in.onnx.data", "copy_file_range")],
)
def test_an_input_that_shrinks_is_an_error(host, tmp_path, fault, pristine, name, call):
    whole, source, refusals = (pristine / name).read_bytes(), pristine / name.removesuffix(".data"), 0
    expected = host.run(source, ["matmul_gemm"]).succeeded()
    for at in range(1, 5):
        (pristine / name).write_bytes(whole)
        environment = fault("shrink", at, call=call, file=pristine / name)
        outcome = host.run(source, ["matmul_gemm"], env=environment)
        if outcome.code == 0:
            assert outcome.model == expected
        else:
            outcome.failed(1, name)
            refusals += "shrank" in outcome.stderr
    assert refusals


@pytest.mark.parametrize("kind", ["error", "crash"])
def test_a_redirected_output_is_cut_back(fault, pristine, kind):
    output = pristine / "out.onnx"
    output.write_bytes(b"before")
    with output.open("ab") as file:
        done = run_into(file, pristine / "inline.onnx", env=os.environ | fault(kind, 3, call="write"))
    assert done.returncode != 0
    assert output.read_bytes() == b"before"


def test_a_slow_write_shows_progress_on_a_terminal(host, fault, pristine):
    ours, theirs = pty.openpty()
    command = [host.path, pristine / "in.onnx", "-o", pristine / "out.onnx"]
    environment = os.environ | {"TERM": "xterm"} | fault("slow", 1, call="copy_file_range")
    subprocess.run(command, stderr=theirs, env=environment, check=True)
    shown = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert b"writing [####" in shown
    assert b"\r\x1b[K" in shown
