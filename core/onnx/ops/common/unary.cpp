#include "ops/common/unary.h"

namespace ferrule::onnx {
inline namespace common {
namespace {

class Unary final : public Kernel {
 public:
  Unary(UnarySelector select, Effort effort, Coefficients coefficients)
      : select_(select), cost_(0.25 * static_cast<int>(effort)), coefficients_(coefficients) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const UnaryLoop loop = select_(x.dtype());
    Tensor& y = context.output_reusing(0, 0, x.dtype(), x.shape());
    const size_t size = size_of(x.dtype());
    context.parallel_for(x.size(), cost_, [&](int64_t first, int64_t last) {
      loop(static_cast<const char*>(x.raw()) + first * size,
           static_cast<char*>(y.raw()) + first * size, last - first, coefficients_);
    });
  }

 private:
  UnarySelector select_;
  double cost_;
  Coefficients coefficients_;
};

}  // namespace

std::unique_ptr<Kernel> make_unary(UnarySelector select, Effort effort, Coefficients coefficients) {
  return std::unique_ptr<Kernel>(new Unary(select, effort, coefficients));
}

}  // namespace common
}  // namespace ferrule::onnx
