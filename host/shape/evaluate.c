// Evaluates one node, or a whole graph, from the facts about what it reads.
#include "ir/naming.h"
#include "shape/engine.h"
#include "support/limits.h"

Fact evaluate_fact(Context context, const Value *value)
{
    if (!value)
        return (Fact){0};
    if (!context.frame)
        return (Fact){value->type, value->contents};
    uintptr_t key = (uintptr_t)value;
    const Fact *fact = map_get(&context.frame->facts, &key, sizeof key);
    return fact ? *fact : (Fact){0};
}

// The symbol belongs to the value and the axis, so evaluating the node again gives the same one and wakes no reader.
static const Type *with_symbols(Shapes *shapes, Context context, const Value *value, const Type *type)
{
    Dim dims[LIMIT_RANK];
    for (int32_t axis = 0; axis < type->rank; axis++)
        dims[axis] = dim_is_unknown(type->dims[axis])
                         ? dim_fresh(shapes->facts.algebra, &value->object, (uint32_t)axis, context.level)
                         : type->dims[axis];
    return type_make(shapes->model, type->kind, type->element, type->rank, dims, NULL);
}

void evaluate_store(Shapes *shapes, Context context, Value *value, Fact fact)
{
    if (fact.contents && !fact.contents->items && type_count(fact.type) != fact.contents->count)
        fact.contents = NULL;
    if (fact.type && fact.type->has_unknown)
        fact.type = with_symbols(shapes, context, value, fact.type);
    if (context.frame) {
        uintptr_t key = (uintptr_t)value;
        Map *facts = &context.frame->facts;
        *map_slot(facts, &key, sizeof key) = arena_copy(&facts->arena, &fact, sizeof fact);
        return;
    }
    if (value->type == fact.type && value->contents == fact.contents)
        return;
    value->type = fact.type;
    value->contents = fact.contents;
    value->changed_at = shapes->model->moment;
    if (value->declared && shapes->model->epoch && type_conflicts(value->declared->type, fact.type))
        VECTOR_PUSH(&shapes->doubted, value);
    if (queue_state(shapes, value->graph)->is_started)
        queue_readers(shapes, value);
}

void infer_contradiction(Infer *infer, const char *format, ...)
{
    Text *problem = &infer->evaluation->problem;
    if (problem->size)
        return;
    va_list arguments;
    va_start(arguments, format);
    text_vformat(problem, format, arguments);
    va_end(arguments);
    if (!problem->size)
        text_append_string(problem, "it cannot run on its inputs");
}

static void report_problem(Evaluation *evaluation, Node *node)
{
    const Frame *frame = evaluation->context.frame;
    if (!frame) {
        problems_record(evaluation->shapes, node, &evaluation->problem);
    } else if (evaluation->problem.size && node->graph == frame->function->body) {
        Text where = {0};
        node_describe(&where, node);
        infer_contradiction(frame->call, "in the function, %s: %s", text_string(&where),
                            text_string(&evaluation->problem));
        text_free(&where);
    }
    if (evaluation->problem.data)
        text_free(&evaluation->problem);
}

static void note_change(Node *node, const Model *model)
{
    node->changed_at = model->moment;
    for (size_t index = 0; index < node->input_count; index++)
        if (node->inputs[index].value)
            value_note_reader_change(node->inputs[index].value, model);
}

void evaluate_node(Shapes *shapes, Context context, Node *node)
{
    ArenaMark mark = arena_mark(&shapes->scratch);
    size_t input_count = node->input_count;
    Fact *facts = arena_alloc(&shapes->scratch, (input_count + node->output_count) * sizeof *facts);
    for (size_t index = 0; index < input_count; index++)
        facts[index] = evaluate_fact(context, node->inputs[index].value);
    Evaluation evaluation = {.shapes = shapes, .context = context, .number = ++shapes->evaluation_count};
    Infer infer = {
        .facts = &shapes->facts,
        .model = shapes->model,
        .algebra = shapes->facts.algebra,
        .scratch = &shapes->scratch,
        .node = node,
        .attributes = node->attributes,
        .input_count = (int32_t)input_count,
        .output_count = (int32_t)node->output_count,
        .inputs = facts,
        .outputs = facts + input_count,
        .evaluation = &evaluation,
    };
    if (context.frame)
        call_charge(shapes, input_count + node->output_count + node->attributes.count);
    else if (shapes->model->moment)
        note_change(node, shapes->model);
    dispatch_node(&infer);
    if (node->has_subgraphs && !context.frame)
        FOR_EACH_SUBGRAPH (subgraph, node)
            if (queue_state(shapes, subgraph)->inferred_in != evaluation.number)
                infer_subgraph(&infer, subgraph, NULL);
    for (size_t index = 0; index < node->output_count; index++)
        if (node->outputs[index])
            evaluate_store(shapes, context, node->outputs[index], infer.outputs[index]);
    report_problem(&evaluation, node);
    // Only now, because inferring its subgraphs marks it again for changes that it has just seen.
    if (!context.frame)
        node_state(shapes, node)->stale = false;
    arena_rewind(&shapes->scratch, mark);
}

static void evaluate_in_order(Shapes *shapes, Context context, Graph *graph)
{
    for (size_t index = 0; index < graph->initializers.count; index++) {
        Value *value = graph->initializers.items[index];
        if (!value->object.erased && !value->is_input)
            evaluate_store(shapes, context, value, declared_source(shapes, value));
    }
    FOR_EACH_NODE (node, graph)
        evaluate_node(shapes, context, node);
}

const Fact *evaluate_graph(Shapes *shapes, Context context, Graph *graph, const Fact *inputs)
{
    if (context.frame)
        call_charge(shapes, graph->inputs.count + graph->initializers.count + graph->outputs.count);
    for (size_t index = 0; index < graph->inputs.count; index++) {
        Value *value = graph->inputs.items[index]->value;
        evaluate_store(shapes, context, value,
                       inputs && inputs[index].type ? inputs[index] : declared_source(shapes, value));
    }
    GraphState *state = queue_state(shapes, graph);
    if (context.frame || !state->is_started)
        evaluate_in_order(shapes, context, graph);
    else
        queue_drain(shapes, graph);
    state->is_started |= !context.frame;
    Fact *outputs = ARENA_ARRAY(&shapes->scratch, Fact, graph->outputs.count);
    for (size_t index = 0; context.level && (context.frame || !state->is_hidden) && index < graph->outputs.count;
         index++)
        outputs[index] = fact_below_level(
            &shapes->facts, evaluate_fact(context, graph->outputs.items[index]->use.value), context.level);
    if (!context.frame && graph->parent)
        queue_note_outputs(shapes, graph, outputs);
    return outputs;
}

const Fact *infer_subgraph(Infer *infer, Graph *subgraph, const Fact *inputs)
{
    Evaluation *evaluation = infer->evaluation;
    Context inner = evaluation->context;
    inner.level++;
    inner.loop_depth += subgraph->inputs.count > 0;
    if (!inner.frame)
        queue_state(evaluation->shapes, subgraph)->inferred_in = evaluation->number;
    return evaluate_graph(evaluation->shapes, inner, subgraph, inputs);
}

int32_t infer_opset(const Infer *infer)
{
    node_state(infer->evaluation->shapes, infer->node)->depends_on_opset = true;
    return infer->node->opset;
}

bool infer_is_since(const Infer *infer, int32_t since)
{
    return infer->node->opset >= since || infer_opset(infer) >= since;
}

uint32_t infer_loop_depth(const Infer *infer)
{
    return infer->evaluation->context.loop_depth;
}
