// A name is one size throughout a model, until the user says otherwise: a shape that was given always stands.
#include "names.h"

DimName *names_find(oh_pass *pass, const char *text, size_t length)
{
    return length ? oh_recall(pass, text, length) : NULL;
}

static DimName *name_of(oh_pass *pass, oh_dim dim)
{
    const char *text = oh_dim_text(pass, dim);
    return text ? names_find(pass, text, strlen(text)) : NULL;
}

static void enter(oh_pass *pass, oh_dim dim, oh_buffer *list)
{
    const char *text = oh_dim_text(pass, dim);
    if (!text || name_of(pass, dim))
        return;
    DimName *name = oh_alloc(pass, sizeof *name);
    // The host keeps the list of placeholders, and computes nothing from one.
    bool is_placeholder = !oh_same_dim(dim, oh_dim_compute(pass, OH_ADD, dim, oh_number(0)));
    *name = (DimName){.text = text, .size = oh_unknown(), .is_placeholder = is_placeholder};
    oh_remember(pass, text, strlen(text), name);
    oh_push(pass, list, name);
}

oh_buffer names_collect(oh_pass *pass)
{
    oh_buffer list = {0};
    oh_graph graph = oh_main_graph(pass);
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++) {
        oh_type type = oh_declared_type(pass, oh_graph_input(pass, graph, index));
        while (oh_type_inner(pass, type))
            type = oh_type_inner(pass, type);
        for (int32_t axis = 0; axis < oh_type_rank(pass, type); axis++)
            enter(pass, oh_type_dim(pass, type, axis), &list);
    }
    return list;
}

static void disagree(oh_pass *pass, DimName *name, const char *other, const char *source)
{
    if (!name->has_two_sizes)
        oh_warn(pass, NULL, "the dimension '%s' is %lld by %s, but %s by %s; the shapes stand as they were given",
                name->text, (long long)name->size.number, name->source, other, source);
    name->has_two_sizes = !name->is_set_by_name;
}

void names_learn(oh_pass *pass, oh_value input, int32_t rank, const oh_dim *given)
{
    oh_type declared = oh_declared_type(pass, input);
    const char *source = oh_format(pass, "the shape of '%s'", oh_name(pass, input));
    for (int32_t axis = 0; axis < rank; axis++) {
        DimName *name = name_of(pass, oh_type_dim(pass, declared, axis));
        if (!name || name->is_placeholder || !oh_is_number(given[axis]))
            continue;
        name->last_input = input;
        if (!oh_is_number(name->size)) {
            name->size = given[axis];
            name->source = source;
        } else if (name->size.number != given[axis].number) {
            disagree(pass, name, oh_format(pass, "%lld", (long long)given[axis].number), source);
        }
    }
    // 48x? for [size,size] asks for a second dimension that is free.
    for (int32_t axis = 0; axis < rank; axis++) {
        DimName *name = name_of(pass, oh_type_dim(pass, declared, axis));
        if (name && name->last_input == input && !name->is_set_by_name && !oh_is_number(given[axis]))
            disagree(pass, name, "left open", source);
    }
}
