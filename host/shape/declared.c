// The types that a model declares: how inference reads them, and how it corrects those of outputs.
#include "ir/naming.h"
#include "shape/engine.h"
#include "shape/rules/operands.h"
#include "support/limits.h"

Dim shape_adopt_dim(Shapes *shapes, Dim dim)
{
    if (dim_is_number(dim) || dim.symbol->is_expression)
        return dim;
    uintptr_t key = (uintptr_t)dim.symbol->name;
    return map_get(&shapes->input_names, &key, sizeof key) ? dim_named(shapes->facts.algebra, dim.symbol->name)
                                                           : dim_unknown();
}

// The model's inputs are where names get their meaning.
static Dim define_dim(Shapes *shapes, Dim dim)
{
    if (dim_is_number(dim))
        return dim;
    const Name *name = dim.symbol->name;
    if (!name)
        return dim_unknown();
    uintptr_t key = (uintptr_t)name;
    *map_slot(&shapes->input_names, &key, sizeof key) = shapes;
    return dim_named(shapes->facts.algebra, name);
}

static Dim forget_name(Shapes *shapes, Dim dim)
{
    (void)shapes;
    return dim_is_number(dim) ? dim : dim_unknown();
}

// A negative size is how some exporters say "unknown".
static const Type *convert(Shapes *shapes, const Type *type, Dim (*convert_dim)(Shapes *shapes, Dim dim))
{
    if (!type)
        return NULL;
    const Type *inner = convert(shapes, type->inner, convert_dim);
    int32_t rank = type->rank;
    Dim dims[LIMIT_RANK];
    for (int32_t axis = 0; axis < rank; axis++) {
        Dim dim = type->dims[axis];
        dims[axis] = dim.number < 0 ? dim_unknown() : convert_dim(shapes, dim);
    }
    return type_make(shapes->model, type->kind, type->element, rank, rank > 0 ? dims : NULL, inner);
}

const Type *shape_adopt_type(Shapes *shapes, const Type *declared)
{
    return convert(shapes, declared, shape_adopt_dim);
}

const Type *declared_numbers(Shapes *shapes, const Type *declared)
{
    return convert(shapes, declared, forget_name);
}

Fact declared_source(Shapes *shapes, const Value *value)
{
    const Tensor *tensor = value->initializer;
    if (!value->is_input) {
        if (!tensor)
            return (Fact){0};
        return value_constant(value) ? fact_of_tensor(&shapes->facts, tensor) : (Fact){tensor->type, NULL};
    }
    const Graph *graph = value->graph;
    const Type *declared = value->declared ? value->declared->type : NULL;
    if (graph == shapes->model->graph)
        return (Fact){convert(shapes, declared, define_dim), NULL};
    // A subgraph's shapes are as stale as any `value_info`, and a function may be called with anything.
    return (Fact){graph->parent ? type_without_shapes(shapes->model, declared) : NULL, NULL};
}

// A name in an output's declaration is part of the model's interface, so only a number replaces it.
static Dim complete_dim(Dim declared, Dim inferred)
{
    if (dim_is_number(inferred))
        return inferred;
    bool has_name = declared.symbol && !name_is_empty(declared.symbol->name);
    return has_name || !inferred.symbol->name ? declared : inferred;
}

static Dim fill_dim(Dim own, Dim other)
{
    return dim_is_unknown(own) || own.number < 0 ? other : own;
}

static const Type *complete(Model *model, const Type *declared, const Type *inferred, Dim (*choose)(Dim, Dim))
{
    if (!declared || !inferred)
        return declared ? declared : inferred;
    const Type *inner = complete(model, declared->inner, inferred->inner, choose);
    const Type *shaped = declared->rank < 0 ? inferred : declared;
    Dim dims[LIMIT_RANK];
    for (int32_t axis = 0; axis < shaped->rank; axis++)
        dims[axis] = inferred->rank < 0 ? declared->dims[axis] : choose(shaped->dims[axis], inferred->dims[axis]);
    return type_make(model, declared->kind, declared->element ? declared->element : inferred->element, shaped->rank,
                     shaped->rank > 0 ? dims : NULL, inner);
}

const Type *declared_fill(Model *model, const Type *type, const Type *other)
{
    return complete(model, type, other, fill_dim);
}

static void warn_of_output(Value *value, const Type *declared)
{
    Text was = {0};
    Text is = {0};
    type_format(&was, declared);
    type_format(&is, value->type);
    warning("output '%s' was declared as %s but is %s", name_text(naming_value(value)), text_string(&was),
            text_string(&is));
    text_free(&was);
    text_free(&is);
}

// A type with no element cannot be written as valid ONNX.
static bool is_writable(const Type *type)
{
    while (type && type->inner)
        type = type->inner;
    return type && type_element(type) != ELEMENT_UNKNOWN;
}

static const Type *updated_type(Model *model, const Output *output)
{
    const Type *declared = output->info.type;
    const Type *inferred = output->use.value->type;
    bool is_main = output->graph == model->graph;
    if (!type_conflicts(declared, inferred)) {
        // A subgraph's declaration serves every iteration and both branches, so one that is not false stays.
        if (declared ? !is_main : !is_writable(inferred))
            return declared;
        return complete(model, declared, inferred, complete_dim);
    }
    if (is_main)
        warn_of_output(output->use.value, declared);
    if (type_is_tensor(declared) && type_is_tensor(inferred) && !inferred->element)
        return type_tensor(model, declared->element, inferred->rank, inferred->dims);
    return inferred;
}

// What rests on the model's claims fills gaps, and overrules nothing.
static const Type *filled_type(Model *model, const Output *output)
{
    const Type *declared = output->info.type;
    const Type *claimed = output->use.value->type;
    if (declared ? output->graph != model->graph || type_conflicts(declared, claimed) : !is_writable(claimed))
        return declared;
    return declared_fill(model, declared, claimed);
}

static void update_outputs(Shapes *shapes, bool only_new, const Type *(*update)(Model *, const Output *))
{
    shape_settle(shapes);
    FOR_EACH_GRAPH (graph, shapes->model) {
        for (size_t index = 0; !graph->function && index < graph->outputs.count; index++) {
            Output *output = graph->outputs.items[index];
            const Type *type = only_new && output->info.type ? output->info.type : update(shapes->model, output);
            if (type != output->info.type) {
                output->info.type = type;
                output->info.encoded_type = (Bytes){0};
            }
        }
    }
}

void shape_update_outputs(Shapes *shapes, bool only_new)
{
    if (shapes->claimants.count)
        update_outputs(shapes, only_new, filled_type);
    shape_believe(shapes, BELIEF_PROVED);
    update_outputs(shapes, only_new, updated_type);
    shape_believe(shapes, BELIEF_DECLARED);
    shape_settle(shapes);
}
