// A layer is linear, so it can take in the chains on both of its sides:
//
//     layer(x, w, b) * k + s  =  layer(x, w * k, b * k + s)
//     layer(x * k + s, w, b)  =  layer(x, w * k, b + the sums of w * s)
//
// The second fails at a padded border, which is not shifted. There one Add stays: layer(x + s / k, w * k, b). Likewise
// one stays behind a MatMul, which has no bias. Each side adds one Mul of constants and removes at least one node, so
// the graph is no larger even if that Mul is never folded.
#include "folder.h"
#include "layer.h"
#include "view.h"

#include "lib/numbers.h"
#include "lib/values.h"

#include <math.h>

enum {
    LARGEST_COPY = 256 << 10,   // bytes; the most that fold_constants lets one result grow by default
    LARGEST_SURVEYED = 1 << 20, // bytes; a larger weight is read only if a factor is extreme or the type is narrow
};

typedef struct Fold {
    Folder *folder;
    Layer layer;
    bool has_bias;  // folder->bias holds it
    double largest; // a bound on the stored weight's magnitudes, or -1 before it is read
    double factor;  // the largest by which the weight has been scaled
    bool took_steps;
} Fold;

static bool weight_fits(Fold *fold, const Side *side, const Vector *scale)
{
    oh_pass *pass = fold->folder->pass;
    int32_t element = side->layout.element;
    double most = vector_largest(scale) * fold->factor, least = vector_smallest(scale) * fold->factor;
    // An output channel that fades away matters only where the type is narrow, but an input may be as large as its
    // factor is small.
    if (side == &fold->layer.out && element != OH_FLOAT16)
        least = most;
    if (!magnitude_fits(element, vector_largest(scale)) || !magnitude_fits(element, least / fold->factor))
        return false;
    if (element != OH_FLOAT16 && oh_tensor_size(pass, fold->layer.weight) > LARGEST_SURVEYED && most < 0x1p20 &&
        least > 0x1p-20)
        return true;
    if (fold->largest < 0)
        fold->largest = layer_survey(pass, &fold->layer, NULL, NULL);
    // There is a margin for the factor's rounding, and for the smaller weights to keep most of their digits.
    return magnitude_fits(element, fold->largest * most * 1.01) && magnitude_fits(element, fold->largest * least / 4);
}

// The bytes that scaling the weight adds to the model.
static int64_t copy_size(const Fold *fold)
{
    oh_pass *pass = fold->folder->pass;
    oh_value weight = oh_input(pass, fold->layer.node, 1);
    return oh_use_count(pass, weight) > 1 ? (int64_t)oh_tensor_size(pass, fold->layer.weight) : 0;
}

// Why the weight cannot take the chain's scale, or NULL.
static const char *scale_obstacle(Fold *fold, const Side *side)
{
    const Vector *scale = &fold->folder->chain.scale;
    if (vector_is_all(scale, 1))
        return NULL;
    if (copy_size(fold) > LARGEST_COPY || copy_size(fold) > fold->folder->allowance.copies)
        return "its weight has other readers, and a copy would take too much room";
    if (scale->count > 1 && !layer_can_scale(&fold->layer, side))
        return "its groups would need too many factors";
    return weight_fits(fold, side, scale) ? NULL : "its scaled weight could overflow or lose digits";
}

// Why `new_bias` cannot be the bias, or NULL.
static const char *bias_obstacle(Fold *fold)
{
    Folder *folder = fold->folder;
    oh_value old = oh_input(folder->pass, fold->layer.node, 2);
    if (!isfinite(number_round(fold->layer.out.layout.element, vector_largest(&folder->new_bias))))
        return "its bias would overflow";
    bool is_replaced = old && oh_use_count(folder->pass, old) == 1;
    if (!vector_is_all(&folder->new_bias, 0) &&
        !folder_affords(folder, folder->new_bias.count - (is_replaced ? folder->bias.count : 0)))
        return "a bias would take too much room";
    return NULL;
}

static void take_scale(Fold *fold, const Side *side)
{
    Folder *folder = fold->folder;
    if (vector_is_all(&folder->chain.scale, 1))
        return;
    folder->allowance.copies -= copy_size(fold);
    fold->factor *= fmax(vector_largest(&folder->chain.scale), 0x1p-200);
    layer_scale(folder->pass, &fold->layer, side, &folder->chain.scale, &folder->scratch);
}

static bool bias_is_optional(oh_pass *pass, oh_node node)
{
    return !oh_is_op(pass, node, "Gemm") || oh_node_opset(pass, node) >= 11;
}

