#include "datum.h"

#include "lib/numbers.h"

oh_tensor known_tensor(oh_pass *pass, oh_value value)
{
    static const char evaluated; // oh_evaluated() makes a new tensor each time
    const void *key[] = {&evaluated, value};
    oh_tensor tensor = oh_constant(pass, value);
    tensor = tensor ? tensor : oh_recall(pass, (const void *)key, sizeof key);
    if (!tensor && (tensor = oh_evaluated(pass, value)))
        oh_remember(pass, (const void *)key, sizeof key, (void *)tensor);
    return tensor;
}

static bool fill(Datum *datum, bool is_list, int32_t element, const void *data, size_t count)
{
    if (count > MOST_ITEMS)
        return false;
    datum->sort = is_list ? SORT_NUMBERS : SORT_NUMBER;
    datum->count = (int32_t)count;
    for (size_t index = 0; index < count; index++)
        datum->items[index] = number_from(element, data, index);
    return true;
}

bool datum_of_attribute(const oh_attribute *attribute, Datum *datum)
{
    int32_t kind = attribute->reference ? 0 : attribute->kind;
    if (kind == OH_ATTRIBUTE_STRING) {
        const oh_bytes *text = attribute->items;
        datum->sort = SORT_TEXT;
        datum->count = 0;
        datum->text = text->size ? text->data : "";
        return strlen(datum->text) == text->size;
    }
    bool is_whole = kind == OH_ATTRIBUTE_INT || kind == OH_ATTRIBUTE_INTS;
    bool is_list = kind == OH_ATTRIBUTE_INTS || kind == OH_ATTRIBUTE_FLOATS;
    return (is_whole || is_list || kind == OH_ATTRIBUTE_FLOAT) &&
           fill(datum, is_list, is_whole ? OH_INT64 : OH_FLOAT, attribute->items, (size_t)attribute->count);
}

bool datum_of_value(oh_pass *pass, oh_value value, Datum *datum)
{
    oh_tensor tensor = known_tensor(pass, value);
    int32_t element = oh_element_of(pass, tensor);
    uint64_t data[MOST_ITEMS], size = element_size(element) ? oh_tensor_size(pass, tensor) : 0;
    if (!element_size(element) || size > MOST_ITEMS * element_size(element))
        return false;
    oh_read_tensor(pass, tensor, 0, size, data);
    return !oh_failed(pass) && fill(datum, oh_rank_of(pass, tensor) > 0, element, data, size / element_size(element));
}

bool datum_equal(oh_pass *pass, const Datum *a, const Datum *b)
{
    if (a->sort == SORT_TEXT || b->sort == SORT_TEXT)
        return a->sort == b->sort && strcmp(a->text, b->text) == 0;
    for (int32_t index = 0; index < a->count && a->count == b->count; index++)
        if (!number_is(number_equal(pass, a->items[index], b->items[index]), 1))
            return false;
    return a->count == b->count;
}

const char *datum_text(oh_pass *pass, const Datum *datum)
{
    if (datum->sort == SORT_TEXT)
        return oh_format(pass, "\"%s\"", datum->text);
    oh_buffer items = {0};
    for (int32_t index = 0; index < datum->count; index++)
        oh_append_text(pass, &items, ", ", number_text(pass, datum->items[index]));
    return oh_format(pass, datum->sort == SORT_NUMBERS ? "[%s]" : "%s", oh_buffer_text(&items));
}
