// 3x3 convolution by Winograd's method, which needs a quarter of the multiplications. Each 6x6
// patch of the input becomes 36 points, each point is multiplied by a matrix of its own, and the
// results combine into 4x4 output pixels.
#include "kernel/packing.h"
#include "ops/nn/broadcast.h"
#include "ops/nn/fused.h"
#include "ops/nn/window.h"

namespace ferrule::onnx {
namespace {

constexpr int64_t kSide = 6, kPoints = kSide * kSide, kOutputSide = 4;
/** The transformed weights are four times the size. Larger ones cost more to read than they save.
 */
constexpr int64_t kMostChannelPairs = int64_t{128} * 128;
/** The patches whose points stay in the cache between the three steps. */
constexpr int64_t kPatchesAtOnce = 30;

/** Evaluates three taps, each `count` values, as a polynomial at each of the six points. */
void transform_taps(const float* taps, int64_t count, float* points) {
  constexpr double kNear = simd::kWinogradNear, kFar = simd::kWinogradFar;
  constexpr double kNear2 = kNear * kNear, kFar2 = kFar * kFar;
  const float *first = taps, *second = taps + count, *third = second + count;
  const auto scale_add = simd::row().scale_add;
  for (const double p : {0.0, kNear, -kNear, kFar, -kFar}) {
    // The product of the distances from the other points, as in Lagrange's interpolation.
    const double norm = p == 0 ? kNear2 * kFar2 : 2 * p * p * (2 * p * p - kNear2 - kFar2);
    scale_add(first, points, count, static_cast<float>(1 / norm), nullptr);
    scale_add(second, points, count, static_cast<float>(p / norm), points);
    scale_add(third, points, count, static_cast<float>(p * p / norm), points);
    points += count;
  }
  std::copy_n(third, count, points);
}

/** The packed matrix of each point, for filters that are each multiplied by their `scale`. */
Tensor transform_filters(const Tensor& weights, const std::vector<float>& scale) {
  const int64_t filters = weights.dim(0), channels = weights.dim(1), size = filters * channels;
  // Each of the nine taps is packed as a matrix, so that their weighted sums are packed too.
  Tensor work(DType::float32, {(9 + 3 * kSide) * size});
  float *taps = work.data<float>(), *by_tap = taps + 9 * size, *by_row = by_tap;
  for (int64_t f = 0; f < filters; ++f) {
    simd::row().scale_add(weights.data<float>() + f * channels * 9, taps + f * channels * 9,
                          channels * 9, scale[f], nullptr);
  }
  simd::gemm().transpose(taps, 9, by_tap, size, size, 9);
  for (int64_t tap = 0; tap < 9; ++tap) {
    pack_matrix(by_tap + tap * size, channels, filters, 1, channels, taps + tap * size);
  }
  transform_taps(taps, 3 * size, by_row);
  Tensor packed(DType::float32, {kPoints * size});
  for (int64_t row = 0; row < kSide; ++row) {
    transform_taps(by_row + row * 3 * size, size, packed.data<float>() + row * kSide * size);
  }
  return packed;
}

class WinogradConv final : public Kernel {
 public:
  explicit WinogradConv(Node& node)
      : attributes_(node),
        activation_(fusion_of(node).activation),
        weight_shape_(node.constant(1)->shape()) {
    const Tensor& weights = *node.constant(1);
    const std::vector<float>& scale = fusion_of(node).scale;
    packed_ = packed_once(weights, text("winograd ", bytes_of(scale)),
                          [&] { return transform_filters(weights, scale); });
    node.release_input(1);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const ConvShape shape(attributes_, 1, ImageShape(x.shape(), true), weight_shape_);
    FusedOutput y(context, shape.window.output_shape(shape.batch, shape.filters, true), activation_,
                  true);
    if (!y.empty()) convolve(context, shape, y);
    y.finish();
  }

 private:
  /** Where a patch's outputs start. */
  struct Corner {
    int64_t image, row, column;
  };

