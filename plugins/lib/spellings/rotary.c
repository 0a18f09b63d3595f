// RotaryEmbedding. The first elements of each head are pairs, either neighbours or a half apart, and each pair is
// turned by an angle that the token's position picks.
#include "writer.h"

// From `start` to before `end` along the last of four axes.
static oh_value part(Writer *writer, oh_value x, oh_value start, oh_value end, int64_t step)
{
    oh_value axes = INTS(writer, 3);
    return step == 1 ? OP(writer, "Slice", x, start, end, axes)
                     : OP(writer, "Slice", x, start, end, axes, INTS(writer, step));
}

// The cosines or the sines, with an axis of 1 for the heads.
static oh_value angles(Writer *writer, int32_t input, int32_t head_axis)
{
    oh_value cache = given(writer, input), positions = given(writer, 3);
    cache = positions ? OP(writer, "Gather", cache, positions) : cache;
    return OP(writer, "Unsqueeze", cache, INTS(writer, head_axis));
}

// `turned` is how many elements of a head are turned, or 0 for all.
static oh_value rotate(Writer *writer, oh_value x, int64_t turned, int32_t head_axis)
{
    bool is_interleaved = given_int(writer, "interleaved", 0);
    oh_value start = INTS(writer, 0), end = INTS(writer, turned ? turned : INT64_MAX);
    oh_value second = is_interleaved ? INTS(writer, 1)
                      : turned       ? INTS(writer, turned / 2)
                                     : size_list(writer, given(writer, 1), -1);
    oh_value a = part(writer, x, start, is_interleaved ? end : second, 1 + is_interleaved);
    oh_value b = part(writer, x, second, end, 1 + is_interleaved);
    oh_value cosine = angles(writer, 1, head_axis), sine = angles(writer, 2, head_axis);
    oh_value real = OP(writer, "Mul", a, cosine), imaginary = OP(writer, "Mul", a, sine);
    real = OP(writer, "Sub", real, OP(writer, "Mul", b, sine));
    imaginary = OP(writer, "Add", imaginary, OP(writer, "Mul", b, cosine));
    if (is_interleaved) {
        real = OP(writer, "Unsqueeze", real, INTS(writer, 4));
        imaginary = OP(writer, "Unsqueeze", imaginary, INTS(writer, 4));
    }
    oh_value y = CONCAT(writer, 3 + is_interleaved, real, imaginary);
    y = is_interleaved ? join_last_axes(writer, y, 3, 5) : y;
    if (!turned || oh_same_dim(oh_dim_of(writer->pass, x, 3), oh_number(turned)))
        return y;
    return CONCAT(writer, 3, y, part(writer, x, end, INTS(writer, INT64_MAX), 1));
}

bool spell_rotary_embedding(Writer *writer)
{
    oh_value x = given(writer, 0);
    int64_t heads = given_int(writer, "num_heads", 0), turned = given_int(writer, "rotary_embedding_dim", 0);
    int32_t rank = oh_rank_of(writer->pass, x);
    if (turned < 0 || turned % 2)
        return cannot_spell(writer, "its rotary_embedding_dim is no count of pairs");
    if (rank == 4 || (rank < 0 && !heads))
        return finish(writer, rotate(writer, x, turned, 1));
    if (rank != 3 || heads < 1)
        return cannot_spell(writer, "its input is not known to have four axes, or three with num_heads");
    return finish(writer, join_last_axes(writer, rotate(writer, split_heads(writer, x, heads), turned, 2), 2, 4));
}
