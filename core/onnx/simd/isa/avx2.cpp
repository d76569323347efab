// The kernels for AVX2 with FMA.
#ifdef __x86_64__
#include <immintrin.h>

#include "simd/isa/tables.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define FERRULE_ISA avx2
#define FERRULE_LANES 8
#include "simd/isa/kernels.inc"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
