// Transposing bytes in memory, for <onnxhost/transpose.h>. Nothing here is part of the interface, and any release may
// change it.
//
// A matrix is cut into tiles that fit the first-level cache. Rows that lie a power of two apart compete for one set of
// that cache, so a tile's rows are first copied side by side into a buffer. From there each row of the result is
// written a whole cache line at a time.
#ifndef ONNXHOST_TRANSPOSE_KERNELS_H
#define ONNXHOST_TRANSPOSE_KERNELS_H

#include "abi.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

// A row-major matrix, which need not be aligned.
typedef struct oh_matrix {
    const void *data;
    size_t rows, columns;
    size_t width; // of an element in bytes: 1, 2, 4 or 8
} oh_matrix;

enum {
    OH_TILE_ROWS = 64,
    OH_TILE_BYTES = 256,    // of each row
    OH_TILE_LOOKAHEAD = 16, // the processor does not foresee reads so far apart, so we ask this many rows early
};

// A part of a matrix in the buffer, and where its transposition goes.
typedef struct oh_tile {
    const unsigned char *in;
    size_t rows, columns; // of `in`
    unsigned char *out;
    size_t in_stride, out_stride; // in bytes
} oh_tile;

// Each caller passes a constant width, so that the compiler makes a version for it.
#define OH_SPECIALIZED static inline __attribute__((always_inline))

OH_SPECIALIZED void oh_transpose_elements(oh_tile tile, size_t width)
{
    for (size_t column = 0; column < tile.columns; column++)
        for (size_t row = 0; row < tile.rows; row++)
            memcpy(tile.out + column * tile.out_stride + row * width, tile.in + row * tile.in_stride + column * width,
                   width);
}

// The portable way to transpose one tile.
static inline void oh_transpose_tile_portably(const oh_tile *tile, size_t width)
{
    if (width == 1)
        oh_transpose_elements(*tile, 1);
    else if (width == 2)
        oh_transpose_elements(*tile, 2);
    else if (width == 4)
        oh_transpose_elements(*tile, 4);
    else
        oh_transpose_elements(*tile, 8);
}

#if defined(__x86_64__)
#define OH_AVX2 __attribute__((target("avx2")))

OH_AVX2 OH_SPECIALIZED void oh_interleave(__m256i a, __m256i b, size_t width, __m256i *pair)
{
    pair[0] = width == 2   ? _mm256_unpacklo_epi16(a, b)
              : width == 4 ? _mm256_unpacklo_epi32(a, b)
                           : _mm256_unpacklo_epi64(a, b);
    pair[1] = width == 2   ? _mm256_unpackhi_epi16(a, b)
              : width == 4 ? _mm256_unpackhi_epi32(a, b)
                           : _mm256_unpackhi_epi64(a, b);
}

// Transposes 2n rows of n elements, where n elements are 16 bytes. Each half of the vectors holds one square of n by n,
// and interleaving its upper rows with its lower ones log2(n) times transposes it.
OH_AVX2 OH_SPECIALIZED void oh_transpose_squares(const unsigned char *in, size_t in_stride, unsigned char *out,
                                                 size_t out_stride, size_t width)
{
    const size_t n = 16 / width;
    __m256i rows[8], mixed[8];
#pragma GCC unroll 8
    for (size_t i = 0; i < n; i++) {
        __m128i upper = _mm_loadu_si128((const __m128i *)(in + i * in_stride));
        __m128i lower = _mm_loadu_si128((const __m128i *)(in + (n + i) * in_stride));
        rows[i] = _mm256_inserti128_si256(_mm256_castsi128_si256(upper), lower, 1);
    }
    const size_t rounds = width == 2 ? 3 : width == 4 ? 2 : 1;
#pragma GCC unroll 3
    for (size_t round = 0; round < rounds; round++) {
#pragma GCC unroll 4
        for (size_t i = 0; i < n / 2; i++)
            oh_interleave(rows[i], rows[n / 2 + i], width, &mixed[2 * i]);
#pragma GCC unroll 8
        for (size_t i = 0; i < n; i++)
            rows[i] = mixed[i];
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < n; i++)
        _mm256_storeu_si256((__m256i *)(out + i * out_stride), rows[i]);
}

// Where the tile is not a whole number of steps, the last step overlaps the one before it.
OH_AVX2 OH_SPECIALIZED void oh_transpose_vectors(oh_tile tile, size_t width)
{
    const size_t across = 16 / width, down = 2 * across;
    if (tile.columns < across || tile.rows < down) {
        oh_transpose_elements(tile, width);
        return;
    }
    for (size_t x = 0; x < tile.columns; x += across) {
        size_t column = x + across <= tile.columns ? x : tile.columns - across;
        for (size_t y = 0; y < tile.rows; y += down) {
            size_t row = y + down <= tile.rows ? y : tile.rows - down;
            oh_transpose_squares(tile.in + row * tile.in_stride + column * width, tile.in_stride,
                                 tile.out + column * tile.out_stride + row * width, tile.out_stride, width);
        }
    }
}

OH_AVX2 static inline void oh_transpose_tile_avx2(const oh_tile *tile, size_t width)
{
    if (width == 1)
        oh_transpose_elements(*tile, 1);
    else if (width == 2)
        oh_transpose_vectors(*tile, 2);
    else if (width == 4)
        oh_transpose_vectors(*tile, 4);
    else
        oh_transpose_vectors(*tile, 8);
}
#endif

