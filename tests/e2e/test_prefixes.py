"""The search for vendors' packages under other prefixes than the host's."""

import shutil

import pytest

from harness import PIPELINES, PLUGIN_DIR, op_counts, parse, weight

PLUGIN = """#include <onnxhost/plugin.h>
static void run(oh_pass *pass) { (void)pass; }
OH_PLUGIN(.name = "planted", .run = run)
"""
CRASHING = PLUGIN + "__attribute__((constructor)) static void crash(void) { __builtin_trap(); }"


@pytest.fixture
def other(host, build_plugin):
    """A prefix with the pass `planted` and the pipeline `planted`."""
    prefix = host.folder / "other"
    for folder in ("bin", "tools", "lib/onnxhost", "share/onnxhost/pipelines"):
        (prefix / folder).mkdir(parents=True)
    prefix.chmod(0o755)
    shutil.copy(build_plugin(PLUGIN, "planted"), prefix / "lib/onnxhost")
    (prefix / "share/onnxhost/pipelines/planted.json").write_text('{"passes": []}')
    return prefix


def is_found(host, folder, **variables):
    variables = {"ONNXHOST_PREFIX_PATH": None, "PATH": None, "HOME": None} | variables
    codes = {
        host.call(flag, "planted", "--dry-run", env=variables, cwd=folder).code for flag in ("--passes", "--pipeline")
    }
    assert codes in ({0}, {2})
    return codes == {0}


@pytest.mark.parametrize("tail", ["bin", "bin/", "tools/../bin/."])
def test_the_parent_of_a_bin_on_the_path_is_searched(host, other, tail):
    assert is_found(host, host.folder, PATH=f"/absent::{other}/{tail}")


@pytest.mark.parametrize("folder", [".", "bin", "tools"])
def test_the_working_directory_and_its_parent_are_not(host, other, folder):
    (other / ".local").symlink_to(".")
    assert not is_found(host, other / folder, PATH=f":.:..:bin:../bin:{other}/tools:{other}:", HOME=".")


def test_a_prefix_that_everyone_may_write_to_is_not(host, other):
    other.chmod(0o1777)
    assert not is_found(host, host.folder, PATH=f"{other}/bin")


def test_the_variable_replaces_the_usual_prefixes(host, other):
    assert not is_found(host, host.folder, PATH=f"{other}/bin", ONNXHOST_PREFIX_PATH="")
    assert is_found(host, host.folder, ONNXHOST_PREFIX_PATH=f":absent:{other}")


def test_another_installation_hides_nothing_of_the_hosts(host, other):
    for ours, theirs in [(PLUGIN_DIR, "lib/onnxhost"), (PIPELINES, "share/onnxhost/pipelines")]:
        for path in filter(lambda path: path.is_file(), ours.rglob("*")):
            copy = other / theirs / path.relative_to(ours)
            copy.parent.mkdir(exist_ok=True)
            copy.write_text("of another version")
    model = parse(
        """<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>
        g (float[2,4] x) => (float[2,3] y) { y = MatMul(x, w) }""",
        w=weight(4, 3),
    )
    variables = {"ONNXHOST_PREFIX_PATH": str(other)}
    outcome = host.run(model, "rocm", env=variables)
    assert op_counts(outcome.succeeded()) == {"Gemm": 1}
    assert outcome.report["warnings"] == []
    assert host.call("--list-passes", env=variables).stderr == ""


def test_a_mistyped_pass_runs_no_installed_plugin(host, other, build_plugin):
    folder = other / "lib/onnxhost"
    library = build_plugin(CRASHING, "planted").read_bytes()
    (folder / "planted.so").write_bytes(library)
    (folder / "cut_short.so").write_bytes(library[:-100])
    (folder / "empty.so").touch()
    (folder / "dangling.so").symlink_to("absent")
    variables = {"ONNXHOST_PREFIX_PATH": str(other)}
    host.call("--passes", "plantde", "--dry-run", env=variables).failed(2, "did you mean 'planted'")
    host.call("--passes", "planted", "--dry-run", env=variables).failed(3, "planted.so misbehaved while loading")
