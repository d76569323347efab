// Convolution of 8-bit images. It works with the channels last, and converts other layouts.
#include "kernel/packing.h"
#include "ops/nn/padded.h"
#include "ops/quantized/layers.h"

namespace ferrule::onnx {
namespace {

/** Filters that each read one channel, less their zero points, with a row for each tap. */
class DepthwiseFilters {
 public:
  /** Without a context, they are a node's constant. */
  DepthwiseFilters(Context* context, const ByteWeights& weights)
      : count_(weights.groups), taps_(weights.taps), stride_(round_up(count_, simd::kChannelBand)) {
    weights.check();
    // Two more rows hold the sums.
    const Dims shape{taps_ + 2, stride_, sizeof(int16_t)};
    if (context != nullptr) {
      memory_ = packed(weights, context->temporary(DType::uint8, shape));
    } else {
      memory_ = packed_once(weights.codes, text("depthwise", bytes_of(weights.zeros)),
                            [&] { return packed(weights, Tensor(DType::uint8, shape)); });
    }
  }

  const int32_t* sums() const { return static_cast<const int32_t*>(memory_.raw()); }

  /** Writes the results for some windows of unsigned bytes, from row `first` on. */
  void apply(Context& context, const uint8_t* x, const MatrixRows& windows, const SumWriter& writer,
             int64_t first) const {
    constexpr int64_t kBlockSums = 4096;
    const int64_t pixels = round_up(std::max<int64_t>(kBlockSums / stride_, 1), simd::kPixelBand);
    Tensor memory = context.temporary(DType::uint8, {context.threads(), pixels, stride_, 4});
    const double cost = static_cast<double>(pixels * count_) * static_cast<double>(taps_ + 6) / 40;
    const int64_t blocks = (windows.count + pixels - 1) / pixels;
    context.parallel_for(blocks, cost, [&](int64_t begin, int64_t end, int thread) {
      int32_t* sums = static_cast<int32_t*>(memory.raw()) + thread * pixels * stride_;
      for (int64_t row = begin * pixels; row < end * pixels; row += pixels) {
        simd::IntegerResults block{};
        block.sums = sums;
        block.sums_stride = stride_;
        block.rows = std::min(pixels, windows.count - row);
        block.columns = count_;
        simd::layers().depthwise({x, windows.starts + row, block.rows, windows.runs, taps_,
                                  static_cast<const int16_t*>(memory_.raw()) + 2 * stride_, sums,
                                  count_, stride_});
        writer.write(block, first + row, 0);
      }
    });
  }

 private:
  Tensor packed(const ByteWeights& weights, Tensor memory) const {
    memory.zero();
    auto* sums = static_cast<uint32_t*>(memory.raw());
    int16_t* rows = static_cast<int16_t*>(memory.raw()) + 2 * stride_;
    for (int64_t c = 0; c < count_; ++c) {
      for (int64_t tap = 0; tap < taps_; ++tap) {
        const int weight = code_at(weights.codes, c * taps_ + tap) - code_at(weights.zeros, c);
        rows[tap * stride_ + c] = static_cast<int16_t>(weight);
        sums[c] += weight;
      }
    }
    return memory;
  }

  int64_t count_, taps_, stride_;
  Tensor memory_;
};

/** Weights of shape [filters, channels of a group, kernel...], packed in one of two ways. */
struct Filters {
  Filters(Context* context, const Tensor& codes, const Tensor* zeros, int64_t groups)
      : shape(codes.shape()) {
    require(groups > 0 && shape[0] % groups == 0, "weights of shape ", shape,
            " do not divide into ", groups, " groups");
    const ByteWeights weights{.codes = codes,
                              .zeros = zeros != nullptr ? *zeros : Tensor(),
                              .by_column = true,
                              .groups = groups,
                              .columns = shape[0] / groups,
                              .channels = shape[1],
                              .taps = shape.product(2, shape.size())};
    if (groups > 1 && weights.columns == 1 && weights.channels == 1 && weights.taps > 1) {
      depthwise.emplace(context, weights);
    } else if (context != nullptr) {
      matrices.emplace(*context, weights);
    } else {
      matrices.emplace(weights);
    }
  }

