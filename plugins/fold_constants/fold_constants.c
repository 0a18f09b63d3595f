// Replaces nodes by constants: those whose small results shape inference knows, such as the Shape, Gather and Concat
// before a Reshape, and those whose inputs are constant, through the evaluator. Before both, an If whose condition is
// known gives way to its branch.
//
// What costs no room is folded at once. The nodes that would make the model larger wait, and are then folded all or
// none, by class of size. Folding as many as fit would leave more for a second run to fold.
#include "branches.h"
#include "growth.h"

#include "lib/annotations.h"
#include "lib/kernels/kernels.h"
#include "lib/worklist.h"

#include <inttypes.h>

enum {
    SMALL_BYTES = OH_LARGEST_SHARED_CONSTANT, // of a result that is stored at once, and shared with equal ones
};

typedef struct Folder {
    oh_pass *pass;
    uint64_t most_growth, spent[GROWTH_CLASSES];
    oh_buffer scratch, waiting;
    Worklist work;
    bool is_walking; // in the nodes' order, so that a result's readers are yet to come
} Folder;

// Equal small constants in a graph are one value, so many nodes cost the room of one.
static oh_value constant_for(oh_pass *pass, oh_graph graph, oh_tensor tensor)
{
    oh_type type = oh_type_of(pass, tensor);
    int32_t element = oh_type_element(pass, type), rank = oh_type_rank(pass, type);
    uint64_t size = oh_tensor_size(pass, tensor);
    int64_t sizes[8] = {0};
    unsigned char bytes[SMALL_BYTES];
    if (rank > 8 || element == OH_STRING || size > sizeof bytes)
        return oh_add_constant(pass, graph, tensor, NULL);
    for (int32_t axis = 0; axis < rank; axis++)
        sizes[axis] = oh_type_dim(pass, type, axis).number;
    oh_read_tensor(pass, tensor, 0, size, bytes);
    return oh_shared_constant(pass, graph, element, rank, sizes, bytes, size);
}

static void replace_value(Folder *folder, oh_value result, oh_value constant)
{
    if (!folder->is_walking)
        worklist_add_readers(&folder->work, result);
    oh_replace_uses(folder->pass, result, constant);
}

// An output of a graph needs a node to make it, so there an Identity of a constant is as short as it gets.
static bool carries_output(oh_pass *pass, oh_node node)
{
    return oh_is_op(pass, node, "Identity") && oh_is_graph_output(pass, oh_output(pass, node, 0)) &&
           oh_constant(pass, oh_input(pass, node, 0));
}

// Folding would lead the readers of an annotated result, or of an annotated constant, to a copy.
static bool keeps_annotation(oh_pass *pass, oh_node node)
{
    oh_value source = oh_input(pass, node, 0);
    bool keeps = value_is_annotated(pass, source) && oh_constant(pass, source) && kernels_can_evaluate(pass, node);
    for (int32_t index = 0; index < oh_output_count(pass, node) && !keeps; index++)
        keeps = value_is_annotated(pass, oh_output(pass, node, index));
    return keeps;
}

// A function has no initializers, and a sparse initializer has another type than the Constant's dense output.
static void lift_constant(oh_pass *pass, oh_graph graph, oh_node node)
{
    oh_value result = oh_output(pass, node, 0);
    oh_tensor tensor = oh_constant(pass, result);
    if (!tensor || oh_function_of(pass, graph) || oh_is_graph_output(pass, result) || !oh_use_count(pass, result) ||
        oh_sparse_parts(pass, tensor, NULL, NULL))
        return;
    oh_applied(pass, node, "made an initializer");
    oh_replace_uses(pass, result, oh_add_constant(pass, graph, tensor, NULL));
    oh_erase(pass, node);
}

// Erases a node whose needed results inference knows. That includes a dead node, which as a reader would keep a weight
// from being folded.
static bool fold_known(Folder *folder, oh_node node)
{
    oh_pass *pass = folder->pass;
    oh_buffer *scratch = &folder->scratch;
    int32_t count = oh_output_count(pass, node), needed = 0;
    for (int32_t index = 0; index < count; index++) {
        oh_value result = oh_output(pass, node, index);
        if (!oh_is_needed(pass, result))
            continue;
        oh_tensor tensor = oh_evaluated(pass, result);
        if (!tensor || (!needed && keeps_annotation(pass, node))) {
            scratch->size = 0;
            return false;
        }
        oh_push(pass, scratch, result);
        oh_push(pass, scratch, tensor);
        needed++;
    }
    while (scratch->size) {
        oh_tensor tensor = oh_pop(scratch);
        replace_value(folder, oh_pop(scratch), constant_for(pass, oh_graph_of(pass, node), tensor));
    }
    if (needed)
        oh_applied(pass, node, "replaced by its known result");
    else if (oh_is_understood(pass, node))
        oh_applied(pass, node, "removed, as nothing reads it");
    else
        return false;
    oh_erase_with_operands(pass, node, scratch);
    return true;
}

