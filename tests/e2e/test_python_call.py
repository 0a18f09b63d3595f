"""onnxhost.run(), against the built binary. .ci/wheel tries the installed package."""

import shutil
from pathlib import Path
from types import MappingProxyType

import numpy as np
import onnx
import pytest

import onnxhost
from example_model import bert
from harness import HOST, ROOT, SDK_INCLUDE, op_counts, parse, shape_of, weight


@pytest.fixture(autouse=True)
def _work_in_a_folder_with_a_model(tmp_path, monkeypatch):
    monkeypatch.setenv("ONNXHOST", str(HOST))
    monkeypatch.chdir(tmp_path)
    onnx.save(bert(), "bert.onnx")


def test_the_default_is_rocm_and_the_report_has_the_exclusions(tmp_path):
    report = onnxhost.run(tmp_path / "bert.onnx", "new folder/out.onnx")
    assert "matmul_gemm" in [run["pass"] for run in report["passes"]]
    assert "/encoder/layer.0/attention/Add" in report.nodes_to_exclude
    assert "matmul_reshape" in report.summary
    onnx.checker.check_model("new folder/out.onnx")


@pytest.mark.parametrize(
    "params",
    [
        {"set_shapes.dims": {"batch": 1, "sequence": 16}},
        {"set_shapes": {"dims": {"batch": np.int64(1), "sequence": 16}}},
        {"set_shapes.dims": "batch=1,sequence=16"},
    ],
)
def test_parameters_may_be_dotted_nested_or_text(params):
    report = onnxhost.run("bert.onnx", "out.onnx", params=params, passes=["set_shapes"])
    assert shape_of(onnx.load("out.onnx"), "last_hidden_state") == [1, 16, 32]
    assert report.nodes_to_exclude == []


@pytest.mark.parametrize("passes", [[], (), "", iter([]), np.array([], str)])
def test_no_passes_means_no_pass(passes):
    assert onnxhost.run("bert.onnx", "out.onnx", passes=passes)["passes"] == []
    assert op_counts(onnx.load("out.onnx")) == op_counts(bert())


def test_no_passes_beside_a_pipeline_leaves_the_pipeline():
    assert onnxhost.run("bert.onnx", "out.onnx", "common", passes=[])["passes"][0]["pass"] == "set_shapes"


def test_an_empty_pipeline_name_is_not_the_default():
    with pytest.raises(onnxhost.HostError, match="--pipeline needs a value"):
        onnxhost.run("bert.onnx", "out.onnx", "")


def test_parameters_may_be_longer_than_a_command_line():
    rules = [{"name": f"{'x' * 1000}{index}"} for index in range(3000)] + [{"op": "Erf"}]
    report = onnxhost.run("bert.onnx", "out.onnx", params={"exclude_nodes.rules": rules}, passes=["exclude_nodes"])
    assert len(report["passes"][0]["params"]["rules"]) == 3001
    assert len(report.nodes_to_exclude) == 2


def test_a_nul_cannot_split_a_parameter_in_two():
    with pytest.raises(ValueError, match="NUL"):
        onnxhost.run("bert.onnx", "out.onnx", params={"add_outputs.names": "x" * 50_000 + "\0--dry-run"})


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"--passes\ncleanup\n", "must end with a NUL"),
        (b"--arguments=list\0", "cannot name another"),
        (None, "No such"),
    ],
)
def test_a_bad_file_of_arguments_is_refused(contents, message):
    if contents:
        Path("list").write_bytes(contents)
    with pytest.raises(onnxhost.HostError, match=message) as raised:
        onnxhost.run("bert.onnx", "out.onnx", flags=["--arguments", "list"])
    assert raised.value.exit_code == 2


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("matmul_gemm.max_rows", None, 31),
        ("matmul_gemm.max_rows", 0, 0),
        ("exclude_nodes.through", [], []),
        ("exclude_nodes.through", "", []),
        ("exclude_nodes.through", {"Cast": 1}.keys(), ["Cast"]),
        ("set_shapes.dims", MappingProxyType({"batch": 1}), {"batch": 1}),
    ],
)
def test_empty_values_and_any_collection_reach_the_pass(name, value, expected):
    report = onnxhost.run("bert.onnx", "out.onnx", params={name: value})
    owner, parameter = name.split(".")
    assert next(run for run in report["passes"] if run["pass"] == owner)["params"][parameter] == expected


def test_a_name_in_a_collection_may_have_any_character():
    name = "-a, b=[c]"
    onnx.save(parse("g (float[2] x) => (float[2] y) { t = Abs(x)  y = Neg(t) }"), "odd.onnx")
    params = {"add_outputs.rename": {"t": name}}
    onnxhost.run("odd.onnx", "renamed.onnx", params=params, passes=["add_outputs"])
    assert [output.name for output in onnx.load("renamed.onnx").graph.output] == ["y", name]


def test_files_in_the_working_directory_may_have_any_name(build_plugin):
    shutil.copy(build_plugin(ROOT / "tests/e2e/plugins/swap_operator.c", "swap_operator"), "-swap.so")
    for name in ("-mine.json", "rocm"):
        Path(name).write_text('{"passes": ["swap_operator"]}')
        onnxhost.run("bert.onnx", Path("./-"), Path(name), plugins=[Path("./-swap.so")])
        assert op_counts(onnx.load("-"))["Tanh"] == 2


