"""What a run of a pass shares with the user: its warnings, and the data files beside the pipelines."""

import pytest

from sdk_support import BUILD

PLUGIN = r"""
#define OH_ABI_LEVEL 2
#include <onnxhost/plugin.h>

static void check(oh_pass *pass)
{
    oh_warn(pass, NULL, "a parameter is %s", "odd");
}

static void run(oh_pass *pass)
{
    for (int round = 0; round < 2; round++)
        OH_FOR_EACH_NODE (pass, node, "Relu")
            oh_warn(pass, node, "%s is 100%% slow", "it\033\\");
}

OH_PLUGIN(.name = "mine", .summary = "Warn", .check = check, .run = run)
"""
MODEL = "g (float[2] x) => (float[2] y) { [first] y = Relu(x) }"


@pytest.fixture
def plugin(build_plugin):
    return build_plugin(PLUGIN, "mine")


def test_warning_is_shown_and_reported_once(host, plugin):
    outcome = host.run(MODEL, ["mine"], "--load", plugin)
    outcome.succeeded()
    of_parameter, of_node = outcome.report["warnings"]
    assert of_parameter == "mine: a parameter is odd"
    assert of_node == "mine: node 'first' (Relu): it\\x1b\\ is 100% slow"
    assert f"onnxhost: warning: {of_parameter}\nonnxhost: warning: {of_node}\n" in outcome.stderr
    assert outcome.report["passes"][0]["remarks"] == []
    assert host.run(MODEL, ["mine"], "--load", plugin, "-q").stderr == ""


FINDER = """
#define OH_ABI_LEVEL 2
#include <onnxhost/plugin.h>

static void find(oh_pass *pass)
{
    const char *names[] = {"rules/mine.rules", "rocm.json", "absent.rules"};
    for (int index = 0; index < 3; index++) {
        const char *path = oh_find_data_file(pass, names[index]);
        oh_warn(pass, NULL, "%s", path ? path : "none");
    }
}

OH_PLUGIN(.name = "find", .summary = "Find", .check = find, .run = find)
"""


def test_data_file_is_found_in_the_first_folder_that_has_it(host, build_plugin, tmp_path):
    for folder in ("second", "third"):
        (tmp_path / folder / "rules").mkdir(parents=True)
        (tmp_path / folder / "rules/mine.rules").touch()
    environment = {"ONNXHOST_PIPELINE_PATH": "first:second:third"}
    outcome = host.run(MODEL, ["find"], "--load", build_plugin(FINDER, "find"), env=environment)
    found = ["second/rules/mine.rules", BUILD / "share/onnxhost/pipelines/rocm.json", "none"]
    assert outcome.report["warnings"] == [f"find: {path}" for path in found]
