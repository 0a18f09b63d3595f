// Interns the contents of values, converts between them and stored tensors, and weakens facts where paths meet.
#include "shape/fact.h"

#include "support/limits.h"

#include <math.h>
#include <string.h>

// Shapes are computed in int64, int32 and bool. Tensors of other types are read only up to the length of a list of
// scales, so that biases and quantized weights cost nothing.
enum {
    SHORT_LIST_LIMIT = 16
};

static bool is_signed(int32_t element)
{
    return element == ELEMENT_INT64 || element == ELEMENT_INT32 || element == ELEMENT_INT16 || element == ELEMENT_INT8;
}

bool element_is_integer(int32_t element)
{
    return is_signed(element) || element == ELEMENT_BOOL || element == ELEMENT_UINT8 || element == ELEMENT_UINT16 ||
           element == ELEMENT_UINT32 || element == ELEMENT_UINT64;
}

bool element_is_real(int32_t element)
{
    return element == ELEMENT_FLOAT || element == ELEMENT_DOUBLE;
}

Dim element_wrap(int32_t element, uint64_t bits)
{
    if (element == ELEMENT_INT64)
        return dim_number((int64_t)bits);
    if (element == ELEMENT_UINT64)
        return bits > INT64_MAX ? dim_unknown() : dim_number((int64_t)bits);
    if (element == ELEMENT_BOOL)
        return dim_number(bits != 0);
    if (!element_is_integer(element))
        return dim_unknown();
    int64_t range = INT64_C(1) << element_bits(element);
    int64_t number = (int64_t)(bits & (uint64_t)(range - 1));
    return dim_number(is_signed(element) && number >= range / 2 ? number - range : number);
}

// The one array that is set. None of the item types has padding, so they compare as bytes.
static Bytes array_of(const Contents *contents)
{
    if (contents->values)
        return (Bytes){(const uint8_t *)contents->values, contents->count * sizeof(Dim)};
    if (contents->reals)
        return (Bytes){(const uint8_t *)contents->reals, contents->count * sizeof(double)};
    if (contents->fractions)
        return (Bytes){(const uint8_t *)contents->fractions, contents->count * sizeof(Fraction)};
    return (Bytes){(const uint8_t *)contents->items, contents->count * sizeof(const Type *)};
}

static bool contents_match(const void *item, const void *key)
{
    const Contents *a = item;
    const Contents *b = key;
    if (a->count != b->count || !a->values != !b->values || !a->reals != !b->reals || !a->items != !b->items ||
        a->has_only_sizes != b->has_only_sizes)
        return false;
    Bytes left = array_of(a);
    Bytes right = array_of(b);
    return left.data && right.data && memcmp(left.data, right.data, left.size) == 0;
}

static const Contents *intern(Facts *facts, Contents key)
{
    Bytes array = array_of(&key);
    uint64_t hash = hash_bytes(array.data, array.size, key.count);
    Contents *contents = table_find(&facts->contents, hash, contents_match, &key);
    if (contents)
        return contents;
    const void *copy = arena_copy(&facts->model->arena, array.data, array.size);
    contents = ARENA_NEW(&facts->model->arena, Contents);
    *contents = key;
    contents->values = key.values ? copy : NULL;
    contents->reals = key.reals ? copy : NULL;
    contents->fractions = key.fractions ? copy : NULL;
    contents->items = key.items ? (const Type *const *)copy : NULL;
    table_add(&facts->contents, hash, contents);
    return contents;
}

static void raise_level(Contents *contents, uint32_t level)
{
    if (level > contents->level)
        contents->level = level;
}

static const Contents *intern_values(Facts *facts, size_t count, const Dim *values, bool are_sizes)
{
    static const Dim none[1];
    if (count > CONTENTS_LIMIT)
        return NULL;
    Contents key = {.count = (uint32_t)count, .values = count ? values : none};
    bool tells = !count;
    for (size_t at = 0; at < count; at++) {
        tells |= !dim_is_unknown(values[at]);
        if (values[at].symbol && !dim_is_unknown(values[at])) {
            raise_level(&key, values[at].symbol->level);
            // It is set only where it adds to the bounds, so that facts which say the same are equal.
            key.has_only_sizes |= are_sizes && dim_bounds(values[at]).low < 0;
        }
    }
    return tells ? intern(facts, key) : NULL;
}

const Contents *contents_of_values(Facts *facts, size_t count, const Dim *values)
{
    return intern_values(facts, count, values, false);
}

