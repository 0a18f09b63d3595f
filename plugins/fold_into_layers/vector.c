#include "vector.h"

#include "lib/annotations.h"
#include "lib/numbers.h"

#include <math.h>

void vector_fill(oh_pass *pass, Vector *vector, int64_t count, double number)
{
    if (count > vector->capacity) {
        vector->capacity = 2 * count;
        vector->items = oh_alloc(pass, (uint64_t)vector->capacity * sizeof *vector->items);
    }
    vector->count = count;
    for (int64_t index = 0; index < count; index++)
        vector->items[index] = number;
}

void vector_widen(oh_pass *pass, Vector *vector, int64_t count)
{
    if (count > vector->count)
        vector_fill(pass, vector, count, vector->items[0]);
}

bool vector_read(oh_pass *pass, Vector *vector, oh_value value)
{
    oh_tensor tensor = oh_constant(pass, value);
    int32_t element = tensor ? oh_element_of(pass, tensor) : 0;
    if (!element_is_floating(element) || value_is_annotated(pass, value))
        return false;
    uint64_t size = oh_tensor_size(pass, tensor), count = size / element_size(element);
    if (!count || count > MOST_CHANNELS)
        return false;
    vector_fill(pass, vector, (int64_t)count, 0);
    oh_read_tensor(pass, tensor, 0, size, vector->items);
    for (size_t index = count; index--;) { // from the back, since the elements widen in place
        vector->items[index] = number_load(element, vector->items, index);
        if (!isfinite(vector->items[index]))
            return false;
    }
    return true;
}

bool vector_is_all(const Vector *vector, double number)
{
    for (int64_t index = 0; index < vector->count; index++)
        if (vector->items[index] != number)
            return false;
    return true;
}

double vector_largest(const Vector *vector)
{
    double largest = 0;
    for (int64_t index = 0; index < vector->count; index++)
        largest = isnan(vector->items[index]) ? INFINITY : fmax(largest, fabs(vector->items[index]));
    return largest;
}

double vector_smallest(const Vector *vector)
{
    double smallest = vector_largest(vector);
    for (int64_t index = 0; index < vector->count; index++)
        if (vector->items[index] != 0)
            smallest = fmin(smallest, fabs(vector->items[index]));
    return smallest;
}

oh_value vector_constant(oh_pass *pass, const Vector *vector, oh_node near, int32_t element, int32_t rank,
                         const int64_t *sizes)
{
    void *bytes = oh_alloc(pass, (uint64_t)vector->count * element_size(element));
    for (int64_t index = 0; index < vector->count; index++)
        number_store(element, bytes, (size_t)index, vector->items[index]);
    const char *name = *oh_name(pass, near) ? oh_format(pass, "%s/folded", oh_name(pass, near)) : "folded";
    return oh_add_constant(pass, oh_graph_of(pass, near), oh_make_tensor(pass, element, rank, sizes, bytes), name);
}
