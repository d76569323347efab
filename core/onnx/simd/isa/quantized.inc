// The register tile of an integer product, the expansion of quantised weights, and quantisation.
namespace {

using Words = uint32_t __attribute__((vector_size(sizeof(Vec))));
using Shorts = int16_t __attribute__((vector_size(sizeof(Vec))));

constexpr int kPanelVectors = 2;
constexpr int64_t kShorts = 2 * kLanes;

template <class T>
FERRULE_INLINE T load_as(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

// Sums has a total for each column, and add_products adds those of one pair of depths. Products of
// bytes would do twice as much at once, but on x86 they saturate.
#ifdef __aarch64__
struct Sums {
  int32x4_t low, high;
};
FERRULE_INLINE Sums add_products(Sums sums, Shorts a, Shorts b) {
  return {vmlal_s16(sums.low, vget_low_s16(a), vget_low_s16(b)), vmlal_high_s16(sums.high, a, b)};
}
FERRULE_INLINE Words totals(Sums sums) { return (Words)vpaddq_s32(sums.low, sums.high); }
FERRULE_INLINE Shorts load_bytes(const int8_t* from) { return vmovl_s8(vld1_s8(from)); }
#else
using Sums = Words;
#if FERRULE_LANES == 16
FERRULE_INLINE Words products(Shorts a, Shorts b) {
  return (Words)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}
FERRULE_INLINE Shorts load_bytes(const int8_t* from) {
  return (Shorts)_mm512_cvtepi8_epi16(load_as<__m256i>(from));
}
#elif FERRULE_LANES == 8
FERRULE_INLINE Words products(Shorts a, Shorts b) {
  return (Words)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}
FERRULE_INLINE Shorts load_bytes(const int8_t* from) {
  return (Shorts)_mm256_cvtepi8_epi16(load_as<__m128i>(from));
}
#else
FERRULE_INLINE Words products(Shorts a, Shorts b) {
#ifdef __x86_64__
  return (Words)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
  Words sums{};
  for (int i = 0; i < kShorts; ++i) sums[i / 2] += a[i] * b[i];
  return sums;
#endif
}
FERRULE_INLINE Shorts load_bytes(const int8_t* from) {
  using Bytes = int8_t __attribute__((vector_size(kShorts)));
  return __builtin_convertvector(load_as<Bytes>(from), Shorts);
}
#endif
FERRULE_INLINE Sums add_products(Sums sums, Shorts a, Shorts b) { return sums + products(a, b); }
FERRULE_INLINE Words totals(Sums sums) { return sums; }
#endif

template <int kRows>
void multiply_integer_tile(const IntegerTile& tile) {
  Sums sums[kRows][kPanelVectors];
  const int16_t* a[kRows];
  FERRULE_UNROLL
  for (int r = 0; r < kRows; ++r) {
    a[r] = tile.a + r * tile.a_stride;
    sums[r][0] = sums[r][1] = Sums{};
  }
  const int16_t* b = tile.b;
  uintptr_t ahead = tile.prefetch;
  const int64_t step = tile.prefetch_step;
  for (int64_t k = 0, end = 2 * tile.pairs; k < end; k += 2, b += kPanelVectors * kShorts) {
    const auto left = load_as<Shorts>(b), right = load_as<Shorts>(b + kShorts);
    __builtin_prefetch(reinterpret_cast<const char*>(ahead), 0, 2);
    ahead += step;
    FERRULE_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const auto pair = (Shorts)(Words{} + load_as<uint32_t>(a[r] + k));
      sums[r][0] = add_products(sums[r][0], pair, left);
      sums[r][1] = add_products(sums[r][1], pair, right);
    }
  }
  Words results[kRows][kPanelVectors];
  FERRULE_UNROLL
  for (int r = 0; r < kRows; ++r) {
    results[r][0] = totals(sums[r][0]);
    results[r][1] = totals(sums[r][1]);
  }
  for (int r = 0; r < kRows; ++r) {
    int32_t* c = tile.c + r * tile.c_stride;
    if (tile.columns == kPanelVectors * kLanes) {
      __builtin_memcpy(c, results[r], sizeof results[r]);
    } else {
      __builtin_memcpy(c, results[r], tile.columns * sizeof *c);
    }
  }
}

void widen(const int8_t* codes, const int16_t* zeros, int64_t pairs, int16_t* panel) {
  const auto left = load_as<Shorts>(zeros), right = load_as<Shorts>(zeros + kShorts);
  for (int64_t i = 0; i < pairs * kPanelVectors * kShorts; i += kPanelVectors * kShorts) {
    store(reinterpret_cast<float*>(panel + i), (Vec)(load_bytes(codes + i) - left));
    store(reinterpret_cast<float*>(panel + i + kShorts),
          (Vec)(load_bytes(codes + i + kShorts) - right));
  }
}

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
  for (int64_t i = 0; i < count; i += kLanes) {
    const Vec values = count - i >= kLanes ? load(x + i) : load(x + i, count - i);
    least = smaller(values, least);
    greatest = larger(values, greatest);
  }
  *low = -largest_of(-least);
  *high = largest_of(greatest);
}

/** Stores the lowest byte of each lane. */
FERRULE_INLINE void store_bytes(char* to, Ints values) {
#if FERRULE_LANES == 8
  // GCC would move the lanes one by one.
  const auto low = (__m256i)(values & 255);
  const __m128i halves =
      _mm_packs_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
  const __m128i bytes = _mm_packus_epi16(halves, halves);
#else
  using Bytes = uint8_t __attribute__((vector_size(kLanes)));
  const Bytes bytes = __builtin_convertvector(values, Bytes);
#endif
  __builtin_memcpy(to, &bytes, kLanes);
}

void quantize(const float* x, void* y, int64_t count, float scale, float zero, float low) {
  // Adding 1.5 * 2^23 rounds to the nearest integer.
  constexpr float kRounder = 0x1.8p23F;
  char rest[kLanes];
  for (int64_t i = 0; i < count; i += kLanes) {
    const bool whole = count - i >= kLanes;
    const Vec code =
        (whole ? load(x + i) : load(x + i, count - i)) / scale + kRounder - kRounder + zero;
    const Vec bounded = smaller(larger(code, splat(low)), splat(low + 255));
    store_bytes(whole ? static_cast<char*>(y) + i : rest, __builtin_convertvector(bounded, Ints));
    if (!whole) __builtin_memcpy(static_cast<char*>(y) + i, rest, count - i);
  }
}

}  // namespace

const CodingKernels kCoding = {extremes, quantize};

const IntegerKernels kInteger = {
    kPanelVectors * kLanes,
    {multiply_integer_tile<1>, multiply_integer_tile<2>, multiply_integer_tile<3>,
     multiply_integer_tile<4>, multiply_integer_tile<5>, multiply_integer_tile<6>},
    widen};

const Unpack kUnpack = unpack_any;
