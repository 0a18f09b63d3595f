"""Every rule of the plugin microsoft_shapes against onnxruntime, over its attributes and optional operands."""

import copy
import re

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime.capi import onnxruntime_pybind11_state as runtime

from harness import ROOT, Host
from shape_sweep import Node, described, fed, maybe, shape, size, stated_by_host, sweep, window

PIPELINE = {"plugins": ["microsoft_shapes"], "passes": []}
SCALE, ZERO = np.float32(1), np.uint8(0)


def node(op_type, *inputs, **attributes):
    return Node(op_type, *inputs, domain="com.microsoft", at=1, **attributes)


def some_outputs(draw, most):
    return [True] + [draw.random() < 0.7 for _ in range(draw.randrange(most))]


def rarely(draw, value):
    return value if draw.random() < 0.2 else None


def bytes_of(*dims):
    return fed(*dims, dtype=np.uint8)


def indices(*dims, fill=0):
    return fed(*dims, dtype=np.int32, fill=fill)


def attention(draw):
    batch, length, past = size(draw, 3), size(draw, 3), draw.choice([None, 0, 2, 6])
    widths = rarely(draw, [8, 8, draw.choice([8, 12])])
    width, total = sum(widths or [24]), length + (past or 0)
    cache, shares = None if past is None else fed(2, batch, 2, past, 4), rarely(draw, 1)
    mask = draw.choice([None, None, indices(batch, fill=1), indices(batch, total, fill=1)])
    common = {"num_heads": 2, "unidirectional": maybe(draw, 1), "do_rotary": rarely(draw, 1), "scale": maybe(draw, 0.5)}
    common |= {"past_present_share_buffer": shares, "mask_filter_value": maybe(draw, -9.0)}
    common["outputs"] = 2 if cache else draw.randint(1, 2)
    if draw.random() < 0.4:
        operands = bytes_of(batch, length, 6), bytes_of(6, 24), fed(24), SCALE, draw.choice([SCALE, fed(24)])
        return node("QAttention", *operands, mask, maybe(draw, ZERO), maybe(draw, ZERO), cache, **common)
    operands = fed(batch, length, 6), fed(6, width), fed(width), mask, cache, rarely(draw, fed(1, 2, length, total))
    filled = shares and np.int32([1])
    return node(
        "Attention", *operands, filled, qkv_hidden_sizes=widths, rotary_embedding_dim=rarely(draw, 32), **common
    )


def multi_head_attention(draw):
    batch, length, keys, past = size(draw, 2), size(draw, 3), size(draw, 3), draw.choice([None, None, 0, 2, 6])
    width, query = draw.choice([4, 4, 6]), fed(batch, length, 8)
    flat = query, fed(batch, keys, 8), fed(batch, keys, 2 * width)
    deep = query, fed(batch, 2, keys, 4), fed(batch, 2, keys, width)
    packed = [(query, fed(batch, keys, 2, 2, 4), None), (fed(batch, length, 2, 3, 4), None, None)]
    cache = [None, None] if past is None else [fed(batch, 2, past, 4), fed(batch, 2, past, width)]
    total, filled = keys + (past or 0), rarely(draw, np.int32([1]))
    extras = [fed(16 + 2 * width), indices(batch, total, fill=1), fed(1, 2, length, total)]
    return node(
        "MultiHeadAttention",
        *draw.choice([flat, flat, flat, deep, deep, *packed]),
        *(rarely(draw, extra) for extra in extras),
        *cache,
        filled,
        filled and maybe(draw, indices(batch, 1, past or 1)),
        outputs=some_outputs(draw, 4),
        floats=True,
        num_heads=2,
        unidirectional=rarely(draw, 1),
        scale=maybe(draw, 0.5),
        mask_filter_value=maybe(draw, -9.0),
    )


