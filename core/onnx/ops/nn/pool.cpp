// Pooling.
#include "ops/nn/broadcast.h"
#include "ops/nn/channels_last.h"

namespace ferrule::onnx {
namespace {

/** What the pooling operators share: the window, and a walk over it that suits any rank. */
class Pooling {
 public:
  /** Without a `kernel_shape`, the window is the whole image. */
  Pooling(Context& context, const WindowAttributes& attributes)
      : x(context.input(0)),
        image(x.shape()),
        window(attributes.over(image.spatial,
                               attributes.kernel().empty() ? image.spatial : attributes.kernel())),
        y(context.output(0, x.dtype(), window.output_shape(image.batch, image.channels))),
        context_(context) {}

  /** Uses the vector kernels, if they take this input and repay the two changes of layout. */
  bool try_vectors(Divisor divisor) {
    const int64_t outputs = window.output.product();
    // The greatest of some 8-bit codes is exact in float32.
    const bool is_float = x.dtype() == DType::float32;
    const bool is_codes = size_of(x.dtype()) == 1 && divisor == Divisor::none;
    if (!(is_float || is_codes) || window.rank() > 2 || outputs == 1) return false;
    if (y.size() == 0) return true;
    float *from = context_.scratch<float>(x.size()), *to = context_.scratch<float>(y.size());
    float* codes = is_float ? nullptr : context_.scratch<float>(std::max(x.size(), y.size()));
    if (is_codes) {
      dispatch<Bytes>(x.dtype(), [&]<class T>() { std::copy_n(x.data<T>(), x.size(), codes); });
    }
    transpose_each(context_, is_float ? x.data<float>() : codes, from, image.batch, image.channels,
                   window.input.product());
    pool_channels_last(context_, window, image, divisor, from, to);
    transpose_each(context_, to, is_float ? y.data<float>() : codes, image.batch, outputs,
                   image.channels);
    if (is_float) return true;
    dispatch<Bytes>(x.dtype(), [&]<class T>() {
      // A window of nothing but padding gives minus infinity.
      std::transform(codes, codes + y.size(), y.data<T>(), [](float code) {
        return static_cast<T>(std::max<float>(code, std::numeric_limits<T>::min()));
      });
    });
    return true;
  }

  /** One window. */
  struct Taps {
    int64_t output;          // Its position in y.
    const int64_t* offsets;  // Where the lines of its taps start in x.
    int64_t lines, length, step;
    int64_t divisor;

    int64_t count() const { return lines * length; }
    template <class Visit>
    void for_each(const Visit& visit) const {
      for (int64_t line = 0; line < lines; ++line) {
        for (int64_t i = 0; i < length; ++i) visit(offsets[line] + i * step);
      }
    }
  };

  template <class Reduce>
  void for_each(const Reduce& reduce, Divisor divisor = Divisor::taps_inside) {
    if (y.size() == 0) return;
    const int last_axis = window.rank() - 1;
    int64_t room = 1;
    for (int axis = 0; axis < last_axis; ++axis) {
      room *= std::min(window.kernel[axis], std::max<int64_t>(window.input[axis], 1));
    }
    int64_t* memory = context_.scratch<int64_t>(checked_multiply(room, context_.threads()));
    const int64_t outputs = window.output.product(), plane = window.input.product();
    const double cost =
        static_cast<double>(outputs) *
        (static_cast<double>(room) * static_cast<double>(window.kernel.back()) + 20);
    context_.parallel_for(y.size() / outputs, cost, [&](int64_t first, int64_t last, int thread) {
      Dims position(window.rank());
      for (int64_t i = first * outputs; i < last * outputs; ++i) {
        reduce(locate(i, i / outputs * plane, position, divisor, memory + thread * room));
        next_index(position, window.output);
      }
    });
  }

  const Tensor& x;
  const ImageShape image;
  const Window window;
  Tensor& y;

 private:
  Taps locate(int64_t output, int64_t plane_start, const Dims& position, Divisor divisor,
              int64_t* offsets) const {
    const int last_axis = window.rank() - 1;
    Taps taps{output, offsets, 1, 0, window.dilations.back(), 1};
    offsets[0] = plane_start;
    int64_t stride = 1;
    for (int axis = last_axis; axis >= 0; stride *= window.input[axis--]) {
      const TapRange range = window.taps(axis, position[axis]);
      taps.divisor =
          checked_multiply(taps.divisor, window.taps(axis, position[axis], divisor).count());
      if (range.count() == 0) taps.lines = 0;
      if (axis == last_axis) taps.length = range.count();
      // Backwards, so that the lines so far are read before the first copy replaces them.
      const int64_t copies = axis == last_axis ? 1 : range.count();
      for (int64_t i = copies - 1; i >= 0 && taps.lines > 0; --i) {
        const int64_t shift = window.coordinate(axis, position[axis], range.first + i) * stride;
        for (int64_t j = 0; j < taps.lines; ++j) offsets[i * taps.lines + j] = offsets[j] + shift;
      }
      taps.lines *= copies;
    }
    return taps;
  }

  Context& context_;
};

/** The attributes of a pooling node, which unless it is global must give a kernel. */
WindowAttributes pooling_attributes(const Node& node) {
  WindowAttributes attributes(node);
  require(node.op_type.starts_with("Global") || !attributes.kernel().empty(),
          "kernel_shape is empty");
  return attributes;
}

class MaxPool final : public Kernel {
 public:
  explicit MaxPool(const Node& node)
      : attributes_(pooling_attributes(node)),
        column_major_(node.get_bool("storage_order", false)) {}

