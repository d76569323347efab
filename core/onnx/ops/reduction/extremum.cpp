// Operators that locate the greatest or least element along an axis.
#include <functional>

#include "ops/common/arithmetic.h"
#include "ops/common/convert.h"
#include "ops/common/walk.h"

namespace ferrule::onnx {
namespace {

template <class Better>
class ArgExtremum final : public Kernel {
 public:
  explicit ArgExtremum(const Node& node)
      : axis_(node.get_int("axis", 0)),
        keep_(node.get_bool("keepdims", true)),
        last_(node.get_bool("select_last_index", false)) {}

  void run(Context& context) const override {
    const Tensor x = widened(context, context.input(0));
    const int axis = normalize_axis(axis_, x.rank());
    const AxisView view(x.shape(), axis);
    Dims shape = with_extent(x.shape(), axis, 1);
    if (!keep_) shape.erase(axis);
    Tensor& y = context.output(0, DType::int64, shape);
    require(view.extent > 0 || y.size() == 0, "axis ", axis_, " of ", x.shape(), " is empty");
    dispatch<Wide>(x.dtype(), [&]<class T>() {
      context.parallel_for(y.size(), static_cast<double>(view.extent), [&](int64_t i, int64_t end) {
        // The last of equal elements is the first that a search from the far end meets.
        const int64_t origin = last_ ? view.extent - 1 : 0;
        for (; i < end; ++i) {
          const int64_t start = view.inner == 1 ? i * view.extent : view.line_start(i);
          const int64_t found = search(x.data<T>() + start + origin * view.inner, view.extent,
                                       last_ ? -view.inner : view.inner);
          y.data<int64_t>()[i] = last_ ? origin - found : found;
        }
      });
    });
  }

 private:
  /** As in NumPy, the first NaN wins. */
  template <class T>
  static int64_t search(const T* line, int64_t count, int64_t step) {
    int64_t found = 0;
    T best = line[0];
    for (int64_t i = 0; i < count; ++i) {
      const T value = line[i * step];
      if (is_nan(value)) return i;
      // Arithmetic in place of a branch, which short lines of scores would mispredict.
      found += (i - found) * Better()(value, best);
      best = Better()(value, best) ? value : best;
    }
    return found;
  }

  int64_t axis_;
  bool keep_;
  bool last_;
};

}  // namespace

FERRULE_OPERATOR(ArgMax, "Finds the index of the greatest element along an axis.",
                 make<ArgExtremum<std::greater<>>>)
FERRULE_OPERATOR(ArgMin, "Finds the index of the least element along an axis.",
                 make<ArgExtremum<std::less<>>>)

}  // namespace ferrule::onnx
