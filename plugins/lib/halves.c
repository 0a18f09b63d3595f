// Arrays of float16 and bfloat16. F16C converts eight float16 at a time, and the portable loops give its very bits: a
// NaN becomes quiet and keeps the top of its payload.
#include "numbers.h"
#include "vectors.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

enum {
    MAGNITUDE = 0x7FFFFFFF,
    INFINITE = 0x7F800000,
    QUIET = 0x00400000,
};

typedef union Single {
    float real;
    uint32_t bits;
} Single;

// A float16's bits in a float's places are its value over 2^112, the difference of the exponents' biases.
VECTOR_INLINE float widen_half(uint32_t half)
{
    uint32_t size = half & 0x7FFFU;
    Single single = {.bits = size << 13};
    single.real *= 0x1p112F;
    single.bits |= (size >= 0x7C00U ? INFINITE : 0) | (size > 0x7C00U ? QUIET : 0) | (half & 0x8000U) << 16;
    return single.real;
}

// Adding just under half of the last place, and that place's own bit, rounds to even. A subnormal float16 is rounded by
// adding 0.5, whose last place is 2^-24.
VECTOR_INLINE uint16_t narrow_one(bool is_brain, uint32_t bits)
{
    uint32_t dropped = is_brain ? 16 : 13, infinity = is_brain ? 0x7F80 : 0x7C00, bias = is_brain ? 0 : 112U << 23;
    uint32_t size = bits & MAGNITUDE;
    uint32_t rounded = (size - bias + (1U << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
    uint32_t subnormal = (Single){(Single){.bits = size}.real + 0.5F}.bits - (Single){0.5F}.bits;
    rounded = !is_brain && size < 113U << 23 ? subnormal : rounded < infinity ? rounded : infinity;
    rounded = size > INFINITE ? infinity | ((size - INFINITE) | QUIET) >> dropped : rounded;
    return (uint16_t)((bits >> 16 & 0x8000U) | rounded);
}

// Brings a magnitude that is neither 0, infinite nor NaN between the least and the largest of the type.
VECTOR_INLINE uint32_t clamp_one(bool is_brain, uint32_t bits)
{
    int32_t least = is_brain ? 0x00010000 : 0x33800000, largest = is_brain ? 0x7F7F0000 : 0x477FE000;
    int32_t size = (int32_t)(bits & MAGNITUDE), raised = size < least ? least : size;
    int32_t within = raised > largest ? largest : raised;
    return size == 0 || size >= INFINITE ? bits : (bits ^ (uint32_t)size) | (uint32_t)within;
}

VECTOR_INLINE void narrow_all(bool is_brain, bool clamps, const float *in, uint16_t *out, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        uint32_t bits = (Single){in[index]}.bits;
        out[index] = narrow_one(is_brain, clamps ? clamp_one(is_brain, bits) : bits);
    }
}

VECTOR_INLINE void narrow_brains_body(bool clamps, const float *in, uint16_t *out, size_t count)
{
    narrow_all(true, clamps, in, out, count);
}

VECTOR_KERNEL(narrow_brains, (bool clamps, const float *in, uint16_t *out, size_t count), narrow_brains_body,
              (clamps, in, out, count))

#if defined(__x86_64__)

// These two take whole vectors, and return how many numbers that was.
WITH_AVX2 static size_t widen_f16c(const uint16_t *in, float *out, size_t count)
{
    size_t done = 0;
    for (; done + 8 <= count; done += 8)
        _mm256_storeu_ps(out + done, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(in + done))));
    return done;
}

// As clamp_one(), where the sign of a magnitude of 0 keeps it 0.
WITH_AVX2 static size_t narrow_f16c(bool clamps, const float *in, uint16_t *out, size_t count)
{
    const __m256i magnitude = _mm256_set1_epi32(MAGNITUDE), infinite = _mm256_set1_epi32(INFINITE);
    const __m256i least = _mm256_set1_epi32(0x33800000), largest = _mm256_set1_epi32(0x477FE000);
    size_t done = 0;
    for (; done + 8 <= count; done += 8) {
        __m256i bits = _mm256_loadu_si256((const __m256i *)(in + done)), size = _mm256_and_si256(bits, magnitude);
        if (clamps) {
            __m256i within = _mm256_sign_epi32(_mm256_min_epi32(_mm256_max_epi32(size, least), largest), size);
            __m256i change = _mm256_and_si256(_mm256_xor_si256(size, within), _mm256_cmpgt_epi32(infinite, size));
            bits = _mm256_xor_si256(bits, change);
        }
        _mm_storeu_si128((__m128i *)(out + done),
                         _mm256_cvtps_ph(_mm256_castsi256_ps(bits), _MM_FROUND_TO_NEAREST_INT));
    }
    return done;
}

#endif

void numbers_widen(int32_t element, const uint16_t *in, float *out, size_t count)
{
    size_t index = 0;
#if defined(__x86_64__)
    if (element == OH_FLOAT16 && has_avx2())
        index = widen_f16c(in, out, count);
#endif
    for (; index < count; index++)
        out[index] = element == OH_BFLOAT16 ? (Single){.bits = (uint32_t)in[index] << 16}.real : widen_half(in[index]);
}

static void narrow(int32_t element, bool clamps, const float *in, uint16_t *out, size_t count)
{
    if (element == OH_BFLOAT16) {
        narrow_brains(clamps, in, out, count);
        return;
    }
    size_t done = 0;
#if defined(__x86_64__)
    if (has_avx2())
        done = narrow_f16c(clamps, in, out, count);
#endif
    narrow_all(false, clamps, in + done, out + done, count - done);
}

void numbers_narrow(int32_t element, const float *in, uint16_t *out, size_t count)
{
    narrow(element, false, in, out, count);
}

void numbers_narrow_clamped(int32_t element, const float *in, uint16_t *out, size_t count)
{
    narrow(element, true, in, out, count);
}
