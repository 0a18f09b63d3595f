// Reading a model. Nothing here changes it. An index out of range is no failure: it gives NULL. A name with a NUL byte
// in it ends there.
#ifndef ONNXHOST_GRAPH_H
#define ONNXHOST_GRAPH_H

#include "abi.h"

// The main graph.
// Memory: the handle lasts as long as the model.
// Fails: in `check`.
static inline oh_graph oh_main_graph(oh_pass *pass)
{
    return pass->api->main_graph(pass);
}

// The graph after `previous`, or with NULL the first: the main graph, subgraphs and bodies of functions, each after the
// graph that encloses it, and new ones last. `previous` may be stale. NULL at the end.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle, or in `check`.
static inline oh_graph oh_next_graph(oh_pass *pass, oh_graph previous)
{
    return pass->api->next_graph(pass, previous);
}

// The graph that holds a node or defines a value; for a subgraph the one that encloses it; NULL for the main graph or a
// function.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_graph oh_graph_of(oh_pass *pass, oh_object object)
{
    return pass->api->graph_of(pass, object);
}

// The node that has a subgraph as an attribute; NULL for any other graph.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_node oh_owner(oh_pass *pass, oh_graph graph)
{
    return pass->api->owner(pass, graph);
}

// The body of the model-local function that a graph is, or lies within; else NULL. A function is known by its body.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_graph oh_function_of(oh_pass *pass, oh_graph graph)
{
    return pass->api->function_of(pass, graph);
}

// The model-local function that a node calls, or NULL.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_graph oh_callee(oh_pass *pass, oh_node node)
{
    return pass->api->callee(pass, node);
}

// The version of a domain that a graph's function or model imports, or 0. The default domain is "".
// Fails: on a bad handle or a NULL domain.
static inline int32_t oh_opset(oh_pass *pass, oh_graph graph, const char *domain)
{
    return pass->api->opset(pass, graph, domain);
}

// The domain of one of those imports; NULL past the last.
// Memory: the host owns the string, which lasts as long as the model.
// Fails: on a bad handle.
static inline const char *oh_opset_domain(oh_pass *pass, oh_graph graph, int32_t index)
{
    return pass->api->opset_domain(pass, graph, index);
}

// Whether the host or a loaded plugin has a shape rule for the operator at that version of its domain.
// Fails: on NULL, or in `check`.
static inline int32_t oh_has_operator(oh_pass *pass, const char *domain, const char *op_type, int32_t version)
{
    return pass->api->has_operator(pass, domain, op_type, version);
}

// How many inputs a graph has. Initializers that IR version 3 lists as inputs do not count.
// Fails: on a bad handle.
static inline int32_t oh_graph_input_count(oh_pass *pass, oh_graph graph)
{
    return pass->api->graph_input_count(pass, graph);
}

// One of a graph's inputs; NULL past the last.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_value oh_graph_input(oh_pass *pass, oh_graph graph, int32_t index)
{
    return pass->api->graph_input(pass, graph, index);
}

// How many outputs a graph has.
// Fails: on a bad handle.
static inline int32_t oh_graph_output_count(oh_pass *pass, oh_graph graph)
{
    return pass->api->graph_output_count(pass, graph);
}

// One of a graph's outputs; NULL past the last.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_value oh_graph_output(oh_pass *pass, oh_graph graph, int32_t index)
{
    return pass->api->graph_output(pass, graph, index);
}

// The initializer after `previous`, which may be stale, or with NULL the first. New ones come last. NULL at the end.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle, or if `previous` is no initializer of that graph.
static inline oh_value oh_next_initializer(oh_pass *pass, oh_graph graph, oh_value previous)
{
    return pass->api->next_initializer(pass, graph, previous);
}