  void convolve(Context& context, const ConvShape& shape, FusedOutput& y) const {
    const Window& window = shape.window;
    const int64_t down = (window.output[0] + kOutputSide - 1) / kOutputSide;
    const int64_t across = (window.output[1] + kOutputSide - 1) / kOutputSide;
    const auto corner_of = [&](int64_t patch) {
      return Corner{patch / (down * across), patch / across % down * kOutputSide,
                    patch % across * kOutputSide};
    };
    const int64_t patches = shape.batch * down * across, threads = context.threads();
    const int64_t rounds = (patches + kPatchesAtOnce * threads - 1) / (kPatchesAtOnce * threads);
    const int64_t blocks = std::min(rounds * threads, (patches + 5) / 6);
    const int64_t most = (patches + blocks - 1) / blocks;
    // An extra cache line between the points keeps them from competing for the same cache sets.
    const int64_t in_step = most * shape.channels + 16, out_step = most * shape.filters + 16;
    const int64_t room = kPoints * (in_step + out_step);
    float* memory = context.scratch<float>(room * threads);
    float* zeros = context.scratch<float>(shape.channels);
    std::fill_n(zeros, shape.channels, 0.0f);
    const float* bias = optional_values<float>(context, kBiasInput, shape.filters, "the bias");

    const double cost = static_cast<double>(most * shape.channels * shape.filters);
    context.parallel_for(blocks, cost, [&](int64_t first, int64_t last, int thread) {
      float *inputs = memory + thread * room, *outputs = inputs + kPoints * in_step;
      for (int64_t block = first; block < last; ++block) {
        const int64_t start = patches * block / blocks;
        const int64_t count = patches * (block + 1) / blocks - start;
        for (int64_t i = 0; i < count; ++i) {
          scatter(shape, context.input(0).data<float>(), zeros, corner_of(start + i),
                  inputs + i * shape.channels, in_step);
        }
        multiply({.a = {inputs, count, shape.channels},
                  .b = {packed_.data<float>(), shape.channels, shape.filters},
                  .c = outputs,
                  .c_stride = shape.filters,
                  .groups = kPoints,
                  .a_group_step = in_step,
                  .c_group_step = out_step},
                 1);
        for (int64_t i = 0; i < count; ++i) {
          gather(shape, outputs + i * shape.filters, out_step, bias, corner_of(start + i), y);
        }
      }
    });
  }

  static void scatter(const ConvShape& shape, const float* x, const float* zeros, Corner corner,
                      float* points, int64_t point_step) {
    const int64_t height = shape.window.input[0], width = shape.window.input[1];
    const int64_t top = corner.row - shape.window.pads_before[0];
    const int64_t left = corner.column - shape.window.pads_before[1];
    const float* pixels[kPoints];
    const float** next = pixels;
    for (int64_t i = top; i < top + kSide; ++i) {
      for (int64_t j = left; j < left + kSide; ++j) {
        const bool inside = i >= 0 && i < height && j >= 0 && j < width;
        *next++ = inside ? x + ((corner.image * height + i) * width + j) * shape.channels : zeros;
      }
    }
    simd::winograd().scatter(pixels, shape.channels, points, point_step);
  }

  static void gather(const ConvShape& shape, const float* points, int64_t point_step,
                     const float* bias, Corner corner, FusedOutput& y) {
    const int64_t height = shape.window.output[0], width = shape.window.output[1];
    const int64_t offset =
        ((corner.image * height + corner.row) * width + corner.column) * shape.filters;
    const Activation activation = y.activation();
    const simd::WinogradPatch patch{.points = points,
                                    .point_step = point_step,
                                    .channels = shape.filters,
                                    .bias = bias,
                                    .addend = y.addend(offset),
                                    .y = y.data() + offset,
                                    .row_step = width * shape.filters,
                                    .rows = std::min(kOutputSide, height - corner.row),
                                    .columns = std::min(kOutputSide, width - corner.column),
                                    .low = activation.low,
                                    .high = activation.high};
    simd::winograd().gather(patch);
    for (int64_t i = 0; activation.map != nullptr && i < patch.rows; ++i) {
      float* row = patch.y + i * patch.row_step;
      activation.map(row, row, patch.columns * shape.filters);
    }
  }

  WindowAttributes attributes_;
  Activation activation_;
  Dims weight_shape_;
  Tensor packed_;
};

}  // namespace

bool suits_winograd(Node& node) {
  const auto all_one = [&](const char* name) {
    const Dims values = node.get_dims(name);
    return std::all_of(values.begin(), values.end(), [](int64_t value) { return value == 1; });
  };
  const Dims& shape = node.constant(1)->shape();
  return fusion_of(node).input_channels_last && fusion_of(node).output_channels_last &&
         shape.size() == 4 && shape[2] == 3 && shape[3] == 3 && shape[0] % 16 == 0 &&
         shape[1] % 16 == 0 && shape[0] * shape[1] <= kMostChannelPairs &&
         node.get_int("group", 1) == 1 && all_one("strides") && all_one("dilations");
}

std::unique_ptr<Kernel> make_winograd_conv(Node& node) { return make<WinogradConv>(node); }

}  // namespace ferrule::onnx
