// Block quantization with the bytes of onnxruntime's MatMulNBitsQuantizer, whose every rounding is followed here.
//
// A block runs down a column, so a vector holds the same row of several blocks. The matrix is pulled in tiles, each a
// few bands of blocks high. Codes, scales and zero points are three tensors, and each finds the blocks' ranges anew.
#include "weights.h"

#include "lib/numbers.h"
#include "lib/vectors.h"

#include <onnxhost/transpose_kernels.h>

#include <float.h>
#include <math.h>

enum {
    TILE_ROWS = 256, // a multiple of every block size
    TILE_COLUMNS = 128,
};

// Adding this and cutting off the fraction rounds halves away from 0. With 0.5, the sum itself could round up.
#define ALMOST_HALF 0x1.fffffep-2F

typedef struct Job {
    Quantization how;
    QuantizedPart part;
    int32_t element;
    size_t rows, columns, blocks; // of the matrix, and to a column
    size_t line;                  // the elements of the result for one column, or if it is standard for one band
} Job;

// One block of each of some columns.
typedef struct Band {
    const float *numbers;
    size_t rows, columns;
    float scales[TILE_COLUMNS], zeros[TILE_COLUMNS];
    uint16_t narrow_scales[TILE_COLUMNS];
} Band;

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

// A NaN becomes `low`.
VECTOR_INLINE float clamp(float number, float low, float high)
{
    number = number > low ? number : low;
    return number < high ? number : high;
}

// The first of equal numbers wins, which decides the sign of a zero.
VECTOR_INLINE void find_ranges(const Band *band, float *restrict lows, float *restrict highs)
{
    for (size_t column = 0; column < band->columns; column++)
        lows[column] = FLT_MAX, highs[column] = -FLT_MAX;
    for (size_t row = 0; row < band->rows; row += 4) {
        const float *rows[4];
        for (size_t step = 0; step < 4; step++)
            rows[step] = band->numbers + least(row + step, band->rows - 1) * band->columns;
        for (size_t column = 0; column < band->columns; column++) {
            float low = lows[column], high = highs[column];
            for (size_t step = 0; step < 4; step++) {
                low = rows[step][column] < low ? rows[step][column] : low;
                high = rows[step][column] > high ? rows[step][column] : high;
            }
            lows[column] = low, highs[column] = high;
        }
    }
}

VECTOR_INLINE void measure_body(const Job *job, Band *band)
{
    float lows[TILE_COLUMNS], highs[TILE_COLUMNS];
    float top = (float)((1 << job->how.bits) - 1), middle = (float)(1 << (job->how.bits - 1));
    find_ranges(band, lows, highs);
    for (size_t column = 0; job->how.is_symmetric && column < band->columns; column++) {
        band->scales[column] = -(fabsf(highs[column]) > fabsf(lows[column]) ? highs[column] : lows[column]) / middle;
        band->zeros[column] = middle;
    }
    for (size_t column = 0; !job->how.is_symmetric && column < band->columns; column++) {
        float low = lows[column] > 0 ? 0 : lows[column], high = highs[column] < 0 ? 0 : highs[column];
        float scale = (high - low) / top, zero = clamp(0 - low / scale, 0, top);
        band->scales[column] = scale;
        band->zeros[column] = (float)(int32_t)((scale != 0 ? zero : 0) + ALMOST_HALF);
    }
    if (job->element != OH_FLOAT)
        numbers_narrow(job->element, band->scales, band->narrow_scales, band->columns);
    if (job->element == OH_FLOAT16) // its codes come from the rounded scale, and those of bfloat16 do not
        numbers_widen(job->element, band->narrow_scales, band->scales, band->columns);
}

VECTOR_KERNEL(measure, (const Job *job, Band *band), measure_body, (job, band))

VECTOR_INLINE void find_reciprocals(const Band *band, float *restrict reciprocals)
{
    for (size_t column = 0; column < band->columns; column++)
        reciprocals[column] = band->scales[column] != 0 ? 1 / band->scales[column] : 0;
}