// How a node shows its first input: 'R' under another shape, 'T' as a transposed matrix, '=' as it is; else 0.
static char view_of(oh_pass *pass, oh_node node)
{
    if (oh_is_op(pass, node, "Identity"))
        return '=';
    if (!node || !kernels_can_evaluate(pass, node))
        return 0;
    oh_type from = oh_type_of(pass, oh_input(pass, node, 0)), to = oh_type_of(pass, oh_output(pass, node, 0));
    if (oh_is_op(pass, node, "Transpose")) {
        int32_t count = 0;
        const int64_t *order = oh_attribute_ints(pass, node, "perm", &count);
        return (char)(oh_type_rank(pass, to) != 2 ? 0 : count == 2 && order[0] == 0 ? '=' : 'T');
    }
    if (!oh_is_op(pass, node, "Reshape") && !oh_is_op(pass, node, "Squeeze") && !oh_is_op(pass, node, "Unsqueeze") &&
        !oh_is_op(pass, node, "Flatten"))
        return 0;
    return oh_same_shape(pass, from, to) ? '=' : 'R';
}

// Whether every reader of a weight takes the same view of it as `node`, so that the view can take its place. A weight
// whose readers differ is tagged, and not asked about again.
static bool readers_agree(oh_pass *pass, oh_node node)
{
    char view = view_of(pass, node);
    oh_value weight = oh_input(pass, node, 0);
    if (!view || oh_tag(pass, weight) || oh_is_graph_output(pass, weight))
        return false;
    oh_type type = oh_type_of(pass, oh_output(pass, node, 0));
    OH_FOR_EACH_USE (pass, weight, use) {
        if (use->index != 0 || view_of(pass, use->node) != view || keeps_annotation(pass, use->node) ||
            !oh_same_shape(pass, type, oh_type_of(pass, oh_output(pass, use->node, 0)))) {
            oh_set_tag(pass, weight, weight);
            return false;
        }
    }
    return true;
}

static const oh_tensor *evaluate(oh_pass *pass, oh_node node)
{
    const char *why = NULL;
    const oh_tensor *results = kernels_evaluate(pass, node, &why);
    if (!results && why)
        oh_skipped(pass, node, "%s", why);
    return results;
}

static void replace_node(Folder *folder, oh_node node, const oh_tensor *results)
{
    oh_pass *pass = folder->pass;
    oh_applied(pass, node, "folded into a constant");
    for (int32_t index = 0, count = oh_output_count(pass, node); index < count; index++)
        if (oh_is_needed(pass, oh_output(pass, node, index)))
            replace_value(folder, oh_output(pass, node, index),
                          constant_for(pass, oh_graph_of(pass, node), results[index]));
    oh_erase_with_operands(pass, node, &folder->scratch);
}

static void replace_view(Folder *folder, oh_node node, oh_value constant)
{
    oh_applied(folder->pass, node, "folded into its constant");
    replace_value(folder, oh_output(folder->pass, node, 0), constant);
    oh_erase_with_operands(folder->pass, node, &folder->scratch);
}

static void fold_equal_views(Folder *folder, oh_node node)
{
    oh_pass *pass = folder->pass;
    oh_value weight = oh_input(pass, node, 0);
    const oh_tensor *results = evaluate(pass, node);
    if (!results)
        return;
    oh_value folded = oh_add_constant(pass, oh_graph_of(pass, weight), results[0], NULL);
    OH_FOR_EACH_USE (pass, weight, use)
        if (oh_is_alive(pass, use->node))
            replace_view(folder, use->node, folded);
}

// Only evaluating a node such as NonZero tells its size, and only a small one is evaluated.
static uint64_t growth_by(oh_pass *pass, oh_node node)
{
    uint64_t size = kernels_result_size(pass, node);
    if (size == UINT64_MAX) {
        const char *why = NULL;
        const oh_tensor *results = kernels_evaluate(pass, node, &why);
        size = results ? oh_tensor_size(pass, results[0]) : 0;
    }
    return size <= SMALL_BYTES && view_of(pass, node) ? 0 : growth_of(pass, node, size);
}

static void fold(Folder *folder, oh_node node)
{
    const oh_tensor *results = evaluate(folder->pass, node);
    if (results)
        replace_node(folder, node, results);
}

