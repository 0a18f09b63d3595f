"""ONNXHOST_PIPELINE_PATH."""

import json
import re

import pytest


@pytest.fixture
def call(host):
    """Runs the host with the folders `first` and `second` on the path; `files` maps a path to its passes."""

    def call(files, *flags):
        for path, passes in files.items():
            (host.folder / path).parent.mkdir(exist_ok=True)
            (host.folder / path).write_text(json.dumps({"description": f"in {path}", "passes": passes}))
        return host.call(*flags, env={"ONNXHOST_PIPELINE_PATH": ":absent:first::second/"})

    return call


def plan(outcome):
    outcome.succeeded()
    return re.findall(r"^ +\d+\. (\w+)", outcome.stdout.decode(), re.MULTILINE)


def test_the_first_folder_that_has_a_name_wins_and_the_working_directory_is_none(call):
    files = {"first/rocm.json": ["cleanup"], "second/rocm.json": ["set_shapes"], "rocm.json": ["add_outputs"]}
    assert plan(call(files, "--pipeline", "rocm", "--dry-run")) == ["cleanup"]
    assert "set_shapes" in plan(call({"common.json": []}, "--pipeline", "common", "--dry-run"))


def test_an_include_is_searched_for_but_a_bundled_pipeline_keeps_its_own(call):
    bundled = plan(call({}, "--pipeline", "rocm", "--dry-run"))
    files = {"second/common.json": ["cleanup"], "mine.json": [{"include": "common"}]}
    assert plan(call(files, "--pipeline", "mine.json", "--dry-run")) == ["cleanup"]
    assert plan(call(files, "--pipeline", "rocm", "--dry-run")) == bundled


def test_a_pipeline_extends_the_one_that_it_hides(call):
    bundled = plan(call({}, "--pipeline", "common", "--dry-run"))
    files = {
        "first/common.json": [{"include": "common"}, "cleanup"],
        "second/common.json": [{"include": "common"}, "softmax_adapter"],
    }
    assert plan(call(files, "--pipeline", "common", "--dry-run")) == [*bundled, "softmax_adapter", "cleanup"]
    call({"first/alone.json": [{"include": "alone"}]}, "--pipeline", "alone").failed(2, "alone.json:1", "cycle")


def test_listings_and_suggestions_know_the_folders(call):
    files = {"first/rocm.json": [], "second/rocm.json": [], "second/vendor.json": []}
    listed = call(files, "--list-passes").stdout.decode()
    assert re.findall(r"^  (rocm|vendor) +(.*)", listed, re.MULTILINE) == [
        ("rocm", "in first/rocm.json"),
        ("vendor", "in second/vendor.json"),
    ]
    call(files, "--pipeline", "vendro").failed(2, "did you mean 'vendor'")
    call(files, "--passes", "vendor").failed(2, "'vendor' is a pipeline")
    call(files, "--pipeline", "vendor.json").failed(2, "write just 'vendor'")
