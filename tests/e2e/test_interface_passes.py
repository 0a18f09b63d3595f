"""add_outputs, set_shapes and check_target from the command line."""

import shlex
from itertools import pairwise

import numpy as np
import pytest

from harness import assert_same_outputs, evaluate, parse, shape_of


def text_encoder(layers):
    """Adds of 1 under the names that PyTorch gives those of CLIP's text encoder."""
    parts = ["layer_norm1/Add_1", "self_attn/Add_1", "Add", "layer_norm2/Add_1", "Add_1"]
    names = [f"/text_model/encoder/layers.{layer}/{part}_output_0" for layer in range(layers) for part in parts]
    chain = ["x", *names, "last_hidden_state"]
    nodes = " ".join(f'"{result}" = Add("{source}", one)' for source, result in pairwise(chain))
    return parse(f"g (float[batch,4] x) => (float[batch,4] last_hidden_state) <float one = {{1}}> {{ {nodes} }}")


@pytest.mark.parametrize("layers", [2, 12, 32])
def test_sdxl_clip_exposes_the_penultimate_layer(host, layers):
    after = host.run(text_encoder(layers), "sdxl_clip").succeeded()
    assert [output.name for output in after.graph.output] == ["last_hidden_state", "hidden_states"]
    assert shape_of(after, "hidden_states") == ["batch", 4]
    assert (evaluate(after, {"x": np.zeros((1, 4), np.float32)})["hidden_states"] == 5 * (layers - 1)).all()
    assert host.run(after, "sdxl_clip").succeeded() == after


@pytest.mark.parametrize("value_info", ["infer", "keep", "drop"])
@pytest.mark.parametrize("setting", ["dims=batch=2,sequence=16", "inputs=ids=2x16"])
def test_outputs_follow_the_fixed_shapes(host, setting, value_info):
    before = parse("""g (float[batch,sequence] ids, float[batch,sequence] mask) => (float[batch,twice] y)
        <float[batch,sequence] a> { a = Mul(ids, mask)  y = Concat<axis = 1>(a, a) }""")
    after = host.run(before, ["set_shapes"], "--set", f"set_shapes.{setting}", "--value-info", value_info).succeeded()
    assert (shape_of(after, "mask"), shape_of(after, "y")) == ([2, 16], [2, 32])
    assert_same_outputs(before, after, batch=2, sequence=16)


@pytest.mark.parametrize("name", ["batch", "past + 1", "max(a, b)", "it's", "größe=2", "[n]"])
@pytest.mark.parametrize("pipeline", ["qnn", "openvino_npu"])
def test_the_flags_in_the_error_can_be_pasted(host, pipeline, name):
    before = parse('g (float[n,4] x, float[?,n,4] "input:0") => (float[?,n,4] y) { y = Add(x, "input:0") }')
    before.graph.input[0].type.tensor_type.shape.dim[0].dim_param = name
    outcome = host.run(before, pipeline)
    outcome.failed(1, "dynamic shape")
    flags = shlex.split(next(line for line in outcome.stderr.splitlines() if line.lstrip().startswith("--set")))
    assert shape_of(host.run(before, pipeline, *flags).succeeded(), "y") == [1, 1, 4]