// Advances a walk and returns its node; NULL at the end. A walk visits, in order, the nodes that existed when it began
// and still do, so any edit during it is safe. The order is topological, except around nodes that this run made or
// rewired.
// Memory: the walk is yours, and needs no clean-up. The handle lasts as long as the model.
// Fails: if the walk is NULL or its graph is a bad handle, or in `check`.
static inline oh_node oh_next_node(oh_pass *pass, oh_walk *walk)
{
    return pass->api->next_node(pass, walk);
}

// Whether a handle is neither NULL nor stale.
// Fails: only on a pointer that is no handle.
static inline int32_t oh_is_alive(oh_pass *pass, oh_object object)
{
    return pass->api->is_alive(pass, object);
}

// The name of a node, value, graph or function; "" if it has none. Reading it changes nothing.
// Memory: the host owns the string, which lasts as long as the model.
// Fails: on a bad handle.
static inline const char *oh_name(oh_pass *pass, oh_object object)
{
    return pass->api->name(pass, object);
}

// A node's operator.
// Memory: the host owns the string, which lasts as long as the model.
// Fails: on a bad handle.
static inline const char *oh_op_type(oh_pass *pass, oh_node node)
{
    return pass->api->op_type(pass, node);
}

// The domain of a node or a function; "" for the default one, also where the model says "ai.onnx".
// Memory: the host owns the string, which lasts as long as the model.
// Fails: on a bad handle.
static inline const char *oh_domain(oh_pass *pass, oh_object object)
{
    return pass->api->domain(pass, object);
}

// The overload of a node or a function; usually "".
// Memory: the host owns the string, which lasts as long as the model.
// Fails: on a bad handle.
static inline const char *oh_overload(oh_pass *pass, oh_object object)
{
    return pass->api->overload(pass, object);
}

// Whether a node is that operator of the default domain and calls no function. False for NULL.
// A node that the model came with is no operator if it lacks an input or the one output that the operator requires,
// or has an attribute or an opset that the host does not know.
// Fails: on a bad handle or a NULL operator.
static inline int32_t oh_is_op(oh_pass *pass, oh_node node, const char *op_type)
{
    return pass->api->is_op(pass, node, op_type);
}

// The version of its domain that a node is written for. It differs from oh_opset() only while a pass changes the opset.
// Fails: on a bad handle.
static inline int32_t oh_node_opset(oh_pass *pass, oh_node node)
{
    return pass->api->node_opset(pass, node);
}

// How many input slots a node has, counting those left out before the last.
// Fails: on a bad handle.
static inline int32_t oh_input_count(oh_pass *pass, oh_node node)
{
    return pass->api->input_count(pass, node);
}

// A node's input; NULL if it is left out or past the last.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_value oh_input(oh_pass *pass, oh_node node, int32_t index)
{
    return pass->api->input(pass, node, index);
}

// How many output slots a node has.
// Fails: on a bad handle.
static inline int32_t oh_output_count(oh_pass *pass, oh_node node)
{
    return pass->api->output_count(pass, node);
}

// A node's output; NULL if it is left out or past the last.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_value oh_output(oh_pass *pass, oh_node node, int32_t index)
{
    return pass->api->output(pass, node, index);
}

// The name of one of a node's or a function's attributes; NULL past the last.
// Memory: the host owns the string, which lasts as long as the model.
// Fails: on a bad handle.
static inline const char *oh_attribute_name(oh_pass *pass, oh_object object, int32_t index)
{
    return pass->api->attribute_name(pass, object, index);
}

// An attribute of a node, or a function's with its default. Its `name` is NULL if there is none. Check `reference`
// before you trust a missing value.
// Memory: the host owns the items and strings, which last as long as the model, even if the attribute is replaced.
// Fails: on a bad handle or a NULL name.
static inline oh_attribute oh_get_attribute(oh_pass *pass, oh_object object, const char *name)
{
    return pass->api->get_attribute(pass, object, name);
}

// The node that makes a value; NULL for an input, an initializer, a value whose node was erased, or NULL.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle.
static inline oh_node oh_producer(oh_pass *pass, oh_value value)
{
    return pass->api->producer(pass, value);
}

