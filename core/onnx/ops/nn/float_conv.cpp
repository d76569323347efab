// Float32 convolution. With the channels last, each window is a few contiguous runs of the padded
// image, so the matrix product reads them in place. Other layouts are converted on the way.
#include "kernel/packing.h"
#include "ops/nn/broadcast.h"
#include "ops/nn/fused.h"
#include "ops/nn/window.h"

namespace ferrule::onnx {
namespace {

/** Small images go through the product together, until they have this many pixels. */
constexpr int64_t kPixelsAtOnce = 512;

/** Weights of shape [filters, channels of a group, kernel...], and the order that kernels need. */
struct Filters {
  Filters(const Dims& shape, int64_t groups)
      : count(shape[0]), channels(shape[1]), taps(shape.product(2, shape.size())), groups(groups) {
    require(groups > 0 && count % groups == 0, "weights of shape ", shape, " do not divide into ",
            groups, " groups");
    depthwise = channels == 1 && count == groups && shape.size() <= 4;
  }

  int64_t depth() const { return checked_multiply(channels, taps); }
  int64_t group_size() const { return packed_size(depth(), count / groups); }
  int64_t size() const { return depthwise ? count * taps : groups * group_size(); }
  /** The floats that pack() works in. */
  int64_t workspace() const { return std::min(kPackingBand, count / groups) * depth(); }

  /** Orders each filter by tap and then channel. `scale` may be null. */
  void pack(const float* weights, const float* scale, float* work, float* packed) const {
    const int64_t group_filters = count / groups, length = depth();
    for (int64_t first = 0; first < count && length > 0;) {
      const int64_t column = first % group_filters;
      const int64_t band = std::min(kPackingBand, group_filters - column);
      for (int64_t i = 0; i < band; ++i) {
        const float* from = weights + (first + i) * length;
        float* to = work + i * length;
        if (taps > 1 && channels > 1) {
          simd::gemm().transpose(from, taps, to, channels, channels, taps);
          from = to;
        }
        simd::row().scale_add(from, to, length, scale != nullptr ? scale[first + i] : 1, nullptr);
      }
      if (depthwise) {
        for (int64_t tap = 0; tap < taps; ++tap) packed[tap * count + first] = work[tap];
      } else {
        pack_matrix(work, length, band, 1, length,
                    packed + first / group_filters * group_size() + column * length);
      }
      first += band;
    }
  }

  int64_t count, channels, taps, groups;
  bool depthwise;
};

/** Copies images into channels-last ones of the extents `padded`, with zeros around them. */
void pad_images(const Context& context, const ConvShape& shape, const Dims& padded, int64_t images,
                const float* x, bool channels_last, float* y) {
  const Window& window = shape.window;
  const int last_axis = window.rank() - 1;
  const int64_t channels = shape.channels, width = window.input.back();
  const int64_t line = padded.back() * channels, before = window.pads_before.back() * channels;
  const int64_t lines = images * padded.product(0, last_axis);
  context.parallel_for(lines, static_cast<double>(line) / 8, [&](int64_t first, int64_t last) {
    for (int64_t index = first; index < last; ++index) {
      float* to = y + index * line;
      int64_t rest = index, pixel = 0, stride = width;
      bool inside = true;
      for (int axis = last_axis - 1; axis >= 0; --axis) {
        const int64_t at = rest % padded[axis] - window.pads_before[axis];
        inside = inside && at >= 0 && at < window.input[axis];
        pixel += at * stride;
        stride *= window.input[axis];
        rest /= padded[axis];
      }
      if (!inside) {
        std::fill_n(to, line, 0.0f);
        continue;
      }
      std::fill_n(to, before, 0.0f);
      std::fill(to + before + width * channels, to + line, 0.0f);
      to += before;
      const float* image = x + rest * shape.input_pixels * channels;
      if (channels_last || channels == 1) {
        std::copy_n(image + pixel * channels, width * channels, to);
      } else if (channels > 4) {
        simd::gemm().transpose(image + pixel, shape.input_pixels, to, channels, channels, width);
      } else {
        for (int64_t c = 0; c < channels; ++c) {
          const float* from = image + c * shape.input_pixels + pixel;
          for (int64_t j = 0; j < width; ++j) to[j * channels + c] = from[j];
        }
      }
    }
  });
}

/** The offset of each position of a grid with these extents and steps, in row-major order. */
const int64_t* grid_offsets(Context& context, const Dims& extents, const Dims& steps) {
  int64_t* offsets = context.scratch<int64_t>(extents.product());
  offsets[0] = 0;
  int64_t filled = 1;
  for (int axis = extents.size() - 1; axis >= 0; filled *= extents[axis--]) {
    for (int64_t i = 1; i < extents[axis]; ++i) {
      const int64_t shift = i * steps[axis];
      for (int64_t j = 0; j < filled; ++j) offsets[i * filled + j] = offsets[j] + shift;
    }
  }
  return offsets;
}

/** Describes the windows of `images` channels-last images of the extents `padded` as rows. */
MatrixRows window_rows(Context& context, const ConvShape& shape, const Dims& padded,
                       int64_t images) {
  const Window& window = shape.window;
  MatrixRows rows{.stride = shape.channels};
  if (shape.taps == 1 && padded == window.output && window.strides.product() == 1) return rows;

  Dims positions{images}, position_steps(window.rank() + 1), tap_steps(window.rank());
  positions.append(window.output);
  int64_t stride = shape.channels;
  for (int axis = window.rank() - 1; axis >= 0; stride *= padded[axis--]) {
    position_steps[axis + 1] = checked_multiply(stride, window.strides[axis]);
    tap_steps[axis] = checked_multiply(stride, window.dilations[axis]);
  }
  position_steps[0] = stride;
  Dims runs = window.kernel;
  if (shape.groups == 1 && window.dilations.back() == 1) runs.back() = 1;
  rows.starts = grid_offsets(context, positions, position_steps);
  rows.runs = grid_offsets(context, runs, tap_steps);
  rows.run_count = runs.product();
  return rows;
}

class FloatConv final : public Kernel {
 public:
  explicit FloatConv(Node& node)
      : attributes_(node),
        groups_(node.get_int("group", 1)),
        activation_(fusion_of(node).activation),
        input_channels_last_(fusion_of(node).input_channels_last),
        output_channels_last_(fusion_of(node).output_channels_last) {
    const Tensor* weights = node.constant(1);
    if (weights == nullptr) return;
    attributes_.kernel_of(weights->shape());
    const Filters filters(weights->shape(), groups_);
    const std::vector<float>& scale = fusion_of(node).scale;
    packed_ = packed_once(*weights, text("filters ", groups_, " ", bytes_of(scale)), [&] {
      Tensor work(DType::float32, {filters.workspace()}), packed(DType::float32, {filters.size()});
      filters.pack(weights->data<float>(), scale.empty() ? nullptr : scale.data(),
                   work.data<float>(), packed.data<float>());
      return packed;
    });
    weight_shape_ = weights->shape();
    node.release_input(1);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const bool prepacked = !weight_shape_.empty();
    const Dims& weight_shape = prepacked ? weight_shape_ : context.input(1).shape();
    const ConvShape shape(attributes_, groups_, ImageShape(x.shape(), input_channels_last_),
                          weight_shape);
    const Filters filters(weight_shape, groups_);
    const float* bias = optional_values<float>(context, kBiasInput, shape.filters, "the bias");
    FusedOutput y(context,
                  shape.window.output_shape(shape.batch, shape.filters, output_channels_last_),
                  activation_, output_channels_last_ && !filters.depthwise);
    if (!y.empty()) {
      const float* weights = prepacked ? packed_.data<float>() : pack(context, filters);
      const int64_t size = shape.batch * shape.output_pixels * shape.filters;
      float* result = output_channels_last_ ? y.data() : context.scratch<float>(size);
      if (filters.depthwise) {
        run_depthwise(context, shape, x.data<float>(), weights, bias, y, result);
      } else {
        run_product(context, shape, x.data<float>(), weights, bias, y, result);
      }
      if (!output_channels_last_) {
        transpose_each(context, result, y.data(), shape.batch, shape.output_pixels, shape.filters);
      }
    }
    y.finish();
  }

