// What shape rules share: reading inputs and attributes that may be absent or malformed, and stating outputs.
#include "shape/rule.h"

#include <inttypes.h>

static Fact input_fact(const Infer *infer, int32_t index)
{
    return index >= 0 && index < infer->input_count ? infer->inputs[index] : (Fact){0};
}

bool input_is_given(const Infer *infer, int32_t index)
{
    return !infer_input_is_absent(infer, index);
}

const Type *input_type(const Infer *infer, int32_t index)
{
    return input_fact(infer, index).type;
}

int32_t input_element(const Infer *infer, int32_t index)
{
    return type_element(input_type(infer, index));
}

int32_t input_rank(const Infer *infer, int32_t index)
{
    return type_rank(input_type(infer, index));
}

Dim input_dim(const Infer *infer, int32_t index, int64_t axis)
{
    const Type *type = input_type(infer, index);
    if (type_rank(type) <= 0 || axis < -type->rank || axis >= type->rank)
        return dim_unknown();
    return type->dims[axis < 0 ? axis + type->rank : axis];
}

const Dim *input_values(const Infer *infer, int32_t index, int32_t *count)
{
    Fact fact = input_fact(infer, index);
    *count = 0;
    if (fact.contents && fact.contents->values) {
        *count = (int32_t)fact.contents->count;
        return fact.contents->values;
    }
    int32_t element = type_element(fact.type);
    if (!type_is_tensor(fact.type) || (element != ELEMENT_UNKNOWN && !element_is_integer(element)))
        return NULL;
    int64_t total = type_count(fact.type);
    if (total < 0 || total > CONTENTS_LIMIT)
        return NULL;
    *count = (int32_t)total;
    return infer_dims(infer, *count);
}

const int64_t *input_ints(const Infer *infer, int32_t index, int32_t *count)
{
    const Dim *values = input_values(infer, index, count);
    if (!values)
        return NULL;
    int64_t *numbers = ARENA_ARRAY(infer->scratch, int64_t, (size_t)*count);
    for (int32_t at = 0; at < *count; at++) {
        if (!dim_is_number(values[at])) {
            *count = 0;
            return NULL;
        }
        numbers[at] = values[at].number;
    }
    return numbers;
}

const double *input_reals(const Infer *infer, int32_t index, int32_t *count)
{
    const Contents *contents = input_fact(infer, index).contents;
    const double *reals = contents ? contents->reals : NULL;
    *count = reals ? (int32_t)contents->count : 0;
    return reals;
}

Dim input_scalar(const Infer *infer, int32_t index)
{
    const Contents *contents = input_fact(infer, index).contents;
    return contents && contents->values && contents->count == 1 ? contents->values[0] : dim_unknown();
}

const Attribute *attribute_of(Infer *infer, const char *name, AttributeKind kind)
{
    const Attribute *attribute = attributes_find(&infer->attributes, name);
    if (!attribute || attribute->kind == (int32_t)kind)
        return attribute;
    infer_contradiction(infer, "its attribute '%s' is of the wrong type", name);
    return NULL;
}

int64_t attribute_int(Infer *infer, const char *name, int64_t fallback)
{
    const Attribute *attribute = attribute_of(infer, name, ATTRIBUTE_INT);
    return attribute && attribute->count ? attribute->ints[0] : fallback;
}

bool attribute_is_flag(Infer *infer, const char *name)
{
    int64_t number = attribute_int(infer, name, 0);
    return number == 0 || number == 1;
}

float attribute_float(Infer *infer, const char *name, float fallback)
{
    const Attribute *attribute = attribute_of(infer, name, ATTRIBUTE_FLOAT);
    return attribute && attribute->count ? attribute->floats[0] : fallback;
}

const char *attribute_string(Infer *infer, const char *name, const char *fallback)
{
    const Attribute *attribute = attribute_of(infer, name, ATTRIBUTE_STRING);
    if (!attribute || !attribute->count)
        return fallback;
    Bytes string = attribute->strings[0];
    return string.size ? arena_copy(infer->scratch, string.data, string.size) : "";
}

