"""Reading and writing external data, and models too large for memory."""

import hashlib
import os

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from files import (
    GIB,
    MIB,
    assert_loads_as,
    entries,
    external_tensor,
    length_prefixed,
    limited,
    locations,
    names_in,
    save_external,
    save_with,
    snapshot,
    two_layers,
)
from harness import parse, weight

GEMM = ("--passes", "matmul_gemm")
ADD = "g (float[256] x) => (float[256] y) { y = Add(x, w) }"
CAPPED = limited(DATA=128 * MIB)


@pytest.mark.parametrize(
    ("mode", "was_external", "is_external"),
    [("auto", False, False), ("auto", True, True), ("always", False, True), ("never", True, False)],
)
def test_each_mode(host, tmp_path, mode, was_external, is_external):
    model = two_layers()
    source = save_external(model, tmp_path / "in.onnx") if was_external else model
    outcome = host.run(source, ["matmul_gemm"], "--external-data", mode)
    outcome.succeeded()
    assert_loads_as(outcome.output, model)
    for tensor in onnx.load(outcome.output, load_external_data=False).graph.initializer:
        if is_external and len(tensor.dims) == 2:
            assert list(entries(tensor)) == ["location", "offset", "length"]
            assert entries(tensor)["location"] == "out.onnx.data"
            assert int(entries(tensor)["offset"]) % 4096 == 0
        else:
            assert not tensor.external_data
    assert outcome.output.with_name("out.onnx.data").exists() == is_external


def test_an_external_model_loads_equal_after_a_round_trip(host, tmp_path):
    source = save_external(two_layers(), tmp_path / "in.onnx", size_threshold=0)
    outcome = host.run(source, None, "--value-info", "keep")
    assert outcome.succeeded() == onnx.load(source)
    assert locations(outcome.output)["c"] is None


def nested_model():
    """Large tensors in an attribute, a subgraph, a function, and a subgraph within a function."""
    branches = """<then_branch = t () => (float[256] {0}) {{ {0} = Neg({1}) }},
                   else_branch = e () => (float[256] {0}) {{ {0} = Abs({2}) }}>"""
    model = parse(
        f"""<ir_version: 8, opset_import: ["": 13, "local": 1]>
        g (float[256] x, bool c) => (float[256] y) {{
            k = Constant <value = float {{0}}> ()  a = If (c) {branches.format("u", "inner", "x")}
            b = local.F(a, c)  y = Sum(b, k, x) }}
        <domain: "local", opset_import: ["": 13]>
        F (p, q) => (r) {{
            l = Constant <value = float {{0}}> ()  m = If (q) {branches.format("v", "deep", "p")}
            r = Sum(l, m, p) }}"""
    )
    for seed, (holder, name) in enumerate([(model.graph, "inner"), (model.functions[0], "deep")]):
        holder.node[0].attribute[0].t.CopyFrom(numpy_helper.from_array(weight(256, seed=seed), f"{name}_constant"))
        holder.node[1].attribute[0].g.initializer.append(numpy_helper.from_array(weight(256, seed=seed + 2), name))
    return model


def nested_tensors(model):
    for holder in model.graph, model.functions[0]:
        yield holder.node[0].attribute[0].t
        yield holder.node[1].attribute[0].g.initializer[0]


def test_external_tensors_in_attributes_subgraphs_and_functions(host, tmp_path):
    stored = nested_model()
    for tensor in nested_tensors(stored):
        (tmp_path / tensor.name).write_bytes(tensor.raw_data)
        tensor.CopyFrom(external_tensor(tensor.name, tensor.dims, tensor.name))
    (tmp_path / "in.onnx").write_bytes(stored.SerializeToString())
    outcome = host.run(tmp_path / "in.onnx")
    for got, want in zip(nested_tensors(outcome.succeeded()), nested_tensors(nested_model()), strict=True):
        assert got.raw_data == want.raw_data
    assert_loads_as(outcome.output, nested_model())
    written = onnx.load(outcome.output, load_external_data=False)
    assert [bool(tensor.external_data) for tensor in nested_tensors(written)] == [True, True, True, False]


