// What the files of the inference engine share.
//
// Facts about a graph's own values are kept in the values and brought up to date by a queue per graph (queue.c). A
// function's body is inferred like that once, with unknown arguments; each call of it is then evaluated afresh in a
// Frame, which keeps its facts apart (call.c).
#ifndef HOST_SHAPE_ENGINE_H
#define HOST_SHAPE_ENGINE_H

#include "lib/operators/operators.h"
#include "shape/shape.h"

typedef struct Waiting {
    uint64_t order;
    Node *node;
} Waiting;

typedef struct NodeState {
    bool queued : 1, stale : 1, has_problem : 1, had_problem : 1;
    bool is_behind_problem : 1; // whether it depends on a node that could not run when the model was read
    bool is_malformed : 1;      // whether it was read with inputs or outputs that its operator cannot have
    bool depends_on_opset : 1;  // whether its rule asked for the opset
    bool is_signed_up : 1;      // among the callers of its function
    bool is_claimant : 1;       // whether its results depend on the belief
    bool has_no_rule : 1;       // so its results are those that are declared
    bool reads_claims : 1;      // so they complete those of its rule
} NodeState;

typedef struct GraphState {
    VECTOR(Waiting) queue;            // a binary heap
    bool is_started;                  // whether each of its nodes has been evaluated or queued
    bool cannot_run;                  // a branch with a contradiction that no pass is to blame for
    uint32_t inferred_in;             // the last evaluation whose rule inferred it
    VECTOR(Node *) callers;           // of a function's body: the nodes whose facts depend on it
    VECTOR(Output *) touched_outputs; // of a subgraph: those that may have changed since its owner saw them
    uint32_t change_count;            // how often they did, if they are many, since the model was last settled
    bool is_hidden;                   // whether its owner is told nothing of them until then
} GraphState;

struct Shapes {
    Model *model;
    Facts facts;
    Arena arena, scratch;
    Table operators;
    Map domains;            // those that have a rule
    NodeState *node_states; // by serial number
    size_t node_state_count;
    Belief belief, least_belief;
    VECTOR(Node *) claimants;
    Map standings;          // of declarations
    uint16_t hearsay_epoch; // the last in which a pass read one that nobody had vouched for
    Map calls;              // their results, by all that those depend on
    uint64_t call_work;     // see call_charge()
    Map seen_outputs;       // the fact about each output of a subgraph that its owner last saw
    VECTOR(GraphState *) states;
    Map input_names;   // the names of the model's input dimensions
    Map problem_texts; // by node
    VECTOR(Node *) problems;
    VECTOR(Node *) stranded; // in a branch, with a contradiction that came from new shapes of the inputs
    VECTOR(Value *) doubted; // values whose type has come to conflict with their `value_info`
    VECTOR(Graph *) edited_functions;
    VECTOR(Graph *) restless;  // those with a `change_count`
    uint32_t first_new_serial; // objects from this one on were made by passes
    uint32_t evaluation_count;
    size_t queued_count;
    bool nodes_edited;           // since the last shape_check()
    bool has_foreign_attributes; // whether the model was read with one that its operator lacks
    bool gave_up_calls, is_settling;
};

// A node that a pass made has one once the engine has caught up with it.
static inline NodeState *node_state(const Shapes *shapes, const Node *node)
{
    return &shapes->node_states[node->object.serial];
}

// One call of a function.
typedef struct Frame {
    Map facts;  // by value
    Map passed; // attributes by name, and a mark for each input that the call leaves out
    const Function *function;
    Infer *call;
} Frame;

// Where a node is evaluated.
typedef struct Context {
    Frame *frame; // NULL unless inside a call
    uint32_t level;
    uint32_t loop_depth;
} Context;

typedef struct Evaluation {
    Shapes *shapes;
    Context context;
    uint32_t number;
    Text problem;
} Evaluation;

// operators.c

void operators_add_builtin(Shapes *shapes);
const ShapeRule *operators_find(const Shapes *shapes, const Name *domain, const Name *op_type, int32_t version);

