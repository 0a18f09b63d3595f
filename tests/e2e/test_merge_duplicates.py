"""merge_duplicates on what a text file cannot hold: many or large weights, producers and training information."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from harness import assert_same_outputs, compile_plugin, op_counts, parse, weight

MERGE = ["merge_duplicates"]


def sum_of(arrays):
    names = [f"w{index}" for index in range(len(arrays))]
    size = arrays[0].size
    text = f"g (float[{size}] x) => (float[{size}] y) {{ y = Sum (x, {', '.join(names)}) }}"
    return parse(text, **dict(zip(names, arrays, strict=True)))


@pytest.mark.parametrize("size", [3, 23, 100, 70_001])
def test_one_bit_anywhere_keeps_weights_apart(host, size):
    places = sorted({0, size // 5, size // 2, size - 9 if size > 9 else 1, size - 1})
    arrays = [weight(size) for _ in range(len(places) + 1)]
    for array, place in zip(arrays[1:], places, strict=True):
        array.view(np.uint32)[place] ^= 1
    after = host.run(sum_of(arrays + arrays[::-1]), MERGE).succeeded()
    assert [numpy_helper.to_array(t).tobytes() for t in after.graph.initializer] == [a.tobytes() for a in arrays]
    names = [t.name for t in after.graph.initializer]
    assert after.graph.node[0].input[1:] == names + names[::-1]


def test_many_weights_whose_samples_agree(host):
    arrays = np.zeros((5000, 100), np.float32)
    arrays[:, 20] = np.arange(5000) // 2
    assert len(host.run(sum_of(list(arrays)), MERGE).succeeded().graph.initializer) == 2500


@pytest.mark.parametrize(("size", "moves"), [(256, False), (257, True)])
def test_a_large_weight_of_two_branches_moves_out(host, size, moves):
    model = parse(f"""g (float[{size}] x, bool c) => (float[{size}] y) {{
        y = If (c) <then_branch = t () => (float[{size}] a) {{ a = Add (x, p) }},
                    else_branch = e () => (float[{size}] b) {{ b = Mul (x, q) }}> }}""")
    for branch, name in zip(model.graph.node[0].attribute, "pq", strict=True):
        branch.g.initializer.append(numpy_helper.from_array(weight(size), name))
    after = host.run(model, MERGE).succeeded()
    assert len(after.graph.initializer) == moves
    assert [len(branch.g.initializer) for branch in after.graph.node[0].attribute] == [not moves] * 2
    for taken in (True, False):
        assert_same_outputs(model, after, {"x": weight(size, seed=1), "c": np.array(taken)})


def test_transposed_weights_merge(host):
    text = """g (float[1,600] x, float[1,600] v) => (float[1,500] y, float[1,500] z) {
        p = Transpose (a)  q = Transpose (b)  y = MatMul (x, p)  z = MatMul (v, q) }"""
    model = parse(text, a=weight(500, 600), b=weight(500, 600))
    after = host.run(model, ["fold_constants", *MERGE]).succeeded()
    assert len(after.graph.initializer) == 1
    assert_same_outputs(model, after)


def test_a_dear_producer_is_not_run(host, tmp_path):
    source = """
        #include <onnxhost/plugin.h>
        static int32_t refuse(const oh_request *request) { return request != NULL; }
        static void run(oh_pass *pass) {
            OH_FOR_EACH_NODE (pass, sum, "Sum")
                for (int32_t index = 1; index < 3; index++) {
                    int64_t size = 1 << 20;
                    oh_tensor tensor = oh_constant(pass, oh_input(pass, sum, index));
                    for (int link = 0; link < 2; link++)
                        tensor = oh_derive_tensor(pass, OH_FLOAT, 1, &size, tensor, refuse, NULL, 0);
                    oh_set_input(pass, sum, index, oh_add_constant(pass, oh_main_graph(pass), tensor, NULL));
                }
        }
        OH_PLUGIN(.name = "dear", .summary = "Producers that fail", .effects = OH_REWRITES_NODES, .run = run)
    """
    compile_plugin(source, tmp_path / "dear.so")
    onnx.save(sum_of([weight(1 << 20)] * 2), tmp_path / "in.onnx")
    passes = "dear,merge_duplicates"
    outcome = host.call("--load", tmp_path / "dear.so", "--passes", passes, "--dry-run", tmp_path / "in.onnx")
    assert outcome.code == 0, outcome.stderr


def test_training_information_may_call_any_function(host):
    model = parse("""<ir_version: 9, opset_import: ["": 18, "local": 1]>
        g (float[2] x) => (float[2] y) { y = Relu (x) }
        <domain: "local", opset_import: ["": 18]> f (i) => (o) { o = Neg (i) }""")
    assert op_counts(host.run(model, MERGE).succeeded()) == {"Relu": 1}
    model.training_info.add().algorithm.node.append(helper.make_node("f", ["y"], ["z"], domain="local"))
    after = host.run(model, MERGE).succeeded()
    assert (after.functions, after.opset_import) == (model.functions, model.opset_import)
