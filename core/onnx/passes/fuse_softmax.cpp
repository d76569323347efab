// Recognises a softmax, or its logarithm, that is spelled out with its maximum subtracted.
#include "passes/match.h"

namespace ferrule::onnx {
namespace {

/** A tensor, and an axis of it that something reduces and keeps. */
struct Along {
  Edge* edge = nullptr;
  int64_t axis = 0;

  bool operator==(const Along&) const = default;
};

Along reduced(const Edge* edge, std::string_view type) {
  const Node* node = made_by(edge, type);
  if (node == nullptr || !node->get_bool("keepdims", true)) return {};
  const Tensor* given = node->constant(1);
  const Dims axes = given != nullptr ? given->to_dims() : node->get_dims("axes");
  return axes.size() == 1 ? Along{node->input(0), axes[0]} : Along{};
}

/** The x of x - max(x). */
Along shifted(const Edge* edge) {
  const Node* difference = made_by(edge, "Sub");
  if (difference == nullptr) return {};
  const Along peak = reduced(difference->input(1), "ReduceMax");
  return peak.edge == difference->input(0) ? peak : Along{};
}

Edge* argument(const Edge* edge, std::string_view type) {
  const Node* node = made_by(edge, type);
  return node != nullptr ? node->input(0) : nullptr;
}

void fuse_softmax(Graph& graph) {
  for (const Node* last : graph.nodes()) {
    const bool logarithmic = last->is("Sub");
    if ((!logarithmic && !last->is("Div")) || last->output(0) == nullptr) continue;
    const Along x = shifted(logarithmic ? last->input(0) : argument(last->input(0), "Exp"));
    const Along sum =
        reduced(logarithmic ? argument(last->input(1), "Log") : last->input(1), "ReduceSum");
    const char* type = logarithmic ? "LogSoftmax" : "Softmax";
    if (x.edge == nullptr || sum.axis != x.axis || shifted(argument(sum.edge, "Exp")) != x)
      continue;
    // Before opset 13, these operators work on all the axes from `axis` on.
    if (CONFIG_ONNX_OPSET_MAX < 13 || !has_operator(type)) continue;
    Node* node = graph.add_node(type, {x.edge}, {last->output(0)});
    node->name = last->name;
    node->set_int("axis", x.axis);
  }
}

}  // namespace

FERRULE_PASS(fuse_softmax, 5, "ReduceMax Sub Exp ReduceSum Softmax|LogSoftmax",
             "Makes one node of each softmax that is spelled out.", fuse_softmax)

}  // namespace ferrule::onnx
