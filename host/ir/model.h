// The model in memory: graphs of nodes joined by values, with an edge for every use, also from inside a subgraph.
// Read the fields freely; change them through ir/edit.h, which keeps the edges and the dirty lists right.
#ifndef HOST_IR_MODEL_H
#define HOST_IR_MODEL_H

#include "ir/tensor.h"
#include "support/table.h"

// One read of a value: an input of a node, or an output of a graph.
typedef struct Use {
    Value *value; // NULL for an optional input that is left out
    Node *node;   // NULL for a graph's output, where the Use is the first member of an Output
    struct Use *next, **link;
} Use;

// What a model declares about a value: a ValueInfoProto.
typedef struct ValueInfo {
    Value *value; // NULL for a `value_info` entry that names nothing
    Name *name;   // used only when `value` is NULL
    const Type *type;
    Bytes encoded_type; // the TypeProto as it was read, with denotations; absent once `type` has changed
    Extras *extras;
} ValueInfo;

typedef struct Output {
    Use use;
    Graph *graph;
    ValueInfo info;
} Output;

struct Value {
    Object object;
    Name *name;     // NULL for a new value that nothing defines yet
    Graph *graph;   // where it is defined
    Node *producer; // NULL for an input, an initializer, or an orphan: a value that has lost its producer
    const Tensor *initializer;
    Use *first_use;
    uint32_t use_count;        // outputs of graphs included
    uint32_t output_count;     // how many of the uses are outputs of graphs
    uint32_t index;            // among the producer's outputs, or the graph's initializers
    uint16_t changed_at;       // the last `moment` at which its facts, its readers or one of those changed
    bool is_input : 1;         // of its graph; never set for an initializer below IR version 4
    bool is_pinned : 1;        // see value_pin()
    bool is_trainable : 1;     // an initializer that `training_info` names
    bool has_derived_name : 1; // one that the host made up, which gives way to that of a value it replaces
    ValueInfo *declared;       // its entry among the graph's inputs, else its outputs, else `value_info`; or NULL
    Name *stem;                // what a new value's name will be derived from
    // Kept by shape inference. Ask shape_type_of(), or read them once shape_settle() has returned.
    const Type *type;
    const struct Contents *contents;
};

// AttributeProto.AttributeType
typedef enum AttributeKind {
    ATTRIBUTE_UNDEFINED,
    ATTRIBUTE_FLOAT,
    ATTRIBUTE_INT,
    ATTRIBUTE_STRING,
    ATTRIBUTE_TENSOR,
    ATTRIBUTE_GRAPH,
    ATTRIBUTE_FLOATS,
    ATTRIBUTE_INTS,
    ATTRIBUTE_STRINGS,
    ATTRIBUTE_TENSORS,
    ATTRIBUTE_GRAPHS,
    ATTRIBUTE_SPARSE_TENSOR,
    ATTRIBUTE_SPARSE_TENSORS,
    ATTRIBUTE_TYPE,
    ATTRIBUTE_TYPES,
} AttributeKind;

// A single value is a list of one. A reference has a kind and no items.
typedef struct Attribute {
    Name *name;
    Name *reference; // the calling node's attribute that this one stands for, or NULL
    int32_t kind;
    uint32_t count;
    union {
        const void *items;
        const float *floats;
        const int64_t *ints;
        const Bytes *strings;
        const Tensor *const *tensors; // sparse ones too
        Graph *const *graphs;
        const Type *const *types;
    };
    Bytes encoded; // for the writer: the message as it was read, less its tensors and graphs; absent for a new one
} Attribute;

typedef struct Attributes {
    Attribute *items;
    uint32_t count;
    uint32_t capacity; // 0 for a list that other nodes may share, which is never changed in place
} Attributes;

struct Node {
    Object object;
    Node *next, *previous;
    Graph *graph;
    Name *op_type;
    Use *inputs;
    Value **outputs; // NULL for an optional output that is left out
    uint32_t input_count, output_count;
    int32_t opset;  // the version of its domain that it is written for; 0 if the domain is not imported
    uint32_t order; // never below that of a node that it reads from, even while the graph is unsorted
    uint32_t visit; // for a walk's marks; see model_new_visit()
    bool in_default_domain, has_subgraphs, is_dirty;
    bool has_new_operator; // whether it is dirty because it is new or its operator was set
    bool is_nonconforming; // whether it breaks its operator's schema, and no later pass is to be blamed
    uint8_t remoteness;    // from a change, as the last walk over changes found it
    uint16_t edited_in;    // the last `epoch` that made or changed it
    uint16_t changed_at;   // the last `moment` at which it or the facts about its inputs changed
    Attributes attributes;
    Name *name, *domain, *overload;
    Name *stem; // what its name was derived from, if a pass made it
    Extras *extras;
    uint32_t input_capacity, output_capacity;
};

