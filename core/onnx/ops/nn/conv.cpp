// Convolution, and its transposed, deformable and causal forms.
#include "ops/nn/broadcast.h"
#include "ops/nn/fused.h"
#include "ops/nn/matrix.h"
#include "ops/nn/window.h"

namespace ferrule::onnx {
namespace {

/**
 * Makes the output of a convolution whose windows `gather(image, group, columns)` writes as the
 * columns of a matrix. The weights are input 1.
 */
template <class T, class Gather>
void convolve_columns(Context& context, const ConvShape& shape, int bias_input, Tensor& y,
                      const Gather& gather) {
  const T* bias = optional_values<T>(context, bias_input, shape.filters, "the bias");
  const int64_t depth = shape.group_channels * shape.taps, pixels = shape.output_pixels;
  T* columns = context.scratch<T>(checked_multiply(depth, pixels));
  Multiplier<T> multiplier(context, shape.group_filters, depth, pixels);
  T* result = y.data<T>();
  for (int64_t image = 0; image < shape.batch; ++image) {
    for (int64_t group = 0; group < shape.groups; ++group) {
      const int64_t first = group * shape.group_filters;
      gather(image, group, columns);
      multiplier({context.input(1).data<T>() + first * depth, depth}, {columns, pixels}, result);
      for (int64_t filter = 0; filter < shape.group_filters; ++filter, result += pixels) {
        for (int64_t i = 0; bias != nullptr && i < pixels; ++i) result[i] += bias[first + filter];
      }
    }
  }
}

/** Float32 has a faster kernel, and this one takes the rest. */
class Conv final : public Kernel {
 public:
  explicit Conv(Node& node) : attributes_(node), groups_(node.get_int("group", 1)) {
    const Tensor* weights = node.constant(1);
    if (weights == nullptr || weights->dtype() == DType::float32) float_ = make_float_conv(node);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    if (float_ && x.dtype() == DType::float32) {
      return float_->run(context);
    }
    dispatch<Types<double>>(x.dtype(), [&]<class T>() {
      const ConvShape shape(attributes_, groups_, ImageShape(x.shape()), context.input(1).shape());
      Tensor& y =
          context.output(0, x.dtype(), shape.window.output_shape(shape.batch, shape.filters));
      if (y.size() == 0) return;
      const int64_t* sources = tap_sources(context, shape.window);
      convolve_columns<T>(context, shape, 2, y, [&](int64_t image, int64_t group, T* columns) {
        const int64_t channel = image * shape.channels + group * shape.group_channels;
        unfold(x.data<T>() + channel * shape.input_pixels, shape.group_channels, shape.input_pixels,
               sources, shape.taps * shape.output_pixels, columns);
      });
    });
  }

 private:
  WindowAttributes attributes_;
  int64_t groups_;
  std::unique_ptr<Kernel> float_;
};

class ConvTranspose final : public Kernel {
 public:
  explicit ConvTranspose(const Node& node)
      : attributes_(node),
        groups_(node.get_int("group", 1)),
        output_shape_(node.get_dims("output_shape")),
        output_padding_(node.get_dims("output_padding")) {}