// The codes of `count` rows, as one word for each column.
VECTOR_INLINE void pack_word(const Band *band, const float *reciprocals, size_t first, size_t count, size_t bits,
                             uint32_t *restrict words)
{
    const float *numbers = band->numbers + first * band->columns;
    for (size_t column = 0; column < band->columns; column++) {
        uint32_t word = 0;
#pragma GCC unroll 16
        for (size_t row = 0; row < count; row++) {
            float code = numbers[row * band->columns + column] * reciprocals[column] + band->zeros[column];
            word |= (uint32_t)(int32_t)(clamp(code, 0, (float)((1 << bits) - 1)) + ALMOST_HALF) << row * bits;
        }
        words[column] = word;
    }
}

// Fills block_size * bits / 32 rows of words. Codes past the matrix are 0.
VECTOR_INLINE void pack_body(const Job *job, const Band *band, uint32_t *words)
{
    float reciprocals[TILE_COLUMNS];
    size_t bits = (size_t)job->how.bits, per_word = 32 / bits;
    find_reciprocals(band, reciprocals);
    for (size_t row = 0; row < (size_t)job->how.block_size; row += per_word, words += TILE_COLUMNS) {
        if (row + per_word > band->rows)
            pack_word(band, reciprocals, least(row, band->rows), band->rows - least(row, band->rows), bits, words);
        else if (bits == 2)
            pack_word(band, reciprocals, row, 16, 2, words);
        else if (bits == 4)
            pack_word(band, reciprocals, row, 8, 4, words);
        else
            pack_word(band, reciprocals, row, 4, 8, words);
    }
}

VECTOR_KERNEL(pack, (const Job *job, const Band *band, uint32_t *words), pack_body, (job, band, words))

// For DequantizeLinear the zero point is added after rounding, and symmetric codes are signed.
VECTOR_INLINE void round_body(const Job *job, const Band *band, uint8_t *restrict codes)
{
    float reciprocals[TILE_COLUMNS];
    int32_t top = (1 << job->how.bits) - 1, sign = job->how.is_symmetric ? 1 << (job->how.bits - 1) : 0;
    size_t columns = band->columns;
    find_reciprocals(band, reciprocals);
    for (size_t row = 0; row < band->rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            float zero = band->zeros[column];
            float steps = clamp(band->numbers[row * columns + column] * reciprocals[column], -zero, (float)top - zero);
            codes[row * columns + column] =
                (uint8_t)(((int32_t)(steps + copysignf(ALMOST_HALF, steps)) + (int32_t)zero) ^ sign);
        }
    }
}

VECTOR_KERNEL(round_band, (const Job *job, const Band *band, uint8_t *codes), round_body, (job, band, codes))

// Puts codes into slots from `first` on, which hold 0. The earlier one takes the lower bits of a byte.
VECTOR_INLINE void put_codes_body(uint8_t *restrict out, size_t first, const uint8_t *codes, size_t count, size_t bits)
{
    size_t done = 0;
    if (bits == 4 && first % 2 == 0)
        for (; done + 2 <= count; done += 2)
            out[first / 2 + done / 2] = (uint8_t)(codes[done] | codes[done + 1] << 4);
    for (; done < count; done++)
        out[(first + done) * bits / 8] |= (uint8_t)(codes[done] << (first + done) * bits % 8);
}

VECTOR_KERNEL(put_codes, (uint8_t * out, size_t first, const uint8_t *codes, size_t count, size_t bits), put_codes_body,
              (out, first, codes, count, bits))

static const void *scales_of(const Job *job, const Band *band)
{
    return job->element == OH_FLOAT ? (const void *)band->scales : band->narrow_scales;
}

// A tile, and the part of the result that a request is for.
typedef struct Tile {
    const Job *job;
    size_t row, column, rows, columns;
    const void *data;
    uint8_t *out;
    size_t first_line; // the column or the band that `out` starts with
    float widened[TILE_ROWS * TILE_COLUMNS];
} Tile;

