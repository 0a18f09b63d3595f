"""A model in ONNX's text syntax is read as onnx's parser reads it. tests/io/test_parse.c has the mistakes."""

import numpy as np
import onnx
import pytest

from harness import parse
from random_models import random_model
from text_models import GRAMMAR

HEADER = '<ir_version: 8, opset_import: ["": 17]>\n'
RELU = HEADER + "g (float[2] x) => (float[2] y) {\n  y = Relu (x)\n}\n"


def run_text(host, text, *flags, name="model.onnxtxt"):
    (host.folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return host.run(host.folder / name, None, "--value-info", "keep", *flags)


def assert_read_as_onnx_does(host, text, saved=None, **options):
    ours = run_text(host, saved or text, **options).succeeded()
    assert ours.SerializeToString() == onnx.parser.parse_model(text).SerializeToString()


def test_the_whole_grammar(host):
    assert_read_as_onnx_does(host, GRAMMAR)


@pytest.mark.parametrize("seed", range(10))
def test_what_onnx_prints(host, seed):
    assert_read_as_onnx_does(host, onnx.printer.to_text(random_model(seed).model))


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("bom.onnxtxt", "\ufeff" + GRAMMAR),
        ("windows.onnxtxt", GRAMMAR.replace("\n", "\r\n")),
        ("old_mac.onnxtxt", GRAMMAR.replace("\n", "\r")),
        ("cut.onnxtxt", GRAMMAR.rstrip()),
        ("comment.onnxtext", GRAMMAR + "# the end"),
        ("LOUD.ONNXTXT", GRAMMAR),
        ("model.txt", GRAMMAR),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_file_as_people_save_it(host, name, saved):
    assert_read_as_onnx_does(host, GRAMMAR, saved, name=name)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named(host, encoding):
    run_text(host, RELU.encode(encoding)).failed(1, "model.onnxtxt", "UTF-16", "save a text model as UTF-8")


def test_text_from_a_pipe_gives_binary(host):
    assert onnx.load_from_string(host.call(stdin=RELU.encode()).stdout) == onnx.parser.parse_model(RELU)


def test_binary_under_a_text_name_is_read(host):
    assert run_text(host, parse(RELU).SerializeToString()).succeeded() == parse(RELU)


def test_a_mistake_shows_the_file_and_the_place(host):
    message = "model.onnxtxt: line 3, column 13: the Relu that makes 'y': tensor 'z' is undefined"
    run_text(host, RELU.replace("(x)", "(z)")).failed(1, message, "\n    y = Relu (z)\n              ^\n")


def test_a_text_past_the_limit_is_refused_unread(host):
    with (host.folder / "huge.onnxtxt").open("w") as file:
        file.write(RELU)
        file.truncate((256 << 20) + 1)
    host.run(host.folder / "huge.onnxtxt").failed(1, "huge.onnxtxt", "past the limit of 256 MiB")


def test_external_data_lies_beside_the_text(host):
    np.arange(4, dtype=np.float32).tofile(host.folder / "w.bin")
    text = HEADER + 'g () => (float[3] w) <float[3] w = ["location": "w.bin", "offset": "4"]> {}'
    assert onnx.numpy_helper.to_array(run_text(host, text).succeeded().graph.initializer[0]).tolist() == [1, 2, 3]
    run_text(host, text.replace("w.bin", "../w.bin")).failed(1, "line 2", "outside the model's folder")


def test_what_onnx_prints_but_does_not_parse_is_kept(host):
    branch = parse("g () => (float a) { a = Constant <value = float {1}> () }").graph
    branch.name = "torch-jit-export1"
    branch.node[0].attribute[0].t.name = "a/b"
    model = parse('<ir_version: 8, opset_import: ["": 17, "my": 1]> g () => (float y) { y = my.Op () }')
    lists = {"graphs": [branch] * 2, "tensors": [branch.node[0].attribute[0].t], "types": [branch.output[0].type]}
    model.graph.node[0].attribute.extend(onnx.helper.make_attribute(*item) for item in lists.items())
    assert run_text(host, onnx.printer.to_text(model)).succeeded() == model


@pytest.mark.parametrize("output", ["model.onnxtxt", "OUT.ONNXTEXT"])
def test_binary_is_never_written_under_a_text_name(host, output):
    (host.folder / "model.onnxtxt").write_text(RELU)
    host.call("model.onnxtxt", "-o", output).failed(2, output, "add --print")
    assert [path.read_text() for path in host.folder.iterdir()] == [RELU]


def test_a_text_name_with_no_header_gets_a_line(host):
    run_text(host, RELU.removeprefix(HEADER)).failed(1, "line 1, column 1", "start it with a header")
    run_text(host, "\nhello, world").failed(1, "line 2, column 6")
