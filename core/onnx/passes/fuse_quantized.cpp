// Makes one node of each quantised product with constant weights, in whichever form it is written.
#include "passes/codes.h"

namespace ferrule::onnx {
namespace {

/** The operands of a product, by the positions of kFused. */
using Inputs = std::vector<Edge*>;

bool is_convolution(const Node* node) { return node->op_type.find("Conv") != std::string::npos; }

/** The columns that a node's constant 8-bit weights give, or 0 if they are not such. */
int64_t columns_of(const Node* node, const Edge* weights, bool by_column) {
  if (!weights->constant || !is_byte(weights->dtype) || weights->constant->size() == 0) return 0;
  const Tensor& codes = *weights->constant;
  if (is_convolution(node) ? codes.rank() < 3 : codes.rank() != 2) return 0;
  return codes.dim(by_column ? 0 : 1);
}

Node* add_product(Graph& graph, Node* node, const Inputs& inputs, Edge* output, bool by_column) {
  const bool convolves = is_convolution(node);
  Node* fused = graph.add_node(convolves ? "QuantizedConv" : "QuantizedMatMul", inputs, {output},
                               convolves ? make_quantized_conv : make_quantized_mat_mul);
  fused->name = node->name;
  if (convolves) fused->attributes = node->attributes;
  if (!convolves) fused->set_int("transB", by_column ? 1 : 0);
  return fused;
}

/** A list with a value for each column, from a constant that is added to or scales the results. */
Edge* as_list(Graph& graph, const Edge* edge, DType dtype, int rank, int64_t columns) {
  if (edge == nullptr || !edge->constant || edge->constant->dtype() != dtype) return nullptr;
  const Tensor& value = *edge->constant;
  // A convolution's columns are its channels, which come second.
  const int axis = rank > 2 ? value.rank() - rank + 1 : value.rank() - 1;
  if (value.rank() > (rank > 2 ? rank : 1)) return nullptr;
  if (value.size() != 1 && (axis < 0 || value.size() != columns || value.dim(axis) != columns)) {
    return nullptr;
  }
  Tensor list(dtype, {columns});
  for (int64_t i = 0; i < columns; ++i) list.copy_from(i, value, i % value.size(), 1);
  return graph.add_constant(edge->name, list);
}

void absorb_bias(Graph& graph, Node* product, int64_t columns) {
  Node* sum = followed_by(product, "Add");
  if (sum == nullptr || product->input(kFused.bias) != nullptr) return;
  const int rank = product->constant(kFused.w)->rank();
  const Edge* addend = other_input(sum, product->output(0));
  if (Edge* bias = as_list(graph, addend, DType::float32, rank, columns)) {
    graph.set_input(product, kFused.bias, bias);
    absorb(graph, product, sum);
  }
}

/** Whether an edge is known to be a scale or zero point for a whole tensor. */
bool is_single(const Edge* edge, DType dtype) {
  const Node* quantizer = made_by(edge, "DynamicQuantizeLinear");
  return is_parameter(edge, dtype) ||
         (quantizer != nullptr && edge != quantizer->output(0) && edge->dtype == dtype);
}

/** The operands of a standard node in their new places, or none unless they suit the kernels. */
Inputs inputs_of(const Node* node, const Operands& at, int64_t columns) {
  Inputs inputs(kFused.shift + 1);
  for (const auto operand :
       {&Operands::x, &Operands::w, &Operands::x_zero, &Operands::w_zero, &Operands::x_scale,
        &Operands::w_scale, &Operands::y_scale, &Operands::y_zero, &Operands::shift}) {
    if (at.*operand >= 0) inputs[kFused.*operand] = node->input(at.*operand);
  }
  const Edge *x_zero = inputs[kFused.x_zero], *w_zero = inputs[kFused.w_zero];
  const DType dtype = inputs[kFused.x]->dtype;
  const bool suits = columns > 0 && is_byte(dtype) &&
                     (x_zero == nullptr || is_single(x_zero, dtype)) &&
                     (w_zero == nullptr || is_parameter(w_zero, inputs[kFused.w]->dtype, columns));
  return suits ? inputs : Inputs();
}

/** QLinearConv or QLinearMatMul. */
void fuse_operator(Graph& graph, Node* node) {
  const int64_t columns = columns_of(node, node->input(kLinear.w), is_convolution(node));
  const Inputs inputs = inputs_of(node, kLinear, columns);
  if (!inputs.empty() && is_single(inputs[kFused.x_scale], DType::float32) &&
      is_parameter(inputs[kFused.w_scale], DType::float32, columns) &&
      is_single(inputs[kFused.y_scale], DType::float32) && is_byte(node->output(0)->dtype) &&
      is_single(inputs[kFused.y_zero], node->output(0)->dtype)) {
    add_product(graph, node, inputs, node->output(0), false);
  }
}

/** Whether an edge is the bias that a dynamic convolution quantises anew for each run. */
bool lies_along_channels(const Edge* edge, int rank) {
  const Node* reshape = made_by(edge, "Reshape");
  const Tensor* target = reshape != nullptr ? reshape->constant(1) : nullptr;
  if (rank <= 2 || target == nullptr || target->dtype() != DType::int64 ||
      edge->dtype != DType::int32) {
    return false;
  }
  Dims expected(rank, 1);
  expected[1] = -1;
  return target->to_dims() == expected;
}

/** ConvInteger or MatMulInteger, perhaps a bias, a Cast, and a Mul by the product of two scales. */
void fuse_dynamic(Graph& graph, Node* node) {
  const int64_t columns = columns_of(node, node->input(kInteger.w), is_convolution(node));
  Inputs inputs = inputs_of(node, kInteger, columns);
  if (inputs.empty()) return;
  const int rank = node->constant(kInteger.w)->rank();
  const Node* sum = followed_by(node, "Add");
  if (sum != nullptr) {
    Edge* shift = other_input(sum, node->output(0));
    inputs[kFused.shift] = columns > 1 && lies_along_channels(shift, rank)
                               ? shift
                               : as_list(graph, shift, DType::int32, rank, columns);
    if (inputs[kFused.shift] == nullptr) return;
  }
  const Node* cast = followed_by(sum != nullptr ? sum : node, "Cast");
  const Node* scaling = followed_by(cast, "Mul");
  if (scaling == nullptr || !is_float(cast->output(0))) return;
  const Edge* scale = other_input(scaling, cast->output(0));
  if (const Node* both = made_by(scale, "Mul")) {
    const int side = both->constant(0) != nullptr ? 1 : 0;
    inputs[kFused.x_scale] = both->input(side);
    if (!is_single(both->input(side), DType::float32)) return;
    scale = both->input(1 - side);
  }
  inputs[kFused.w_scale] = as_list(graph, scale, DType::float32, rank, columns);
  if (inputs[kFused.w_scale] == nullptr) return;
  absorb_bias(graph, add_product(graph, node, inputs, scaling->output(0), false), columns);
}

/** Conv, MatMul or Gemm of two dequantised tensors. */
void fuse_dequantized(Graph& graph, Node* node) {
  if (node->get_bool("transA", false) || node->get_float("alpha", 1) != 1 ||
      node->get_float("beta", 1) != 1) {
    return;
  }
  bool by_column = is_convolution(node) || node->get_bool("transB", false);
  const Edge* weights = node->input(1);
  if (const Node* swap = made_by(weights, "Transpose"); swap != nullptr && !is_convolution(node)) {
    if (swap->has("perm") && swap->get_dims("perm") != Dims{1, 0}) return;
    by_column = !by_column;
    weights = swap->input(0);
  }
  const Node* expansion = made_by(weights, "DequantizeLinear");
  const int64_t columns =
      expansion != nullptr ? columns_of(node, expansion->input(0), by_column) : 0;
  if (columns == 0) return;
  const Codes x = codes_of(made_by(node->input(0), "DequantizeLinear"));
  const Codes w = codes_of(expansion, columns, by_column ? 0 : 1);
  if (!x || !w) return;

  Inputs inputs(kFused.w_scale + 1);
  if (const Edge* bias = node->input(kBiasInput)) {
    if (is_convolution(node) && !(bias->constant && bias->constant->size() == columns)) return;
    inputs[kFused.bias] = as_list(graph, bias, DType::float32, 2, columns);
    if (inputs[kFused.bias] == nullptr) return;
  }
  inputs[kFused.x] = x.codes;
  inputs[kFused.x_scale] = x.scale;
  inputs[kFused.x_zero] = x.zero;
  inputs[kFused.w] = w.codes;
  inputs[kFused.w_scale] = w.scale;
  inputs[kFused.w_zero] = w.zero;
  absorb_bias(graph, add_product(graph, node, inputs, node->output(0), by_column), columns);
}

/** Has an operator that only moves or chooses values work on the codes that surround it. */
void keep_codes(Graph& graph, const Node* quantizer) {
  constexpr std::string_view kMovers[] = {"Flatten", "MaxPool",   "Reshape",
                                          "Squeeze", "Transpose", "Unsqueeze"};
  Node* mover = nullptr;
  for (const std::string_view type : kMovers) {
    if (mover == nullptr) mover = made_only_for_one_by(quantizer->input(0), type);
  }
  if (mover != nullptr && mover->output(1) != nullptr) return;
  const Codes before =
      codes_of(made_by((mover != nullptr ? mover : quantizer)->input(0), "DequantizeLinear"));
  if (!have_same_coding(before, codes_of(quantizer))) return;
  if (mover == nullptr) return graph.replace_uses(quantizer->output(0), before.codes);
  graph.set_input(mover, 0, before.codes);
  graph.set_output(mover, 0, quantizer->output(0));
}

void fuse_quantized(Graph& graph) {
  for (Node* node : graph.nodes()) {
    if (node->output(0) == nullptr) continue;
    if (node->is("QLinearConv") || node->is("QLinearMatMul")) fuse_operator(graph, node);
    if (node->is("ConvInteger") || node->is("MatMulInteger")) fuse_dynamic(graph, node);
    if (node->is("Conv") || node->is("MatMul") || node->is("Gemm")) fuse_dequantized(graph, node);
    if (node->is("QuantizeLinear")) keep_codes(graph, node);
  }
}

}  // namespace

FERRULE_PASS(fuse_quantized, 0,
             "DequantizeLinear|ConvInteger|MatMulInteger|QLinearConv|QLinearMatMul",
             "Makes one integer node of each quantised product, with its scales and bias.",
             fuse_quantized)

}  // namespace ferrule::onnx
