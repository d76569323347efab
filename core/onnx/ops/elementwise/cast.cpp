// Operators that change a tensor's dtype.
#include "ops/common/convert.h"

namespace ferrule::onnx {
namespace {

/** Also CastLike, whose second input gives the dtype. */
class Cast final : public Kernel {
 public:
  explicit Cast(const Node& node)
      : to_(node.is("CastLike") ? DType::undefined : dtype_from_onnx(node.get_int("to"))),
        narrowing_(node) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const DType to = to_ == DType::undefined ? context.input(1).dtype() : to_;
    if (to == x.dtype()) return context.set_output(0, x);
    convert_tensor(context, x, context.output(0, to, x.shape()), narrowing_);
  }

 private:
  DType to_;
  Narrowing narrowing_;
};

class BitCast final : public Kernel {
 public:
  explicit BitCast(const Node& node) : to_(dtype_from_onnx(node.get_int("to"))) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    require(
        x.dtype() != DType::string && to_ != DType::string && size_of(x.dtype()) == size_of(to_),
        "the bits of ", x.dtype(), " cannot be read as ", to_);
    Tensor& y = context.output(0, to_, x.shape());
    if (to_ == DType::boolean) {
      convert_elements(DType::boolean, x.raw(), to_, y.raw(), y.size());
    } else if (y.size() != 0) {
      std::memcpy(y.raw(), x.raw(), y.byte_count());
    }
  }

 private:
  DType to_;
};

}  // namespace

FERRULE_OPERATOR(Cast, "Converts to the dtype `to`.", make<Cast>)
FERRULE_OPERATOR(CastLike, "Converts to the dtype of another tensor.", make<Cast>)
FERRULE_OPERATOR(BitCast, "Reads the same bits as another dtype of their size.", make<BitCast>)

}  // namespace ferrule::onnx
