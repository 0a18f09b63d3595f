"""The driver of the text tests: each of its checks can fail, and a malformed test is refused."""

import re

import pytest

from harness import HOST
from onnxhost.text_tests import TextTestError, Tools, main, read_cases, run_case

MODEL = """
<ir_version: 8, opset_import: ["": 13]>
g (float[n,4] x) => (y) <float[4] w = {}> { a = Identity (x)  sum = Add (a, w)  y = Relu (sum) }
"""

# Each pass breaks one of the promises that the driver checks unasked.
SPOILERS = """
#include <onnxhost/plugin.h>

static void subtract(oh_pass *pass)
{
    OH_FOR_EACH_NODE(pass, node, "Add")
        oh_set_operator(pass, node, "", "Sub", NULL);
}

static void misspell(oh_pass *pass)
{
    OH_FOR_EACH_NODE(pass, node, "Identity") {
        if (!oh_has_attribute(pass, node, "alhpa"))
            oh_set_int(pass, node, "alhpa", 1);
    }
}

static void swap(oh_pass *pass)
{
    OH_FOR_EACH_NODE(pass, node, "Add") {
        oh_value first = oh_input(pass, node, 0);
        oh_set_input(pass, node, 0, oh_input(pass, node, 1));
        oh_set_input(pass, node, 1, first);
    }
}

OH_PLUGIN(.name = "spoil", .summary = "Spoil the model", .effects = OH_REWRITES_NODES, .run = SPOILER)
"""


@pytest.fixture
def run(tmp_path):
    def run_file(*lines, model=MODEL):
        path = tmp_path / "case.onnxtxt"
        path.write_text("".join(f"# {line}\n" for line in lines) + model)
        for case in read_cases(path):
            run_case(case, Tools(HOST))

    return run_file


def fails(message):
    return pytest.raises(TextTestError, match=re.escape(message))


def test_what_is_true_passes(run):
    run(
        "Prose, such as this about ONNX: it is no directive.",
        "CHECK: g ({{float(16)?}}[n,4] x)",
        "RUN: --passes cleanup",
        "CHECK: [[s]] = Add (x,   w)",
        "CHECK: y = Relu ([[s]])",
        "CHECK-NOT: Relu",
        "OPS: Add Relu",
        "SAYS: applied Identity",
        "SAYS-NOT: skipped",
        "FEED: n=0",
        "FEED: x=[[1,2,3,4]]",
        "FEED: x=5x4",
        """RUN: --passes exclude_nodes --set 'exclude_nodes.rules=[{"op": "Add"}]'""",
        "REPLACE: sum = => [plus] sum =",
        "REPLACE: float => float16",
        "UNCHANGED",
        "CHECK-NOT: Sub",
        'RESULT: nodes_to_exclude = ["plus"]',
    )


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["CHECK: y = Add"], "case.onnxtxt:2: CHECK: y = Add\nnot found"),
        (["CHECK: um = Add"], "not found"),
        (["CHECK: Relu", "CHECK: Add"], "not found from line"),
        (["CHECK: [[a]] = Add", "CHECK: [[a]] = Relu"], "not found"),
        (["CHECK: Add ([[a]], [[a]])"], "not found"),
        (["CHECK: Relu", "CHECK-NOT: Add"], "found on line"),
        (["OPS: Add"], "the operators are: Add Relu"),
        (["UNCHANGED"], "edited by cleanup"),
        (["SAYS: skipped"], "not found"),
        (["SAYS-NOT: applied"], "found on line"),
        (["RESULT: answer = 42"], "the results are: {}"),
        (["EXIT: 1", "SAYS: error"], "exit code 0, expected 1"),
        (["OPS: Add Relu", "REPLACE: Sub => Mul"], "no such text"),
        (["OPS: Add Relu", "FEED: m=1"], "no input or dimension called m"),
        (["OPS: Add Relu", "FEED: n=1", "FEED: x=2x5"], "the model as written does not run"),
    ],
)
def test_what_is_false_fails(run, lines, message):
    with fails(message):
        run("RUN: --passes cleanup", *lines)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["CHECK: Add"], "no '# RUN:'"),
        (["RUN: -q", "OPS: Identity Add Relu", "RUN: -v", "FEED: n=1"], "case.onnxtxt:3: RUN: -v\nnothing is checked"),
        (["RUN: -q", "CHEK: Add"], "no such directive"),
        (["RUN: -q", "check: Add"], "no such directive"),
        (["RUN: -q", "CHECK Add"], "starts with '# CHECK:'"),
        (["RUN: -q", "CHECK:"], "does not have the form"),
        (["RUN: -q", "UNCHANGED", "SKIP: outputs"], "does not have the form"),
        (["RUN: -q", "UNCHANGED", "SKIP: output (a reason)"], "does not have the form"),
        (["RUN: -q", "EXIT: 1"], "needs a SAYS"),
        (["RUN: -q", "EXIT: 1", "SAYS: error", "CHECK: Add"], "no result to check"),
    ],
)
def test_a_malformed_test_is_refused(run, lines, message):
    with fails(message):
        run(*lines)


def test_a_directive_behind_a_node_is_not_ignored(run):
    with fails("a line of its own"):
        run("RUN: -q", "UNCHANGED", model=MODEL.replace("sum) }", "sum) }  # CHECK: Sub"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["."], "no .onnxtxt file"), (["absent"], "no such file"), (["--custom-ops", __file__, "."], "not a library")],
)
def test_the_command_refuses_what_it_cannot_run(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["onnxhost-test", "--host", str(HOST), *arguments])
    with pytest.raises(SystemExit, match="2"):
        main()
    assert message in capsys.readouterr().err


def test_a_failure_must_be_expected(run):
    run("RUN: --passes absent", "EXIT: 2", "SAYS: 'absent'")
    with fails("exit code 2, expected 0"):
        run("RUN: --passes absent", "SAYS: 'absent'")


@pytest.mark.parametrize(
    ("spoiler", "skip", "message"),
    [
        ("subtract", "outputs", "the outputs differ"),
        ("misspell", "validity, outputs", "the result is not valid"),
        ("swap", "rerun", "a second run changes the result"),
    ],
)
def test_a_spoiled_result_fails_unless_that_check_is_skipped(run, build_plugin, spoiler, skip, message):
    lines = [f"RUN: --load {build_plugin(SPOILERS, 'spoil', f'-DSPOILER={spoiler}')} --passes spoil", "CHECK: Relu"]
    with fails(message):
        run(*lines)
    run(*lines, f"SKIP: {skip} (it is spoiled on purpose)")


def test_a_tolerance_is_relative_to_the_largest_element(run, build_plugin):
    lines = [f"RUN: --load {build_plugin(SPOILERS, 'spoil', '-DSPOILER=subtract')} --passes spoil", "CHECK: Sub"]
    lines += ["REPLACE: {} => {1, 1, 1, 1}", "FEED: x=[[99,0,0,0]]"]
    run(*lines, "TOLERANCE: 0.03")
    with fails("the outputs differ"):
        run(*lines, "TOLERANCE: 0.01")
