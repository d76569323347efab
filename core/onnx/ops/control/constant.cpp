// Operators that compute nothing. The loader removes their nodes.
#include "engine/compile.h"

namespace ferrule::onnx {
namespace {

class Constant final : public Kernel {
 public:
  explicit Constant(const Node& node) {
    for (const Attribute& attribute : node.attributes) {
      if (attribute.name.starts_with('_')) continue;
      require(value_.dtype() == DType::undefined, "it has more than one value");
      value_ = node.get_tensor(attribute.name);
    }
    require(value_.dtype() != DType::undefined, "it has no value");
  }

  void run(Context& context) const override { context.set_output(0, value_); }

 private:
  Tensor value_;
};

}  // namespace

FERRULE_OPERATOR(Constant, "Gives the value of its attribute.", make<Constant>)
FERRULE_OPERATOR(Identity, "Gives its input.", make_forward)

}  // namespace ferrule::onnx
