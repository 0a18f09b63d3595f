// A function whose calls all give it a weight gains inputs for that weight's parts, and each call gives its own.
#include "packed.h"

#include "lib/annotations.h"

#include <onnxhost/transpose.h>

// What is known of a value, and of its transposition.
typedef struct Known {
    Weight weight[2];
    bool is_known[2];
    bool is_quantized;
} Known;

enum {
    MOST_VIEWS = 16
};

static Known *known_of(oh_pass *pass, oh_value value)
{
    if (!oh_tag(pass, value))
        oh_set_tag(pass, value, oh_alloc(pass, sizeof(Known)));
    return oh_tag(pass, value);
}

// The value that some Identity and Transpose nodes of a matrix read.
static oh_value look_through_views(oh_pass *pass, oh_value value, bool *is_transposed)
{
    for (int32_t step = 0; step < MOST_VIEWS; step++) {
        oh_node node = oh_producer(pass, value);
        if (oh_is_op(pass, node, "Transpose") && !oh_has_references(pass, node)) {
            int32_t count = 0;
            const int64_t *order = oh_attribute_ints(pass, node, "perm", &count);
            if (count ? count != 2 : oh_rank_of(pass, value) > 2 || oh_rank_of(pass, value) == 1)
                break;
            *is_transposed ^= !count || order[0] == 1;
        } else if (!oh_is_op(pass, node, "Identity")) {
            break;
        }
        value = oh_input(pass, node, 0);
    }
    return value;
}

// A function's tag lists its calls.
static const oh_buffer *calls_of(oh_pass *pass, oh_graph function)
{
    static const oh_buffer none;
    if (!oh_tag(pass, oh_main_graph(pass))) {
        oh_set_tag(pass, oh_main_graph(pass), pass);
        OH_FOR_EACH_NODE (pass, node, NULL) {
            oh_graph callee = oh_callee(pass, node);
            if (callee && !oh_tag(pass, callee))
                oh_set_tag(pass, callee, oh_alloc(pass, sizeof(oh_buffer)));
            if (callee)
                oh_push(pass, oh_tag(pass, callee), node);
        }
    }
    return oh_tag(pass, function) ? oh_tag(pass, function) : &none;
}

#define FOR_EACH_CALL(pass, function, call)                                                                            \
    for (const oh_node *call = calls_of(pass, function)->data,                                                         \
                       *end = call ? call + calls_of(pass, function)->size / sizeof(oh_node) : NULL;                   \
         call != end; call++)

// A value's place among its function's inputs; -1 if it is none of them.
static int32_t parameter_index(oh_pass *pass, oh_value value)
{
    oh_graph graph = oh_graph_of(pass, value);
    if (!oh_is_graph_input(pass, value) || oh_function_of(pass, graph) != graph)
        return -1;
    int32_t index = 0;
    while (oh_graph_input(pass, graph, index) != value && !oh_failed(pass))
        index++;
    return index;
}

static Weight weight_of_tensor(oh_pass *pass, oh_value value, oh_tensor tensor, bool is_transposed)
{
    oh_type type = oh_type_of(pass, tensor);
    int32_t rank = oh_type_rank(pass, type), element = oh_type_element(pass, type);
    if (rank < 2 || (is_transposed && rank > 2))
        return (Weight){0};
    Weight weight = {rank, element, oh_type_dim(pass, type, is_transposed ? -1 : -2).number,
                     oh_type_dim(pass, type, is_transposed ? -2 : -1).number, NULL};
    if (element != OH_FLOAT && element != OH_FLOAT16 && element != OH_BFLOAT16)
        weight.obstacle = "its weight '%s' is not float, float16 or bfloat16";
    else if (oh_dim_product(pass, type, 0, rank - 2).number != 1 || !weight.rows || !weight.columns)
        weight.obstacle = "its weight '%s' is empty, or a stack of matrices";
    else if (!oh_constant(pass, value))
        weight.obstacle = "its weight '%s' is an input that a caller may override";
    else if (oh_sparse_parts(pass, tensor, NULL, NULL))
        weight.obstacle = "its weight '%s' is sparse";
    else if (value_is_annotated(pass, value))
        weight.obstacle = "its weight '%s' has a quantization annotation, or is trained";
    if (weight.obstacle)
        return weight;
    // A block's range must be finite too.
    Extent extent = weights_extent(pass, tensor);
    if (!extent.is_finite || extent.most - extent.least > 0x1p127F)
        weight.obstacle = "its weight '%s' has an infinity or a NaN, or numbers that are nearly infinite";
    return weight;
}

static Weight weight_of_parameter(Quantizer *quantizer, oh_graph function, int32_t index, bool is_transposed)
{
    oh_pass *pass = quantizer->pass;
    Weight all = {0};
    FOR_EACH_CALL (pass, function, call) {
        Weight own = weight_behind(quantizer, *call, index, is_transposed);
        if (!own.rank || own.obstacle)
            return own;
        if (names_get(quantizer->excluded, oh_name(pass, *call)))
            own.obstacle = "its weight '%s' comes from a call that exclude_nodes selected";
        else if (all.rank && (own.rank != all.rank || own.element != all.element || own.rows != all.rows ||
                              own.columns != all.columns))
            own.obstacle = "its weight '%s' differs in shape or type from call to call; run inline_functions first";
        all = own;
        if (all.obstacle)
            return all;
    }
    const char *domain = oh_domain(pass, function);
    if (oh_has_hidden_nodes(pass) ||
        oh_has_operator(pass, domain, oh_name(pass, function), oh_opset(pass, oh_main_graph(pass), domain)))
        all.obstacle = "its weight '%s' is an input of a function whose inputs cannot change";
    return all;
}

