// Operations on one row. Each loop takes whole vectors, and then what is left.
namespace {

void softmax_row(const float* x, float* y, int64_t count) {
  const int64_t rest = count % kLanes, whole = count - rest;
  const Vec lowest = splat(-kInfinity);
  const Vec last = rest == 0 ? lowest : first_lanes(rest) ? load(x + whole, rest) : lowest;
  Vec largest = last;
  for (int64_t i = 0; i < whole; i += kLanes) largest = larger(largest, load(x + i));
  const float peak = largest_of(largest);

  const Vec last_weights = decay(last - peak);
  Vec sum = last_weights;
  for (int64_t i = 0; i < whole; i += kLanes) {
    const Vec weights = decay(load(x + i) - peak);
    store(y + i, weights);
    sum += weights;
  }
  const float factor = 1.0f / sum_of(sum);
  for (int64_t i = 0; i < whole; i += kLanes) store(y + i, load(y + i) * factor);
  if (rest != 0) store(y + whole, last_weights * factor, rest);
}

/** Gives each of a vector of short rows a lane, rather than leave most lanes empty. */
void softmax_across(const float* x, float* y, int64_t count) {
  Vec columns[kLanes / 2];
  auto* cells = reinterpret_cast<float*>(columns);
  for (int64_t j = 0; j < count; ++j) {
    FERRULE_UNROLL
    for (int64_t i = 0; i < kLanes; ++i) cells[j * kLanes + i] = x[i * count + j];
  }
  Vec peak = splat(-kInfinity), sum{};
  for (int64_t j = 0; j < count; ++j) peak = larger(columns[j], peak);
  for (int64_t j = 0; j < count; ++j) sum += columns[j] = decay(columns[j] - peak);
  const Vec factor = 1.0f / sum;
  for (int64_t j = 0; j < count; ++j) {
    columns[j] *= factor;
    FERRULE_UNROLL
    for (int64_t i = 0; i < kLanes; ++i) y[i * count + j] = cells[j * kLanes + i];
  }
}

void softmax(const float* x, float* y, int64_t rows, int64_t count) {
  int64_t row = 0;
  for (; count <= kLanes / 2 && row + kLanes <= rows; row += kLanes) {
    softmax_across(x + row * count, y + row * count, count);
  }
  for (; row < rows; ++row) softmax_row(x + row * count, y + row * count, count);
}

/**
 * The sum of x - centre, or of its square. Blocks are added in double precision, so that the
 * error does not grow with the count.
 */
template <bool kSquare>
double sum_about(const float* x, int64_t count, float centre) {
  constexpr int64_t kBlock = 128 * kLanes;
  double total = 0;
  for (int64_t i = 0; i < count;) {
    const int64_t end = count - i < kBlock ? count : i + kBlock;
    Vec sums[2] = {};
    for (; i + 2 * kLanes <= end; i += 2 * kLanes) {
      const Vec a = load(x + i) - centre, b = load(x + i + kLanes) - centre;
      sums[0] = kSquare ? fma(a, a, sums[0]) : sums[0] + a;
      sums[1] = kSquare ? fma(b, b, sums[1]) : sums[1] + b;
    }
    for (; i < end; i += kLanes) {
      const int64_t lanes = end - i < kLanes ? end - i : kLanes;
      const Vec a = first_lanes(lanes) ? load(x + i, lanes) - centre : Vec{};
      sums[0] += kSquare ? a * a : a;
    }
    total += sum_of(sums[0] + sums[1]);
  }
  return total;
}

void moments(const float* x, int64_t count, float* mean, float* variance) {
  const auto size = static_cast<double>(count);
  *mean = static_cast<float>(sum_about<false>(x, count, 0) / size);
  *variance = static_cast<float>(sum_about<true>(x, count, *mean) / size);
}

template <bool kPartial>
FERRULE_INLINE void normalize_at(int64_t i, int64_t lanes, const float* x, float* y, float mean,
                                 float factor, const float* scale, const float* bias) {
  Vec value = (load_some<kPartial>(x + i, lanes) - mean) * factor;
  if (scale != nullptr) value *= load_some<kPartial>(scale + i, lanes);
  if (bias != nullptr) value += load_some<kPartial>(bias + i, lanes);
  store_some<kPartial>(y + i, value, lanes);
}

void normalize(const float* x, float* y, int64_t count, float mean, float factor,
               const float* scale, const float* bias) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    normalize_at<false>(i, kLanes, x, y, mean, factor, scale, bias);
  }
  if (i < count) normalize_at<true>(i, count - i, x, y, mean, factor, scale, bias);
}

void scale_add(const float* x, float* y, int64_t count, float factor, const float* addend) {
  normalize(x, y, count, 0, factor, nullptr, addend);
}

template <bool kPartial>
FERRULE_INLINE void affine_at(int64_t i, int64_t lanes, const float* x, float* y,
                              const float* scale, const float* shift, float low, float high) {
  Vec value = load_some<kPartial>(x + i, lanes);
  if (scale != nullptr) value *= load_some<kPartial>(scale + i, lanes);
  if (shift != nullptr) value += load_some<kPartial>(shift + i, lanes);
  store_some<kPartial>(y + i, clamp(value, low, high), lanes);
}

void affine(const float* x, float* y, int64_t count, const float* scale, const float* shift,
            float low, float high) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    affine_at<false>(i, kLanes, x, y, scale, shift, low, high);
  }
  if (i < count) affine_at<true>(i, count - i, x, y, scale, shift, low, high);
}

float dot(const float* x, const float* other, int64_t count) {
  Vec sums[4] = {};
  int64_t i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    FERRULE_UNROLL
    for (int v = 0; v < 4; ++v) {
      sums[v] = fma(load(x + i + v * kLanes), load(other + i + v * kLanes), sums[v]);
    }
  }
  for (; i + kLanes <= count; i += kLanes) sums[0] = fma(load(x + i), load(other + i), sums[0]);
  if (i < count) sums[1] = fma(load(x + i, count - i), load(other + i, count - i), sums[1]);
  return sum_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

template <int kVectors, bool kPartial>
FERRULE_INLINE void distances_at(const float* point, int64_t depth, const float* columns,
                                 int64_t stride, float* y, int64_t lanes) {
  Vec sums[kVectors] = {};
  for (int64_t k = 0; k < depth; ++k, columns += stride) {
    FERRULE_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const Vec difference = load_some<kPartial>(columns + v * kLanes, lanes) - point[k];
      sums[v] = fma(difference, difference, sums[v]);
    }
  }
  FERRULE_UNROLL
  for (int v = 0; v < kVectors; ++v) store_some<kPartial>(y + v * kLanes, sums[v], lanes);
}

void squared_distances(const float* point, int64_t depth, const float* columns, float* y,
                       int64_t count) {
  int64_t i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    distances_at<4, false>(point, depth, columns + i, count, y + i, kLanes);
  }
  for (; i < count; i += kLanes) {
    const int64_t lanes = count - i < kLanes ? count - i : kLanes;
    distances_at<1, true>(point, depth, columns + i, count, y + i, lanes);
  }
}

}  // namespace

const RowKernels kRow = {softmax, moments, normalize, scale_add, affine, dot, squared_distances};
