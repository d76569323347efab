// Pooling over regions of interest.
#include "ops/common/arithmetic.h"
#include "ops/common/convert.h"

namespace ferrule::onnx {
namespace {

int64_t checked_batch(int64_t index, const Tensor& x) {
  if (index < 0 || index >= x.dim(0)) {
    fail_index("the batch index ", index, " is out of range for ", x.dim(0), " images");
  }
  return index;
}

/** Checks [N, C, H, W] and [regions, columns], and gives the shape of the result. */
Dims pooled_shape(const Tensor& x, const Tensor& regions, int64_t columns, const Dims& bins) {
  require(x.rank() == 4 && x.dim(2) > 0 && x.dim(3) > 0,
          "the input must be images [N, C, H, W], not ", x.shape());
  require(regions.rank() == 2 && regions.dim(1) == columns, "the regions must be [count, ", columns,
          "], not ", regions.shape());
  return {regions.dim(0), x.dim(1), bins[0], bins[1]};
}

/** The bilinear samples of a region along one axis: `per_bin` for each bin. */
struct Samples {
  struct Sample {
    int64_t low;  // -1 outside the image.
    int64_t high;
    double fraction;
  };

  Samples(Context& context, double start, double size, int64_t bins, int64_t ratio,
          int64_t extent) {
    const double step = size / static_cast<double>(bins);
    const double count = ratio > 0 ? static_cast<double>(ratio) : std::max(std::ceil(step), 0.0);
    require(count * static_cast<double>(bins) <= kMost && std::isfinite(start + size),
            "a region at ", start, " of size ", size, " needs too many samples");
    per_bin = static_cast<int64_t>(count);
    memory = context.temporary(DType::int64, {bins * per_bin, sizeof(Sample) / sizeof(int64_t)});
    items = static_cast<Sample*>(memory.raw());
    const auto last = static_cast<double>(extent - 1);
    for (int64_t i = 0; i < bins * per_bin; ++i) {
      const double at = start + (static_cast<double>(i) + 0.5) * step / count;
      const double inside = std::clamp(at, 0.0, last);
      const auto low = static_cast<int64_t>(inside);
      items[i] = {at < -1 || at > last + 1 ? -1 : low, std::min(low + 1, extent - 1),
                  inside - static_cast<double>(low)};
    }
  }

  std::span<const Sample> of_bin(int64_t bin) const {
    return {items + bin * per_bin, static_cast<size_t>(per_bin)};
  }

  static constexpr double kMost = 1 << 14;
  int64_t per_bin;
  Tensor memory;  // Unlike scratch, it is freed before the next region's.
  Sample* items;
};

class RoiAlign final : public Kernel {
 public:
  explicit RoiAlign(const Node& node)
      : bins_{node.get_int("output_height", 1), node.get_int("output_width", 1)},
        ratio_(node.get_int("sampling_ratio", 0)),
        scale_(node.get_float("spatial_scale", 1)),
        maximum_(node.get_choice("mode", {"avg", "max"}) == 1),
        centred_(node.since(16) && node.get_choice("coordinate_transformation_mode",
                                                   {"half_pixel", "output_half_pixel"}) == 0) {
    require(bins_[0] > 0 && bins_[1] > 0, "the output's size must be positive, not ", bins_);
    require(ratio_ >= 0 && ratio_ <= 256, "sampling_ratio must be from 0 to 256, not ", ratio_);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Tensor& regions = context.input(1);
    const Tensor& batches = context.input(2);
    Tensor& y = context.output(0, x.dtype(), pooled_shape(x, regions, 4, bins_));
    require(batches.shape() == Dims{regions.dim(0)},
            "there must be one batch index for each region");
    if (y.size() == 0) return;
    const auto* box = elements_as<double>(context, regions);
    const int64_t channels = x.dim(1);
    const int64_t width = x.dim(3);
    const int64_t area = x.dim(2) * width;
    for (int64_t region = 0; region < regions.dim(0); ++region, box += 4) {
      const int64_t batch = checked_batch(batches.data<int64_t>()[region], x);
      const Samples rows = sample(context, box[1], box[3], bins_[0], x.dim(2));
      const Samples columns = sample(context, box[0], box[2], bins_[1], width);
      const auto cost = static_cast<double>(2 * bins_.product() * rows.per_bin * columns.per_bin);
      dispatch<Floats>(x.dtype(), [&]<class T>() {
        context.parallel_for(channels, cost, [&](int64_t channel, int64_t last) {
          T* next = y.data<T>() + (region * channels + channel) * bins_.product();
          for (; channel < last; ++channel) {
            const T* image = x.data<T>() + (batch * channels + channel) * area;
            for (int64_t i = 0; i < bins_[0]; ++i) {
              for (int64_t j = 0; j < bins_[1]; ++j) {
                *next++ = static_cast<T>(pool(image, width, rows.of_bin(i), columns.of_bin(j)));
              }
            }
          }
        });
      });
    }
  }

