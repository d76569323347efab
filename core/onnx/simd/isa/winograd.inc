// The transforms of Winograd's convolution F(4x4, 3x3); see simd.h for the points that they use.
namespace {

constexpr float kNear2 = kWinogradNear * kWinogradNear, kFar2 = kWinogradFar * kWinogradFar;

FERRULE_INLINE Vec times_plus(float factor, Vec a, Vec b) { return fma(splat(factor), a, b); }

FERRULE_INLINE void transform_input(const Vec (&d)[6], Vec (&r)[6]) {
  const Vec near_even = times_plus(-kFar2, d[2], d[4]), near_odd = times_plus(-kFar2, d[1], d[3]);
  const Vec far_even = times_plus(-kNear2, d[2], d[4]), far_odd = times_plus(-kNear2, d[1], d[3]);
  r[0] = times_plus(kNear2 * kFar2, d[0], times_plus(-kNear2, d[2], near_even));
  r[1] = times_plus(kWinogradNear, near_odd, near_even);
  r[2] = times_plus(-kWinogradNear, near_odd, near_even);
  r[3] = times_plus(kWinogradFar, far_odd, far_even);
  r[4] = times_plus(-kWinogradFar, far_odd, far_even);
  r[5] = times_plus(kNear2 * kFar2, d[1], times_plus(-kNear2 - kFar2, d[3], d[5]));
}

FERRULE_INLINE void transform_output(const Vec (&m)[6], Vec (&y)[4]) {
  const Vec near_sum = m[1] + m[2], near_difference = m[1] - m[2];
  const Vec far_sum = m[3] + m[4], far_difference = m[3] - m[4];
  y[0] = m[0] + near_sum + far_sum;
  y[1] = times_plus(kWinogradNear, near_difference, kWinogradFar * far_difference);
  y[2] = times_plus(kNear2, near_sum, kFar2 * far_sum);
  y[3] = times_plus(kNear2 * kWinogradNear, near_difference,
                    times_plus(kFar2 * kWinogradFar, far_difference, m[5]));
}

void scatter(const float* const* pixels, int64_t channels, float* points, int64_t point_step) {
  for (int64_t c = 0; c < channels; c += kLanes) {
    Vec columns[6][6];
    for (int64_t i = 0; i < 6; ++i) {
      Vec row[6], result[6];
      FERRULE_UNROLL
      for (int j = 0; j < 6; ++j) row[j] = load(pixels[i * 6 + j] + c);
      transform_input(row, result);
      FERRULE_UNROLL
      for (int j = 0; j < 6; ++j) columns[j][i] = result[j];
    }
    for (int64_t j = 0; j < 6; ++j) {
      Vec result[6];
      transform_input(columns[j], result);
      FERRULE_UNROLL
      for (int64_t i = 0; i < 6; ++i) store(points + (i * 6 + j) * point_step + c, result[i]);
    }
  }
}

void gather(const WinogradPatch& arguments) {
  const WinogradPatch patch = arguments;
  for (int64_t c = 0; c < patch.channels; c += kLanes) {
    Vec rows[4][6];
    for (int64_t j = 0; j < 6; ++j) {
      Vec column[6], result[4];
      FERRULE_UNROLL
      for (int64_t i = 0; i < 6; ++i) {
        column[i] = load(patch.points + (i * 6 + j) * patch.point_step + c);
      }
      transform_output(column, result);
      FERRULE_UNROLL
      for (int i = 0; i < 4; ++i) rows[i][j] = result[i];
    }
    const Vec bias = load(patch.bias + c);
    for (int64_t i = 0; i < patch.rows; ++i) {
      Vec result[4];
      transform_output(rows[i], result);
      FERRULE_UNROLL
      for (int64_t j = 0; j < 4; ++j) {
        if (j >= patch.columns) break;
        const int64_t at = i * patch.row_step + j * patch.channels + c;
        const Vec shift = patch.addend != nullptr ? bias + load(patch.addend + at) : bias;
        store(patch.y + at, clamp(result[j] + shift, patch.low, patch.high));
      }
    }
  }
}

}  // namespace

const WinogradKernels kWinograd = {scatter, gather};
