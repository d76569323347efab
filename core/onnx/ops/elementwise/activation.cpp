// Activation functions. Each is written so that NaN stays NaN.
#include <numbers>

#include "ops/common/binary.h"
#include "ops/common/unary.h"

namespace ferrule::onnx {
namespace {

constexpr auto kRelu = []<class T>(T x) { return x < 0 ? T(0) : x; };
constexpr auto kPRelu = [](auto x, auto slope) { return is_negative(x) ? kMultiply(x, slope) : x; };
constexpr auto kLeakyRelu = [](auto x, auto alpha, auto) { return kPRelu(x, alpha); };
constexpr auto kThresholdedRelu = [](auto x, auto alpha, auto) { return x > alpha ? x : 0; };
constexpr auto kShrink = [](auto x, auto lambda, auto bias) {
  return x < -lambda ? x + bias : x > lambda ? x - bias : 0;
};
constexpr auto kSelu = [](auto x, auto alpha, auto gamma) {
  return gamma * (x > 0 ? x : alpha * std::expm1(x));
};
constexpr auto kCelu = [](auto x, auto alpha, auto) {
  return x > 0 ? x : alpha * std::expm1(x / alpha);
};
constexpr auto kHardSigmoid = []<class T>(T x, T alpha, T beta) {
  return std::min(std::max(alpha * x + beta, T(0)), T(1));
};
constexpr auto kHardSwish = []<class T>(T x) { return x * kHardSigmoid(x, T(1) / 6, T(0.5)); };
constexpr auto kSoftsign = [](auto x) { return x / (1 + std::abs(x)); };
constexpr auto kSoftplus = [](auto x) { return kRelu(x) + std::log1p(std::exp(-std::abs(x))); };
// tanh(log(1 + e)) is n / (n + 2), for n = e (e + 2). It is 1 long before n could overflow.
constexpr auto kMish = []<class T>(T x) {
  const T e = std::exp(std::min(x, T(40)));
  const T n = e * (e + 2);
  return x * (n / (n + 2));
};
constexpr auto kSigmoid = [](auto x) { return 1 / (1 + std::exp(-x)); };
constexpr auto kSwish = [](auto x, auto alpha, auto) { return x * kSigmoid(alpha * x); };
constexpr auto kGelu = [](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); };
constexpr auto kGeluByTanh = [](double x) {
  return x * kSigmoid(std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x));
};

std::unique_ptr<Kernel> make_leaky_relu(Node& node) {
  return make_unary(unary_loop<Floats, kLeakyRelu>, Effort::light,
                    {node.get_float("alpha", 0.01F)});
}

std::unique_ptr<Kernel> make_thresholded_relu(Node& node) {
  return make_unary(unary_loop<Floats, kThresholdedRelu>, Effort::light,
                    {node.get_float("alpha", 1)});
}

std::unique_ptr<Kernel> make_shrink(Node& node) {
  return make_unary(unary_loop<Numbers, kShrink>, Effort::medium,
                    {node.get_float("lambd", 0.5F), node.get_float("bias", 0)});
}

std::unique_ptr<Kernel> make_elu(Node& node) {
  return make_unary(unary_loop<Floats, kSelu>, Effort::heavy, {node.get_float("alpha", 1), 1});
}

std::unique_ptr<Kernel> make_selu(Node& node) {
  return make_unary(unary_loop<Floats, kSelu>, Effort::heavy,
                    {node.get_float("alpha", 1.67326319F), node.get_float("gamma", 1.05070102F)});
}

std::unique_ptr<Kernel> make_celu(Node& node) {
  return make_unary(unary_loop<Floats, kCelu>, Effort::heavy, {node.get_float("alpha", 1)});
}

std::unique_ptr<Kernel> make_hard_sigmoid(Node& node) {
  return make_unary(unary_loop<Floats, kHardSigmoid>, Effort::light,
                    {node.get_float("alpha", 0.2F), node.get_float("beta", 0.5F)});
}

struct Gate {
  UnarySelector select;
  Coefficients coefficients;
};

Gate swish(const Node& node) {
  const float alpha = node.get_float("alpha", 1);
  return {alpha == 1 ? vector_loop<&simd::MathKernels::silu, kSwish> : unary_loop<Floats, kSwish>,
          {alpha}};
}