def test_booleans_and_records_reach_the_pass():
    params = {"matmul_reshape.dynamic": False, "exclude_nodes.rules": [{"op": "Erf"}]}
    report = onnxhost.run("bert.onnx", "out.onnx", params=params, passes=["matmul_reshape", "exclude_nodes"])
    assert not report["passes"][0]["changed"]
    assert report.nodes_to_exclude == [f"/encoder/layer.{index}/mlp/activation/Erf" for index in (0, 1)]


@pytest.mark.parametrize("more", [{}, {"exclude_nodes.file": "elsewhere.json"}])
def test_a_gemm_is_also_listed_as_the_quantizer_renames_it(more):
    onnx.save(parse("g (float[2,4] x) => (float[2,3] y) { [fc] y = Gemm(x, w) }", w=weight(4, 3)), "gemm.onnx")
    params = {"exclude_nodes.rules": [{"op": "Gemm"}], **more}
    report = onnxhost.run("gemm.onnx", "out.onnx", params=params, passes=["exclude_nodes"])
    assert report.nodes_to_exclude == ["fc", "fc_MatMul"]


def test_a_plugin_is_loaded(build_plugin):
    plugin = build_plugin(ROOT / "tests/e2e/plugins/swap_operator.c", "swap_operator")
    onnxhost.run("bert.onnx", "out.onnx", passes=["swap_operator"], plugins=[plugin])
    assert op_counts(onnx.load("out.onnx"))["Tanh"] == 2


@pytest.mark.parametrize(
    ("model", "params", "code", "message"),
    [("-missing.onnx", {}, 1, "-missing.onnx"), ("bert.onnx", {"matmul_gemm.max_row": 3}, 2, "max_rows")],
)
def test_a_failure_raises_the_hosts_message(tmp_path, model, params, code, message):
    with pytest.raises(onnxhost.HostError, match=message) as raised:
        onnxhost.run(model, "out.onnx", params=params)
    assert raised.value.exit_code == code
    assert not (tmp_path / "out.onnx").exists()


def test_a_warning_becomes_pythons():
    onnx.save(parse("g (float[2] a, float[3] b) => (float[?] y) { [sum] y = Add(a, b) }"), "clash.onnx")
    with pytest.warns(UserWarning, match="sum"):
        onnxhost.run("clash.onnx", "out.onnx", passes=["cleanup"])
    with pytest.warns(UserWarning, match="sum") as caught:
        onnxhost.transform(onnx.load("clash.onnx"), passes=["cleanup"])
    assert caught[0].filename == __file__


def test_a_model_in_memory_is_refused():
    with pytest.raises(TypeError, match="save it first"):
        onnxhost.run(bert(), "out.onnx")


def test_the_headers_are_found_relative_to_the_binary(tmp_path, monkeypatch):
    monkeypatch.setenv("ONNXHOST", str(tmp_path / "bin" / "onnxhost"))
    with pytest.raises(FileNotFoundError, match="binary is not at"):
        onnxhost.include_dir()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "onnxhost").touch()
    with pytest.raises(FileNotFoundError, match="headers are not in"):
        onnxhost.include_dir()
    shutil.copytree(SDK_INCLUDE, tmp_path / "include")
    assert onnxhost.include_dir() == tmp_path / "include"


@pytest.mark.parametrize("kind", [onnx.ModelProto, bytes, bytearray, memoryview])
def test_a_model_in_memory_comes_back_as_its_own_kind(kind, tmp_path):
    model = bert() if kind is onnx.ModelProto else kind(bert().SerializeToString())
    result = onnxhost.transform(model, "rocm", {"set_shapes.dims": {"batch": 1, "sequence": 16}})
    assert type(result) is (kind if kind is onnx.ModelProto else bytes)
    assert op_counts(result if kind is onnx.ModelProto else onnx.load_from_string(result))["Gemm"] == 12
    assert model == (bert() if kind is onnx.ModelProto else bert().SerializeToString())
    assert [path.name for path in tmp_path.iterdir()] == ["bert.onnx"]


def test_a_model_too_large_for_one_message_keeps_its_weights(monkeypatch):
    monkeypatch.setattr("onnxhost._memory.LARGEST_MESSAGE", 100)
    model = bert()
    result = onnxhost.transform(model, passes=[])
    assert model == bert()
    assert [tensor.raw_data for tensor in result.graph.initializer] == [x.raw_data for x in model.graph.initializer]


def test_transform_says_what_is_wrong_with_its_model():
    with pytest.raises(TypeError, match=r"run\(\) takes files"):
        onnxhost.transform("bert.onnx")
    with pytest.raises(onnxhost.HostError, match="error: the model: not an ONNX model"):
        onnxhost.transform(b"hello")
    with pytest.raises(ValueError, match="writes no model"):
        onnxhost.transform(bert(), flags=["--dry-run"])
    onnx.save(bert(), "split.onnx", save_as_external_data=True)
    with pytest.raises(onnxhost.HostError, match="must hold its weights"):
        onnxhost.transform(onnx.load("split.onnx", load_external_data=False))
