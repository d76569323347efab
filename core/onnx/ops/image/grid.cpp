// Sampling at the points of a grid, and making such a grid.
#include <numeric>

#include "kernel/lacking.h"
#include "ops/common/arithmetic.h"
#include "ops/common/convert.h"
#include "ops/image/interpolation.h"

namespace ferrule::onnx {
namespace {

class GridSample final : public Kernel {
 public:
  explicit GridSample(const Node& node)
      : mode_(static_cast<Mode>(node.get_choice("mode", {"linear", "nearest", "cubic", "bilinear",
                                                         "nearest", "bicubic"}) %
                                3)),
        padding_(static_cast<Padding>(
            node.get_choice("padding_mode", {"zeros", "border", "reflection"}))),
        corners_(node.get_bool("align_corners", false)) {}

  void run(Context& context) const override {
    const Tensor x = as_floating(context, context.input(0));
    const Tensor& grid = context.input(1);
    const int axes = x.rank() - 2;
    require(axes >= 1 && grid.rank() == x.rank() && grid.dim(0) == x.dim(0) && grid.dim(-1) == axes,
            "a grid of shape ", grid.shape(), " does not fit an input of shape ", x.shape());
    if (axes > kMostAxes) unsupported("sampling along ", axes, " axes");
    Dims shape = x.shape().slice(0, 2);
    shape.append(grid.shape().slice(1, axes + 1));
    StagedOutput y(context, 0, context.input(0).dtype(), shape, x.dtype());
    if (y->size() == 0) return;
    require(x.size() != 0, "cannot sample the empty shape ", x.shape());

    const auto* coordinates = elements_as<double>(context, grid);
    const int64_t channels = x.dim(1);
    const int64_t area = x.shape().product(2, x.rank());
    const int64_t points = shape.product(2, shape.size());
    dispatch<Floats>(x.dtype(), [&]<class T>() {
      const double cost = 50 + 4 * static_cast<double>(channels);
      context.parallel_for(x.dim(0) * points, cost, [&](int64_t first, int64_t last) {
        Tap taps[1 << 2 * kMostAxes];
        for (int64_t i = first; i < last; ++i) {
          const int count = find_taps(x.shape(), coordinates + i * axes, taps);
          const T* image = x.data<T>() + i / points * channels * area;
          T* target = y->data<T>() + i / points * channels * points + i % points;
          for (int64_t channel = 0; channel < channels; ++channel, image += area) {
            double sum = 0;
            for (const Tap& tap : std::span(taps, count)) sum += tap.weight * image[tap.position];
            target[channel * points] = static_cast<T>(sum);
          }
        }
      });
    });
    y.commit(context);
  }

 private:
  enum class Mode : uint8_t { linear, nearest, cubic };
  enum class Padding : uint8_t { zeros, border, reflection };
  struct Tap {
    int64_t position;
    double weight;
  };
  static constexpr int kMostAxes = 4;

  /** The pixel that stands for `index`, or -1 for none. */
  int64_t pad(int64_t index, int64_t extent) const {
    if (index >= 0 && index < extent) return index;
    if (padding_ == Padding::zeros) return -1;
    if (padding_ == Padding::border || extent == 1) return index < 0 ? 0 : extent - 1;
    const int64_t period = 2 * (corners_ ? extent - 1 : extent);
    const int64_t phase = modulo(index, period);
    return phase < extent ? phase : period - phase - (corners_ ? 0 : 1);
  }

  /** Lists the pixels that one point blends. Its coordinates start with the last axis's. */
  int find_taps(const Dims& shape, const double* point, Tap* taps) const {
    const int width = mode_ == Mode::nearest ? 1 : mode_ == Mode::linear ? 2 : 4;
    taps[0] = {0, 1};
    int count = 1;
    int64_t stride = 1;
    for (int axis = shape.size() - 1; axis >= 2; stride *= shape[axis--]) {
      const auto extent = static_cast<double>(shape[axis]);
      const double fraction = (*point++ + 1) / 2;
      // NaN counts as far outside.
      const double at = std::fmin(
          std::fmax(corners_ ? fraction * (extent - 1) : fraction * extent - 0.5, -0x1p50), 0x1p50);
      const int64_t first =
          width == 1 ? std::llrint(at) : std::llrint(std::floor(at)) + 1 - width / 2;
      Tap along[4];
      int found = 0;
      for (int64_t index = first; index < first + width; ++index) {
        const double distance = static_cast<double>(index) - at;
        const int64_t pixel = pad(index, shape[axis]);
        if (pixel < 0) continue;
        along[found++] = {pixel * stride, width == 1   ? 1
                                          : width == 2 ? linear_weight(distance)
                                                       : cubic_weight(distance, -0.75)};
      }
      for (int k = found - 1; k >= 0; --k) {
        for (int i = 0; i < count; ++i) {
          taps[k * count + i] = {taps[i].position + along[k].position,
                                 taps[i].weight * along[k].weight};
        }
      }
      count *= found;
    }
    return count;
  }

  Mode mode_;
  Padding padding_;
  bool corners_;
};

class AffineGrid final : public Kernel {
 public:
  explicit AffineGrid(const Node& node) : corners_(node.get_bool("align_corners", false)) {}

  void run(Context& context) const override {
    const Tensor& theta = context.input(0);
    const Dims size = context.input(1).to_dims();
    const int axes = size.size() - 2;
    require((axes == 2 || axes == 3) && theta.shape() == Dims{size[0], axes, axes + 1},
            "matrices of shape ", theta.shape(), " do not fit the size ", size);
    Dims shape = size;
    shape.erase(1);
    shape.push_back(axes);
    StagedOutput y(context, 0, theta.dtype(), shape, DType::float64);
    const auto* matrices = elements_as<double>(context, theta);
    auto* next = y->data<double>();
    for (int64_t i = 0; i < y->size() / axes; ++i) {
      double point[3];
      int64_t rest = i;
      for (int k = 0; k < axes; ++k) {
        const int64_t extent = size[axes + 1 - k];
        point[k] = normalized(static_cast<double>(rest % extent), static_cast<double>(extent));
        rest /= extent;
      }
      const double* row = matrices + rest * axes * (axes + 1);
      for (int j = 0; j < axes; ++j, row += axes + 1) {
        *next++ = std::inner_product(point, point + axes, row, row[axes]);
      }
    }
    y.commit(context);
  }

 private:
  double normalized(double index, double extent) const {
    return corners_ ? 2 * index / std::max(extent - 1, 1.0) - 1 : (2 * index + 1) / extent - 1;
  }

  bool corners_;
};

}  // namespace

FERRULE_OPERATOR(GridSample, "Interpolates an image at the points of a grid.",
                 lacking<Unreal, make<GridSample>>)
FERRULE_OPERATOR(AffineGrid, "Makes a sampling grid from affine matrices.", make<AffineGrid>)

}  // namespace ferrule::onnx