const Contents *contents_of_sizes(Facts *facts, size_t count, const Dim *values)
{
    return intern_values(facts, count, values, true);
}

const Contents *contents_of_fractions(Facts *facts, size_t count, const Fraction *fractions)
{
    if (count > CONTENTS_LIMIT)
        return NULL;
    Contents key = {.count = (uint32_t)count, .fractions = fractions};
    bool tells = false;
    for (size_t at = 0; at < count; at++) {
        tells |= !dim_is_unknown(fractions[at].numerator);
        if (fractions[at].numerator.symbol)
            raise_level(&key, fractions[at].numerator.symbol->level);
    }
    return tells ? intern(facts, key) : NULL;
}

const Contents *contents_of_reals(Facts *facts, size_t count, const double *reals)
{
    static const double none[1];
    if (count > CONTENTS_LIMIT)
        return NULL;
    for (size_t at = 0; at < count; at++)
        if (isnan(reals[at])) // its bits would not survive
            return NULL;
    return intern(facts, (Contents){.count = (uint32_t)count, .reals = count ? reals : none});
}

const Contents *contents_of_items(Facts *facts, size_t count, const Type *const *items)
{
    static const Type *const none[1];
    if (count > CONTENTS_LIMIT)
        return NULL;
    Contents key = {.count = (uint32_t)count, .items = count ? items : none};
    for (size_t at = 0; at < count; at++)
        if (items[at])
            raise_level(&key, items[at]->level);
    return intern(facts, key);
}

// `raw_data` is little-endian.
static uint64_t load_bits(const uint8_t *bytes, size_t width)
{
    uint64_t bits = 0;
    for (size_t at = 0; at < width; at++)
        bits |= (uint64_t)bytes[at] << 8 * at;
    return bits;
}

typedef union RealBits {
    uint64_t wide_bits;
    uint32_t narrow_bits;
    double wide;
    float narrow;
} RealBits;

static const Contents *decode(Facts *facts, int32_t element, size_t count, const uint8_t *bytes)
{
    size_t width = (size_t)element_bits(element) / 8;
    if (element_is_real(element)) {
        double reals[SHORT_LIST_LIMIT];
        for (size_t at = 0; at < count; at++) {
            uint64_t bits = load_bits(bytes + at * width, width);
            reals[at] = element == ELEMENT_FLOAT ? (RealBits){.narrow_bits = (uint32_t)bits}.narrow
                                                 : (RealBits){.wide_bits = bits}.wide;
        }
        return contents_of_reals(facts, count, count ? reals : NULL);
    }
    Dim values[CONTENTS_LIMIT];
    for (size_t at = 0; at < count; at++)
        values[at] = element_wrap(element, load_bits(bytes + at * width, width));
    return contents_of_values(facts, count, count ? values : NULL);
}

static int64_t most_elements_read(const Type *type)
{
    if (type->element == ELEMENT_INT64 || type->element == ELEMENT_INT32 || type->element == ELEMENT_BOOL)
        return CONTENTS_LIMIT;
    return type->rank <= 1 && (element_is_integer(type->element) || element_is_real(type->element)) ? SHORT_LIST_LIMIT
                                                                                                    : -1;
}

Fact fact_of_tensor(Facts *facts, const Tensor *tensor)
{
    Fact fact = {tensor->type, NULL};
    uint8_t bytes[CONTENTS_LIMIT * sizeof(int64_t)];
    if (tensor->size > sizeof bytes || !tensor->type)
        return fact;
    int64_t count = type_count(tensor->type);
    if (count < 0 || count > most_elements_read(tensor->type) || !tensor_is_readable(tensor) ||
        !tensor_is_cheap(tensor))
        return fact;
    // A tensor that cannot be read is the writer's to report.
    Error error = {0};
    if (!count || tensor_read(tensor, 0, tensor->size, bytes, &error))
        fact.contents = decode(facts, tensor->type->element, (size_t)count, bytes);
    error_free(&error);
    return fact;
}

static bool is_exact(Fact fact)
{
    const Contents *contents = fact.contents;
    if (!contents || !fact.type || fact.type->kind != TYPE_TENSOR || type_count(fact.type) != contents->count)
        return false;
    if (!contents->values)
        return contents->reals && element_is_real(fact.type->element);
    for (uint32_t at = 0; at < contents->count; at++)
        if (!dim_is_number(contents->values[at]))
            return false;
    return element_is_integer(fact.type->element);
}

