// A whole back end, as an accelerator's vendor would ship it. The pass cuts out the parts that the chip takes, hands
// each to the compiler as an ONNX model, and leaves one node in its place:
//
//     Y... = com.acme.Program<file, offset, rows_from, columns>(X...)
//
// The program is at `offset` in `file`, beside the model. Output i has the shape of input rows_from[i], with columns[i]
// in place of the last dimension. On the way, a part is a com.acme.Part, which has its nodes as a subgraph.
#define OH_ABI_LEVEL 2
#include <onnxhost/plugin.h>

#include "compiler.h"

#include <stdbool.h>

#define PART "Part"
#define FUNCTION_DOMAIN "com.acme.parts"

enum {
    ACME_VERSION = 1,
    MOST_BYTES = 2000 * 1000 * 1000, // of weights, which leaves room for the graph within protobuf's 2 GiB
};

static bool makes(oh_pass *pass, const char *form)
{
    return strcmp(oh_param_string(pass, "make"), form) == 0;
}

// Finding the parts

static uint64_t weight_bytes(oh_pass *pass, oh_node node)
{
    uint64_t total = 0;
    for (int32_t index = 0; index < oh_input_count(pass, node); index++) {
        oh_tensor weight = oh_constant(pass, oh_input(pass, node, index));
        total += weight ? oh_tensor_size(pass, weight) : 0;
    }
    return total;
}

static bool is_rows(oh_pass *pass, oh_value value)
{
    return !oh_constant(pass, value) && oh_element_of(pass, value) == OH_FLOAT && oh_dim_of(pass, value, -1).number > 0;
}

// Whether the chip can add `other` to `x`, or multiply by it: as many rows, or one constant row or number.
static bool fits(oh_pass *pass, oh_value x, oh_value other)
{
    oh_tensor weight = oh_constant(pass, other);
    if (!is_rows(pass, x))
        return false;
    if (!weight)
        return oh_same_shape(pass, oh_type_of(pass, x), oh_type_of(pass, other));
    int64_t count = (int64_t)(oh_tensor_size(pass, weight) / sizeof(float));
    return oh_rank_of(pass, weight) <= oh_rank_of(pass, x) &&
           (count == 1 || (count == oh_dim_of(pass, x, -1).number && count == oh_dim_of(pass, weight, -1).number));
}

static int32_t chip_takes(oh_pass *pass, oh_node node, void *most_bytes)
{
    Code code = CODE_MATMUL;
    while (code < CODE_COUNT && !oh_is_op(pass, node, acme_operators[code]))
        code++;
    if (code == CODE_COUNT)
        return false;
    oh_value a = oh_input(pass, node, 0), b = oh_input(pass, node, 1);
    bool has_operands = code == CODE_MATMUL ? is_rows(pass, a) && oh_rank_of(pass, oh_constant(pass, b)) == 2
                        : code < CODE_RELU  ? fits(pass, a, b) || fits(pass, b, a)
                                            : is_rows(pass, a);
    if (oh_node_opset(pass, node) < 7)
        oh_skipped(pass, node, "its opset broadcasts in the old way");
    else if (!has_operands || !is_rows(pass, oh_output(pass, node, 0)))
        oh_skipped(pass, node, "the chip cannot take its operands' types or shapes");
    else if (weight_bytes(pass, node) > *(const uint64_t *)most_bytes)
        oh_skipped(pass, node, "its weight is larger than max_bytes");
    else
        return true;
    return false;
}

// Where the longest tail of some nodes starts whose weights fit the chip.
static int32_t start_of_tail(oh_pass *pass, const oh_node *nodes, int32_t count, uint64_t most_bytes)
{
    uint64_t bytes = 0;
    while (count && (bytes += weight_bytes(pass, nodes[count - 1])) <= most_bytes)
        count--;
    return count;
}