Gate gelu(const Node& node) {
  return {node.get_choice("approximate", {"none", "tanh"}) == 0
              ? vector_loop<&simd::MathKernels::gelu, kGelu>
              : vector_loop<&simd::MathKernels::gelu_tanh, kGeluByTanh>,
          {}};
}

template <Gate (*kRead)(const Node&)>
std::unique_ptr<Kernel> ungated(Node& node) {
  const Gate gate = kRead(node);
  return make_unary(gate.select, Effort::medium, gate.coefficients);
}

template <Gate (*kRead)(const Node&)>
class Gated final : public Kernel {
 public:
  explicit Gated(const Node& node) : gate_(kRead(node)) {}

  void run(Context& context) const override {
    const Tensor& a = context.input(0);
    const Tensor& b = context.input(1);
    require(a.shape() == b.shape(), "the shapes ", a.shape(), " and ", b.shape(), " differ");
    Tensor& y = context.output(0, a.dtype(), a.shape());
    gate_.select(a.dtype())(a.raw(), y.raw(), y.size(), gate_.coefficients);
    apply_binary(context, binary_loop<Floats, kMultiply>, y, b, y);
  }

 private:
  Gate gate_;
};

void prelu(Context& context) {
  const Dims& shape = context.input(0).shape();
  const Dims& slopes = context.input(1).shape();
  require(broadcast_shapes(shape, slopes) == shape, "slopes of shape ", slopes,
          " do not broadcast to ", shape);
  run_binary(context,
             binary_loop<Types<float, double, int32_t, int64_t, uint32_t, uint64_t>, kPRelu>);
}

}  // namespace

FERRULE_MATH_OPERATOR(Relu, "Replaces negative numbers by 0.", unary<Both<Floats, Signed>, kRelu>)
FERRULE_MATH_OPERATOR(LeakyRelu, "Multiplies negative numbers by `alpha`.", make_leaky_relu)
FERRULE_MATH_OPERATOR(PRelu, "Multiplies negative numbers by a tensor of slopes.", make<prelu>)
FERRULE_MATH_OPERATOR(ThresholdedRelu, "Replaces numbers up to `alpha` by 0.",
                      make_thresholded_relu)
FERRULE_MATH_OPERATOR(Shrink, "Replaces small numbers by 0, and moves the others toward it.",
                      make_shrink)
FERRULE_MATH_OPERATOR(Elu, "Applies the exponential linear unit.", make_elu)
FERRULE_MATH_OPERATOR(Selu, "Applies the scaled exponential linear unit.", make_selu)
FERRULE_MATH_OPERATOR(Celu, "Applies the continuously differentiable exponential linear unit.",
                      make_celu)
FERRULE_MATH_OPERATOR(Sigmoid, "Computes 1 / (1 + exp(-x)).",
                      vectorised<&simd::MathKernels::sigmoid, kSigmoid>)
FERRULE_MATH_OPERATOR(HardSigmoid, "Limits alpha x + beta to the range from 0 to 1.",
                      make_hard_sigmoid)
FERRULE_MATH_OPERATOR(Swish, "Computes x sigmoid(alpha x).", ungated<swish>)
FERRULE_MATH_OPERATOR(HardSwish, "Multiplies x by its hard sigmoid.", unary<Floats, kHardSwish>)
FERRULE_MATH_OPERATOR(Gelu, "Applies the Gaussian error linear unit.", ungated<gelu>)
FERRULE_MATH_OPERATOR(Softsign, "Computes x / (1 + abs(x)).", unary<Floats, kSoftsign>)
FERRULE_MATH_OPERATOR(Softplus, "Computes log(1 + exp(x)).",
                      unary<Floats, kSoftplus, Effort::heavy>)
FERRULE_MATH_OPERATOR(Mish, "Computes x tanh(softplus(x)).", unary<Floats, kMish, Effort::heavy>)
FERRULE_MATH_OPERATOR(SwiGLU, "Multiplies the Swish of one tensor by another.", make<Gated<swish>>)
FERRULE_MATH_OPERATOR(GeGLU, "Multiplies the Gelu of one tensor by another.", make<Gated<gelu>>)

}  // namespace ferrule::onnx
