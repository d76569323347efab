// What the passes use to recognise patterns. Each function takes null, and then finds nothing.
#pragma once

#include "kernel/kernel.h"
#include "simd/gemm.h"

namespace ferrule::onnx {

/** Whether an edge is known to be float32, the only type that the fused kernels take. */
bool is_float(const Edge* edge);

/** The node that makes `edge`, if it is the standard operator `type`. */
Node* made_by(const Edge* edge, std::string_view type);
/** As made_by, but only if one node reads `edge` and the graph does not return it. */
Node* made_only_for_one_by(const Edge* edge, std::string_view type);
/** The only reader of a node's first output, if it is the standard operator `type`. */
Node* followed_by(const Node* node, std::string_view type);
/** Whether a pass made this node, as `type`. */
bool is_fused(const Node* node, std::string_view type);

/** The input of a node with two that is not `edge`. */
Edge* other_input(const Node* node, const Edge* edge);
/** The value of a float32 constant of rank 0, which no broadcast can change a shape by. */
std::optional<float> scalar_of(const Edge* edge);
/** Whether that value is `expected`, to the precision with which exporters write constants. */
bool is_near(const Edge* edge, double expected);

/** An edge times a constant. */
struct Scaled {
  Edge* edge;
  float factor;
};
/** Looks through the multiplications and divisions by scalars that serve only to make `edge`. */
Scaled unscale(Edge* edge);

/** The values of a float32 constant that varies only along axis 1 of a tensor of this rank. */
std::optional<std::vector<float>> per_channel(const Edge* edge, int rank, int64_t channels);

/** y = x * scale + shift, for each channel. */
struct ChannelMap {
  std::vector<float> scale, shift;
};
/** What a BatchNormalization node does, if it only infers and its parameters are constant. */
std::optional<ChannelMap> batch_norm_map(const Node* node);

/** Whether a node is a float32 Conv whose weights, and bias if it has one, are constant. */
bool is_constant_conv(const Node* node);
/** Whether a node is a QuantizedConv or a QuantizedMatMul. */
bool is_quantized_product(const Node* node);
/** The bounds of a Relu, or of a Clip whose own are constant. */
std::optional<Activation> bounds_of(const Node* node);
/** Whether a node is a QuantizeLinear or DequantizeLinear with one scale for the whole tensor. */
bool has_one_scale(const Node* node);

/** Makes `node` give the output of `next`, whose work it has taken on. */
void absorb(Graph& graph, Node* node, Node* next);
/** Replaces a node by one of the same inputs, outputs and attributes, with this factory. */
Node* replace_kernel(Graph& graph, Node* node, std::string type, Factory factory);

}  // namespace ferrule::onnx
