// Replaces nodes by constants where that takes no arithmetic of our own and little room. There are two kinds:
//
// - Small results that shape inference has evaluated, such as the Shape, Gather and Concat before a Reshape.
// - Views: a constant's own elements under another shape, or transposed. A large one is folded only if it takes the
//   place of the weight, and its bytes are not touched until the model is written.
//
// Before both, an If whose condition is known gives way to its branch.
#include "branches.h"

#include "lib/annotations.h"

#include <onnxhost/transpose.h>

enum {
    SMALL_BYTES = 2048,      // the most that a node may add to the model
    MOST_TRANSPOSITIONS = 4, // of one weight, each of which the writer must hold to make the next
};

typedef enum View {
    VIEW_NONE,
    VIEW_SAME,
    VIEW_RESHAPED,
    VIEW_TRANSPOSED,
} View;

// What is known of a large constant, as its tag.
typedef struct Weight {
    const char *obstacle;   // why its views cannot be folded, once that is found
    oh_tensor untransposed; // the tensor that it is the transposition of, or NULL
    int32_t transpositions; // how many lie between it and stored bytes
} Weight;

static View transpose_view(oh_pass *pass, oh_node node)
{
    if (oh_has_references(pass, node) || oh_rank_of(pass, oh_input(pass, node, 0)) != 2)
        return VIEW_NONE;
    oh_attribute perm = oh_get_attribute(pass, node, "perm");
    if (!perm.name)
        return VIEW_TRANSPOSED;
    if (perm.kind != OH_ATTRIBUTE_INTS || perm.count != 2)
        return VIEW_NONE;
    const int64_t *axes = perm.items;
    return axes[0] == 1 && axes[1] == 0 ? VIEW_TRANSPOSED : axes[0] == 0 && axes[1] == 1 ? VIEW_SAME : VIEW_NONE;
}

// How a node shows its first input. The shape of a reshaped view must be static.
static View view_of(oh_pass *pass, oh_node node)
{
    if (!node || !oh_output(pass, node, 0))
        return VIEW_NONE;
    if (oh_is_op(pass, node, "Identity"))
        return VIEW_SAME;
    if (oh_is_op(pass, node, "Transpose"))
        return transpose_view(pass, node);
    if (!oh_is_op(pass, node, "Reshape") && !oh_is_op(pass, node, "Squeeze") && !oh_is_op(pass, node, "Unsqueeze") &&
        !oh_is_op(pass, node, "Flatten"))
        return VIEW_NONE;
    oh_type from = oh_type_of(pass, oh_input(pass, node, 0)), to = oh_type_of(pass, oh_output(pass, node, 0));
    if (!oh_is_static(pass, to) || !oh_same_dim(oh_dim_product(pass, from, 0, oh_type_rank(pass, from)),
                                                oh_dim_product(pass, to, 0, oh_type_rank(pass, to))))
        return VIEW_NONE;
    return oh_same_shape(pass, from, to) ? VIEW_SAME : VIEW_RESHAPED;
}

static int64_t *sizes_of(oh_pass *pass, oh_type type, int64_t *sizes)
{
    for (int32_t axis = 0; axis < oh_type_rank(pass, type); axis++)
        sizes[axis] = oh_type_dim(pass, type, axis).number;
    return sizes;
}

// What a view makes of a tensor. NULL where that would turn sparse data dense, or split bytes.
static oh_tensor apply_view(oh_pass *pass, oh_node node, View view, oh_tensor tensor)
{
    if (oh_sparse_parts(pass, tensor, NULL, NULL) || oh_element_of(pass, tensor) == OH_STRING)
        return NULL;
    if (view == VIEW_TRANSPOSED)
        return oh_transpose_tensor(pass, tensor);
    oh_type type = oh_type_of(pass, oh_output(pass, node, 0));
    int32_t rank = oh_type_rank(pass, type);
    return oh_reshape_tensor(pass, tensor, rank,
                             sizes_of(pass, type, oh_alloc(pass, (uint64_t)rank * sizeof(int64_t))));
}

