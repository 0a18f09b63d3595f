"""Random graphs at random sizes: every shape that the host states must be the one that onnxruntime produces.

A graph grows one step at a time, and a step stays only if onnxruntime runs it. Sizes are computed inside the graph, as
exporters do. SHAPE_SEEDS=5000 runs a longer campaign.
"""

import itertools
import os
import random

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from harness import evaluate, shape_of

SEEDS = int(os.environ.get("SHAPE_SEEDS", "240"))
BATCHES = 4
NAMES = ["a", "b", "c"]
INPUTS = {"x": ["a", "b", 4], "y": ["b", "c"], "z": ["a", 1, "c", 2]}
FIRST, LAST = -(2**63), 2**63 - 1
REFUSALS = tuple(
    getattr(onnxruntime.capi.onnxruntime_pybind11_state, name)
    for name in ["Fail", "InvalidArgument", "InvalidGraph", "NotImplemented", "RuntimeException"]
)


def start(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def feeds_for(sizes):
    return {name: np.ones([sizes.get(dim, dim) for dim in dims], np.float32) for name, dims in INPUTS.items()}


class Builder:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.opset = self.random.choice([11, 13, 14, 18, 21])
        self.feeds = feeds_for({name: self.random.randint(2, 5) for name in NAMES})
        self.shapes = {name: data.shape for name, data in self.feeds.items()}
        self.nodes, self.constants = [], []

    def model(self, outputs=None):
        inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, dims) for name, dims in INPUTS.items()]
        names = outputs or [name for node in self.nodes for name in node.output]
        graph = helper.make_graph(self.nodes, "g", inputs, [onnx.ValueInfoProto(name=name) for name in names])
        graph.initializer.extend(self.constants)
        return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", self.opset)])

    def node(self, op_type, *inputs, count=1, **attributes):
        outputs = [f"v{len(self.nodes)}_{index}" for index in range(count)]
        self.nodes.append(helper.make_node(op_type, inputs, outputs, **attributes))
        return self.random.choice(outputs)

    def constant(self, values, dtype=np.int64):
        self.constants.append(numpy_helper.from_array(np.array(values, dtype), f"k{len(self.constants)}"))
        return self.constants[-1].name

    def with_axes(self, op_type, operand, axes, since=13, **attributes):
        if self.opset >= since:
            return self.node(op_type, operand, self.constant(axes), **attributes)
        return self.node(op_type, operand, axes=axes, **attributes)

    def tensor(self):
        return self.random.choice([name for name, shape in self.shapes.items() if shape][-5:])

    def axis(self, tensor):
        return self.random.randrange(-len(self.shapes[tensor]), len(self.shapes[tensor]))

    def dim(self, tensor, axis):
        return self.node("Gather", self.node("Shape", tensor), self.constant([axis]))

    def join(self, parts):
        return self.node("Concat", *parts, axis=0)

    def size(self, depth=2):
        """A list of one integer, computed from sizes."""
        choice, pick = self.random.random(), self.random.choice
        if depth == 0 or choice < 0.3:
            tensor = self.tensor()
            return self.dim(tensor, self.axis(tensor)) if pick([0, 1, 1]) else self.constant([pick(range(-2, 5))])
        first = self.size(depth - 1)
        if choice < 0.55:
            return self.node(pick(["Add", "Sub", "Mul", "Min", "Max"]), first, self.size(depth - 1))
        if choice < 0.7:
            return self.node(pick(["Div", "Mod"]), first, self.constant([pick([2, 3, 4, -2])]))
        if choice < 0.78:
            return self.node(pick(["Neg", "Abs"]), first)
        if choice < 0.88:
            test = self.node(pick(["Less", "Equal", "Greater"]), first, self.size(0))
            return self.node("Where", test, self.size(0), first)
        real = self.node("Cast", first, to=TensorProto.FLOAT)
        real = self.node(pick(["Mul", "Div", "Add"]), real, self.constant([pick([0.5, 1.5, 3, 0.7])], np.float32))
        return self.node("Cast", self.node(pick(["Floor", "Ceil", "Identity"]), real), to=TensorProto.INT64)

    def step_slice(self, tensor):
        ends = [
            self.random.choice([self.constant([FIRST]), self.constant([LAST]), self.size(1), self.size(1)])
            for _ in "se"
        ]
        step = self.constant([self.random.choice([1, 1, 1, 2, 3, -1, -2])])
        return self.node("Slice", tensor, *ends, self.constant([self.axis(tensor)]), step)

    def step_reshape(self, tensor):
        parts = [self.dim(tensor, axis) for axis in range(len(self.shapes[tensor]))]
        if self.random.random() < 0.5:
            self.random.shuffle(parts)
        if len(parts) > 1 and self.random.random() < 0.5:
            parts.insert(0, self.node("Mul", parts.pop(0), parts.pop(0)))
        for special in [self.constant([-1]), self.constant([0]), self.size(1)]:
            if self.random.random() < 0.25:
                parts[self.random.randrange(len(parts))] = special
        if self.random.random() < 0.2:
            parts.insert(self.random.randrange(len(parts)), self.constant([self.random.choice([1, -1])]))
        literal = {"allowzero": 1} if self.opset >= 14 and self.random.random() < 0.3 else {}
        return self.node("Reshape", tensor, self.join(parts), **literal)

    def step_broadcast(self, tensor):
        return self.node(self.random.choice(["Add", "Mul", "Max"]), tensor, self.tensor())

    def step_expand(self, tensor):
        return self.node("Expand", tensor, self.join([self.size(1) for _ in range(self.random.randint(1, 3))]))

    def step_fill(self, _):
        shape = self.join([self.size() for _ in range(self.random.randint(1, 3))])
        return self.node("ConstantOfShape", shape)

    def step_range(self, _):
        ends = [self.with_axes("Squeeze", self.size(), [0]) for _ in "se"]
        numbers = self.node("Range", *ends, self.constant(self.random.choice([1, 1, 2, -1, -3])))
        return self.node("Cast", numbers, to=TensorProto.FLOAT)

    def step_concat(self, tensor):
        return self.node("Concat", tensor, self.node("Neg", tensor), axis=self.axis(tensor))

    def step_split(self, tensor):
        count = self.random.randint(2, 3)
        uneven = {"num_outputs": count} if self.opset >= 18 else {}
        return self.node("Split", tensor, count=count, axis=self.axis(tensor), **uneven)

    def step_pad(self, tensor):
        pads = [self.constant([self.random.randint(0, 2)]) for _ in range(2 * len(self.shapes[tensor]))]
        pads[self.random.randrange(len(pads))] = self.node("Abs", self.size(1))
        return self.node("Pad", tensor, self.join(pads))

    def step_tile(self, tensor):
        return self.node("Tile", tensor, self.join([self.size(0) for _ in self.shapes[tensor]]))

    def step_transpose(self, tensor):
        rank = len(self.shapes[tensor])
        return self.node("Transpose", tensor, perm=self.random.sample(range(rank), rank))

    def step_flatten(self, tensor):
        return self.node("Flatten", tensor, axis=self.axis(tensor))

    def step_squeeze(self, tensor):
        op_type = self.random.choice(["Squeeze", "Unsqueeze", None])
        return self.with_axes(op_type, tensor, [self.axis(tensor)]) if op_type else self.node("Squeeze", tensor)

    def step_reduce(self, tensor):
        # onnxruntime ignores a negative axis when the input is empty, against the specification.
        axis = self.axis(tensor) % len(self.shapes[tensor])
        return self.with_axes("ReduceSum", tensor, [axis], keepdims=self.random.randint(0, 1))

    def step_gather(self, tensor):
        return self.node(
            "Gather", tensor, self.constant(self.random.choice([0, [-1, 0], [[0]]])), axis=self.axis(tensor)
        )

    def step_resize(self, tensor):
        scales = [self.random.choice([1, 1, 2, 0.5, 1.5, 0.7]) for _ in self.shapes[tensor]]
        return self.node("Resize", tensor, self.constant([], np.float32), self.constant(scales, np.float32))

    def step_matmul(self, tensor):
        return self.node("MatMul", tensor, self.node("Transpose", self.tensor()))

    def grow(self):
        kept = len(self.nodes), len(self.constants)
        result = getattr(self, self.random.choice([name for name in dir(self) if name.startswith("step_")]))(
            self.tensor()
        )
        try:
            (data,) = start(self.model([result])).run(None, self.feeds)
            if data.size <= 2000 and max(data.shape, default=0) <= 40 and data.ndim <= 5:
                self.shapes[result] = data.shape
                return
        except REFUSALS:
            pass
        del self.nodes[kept[0] :], self.constants[kept[1] :]