// matmul_gemm gives each Gemm a single zero for its C, which a second run of its pipeline must not take away.
static bool has_placeholder_bias(oh_pass *pass, oh_node node)
{
    oh_tensor bias = oh_constant(pass, oh_input(pass, node, 2));
    return bias && oh_is_op(pass, node, "Gemm") &&
           oh_tensor_size(pass, bias) == element_size(oh_element_of(pass, bias));
}

static void set_bias(oh_pass *pass, oh_node node, oh_value bias)
{
    oh_value old = oh_input(pass, node, 2);
    if (old || bias)
        oh_set_input(pass, node, 2, bias);
    oh_remove_attribute(pass, node, "beta");
    oh_erase_unused_constant(pass, old);
}

static void take_bias(Fold *fold)
{
    Folder *folder = fold->folder;
    oh_node node = fold->layer.node;
    Vector bias = folder->new_bias;
    folder->new_bias = folder->bias;
    folder->bias = bias;
    bool is_idle = vector_is_all(&bias, 0) && bias_is_optional(folder->pass, node);
    int32_t element = fold->layer.out.layout.element;
    set_bias(folder->pass, node, is_idle ? NULL : vector_constant(folder->pass, &bias, node, element, 1, &bias.count));
}

// Starts `new_bias` as the bias, with a number for each channel.
static Vector *copy_bias(Fold *fold)
{
    Folder *folder = fold->folder;
    vector_fill(folder->pass, &folder->new_bias, fold->layer.out.layout.channels, 0);
    for (int64_t channel = 0; channel < folder->new_bias.count; channel++)
        folder->new_bias.items[channel] = vector_at(&folder->bias, channel);
    return &folder->new_bias;
}

static bool has_input_from(oh_pass *pass, oh_node node, const char *op_type, const char *inner)
{
    for (int32_t index = 0; node && index < 2; index++) {
        oh_node maker = oh_made_by(pass, oh_input(pass, node, index), op_type);
        if (maker && (!inner || has_input_from(pass, maker, inner, NULL)))
            return true;
    }
    return false;
}

// Whether the steps behind a value finish a GELU or a normalization, which back ends fuse only while it is whole.
static bool is_unfinished_pattern(oh_pass *pass, oh_value value)
{
    oh_node cast = oh_made_by(pass, value, "Cast");
    value = cast ? oh_input(pass, cast, 0) : value;
    oh_node product = oh_made_by(pass, value, "Mul");
    return has_input_from(pass, oh_made_by(pass, value, "Div"), "Sqrt", NULL) ||
           has_input_from(pass, product, "Add", "Erf") || has_input_from(pass, product, "Add", "Tanh") ||
           has_input_from(pass, product, "Reciprocal", "Sqrt") || has_input_from(pass, product, "Div", "Sqrt");
}

// Turns x * k + s into (x + s / k) * k. False if that does not fit.
static bool shift_before_scaling(Chain *chain)
{
    for (int64_t channel = 0; channel < chain->shift.count; channel++) {
        if (vector_at(&chain->scale, channel) == 0)
            return false;
        chain->shift.items[channel] /= vector_at(&chain->scale, channel);
    }
    return chain_fits(chain) && magnitude_fits(chain->layout.element, vector_smallest(&chain->shift));
}

// The bias would have to cancel a part of the sums, which takes digits that a narrow type lacks.
static bool bias_can_take_shift(const Fold *fold)
{
    const Chain *chain = &fold->folder->chain;
    return fold->layer.sees_only_input && fold->has_bias && !element_is_half(chain->layout.element) &&
           shift_is_modest(chain->layout.element, &chain->shift);
}

// The node that reads the chain before a layer: the layer, or a rectifier between the two, which a positive scale
// passes.
static oh_node find_chain_before(oh_pass *pass, const Layer *layer, Chain *chain)
{
    oh_value input = oh_input(pass, layer->node, 0);
    oh_node reader = oh_producer(pass, input);
    bool rectifies = oh_is_op(pass, reader, "Relu") || oh_is_op(pass, reader, "LeakyRelu");
    if (!rectifies || value_private_reader(pass, input) != layer->node)
        reader = layer->node;
    chain_before(chain, oh_input(pass, reader, 0), layer->in.layout);
    for (int64_t channel = 0; reader != layer->node && channel < chain->scale.count; channel++)
        if (!(chain->scale.items[channel] > 0))
            return NULL;
    int64_t channels = layer->in.is_first_axis ? layer->rows : layer->columns * layer->groups;
    return chain->length && (chain->shift.count == 1 || chain->shift.count == channels) ? reader : NULL;
}

