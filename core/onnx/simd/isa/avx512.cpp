// The kernels for AVX-512 (F, DQ, BW and VL).
#ifdef __x86_64__
#include <immintrin.h>

#include "simd/isa/tables.h"

#if defined(__clang__) && __clang_major__ >= 18 && __clang_major__ <= 21
// These versions treat the width of the registers as a feature of its own.
#pragma clang attribute push(__attribute__((target("avx512dq,avx512bw,avx512vl,evex512"))), \
                             apply_to = function)
#elif defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512dq,avx512bw,avx512vl"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,avx512bw,avx512vl,fma")
#endif

#define FERRULE_ISA avx512
#define FERRULE_LANES 16
#include "simd/isa/kernels.inc"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
