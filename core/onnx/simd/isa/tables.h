// The tables that each instruction set's translation unit defines.
#pragma once

#include "simd/quantized.h"
#include "simd/simd.h"

#define FERRULE_DECLARE_TABLES(isa)       \
  namespace ferrule::onnx::simd::isa {    \
  extern const MathKernels kMath;         \
  extern const RowKernels kRow;           \
  extern const GemmKernels kGemm;         \
  extern const CodingKernels kCoding;     \
  extern const IntegerKernels kInteger;   \
  extern const LayerKernels kLayers;      \
  extern const Unpack kUnpack;            \
  extern const WindowKernels kWindow;     \
  extern const WinogradKernels kWinograd; \
  }

FERRULE_DECLARE_TABLES(baseline)
FERRULE_DECLARE_TABLES(avx2)
FERRULE_DECLARE_TABLES(avx512)
// These two define only kInteger.
FERRULE_DECLARE_TABLES(avx512_vnni)
FERRULE_DECLARE_TABLES(neon_dot)