  void run(Context& context) const override {
    const Tensor &x = context.input(0), &weights = context.input(1);
    const ImageShape image(x.shape());
    const Window window = attributes_.producing(
        image.spatial, attributes_.kernel_of(weights.shape()), output_shape_, output_padding_);
    require(groups_ > 0 && weights.dim(0) == image.channels && image.channels % groups_ == 0,
            "weights of shape ", weights.shape(), " in ", groups_,
            " groups do not suit an input with ", image.channels, " channels");
    const int64_t group_channels = image.channels / groups_, group_filters = weights.dim(1);
    const int64_t filters = checked_multiply(group_filters, groups_);
    Dims shape{image.batch, filters};
    shape.append(window.input);
    Tensor& y = context.output(0, x.dtype(), shape);
    if (y.size() == 0) return;

    // Each input pixel gives a column of contributions, which are then added where they belong.
    const int64_t pixels = window.output.product(), plane = window.input.product();
    const int64_t taps = window.kernel.product(), rows = checked_multiply(group_filters, taps);
    const int64_t* targets = tap_sources(context, window);
    dispatch<Floats>(x.dtype(), [&]<class T>() {
      const T* bias = optional_values<T>(context, 2, filters, "the bias");
      T* columns = context.scratch<T>(checked_multiply(rows, pixels));
      Multiplier<T> multiplier(context, rows, group_channels, pixels);
      for (int64_t part = 0; part < image.batch * groups_; ++part) {
        const int64_t group = part % groups_, count = taps * pixels;
        multiplier({weights.data<T>() + group * group_channels * rows, 1, rows},
                   {x.data<T>() + part * group_channels * pixels, pixels}, columns);
        T* planes = y.data<T>() + part * group_filters * plane;
        context.parallel_for(
            group_filters, static_cast<double>(count), [&](int64_t first, int64_t last) {
              for (int64_t filter = first; filter < last; ++filter) {
                T* to = planes + filter * plane;
                std::fill_n(to, plane, bias != nullptr ? bias[group * group_filters + filter] : 0);
                for (int64_t i = 0; i < count; ++i) {
                  if (targets[i] >= 0) to[targets[i]] += columns[filter * count + i];
                }
              }
            });
      }
    });
  }

 private:
  WindowAttributes attributes_;
  int64_t groups_;
  Dims output_shape_, output_padding_;
};

/** The linear interpolation of a plane, with zeros around it, at a fractional `point`. */
template <class T>
T interpolate(const T* plane, const Dims& extents, const T* point, int axis = 0) {
  if (axis == extents.size()) return *plane;
  if (!(point[axis] > -1 && point[axis] < static_cast<T>(extents[axis]))) return 0;
  const T floor = std::floor(point[axis]), fraction = point[axis] - floor;
  const auto at = static_cast<int64_t>(floor);
  const int64_t stride = extents.product(axis + 1, extents.size());
  T sum = 0;
  if (at >= 0) sum += (1 - fraction) * interpolate(plane + at * stride, extents, point, axis + 1);
  if (at + 1 < extents[axis]) {
    sum += fraction * interpolate(plane + (at + 1) * stride, extents, point, axis + 1);
  }
  return sum;
}

class DeformConv final : public Kernel {
 public:
  explicit DeformConv(const Node& node)
      : attributes_(node),
        groups_(node.get_int("group", 1)),
        offset_groups_(node.get_int("offset_group", 1)) {}

  void run(Context& context) const override {
    const Tensor &x = context.input(0), &offsets = context.input(2);
    const Tensor* mask = context.optional_input(4);
    const ConvShape shape(attributes_, groups_, ImageShape(x.shape()), context.input(1).shape());
    const Window& window = shape.window;
    const int rank = window.rank();
    require(offset_groups_ > 0 && shape.channels % offset_groups_ == 0, "offset_group ",
            offset_groups_, " does not divide the ", shape.channels, " channels");
    const int64_t samples = checked_multiply(offset_groups_, shape.taps);
    require_shape(offsets, window.output_shape(shape.batch, checked_multiply(samples, rank)),
                  "offset");
    if (mask != nullptr) require_shape(*mask, window.output_shape(shape.batch, samples), "mask");
    Tensor& y = context.output(0, x.dtype(), window.output_shape(shape.batch, shape.filters));
    if (y.size() == 0) return;

    dispatch<Floats>(x.dtype(), [&]<class T>() {
      const int64_t pixels = shape.output_pixels;
      T* point = context.scratch<T>(rank);
      convolve_columns<T>(context, shape, 3, y, [&](int64_t image, int64_t group, T* columns) {
        Dims tap(rank), position(rank);
        for (int64_t row = 0; row < shape.group_channels * shape.taps; ++row) {
          const int64_t channel = group * shape.group_channels + row / shape.taps;
          const int64_t sample = image * samples + row % shape.taps +
                                 channel / (shape.channels / offset_groups_) * shape.taps;
          const T* plane = x.data<T>() + (image * shape.channels + channel) * shape.input_pixels;
          for (int64_t pixel = 0; pixel < pixels; ++pixel, next_index(position, window.output)) {
            for (int axis = 0; axis < rank; ++axis) {
              point[axis] = static_cast<T>(window.coordinate(axis, position[axis], tap[axis])) +
                            offsets.data<T>()[(sample * rank + axis) * pixels + pixel];
            }
            const T weight = mask != nullptr ? mask->data<T>()[sample * pixels + pixel] : 1;
            *columns++ = x.size() == 0 ? 0 : weight * interpolate(plane, window.input, point);
          }
          next_index(tap, window.kernel);
        }
      });
    });
  }

