// The range of a weight, and its conversion between float, float16 and bfloat16.
#include "weights.h"

#include "lib/numbers.h"
#include "lib/vectors.h"

enum {
    PANEL_ROWS = 64, // a transposition fills its cache lines with this many
    SMALLEST_PULL = 32 << 10,
    LARGEST_PULL = 2 << 20, // elements
    THROUGH_FLOAT = 1024,
};

typedef struct Scan {
    int32_t element;
    uint64_t count, step;
} Scan;

// The bits of the extremes. As a signed integer the largest positive number is the greatest, and as an unsigned one the
// largest negative number.
typedef struct Extremes {
    int32_t positive;
    uint32_t negative;
    uint32_t specials; // not 0 after an infinity or a NaN
} Extremes;

// A number of 16 bits is moved to the top of a word.
VECTOR_INLINE void extend_body(Extremes *extremes, int32_t element, const void *data, size_t count)
{
    uint32_t exponent = element == OH_FLOAT16 ? 0x7C000000 : 0x7F800000;
    Extremes found = *extremes;
    for (size_t index = 0; index < count; index++) {
        uint32_t bits =
            element == OH_FLOAT ? ((const uint32_t *)data)[index] : (uint32_t)((const uint16_t *)data)[index] << 16;
        uint32_t special = -(uint32_t)((bits & exponent) == exponent);
        bits &= ~special;
        found.specials |= special;
        found.positive = (int32_t)bits > found.positive ? (int32_t)bits : found.positive;
        found.negative = bits > found.negative ? bits : found.negative;
    }
    *extremes = found;
}

VECTOR_KERNEL(extend, (Extremes * extremes, int32_t element, const void *data, size_t count), extend_body,
              (extremes, element, data, count))

static int32_t produce_extremes(const oh_request *request)
{
    const Scan *scan = request->context;
    Extremes extremes = {.negative = 0x80000000U};
    for (uint64_t done = 0; done < scan->count; done += scan->step) {
        uint64_t length = scan->count - done < scan->step ? scan->count - done : scan->step;
        const void *data = oh_pull(request, 0, oh_range(done, length));
        if (!data)
            return 1;
        extend(&extremes, scan->element, data, length);
    }
    memcpy(request->out, &extremes, sizeof extremes);
    return 0;
}

static float number_of_bits(int32_t element, uint32_t bits)
{
    uint16_t half = (uint16_t)(bits >> 16);
    return (float)number_load(element, element == OH_FLOAT ? (const void *)&bits : &half, 0);
}

Extent weights_extent(oh_pass *pass, oh_tensor tensor)
{
    int32_t element = oh_element_of(pass, tensor);
    uint64_t count = oh_tensor_size(pass, tensor) / (element == OH_FLOAT ? 4 : 2);
    uint64_t panel = (uint64_t)oh_dim_of(pass, tensor, -1).number * PANEL_ROWS;
    Scan scan = {element, count, panel < SMALLEST_PULL ? SMALLEST_PULL : panel > LARGEST_PULL ? LARGEST_PULL : panel};
    oh_producer_info info = {sizeof info, produce_extremes, &scan, sizeof scan, &tensor, 1, OH_PULLS, 3, 0};
    Extremes extremes = {0};
    oh_read_tensor(pass, oh_produce_tensor(pass, OH_UINT32, 1, (int64_t[]){3}, &info), 0, sizeof extremes, &extremes);
    return (Extent){number_of_bits(element, extremes.negative), number_of_bits(element, (uint32_t)extremes.positive),
                    !extremes.specials};
}

typedef struct Conversion {
    int32_t from, to;
} Conversion;

static int32_t produce_converted(const oh_request *request)
{
    const Conversion *conversion = request->context;
    const void *in = oh_pull(request, 0, request->region);
    size_t count = oh_region_count(request->region);
    if (!in)
        return 1;
    if (conversion->from == OH_FLOAT) {
        numbers_narrow_clamped(conversion->to, in, request->out, count);
    } else if (conversion->to == OH_FLOAT) {
        numbers_widen(conversion->from, in, request->out, count);
    } else {
        float singles[THROUGH_FLOAT];
        for (size_t done = 0; done < count; done += THROUGH_FLOAT) {
            size_t length = count - done < THROUGH_FLOAT ? count - done : THROUGH_FLOAT;
            numbers_widen(conversion->from, (const uint16_t *)in + done, singles, length);
            numbers_narrow_clamped(conversion->to, singles, (uint16_t *)request->out + done, length);
        }
    }
    return 0;
}

oh_tensor weights_converted(oh_pass *pass, oh_tensor tensor, int32_t element)
{
    Conversion conversion = {oh_element_of(pass, tensor), element};
    return oh_map_tensor(pass, element, tensor, produce_converted, &conversion, sizeof conversion);
}
