// A new constant, in the form that its graph allows.
#include "ir/edit.h"
#include "ir/naming.h"
#include "ir/version.h"

static void define_by_node(Value *value, const Tensor *tensor)
{
    Model *model = value->graph->model;
    bool is_sparse = tensor->storage == STORAGE_SPARSE;
    const Tensor **items = ARENA_NEW(&model->arena, const Tensor *);
    *items = tensor;
    Node *node = node_new(value->graph, value->graph->first, NULL, name_of(model, "Constant"), 0, 1);
    naming_derive(node, NULL);
    node_set_attribute(node, &(Attribute){.name = name_of(model, is_sparse ? "sparse_value" : "value"),
                                          .kind = is_sparse ? ATTRIBUTE_SPARSE_TENSOR : ATTRIBUTE_TENSOR,
                                          .count = 1,
                                          .tensors = items});
    node_set_output(node, 0, value);
}

void graph_add_constant(Value *value, const Tensor *tensor)
{
    Graph *graph = value->graph;
    model_require_ir_version(graph->model, IR_UNLISTED_INITIALIZERS);
    model_require_ir_version(graph->model, ir_version_for_tensor(tensor));
    // ONNX types a sparse initializer as a sparse tensor, which few operators take; a Constant's output is dense.
    if (graph->function || (tensor->storage == STORAGE_SPARSE && graph_opset(graph, NULL) >= 11))
        define_by_node(value, tensor);
    else
        graph_add_initializer(value, tensor);
}