static const char *absorb_before(Fold *fold)
{
    Folder *folder = fold->folder;
    oh_pass *pass = folder->pass;
    Chain *chain = &folder->chain;
    const Layer *layer = &fold->layer;
    oh_node reader = find_chain_before(pass, layer, chain);
    if (!reader)
        return NULL;
    if (is_unfinished_pattern(pass, chain->source))
        return "the nodes before it finish a GELU or a normalization, which back ends fuse";
    bool shifts = !vector_is_all(&chain->shift, 0);
    bool keeps_add = shifts && (reader != layer->node || !bias_can_take_shift(fold));
    if (keeps_add &&
        (chain->length == 1 || !shift_before_scaling(chain) || !folder_affords(folder, chain->shift.count)))
        return "it cannot take the shift before it";
    const char *obstacle = scale_obstacle(fold, &layer->in);
    if (!obstacle && shifts && !keeps_add) {
        fold->largest = layer_survey(pass, layer, &chain->shift, copy_bias(fold));
        obstacle = bias_obstacle(fold);
    }
    if (obstacle)
        return obstacle;
    oh_applied(pass, layer->node, "took in the constant steps before it");
    fold->took_steps = true;
    take_scale(fold, &layer->in);
    if (shifts && !keeps_add)
        take_bias(fold);
    oh_set_input(pass, reader, 0,
                 keeps_add ? chain_apply(chain, reader, "Add", chain->source, &chain->shift) : chain->source);
    if (reader != layer->node) // its result is another now, so the old name must not stay
        oh_set_input(pass, layer->node, 0, oh_new_output(pass, reader, 0));
    oh_push(pass, &folder->unneeded, chain->result);
    oh_erase_unneeded(pass, &folder->unneeded);
    return NULL;
}

// Returns the view that lies between the layer and the chain, if there is one.
static oh_node find_chain_after(oh_pass *pass, const Layer *layer, Chain *chain)
{
    oh_value output = oh_output(pass, layer->node, 0);
    oh_node view = value_private_reader(pass, output);
    Layout layout = layer->out.layout;
    if (view_follow_axis(pass, view, output, &layout.axis)) {
        output = oh_output(pass, view, 0);
        layout.rank = oh_rank_of(pass, output);
    } else {
        view = NULL;
    }
    chain_after(chain, output, layout);
    return view;
}

static const char *absorb_after(Fold *fold)
{
    Folder *folder = fold->folder;
    oh_pass *pass = folder->pass;
    Chain *chain = &folder->chain;
    const Layer *layer = &fold->layer;
    oh_node view = find_chain_after(pass, layer, chain);
    bool keeps_add = !layer->takes_bias && !vector_is_all(&chain->shift, 0);
    if (chain->length <= keeps_add)
        return NULL;
    if (layer->takes_bias && !fold->has_bias)
        return "its bias is not a constant with a finite number for each channel";
    if (keeps_add && (!chain_fits(chain) || !folder_affords(folder, chain->shift.count)))
        return "the shift behind it would lose digits or take too much room";
    const char *obstacle = scale_obstacle(fold, &layer->out);
    if (!obstacle && layer->takes_bias) {
        Vector *bias = copy_bias(fold);
        for (int64_t channel = 0; channel < bias->count; channel++)
            bias->items[channel] =
                bias->items[channel] * vector_at(&chain->scale, channel) + vector_at(&chain->shift, channel);
        obstacle = bias_obstacle(fold);
    }
    if (obstacle)
        return obstacle;
    oh_applied(pass, layer->node, "took in the constant steps behind it");
    fold->took_steps = true;
    take_scale(fold, &layer->out);
    if (layer->takes_bias)
        take_bias(fold);
    if (view)
        oh_set_input(pass, view, 0, oh_new_output(pass, layer->node, 0));
    chain_replace(chain,
                  keeps_add ? chain_apply(chain, layer->node, "Add", chain->source, &chain->shift) : chain->source);
    return NULL;
}

bool fold_around_layer(Folder *folder, oh_node node)
{
    oh_pass *pass = folder->pass;
    Fold fold = {.folder = folder, .largest = -1, .factor = 1};
    if (!layer_find(pass, node, &fold.layer))
        return false;
    fold.has_bias = fold.layer.takes_bias && layer_read_bias(pass, &fold.layer, &folder->bias);
    if (fold.has_bias && oh_input(pass, node, 2) && vector_is_all(&folder->bias, 0) && bias_is_optional(pass, node) &&
        !has_placeholder_bias(pass, node)) {
        oh_applied(pass, node, "lost its bias of zeros");
        set_bias(pass, node, NULL);
    }
    const char *obstacle = absorb_before(&fold);
    if (obstacle)
        oh_skipped(pass, node, "%s", obstacle);
    obstacle = absorb_after(&fold);
    if (obstacle)
        oh_skipped(pass, node, "%s", obstacle);
    return fold.took_steps;
}
