"""What an output may replace: its own earlier result, but no input, no other output and no file of another kind."""

import json
import os
import shutil

import onnx
import pytest

from files import assert_loads_as, names_in, run_into, save_external, snapshot, two_layers
from harness import PLUGIN_DIR

# It writes its `text` to `to`, and has paths to read in each form that a parameter can take.
PLUGIN = """
#include <onnxhost/plugin.h>
#include <string.h>
static void run(oh_pass *pass)
{
    const char *text = oh_param_string(pass, "text");
    if (oh_param(pass, "to"))
        oh_side_file(pass, oh_param_string(pass, "to"), NULL, text, strlen(text));
}
static const oh_param_info fields[] = {{"from", OH_PARAM_PATH}};
static const oh_param_info params[] = {
    {"to", OH_PARAM_PATH}, {"text", OH_PARAM_STRING, "\\"new\\""}, {"tables", OH_PARAM_PATH | OH_PARAM_LIST},
    {"records", OH_PARAM_RECORD | OH_PARAM_LIST, .fields = OH_LIST(fields)}};
OH_PLUGIN(.name = "scribe", .params = OH_LIST(params), .run = run)
"""
RUN = ("--pipeline", "./main.json", "in.onnx")
WRITERS = {
    "model": (1, "-o {}"),
    "side file": (1, "-o out.onnx --set scribe.to={}"),
    "report": (2, "-o out.onnx --report {}"),
    "text": (2, "--print -o {}"),
}
INPUTS = ["in.onnx", "in.onnx.data", "main.json", "part.json", "scribe.so", "table.txt", "link.txt", "record.onnx"]
OTHERS = {
    "other.pb": "model",
    "other.onnx.data": None,
    "weights.onnx": None,
    "wordy.bin": None,
    "other.so": None,
    "other.json": None,
    "other.rules": None,
    "other.onnxtxt": "text",
    "old_report": "report",
    "old_list": "side file",
}
EXCLUDE = ("--passes", "exclude_nodes", "--set", 'exclude_nodes.rules=[{"op": "Add"}]')


@pytest.fixture
def folder(tmp_path, build_plugin):
    save_external(two_layers(width=32), tmp_path / "in.onnx")
    shutil.copy(build_plugin(PLUGIN, "scribe"), tmp_path)
    params = {"tables": ["table.txt"], "records": [{"from": "record.onnx"}]}
    main = {"plugins": ["./scribe.so"], "passes": [{"include": "part.json"}, {"pass": "scribe", "params": params}]}
    (tmp_path / "main.json").write_text(json.dumps(main))
    (tmp_path / "part.json").write_text('{"passes": []}')
    (tmp_path / "table.txt").write_text("1 2 3")
    (tmp_path / "link.txt").symlink_to("table.txt")
    onnx.save(two_layers(width=2), tmp_path / "record.onnx")
    return tmp_path


def assert_refused(host, writer, name):
    code, flags = WRITERS[writer]
    before = snapshot(host.folder)
    host.call(*RUN, *flags.format(name).split()).failed(code, "would replace")
    assert snapshot(host.folder) == before, name


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("writer", WRITERS)
def test_no_output_replaces_an_input(host, writer):
    for name in INPUTS:
        if (writer, name) != ("model", "in.onnx"):
            assert_refused(host, writer, name)


@pytest.mark.parametrize("writer", WRITERS)
def test_an_output_replaces_only_its_own_kind(host, folder, writer):
    host.call(*RUN, "-o", "other.pb", "--report", "old_report", "--set", "scribe.to=old_list").succeeded()
    host.call("in.onnx", "--print", "-o", "other.onnxtxt").succeeded()
    save_external(two_layers(width=32), folder / "other.onnx")
    save_external(two_layers(width=32), folder / "oddly_stored.onnx", "weights.onnx")
    save_external(two_layers(width=32), folder / "wordy.onnx", "wordy.bin")
    (folder / "wordy.bin").write_bytes(b"text" * 2 * 32 * 32)
    shutil.copy(PLUGIN_DIR / "exclude_nodes.so", folder / "other.so")
    (folder / "other.json").write_text('\ufeff// Mine.\r\n{"passes": []}')
    (folder / "other.rules").write_text("rule same(any x) { y = Identity(x) } => { y = x }")
    for name, kind in OTHERS.items():
        if kind == writer:
            host.call(*RUN, *WRITERS[writer][1].format(name).split()).succeeded()
        elif (writer, name) != ("model", "other.onnxtxt") and (name != "old_list" or has_marks(folder)):
            assert_refused(host, writer, name)


def has_marks(folder):
    try:
        os.setxattr(folder, "user.probe", b"1")
    except OSError:
        return False
    return True


@pytest.mark.parametrize("writer", WRITERS)
def test_an_empty_file_and_an_earlier_result_give_way(host, folder, writer):
    (folder / "result").touch()
    for _ in range(2):
        host.call(*RUN, *WRITERS[writer][1].format("result").split()).succeeded()
        assert (folder / "result").stat().st_size


@pytest.mark.parametrize("writer", ["report", "text"])
def test_text_replaces_an_old_log_but_no_source_or_list(host, folder, writer):
    kept = {"notes.md": "# Notes", "export.py": "import torch", "labels.json": '[\n "cat"]', "sizes.json": "[1]"}
    for name, text in kept.items():
        (folder / name).write_text(text)
        assert_refused(host, writer, name)
    for name in "run.log", "result.json", "scratch":
        (folder / name).write_text("[12:00] started")
        host.call(*RUN, *WRITERS[writer][1].format(name).split()).succeeded()
        assert "started" not in (folder / name).read_text()[:20]


