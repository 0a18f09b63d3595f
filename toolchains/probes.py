"""Makes the probes: each seed, and its variations in constant operands, element types and opsets.

A variation differs from its seed in one thing, so a verdict that differs has one cause. The right outputs are
onnxruntime's, or where it has no kernel those of onnx's reference evaluator. What neither runs is no probe.
"""

import dataclasses
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
import onnxruntime
import seeds
from drivers import Array, Feeds
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from seeds import Seed
from trials import Case

SUBJECT = "probe"  # begins the name of each node that a verdict is about
TYPES = "float32 float16 float64 int64 int32 int16 int8 uint8 uint32 bool"
OPSETS = (9, 11, 13, 17, 19, 21, 23, 25, 28, 29)
# How many leading operands are data in an export, where that is not just the first
DATA = dict.fromkeys([*seeds.BINARY.split(), "And", "Or", "Xor", "Where", "Concat", "Einsum", "MatMul", "Mod"], 9)
DATA |= {"Pow": 1, "PRelu": 1, "Attention": 3, "MultiHeadAttention": 3, "GridSample": 2}
RANDOM = ("Random", "Bernoulli", "Multinomial")

onnxruntime.set_default_logger_severity(4)
np.seterr(all="ignore")  # the tests' own awkward numbers


def is_plain(array: Array) -> bool:
    """Whether every driver can pass it."""
    return array.dtype.type.__module__ == "numpy" and array.dtype.kind in "biuf"


def evaluate(model: onnx.ModelProto, feeds: Feeds) -> list[Array]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return [np.asarray(output) for output in session.run(None, feeds)]


def right_outputs(model: onnx.ModelProto, feeds: Feeds) -> list[Array]:
    stated = [value.type.tensor_type.elem_type for value in model.graph.output]
    arrays = [*feeds.values(), *(np.empty(0, helper.tensor_dtype_to_np_dtype(kind)) for kind in stated if kind)]
    try:
        if all(map(is_plain, arrays)):
            return evaluate(model, feeds)
    except Exception as error:  # onnxruntime's kinds have no common base
        if not any(words in str(error) for words in ("NOT_IMPLEMENTED", "opset", "not a registered")):
            raise
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return [np.asarray(output) for output in ReferenceEvaluator(model).run(None, feeds)]


def value_info(name: str, array: Array) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)


def case_of(name: str, model: onnx.ModelProto, feeds: Feeds) -> Case | None:
    """States the model's outputs as they really are. None if it is not valid."""
    try:
        model = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        expected = right_outputs(model, feeds)
        for output, array in zip(model.graph.output, expected, strict=True):
            output.CopyFrom(value_info(output.name, array))
        onnx.checker.check_model(model, full_check=True)
    except Exception:  # any of three libraries objects
        return None
    is_random = any(
        node.op_type.startswith(RANDOM) or (node.op_type == "Dropout" and len(node.input) > 2)
        for node in model.graph.node
    )
    runs = not is_random and all(map(is_plain, [*feeds.values(), *expected]))
    return Case(name, model.SerializeToString(), feeds, expected if runs else None)


def rounded(array: Array) -> Array:
    """To numbers that float16 holds, so that a back end which computes in it meets the same ties."""
    if array.dtype not in (np.float32, np.float64) or np.abs(array).max(initial=0) > 6e4:
        return np.array(array, order="C")
    return np.array(array.astype(np.float16), array.dtype, order="C")