def has_two_empty_sizes(model, values):
    """Whether the run is outside what docs/shapes.md assumes of a Reshape: at most one size is 0 where it copies."""
    for node in model.graph.node:
        if node.op_type == "Reshape" and not node.attribute:
            before, target, after = values[node.input[0]].shape, values[node.input[1]], values[node.output[0]].shape
            copied = any(wanted == 0 and size != 0 for wanted, size in zip(target, after, strict=True))
            if copied and 0 in before and -1 not in target and list(target).count(0) > 1:
                return True
    return False


def mixes_zero_and_minus_one(model, values):
    """Whether an `allowzero` Reshape is given both 0 and -1. The specification forbids it; onnxruntime runs it."""
    reshapes = (node for node in model.graph.node if node.op_type == "Reshape" and node.attribute)
    return any({0, -1} <= set(values[node.input[1]]) for node in reshapes)


def check_graph(host, seed):
    """Returns how many sizes were seen, and how many of them were stated."""
    builder = Builder(seed)
    while len(builder.shapes) < len(INPUTS) + 5:
        builder.grow()
    model = builder.model()
    outcome = host.run(model)
    assert "contradicts" not in outcome.stderr, f"seed {seed}: {outcome.stderr}"
    inferred = outcome.succeeded()
    stated = {output.name: shape_of(inferred, output.name) for output in model.graph.output}
    runtime = start(model)
    seen = known = 0
    for numbers in itertools.product([0, 1, 2, 5], repeat=len(NAMES)):
        sizes = dict(zip(NAMES, numbers, strict=True))
        feeds = feeds_for(sizes)
        try:
            values = dict(zip(stated, runtime.run(None, feeds), strict=True))
        except REFUSALS:
            continue
        if has_two_empty_sizes(model, feeds | values) or mixes_zero_and_minus_one(model, values):
            continue
        for name, dims in stated.items():
            real = values[name].shape
            seen += len(real)
            if dims is not None:
                claim = [dim if dim is None else eval(str(dim), {}, sizes) for dim in dims]
                agrees = len(claim) == len(real) and all(
                    dim in (None, size) for dim, size in zip(claim, real, strict=True)
                )
                assert agrees, f"seed {seed}, {sizes}: {name} is {real}, not {dims}\n{onnx.printer.to_text(model)}"
                known += len(claim) - claim.count(None)
    return seen, known


