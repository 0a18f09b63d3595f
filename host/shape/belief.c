// What a model claims of a value whose operator has no rule. Nothing shows such a shape to be current: people change
// the inputs after export and leave the old sizes behind. So it counts only while no pass can build it into the graph.
// The element type always counts, since a runtime refuses a model that has it wrong.
//
// The nodes that this concerns are listed, and a change of belief has them evaluated again.
#include "shape/engine.h"
#include "shape/rules/operands.h"
#include "support/limits.h"

// A node's data comes first among its inputs, and looking at all for each output would be quadratic.
enum {
    MOST_WITNESSES = 8
};

// What is remembered of one declaration.
typedef struct Standing {
    const Type *vouched;               // as a pass declared it from what inference had proved
    uint64_t doubted[LIMIT_RANK / 64]; // a bit for each axis whose number has looked stale
} Standing;

static Standing *standing_of(Shapes *shapes, const ValueInfo *info, bool add)
{
    uintptr_t key = (uintptr_t)info;
    Standing *standing = map_get(&shapes->standings, &key, sizeof key);
    if (!standing && add)
        *map_slot(&shapes->standings, &key, sizeof key) = standing = ARENA_NEW(&shapes->arena, Standing);
    return standing;
}

static bool is_vouched(Shapes *shapes, const ValueInfo *info)
{
    const Standing *standing = standing_of(shapes, info, false);
    return standing && standing->vouched == info->type;
}

void shape_note_reading(Shapes *shapes, const Value *value)
{
    bool is_model_input = value->is_input && value->graph == shapes->model->graph;
    if (value->declared && value->declared->type && !is_model_input && !is_vouched(shapes, value->declared))
        shapes->hearsay_epoch = shapes->model->epoch;
}

void shape_vouch(Shapes *shapes, Value *value)
{
    if (!value->declared || !value->producer || shapes->belief != BELIEF_PROVED ||
        shapes->hearsay_epoch == shapes->model->epoch)
        return;
    standing_of(shapes, value->declared, true)->vouched = value->declared->type;
    VECTOR_PUSH(&shapes->model->redeclared, value);
}

void belief_enlist(Shapes *shapes, Node *node)
{
    NodeState *state = node_state(shapes, node);
    if (!state->is_claimant)
        VECTOR_PUSH(&shapes->claimants, node);
    state->is_claimant = true;
}

static int32_t open_dim_count(const Type *type)
{
    int32_t count = 0;
    for (int32_t axis = 0; axis < type->rank; axis++)
        count += !dim_is_number(type->dims[axis]) || type->dims[axis].number < 0;
    return count;
}

// What a node's inputs say of a number that is declared for one axis of its output.
typedef struct Testimony {
    bool confirms;  // one has that number there
    bool refutes;   // one was declared with it too and has lost it, or looks to have been made dynamic later
    bool questions; // one is dynamic there, and the output has fewer dynamic sizes
} Testimony;

static Testimony hear_inputs(Context context, const Node *node, const Type *claim, int32_t axis)
{
    Testimony heard = {0};
    for (size_t index = 0; index < node->input_count && index < MOST_WITNESSES; index++) {
        const Value *input = node->inputs[index].value;
        const Type *type = evaluate_fact(context, input).type;
        if (type_rank(type) <= axis || (axis && type->rank != claim->rank) || value_constant(input))
            continue;
        if (dim_same(type->dims[axis], claim->dims[axis])) {
            heard.confirms = true;
            continue;
        }
        const Type *said = input->declared ? input->declared->type : NULL;
        bool is_lost = !dim_is_number(type->dims[axis]) && open_dim_count(claim) < open_dim_count(type);
        heard.refutes |= (type_rank(said) == type->rank && dim_same(said->dims[axis], claim->dims[axis])) ||
                         (is_lost && (!axis || !open_dim_count(claim)));
        heard.questions |= is_lost;
    }
    return heard;
}

// A runtime folds a Shape by what the model declares, so a number that looks stale is not even written back. The doubt
// outlasts the evidence, which fixing the inputs' sizes takes away.
static const Type *without_stale_numbers(Shapes *shapes, Context context, const Value *value, const Type *claim)
{
    if (type_rank(claim) <= 0)
        return claim;
    Dim dims[LIMIT_RANK];
    for (int32_t axis = 0; axis < claim->rank; axis++) {
        dims[axis] = claim->dims[axis];
        if (!dim_is_number(dims[axis]))
            continue;
        Testimony heard = hear_inputs(context, value->producer, value->declared->type, axis);
        Standing *standing = context.frame ? NULL : standing_of(shapes, value->declared, heard.refutes);
        uint64_t bit = UINT64_C(1) << axis % 64;
        if (standing && heard.refutes)
            standing->doubted[axis / 64] |= bit;
        if (heard.refutes || heard.questions || (standing && standing->doubted[axis / 64] & bit && !heard.confirms))
            dims[axis] = dim_unknown();
    }
    return type_make(shapes->model, claim->kind, claim->element, claim->rank, dims, NULL);
}

const Type *belief_type(Shapes *shapes, Context context, const Value *value)
{
    const ValueInfo *info = value ? value->declared : NULL;
    if (!info || !info->type)
        return NULL;
    if (is_vouched(shapes, info))
        return shape_adopt_type(shapes, info->type);
    belief_enlist(shapes, value->producer);
    // A function's names are its own, and it may be called with any type.
    bool is_in_function = value->graph->function != NULL;
    if (shapes->belief == BELIEF_PROVED)
        return is_in_function ? NULL : type_without_shapes(shapes->model, info->type);
    const Type *claim = is_in_function ? declared_numbers(shapes, info->type) : shape_adopt_type(shapes, info->type);
    bool is_taken_whole = shapes->belief == BELIEF_LIKELY || shapes->least_belief == BELIEF_DECLARED;
    return is_taken_whole ? claim : without_stale_numbers(shapes, context, value, claim);
}

void belief_complete(Infer *infer)
{
    Evaluation *evaluation = infer->evaluation;
    for (int32_t index = 0; index < infer->output_count; index++) {
        const Type *derived = infer->outputs[index].type;
        if (type_rank(derived) >= 0 && derived->element && !derived->has_unknown)
            continue;
        const Type *claim = belief_type(evaluation->shapes, evaluation->context, infer->node->outputs[index]);
        if (!type_conflicts(derived, claim))
            infer->outputs[index].type = declared_fill(infer->model, derived, claim);
    }
}