const int64_t *attribute_ints(Infer *infer, const char *name, int32_t *count)
{
    static const int64_t none[1];
    const Attribute *attribute = attribute_of(infer, name, ATTRIBUTE_INTS);
    *count = attribute ? (int32_t)attribute->count : 0;
    if (!attribute)
        return NULL;
    return *count ? attribute->ints : none;
}

Dim *infer_dims(const Infer *infer, int32_t count)
{
    Dim *dims = ARENA_ARRAY(infer->scratch, Dim, count > 0 ? (size_t)count : 0);
    for (int32_t at = 0; at < count; at++)
        dims[at] = dim_unknown();
    return dims;
}

void output_type(Infer *infer, int32_t index, const Type *type)
{
    if (index >= 0 && index < infer->output_count)
        infer->outputs[index].type = type;
}

void output_tensor(Infer *infer, int32_t index, int32_t element, int32_t rank, const Dim *dims)
{
    if (index < 0 || index >= infer->output_count)
        return;
    if (!dims)
        dims = infer_dims(infer, rank);
    for (int32_t axis = 0; axis < rank; axis++) {
        if (dims[axis].number < 0) {
            infer_contradiction(infer, "axis %d of its output would have size %" PRId64, axis, dims[axis].number);
            rank = RANK_UNKNOWN;
        }
    }
    infer->outputs[index].type = type_tensor(infer->model, element, rank, dims);
}

void output_like(Infer *infer, int32_t index, int32_t element, int32_t input)
{
    const Type *type = input_type(infer, input);
    if (type && type->kind == TYPE_TENSOR && type->element == element)
        output_type(infer, index, type);
    else
        output_tensor(infer, index, element, type_rank(type), type ? type->dims : NULL);
}

void output_values(Infer *infer, int32_t index, int32_t count, const Dim *values)
{
    if (index >= 0 && index < infer->output_count && count >= 0)
        infer->outputs[index].contents = contents_of_values(infer->facts, (size_t)count, values);
}

bool infer_axis(Infer *infer, int64_t *axis, int32_t rank)
{
    if (rank == RANK_UNKNOWN)
        return false;
    if (*axis < -rank || *axis >= rank) {
        infer_contradiction(infer, "axis %" PRId64 " is out of range for rank %d", *axis, rank);
        return false;
    }
    if (*axis < 0)
        *axis += rank;
    return true;
}

Dim infer_equal(Infer *infer, Dim a, Dim b)
{
    if (dim_is_number(a) && dim_is_number(b) && a.number != b.number)
        infer_contradiction(infer, "sizes %" PRId64 " and %" PRId64 " must be equal", a.number, b.number);
    return dim_complexity(b) < dim_complexity(a) ? b : a;
}

int32_t infer_same_element(Infer *infer, int32_t a, int32_t b)
{
    if (a != b && element_name(a) && element_name(b))
        infer_contradiction(infer, "it mixes %s and %s", element_name(a), element_name(b));
    return a == ELEMENT_UNKNOWN ? b : a;
}

Dim *infer_broadcast(Infer *infer, int32_t rank_a, const Dim *a, int32_t rank_b, const Dim *b)
{
    int32_t rank = rank_a > rank_b ? rank_a : rank_b;
    Dim *dims = infer_dims(infer, rank);
    for (int32_t back = 1; back <= rank; back++) {
        Dim left = back <= rank_a ? a[rank_a - back] : dim_number(1);
        Dim right = back <= rank_b ? b[rank_b - back] : dim_number(1);
        if (!left.symbol && !right.symbol && left.number != right.number && left.number != 1 && right.number != 1)
            infer_contradiction(infer, "sizes %" PRId64 " and %" PRId64 " cannot be broadcast", left.number,
                                right.number);
        dims[rank - back] = dim_broadcast(infer->algebra, left, right);
    }
    return dims;
}

Dim infer_product(const Infer *infer, int32_t count, const Dim *dims)
{
    Dim product = dim_number(1);
    for (int32_t at = 0; at < count; at++) {
        if (dim_is(dims[at], 0))
            return dims[at];
        product = at ? dim_multiply(infer->algebra, product, dims[at]) : dims[at];
    }
    return product;
}
