// The fast Fourier transform, for any length.
#pragma once

#include <bit>
#include <numbers>
#include <utility>

#include "kernel/kernel.h"

namespace ferrule::onnx {

/**
 * A forward transform in scratch memory. It makes one pass for each prime factor of the length
 * (Stockham). A length with a large factor becomes a convolution of a power of two (Bluestein).
 */
template <class T>
class Fft {
 public:
  using Complex = std::complex<T>;

  Fft(Context& context, int64_t length) : length_(length), size_(length) {
    require(length <= int64_t{1} << 28, "a transform of length ", length, " is too long");
    if (!factorize()) {
      size_ = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length - 1)));
      factorize();
    }
    items_ = context.scratch<Complex>(size_);
    spare_ = context.scratch<Complex>(size_);
    roots_ = context.scratch<Complex>(size_);
    for (int64_t i = 0; i < size_; ++i) roots_[i] = root_of_unity(i, size_);
    if (size_ == length_) return;

    chirp_ = context.scratch<Complex>(length_);
    std::fill_n(items_, size_, 0);
    for (int64_t i = 0; i < length_; ++i) {
      chirp_[i] = root_of_unity(i * i % (2 * length_), 2 * length_);
      items_[i] = items_[(size_ - i) % size_] = std::conj(chirp_[i]) / static_cast<T>(size_);
    }
    passes();
    filter_ = std::exchange(items_, context.scratch<Complex>(size_));
  }

  /** The signal before run(), and its spectrum after. */
  Complex& operator[](int64_t index) { return items_[index]; }

  /** The spectrum of a `real` signal is made exactly symmetric. */
  void run(bool real) {
    if (size_ == length_) {
      passes();
    } else {
      convolve();
    }
    if (!real) return;
    for (int64_t i = 1; 2 * i < length_; ++i) items_[length_ - i] = std::conj(items_[i]);
    items_[0].imag(0);
    if (length_ % 2 == 0) items_[length_ / 2].imag(0);
  }

 private:
  static constexpr int64_t kLargestFactor = 31;

  /** The plain product, without the standard one's slow recovery of infinities. */
  static Complex times(Complex a, Complex b) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }

  /** exp(-2 pi i step / steps), exact at the quarter turns. */
  static Complex root_of_unity(int64_t step, int64_t steps) {
    constexpr Complex kQuarters[] = {{1, 0}, {0, -1}, {-1, 0}, {0, 1}};
    const double rest = static_cast<double>(4 * step % steps) / static_cast<double>(steps);
    return times(kQuarters[4 * step / steps],
                 Complex(std::polar(1.0, -std::numbers::pi / 2 * rest)));
  }

  bool factorize() {
    factors_.resize(0);
    int64_t rest = size_;
    for (int64_t factor = 2; factor <= kLargestFactor; ++factor) {
      for (; rest % factor == 0; rest /= factor) factors_.push_back(factor);
    }
    return rest == 1;
  }

  void convolve() {
    for (int64_t i = 0; i < size_; ++i) items_[i] = i < length_ ? times(items_[i], chirp_[i]) : 0;
    passes();
    // Conjugating before and after makes the transform run backward.
    for (int64_t i = 0; i < size_; ++i) items_[i] = std::conj(times(items_[i], filter_[i]));
    passes();
    for (int64_t i = 0; i < length_; ++i) items_[i] = times(std::conj(items_[i]), chirp_[i]);
  }

  /** Each pass splits every transform into `factor` shorter ones. */
  void passes() {
    int64_t count = 1;
    for (const int64_t factor : factors_) {
      const int64_t apart = size_ / factor;
      const int64_t shorter = apart / count;
      for (int64_t k = 0; k < count; ++k) {
        for (int64_t i = 0; i < shorter; ++i) {
          const Complex* x = items_ + k * factor * shorter + i;
          Complex* y = spare_ + k * shorter + i;
          if (factor == 2) {
            y[0] = x[0] + x[shorter];
            y[apart] = times(x[0] - x[shorter], roots_[count * i]);
          } else {
            odd_butterfly(factor, x, shorter, y, apart);
            for (int64_t u = 1; u < factor; ++u)
              y[u * apart] = times(y[u * apart], roots_[u * count * i]);
          }
        }
      }
      std::swap(items_, spare_);
      count *= factor;
    }
  }

  /** A short transform, in which opposite positions share their cosine and sine. */
  void odd_butterfly(int64_t n, const Complex* x, int64_t x_step, Complex* y,
                     int64_t y_step) const {
    for (int64_t u = 0; u <= n / 2; ++u) {
      Complex even = x[0];
      Complex odd = 0;
      for (int64_t j = 1, turn = 0; j <= n / 2; ++j) {
        turn += turn + u < n ? u : u - n;
        const Complex root = roots_[turn * y_step];
        even += root.real() * (x[j * x_step] + x[(n - j) * x_step]);
        odd += root.imag() * (x[j * x_step] - x[(n - j) * x_step]);
      }
      const Complex turned(-odd.imag(), odd.real());
      y[u * y_step] = even + turned;
      if (u > 0) y[(n - u) * y_step] = even - turned;
    }
  }

  int64_t length_;
  int64_t size_;
  Dims factors_;
  Complex* items_;
  Complex* spare_;
  Complex* roots_;
  Complex* chirp_ = nullptr;
  Complex* filter_ = nullptr;
};

}  // namespace ferrule::onnx
