// Float32 convolution. With the channels last, each window is a few contiguous runs of the padded
// image, so the matrix product reads them in place. Other layouts are converted on the way.
#include "kernel/packing.h"
#include "ops/nn/broadcast.h"
#include "ops/nn/fused.h"
#include "ops/nn/padded.h"

namespace ferrule::onnx {
namespace {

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
    const PaddedImages images(context, shape, input_channels_last_);
    float* copy = images.is_as_given ? nullptr : context.scratch<float>(images.size);
    Product product{.a = images.windows,
                    .b = {weights, shape.group_channels * shape.taps, shape.group_filters},
                    .c_stride = shape.filters,
                    .bias = bias,
                    .activation = y.activation(),
                    .groups = shape.groups,
                    .a_group_step = shape.group_channels,
                    .c_group_step = shape.group_filters};
    for (int64_t first = 0; first < shape.batch; first += images.at_once) {
      const int64_t count = std::min(images.at_once, shape.batch - first);
      const int64_t offset = first * shape.output_pixels * shape.filters;
      const float* from = x + first * shape.input_pixels * shape.channels;
      if (copy != nullptr) images.fill(context, from, count, 0.0f, copy);
      product.a.data = copy != nullptr ? copy : from;
      product.a.count = count * shape.output_pixels;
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
