// Every kernel, for the instruction set that FERRULE_ISA and FERRULE_LANES name.
//
// These sources include no header and define no shared inline function: the linker would keep one
// copy of such a function, perhaps the one with instructions that this processor lacks.
namespace ferrule::onnx::simd::FERRULE_ISA {

// Each may use those before it.
// clang-format off
#include "simd/isa/vector.inc"
#include "simd/isa/math.inc"
#include "simd/isa/row.inc"
#include "simd/isa/gemm.inc"
#include "simd/isa/integer.inc"
#include "simd/isa/quantized.inc"
#include "simd/isa/layers.inc"
#include "simd/isa/window.inc"
#include "simd/isa/winograd.inc"
// clang-format on

}  // namespace ferrule::onnx::simd::FERRULE_ISA