def group_query_attention(draw):
    batch, length, before = draw.choice([1, 1, 2]), draw.choice([1, 1, 3]), draw.choice([0, 0, 2, 9])
    keys = draw.choice([length] * 5 + [0, 2])
    total, slides, bits = before + keys, rarely(draw, 1), rarely(draw, draw.choice([4, 8]))
    capacity = draw.choice([4, 6]) if slides else draw.choice([None, before, before, total, 16])
    cache = capacity is not None and fed(
        batch, 2, capacity, 8 if bits == 4 else 16, dtype={4: np.uint8, 8: np.int8}.get(bits, np.float32)
    )
    separate = fed(batch, length, 64), fed(batch, keys, 32), fed(batch, keys, 32)
    rotates, counts, norm = rarely(draw, 1), rarely(draw, indices(batch, fill=length)), draw.random() < 0.05
    outputs = draw.choice([1, 3, 3, 3, 4])
    return node(
        "GroupQueryAttention",
        *draw.choice([separate, separate, (fed(batch, length, 128), None, None)]),
        *[cache or None] * 2,
        indices(batch, fill=total - 1),
        np.int32(total + draw.choice([0, 0, 0, 3])),
        *[rotates and fed(32, 8)] * 2,
        rotates and maybe(draw, fed(batch, length, dtype=np.int64)),
        rarely(draw, fed(1, 1, length, total)),
        rarely(draw, fed(4)),
        *[bits and fed(1)] * 2,
        *[fed(16) if norm else None] * 2,
        counts,
        outputs=outputs,
        num_heads=4,
        kv_num_heads=2,
        sliding_window_cache=slides,
        local_window_size=4 if slides else rarely(draw, 2),
        kv_cache_bit_width=bits,
        k_quant_type=bits and "PER_TENSOR",
        v_quant_type=bits and "PER_TENSOR",
        do_rotary=rotates,
        qk_output=draw.randint(1, 2) if outputs == 4 else None,
        **{
            name: rarely(draw, value)
            for name, value in [("causal", 0), ("rotary_interleaved", 1), ("smooth_softmax", 1)]
        },
        **{
            name: rarely(draw, 0.5)
            for name in ["scale", "softcap", "q_norm_epsilon", "k_norm_epsilon", "qk_norm_epsilon"]
        },
    )


