// The product of bytes for AVX-512 with VNNI.
#ifdef __x86_64__
#include <immintrin.h>

#include "simd/isa/tables.h"

#if defined(__clang__) && __clang_major__ >= 18 && __clang_major__ <= 21
#pragma clang attribute push(__attribute__((target("avx512dq,avx512bw,avx512vnni,evex512"))), \
                             apply_to = function)
#elif defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512dq,avx512bw,avx512vnni"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,avx512bw,avx512vnni,fma")
#endif

#define FERRULE_LANES 16
#define FERRULE_DOT
namespace ferrule::onnx::simd::avx512_vnni {
// clang-format off
#include "simd/isa/vector.inc"
#include "simd/isa/integer.inc"
// clang-format on
}  // namespace ferrule::onnx::simd::avx512_vnni

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
