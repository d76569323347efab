// Powers and remainders.
#include "ops/common/binary.h"
#include "ops/common/convert.h"

namespace ferrule::onnx {
namespace {

constexpr auto kPower = []<class T>(T base, T exponent) -> T {
  if constexpr (std::is_floating_point_v<T>) {
    return std::pow(base, exponent);
  } else {
    if (exponent < 0) {
      require(base != 0, "zero is raised to a negative power");
      if (base != 1 && base != -1) return 0;
    }
    T result = 1;
    for (auto bits = wrapping(kAbsolute(exponent)); bits != 0; bits >>= 1) {
      if ((bits & 1) != 0) result = kMultiply(result, base);
      base = kMultiply(base, base);
    }
    return result;
  }
};

// Nearly every Pow in a model squares or cubes.
constexpr auto kCube = [](auto x, auto same) { return x * same * x; };

void power(Context& context) {
  const Tensor& x = context.input(0);
  const Tensor& exponent = context.input(1);
  const Dims shape = broadcast_shapes(x.shape(), exponent.shape());
  const bool integral = is_integer(x.dtype());
  if (!integral && exponent.size() == 1) {
    const double value = exponent.to_double();
    if (value == 2 || value == 3) {
      return apply_binary(context,
                          value == 2 ? binary_loop<Floats, kMultiply> : binary_loop<Floats, kCube>,
                          x, x, context.output_reusing(0, 0, x.dtype(), shape));
    }
  }
  const DType working = integral && is_integer(exponent.dtype()) ? DType::int64
                        : x.dtype() == exponent.dtype()          ? x.dtype()
                                                                 : DType::float64;
  // Mixed dtypes meet in float64, even in a build that has no such tensors.
  const BinarySelector select = [](DType dtype) {
    return dtype == DType::float64 ? BinaryLoop{binary_block<double, kPower>, dtype}
                                   : binary_loop<Types<float, int64_t>, kPower>(dtype);
  };
  StagedOutput y(context, 0, x.dtype(), shape, working);
  apply_binary(context, select, converted(context, x, working),
               converted(context, exponent, working), *y);
  y.commit(context);
}

constexpr auto kTruncatedRemainder = []<class T>(T a, T b) -> T {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(a, b);
  } else {
    require(b != 0, "an integer is divided by zero");
    // The lowest integer over -1 would trap.
    return is_negative(b) && b == T(-1) ? 0 : a % b;
  }
};

constexpr auto kFlooredRemainder = []<class T>(T a, T b) -> T {
  const T rest = kTruncatedRemainder(a, b);
  if (rest == 0) return is_negative(b) ? -T(0) : T(0);
  return is_negative(rest) != is_negative(b) ? rest + b : rest;
};

std::unique_ptr<Kernel> make_mod(Node& node) {
  const int64_t fmod = node.get_int("fmod", 0);
  require(fmod == 0 || fmod == 1, "fmod must be 0 or 1, not ", fmod);
  return fmod == 1 ? binary<Numbers, kTruncatedRemainder>(node)
                   : binary<Numbers, kFlooredRemainder>(node);
}

}  // namespace

FERRULE_MATH_OPERATOR(Pow, "Raises to a power, with broadcasting.", make<power>)
FERRULE_MATH_OPERATOR(Mod, "Takes the remainder of a division, with broadcasting.", make_mod)

}  // namespace ferrule::onnx