def build(seed: Seed, computed: set[int]) -> Case | None:
    is_exact = seed.op_type in ("Resize", "Upsample")  # a rounded scale would change the shape
    data = {
        index: np.array(array, order="C") if is_exact and index else rounded(np.asarray(array))
        for index, array in enumerate(seed.operands)
        if array is not None
    }
    inputs = [f"x{index}" if index in data else "" for index in range(len(seed.operands))]
    while inputs and not inputs[-1]:
        inputs.pop()
    outputs = [f"y{index}" if wanted else "" for index, wanted in enumerate(seed.outputs)]
    node = helper.make_node(seed.op_type, inputs, outputs, SUBJECT, domain=seed.domain)
    for name, value in seed.attributes.items():
        node.attribute.append(value if isinstance(value, onnx.AttributeProto) else helper.make_attribute(name, value))
    feeds = {f"x{index}": array for index, array in data.items() if index in computed}
    graph = helper.make_graph(
        [node],
        "g",
        [value_info(name, array) for name, array in feeds.items()],
        [helper.make_empty_tensor_value_info(name) for name in outputs if name],
        [numpy_helper.from_array(array, f"x{index}") for index, array in data.items() if index not in computed],
    )
    imports = [helper.make_opsetid(domain, version) for domain, version in {"": 17, seed.domain: seed.opset}.items()]
    ir_version = max(8, helper.find_min_ir_version_for(imports, ignore_unknown=True))
    model = helper.make_model(graph, opset_imports=imports, ir_version=ir_version)
    return case_of(seed.name or seed.op_type, model, feeds)


def schema_of(seed: Seed, opset: int) -> onnx.defs.OpSchema | None:
    has = onnx.defs.has(seed.op_type, opset, seed.domain)
    return onnx.defs.get_schema(seed.op_type, opset, seed.domain) if has else None


def retyped(seed: Seed) -> Iterator[Seed]:
    """The seed in float16 throughout, and with the operands of one type variable in another type."""
    schema = schema_of(seed, seed.opset)
    variables = {
        index: schema.inputs[min(index, len(schema.inputs) - 1)].type_str if schema else str(array.dtype)
        for index, array in enumerate(seed.operands)
        if array is not None and is_plain(array)
    }
    halved = [array.astype("f2") if array is not None and array.dtype == "f4" else array for array in seed.operands]
    yield dataclasses.replace(seed, operands=halved)
    for variable in dict.fromkeys(variables.values()):
        for kind in map(np.dtype, TYPES.split() if schema else ["float16"]):
            operands = list(seed.operands)
            for index, array in enumerate(seed.operands):
                if array is not None and variables.get(index) == variable and array.dtype != kind:
                    is_cut = array.dtype.kind == "f" and kind.kind != "f"
                    small = np.ceil(np.abs(np.nan_to_num(array)).clip(0, 3)) if is_cut else array
                    operands[index] = np.asarray(small > 1 if kind.kind == "b" else small).astype(kind)
            if any(new is not old for new, old in zip(operands, seed.operands, strict=True)):
                yield dataclasses.replace(seed, operands=operands)


def at_other_opsets(seed: Seed) -> Iterator[Seed]:
    """One for each version of the operator."""
    versions = {schema.since_version: opset for opset in reversed(OPSETS) if (schema := schema_of(seed, opset))}
    return (dataclasses.replace(seed, opset=opset) for opset in versions.values() if not seed.domain)


def usually_computed(seed: Seed) -> set[int]:
    return {index for index, array in enumerate(seed.operands[: DATA.get(seed.op_type, 1)]) if array is not None}


def variations(seed: Seed, tried: Counter[Any]) -> Iterator[Case | None]:
    """Only the first few seeds of each form of an operator are varied in every way."""
    present = {index for index, array in enumerate(seed.operands) if array is not None}
    usual = usually_computed(seed)
    common = dataclasses.replace(seed, opset=17)  # that of most exports
    case = build(common, usual) if seed.name and not seed.domain else None
    seed = common if case else seed
    case = case or build(seed, usual)
    if not case:
        return
    yield case
    schema = schema_of(seed, seed.opset)
    version, form = (seed.op_type, schema and schema.since_version), (seed.op_type, *present)
    tried.update([seed.op_type, version, form])
    if tried[form] <= 3 or tried[seed.op_type] % 4 == 0 or seed.op_type.endswith("Integer"):
        yield from (build(seed, usual ^ {index}) for index in present - {0})
    if tried[form] == 1 and len(present) > 1:
        yield build(seed, present)
        yield build(seed, usual - {0} or {min(present - {0})})
    if tried[version] == 1:
        yield from (build(other, usual) for other in at_other_opsets(seed))
    if (tried[version] == 1 and seed.opset >= 13) or tried[seed.op_type] in (1, 4):
        yield from (build(other, usual) for other in retyped(seed))


