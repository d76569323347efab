// Depthwise sums of bytes, what becomes of sums, and the sum of two quantised tensors.
namespace {

/** Unsigned bytes in wider lanes. GCC would move those of the wider vectors one by one. */
template <class Lanes>
FERRULE_INLINE Lanes widened(const uint8_t* from) {
  constexpr bool kShort = sizeof(Lanes{}[0]) == 2;
#if FERRULE_LANES == 16
  if constexpr (kShort) return (Lanes)_mm512_cvtepu8_epi16(load_as<__m256i>(from));
  return (Lanes)_mm512_maskz_cvtepu8_epi32(mask_of(kLanes), load_as<__m128i>(from));
#elif FERRULE_LANES == 8
  if constexpr (kShort) return (Lanes)_mm256_cvtepu8_epi16(load_as<__m128i>(from));
  return (Lanes)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load_as<int64_t>(from)));
#else
  using Four = uint8_t __attribute__((vector_size(4)));
  using Eight = uint8_t __attribute__((vector_size(8)));
  if constexpr (kShort) return (Lanes) __builtin_convertvector(load_as<Eight>(from), Shorts);
  return (Lanes) __builtin_convertvector(load_as<Four>(from), Ints);
#endif
}

/** A total for each 16-bit lane. */
struct WideSums {
  Words first, second;

#ifdef __aarch64__
  FERRULE_INLINE void add(Shorts a, Shorts b) {
    first = (Words)vmlal_s16((int32x4_t)first, vget_low_s16(a), vget_low_s16(b));
    second = (Words)vmlal_high_s16((int32x4_t)second, a, b);
  }
  FERRULE_INLINE Vec lower() const { return (Vec)first; }
  FERRULE_INLINE Vec upper() const { return (Vec)second; }
#else
  FERRULE_INLINE void add(Shorts a, Shorts b) {
    first += products(a, (Shorts)((Words)b & 0xffff));
    second += products(a, (Shorts)((Words)b & 0xffff0000));
  }
  FERRULE_INLINE Vec lower() const { return zip_low((Vec)first, (Vec)second); }
  FERRULE_INLINE Vec upper() const { return zip_high((Vec)first, (Vec)second); }
#endif
};

void depthwise_sums(const DepthwiseRun& arguments) {
  // A copy, which the stores cannot alias.
  const DepthwiseRun run = arguments;
  for (int64_t pixel = 0; pixel < run.pixels; pixel += kPixelBand) {
    const uint8_t* x[kPixelBand];
    FERRULE_UNROLL
    for (int p = 0; p < kPixelBand; ++p) {
      x[p] = run.x + run.starts[pixel + p < run.pixels ? pixel + p : pixel];
    }
    for (int64_t channel = 0; channel < run.channels; channel += 2 * kLanes) {
      WideSums sums[kPixelBand];
      FERRULE_UNROLL
      for (int p = 0; p < kPixelBand; ++p) sums[p].first = sums[p].second = Words{};
      for (int64_t tap = 0; tap < run.tap_count; ++tap) {
        const auto weights = load_as<Shorts>(run.weights + tap * run.stride + channel);
        const int64_t offset = run.taps[tap] + channel;
        FERRULE_UNROLL
        for (int p = 0; p < kPixelBand; ++p) sums[p].add(widened<Shorts>(x[p] + offset), weights);
      }
      FERRULE_UNROLL
      for (int p = 0; p < kPixelBand; ++p) {
        auto* to = reinterpret_cast<float*>(run.sums + (pixel + p) * run.stride + channel);
        store(to, sums[p].lower());
        store(to + kLanes, sums[p].upper());
      }
    }
  }
}

enum class Result { kIntegers, kFloats, kCodes };

/** One vector of columns, for every row. */
template <Result kResult, bool kPartial>
FERRULE_INLINE void finish_columns(const IntegerResults& block, int64_t column) {
  const int64_t lanes = block.columns - column;
  const auto offset = load_as<Words>(block.offsets + column);
  const Words zero = block.row_sums != nullptr ? load_as<Words>(block.zeros + column) : Words{};
  const Vec scale = load(block.scales + column), bias = load(block.bias + column);
  const int32_t* sums = block.sums + column;
  for (int64_t r = 0, at = column; r < block.rows; ++r, at += block.y_stride) {
    Words whole = load_as<Words>(sums + r * block.sums_stride) + offset;
    if (block.row_sums != nullptr) whole -= zero * static_cast<uint32_t>(block.row_sums[r]);
    Vec real = fma(__builtin_convertvector((Ints)whole, Vec), scale, bias);
    if constexpr (kResult == Result::kCodes) {
      store_bytes<kPartial>(static_cast<char*>(block.y) + at,
                            to_code(real, block.low, block.high, block.zero), lanes);
    } else {
      if (block.addend != nullptr) real += load_some<kPartial>(block.addend + at, lanes);
      const Vec result =
          kResult == Result::kFloats ? clamp(real, block.low, block.high) : (Vec)whole;
      store_some<kPartial>(static_cast<float*>(block.y) + at, result, lanes);
    }
  }
}

template <Result kResult>
void finish_sums(const IntegerResults& arguments) {
  const IntegerResults block = arguments;
  int64_t column = 0;
  for (; column + kLanes <= block.columns; column += kLanes) {
    finish_columns<kResult, false>(block, column);
  }
  if (column < block.columns) finish_columns<kResult, true>(block, column);
}

FERRULE_INLINE Ints sum_of_codes(const uint8_t* a, const uint8_t* b, const CodeSum& how) {
  const Vec left = __builtin_convertvector(widened<Ints>(a) ^ how.a_flip, Vec);
  const Vec right = __builtin_convertvector(widened<Ints>(b) ^ how.b_flip, Vec);
  const Vec real = fma(left, splat(how.a_scale), fma(right, splat(how.b_scale), splat(how.shift)));
  return to_code(real, how.low, how.high, how.zero);
}

void add_codes(const uint8_t* a, const uint8_t* b, uint8_t* y, int64_t count,
               const CodeSum& arguments) {
  const CodeSum how = arguments;
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    store_bytes<false>(y + i, sum_of_codes(a + i, b + i, how), kLanes);
  }
  if (i == count) return;
  uint8_t left[kLanes] = {}, right[kLanes] = {};
  __builtin_memcpy(left, a + i, count - i);
  __builtin_memcpy(right, b + i, count - i);
  store_bytes<true>(y + i, sum_of_codes(left, right, how), count - i);
}

}  // namespace

const LayerKernels kLayers = {depthwise_sums, finish_sums<Result::kIntegers>,
                              finish_sums<Result::kFloats>, finish_sums<Result::kCodes>, add_codes};
