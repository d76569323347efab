// Folds what scales and shifts each channel of a convolution's result into its weights and bias.
#include "ops/nn/fused.h"
#include "passes/match.h"

namespace ferrule::onnx {
namespace {

/** What `node` does to `x`, if that is to scale and shift each of its channels. */
std::optional<ChannelMap> channel_map(const Node* node, const Edge* x, int rank, int64_t channels) {
  if (node == nullptr || node->output(0) == nullptr) return std::nullopt;
  if (node->is("Mul") || node->is("Add")) {
    std::optional<std::vector<float>> values = per_channel(other_input(node, x), rank, channels);
    if (!values) return std::nullopt;
    if (node->is("Mul")) return ChannelMap{std::move(*values), std::vector<float>(channels, 0)};
    return ChannelMap{std::vector<float>(channels, 1), std::move(*values)};
  }
  std::optional<ChannelMap> map = batch_norm_map(node);
  return map && std::ssize(map->scale) == channels ? map : std::nullopt;
}

void fuse_conv(Graph& graph) {
  for (Node* node : graph.nodes()) {
    if (!is_constant_conv(node)) continue;
    const int rank = node->constant(1)->rank();
    const int64_t filters = node->constant(1)->dim(0);
    std::vector<float> scale(filters, 1), bias(filters, 0);
    if (const Tensor* given = node->constant(kBiasInput)) {
      std::copy_n(given->data<float>(), filters, bias.begin());
    }
    Node* conv = replace_kernel(graph, node, "FusedConv", make_float_conv);
    for (;;) {
      Node* next = conv->output(0)->sole_consumer();
      const std::optional<ChannelMap> map = channel_map(next, conv->output(0), rank, filters);
      if (!map) break;
      for (int64_t c = 0; c < filters; ++c) {
        scale[c] *= map->scale[c];
        bias[c] = bias[c] * map->scale[c] + map->shift[c];
      }
      graph.set_output(conv, 0, next->output(0));
      graph.remove(next);
    }
    // The kernel applies the scale as it packs, so the weights are never held twice.
    fusion_of(*conv).scale = std::move(scale);
    graph.set_input(conv, kBiasInput, graph.add_constant(conv->name + "/bias", Tensor::of(bias)));
  }
}

}  // namespace

FERRULE_PASS(fuse_conv, 30, "Conv",
             "Folds batch normalisation and constant scales and shifts into convolutions.",
             fuse_conv)

}  // namespace ferrule::onnx