// A constant with a small tensor's contents. Equal ones in a graph are one value, so many nodes cost the room of one.
static oh_value small_constant(oh_pass *pass, oh_graph graph, oh_tensor tensor)
{
    oh_type type = oh_type_of(pass, tensor);
    int32_t element = oh_type_element(pass, type), rank = oh_type_rank(pass, type);
    uint64_t size = oh_tensor_size(pass, tensor);
    int64_t sizes[8] = {0};
    unsigned char bytes[SMALL_BYTES];
    if (rank > 8 || element == OH_STRING || size > sizeof bytes)
        return oh_add_constant(pass, graph, tensor, NULL);
    oh_read_tensor(pass, tensor, 0, size, bytes);
    return oh_shared_constant(pass, graph, element, rank, sizes_of(pass, type, sizes), bytes, size);
}

static void replace(oh_pass *pass, oh_node node, oh_value constant, oh_buffer *scratch)
{
    oh_replace_uses(pass, oh_output(pass, node, 0), constant);
    oh_erase_with_operands(pass, node, scratch);
}

// An output of a graph needs a node to make it, so there an Identity of a constant is as short as it gets.
static int32_t carries_output(oh_pass *pass, oh_node node)
{
    return oh_is_op(pass, node, "Identity") && oh_is_graph_output(pass, oh_output(pass, node, 0));
}

