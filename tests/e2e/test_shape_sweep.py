"""Standard operators with drawn attributes, opsets and small sizes, against both onnxruntime and onnx's inference."""

import numpy as np
import onnx
import pytest

from shape_sweep import Fed, Node, fed, ints, maybe, shape, size, sweep, window

LAST, FIRST = 2**63 - 1, -(2**63)


def some_axis(draw, rank):
    return draw.randint(-rank, max(rank - 1, 0))


def some_axes(draw, rank):
    """Mostly distinct axes; sometimes none, or one twice."""
    axes = draw.sample(range(rank), draw.randint(0, rank))
    axes += axes[:1] if draw.random() < 0.1 else []
    return [axis - rank * draw.randint(0, 1) for axis in axes]


def with_axes(op_type, x, axes, at, input_since, **attributes):
    if at < input_since:
        return Node(op_type, x, axes=axes, at=at, **attributes)
    return Node(op_type, x, None if axes is None else ints(*axes), at=at, **attributes)


def pool(draw):
    op_type, rounds_since, dilates_since = draw.choice(
        [("MaxPool", 10, 10), ("AveragePool", 10, 19), ("LpPool", 18, 18)]
    )
    at = draw.choice([8, 10, 12, 19, 22, 22])
    return Node(
        op_type,
        fed(1, 2, size(draw)),
        at=at,
        outputs=draw.randint(1, 2) if op_type == "MaxPool" else 1,
        kernel_shape=[draw.randint(1, 4)],
        ceil_mode=maybe(draw, 1) if at >= rounds_since else None,
        **window(draw, at >= dilates_since),
    )


def unpool(draw):
    length, wanted = size(draw), maybe(draw, ints(1, 2, draw.randint(8, 40)))
    attributes = {"strides": maybe(draw, [draw.randint(1, 3)]), "pads": maybe(draw, [draw.randint(0, 1), 1])}
    x, indices = fed(1, 2, length), fed(1, 2, length, dtype=np.int64, fill=0)
    return Node(
        "MaxUnpool", x, indices, wanted, at=draw.choice([9, 11, 22]), kernel_shape=[draw.randint(2, 4)], **attributes
    )


