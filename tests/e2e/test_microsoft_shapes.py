"""The plugin microsoft_shapes, loaded by name, against what onnxruntime produces."""

import numpy as np
import pytest

from harness import parse, shape_of
from stated_shapes import compare_shapes, node_text

PIPELINE = {"plugins": ["microsoft_shapes"], "passes": []}
SIZES = {"b": 2, "s": 5, "t": 7, "p": 3}
X = "float[b,s,16] x"
QUANTIZED = "uint8[b,s,16] x, float scale, uint8 zero"
CACHE = "float[b,2,p,8] past, int32[b] lengths"
STEP = {"lengths": np.array([3, 3], np.int32)}


def case(op_type, declared, inputs, outputs="y", feeds=None, constants=None, **attributes):
    domain = "" if op_type in ("LayerNormalization", "SimplifiedLayerNormalization") else "com.microsoft."
    node = node_text(domain + op_type, inputs, outputs, **attributes)
    named = ", ".join(name for name in outputs.split(", ") if name != '""')
    text = f'<ir_version: 10, opset_import: ["": 13, "com.microsoft": 1]> g ({declared}) => ({named}) {{{node}}}'
    return pytest.param(parse(text, **(constants or {})), feeds, id=op_type)


CASES = [
    case("Attention", f"{X}, float[16,24] w, float[24] c", "x, w, c", num_heads=2),
    case("Attention", f"{X}, float[16,20] w, float[20] c", "x, w, c", num_heads=2, qkv_hidden_sizes=[4, 4, 12]),
    case(
        "Attention",
        f"{X}, float[16,24] w, float[24] c, float[2,b,2,p,4] past",
        'x, w, c, "", past',
        "y, z",
        num_heads=2,
    ),
    case("QAttention", f"{QUANTIZED}, uint8[16,24] w, float[24] c", "x, w, c, scale, scale", num_heads=2),
    case("MultiHeadAttention", f"{X}, float[b,t,16] k, float[b,t,8] v", "x, k, v", num_heads=2),
    case("MultiHeadAttention", f"{X}, float[b,2,t,8] k", "x, k, k", num_heads=2),
    case("MultiHeadAttention", f"{X}, float[b,t,16] k", "x, k, k", "y, keys, values", num_heads=2),
    case(
        "MultiHeadAttention",
        f"{X}, float[b,2,p,8] past",
        'x, x, x, "", "", "", past, past',
        "y, keys, values",
        num_heads=2,
    ),
    *(
        case(
            "GroupQueryAttention",
            f"{operands}, {CACHE}",
            f"{inputs}, past, past, lengths, total",
            "y, keys, values",
            STEP,
            {"total": np.int32(4)},
            num_heads=4,
            kv_num_heads=2,
        )
        for operands, inputs in [("float[b,1,32] q, float[b,1,16] k", "q, k, k"), ("float[b,1,64] q", 'q, "", ""')]
    ),
    case(
        "GroupQueryAttention",
        "float[b,1,64] q, float[b,2,t,8] past, int32[b] lengths",
        'q, "", "", past, past, lengths, total',
        "y, keys, values",
        STEP,
        {"total": np.int32(4)},
        num_heads=4,
        kv_num_heads=2,
    ),
    case("RotaryEmbedding", f"{X}, int64[b,s] at, float[9,4] table", "x, at, table, table"),
    case("MatMulNBits", f"{X}, uint8[3,1,8] w, float[3] scales", "x, w, scales", K=16, N=3, bits=4, block_size=16),
    case("MatMulBnb4", f"{X}, uint8[24] w, float[3] scales", "x, w, scales", K=16, N=3, block_size=16, quant_type=1),
    case("FusedMatMul", f"{X}, float[b,t,16] w", "x, w", transB=1),
    case("FusedMatMul", "float[16,b,s] x, float[t,b,16] w", "x, w", transA=1, transB=1, transBatchA=1, transBatchB=1),
    case("FusedMatMul", f"{X}, float[16] w", "x, w"),
    case("FusedGemm", "float[16,s] x, float[t,16] w", "x, w", transA=1, transB=1, activation="Relu"),
    case("DynamicQuantizeMatMul", f"{X}, int8[16,3] w, float scale", "x, w, scale"),
    case("MatMulIntegerToFloat", f"{QUANTIZED}, int8[16,3] w", "x, w, scale, scale"),
    *(
        case("QGemm", "uint8[s,16] x, float scale, uint8 zero, uint8[16,3] w", f"x, scale, zero, w, scale, zero{rest}")
        for rest in ["", ', "", scale, zero']
    ),
    case("QLinearAdd", f"{QUANTIZED}, uint8[t,1,1,16] w", "x, scale, zero, w, scale, zero, scale, zero"),
    case("QLinearSigmoid", QUANTIZED, "x, scale, zero, scale, zero"),
    case("QuantizeLinear", f"{X}, float scale, int16 zero", "x, scale, zero"),
    case("DequantizeLinear", QUANTIZED, "x, scale, zero"),
    case("GatherBlockQuantized", "uint8[9,16] w, int64[b,s] i, float[9,2] scales", "w, i, scales", block_size=16),
    case(
        "DynamicQuantizeLSTM",
        f"{X}, int8[1,16,12] w, int8[1,3,12] r, float[1] scale",
        'x, w, r, "", "", "", "", "", scale, zero, scale, zero',
        "y, h, c",
        None,
        {"zero": np.zeros(1, np.int8)},
        hidden_size=3,
    ),
    case(
        "EmbedLayerNormalization",
        "int32[b,s] ids, float[9,16] table, float[16] c",
        'ids, "", table, table, "", c, c',
        "y, mask, sum",
    ),
    case("SkipLayerNormalization", f"{X}, float[s,16] skip, float[16] c", "x, skip, c, c", 'y, "", "", sum'),
    case("SkipSimplifiedLayerNormalization", f"{X}, float[16] c", "x, x, c", 'y, "", "", sum'),
    case("SimplifiedLayerNormalization", f"{X}, float[s,16] c", "x, c", "y, deviation", axis=1),
    case("LayerNormalization", f"{X}, float[16] c", "x, c, c", "y, mean, deviation"),
    case("BiasGelu", f"{X}, float[16] c", "x, c"),
    *(case(op_type, X, "x") for op_type in ["Gelu", "FastGelu", "QuickGelu"]),
]


@pytest.mark.parametrize(("model", "feeds"), CASES)
def test_every_output_is_known_and_right(host, model, feeds):
    outcome = host.run(model, PIPELINE)
    assert compare_shapes(model, outcome.succeeded(), SIZES, feeds) == []
    assert "warning" not in outcome.stderr


def test_shapes_pass_through_whether_or_not_the_plugin_is_named(host):
    model = parse(f"""<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>
        g ({X}) => (y) {{ h = com.microsoft.Gelu(x)\n y = Transpose(h) }}""")
    assert shape_of(host.run(model).succeeded(), "y") == [16, "s", "b"]
    assert shape_of(host.run(model, PIPELINE).succeeded(), "y") == [16, "s", "b"]
