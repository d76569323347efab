// Depthwise convolution and pooling of channels-last images.
namespace {

enum class Combine { kDepthwise, kMaximum, kAverage };

/** One vector of channels, for `kPixels` neighbouring pixels. */
template <Combine kHow, int kPixels, bool kPartial>
FERRULE_INLINE void combine_vector(const WindowRun& run, int64_t pixel, int64_t channel) {
  const int64_t lanes = run.channels - channel;
  Vec results[kPixels];
  FERRULE_UNROLL
  for (int p = 0; p < kPixels; ++p) {
    results[p] = kHow == Combine::kDepthwise ? load_some<kPartial>(run.bias + channel, lanes)
                                             : splat(kHow == Combine::kMaximum ? -kInfinity : 0);
  }
  const float* first = run.x + pixel * run.pixel_step + channel;
  for (int64_t i = 0; i < run.rows; ++i) {
    const float* tap = first + i * run.row_step;
    int64_t weight_index = i * run.weight_row_step + channel;
    for (int64_t j = 0; j < run.columns; ++j) {
      Vec weight{};
      if (kHow == Combine::kDepthwise) {
        weight = load_some<kPartial>(run.weights + weight_index, lanes);
      }
      FERRULE_UNROLL
      for (int p = 0; p < kPixels; ++p) {
        const Vec value = load_some<kPartial>(tap + p * run.pixel_step, lanes);
        results[p] = kHow == Combine::kDepthwise ? fma(value, weight, results[p])
                     : kHow == Combine::kMaximum ? larger(value, results[p])
                                                 : value + results[p];
      }
      tap += run.column_step;
      weight_index += run.channels;
    }
  }
  FERRULE_UNROLL
  for (int p = 0; p < kPixels; ++p) {
    if (kHow == Combine::kDepthwise) results[p] = clamp(results[p], run.low, run.high);
    if (kHow == Combine::kAverage) results[p] *= run.factor;
    store_some<kPartial>(run.y + (pixel + p) * run.channels + channel, results[p], lanes);
  }
}

template <Combine kHow, int kPixels>
FERRULE_INLINE void combine_pixels(const WindowRun& run, int64_t pixel) {
  int64_t channel = 0;
  for (; channel + kLanes <= run.channels; channel += kLanes) {
    combine_vector<kHow, kPixels, false>(run, pixel, channel);
  }
  if (channel == run.channels) return;
  // Without masks, a partial vector takes much code, so its pixels go one by one.
  constexpr int kTogether = kLanes > 4 ? kPixels : 1;
  _Pragma("GCC unroll 1") for (int p = 0; p < kPixels; p += kTogether) {
    combine_vector<kHow, kTogether, true>(run, pixel + p, channel);
  }
}

template <Combine kHow>
void combine(const WindowRun& arguments) {
  // A copy, which the stores to the output cannot alias.
  const WindowRun run = arguments;
  int64_t pixel = 0;
  for (; pixel + 4 <= run.pixels; pixel += 4) combine_pixels<kHow, 4>(run, pixel);
  for (; pixel < run.pixels; ++pixel) combine_pixels<kHow, 1>(run, pixel);
}

/** For a power of two, rounds of zipping interleave a vector from each group. */
template <int kGroups>
void interleave_vectors(const float* x, float* y, int64_t pixels, int64_t each) {
  for (int64_t pixel = 0; pixel < pixels; ++pixel, x += kGroups * each, y += kGroups * each) {
    for (int64_t next = 0; next < each; next += kLanes) {
      // The last vector overlaps the one before it, to end with the group.
      const int64_t i = next + kLanes <= each ? next : each - kLanes;
      Vec values[kGroups];
      FERRULE_UNROLL
      for (int64_t g = 0; g < kGroups; ++g) values[g] = load(x + g * each + i);
      zip_rounds(values);
      FERRULE_UNROLL
      for (int64_t g = 0; g < kGroups; ++g) store(y + i * kGroups + g * kLanes, values[g]);
    }
  }
}

void interleave(const float* x, float* y, int64_t pixels, int64_t groups, int64_t each) {
  if (each >= kLanes && groups == 2) return interleave_vectors<2>(x, y, pixels, each);
  if (each >= kLanes && groups == 4) return interleave_vectors<4>(x, y, pixels, each);
  if (each >= kLanes && groups == 8) return interleave_vectors<8>(x, y, pixels, each);
  for (int64_t pixel = 0; pixel < pixels; ++pixel, y += groups * each) {
    for (int64_t g = 0; g < groups; ++g) {
      for (int64_t i = 0; i < each; ++i) y[i * groups + g] = *x++;
    }
  }
}

}  // namespace

const WindowKernels kWindow = {combine<Combine::kDepthwise>, combine<Combine::kMaximum>,
                               combine<Combine::kAverage>, interleave};