// The band that starts at that row of the tile.
static void measure_band(Tile *tile, size_t row, Band *band)
{
    const Job *job = tile->job;
    band->rows = least((size_t)job->how.block_size, tile->rows - row);
    band->columns = tile->columns;
    band->numbers = job->element == OH_FLOAT ? (const float *)tile->data + row * tile->columns : tile->widened;
    if (job->element != OH_FLOAT)
        numbers_widen(job->element, (const uint16_t *)tile->data + row * tile->columns, tile->widened,
                      band->rows * band->columns);
    measure(job, band);
}

// DequantizeLinear's tensors are laid out as the matrix is.
static void write_standard(Tile *tile)
{
    const Job *job = tile->job;
    size_t bits = (size_t)job->how.bits, width = element_size(job->element);
    uint8_t codes[TILE_ROWS * TILE_COLUMNS];
    Band band;
    for (size_t row = 0; row < tile->rows; row += (size_t)job->how.block_size) {
        size_t first = ((tile->row + row) / (size_t)job->how.block_size - tile->first_line) * job->line + tile->column;
        measure_band(tile, row, &band);
        if (job->part == PART_SCALES) {
            memcpy(tile->out + first * width, scales_of(job, &band), band.columns * width);
        } else if (job->part == PART_ZERO_POINTS) {
            for (size_t column = 0; column < band.columns; column++)
                codes[column] = (uint8_t)band.zeros[column];
            put_codes(tile->out, first, codes, band.columns, bits);
        } else {
            round_band(job, &band, codes);
            for (size_t at = 0; at < band.rows; at++)
                put_codes(tile->out, first + at * job->columns, codes + at * band.columns, band.columns, bits);
        }
    }
}

// MatMulNBits' tensors have a line for each column, so a tile's words or scales are gathered and then transposed.
static void write_by_column(Tile *tile)
{
    const Job *job = tile->job;
    size_t bits = (size_t)job->how.bits, block_size = (size_t)job->how.block_size, first = tile->row / block_size;
    size_t width = job->part == PART_SCALES ? element_size(job->element) : sizeof(uint32_t);
    size_t per_band = job->part == PART_SCALES ? 1 : block_size * bits / 32, bands = 0;
    size_t line_size = job->part == PART_SCALES ? job->line * width : job->line;
    uint8_t *out = tile->out + (tile->column - tile->first_line) * line_size;
    uint32_t gathered[TILE_ROWS / 4][TILE_COLUMNS];
    Band band;
    for (; bands * block_size < tile->rows; bands++) {
        size_t slot = (first + bands) * bits;
        measure_band(tile, bands * block_size, &band);
        if (job->part == PART_CODES)
            pack(job, &band, gathered[bands * per_band]);
        if (job->part == PART_SCALES)
            memcpy(gathered[bands], scales_of(job, &band), band.columns * width);
        for (size_t column = 0; job->part == PART_ZERO_POINTS && column < band.columns; column++)
            out[column * line_size + slot / 8] |= (uint8_t)((uint32_t)band.zeros[column] << slot % 8);
    }
    if (job->part != PART_ZERO_POINTS)
        oh_transpose_tile(&(oh_tile){(const unsigned char *)gathered, bands * per_band, tile->columns,
                                     out + first * per_band * width, sizeof *gathered, line_size},
                          width);
}

// What onnxruntime leaves in the spare slots of a column's last byte: the middle code after zero points, and after
// codes the slots of the byte before, unless this byte begins as many blocks as a byte has slots.
static void fill_spare_slots(const Job *job, uint8_t *line)
{
    size_t bits = (size_t)job->how.bits, slots = 8 / bits, count = job->part == PART_CODES ? job->rows : job->blocks;
    size_t last = count / slots, used = count % slots;
    if (!used || job->part == PART_SCALES)
        return;
    uint8_t middles = bits == 2 ? 0xAA : 0x88, spare = (uint8_t)(0xFFU << used * bits);
    if (job->part == PART_ZERO_POINTS)
        line[last] |= middles & spare;
    else if (last % (size_t)job->how.block_size)
        line[last] |= line[last - 1] & spare;
}

