#include "simd/simd.h"

#include <cstdlib>
#include <string_view>

#include "simd/isa/tables.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace ferrule::onnx::simd {
namespace {

#ifdef __x86_64__
enum class Isa { kBaseline, kAvx2, kAvx512 };

Isa detect() {
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  const char* setting = std::getenv("FERRULE_ONNX_ISA");
  const std::string_view cap = setting != nullptr ? setting : "";
  unsigned a = 0, b = 0, c = 0, d = 0;
  if (cap == "baseline" || !__get_cpuid(1, &a, &b, &c, &d) ||
      !has(c, bit_OSXSAVE | bit_AVX | bit_FMA) || !__get_cpuid_count(7, 0, &a, &b, &c, &d)) {
    return Isa::kBaseline;
  }
  // The operating system must also save the wider registers.
  constexpr unsigned kAvxState = 0x06, kAvx512State = 0xe6;
  unsigned saved = 0;
  __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (!has(saved, kAvxState) || !has(b, bit_AVX2)) return Isa::kBaseline;
  const bool wide =
      has(saved, kAvx512State) && has(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL);
  return wide && cap != "avx2" ? Isa::kAvx512 : Isa::kAvx2;
}

template <class Table>
const Table* choose(const Table* baseline, const Table* avx2, const Table* avx512) {
  static const Isa isa = detect();
  return isa == Isa::kAvx512 ? avx512 : isa == Isa::kAvx2 ? avx2 : baseline;
}

#define FERRULE_BEST(table) (*choose(&baseline::table, &avx2::table, &avx512::table))
#else
#define FERRULE_BEST(table) baseline::table
#endif

}  // namespace

const MathKernels& math() { return FERRULE_BEST(kMath); }
const RowKernels& row() { return FERRULE_BEST(kRow); }
const GemmKernels& gemm() { return FERRULE_BEST(kGemm); }
const CodingKernels& coding() { return FERRULE_BEST(kCoding); }
const IntegerKernels& integer() { return FERRULE_BEST(kInteger); }
Unpack unpack() { return FERRULE_BEST(kUnpack); }
const WindowKernels& window() { return FERRULE_BEST(kWindow); }
const WinogradKernels& winograd() { return FERRULE_BEST(kWinograd); }

}  // namespace ferrule::onnx::simd
