"""Probes of several nodes, in ONNX's text syntax. A verdict is about the nodes whose names begin with "probe".

In a line, `{a|b}` gives a probe for each alternative, and a weight written `= {}` gets random elements.
"""

import re
from collections.abc import Iterator

import numpy as np
import onnx
import seeds
from probes import case_of, rounded
from trials import Case

# Operators that cannot stand alone, or seldom do
CONTAINERS = [
    """(bool{|[1]|[1,1]} c, float[2,4] x) => (y) {<float[4,4] w = {}>|} { [probe] y = If (c) <
        then_branch = yes () => (float[2,4] a) { a = {Relu (x)|MatMul (x, w)} },
        else_branch = no () => (float[2,4] b) { b = Neg (x) }> }""",
    """(bool{|[1]|[1,1]} c, float[2,4] x) => (y, z) <float[4,4] w = {}> { z = MatMul (x, w)  [probe] y = If (c) <
        then_branch = yes () => (float[2,4] a) { a = MatMul (x, w) },
        else_branch = no () => (float[2,4] b) { b = Neg (x) }> }""",
    """(bool{|[1]} c, float[2,4] x) => (y) { [probe] y = If (c) <
        then_branch = yes () => (float[2,4] a) <float[4,4] w = {}> { a = MatMul (x, w) },
        else_branch = no () => (float[2,4] b) { b = Neg (x) }> }""",
    """(bool{|[1]} c, float[2,4] x) => (y, z) { [probe] y, z = If (c) <
        then_branch = yes () => (float[2,4] a, float[2,4] d) { a = Relu (x)  d = Tanh (x) },
        else_branch = no () => (float[2,4] b, float[2,4] e) { b = Neg (x)  e = Abs (x) }> }""",
    """(float[{|1,}2,4] x{|, int64 n}) => (y{|, all}) <float[4,4] w = {}, bool go = {1}, int64 three = {3}> {
        [probe] y{|, all} = Loop ({three|n}, go, x) <body = body (int64 i, bool on, float[{|1,}2,4] s)
            => (bool more, float[{|1,}2,4] t{|, float[{|1,}2,4] each}) {
                more = Identity (on)  t = {Tanh (s)|MatMul (s, w)}  each = Neg (t) }> }""",
    """({int8|uint8}[2,4] x) => (y) <float scale = {0.125}, {int8|uint8} zero = {{0|3}}> {
        [probe] d = DequantizeLinear (x, scale, zero)  y = Tanh (d) }""",
    """(float[1,4,6,6] x) => (y) <float scale = {0.03125}, {int8|uint8} zero = {{0|64}}> { f = Floor (x)
        [probe1] q = QuantizeLinear (f, scale, zero)  [probe2] d = DequantizeLinear (q, scale, zero)  y = Tanh (d) }""",
    *(
        f"""(float[3,4] x) => (y) <int8[4,5] w = {{}}, int8 origin = {{0}}, float unit = {{0.0625}},
            float scale = {{{scale}}}, {kind} zero = {{{zero}}}> {{
            [probe1] q = QuantizeLinear (x, scale, zero)  [probe2] d = DequantizeLinear (q, scale, zero)
            v = DequantizeLinear (w, unit, origin)  p = MatMul (d, v)
            [probe3] r = QuantizeLinear (p, scale, zero)  [probe4] y = DequantizeLinear (r, scale, zero) }}"""
        for kind, scale, zero in [
            ("int8", 2**-6, "{0|3}"),
            ("uint8", 2**-7, "{0|128}"),
            ("uint16", 2**-13, "{0|32768}"),
        ]
    ),
    """(int64[2,3] i) => (y) <{int8|uint8}[8,4] w = {}> { [probe] g = Gather (w, i)  y = Cast <to = 1> (g) }""",
    """(float[4] s, float[3,4] x) => (y, z) { [probe] y, z = Scan (s, x) <num_scan_inputs = 1,
        body = body (float[4] a, float[4] b) => (float[4] c, float[4] d) { c = Add (a, b)  d = Neg (c) }> }""",
    """(float[2,4] x) => (y) <int64 i = {1}{|, int64[2] parts = {1, 3}}> {
        [probe1] s = SplitToSequence <axis = 1> (x{|, parts})  [probe2] y = SequenceAt (s, i) }""",
    """(float[2,4] x, float[2,4] z) => (y) <int64 i = {1}> { [probe1] s = SequenceConstruct (x, z)
        [probe2] y = {SequenceAt (s, i)|ConcatFromSequence <axis = 0> (s)|SequenceLength (s)} }""",
    """(float[2,4] x, float[2,4] z) => (y) { [probe1] e = SequenceEmpty ()  [probe2] r = SequenceInsert (e, x)
        [probe3] s = SequenceInsert (r, z)  [probe4] y = ConcatFromSequence <axis = 0{|, new_axis = 1}> (s) }""",
]