def test_the_external_parts_of_a_sparse_tensor_come_inline(host, tmp_path):
    values = weight(256)
    (tmp_path / "values").write_bytes(values.tobytes())
    model = parse(ADD)
    indices = numpy_helper.from_array(np.arange(256))
    model.graph.sparse_initializer.append(
        helper.make_sparse_tensor(external_tensor("w", [256], "values"), indices, [256])
    )
    (tmp_path / "in.onnx").write_bytes(model.SerializeToString())
    assert host.run(tmp_path / "in.onnx").succeeded().graph.sparse_initializer[0].values.raw_data == values.tobytes()


def test_tied_weights_stay_tied_and_other_keys_go(host, tmp_path):
    (tmp_path / "data").write_bytes(weight(256).tobytes())
    tied = [external_tensor(name, [256], "./data", checksum="0", length=0) for name in ("w", "v")]
    outcome = host.run(save_with(tmp_path / "in.onnx", ADD, *tied))
    assert_loads_as(outcome.output, parse(ADD, w=weight(256)))
    assert outcome.output.with_name("out.onnx.data").stat().st_size == 1024


@pytest.mark.parametrize("flags", [(), ("--external-data", "reuse")])
def test_the_hugging_face_cache_opens(host, tmp_path, flags):
    model, blobs, revision = two_layers(), tmp_path / "blobs", tmp_path / "snapshots" / "main"
    save_external(model, blobs / "model.onnx", "model.onnx_data")
    revision.mkdir(parents=True)
    for name, blob in ("model.onnx", "1a"), ("model.onnx_data", "2b"):
        (blobs / name).rename(blobs / blob)
        (revision / name).symlink_to(f"../../blobs/{blob}")
    host.call(revision / "model.onnx", "-o", revision / "out.onnx", *flags).succeeded()
    assert_loads_as(revision / "out.onnx", model)


@pytest.mark.parametrize(
    ("location", "more", "phrase"),
    [
        ("../other", {}, "outside the model's folder"),
        ("sub/../../other", {}, "outside the model's folder"),
        ("../model/data", {}, "outside the model's folder"),
        ("{folder}/data", {}, "is absolute"),
        ("link", {}, "link that leads outside"),
        ("up/other", {}, "link that leads outside"),
        ("sub", {}, "not a regular file"),
        ("fifo", {}, "not a regular file"),
        ("", {}, "no location"),
        ("data\0x", {}, "NUL"),
        ("left_behind", {}, "left_behind' is missing"),
        ("data", {"offset": 1}, "past the end"),
        ("data", {"offset": 2**63 - 1}, "past the end"),
        ("data", {"offset": -1}, "not a count of bytes"),
        ("data", {"offset": 2**64}, "not a count of bytes"),
        ("data", {"length": 1020}, "its shape needs 1024"),
    ],
)
def test_a_bad_reference_is_refused_by_name(host, tmp_path, location, more, phrase):
    folder = tmp_path / "model"
    (folder / "sub").mkdir(parents=True)
    for path in tmp_path / "other", folder / "data":
        path.write_bytes(bytes(1024))
    (folder / "link").symlink_to("../other")
    (folder / "up").symlink_to("..")
    os.mkfifo(folder / "fifo")
    source = save_with(folder / "in.onnx", ADD, external_tensor("w", [256], location.format(folder=folder), **more))
    host.run(source).failed(1, "in.onnx", "tensor 'w'", phrase)


def test_standard_input_and_output_cannot_have_external_data(host, tmp_path):
    source = save_external(two_layers(), tmp_path / "in.onnx")
    host.call("-o", "out.onnx", stdin=source.read_bytes()).failed(1, "standard input", "external data")
    outcome = host.call(source)
    outcome.failed(1, "needs external data")
    assert outcome.stdout == b""


def test_thousands_of_data_files_need_few_descriptors(host, tmp_path):
    tensors = [external_tensor(f"w{index}", [256], f"w{index}") for index in range(2000)]
    for index in range(2000):
        (tmp_path / f"w{index}").write_bytes(np.full(256, index, np.float32).tobytes())
    (tmp_path / "w").write_bytes(weight(200, 256).tobytes())
    text = "g (float[256] x) => (float[200,256] y) { y = Add(x, w) }"
    source = save_with(tmp_path / "in.onnx", text, *tensors, external_tensor("w", [200, 256], "w"))
    *small, large = host.run(source, preexec_fn=limited(NOFILE=256)).succeeded().graph.initializer
    assert [numpy_helper.to_array(tensor)[-1] for tensor in small] == list(range(2000))
    assert large.raw_data == weight(200, 256).tobytes()


