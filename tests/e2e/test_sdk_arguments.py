"""No function of the SDK crashes on a bad argument or in the wrong callback.

The calls are generated from the table in abi.h, so a new function is covered at once. Each has one bad argument among
good ones. tests/plugin/ checks what the host says about the mistakes that are particular to a function.
"""

import re

import pytest

from harness import SDK_INCLUDE, parse, weight

TABLE = re.search(r"typedef struct oh_api \{.*", (SDK_INCLUDE / "onnxhost/abi.h").read_text(), re.DOTALL)[0]
FUNCTIONS = {
    name: [re.fullmatch(r"\s*(.*?) ?(\w+)", argument).groups() for argument in arguments.split(",")[1:]]
    for name, arguments in re.findall(r"\(\*(\w+)\)\((.*?)\);", TABLE, re.DOTALL)
    if name != "say"  # a va_list cannot be made up
}

# For each type a good argument, then bad ones. Any other pointer is to zeroed memory, or NULL.
NUMBERS = ["1", "-2", "0", "100"]
ARGUMENTS = {
    "oh_graph": ["graph", "NULL", "(oh_graph)node", "stale_graph"],
    "oh_node": ["node", "NULL", "(oh_node)value", "stale_node"],
    "oh_value": ["value", "NULL", "(oh_value)node", "stale_value"],
    "oh_tensor": ["tensor", "NULL", "(oh_tensor)value"],
    "oh_type": ["type", "NULL", "(oh_type)tensor"],
    "oh_object": ["node", "NULL", "graph", "value", "tensor", "type", "stale_graph", "stale_node", "stale_value"],
    "oh_dim": ["oh_number(1)", "oh_unknown()", "oh_number(INT64_MIN)", "(oh_dim){0, 8}"],
    "const char *": ['"Relu"', "NULL", '""', '"\\xff%s"'],
    "int32_t": [*NUMBERS, "INT32_MIN"],
    "int64_t": [*NUMBERS, "INT64_MIN", "INT64_MAX"],
    "uint64_t": ["1", "0", "100"],
}

# The reference says of these that they take a stale handle.
TAKE_STALE = {"is_alive", "tag", "set_tag", "say_text", "next_graph", ("next_initializer", "previous")}


def calls():
    """Each call as its function, the name of its bad argument, that argument, and C text."""
    for name, parameters in FUNCTIONS.items():
        choices = [ARGUMENTS.get(kind, ["(void *)zeros", "NULL"]) for kind, _ in parameters]
        good = [choice[0] for choice in choices]
        yield name, None, "", f"pass->api->{name}({', '.join(['pass', *good])})"
        for index, choice in enumerate(choices):
            for bad in choice[1:]:
                arguments = ["pass", *good[:index], bad, *good[index + 1 :]]
                yield name, parameters[index][1], bad, f"pass->api->{name}({', '.join(arguments)})"


CALLS = list(calls())
CASES = "\n".join(f"case {index}: (void){call[3]}; break;" for index, call in enumerate(CALLS))
PLUGIN = """
#include <onnxhost/plugin.h>
#include <stdlib.h>

static oh_graph graph, stale_graph;
static oh_node node, stale_node;
static oh_value value, stale_value;
static oh_tensor tensor;
static oh_type type;
static int64_t zeros[1024];

static void call(oh_pass *pass, const char *place)
{
    if (strcmp(getenv("PLACE"), place) == 0)
        switch (atoi(getenv("CALL"))) { CASES }
}

static void check(oh_pass *pass) { call(pass, "check"); }
static void infer(oh_pass *pass, oh_node inferred) { if (inferred && stale_graph) call(pass, "rule"); }

static void run(oh_pass *pass)
{
    graph = oh_main_graph(pass);
    value = oh_find_value(pass, "w");
    node = oh_only_reader(pass, value);
    tensor = oh_constant(pass, value);
    type = oh_type_of(pass, value);
    stale_value = oh_add_constant(pass, graph, tensor, NULL);
    stale_node = oh_add_op(pass, node, "Relu", value, NULL, NULL);
    stale_graph = oh_add_function(pass, "local", "F", NULL);
    oh_erase(pass, stale_value);
    oh_erase(pass, stale_node);
    oh_erase(pass, stale_graph);
    call(pass, "run");
    oh_type_of(pass, oh_output(pass, oh_add_node(pass, node, "test", "Op", 0, NULL, 1), 0));
    if (strcmp(getenv("PLACE"), "failed") == 0)
        oh_fail(pass, "gave up first");
    call(pass, "failed");
}

static const oh_pass_info passes[] = {{.name = "calls", .summary = "Call", .effects = 31, .check = check, .run = run}};
static const oh_operator_info operators[] = {{"test", "Op", 1, 0, 0, 1, 1, infer}};
OH_LIBRARY(.passes = OH_LIST(passes), .operators = OH_LIST(operators))
""".replace("CASES", CASES)

MODEL = '<ir_version: 8, opset_import: ["": 13, "test": 1]> g (float[2] x) => (float[2] y) { y = Add(x, w) }'


@pytest.fixture
def make_call(host, build_plugin):
    plugin = build_plugin(PLUGIN, "calls", "-DOH_ABI_LEVEL=OH_NEWEST_ABI_LEVEL")
    model = parse(MODEL, w=weight(2)).SerializeToString()

    def make(index, place):
        environment = {"CALL": str(index), "PLACE": place}
        outcome = host.call("--load", plugin, "--passes", "calls", stdin=model, env=environment)
        assert outcome.code in (0, 1, 2, 3), CALLS[index]
        assert not re.search("crash|signal|SIG", outcome.stderr), (CALLS[index], outcome.stderr)
        return outcome

    return make


def test_bad_argument_is_a_diagnostic(make_call):
    for index, (name, parameter, bad, text) in enumerate(CALLS):
        outcome = make_call(index, "run")
        stale = bad.startswith("stale_") and not {name, (name, parameter)} & TAKE_STALE
        if stale or re.fullmatch(r"\(oh_\w+\)\w+", bad):
            assert outcome.code == 3, text
            assert f"oh_{name}" in outcome.stderr, (text, outcome.stderr)


@pytest.mark.parametrize("place", ["check", "rule", "failed"])
def test_call_in_the_wrong_place_does_no_harm(make_call, place):
    edits = set(re.findall(r"api->(\w+)\(", (SDK_INCLUDE / "onnxhost/edit.h").read_text()))
    for index, (name, parameter, _, text) in enumerate(CALLS):
        if parameter:
            continue
        outcome = make_call(index, place)
        if place == "failed":
            outcome.failed(1, "gave up first")
        elif name in edits:
            assert outcome.code == 3, text
