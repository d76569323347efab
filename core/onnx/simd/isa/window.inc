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
  if (channel < run.channels) combine_vector<kHow, kPixels, true>(run, pixel, channel);
}

template <Combine kHow>
void combine(const WindowRun& arguments) {
  // A copy, which the stores to the output cannot alias.
  const WindowRun run = arguments;
  int64_t pixel = 0;
  for (; pixel + 4 <= run.pixels; pixel += 4) combine_pixels<kHow, 4>(run, pixel);
  for (; pixel < run.pixels; ++pixel) combine_pixels<kHow, 1>(run, pixel);
}

}  // namespace

const WindowKernels kWindow = {combine<Combine::kDepthwise>, combine<Combine::kMaximum>,
                               combine<Combine::kAverage>};
