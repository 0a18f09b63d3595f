"""Compares what the host states of single nodes with onnxruntime's results and with onnx's own inference.

A node is shown to the host in four views, from all of it known to nearly nothing. Whatever the host states in any view
must be what onnxruntime produces. Given numbers it must also be what onnx infers from them, so where those two disagree
the host must state nothing. For an operator that onnxruntime lacks, onnx judges every view.
"""

import faulthandler
import multiprocessing
import os
import random
import resource
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

from harness import evaluate

# How many nodes each maker draws. SWEEP_NODES=3000 runs a longer campaign.
NODES = int(os.environ.get("SWEEP_NODES", "0"))
VIEWS = ["numbers", "names", "no values", "no ranks"]
PADDINGS = [None, None, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]
LACKS_OPERATOR = ["NOT_IMPLEMENTED", "under development", "not a registered"]


@dataclass
class Fed:
    """An input of the graph. A bare array in its place is a constant."""

    array: np.ndarray


def fed(*shape, dtype=np.float32, fill=1):
    return Fed(np.full(shape, fill, dtype))


def ints(*numbers):
    return np.array(numbers, np.int64)


def size(draw, most=9):
    return 0 if draw.random() < 0.06 else draw.randint(1, most)


def shape(draw, least=0, most=3):
    return [size(draw, 4) for _ in range(draw.randint(least, most))]


def maybe(draw, value):
    return draw.choice([None, value])


def window(draw, dilates=True):
    auto_pad = draw.choice(PADDINGS)
    has_pads = draw.random() < (0.7 if auto_pad in (None, "NOTSET") else 0.15)
    return {
        "auto_pad": auto_pad,
        "strides": maybe(draw, [draw.randint(1, 4)]),
        "pads": [draw.randint(0, 2), draw.randint(0, 3)] if has_pads else None,
        "dilations": maybe(draw, [draw.randint(1, 3)]) if dilates else None,
    }


class Node:
    """An input that is None is left out, and so is an attribute. `outputs` is a count, or a flag for each.

    `floats` tells onnxruntime that the outputs are floats, where it cannot infer that.
    """

    def __init__(self, op_type, *inputs, outputs=1, at=21, domain="", floats=False, **attributes):
        self.floats = floats
        self.op_type, self.inputs, self.opset, self.domain = op_type, list(inputs), at, domain
        self.outputs = [True] * outputs if isinstance(outputs, int) else outputs
        self.attributes = {name: value for name, value in attributes.items() if value is not None}
        while self.inputs and self.inputs[-1] is None:
            self.inputs.pop()

    def __repr__(self):
        def show(operand):
            if isinstance(operand, Fed):
                return f"{operand.array.dtype}{list(operand.array.shape)}"
            return "-" if operand is None else str(operand.tolist() if operand.size < 9 else operand.shape)

        return f"{self.op_type}-{self.opset} {self.attributes} ({', '.join(map(show, self.inputs))})"

    def output_names(self, prefix=""):
        return [f"{prefix}y{index}" if wanted else "" for index, wanted in enumerate(self.outputs)]

    def add_to(self, graph, view, prefix=""):
        names = ["" if operand is None else f"{prefix}x{index}" for index, operand in enumerate(self.inputs)]
        for name, operand in zip(names, self.inputs, strict=True):
            if isinstance(operand, Fed) or (name and view == "no values"):
                array = np.asarray(operand.array if isinstance(operand, Fed) else operand)
                shape = [f"n{size}" for size in array.shape] if view == "names" else array.shape
                element = helper.np_dtype_to_tensor_dtype(array.dtype)
                graph.input.append(helper.make_tensor_value_info(name, element, None if view == "no ranks" else shape))
            elif name:
                graph.initializer.append(numpy_helper.from_array(np.asarray(operand), name))
        node = helper.make_node(self.op_type, names, self.output_names(prefix), domain=self.domain)
        for name, value in self.attributes.items():
            kind = onnx.AttributeProto.INTS if isinstance(value, list) and not value else None
            node.attribute.append(helper.make_attribute(name, value, attr_type=kind))
        graph.node.append(node)
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.output if name)

    def empty_model(self):
        imports = {"": 21} | {self.domain: self.opset}
        opsets = [helper.make_opsetid(*entry) for entry in imports.items()]
        return helper.make_model(onnx.GraphProto(name="g"), ir_version=10, opset_imports=opsets)

    def model(self, view):
        model = self.empty_model()
        self.add_to(model.graph, view)
        return model


def described(value):
    """(element type, dimensions) of a tensor or of a sequence's items, with None for what is not stated."""
    kind = value.type
    tensor = (kind.sequence_type.elem_type if kind.HasField("sequence_type") else kind).tensor_type
    dims = [dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None for dim in tensor.shape.dim]
    return tensor.elem_type or None, dims if tensor.HasField("shape") else None