static uint64_t bits_of(const Contents *contents, int32_t element, size_t index)
{
    if (contents->values)
        return (uint64_t)contents->values[index].number;
    if (element == ELEMENT_FLOAT)
        return (RealBits){.narrow = (float)contents->reals[index]}.narrow_bits;
    return (RealBits){.wide = contents->reals[index]}.wide_bits;
}

const Tensor *fact_to_tensor(Facts *facts, Fact fact)
{
    if (!is_exact(fact))
        return NULL;
    size_t width = (size_t)element_bits(fact.type->element) / 8;
    uint8_t *bytes = arena_alloc(&facts->model->arena, fact.contents->count * width);
    for (size_t index = 0; index < fact.contents->count; index++) {
        uint64_t bits = bits_of(fact.contents, fact.type->element, index);
        for (size_t at = 0; at < width; at++)
            bytes[index * width + at] = (uint8_t)(bits >> 8 * at);
    }
    return tensor_from_bytes(facts->model, fact.type, bytes);
}

static Dim dim_join(Dim a, Dim b)
{
    return dim_same(a, b) ? a : dim_unknown();
}

const Type *type_join(Facts *facts, const Type *a, const Type *b)
{
    if (a == b)
        return a;
    if (!a || !b || a->kind != b->kind)
        return NULL;
    Dim dims[LIMIT_RANK];
    int32_t rank = a->rank == b->rank ? a->rank : RANK_UNKNOWN;
    for (int32_t axis = 0; axis < rank; axis++)
        dims[axis] = dim_join(a->dims[axis], b->dims[axis]);
    return type_make(facts->model, a->kind, a->element == b->element ? a->element : ELEMENT_UNKNOWN, rank,
                     rank > 0 ? dims : NULL, type_join(facts, a->inner, b->inner));
}

static const Contents *contents_join(Facts *facts, const Contents *a, const Contents *b)
{
    if (a == b)
        return a;
    if (!a || !b || a->count != b->count || !a->count)
        return NULL;
    if (a->values && b->values) {
        Dim values[CONTENTS_LIMIT];
        for (uint32_t at = 0; at < a->count; at++)
            values[at] = dim_join(a->values[at], b->values[at]);
        return intern_values(facts, a->count, values, a->has_only_sizes && b->has_only_sizes);
    }
    if (a->items && b->items) {
        const Type *items[CONTENTS_LIMIT];
        for (uint32_t at = 0; at < a->count; at++)
            items[at] = type_join(facts, a->items[at], b->items[at]);
        return contents_of_items(facts, a->count, items);
    }
    return NULL;
}

Fact fact_join(Facts *facts, Fact a, Fact b)
{
    Fact joined = {type_join(facts, a.type, b.type), NULL};
    if (joined.type && (!type_is_tensor(joined.type) || a.type == b.type))
        joined.contents = contents_join(facts, a.contents, b.contents);
    return joined;
}

static Dim dim_below_level(Dim dim, uint32_t level)
{
    return dim.symbol && dim.symbol->level >= level ? dim_unknown() : dim;
}

static const Type *type_below_level(Facts *facts, const Type *type, uint32_t level)
{
    if (!type || type->level < level)
        return type;
    Dim dims[LIMIT_RANK];
    for (int32_t axis = 0; axis < type->rank; axis++)
        dims[axis] = dim_below_level(type->dims[axis], level);
    return type_make(facts->model, type->kind, type->element, type->rank, type->rank > 0 ? dims : NULL,
                     type_below_level(facts, type->inner, level));
}

static const Contents *contents_below_level(Facts *facts, const Contents *contents, uint32_t level)
{
    if (!contents || contents->level < level || contents->reals || !contents->count)
        return contents;
    if (contents->values) {
        Dim values[CONTENTS_LIMIT];
        for (uint32_t at = 0; at < contents->count; at++)
            values[at] = dim_below_level(contents->values[at], level);
        return intern_values(facts, contents->count, values, contents->has_only_sizes);
    }
    if (contents->items) {
        const Type *items[CONTENTS_LIMIT];
        for (uint32_t at = 0; at < contents->count; at++)
            items[at] = type_below_level(facts, contents->items[at], level);
        return contents_of_items(facts, contents->count, items);
    }
    return NULL;
}

Fact fact_below_level(Facts *facts, Fact fact, uint32_t level)
{
    return (Fact){type_below_level(facts, fact.type, level), contents_below_level(facts, fact.contents, level)};
}
