// Elementwise functions. The polynomials are minimax fits on the stated ranges, highest power
// first.
namespace {

template <int kCount>
FERRULE_INLINE Vec polynomial(Vec x, const float (&coefficients)[kCount]) {
  Vec sum = splat(coefficients[0]);
  FERRULE_UNROLL
  for (int i = 1; i < kCount; ++i) sum = fma(sum, x, splat(coefficients[i]));
  return sum;
}

FERRULE_INLINE Vec power_of_two(Ints exponent) { return (Vec)((exponent + 127) << 23); }

/** Splits exp(x) into the result and a power of two. */
FERRULE_INLINE Vec exp_fraction(Vec x, Ints& exponent) {
  // Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits.
  const Vec rounder = splat(12582912.0f);
  const Vec shifted = fma(x, splat(1.44269504f), rounder);
  exponent = (Ints)shifted - (Ints)rounder;
  const Vec whole = shifted - rounder;
  // The first part of ln 2 is short enough for its product to be exact.
  const Vec rest = fma(whole, splat(2.12194440e-4f), fma(whole, splat(-0.693359375f), x));
  constexpr float kExp[] = {0.00139512017f, 0.00836889818f, 0.0416661985f, 0.166665182f,
                            0.5f,           1.0f,           1.0f};  // |rest| <= ln 2 / 2
  return polynomial(rest, kExp);
}

FERRULE_INLINE Vec exp(Vec x) {
  Ints exponent;
  const Vec fraction = exp_fraction(clamp(x, -104.0f, 89.0f), exponent);
  // Two factors reach the subnormals and infinity.
  const Ints half = exponent >> 1;
  return fraction * power_of_two(half) * power_of_two(exponent - half);
}

/** exp(x) for x <= 0, with zero in place of the subnormals, which are slow on many processors. */
FERRULE_INLINE Vec decay(Vec x) {
  constexpr float kLowest = -87.0f;
  Ints exponent;
  const Vec fraction = exp_fraction(larger(splat(kLowest), x), exponent);
  return x < kLowest ? Vec{} : fraction * power_of_two(exponent);
}

/** erfc(x) for x >= 0. */
FERRULE_INLINE Vec erfc(Vec x) {
  constexpr float kLimit = 4.1f;
  constexpr float kLogOverX[] = {3.58719763e-06f, -5.92100259e-05f, 0.000390410569f,
                                 -0.00114550511f, -0.000465397723f, 0.0195727665f,
                                 -0.102926828f,   -0.636594951f,    -1.12838042f};  // x <= 4.1
  const Vec bounded = smaller(splat(kLimit), x);
  Ints exponent;
  const Vec fraction = exp_fraction(bounded * polynomial(bounded, kLogOverX), exponent);
  return x > kLimit ? Vec{} : fraction * power_of_two(exponent);
}

FERRULE_INLINE Vec erf(Vec x) {
  constexpr float kOverX[] = {-0.000676109572f, 0.00511598168f, -0.0268354341f,
                              0.112833932f,     -0.3761262f,    1.12837911f};  // |x| <= 0.75
  const Vec size = magnitude(x);
  return size < 0.75f ? x * polynomial(x * x, kOverX) : with_sign_of(1.0f - erfc(size), x);
}

FERRULE_INLINE Vec tanh(Vec x) {
  constexpr float kOverX[] = {-0.00572081236f, 0.0206537992f, -0.0537444279f,
                              0.133315012f,    -0.333332837f, 1.0f};  // |x| <= 0.62
  const Vec size = magnitude(x);
  const Vec small = decay(-2.0f * size);
  return size < 0.62f ? x * polynomial(x * x, kOverX)
                      : with_sign_of((1.0f - small) / (1.0f + small), x);
}

FERRULE_INLINE Vec sigmoid(Vec x) {
  const Vec small = decay(-magnitude(x));
  return (x < 0.0f ? small : splat(1.0f)) / (1.0f + small);
}

FERRULE_INLINE Vec gelu(Vec x) {
  const Vec tail = 0.5f * erfc(magnitude(x) * 0.707106781f);
  return x * (x < 0.0f ? tail : 1.0f - tail);
}

FERRULE_INLINE Vec gelu_tanh(Vec x) {
  // (1 + tanh(u)) / 2 is sigmoid(2 u).
  return x * sigmoid(x * fma(x * x, splat(0.0713548163f), splat(1.59576912f)));
}

FERRULE_INLINE Vec silu(Vec x) { return x * sigmoid(x); }

/** The size up to which multiples of pi's parts are exact. */
constexpr float kLargestAngle = 8192;

/** sin(x + lead * pi), for a `lead` of 0 or a half. */
FERRULE_INLINE Vec sine(Vec x, float lead) {
  const Vec rounder = splat(12582912.0f);
  const Vec shifted = fma(x, splat(0.318309886f), splat(lead)) + rounder;
  const Vec turns = shifted - rounder - lead;
  constexpr float kPi[] = {0x1.92p+1f, 0x1.fb4p-11f, 0x1.444p-23f, 0x1.68c234p-38f};
  FERRULE_UNROLL
  for (const float part : kPi) x = fma(turns, splat(-part), x);
  constexpr float kOverX[] = {
      1.0f / 6227020800.0f, -1.0f / 39916800.0f, 1.0f / 362880, -1.0f / 5040,
      1.0f / 120,           -1.0f / 6,           1.0f};  // Taylor's; |x| <= pi / 2
  const Vec value = clamp(x * polynomial(x * x, kOverX), -1, 1);
  return (Vec)((Words)value ^ (Words)shifted << 31);
}

__attribute__((noinline)) void sines(const float* x, float* y, int64_t count, float lead) {
  for (int64_t i = 0; i < count; i += kLanes) {
    const bool whole = count - i >= kLanes;
    const Vec angles = whole ? load(x + i) : load(x + i, count - i);
    Vec values = sine(angles, lead);
    if (any_of(magnitude(angles) > kLargestAngle)) {
      for (int lane = 0; lane < kLanes; ++lane) {
        if (!(__builtin_fabsf(angles[lane]) > kLargestAngle)) continue;
        values[lane] = lead != 0 ? __builtin_cosf(angles[lane]) : __builtin_sinf(angles[lane]);
      }
    }
    whole ? store(y + i, values) : store(y + i, values, count - i);
  }
}

void sin(const float* x, float* y, int64_t count) { sines(x, y, count, 0); }
void cos(const float* x, float* y, int64_t count) { sines(x, y, count, 0.5f); }

template <Vec (*kFunction)(Vec)>
void map(const float* x, float* y, int64_t count) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) store(y + i, kFunction(load(x + i)));
  if (i < count) store(y + i, kFunction(load(x + i, count - i)), count - i);
}

}  // namespace

const MathKernels kMath = {map<exp>,       map<erf>,  map<tanh>, map<sigmoid>, map<gelu>,
                           map<gelu_tanh>, map<silu>, sin,       cos};