// The same, but where that version lacks the operator, the rule of one that has it.
const ShapeRule *operators_find_nearest(const Shapes *shapes, const Name *domain, const Name *op_type, int32_t version);

// Whether any rule is of that domain, which is NULL for the default one.
bool operators_cover(const Shapes *shapes, const Name *domain);

// The first attribute of a node of ONNX's domains that its operator does not have at its opset, or NULL.
const Attribute *operators_foreign_attribute(const Shapes *shapes, const Node *node);

// Whether the rules list every operator of that domain at that version.
bool operators_are_complete(const Name *domain, int32_t version);

// Whether that version of one of ONNX's domains is newer than the rules.
static inline bool operators_are_outdated(const Name *domain, int32_t version)
{
    int32_t newest = domain ? schema_newest_opset(domain->text) : NEWEST_OPSET;
    return newest && version > newest;
}

// dispatch.c

void dispatch_node(Infer *infer);

// belief.c

// Lists a node whose results depend on the belief.
void belief_enlist(Shapes *shapes, Node *node);

// As much of the declared type of a node's output as is believed now. The value may be NULL.
const Type *belief_type(Shapes *shapes, Context context, const Value *value);

// Fills in with that what a rule, if any, has left unknown.
void belief_complete(Infer *infer);

// declared.c

// A declared type without its names.
const Type *declared_numbers(Shapes *shapes, const Type *declared);

// `type`, with what it leaves unknown taken from `other`, which does not conflict with it.
const Type *declared_fill(Model *model, const Type *type, const Type *other);

// What is known of an input or an initializer without looking at any node.
Fact declared_source(Shapes *shapes, const Value *value);

// evaluate.c

Fact evaluate_fact(Context context, const Value *value);

// Stores a fact, with a symbol for each unknown dimension, and queues the value's readers if it is news.
void evaluate_store(Shapes *shapes, Context context, Value *value, Fact fact);
void evaluate_node(Shapes *shapes, Context context, Node *node);

// Infers a graph from facts about its inputs, which may be NULL, and returns those about its outputs in scratch space.
const Fact *evaluate_graph(Shapes *shapes, Context context, Graph *graph, const Fact *inputs);

// call.c

void call_infer(Infer *infer, const Function *function);

// Counts the work on something of so many operands inside a call. Past a limit, the results of calls are unknown.
void call_charge(Shapes *shapes, size_t width);

// The attributes with each reference replaced by what it stands for. False if that is not known.
bool call_resolve(Shapes *shapes, const Frame *frame, Attributes *attributes);

// queue.c

GraphState *queue_state(Shapes *shapes, Graph *graph);
Context queue_context(const Graph *graph);

// Has a node evaluated again.
void queue_node(Shapes *shapes, Node *node);
void queue_readers(Shapes *shapes, const Value *value);

// Has the owner of a subgraph evaluated again if the facts about this output turn out to differ from those noted.
void queue_output(Shapes *shapes, Output *output);
void queue_note_outputs(Shapes *shapes, Graph *graph, const Fact *facts);

// Has each node that has signed up evaluated again, and the callers of the function that it is in.
void queue_callers(Shapes *shapes, Graph *body);
void queue_sign_up(Shapes *shapes, Node *caller, Graph *body);

// Evaluates all that waits in a graph and its subgraphs.
void queue_drain(Shapes *shapes, Graph *graph);

// The same for the whole model.
void queue_drain_all(Shapes *shapes);

// Evaluates all that the nodes of a graph up to an `order` may depend on.
void queue_settle(Shapes *shapes, Graph *graph, uint32_t last_order);

// problems.c

// Records what is wrong with a node, or with an empty text that nothing is.
void problems_record(Shapes *shapes, Node *node, const Text *problem);

// Whether a value comes from a node that has a problem, or lay behind one when the model was read.
bool problems_reach(const Shapes *shapes, const Value *value);

// Warns of the problems that the model came with.
void problems_accept(Shapes *shapes);

// Fails on the first that is new.
bool problems_check(Shapes *shapes, Error *error);

#endif
