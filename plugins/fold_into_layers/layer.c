#include "layer.h"

#include "lib/annotations.h"
#include "lib/numbers.h"

#include <math.h>

static bool is_unpadded(oh_pass *pass, oh_node conv)
{
    int32_t count = 0;
    const int64_t *pads = oh_attribute_ints(pass, conv, "pads", &count);
    for (int32_t index = 0; index < count; index++)
        if (pads[index])
            return false;
    const char *mode = oh_attribute_string(pass, conv, "auto_pad", "NOTSET");
    return strcmp(mode, "NOTSET") == 0 || strcmp(mode, "VALID") == 0;
}

static bool describe_convolution(oh_pass *pass, Layer *layer, int32_t rank)
{
    bool is_transposed = oh_is_op(pass, layer->node, "ConvTranspose");
    layer->groups = oh_attribute_int(pass, layer->node, "group", 1);
    layer->in.layout.rank = layer->out.layout.rank = rank;
    layer->in.layout.axis = layer->out.layout.axis = 1 - rank;
    layer->in.is_first_axis = is_transposed;
    layer->takes_bias = true;
    layer->sees_only_input = !is_transposed && is_unpadded(pass, layer->node);
    return rank > 2 && layer->groups > 0 && layer->rows % layer->groups == 0;
}

static bool describe_product(oh_pass *pass, Layer *layer, int32_t rank)
{
    oh_node node = layer->node;
    bool is_gemm = oh_is_op(pass, node, "Gemm");
    int32_t data_rank = is_gemm && oh_node_opset(pass, node) < 29 ? 2 : oh_rank_of(pass, oh_input(pass, node, 0));
    layer->in.layout.rank = layer->out.layout.rank = data_rank;
    layer->in.layout.axis = oh_attribute_int(pass, node, "transA", 0) ? -2 : -1;
    layer->out.layout.axis = -1;
    layer->in.is_first_axis = !oh_attribute_int(pass, node, "transB", 0);
    layer->takes_bias = layer->sees_only_input = is_gemm;
    layer->alpha = oh_attribute_float(pass, node, "alpha", 1);
    layer->beta = oh_attribute_float(pass, node, "beta", 1);
    return rank == 2 && (!is_gemm || data_rank == 2) && isfinite(layer->alpha) && isfinite(layer->beta);
}

bool layer_find(oh_pass *pass, oh_node node, Layer *layer)
{
    oh_value value = oh_input(pass, node, 1);
    oh_tensor weight = oh_constant(pass, value);
    if (!weight)
        return false;
    bool is_product = oh_is_op(pass, node, "Gemm") || oh_is_op(pass, node, "MatMul");
    if (!is_product && !oh_is_op(pass, node, "Conv") && !oh_is_op(pass, node, "ConvTranspose"))
        return false;
    int32_t element = oh_element_of(pass, weight), rank = oh_rank_of(pass, weight);
    if (!element_is_floating(element) || !oh_tensor_size(pass, weight) || oh_sparse_parts(pass, weight, NULL, NULL) ||
        value_is_annotated(pass, value) || oh_has_references(pass, node) || oh_node_opset(pass, node) < 7)
        return false;
    *layer = (Layer){.node = node, .weight = weight, .groups = 1, .alpha = 1, .beta = 1};
    layer->rows = oh_dim_of(pass, weight, 0).number;
    layer->columns = oh_dim_of(pass, weight, 1).number;
    layer->in.layout.element = layer->out.layout.element = element;
    if (!(is_product ? describe_product(pass, layer, rank) : describe_convolution(pass, layer, rank)))
        return false;
    layer->out.is_first_axis = !layer->in.is_first_axis;
    // The input's count is left to its tensors: a step in front may have broadcast them to it.
    layer->out.layout.channels = layer->out.is_first_axis ? layer->rows : layer->columns * layer->groups;
    return layer->out.layout.channels <= MOST_CHANNELS;
}

bool layer_read_bias(oh_pass *pass, const Layer *layer, Vector *bias)
{
    oh_value value = oh_input(pass, layer->node, 2);
    vector_fill(pass, bias, 1, 0);
    if (!value)
        return true;
    if (!vector_read(pass, bias, value))
        return false;
    for (int64_t channel = 0; channel < bias->count; channel++)
        bias->items[channel] *= layer->beta;
    return bias->count == 1 || (bias->count == layer->out.layout.channels &&
                                bias->count == oh_dim_of(pass, oh_constant(pass, value), -1).number);
}

static int64_t channel_at(const Layer *layer, const Side *side, int64_t row, int64_t column)
{
    return side->is_first_axis ? row : row / (layer->rows / layer->groups) * layer->columns + column;
}

double layer_survey(oh_pass *pass, const Layer *layer, const Vector *shift, Vector *sums)
{
    unsigned char block[16384];
    int32_t element = layer->in.layout.element;
    uint64_t width = element_size(element), count = oh_tensor_size(pass, layer->weight) / width;
    uint64_t taps = count / (uint64_t)(layer->rows * layer->columns), step = sizeof block / width;
    double largest = 0;
    for (uint64_t first = 0; first < count && !oh_failed(pass); first += step) {
        uint64_t length = count - first < step ? count - first : step;
        oh_read_tensor(pass, layer->weight, first * width, length * width, block);
        for (uint64_t index = 0; index < length; index++) {
            double number = number_load(element, block, index);
            if (!(fabs(number) <= largest))
                largest = isnan(number) ? INFINITY : fabs(number);
            if (!shift)
                continue;
            int64_t place = (int64_t)((first + index) / taps), row = place / layer->columns;
            int64_t column = place % layer->columns;
            sums->items[channel_at(layer, &layer->out, row, column)] +=
                layer->alpha * number * vector_at(shift, channel_at(layer, &layer->in, row, column));
        }
    }
    return largest;
}

bool layer_can_scale(const Layer *layer, const Side *side)
{
    return side->is_first_axis || layer->groups == 1 || layer->rows * layer->columns <= MOST_CHANNELS;
}

void layer_scale(oh_pass *pass, const Layer *layer, const Side *side, const Vector *scale, Vector *scratch)
{
    int32_t rank = oh_rank_of(pass, layer->weight);
    int64_t *sizes = oh_alloc(pass, (uint64_t)rank * sizeof *sizes);
    for (int32_t axis = 0; axis < rank; axis++)
        sizes[axis] = 1;
    if (scale->count > 1) {
        sizes[0] = side->is_first_axis || layer->groups > 1 ? layer->rows : 1;
        sizes[1] = side->is_first_axis ? 1 : layer->columns;
    }
    vector_fill(pass, scratch, sizes[0] * sizes[1], 0);
    for (int64_t place = 0; place < scratch->count; place++)
        scratch->items[place] = vector_at(scale, channel_at(layer, side, place / sizes[1], place % sizes[1]));
    oh_node node = layer->node;
    oh_value factor = vector_constant(pass, scratch, node, side->layout.element, rank, sizes);
    oh_set_input(pass, node, 1, oh_compute(pass, node, "Mul", oh_input(pass, node, 1), factor, NULL));
}
