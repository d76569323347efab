// Fourier transforms of any length, in float64.
#include <bit>
#include <numbers>

#include "ops/general/convert.h"
#include "ops/general/walk.h"

namespace ferrule::onnx {
namespace {

using Complex = std::complex<double>;

/** The plain product, without the standard one's slow recovery of infinities. */
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/** exp(-2 pi i step / steps), exact at the quarter turns. */
Complex root_of_unity(int64_t step, int64_t steps) {
  constexpr Complex kQuarters[] = {{1, 0}, {0, -1}, {-1, 0}, {0, 1}};
  const double rest = static_cast<double>(4 * step % steps) / static_cast<double>(steps);
  return times(kQuarters[4 * step / steps], std::polar(1.0, -std::numbers::pi / 2 * rest));
}

/** A forward transform. A length that is no power of two becomes a convolution (Bluestein). */
class Transform {
 public:
  Transform(Context& context, int64_t length)
      : length_(length), size_(padded(length)), items_(context.scratch<Complex>(size_)) {
    roots_ = context.scratch<Complex>(size_ / 2);
    for (int64_t i = 0; i < size_ / 2; ++i) roots_[i] = root_of_unity(i, size_);
    if (size_ == length_) return;
    chirp_ = context.scratch<Complex>(length_);
    filter_ = context.scratch<Complex>(size_);
    std::fill_n(filter_, size_, 0);
    for (int64_t i = 0, square = 0; i < length_; square = (square + 2 * i++ + 1) % (2 * length_)) {
      chirp_[i] = root_of_unity(square, 2 * length_);
      filter_[i] = filter_[(size_ - i) % size_] = std::conj(chirp_[i]) / static_cast<double>(size_);
    }
    butterflies(filter_);
  }

  /** The signal before run(), and its spectrum after. */
  Complex& operator[](int64_t index) const { return items_[index]; }

  void run() const {
    if (size_ == length_) return butterflies(items_);
    for (int64_t i = 0; i < size_; ++i) items_[i] = i < length_ ? times(items_[i], chirp_[i]) : 0;
    butterflies(items_);
    // Conjugating before and after makes the transform run backward.
    for (int64_t i = 0; i < size_; ++i) items_[i] = std::conj(times(items_[i], filter_[i]));
    butterflies(items_);
    for (int64_t i = 0; i < length_; ++i) items_[i] = times(std::conj(items_[i]), chirp_[i]);
  }

 private:
  static int64_t padded(int64_t length) {
    require(length <= int64_t{1} << 28, "a transform of length ", length, " is too long");
    const auto size = static_cast<uint64_t>(length);
    return static_cast<int64_t>(std::has_single_bit(size) ? size : std::bit_ceil(2 * size - 1));
  }

  void butterflies(Complex* x) const {
    for (int64_t i = 1, reversed = 0; i < size_; ++i) {
      int64_t bit = size_ / 2;
      for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
      reversed ^= bit;
      if (i < reversed) std::swap(x[i], x[reversed]);
    }
    for (int64_t half = 1; half < size_; half *= 2) {
      const int64_t stride = size_ / (2 * half);
      for (Complex* even = x; even < x + size_; even += 2 * half) {
        for (int64_t k = 0; k < half; ++k) {
          const Complex odd = times(even[half + k], roots_[k * stride]);
          even[half + k] = even[k] - odd;
          even[k] += odd;
        }
      }
    }
  }

  int64_t length_;
  int64_t size_;
  Complex* items_;
  Complex* roots_ = nullptr;
  Complex* chirp_ = nullptr;
  Complex* filter_ = nullptr;
};

/** A tensor whose last axis holds a real part, and perhaps an imaginary one. */
class Signal {
 public:
  Signal(Context& context, const Tensor& x) : parts_(x.rank() >= 2 ? x.dim(-1) : 0) {
    require(parts_ == 1 || parts_ == 2, "a signal must be [..., length, 1 or 2], not ", x.shape());
    numbers_ = elements_as<double>(context, x);
  }

  bool is_real() const { return parts_ == 1; }
  Complex operator[](int64_t index) const {
    return is_real() ? Complex(numbers_[index])
                     : Complex(numbers_[2 * index], numbers_[2 * index + 1]);
  }

 private:
  int64_t parts_;
  const double* numbers_;
};

class Dft final : public Kernel {
 public:
  explicit Dft(const Node& node)
      : axis_(node.since(20) ? -2 : node.get_int("axis", 1)),
        inverse_(node.get_bool("inverse", false)),
        one_sided_(node.get_bool("onesided", false)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Signal signal(context, x);
    const int axis =
        normalize_axis(context.has_input(2) ? context.input(2).to_int() : axis_, x.rank());
    require(axis != x.rank() - 1, "the last axis holds complex parts, and cannot be transformed");
    require(!one_sided_ || signal.is_real() != inverse_,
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
    StagedOutput y(context, 0, x.dtype(), shape, DType::float64);
    if (y->size() == 0) return;

    // The inverse is the conjugate of the transform of the conjugate, scaled.
    const Transform transform(context, length);
    for (int64_t line = 0; line < from.outer * from.inner; ++line) {
      const int64_t source = from.line_start(line);
      for (int64_t i = 0; i < length; ++i) {
        const bool mirrored = to_real && i > length / 2;
        const int64_t at = mirrored ? length - i : i;
        const Complex item = at < from.extent ? signal[source + at * from.inner] : 0;
        transform[i] = inverse_ && !mirrored ? std::conj(item) : item;
      }
      transform.run();
      double* target = y->data<double>() + to.line_start(line) * shape.back();
      for (int64_t i = 0; i < to.extent; ++i) {
        const Complex item =
            inverse_ ? std::conj(transform[i]) / static_cast<double>(length) : transform[i];
        target[i * to.inner * shape.back()] = item.real();
        if (!to_real) target[i * to.inner * 2 + 1] = item.imag();
      }
    }
    y.commit(context);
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
    const Tensor& x = context.input(0);
    require(x.rank() == 3, "the signal must be [batch, length, 1 or 2], not ", x.shape());
    const Signal signal(context, x);
    require(!one_sided_ || signal.is_real(), "a one-sided transform takes a real signal");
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
    StagedOutput y(context, 0, x.dtype(), {x.dim(0), frames, bins, 2}, DType::float64);
    if (y->size() == 0) return;

    const double* weights = window != nullptr ? elements_as<double>(context, *window) : nullptr;
    const Transform transform(context, length);
    auto* next = y->data<double>();
    for (int64_t frame = 0; frame < x.dim(0) * frames; ++frame) {
      const int64_t start = frame / frames * x.dim(1) + frame % frames * step;
      for (int64_t i = 0; i < length; ++i) {
        transform[i] = signal[start + i] * (weights != nullptr ? weights[i] : 1);
      }
      transform.run();
      for (int64_t i = 0; i < bins; ++i) {
        *next++ = transform[i].real();
        *next++ = transform[i].imag();
      }
    }
    y.commit(context);
  }

 private:
  bool one_sided_;
};

}  // namespace

FERRULE_OPERATOR(DFT, "Takes the discrete Fourier transform, or its inverse.", make<Dft>)
FERRULE_OPERATOR(STFT, "Takes the Fourier transform of each frame of a signal.", make<Stft>)

}  // namespace ferrule::onnx
