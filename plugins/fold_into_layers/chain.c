// The coefficients are composed as doubles and rounded once. They must be at hand anyway, to see whether they fit.
#include "chain.h"

#include "lib/annotations.h"
#include "lib/nodes.h"
#include "lib/numbers.h"
#include "lib/values.h"

#include <float.h>
#include <math.h>

bool magnitude_fits(int32_t element, double magnitude)
{
    double least = element == OH_FLOAT16 ? 0x1p-14 : element == OH_DOUBLE ? DBL_MIN : FLT_MIN;
    return magnitude == 0 || (magnitude >= least && isfinite(number_round(element, magnitude)));
}

bool shift_is_modest(int32_t element, const Vector *shift)
{
    double largest = vector_largest(shift);
    return largest <= 1024 && number_spacing(element, largest) <= 1.0 / 64;
}

bool chain_fits(const Chain *chain)
{
    int32_t element = chain->layout.element;
    return magnitude_fits(element, vector_largest(&chain->scale)) &&
           magnitude_fits(element, vector_smallest(&chain->scale)) && shift_is_modest(element, &chain->shift);
}

bool chain_may_take(oh_pass *pass, oh_node node)
{
    static const char *const steps[] = {"Add", "Mul", "Sub", "Div", "Neg", "BatchNormalization"};
    return node_is_among(pass, node, steps, sizeof steps / sizeof *steps);
}

// The input that a step transforms; NULL if the node cannot be a step.
static oh_value data_of(oh_pass *pass, oh_node node)
{
    if (!chain_may_take(pass, node) || !oh_output(pass, node, 0) || oh_node_opset(pass, node) < 7)
        return NULL;
    oh_value left = oh_input(pass, node, 0), right = oh_input(pass, node, 1);
    if (oh_is_op(pass, node, "Mul") || oh_is_op(pass, node, "Add") || oh_is_op(pass, node, "Sub")) {
        bool is_left_fixed = oh_constant(pass, left), is_right_fixed = oh_constant(pass, right);
        return is_left_fixed == is_right_fixed ? NULL : is_left_fixed ? right : left;
    }
    bool is_step = oh_is_op(pass, node, "Neg") || oh_is_op(pass, node, "BatchNormalization") ||
                   (oh_is_op(pass, node, "Div") && oh_constant(pass, right));
    return is_step && !oh_constant(pass, left) ? left : NULL;
}

// Whether a constant runs along the channels, as many as `data` has. It settles the axis if that is open.
static bool runs_along_channels(oh_pass *pass, Layout *layout, oh_value constant, oh_value data)
{
    oh_type type = oh_type_of(pass, oh_constant(pass, constant));
    int32_t rank = oh_type_rank(pass, type);
    // Before a layer, the layout is that of the step's result, whose rank may come from the constant alone.
    if (rank > 0 && rank >= layout->rank && rank > oh_rank_of(pass, data))
        return false;
    for (int32_t axis = -rank; axis < 0; axis++) {
        oh_dim size = oh_type_dim(pass, type, axis);
        if (size.number == 1)
            continue;
        oh_dim channels = layout->channels ? oh_number(layout->channels) : oh_dim_of(pass, data, axis);
        if ((layout->axis && layout->axis != axis) || !oh_same_dim(size, channels))
            return false;
        layout->axis = axis;
    }
    return true;
}

static bool read_arithmetic(Chain *chain, Layout *layout, oh_node node, oh_value data)
{
    oh_pass *pass = chain->pass;
    bool is_reversed = oh_input(pass, node, 0) != data, is_division = oh_is_op(pass, node, "Div");
    bool is_product = is_division || oh_is_op(pass, node, "Mul"), is_difference = oh_is_op(pass, node, "Sub");
    oh_value constant = oh_input(pass, node, !is_reversed);
    Vector *read = is_product ? &chain->step_scale : &chain->step_shift;
    vector_fill(pass, &chain->step_scale, 1, is_difference && is_reversed ? -1 : 1);
    vector_fill(pass, &chain->step_shift, 1, 0);
    if (oh_element_of(pass, constant) != layout->element || !runs_along_channels(pass, layout, constant, data) ||
        !vector_read(pass, read, constant))
        return false;
    for (double *item = read->items; item < read->items + read->count; item++) {
        if (is_division && *item == 0)
            return false;
        *item = is_division ? 1 / *item : is_difference && !is_reversed ? -*item : *item;
    }
    return shift_is_modest(layout->element, &chain->step_shift);
}

// Before opset 14 it is the further outputs that make the node train.
static bool only_infers(oh_pass *pass, oh_node node)
{
    return oh_output_count(pass, node) == 1 && !oh_has_references(pass, node) &&
           !oh_attribute_int(pass, node, "training_mode", 0) && oh_attribute_int(pass, node, "spatial", 1);
}

static bool read_normalization(Chain *chain, Layout *layout, oh_node node, oh_value data)
{
    oh_pass *pass = chain->pass;
    if (layout->rank < 2 || (layout->axis && layout->axis != 1 - layout->rank) || !only_infers(pass, node))
        return false;
    layout->axis = 1 - layout->rank;
    oh_dim channels = layout->channels ? oh_number(layout->channels) : oh_dim_of(pass, data, 1);
    Vector *operands[] = {&chain->step_scale, &chain->step_shift, &chain->mean, &chain->variance};
    for (int32_t index = 0; index < 4; index++)
        if (!vector_read(pass, operands[index], oh_input(pass, node, index + 1)) ||
            !oh_same_dim(channels, oh_number(operands[index]->count)))
            return false;
    double epsilon = oh_attribute_float(pass, node, "epsilon", 1e-5F);
    for (int64_t channel = 0; channel < channels.number; channel++) {
        double variance = chain->variance.items[channel] + epsilon;
        if (!(variance > 0))
            return false;
        chain->step_scale.items[channel] /= sqrt(variance);
        chain->step_shift.items[channel] -= chain->mean.items[channel] * chain->step_scale.items[channel];
    }
    return true;
}

