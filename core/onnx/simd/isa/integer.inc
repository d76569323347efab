// The register tile of a product of bytes. FERRULE_DOT says that the processor has dot products.
namespace {

// Sums has a total for each column of a vector. add_step adds the products of one step: `a` has the
// same four bytes in each lane. The tile's sums and operands must fit in the registers.
#ifdef __aarch64__
constexpr bool kSignedRows = true;
#ifdef FERRULE_DOT
constexpr int kIntegerRows = 6, kPanelVectors = 4;
using Sums = Words;
FERRULE_INLINE Sums add_step(Sums sums, Words a, Words b) {
  return (Sums)vdotq_s32((int32x4_t)sums, (int8x16_t)a, (int8x16_t)b);
}
FERRULE_INLINE Words totals(Sums sums) { return sums; }
#else
constexpr int kIntegerRows = 6, kPanelVectors = 2;
struct Sums {
  int32x4_t low, high;
};
FERRULE_INLINE Sums add_step(Sums sums, Words a, Words b) {
  const auto x = (int8x16_t)a, y = (int8x16_t)b;
  return {vpadalq_s16(sums.low, vmull_s8(vget_low_s8(x), vget_low_s8(y))),
          vpadalq_s16(sums.high, vmull_high_s8(x, y))};
}
FERRULE_INLINE Words totals(Sums sums) { return (Words)vpaddq_s32(sums.low, sums.high); }
#endif
#else
constexpr bool kSignedRows = false;
constexpr int kIntegerRows = FERRULE_LANES == 16 ? 8 : 4, kPanelVectors = 2;
using Sums = Words;
FERRULE_INLINE Words totals(Sums sums) { return sums; }

/** In each lane, the sum of two products. */
FERRULE_INLINE Words products(Shorts a, Shorts b) {
#if FERRULE_LANES == 16
  return (Words)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif FERRULE_LANES == 8
  return (Words)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(__x86_64__)
  return (Words)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
  Words sums{};
  for (int i = 0; i < 2 * kLanes; ++i) sums[i / 2] += a[i] * b[i];
  return sums;
#endif
}

#ifdef FERRULE_DOT
FERRULE_INLINE Sums add_step(Sums sums, Words a, Words b) {
  return (Sums)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
}
#elif FERRULE_LANES > 4
#define FERRULE_SHORT_SUMS
/** The sum of each two products of an unsigned and a signed byte. It saturates. */
FERRULE_INLINE Shorts short_sums(Words a, Words b) {
#if FERRULE_LANES == 16
  return (Shorts)_mm512_maddubs_epi16((__m512i)a, (__m512i)b);
#else
  return (Shorts)_mm256_maddubs_epi16((__m256i)a, (__m256i)b);
#endif
}
FERRULE_INLINE Sums add_step(Sums sums, Words a, Words b) {
  return sums + products(short_sums(a, b), Shorts{} + 1);
}
#else
FERRULE_INLINE Sums add_step(Sums sums, Words a, Words b) {
  const auto even = (Shorts)(a & 0x00ff00ff), odd = (Shorts)(a >> 8 & 0x00ff00ff);
  return sums + products(even, (Shorts)(b << 8) >> 8) + products(odd, (Shorts)b >> 8);
}
#endif
#endif

constexpr int64_t kStepBytes = kPanelVectors * sizeof(Words);

FERRULE_INLINE Words four_depths(const uint8_t* a) { return Words{} + load_as<uint32_t>(a); }

#ifdef FERRULE_SHORT_SUMS
// A 16-bit sum is at its extremes when the left-hand bytes are 255 for the weights of one sign, and
// 0 for the others. So the weights of each sign may total 128.
bool fits(const int8_t* step, const int8_t* other) {
  using Bytes = int8_t __attribute__((vector_size(sizeof(Words))));
  const Words ones = Words{} + 0x01010101;
  Shorts exceeds{};
  FERRULE_UNROLL
  for (int64_t i = 0; i < kStepBytes; i += sizeof(Words)) {
    const auto a = load_as<Bytes>(step + i), b = load_as<Bytes>(other + i);
    const Shorts all = short_sums(ones, (Words)a) + short_sums(ones, (Words)b);
    const Shorts positive =
        short_sums(ones, (Words)(a & (a > 0))) + short_sums(ones, (Words)(b & (b > 0)));
    exceeds |= (positive > 128) | (all - positive < -128);
  }
  return !any_of((Ints)exceeds);
}
#else
constexpr bool (*fits)(const int8_t*, const int8_t*) = nullptr;
#endif

template <int kRows>
void multiply_integer_tile(const uint8_t* a, int64_t stride, const IntegerPanel& b,
                           int32_t* results, uintptr_t ahead, int64_t pace) {
  Sums sums[kRows][kPanelVectors];
  const uint8_t* rows[kRows];
  FERRULE_UNROLL
  for (int r = 0; r < kRows; ++r) {
    rows[r] = a + r * stride;
    FERRULE_UNROLL
    for (int v = 0; v < kPanelVectors; ++v) sums[r][v] = Sums{};
  }
  const int8_t* weights = b.weights;
  const uint32_t* depth = b.depths;
#ifdef FERRULE_SHORT_SUMS
  // Two steps are widened together, which saves a quarter of the multiplications.
  for (const uint32_t* end = depth + b.paired; depth != end; depth += 2) {
    __builtin_prefetch(reinterpret_cast<const char*>(ahead), 0, 2);
    ahead += 2 * pace;
    FERRULE_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Words first = four_depths(rows[r] + depth[0]), second = four_depths(rows[r] + depth[1]);
      FERRULE_UNROLL
      for (int v = 0; v < kPanelVectors; ++v) {
        const int8_t* own = weights + v * sizeof(Words);
        const Shorts both = short_sums(first, load_as<Words>(own)) +
                            short_sums(second, load_as<Words>(own + kStepBytes));
        sums[r][v] += products(both, Shorts{} + 1);
      }
    }
    weights += 2 * kStepBytes;
  }
#endif
  for (const uint32_t* end = b.depths + b.steps; depth != end; ++depth, weights += kStepBytes) {
    __builtin_prefetch(reinterpret_cast<const char*>(ahead), 0, 2);
    ahead += pace;
    FERRULE_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Words four = four_depths(rows[r] + *depth);
      FERRULE_UNROLL
      for (int v = 0; v < kPanelVectors; ++v) {
        sums[r][v] = add_step(sums[r][v], four, load_as<Words>(weights + v * sizeof(Words)));
      }
    }
  }
  FERRULE_UNROLL
  for (int r = 0; r < kRows; ++r) {
    FERRULE_UNROLL
    for (int v = 0; v < kPanelVectors; ++v) {
      const Words total = totals(sums[r][v]);
      __builtin_memcpy(results + (r * kPanelVectors + v) * kLanes, &total, sizeof total);
    }
  }
}

void multiply_integers(const uint8_t* a, int64_t stride, int64_t rows, const IntegerPanel& b,
                       int32_t* sums, uintptr_t ahead, int64_t ahead_size) {
  const auto steps = static_cast<uint64_t>((rows + kIntegerRows - 1) / kIntegerRows * b.steps);
  const auto pace = static_cast<int64_t>((ahead_size + steps) / (steps + 1));
  while (rows > 0) {
    const int64_t count = rows >= kIntegerRows ? kIntegerRows : rows >= 4 ? 4 : rows >= 2 ? 2 : 1;
    const auto tile = count == kIntegerRows ? multiply_integer_tile<kIntegerRows>
                      : count == 4          ? multiply_integer_tile<4>
                      : count == 2          ? multiply_integer_tile<2>
                                            : multiply_integer_tile<1>;
    tile(a, stride, b, sums, ahead, pace);
    a += count * stride;
    sums += count * kPanelVectors * kLanes;
    ahead += b.steps * pace;
    rows -= count;
  }
}

}  // namespace

const IntegerKernels kInteger = {kPanelVectors * kLanes, kIntegerRows, kSignedRows, fits,
                                 multiply_integers};
