// The product of bytes for NEON with dot products.
#ifdef __aarch64__
#include <arm_neon.h>

#include "simd/isa/tables.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("dotprod"))), apply_to = function)
#else
#pragma GCC target("arch=armv8.2-a+dotprod")
#endif

#define FERRULE_LANES 4
#define FERRULE_DOT
namespace ferrule::onnx::simd::neon_dot {
// clang-format off
#include "simd/isa/vector.inc"
#include "simd/isa/integer.inc"
// clang-format on
}  // namespace ferrule::onnx::simd::neon_dot

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