# Nodes that a toolchain may treat otherwise among these neighbours than alone
CONTEXTS = [
    """(float[2,3,4] x) => (y) <float root = {1.4142135}, float one = {1}, float half = {0.5}> {
        a = Div (x, root)  [probe] b = Erf (a)  c = Add (b, one)
        {d = Mul (x, c)  y = Mul (d, half)|d = Mul (x, half)  y = Mul (d, c)} }""",
    """(float[2,3,4] x) => (y) <float root = {0.70710678}, float one = {1}, float half = {0.5}> {
        a = Mul (x, root)  [probe] b = Erf (a)  c = Add (b, one)
        {d = Mul (x, c)  y = Mul (d, half)|d = Mul (x, half)  y = Mul (d, c)} }""",
    """(float[2,3,4] x, float[2,3,{1|4}] z) => (y) { e = Exp (z)  [probe] r = Reciprocal (e)  y = Mul (x, r) }""",
    """(float[3,4] x) => (y) <{int8|uint8}[4,5] w = {}, float scale = {0.125}, {int8|uint8} zero = {{0|3}}> {
        [probe] d = DequantizeLinear (w, scale, zero)  y = MatMul (x, d) }""",
    """(int64[2,3] i) => (y) <{int8|uint8}[8,4] w = {}, float scale = {0.125}, {int8|uint8} zero = {{0|3}}> {
        [probe1] g = Gather (w, i)  [probe2] y = DequantizeLinear (g, scale, zero) }""",
    """(float[3,4] x) => (y) <float[4,5] w = {}, float scale = {0.015625}, {int8|uint8|uint16} zero = {{0|100}}> {
        [probe1] q = QuantizeLinear (x, scale, zero)  [probe2] d = DequantizeLinear (q, scale, zero)
        y = MatMul (d, w) }""",
    """(float[2,3,4] x) => (y) <{int8|uint8}[4,5] w = {}, {int8|uint8} zero = {{0|3}}, float scale = {0.125}> {
        [probe1] q, s, z = DynamicQuantizeLinear (x)  [probe2] p = MatMulInteger (q, w, z, zero)
        f = Cast <to = 1> (p)  both = Mul (s, scale)  y = Mul (f, both) }""",
    """(float[1,4,6,6] x) => (y) <{int8|uint8}[2,4,3,3] w = {}, {int8|uint8} zero = {{0|3}}, float scale = {0.125}> {
        [probe1] q, s, z = DynamicQuantizeLinear (x)  [probe2] p = ConvInteger (q, w, z, zero)
        f = Cast <to = 1> (p)  both = Mul (s, scale)  y = Mul (f, both) }""",
]


def alternatives(text: str) -> Iterator[str]:
    """Equal groups take the same alternative."""
    group = re.search(r"\{((?:[^{}|]|\{[^{}|]*\})*(?:\|(?:[^{}|]|\{[^{}|]*\})*)+)\}", text)
    if not group:
        yield text
        return
    for choice in group[1].split("|"):
        yield from alternatives(text.replace(group[0], choice))


def fill_weights(graph: onnx.GraphProto) -> None:
    for tensor in graph.initializer:
        if len(tensor.dims) > 1:
            kind = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type)
            data = seeds.real(*tensor.dims) if kind.kind == "f" else seeds.whole(*tensor.dims, top=9, kind=kind)
            tensor.CopyFrom(onnx.numpy_helper.from_array(rounded(data), tensor.name))
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                fill_weights(attribute.g)


def cases(texts: list[str]) -> list[Case]:
    """Alternatives that do not go together make a model that is not valid, and so no probe."""
    found = []
    for text in (one for line in texts for one in alternatives(line)):
        opset = 21 if "uint16" in text else 17
        model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> g {text}')
        fill_weights(model.graph)
        for index, node in enumerate(model.graph.node):  # as in an export; QNN's fusions depend on it
            node.name = node.name or f"node{index}"
        feeds = {}
        for value in model.graph.input:
            kind = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
            shape = [dim.dim_value for dim in value.type.tensor_type.shape.dim]
            feeds[value.name] = rounded(seeds.real(*shape)) if kind.kind == "f" else np.full(shape, 2).astype(kind)
        found.append(case_of(" ".join(text.split()), model, feeds))
    return [case for case in found if case]
