// Changing a model. An edit also fails outside `run`, and unless the pass declared the effect that it needs. Each costs
// O(1) or O(uses). The host sorts the nodes, makes names unique and checks the result when the pass ends, so the model
// need not be valid in between. It also raises the model's IR version when an edit needs that.
#ifndef ONNXHOST_EDIT_H
#define ONNXHOST_EDIT_H

#include "abi.h"

// A node with new outputs, beside the node `near` and named after it, or at the end of the graph `near`. It is written
// for the version of its domain that the graph imports now. A NULL input is left out.
// Needs: OH_REWRITES_NODES.
// Memory: the host copies the list of inputs. The handle lasts as long as the model.
// Fails: on a bad handle, a negative count or a missing operator; if the domain is not imported; or if an input cannot
// be seen from there.
static inline oh_node oh_add_node(oh_pass *pass, oh_object near, const char *domain, const char *op_type,
                                  int32_t input_count, const oh_value *inputs, int32_t output_count)
{
    return pass->api->add_node(pass, near, domain, op_type, input_count, inputs, output_count);
}

// A constant in a graph: an initializer, or a Constant node inside a function and, from opset 11 on, for a sparse
// tensor. `name` is a suggestion and may be NULL.
// Needs: OH_REWRITES_NODES.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle, or if it takes a Constant node and the default domain is not imported.
static inline oh_value oh_add_constant(oh_pass *pass, oh_graph graph, oh_tensor tensor, const char *name)
{
    return pass->api->add_constant(pass, graph, tensor, name);
}

// Erases a node with its subgraphs, an initializer, or a function; calls of that stay, as an operator that the runtime
// must know. A node's outputs go when the pass ends: those that are still used then must have been given to other nodes
// by oh_set_output().
// Needs: OH_REWRITES_NODES.
// Fails: on a bad handle, a graph that is no function, a value that is no initializer, or an initializer that is used
// or is an input.
static inline void oh_erase(oh_pass *pass, oh_object object)
{
    pass->api->erase(pass, object);
}

// Makes a node another operator, written for its graph's opset, keeping its name, inputs, outputs and attributes.
// `overload` may be NULL.
// Needs: OH_REWRITES_NODES.
// Fails: on a bad handle or a missing operator, or if the domain is not imported.
static inline void oh_set_operator(oh_pass *pass, oh_node node, const char *domain, const char *op_type,
                                   const char *overload)
{
    pass->api->set_operator(pass, node, domain, op_type, overload);
}

// Sets an input, adding slots as needed; NULL leaves it out.
// Needs: OH_REWRITES_NODES.
// Fails: on a bad handle or a negative index, or if the value cannot be seen from the node.
static inline void oh_set_input(oh_pass *pass, oh_node node, int32_t index, oh_value value)
{
    pass->api->set_input(pass, node, index, value);
}

// Gives an output slot a new value and returns it. The former value keeps its name and its uses, for another node to
// take with oh_set_output(): that is how to put a node behind this one.
// Needs: OH_REWRITES_NODES.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle or a negative index.
static inline oh_value oh_new_output(oh_pass *pass, oh_node node, int32_t index)
{
    return pass->api->new_output(pass, node, index);
}

// Makes a node the producer of a value of its graph, with that value's name and uses; NULL leaves the slot out. A node
// that made the value until now gets a new one in its place.
// Needs: OH_REWRITES_NODES.
// Fails: on a bad handle or a negative index, or for an input, an initializer or a value of another graph.
static inline void oh_set_output(oh_pass *pass, oh_node node, int32_t index, oh_value value)
{
    pass->api->set_output(pass, node, index, value);
}

// Adds or replaces an attribute of a node or function. A graph in it must be new from oh_add_subgraph(), or already in
// that attribute.
// Needs: OH_REWRITES_NODES.
// Memory: the host copies the attribute, its items and their strings. The holder takes over its graphs, and those that
// it no longer has are erased.
// Fails: on a bad handle, a missing name, an unknown kind, a count or items that do not fit the kind, any other graph,
// or a reference outside a function.
static inline void oh_set_attribute(oh_pass *pass, oh_object object, const oh_attribute *attribute)
{
    pass->api->set_attribute(pass, object, attribute);
}