def simplified(case: Case) -> Iterator[Case]:
    """A probe of one node with each attribute, and each optional input, left out in turn."""
    original = onnx.load_from_string(case.model)
    if len(original.graph.node) > 1:
        return
    attributes, inputs = original.graph.node[0].attribute, original.graph.node[0].input
    for index in range(len(attributes) + len(inputs)):
        model, feeds = onnx.load_from_string(case.model), dict(case.feeds)
        graph, node = model.graph, model.graph.node[0]
        if index < len(attributes):
            del node.attribute[index]
        elif name := node.input[index - len(attributes)]:
            node.input[index - len(attributes)] = ""
            holder: Any = graph.input if feeds.pop(name, None) is not None else graph.initializer
            holder.remove(next(item for item in holder if item.name == name))
            if not has_optional_input(node, model, index - len(attributes)):
                continue
            while not node.input[-1]:
                node.input.pop()
        for output in graph.output:
            output.ClearField("type")
        if simpler := case_of(case.name, model, feeds):
            yield simpler


def embedded(case: Case, *, inputs: bool = True, outputs: bool = True) -> Iterator[Case]:
    """A probe of one node with Reshapes between it and the model's inputs and outputs.

    Toolchains convert types at a model's edge, and cannot remove a node that is the whole model.
    """
    model, feeds = onnx.load_from_string(case.model), dict(case.feeds)
    graph = model.graph
    if len(graph.node) > 1 or not all(value.type.HasField("tensor_type") for value in graph.output):
        return
    for value in [*graph.input] * inputs + [*graph.output] * outputs:
        inner, outer, is_input = value.name, f"{value.name}_edge", value.name in feeds
        shape = [dim.dim_value for dim in value.type.tensor_type.shape.dim]
        other = [1, -1] if len(shape) == 1 else [-1]
        graph.initializer.append(numpy_helper.from_array(seeds.ints(*(shape if is_input else other)), f"{inner}_to"))
        if is_input:
            feeds[outer] = feeds.pop(inner).reshape(other)
            graph.node.insert(0, helper.make_node("Reshape", [outer, f"{inner}_to"], [inner]))
            value.CopyFrom(value_info(outer, feeds[outer]))
        else:
            graph.value_info.append(value)
            graph.node.append(helper.make_node("Reshape", [inner, f"{inner}_to"], [outer]))
            value.CopyFrom(helper.make_empty_tensor_value_info(outer))
    if found := case_of(case.name, model, feeds):
        yield found


def has_optional_input(node: onnx.NodeProto, model: onnx.ModelProto, index: int) -> bool:
    opset = next(entry.version for entry in model.opset_import if entry.domain == node.domain)
    if not index or not onnx.defs.has(node.op_type, opset, node.domain):
        return False
    inputs = onnx.defs.get_schema(node.op_type, opset, node.domain).inputs
    return index < len(inputs) and inputs[index].option == onnx.defs.OpSchema.FormalParameterOption.Optional


def as_exported() -> list[Case]:
    """The forms that exports use, with no variations."""
    built = (build(seed, usually_computed(seed)) for seed in [*seeds.as_exported(), *seeds.look_alikes()])
    return list({case.model: case for case in built if case}.values())


def single_nodes() -> list[Case]:
    tried: Counter[Any] = Counter()
    every_seed = [*seeds.as_exported(), *seeds.from_onnx_tests()]
    cases = [case for seed in every_seed for case in variations(seed, tried)]
    cases += [build(seed, usually_computed(seed)) for seed in seeds.look_alikes()]
    return list({case.model: case for case in reversed(cases) if case}.values())[::-1]
