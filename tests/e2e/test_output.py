"""The output may be anything that a Unix user would give to cp."""

import json
import os
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import onnx
import pytest

from files import assert_loads_as, limited, names_in, run_into, save_external, snapshot, two_layers
from harness import HOST, op_counts

KEEP = ("--value-info", "keep")
EXCLUDE = ("--passes", "exclude_nodes", "--set", 'exclude_nodes.rules=[{"op": "Add", "after": "Gemm"}]')


@pytest.fixture
def source(tmp_path):
    onnx.save(two_layers(), tmp_path / "in.onnx")
    return tmp_path / "in.onnx"


def test_pipes_on_both_sides(host, source):
    assert host.call(*KEEP, stdin=source.read_bytes()).stdout == source.read_bytes()
    assert host.call(source, *KEEP, "-o", "/dev/stdout").stdout == source.read_bytes()


def test_dev_null_stays_a_device_and_gets_no_side_file(host, source, tmp_path):
    outcome = host.call(source, "-o", "/dev/null", *EXCLUDE)
    outcome.succeeded()
    assert ".quant.json is skipped" in outcome.stderr
    assert stat.S_ISCHR(Path("/dev/null").stat().st_mode)
    assert names_in(tmp_path) == ["in.onnx"]


def test_a_named_pipe_is_written_through(host, source, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with subprocess.Popen(["timeout", "30", "cmp", "fifo", source], cwd=tmp_path) as reader:
        host.call(source, *KEEP, "-o", "fifo").succeeded()
    assert reader.returncode == 0
    assert (tmp_path / "fifo").is_fifo()


@pytest.mark.parametrize("flags", [(), ("-o", "/dev/stdout")])
def test_a_redirection_appends(source, tmp_path, flags):
    (tmp_path / "log").write_bytes(b"before")
    with (tmp_path / "log").open("ab") as log:
        assert run_into(log, source, *KEEP, *flags).returncode == 0
    assert (tmp_path / "log").read_bytes() == b"before" + source.read_bytes()


def test_a_redirection_onto_the_input_is_refused(source):
    before = source.read_bytes()
    with source.open("r+b") as file:
        assert "is the input" in run_into(file, source).stderr
    assert source.read_bytes() == before


@pytest.mark.parametrize("flags", ["", "-o /dev/stdout", "--print", "--dry-run", "--help", "-o /dev/null --report -"])
def test_a_closed_pipe_fails_without_a_word(source, flags):
    reading, writing = os.pipe()
    os.close(reading)
    done = run_into(writing, source, "-q", *flags.split())
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, "")


def test_a_closed_pipe_hides_no_other_error(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    done = run_into(writing, tmp_path / "absent.onnx", "-o", tmp_path / "out.onnx", "--report", "-")
    os.close(writing)
    assert "cannot open" in done.stderr
    assert "pipe" not in done.stderr.replace(str(tmp_path), "")


def test_any_path_to_standard_output_leads_there(host, source, tmp_path):
    (tmp_path / "link").symlink_to("/dev/stdout")
    assert host.call(source, *KEEP, "-o", "link").stdout == source.read_bytes()
    listed = host.call(source, "-o", "out.onnx", *EXCLUDE, "--set", "exclude_nodes.file=link")
    assert b"nodes_to_exclude" in listed.stdout


@pytest.mark.parametrize("number", [3, 4, 9])
def test_a_descriptor_that_the_caller_did_not_open_is_refused(host, source, number):
    outcome = host.call(source, "-o", f"/dev/fd/{number}")
    outcome.failed(1, "Bad file descriptor")
    assert outcome.stdout == b""


def in_namespaces(folder, script):
    """Runs a shell script with mounts and process numbers of its own. `$0` is the host."""
    unshare = ["unshare", "--map-root-user", "--mount", "--pid", "--fork"]
    probe = [*unshare, "mount", "--bind", folder, folder]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True, check=False).returncode:
        pytest.skip("namespaces are not available")
    # LeakSanitizer looks for its threads in /proc, under numbers that mean nothing there.
    environment = os.environ | {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}
    command = [*unshare, "sh", "-ec", script, HOST]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.usefixtures("source")
def test_dev_stderr_in_a_pid_namespace(tmp_path):
    (tmp_path / "log").write_text("before\n")
    done = in_namespaces(tmp_path, '"$0" -q in.onnx -o out.onnx --report /dev/stderr 2>>log')
    first, report = (tmp_path / "log").read_text().split("\n", 1)
    assert (done.returncode, first) == (0, "before")
    assert json.loads(report)["written"][0]["path"] == "out.onnx"


@pytest.mark.usefixtures("source")
def test_a_pipeline_runs_without_proc(tmp_path):
    script = """ln -s "$0" link; "$0" --pipeline rocm in.onnx -o with.onnx
                mount -t tmpfs none /proc; ./link --pipeline rocm in.onnx -o without.onnx"""
    if b"__asan_init" in HOST.read_bytes():
        pytest.skip("AddressSanitizer reads its options from /proc")
    done = in_namespaces(tmp_path, script)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "without.onnx").read_bytes() == (tmp_path / "with.onnx").read_bytes()


MOUNT = "mkdir box; touch box/m.onnx; mount --bind box box; {}; mount --bind real.onnx box/m.onnx\n"