// Pushes the new nodes, the last first.
static void outline_parts(oh_pass *pass, oh_graph graph, oh_buffer *made)
{
    bool as_function = makes(pass, "function");
    const char *domain = as_function ? FUNCTION_DOMAIN : ACME_DOMAIN;
    uint64_t most_bytes = (uint64_t)oh_param_int(pass, "max_bytes");
    oh_part *parts = NULL;
    int32_t count = oh_find_parts(pass, graph, chip_takes, &most_bytes, &parts);
    if (count && !oh_import(pass, graph, domain, ACME_VERSION))
        oh_fail(pass, "the model imports another version of %s", domain);
    while (count--) {
        const oh_node *nodes = parts[count].nodes;
        for (int32_t end = parts[count].count, start = 0; end && !oh_failed(pass); end = start) {
            start = start_of_tail(pass, nodes, end, most_bytes);
            oh_node part = oh_outline(pass, end - start, nodes + start, domain, PART, as_function ? NULL : "body");
            oh_push(pass, made, part);
        }
    }
}

// Compiling them

static oh_graph body_of(oh_pass *pass, oh_node part)
{
    const oh_graph *body = oh_attribute_items(pass, part, "body", OH_ATTRIBUTE_GRAPH, NULL);
    return body ? *body : NULL;
}

// The context is where the weight starts in the source, which is the encoded part.
static int32_t load_weight(const oh_request *request)
{
    oh_region region = request->region;
    region.first += *(const uint64_t *)request->context;
    const void *bytes = oh_pull(request, 0, region);
    if (bytes)
        memcpy(request->out, bytes, request->out_size);
    return 0;
}

// Stores a program, and tells the node where. The weights are read only when the model is written.
static void store_program(oh_pass *pass, oh_node node, const Compiled *compiled, oh_tensor model, const char *suffix)
{
    oh_buffer code = {0};
    oh_append(pass, &code, &compiled->header, sizeof(Header));
    oh_append(pass, &code, compiled->steps, compiled->header.step_count * sizeof(Step));
    oh_append(pass, &code, compiled->outputs, compiled->header.output_count * sizeof(uint32_t));
    int64_t size = (int64_t)code.size;
    uint64_t offset = 0;
    const char *file = oh_append_side_file(pass, suffix, oh_make_tensor(pass, OH_UINT8, 1, &size, code.data), &offset);
    oh_set_string(pass, node, "file", file);
    oh_set_int(pass, node, "offset", (int64_t)offset);
    for (size_t index = 0; index < compiled->weight_count; index++) {
        const Weight *weight = &compiled->weights[index];
        oh_producer_info producer = {sizeof producer, load_weight, &weight->offset,   sizeof weight->offset,
                                     &model,          1,           .traits = OH_PULLS};
        size = (int64_t)weight->size;
        oh_append_side_file(pass, suffix, oh_produce_tensor(pass, OH_UINT8, 1, &size, &producer), NULL);
    }
}

static void become_program(oh_pass *pass, oh_node node, const Compiled *compiled)
{
    int32_t count = oh_output_count(pass, node);
    int64_t *columns = oh_alloc(pass, (uint64_t)count * sizeof *columns);
    for (int32_t index = 0; index < count; index++)
        columns[index] = oh_dim_of(pass, oh_output(pass, node, index), -1).number;
    oh_set_ints(pass, node, "columns", count, columns);
    oh_set_ints(pass, node, "rows_from", count, compiled->rows_from);
    oh_buffer operands = {0};
    oh_push_operands(pass, &operands, node);
    oh_remove_attribute(pass, node, "body");
    oh_set_operator(pass, node, ACME_DOMAIN, ACME_PROGRAM, NULL);
    oh_erase_unneeded(pass, &operands); // the weights, unless the rest of the model reads them too
}

static void give_back(oh_pass *pass, oh_node part)
{
    const char *obstacle = body_of(pass, part) ? oh_inline_graph(pass, part, body_of(pass, part)) : "it has no body";
    if (obstacle)
        oh_problem(pass, part, "%s", obstacle);
}

static void compile_part(oh_pass *pass, oh_node part, const char *suffix)
{
    oh_bytes bytes = {NULL, 0};
    oh_tensor model = oh_encode_graph(pass, body_of(pass, part), &bytes);
    Compiled compiled = acme_compile(bytes.data, bytes.size);
    if (*compiled.error) {
        oh_say_text(pass, OH_SKIPPED, part, compiled.error);
        give_back(pass, part);
    } else {
        oh_applied(pass, part, "compiled for the chip");
        become_program(pass, part, &compiled);
        store_program(pass, part, &compiled, model, suffix);
    }
    acme_free(&compiled);
}

// The pass

static bool is_part(oh_pass *pass, oh_node node)
{
    return oh_is_operator(pass, node, ACME_DOMAIN "." PART);
}