// Removes an attribute of a node or function, if it has it, and erases its graphs.
// Needs: OH_REWRITES_NODES.
// Fails: on a bad handle or a NULL name.
static inline void oh_remove_attribute(oh_pass *pass, oh_object object, const char *name)
{
    pass->api->remove_attribute(pass, object, name);
}

// Makes every reader of a value, in subgraphs too, read another, except the node that makes the other. A new value
// inherits the old one's name. A graph's output keeps its name: the other value takes it over if a node of that graph
// makes it and it is no output yet, and else the host adds an Identity. An input or initializer that is itself an
// output stays one.
// Needs: OH_REWRITES_NODES.
// Fails: on a bad handle, or if a reader cannot see the other value.
static inline void oh_replace_uses(oh_pass *pass, oh_value old_value, oh_value new_value)
{
    pass->api->replace_uses(pass, old_value, new_value);
}

// Renames a node, value or graph and returns the name given, which for a node or value has a number added if it was
// taken. With NULL, a node keeps a name that is its alone and otherwise gets one.
// Needs: OH_RENAMES_NODES for a node that this run did not make. OH_CHANGES_INTERFACE for an input or output of the
// model; for another value that or OH_REWRITES_NODES. OH_REWRITES_NODES or OH_CHANGES_METADATA for a graph.
// Memory: the host owns the string, which lasts as long as the model.
// Fails: on a bad handle, for a function, or on a missing name except for a node. A value that training information or
// a quantization annotation refers to cannot be renamed (exit 1).
static inline const char *oh_set_name(oh_pass *pass, oh_object object, const char *name)
{
    return pass->api->set_name(pass, object, name);
}

// Declares a value's type. Inference starts from those of the model's inputs, and otherwise trusts only those of
// outputs of an operator with no rule. It takes such a type as proved if the pass rewrites nodes and has asked
// oh_declared_type() only about the model's inputs.
// Needs: OH_CHANGES_INTERFACE for an input or output of the model; for another value that or OH_REWRITES_NODES.
// Fails: on a bad handle, or a NULL type for an input of the model.
static inline void oh_declare_type(oh_pass *pass, oh_value value, oh_type type)
{
    pass->api->declare_type(pass, value, type);
}

// Appends an input, whose name has a number added if it was taken.
// Needs: OH_CHANGES_INTERFACE on the main graph, else OH_REWRITES_NODES.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle, a missing name, or a NULL type for an input of the model.
static inline oh_value oh_add_graph_input(oh_pass *pass, oh_graph graph, const char *name, oh_type type)
{
    return pass->api->add_graph_input(pass, graph, name, type);
}

// Removes an input. One with an initializer becomes a constant; any other must be unused when the pass ends, or be
// given to a node. O(inputs).
// Needs: OH_CHANGES_INTERFACE on the main graph, else OH_REWRITES_NODES.
// Fails: on a bad handle or an index out of range.
static inline void oh_remove_graph_input(oh_pass *pass, oh_graph graph, int32_t index)
{
    pass->api->remove_graph_input(pass, graph, index);
}

// Gives an input of the model an initializer, or another one, which a caller may override.
// Needs: OH_CHANGES_INTERFACE.
// Fails: on a bad handle, a value that is no input of the model, or a tensor that does not fit its type.
static inline void oh_set_default(oh_pass *pass, oh_value input, oh_tensor tensor)
{
    pass->api->set_default(pass, input, tensor);
}

// Appends an output, which gets its inferred type.
// Needs: OH_CHANGES_INTERFACE on the main graph, else OH_REWRITES_NODES.
// Fails: on a bad handle, or unless the value is defined in that graph.
static inline void oh_add_graph_output(oh_pass *pass, oh_graph graph, oh_value value)
{
    pass->api->add_graph_output(pass, graph, value);
}

// Removes an output; the value stays. O(outputs).
// Needs: OH_CHANGES_INTERFACE on the main graph, else OH_REWRITES_NODES.
// Fails: on a bad handle or an index out of range.
static inline void oh_remove_graph_output(oh_pass *pass, oh_graph graph, int32_t index)
{
    pass->api->remove_graph_output(pass, graph, index);
}

