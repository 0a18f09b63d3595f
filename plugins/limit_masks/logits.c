// Follows a Softmax's input back through sums, choices, changes of layout and constant factors.
#include "logits.h"

#include "lib/numbers.h"

#include <math.h>

enum {
    FLAGS_DEPTH = 8 // how far back flags are followed
};

// Bit N is set if the elements of input N come out as they went in, or are summed.
typedef struct Carrier {
    const char *op_type;
    uint32_t inputs;
    bool is_layout;
} Carrier;

static const Carrier carriers[] = {
    {"Add", ~0U, false},    {"Cast", 1, true},    {"CastLike", 1, true},  {"Concat", ~0U, false},
    {"Expand", 1, true},    {"Flatten", 1, true}, {"Gather", 1, true},    {"Identity", 1, true},
    {"Max", ~0U, false},    {"Min", ~0U, false},  {"Reshape", 1, true},   {"ScatterND", 5, false},
    {"Slice", 1, true},     {"Split", 1, true},   {"Squeeze", 1, true},   {"Sub", 1, false},
    {"Sum", ~0U, false},    {"Tile", 1, true},    {"Transpose", 1, true}, {"Trilu", 1, true},
    {"Unsqueeze", 1, true}, {"Where", 6, false},
};

static const Carrier *carrier_of(oh_pass *pass, oh_node node)
{
    for (size_t index = 0; index < sizeof carriers / sizeof *carriers; index++)
        if (oh_is_op(pass, node, carriers[index].op_type))
            return &carriers[index];
    return NULL;
}

static bool scalar_of(oh_pass *pass, oh_value value, double *number)
{
    return oh_read_scalar(pass, oh_constant(pass, value), number);
}

// Whether a value is made of integers or booleans, so that its product with a mask is 0 or at least that mask. So is a
// floating input of the model in `1 - input`.
static bool holds_flags(oh_pass *pass, oh_value value, int depth, bool trusts_input)
{
    int32_t element = oh_element_of(pass, value);
    oh_node node = oh_producer(pass, value);
    double number = 0;
    if (!element_is_floating(element))
        return element != 0;
    if (scalar_of(pass, value, &number))
        return number == floor(number) && fabs(number) < LEAST_MASK;
    if (!node || !depth)
        return trusts_input && oh_is_graph_input(pass, value) && oh_graph_of(pass, value) == oh_main_graph(pass);
    const Carrier *carrier = carrier_of(pass, node);
    if (carrier && carrier->is_layout)
        return holds_flags(pass, oh_input(pass, node, 0), depth - 1, trusts_input);
    int32_t first = oh_is_op(pass, node, "Where");
    if (!first && !oh_is_op(pass, node, "Sub") && !oh_is_op(pass, node, "Add") && !oh_is_op(pass, node, "Mul"))
        return false;
    oh_value a = oh_input(pass, node, first), b = oh_input(pass, node, first + 1);
    trusts_input |=
        oh_is_op(pass, node, "Sub") && (scalar_of(pass, a, &number) || scalar_of(pass, b, &number)) && number == 1;
    return holds_flags(pass, a, depth - 1, trusts_input) && holds_flags(pass, b, depth - 1, trusts_input);
}

static double marked(oh_pass *pass, oh_node node)
{
    const double *unit = node ? oh_tag(pass, node) : NULL;
    return unit ? *unit : 0;
}

// x - ReduceMax(x) shifts whole rows or more.
static double unit_behind_maximum(oh_pass *pass, oh_node maximum)
{
    oh_node reader = oh_only_reader(pass, oh_output(pass, maximum, 0));
    bool shifts = oh_is_op(pass, reader, "Sub") && oh_input(pass, reader, 0) == oh_input(pass, maximum, 0);
    return shifts ? marked(pass, reader) : 0;
}

double logits_unit(oh_pass *pass, oh_node node, int32_t index)
{
    if (oh_is_op(pass, node, "Softmax"))
        return 1;
    double unit = marked(pass, node), factor = 0;
    if (unit == 0 || !element_is_floating(oh_element_of(pass, oh_output(pass, node, 0))))
        return 0;
    if (oh_is_op(pass, node, "ReduceMax"))
        return index ? 0 : unit_behind_maximum(pass, node);
    if (oh_is_op(pass, node, "Neg") || (oh_is_op(pass, node, "Sub") && index == 1))
        return -unit;
    bool divides = oh_is_op(pass, node, "Div") && index == 0;
    if (!divides && !oh_is_op(pass, node, "Mul")) {
        const Carrier *carrier = carrier_of(pass, node);
        return carrier && (carrier->inputs == ~0U || (index < 32 && carrier->inputs >> index & 1)) ? unit : 0;
    }
    oh_value other = oh_input(pass, node, 1 - index);
    if (scalar_of(pass, other, &factor))
        return !(fabs(factor) < LEAST_MASK) || factor == 0 ? 0 : divides ? unit * factor : unit / factor;
    return !divides && holds_flags(pass, other, FLAGS_DEPTH, false) ? unit : 0;
}

// Of several readers, the one that needs the most decides.
double logits_mark(oh_pass *pass, oh_node node)
{
    double most = 0;
    for (int32_t index = 0; index < oh_output_count(pass, node); index++) {
        oh_value output = oh_output(pass, node, index);
        if (!output)
            continue;
        if (oh_is_graph_output(pass, output))
            return 0;
        OH_FOR_EACH_USE (pass, output, use) {
            if (oh_is_op(pass, use->node, "Shape") || oh_is_op(pass, use->node, "Size"))
                continue;
            double unit = logits_unit(pass, use->node, use->index);
            if (unit == 0 || unit * most < 0)
                return 0;
            most = fabs(unit) > fabs(most) ? unit : most;
        }
    }
    double *tag = oh_alloc(pass, sizeof *tag);
    oh_set_tag(pass, node, tag);
    return *tag = most;
}