// How often a value is read, from subgraphs and as a graph's output too. O(1).
// Fails: on a bad handle.
static inline int32_t oh_use_count(oh_pass *pass, oh_value value)
{
    return pass->api->use_count(pass, value);
}

// Copies up to `capacity` of a value's uses, in a repeatable order, and returns how many it copied.
// Memory: the array is yours; later edits do not change it.
// Fails: on a bad handle, a negative capacity, or a NULL array that has one.
static inline int32_t oh_get_uses(oh_pass *pass, oh_value value, oh_use *uses, int32_t capacity)
{
    return pass->api->get_uses(pass, value, uses, capacity);
}

// Whether a value is an input of its graph. O(1).
// Fails: on a bad handle.
static inline int32_t oh_is_graph_input(oh_pass *pass, oh_value value)
{
    return pass->api->is_graph_input(pass, value);
}

// Whether a value is an output of a graph, or must likewise keep its name and contents because training information or
// a quantization annotation refers to it. O(1).
// Fails: on a bad handle.
static inline int32_t oh_is_graph_output(oh_pass *pass, oh_value value)
{
    return pass->api->is_graph_output(pass, value);
}

// The main graph's value of that name, or NULL.
// Memory: the handle lasts as long as the model.
// Fails: on NULL, or in `check`.
static inline oh_value oh_find_value(oh_pass *pass, const char *name)
{
    return pass->api->find_value(pass, name);
}

// The earlier pass that erased the main graph's value of that name, or NULL.
// Memory: the host owns the string, which lasts as long as the model.
// Fails: on NULL, or in `check`.
static inline const char *oh_removed_by(oh_pass *pass, const char *name)
{
    return pass->api->removed_by(pass, name);
}

// One of the metadata keys of a node, value, graph or function, or with OH_MODEL of the model; NULL past the last.
// Memory: the host owns the string, which lasts until the callback returns.
// Fails: on a bad handle, or in `check`.
static inline const char *oh_metadata_key(oh_pass *pass, oh_object object, int32_t index)
{
    return pass->api->metadata_key(pass, object, index);
}

// The text under a metadata key, or with OH_DOC_STRING the doc string; NULL if there is none. A value's is that of its
// entry among its graph's inputs, outputs or `value_info`.
// Memory: the host owns the string, which lasts until the callback returns.
// Fails: on a bad handle, or in `check`.
static inline const char *oh_metadata(oh_pass *pass, oh_object object, const char *key)
{
    return pass->api->metadata(pass, object, key);
}

#if OH_ABI_LEVEL >= 2

// The model's IR version, which the host raises when an edit needs that.
// Level: 2.
// Fails: in `check`.
static inline int64_t oh_ir_version(oh_pass *pass)
{
    return pass->api->ir_version(pass);
}

// Whether the model has nodes that no walk reaches: in its training information, or in a graph that is the default of a
// function's attribute. They may call any function and use any import.
// Level: 2.
// Fails: in `check`.
static inline int32_t oh_has_hidden_nodes(oh_pass *pass)
{
    return pass->api->has_hidden_nodes(pass);
}

// oh_next_node() for a pass that goes over the whole model again, in one call or in the rounds of a repeat. The first
// such walk of a run visits every node. A later one may leave out a node unless, since an earlier one began, something
// changed at that node or at most `reach` producers before it: the node itself, what is known of its inputs and
// outputs, or the nodes that read one of those which is no initializer. Each round also comes again to the nodes that
// the last one gave to oh_skipped(). All such walks of a pass must look for the same things.
// Level: 2.
// Memory: the walk is yours, and needs no clean-up. The handle lasts as long as the model.
// Fails: if the walk is NULL or names a graph or an operator, if `reach` is negative, or outside `run`.
static inline oh_node oh_next_changed_node(oh_pass *pass, oh_walk *walk, int32_t reach)
{
    return pass->api->next_changed_node(pass, walk, reach);
}

#endif

#endif