  void run(Context& context) const override {
    Pooling pool(context, attributes_);
    const bool with_indices = context.has_output(1);
    if (!with_indices && pool.try_vectors(Divisor::none)) return;
    int64_t* indices =
        with_indices ? context.output(1, DType::int64, pool.y.shape()).data<int64_t>() : nullptr;
    dispatch<Both<Floats, Types<int8_t, uint8_t>>>(pool.x.dtype(), [&]<class T>() {
      using Limits = std::numeric_limits<T>;
      const T* x = pool.x.data<T>();
      T* y = pool.y.data<T>();
      pool.for_each([&](const Pooling::Taps& taps) {
        T best = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
        int64_t where = taps.count() > 0 ? taps.offsets[0] : -1;
        taps.for_each([&](int64_t at) {
          if (x[at] > best) best = x[where = at];
        });
        y[taps.output] = best;
        if (indices != nullptr) indices[taps.output] = reported(where, pool.window.input);
      });
    });
  }

 private:
  int64_t reported(int64_t index, const Dims& extents) const {
    if (!column_major_ || index < 0) return index;
    int64_t reversed = 0;
    for (int axis = extents.size() - 1; axis >= 0; index /= extents[axis--]) {
      reversed = reversed * extents[axis] + index % extents[axis];
    }
    return index * extents.product() + reversed;
  }

  WindowAttributes attributes_;
  bool column_major_;
};

class AveragePool final : public Kernel {
 public:
  explicit AveragePool(const Node& node)
      : attributes_(pooling_attributes(node)), divisor_(divisor_of(node)) {}

  void run(Context& context) const override {
    Pooling pool(context, attributes_);
    if (pool.try_vectors(divisor_)) return;
    dispatch<Floats>(pool.x.dtype(), [&]<class T>() {
      const T* x = pool.x.data<T>();
      T* y = pool.y.data<T>();
      pool.for_each(
          [&](const Pooling::Taps& taps) {
            double sum = 0;
            taps.for_each([&](int64_t at) { sum += x[at]; });

            y[taps.output] =
                static_cast<T>(sum / static_cast<double>(std::max<int64_t>(taps.divisor, 1)));
          },
          divisor_);
    });
  }

 private:
  WindowAttributes attributes_;
  Divisor divisor_;
};

class LpPool final : public Kernel {
 public:
  explicit LpPool(const Node& node)
      : attributes_(pooling_attributes(node)), p_(static_cast<double>(node.get_int("p", 2))) {
    require(p_ > 0, "p must be positive, not ", p_);
  }

  void run(Context& context) const override {
    Pooling pool(context, attributes_);
    dispatch<Floats>(pool.x.dtype(), [&]<class T>() {
      const T* x = pool.x.data<T>();
      T* y = pool.y.data<T>();
      pool.for_each([&](const Pooling::Taps& taps) {
        double sum = 0;
        taps.for_each([&](int64_t at) {
          const double size = std::abs(x[at]);
          sum += p_ == 2 ? size * size : std::pow(size, p_);
        });
        y[taps.output] = static_cast<T>(std::pow(sum, 1 / p_));
      });
    });
  }

 private:
  WindowAttributes attributes_;
  double p_;
};

class MaxUnpool final : public Kernel {
 public:
  explicit MaxUnpool(const Node& node) : attributes_(pooling_attributes(node)) {}

  void run(Context& context) const override {
    const Tensor &x = context.input(0), &indices = context.input(1);
    require_shape(indices, x.shape(), "I");
    const ImageShape image(x.shape());
    Dims natural{image.batch, image.channels};
    natural.append(attributes_.producing(image.spatial, attributes_.kernel(), {}, {}).input);
    const Dims shape = context.has_input(2) ? context.input(2).to_dims() : natural;
    require(shape.size() == x.rank(), "output_shape ", shape, " does not suit the input ",
            x.shape());
    Tensor& y = context.output(0, x.dtype(), shape);
    y.zero();

    dispatch<Floats>(x.dtype(), [&]<class T>() {
      for (int64_t i = 0; i < x.size(); ++i) {
        const int64_t index = indices.data<int64_t>()[i];
        if (index < 0 || index >= y.size()) {
          fail_index("index ", index, " is out of range for shape ", shape);
        }
        y.data<T>()[index] = x.data<T>()[i];
      }
    });
  }

 private:
  WindowAttributes attributes_;
};

}  // namespace

FERRULE_MATH_OPERATOR(MaxPool, "Takes the largest value of each window, and its index.",
                      make<MaxPool>)
FERRULE_MATH_OPERATOR(AveragePool, "Takes the mean of each window.", make<AveragePool>)
FERRULE_MATH_OPERATOR(LpPool, "Takes the p-norm of each window.", make<LpPool>)
FERRULE_MATH_OPERATOR(GlobalMaxPool, "Takes the largest value of each channel.", make<MaxPool>)
FERRULE_MATH_OPERATOR(GlobalAveragePool, "Takes the mean of each channel.", make<AveragePool>)
FERRULE_MATH_OPERATOR(GlobalLpPool, "Takes the p-norm of each channel.", make<LpPool>)
FERRULE_MATH_OPERATOR(MaxUnpool, "Puts MaxPool's values back at their indices, among zeros.",
                      make<MaxUnpool>)

}  // namespace ferrule::onnx