def run_in_onnxruntime(node, view="names"):
    """For each output the types of its tensors; a message if onnxruntime refuses the node.

    Its kernels take more than its inference does, so a refused node is tried again with the inputs' shapes hidden.
    """
    feeds = {f"x{index}": operand.array for index, operand in enumerate(node.inputs) if isinstance(operand, Fed)}
    model = node.model(view)
    for output in model.graph.output if node.floats else []:
        output.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    try:
        results = evaluate(model, feeds)
    except Exception as error:
        return run_in_onnxruntime(node, "no ranks") if view == "names" and "Inference" in str(error) else str(error)
    tensors = {name: result if isinstance(result, list) else [result] for name, result in results.items()}
    return {
        name: [(helper.np_dtype_to_tensor_dtype(item.dtype), list(item.shape)) for item in items if item is not None]
        for name, items in tensors.items()
    }


def infer_in_onnx(node):
    try:
        model = onnx.shape_inference.infer_shapes(node.model("numbers"), check_type=True, strict_mode=True)
    except Exception:
        return {}
    found = {value.name: described(value) for value in model.graph.output}
    return {
        name: [(element, dims and [dim if isinstance(dim, int) else None for dim in dims])]
        for name, (element, dims) in found.items()
    }


def apart(function, nodes):
    """The function's result for each node, from a child process, since odd operands can crash an oracle."""

    def serve(sender, rest):
        faulthandler.disable()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        for node in rest:
            sender.send(function(node))

    context, results = multiprocessing.get_context("fork"), []
    while len(results) < len(nodes):
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=serve, args=(sender, nodes[len(results) :]))
        child.start()
        sender.close()
        try:
            while len(results) < len(nodes):
                results.append(receiver.recv())
        except EOFError:
            results.append("crashed")
        child.join()
    return results


def stated_by_host(host, nodes, pipeline):
    """The type of every output, by a name that says which node and view it is of."""
    models = {}
    for index, node in enumerate(nodes):
        model = models.setdefault((node.domain, node.opset), node.empty_model())
        for number, view in enumerate(VIEWS):
            node.add_to(model.graph, view, f"c{index}v{number}")
    results = [host.run(model, pipeline).succeeded() for model in models.values()]
    return {value.name: described(value) for result in results for value in result.graph.output}


class Sizes(dict):
    def __missing__(self, name):
        return {"min": min, "max": max}.get(name) or int(name[1:])


def contradicts(stated, real):
    (element, dims), (real_element, real_dims) = stated, real
    if None not in (element, real_element) and element != real_element:
        return True
    if dims is None or real_dims is None:
        return False
    return len(dims) != len(real_dims) or any(
        None not in (dim, size) and eval(str(dim), {}, Sizes()) != size
        for dim, size in zip(dims, real_dims, strict=True)
    )


def is_complete(stated):
    return stated[0] is not None and stated[1] is not None and None not in stated[1]


@dataclass
class Findings:
    run: list  # the nodes that onnxruntime ran
    compared: list  # the nodes that an oracle gave a result for
    incomplete: list  # those of them with an output that the host did not state in full, given numbers
    wrong: list  # messages
    refusals: dict  # onnxruntime's messages, by operator

    def check(self, drawn):
        """Nothing is wrong, and that is not for lack of nodes that run or of shapes that are stated."""
        assert self.wrong == []
        assert len(self.compared) > drawn / 3, self.refusals
        assert len(self.incomplete) < len(self.compared) * 2 / 3, self.incomplete


def sweep(host, make, count, pipeline=None):
    """Draws nodes with `make(draw)`. onnx is asked too, unless onnxruntime has the operator and refuses the node."""
    draw = random.Random(make.__name__)
    nodes = [make(draw) for _ in range(NODES or count)]
    stated = stated_by_host(host, nodes, pipeline)
    findings = Findings([], [], [], [], defaultdict(list))
    answers = zip(nodes, apart(run_in_onnxruntime, nodes), apart(infer_in_onnx, nodes), strict=True)
    for index, (node, run, inferred) in enumerate(answers):
        oracles = {"onnxruntime": run, "onnx": inferred}
        if isinstance(run, str):
            findings.refusals[node.op_type].append(run)
            if not any(words in run for words in LACKS_OPERATOR):
                continue
        oracles = {name: answer for name, answer in oracles.items() if answer and isinstance(answer, dict)}
        if not oracles:
            continue
        findings.run += [node] if "onnxruntime" in oracles else []
        findings.compared.append(node)
        if not all(is_complete(stated[f"c{index}v0{name}"]) for name in node.output_names() if name):
            findings.incomplete.append(node)
        findings.wrong += [
            f"{node}, given {view}: {name} is stated as {claim}, but {oracle} has {real}"
            for oracle, answer in oracles.items()
            for name, reals in answer.items()
            for number, view in enumerate(VIEWS[:1] if oracle == "onnx" and len(oracles) > 1 else VIEWS)
            for real in reals
            if contradicts(claim := stated[f"c{index}v{number}{name}"], real)
        ][:1]
    return findings