// An empty graph that sees the values of `parent`. `name` may be NULL. Give it to a node of `parent` with
// oh_set_attribute(), or it is erased when the pass ends.
// Needs: OH_REWRITES_NODES.
// Memory: the handle lasts as long as the model.
// Fails: on a bad handle, or past the host's limit on nesting.
static inline oh_graph oh_add_subgraph(oh_pass *pass, oh_graph parent, const char *name)
{
    return pass->api->add_subgraph(pass, parent, name);
}

// An empty model-local function that imports what the model does now. `overload` may be NULL.
// Needs: OH_REWRITES_NODES.
// Memory: the handle lasts as long as the model.
// Fails: on a NULL domain or a missing name, or if the model has that function already.
static inline oh_graph oh_add_function(oh_pass *pass, const char *domain, const char *name, const char *overload)
{
    return pass->api->add_function(pass, domain, name, overload);
}

// Imports a version of a domain into a graph's function or model, or with 0 drops the import. Nodes stay written for
// the old version until oh_set_node_opset(), and all must agree when the pass ends.
// Needs: OH_CHANGES_OPSET.
// Fails: on a bad handle, a NULL domain or a negative version, or if the model would import nothing.
static inline void oh_set_opset(oh_pass *pass, oh_graph graph, const char *domain, int32_t version)
{
    pass->api->set_opset(pass, graph, domain, version);
}

// States that a node is now written for that version of its domain.
// Needs: OH_CHANGES_OPSET.
// Fails: on a bad handle or a version below 1.
static inline void oh_set_node_opset(oh_pass *pass, oh_node node, int32_t version)
{
    pass->api->set_node_opset(pass, node, version);
}

// Sets, or with NULL removes, what oh_metadata() reads.
// Needs: OH_CHANGES_METADATA.
// Fails: on a bad handle.
static inline void oh_set_metadata(oh_pass *pass, oh_object object, const char *key, const char *text)
{
    pass->api->set_metadata(pass, object, key, text);
}

#if OH_ABI_LEVEL >= 2

// Replaces a node by a copy of a graph: one of its subgraphs, or the function that it calls, which stays. The graph's
// outputs take over the uses of the node's. Doc strings, metadata and declared types come along. It returns NULL, or
// changes nothing and returns the reason, as a clause for oh_skipped(). O(size of the graph).
//
// A subgraph's nodes and values keep their names where those are free. It must have no inputs, unless the node is of
// another domain than the default one and has as many, which then take their place; such a node's outputs keep their
// names. So this undoes oh_outline(), as it does for a function which that made.
//
// A function gets the call's arguments and attributes, else its defaults; what is left out is absent in the copy.
// Unless it was outlined, its names become CALL/NAME, after the call's name or else its own, and its dimensions lose
// their names. The call's outputs keep theirs. Each domain that it uses must be imported where it is called, at the
// same version: see oh_import(). The calls within it stay calls, and each copy is written for the opset that its
// original is.
// Level: 2.
// Needs: OH_REWRITES_NODES.
// Memory: the host owns the string, which lasts until the callback returns.
// Fails: on a bad handle, or for any other graph. The copies are new nodes, so the host refuses one that cannot run.
static inline const char *oh_inline_graph(oh_pass *pass, oh_node node, oh_graph graph)
{
    return pass->api->inline_graph(pass, node, graph);
}

// Lowers the model's IR version to `version`, or with 0 as far as the model allows; it never raises it. It returns
// NULL, or changes nothing and returns a message that says what needs more: an opset, a type, a function, or another
// part of the format. Metadata needs nothing, since older readers skip it. No model goes below 4, and none is lowered
// that has training information or a version that the host does not know. A later edit may raise it again. O(size of
// the model).
// Level: 2.
// Needs: OH_CHANGES_OPSET.
// Memory: the host owns the string, which lasts until the callback returns.
// Fails: on a negative version.
static inline const char *oh_lower_ir_version(oh_pass *pass, int64_t version)
{
    return pass->api->lower_ir_version(pass, version);
}

#endif

#endif
