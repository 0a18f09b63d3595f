"""Seeded random layers and loops with named sizes: every stated size must be the one that onnxruntime produces."""

import os
import random

import numpy as np
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException

from harness import parse
from stated_shapes import compare_shapes, node_text

MODELS = int(os.environ.get("LAYER_MODELS", "40"))
RUNS = 5


def numbers(draw, least, most, count=2):
    return [draw.randint(least, most) for _ in range(count)]


def spatial(draw):
    return ",".join(draw.choice([name, name, str(draw.randint(1, 12))]) for name in "hw")


def window(draw, kernel):
    auto_pad = draw.choice([None, None, None, "VALID", "SAME_UPPER", "SAME_LOWER"])
    return {
        "strides": numbers(draw, 1, 3),
        "auto_pad": auto_pad,
        "pads": None if auto_pad else [draw.randrange(size) for size in kernel * 2],
        "dilations": draw.choice([None, None, numbers(draw, 1, 2)]),
    }


def conv(draw):
    kernel, group = numbers(draw, 1, 4), draw.choice([1, 2])
    node = node_text("Conv", "x, k", group=group, **window(draw, kernel))
    return parse(f"g (float[n,4,{spatial(draw)}] x, float[6,{4 // group},{kernel[0]},{kernel[1]}] k) => (y) {{{node}}}")


def conv_transpose(draw):
    kernel = numbers(draw, 1, 4)
    attributes = window(draw, kernel)
    extra = [draw.randrange(stride) for stride in attributes["strides"]]
    node = node_text("ConvTranspose", "x, k", group=draw.choice([1, 2]), output_padding=extra, **attributes)
    return parse(f"g (float[n,4,{spatial(draw)}] x, float[4,3,{kernel[0]},{kernel[1]}] k) => (y) {{{node}}}")


def pool(draw):
    kernel = numbers(draw, 1, 4)
    op_type = draw.choice(["MaxPool", "AveragePool", "LpPool"])
    node = node_text(op_type, "x", kernel_shape=kernel, ceil_mode=draw.randint(0, 1), **window(draw, kernel))
    return parse(f"g (float[n,2,{spatial(draw)}] x) => (y) {{{node}}}", opset=draw.choice([19, 22]), ir_version=10)


def product(draw):
    def operand(*matrix):
        return ",".join([*(draw.choice(["n", "h", "1"]) for _ in range(draw.randint(0, 2))), *matrix])

    a, b = operand("w", "3"), operand("3", "h")
    if a.count(",") == b.count(","):  # otherwise onnxruntime 1.26 may crash on loading the Einsum
        node = node_text("Einsum", "a, b", equation="...ij,...jk")
    else:
        node, a, b = "y = MatMul(a, b)", draw.choice([a, a, "3"]), draw.choice([b, b, "3"])
    return parse(f"g (float[{a}] a, float[{b}] b) => (y) {{{node}}}")


def spectrum(draw):
    length = np.int64(draw.randint(2, 8))
    if draw.random() < 0.5:
        node = node_text("STFT", 'x, step, "", length', onesided=draw.choice([None, 0, 1]))
        return parse(f"g (float[n,h,1] x) => (y) {{{node}}}", 17, step=np.int64(draw.randint(1, 3)), length=length)
    inverse = draw.randint(0, 1)
    inputs = draw.choice(["x", "x, length"])
    one_sided = 0 if inverse else draw.randint(0, 1)  # onnxruntime 1.26 lacks the one-sided inverse
    node = node_text("DFT", inputs, onesided=one_sided, inverse=inverse, axis=draw.choice([None, 2]))
    return parse(f"g (float[n,h,w,{1 + inverse}] x) => (y) {{{node}}}", 17, length=length)


def split(draw):
    sizes = draw.choice([np.int64(1), np.int64(2), np.int64(3), np.array([2, 4])])
    inputs = draw.choice(["x", "x, sizes"])
    node = node_text(
        "SplitToSequence", inputs, "s", axis=draw.choice([0, 1, -1]), keepdims=draw.choice([None, None, 0])
    )
    rest = "y = SequenceAt(s, i)\n z = ConcatFromSequence <axis = 0> (s)"
    return parse(f"g (float[h,6] x) => (y, z) {{{node}\n{rest}}}", sizes=sizes, i=np.int64(draw.choice([0, -1])))


STEPS = ["Relu(u)", "Identity(v)", "Transpose(u)", "Identity(x)", "Concat <axis = 0> (u, u)", "ReduceSum(v)"]


def loop(draw):
    limit = draw.choice(["Size(counted)", "Constant <value_int = 0> ()", "Constant <value_int = 2> ()"])
    return parse(f"""g (float[n,w] x, float[2,w] z, float[n] counted, bool go) => (p, q, r) {{
        limit = {limit}
        p, q, r = Loop (limit, {draw.choice(['""', "go"])}, x, z) <body =
            b (int64 i, bool c, float[] u, float[] v) => (bool d, float[] s, float[] t, float[] o) {{
                d = Identity({draw.choice(["c", "c", "go"])})
                s = {draw.choice(STEPS)}
                t = {draw.choice(STEPS)}
                o = Relu({draw.choice("xz")})
            }}>
    }}""")


def branch(draw):
    steps = ["Relu(x)", "Transpose(x)", "Concat <axis = 0> (x, x)", "ReduceSum(x)"]
    condition = draw.choice(["Identity(go)", "Constant <value = bool {0}> ()", "Constant <value = bool {1}> ()"])
    return parse(f"""g (float[n,w] x, bool go) => (y) {{
        c = {condition}
        y = If (c) <then_branch = t () => (float[] p) {{ p = {draw.choice(steps)} }},
                    else_branch = e () => (float[] q) {{ q = {draw.choice(steps)} }}>
    }}""")


def scan(draw):
    return parse(f"""g (float[n,h,w] x, float[2] s) => (last, all) {{
        last, all = Scan (s, x) <num_scan_inputs = 1, scan_input_axes = [{draw.randint(-3, 2)}],
            scan_output_axes = [{draw.randint(-3, 2)}],
            body = b (float[] u, float[] v) => (float[] t, float[] o) {{ t = Relu(u)\n o = Transpose(v) }}>
    }}""")


@pytest.mark.parametrize(
    ("make", "least_complete"),
    [
        (conv, 1),
        (conv_transpose, 0.7),
        (pool, 0.5),
        (product, 1),
        (spectrum, 1),
        (split, 0.3),
        (loop, 0),
        (branch, 0.5),
        (scan, 1),
    ],
)
def test_stated_sizes_are_the_real_ones(host, make, least_complete):
    draw = random.Random(make.__name__)
    compared = complete = 0
    for _ in range(MODELS):
        before = make(draw)
        after = host.run(before).succeeded()
        for _ in range(RUNS):
            sizes = {"n": draw.randint(1, 3), "h": draw.randint(1, 12), "w": draw.randint(1, 12)}
            feeds = {"go": np.array(draw.random() < 0.7)} if make in (loop, branch) else None
            try:
                complete += not compare_shapes(before, after, sizes, feeds)
            except (Fail, InvalidArgument, RuntimeException):
                continue  # the sizes do not suit the layer
            compared += 1
    assert compared > MODELS * RUNS / 5
    assert complete >= least_complete * compared
