// An optional is either its content or nothing, so these operators convert nothing.
#include "engine/compile.h"

namespace ferrule::onnx {
namespace {

void has_element(Context& context) {
  *context.output(0, DType::boolean, {}).data<bool>() =
      context.value(0).kind() != Value::Kind::none;
}

void get_element(Context& context) {
  require(context.value(0).kind() != Value::Kind::none, "the optional is empty");
  context.set_output(0, context.value(0));
}

}  // namespace

FERRULE_OPERATOR(Optional, "Makes an optional, which is empty without an input.", make_forward)
FERRULE_OPERATOR(OptionalHasElement, "Tells whether an optional has a value.", make<has_element>)
FERRULE_OPERATOR(OptionalGetElement, "Gives an optional's value.", make<get_element>)

}  // namespace ferrule::onnx
