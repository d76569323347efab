// An unrolled loop transposes, slices or widens the same weights in each of its steps. Were each
// result computed, each would be kept.
#include <map>
#include <set>

#include "engine/compile.h"

namespace ferrule::onnx {
namespace {

// Axes and bounds are written anew for each node, so small values are compared by content.
std::string identity_of(const Tensor& value) {
  constexpr size_t kSmall = 256;
  const std::string type = text(value.dtype(), value.shape());
  if (value.dtype() == DType::string && value.size() == 1) {
    return text(type, value.data<std::string>()->size(), ":", *value.data<std::string>());
  }
  if (value.dtype() == DType::string || value.byte_count() > kSmall) {
    return text(type, reinterpret_cast<uintptr_t>(value.raw()));
  }
  return text(type, std::string_view(static_cast<const char*>(value.raw()), value.byte_count()));
}

// Equal for two pure nodes only if they give equal outputs.
std::string identity_of(const Node& node) {
  std::string identity = text(node.op_type, " ", node.opset, " ");
  for (const Edge* edge : node.outputs) identity += edge != nullptr ? '+' : '-';
  for (const Edge* edge : node.inputs) {
    identity += ',';
    identity += edge != nullptr && edge->constant ? identity_of(*edge->constant)
                                                  : text(reinterpret_cast<uintptr_t>(edge));
  }
  for (const Attribute& attribute : node.attributes) {
    identity +=
        text(";", attribute.name.size(), ":", attribute.name, identity_of(attribute.tensor));
  }
  return identity;
}

}  // namespace

void merge_constants(Graph& graph) {
  std::map<std::string, const Node*> firsts;
  std::set<const Node*> computable;
  const auto is_known = [&](const Edge* edge) {
    return edge == nullptr || edge->constant || computable.contains(edge->producer);
  };
  for (Node* node : graph.nodes()) {
    if (!std::all_of(node->inputs.begin(), node->inputs.end(), is_known) || !is_pure(*node))
      continue;
    const Node* first = firsts.emplace(identity_of(*node), node).first->second;
    computable.insert(first);
    if (first == node) continue;
    for (size_t i = 0; i < node->outputs.size(); ++i) {
      if (node->outputs[i] != nullptr) graph.replace_uses(node->outputs[i], first->outputs[i]);
    }
    graph.remove(node);
  }
}

}  // namespace ferrule::onnx