// onnxruntime 1.32 fails to load a DequantizeLinear before a MatMul if its inputs are an outer graph's.
static oh_graph home_of_parts(const Quantizer *quantizer, oh_node reader, oh_value weight)
{
    return oh_graph_of(quantizer->pass, quantizer->how.is_standard ? (oh_object)reader : weight);
}

// The recursion follows calls, which the host lets nest only so deep.
Weight weight_behind(Quantizer *quantizer, oh_node reader, int32_t input, bool is_transposed)
{
    oh_pass *pass = quantizer->pass;
    oh_value value = look_through_views(pass, oh_input(pass, reader, input), &is_transposed);
    if (!value)
        return (Weight){0};
    Known *known = known_of(pass, value);
    if (!known->is_known[is_transposed]) {
        oh_tensor tensor = oh_constant(pass, value) ? oh_constant(pass, value) : oh_initializer(pass, value);
        int32_t index = parameter_index(pass, value);
        known->is_known[is_transposed] = true;
        if (tensor)
            known->weight[is_transposed] = weight_of_tensor(pass, value, tensor, is_transposed);
        else if (index >= 0)
            known->weight[is_transposed] =
                weight_of_parameter(quantizer, oh_graph_of(pass, value), index, is_transposed);
    }
    Weight weight = known->weight[is_transposed];
    if (!weight.obstacle && !oh_constant(pass, value) &&
        home_of_parts(quantizer, reader, value) != oh_graph_of(pass, value))
        weight.obstacle = "its weight '%s' is an input of a function that a subgraph reads; run inline_functions first";
    return weight;
}

// The names are onnxruntime's.
static const char *part_name(const Quantizer *quantizer, oh_value value, QuantizedPart part)
{
    oh_pass *pass = quantizer->pass;
    const char *suffix = part == PART_CODES    ? oh_format(pass, "Q%d", quantizer->how.bits)
                         : part == PART_SCALES ? "scales"
                                               : "zero_points";
    return oh_format(pass, "%s_%s%s", oh_name(pass, value), quantizer->how.is_standard ? "DQ_" : "", suffix);
}

const oh_value *weight_parts(Quantizer *quantizer, oh_node reader, int32_t input, bool is_transposed)
{
    oh_pass *pass = quantizer->pass;
    oh_push(pass, &quantizer->unneeded, oh_input(pass, reader, input));
    oh_value value = look_through_views(pass, oh_input(pass, reader, input), &is_transposed);
    oh_graph graph = home_of_parts(quantizer, reader, value);
    uintptr_t key[] = {(uintptr_t)value, (uintptr_t)graph, is_transposed};
    oh_value *parts = (oh_value *)oh_recall(pass, key, sizeof key);
    if (parts)
        return parts;
    parts = (oh_value *)oh_alloc(pass, (PART_ZERO_POINTS + 1) * sizeof *parts);
    oh_remember(pass, key, sizeof key, (void *)parts);
    Known *known = known_of(pass, value);
    oh_tensor matrix = oh_constant(pass, value);
    int32_t index = parameter_index(pass, value);
    if (matrix) {
        Weight weight = known->weight[is_transposed];
        matrix = is_transposed ? oh_transpose_tensor(pass, matrix)
                               : oh_reshape_tensor(pass, matrix, 2, (int64_t[]){weight.rows, weight.columns});
    }
    if (matrix && !known->is_quantized)
        oh_append_text(pass, &quantizer->quantized, ", ", oh_json_string(pass, oh_name(pass, value)));
    known->is_quantized = true;
    for (QuantizedPart part = PART_CODES; part <= (quantizer->how.is_symmetric ? PART_SCALES : PART_ZERO_POINTS);
         part++) {
        const char *name = part_name(quantizer, value, part);
        if (matrix) {
            parts[part] = oh_add_constant(pass, graph, weights_quantized(pass, matrix, quantizer->how, part), name);
            continue;
        }
        int32_t place = oh_graph_input_count(pass, graph);
        parts[part] = oh_add_graph_input(pass, graph, name, NULL);
        FOR_EACH_CALL (pass, graph, call)
            oh_set_input(pass, *call, place, weight_parts(quantizer, *call, index, is_transposed)[part]);
    }
    return parts;
}

// Drops the inputs that were quantized and are no longer read, and closes the gaps in each call.
static void sweep_parameters(Quantizer *quantizer, oh_graph function)
{
    oh_pass *pass = quantizer->pass;
    int32_t count = oh_graph_input_count(pass, function), left = count;
    bool *is_dropped = oh_alloc(pass, (uint64_t)count);
    for (int32_t index = count; index--;) {
        oh_value input = oh_graph_input(pass, function, index);
        const Known *known = oh_tag(pass, input);
        is_dropped[index] = known && known->is_quantized && !oh_is_needed(pass, input);
        if (is_dropped[index]) {
            oh_remove_graph_input(pass, function, index);
            left--;
        }
    }
    if (left == count)
        return;
    FOR_EACH_CALL (pass, function, call) {
        for (int32_t index = 0, place = 0; index < count; index++) {
            oh_value argument = oh_input(pass, *call, index);
            oh_set_input(pass, *call, index, NULL);
            if (is_dropped[index])
                oh_push(pass, &quantizer->unneeded, argument);
            else
                oh_set_input(pass, *call, place++, argument);
        }
    }
}

// Each round frees the weights of one level of calls.
void weights_sweep(Quantizer *quantizer)
{
    oh_pass *pass = quantizer->pass;
    while (quantizer->unneeded.size && !oh_failed(pass)) {
        oh_erase_unneeded(pass, &quantizer->unneeded);
        OH_FOR_EACH_GRAPH (pass, graph)
            if (oh_function_of(pass, graph) == graph)
                sweep_parameters(quantizer, graph);
    }
}