typedef struct Opset {
    Name *domain;
    int64_t version;
    Bytes encoded; // as it was read; absent once changed
} Opset;

typedef VECTOR(Opset) Opsets;

// A model-local function. Its name, inputs, outputs, `value_info` and extras are those of its body.
typedef struct Function {
    Graph *body;
    Name *domain, *overload;
    Opsets opsets;
    Attributes attributes;  // one with no default is ATTRIBUTE_UNDEFINED
    bool has_encoded_nodes; // in a graph that was read as an attribute's default
} Function;

// Where a subgraph stands among its owner's attributes.
typedef struct GraphPlace {
    uint32_t attribute, item;
} GraphPlace;

struct Graph {
    Object object;
    Model *model;
    Graph *parent;       // the enclosing graph; NULL for the main graph and a function's body
    Node *owner;         // the node that has it as an attribute
    Function *function;  // the function that it is, or is inside; else NULL
    Graph *next;         // in the model's list of all graphs, where erased ones stay
    uint32_t depth;      // how many graphs enclose it
    GraphPlace found_at; // by node_next_subgraph(), which goes on from there
    Name *name;
    Node *first, *last;
    VECTOR(ValueInfo *) inputs;
    VECTOR(Output *) outputs;
    VECTOR(Value *) initializers; // sparse ones too; erased ones stay
    VECTOR(ValueInfo *) value_infos;
    // Below IR version 4: the inputs as the file lists them, with the initializers, which `inputs` leaves out.
    VECTOR(ValueInfo *) listed_inputs;
    Extras *extras;
    struct GraphState *state; // kept by shape inference
};

// Something that the model holds open, such as a mapped file.
typedef struct Resource {
    void (*release)(void *object);
    void *object;
} Resource;

// A file beside the model that its nodes name, as they do a compiled program. It is the tensors' bytes, end to end.
typedef struct Attachment {
    const char *suffix; // to the model's name
    VECTOR(const Tensor *) tensors;
    uint64_t size;
} Attachment;

struct Model {
    Arena arena;
    // Each kind lies apart, so that a walk over a large graph reads a few dense streams, which the processor
    // prefetches.
    Arena node_arena, slot_arena, value_arena, name_arena;
    Graph *graph;
    Graph *first_graph, *last_graph;
    VECTOR(Function *) functions; // erased ones stay
    Opsets opsets;
    int64_t ir_version;
    Extras *extras;
    struct ModelOrigin *origin; // kept by the reader for the writer; NULL for a model that was not read
    VECTOR(Resource) resources;
    VECTOR(Attachment) attachments;
    const char *output_name;              // of the file that it is to be written to, without the folder; or NULL
    bool has_training_nodes;              // in `training_info`, which stays encoded
    VECTOR(Function *) encoded_functions; // those with `has_encoded_nodes`, perhaps erased

    Table names, types;
    Map symbols, functions_by_name, constant_tensors, shared_attributes;
    uint32_t serial, visit;

    uint16_t epoch;            // 0 while the model is read, then the number of the pass that is running or ran last
    uint16_t moment;           // a clock that plugin/api_changes.c advances, and that stops at its highest value
    uint16_t opset_changed_at; // the last `moment` at which an import or a node's opset changed
    VECTOR(const char *) epoch_passes; // the pass of each epoch, from 1
    uint64_t edit_count;               // stays 0 until a pass changes something
    bool is_sorted;                 // whether the last sort still holds, and with it orders that rise along every edge
    bool opset_edited;              // whether this epoch changed an import or a node's opset
    bool default_opset_raised;      // whether it raised the model's own import of the default domain
    VECTOR(Node *) dirty_nodes;     // nodes made or changed since shape inference last looked
    VECTOR(Value *) redeclared;     // likewise, inputs and initializers that are new, and values declared anew
    VECTOR(Graph *) rewired;        // likewise, graphs whose lists of inputs or outputs changed
    VECTOR(Output *) moved_outputs; // likewise, outputs that read another value now
    VECTOR(Value *) orphans;        // values that lost their producer during this epoch
};