static void compose(Chain *chain, bool is_in_front)
{
    int64_t count =
        chain->step_scale.count > chain->step_shift.count ? chain->step_scale.count : chain->step_shift.count;
    vector_widen(chain->pass, &chain->scale, chain->step_scale.count);
    vector_widen(chain->pass, &chain->shift, count > chain->scale.count ? count : chain->scale.count);
    for (int64_t channel = 0; channel < chain->shift.count; channel++) {
        double *shift = &chain->shift.items[channel], added = vector_at(&chain->step_shift, channel);
        *shift = is_in_front ? added * vector_at(&chain->scale, channel) + *shift
                             : *shift * vector_at(&chain->step_scale, channel) + added;
    }
    for (int64_t channel = 0; channel < chain->scale.count; channel++)
        chain->scale.items[channel] *= vector_at(&chain->step_scale, channel);
}

// Takes a node into the chain, at either end, if it is a step.
static bool extend(Chain *chain, oh_node node, bool is_in_front)
{
    oh_pass *pass = chain->pass;
    oh_value data = data_of(pass, node);
    if (!data || value_is_annotated(pass, data) || value_is_annotated(pass, oh_output(pass, node, 0)))
        return false;
    Layout layout = chain->layout;
    if (oh_is_op(pass, node, "Neg")) {
        vector_fill(pass, &chain->step_scale, 1, -1);
        vector_fill(pass, &chain->step_shift, 1, 0);
    } else if (oh_is_op(pass, node, "BatchNormalization")) {
        if (!read_normalization(chain, &layout, node, data))
            return false;
    } else if (!read_arithmetic(chain, &layout, node, data)) {
        return false;
    }
    double so_far = vector_smallest(&chain->scale), next = vector_smallest(&chain->step_scale);
    if (so_far > 0 && next > 0 && so_far * next < DBL_MIN)
        return false;
    compose(chain, is_in_front);
    chain->has_normalization |= oh_is_op(pass, node, "BatchNormalization");
    for (int32_t index = 0; index < oh_input_count(pass, node); index++) {
        oh_value input = oh_input(pass, node, index);
        if (input != data && oh_use_count(pass, input) == 1)
            chain->freed += oh_tensor_size(pass, oh_constant(pass, input));
    }
    chain->layout = layout;
    chain->length++;
    *(is_in_front ? &chain->source : &chain->result) = is_in_front ? data : oh_output(pass, node, 0);
    return true;
}

static void begin(Chain *chain, oh_value value, Layout layout)
{
    chain->layout = layout;
    chain->source = chain->result = value;
    chain->length = 0;
    chain->freed = 0;
    chain->has_normalization = false;
    vector_fill(chain->pass, &chain->scale, 1, 1);
    vector_fill(chain->pass, &chain->shift, 1, 0);
}

static void extend_forwards(Chain *chain)
{
    for (;;) {
        oh_node next = value_private_reader(chain->pass, chain->result);
        if (data_of(chain->pass, next) != chain->result || !extend(chain, next, false))
            return;
    }
}

void chain_after(Chain *chain, oh_value source, Layout layout)
{
    begin(chain, source, layout);
    extend_forwards(chain);
}

void chain_before(Chain *chain, oh_value result, Layout layout)
{
    begin(chain, result, layout);
    while (value_private_reader(chain->pass, chain->source) &&
           extend(chain, oh_producer(chain->pass, chain->source), true))
        continue;
}

void chain_from(Chain *chain, oh_node first)
{
    oh_pass *pass = chain->pass;
    oh_value source = data_of(pass, first);
    chain->length = 0;
    if (!source || !data_of(pass, value_private_reader(pass, oh_output(pass, first, 0))))
        return;
    Layout layout = {.element = oh_element_of(pass, source), .rank = oh_rank_of(pass, source)};
    if (!layout.element) // as in a function
        layout.element = oh_element_of(pass, oh_output(pass, first, 0));
    begin(chain, source, layout);
    if (element_is_floating(layout.element) && extend(chain, first, false))
        extend_forwards(chain);
}

oh_value chain_apply(const Chain *chain, oh_node near, const char *op_type, oh_value value, const Vector *vector)
{
    oh_pass *pass = chain->pass;
    int32_t rank = vector->count > 1 ? -chain->layout.axis : 0;
    int64_t *sizes = oh_alloc(pass, (uint64_t)rank * sizeof *sizes);
    for (int32_t axis = 0; axis < rank; axis++)
        sizes[axis] = axis ? 1 : vector->count;
    oh_value constant = vector_constant(pass, vector, near, chain->layout.element, rank, sizes);
    return oh_compute(pass, near, op_type, value, constant, NULL);
}

void chain_replace(const Chain *chain, oh_value replacement)
{
    oh_pass *pass = chain->pass;
    oh_buffer constants = {0};
    oh_node step = oh_producer(pass, chain->result);
    for (int32_t left = chain->length; left > 0; left--) {
        oh_value data = data_of(pass, step);
        for (int32_t index = 0; index < oh_input_count(pass, step); index++)
            if (oh_input(pass, step, index) != data)
                oh_push(pass, &constants, oh_input(pass, step, index));
        oh_erase(pass, step);
        step = oh_producer(pass, data);
    }
    oh_set_output(pass, oh_producer(pass, replacement), 0, chain->result);
    oh_erase_unneeded(pass, &constants);
}