 private:
  WindowAttributes attributes_;
  int64_t groups_, offset_groups_;
};

class CausalConvWithState final : public Kernel {
 public:
  explicit CausalConvWithState(const Node& node)
      : dilation_(node.get_int("dilation", 1)),
        silu_(node.get_choice("activation", {"none", "silu", "swish"}) != 0) {
    require(dilation_ > 0, "dilation must be positive, not ", dilation_);
  }

  void run(Context& context) const override {
    const Tensor &x = context.input(0), &weights = context.input(1);
    const Tensor* past = context.optional_input(3);
    require_rank(x, 3, "input");
    const int64_t channels = x.dim(1), length = x.dim(2);
    require_rank(weights, 3, "weight");
    const int64_t taps = weights.dim(2);
    require_shape(weights, {channels, 1, std::max<int64_t>(taps, 1)}, "weight");
    const int64_t history = checked_multiply(taps - 1, dilation_);
    const Dims state_shape{x.dim(0), channels, history};
    if (past != nullptr) require_shape(*past, state_shape, "past_state");
    const float* bias = optional_values<float>(context, 2, channels, "bias");
    const float *input = x.data<float>(), *kernel = weights.data<float>();
    float* y = context.output(0, x.dtype(), x.shape()).data<float>();
    float* present = context.output(1, x.dtype(), state_shape).data<float>();
    if (x.dim(0) == 0 || channels == 0 || (length == 0 && history == 0)) return;

    float* joined = context.scratch<float>(history + length);
    for (int64_t line = 0; line < x.dim(0) * channels; ++line, y += length) {
      const int64_t channel = line % channels;
      if (past != nullptr) {
        std::copy_n(past->data<float>() + line * history, history, joined);
      } else {
        std::fill_n(joined, history, 0.0f);
      }
      std::copy_n(input + line * length, length, joined + history);
      std::copy_n(joined + length, history, present + line * history);
      std::fill_n(y, length, bias != nullptr ? bias[channel] : 0.0f);
      for (int64_t tap = 0; tap < taps; ++tap) {
        simd::row().scale_add(joined + tap * dilation_, y, length, kernel[channel * taps + tap], y);
      }
      if (silu_) simd::math().silu(y, y, length);
    }
  }

 private:
  int64_t dilation_;
  bool silu_;
};

}  // namespace

FERRULE_MATH_OPERATOR(Conv, "Convolves images with filters.", make<Conv>)
FERRULE_MATH_OPERATOR(ConvTranspose, "Spreads each pixel by filters: a convolution's transpose.",
                      make<ConvTranspose>)
FERRULE_MATH_OPERATOR(DeformConv, "Convolves with each tap moved by a given offset.",
                      make<DeformConv>)
FERRULE_MATH_OPERATOR(CausalConvWithState,
                      "Convolves each channel with its past, and returns the history to carry on.",
                      make<CausalConvWithState>)

}  // namespace ferrule::onnx