def convolution(draw):
    kernel, group = draw.randint(1, 4), draw.choice([1, 2])
    attributes = window(draw) | {"group": group, "kernel_shape": maybe(draw, [kernel])}
    x, w = (size(draw, 2), 2, size(draw)), (4, 2 // group, kernel)
    kind = draw.choice(["Conv", "Conv", "ConvInteger", "QLinearConv"])
    if kind == "Conv":
        return Node(kind, fed(*x), fed(*w), at=draw.choice([7, 11, 22]), **attributes)
    x, w, scale = fed(*x, dtype=np.uint8), fed(*w, dtype=np.uint8), (np.float32(1), np.uint8(0))
    return Node(kind, *([x, w] if kind == "ConvInteger" else [x, *scale, w, *scale, *scale]), **attributes)


def transposed_convolution(draw):
    wanted = draw.choice([None, None, None, [draw.randint(1, 12)], [1, 3, draw.randint(1, 12)]])
    return Node(
        "ConvTranspose",
        fed(1, 2, size(draw, 5)),
        fed(2, 3, draw.randint(1, 4)),
        at=draw.choice([7, 11, 22]),
        group=maybe(draw, 2),
        output_padding=maybe(draw, [draw.randint(0, 2)]),
        output_shape=wanted,
        **window(draw),
    )


def resize(draw):
    at, dims = draw.choice([7, 9, 10, 11, 13, 18, 19, 19]), [size(draw, 12), size(draw, 12)]
    factors = [1, 2, 1.5, 3, 1.1, 2.3, 5 / 3] + ([0.5, 0.7, 0.6, 1 / 3, 0.1] if at >= 10 else [])
    axes = draw.choice([None, None, [0], [-1], [1, 0], []]) if at >= 18 else None
    scales = np.float32([draw.choice(factors) for _ in axes or dims])
    if at < 9:
        return Node("Upsample", fed(*dims), at=at, scales=scales.tolist())
    if at < 11:
        return Node("Upsample" if at == 9 else "Resize", fed(*dims), scales, at=at)
    empty = np.float32([]) if at < 13 else maybe(draw, np.float32([]))
    mode = draw.choice([None, "align_corners", "tf_crop_and_resize"])
    roi = np.float32([0] * len(scales) + [draw.choice([1, 0.5])] * len(scales)) if mode else empty
    operands, policy = [scales, maybe(draw, ints())], None
    if draw.random() < 0.5:
        operands = [empty, ints(*(size(draw, 12) for _ in scales))]
        policy = draw.choice([None, "not_larger", "not_smaller"]) if at >= 18 else None
    attributes = {"axes": axes, "coordinate_transformation_mode": mode, "keep_aspect_ratio_policy": policy}
    return Node("Resize", fed(*dims), roi, *operands, at=at, **attributes)


def steps(draw):
    dtype = draw.choice([np.float32, np.float32, np.float64, np.int64, np.int32, np.int16, np.float16])
    unit = draw.choice([0.1, 0.3, 0.25, 1, 1 / 3]) if np.dtype(dtype).kind == "f" else 1
    numbers = [draw.randint(-9, 9), draw.randint(-9, 30), draw.choice([1, 1, 2, 3, -1, -2])]
    if draw.random() < 0.2 and dtype in (np.int64, np.int32):
        numbers[:2] = [number + np.iinfo(dtype).max // draw.choice([2, 512]) for number in numbers[:2]]
    return Node("Range", *(dtype(number * unit) for number in numbers), at=27 if dtype == np.float16 else 11)


def split(draw):
    at, count, length = draw.choice([2, 11, 13, 18, 18]), draw.randint(1, 4), size(draw)
    cuts = sorted(draw.randint(0, length) for _ in range(count - 1))
    sizes = draw.choice([None, None, [], np.diff([0, *cuts, length]).tolist()])
    common = {"at": at, "outputs": count, "axis": draw.choice([1, -1])}
    if at < 13:
        return Node("Split", fed(2, length), split=sizes, **common)
    parts = count if at >= 18 and not sizes else None
    return Node("Split", fed(2, length), None if sizes is None else ints(*sizes), num_outputs=parts, **common)


def split_to_sequence(draw):
    sizes = draw.choice([None, np.int64(draw.randint(1, 4)), ints(2), ints(1, 1), ints(1, 0, 3)])
    return Node("SplitToSequence", fed(2, size(draw, 4)), sizes, axis=draw.randint(-2, 1), keepdims=maybe(draw, 0))


def slices(draw):
    at, dims = draw.choice([9, 10, 11, 13]), shape(draw, 1, 2)
    axes = maybe(draw, some_axes(draw, len(dims)))
    count = len(axes) if axes else draw.randint(0 if draw.random() < 0.1 else 1, len(dims))
    edges = [*range(-6, 7), LAST, FIRST, -LAST, 2**31 - 1, -(2**31)]
    starts, ends = ([draw.choice(edges) for _ in range(count)] for _ in range(2))
    if at < 10:
        return Node("Slice", fed(*dims), at=at, starts=starts, ends=ends, axes=axes)
    strides = maybe(draw, [draw.choice([1, 2, 3, -1, -1, -2, LAST, FIRST]) for _ in starts])
    lists = (None if numbers is None else ints(*numbers) for numbers in (starts, ends, axes, strides))
    return Node("Slice", fed(*dims), *lists, at=at)


def reduction(draw):
    kind = draw.choice(["Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "LogSum", "LogSumExp", "SumSquare"])
    at, dims, since = draw.choice([7, 11, 13, 18, 21]), shape(draw), 13 if kind == "Sum" else 18
    attributes = {"keepdims": maybe(draw, 0), "noop_with_empty_axes": maybe(draw, 1) if at >= since else None}
    return with_axes(f"Reduce{kind}", fed(*dims), maybe(draw, some_axes(draw, len(dims))), at, since, **attributes)


def along_an_axis(draw):
    dims, at = shape(draw), draw.choice([9, 11, 13, 21])
    x, axis, keepdims = fed(*dims), maybe(draw, some_axis(draw, len(dims))), maybe(draw, 0)
    count, flags = draw.randint(0, 2), np.array([draw.random() < 0.5 for _ in range(size(draw, 4))], bool)
    depth = draw.choice([np.int64(3), ints(2), np.float32(2.7)])
    indices = fed(*shape(draw), dtype=np.int64, fill=0)
    return draw.choice(
        [
            Node(draw.choice(["ArgMax", "ArgMin"]), x, axis=axis, keepdims=keepdims, at=at),
            Node(
                "TopK", x, *([ints(count)] if at > 9 else []), k=None if at > 9 else count, axis=axis, outputs=2, at=at
            ),
            Node("Unique", x, axis=axis, outputs=4),
            Node("Compress", x, flags, axis=axis, at=at),
            Node("OneHot", indices, depth, np.float32([0, 1]), axis=axis, at=at),
            Node("Gather", x, indices, axis=axis, at=at),
            Node("GatherElements", x, fed(*(min(dim, 2) for dim in dims), dtype=np.int64, fill=0), axis=axis),
            Node("Flatten", x, axis=draw.choice([axis, len(dims)]), at=at),
            Node(draw.choice(["Softmax", "LogSoftmax", "Hardmax"]), x, axis=axis, at=at),
            Node("LayerNormalization", x, fed(*dims[-1 if axis is None else axis :]), axis=axis, outputs=3),
            Node("NonZero", x, at=at),
            Node("Shape", x, start=maybe(draw, draw.randint(-5, 5)), end=maybe(draw, draw.randint(-5, 5))),
        ]
    )


def gather_nd(draw):
    batch = shape(draw, 0, 1)
    dims = shape(draw, 1, 2)
    leading = [draw.choice([dim, dim, 1, 2 * dim]) for dim in batch]
    indices = fed(*leading, *shape(draw, 0, 1), draw.randint(0, len(dims)), dtype=np.int64, fill=0)
    return Node("GatherND", fed(*batch, *dims), indices, batch_dims=len(batch), at=draw.choice([12, 13, 29]))


def reshaping(draw):
    at, dims = draw.choice([9, 11, 13, 14, 21]), [draw.choice([1, dim]) for dim in shape(draw)]
    kind = draw.choice(["Squeeze", "Unsqueeze", "Reshape", "Reshape"])
    if kind == "Squeeze":
        return with_axes(kind, fed(*dims), maybe(draw, some_axes(draw, len(dims))), at, 13)
    if kind == "Unsqueeze":
        return with_axes(kind, fed(*dims), some_axes(draw, len(dims) + 1), at, 13)
    target = [draw.choice([dim, dim, 0, -1]) for dim in [*draw.sample(dims, len(dims)), *[1] * draw.randint(0, 1)]]
    return Node(kind, fed(*dims), ints(*target), allowzero=maybe(draw, 1) if at >= 14 else None, at=at)


def layout(draw):
    dims = shape(draw)
    x, rank = fed(*dims), len(dims)
    other = [draw.choice([dim, dim, 1, 0]) if all(dims) else dim for dim in dims]
    axes = maybe(draw, some_axes(draw, rank))
    pads = [draw.randint(-2, 2) for _ in range(2 * (rank if axes is None else len(axes)))]
    mode = draw.choice([None, None, "edge", "reflect", "wrap"])
    return draw.choice(
        [
            Node("Transpose", x, perm=draw.choice([None, [], draw.sample(range(rank), rank)])),
            Node("Expand", x, ints(*(draw.choice([1, dim, dim, 0, 3]) for dim in [*shape(draw, 0, 1), *dims]))),
            Node("Tile", x, ints(*(draw.randint(0, 2) for _ in dims))),
            Node(
                "Concat",
                *draw.sample([x, x, np.ones(other, np.float32)], 2),
                axis=some_axis(draw, rank),
                at=draw.choice([9, 13]),
            ),
            Node("Pad", x, ints(*pads), None, None if axes is None else ints(*axes), mode=mode),
            Node("Pad", x, pads=pads, at=10),
            Node("CenterCropPad", x, ints(*(size(draw) for _ in axes or dims)), axes=axes),
        ]
    )


def broadcasting(draw):
    dims = shape(draw)
    a, b, c = ([draw.choice([1, dim]) for dim in dims[draw.randint(0, len(dims)) :]] for _ in range(3))
    at = draw.choice([6, 7, 8, 13, 21])
    return draw.choice(
        [
            Node(draw.choice(["Add", "Pow", "Less", "PRelu"]), fed(*a), fed(*b), at=max(at, 7)),
            Node(draw.choice(["Sum", "Max", "Mean"]), fed(*a), fed(*b), fed(*c), at=at),
            Node("Where", fed(*a, dtype=bool), fed(*b), fed(*c)),
            Node("Clip", fed(*a), fed(*[1] * draw.randint(0, 1))),
            Node("Dropout", fed(*a), outputs=2, at=at),
            Node("DequantizeLinear", fed(*a, dtype=np.int8), fed(*[1] * draw.randint(0, 1)), at=max(at, 10)),
            Node("RMSNormalization", fed(*a), fed(*b), at=23),
            Node("DynamicQuantizeLinear", fed(*a), outputs=3),
        ]
    )


def product(draw):
    rows, inner, columns = (size(draw, 3) for _ in range(3))
    batch = shape(draw, 0, 2)
    left, right = ([draw.choice([1, dim]) for dim in batch[draw.randint(0, len(batch)) :]] for _ in range(2))
    a, b = draw.choice([[*left, rows, inner], [inner]]), draw.choice([[*right, inner, columns], [inner]])
    flips = {"transA": draw.randint(0, 1), "transB": draw.randint(0, 1)}
    flipped = [*a[:-2], *a[-2:][:: -1 if flips["transA"] else 1]]
    weights = fed(*[inner, columns][:: -1 if flips["transB"] else 1])
    return draw.choice(
        [
            Node("MatMul", fed(*a), fed(*b)),
            Node("MatMulInteger", fed(*a, dtype=np.uint8), fed(*b, dtype=np.uint8)),
            Node("Gemm", fed(*flipped), weights, maybe(draw, fed(columns)), at=draw.choice([11, 13, 29]), **flips),
            Node("Det", fed(*left, inner, inner)),
            Node(
                "GroupedMatMul",
                fed(rows, inner),
                fed(2, *weights.array.shape),
                fed(rows, 2, dtype=np.int64),
                transB=flips["transB"],
                at=29,
            ),
        ]
    )


def einsum(draw):
    sizes = {letter: size(draw, 4) for letter in "abAB"}
    terms = ["".join(draw.choices("abAB", k=draw.randint(0, 3))) for _ in range(draw.randint(1, 2))]
    batch = draw.choice([None, None, shape(draw, 0, 2)])
    dots = "" if batch is None else "..."
    operands = [
        fed(*(draw.choice([dim, dim, dim, 1]) for dim in [*(batch or []), *map(sizes.get, term)])) for term in terms
    ]
    letters = sorted(set("".join(terms)))
    result = draw.choice(["", "->" + dots + "".join(draw.sample(letters, draw.randint(0, len(letters))))])
    return Node("Einsum", *operands, equation=",".join(dots + term for term in terms) + result)


def signal(draw):
    length, parts = draw.randint(1, 9), draw.randint(1, 2)
    flags = {"onesided": draw.choice([None, 0, 1]), "inverse": maybe(draw, 1)}
    x, wanted, axis = (
        fed(2, length, 3, parts),
        maybe(draw, np.int64(draw.randint(1, 9))),
        maybe(draw, draw.randint(-4, 2)),
    )
    frame = draw.randint(1, 6)
    framing = draw.choice([(fed(frame), None), (None, np.int64(frame)), (fed(frame), np.int64(frame)), (None, None)])
    step = np.int64(draw.randint(1, 3))
    return draw.choice(
        [
            Node("DFT", x, wanted, axis=axis, at=17, **flags),
            Node("DFT", x, wanted, None if axis is None else np.int64(axis), at=20, **flags),
            Node("STFT", fed(2, length, parts), step, *framing, onesided=flags["onesided"]),
            Node(draw.choice(["HannWindow", "HammingWindow"]), np.int64(length), periodic=maybe(draw, 0)),
            Node("MelWeightMatrix", step, np.int64(length + 8), np.int64(8192), np.float32(0), np.float32(2000)),
        ]
    )


def image(draw):
    batch, height, width, regions = size(draw, 2), size(draw, 3), size(draw, 3), size(draw, 3)
    x, boxes = fed(batch, 4, 2 * height, 2 * width), fed(regions, 4)
    return draw.choice(
        [
            Node(draw.choice(["DepthToSpace", "SpaceToDepth"]), x, blocksize=2, at=draw.choice([11, 13, 28])),
            Node("GridSample", x, fed(batch, 3, regions, 2), at=draw.choice([16, 20])),
            Node("AffineGrid", fed(batch, 2, 3), ints(batch, 2, height, width)),
            Node("Col2Im", fed(batch, 8, height * width), ints(height + 1, width + 1), ints(2, 2)),
            Node("RoiAlign", x, boxes, fed(regions, dtype=np.int64, fill=0), output_height=maybe(draw, 2), at=16),
            Node("MaxRoiPool", x, fed(regions, 5, fill=0), pooled_shape=[2, 3]),
            Node(draw.choice(["GlobalMaxPool", "GlobalAveragePool", "GlobalLpPool"]), fed(*shape(draw, 2, 4))),
            Node("BatchNormalization", x, *[fed(4)] * 4, outputs=3, training_mode=1),
            Node("DeformConv", x, fed(3, 4, 2, 2), fed(batch, 8, height, width), strides=[2, 2], at=22),
        ]
    )


def recurrent(draw):
    op_type, gates, outputs = draw.choice([("RNN", 1, 2), ("GRU", 3, 2), ("LSTM", 4, 3)])
    direction, at = draw.choice([None, "reverse", "bidirectional"]), draw.choice([7, 14, 22])
    count = 2 if direction == "bidirectional" else 1
    operands = fed(size(draw, 4), size(draw, 3), 2), fed(count, 5 * gates, 2), fed(count, 5 * gates, 5)
    layout = draw.choice([None, None, 1]) if at >= 14 else None
    return Node(op_type, *operands, outputs=outputs, hidden_size=5, direction=direction, layout=layout, at=at)


def attention(draw):
    batch, length, keys, past = (draw.randint(1, 3) for _ in range(4))
    heads, width = draw.choice([1, 2]), draw.choice([4, 6])
    counts = {"q_num_heads": 2, "kv_num_heads": heads}
    flat = fed(batch, length, 8), fed(batch, keys, heads * 4), fed(batch, keys, heads * width)
    deep = fed(batch, 2, length, 4), fed(batch, heads, keys, 4), fed(batch, heads, keys, width)
    cache = draw.choice([(), (None, fed(batch, heads, past, 4), fed(batch, heads, past, width))])
    common = {"outputs": draw.choice([1, 3, 4, [True, False, False, True]]), "at": draw.choice([23, 24, 25])}
    own_heads = maybe(draw, 2 * heads)
    linear = fed(batch, keys, 4 * (heads if own_heads else 2)), flat[1], fed(batch, keys, (own_heads or heads) * width)
    linear_counts = counts | ({"q_num_heads": heads, "v_num_heads": own_heads, "at": 29} if own_heads else {"at": 27})
    dilation = maybe(draw, 2)
    return draw.choice(
        [
            Node("Attention", *flat, *cache, **counts, **common),
            Node("Attention", *deep, *cache, **common),
            Node("LinearAttention", *linear, update_rule="linear", outputs=3 if own_heads else 2, **linear_counts),
            Node(
                "CausalConvWithState",
                fed(batch, 4, length),
                fed(4, 1, keys),
                dilation=dilation,
                outputs=2,
                at=29 if dilation else 27,
            ),
            Node("FlexAttention", *deep, domain="ai.onnx.preview", at=1),
        ]
    )


def packing(draw):
    dims, bits = shape(draw, 1), draw.randint(1, 8)
    codes = draw.choice([{"bits": bits}, {"radix": bits + 1, "group_size": draw.randint(1, 5)}])
    axis = some_axis(draw, len(dims))
    return draw.choice(
        [
            Node("Pack", fed(*dims, dtype=np.uint8), axis=axis, output_type=maybe(draw, 12), at=29, **codes),
            Node("Unpack", fed(*dims, dtype=np.uint8), np.int64(dims[axis] * 8 // bits), axis=axis, bits=bits, at=29),
        ]
    )


def strings(draw):
    dims = draw.choice([[size(draw, 3)], [1, size(draw, 3)], [size(draw, 3), 2], []])
    words = Fed(np.full(dims, "a b", object))
    grams = {"min_gram_length": 1, "max_gram_length": 1, "max_skip_count": 0, "mode": "TF", "ngram_counts": [0]}
    return draw.choice(
        [
            Node("StringNormalizer", words, stopwords=maybe(draw, ["a b"]), is_case_sensitive=1, locale="C"),
            Node("StringSplit", words, outputs=2),
            Node("StringConcat", words, words),
            Node("TfIdfVectorizer", fed(*dims, dtype=np.int64), ngram_indexes=[0, 4], pool_int64s=[1, 2], **grams),
        ]
    )


def classical(draw):
    dims = draw.choice([[2], [size(draw, 3), 2], [size(draw, 3), 2], [2, 3, 2], []])
    x, classes, scores = fed(*dims), draw.randint(1, 3), draw.randint(1, 3)
    labels, linear = list(range(classes)), {"coefficients": [1.0] * 2 * scores, "intercepts": [0.0] * scores}
    leaf = {f"nodes_{name}ids": [0] for name in ["tree", "node", "feature", "truenode", "falsenode"]}
    leaf |= {"nodes_modes": ["LEAF"], "nodes_values": [0.0]}

    def votes(kind):
        return {f"{kind}_{name}ids": [0] for name in ["tree", "node", ""]} | {f"{kind}_weights": [1.0]}

    node = draw.choice(
        [
            Node("ArrayFeatureExtractor", x, fed(*shape(draw, 0, 2), dtype=np.int64, fill=0)),
            Node("FeatureVectorizer", x, x, inputdimensions=[2, scores]),
            Node("OneHotEncoder", x, cats_int64s=labels),
            Node("Normalizer", x, norm="L1"),
            Node("Scaler", x, scale=[1.0], offset=[0.0]),
            Node("LinearRegressor", x, targets=scores, **linear),
            Node("LinearClassifier", x, classlabels_ints=labels, outputs=2, **linear),
            Node("SVMRegressor", x, coefficients=[1.0, 1.0], rho=[0.0], kernel_params=[1.0, 0.0, 1.0]),
            Node("TreeEnsembleRegressor", x, n_targets=scores, **leaf, **votes("target")),
            Node("TreeEnsembleClassifier", x, classlabels_int64s=labels, outputs=2, **leaf, **votes("class")),
        ]
    )
    node.domain, node.opset = "ai.onnx.ml", draw.choice([1, 3])
    return node


ELEMENTS = {
    f"tensor({np.dtype(dtype).name.replace('float32', 'float').replace('float64', 'double')})": dtype
    for dtype in [np.float32, np.float16, np.float64, np.int8, np.uint8, np.int32, np.int64, bool]
}
PLAIN_SCHEMAS = sorted(
    (
        schema
        for schema in onnx.defs.get_all_schemas_with_history()
        if not schema.domain
        and not schema.deprecated
        and schema.min_input
        and not any(attribute.required for attribute in schema.attributes.values())
        and all(ELEMENTS.keys() & operand.types for operand in schema.inputs)
        and all(ELEMENTS.keys() & operand.types for operand in schema.outputs)
    ),
    key=lambda schema: (schema.name, schema.since_version),
)


def any_version(draw):
    """A version of an operator with its default attributes, on whichever element types it allows."""
    schema, dims, chosen = draw.choice(PLAIN_SCHEMAS), [2] * draw.randint(0, 4), {}
    operands = []
    for operand in schema.inputs[: draw.randint(schema.min_input, len(schema.inputs))]:
        dtype = chosen.setdefault(operand.type_str, ELEMENTS[draw.choice(sorted(ELEMENTS.keys() & operand.types))])
        operands.append(fed(*(draw.choice([dims, dims, [2], []]) if operands else dims), dtype=dtype))
    outputs = draw.randint(max(schema.min_output, 1), len(schema.outputs))
    return Node(schema.name, *operands, outputs=outputs, at=schema.since_version)


MAKERS = [
    any_version,
    pool,
    unpool,
    convolution,
    transposed_convolution,
    resize,
    steps,
    split,
    split_to_sequence,
    slices,
    reduction,
    along_an_axis,
    gather_nd,
    reshaping,
    layout,
    broadcasting,
    product,
    einsum,
    signal,
    image,
    recurrent,
    attention,
    packing,
    strings,
    classical,
]

COUNTS = {any_version: 300, pool: 300, transposed_convolution: 200, resize: 200}


@pytest.mark.parametrize("make", MAKERS)
def test_what_is_stated_is_what_both_give(host, make):
    count = COUNTS.get(make, 60)
    sweep(host, make, count).check(count)
