// A constant gives way to the first equal one of its graph. A large one does so across graphs too, and moves out to the
// main graph or the function's body for that. A small one does not, since onnx's inference reads a subgraph's axes and
// sizes only from the subgraph's own constants.
#include "weights.h"

#include "lib/annotations.h"

enum {
    LARGEST_LOCAL = 1024 // bytes
};

// The constants that equal one tensor.
typedef struct Family {
    oh_value first;
    bool has_several;
} Family;

// onnxruntime's quantizers rewrite these operands to suit one reader, which corrupts them for any other: a Gemm's
// transposed weight is transposed in place, and a bias is quantized with the scale of its first layer.
static bool must_have_one_reader(oh_pass *pass, oh_value value)
{
    OH_FOR_EACH_USE (pass, value, use) {
        bool is_gemm = oh_is_op(pass, use->node, "Gemm");
        if (use->index == 2 && (is_gemm || oh_is_op(pass, use->node, "Conv")))
            return true;
        if (use->index == 1 && is_gemm &&
            (oh_has_references(pass, use->node) || oh_attribute_int(pass, use->node, "transB", 0)))
            return true;
    }
    return false;
}

static oh_graph outermost(oh_pass *pass, oh_graph graph)
{
    oh_graph function = oh_function_of(pass, graph);
    return function ? function : oh_main_graph(pass);
}

static void replace(oh_pass *pass, oh_value value, oh_value by)
{
    oh_replace_uses(pass, value, by);
    oh_erase_unused_constant(pass, value);
}

static void merge(oh_pass *pass, Family *family, oh_value value)
{
    oh_set_tag(pass, value, family);
    if (oh_is_graph_output(pass, value) || must_have_one_reader(pass, value))
        return;
    oh_graph graph = oh_graph_of(pass, value);
    oh_tensor tensor = oh_constant(pass, value);
    oh_graph scope = oh_tensor_size(pass, tensor) > LARGEST_LOCAL ? outermost(pass, graph) : graph;
    const void *key[] = {family, scope};
    oh_value kept = oh_recall(pass, (const void *)key, sizeof key);
    if (!kept) {
        oh_remember(pass, (const void *)key, sizeof key, value);
        return;
    }
    if (oh_graph_of(pass, kept) != graph && oh_graph_of(pass, kept) != scope) {
        oh_value moved = oh_add_constant(pass, scope, tensor, oh_name(pass, kept));
        oh_set_tag(pass, moved, family);
        oh_remember(pass, (const void *)key, sizeof key, moved);
        replace(pass, kept, moved);
        kept = moved;
    }
    oh_applied(pass, NULL, "merged the constant '%s' into the equal '%s'", oh_name(pass, value), oh_name(pass, kept));
    replace(pass, value, kept);
}

static void visit(oh_pass *pass, Contents *contents, oh_value value)
{
    oh_tensor tensor = oh_constant(pass, value);
    if (!tensor || !oh_use_count(pass, value) || oh_tag(pass, value) || value_is_annotated(pass, value))
        return;
    void **note = contents_note(contents, contents_original(contents, tensor));
    Family *family = *note;
    if (!family) {
        *note = family = oh_alloc(pass, sizeof *family);
        family->first = value;
        return;
    }
    if (!family->has_several)
        merge(pass, family, family->first);
    family->has_several = true;
    merge(pass, family, value);
}

void weights_merge(oh_pass *pass, Contents *contents)
{
    OH_FOR_EACH_GRAPH (pass, graph) {
        OH_FOR_EACH_INITIALIZER (pass, graph, value)
            visit(pass, contents, value);
        OH_FOR_EACH_NODE_IN (pass, graph, node, "Constant")
            visit(pass, contents, oh_output(pass, node, 0));
    }
}
