// Kernels for images whose channel axis comes last. They are float32, unless they also take bytes.
#include "ops/nn/channels_last.h"

#include "ops/nn/broadcast.h"
#include "ops/nn/fused.h"

namespace ferrule::onnx {
namespace {

void channels_first(Context& context) {
  const Tensor& x = context.input(0);
  const ImageShape image(x.shape(), true);
  Dims shape{image.batch, image.channels};
  shape.append(image.spatial);
  const int64_t pixels = image.spatial.product();
  if (pixels == 1 || image.channels == 1) return context.set_output(0, x.reshaped(shape));
  Tensor& y = context.output(0, x.dtype(), shape);
  dispatch<Both<Types<float>, Bytes>>(x.dtype(), [&]<class T>() {
    using Moved = std::conditional_t<sizeof(T) == 1, uint8_t, float>;
    transpose_each(context, static_cast<const Moved*>(x.raw()), static_cast<Moved*>(y.raw()),
                   image.batch, pixels, image.channels);
  });
}

class Affine final : public Kernel {
 public:
  explicit Affine(Node& node) : activation_(fusion_of(node).activation) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const int64_t channels = x.dim(-1);
    const float* scale = optional_values<float>(context, 1, channels, "scale");
    const float* shift = optional_values<float>(context, 2, channels, "B");
    const float* from = x.data<float>();
    const int64_t pixels = channels == 0 ? 0 : x.size() / channels;
    float* y = context.output_reusing(0, 0, x.dtype(), x.shape()).data<float>();
    const auto affine = simd::row().affine;
    const double cost = static_cast<double>(channels) / 8;
    context.parallel_for(pixels, cost, [&](int64_t first, int64_t last) {
      for (int64_t i = first * channels; i < last * channels; i += channels) {
        affine(from + i, y + i, channels, scale, shift, activation_.low, activation_.high);
        if (activation_.map != nullptr) activation_.map(y + i, y + i, channels);
      }
    });
  }

 private:
  Activation activation_;
};

/** The shape that Reshape gives to a tensor of shape `from`. */
Dims resolve(Dims target, const Dims& from) {
  int64_t known = 1;
  for (int axis = 0; axis < target.size(); ++axis) {
    if (target[axis] == 0 && axis < from.size()) target[axis] = from[axis];
    if (target[axis] != -1) known = checked_multiply(known, target[axis]);
  }
  int64_t* unknown = std::find(target.begin(), target.end(), -1);
  if (unknown != target.end() && known > 0) *unknown = from.product() / known;
  require(
      *std::min_element(target.begin(), target.end()) >= 0 && target.product() == from.product(),
      "cannot reshape ", from, " to ", target);
  return target;
}

class Shuffle final : public Kernel {
 public:
  explicit Shuffle(const Node& node)
      : split_(node.get_dims("split")), joined_(node.get_dims("joined")) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const ImageShape image(x.shape(), true);
    Dims original{image.batch, image.channels};
    original.append(image.spatial);
    const Dims split = resolve(split_, original);
    Dims swapped = split;
    std::swap(swapped[1], swapped[2]);
    const Dims joined = resolve(joined_, swapped);
    Dims shape = joined;
    shape.erase(1);
    shape.push_back(joined[1]);
    Tensor& y = context.output(0, x.dtype(), shape);
    if (y.size() == 0) return;

    const int64_t groups = split[1], each = split[2];
    if (joined == original && split[0] == image.batch && groups * each == image.channels) {
      return interleave(context, x.data<float>(), y, groups, each);
    }
    // The reshapes mix the channels with other axes, so the channels-first order matters.
    float *first = context.scratch<float>(x.size()), *second = context.scratch<float>(x.size());
    transpose_each(context, x.data<float>(), first, image.batch, image.spatial.product(),
                   image.channels);
    const int64_t inner = split.product(3, split.size()), block = groups * each;
    for (int64_t i = 0; i < split[0] * block; ++i) {
      const int64_t source = i / block * block + i % groups * each + i % block / groups;
      std::copy_n(first + source * inner, inner, second + i * inner);
    }
    transpose_each(context, second, y.data<float>(), joined[0], joined[1],
                   joined.product(2, joined.size()));
  }

