// The vector type, and the few operations that the compiler's own operators do not give.
#define FERRULE_INLINE inline __attribute__((always_inline))
#define FERRULE_UNROLL _Pragma("GCC unroll 16")

namespace {

constexpr int64_t kLanes = FERRULE_LANES;
constexpr float kInfinity = __builtin_inff();

using Vec = float __attribute__((vector_size(FERRULE_LANES * sizeof(float))));
using Ints = int32_t __attribute__((vector_size(FERRULE_LANES * sizeof(float))));
using Words = uint32_t __attribute__((vector_size(sizeof(Vec))));
using Shorts = int16_t __attribute__((vector_size(sizeof(Vec))));

template <class T>
FERRULE_INLINE T load_as(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

FERRULE_INLINE Vec splat(float value) { return value - Vec{}; }

FERRULE_INLINE Vec load(const float* from) {
  Vec value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

FERRULE_INLINE void store(float* to, Vec value) { __builtin_memcpy(to, &value, sizeof value); }

/** Whether each lane is among the first `count`. */
FERRULE_INLINE Ints first_lanes(int64_t count) {
  Ints index{};
  FERRULE_UNROLL
  for (int lane = 0; lane < kLanes; ++lane) index[lane] = lane;
  return index < static_cast<int32_t>(count);
}

// The partial forms touch only the first `count` floats, and load zeros for the rest. As on x86,
// `larger` and `smaller` give their second argument if either is NaN.
#if FERRULE_LANES == 16
FERRULE_INLINE __mmask16 mask_of(int64_t count) {
  return static_cast<__mmask16>((1U << count) - 1);
}
FERRULE_INLINE Vec load(const float* from, int64_t count) {
  return _mm512_maskz_loadu_ps(mask_of(count), from);
}
FERRULE_INLINE void store(float* to, Vec value, int64_t count) {
  _mm512_mask_storeu_ps(to, mask_of(count), value);
}
FERRULE_INLINE Vec fma(Vec a, Vec b, Vec c) { return _mm512_fmadd_ps(a, b, c); }
FERRULE_INLINE Vec larger(Vec a, Vec b) { return _mm512_maskz_max_ps(mask_of(kLanes), a, b); }
FERRULE_INLINE Vec smaller(Vec a, Vec b) { return _mm512_maskz_min_ps(mask_of(kLanes), a, b); }
#elif FERRULE_LANES == 8
FERRULE_INLINE Vec load(const float* from, int64_t count) {
  return _mm256_maskload_ps(from, (__m256i)first_lanes(count));
}
FERRULE_INLINE void store(float* to, Vec value, int64_t count) {
  _mm256_maskstore_ps(to, (__m256i)first_lanes(count), value);
}
FERRULE_INLINE Vec fma(Vec a, Vec b, Vec c) { return _mm256_fmadd_ps(a, b, c); }
FERRULE_INLINE Vec larger(Vec a, Vec b) { return _mm256_max_ps(a, b); }
FERRULE_INLINE Vec smaller(Vec a, Vec b) { return _mm256_min_ps(a, b); }
#else
FERRULE_INLINE Vec load(const float* from, int64_t count) {
  return Vec{from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, count > 3 ? from[3] : 0};
}
FERRULE_INLINE void store(float* to, Vec value, int64_t count) {
  FERRULE_UNROLL
  for (int lane = 0; lane < kLanes; ++lane) {
    if (lane < count) to[lane] = value[lane];
  }
}
#ifdef __aarch64__
FERRULE_INLINE Vec fma(Vec a, Vec b, Vec c) { return vfmaq_f32(c, a, b); }
#else
FERRULE_INLINE Vec fma(Vec a, Vec b, Vec c) { return a * b + c; }
#endif
FERRULE_INLINE Vec larger(Vec a, Vec b) { return a > b ? a : b; }
FERRULE_INLINE Vec smaller(Vec a, Vec b) { return a < b ? a : b; }
#endif

/** Loads or stores a whole vector, or with `kPartial` only its first `count` floats. */
template <bool kPartial>
FERRULE_INLINE Vec load_some(const float* from, int64_t count) {
  return kPartial ? load(from, count) : load(from);
}
template <bool kPartial>
FERRULE_INLINE void store_some(float* to, Vec value, int64_t count) {
  kPartial ? store(to, value, count) : store(to, value);
}

/** NaN stays NaN. */
FERRULE_INLINE Vec clamp(Vec value, float low, float high) {
  return smaller(splat(high), larger(splat(low), value));
}

/** Whether a comparison holds in any lane. */
FERRULE_INLINE bool any_of(Ints holds) {
#if FERRULE_LANES == 16
  return _mm512_test_epi32_mask((__m512i)holds, (__m512i)holds) != 0;
#elif FERRULE_LANES == 8
  return _mm256_testz_si256((__m256i)holds, (__m256i)holds) == 0;
#else
  return (holds[0] | holds[1] | holds[2] | holds[3]) != 0;
#endif
}

FERRULE_INLINE Vec magnitude(Vec value) { return (Vec)((Ints)value & INT32_MAX); }

FERRULE_INLINE Vec with_sign_of(Vec positive, Vec sign) {
  return (Vec)((Ints)positive | ((Ints)sign & INT32_MIN));
}

// Shuffles of two vectors. The low halves, interleaved; and the high halves.
#if FERRULE_LANES == 16
#define FERRULE_ZIP_LOW 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define FERRULE_ZIP_HIGH 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#elif FERRULE_LANES == 8
#define FERRULE_ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define FERRULE_ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#else
#define FERRULE_ZIP_LOW 0, 4, 1, 5
#define FERRULE_ZIP_HIGH 2, 6, 3, 7
#endif
#ifdef __clang__
#define FERRULE_SHUFFLE(a, b, lanes) __builtin_shufflevector(a, b, lanes)
#else
#define FERRULE_SHUFFLE(a, b, lanes) __builtin_shuffle(a, b, Ints{lanes})
#endif
FERRULE_INLINE Vec zip_low(Vec a, Vec b) { return FERRULE_SHUFFLE(a, b, FERRULE_ZIP_LOW); }
FERRULE_INLINE Vec zip_high(Vec a, Vec b) { return FERRULE_SHUFFLE(a, b, FERRULE_ZIP_HIGH); }

/** Interleaves the lanes of a power of two of vectors. For a square, that is its transpose. */
template <int kCount>
FERRULE_INLINE void zip_rounds(Vec (&values)[kCount]) {
  FERRULE_UNROLL
  for (int round = 0; round < __builtin_ctz(kCount); ++round) {
    Vec zipped[kCount];
    FERRULE_UNROLL
    for (int64_t i = 0; i < kCount / 2; ++i) {
      zipped[2 * i] = zip_low(values[i], values[i + kCount / 2]);
      zipped[2 * i + 1] = zip_high(values[i], values[i + kCount / 2]);
    }
    FERRULE_UNROLL
    for (int i = 0; i < kCount; ++i) values[i] = zipped[i];
  }
}

constexpr int kLog2Lanes = __builtin_ctz(kLanes);

FERRULE_INLINE float sum_of(Vec value) {
  FERRULE_UNROLL
  for (int step = 0; step < kLog2Lanes; ++step) {
    value = zip_low(value, value) + zip_high(value, value);
  }
  return value[0];
}

FERRULE_INLINE float largest_of(Vec value) {
  FERRULE_UNROLL
  for (int step = 0; step < kLog2Lanes; ++step) {
    value = larger(zip_low(value, value), zip_high(value, value));
  }
  return value[0];
}

}  // namespace
