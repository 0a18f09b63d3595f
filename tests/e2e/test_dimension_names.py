"""What a dimension's name says, and what it does not: placeholders, names that the user overrules, and expressions."""

import numpy as np
import pytest

from harness import assert_same_outputs, op_counts, parse, shape_of, weight


def named(text, **names):
    """A model in which the dimensions called like a keyword have that name instead."""
    model = parse(text) if isinstance(text, str) else text
    for value in [*model.graph.input, *model.graph.output]:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param in names:
                dim.dim_param = names[dim.dim_param]
    return model


def fix(host, model, **params):
    return host.run(model, [{"pass": "set_shapes", "params": params}])


IMAGE = "g (float[p,3,p,p] x, float[p] other) => (float[p,3,p,p] y) { y = Relu(x) }"


@pytest.mark.parametrize("placeholder", ["?", "None", "dynamic", "DYNAMIC", "*", "-1"])
def test_a_placeholder_ties_no_two_dimensions(host, placeholder):
    model = named(IMAGE, p=placeholder)
    done = fix(host, model, inputs={"x": "1x3x48x192"})
    assert shape_of(done.succeeded(), "y") == [1, 3, 48, 192]
    assert shape_of(done.model, "other") == [placeholder]
    assert "warning" not in done.stderr
    assert shape_of(fix(host, model, inputs={"x": "1x3x48x?"}).succeeded(), "x") == [1, 3, 48, placeholder]


def test_a_placeholder_in_dims_sizes_all_that_no_shape_does(host):
    after = fix(host, named(IMAGE, p="dynamic"), dims={"dynamic": 8}, inputs={"x": "1x3x?x?"}).succeeded()
    assert (shape_of(after, "x"), shape_of(after, "other")) == ([1, 3, 8, 8], [8])


@pytest.mark.parametrize("placeholder", ["dynamic", "unk", "?"])
def test_a_branch_on_two_placeholders_stays(host, placeholder):
    text = """g (float[p,p] x) => (float[?,?] y) {
        s = Shape(x)  h = Gather(s, zero)  w = Gather(s, one)  tall = Greater(h, w)
        y = If(tall) <then_branch = a () => (float[?,?] t) { t = Transpose(x) },
                      else_branch = b () => (float[?,?] e) { e = Neg(x) }> }"""
    before = named(parse(text, zero=np.int64(0), one=np.int64(1)), p=placeholder)
    after = host.run(before, "rocm").succeeded()
    assert op_counts(after)["If"] == 1
    assert_same_outputs(before, after, {"x": weight(4, 2)})


def test_given_shapes_win_over_a_shared_name(host):
    done = fix(host, IMAGE, inputs={"x": "1x3x48x192"})
    assert (shape_of(done.succeeded(), "y"), shape_of(done.model, "other")) == ([1, 3, 48, 192], [None])
    assert "'p' is 1 by the shape of 'x', but 48 by the shape of 'x'" in done.stderr
    assert shape_of(fix(host, IMAGE, inputs={"x": "8x3x8x?"}).succeeded(), "x") == [8, 3, 8, None]


def test_a_given_shape_wins_over_dims(host):
    done = fix(host, IMAGE, dims={"p": 2}, inputs={"x": "1x3x?x?"})
    assert (shape_of(done.succeeded(), "x"), shape_of(done.model, "other")) == ([1, 3, 2, 2], [2])
    assert "'p' is 2 by 'dims', but 1 by the shape of 'x'" in done.stderr


DECODER = "g (float[past] cache, float[new] tokens, float[total] mask) => (float[total] y) { y = Relu(mask) }"


def test_a_size_from_a_name_that_adds_a_number_is_warned_of(host):
    model = named(DECODER, total="past + 1")
    done = fix(host, model, dims={"past": 5, "new": 3})
    assert shape_of(done.succeeded(), "mask") == [6]
    assert "warning: set_shapes: the dimension 'past + 1' is taken to be 6" in done.stderr
    for params in [{"dims": {"past": 5, "past + 1": 8}}, {"dims": {"past": 5}, "inputs": {"mask": "8"}}]:
        done = fix(host, model, **params)
        assert shape_of(done.succeeded(), "y") == [8]
        assert "warning" not in done.stderr
    assert "warning" not in fix(host, named(DECODER, total="past + new"), dims={"past": 5, "new": 3}).stderr


@pytest.mark.parametrize(
    ("name", "twice"), [("p2o.DynamicDimension.0", "2*p2o.DynamicDimension.0"), ("past + 1", "2*(past + 1)")]
)
def test_any_name_is_written_in_expressions_and_read_back(host, name, twice):
    model = named("g (float[n] x, float[m] z) => (float[?] y) { y = Concat <axis = 0> (x, x) }", n=name, m=twice + "*3")
    assert shape_of(host.run(model).succeeded(), "y") == [twice]
    assert shape_of(fix(host, model, dims={name: 4}).succeeded(), "z") == [24]
