// Operators that choose between elements.
#include "ops/common/arithmetic.h"
#include "ops/common/movement.h"

namespace ferrule::onnx {
namespace {

/** An integer of an element's size, in which compilers vectorise a choice. */
template <class T>
struct Carrier {
  using Type = T;
};
template <>
struct Carrier<Opaque<4>> {
  using Type [[gnu::may_alias]] = uint32_t;
};

template <class Element>
void choose_block(const Block block, const uint8_t* conditions, const void* left, const void* right,
                  void* result) {
  using T = typename Carrier<Element>::Type;
  constexpr bool kMasked = std::is_same_v<Element, Opaque<4>>;
  for (int64_t i = 0; i < block.rows; ++i) {
    const uint8_t* condition = conditions + block.start(0, i);
    const T* a = static_cast<const T*>(left) + block.start(1, i);
    const T* b = static_cast<const T*>(right) + block.start(2, i);
    T* y = static_cast<T*>(result) + block.start(3, i);
    const auto choose = [&](auto condition_step, auto a_step, auto b_step) {
      for (int64_t j = 0; j < block.columns; ++j) {
        if constexpr (kMasked) {
          const T mask = condition[j * condition_step] != 0 ? ~T(0) : T(0);
          y[j] = (a[j * a_step] & mask) | (b[j * b_step] & ~mask);
        } else {
          y[j] = *(condition[j * condition_step] != 0 ? a + j * a_step : b + j * b_step);
        }
      }
    };
    constexpr std::integral_constant<int64_t, 0> kScalar;
    constexpr std::integral_constant<int64_t, 1> kDense;
    if constexpr (kMasked) {
      if (block.step[0] == 1 && block.step[1] + block.step[2] > 0) {
        if (block.step[1] == 0) {
          choose(kDense, kScalar, kDense);
        } else if (block.step[2] == 0) {
          choose(kDense, kDense, kScalar);
        } else {
          choose(kDense, kDense, kDense);
        }
        continue;
      }
    }
    choose(block.step[0], block.step[1], block.step[2]);
  }
}

void where(Context& context) {
  const Tensor& condition = context.input(0);
  const Tensor& a = context.input(1);
  const Tensor& b = context.input(2);
  require_same_dtype(a, b);
  const auto* conditions = reinterpret_cast<const uint8_t*>(condition.data<bool>());
  const Dims shape = broadcast_shapes(condition.shape(), broadcast_shapes(a.shape(), b.shape()));
  Tensor& y = context.output(0, a.dtype(), shape);
  if (y.size() == 0) return;
  const Walk walk(shape,
                  {broadcast_strides(condition.shape(), shape), broadcast_strides(a.shape(), shape),
                   broadcast_strides(b.shape(), shape), shape.strides()});
  dispatch_by_size(y.dtype(), [&]<class T>() {
    walk.visit(context, 0.4, [&](const Block& block) {
      choose_block<T>(block, conditions, a.raw(), b.raw(), y.raw());
    });
  });
}

class Clip final : public Kernel {
 public:
  explicit Clip(const Node& node) {
    if (node.since(11)) return;
    constexpr float kLargest = std::numeric_limits<float>::max();
    low_ = node.get_float("min", -kLargest);
    high_ = node.get_float("max", kLargest);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    Tensor& y = context.output_reusing(0, 0, x.dtype(), x.shape());
    dispatch<Numbers>(x.dtype(), [&]<class T>() {
      const T least = bound<T>(context, 1, low_);
      const T most = bound<T>(context, 2, high_);
      context.parallel_for(x.size(), 0.25, [&](int64_t first, int64_t last) {
        const T* from = x.data<T>();
        T* to = y.data<T>();
        const T low = least;
        const T high = most;
        for (int64_t i = first; i < last; ++i) {
          const T raised = from[i] < low ? low : from[i];
          to[i] = raised > high ? high : raised;
        }
      });
    });
  }

 private:
  template <class T>
  static T bound(const Context& context, int index, float fallback) {
    const Tensor* given = context.optional_input(index);
    if (given == nullptr) return cast_number<T>(fallback);
    require(given->size() == 1, "a bound must be one number, not of shape ", given->shape());
    return *given->data<T>();
  }

  float low_ = -HUGE_VALF;
  float high_ = HUGE_VALF;
};

class Trilu final : public Kernel {
 public:
  explicit Trilu(const Node& node) : upper_(node.get_bool("upper", true)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    require(x.rank() >= 2, "the input must have at least two axes, not the shape ", x.shape());
    Tensor& y = context.output(0, x.dtype(), x.shape());
    if (y.size() == 0) return;
    const int64_t rows = x.dim(-2);
    const int64_t columns = x.dim(-1);
    const int64_t k =
        std::clamp(context.has_input(1) ? context.input(1).to_int() : 0, -rows, columns);
    y.zero();
    for (int64_t row = 0; row < y.size() / columns; ++row) {
      const int64_t edge = std::clamp<int64_t>(row % rows + k + (upper_ ? 0 : 1), 0, columns);
      const int64_t first = row * columns + (upper_ ? edge : 0);
      y.copy_from(first, x, first, upper_ ? columns - edge : edge);
    }
  }

 private:
  bool upper_;
};

}  // namespace

FERRULE_MATH_OPERATOR(Where, "Takes from one tensor where a condition holds, else from another.",
                      make<where>)
FERRULE_MATH_OPERATOR(Clip, "Limits each element to a range.", make<Clip>)
FERRULE_OPERATOR(Trilu, "Keeps the upper or lower triangle of each matrix.", make<Trilu>)

}  // namespace ferrule::onnx