 private:
  static const float* pack(Context& context, const Filters& filters) {
    float* packed = context.scratch<float>(filters.size());
    filters.pack(context.input(1).data<float>(), nullptr,
                 context.scratch<float>(filters.workspace()), packed);
    return packed;
  }

  void run_depthwise(Context& context, const ConvShape& shape, const float* x, const float* weights,
                     const float* bias, const FusedOutput& y, float* result) const {
    if (!input_channels_last_) {
      float* moved = context.scratch<float>(context.input(0).size());
      transpose_each(context, x, moved, shape.batch, shape.channels, shape.input_pixels);
      x = moved;
    }
    if (bias == nullptr) {
      float* zeros = context.scratch<float>(shape.filters);
      std::fill_n(zeros, shape.filters, 0.0f);
      bias = zeros;
    }
    simd::WindowRun whole{};
    whole.x = x;
    whole.y = result;
    whole.channels = shape.channels;
    whole.weights = weights;
    whole.bias = bias;
    whole.low = y.activation().low;
    whole.high = y.activation().high;
    for_each_window_run(context, shape.window, shape.batch, whole, Divisor::none,
                        simd::window().depthwise);
  }

  void run_product(Context& context, const ConvShape& shape, const float* x, const float* weights,
                   const float* bias, const FusedOutput& y, float* result) const {
    const Window& window = shape.window;
    Dims padded = window.input;
    for (int axis = 0; axis < window.rank(); ++axis) {
      padded[axis] += window.pads_before[axis] + window.pads_after[axis];
    }
    const int64_t step = std::clamp<int64_t>(kPixelsAtOnce / shape.output_pixels, 1, shape.batch);
    const int64_t room = checked_multiply(padded.product(), checked_multiply(shape.channels, step));
    const bool copies = !input_channels_last_ || padded != window.input;
    float* copy = copies ? context.scratch<float>(room) : nullptr;

    Product product{.a = window_rows(context, shape, padded, step),
                    .b = {weights, shape.group_channels * shape.taps, shape.group_filters},
                    .c_stride = shape.filters,
                    .bias = bias,
                    .activation = y.activation(),
                    .groups = shape.groups,
                    .a_group_step = shape.group_channels,
                    .c_group_step = shape.group_filters};
    for (int64_t first = 0; first < shape.batch; first += step) {
      const int64_t images = std::min(step, shape.batch - first);
      const int64_t offset = first * shape.output_pixels * shape.filters;
      const float* from = x + first * shape.input_pixels * shape.channels;
      if (copies && room > 0) {
        pad_images(context, shape, padded, images, from, input_channels_last_, copy);
      }
      product.a.data = copies ? copy : from;
      product.a.count = images * shape.output_pixels;
      product.c = result + offset;
      product.addend = y.addend(offset);
      multiply(product, context.threads());
    }
  }

  WindowAttributes attributes_;
  int64_t groups_;
  Activation activation_;
  bool input_channels_last_, output_channels_last_;
  Dims weight_shape_;  // Empty unless the weights are constant.
  Tensor packed_;
};

}  // namespace

std::unique_ptr<Kernel> make_float_conv(Node& node) { return make<FloatConv>(node); }

}  // namespace ferrule::onnx
