// The kernels for what every processor of the target has: SSE2 on x86-64, NEON on AArch64.
#include "simd/isa/tables.h"

#ifdef __aarch64__
#include <arm_neon.h>
#elif defined(__x86_64__)
#include <emmintrin.h>
#endif

#define FERRULE_ISA baseline
#define FERRULE_LANES 4
#include "simd/isa/kernels.inc"
