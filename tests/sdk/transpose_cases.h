// Matrices around every edge of the tiles and vectors. It needs only libc, so that it also builds for other processors.
#ifndef TESTS_SDK_TRANSPOSE_CASES_H
#define TESTS_SDK_TRANSPOSE_CASES_H

#include <onnxhost/producers.h>
#include <onnxhost/transpose.h>

#include <stdlib.h>

typedef void Transposer(const oh_matrix *source, size_t first, size_t count, void *out);

// A request that is answered from a matrix in memory, as the host would.
typedef struct Puller {
    oh_request request;
    unsigned char tile[OH_TILE_ROWS * OH_TILE_BYTES];
} Puller;

static inline const void *pull_from_memory(const oh_request *request, uint64_t index, oh_region region)
{
    const oh_matrix *source = (const oh_matrix *)request->context;
    unsigned char *tile = ((Puller *)request)->tile;
    size_t size = region.length * source->width;
    if (index || region.runs * size > sizeof((Puller *)0)->tile)
        abort();
    for (size_t run = 0; run < region.runs; run++)
        memcpy(tile + run * size, (const char *)source->data + (region.first + run * region.stride) * source->width,
               size);
    return tile;
}

static inline void transpose_by_pulling(const oh_matrix *source, size_t first, size_t count, void *out)
{
    static Puller puller;
    puller.request.context = source;
    puller.request.out = out;
    puller.request.region = oh_range(first * source->rows, count * source->rows);
    puller.request.pull = pull_from_memory;
    if (puller.request.region.length && oh_pull_transposed(&puller.request) != 0)
        abort();
}

// Both buffers start at odd addresses and end with their data, where a sanitizer sees any overrun.
static inline int is_wrong(Transposer *transpose, size_t rows, size_t columns, size_t width, size_t first)
{
    size_t size = rows * columns * width, count = columns - first - first / 2;
    unsigned char *in = (unsigned char *)malloc(size + 1), *out = (unsigned char *)calloc(count * rows * width + 1, 1);
    if (!in || !out)
        abort();
    for (size_t index = 0; index <= size; index++)
        in[index] = (unsigned char)((index * 2654435761U) >> 13);
    oh_matrix source = {in + 1, rows, columns, width};
    transpose(&source, first, count, out + 1);
    int wrong = out[0] != 0;
    for (size_t row = 0; row < count; row++)
        for (size_t column = 0; column < rows; column++)
            wrong |= memcmp(out + 1 + (row * rows + column) * width, in + 1 + (column * columns + first + row) * width,
                            width) != 0;
    free(in);
    free(out);
    return wrong;
}

static inline int count_wrong_cases(Transposer *transpose)
{
    static const size_t sizes[] = {0, 1, 2, 3, 7, 8, 15, 17, 33, 64, 67, 129, 256, 277};
    const size_t count = sizeof sizes / sizeof *sizes;
    int wrong = 0;
    for (size_t width = 1; width <= 8; width *= 2) {
        for (size_t index = 0; index < count * count; index++) {
            size_t rows = sizes[index / count], columns = sizes[index % count];
            wrong += is_wrong(transpose, rows, columns, width, 0);
            wrong += is_wrong(transpose, rows, columns, width, columns / 3);
        }
    }
    return wrong;
}

#endif
