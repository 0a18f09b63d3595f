// The range of a weight, and its conversion between float, float16 and bfloat16.
#include "weights.h"

#include "lib/numbers.h"
#include "lib/vectors.h"

enum {
    PANEL_ROWS = 64,      // a transposition fills its cache lines with this many
    TILE = 32 << 10,      // elements that are pulled at a time, which stay in the cache
    LEAST_BAND = 1 << 20, // elements
    BANDS_AT_ONCE = 1024,
    THROUGH_FLOAT = 1024,
};

// A tensor as a matrix, cut into bands of rows. Each band has extremes of its own, so the host can share them out.
typedef struct Scan {
    int32_t element;
    uint64_t rows, columns, band_rows;
} Scan;

// The bits of the extremes. As a signed integer the largest positive number is the greatest, and as an unsigned one the
// largest negative number.
typedef struct Extremes {
    int32_t positive;
    uint32_t negative;
    uint32_t specials; // not 0 after an infinity or a NaN
    uint32_t padding;
} Extremes;

enum {
    EXTREMES_WORDS = sizeof(Extremes) / sizeof(uint32_t)
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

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

// Whether the source is bytes in a file or in memory, which are best read in their own order. A pull does not copy
// those, so two neighbouring elements come back at neighbouring addresses.
static bool is_stored(const oh_request *request, const Scan *scan)
{
    uintptr_t first = (uintptr_t)oh_pull(request, 0, oh_range(0, 1));
    return scan->columns > 1 && (uintptr_t)oh_pull(request, 0, oh_range(1, 1)) == first + element_size(scan->element);
}

static bool scan_band(const oh_request *request, uint64_t top, Extremes *extremes)
{
    const Scan *scan = request->context;
    uint64_t bottom = least(top + scan->band_rows, scan->rows);
    uint64_t panel = is_stored(request, scan) ? 1 : least(bottom - top, PANEL_ROWS);
    uint64_t across = least(scan->columns, TILE / panel), down = TILE / across;
    *extremes = (Extremes){0};
    for (uint64_t row = top; row < bottom; row += down) {
        for (uint64_t column = 0; column < scan->columns; column += across) {
            oh_region tile = {row * scan->columns + column, least(across, scan->columns - column),
                              least(down, bottom - row), scan->columns};
            const void *data = oh_pull(request, 0, tile);
            if (!data)
                return false;
            extend(extremes, scan->element, data, oh_region_count(tile));
        }
    }
    return true;
}

// It is only ever asked for one run.
static int32_t produce_extremes(const oh_request *request)
{
    const Scan *scan = request->context;
    for (uint64_t band = 0; band < request->region.length / EXTREMES_WORDS; band++)
        if (!scan_band(request, (request->region.first / EXTREMES_WORDS + band) * scan->band_rows,
                       (Extremes *)request->out + band))
            return 1;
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
    if (!count)
        return (Extent){.is_finite = true};
    uint64_t columns = count > 1 ? (uint64_t)oh_dim_of(pass, tensor, -1).number : 1;
    Scan scan = {element, count / columns, columns, (LEAST_BAND / columns / PANEL_ROWS + 1) * PANEL_ROWS};
    uint64_t bands = (scan.rows + scan.band_rows - 1) / scan.band_rows;
    oh_producer_info info = {sizeof info, produce_extremes, &scan, sizeof scan, &tensor, 1,
                             OH_PULLS,    EXTREMES_WORDS,   0};
    oh_tensor found = oh_produce_tensor(pass, OH_UINT32, 1, (int64_t[]){(int64_t)bands * EXTREMES_WORDS}, &info);
    Extremes all = {.negative = 0x80000000U}, some[BANDS_AT_ONCE];
    for (uint64_t done = 0; done < bands; done += BANDS_AT_ONCE) {
        uint64_t length = least(bands - done, BANDS_AT_ONCE);
        oh_read_tensor(pass, found, done * sizeof *some, length * sizeof *some, some);
        for (const Extremes *own = some; own < some + length && !oh_failed(pass); own++)
            all = (Extremes){own->positive > all.positive ? own->positive : all.positive,
                             own->negative > all.negative ? own->negative : all.negative, own->specials | all.specials,
                             0};
    }
    return (Extent){number_of_bits(element, all.negative), number_of_bits(element, (uint32_t)all.positive),
                    !all.specials};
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