@pytest.mark.parametrize("batch", range(BATCHES))
def test_stated_shapes_are_those_of_a_run(host, batch):
    seen, known = np.sum([check_graph(host, seed) for seed in range(batch, SEEDS, BATCHES)], axis=0)
    assert known > 0.95 * seen > 0


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64, np.float32, np.float64])
def test_folded_elements_have_the_bits_of_a_run(host, dtype):
    builder = Builder(0)
    builder.opset = 18
    is_real = np.dtype(dtype).kind == "f"
    limits = np.finfo(dtype) if is_real else np.iinfo(dtype)
    numbers = np.array([limits.max, limits.min, 7, 100, 2, 1], dtype)
    numbers = np.concatenate([numbers, -numbers[2:5], np.array([0.1, -0.0, 1 / 3] if is_real else [0], dtype)])
    for shift in range(len(numbers)):
        others = np.roll(numbers, shift)
        left, right = builder.constant(numbers, dtype), builder.constant(others, dtype)
        for op_type in ["Add", "Sub", "Mul", "Min", "Max", "Less", "Equal", "GreaterOrEqual"]:
            builder.node(op_type, left, right)
        divisor = builder.constant(np.where(others == 0, 3, others), dtype)
        builder.node("Div", left, divisor)
        builder.node("Mod", left, divisor, fmod=1)
        builder.node("Mod", left, divisor, fmod=int(is_real))
    for op_type in ["Abs", *(["Neg"] if limits.min else []), *(["Floor", "Ceil"] if dtype == np.float32 else [])]:
        builder.node(op_type, left)
    for element in ["INT8", "UINT16", "INT32", "INT64", "UINT64", "BOOL", "FLOAT", "DOUBLE"]:
        builder.node("Cast", left, to=getattr(TensorProto, element))
    before = builder.model()
    after = host.run(before, ["fold_constants"]).succeeded()
    assert sum(node.op_type not in ("Identity", "Constant") for node in after.graph.node) < len(before.graph.node) / 2
    folded = evaluate(after, builder.feeds)
    for name, expected in evaluate(before, builder.feeds).items():
        assert folded[name].tobytes() == expected.tobytes(), name
