#include "passes/match.h"

namespace ferrule::onnx {
namespace {

const Tensor* float_constant(const Edge* edge) {
  const bool found = edge != nullptr && edge->constant && edge->constant->dtype() == DType::float32;
  return found ? &*edge->constant : nullptr;
}

}  // namespace

bool is_float(const Edge* edge) { return edge != nullptr && edge->dtype == DType::float32; }

Node* made_by(const Edge* edge, std::string_view type) {
  return edge != nullptr && edge->producer != nullptr && edge->producer->is(type) ? edge->producer
                                                                                  : nullptr;
}

Node* made_only_for_one_by(const Edge* edge, std::string_view type) {
  return edge != nullptr && edge->sole_consumer() != nullptr ? made_by(edge, type) : nullptr;
}

Node* followed_by(const Node* node, std::string_view type) {
  if (node == nullptr || node->output(0) == nullptr) return nullptr;
  Node* next = node->output(0)->sole_consumer();
  return next != nullptr && next->is(type) && next->output(0) != nullptr ? next : nullptr;
}

bool is_fused(const Node* node, std::string_view type) {
  return node != nullptr && !node->removed && node->domain == "ferrule" && node->op_type == type;
}

Edge* other_input(const Node* node, const Edge* edge) {
  if (node == nullptr || edge == nullptr || node->inputs.size() != 2) return nullptr;
  return node->input(0) == edge   ? node->input(1)
         : node->input(1) == edge ? node->input(0)
                                  : nullptr;
}

std::optional<float> scalar_of(const Edge* edge) {
  const Tensor* value = float_constant(edge);
  if (value == nullptr || value->rank() != 0) return std::nullopt;
  return *value->data<float>();
}

bool is_near(const Edge* edge, double expected) {
  const std::optional<float> value = scalar_of(edge);
  return value && std::abs(*value - expected) <= 1e-6 * std::abs(expected);
}

Scaled unscale(Edge* edge) {
  for (float factor = 1;;) {
    const Node* product = made_only_for_one_by(edge, "Mul");
    const Node* quotient = made_only_for_one_by(edge, "Div");
    const int side = product != nullptr && scalar_of(product->input(0)) ? 0 : 1;
    const Node* node = product != nullptr ? product : quotient;
    const std::optional<float> by = node != nullptr ? scalar_of(node->input(side)) : std::nullopt;
    if (!by) return {edge, factor};
    factor = product != nullptr ? factor * *by : factor / *by;
    edge = node->input(1 - side);
  }
}

std::optional<std::vector<float>> per_channel(const Edge* edge, int rank, int64_t channels) {
  const Tensor* value = float_constant(edge);
  if (value == nullptr || value->rank() > rank) return std::nullopt;
  const float* values = value->data<float>();
  if (value->size() == 1) return std::vector<float>(channels, *values);
  const int axis = value->rank() - rank + 1;
  if (axis < 0 || value->size() != channels || value->dim(axis) != channels) return std::nullopt;
  return std::vector<float>(values, values + channels);
}

std::optional<ChannelMap> batch_norm_map(const Node* node) {
  if (node == nullptr || !node->is("BatchNormalization") || !is_float(node->input(0)) ||
      node->get_bool("training_mode", false) || !node->get_bool("spatial", true)) {
    return std::nullopt;
  }
  const float* parameters[5] = {};
  for (int i = 1; i < 5; ++i) {
    const Tensor* value = float_constant(node->input(i));
    if (node->output(i) != nullptr || value == nullptr ||
        value->size() != node->constant(1)->size()) {
      return std::nullopt;
    }
    parameters[i] = value->data<float>();
  }
  const double epsilon = node->get_float("epsilon", 1e-5f);
  ChannelMap map;
  for (int64_t c = 0; c < node->constant(1)->size(); ++c) {
    const double scale = parameters[1][c] / std::sqrt(parameters[4][c] + epsilon);
    map.scale.push_back(static_cast<float>(scale));
    map.shift.push_back(static_cast<float>(parameters[2][c] - parameters[3][c] * scale));
  }
  return map;
}

bool is_constant_conv(const Node* node) {
  if (!node->is("Conv") || !is_float(node->input(0)) || node->output(0) == nullptr) return false;
  const Tensor *weights = float_constant(node->input(1)), *bias = float_constant(node->input(2));
  return weights != nullptr && weights->rank() >= 3 && weights->size() > 0 &&
         (node->input(2) == nullptr || (bias != nullptr && bias->size() == weights->dim(0)));
}

bool is_quantized_product(const Node* node) {
  return is_fused(node, "QuantizedConv") || is_fused(node, "QuantizedMatMul");
}

std::optional<Activation> bounds_of(const Node* node) {
  if (node != nullptr && node->is("Relu")) return Activation{.low = 0};
  if (node == nullptr || !node->is("Clip")) return std::nullopt;
  // Absent bounds are the finite extremes, which clip the infinities.
  float bounds[] = {node->get_float("min", std::numeric_limits<float>::lowest()),
                    node->get_float("max", std::numeric_limits<float>::max())};
  for (int i = 0; i < 2; ++i) {
    if (node->input(i + 1) == nullptr) continue;
    const std::optional<float> bound = scalar_of(node->input(i + 1));
    if (!bound) return std::nullopt;
    bounds[i] = *bound;
  }
  if (!(bounds[0] <= bounds[1])) return std::nullopt;
  return Activation{bounds[0], bounds[1]};
}

bool has_one_scale(const Node* node) {
  return node != nullptr && (node->is("QuantizeLinear") || node->is("DequantizeLinear")) &&
         node->constant(1) != nullptr && node->constant(1)->size() == 1;
}

void absorb(Graph& graph, Node* node, Node* next) {
  graph.set_output(node, 0, next->output(0));
  graph.remove(next);
}

Node* replace_kernel(Graph& graph, Node* node, std::string type, Factory factory) {
  Node* fresh = graph.add_node(std::move(type), node->inputs, {node->output(0)}, factory);
  fresh->name = node->name;
  fresh->attributes = std::move(node->attributes);
  graph.remove(node);
  return fresh;
}

}  // namespace ferrule::onnx
