// The element-wise operators of opset 29. They are no rules, as onnxhost-check cannot test what onnxruntime does not
// run. Each is computed in at least float.
#include "writer.h"

// `near` for an x that is near 0, where `far` would lose its digits to the 1 that it adds or takes away.
static oh_value by_size(Writer *writer, oh_value x, int32_t real, oh_value near, oh_value far)
{
    oh_value size = OP(writer, "Abs", x);
    return OP(writer, "Where", OP(writer, "Less", size, write_scalar(writer, real, 0.5)), near, far);
}

// With u = 1 + x as it was rounded, log(1 + x) is log(u) + (x - (u - 1)) / u.
bool spell_log1p(Writer *writer)
{
    int32_t element = oh_element_of(writer->pass, given(writer, 0)), real = widened(element);
    oh_value x = cast(writer, given(writer, 0), element, real), one = write_scalar(writer, real, 1);
    oh_value u = OP(writer, "Add", x, one), far = OP(writer, "Log", u);
    oh_value near = OP(writer, "Add", far, OP(writer, "Div", OP(writer, "Sub", x, OP(writer, "Sub", u, one)), u));
    return finish(writer, cast(writer, by_size(writer, x, real, near, far), real, element));
}

// With t = tanh(x / 2), exp(x) - 1 is 2t / (1 - t).
bool spell_expm1(Writer *writer)
{
    int32_t element = oh_element_of(writer->pass, given(writer, 0)), real = widened(element);
    oh_value x = cast(writer, given(writer, 0), element, real), one = write_scalar(writer, real, 1);
    oh_value t = OP(writer, "Tanh", OP(writer, "Mul", x, write_scalar(writer, real, 0.5))),
             twice = OP(writer, "Add", t, t);
    oh_value near = OP(writer, "Div", twice, OP(writer, "Sub", one, t));
    oh_value far = OP(writer, "Sub", OP(writer, "Exp", x), one);
    return finish(writer, cast(writer, by_size(writer, x, real, near, far), real, element));
}

bool spell_geglu(Writer *writer)
{
    oh_pass *pass = writer->pass;
    int32_t element = oh_element_of(pass, given(writer, 0)), real = widened(element);
    oh_value gate = OP(writer, "Gelu", cast(writer, given(writer, 0), element, real));
    oh_set_string(pass, oh_producer(pass, gate), "approximate",
                  oh_attribute_string(pass, writer->node, "approximate", "none"));
    return finish(writer,
                  cast(writer, OP(writer, "Mul", gate, cast(writer, given(writer, 1), element, real)), real, element));
}
