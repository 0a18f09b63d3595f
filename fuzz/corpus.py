"""Writes the fuzzers' first inputs: corpus.py FOLDER makes a folder in it for each fuzzer."""

import contextlib
import importlib
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from onnx import helper

ROOT = Path(__file__).resolve().parents[1]
ELEMENTS = {
    "tensor(float)": onnx.TensorProto.FLOAT,
    "tensor(int64)": onnx.TensorProto.INT64,
    "tensor(bool)": onnx.TensorProto.BOOL,
}
DIMS: list[int | str] = ["N", 2, "S", 4]
ATTRIBUTES: dict[str, Any] = {
    "INT": 1,
    "INTS": [1, 1],
    "FLOAT": 0.5,
    "FLOATS": [1.0, 2.0],
    "STRING": "a",
    "STRINGS": ["a", "b"],
    "TENSOR": helper.make_tensor("", onnx.TensorProto.INT64, [1], [2]),
}


def operator_model(schema: onnx.defs.OpSchema, pick: random.Random) -> onnx.ModelProto:
    """One node with every input and most attributes. It need not be valid: the fuzzer finds its way from there."""
    graph = onnx.GraphProto(name="g")
    node = graph.node.add(op_type=schema.name, domain=schema.domain)
    dims = DIMS[: pick.randint(2, 4)]
    for index, formal in enumerate(schema.inputs):
        element = next((ELEMENTS[name] for name in ELEMENTS if name in formal.types), onnx.TensorProto.UINT8)
        node.input.append(f"i{index}")
        if index and element == onnx.TensorProto.INT64:
            graph.initializer.append(helper.make_tensor(f"i{index}", element, [2], [index - 1, 1]))
        else:
            graph.input.append(helper.make_tensor_value_info(f"i{index}", element, dims))
    for name, formal_attribute in schema.attributes.items():
        kind = str(formal_attribute.type).rpartition(".")[2]
        if formal_attribute.default_value.name:
            node.attribute.append(formal_attribute.default_value)
        elif kind in ATTRIBUTES and (formal_attribute.required or pick.random() < 0.6):
            node.attribute.append(helper.make_attribute(name, ATTRIBUTES[kind]))
    node.output.extend(f"o{index}" for index in range(len(schema.outputs)))
    graph.output.add(name="o0")
    return helper.make_model(graph, opset_imports=[helper.make_opsetid(schema.domain, max(schema.since_version, 1))])


def models() -> Iterator[onnx.ModelProto]:
    sys.path.insert(0, str(ROOT / "tests" / "e2e"))
    random_models = importlib.import_module("random_models")
    for seed in range(300):
        yield random_models.random_model(seed).model
    for path in sorted((ROOT / "tests/passes").rglob("*.onnxtxt")):
        with contextlib.suppress(onnx.parser.ParseError):  # some hold what only the host's reader takes
            yield onnx.parser.parse_model(path.read_text())
    pick = random.Random(0)
    for schema in sorted(
        onnx.defs.get_all_schemas_with_history(), key=lambda schema: (schema.name, schema.since_version)
    ):
        yield operator_model(schema, pick)


def pipelines() -> Iterator[bytes]:
    for path in sorted((ROOT / "pipelines").glob("*.json")):
        text = path.read_text()
        yield text.encode()
        yield text.replace("\n", "\r\n").encode("utf-16")
        loose = text.replace('"passes"', '/* */ "order": "auto", "passes"').replace("\n  ]", ",\n  ]")
        yield f"// a comment\n{loose}".encode("utf-8-sig")


def texts() -> Iterator[bytes]:
    for path in sorted((ROOT / "tests").rglob("*.onnxtxt")):
        yield path.read_bytes()


def rules() -> Iterator[bytes]:
    """Each rule before each model of the rules' tests that has all the operators of its first statement."""
    files = [*(ROOT / "pipelines/rules").glob("*.rules"), *(ROOT / "tests/passes/rewrite").glob("*.rules")]
    tests = sorted((ROOT / "tests/passes/rewrite").glob("*.onnxtxt"))
    models = [re.sub(r"(?m)^#.*\n", "", path.read_text()) for path in tests]
    for path in sorted(files):
        for rule in re.split(r"(?m)^(?=rule )", path.read_text())[1:]:
            operators = re.findall(r"([A-Z]\w+)[<(]", rule)[:2]
            for model in [model for model in models if all(name in model for name in operators)] or models[:1]:
                yield f"{rule}\n{model}".encode()


def main(folder: Path) -> None:
    corpora = {"model": (model.SerializeToString() for model in models()), "pipeline": pipelines(), "text": texts()}
    corpora["rules"] = rules()
    for name, contents in corpora.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for index, content in enumerate(contents):
            (folder / name / f"seed-{index}").write_bytes(content)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
