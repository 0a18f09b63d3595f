"""No pass may read an attribute's value where a function's caller gives it. The passes' own models try that."""

import contextlib
from pathlib import Path

import onnx
import pytest
from onnx import AttributeProto, helper

from harness import SANITIZED

GRAPHS = (AttributeProto.GRAPH, AttributeProto.GRAPHS)
JOBS = [
    "--pipeline=simplify",
    "--pipeline=qnn_int8 --set=check_target.static_shapes=false",
    "--pipeline=cpu_int8",
    "--passes=matmul_reshape,matmul_gemm,fuse_gemm_bias,limit_masks,lower_control_flow,quantize_weights,convert_precision",
    "--passes=convert_opset --set=convert_opset.version=9",
    "--passes=convert_opset --set=convert_opset.version=23",
]


def in_function(model):
    """The same model as one call, which gives the body's nodes their attributes."""
    graph = model.graph
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [value.name for value in graph.input if value.name not in weights]
    outputs = [value.name for value in graph.output]
    call = helper.make_node("Whole", inputs, outputs, domain="whole")
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.type not in GRAPHS and node.op_type != "Constant":
                call.attribute.append(attribute)
                name = call.attribute[-1].name = f"a{len(call.attribute)}"
                attribute.CopyFrom(AttributeProto(name=attribute.name, type=attribute.type, ref_attr_name=name))
    nodes = [
        *(helper.make_node("Constant", [], [tensor.name], value=tensor) for tensor in graph.initializer),
        *graph.node,
    ]
    names = [attribute.name for attribute in call.attribute]
    model.functions.append(helper.make_function("whole", "Whole", inputs, outputs, nodes, model.opset_import, names))
    model.opset_import.add(domain="whole", version=1)
    kept = [value for value in graph.input if value.name in inputs]
    graph.CopyFrom(helper.make_graph([call], "g", kept, graph.output))
    model.ir_version = max(model.ir_version, 8)
    return model


def models():
    for path in sorted(Path(__file__).parents[1].glob("passes/**/*.onnxtxt"))[:: 5 if SANITIZED else 1]:
        with contextlib.suppress(onnx.parser.ParseError):  # some hold what only the host's reader takes
            model = in_function(onnx.parser.parse_model(path.read_text()))
            if model.graph.node[0].attribute:
                yield path, model


@pytest.mark.parametrize("flags", JOBS)
def test_no_pass_is_blamed_where_the_caller_gives_the_attributes(host, flags):
    outcomes = {path: host.run(model, None, *flags.split()) for path, model in models()}
    assert {path: outcome.stderr for path, outcome in outcomes.items() if outcome.code > 1} == {}
    assert sum(outcome.code == 0 for outcome in outcomes.values()) > len(outcomes) / 3