def test_a_model_replaces_a_failed_download_but_no_notes(host, folder):
    for name in "out.onnx", "notes":
        (folder / name).write_text("<html>")
    host.call("in.onnx", "-o", "out.onnx").succeeded()
    assert_refused(host, "model", "notes")


@pytest.mark.parametrize(
    "flags", ["--set scribe.tables=table.txt,b --unknown", "--set scribe.tables=table.txt --skip x"]
)
def test_the_report_of_an_early_failure_spares_what_the_run_was_to_read(host, folder, flags):
    for name in "table.txt", "main.json", "in.onnx.data":
        before = snapshot(folder)
        host.call(*RUN, "--report", name, *flags.split()).failed(2, "would replace")
        assert snapshot(folder) == before


@pytest.mark.parametrize("name", ["out.onnx", "out.onnx.data", "./new/../out.onnx.data"])
def test_a_side_file_replaces_no_other_output(host, folder, name):
    assert_refused(host, "side file", name)
    assert not (folder / "out.onnx").exists()


@pytest.mark.parametrize("flags", ["--report {}", "--print --report {}", "-o {} --report -"])
def test_no_output_replaces_the_file_that_takes_standard_output(tmp_path, flags):
    onnx.save(two_layers(width=2), tmp_path / "in.onnx")
    with (tmp_path / "out").open("wb") as file:
        done = run_into(file, tmp_path / "in.onnx", *flags.format(tmp_path / "out").split())
        assert os.fstat(file.fileno()).st_nlink == 1
    assert done.returncode != 0
    assert "would replace" in done.stderr


@pytest.mark.parametrize("occupant", ["model", "parameter", "link"])
def test_the_data_file_makes_way(host, folder, occupant):
    data, flags = folder / "out.onnx.data", []
    if occupant == "model":
        onnx.save(two_layers(width=2), data)
    elif occupant == "parameter":
        data.write_bytes(bytes(8))
        flags = ["--set", "scribe.tables=out.onnx.data"]
    else:
        save_external(two_layers(width=32), folder / "other.onnx", data.name)
        data.symlink_to(data.rename(folder / "blob"))
    before = snapshot(folder)
    host.call(*RUN, "-o", "out.onnx", *flags).succeeded()
    assert before.items() <= snapshot(folder).items()
    assert_loads_as(folder / "out.onnx", two_layers(width=32))


@pytest.mark.parametrize("kept", ["kept.onnx", "kept.onnxtxt"])
def test_a_hard_link_or_a_text_of_the_old_result_keeps_its_data(host, folder, kept):
    save_external(two_layers(seed=5, width=32), folder / "out.onnx")
    if kept == "kept.onnx":
        (folder / kept).hardlink_to(folder / "out.onnx")
    else:
        (folder / kept).write_text(onnx.printer.to_text(onnx.load(folder / "out.onnx", load_external_data=False)))
    data = (folder / "out.onnx.data").read_bytes()
    assert kept in host.call("in.onnx", "-o", "out.onnx").stderr
    assert (folder / "out.onnx.data").read_bytes() == data
    assert_loads_as(folder / "out.onnx", two_layers(width=32))


@pytest.fixture
def listed(host, tmp_path):
    """The side file of an earlier result, out.onnx."""
    onnx.save(two_layers(width=2), tmp_path / "in.onnx")
    for _ in range(2):
        assert "warning" not in host.call("in.onnx", "-o", "out.onnx", *EXCLUDE, "--report", "out.onnx.json").stderr
    return tmp_path / "out.onnx.quant.json"


def test_a_side_file_goes_with_the_model_that_it_was_written_for(host, tmp_path, listed):
    if not has_marks(tmp_path):
        pytest.skip("the file system has no extended attributes")
    shutil.copy2(listed, f"{listed}.bak")
    host.call("in.onnx", "-o", "out.onnx", "--dry-run").succeeded()
    host.call("in.onnx", "-o", "out.onnx", "--passes", "add_outputs", "--set", "add_outputs.names=absent").failed(1)
    assert listed.exists()
    assert "out.onnx.quant.json is removed" in host.call("in.onnx", "-o", "out.onnx").stderr
    assert names_in(tmp_path) == ["in.onnx", "out.onnx", "out.onnx.json", "out.onnx.quant.json.bak"]


def test_the_users_own_files_beside_a_replaced_model_draw_no_warning(host, tmp_path, listed):
    for suffix, text in {".json": '{"rate": 22050}', ".log": "done", ".sha256": "0" * 64, ".dvc": "outs:"}.items():
        (tmp_path / f"out.onnx{suffix}").write_text(text)
    outcome = host.call("in.onnx", "-o", "out.onnx", *EXCLUDE)
    outcome.succeeded()
    assert "warning" not in outcome.stderr
    assert listed.exists()


@pytest.mark.parametrize("doubt", ["edited", "unmarked", "in place"])
def test_a_side_file_that_may_still_be_wanted_stays_with_a_warning(host, listed, doubt):
    text = listed.read_text() + " " * (doubt == "edited")
    if doubt == "unmarked":
        listed.unlink()
    listed.write_text(text)
    outcome = host.call("out.onnx" if doubt == "in place" else "in.onnx", "-o", "out.onnx")
    assert "out.onnx.quant.json is older than the new out.onnx" in outcome.stderr
    assert listed.read_text() == text
