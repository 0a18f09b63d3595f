// <onnxhost/types.h>: types, dimensions and tracked elements.
#include "plugin/session.h"
#include "support/limits.h"

enum {
    FIRST_SYMBOL = 4096
};

static oh_dim export_dim(oh_pass *pass, Dim dim)
{
    if (dim_is_number(dim))
        return (oh_dim){dim.number, OH_DIM_NUMBER};
    if (dim_is_unknown(dim))
        return (oh_dim){0, OH_DIM_UNKNOWN};
    // A declared name is handed out as the size that it stands for, so that it compares equal to inferred ones.
    Dim adopted = shape_adopt_dim(session_of(pass)->shapes, dim);
    return (oh_dim){0, (uintptr_t)(dim_is_unknown(adopted) ? dim : adopted).symbol};
}

// Small symbols are left for later levels, and are what a plugin gets by filling in a dimension by hand.
static bool check_dim(oh_pass *pass, const char *function, oh_dim dim)
{
    bool is_reserved = dim.symbol > OH_DIM_NUMBER && dim.symbol < FIRST_SYMBOL;
    if (is_reserved || (dim.number && dim.symbol != OH_DIM_NUMBER))
        session_misuse(pass, function, "that is no dimension; make one with oh_number() or oh_unknown()");
    return session_ok(pass);
}

#define IS_DIM(pass, dim) check_dim(pass, __func__, dim)

static Dim import_dim(oh_dim dim)
{
    if (dim.symbol == OH_DIM_NUMBER)
        return dim_number(dim.number);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the ABI carries the handle as an integer
    return dim.symbol == OH_DIM_UNKNOWN ? dim_unknown() : (Dim){0, (const Symbol *)(uintptr_t)dim.symbol};
}

static Dim import_operand(oh_pass *pass, oh_dim dim)
{
    return shape_adopt_dim(session_of(pass)->shapes, import_dim(dim));
}

// To search the inputs of a wider node for each of them would take quadratic time.
enum {
    MOST_SEARCHED_INPUTS = 32
};

static Fact fact_of_wide_node(Session *session, const Value *value)
{
    const Infer *infer = session->infer;
    if (!session->input_facts.table.count) {
        for (int32_t index = 0; index < infer->input_count; index++) {
            uintptr_t key = (uintptr_t)infer->node->inputs[index].value;
            *map_slot(&session->input_facts, &key, sizeof key) = (void *)&infer->inputs[index];
        }
    }
    uintptr_t key = (uintptr_t)value;
    const Fact *fact = map_get(&session->input_facts, &key, sizeof key);
    return fact ? *fact : (Fact){0};
}

// A shape rule sees its node's inputs as this evaluation does, which inside a call is not what the values hold.
static Fact fact_of(oh_pass *pass, Value *value)
{
    Session *session = session_of(pass);
    const Infer *infer = session->infer;
    if (!infer)
        return shape_fact_of(session->shapes, value);
    if (infer->input_count > MOST_SEARCHED_INPUTS)
        return fact_of_wide_node(session, value);
    for (int32_t index = 0; index < infer->input_count; index++)
        if (infer->node->inputs[index].value == value)
            return infer->inputs[index];
    return (Fact){0};
}

static oh_type api_type_of(oh_pass *pass, oh_object handle)
{
    Object *object = handle ? AS_OBJECT(pass, handle, ACCEPT_VALUE | ACCEPT_TENSOR) : NULL;
    if (!object)
        return NULL;
    return (oh_type)(object->kind == OBJECT_TENSOR ? ((const Tensor *)object)->type
                                                   : fact_of(pass, (Value *)object).type);
}

static oh_type api_declared_type(oh_pass *pass, oh_value handle)
{
    const Value *value = AS_VALUE(pass, handle);
    if (value)
        shape_note_reading(session_of(pass)->shapes, value);
    return value && value->declared ? (oh_type)value->declared->type : NULL;
}

static int32_t api_type_kind(oh_pass *pass, oh_type handle)
{
    const Type *type = AS_TYPE(pass, handle);
    return type ? (int32_t)type->kind : 0;
}

static int32_t api_type_element(oh_pass *pass, oh_type handle)
{
    const Type *type = AS_TYPE(pass, handle);
    return type ? type->element : 0;
}

static int32_t api_type_rank(oh_pass *pass, oh_type handle)
{
    return type_rank(AS_TYPE(pass, handle));
}

static oh_dim api_type_dim(oh_pass *pass, oh_type handle, int32_t axis)
{
    const Type *type = AS_TYPE(pass, handle);
    if (!type || axis >= type->rank || axis < -type->rank)
        return (oh_dim){0};
    Dim dim = type->dims[axis < 0 ? axis + type->rank : axis];
    return dim.number < 0 ? (oh_dim){0} : export_dim(pass, dim);
}

static oh_type api_type_inner(oh_pass *pass, oh_type handle)
{
    const Type *type = AS_TYPE(pass, handle);
    return type ? (oh_type)type->inner : NULL;
}

