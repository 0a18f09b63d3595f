// Fixes named dimensions, or the whole shapes of inputs. A shape given for one input also fixes the others that share
// its names. Inference carries the sizes through the graph; this pass carries them to where a declaration counts: the
// model's outputs, and those of operators with no shape rule.
#include "sizes.h"

#include <stdlib.h>

enum {
    MOST_DIMS = 64,
    MOST_LISTED = 40
};

typedef struct Shape {
    int32_t rank;
    oh_dim dims[MOST_DIMS]; // unknown where the user wrote "?"
} Shape;

// Reads "1x16", "?x16" or "scalar".
static bool parse_shape(const char *text, Shape *shape)
{
    shape->rank = 0;
    if (strcmp(text, "scalar") == 0)
        return true;
    while (shape->rank < MOST_DIMS) {
        size_t digits = strspn(text, "0123456789");
        if (digits > 18 || (!digits && *text != '?'))
            return false;
        shape->dims[shape->rank++] = digits ? oh_number(strtoll(text, NULL, 10)) : oh_unknown();
        text += digits ? digits : 1;
        if (*text != 'x')
            return !*text;
        text++;
    }
    return false;
}

// Adds the name at `index` to a list for an error.
static void list_name(oh_pass *pass, oh_buffer *listing, size_t index, const char *name)
{
    if (index <= MOST_LISTED)
        oh_append_text(pass, listing, ", ", index < MOST_LISTED ? name : "...");
}

static void bind_dimension(oh_pass *pass, const oh_setting *entry, const oh_buffer *names)
{
    DimName *name = names_find(pass, entry->key, strlen(entry->key));
    if (name) {
        name->size = oh_number(entry->integer);
        name->source = "'dims'";
        name->is_set_by_name = true;
        return;
    }
    oh_buffer listing = {0};
    const DimName *const *items = (const DimName *const *)names->data;
    for (size_t index = 0; index < names->size / sizeof *items && index <= MOST_LISTED; index++)
        list_name(pass, &listing, index, items[index]->text);
    if (listing.size)
        oh_fail(pass, "no input has a dimension named '%s'; the model's are: %s", entry->key, oh_buffer_text(&listing));
    else
        oh_fail(pass,
                "no input has a dimension named '%s', or any named one; a whole shape is given as in "
                "--set set_shapes.inputs=NAME=1x16",
                entry->key);
}

static oh_value find_input(oh_pass *pass, const char *name)
{
    oh_value input = oh_find_value(pass, name);
    if (input && oh_is_graph_input(pass, input))
        return input;
    oh_graph graph = oh_main_graph(pass);
    oh_buffer listing = {0};
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph) && index <= MOST_LISTED; index++)
        list_name(pass, &listing, (size_t)index, oh_name(pass, oh_graph_input(pass, graph, index)));
    oh_fail(pass, "no input is named '%s'; the model's are: %s", name,
            listing.size ? oh_buffer_text(&listing) : "none");
    return NULL;
}

static bool fits(oh_pass *pass, oh_type type, const Shape *shape)
{
    int32_t rank = oh_type_rank(pass, type);
    if (oh_type_kind(pass, type) != OH_TENSOR_TYPE || (rank >= 0 && rank != shape->rank))
        return false;
    for (int32_t axis = 0; axis < rank; axis++) {
        oh_dim dim = oh_type_dim(pass, type, axis);
        if (oh_is_number(dim) && oh_is_number(shape->dims[axis]) && dim.number != shape->dims[axis].number)
            return false;
    }
    return true;
}

// Binds the names in an input's shape, and tags the input with its new type if it has one.
static void bind_input(oh_pass *pass, const oh_setting *entry)
{
    oh_value input = find_input(pass, entry->key);
    Shape shape;
    if (!input || !parse_shape(entry->text, &shape))
        return;
    oh_type type = oh_declared_type(pass, input);
    if (!fits(pass, type, &shape)) {
        oh_fail(pass, "the input '%s' is %s, which cannot have the shape %s", entry->key, oh_type_text(pass, type),
                entry->text);
        return;
    }
    names_learn(pass, input, shape.rank, shape.dims);
    bool changed = oh_type_rank(pass, type) < 0;
    for (int32_t axis = 0; axis < shape.rank; axis++) {
        oh_dim dim = oh_type_dim(pass, type, axis);
        changed |= oh_is_number(shape.dims[axis]) && !oh_is_number(dim);
        if (!oh_is_number(shape.dims[axis]))
            shape.dims[axis] = dim;
    }
    if (changed)
        oh_set_tag(pass, input, oh_tensor_type(pass, oh_type_element(pass, type), shape.rank, shape.dims));
}