  Dims shape;
  std::optional<DepthwiseFilters> depthwise;
  std::optional<PackedBytes> matrices;
};

class IntegerConv final : public Kernel {
 public:
  IntegerConv(Node& node, const Operands& at)
      : at_(at), attributes_(node), groups_(node.get_int("group", 1)), fusion_(fusion_of(node)) {
    const Tensor *w = node.constant(at.w), *zeros = node.constant(at.w_zero);
    if (w == nullptr || w->size() == 0 || (node.input(at.w_zero) != nullptr && zeros == nullptr)) {
      return;
    }
    attributes_.kernel_of(w->shape());
    filters_.emplace(nullptr, *w, zeros, groups_);
    node.release_input(at.w);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(at_.x);
    const ConvShape shape(attributes_, groups_, ImageShape(x.shape(), fusion_.input_channels_last),
                          filters_ ? filters_->shape : context.input(at_.w).shape());
    const bool is_direct = fusion_.output_channels_last;
    const Dims result = shape.window.output_shape(shape.batch, shape.filters, is_direct);
    ProductOutput y(context, at_, result, shape.filters, fusion_.activation, is_direct);
    if (result.product() > 0) {
      Destination destination = y.destination;
      Tensor pixels = is_direct ? Tensor() : context.temporary(destination.coding.dtype, result);
      if (!is_direct) destination.y = pixels.raw();
      if (filters_) {
        convolve(context, shape, *filters_, destination);
      } else {
        const Filters filters(&context, context.input(at_.w), context.optional_input(at_.w_zero),
                              groups_);
        convolve(context, shape, filters, destination);
      }
      const auto move = [&]<class T>() {
        transpose_each(context, static_cast<const T*>(pixels.raw()),
                       static_cast<T*>(y.destination.y), shape.batch, shape.output_pixels,
                       shape.filters);
      };
      if (!is_direct)
        is_byte(pixels.dtype()) ? move.operator()<uint8_t>() : move.operator()<float>();
    }
    y.finish();
  }

 private:
  void convolve(Context& context, const ConvShape& shape, const Filters& filters,
                const Destination& destination) const {
    const Tensor& x = context.input(at_.x);
    const Coding coding = coding_of(context, x.dtype(), -1, at_.x_zero);
    const PaddedImages images(context, shape, fusion_.input_channels_last);
    // The depthwise kernel reads past a pixel's channels.
    const int64_t room = images.size + simd::kChannelBand;
    uint8_t* copy =
        images.is_as_given && !filters.depthwise ? nullptr : context.scratch<uint8_t>(room);
    std::optional<SumWriter> writer;
    std::optional<IntegerProduct> product;
    if (filters.depthwise) {
      writer.emplace(context, destination, shape.filters, filters.depthwise->sums(),
                     coding.zero + coding.flip());
    } else {
      product.emplace(context, coding, images.at_once * shape.output_pixels, *filters.matrices,
                      destination);
    }
    for (int64_t first = 0; first < shape.batch; first += images.at_once) {
      const int64_t count = std::min(images.at_once, shape.batch - first);
      const int64_t offset = first * shape.input_pixels * shape.channels;
      ByteRows rows{static_cast<const uint8_t*>(x.raw()) + offset, x.size() - offset,
                    images.windows, shape.group_channels};
      rows.layout.count = count * shape.output_pixels;
      if (copy != nullptr) {
        images.fill(context, rows.data, count, static_cast<uint8_t>(coding.zero), copy);
        rows.data = copy;
        rows.size = room;
      }
      if (product) {
        (*product)(rows, first* shape.output_pixels);
        continue;
      }
      if (coding.flip() != 0) {
        for (int64_t i = 0, size = images.size; i < size; ++i) copy[i] ^= 128;
      }
      filters.depthwise->apply(context, copy, rows.layout, *writer, first * shape.output_pixels);
    }
  }

  Operands at_;
  WindowAttributes attributes_;
  int64_t groups_;
  Fusion fusion_;
  /** Empty unless the weights are constant. */
  std::optional<Filters> filters_;
};

}  // namespace

std::unique_ptr<Kernel> make_integer_conv(Node& node, const Operands& at) {
  return std::make_unique<IntegerConv>(node, at);
}

std::unique_ptr<Kernel> make_quantized_conv(Node& node) { return make_integer_conv(node, kFused); }

}  // namespace ferrule::onnx