#define FOR_EACH_GRAPH(graph, model)                                                                                   \
    for (Graph *graph = graph_living((model)->first_graph); graph; graph = graph_living(graph->next))
#define FOR_EACH_NODE(node, graph) for (Node *node = (graph)->first; node; node = node_next(node))
#define FOR_EACH_USE(use, value) for (Use *use = (value)->first_use; use; use = use->next)
#define FOR_EACH_SUBGRAPH(subgraph, node)                                                                              \
    for (Graph *subgraph = node_next_subgraph(node, NULL); subgraph; subgraph = node_next_subgraph(node, subgraph))

// A model with an empty main graph.
Model *model_new(void);
void model_free(Model *model);

// Gives a new object its kind and serial number.
Object model_new_object(Model *model, ObjectKind kind);

// A number that no node's `visit` has yet.
uint32_t model_new_visit(Model *model);

// Where the model keeps the function of that name, which may be erased; NULL if it never had one and `add` is false.
Function **model_function_slot(Model *model, const Name *domain, const Name *name, const Name *overload, bool add);

// Whether a node is an operator of the default domain, which its graph imports, and calls no function.
bool node_is_standard(const Node *node);

// The function that a node calls, or NULL.
Function *model_callee(const Model *model, const Node *node);

// Whether it is absent, "" or "ai.onnx".
bool domain_is_default(const Name *domain);

// The first graph from this one on in the model's list that is not erased.
Graph *graph_living(Graph *graph);

// The imports that hold in a graph: its function's, or the model's.
Opsets *graph_opsets(const Graph *graph);

// The version of a domain in a graph; 0 if it is not imported.
int32_t graph_opset(const Graph *graph, const Name *domain);

// Whether `inner` is `outer` or lies within it, and so sees its values.
bool graph_encloses(const Graph *outer, const Graph *inner);

// Whether a graph is the default of one of its function's attributes, and so is in use though no node has it.
bool graph_is_default_of_function(const Graph *graph);

// Calls `visit` for each input, initializer and node output of a graph.
void graph_visit_values(const Graph *graph, void (*visit)(Value *value, void *context), void *context);

// Calls `visit` for each read of a value by a node or from within its subgraphs, whichever graph defines the value.
void node_visit_reads(const Node *node, void (*visit)(Value *value, void *context), void *context);

// The node of `graph` that is or contains `node`; NULL if there is none.
Node *node_within(Node *node, const Graph *graph);
// The first subgraph for NULL, else the one after that which the last call returned.
Graph *node_next_subgraph(const Node *node, const Graph *previous);

const Attribute *attributes_find(const Attributes *attributes, const char *name);

// The same for an interned name.
Attribute *attributes_named(const Attributes *attributes, const Name *name);

static inline bool attribute_holds_graphs(const Attribute *attribute)
{
    return attribute->kind == ATTRIBUTE_GRAPH || attribute->kind == ATTRIBUTE_GRAPHS;
}

static inline Node *node_next(const Node *node)
{
    memory_fetch_ahead(node);
    memory_fetch_ahead(&node->attributes);
    memory_fetch_ahead(node->outputs);
    return node->next;
}

static inline Value *node_input(const Node *node, size_t index)
{
    return index < node->input_count ? node->inputs[index].value : NULL;
}

static inline Value *node_output(const Node *node, size_t index)
{
    return index < node->output_count ? node->outputs[index] : NULL;
}

// The graph in which a use stands.
static inline Graph *use_graph(const Use *use)
{
    return use->node ? use->node->graph : ((const Output *)use)->graph;
}

static inline bool value_is_orphan(const Value *value)
{
    return !value->producer && !value->initializer && !value->is_input;
}

// An initializer may have thousands of readers, to each of which it is the same whatever the others do.
static inline void value_note_reader_change(Value *value, const Model *model)
{
    if (!value->initializer)
        value->changed_at = model->moment;
}

// The tensor that a Constant node's attribute stands for, in any of its forms; NULL if there is none.
const Tensor *constant_tensor(Model *model, const Attribute *attribute);

// The readable tensor that a value always equals: an initializer that cannot be overridden, or a Constant's output.
const Tensor *value_constant(const Value *value);

#endif