def rotary_embedding(draw):
    batch, length, part = size(draw, 2), size(draw, 3), maybe(draw, 4)
    x, table = draw.choice([fed(batch, length, 16), fed(batch, 2, length, 8)]), fed(9, (part or 8) // 2)
    places = fed(*draw.choice([[1], [batch, length]]), dtype=np.int64)
    flags = {"interleaved": maybe(draw, 1), "is_packed_batching": maybe(draw, 1), "scale": maybe(draw, 1.0)}
    return node(
        "RotaryEmbedding",
        x,
        places,
        table,
        table,
        num_heads=2 if part else maybe(draw, 2),
        rotary_embedding_dim=part,
        **flags,
    )


def factors(draw):
    """The shapes of two factors as numpy.matmul takes them."""
    rows, inner, columns, batch = size(draw, 3), size(draw, 3), size(draw, 3), shape(draw, 0, 2)
    left, right = ([draw.choice([1, dim]) for dim in batch[draw.choice([0, 0, 1]) :]] for _ in range(2))
    return draw.choice([[*left, rows, inner]] * 4 + [[inner]]), draw.choice([[*right, inner, columns]] * 4 + [[inner]])


def fused_matmul(draw):
    op_type, flags = draw.choice(["FusedMatMul", "FusedMatMul", "TransposeMatMul"]), {"alpha": maybe(draw, 2.0)}
    operands = []
    for name, dims in zip("AB", factors(draw), strict=True):
        if draw.random() < 0.5:
            flags[f"trans{name}"], dims[-2:] = 1, dims[-2:][::-1]
        if op_type == "FusedMatMul" and draw.random() < 0.3:
            flags[f"transBatch{name}"], dims[:-1] = 1, dims[-2:-1] + dims[:-2]
        operands.append(fed(*dims))
    return node(op_type, *operands, **flags)


def quantized_matmul(draw):
    a, b = factors(draw)
    scale, bias, zero = draw.choice([SCALE, fed(1), fed(b[-1])]), maybe(draw, fed(b[-1])), maybe(draw, ZERO)
    if draw.random() < 0.5:
        return node("DynamicQuantizeMatMul", fed(*a), bytes_of(*b), scale, zero, bias)
    left_scale = draw.choice([SCALE, fed(1), fed(*a[:-1], 1), fed(1, 1, 1, 1, 1)])
    return node("MatMulIntegerToFloat", bytes_of(*a), bytes_of(*b), left_scale, scale, maybe(draw, ZERO), zero, bias)


def packed_matmul(draw):
    rows, columns, bits, dtype = (
        shape(draw),
        draw.choice([3, 16]),
        draw.choice([2, 4, 8]),
        draw.choice([np.float32, np.float16]),
    )
    if draw.random() < 0.4:
        flipped = draw.choice([None, 0, 1])
        x = fed(*rows, columns if flipped == 0 else 32)
        attributes = {"quant_type": draw.randint(0, 1), "transB": flipped, "training_mode": maybe(draw, 0)}
        return node(
            "MatMulBnb4", x, bytes_of(16 * columns), fed(2 * columns), K=32, N=columns, block_size=16, **attributes
        )
    return node(
        "MatMulNBits",
        fed(*rows, 32, dtype=dtype),
        np.ones((draw.choice([columns] * 9 + [0]), 2, 2 * bits), np.uint8),
        np.ones((columns, 2), dtype),
        maybe(draw, np.ones((columns, (2 * bits + 7) // 8), np.uint8)),
        rarely(draw, np.zeros(32, np.int32)),
        maybe(draw, np.ones(columns, dtype)),
        K=32,
        N=columns,
        bits=bits,
        block_size=16,
        accuracy_level=maybe(draw, 4),
        weight_prepacked=rarely(draw, draw.randint(0, 1)),
    )


def gemm(draw):
    rows, inner, columns = (size(draw, 3) for _ in range(3))
    flags = {"transA": maybe(draw, 1), "transB": maybe(draw, 1), "alpha": maybe(draw, 2.0)}
    a = draw.choice([[inner, rows] if flags["transA"] else [rows, inner]] * 4 + [[inner]])
    b = [columns, inner] if flags["transB"] else [inner, columns]
    if draw.random() < 0.5:
        flags |= {name: maybe(draw, 0.5) for name in ["beta", "activation_beta", "activation_gamma"]}
        return node(
            "FusedGemm",
            fed(*a),
            fed(*b),
            maybe(draw, fed(columns)),
            activation="LeakyRelu",
            activation_alpha=0.1,
            **flags,
        )
    result = draw.choice([(), (SCALE, ZERO), (SCALE, ZERO), (SCALE,), (None, ZERO)])
    return node(
        "QGemm", bytes_of(*a), SCALE, ZERO, bytes_of(*b), SCALE, ZERO, maybe(draw, indices(columns)), *result, **flags
    )


def normalization(draw):
    dims, (dtype, other) = [*shape(draw, 0, 2), 4], draw.choices([np.float32, np.float32, np.float16, np.float64], k=2)
    x, gain, epsilon = fed(*dims, dtype=dtype), fed(4, dtype=dtype), maybe(draw, 0.1)
    if draw.random() < 0.5:
        skip = fed(*draw.choice([dims, dims[-2:], [1, *dims[-2:]]]), dtype=dtype)
        op_type, biases = draw.choice([("SkipLayerNormalization", 2), ("SkipSimplifiedLayerNormalization", 1)])
        rest = (maybe(draw, gain) for _ in range(biases))
        return node(op_type, x, skip, gain, *rest, epsilon=epsilon, outputs=some_outputs(draw, 4))
    axis = draw.randint(-len(dims), len(dims) - 1)
    gain = fed(*dims[axis:], dtype=draw.choice([dtype, dtype, other]))
    attributes = {"axis": axis, "epsilon": epsilon, "stash_type": draw.choice([None, None, 1, 11]), "at": 13}
    if draw.random() < 0.5:
        return Node("LayerNormalization", x, gain, maybe(draw, gain), outputs=some_outputs(draw, 3), **attributes)
    return Node("SimplifiedLayerNormalization", x, gain, outputs=some_outputs(draw, 2), **attributes)


def embedding(draw):
    batch, length, has_segments = size(draw, 3), size(draw, 3), draw.random() < 0.5
    ids, mask, epsilon = indices(batch, length), maybe(draw, indices(batch, length)), maybe(draw, 0.1)
    dtype = draw.choice([np.float32, np.uint8])
    table, gain = np.ones((9, 4), dtype), np.ones(4, dtype)
    operands = [ids, ids if has_segments else None, table, table, table if has_segments else None, gain, gain, mask]
    if dtype == np.uint8:
        rest = [value if has_segments or place != 2 else None for value in (SCALE, ZERO) for place in range(5)]
        return node("QEmbedLayerNormalization", *operands, *rest, epsilon=epsilon, outputs=2)
    places = maybe(draw, indices(draw.choice([1, batch]), length))
    attributes = {"epsilon": epsilon, "mask_index_type": draw.choice([None, 0, 1]), "outputs": some_outputs(draw, 3)}
    return node("EmbedLayerNormalization", *operands, places, **attributes)


def gather(draw):
    dims, bits = [*(draw.choice([2, 16]) for _ in range(draw.randint(1, 2))), 16], draw.choice([None, 2, 4, 8])
    element = draw.choice([onnx.TensorProto.UINT8] * 2 + [onnx.TensorProto.INT4, onnx.TensorProto.FLOAT8E4M3FN])
    is_packed = element == onnx.TensorProto.UINT8
    logical = [*dims[:-1], 16 * 8 // (bits or 4) if is_packed else 16]
    blocked = draw.choice([-1, -1, 1, 0])
    logical[blocked] = -(-logical[blocked] // 16)
    data, scales = (
        np.zeros(dims, onnx.helper.tensor_dtype_to_np_dtype(element)),
        np.ones(logical, draw.choice([np.float32, np.float16])),
    )
    axis = draw.choice([None, None, 0, 1, -1, -len(dims)])
    zeros = maybe(draw, np.zeros(logical, data.dtype))
    return node(
        "GatherBlockQuantized",
        data,
        indices(*shape(draw, 0, 2)),
        scales,
        zeros,
        bits=bits,
        block_size=16,
        gather_axis=axis,
        quantize_axis=blocked,
    )


def element_wise(draw):
    dims = shape(draw)
    a, b, c = ([draw.choice([1, dim]) for dim in dims[draw.randint(0, len(dims)) :]] for _ in range(3))
    dtype = draw.choice([np.uint8, np.int8])
    full, loose = (SCALE, dtype(0)), (SCALE, maybe(draw, dtype(0)))
    x, y, bias, axis = fed(*a, dtype=dtype), fed(*b, dtype=dtype), fed(*dims[-1:]), maybe(draw, -1)
    zero = draw.choice([None, np.uint8(0), np.int8(0), np.int16(0), np.uint16(0)])
    return draw.choice(
        [
            node("Gelu", fed(*dims)),
            node("QuickGelu", fed(*dims), alpha=maybe(draw, 1.0)),
            node("FastGelu", fed(*dims), maybe(draw, bias)),
            node("BiasGelu", fed(*dims), bias),
            node("QuantizeLinear", fed(*dims), SCALE, zero, axis=axis),
            node("DequantizeLinear", x, *loose, axis=axis),
            node("QLinearAdd", x, *loose, y, *loose, *loose),
            node("QLinearMul", x, *loose, y, *loose, *loose),
            node("QLinearSigmoid", x, *loose, *loose),
            node("QLinearLeakyRelu", x, *loose, *loose, alpha=maybe(draw, 0.1)),
            node("QLinearSoftmax", x, *loose, *full, axis=axis, opset=draw.choice([11, 13])),
            node("QLinearWhere", fed(*c, dtype=bool), x, *full, y, *full, *full),
        ]
    )


def concat(draw):
    dims = shape(draw, 1)
    axis, operands = draw.randint(-len(dims), len(dims) - 1), []
    for _ in range(draw.randint(1, 3)):
        dims[axis] = size(draw, 3)
        operands += [bytes_of(*(rarely(draw, [draw.choice([dim, 0]) for dim in dims]) or dims)), SCALE, ZERO]
    return node("QLinearConcat", SCALE, ZERO, *operands, axis=axis)


def image(batch, channels, spatial, channels_last, dtype=np.uint8):
    return fed(batch, *([*spatial, channels] if channels_last else [channels, *spatial]), dtype=dtype)


def convolution(draw):
    kernel, group, last = draw.randint(1, 4), draw.choice([1, 2]), maybe(draw, 1)
    attributes = window(draw) | {"group": group, "kernel_shape": maybe(draw, [kernel])}
    batch, spatial, weights = size(draw, 2), [size(draw)], (4, 2 // group, kernel)
    if draw.random() < 0.5:
        attributes |= draw.choice([{"activation": "Relu"}, {"activation": "Clip", "activation_params": [0.0, 6.0]}])
        addend = (
            fed(batch, 4, *spatial) if attributes["auto_pad"] == "SAME_UPPER" and not attributes["strides"] else None
        )
        return node("FusedConv", fed(batch, 2, *spatial), fed(*weights), maybe(draw, fed(4)), addend, **attributes)
    operands = image(batch, 2, spatial, last), SCALE, ZERO, bytes_of(*weights), SCALE, ZERO, SCALE, ZERO
    return node("QLinearConv", *operands, maybe(draw, indices(4)), channels_last=last, **attributes)


def pool(draw):
    batch, spatial, last, zero = size(draw, 2), [size(draw)], maybe(draw, 1), maybe(draw, ZERO)
    common = {"kernel_shape": [draw.randint(1, 4)], "ceil_mode": maybe(draw, 1)}
    kind = draw.random()
    if kind < 0.4:
        return node("NhwcMaxPool", image(batch, 2, spatial, True), **common, **window(draw))
    if kind < 0.8:
        attributes = common | window(draw, False) | {"count_include_pad": maybe(draw, 1), "channels_last": last}
        return node("QLinearAveragePool", image(batch, 2, spatial, last), SCALE, zero, SCALE, zero, **attributes)
    x = image(batch, 2, shape(draw, 1), last)
    return node("QLinearGlobalAveragePool", x, SCALE, ZERO, SCALE, ZERO, channels_last=last)


def lstm(draw):
    direction, batch = draw.choice([None, "reverse", "bidirectional"]), size(draw, 3)
    count = 2 if direction == "bidirectional" else 1
    weights = np.ones((count, 2, 20), np.int8), np.ones((count, 5, 20), np.int8)
    optional = fed(count, 40), indices(batch, fill=1), fed(count, batch, 5), fed(count, batch, 5), fed(count, 15)
    return node(
        "DynamicQuantizeLSTM",
        fed(size(draw, 3), batch, 2),
        *weights,
        *(maybe(draw, operand) for operand in optional),
        *[np.ones(count, np.float32), np.zeros(count, np.int8)] * 2,
        outputs=some_outputs(draw, 3),
        hidden_size=5,
        direction=direction,
        clip=maybe(draw, 3.0),
        input_forget=maybe(draw, 1),
        activations=maybe(draw, ["Sigmoid", "Tanh", "Tanh"] * count),
        activation_alpha=maybe(draw, [1.0]),
        activation_beta=maybe(draw, [1.0]),
    )


def experts(draw):
    rows = shape(draw, 1, 2)
    x, routes, is_gated = fed(*rows, 16), fed(int(np.prod(rows)), 2), draw.random() < 0.8
    attributes = {
        "k": draw.randint(1, 2),
        "normalize_routing_weights": maybe(draw, 1),
        "use_sparse_mixer": maybe(draw, 0),
    }
    attributes |= {"activation_type": "swiglu", "swiglu_fusion": 1} if is_gated else {"activation_type": "relu"}
    attributes |= {name: maybe(draw, 1.0) for name in ["activation_alpha", "activation_beta", "swiglu_limit"]}
    attributes["swiglu_limit_after_activation"] = rarely(draw, 1)
    inner = 64 if is_gated else 32
    first_bias, second_bias = maybe(draw, fed(2, inner)), maybe(draw, fed(2, 16))
    if draw.random() < 0.5:
        return node("MoE", x, routes, fed(2, inner, 16), first_bias, fed(2, 16, 32), second_bias, **attributes)
    bits = draw.choice([4, 8])
    first, second = (
        (bytes_of(2, inner, 2 * bits), fed(2, inner), first_bias),
        (bytes_of(2, 16, 4 * bits), fed(2, 16), second_bias),
    )
    attributes |= {f"{prefix}expert_weight_bits": maybe(draw, bits) for prefix in ["fc1_", "fc2_", "fc3_"]}
    attributes |= {"quant_type": maybe(draw, "int")} | {
        name: maybe(draw, 0) for name in ["accuracy_level", "block_size", "weights_prepacked"]
    }
    zeros = draw.choice([[None] * 2, [bytes_of(2, inner * bits // 8), bytes_of(2, 2 * bits)]])
    return node(
        "QMoE",
        x,
        routes,
        *first,
        *second,
        *[None] * 3,
        *zeros,
        None,
        rarely(draw, routes),
        expert_weight_bits=bits,
        **attributes,
    )


MAKERS = [
    attention,
    multi_head_attention,
    group_query_attention,
    rotary_embedding,
    fused_matmul,
    quantized_matmul,
    packed_matmul,
    gemm,
    normalization,
    embedding,
    gather,
    element_wise,
    concat,
    convolution,
    pool,
    lstm,
    experts,
]
COUNT = 100

IMAGE, TOKENS, GAIN = fed(2, 5, 7, 4), fed(2, 3, 4), fed(4)
# The operators for which onnxruntime has no kernel on an x86 CPU.
WITHOUT_KERNEL = [
    node("BiasAdd", TOKENS, GAIN, TOKENS),
    node("BiasSoftmax", TOKENS, fed(3, 4), is_inner_broadcast=0),
    node("BiasSplitGelu", TOKENS, GAIN),
    node("FusedMatMulActivation", TOKENS, fed(5, 4), transB=1, activation="Relu"),
    node("GemmFastGelu", TOKENS, fed(4, 5), fed(5)),
    node("GroupNorm", IMAGE, GAIN, GAIN, groups=2, activation=0),
    node("SkipGroupNorm", IMAGE, GAIN, GAIN, fed(2, 4), groups=2, activation=0, outputs=2),
    node("NhwcConv", IMAGE, fed(6, 3, 2, 4), kernel_shape=[3, 2], strides=[1, 2]),
    node("NhwcFusedConv", IMAGE, fed(6, 4, 3, 2), pads=[1, 0, 2, 0]),
]
# What the CPU kernels refuse, and QMoE's scales for the number formats of GPUs. By the schemas none changes a shape.
NEVER_RUN = {
    "Attention": "do_rotary",
    "GroupQueryAttention": "k_norm_weight q_norm_weight",
    "MoE": "fc3_experts_bias fc3_experts_weights swiglu_limit_after_activation",
    "QMoE": "fc1_act_block_scale fc1_act_scale fc1_global_scale fc2_act_block_scale fc2_act_scale fc2_global_scale "
    "fc3_experts_bias fc3_experts_weights fc3_scales fc3_zero_points swiglu_limit_after_activation",
}

RULES = set(
    re.findall(r'X\((?:MICROSOFT|""), (\w+),', (ROOT / "plugins/microsoft_shapes/microsoft_shapes.c").read_text())
)
SCHEMAS = {
    schema.name: schema
    for schema in runtime.get_all_operator_schema()
    if schema.name in RULES
    and (schema.domain == "com.microsoft" or (schema.name.endswith("LayerNormalization") and schema.since_version == 1))
}


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("sweep"))
    return {make: sweep(host, make, COUNT, PIPELINE) for make in MAKERS}


@pytest.fixture(scope="module")
def run(findings):
    return [item for found in findings.values() for item in found.run]


@pytest.fixture(scope="module")
def samples(run):
    return list({item.op_type: item for item in run + WITHOUT_KERNEL}.values())


@pytest.mark.parametrize("make", MAKERS)
def test_what_is_stated_is_what_the_kernel_gives(findings, make):
    findings[make].check(COUNT)


def test_every_rule_is_run_with_every_attribute_and_operand(run):
    unused = {
        name: {*schema.attributes, *(operand.name for operand in [*schema.inputs, *schema.outputs])}
        for name, schema in SCHEMAS.items()
        if name not in {item.op_type for item in WITHOUT_KERNEL}
    }
    for item in run:
        schema = SCHEMAS[item.op_type]
        unused[item.op_type] -= item.attributes.keys()
        unused[item.op_type] -= {
            slot.name for slot, given in zip(schema.inputs, item.inputs, strict=False) if given is not None
        }
        unused[item.op_type] -= {
            slot.name for slot, wanted in zip(schema.outputs, item.outputs, strict=False) if wanted
        }
    assert SCHEMAS.keys() == RULES
    assert {name: " ".join(sorted(parts)) for name, parts in unused.items() if parts} == NEVER_RUN


def has_conflict(model):
    """Whether onnxruntime's own inference contradicts the declared outputs. It infers before it looks for a kernel."""
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.strict_shape_type_inference", "1")
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    except runtime.NotImplemented:
        pass
    except runtime.Fail:
        return True
    return False


@pytest.mark.parametrize("item", WITHOUT_KERNEL, ids=lambda item: item.op_type)
def test_a_rule_without_a_kernel_agrees_with_onnxruntimes_inference(host, item):
    model = host.run(item.model("numbers"), PIPELINE).succeeded()
    assert all(type(dim) is int for output in model.graph.output for dim in described(output)[1])
    assert not has_conflict(model)
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value += 1
    assert has_conflict(model)


def understood(host, samples, change):
    """The operators of whose first output something is stated once `change(node, schema)` has been at it."""
    changed = copy.deepcopy(samples)
    for item in changed:
        change(item, SCHEMAS[item.op_type])
    stated = stated_by_host(host, changed, PIPELINE)
    return {item.op_type for index, item in enumerate(changed) if stated[f"c{index}v0y0"] != (None, None)}


def test_every_attribute_and_operand_of_the_schemas_is_known(host, samples):
    def fill(item, schema):
        item.attributes = {name: "NOTSET" if name == "auto_pad" else 0 for name in schema.attributes} | item.attributes
        item.inputs += [SCALE] * (len(schema.inputs) - len(item.inputs))
        item.outputs = [True] * len(schema.outputs)

    assert understood(host, samples, fill) == RULES


def add_attribute(item, _):
    item.attributes["of_a_later_release"] = 1


def add_input(item, schema):
    item.inputs += [None] * (len(schema.inputs) - len(item.inputs)) + [SCALE]


def add_output(item, schema):
    item.outputs = [True] * (len(schema.outputs) + 1)


def raise_version(item, _):
    item.opset = 2


@pytest.mark.parametrize(
    ("change", "exempt"),
    [
        (add_attribute, set()),
        (add_input, {"QLinearConcat"}),
        (add_output, set()),
        (raise_version, {"LayerNormalization", "SimplifiedLayerNormalization"}),
    ],
)
def test_a_node_that_is_newer_than_its_rule_is_unknown(host, samples, change, exempt):
    assert understood(host, samples, change) == exempt


def test_an_attribute_that_runtimes_ignore_changes_nothing(host, samples):
    assert understood(host, samples, lambda item, _: item.attributes.update(__note=1)) == RULES


def test_every_operand_of_a_wide_node_counts(host):
    operands = [operand for length in range(1, 41) for operand in (bytes_of(2, length), SCALE, ZERO)]
    model = host.run(node("QLinearConcat", SCALE, ZERO, *operands, axis=1).model("numbers"), PIPELINE).succeeded()
    assert described(model.graph.output[0]) == (onnx.TensorProto.UINT8, [2, 820])


def full_sliding_window(_):
    cache, window = fed(1, 2, 4, 8), {"local_window_size": 4, "sliding_window_cache": 1}
    operands = fed(1, 1, 64), None, None, cache, cache, indices(1, fill=9), np.int32(10)
    return node("GroupQueryAttention", *operands, num_heads=4, kv_num_heads=2, outputs=3, **window)


def statistics_of_mixed_types(_):
    return Node("LayerNormalization", fed(4), fed(4, dtype=np.float16), axis=0, outputs=2, at=13)


@pytest.mark.parametrize("make", [full_sliding_window, statistics_of_mixed_types])
def test_a_form_that_is_rarely_drawn_is_right(host, make):
    found = sweep(host, make, 1, PIPELINE)
    assert found.run
    assert found.wrong == []
