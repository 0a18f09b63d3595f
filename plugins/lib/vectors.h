// Vector instructions that are chosen at run time. A kernel is a plain loop that the compiler makes vectors of, once
// for the processor that it builds for (SSE2, or NEON) and on x86-64 once more for AVX2. Both have one source and fuse
// no operations, so they give the same bytes.
#ifndef LIB_VECTORS_H
#define LIB_VECTORS_H

#include <stdbool.h>

// A kernel's body, and all that it calls.
#define VECTOR_INLINE static inline __attribute__((always_inline))

#if defined(__x86_64__)

#include <cpuid.h>
#include <stdatomic.h>

#define WITH_AVX2 __attribute__((target("avx2,f16c")))

// Clang's builtin does not know F16C. Asking the processor is slow in a virtual machine, so it is asked once.
static inline bool has_avx2(void)
{
    static atomic_int answer;
    if (!answer) {
        unsigned a = 0, b = 0, c = 0, d = 0;
        answer = __builtin_cpu_supports("avx2") && __get_cpuid(1, &a, &b, &c, &d) && (c & bit_F16C) ? 1 : -1;
    }
    return answer > 0;
}

// Defines `void name(parameters)`, which runs `body(arguments)` in the fastest way.
#define VECTOR_KERNEL(name, parameters, body, arguments)                                                               \
    WITH_AVX2 static void name##_avx2 parameters                                                                       \
    {                                                                                                                  \
        body arguments;                                                                                                \
    }                                                                                                                  \
    static void name parameters                                                                                        \
    {                                                                                                                  \
        if (has_avx2())                                                                                                \
            name##_avx2 arguments;                                                                                     \
        else                                                                                                           \
            body arguments;                                                                                            \
    }

#else

#define VECTOR_KERNEL(name, parameters, body, arguments)                                                               \
    static void name parameters                                                                                        \
    {                                                                                                                  \
        body arguments;                                                                                                \
    }

#endif

#endif
