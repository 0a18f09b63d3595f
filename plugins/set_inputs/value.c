#include "value.h"

#include "literal.h"

#include "lib/numbers.h"

enum {
    MOST_HELD = 1024, // elements; a longer run of one value is made while the model is written
    BLOCK = 4096,
};

#define MOST_ELEMENTS 0x1p40

typedef struct Filling {
    uint8_t element[sizeof(uint64_t)];
    size_t size;
} Filling;

static void fill(const Filling *filling, uint8_t *out, uint64_t count)
{
    for (uint64_t index = 0; index < count; index++)
        memcpy(out + index * filling->size, filling->element, filling->size);
}

static int32_t produce(const oh_request *request)
{
    fill(request->context, request->out, oh_region_count(request->region));
    return 0;
}

typedef struct Shape {
    int32_t rank;
    int64_t sizes[LITERAL_MOST_DIMS];
    double count;
} Shape;

// A lone element fills a static shape, and a flat list may have all its elements. Otherwise the nesting is the shape.
static bool choose_shape(oh_pass *pass, oh_type type, const Literal *literal, Shape *shape)
{
    bool is_static = oh_is_static(pass, type);
    int32_t rank = oh_type_rank(pass, type);
    *shape = (Shape){.rank = is_static ? rank : literal->rank, .count = 1};
    bool is_nested_alike = rank < 0 || rank == literal->rank;
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        oh_dim dim = oh_type_dim(pass, type, axis);
        shape->sizes[axis] = is_static ? dim.number : literal->sizes[axis];
        shape->count *= (double)shape->sizes[axis];
        is_nested_alike = is_nested_alike && (!oh_is_number(dim) || dim.number == literal->sizes[axis]);
    }
    return is_nested_alike ||
           (is_static && (!literal->rank || (literal->rank == 1 && shape->count == (double)literal->count)));
}

static const char *join_sizes(oh_pass *pass, const int64_t *sizes, int32_t rank)
{
    oh_buffer text = {0};
    for (int32_t axis = 0; axis < rank; axis++)
        oh_append_text(pass, &text, ",", oh_format(pass, "%lld", (long long)sizes[axis]));
    return oh_buffer_text(&text);
}

static oh_tensor make_numbers(oh_pass *pass, int32_t element, const Shape *shape, const uint8_t *data, size_t count)
{
    if (count != 1)
        return oh_make_tensor(pass, element, shape->rank, shape->sizes, data);
    Filling filling = {.size = element_size(element)};
    memcpy(filling.element, data, filling.size);
    if (shape->count > MOST_HELD) {
        oh_producer_info producer = {sizeof producer, produce, &filling, sizeof filling, .traits = OH_PULLS};
        return oh_produce_tensor(pass, element, shape->rank, shape->sizes, &producer);
    }
    uint8_t filled[MOST_HELD * sizeof filling.element];
    fill(&filling, filled, (uint64_t)shape->count);
    return oh_make_tensor(pass, element, shape->rank, shape->sizes, filled);
}

static Given read_numbers(oh_pass *pass, const char *name, oh_type type, const Literal *literal, const Shape *shape)
{
    int32_t element = oh_type_element(pass, type);
    uint8_t *data = oh_alloc(pass, literal->count * element_size(element));
    oh_buffer json = {0};
    for (size_t index = 0; index < literal->count; index++) {
        const char *spelled = literal_store(pass, literal->words[index], element, data + index * element_size(element));
        if (!spelled) {
            oh_fail(pass, "the input '%s' is %s, which cannot hold '%s'", name, oh_type_text(pass, type),
                    literal->words[index]);
            return (Given){0};
        }
        oh_append_text(pass, &json, ", ", spelled);
    }
    return (Given){make_numbers(pass, element, shape, data, literal->count), oh_buffer_text(&json)};
}

static Given read_string(oh_pass *pass, const char *name, oh_type type, const char *text, const Shape *shape)
{
    if (shape->count == 1)
        return (Given){oh_make_tensor(pass, OH_STRING, shape->rank, shape->sizes, &(oh_bytes){text, strlen(text)}),
                       oh_json_string(pass, text)};
    oh_fail(pass, "the input '%s' is %s, but only a single string can be given", name, oh_type_text(pass, type));
    return (Given){0};
}

static bool looks_like_shape(const char *text)
{
    return strchr(text, 'x') && !text[strspn(text, "0123456789x?")];
}

Given value_read(oh_pass *pass, const char *name, const char *text, oh_type type)
{
    int32_t element = oh_type_kind(pass, type) == OH_TENSOR_TYPE ? oh_type_element(pass, type) : 0;
    const char *type_text = oh_type_text(pass, type);
    Literal literal = {.count = 1};
    const char *mistake = element == OH_STRING ? NULL : literal_parse(pass, text, &literal);
    Shape shape = {0};
    if (element != OH_STRING && looks_like_shape(text))
        oh_fail(pass, "'%s' is no value for the input '%s'; if it is a shape, use --set set_shapes.inputs=%s=%s", text,
                name, name, text);
    else if (element != OH_STRING && !element_size(element))
        oh_fail(pass,
                "the input '%s' is %s; only a tensor of bool, strings, integers of 8 bits or more, or floats of 16 or "
                "more can be given a value",
                name, type_text);
    else if (mistake)
        oh_fail(pass, "'%s' is no value for the input '%s': %s; write it like 16000, true or [[1,2],[3,4]]", text, name,
                mistake);
    else if (!choose_shape(pass, type, &literal, &shape) && literal.rank)
        oh_fail(pass, "the input '%s' is %s, but its value has the shape [%s]", name, type_text,
                join_sizes(pass, literal.sizes, literal.rank));
    else if (!literal.rank && oh_type_rank(pass, type) > 0 && !oh_is_static(pass, type))
        oh_fail(pass,
                "the input '%s' is %s, and one element does not say how large it is: fix its shape with set_shapes "
                "first, or give all elements in brackets",
                name, type_text);
    else if (!(shape.count <= MOST_ELEMENTS))
        oh_fail(pass, "the input '%s' is %s, which is too large for a constant", name, type_text);
    if (oh_failed(pass))
        return (Given){0};
    Given given = element == OH_STRING ? read_string(pass, name, type, text, &shape)
                                       : read_numbers(pass, name, type, &literal, &shape);
    if (given.tensor)
        given.json = oh_format(pass, "{\"element_type\": %d, \"shape\": [%s], \"elements\": [%s]}", element,
                               join_sizes(pass, shape.sizes, shape.rank), given.json);
    return given;
}

bool value_is_same(oh_pass *pass, oh_tensor a, oh_tensor b)
{
    if (oh_element_of(pass, a) == OH_STRING) {
        oh_bytes first = oh_tensor_string(pass, a, 0), second = oh_tensor_string(pass, b, 0);
        return first.size == second.size && (!first.size || memcmp(first.data, second.data, first.size) == 0);
    }
    uint8_t first[BLOCK] = {0}, second[BLOCK] = {0};
    uint64_t size = oh_tensor_size(pass, a);
    for (uint64_t offset = 0; offset < size && !oh_failed(pass); offset += BLOCK) {
        uint64_t length = size - offset < BLOCK ? size - offset : BLOCK;
        oh_read_tensor(pass, a, offset, length, first);
        oh_read_tensor(pass, b, offset, length, second);
        if (memcmp(first, second, length) != 0)
            return false;
    }
    return true;
}
