"""What a run of a pass shares with the user: its warnings, and the data files beside the pipelines."""

import json
import os

import pytest

from harness import parse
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
    for (int index = 0; oh_data_folder(pass, index); index++)
        oh_warn(pass, NULL, "%s", oh_data_folder(pass, index));
}

OH_PLUGIN(.name = "find", .summary = "Find", .check = find, .run = find)
"""


def test_data_folders_are_those_of_the_path_and_then_the_hosts(host, build_plugin):
    environment = {"ONNXHOST_PIPELINE_PATH": "first:second"}
    outcome = host.run(MODEL, ["find"], "--load", build_plugin(FINDER, "find"), env=environment)
    found = ["first", "second", BUILD / "share/onnxhost/pipelines"]
    assert outcome.report["warnings"] == [f"find: {path}" for path in found]


READER = """
#define OH_ABI_LEVEL 2
#include <onnxhost/plugin.h>

static void read_file(oh_pass *pass)
{
    const oh_setting *file = oh_param(pass, "file");
    const char *text = oh_read_text(pass, oh_format(pass, "%s%s", file->text, oh_param_string(pass, "suffix")), 20);
    oh_warn(pass, NULL, "%s has %s", file->written, text);
}

static const oh_param_info params[] = {
    {.name = "file", .type = OH_PARAM_PATH, .help = "A file"},
    {.name = "suffix", .type = OH_PARAM_STRING, .fallback = "\\"\\"", .help = "Its suffix"},
};
OH_PLUGIN(.name = "read", .summary = "Read", .params = OH_LIST(params), .check = read_file, .run = read_file)
"""


@pytest.fixture
def read(host, build_plugin, tmp_path):
    def run(file, *flags, suffix="", **options):
        (tmp_path / "sub").mkdir(exist_ok=True)
        step = {"pass": "read", "params": {"file": file, "suffix": suffix}}
        (tmp_path / "sub/p.json").write_text(json.dumps({"passes": [step, step]}))
        return host.run(MODEL, tmp_path / "sub/p.json", "--load", build_plugin(READER, "read"), *flags, **options)

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_file_is_decoded_and_its_path_is_known_as_written(read, tmp_path, encoding):
    (tmp_path / "mine.txt").write_text("größe", encoding=encoding)
    assert set(read("../mine.txt").report["warnings"]) == {"read: ../mine.txt has größe"}


def test_text_from_a_pipe_is_there_for_every_callback(read):
    source, sink = os.pipe()
    os.write(sink, b"piped")
    os.close(sink)
    outcome = read(f"/dev/fd/{source}", pass_fds=[source])
    os.close(source)
    assert outcome.report["warnings"] == [f"read: /dev/fd/{source} has piped"]


@pytest.mark.parametrize(
    ("file", "cause"),
    [("absent", "No such file"), ("../sub", "Is a directory"), ("/dev/zero", "at most 20 bytes"), ("../nul", "UTF-8")],
)
def test_file_that_is_no_text_is_the_users_mistake(read, tmp_path, file, cause):
    (tmp_path / "nul").write_bytes(b"a\0b")
    read(file).failed(2, f"{file}: ", cause)


def test_no_output_replaces_a_text_file_that_a_pass_read(host, build_plugin, tmp_path):
    (tmp_path / "mine.json").write_text("{}")
    flags = ["--passes", "read", "--set", "read.file=mine", "--set", "read.suffix=.json", "--report", "mine.json"]
    outcome = host.call("--load", build_plugin(READER, "read"), *flags, stdin=parse(MODEL).SerializeToString())
    assert outcome.code != 0
    assert "a file that a pass reads" in outcome.stderr
    assert (tmp_path / "mine.json").read_text() == "{}"


LISTENER = r"""
#define OH_ABI_LEVEL 2
#include <onnxhost/plugin.h>

static void tell(oh_pass *pass)
{
    oh_set_result(pass, "all", "{\"z\": [true, 7, 0.5, \"text\", null], \"a\": {}}");
}

static void describe(oh_pass *pass, const oh_setting *item)
{
    oh_note(pass, "%s %x %d %g %s", item->key ? item->key : "-", item->type, (int)item->integer, item->real,
            item->text ? item->text : "-");
    for (int index = 0; index < item->count; index++)
        describe(pass, item->items[index]);
}

static void listen(oh_pass *pass)
{
    if (oh_result_of(pass, "tell", "other") || oh_result_of(pass, "absent", "all"))
        oh_fail(pass, "it heard what nobody told");
    if (oh_result_of(pass, "tell", "all"))
        describe(pass, oh_result_of(pass, "tell", "all"));
}

static const oh_order_info after_rewrites[] = {{OH_AFTER, .effects = OH_REWRITES_NODES}};
static const oh_order_info after_tell[] = {{OH_AFTER, "tell"}};
static const oh_pass_info passes[] = {
    {"tell", "Tell", .order = OH_LIST(after_rewrites), .run = tell},
    {"listen", "Listen", .effects = OH_REWRITES_NODES, .order = OH_LIST(after_tell), .run = listen},
};
OH_LIBRARY(.passes = OH_LIST(passes))
"""


def test_a_pass_reads_the_results_of_one_that_it_names_to_follow(host, build_plugin):
    library = build_plugin(LISTENER, "listener")
    outcome = host.run(MODEL, ["listen", "tell", "listen"], "--load", library)
    outcome.succeeded()
    early, _, late = ([remark["message"] for remark in run["remarks"]] for run in outcome.report["passes"])
    assert early == []
    scalars = ["- 1 1 0 -", "- 2 7 7 -", "- 3 0 0.5 -", "- 4 0 0 text", "- 0 0 0 -"]
    assert late == ["- 200 0 0 -", "z 100 0 0 -", *scalars, "a 200 0 0 -"]
    host.run(MODEL, ["listen", "tell"], "--load", library).failed(2, "'listen' must run after 'tell'")
