#include "passes/codes.h"

namespace ferrule::onnx {

bool is_parameter(const Edge* edge, DType dtype, int64_t count) {
  return edge != nullptr && edge->constant && edge->constant->dtype() == dtype &&
         edge->constant->rank() <= 1 &&
         (edge->constant->size() == 1 || edge->constant->size() == count);
}

Codes codes_of(const Node* node, int64_t count, int axis) {
  if (node == nullptr || node->output(0) == nullptr) return {};
  const bool quantizes = node->is("QuantizeLinear");
  if (!quantizes && !node->is("DequantizeLinear")) return {};
  const Codes found{quantizes ? node->output(0) : node->input(0), node->input(1), node->input(2)};
  const DType dtype = found.codes->dtype;
  if (!is_byte(dtype) || !is_float(quantizes ? node->input(0) : node->output(0)) ||
      !is_parameter(found.scale, DType::float32, count) || node->get_int("block_size", 0) != 0 ||
      node->has("precision")) {
    return {};
  }
  const Tensor& scale = *found.scale->constant;
  if (found.zero != nullptr &&
      !(is_parameter(found.zero, dtype, count) && found.zero->constant->size() == scale.size())) {
    return {};
  }
  if (scale.size() != 1) {
    const int64_t given = node->get_int("axis", 1);
    if (given != axis && given != axis - found.codes->constant->rank()) return {};
  }
  // Products and quotients of a few such scales stay finite.
  const float* scales = scale.data<float>();
  const auto is_ordinary = [](float value) { return value >= 1e-12f && value <= 1e12f; };
  return scale.size() != 1 || is_ordinary(*scales) ? found : Codes{};
}

bool have_same_coding(const Codes& a, const Codes& b) {
  const auto zero_of = [](const Codes& each) {
    return each.zero != nullptr ? each.zero->constant->to_int() : 0;
  };
  return a && b && a.codes->dtype == b.codes->dtype && zero_of(a) == zero_of(b) &&
         a.scale->constant->to_double() == b.scale->constant->to_double();
}

}  // namespace ferrule::onnx
