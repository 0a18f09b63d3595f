"""What describes a tensor by its name stays true after passes: value_info, sharding specs, quantization annotations."""

import onnx
import pytest

from harness import all_nodes, assert_same_outputs, parse, shape_of, weight


def test_a_folded_value_is_declared_with_its_sizes(host):
    before = parse("""g (float[n] x) => (float[n] y) <int64 zero = {0}, int64 one = {1}, float[n] steps> {
        count = Size(x)  whole = Range(zero, count, one)  steps = Cast<to = 1>(whole)  y = Add(x, steps)
    }""")
    before.graph.value_info[0].doc_string = "kept"
    before.graph.value_info.extend([*before.graph.input, *before.graph.output])
    after = host.run(before, "common", "--set", "set_shapes.dims=n=7").succeeded()
    assert [list(value.type.tensor_type.shape.dim) for value in after.graph.value_info] == 3 * [
        [onnx.TensorShapeProto.Dimension(dim_value=7)]
    ]
    assert (shape_of(after, "steps"), after.graph.value_info[0].doc_string) == ([7], "kept")


def test_a_subgraph_declares_the_sizes_that_were_fixed(host):
    before = parse("""g (float[n] x) => (float[n] y, float[?] z) <int64 twice = {2}> {
        y, z = Loop(twice, "", x, x) <body = step (int64 i, bool go, float[n] same, float[m] growing)
                                            => (bool more, float[n] next, float[k] grown) {
            more = Identity(go)  next = Neg(same)  grown = Concat<axis = 0>(growing, same)
        }>
    }""")
    after = host.run(before, ["set_shapes"], "--set", "set_shapes.dims=n=7").succeeded()
    body = onnx.helper.make_model(after.graph.node[0].attribute[0].g)
    assert [shape_of(body, name) for name in ("same", "next", "growing", "grown")] == [[7], [7], ["m"], ["k"]]
    assert_same_outputs(before, after, n=7)


def sharded(text, **arrays):
    """Each tensor of the node `n` gets a spec, whose device is the tensor's position there."""
    model = parse(text, 21, 11, **arrays)
    model.configuration.add(name="mesh", num_devices=4)
    node = next(node for node in all_nodes(model) if node.name == "n")
    configuration = node.device_configurations.add(configuration_id="mesh", pipeline_stage=2)
    for device, name in enumerate([*node.input, *node.output]):
        spec = configuration.sharding_spec.add(tensor_name=name, device=[device])
        spec.sharded_dim.add(axis=0).simple_sharding.add(num_shards=2)
    return model


def specs(model):
    (configuration,) = next(node for node in all_nodes(model) if node.name == "n").device_configurations
    assert (configuration.configuration_id, configuration.pipeline_stage) == ("mesh", 2)
    assert all(spec.sharded_dim[0].simple_sharding[0].num_shards == 2 for spec in configuration.sharding_spec)
    return {spec.device[0]: spec.tensor_name for spec in configuration.sharding_spec}


BRANCH = "then_branch = t () => (float[4,4] u) { i = Identity(x)  [n] u = Add(i, w) }"
OTHERWISE = "else_branch = e () => (float[4,4] v) { v = Neg(x) }"


@pytest.mark.parametrize(
    ("nodes", "flags", "expected"),
    [
        ("[n] h = Add(x, w)  y = Relu(h)", "add_outputs --set add_outputs.rename=h=z", {0: "x", 1: "w", 2: "z"}),
        ("i = Identity(x)  [n] h = Add(i, w)  y = Identity(h)", "cleanup", {0: "x", 1: "w", 2: "y"}),
        ("t = Transpose(w)  [n] y = Add(x, t)", "fold_constants", {0: "x", 1: "t", 2: "y"}),
        (f"y = If(c) <{BRANCH}, {OTHERWISE}>", "cleanup", {0: "x", 1: "w", 2: "u"}),
        # The transposed weight has the same shape, but not the same axes.
        ("[n] y = MatMul(x, w)", "matmul_gemm", {0: "x", 2: "y"}),
        ("[n] h = Gemm<transB = 1>(x, w)  y = Add(h, w)", "untie_gemm_weights", {0: "x", 2: "h"}),
        ("[n] h = MatMul(cube, w)  y = Squeeze(h)", "matmul_reshape", {1: "w"}),
    ],
)
def test_a_sharding_spec_follows_its_tensor_or_is_left_out(host, nodes, flags, expected):
    before = sharded(f"g (float[4,4] x, float[1,4,4] cube, bool c) => (float[4,4] y) {{ {nodes} }}", w=weight(4, 4))
    outcome = host.run(before, None, "--passes", *flags.split())
    assert specs(outcome.succeeded()) == expected
    assert ("sharding specs left out" in outcome.stderr) == (len(expected) < 3)
    assert_same_outputs(before, outcome.model)


def test_a_sharding_spec_leaves_a_known_branch_with_its_node(host):
    text = f"g (float[4,4] x) => (float[4,4] y) {{ y = If(c) <{BRANCH}, {OTHERWISE}> }}"
    after = host.run(sharded(text, w=weight(4, 4), c=True), ["fold_constants", "cleanup"]).succeeded()
    assert [node.op_type for node in after.graph.node] == ["Add"]
    assert specs(after) == {0: "x", 1: "w", 2: "y"}


@pytest.mark.parametrize("name", ["i", "t", "w", "bias", "product", "sum", "active", "last"])
def test_an_annotated_tensor_is_still_there_and_still_read(host, name):
    text = """g (float[2,3,4] x) => (float[2,3,4] y) <float scale = {0.5}> {
        i = Identity(x)  t = Transpose(w)  product = MatMul(i, t)  sum = Add(product, bias)
        active = Relu(sum)  y = MatMul(active, last)
    }"""
    before = parse(text, w=weight(4, 4), last=weight(4, 4), bias=weight(1, 1, 4))
    annotation = before.graph.quantization_annotation.add(tensor_name=name)
    annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="scale")
    after = host.run(before, "rocm").succeeded()
    assert after.graph.quantization_annotation == before.graph.quantization_annotation
    assert "scale" in {tensor.name for tensor in after.graph.initializer}
    assert name in {read for node in after.graph.node for read in node.input}
    assert_same_outputs(before, after)


@pytest.mark.parametrize(("condition", "operators"), [(True, ["If"]), (False, ["Neg"])])
def test_an_annotation_keeps_its_branch_or_goes_with_it(host, condition, operators):
    text = f"g (float[4,4] x) => (float[4,4] y) {{ y = If(c) <{BRANCH}, {OTHERWISE}> }}"
    before = parse(text, w=weight(4, 4), c=condition)
    before.graph.node[0].attribute[0].g.quantization_annotation.add(tensor_name="i")
    after = host.run(before, ["fold_constants", "cleanup"]).succeeded()
    assert [node.op_type for node in after.graph.node] == operators
    assert_same_outputs(before, after)