static oh_type api_make_type(oh_pass *pass, int32_t kind, int32_t element, int32_t rank, const oh_dim *dims,
                             oh_type inner_handle)
{
    Model *model = THE_MODEL(pass);
    const Type *inner = AS_TYPE(pass, inner_handle);
    if (!model ||
        !REQUIRE(pass, kind >= OH_TENSOR_TYPE && kind <= OH_MAP_TYPE, "it cannot make a type of kind %d", kind) ||
        !REQUIRE(pass, element >= 0, "there is no element type %d", element))
        return NULL;
    if (kind != OH_TENSOR_TYPE && kind != OH_SPARSE_TENSOR_TYPE)
        return (oh_type)type_make(model, (TypeKind)kind, kind == OH_MAP_TYPE ? element : 0, RANK_UNKNOWN, NULL, inner);
    Dim imported[LIMIT_RANK];
    bool has_dims = dims && rank > 0 && rank <= LIMIT_RANK;
    for (int32_t axis = 0; has_dims && axis < rank; axis++) {
        if (!IS_DIM(pass, dims[axis]))
            return NULL;
        imported[axis] = import_dim(dims[axis]);
        if (imported[axis].number >= 0)
            continue;
        // In a shape rule such a size comes from the model, which cannot run.
        if (!REQUIRE(pass, session_of(pass)->infer, "dimension %d is negative", axis))
            return NULL;
        infer_contradiction(session_of(pass)->infer, "an output would have a negative size");
        imported[axis] = dim_unknown();
    }
    return (oh_type)type_make(model, (TypeKind)kind, element, rank, has_dims ? imported : NULL, NULL);
}

static const char *api_type_text(oh_pass *pass, oh_type handle)
{
    Text text = {0};
    type_format(&text, AS_TYPE(pass, handle));
    return session_ok(pass) ? session_keep_text(pass, &text) : (text_free(&text), "");
}

static oh_dim api_dim_named(oh_pass *pass, const char *name)
{
    Model *model = THE_MODEL(pass);
    if (!model || !REQUIRE(pass, name, "the name is NULL") || !*name)
        return (oh_dim){0};
    return export_dim(pass, dim_declared(model, name_of(model, name)));
}

static const char *api_dim_text(oh_pass *pass, oh_dim handle)
{
    Dim dim = import_dim(handle);
    return IS_DIM(pass, handle) && dim.symbol && !name_is_empty(dim.symbol->name) ? dim.symbol->name->text : NULL;
}

static oh_dim api_dim_compute(oh_pass *pass, int32_t operation, oh_dim a, oh_dim b)
{
    static Dim (*const operations[])(Algebra *, Dim, Dim) = {
        [OH_ADD] = dim_add,           [OH_SUBTRACT] = dim_subtract,
        [OH_MULTIPLY] = dim_multiply, [OH_DIVIDE] = dim_floor_divide,
        [OH_REMAINDER] = dim_modulo,  [OH_MIN] = dim_min,
        [OH_MAX] = dim_max,           [OH_BROADCAST] = dim_broadcast,
    };
    if (!THE_MODEL(pass) || !IS_DIM(pass, a) || !IS_DIM(pass, b) ||
        !REQUIRE(pass, operation >= OH_ADD && operation <= OH_BROADCAST, "there is no operation %d", operation))
        return (oh_dim){0};
    Algebra *algebra = shape_facts(session_of(pass)->shapes)->algebra;
    return export_dim(pass, operations[operation](algebra, import_operand(pass, a), import_operand(pass, b)));
}

static int32_t api_dim_at_most(oh_pass *pass, oh_dim a, oh_dim b)
{
    return THE_MODEL(pass) && IS_DIM(pass, a) && IS_DIM(pass, b) &&
           dim_at_most(shape_facts(session_of(pass)->shapes)->algebra, import_operand(pass, a),
                       import_operand(pass, b));
}

static oh_dim api_known_element(oh_pass *pass, oh_value handle, int64_t index)
{
    Value *value = handle ? AS_VALUE(pass, handle) : NULL;
    const Contents *contents = value ? fact_of(pass, value).contents : NULL;
    if (!contents || !contents->values || (uint64_t)index >= contents->count)
        return (oh_dim){0};
    return export_dim(pass, contents->values[index]);
}

static oh_tensor api_evaluated(oh_pass *pass, oh_value handle)
{
    Value *value = handle ? AS_VALUE(pass, handle) : NULL;
    return value ? (oh_tensor)fact_to_tensor(shape_facts(session_of(pass)->shapes), fact_of(pass, value)) : NULL;
}

static void api_infer_output(oh_pass *pass, int32_t index, oh_type handle)
{
    const Session *session = session_of(pass);
    const Type *type = AS_TYPE(pass, handle);
    if (REQUIRE(pass, session->infer, "only a shape rule can state an output's type"))
        output_type(session->infer, index, shape_adopt_type(session->shapes, type));
}

static oh_node api_broken_node(oh_pass *pass, const char **why)
{
    if (why)
        *why = "";
    if (!ALLOWS(pass, OH_REWRITES_NODES) || !REQUIRE(pass, why, "there is no place for the reason"))
        return NULL;
    Text text = {0};
    Node *node = shape_broken_node(session_of(pass)->shapes, &text);
    *why = session_keep_text(pass, &text);
    return (oh_node)node;
}

void api_add_types(oh_api *api)
{
    api->type_of = api_type_of;
    api->declared_type = api_declared_type;
    api->type_kind = api_type_kind;
    api->type_element = api_type_element;
    api->type_rank = api_type_rank;
    api->type_dim = api_type_dim;
    api->type_inner = api_type_inner;
    api->make_type = api_make_type;
    api->type_text = api_type_text;
    api->dim_named = api_dim_named;
    api->dim_text = api_dim_text;
    api->dim_compute = api_dim_compute;
    api->dim_at_most = api_dim_at_most;
    api->known_element = api_known_element;
    api->evaluated = api_evaluated;
    api->infer_output = api_infer_output;
    api->broken_node = api_broken_node;
}
