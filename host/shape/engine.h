// What the files of the inference engine share.
//
// Facts about a graph's own values are kept in the values and brought up to date by a queue per graph (queue.c). A
// function's body is inferred like that once, with unknown arguments; each call of it is then evaluated afresh in a
// Frame, which keeps its facts apart (call.c).
#ifndef HOST_SHAPE_ENGINE_H
#define HOST_SHAPE_ENGINE_H

#include "shape/shape.h"

typedef struct Waiting {
    uint64_t order;
    Node *node;
} Waiting;

typedef struct GraphState {
    VECTOR(Waiting) queue;  // a binary heap
    bool is_started;        // whether each of its nodes has been evaluated or queued
    bool cannot_run;        // a branch with a contradiction that no pass is to blame for
    uint32_t inferred_in;   // the last evaluation whose rule inferred it
    VECTOR(Node *) callers; // of a function's body: the nodes whose facts depend on it
} GraphState;

struct Shapes {
    Model *model;
    Facts facts;
    Arena arena, scratch;
    Table operators;
    VECTOR(GraphState *) states;
    Map input_names;   // the names of the model's input dimensions
    Map problem_texts; // by node
    VECTOR(Node *) problems;
    VECTOR(Node *) stranded; // in a branch, with a contradiction that came from new shapes of the inputs
    VECTOR(Value *) doubted; // values whose type has come to conflict with their `value_info`
    VECTOR(Graph *) edited_functions;
    uint32_t first_new_serial; // objects from this one on were made by passes
    uint32_t evaluation_count;
    size_t queued_count;
    bool nodes_edited; // since the last shape_check()
};

// One call of a function.
typedef struct Frame {
    Map facts; // by value
    const Function *function;
    Infer *call;
    Node *origin; // the outermost call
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

// Whether the rules list every operator of that domain at that version.
bool operators_are_complete(const Name *domain, int32_t version);

// declared.c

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

// The attributes with each reference replaced by what it stands for. False if that is not known.
bool call_resolve(Shapes *shapes, const Frame *frame, Attributes *attributes);

// queue.c

GraphState *queue_state(Shapes *shapes, Graph *graph);
Context queue_context(const Graph *graph);

// Has a node evaluated again.
void queue_node(Shapes *shapes, Node *node);
void queue_readers(Shapes *shapes, const Value *value);
void queue_callers(Shapes *shapes, Graph *body);

// Evaluates all that waits in a graph and its subgraphs.
void queue_drain(Shapes *shapes, Graph *graph);

// Evaluates all that the nodes of a graph up to an `order` may depend on.
void queue_settle(Shapes *shapes, Graph *graph, uint32_t last_order);

// problems.c

// Records what is wrong with a node, or with an empty text that nothing is.
void problems_record(Shapes *shapes, Node *node, const Text *problem);

// Warns of the problems that the model came with.
void problems_accept(Shapes *shapes);

// Fails on the first that is new.
bool problems_check(Shapes *shapes, Error *error);

#endif