// Folding would lead the readers of an annotated result, or of a view of an annotated constant, to a copy.
static int32_t keeps_annotation(oh_pass *pass, oh_node node)
{
    oh_value source = oh_input(pass, node, 0);
    int32_t keeps = value_is_annotated(pass, source) && oh_constant(pass, source) && view_of(pass, node) != VIEW_NONE;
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

// Erases a node whose needed results are all known. That includes a dead node, which as a reader would keep a weight
// from being folded.
static void fold_evaluated(oh_pass *pass, oh_graph graph, oh_node node, oh_buffer *scratch)
{
    int32_t count = oh_output_count(pass, node), needed = 0;
    for (int32_t index = 0; index < count; index++) {
        oh_value result = oh_output(pass, node, index);
        if (!oh_is_needed(pass, result))
            continue;
        oh_tensor tensor = oh_evaluated(pass, result);
        if (!tensor || (!needed && keeps_annotation(pass, node))) {
            scratch->size = 0;
            return;
        }
        oh_push(pass, scratch, result);
        oh_push(pass, scratch, tensor);
        needed++;
    }
    while (scratch->size) {
        oh_tensor tensor = (oh_tensor)oh_pop(scratch);
        oh_replace_uses(pass, (oh_value)oh_pop(scratch), small_constant(pass, graph, tensor));
    }
    if (needed)
        oh_applied(pass, node, "replaced by its known result");
    else if (oh_is_understood(pass, node))
        oh_applied(pass, node, "removed, as nothing reads it");
    else
        return;
    oh_erase_with_operands(pass, node, scratch);
}

// Folds a view that costs little or no room, and returns whether it did.
static int32_t fold_cheap_view(oh_pass *pass, oh_graph graph, oh_node node, View view, oh_buffer *scratch)
{
    oh_value source = oh_input(pass, node, 0), result = source;
    if (view != VIEW_SAME) {
        oh_tensor tensor = oh_constant(pass, source);
        tensor = oh_tensor_size(pass, tensor) <= SMALL_BYTES ? apply_view(pass, node, view, tensor) : NULL;
        if (!tensor)
            return 0;
        result = small_constant(pass, graph, tensor);
    }
    oh_applied(pass, node, "folded into its constant");
    replace(pass, node, result, scratch);
    return 1;
}

static Weight *weight_of(oh_pass *pass, oh_value value)
{
    Weight *weight = oh_tag(pass, value);
    if (!weight) {
        weight = oh_alloc(pass, sizeof *weight);
        oh_set_tag(pass, value, weight);
    }
    return weight;
}

// Whether every reader of a weight takes the same view of it as `node`, so that the view can take its place.
static int32_t readers_agree(oh_pass *pass, oh_node node, View view, oh_value source)
{
    oh_type type = oh_type_of(pass, oh_output(pass, node, 0));
    OH_FOR_EACH_USE (pass, source, use)
        if (use->index != 0 || view_of(pass, use->node) != view || keeps_annotation(pass, use->node) ||
            !oh_same_shape(pass, type, oh_type_of(pass, oh_output(pass, use->node, 0))))
            return 0;
    return !oh_is_graph_output(pass, source);
}

// The view of a weight as a new constant, or NULL. Two transpositions in a row cancel.
static oh_value make_view(oh_pass *pass, oh_node node, View view, oh_value source, const Weight *weight)
{
    oh_tensor tensor = oh_constant(pass, source), viewed = NULL;
    Weight made = {.transpositions = weight->transpositions};
    if (view != VIEW_TRANSPOSED) {
        viewed = apply_view(pass, node, view, tensor);
    } else if (weight->untransposed) {
        viewed = weight->untransposed;
        made.transpositions--;
    } else if (weight->transpositions < MOST_TRANSPOSITIONS) {
        viewed = apply_view(pass, node, view, tensor);
        made.untransposed = tensor;
        made.transpositions++;
    }
    if (!viewed)
        return NULL;
    oh_value result = oh_add_constant(pass, oh_graph_of(pass, source), viewed, NULL);
    *weight_of(pass, result) = made;
    return result;
}

// All the readers go at once, so that the view has all of its own readers when its turn comes.
static void fold_large_view(oh_pass *pass, oh_node node, View view, oh_buffer *scratch)
{
    oh_value source = oh_input(pass, node, 0), folded = NULL;
    Weight *weight = weight_of(pass, source);
    if (!weight->obstacle && !readers_agree(pass, node, view, source))
        weight->obstacle = "its weight has other readers, so folding it would store the weight twice";
    if (!weight->obstacle)
        folded = make_view(pass, node, view, source, weight);
    if (!folded) {
        weight->obstacle = weight->obstacle ? weight->obstacle : "its weight cannot be rearranged while it is written";
        oh_skipped(pass, node, "%s", weight->obstacle);
        return;
    }
    OH_FOR_EACH_USE (pass, source, use) {
        if (!oh_is_alive(pass, use->node))
            continue;
        oh_applied(pass, use->node, "folded into its weight");
        replace(pass, use->node, folded, scratch);
    }
}

// The view that a node takes of a constant, if there is any gain in folding it.
static View foldable_view(oh_pass *pass, oh_node node)
{
    if (!oh_constant(pass, oh_input(pass, node, 0)) || !oh_is_needed(pass, oh_output(pass, node, 0)) ||
        carries_output(pass, node))
        return VIEW_NONE;
    View view = view_of(pass, node);
    return view != VIEW_NONE && !keeps_annotation(pass, node) ? view : VIEW_NONE;
}

// Large views come last, when a weight's other readers, such as a Shape or an Identity, are gone.
static void fold_large_views(oh_pass *pass, oh_buffer *scratch)
{
    OH_FOR_EACH_NODE (pass, node, NULL) {
        View view = foldable_view(pass, node);
        if (view == VIEW_SAME)
            fold_cheap_view(pass, oh_graph_of(pass, node), node, view, scratch);
        else if (view != VIEW_NONE)
            fold_large_view(pass, node, view, scratch);
    }
}

static void run(oh_pass *pass)
{
    oh_buffer scratch = {0};
    int32_t views_left = 0;
    branches_fold(pass, &scratch);
    OH_FOR_EACH_GRAPH (pass, graph) {
        if (!oh_opset(pass, graph, "")) // there would be no Constant or Identity to carry a result
            continue;
        OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
            View view = foldable_view(pass, node);
            if (view != VIEW_NONE)
                views_left |= !fold_cheap_view(pass, graph, node, view, &scratch);
            else if (oh_is_op(pass, node, "Constant"))
                lift_constant(pass, graph, node);
            else if (!carries_output(pass, node) || !oh_constant(pass, oh_input(pass, node, 0)))
                fold_evaluated(pass, graph, node, &scratch);
        }
    }
    if (views_left)
        fold_large_views(pass, &scratch);
}

static const oh_order_info order[] = {
    {.kind = OH_AFTER, .pass = "set_shapes", .reason = "which fixes the shapes that it folds"},
};

OH_PLUGIN(.name = "fold_constants", .summary = "Replace known shape computations and views of weights by constants",
          .version = "1.0", .effects = OH_REWRITES_NODES, .order = OH_LIST(order), .run = run)
