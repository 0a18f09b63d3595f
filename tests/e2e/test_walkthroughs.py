"""Runs the commands of docs/walkthroughs.md as they are written, and checks what the page says of their results."""

import json
import re

import numpy as np
import onnx
import pytest

from harness import ROOT, evaluate, op_counts, shape_of
from manual import Reader

PAGE = (ROOT / "docs" / "walkthroughs.md").read_text()


@pytest.fixture
def follow(tmp_path):
    """follow(title) runs a section's sh and python blocks up to its first subheading, and returns what they printed."""
    reader = Reader(tmp_path)
    return lambda title: reader.follow(re.split(r"\n##+ ", PAGE.split(f"\n## {title}\n")[1])[0] + "\n")


def test_a_bert_with_fixed_shapes(follow, tmp_path):
    printed = follow("Prepare a BERT for a target with fixed shapes")
    assert "--set set_shapes.dims=" in printed
    assert "same: every output agrees" in printed
    assert shape_of(onnx.load(tmp_path / "bert.npu.onnx"), "last_hidden_state") == [1, 16, 32]
    counts = op_counts(onnx.load(tmp_path / "bert.rocm.onnx"))
    assert (counts["Gemm"], counts["MatMul"], counts["Shape"]) == (12, 4, 0)


def test_the_hidden_state_of_a_clip_encoder(follow, tmp_path):
    follow("Expose a CLIP encoder's hidden state")
    penultimate = "/text_model/encoder/layers.0/Add_1_output_0"
    original = onnx.load(tmp_path / "clip.onnx")
    original.graph.output.append(onnx.ValueInfoProto(name=penultimate))
    feeds = {"input_ids": np.arange(77)[None]}
    for name in ("clip.by_name.onnx", "clip.sdxl.onnx"):
        exposed = evaluate(tmp_path / name, feeds)["hidden_states"]
        np.testing.assert_array_equal(exposed, evaluate(original, feeds)[penultimate])


def test_a_transformer_in_float16_and_4_bits(follow, tmp_path):
    printed = follow("Shrink a transformer to float16 and 4 bits")
    assert "close: every output agrees" in printed
    small = onnx.load(tmp_path / "bert.small.onnx")
    onnx.checker.check_model(small, full_check=True)
    assert (op_counts(small)["MatMulNBits"], op_counts(small)["MatMul"]) == (8, 4)
    matrices = {tensor.data_type for tensor in small.graph.initializer if len(tensor.dims) > 1}
    assert matrices - {onnx.TensorProto.INT64} == {onnx.TensorProto.FLOAT16, onnx.TensorProto.UINT8}


def test_quantizing_with_the_exclusion_list(follow, tmp_path):
    follow("Quantize with the exclusion list")
    excluded = set(json.loads((tmp_path / "bert.prepared.onnx.quant.json").read_text())["nodes_to_exclude"])
    assert "/encoder/layer.0/mlp/activation/Mul" in excluded
    assert "/embeddings/LayerNorm/Add_1" in excluded
    dynamic = onnx.load(tmp_path / "bert.dynamic.onnx")
    assert op_counts(dynamic)["MatMulInteger"] == 10
    assert "/encoder/layer.1/mlp/fc2/MatMul" in {node.name for node in dynamic.graph.node}
    static = onnx.load(tmp_path / "bert.int8.onnx")
    assert op_counts(static)["QLinearAdd"] > 0
    assert excluded <= {node.name for node in static.graph.node}
