"""fold_constants and cleanup keep a model's outputs, on chosen models and on random ones."""

import math
import os
import random

import numpy as np
import onnx
import pytest

from harness import assert_same_outputs, op_counts, parse, weight

ALL = ["fold_constants", "matmul_reshape", "matmul_gemm", "fuse_gemm_bias", "cleanup"]
RANDOM_MODELS = int(os.environ.get("ONNXHOST_RANDOM_MODELS", "40"))


@pytest.mark.parametrize("dtype", [np.int8, np.bool_, np.float16, np.int32, np.int64])
@pytest.mark.parametrize("shape", [(3, 5), (70, 130)])
def test_views_of_every_width(host, dtype, shape):
    before = parse(
        "g (float x) => (float[?,?,?] y) { t = Transpose(w)  u = Unsqueeze(t, a)  c = Cast<to = 1>(u)  y = Mul(c, x) }",
        w=(weight(*shape) * 3).astype(np.int8).astype(dtype),
        a=np.array([1]),
    )
    after = host.run(before, ["fold_constants"]).succeeded()
    assert not {"Transpose", "Unsqueeze"} & set(op_counts(after))
    assert_same_outputs(before, after)


def test_many_views_of_one_weight_do_not_grow_the_model(host):
    rows = [1, 2, 4, 8, 16, 32]
    outputs = ", ".join(f"float[?,?] y{count}" for count in rows)
    nodes = "".join(f"r{count} = Reshape(w, s{count})  y{count} = Mul(r{count}, x)\n" for count in rows)
    targets = {f"s{count}": np.array([count, -1]) for count in rows}
    before = parse(f"g (float x) => ({outputs}) {{ {nodes} }}", w=weight(64, 64), **targets)
    after = host.run(before, ["fold_constants"], "--set", "fold_constants.max_growth=0").succeeded()
    assert after.ByteSize() < 1.1 * before.ByteSize()


class RandomModel:
    """Reshapes, products and element-wise nodes over x[2,3,4], whose first two dimensions may be declared dynamic."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.shapes = {"x": (2, 3, 4)}
        self.nodes, self.arrays = [], {}
        steps = [self.reshape, self.reshape, self.unary, self.binary, self.binary, self.matmul, self.reshape_like]
        for _ in range(self.random.randint(5, 25)):
            self.random.choice(steps)(self.random.choice(list(self.shapes)[-2:]))

    def add(self, operator, shape, *inputs):
        name = f"v{len(self.nodes)}"
        self.nodes.append(f"{name} = {operator}({', '.join(inputs)})")
        if shape is not None:
            self.shapes[name] = tuple(shape)
        return name

    def constant(self, array):
        name = f"c{len(self.arrays)}"
        self.arrays[name] = array
        return self.add("Identity", None, name) if self.random.random() < 0.2 else name

    def reshape(self, value):
        old = self.shapes[value]
        count = math.prod(old)
        options = [(count,), (1, count), (-1, old[-1]), (1, -1, old[-1]), (2, -1, 1), (2, 3, -1), (6, -1), (3, 2, -1)]
        target = list(self.random.choice([option for option in options if count % math.prod(option) == 0]))
        shape = np.empty(old).reshape(target).shape
        for axis, (was, now) in enumerate(zip(old, shape, strict=False)):
            if was == now and self.random.random() < 0.5:
                target[axis] = 0
        self.add("Reshape", shape, value, self.constant(np.array(target)))

    def reshape_like(self, value):
        count = math.prod(self.shapes[value])
        other = self.random.choice([name for name, shape in self.shapes.items() if math.prod(shape) == count])
        self.add("Reshape", self.shapes[other], value, self.add("Shape", None, other))

    def unary(self, value):
        self.add(self.random.choice(["Tanh", "Neg", "Identity", "Softmax<axis = 0>"]), self.shapes[value], value)

    def binary(self, value):
        shape = self.shapes[value]
        other = self.random.choice([name for name in self.shapes if self.shapes[name] == shape])
        if self.random.random() < 0.6:
            sizes = [self.random.choice([1, 1, size]) for size in (1, *shape[:-1])] + [shape[-1]]
            sizes = sizes[self.random.randint(len(shape) > 3, len(sizes)) :]
            other, shape = self.constant(weight(*sizes, seed=len(self.nodes))), np.broadcast_shapes(shape, sizes)
        self.add(self.random.choice(["Add", "Add", "Sub", "Max"]), shape, *self.random.sample([value, other], 2))

    def matmul(self, value):
        *leading, inner = self.shapes[value]
        columns = self.random.choice([inner, 6])
        matrix = self.add("Transpose", None, self.constant(weight(columns, inner) / inner))
        self.add("MatMul", (*leading, columns), value, matrix)

    def build(self):
        names = list(self.shapes)[1:]
        chosen = [name for name in names[:-1] if self.random.random() < 0.1] + names[-1:]
        outputs = ", ".join(f"float[{','.join('?' * len(self.shapes[name]))}] {name}" for name in chosen)
        leading = self.random.choice(["2,3", "2,3", "N,3", "N,S"])
        text = f"g (float[{leading},4] x) => ({outputs}) {{ {'  '.join(self.nodes)} }}"
        return parse(text, self.random.choice([9, 13, 17]), **self.arrays)


@pytest.mark.parametrize("seed", range(RANDOM_MODELS))
def test_a_random_model_keeps_its_outputs(host, seed):
    before = RandomModel(seed).build()
    for passes in (["cleanup"], ALL):
        after = host.run(before, passes).succeeded()
        assert_same_outputs(before, after, N=2, S=3)
        assert host.run(after, passes).succeeded() == after, onnx.printer.to_text(before)