 private:
  using Bin = std::span<const Samples::Sample>;

  Samples sample(Context& context, double start, double end, int64_t bins, int64_t extent) const {
    const double size = (end - start) * scale_;
    return centred_ ? Samples(context, start * scale_ - 0.5, size, bins, ratio_, extent)
                    : Samples(context, start * scale_, std::max(size, 1.0), bins, ratio_, extent);
  }

  /** ONNX's maximum is over the weighted corners of each sample, not over their sum. */
  template <class T>
  double pool(const T* image, int64_t width, Bin rows, Bin columns) const {
    if (rows.empty() || columns.empty()) return 0;
    double result = maximum_ ? -HUGE_VAL : 0;
    for (const auto& row : rows) {
      for (const auto& column : columns) {
        if (row.low < 0 || column.low < 0) {
          if (maximum_) result = std::max(result, 0.0);
          if (row.low < 0) break;
          continue;
        }
        const T* top = image + row.low * width;
        const T* bottom = image + row.high * width;
        const double a = (1 - row.fraction) * (1 - column.fraction) * top[column.low];
        const double b = (1 - row.fraction) * column.fraction * top[column.high];
        const double c = row.fraction * (1 - column.fraction) * bottom[column.low];
        const double d = row.fraction * column.fraction * bottom[column.high];
        result = maximum_ ? std::max({result, a, b, c, d}) : result + (a + b + c + d);
      }
    }
    return maximum_ ? result : result / static_cast<double>(rows.size() * columns.size());
  }

  Dims bins_;
  int64_t ratio_;
  double scale_;
  bool maximum_;
  bool centred_;
};

class MaxRoiPool final : public Kernel {
 public:
  explicit MaxRoiPool(const Node& node)
      : bins_(node.get_dims("pooled_shape")), scale_(node.get_float("spatial_scale", 1)) {
    require(bins_.size() == 2 && bins_[0] > 0 && bins_[1] > 0,
            "pooled_shape must be two positive numbers, not ", bins_);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    Tensor& y = context.output(0, x.dtype(), pooled_shape(x, context.input(1), 5, bins_));
    const auto* regions = elements_as<float>(context, context.input(1));
    const int64_t channels = x.dim(1);
    const int64_t height = x.dim(2);
    const int64_t width = x.dim(3);
    dispatch<Floats>(x.dtype(), [&]<class T>() {
      for (int64_t i = 0; i < y.size(); ++i) {
        const int64_t plane = i / bins_.product();
        const float* box = regions + plane / channels * 5;
        const int64_t batch = checked_batch(cast_number<int64_t>(box[0]), x);
        const T* image = x.data<T>() + (batch * channels + plane % channels) * height * width;
        const auto [top, bottom] = cover(box[2], box[4], i / bins_[1] % bins_[0], bins_[0], height);
        const auto [left, right] = cover(box[1], box[3], i % bins_[1], bins_[1], width);
        T best = top < bottom && left < right ? image[top * width + left] : 0;
        for (int64_t row = top; row < bottom; ++row) {
          for (int64_t j = left; j < right; ++j) best = kMaximum(best, image[row * width + j]);
        }
        y.data<T>()[i] = best;
      }
    });
  }

 private:
  /** The range of pixels in one bin of a region, along one axis. */
  std::pair<int64_t, int64_t> cover(float start, float end, int64_t bin, int64_t bins,
                                    int64_t extent) const {
    const float first = std::round(start * scale_);
    const float step =
        std::max(std::round(end * scale_) - first + 1, 1.0F) / static_cast<float>(bins);
    const auto pixel = [&](float at) {
      return std::clamp<int64_t>(cast_number<int64_t>(at), 0, extent);
    };
    return {pixel(first + std::floor(static_cast<float>(bin) * step)),
            pixel(first + std::ceil(static_cast<float>(bin + 1) * step))};
  }

  Dims bins_;
  float scale_;
};

}  // namespace

FERRULE_MATH_OPERATOR(RoiAlign, "Pools interpolated samples over each region of interest.",
                      make<RoiAlign>)
FERRULE_MATH_OPERATOR(MaxRoiPool, "Takes maxima over a grid on each region of interest.",
                      make<MaxRoiPool>)

}  // namespace ferrule::onnx
