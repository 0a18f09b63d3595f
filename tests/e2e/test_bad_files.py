"""A file that is not a model is named for what it is."""

import gzip
import io
import pickle
import struct
import zipfile

import onnx
import onnxruntime
import pytest
from google.protobuf import json_format

from files import MIB, length_prefixed, limited, snapshot, two_layers
from harness import parse

MODEL = two_layers(width=4)


def zip_archive():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("archive/data.pkl", b"weights")
    return buffer.getvalue()


MISTAKES = {
    "empty": b"",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 12\n",
    "HTML page": b"\n<!DOCTYPE html>\n<html><title>404</title></html>",
    "zip archive": zip_archive(),
    "PyTorch checkpoint": pickle.dumps({"weight": [1.0]}, protocol=2),
    "safetensors": struct.pack("<Q", 8) + b'{"a":{}}',
    "gzip": gzip.compress(MODEL.SerializeToString()),
    "ONNX text with no header": onnx.printer.to_text(MODEL.graph).encode(),
    "is ONNX text": str(MODEL).encode(),
    "ONNX text in JSON": json_format.MessageToJson(MODEL).encode(),
    "is text": b"Entry not found",
    "unknown kind": bytes(4096),
    "no graph": MODEL.graph.initializer[0].SerializeToString(),
    "cut short at byte 100": MODEL.SerializeToString()[:100],
    "no opset imports": onnx.ModelProto(ir_version=8, graph=MODEL.graph).SerializeToString(),
}


@pytest.mark.parametrize("phrase", MISTAKES)
def test_a_usual_mistake_is_named(host, phrase):
    host.run(MISTAKES[phrase]).failed(1, "in.onnx", phrase)


def test_an_ort_file_is_named(host, tmp_path):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "model.ort")
    onnxruntime.InferenceSession(MODEL.SerializeToString(), options, providers=["CPUExecutionProvider"])
    host.run(tmp_path / "model.ort").failed(1, ".ort format")


def test_a_folder_and_a_missing_file_change_nothing(host, tmp_path):
    (tmp_path / "folder").mkdir()
    before = snapshot(tmp_path)
    host.call("folder", "-o", "new/out.onnx").failed(1, "folder: this is a folder")
    host.call("absent.onnx", "-o", "new/out.onnx").failed(1, "absent.onnx", "No such file")
    assert snapshot(tmp_path) == before


def test_an_endless_stream_is_refused_at_once(host):
    host.call("/dev/zero", "-o", "out.onnx", timeout=20).failed(1, "not an ONNX model")


def test_a_model_that_looks_like_something_else_is_still_read(host):
    model = parse("g (float x) => (float y) { y = Relu(x) }")
    model.producer_name = "ORTM <html> git-lfs"
    assert model.SerializeToString()[4:8] == b"ORTM"
    assert host.run(model).succeeded() == model


def test_very_deep_nesting_is_refused_in_little_memory(host):
    heads, size = [], 0
    for _ in range(20000):
        for tag, fields in (0x32, b"\x0a\x01g"), (0x2A, b"\x22\x02If"), (0x0A, b""):
            heads.append(fields + length_prefixed(tag, size))
            size += len(heads[-1])
    data = b"\x08\x08\x42\x02\x10\x0d" + length_prefixed(0x3A, size) + b"".join(reversed(heads))
    host.run(data, preexec_fn=limited(DATA=64 * MIB, CPU=5)).failed(1, "nested deeper than the limit")


def test_a_node_with_very_many_subgraphs_is_walked_once(host):
    model = parse("g (float[2] x) => (float[2] y) { y = vendor.Choose(x) }")
    for index in range(200_000):
        model.graph.node[0].attribute.add(name=f"g{index}", type=onnx.AttributeProto.GRAPH).g.SetInParent()
    encoded = model.SerializeToString()
    assert host.call("--value-info", "keep", stdin=encoded).stdout == encoded