static bool fix_inputs(oh_pass *pass, oh_graph graph)
{
    bool changed = false;
    for (int32_t index = 0; index < oh_graph_input_count(pass, graph); index++) {
        oh_value input = oh_graph_input(pass, graph, index);
        oh_type declared = oh_declared_type(pass, input), given = oh_tag(pass, input);
        oh_type fixed = sizes_apply(pass, given ? given : declared);
        if (fixed == declared)
            continue;
        oh_tensor fallback = oh_initializer(pass, input);
        if (fallback && oh_is_static(pass, fixed) && !oh_same_shape(pass, fixed, oh_type_of(pass, fallback)))
            oh_fail(pass, "the input '%s' cannot be %s, because its default value is %s", oh_name(pass, input),
                    oh_type_text(pass, fixed), oh_type_text(pass, oh_type_of(pass, fallback)));
        oh_declare_type(pass, input, fixed);
        oh_applied(pass, NULL, "fixed the input '%s' to %s", oh_name(pass, input), oh_type_text(pass, fixed));
        changed = true;
    }
    return changed;
}

static void fix_declaration(oh_pass *pass, oh_value value)
{
    if (!value || oh_is_static(pass, oh_type_of(pass, value)))
        return;
    oh_type declared = oh_declared_type(pass, value), fixed = sizes_apply(pass, declared);
    if (fixed != declared)
        oh_declare_type(pass, value, fixed);
}

// Declarations complete what a vendor's rule leaves open, too. A function is left out: its names are its own, and it
// may be called with several shapes.
static void fix_unknown_operators(oh_pass *pass)
{
    OH_FOR_EACH_GRAPH (pass, graph) {
        if (oh_function_of(pass, graph))
            continue;
        OH_FOR_EACH_NODE_IN (pass, graph, node, NULL) {
            if (oh_callee(pass, node) || (!*oh_domain(pass, node) && oh_is_understood(pass, node)))
                continue;
            for (int32_t index = 0; index < oh_output_count(pass, node); index++)
                fix_declaration(pass, oh_output(pass, node, index));
        }
    }
}

// Exporters name an output's dimensions carelessly, so a size that inference proves wins over the name's.
static oh_type fixed_output_type(oh_pass *pass, oh_value output)
{
    oh_type type = oh_declared_type(pass, output), inferred = oh_type_of(pass, output);
    int32_t rank = oh_type_rank(pass, inferred);
    if (rank < 0 || oh_type_kind(pass, type) != OH_TENSOR_TYPE)
        return sizes_apply(pass, type);
    bool same_rank = rank == oh_type_rank(pass, type);
    oh_dim *dims = oh_alloc(pass, (uint64_t)rank * sizeof *dims);
    for (int32_t axis = 0; axis < rank; axis++) {
        oh_dim dim = oh_type_dim(pass, inferred, axis);
        dims[axis] = same_rank && !oh_is_number(dim) ? sizes_apply_to_dim(pass, oh_type_dim(pass, type, axis)) : dim;
    }
    return oh_tensor_type(pass, oh_type_element(pass, type), rank, dims);
}

static void run(oh_pass *pass)
{
    const oh_setting *dims = oh_param(pass, "dims"), *inputs = oh_param(pass, "inputs");
    if (!oh_count(dims) && !oh_count(inputs))
        return;
    oh_buffer names = names_collect(pass);
    for (int32_t index = 0; index < oh_count(dims); index++)
        bind_dimension(pass, dims->items[index], &names);
    for (int32_t index = 0; index < oh_count(inputs); index++)
        bind_input(pass, inputs->items[index]);
    oh_graph graph = oh_main_graph(pass);
    if (!fix_inputs(pass, graph))
        return;
    fix_unknown_operators(pass);

    // All are read before any is declared, so that inference runs once.
    int32_t count = oh_graph_output_count(pass, graph);
    oh_type *types = oh_alloc(pass, (uint64_t)count * sizeof *types);
    for (int32_t index = 0; index < count; index++)
        types[index] = fixed_output_type(pass, oh_graph_output(pass, graph, index));
    for (int32_t index = 0; index < count; index++)
        if (types[index])
            oh_declare_type(pass, oh_graph_output(pass, graph, index), types[index]);
}

static void check(oh_pass *pass)
{
    const oh_setting *dims = oh_param(pass, "dims"), *inputs = oh_param(pass, "inputs");
    for (int32_t index = 0; index < oh_count(dims); index++)
        if (dims->items[index]->integer < 0)
            oh_fail(pass, "the size of '%s' in 'dims' is negative", dims->items[index]->key);
    Shape shape;
    for (int32_t index = 0; index < oh_count(inputs); index++)
        if (!parse_shape(inputs->items[index]->text, &shape))
            oh_fail(pass, "'%s' is no shape for the input '%s': write it like 1x16, ?x16 or scalar",
                    inputs->items[index]->text, inputs->items[index]->key);
}

static const oh_param_info params[] = {
    {"dims", OH_PARAM_INT | OH_PARAM_MAP, "{}", .help = "sizes of named dimensions, as in batch=1,sequence=16"},
    {"inputs", OH_PARAM_STRING | OH_PARAM_MAP, "{}",
     .help = "whole shapes of inputs, as in input_ids=1x16; ? leaves a dimension as it is"},
};

OH_PLUGIN(.name = "set_shapes", .summary = "Fix named dimensions or whole input shapes", .version = "1.0",
          .effects = OH_CHANGES_INTERFACE, .params = OH_LIST(params), .check = check, .run = run)
