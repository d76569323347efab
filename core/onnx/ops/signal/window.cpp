// Window functions and filter banks for signals.
#include <numbers>

#include "ops/common/convert.h"

namespace ferrule::onnx {
namespace {

/** a0 - a1 cos(t) + a2 cos(2 t), over one turn. */
class CosineWindow final : public Kernel {
 public:
  explicit CosineWindow(const Node& node)
      : dtype_(dtype_from_onnx(node.get_int("output_datatype", 1))),
        periodic_(node.get_bool("periodic", true)) {
    if (node.is("BlackmanWindow")) {
      a0_ = 0.42;
      a2_ = 0.08;
    } else if (node.is("HammingWindow")) {
      a0_ = node.since(29) ? node.get_float("alpha", 0.54F) : 25.0 / 46;
      a1_ = node.since(29) ? node.get_float("beta", 0.46F) : 21.0 / 46;
    }
  }

  void run(Context& context) const override {
    const int64_t size = context.input(0).to_int();
    StagedOutput y(context, 0, dtype_, {size}, DType::float64);
    const auto period = static_cast<double>(periodic_ ? size : size - 1);
    for (int64_t i = 0; i < size; ++i) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
      y->data<double>()[i] = a0_ - a1_ * std::cos(angle) + a2_ * std::cos(2 * angle);
    }
    y.commit(context);
  }

 private:
  DType dtype_;
  bool periodic_;
  double a0_ = 0.5;
  double a1_ = 0.5;
  double a2_ = 0;
};

class MelWeightMatrix final : public Kernel {
 public:
  explicit MelWeightMatrix(const Node& node)
      : dtype_(dtype_from_onnx(node.get_int("output_datatype", 1))) {}

  void run(Context& context) const override {
    const int64_t bands = context.input(0).to_int();
    const int64_t length = context.input(1).to_int();
    const double rate = context.input(2).to_double();
    const double low = context.input(3).to_double();
    const double high = context.input(4).to_double();
    require(length > 0 && rate > 0, "the length and the sample rate must be positive");
    require(low >= 0 && low <= high && high <= rate, "the frequencies from ", low, " to ", high,
            " do not fit the sample rate ", rate);
    const int64_t bins = length / 2 + 1;
    StagedOutput y(context, 0, dtype_, {bins, bands}, DType::float64);
    y->zero();

    // The corners of the triangles are evenly spaced in mels, which are log(1 + hertz / 700).
    const double first = std::log1p(low / 700);
    const double step = (std::log1p(high / 700) - first) / static_cast<double>(bands + 2);
    const auto corner = [&](int64_t index) {
      const double hertz = 700 * std::expm1(first + static_cast<double>(index) * step);
      return static_cast<int64_t>(static_cast<double>(length + 1) * hertz / rate);
    };
    for (int64_t band = 0; band < bands; ++band) {
      const int64_t left = corner(band);
      const int64_t peak = corner(band + 1);
      const int64_t right = corner(band + 2);
      for (int64_t bin = left; bin <= right && bin < bins; ++bin) {
        const int64_t foot = bin < peak ? left : right;
        y->data<double>()[bin * bands + band] =
            bin == peak ? 1
                        : static_cast<double>(std::abs(bin - foot)) /
                              static_cast<double>(std::abs(peak - foot));
      }
    }
    y.commit(context);
  }

 private:
  DType dtype_;
};

}  // namespace

FERRULE_OPERATOR(HannWindow, "Makes a Hann window.", make<CosineWindow>)
FERRULE_OPERATOR(HammingWindow, "Makes a Hamming window.", make<CosineWindow>)
FERRULE_OPERATOR(BlackmanWindow, "Makes a Blackman window.", make<CosineWindow>)
FERRULE_OPERATOR(MelWeightMatrix, "Makes the matrix that maps a spectrum to mel bands.",
                 make<MelWeightMatrix>)

}  // namespace ferrule::onnx
