// Softmax and its kin.
#include "ops/nn/rows.h"

namespace ferrule::onnx {
namespace {

enum class Kind { soft, logarithmic, hard };

template <Kind kKind, class T>
void transform_line(const T* x, T* y, int64_t count) {
  if constexpr (kKind == Kind::soft && std::is_same_v<T, float>) {
    simd::row().softmax(x, y, 1, count);
  } else if constexpr (kKind == Kind::hard) {
    const int64_t best = std::max_element(x, x + count) - x;
    std::fill_n(y, count, T{});
    y[best] = 1;
  } else {
    const T* best = std::max_element(x, x + count);
    const T peak = *best;
    // The peak's own term is 1. Leaving it out keeps a logarithm near zero accurate.
    double others = 0;
    for (const T* item = x; item < x + count; ++item) {
      if (item != best) others += std::exp(*item - peak);
    }
    const auto logarithm = static_cast<T>(std::log1p(others));
    for (int64_t i = 0; i < count; ++i) {
      y[i] = kKind == Kind::soft ? static_cast<T>(std::exp(x[i] - peak) / (1 + others))
                                 : x[i] - peak - logarithm;
    }
  }
}

/** Threads take whole groups of rows, so that their number cannot change the rounding. */
void softmax_rows(const Context& context, const float* x, float* y, int64_t rows, int64_t length) {
  const int64_t group = length < 16 ? 16 : 1;
  const double cost = 20 + static_cast<double>(group * length) / 2;
  context.parallel_for((rows + group - 1) / group, cost, [&](int64_t first, int64_t last) {
    const int64_t start = first * group * length;
    simd::row().softmax(x + start, y + start, std::min(last * group, rows) - first * group, length);
  });
}

template <Kind kKind>
class Softmax final : public Kernel {
 public:
  explicit Softmax(const Node& node)
      : one_axis_(node.since(13)), axis_(node.get_int("axis", one_axis_ ? -1 : 1)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Dims shape = x.shape();
    const int axis = normalize_axis(axis_, shape.size());
    // Before opset 13, the axis and all those after it count as one.
    const int end = one_axis_ ? axis + 1 : shape.size();
    dispatch<Floats>(x.dtype(), [&]<class T>() {
      const T* values = x.data<T>();
      Tensor& y = context.output_reusing(0, 0, x.dtype(), shape);
      if (y.size() == 0) return;
      const Lines lines{shape.product(0, axis), shape.product(axis, end),
                        shape.product(end, shape.size())};
      if constexpr (kKind == Kind::soft && std::is_same_v<T, float>) {
        if (lines.inner == 1)
          return softmax_rows(context, values, y.data<T>(), lines.outer, lines.length);
      }
      for_each_line(context, lines, values, y.data<T>(),
                    [&](const T* from, T* to) { transform_line<kKind>(from, to, lines.length); });
    });
  }

 private:
  bool one_axis_;
  int64_t axis_;
};

}  // namespace

FERRULE_MATH_OPERATOR(Softmax, "Exponentiates, and scales to a sum of 1 along an axis.",
                      make<Softmax<Kind::soft>>)
FERRULE_MATH_OPERATOR(LogSoftmax, "Takes the logarithm of Softmax.",
                      make<Softmax<Kind::logarithmic>>)
FERRULE_MATH_OPERATOR(Hardmax, "Marks the first largest value along an axis with 1, among zeros.",
                      make<Softmax<Kind::hard>>)

}  // namespace ferrule::onnx
