// Operators that accumulate along an axis.
#include "ops/common/arithmetic.h"
#include "ops/common/convert.h"
#include "ops/common/walk.h"

namespace ferrule::onnx {
namespace {

constexpr auto kLogAddExp = []<class T>(T a, T b) {
  const T peak = kMaximum(a, b);
  return std::isfinite(peak) ? peak + std::log1p(std::exp(-std::abs(a - b))) : peak;
};

/** `kIdentity` starts an exclusive accumulation. */
template <class Set, auto kCombine, int kIdentity = 0>
class Cumulative final : public Kernel {
 public:
  explicit Cumulative(const Node& node)
      : axis_(node.get_int("axis", 0)),
        exclusive_(node.get_bool("exclusive", false)),
        reverse_(node.get_bool("reverse", false)) {}

  void run(Context& context) const override {
    const Tensor x = widened(context, context.input(0));
    const int axis =
        normalize_axis(context.has_input(1) ? context.input(1).to_int() : axis_, x.rank());
    StagedOutput y(context, 0, context.input(0).dtype(), x.shape(), x.dtype());
    if (x.size() == 0) return;
    const AxisView view(x.shape(), axis);
    const int64_t step = reverse_ ? -view.inner : view.inner;
    const int64_t lag = exclusive_ ? step : 0;
    dispatch<Set>(x.dtype(), [&]<class T>() {
      const T* terms = x.data<T>();
      T* totals = y->data<T>();
      for (int64_t outer = 0; outer < view.outer; ++outer) {
        int64_t row = (outer * view.extent + (reverse_ ? view.extent - 1 : 0)) * view.inner;
        for (int64_t j = row; j < row + view.inner; ++j)
          totals[j] = exclusive_ ? kIdentity : terms[j];
        for (int64_t i = 1; i < view.extent; ++i) {
          row += step;
          for (int64_t j = row; j < row + view.inner; ++j) {
            totals[j] = kCombine(totals[j - step], terms[j - lag]);
          }
        }
      }
    });
    y.commit(context);
  }

 private:
  int64_t axis_;
  bool exclusive_;
  bool reverse_;
};

}  // namespace

FERRULE_OPERATOR(CumSum, "Takes running sums along an axis.", make<Cumulative<Wide, kAdd>>)
FERRULE_OPERATOR(CumProd, "Takes running products along an axis.",
                 make<Cumulative<Wide, kMultiply, 1>>)
FERRULE_OPERATOR(LogCumSumExp, "Takes the logarithms of running sums of exponentials.",
                 make<Cumulative<Floats, kLogAddExp>>)

}  // namespace ferrule::onnx
