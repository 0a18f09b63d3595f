// A call of a model-local function: its body is evaluated with the call's arguments and attributes. The layers of a
// model call one function with the same facts, so results are remembered until a function changes.
#include "shape/engine.h"
#include "support/limits.h"

enum {
    MOST_REMEMBERED = 1 << 16,
    // LIMIT_EXPANDED_NODES bounds the work on nodes of up to this many operands and attributes.
    USUAL_WIDTH = 16,
    MOST_WIDE_WORK = 2 * 1000 * 1000, // those beyond it, in one pass
};

static void **frame_slot(Map *map, const void *object)
{
    uintptr_t key = (uintptr_t)object;
    return map_slot(map, &key, sizeof key);
}

static const void *frame_get(const Map *map, const void *object)
{
    uintptr_t key = (uintptr_t)object;
    return map_get(map, &key, sizeof key);
}

// Of two attributes of one name the first counts.
static void pass_attributes(Frame *frame, const Attributes *attributes)
{
    for (size_t index = attributes->count; index--;)
        *frame_slot(&frame->passed, attributes->items[index].name) = &attributes->items[index];
}

// NULL where the call leaves the attribute out and the function has no default.
static const Attribute *argument(const Frame *frame, const Name *name)
{
    const Attribute *given = frame_get(&frame->passed, name);
    return given && (given->reference || given->kind != ATTRIBUTE_UNDEFINED) ? given : NULL;
}

bool call_resolve(Shapes *shapes, const Frame *frame, Attributes *attributes)
{
    Attributes resolved = {ARENA_ARRAY(&shapes->scratch, Attribute, attributes->count), 0, attributes->count};
    bool is_known = true;
    for (size_t index = 0; index < attributes->count; index++) {
        const Attribute *own = &attributes->items[index];
        const Attribute *meant = own->reference && frame ? argument(frame, own->reference) : own;
        if (!meant)
            continue;
        // A graph that the caller passes reads the caller's values, which this frame does not have.
        if (meant != own && attribute_holds_graphs(meant))
            meant = own;
        is_known &= !meant->reference;
        resolved.items[resolved.count] = *meant;
        resolved.items[resolved.count++].name = own->name;
    }
    *attributes = resolved;
    return is_known;
}

// An argument that the call leaves out makes the inputs that read it absent, which can change what an operator does.
bool infer_input_is_absent(const Infer *infer, int32_t index)
{
    const Value *value = index >= 0 ? node_input(infer->node, (size_t)index) : NULL;
    const Frame *frame = infer->evaluation->context.frame;
    return !value || (frame && value->is_input && frame_get(&frame->passed, value));
}

void call_charge(Shapes *shapes, size_t width)
{
    shapes->call_work += width > USUAL_WIDTH ? width - USUAL_WIDTH : 0;
}

static bool can_afford_call(Shapes *shapes)
{
    if (shapes->call_work <= MOST_WIDE_WORK + (uint64_t)USUAL_WIDTH * shapes->model->serial)
        return true;
    if (!shapes->gave_up_calls)
        warning("function calls expand to more than %d inputs, outputs and attributes of wide nodes; the results of "
                "further calls are unknown",
                MOST_WIDE_WORK);
    shapes->gave_up_calls = true;
    return false;
}

static void describe_attribute(Text *key, const Attribute *attribute)
{
    uintptr_t head[] = {(uintptr_t)attribute->name, (uintptr_t)attribute->reference, (uintptr_t)attribute->kind,
                        attribute->count};
    text_append(key, head, sizeof head);
    bool is_short = attribute->count && attribute->count <= USUAL_WIDTH;
    if (is_short && (attribute->kind == ATTRIBUTE_INT || attribute->kind == ATTRIBUTE_INTS))
        text_append(key, attribute->ints, attribute->count * sizeof(int64_t));
    else if (is_short && (attribute->kind == ATTRIBUTE_FLOAT || attribute->kind == ATTRIBUTE_FLOATS))
        text_append(key, attribute->floats, attribute->count * sizeof(float));
    else
        text_append(key, (const void *)&attribute->items, sizeof attribute->items);
}

// All that the results of a call depend on, as bytes.
static Text describe_call(const Infer *infer, const Function *function)
{
    Context context = infer->evaluation->context;
    uintptr_t head[] = {(uintptr_t)function, context.level, context.loop_depth, (uintptr_t)infer->input_count,
                        (uintptr_t)infer->output_count};
    Text key = {0};
    text_append(&key, head, sizeof head);
    for (int32_t index = 0; index < infer->input_count; index++) {
        text_append(&key, &infer->inputs[index], sizeof(Fact));
        text_append_string(&key, infer_input_is_absent(infer, index) ? "-" : "+");
    }
    for (size_t index = 0; index < infer->attributes.count; index++)
        describe_attribute(&key, &infer->attributes.items[index]);
    return key;
}

static const Fact *evaluate_call(Infer *infer, const Function *function)
{
    Shapes *shapes = infer->evaluation->shapes;
    Context outer = infer->evaluation->context;
    Graph *body = function->body;
    // The verifier refuses recursion, but a pass may have made some since it ran.
    for (const Frame *active = outer.frame; active; active = active->call->evaluation->context.frame)
        if (active->function == function || outer.level > LIMIT_CALL_DEPTH)
            return NULL;
    if (!can_afford_call(shapes))
        return NULL;
    Frame frame = {.function = function, .call = infer};
    call_charge(shapes, function->attributes.count);
    pass_attributes(&frame, &function->attributes);
    pass_attributes(&frame, &infer->attributes);
    Fact *arguments = ARENA_ARRAY(&shapes->scratch, Fact, body->inputs.count);
    for (size_t index = 0; index < body->inputs.count; index++) {
        if (infer_input_is_absent(infer, (int32_t)index))
            *frame_slot(&frame.passed, body->inputs.items[index]->value) = body;
        else
            arguments[index] = infer->inputs[index];
    }
    const Fact *results = evaluate_graph(shapes, (Context){&frame, outer.level + 1, outer.loop_depth}, body, arguments);
    map_free(&frame.facts);
    map_free(&frame.passed);
    return results;
}

static void remember(Shapes *shapes, const Text *key, const Fact *results, int32_t count)
{
    Map *calls = &shapes->calls;
    if (calls->table.count >= MOST_REMEMBERED)
        map_free(calls);
    *map_slot(calls, key->data, key->size) = arena_copy(&calls->arena, results, (size_t)count * sizeof *results);
}

void call_infer(Infer *infer, const Function *function)
{
    Shapes *shapes = infer->evaluation->shapes;
    Graph *body = function->body;
    queue_sign_up(shapes, infer->node, body);
    if ((size_t)infer->input_count > body->inputs.count || (size_t)infer->output_count > body->outputs.count) {
        infer_contradiction(infer, "it has more inputs or outputs than the function that it calls");
        return;
    }
    Text key = describe_call(infer, function);
    const Fact *results = map_get(&shapes->calls, key.data, key.size);
    if (!results) {
        results = evaluate_call(infer, function);
        if (results && !infer->evaluation->problem.size)
            remember(shapes, &key, results, infer->output_count);
    }
    for (int32_t index = 0; results && index < infer->output_count; index++)
        infer->outputs[index] = results[index];
    text_free(&key);
}