@pytest.mark.parametrize("folder", ["true", "mount -o remount,bind,ro box"])
def test_a_mounted_file_is_overwritten(source, tmp_path, folder):
    onnx.save(two_layers(seed=5, width=256), tmp_path / "real.onnx")
    script = """"$0" in.onnx -o box/m.onnx --value-info keep; cmp in.onnx real.onnx
                "$0" box/m.onnx -o box/m.onnx --passes matmul_gemm"""
    done = in_namespaces(tmp_path, MOUNT.format(folder) + script)
    assert done.returncode == 0, done.stderr
    assert op_counts(onnx.load(tmp_path / "real.onnx"))["Gemm"] == 2
    assert_loads_as(tmp_path / "real.onnx", onnx.load(source))
    assert names_in(tmp_path / "box") == ["m.onnx"]


def test_a_mounted_model_does_not_lose_its_weights_to_the_folder_around_it(source, tmp_path):
    shutil.copy(source, tmp_path / "real.onnx")
    done = in_namespaces(tmp_path, MOUNT.format("true") + '"$0" box/m.onnx -o box/m.onnx --external-data always')
    assert done.returncode == 1
    assert "mount the model's folder" in done.stderr
    assert (tmp_path / "real.onnx").read_bytes() == source.read_bytes()


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("-o new/", "folder"),
        ("in.onnx -o in.onnx/out.onnx", "Not a directory"),
        ("in.onnx --print -o in.onnx/out.txt", "Not a directory"),
        ("in.onnx -o /proc/out.onnx", "cannot write"),
        ("in.onnx -o in.onnx.data", "input's data files"),
        ("in.onnx -o /dev/null", "needs external data"),
        ("in.onnx -o new/out.onnx --external-data reuse", "the input's folder"),
        ("in.onnx --passes exclude_nodes --set exclude_nodes.file=in.onnx", "side file"),
    ],
)
def test_a_dry_run_refuses_the_outputs_that_a_real_one_would(host, tmp_path, flags, phrase):
    save_external(two_layers(), tmp_path / "in.onnx")
    host.call("--dry-run", *flags.split()).failed(1, phrase)
    assert names_in(tmp_path) == ["in.onnx", "in.onnx.data"]


@pytest.mark.parametrize("flags", ["", "--external-data reuse", "-o a/b/out.onnx", "-o in.onnx"])
def test_a_dry_run_touches_nothing(host, tmp_path, flags):
    save_external(two_layers(), tmp_path / "in.onnx")
    before = snapshot(tmp_path)
    outcome = host.call("--dry-run", "in.onnx", *EXCLUDE, *flags.split())
    outcome.succeeded()
    assert "warning" not in outcome.stderr
    assert snapshot(tmp_path) == before


def test_a_file_size_limit_is_an_error_that_keeps_the_old_file(host, source, tmp_path):
    (tmp_path / "out.onnx").write_bytes(b"old")
    before = snapshot(tmp_path)
    host.call(source, "-o", "out.onnx", preexec_fn=limited(FSIZE=100000)).failed(1, "out.onnx", "File too large")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("exists", [False, True])
def test_a_link_is_followed(host, source, tmp_path, exists):
    (tmp_path / "store").mkdir()
    if exists:
        (tmp_path / "store" / "real.onnx").write_bytes(b"old")
    (tmp_path / "link.onnx").symlink_to("store/real.onnx")
    host.call(source, "-o", "link.onnx", "--external-data", "always").succeeded()
    assert (tmp_path / "link.onnx").is_symlink()
    assert names_in(tmp_path / "store") == ["real.onnx"]
    assert_loads_as(tmp_path / "link.onnx", two_layers())


def test_the_model_behind_a_link_is_not_left_with_the_old_data(host, source, tmp_path):
    real = save_external(two_layers(seed=5), tmp_path / "store" / "model.onnx")
    (tmp_path / "model.onnx").symlink_to(real)
    host.call(source, "-o", "model.onnx", "--external-data", "always").succeeded()
    assert_loads_as(tmp_path / "model.onnx", two_layers())
    host.run(real).failed(1, "is missing")


def test_another_file_system(host, source, tmp_path):
    if not os.access("/dev/shm", os.W_OK) or Path("/dev/shm").stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("there is no second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        host.call(source, *KEEP, "-o", Path(folder, "out.onnx")).succeeded()
        assert Path(folder, "out.onnx").read_bytes() == source.read_bytes()


def test_a_new_file_follows_the_umask_and_a_replaced_one_keeps_its_permissions(host, tmp_path):
    def modes():
        return [stat.S_IMODE(path.stat().st_mode) for path in sorted(tmp_path.glob("a/b/*"))]

    save_external(two_layers(), tmp_path / "in.onnx")
    host.call("in.onnx", "-o", "a/b/out.onnx", umask=0o027).succeeded()
    assert modes() == [0o640, 0o640]
    (tmp_path / "a/b/out.onnx").chmod(0o664)
    (tmp_path / "a/b/out.onnx.data").chmod(0o600)
    for source in "in.onnx", "a/b/out.onnx":
        host.call(source, "-o", "a/b/out.onnx").succeeded()
        assert modes() == [0o664, 0o600]


@pytest.mark.parametrize(
    ("output", "phrase"),
    [(".", "folder"), ("new/", "folder"), ("in.onnx/out.onnx", "Not a directory"), ("loop", "symbolic links")],
)
def test_an_impossible_output_changes_nothing(host, source, tmp_path, output, phrase):
    (tmp_path / "loop").symlink_to("loop")
    host.call(source, "-o", output).failed(1, phrase)
    assert names_in(tmp_path) == ["in.onnx", "loop"]


@pytest.mark.parametrize("name", ["in.onnx", "out.onnx"])
def test_a_side_file_cannot_take_a_models_place(host, source, tmp_path, name):
    before = snapshot(tmp_path)
    host.call(source, "-o", "out.onnx", *EXCLUDE, "--set", f"exclude_nodes.file={name}").failed(1, "side file")
    assert snapshot(tmp_path) == before