// A model that is rewritten in place still needs the file of the programs that it has.
static const char *unused_suffix(oh_pass *pass)
{
    int32_t count = 0;
    OH_FOR_EACH_NODE (pass, node, NULL)
        count += oh_is_operator(pass, node, ACME_DOMAIN "." ACME_PROGRAM);
    return count ? oh_format(pass, ".%d.acme", count) : ".acme";
}

static void run(oh_pass *pass)
{
    // Other passes may have edited an earlier run's parts, so those are found anew.
    OH_FOR_EACH_NODE (pass, node, NULL)
        if (is_part(pass, node) && (makes(pass, "program") || makes(pass, "nothing")))
            give_back(pass, node);
    oh_buffer parts = {0};
    // A function may be called with any shapes, and the chip needs to know them.
    OH_FOR_EACH_GRAPH (pass, graph)
        if (!makes(pass, "nothing") && !oh_function_of(pass, graph) && !is_part(pass, oh_owner(pass, graph)))
            outline_parts(pass, graph, &parts);
    const char *suffix = unused_suffix(pass);
    while (parts.size && !oh_failed(pass)) {
        if (makes(pass, "program"))
            compile_part(pass, oh_pop(&parts), suffix);
        else
            oh_applied(pass, oh_pop(&parts), "cut out for the chip");
    }
}

static void check(oh_pass *pass)
{
    if (!makes(pass, "program") && !makes(pass, "subgraph") && !makes(pass, "function") && !makes(pass, "nothing"))
        oh_fail(pass, "make must be program, subgraph, function or nothing, not '%s'", oh_param_string(pass, "make"));
    if (oh_param_int(pass, "max_bytes") < 0 || oh_param_int(pass, "max_bytes") > MOST_BYTES)
        oh_fail(pass, "max_bytes must be from 0 to %d", MOST_BYTES);
}

// Shape rules

static void infer_part(oh_pass *pass, oh_node node)
{
    if (body_of(pass, node))
        oh_infer_subgraph(pass, body_of(pass, node));
    else
        oh_contradiction(pass, "it has no body");
}

static void infer_program(oh_pass *pass, oh_node node)
{
    int32_t count = 0, column_count = 0;
    const int64_t *rows_from = oh_attribute_ints(pass, node, "rows_from", &count);
    const int64_t *columns = oh_attribute_ints(pass, node, "columns", &column_count);
    if (count != oh_output_count(pass, node) || count != column_count) {
        oh_contradiction(pass, "it needs rows_from and columns for each output");
        return;
    }
    for (int32_t index = 0; index < count; index++) {
        bool is_input = rows_from[index] >= 0 && rows_from[index] < oh_input_count(pass, node);
        oh_value x = is_input ? oh_input(pass, node, (int32_t)rows_from[index]) : NULL;
        int32_t rank = oh_rank_of(pass, x);
        oh_dim *dims = rank > 0 ? oh_alloc(pass, (uint64_t)rank * sizeof *dims) : NULL;
        for (int32_t axis = 0; axis < rank; axis++)
            dims[axis] = axis == rank - 1 ? oh_number(columns[index]) : oh_dim_of(pass, x, axis);
        oh_infer_output(pass, index, oh_tensor_type(pass, OH_FLOAT, rank, dims));
    }
}

static const oh_param_info params[] = {
    {.name = "make",
     .type = OH_PARAM_STRING,
     .fallback = "\"program\"",
     .help = "What a part becomes: a program, or uncompiled a subgraph or a function; nothing undoes subgraphs"},
    {.name = "max_bytes", .type = OH_PARAM_INT, .fallback = "1610612736", .help = "The most weights in one part"},
};

static const oh_pass_info passes[] = {{
    .name = "acme_partition",
    .summary = "Compile the parts that Acme's chip takes",
    .version = "1.0",
    .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET,
    .params = OH_LIST(params),
    .check = check,
    .run = run,
}};

static const oh_operator_info operators[] = {
    {ACME_DOMAIN, PART, ACME_VERSION, 0, INT32_MAX, 1, INT32_MAX, infer_part},
    {ACME_DOMAIN, ACME_PROGRAM, ACME_VERSION, 1, INT32_MAX, 1, INT32_MAX, infer_program},
};

OH_LIBRARY(.passes = OH_LIST(passes), .operators = OH_LIST(operators))
