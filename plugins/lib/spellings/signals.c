// The windows, and the STFT of a real signal as the product of its frames with a matrix of sines and cosines. That
// matrix is made of nodes, which fold_constants can evaluate.
#include "writer.h"

static const double full_turn = 6.283185307179586;

enum {
    MOST_FRAME_LENGTH = 4096 // the matrix grows with its square
};

static oh_value times(Writer *writer, oh_value value, int32_t element, double factor)
{
    return OP(writer, "Mul", value, write_scalar(writer, element, factor));
}

// alpha - beta * cos(angle) + gamma * cos(2 * angle)
bool spell_window(Writer *writer)
{
    oh_pass *pass = writer->pass;
    int32_t result = (int32_t)given_int(writer, "output_datatype", OH_FLOAT);
    int32_t real = result == OH_DOUBLE ? OH_DOUBLE : OH_FLOAT;
    double alpha = 0.5, beta = 0.5, gamma = 0;
    if (oh_is_op(pass, writer->node, "BlackmanWindow")) {
        alpha = 0.42;
        gamma = 0.08;
    } else if (oh_is_op(pass, writer->node, "HammingWindow")) {
        bool has_coefficients = oh_node_opset(pass, writer->node) >= 29;
        alpha = has_coefficients ? oh_attribute_float(pass, writer->node, "alpha", 0.54F) : 25.0 / 46;
        beta = has_coefficients ? oh_attribute_float(pass, writer->node, "beta", 0.46F) : 21.0 / 46;
    }
    oh_value size = cast(writer, given(writer, 0), oh_element_of(pass, given(writer, 0)), OH_INT64);
    oh_value period = given_int(writer, "periodic", 1) ? size : OP(writer, "Sub", size, whole(writer, 1));
    oh_value places = times(writer, cast(writer, count_to(writer, size), OH_INT64, real), real, full_turn);
    oh_value angles = OP(writer, "Div", places, cast(writer, period, OH_INT64, real));
    oh_value y = times(writer, OP(writer, "Cos", angles), real, -beta);
    y = OP(writer, "Add", y, write_scalar(writer, real, alpha));
    if (gamma != 0)
        y = OP(writer, "Add", y, times(writer, OP(writer, "Cos", times(writer, angles, real, 2)), real, gamma));
    return finish(writer, cast(writer, y, real, result));
}

// [length, bins * 2]. Whole turns are taken off in integers, since a large angle in float has few digits left.
static oh_value fourier_matrix(Writer *writer, int64_t length, int64_t bins, int32_t real)
{
    oh_value places = OP(writer, "Unsqueeze", count_to(writer, whole(writer, length)), INTS(writer, 1, 2));
    oh_value frequencies = OP(writer, "Unsqueeze", count_to(writer, whole(writer, bins)), INTS(writer, 1));
    oh_value steps = OP(writer, "Mul", places, frequencies);
    steps = OP(writer, "Mod", steps, whole(writer, length));
    oh_value angles = times(writer, cast(writer, steps, OH_INT64, real), real, -full_turn / (double)length);
    oh_value cosines = OP(writer, "Cos", angles), matrix = CONCAT(writer, 2, cosines, OP(writer, "Sin", angles));
    return OP(writer, "Reshape", matrix, INTS(writer, length, 2 * bins));
}

static oh_dim frame_length(Writer *writer)
{
    if (given(writer, 2) && oh_is_number(oh_dim_of(writer->pass, given(writer, 2), 0)))
        return oh_dim_of(writer->pass, given(writer, 2), 0);
    if (given(writer, 3))
        return oh_known_element(writer->pass, given(writer, 3), 0);
    return given(writer, 2) ? oh_unknown() : oh_dim_of(writer->pass, given(writer, 0), 1);
}

bool spell_stft(Writer *writer)
{
    oh_pass *pass = writer->pass;
    oh_value signal = given(writer, 0), step = given(writer, 1), window = given(writer, 2);
    int32_t element = oh_element_of(pass, signal), real = widened(element), rank = oh_rank_of(pass, signal);
    oh_dim length = frame_length(writer);
    if (rank != 2 && (rank != 3 || !oh_same_dim(oh_dim_of(pass, signal, 2), oh_number(1))))
        return cannot_spell(writer, "its signal is not known to be real");
    if (!oh_is_number(length) || length.number < 1 || length.number > MOST_FRAME_LENGTH)
        return cannot_spell(writer, "its frames are not known to have a fixed length of at most 4096");
    int64_t bins = given_int(writer, "onesided", 1) ? length.number / 2 + 1 : length.number;

    step = cast(writer, step, oh_element_of(pass, step), OH_INT64);
    step = oh_rank_of(pass, step) == 1 ? OP(writer, "Squeeze", step, INTS(writer, 0)) : step;
    oh_value end = size_of(writer, signal, 1);
    end = OP(writer, "Sub", end, whole(writer, length.number - 1));
    oh_value starts = OP(writer, "Range", whole(writer, 0), end, step);
    starts = OP(writer, "Unsqueeze", starts, INTS(writer, 1));
    oh_value places = OP(writer, "Add", starts, count_to(writer, whole(writer, length.number)));
    signal = cast(writer, rank == 3 ? OP(writer, "Squeeze", signal, INTS(writer, 2)) : signal, element, real);
    oh_value frames = with_int(writer, "axis", 1, OP(writer, "Gather", signal, places));
    frames = window ? OP(writer, "Mul", frames, cast(writer, window, element, real)) : frames;
    oh_value spectra = OP(writer, "MatMul", frames, fourier_matrix(writer, length.number, bins, real));
    return finish(writer, cast(writer, OP(writer, "Reshape", spectra, INTS(writer, 0, 0, bins, 2)), real, element));
}