 private:
  static void interleave(const Context& context, const float* x, Tensor& output, int64_t groups,
                         int64_t each) {
    const int64_t channels = groups * each;
    float* y = output.data<float>();
    const double cost = static_cast<double>(channels) / 4;
    context.parallel_for(output.size() / channels, cost, [&](int64_t first, int64_t last) {
      simd::window().interleave(x + first * channels, y + first * channels, last - first, groups,
                                each);
    });
  }

  Dims split_, joined_;
};

template <class T>
void largest_codes(const Context& context, const Window& window, const ImageShape& image,
                   const T* x, T* y) {
  const int last = window.rank() - 1;
  const int64_t height = last > 0 ? window.output[0] : 1, width = window.output[last];
  const int64_t line = window.input[last] * image.channels;
  const double cost = static_cast<double>(width * image.channels) *
                      static_cast<double>(window.kernel.product()) / 16;
  context.parallel_for(image.batch * height, cost, [&](int64_t first, int64_t end) {
    const int64_t channels = image.channels;
    for (int64_t row = first; row < end; ++row) {
      const T* whole = x + row / height * window.input.product() * channels;
      const TapRange rows = last > 0 ? window.taps(0, row % height) : TapRange{0, 1};
      std::fill_n(y + row * width * channels, width * channels, std::numeric_limits<T>::min());
      for (int64_t j = 0; j < width; ++j) {
        T* __restrict to = y + (row * width + j) * channels;
        const TapRange columns = window.taps(last, j);
        for (int64_t i = rows.first; i < rows.last; ++i) {
          const T* start = whole + (last > 0 ? window.coordinate(0, row % height, i) * line : 0);
          for (int64_t tap = columns.first; tap < columns.last; ++tap) {
            const T* __restrict from = start + window.coordinate(last, j, tap) * channels;
            for (int64_t c = 0; c < channels; ++c) to[c] = std::max(to[c], from[c]);
          }
        }
      }
    }
  });
}

template <bool kMaximum>
class Pool final : public Kernel {
 public:
  explicit Pool(const Node& node)
      : attributes_(node), divisor_(kMaximum ? Divisor::none : divisor_of(node)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const ImageShape image(x.shape(), true);
    const Window window = attributes_.over(
        image.spatial, attributes_.kernel().empty() ? image.spatial : attributes_.kernel());
    Tensor& y =
        context.output(0, x.dtype(), window.output_shape(image.batch, image.channels, true));
    if (y.size() == 0) return;
    if (kMaximum && is_byte(x.dtype())) {
      return dispatch<Bytes>(x.dtype(), [&]<class T>() {
        largest_codes(context, window, image, x.data<T>(), y.data<T>());
      });
    }
    pool_channels_last(context, window, image, divisor_, x.data<float>(), y.data<float>());
  }

 private:
  WindowAttributes attributes_;
  Divisor divisor_;
};

}  // namespace

Divisor divisor_of(const Node& node) {
  if (!node.get_bool("count_include_pad", false)) return Divisor::taps_inside;
  // As in ONNX's reference, the overhang that ceil_mode allows is padding if no other is given.
  return node.has("pads") ? Divisor::taps_with_padding : Divisor::all_taps;
}

void pool_channels_last(const Context& context, const Window& window, const ImageShape& image,
                        Divisor divisor, const float* x, float* y) {
  simd::WindowRun whole{};
  whole.x = x;
  whole.y = y;
  whole.channels = image.channels;
  for_each_window_run(context, window, image.batch, whole, divisor,
                      divisor == Divisor::none ? simd::window().maximum : simd::window().average);
}

std::unique_ptr<Kernel> make_channels_first(Node& node) { return make<channels_first>(node); }
std::unique_ptr<Kernel> make_channels_last_affine(Node& node) { return make<Affine>(node); }
std::unique_ptr<Kernel> make_channels_last_shuffle(Node& node) { return make<Shuffle>(node); }
std::unique_ptr<Kernel> make_channels_last_max_pool(Node& node) { return make<Pool<true>>(node); }
std::unique_ptr<Kernel> make_channels_last_average_pool(Node& node) {
  return make<Pool<false>>(node);
}

}  // namespace ferrule::onnx