def test_reuse_writes_only_the_new_weights(host, tmp_path):
    model = two_layers()
    save_external(model, tmp_path / "in.onnx")
    host.call("in.onnx", "-o", "same.onnx", "--external-data", "reuse").succeeded()
    host.call("in.onnx", "-o", "new.onnx", "--external-data", "reuse", *GEMM).succeeded()
    assert names_in(tmp_path) == ["in.onnx", "in.onnx.data", "new.onnx", "new.onnx.data", "same.onnx"]
    assert locations(tmp_path / "new.onnx")["b"] == "in.onnx.data"
    assert (tmp_path / "new.onnx.data").stat().st_size == 192 * 192 * 4
    for name in "same.onnx", "new.onnx":
        assert_loads_as(tmp_path / name, model)
    host.call("in.onnx", "-o", "other/out.onnx", "--external-data", "reuse").failed(1, "the input's folder")


def test_a_checksum_lasts_as_long_as_its_file(host, tmp_path):
    (tmp_path / "data").write_bytes(weight(256).tobytes())
    checksum = hashlib.sha1(weight(256).tobytes()).hexdigest()
    save_with(tmp_path / "in.onnx", ADD, external_tensor("w", [256], "data", checksum=checksum, basepath=""))
    for mode, kept in ("reuse", {"location": "data", "checksum": checksum}), ("auto", {"location": "out.onnx.data"}):
        host.call("in.onnx", "-o", "out.onnx", "--external-data", mode).succeeded()
        (tensor,) = onnx.load(tmp_path / "out.onnx", load_external_data=False).graph.initializer
        assert entries(tensor) == {"offset": "0", "length": "1024"} | kept
        assert_loads_as(tmp_path / "out.onnx", parse(ADD, w=weight(256)))


PARTS = ", ".join(f"p{index}" for index in range(256))
JOIN = "y = ConcatFromSequence <axis = 0> (s)"
READ_AT_LOAD = {
    "Split": (f"{PARTS} = Split(h, k)  y = Concat <axis = 0> ({PARTS})", 13, np.ones(256, np.int64)),
    "SplitToSequence": (f"s = SplitToSequence(h, k)  {JOIN}", 13, np.ones(256, np.int32)),
    "propagated": ("y = Gather(h, k)", 13, np.ones(256, np.int64)),
    "OneHot": (
        """d = Constant <value = int64 {1}> ()  v = Constant <value = float[2] {0, 1}> ()
           o = OneHot(k, d, v)  f = Squeeze(o)  y = Mul(f, h)""",
        10,
        np.zeros((1, 256), np.int64),
    ),
}


@pytest.mark.parametrize("stored", ["inline", "external", "Constant"])
@pytest.mark.parametrize("reader", READ_AT_LOAD)
def test_an_operand_that_is_read_at_load_stays_in_the_model(host, tmp_path, reader, stored):
    nodes, opset, operand = READ_AT_LOAD[reader]
    model = parse(f"g (float[256] x) => (float[256] y) {{ h = Add(x, w)  {nodes} }}", opset, w=weight(256), k=operand)
    if stored == "Constant":
        model.graph.node.insert(0, helper.make_node("Constant", [], ["k"], value=model.graph.initializer.pop()))
    source = model if stored == "inline" else save_external(model, tmp_path / "in.onnx", convert_attribute=True)
    outcome = host.run(source, None, "--external-data", "always")
    outcome.succeeded()
    assert locations(outcome.output)["w"] == "out.onnx.data"
    assert_loads_as(outcome.output, model)
    onnx.shape_inference.infer_shapes_path(outcome.output, tmp_path / "inferred", strict_mode=True, data_prop=True)


