// An Einsum that is a product of matrices becomes a MatMul, which more back ends have. With B for any letters:
//
//     Bk,kj->Bj        Bik,Bkj->Bij
//
// The second operand may also end in jk if it is a constant, whose Transpose folds.
#include "variadic.h"

#include <ctype.h>

enum {
    MOST_LETTERS = 16
};

// An operand's or the result's letters, with one dot for an ellipsis.
typedef struct Subscripts {
    char text[MOST_LETTERS + 1];
    int32_t length;
} Subscripts;

// Reads up to `end`. Returns what follows that, or NULL if something else comes first or a letter is repeated.
static const char *read_subscripts(const char *at, const char *end, Subscripts *subscripts)
{
    *subscripts = (Subscripts){0};
    for (; at && *at; at++) {
        bool is_ellipsis = strncmp(at, "...", 3) == 0;
        if (*at == ' ')
            continue;
        if (!isalpha((unsigned char)*at) && !is_ellipsis)
            break;
        if (subscripts->length == MOST_LETTERS || strchr(subscripts->text, *at))
            return NULL;
        subscripts->text[subscripts->length++] = *at;
        at += is_ellipsis ? 2 : 0;
    }
    return at && (*end ? strncmp(at, end, strlen(end)) == 0 : !*at) ? at + strlen(end) : NULL;
}

// Whether the three have one of the two forms, if the second operand's last letters are taken for k and j.
static bool is_product(const Subscripts *a, const Subscripts *b, const Subscripts *result, char k, char j)
{
    int32_t batch = b->length - 2, last = a->length - 1;
    if (k == '.' || j == '.' || a->text[last] != k || result->length != a->length || result->text[last] != j ||
        strncmp(a->text, result->text, (size_t)last) != 0)
        return false;
    return !batch || (a->length == b->length && a->text[batch] != '.' && strncmp(a->text, b->text, (size_t)batch) == 0);
}

static oh_value with_last_axes_swapped(oh_pass *pass, oh_node near, oh_value value, int32_t rank)
{
    int64_t order[MOST_LETTERS];
    for (int32_t axis = 0; axis < rank; axis++)
        order[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
    oh_node transpose = oh_add_node(pass, near, "", "Transpose", 1, &value, 1);
    oh_set_ints(pass, transpose, "perm", rank, order);
    return oh_output(pass, transpose, 0);
}

void simplify_einsum(Simplifier *simplifier, oh_node node)
{
    oh_pass *pass = simplifier->pass;
    Subscripts a, b, result;
    const char *rest = read_subscripts(oh_attribute_string(pass, node, "equation", ""), ",", &a);
    if (!read_subscripts(read_subscripts(rest, "->", &b), "", &result) || !a.length || b.length < 2 ||
        oh_input_count(pass, node) != 2)
        return;
    oh_value left = oh_input(pass, node, 0), right = oh_input(pass, node, 1);
    char before_last = b.text[b.length - 2], last = b.text[b.length - 1];
    bool is_swapped = oh_constant(pass, right) && is_product(&a, &b, &result, last, before_last);
    int32_t rank = oh_rank_of(pass, right), element = oh_element_of(pass, left);
    if ((!is_swapped && !is_product(&a, &b, &result, before_last, last)) || rank < 2 || rank > MOST_LETTERS ||
        oh_rank_of(pass, left) < 1 || (b.length > 2 && oh_rank_of(pass, left) != rank) ||
        !(element == OH_FLOAT || element == OH_DOUBLE || element == OH_FLOAT16))
        return;
    if (!oh_same_dim(oh_dim_of(pass, left, -1), oh_dim_of(pass, right, is_swapped ? -1 : -2))) {
        oh_skipped(pass, node, "its summed axes are not known to be equally long, and MatMul does not broadcast them");
        return;
    }
    oh_applied(pass, node, "became a MatMul");
    oh_remove_attribute(pass, node, "equation");
    oh_set_operator(pass, node, "", "MatMul", NULL);
    if (is_swapped)
        oh_set_input(pass, node, 1, with_last_axes_swapped(pass, node, right, rank));
}
