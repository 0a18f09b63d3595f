// A lenient match says what a block of nodes is, where a false yes is harmless and nothing is rewritten. It looks
// through the Cast, Identity and Reshape nodes that exporters and other passes leave in a block, takes a Div by a
// number and a small Pow for products, allows constants the rounding of bfloat16, and ignores what the pattern does not
// mention.
#include "lib/numbers.h"
#include "match.h"

#include <math.h>

enum {
    MOST_TRANSPARENT = 4 // in a row
};

bool lenient_is_transparent(oh_pass *pass, oh_node node)
{
    if (oh_is_op(pass, node, "Cast"))
        return oh_has_references(pass, node) || element_is_floating((int32_t)oh_attribute_int(pass, node, "to", 0));
    return oh_is_op(pass, node, "Reshape") || oh_is_op(pass, node, "Identity") || oh_is_op(pass, node, "CastLike");
}

oh_value lenient_origin(oh_pass *pass, oh_value value)
{
    for (int hop = 0; hop < MOST_TRANSPARENT && lenient_is_transparent(pass, oh_producer(pass, value)); hop++)
        value = oh_input(pass, oh_producer(pass, value), 0);
    return value;
}

bool lenient_scalar(oh_pass *pass, oh_value value, double *number)
{
    value = lenient_origin(pass, value);
    oh_node root = oh_made_by(pass, value, "Sqrt");
    if (!oh_read_scalar(pass, oh_constant(pass, root ? lenient_origin(pass, oh_input(pass, root, 0)) : value), number))
        return false;
    *number = root ? sqrt(*number) : *number;
    return true;
}

bool lenient_is_close(double number, double expected)
{
    return fabs(number - expected) <= 0.008 * fabs(expected);
}
