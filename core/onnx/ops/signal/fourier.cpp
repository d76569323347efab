// Fourier transforms of signals, whose last axis holds a real part and perhaps an imaginary one.
#include "algorithms/fft.h"
#include "ops/common/walk.h"

namespace ferrule::onnx {
namespace {

bool is_real(const Tensor& signal) {
  require(signal.rank() >= 2 && (signal.dim(-1) == 1 || signal.dim(-1) == 2),
          "a signal must be [..., length, 1 or 2], not ", signal.shape());
  return signal.dim(-1) == 1;
}

template <class T>
std::complex<T> sample(const T* signal, bool real, int64_t index) {
  return real ? std::complex<T>(signal[index])
              : std::complex<T>(signal[2 * index], signal[2 * index + 1]);
}

class Dft final : public Kernel {
 public:
  explicit Dft(const Node& node)
      : axis_(node.since(20) ? -2 : node.get_int("axis", 1)),
        inverse_(node.get_bool("inverse", false)),
        one_sided_(node.get_bool("onesided", false)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const bool real = is_real(x);
    const int axis =
        normalize_axis(context.has_input(2) ? context.input(2).to_int() : axis_, x.rank());
    require(axis != x.rank() - 1, "the last axis holds complex parts, and cannot be transformed");
    require(!one_sided_ || real != inverse_,
            "a one-sided transform takes a real signal, or a complex spectrum if it is inverse");
    const bool to_real = one_sided_ && inverse_;
    const AxisView from(x.shape().slice(0, x.rank() - 1), axis);
    const int64_t length = context.has_input(1) ? context.input(1).to_int()
                           : to_real            ? checked_multiply(2, from.extent - 1)
                                                : from.extent;
    require(length > 0, "the length must be positive, not ", length);
    const AxisView to(from.outer, one_sided_ && !inverse_ ? length / 2 + 1 : length, from.inner);
    Dims shape = with_extent(x.shape(), axis, to.extent);
    shape.back() = to_real ? 1 : 2;
    Tensor& y = context.output(0, x.dtype(), shape);
    if (y.size() == 0) return;

    // The inverse is the conjugate of the transform of the conjugate, scaled.
    dispatch<Floats>(x.dtype(), [&]<class T>() {
      Fft<T> fft(context, length);
      const T scale = 1 / static_cast<T>(length);
      for (int64_t line = 0; line < from.outer * from.inner; ++line) {
        const int64_t source = from.line_start(line);
        for (int64_t i = 0; i < length; ++i) {
          const bool mirrored = to_real && i > length / 2;
          const int64_t at = mirrored ? length - i : i;
          const auto item =
              at < from.extent ? sample(x.data<T>(), real, source + at * from.inner) : 0;
          fft[i] = inverse_ && !mirrored ? std::conj(item) : item;
        }
        fft.run(real);
        T* target = y.data<T>() + to.line_start(line) * shape.back();
        for (int64_t i = 0; i < to.extent; ++i) {
          const auto item = inverse_ ? std::conj(fft[i]) * scale : fft[i];
          target[i * to.inner * shape.back()] = item.real();
          if (!to_real) target[i * to.inner * 2 + 1] = item.imag();
        }
      }
    });
  }

 private:
  int64_t axis_;
  bool inverse_;
  bool one_sided_;
};

class Stft final : public Kernel {
 public:
  explicit Stft(const Node& node) : one_sided_(node.get_bool("onesided", true)) {}

  void run(Context& context) const override {
    Tensor x = context.input(0);
    // Torch's exporter leaves out the last axis of a real signal.
    if (x.rank() == 2) x = x.reshaped({x.dim(0), x.dim(1), 1});
    require(x.rank() == 3, "the signal must be [batch, length, 1 or 2], not ", x.shape());
    const bool real = is_real(x);
    require(!one_sided_ || real, "a one-sided transform takes a real signal");
    const int64_t step = context.input(1).to_int();
    const Tensor* window = context.optional_input(2);
    const int64_t length = context.has_input(3) ? context.input(3).to_int()
                           : window != nullptr  ? window->size()
                                                : x.dim(1);
    require(step > 0 && length > 0 && length <= x.dim(1), "cannot take frames of length ", length,
            " by steps of ", step, " from ", x.dim(1), " samples");
    require(window == nullptr || window->shape() == Dims{length}, "the window must have length ",
            length);
    const int64_t frames = (x.dim(1) - length) / step + 1;
    const int64_t bins = one_sided_ ? length / 2 + 1 : length;
    Tensor& y = context.output(0, x.dtype(), {x.dim(0), frames, bins, 2});
    if (y.size() == 0) return;

    dispatch<Floats>(x.dtype(), [&]<class T>() {
      const T* weights = window != nullptr ? window->data<T>() : nullptr;
      // In float32 a window's weak bins cancel to exact zeros, which have no phase.
      Fft<double> fft(context, length);
      T* next = y.data<T>();
      for (int64_t frame = 0; frame < x.dim(0) * frames; ++frame) {
        const int64_t start = frame / frames * x.dim(1) + frame % frames * step;
        for (int64_t i = 0; i < length; ++i) {
          const double weight = weights != nullptr ? weights[i] : 1;
          fft[i] = std::complex<double>(sample(x.data<T>(), real, start + i)) * weight;
        }
        fft.run(real);
        for (int64_t i = 0; i < bins; ++i) {
          *next++ = static_cast<T>(fft[i].real());
          *next++ = static_cast<T>(fft[i].imag());
        }
      }
    });
  }

 private:
  bool one_sided_;
};

}  // namespace

FERRULE_MATH_OPERATOR(DFT, "Takes the discrete Fourier transform, or its inverse.", make<Dft>)
FERRULE_MATH_OPERATOR(STFT, "Takes the Fourier transform of each frame of a signal.", make<Stft>)

}  // namespace ferrule::onnx
