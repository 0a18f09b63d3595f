// Fixes named dimensions, or the whole shapes of inputs. A shape given for one input also fixes the others that share
// its names. Inference carries the sizes through the graph; this pass carries them to where a declaration counts: the
// model's outputs, and those of operators with no shape rule.
#include "sizes.h"
#include "typed.h"

#include "lib/lookup.h"

enum {
    MOST_LISTED = 40
};

static oh_value input_named(oh_pass *pass, const char *name)
{
    oh_value input = oh_find_value(pass, name);
    return input && oh_is_graph_input(pass, input) ? input : NULL;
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
        oh_append_text(pass, &listing, ", ", index < MOST_LISTED ? items[index]->text : "...");
    oh_value input = input_named(pass, entry->key);
    if (input)
        oh_fail(pass,
                "no input has a dimension named '%s'; that is an input, %s, whose whole shape is given as in --set "
                "set_shapes.inputs=%s=1x16",
                entry->key, oh_type_text(pass, oh_declared_type(pass, input)), entry->key);
    else if (listing.size)
        oh_fail(pass, "no input has a dimension named '%s'; the model's are: %s", entry->key, oh_buffer_text(&listing));
    else
        oh_fail(pass,
                "no input has a dimension named '%s', or any named one; a whole shape is given as in "
                "--set set_shapes.inputs=NAME=1x16",
                entry->key);
}

static oh_value find_input(oh_pass *pass, const oh_setting *entry)
{
    const char *name = entry->key;
    if (input_named(pass, name))
        return input_named(pass, name);
    if (names_find(pass, name, strlen(name)))
        oh_fail(pass, "no input is named '%s', but a dimension is: use --set set_shapes.dims=%s=%s", name, name,
                strpbrk(entry->text, "x?s") ? "SIZE" : entry->text);
    else
        oh_fail(pass, "no input is named '%s'; the model's are: %s", name, lookup_list_inputs(pass));
    return NULL;
}

// Why a type cannot have a shape; NULL if it can.
static const char *misfit(oh_pass *pass, oh_type type, const Shape *shape)
{
    int32_t rank = oh_type_rank(pass, type);
    if (oh_type_kind(pass, type) != OH_TENSOR_TYPE)
        return "it is no tensor";
    if (rank >= 0 && rank != shape->rank)
        return oh_format(pass, "its rank is %d, not %d", rank, shape->rank);
    for (int32_t axis = 0; axis < rank; axis++) {
        oh_dim dim = oh_type_dim(pass, type, axis);
        if (oh_is_number(dim) && oh_is_number(shape->dims[axis]) && dim.number != shape->dims[axis].number)
            return oh_format(pass,
                             "axis %d is fixed at %lld, and the graph may depend on that; export the model again with "
                             "the size that you need",
                             axis, (long long)dim.number);
    }
    return NULL;
}

// People write ? to make a dimension dynamic.
static void tell_of_idle(oh_pass *pass, const oh_setting *entry, oh_type type, const Shape *shape, bool changed)
{
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        oh_dim dim = oh_type_dim(pass, type, axis);
        if (!oh_is_number(dim) || oh_is_number(shape->dims[axis]))
            continue;
        if (changed)
            oh_note(pass, "axis %d of '%s' stays %lld: ? leaves a dimension as it is", axis, entry->key,
                    (long long)dim.number);
        else
            oh_warn(pass, NULL,
                    "%s=%s changed nothing: the input is %s, and ? leaves a dimension as it is; it cannot make a fixed "
                    "one dynamic",
                    entry->key, entry->text, oh_type_text(pass, type));
        return;
    }
    if (!changed)
        oh_note(pass, "%s=%s changed nothing: it gives no size that %s lacks", entry->key, entry->text,
                oh_type_text(pass, type));
}

// Binds the names in an input's shape, and tags the input with its new type if it has one.
static void bind_input(oh_pass *pass, const oh_setting *entry)
{
    oh_value input = find_input(pass, entry);
    Shape shape;
    if (!input || !typed_parse(entry->text, &shape))
        return;
    oh_type type = oh_declared_type(pass, input);
    const char *reason = misfit(pass, type, &shape);
    if (reason) {
        oh_fail(pass, "the input '%s' is %s, which cannot have the shape %s: %s", entry->key, oh_type_text(pass, type),
                entry->text, reason);
        return;
    }
    names_learn(pass, input, shape.rank, shape.dims);
    bool changed = oh_type_rank(pass, type) < 0;
    for (int32_t axis = 0; axis < shape.rank; axis++)
        changed |= oh_is_number(shape.dims[axis]) && !oh_is_number(oh_type_dim(pass, type, axis));
    tell_of_idle(pass, entry, type, &shape, changed);
    for (int32_t axis = 0; axis < shape.rank; axis++)
        if (!oh_is_number(shape.dims[axis]))
            shape.dims[axis] = oh_type_dim(pass, type, axis);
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

static void check_shape(oh_pass *pass, const oh_setting *entry)
{
    Shape shape;
    if (typed_parse(entry->text, &shape))
        return;
    const char *meant = typed_respell(pass, entry->text);
    if (strchr(entry->text, '='))
        oh_fail(pass, "'%s' is no shape for the input '%s': put a comma between inputs, as in a=1x16,b=1x8",
                entry->text, entry->key);
    else if (meant)
        oh_fail(pass, "'%s' is no shape for the input '%s': write it as %s=%s%s", entry->text, entry->key, entry->key,
                meant, strchr(meant, '?') ? ", where ? leaves a dimension as it is" : "");
    else
        oh_fail(pass, "'%s' is no shape for the input '%s': write it like 1x16, ?x16 or scalar", entry->text,
                entry->key);
}

static void check(oh_pass *pass)
{
    const oh_setting *dims = oh_param(pass, "dims"), *inputs = oh_param(pass, "inputs");
    for (int32_t index = 0; index < oh_count(dims); index++)
        if (dims->items[index]->integer < 0)
            oh_fail(pass, "the size of '%s' in 'dims' is negative; a dimension that 'dims' does not name stays dynamic",
                    dims->items[index]->key);
    for (int32_t index = 0; index < oh_count(inputs); index++)
        check_shape(pass, inputs->items[index]);
}

static const oh_param_info params[] = {
    {"dims", OH_PARAM_INT | OH_PARAM_MAP, "{}",
     .help = "sizes of named dimensions, as in batch=1,sequence=16; whole shapes go in 'inputs'"},
    {"inputs", OH_PARAM_STRING | OH_PARAM_MAP, "{}",
     .help = "whole shapes of inputs, as in input_ids=1x16; ? leaves a dimension as it is"},
};

OH_PLUGIN(.name = "set_shapes", .summary = "Fix named dimensions or whole input shapes", .version = "1.0",
          .effects = OH_CHANGES_INTERFACE, .params = OH_LIST(params), .check = check, .run = run)
