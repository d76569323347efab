// Operators on truth values and on bits.
#include "ops/common/binary.h"
#include "ops/common/convert.h"
#include "ops/common/unary.h"

namespace ferrule::onnx {
namespace {

using Truths = Types<bool>;

constexpr auto kAnd = []<class T>(T a, T b) { return T(a & b); };
constexpr auto kOr = []<class T>(T a, T b) { return T(a | b); };
constexpr auto kXor = []<class T>(T a, T b) { return T(a ^ b); };
constexpr auto kNot = [](bool x) { return !x; };
constexpr auto kComplement = [](auto x) { return ~x; };

template <class T>
constexpr bool shifts_out(T distance) {
  return wrapping(distance) >= 8 * sizeof(T);
}

constexpr auto kShiftLeft = []<class T>(T x, T distance) {
  return shifts_out(distance) ? T(0) : T(wrapping(x) << distance);
};
constexpr auto kShiftRight = []<class T>(T x, T distance) {
  return shifts_out(distance) ? T(is_negative(x) ? -1 : 0) : T(x >> distance);
};

std::unique_ptr<Kernel> make_shift(Node& node) {
  return node.get_choice("direction", {"LEFT", "RIGHT"}) == 0 ? binary<Integers, kShiftLeft>(node)
                                                              : binary<Integers, kShiftRight>(node);
}

/** Makes output 0 from a test of each element of input 0, which is of any floating dtype. */
template <class Test>
void classify(Context& context, Test test) {
  const Tensor x = as_floating(context, context.input(0));
  bool* y = context.output(0, DType::boolean, x.shape()).data<bool>();
  dispatch<Floats>(
      x.dtype(), [&]<class T>() { std::transform(x.data<T>(), x.data<T>() + x.size(), y, test); });
}

void find_nans(Context& context) {
  classify(context, [](auto x) { return is_nan(x); });
}

class IsInf final : public Kernel {
 public:
  explicit IsInf(const Node& node)
      : negative_(node.get_bool("detect_negative", true) ? -HUGE_VALF : NAN),
        positive_(node.get_bool("detect_positive", true) ? HUGE_VALF : NAN) {}

  void run(Context& context) const override {
    classify(context, [a = negative_, b = positive_](auto x) { return x == a || x == b; });
  }

 private:
  // NaN, which nothing equals, stands for an infinity that is not sought.
  float negative_;
  float positive_;
};

}  // namespace

FERRULE_OPERATOR(And, "Takes the logical and, with broadcasting.", binary<Truths, kAnd>)
FERRULE_OPERATOR(Or, "Takes the logical or, with broadcasting.", binary<Truths, kOr>)
FERRULE_OPERATOR(Xor, "Takes the exclusive or, with broadcasting.", binary<Truths, kXor>)
FERRULE_OPERATOR(Not, "Takes the logical negation.", unary<Truths, kNot>)
FERRULE_OPERATOR(BitwiseAnd, "Takes the and of each bit, with broadcasting.",
                 binary<Integers, kAnd>)
FERRULE_OPERATOR(BitwiseOr, "Takes the or of each bit, with broadcasting.", binary<Integers, kOr>)
FERRULE_OPERATOR(BitwiseXor, "Takes the exclusive or of each bit, with broadcasting.",
                 binary<Integers, kXor>)
FERRULE_OPERATOR(BitwiseNot, "Inverts each bit.", unary<Integers, kComplement>)
FERRULE_OPERATOR(BitShift, "Shifts bits left or right, with broadcasting.", make_shift)
FERRULE_OPERATOR(IsNaN, "Tests for NaN.", make<find_nans>)
FERRULE_OPERATOR(IsInf, "Tests for infinities.", make<IsInf>)

}  // namespace ferrule::onnx
