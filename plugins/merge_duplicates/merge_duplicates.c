// Merges equal constants, then equal nodes. One walk in the nodes' order does the second: by the time a node is reached
// its inputs are merged, so a table of signatures finds its equal. The walk enters a subgraph at its owner, where the
// table holds just the nodes that the subgraph may read.
//
// Most nodes are the only reader of an input, and so can have no equal. They wait outside the table, with their scope
// as their tag, until a merge gives that input more readers.
#include "lib/unused.h"
#include "purity.h"
#include "signature.h"
#include "weights.h"

#include "lib/annotations.h"
#include "lib/nodes.h"

typedef struct Scope {
    bool is_open; // the walk is in this graph, or in one within it
} Scope;

typedef struct Entry {
    oh_node node;
    const Scope *scope;
} Entry;

static bool is_named(oh_pass *pass, oh_node node, const char *op_type)
{
    return node && strcmp(oh_op_type(pass, node), op_type) == 0;
}

// Back ends make one integer operator of a node with its own DequantizeLinears and QuantizeLinear, and quantizers
// repeat those for each reader on purpose.
static bool is_in_quantized_group(oh_pass *pass, oh_node node)
{
    if (is_named(pass, node, "QuantizeLinear") || is_named(pass, node, "DequantizeLinear"))
        return true;
    oh_value result = oh_output(pass, node, 0);
    return result && is_named(pass, oh_producer(pass, oh_input(pass, node, 0)), "DequantizeLinear") &&
           is_named(pass, oh_only_reader(pass, result), "QuantizeLinear");
}

static bool may_merge(oh_pass *pass, oh_node node)
{
    if (!purity_holds(pass, node) || oh_is_op(pass, node, "Identity") || oh_constant(pass, oh_output(pass, node, 0)) ||
        is_in_quantized_group(pass, node))
        return false;
    for (int32_t index = 0; index < oh_output_count(pass, node); index++)
        if (value_is_annotated(pass, oh_output(pass, node, index)))
            return false;
    return true;
}

static bool is_only_reader(oh_pass *pass, oh_node node)
{
    for (int32_t index = 0, count = oh_input_count(pass, node); index < count; index++) {
        oh_value input = oh_input(pass, node, index);
        if (input && oh_use_count(pass, input) == 1 && !oh_tag(pass, input))
            return true;
    }
    return false;
}

// The equal of a node that its scope can read. If there is none, the node goes into the table.
static oh_node find_or_enter(Signature *signature, oh_node node, const Scope *scope)
{
    oh_pass *pass = signature->pass;
    if (!may_merge(pass, node) || !signature_make(signature, node))
        return NULL;
    Entry *entry = oh_recall(pass, signature->bytes.data, signature->bytes.size);
    if (entry && entry->scope->is_open)
        return entry->node;
    entry = oh_alloc(pass, sizeof *entry);
    *entry = (Entry){node, scope};
    oh_remember(pass, signature->bytes.data, signature->bytes.size, entry);
    return NULL;
}

static bool identity_takes(oh_pass *pass, oh_node node, int32_t index)
{
    const Schema *identity = schema_find("", "Identity", oh_opset(pass, oh_graph_of(pass, node), ""));
    const Schema *schema = node_schema(pass, node);
    oh_type type = oh_type_of(pass, oh_output(pass, node, index));
    if (identity && oh_type_kind(pass, type) == OH_TENSOR_TYPE && oh_type_element(pass, type))
        return operand_takes(identity->inputs, oh_type_element(pass, type));
    const SchemaOperand *output = schema ? schema_output(schema, index) : NULL;
    return identity && output && !(output->flags & OPERAND_CONTAINER);
}

// A graph's output that cannot hand its name to the equal value needs an Identity. One may take the node's place.
static bool outputs_allow(oh_pass *pass, oh_node node, oh_node equal)
{
    bool are_peers = oh_graph_of(pass, node) == oh_graph_of(pass, equal), has_identity = false;
    for (int32_t index = 0; index < oh_output_count(pass, node); index++) {
        oh_value result = oh_output(pass, node, index);
        if (!result || !oh_is_graph_output(pass, result) ||
            (are_peers && !oh_is_graph_output(pass, oh_output(pass, equal, index))))
            continue;
        if (has_identity || !identity_takes(pass, node, index))
            return false;
        has_identity = true;
    }
    return true;
}

static void wake_reader(Signature *signature, oh_value value)
{
    oh_pass *pass = signature->pass;
    oh_node reader = oh_only_reader(pass, value);
    const Scope *scope = reader ? oh_tag(pass, reader) : NULL;
    if (scope && scope->is_open) {
        oh_set_tag(pass, reader, NULL);
        find_or_enter(signature, reader, scope);
    }
}

static void merge(Signature *signature, oh_node node, oh_node equal, oh_buffer *scratch)
{
    oh_pass *pass = signature->pass;
    if (!outputs_allow(pass, node, equal)) {
        oh_skipped(pass, node, "it equals '%s', but makes outputs of its graph", oh_name(pass, equal));
        return;
    }
    oh_applied(pass, node, "merged into the equal '%s'", oh_name(pass, equal));
    for (int32_t index = 0; index < oh_output_count(pass, node); index++) {
        oh_value result = oh_output(pass, node, index), kept = oh_output(pass, equal, index);
        if (result) {
            wake_reader(signature, kept);
            oh_replace_uses(pass, result, kept);
        }
    }
    oh_erase_with_operands(pass, node, scratch);
}

static void visit_graph(Signature *signature, oh_graph graph, oh_buffer *scratch)
{
    oh_pass *pass = signature->pass;
    Scope *scope = oh_alloc(pass, sizeof *scope);
    scope->is_open = true;
    OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
        OH_FOR_EACH_SUBGRAPH (pass, node, subgraph)
            visit_graph(signature, subgraph, scratch);
        if (is_only_reader(pass, node)) {
            oh_set_tag(pass, node, scope);
            continue;
        }
        oh_node equal = find_or_enter(signature, node, scope);
        if (equal)
            merge(signature, node, equal, scratch);
    }
    scope->is_open = false;
}

static void run(oh_pass *pass)
{
    Signature signature = {.pass = pass, .contents = contents_new(pass)};
    oh_buffer scratch = {0};
    unused_remove(pass);
    weights_merge(pass, signature.contents);
    purity_find(pass);
    OH_FOR_EACH_GRAPH (pass, graph)
        if (!oh_graph_of(pass, graph))
            visit_graph(&signature, graph, &scratch);
    contents_keep(signature.contents);
}

OH_PLUGIN(.name = "merge_duplicates",
          .summary = "Merge equal nodes and weights, and remove unused functions and imports", .version = "1.0",
          .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET, .run = run)