// Copies the tile whose first element is at `row` and `column` into the buffer.
static inline void oh_load_tile(const oh_matrix *source, size_t row, size_t column, const oh_tile *tile,
                                unsigned char *buffer)
{
    const size_t stride = source->columns * source->width, size = tile->columns * source->width;
    const unsigned char *corner = (const unsigned char *)source->data + row * stride + column * source->width;
    for (size_t i = 0; i < tile->rows; i++) {
        const unsigned char *in = corner + i * stride;
        if (row + i + OH_TILE_LOOKAHEAD < source->rows) {
            for (size_t offset = 0; offset < size; offset += 64)
                __builtin_prefetch(in + OH_TILE_LOOKAHEAD * stride + offset);
            __builtin_prefetch(in + OH_TILE_LOOKAHEAD * stride + size - 1); // an unaligned row has one more line
        }
        if (size == OH_TILE_BYTES) // a constant size is copied without a call
            memcpy(buffer + i * OH_TILE_BYTES, in, OH_TILE_BYTES);
        else
            memcpy(buffer + i * OH_TILE_BYTES, in, size);
    }
}

static inline void oh_transpose_tiles(const oh_matrix *source, size_t first, size_t count, void *out,
                                      void (*transpose_tile)(const oh_tile *tile, size_t width))
{
    __attribute__((aligned(64))) unsigned char buffer[OH_TILE_ROWS * OH_TILE_BYTES];
    const size_t width = source->width, down = OH_TILE_ROWS, across = OH_TILE_BYTES / width;
    oh_tile tile = {buffer, 0, 0, NULL, OH_TILE_BYTES, source->rows * width};
    for (size_t column = 0; column < count; column += across) {
        tile.columns = count - column < across ? count - column : across;
        for (size_t row = 0; row < source->rows; row += down) {
            tile.rows = source->rows - row < down ? source->rows - row : down;
            tile.out = (unsigned char *)out + column * tile.out_stride + row * width;
            oh_load_tile(source, row, first + column, &tile, buffer);
            transpose_tile(&tile, width);
        }
    }
}

// Writes `count` rows of the transposition, from row `first` on, with no vector instructions of its own.
static inline void oh_transpose_portably(const oh_matrix *source, size_t first, size_t count, void *out)
{
    oh_transpose_tiles(source, first, count, out, oh_transpose_tile_portably);
}

// Transposes one tile in the fastest way that this processor has.
static inline void oh_transpose_tile(const oh_tile *tile, size_t width)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2")) {
        oh_transpose_tile_avx2(tile, width);
        return;
    }
#endif
    oh_transpose_tile_portably(tile, width);
}

// Writes the same bytes as oh_transpose_portably(), in the fastest way.
static inline void oh_transpose(const oh_matrix *source, size_t first, size_t count, void *out)
{
    oh_transpose_tiles(source, first, count, out, oh_transpose_tile);
}

#if OH_ABI_LEVEL >= 2

// Writes the transposition of a rectangle of a producer's source, which is given as a region. Pulling a tile puts its
// rows side by side. A narrow rectangle gets taller tiles.
static inline int32_t oh_transpose_pulled(const oh_request *request, oh_region rectangle, size_t width,
                                          unsigned char *out)
{
    const size_t across = rectangle.length < OH_TILE_BYTES / width ? rectangle.length : OH_TILE_BYTES / width;
    const size_t down = OH_TILE_ROWS * (OH_TILE_BYTES / width / across);
    oh_tile tile = {NULL, 0, 0, NULL, 0, rectangle.runs * width};
    for (size_t column = 0; column < rectangle.length; column += across) {
        tile.columns = rectangle.length - column < across ? rectangle.length - column : across;
        tile.in_stride = tile.columns * width;
        for (size_t row = 0; row < rectangle.runs; row += down) {
            tile.rows = rectangle.runs - row < down ? rectangle.runs - row : down;
            oh_region part = {rectangle.first + row * rectangle.stride + column, tile.columns, tile.rows,
                              rectangle.stride};
            tile.in = (const unsigned char *)request->pull(request, 0, part);
            if (!tile.in)
                return 0;
            tile.out = out + column * tile.out_stride + row * width;
            oh_transpose_tile(&tile, width);
        }
    }
    return 1;
}

// Writes one run of the transposition: the rest of a row, whole rows, and the start of a row.
static inline int32_t oh_transpose_run(const oh_request *request, uint64_t first, uint64_t length, unsigned char *out)
{
    const oh_matrix *source = (const oh_matrix *)request->context;
    while (length) {
        uint64_t column = first / source->rows, row = first % source->rows, rest = source->rows - row;
        oh_region rectangle = {row * source->columns + column, row || length < rest ? 1 : length / rest,
                               length < rest ? length : rest, source->columns};
        if (!oh_transpose_pulled(request, rectangle, source->width, out))
            return 0;
        uint64_t done = rectangle.length * rectangle.runs;
        first += done;
        length -= done;
        out += done * source->width;
    }
    return 1;
}

// A producer that pulls. Its context is the source's oh_matrix, less the data.
static inline int32_t oh_pull_transposed(const oh_request *request)
{
    const oh_matrix *source = (const oh_matrix *)request->context;
    const oh_region region = request->region;
    unsigned char *out = (unsigned char *)request->out;
    uint64_t column = region.first / source->rows, row = region.first % source->rows;
    if (region.stride == source->rows && row + region.length <= source->rows) {
        oh_region rectangle = {row * source->columns + column, region.runs, region.length, source->columns};
        return !oh_transpose_pulled(request, rectangle, source->width, out);
    }
    for (uint64_t run = 0; run < region.runs; run++, out += region.length * source->width)
        if (!oh_transpose_run(request, region.first + run * region.stride, region.length, out))
            return 1;
    return 0;
}

#endif

#endif