static void visit(Folder *folder, oh_node node)
{
    oh_pass *pass = folder->pass;
    if (oh_is_op(pass, node, "Constant")) {
        lift_constant(pass, oh_graph_of(pass, node), node);
        return;
    }
    oh_value source = oh_input(pass, node, 0);
    if (oh_constant(pass, source) && view_of(pass, node) == '=' && oh_is_needed(pass, oh_output(pass, node, 0))) {
        if (!carries_output(pass, node) && !keeps_annotation(pass, node))
            replace_view(folder, node, source);
        return;
    }
    if (fold_known(folder, node) || !kernels_can_evaluate(pass, node) || keeps_annotation(pass, node))
        return;
    if (!growth_by(pass, node))
        fold(folder, node);
    else if (!oh_tag(pass, node)) {
        oh_set_tag(pass, node, node);
        oh_push(pass, &folder->waiting, node);
    }
}

// Since a node began to wait, its weight's other readers may have gone. Returns whether it was dealt with.
static bool fold_if_free(Folder *folder, oh_node node)
{
    oh_pass *pass = folder->pass;
    if (!oh_is_alive(pass, node))
        return true;
    if (!growth_by(pass, node))
        fold(folder, node);
    else if (readers_agree(pass, node))
        fold_equal_views(folder, node);
    else
        return false;
    return true;
}

static void fold_class(Folder *folder, const oh_buffer *nodes, int32_t class, uint64_t growth)
{
    oh_pass *pass = folder->pass;
    bool is_allowed = growth_allow(pass, folder->spent, class, growth);
    for (size_t index = 0; index < nodes->size / sizeof(oh_node); index++) {
        oh_node node = ((const oh_node *)nodes->data)[index];
        if (!is_allowed)
            oh_skipped(pass, node, "with the others of its size it would add more to the model than 1 MiB or 2%%");
        else if (oh_is_alive(pass, node))
            fold(folder, node);
    }
}

static void fold_waiting(Folder *folder)
{
    oh_pass *pass = folder->pass;
    oh_buffer waiting = folder->waiting, classes[GROWTH_CLASSES] = {0};
    uint64_t totals[GROWTH_CLASSES] = {0};
    folder->waiting = (oh_buffer){0};
    for (size_t index = 0; index < waiting.size / sizeof(oh_node); index++) {
        oh_node node = ((const oh_node *)waiting.data)[index];
        if (fold_if_free(folder, node))
            continue;
        uint64_t growth = growth_by(pass, node);
        if (growth <= folder->most_growth) {
            oh_push(pass, &classes[growth_class(growth)], node);
            totals[growth_class(growth)] += growth;
        } else if (view_of(pass, node)) {
            oh_skipped(pass, node, "its weight has other readers, so folding it would store the weight twice");
        } else {
            oh_skipped(pass, node, "it would add %" PRIu64 " bytes, which is more than max_growth", growth);
        }
    }
    for (int32_t class = 0; class < GROWTH_CLASSES; class ++)
        if (totals[class])
            fold_class(folder, &classes[class], class, totals[class]);
}

static void run(oh_pass *pass)
{
    Folder folder = {.pass = pass, .most_growth = (uint64_t)oh_param_int(pass, "max_growth"), .work.pass = pass};
    oh_bytes kept = oh_kept(pass);
    if (kept.size)
        memcpy(folder.spent, kept.data, sizeof folder.spent);
    branches_fold(pass, &folder.scratch);
    folder.is_walking = true;
    OH_FOR_EACH_CHANGED_NODE (pass, node, 0)
        if (oh_opset(pass, oh_graph_of(pass, node), "")) // else no Constant or Identity could carry a result
            visit(&folder, node);
    folder.is_walking = false;
    while (folder.waiting.size && !oh_failed(pass)) {
        fold_waiting(&folder);
        for (oh_node node = NULL; (node = worklist_next(&folder.work));)
            visit(&folder, node);
    }
    oh_keep(pass, folder.spent, sizeof folder.spent);
}

static void check(oh_pass *pass)
{
    if (oh_param_int(pass, "max_growth") < 0)
        oh_fail(pass, "max_growth must be 0 or more");
}

static const oh_param_info params[] = {
    {"max_growth", OH_PARAM_INT, "262144", .help = "how many bytes larger than what it replaces one result may be"},
};

static const oh_order_info order[] = {
    {.kind = OH_AFTER, .pass = "set_shapes", .reason = "which fixes the shapes that it folds"},
};

OH_PLUGIN(.name = "fold_constants", .summary = "Replace known shapes, and operators on constants, by constants",
          .version = "1.1", .effects = OH_REWRITES_NODES, .params = OH_LIST(params), .order = OH_LIST(order),
          .check = check, .run = run)
