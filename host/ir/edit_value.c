// Values and their uses.
#include "ir/edit_internal.h"
#include "ir/naming.h"

void object_erase(const Model *model, Object *object)
{
    object->erased = true;
    object->erased_in = model->epoch;
}

Value *value_new(Graph *graph, Name *name)
{
    Value *value = ARENA_NEW(&graph->model->value_arena, Value);
    value->object = model_new_object(graph->model, OBJECT_VALUE);
    value->graph = graph;
    if (name)
        naming_set_value(value, name);
    return value;
}

void use_set(Use *use, Value *value)
{
    if (use->value) {
        *use->link = use->next;
        if (use->next)
            use->next->link = use->link;
        use->value->use_count--;
        use->value->output_count -= !use->node;
        value_note_reader_change(use->value, use->value->graph->model);
    }
    use->value = value;
    if (!value)
        return;
    use->next = value->first_use;
    use->link = &value->first_use;
    if (use->next)
        use->next->link = &use->next;
    value->first_use = use;
    value->use_count++;
    value->output_count += !use->node;
    value_note_reader_change(value, value->graph->model);
    if (value->producer && value->graph->model->epoch)
        order_after(use->node ? use->node : use_graph(use)->owner, value);
}

void use_move(Use *to, const Use *from)
{
    *to = *from;
    if (!to->value)
        return;
    *to->link = to;
    if (to->next)
        to->next->link = &to->next;
}

// Orders may be equal along an edge, so putting nodes into a chain moves nothing behind them.
void order_after(Node *reader, const Value *value)
{
    if (!value->producer)
        return;
    uint32_t order = value->producer->order;
    Node *node = node_within(reader, value->graph);
    if (!node || node->order > order)
        return;
    value->graph->model->is_sorted = false;
    if (node->order == order)
        return;
    node->order = order;
    VECTOR(Node *) raised = {0};
    for (; node; node = raised.count ? raised.items[--raised.count] : NULL) {
        for (size_t index = 0; index < node->output_count; index++) {
            for (Use *use = node->outputs[index] ? node->outputs[index]->first_use : NULL; use; use = use->next) {
                Node *next = node_within(use->node ? use->node : use_graph(use)->owner, value->graph);
                if (next && next->order < order) {
                    next->order = order;
                    VECTOR_PUSH(&raised, next);
                }
            }
        }
    }
    VECTOR_FREE(&raised);
}

static void swap_names(Value *a, Value *b)
{
    Name *name = a->name;
    bool is_derived = a->has_derived_name;
    a->name = b->name;
    a->has_derived_name = b->has_derived_name;
    b->name = name;
    b->has_derived_name = is_derived;
    Value *both[] = {a, b};
    for (size_t index = 0; index < COUNT_OF(both); index++)
        if (both[index]->name && both[index]->graph == a->graph->model->graph)
            both[index]->name->value = both[index];
    a->graph->model->edit_count++;
}

static void swap_declarations(Value *a, Value *b)
{
    ValueInfo *declared = a->declared;
    a->declared = b->declared;
    b->declared = declared;
    if (a->declared)
        a->declared->value = a;
    if (b->declared)
        b->declared->value = b;
    if (b->declared && b->producer)
        value_touch(b);
}

static void move_output(Output *output, Value *replacement)
{
    Model *model = output->graph->model;
    use_set(&output->use, replacement);
    output->info.value = replacement;
    if (!model->epoch)
        return;
    model->edit_count++;
    VECTOR_PUSH(&model->moved_outputs, output);
}

static void move_uses(Value *old, Value *replacement, bool with_outputs)
{
    // A list is built at its front, so taking it from the back keeps its order.
    Use *use = old->first_use;
    while (use && use->next)
        use = use->next;
    while (use) {
        Use *before = use->link == &old->first_use ? NULL : (Use *)((char *)use->link - offsetof(Use, next));
        if (use->node && use->node != replacement->producer) {
            use_set(use, replacement);
            node_touch(use->node);
        } else if (!use->node && with_outputs) {
            move_output((Output *)use, replacement);
        }
        use = before;
    }
}

void value_replace_uses(Value *old, Value *replacement)
{
    if (old == replacement)
        return;
    Graph *graph = old->graph;
    bool is_computed = !old->initializer && !old->is_input;
    bool is_peer = is_computed && replacement->graph == graph && !replacement->is_input && !replacement->output_count;
    bool is_output = old->output_count > 0;
    if (is_peer && (is_output ? replacement->producer != NULL : replacement->has_derived_name)) {
        move_uses(old, replacement, true);
        replacement->is_pinned = old->is_pinned;
        old->is_pinned = false;
        // What a model declares goes where the name goes. One made-up name is as good as another.
        swap_declarations(old, replacement);
        if (is_output || !old->has_derived_name)
            swap_names(old, replacement);
        return;
    }
    move_uses(old, replacement, false);
    if (!is_output || !is_computed)
        return;
    Node *identity = node_new(graph, old->producer, NULL, name_of(graph->model, "Identity"), 1, 1);
    Node *reader = replacement->producer;
    Node *maker = old->producer;
    size_t slot = old->index;
    node_set_output(identity, 0, old);
    // The node that makes the replacement goes on reading what the old value's producer makes.
    for (size_t index = 0; reader && maker && index < reader->input_count; index++)
        if (reader->inputs[index].value == old)
            node_set_input(reader, index, maker->outputs[slot]);
    node_set_input(identity, 0, replacement);
}

static void declare(ValueInfo *info, const Type *type)
{
    if (info->type != type)
        info->encoded_type = (Bytes){0};
    info->type = type;
}

ValueInfo *value_declaration(Value *value)
{
    if (!value->declared) {
        value->declared = ARENA_NEW(&value->graph->model->arena, ValueInfo);
        value->declared->value = value;
        VECTOR_PUSH(&value->graph->value_infos, value->declared);
    }
    return value->declared;
}

void value_declare(Value *value, const Type *type)
{
    declare(value_declaration(value), type);
    if (value->output_count)
        FOR_EACH_USE (use, value)
            if (!use->node)
                declare(&((Output *)use)->info, type);
    value_touch(value);
}
