// The expansion of quantised weights, and quantisation.
namespace {

template <int kBits>
void unpack_blocks(const float* packed, int64_t blocks, int64_t words, int64_t width,
                   float* panel) {
  constexpr int kCodes = 32 / kBits;
  for (int64_t block = 0; block < blocks; ++block) {
    for (int64_t column = 0; column < width; column += kLanes) {
      const Vec scale = load(packed + column), zero = load(packed + width + column);
      for (int64_t word = 0; word < words; ++word) {
        const auto codes = load_as<Words>(packed + (2 + word) * width + column);
        FERRULE_UNROLL
        for (int i = 0; i < kCodes; ++i) {
          const auto code = (Ints)(codes >> (i * kBits) & ((1U << kBits) - 1));
          store(panel + (word * kCodes + i) * width + column,
                (__builtin_convertvector(code, Vec) - zero) * scale);
        }
      }
    }
    packed += (2 + words) * width;
    panel += words * kCodes * width;
  }
}

void unpack_any(const float* packed, int64_t blocks, int64_t words, int bits, int64_t width,
                float* panel) {
  const auto unpack = bits == 2   ? unpack_blocks<2>
                      : bits == 4 ? unpack_blocks<4>
                                  : unpack_blocks<8>;
  unpack(packed, blocks, words, width, panel);
}

void extremes(const float* x, int64_t count, float* low, float* high) {
  Vec least{}, greatest{};
  int64_t i = 0;
  // Four vectors at a time, so that the next comparison need not wait for the last.
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    Vec lower{}, upper{};
    FERRULE_UNROLL
    for (int v = 0; v < 4; ++v) {
      lower = smaller(load(x + i + v * kLanes), lower);
      upper = larger(load(x + i + v * kLanes), upper);
    }
    least = smaller(lower, least);
    greatest = larger(upper, greatest);
  }
  for (; i < count; i += kLanes) {
    const Vec values = count - i >= kLanes ? load(x + i) : load(x + i, count - i);
    least = smaller(values, least);
    greatest = larger(values, greatest);
  }
  *low = -largest_of(-least);
  *high = largest_of(greatest);
}

/** Stores the lowest byte of each of the first `count` lanes, or without `kPartial` of all. */
template <bool kPartial>
FERRULE_INLINE void store_bytes(void* to, Ints values, int64_t count) {
#if FERRULE_LANES == 16
  _mm512_mask_cvtepi32_storeu_epi8(to, mask_of(kPartial ? count : kLanes), (__m512i)values);
#else
#if FERRULE_LANES == 8
  // GCC would move the lanes one by one.
  const __m256i halves = _mm256_shuffle_epi8((__m256i)values, _mm256_set1_epi32(0x0c080400));
  const __m256i bytes = _mm256_permutevar8x32_epi32(halves, _mm256_set1_epi64x(int64_t{4} << 32));
#elif defined(__x86_64__)
  const __m128i halves = _mm_packs_epi32((__m128i)(values & 255), __m128i{});
  const __m128i bytes = _mm_packus_epi16(halves, halves);
#else
  using Bytes = uint8_t __attribute__((vector_size(kLanes)));
  const Bytes bytes = __builtin_convertvector(values, Bytes);
#endif
  __builtin_memcpy(to, &bytes, kPartial ? count : kLanes);
#endif
}

/** The lowest byte of each lane is round(clamp(value)) + zero. NaN gives `low`. */
FERRULE_INLINE Ints to_code(Vec value, float low, float high, int32_t zero) {
  // Adding 1.5 * 2^23 rounds to the nearest integer, and leaves it in the low bits.
  return (Ints)(smaller(larger(value, splat(low)), splat(high)) + 0x1.8p23F) + zero;
}

void quantize(const float* x, void* y, int64_t count, float scale, float zero, float low) {
  const auto shift = static_cast<int32_t>(zero);
  const float least = low - zero, most = least + 255;
  auto* codes = static_cast<char*>(y);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    store_bytes<false>(codes + i, to_code(load(x + i) / scale, least, most, shift), kLanes);
  }
  if (i == count) return;
  const Vec rest = load(x + i, count - i);
  store_bytes<true>(codes + i, to_code(rest / scale, least, most, shift), count - i);
}

}  // namespace

const CodingKernels kCoding = {extremes, quantize};

const Unpack kUnpack = unpack_any;
