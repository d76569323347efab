#include "simd/simd.h"

#include <cstdlib>
#include <string_view>

#include "simd/isa/tables.h"

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace ferrule::onnx::simd {
namespace {

[[maybe_unused]] std::string_view cap_setting() {
  const char* setting = std::getenv("FERRULE_ONNX_ISA");
  return setting != nullptr ? setting : "";
}

#ifdef __x86_64__
enum class Isa { kBaseline, kAvx2, kAvx512, kAvx512Vnni };

Isa detect() {
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  const std::string_view cap = cap_setting();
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
  if (!wide || cap == "avx2") return Isa::kAvx2;
  return has(c, bit_AVX512VNNI) && cap != "avx512" ? Isa::kAvx512Vnni : Isa::kAvx512;
}

Isa best() {
  static const Isa isa = detect();
  return isa;
}

template <class Table>
const Table* choose(const Table* baseline, const Table* avx2, const Table* avx512) {
  const Isa isa = best();
  return isa >= Isa::kAvx512 ? avx512 : isa == Isa::kAvx2 ? avx2 : baseline;
}

#define FERRULE_BEST(table) (*choose(&baseline::table, &avx2::table, &avx512::table))
#else
#define FERRULE_BEST(table) baseline::table
#endif

/** The product by instructions for dot products of bytes, if the processor has them. */
const IntegerKernels* dot_products() {
#ifdef __x86_64__
  return best() == Isa::kAvx512Vnni ? &avx512_vnni::kInteger : nullptr;
#elif defined(__aarch64__) && defined(__linux__)
  const bool has = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
  return has && cap_setting() != "baseline" ? &neon_dot::kInteger : nullptr;
#elif defined(__aarch64__) && defined(__APPLE__)
  return cap_setting() != "baseline" ? &neon_dot::kInteger : nullptr;
#else
  return nullptr;
#endif
}

}  // namespace

const MathKernels& math() { return FERRULE_BEST(kMath); }
const RowKernels& row() { return FERRULE_BEST(kRow); }
const GemmKernels& gemm() { return FERRULE_BEST(kGemm); }
const CodingKernels& coding() { return FERRULE_BEST(kCoding); }
const IntegerKernels& integer() {
  static const IntegerKernels* const dot = dot_products();
  return dot != nullptr ? *dot : FERRULE_BEST(kInteger);
}
const LayerKernels& layers() { return FERRULE_BEST(kLayers); }
Unpack unpack() { return FERRULE_BEST(kUnpack); }
const WindowKernels& window() { return FERRULE_BEST(kWindow); }
const WinogradKernels& winograd() { return FERRULE_BEST(kWinograd); }

}  // namespace ferrule::onnx::simd
