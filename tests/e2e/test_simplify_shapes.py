"""simplify_shapes on random computations of sizes: a run that worked gives the same result, empty tensors included.

The graphs are those of test_shape_properties.py. SHAPE_SEEDS=5000 runs a longer campaign.
"""

import itertools
import math

import numpy as np
import onnx

from test_shape_properties import (
    INPUTS,
    NAMES,
    REFUSALS,
    SEEDS,
    Builder,
    feeds_for,
    has_two_empty_sizes,
    mixes_zero_and_minus_one,
    start,
)


def counting_feeds(sizes):
    shapes = {name: data.shape for name, data in feeds_for(sizes).items()}
    return {name: np.arange(math.prod(shape), dtype=np.float32).reshape(shape) for name, shape in shapes.items()}


def nodes_saved(host, seed):
    builder = Builder(seed)
    while len(builder.shapes) < len(INPUTS) + 5:
        builder.grow()
    whole, outputs = builder.model(), list(builder.shapes)[-2:]
    before = host.run(builder.model(outputs), ["cleanup"]).succeeded()
    after = host.run(before, ["simplify_shapes"]).succeeded()
    original, simplified = start(whole), start(after)
    names = [output.name for output in whole.graph.output]
    for numbers in itertools.product([0, 1, 3], repeat=len(NAMES)):
        feeds = counting_feeds(dict(zip(NAMES, numbers, strict=True)))
        try:
            values = dict(zip(names, original.run(None, feeds), strict=True))
        except REFUSALS:
            continue
        if has_two_empty_sizes(whole, feeds | values) or mixes_zero_and_minus_one(whole, values):
            continue
        where = f"seed {seed}, sizes {numbers}\n{onnx.printer.to_text(before)}\n{onnx.printer.to_text(after)}"
        try:
            results = simplified.run(outputs, feeds)
        except REFUSALS as error:
            raise AssertionError(where) from error
        for name, result in zip(outputs, results, strict=True):
            np.testing.assert_array_equal(result, values[name], where, strict=True)
    saved = len(before.graph.node) - len(after.graph.node)
    assert saved >= 0, f"seed {seed}"
    return saved


def test_results_stay_at_every_size(host):
    seeds = range(SEEDS // 8)
    assert sum(nodes_saved(host, seed) for seed in seeds) > len(seeds)
