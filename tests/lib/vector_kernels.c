// Prints a hash of what each vector kernel makes of awkward numbers. Every processor must print the same.
#include "lib/kernels/quantizing.c" // NOLINT(bugprone-suspicious-include): its producer is private

#include <inttypes.h>
#include <stdio.h>

enum {
    ROWS = 291,
    COLUMNS = 139,
    COUNT = ROWS * COLUMNS,
    HALVES = 1 << 16,
};

static uint32_t random_bits(void)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

static void print_hash(const char *label, const void *data, size_t size)
{
    uint64_t hash = 14695981039346656037U;
    for (size_t index = 0; index < size; index++)
        hash = (hash ^ ((const uint8_t *)data)[index]) * 1099511628211U;
    printf("%s %016" PRIx64 "\n", label, hash);
}

// Every number of 16 bits, and then floats on and beside those and the ties between them.
static void convert(int32_t element)
{
    static uint16_t halves[HALVES];
    static float singles[HALVES];
    for (size_t index = 0; index < HALVES; index++)
        halves[index] = (uint16_t)index;
    numbers_widen(element, halves, singles, HALVES);
    print_hash("widened", singles, sizeof singles);
    const uint32_t tails[] = {0, 1, 0x0FFF, 0x1000, 0x1001, 0x3000, 0x7FFF, 0x8000, 0x8001, 0xF000, 0xFFFF};
    for (size_t tail = 0; tail < sizeof tails / sizeof *tails; tail++) {
        for (uint32_t index = 0; index < HALVES; index++)
            memcpy(&singles[index], &(uint32_t){index << 16 | tails[tail]}, sizeof *singles);
        numbers_narrow(element, singles, halves, HALVES);
        print_hash("narrowed", halves, sizeof halves);
        numbers_narrow_clamped(element, singles, halves, HALVES);
        print_hash("clamped", halves, sizeof halves);
    }
}

static const void *pull(const oh_request *request, uint64_t source, oh_region region)
{
    static float tile[TILE_ROWS * TILE_COLUMNS];
    size_t width = element_size(((const Job *)request->context)->element);
    for (uint64_t run = 0; run < region.runs; run++)
        memcpy((char *)tile + run * region.length * width,
               (const char *)request->sources[source] + (region.first + run * region.stride) * width,
               region.length * width);
    return tile;
}

static void quantize(const void *matrix, int32_t element, Quantization how)
{
    static uint32_t out[COUNT];
    for (QuantizedPart part = PART_CODES; part <= (how.is_symmetric ? PART_SCALES : PART_ZERO_POINTS); part++) {
        Job job = job_for(how, part, element, ROWS, COLUMNS);
        size_t count = job.line * (how.is_standard ? job.blocks : COLUMNS);
        size_t bits = part == PART_SCALES ? 8 * element_size(element) : how.is_standard ? (size_t)how.bits : 8;
        oh_request request = {.context = &job, .sources = &matrix, .out = out, .pull = pull};
        request.region = oh_range(0, count);
        request.out_size = (count * bits + 7) / 8;
        print_hash(produce_part(&request) ? "failed" : "quantized", out, request.out_size);
    }
}

int main(void)
{
    // Columns of zeros, of ties, of subnormal numbers, and of ordinary ones.
    static const float steps[] = {0, 0.25F, 0x1p-140F, 0x1p-30F, 0x1.234568p-24F, 0x1.777778p-30F, 0x1.9ABCDEp-20F};
    static float singles[COUNT];
    static uint16_t halves[COUNT];
    for (size_t index = 0; index < COUNT; index++) {
        size_t kind = index % COLUMNS % 7;
        int32_t multiple = (int32_t)random_bits() / (kind < 4 ? 1 << 27 : 1 << 6);
        singles[index] = (float)multiple * steps[kind];
    }
    const int32_t elements[] = {OH_FLOAT, OH_FLOAT16, OH_BFLOAT16};
    for (int32_t at = 0; at < 3; at++) {
        if (at) {
            convert(elements[at]);
            numbers_narrow(elements[at], singles, halves, COUNT);
        }
        for (int32_t bits = 2; bits <= 8; bits *= 2)
            for (int32_t mode = 0; mode < 4; mode++)
                quantize(at ? (const void *)halves : singles, elements[at],
                         (Quantization){bits, 16 << (bits / 4 + at), mode & 1, mode >> 1});
    }
    return 0;
}