def test_a_table_of_integers_is_a_weight(host):
    tables = {"long": np.ones(MIB // 4 + 1, np.int32), "square": np.ones((16, 16), np.int64)}
    outcome = host.run(parse(ADD, w=weight(256), **tables), None, "--external-data", "always")
    assert set(locations(outcome.output).values()) == {"out.onnx.data"}


@pytest.mark.parametrize("in_place", [False, True])
def test_saving_again_never_grows(host, tmp_path, in_place):
    model, sizes = two_layers(), set()
    save_external(model, tmp_path / "in.onnx", "weights.bin")
    output = tmp_path / ("in.onnx" if in_place else "out.onnx")
    for _ in range(4):
        host.call("in.onnx", "-o", output, *GEMM).succeeded()
        assert_loads_as(output, model)
        sizes.add(sum(path.stat().st_size for path in tmp_path.iterdir() if path.suffix != ".onnx"))
    assert len(sizes) == 1
    assert len(names_in(tmp_path)) == (2 if in_place else 4)


def test_rewriting_in_place_spares_the_data_of_a_model_beside_it(host, tmp_path):
    model = two_layers()
    save_external(model, tmp_path / "in.onnx")
    host.call("in.onnx", "-o", "sharer.onnx", "--external-data", "reuse").succeeded()
    assert "in.onnx.data is kept" in host.call("in.onnx", "-o", "in.onnx", *GEMM).stderr
    for flags in (), ("--external-data", "reuse"), ("--external-data", "never"):
        host.call("in.onnx", "-o", "in.onnx", *flags).succeeded()
        for name in "in.onnx", "sharer.onnx":
            assert_loads_as(tmp_path / name, model)
    assert names_in(tmp_path) == ["in.onnx", "in.onnx.data", "sharer.onnx"]


@pytest.mark.parametrize("by_reuse", [False, True])
def test_a_new_result_spares_the_data_of_a_model_made_from_the_old_one(host, tmp_path, by_reuse):
    first, second = two_layers(), two_layers(seed=5)
    flags = ["-o", "out.onnx", "--external-data", "always"]
    host.call(*flags, stdin=first.SerializeToString()).succeeded()
    if by_reuse:
        host.call("out.onnx", "-o", "kept.onnx", "--external-data", "reuse").succeeded()
    else:
        (tmp_path / "out.onnx").rename(tmp_path / "kept.onnx")
    for _ in range(2):
        assert "out.onnx.data is kept" in host.call(*flags, stdin=second.SerializeToString()).stderr
        assert names_in(tmp_path) == ["kept.onnx", "out.onnx", "out.onnx.1.data", "out.onnx.data"]
        assert_loads_as(tmp_path / "kept.onnx", first)
        assert_loads_as(tmp_path / "out.onnx", second)


def test_rewriting_in_place_spares_the_data_of_a_backup(host, tmp_path):
    model = two_layers()
    (tmp_path / "in.onnx.bak").write_bytes(save_external(model, tmp_path / "in.onnx").read_bytes())
    host.call("in.onnx", "-o", "in.onnx", *GEMM).succeeded()
    assert_loads_as((tmp_path / "in.onnx.bak").rename(tmp_path / "in.onnx"), model)


def test_the_inputs_data_is_never_replaced(host, tmp_path):
    model = two_layers()
    save_external(model, tmp_path / "in.onnx", "out.onnx.data")
    before = snapshot(tmp_path)
    host.call("in.onnx", "-o", "out.onnx.data").failed(1, "one of the input's data files")
    host.call("in.onnx", "-o", "out.onnx", *GEMM).succeeded()
    assert before.items() <= snapshot(tmp_path).items()
    assert_loads_as(tmp_path / "out.onnx", model)


def test_two_dots_in_the_outputs_name_stay_out_of_the_location(host, tmp_path):
    save_external(two_layers(), tmp_path / "in.onnx")
    host.call("in.onnx", "-o", "v1...onnx").succeeded()
    assert_loads_as(tmp_path / "v1...onnx", two_layers())


def save_sparse_file(path, size, marks):
    """A file of zeros that takes no room, but for a float at each offset in `marks`."""
    with path.open("wb") as file:
        file.truncate(size)
        for offset, number in marks.items():
            os.pwrite(file.fileno(), np.float32(number).tobytes(), offset)


def mapped_weights(path):
    for tensor in onnx.load(path, load_external_data=False).graph.initializer:
        if where := entries(tensor):
            yield np.memmap(path.parent / where["location"], np.float32, "r", int(where["offset"]), tuple(tensor.dims))


def test_16_gib_with_a_tensor_over_4_gib_needs_little_heap(host, tmp_path):
    ranges = [(0, 5 * GIB), (5 * GIB, 8 * GIB), (13 * GIB, 3 * GIB)]
    marks = {offset + at: size // GIB for offset, size in ranges for at in (0, size - 4)}
    save_sparse_file(tmp_path / "data", 16 * GIB, marks)
    tensors = [external_tensor(f"w{offset}", [size // 4], "data", offset=offset) for offset, size in ranges]
    save_with(tmp_path / "in.onnx", "g (float x) => (float y) { y = Relu(x) }", *tensors)
    host.call("in.onnx", "-o", "out.onnx", preexec_fn=CAPPED).succeeded()
    ends = [(array[0], array[1], array[-1]) for array in mapped_weights(tmp_path / "out.onnx")]
    assert ends == [(5, 0, 5), (8, 0, 8), (3, 0, 3)]
    host.call("in.onnx", "-o", "new/out.onnx", "--external-data", "never").failed(1, "2 GiB", "never")
    assert not (tmp_path / "new").exists()


@pytest.mark.skipif("ONNXHOST_HEAVY_TESTS" not in os.environ, reason="writes 4 GiB; set ONNXHOST_HEAVY_TESTS")
def test_a_tensor_over_4_gib_is_transposed_in_little_heap(host, tmp_path):
    rows, columns = 32771, 32779
    places = [(0, 1), (rows - 1, 0), (rows - 1, columns - 1), (5, columns - 2)]
    marks = {4 * (row * columns + column): index + 1 for index, (row, column) in enumerate(places)}
    save_sparse_file(tmp_path / "data", 4 * rows * columns, marks)
    text = f"g (float[1,{rows}] x) => (float[1,{columns}] y) {{ y = MatMul(x, w) }}"
    save_with(tmp_path / "in.onnx", text, external_tensor("w", [rows, columns], "data"))
    host.call("in.onnx", "-o", "out.onnx", *GEMM, preexec_fn=CAPPED, timeout=600).succeeded()
    (transposed,) = mapped_weights(tmp_path / "out.onnx")
    assert [transposed[column, row] for row, column in places] == [1, 2, 3, 4]


@pytest.mark.parametrize("in_attribute", [False, True])
def test_a_result_past_2_gib_moves_to_external_data_by_itself(host, tmp_path, in_attribute):
    """The input is one inline tensor, all but its end a hole. Protobuf cannot write it, so the test does."""
    size = 2 * GIB
    head = onnx.TensorProto(name="w", dims=[size // 4], data_type=1).SerializeToString() + length_prefixed(0x4A, size)
    attribute = [(0x2A, onnx.AttributeProto(name="value", type="TENSOR").SerializeToString())]
    node = [(0x2A, helper.make_node("Constant", [], ["w"]).SerializeToString()), (0x0A, b"")]
    for tag, fields in attribute + node if in_attribute else [(0x2A, b"")]:
        head = fields + length_prefixed(tag, len(head) + size) + head
    head = b"\x08\x08\x42\x02\x10\x0d" + length_prefixed(0x3A, len(head) + size) + head
    save_sparse_file(tmp_path / "in.onnx", len(head) + size, {len(head) + size - 4: 7})
    with (tmp_path / "in.onnx").open("r+b") as file:
        file.write(head)
    host.call("in.onnx", "-o", "out.onnx", preexec_fn=CAPPED).succeeded()
    graph = onnx.load(tmp_path / "out.onnx", load_external_data=False).graph
    tensor = graph.node[0].attribute[0].t if in_attribute else graph.initializer[0]
    assert entries(tensor) == {"location": "out.onnx.data", "offset": "0", "length": str(size)}
    assert np.memmap(tmp_path / "out.onnx.data", np.float32, "r")[size // 4 - 1] == 7