// Quantizes a rectangle of the matrix, which is whole columns or whole bands.
static bool write_lines(const oh_request *request, Tile *tile, size_t first, size_t count)
{
    const Job *job = tile->job;
    size_t block_size = (size_t)job->how.block_size;
    bool is_standard = job->how.is_standard;
    size_t top = is_standard ? first * block_size : 0, left = is_standard ? 0 : first;
    size_t bottom = is_standard ? least((first + count) * block_size, job->rows) : job->rows;
    size_t right = is_standard ? job->columns : first + count;
    tile->first_line = first;
    for (tile->column = left; tile->column < right; tile->column += TILE_COLUMNS) {
        tile->columns = least(TILE_COLUMNS, right - tile->column);
        for (tile->row = top; tile->row < bottom; tile->row += TILE_ROWS) {
            tile->rows = least(TILE_ROWS, bottom - tile->row);
            oh_region region = {tile->row * job->columns + tile->column, tile->columns, tile->rows, job->columns};
            tile->data = oh_pull(request, 0, region);
            if (!tile->data)
                return false;
            (is_standard ? write_standard : write_by_column)(tile);
        }
    }
    for (size_t line = 0; !is_standard && line < count; line++)
        fill_spare_slots(job, tile->out + line * job->line);
    return true;
}

static int32_t produce_part(const oh_request *request)
{
    const Job *job = request->context;
    oh_region region = request->region;
    Tile tile;
    tile.job = job;
    if (job->how.is_standard ? job->part != PART_SCALES : job->part == PART_ZERO_POINTS)
        memset(request->out, 0, request->out_size);
    for (uint64_t run = 0; run < region.runs; run++) {
        tile.out = (uint8_t *)request->out + run * (request->out_size / region.runs);
        size_t first = (region.first + run * region.stride) / job->line;
        if (!write_lines(request, &tile, first, (region.length + job->line - 1) / job->line))
            return 1;
    }
    return 0;
}

static int32_t standard_element(Quantization how)
{
    return how.bits == 2   ? (how.is_symmetric ? OH_INT2 : OH_UINT2)
           : how.bits == 4 ? (how.is_symmetric ? OH_INT4 : OH_UINT4)
                           : (how.is_symmetric ? OH_INT8 : OH_UINT8);
}

static Job job_for(Quantization how, QuantizedPart part, int32_t element, size_t rows, size_t columns)
{
    size_t block_size = (size_t)how.block_size, slots = 8 / (size_t)how.bits;
    size_t blocks = (rows + block_size - 1) / block_size;
    size_t lines[] = {[PART_CODES] = how.is_standard ? columns * block_size : blocks * block_size / slots,
                      [PART_SCALES] = how.is_standard ? columns : blocks,
                      [PART_ZERO_POINTS] = how.is_standard ? columns : (blocks + slots - 1) / slots};
    return (Job){how, part, element, rows, columns, blocks, lines[part]};
}

oh_tensor weights_quantized(oh_pass *pass, oh_tensor matrix, Quantization how, QuantizedPart part)
{
    int64_t rows = oh_dim_of(pass, matrix, 0).number, columns = oh_dim_of(pass, matrix, 1).number;
    Job job = job_for(how, part, oh_element_of(pass, matrix), (size_t)rows, (size_t)columns);
    int32_t element = part == PART_SCALES ? job.element : how.is_standard ? standard_element(how) : OH_UINT8;
    int64_t by_column[] = {columns, (int64_t)(part == PART_CODES ? job.blocks : job.line),
                           how.block_size * how.bits / 8};
    int64_t standard[] = {part == PART_CODES ? rows : (int64_t)job.blocks, columns};
    // The host asks for 64 rows at a time, and two columns to a row make that a tile's width.
    uint64_t row = how.is_standard ? job.line : job.line * (TILE_COLUMNS / 64);
    oh_producer_info info = {sizeof info, produce_part, &job, sizeof job, &matrix, 1, OH_PULLS, job.line, row};
    return how.is_standard ? oh_produce_tensor(pass, element, 2, standard, &info)
                           : oh_produce_tensor(pass, element, part == PART_CODES ? 3 : 2, by_column, &info);
}
