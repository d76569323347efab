// Operators that change a tensor's shape and share its elements.
#include "kernel/kernel.h"

namespace ferrule::onnx {
namespace {

class Flatten final : public Kernel {
 public:
  explicit Flatten(const Node& node) : axis_(node.get_int("axis", 1)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const int axis = axis_ == x.rank() ? x.rank() : normalize_axis(axis_, x.rank());
    context.set_output(0,
                       x.reshaped({x.shape().product(0, axis), x.shape().product(axis, x.rank())}));
  }

 private:
  int64_t axis_;
};

}  // namespace

FERRULE_OPERATOR(Flatten, "Reshapes to a matrix, splitting the axes at `axis`.", make<Flatten>)

}  // namespace ferrule::onnx
