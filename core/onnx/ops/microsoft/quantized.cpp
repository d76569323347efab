// The operators that ONNX Runtime's quantiser writes. Products stay in integers; the others
// dequantise, compute in float32 and quantise.
#include "loader/rewrite.h"

namespace ferrule::onnx {
namespace {

/** The input at `first`, by the scale and zero point that follow it. */
Edge* dequantized(Rewrite& r, int first) {
  return r.add("DequantizeLinear", {r.input(first), r.input(first + 1), r.input(first + 2)});
}

/** Sets the output, by the scale at `scale` and the zero point after it. */
void set_quantized(Rewrite& r, Edge* y, int scale) {
  // Without a zero point the output has the first input's dtype.
  Edge* zero = r.input(scale + 1) != nullptr ? r.input(scale + 1) : r.number(0, r.input(0));
  r.set_output(0, r.add("QuantizeLinear", {y, r.input(scale), zero}));
}

void quantize(Rewrite& r) { r.set_output(0, r.add("QuantizeLinear", r.node().inputs, "axis")); }

void dequantize(Rewrite& r) { r.set_output(0, r.add("DequantizeLinear", r.node().inputs, "axis")); }

void add(Rewrite& r) { set_quantized(r, r.add("Add", {dequantized(r, 0), dequantized(r, 3)}), 6); }

void mul(Rewrite& r) { set_quantized(r, r.add("Mul", {dequantized(r, 0), dequantized(r, 3)}), 6); }

void sigmoid(Rewrite& r) { set_quantized(r, r.add("Sigmoid", {dequantized(r, 0)}), 3); }

void leaky_relu(Rewrite& r) {
  set_quantized(r, r.add("LeakyRelu", {dequantized(r, 0)}, "alpha"), 3);
}

void softmax(Rewrite& r) {
  // Before opset 13, Softmax spans every axis from its own on.
  const int opset = r.node().get_int("opset") < 13 ? 12 : Rewrite::kOpset;
  const auto y = r.add("Softmax", {dequantized(r, 0)}, "", 1, opset);
  y->set_int("axis", r.node().get_int("axis", -1));
  set_quantized(r, y, 3);
}

void pool(Rewrite& r, const char* op_type) {
  const bool channels_last = r.node().get_bool("channels_last", false);
  Edge* x = dequantized(r, 0);
  Edge* y = r.add(op_type, {channels_last ? r.rearrange(x, "n...c->nc...") : x},
                  "auto_pad ceil_mode count_include_pad kernel_shape pads strides");
  set_quantized(r, channels_last ? r.rearrange(y, "nc...->n...c") : y, 3);
}

void average_pool(Rewrite& r) { pool(r, "AveragePool"); }

void global_average_pool(Rewrite& r) { pool(r, "GlobalAveragePool"); }

void where(Rewrite& r) {
  set_quantized(r, r.add("Where", {r.input(0), dequantized(r, 1), dequantized(r, 4)}), 7);
}

void concat(Rewrite& r) {
  const int count = static_cast<int>(r.node().inputs.size());
  require(count % 3 == 2, "each tensor needs a scale and a zero point");
  std::vector<Edge*> parts;
  for (int first = 2; first < count; first += 3) parts.push_back(dequantized(r, first));
  set_quantized(r, r.add("Concat", parts, "axis"), 0);
}

Edge* rescaled(Rewrite& r, Edge* sums, Edge* a_scale, Edge* b_scale) {
  const auto real = r.add("Cast", {sums});
  real->set_int("to", static_cast<int64_t>(DType::float32));
  return r.add("Mul", {real, r.add("Mul", {a_scale, b_scale})});
}

void gemm(Rewrite& r) {
  enum { kA, kAScale, kAZero, kB, kBScale, kBZero, kC, kYScale, kYZero };
  require((r.input(kYScale) == nullptr) == (r.input(kYZero) == nullptr),
          "y_scale and y_zero_point must come together");
  const auto operand = [&](int index, const char* key) -> Edge* {
    const auto matrix = r.add("Transpose", {r.input(index)});
    matrix->set_dims("perm", r.node().get_bool(key, false) ? Dims{1, 0} : Dims{0, 1});
    return matrix;
  };
  Edge* sums = r.add("MatMulInteger", {operand(kA, "transA"), operand(kB, "transB"),
                                       r.input(kAZero), r.input(kBZero)});
  Edge* a_scale = r.times(r.input(kAScale), r.node().get_float("alpha", 1));
  Edge* y = rescaled(r, r.plus(sums, r.input(kC)), a_scale, r.input(kBScale));
  r.input(kYScale) != nullptr ? set_quantized(r, y, kYScale) : r.set_output(0, y);
}

void mat_mul_integer_to_float(Rewrite& r) {
  enum { kA, kB, kAScale, kBScale, kAZero, kBZero, kBias };
  Edge* sums = r.add("MatMulInteger", {r.input(kA), r.input(kB), r.input(kAZero), r.input(kBZero)});
  r.set_output(0, r.plus(rescaled(r, sums, r.input(kAScale), r.input(kBScale)), r.input(kBias)));
}

void dynamic_quantize_mat_mul(Rewrite& r) {
  enum { kA, kB, kBScale, kBZero, kBias };
  const auto a = r.add("DynamicQuantizeLinear", {r.input(kA)}, "", 3);
  Edge* sums = r.add("MatMulInteger", {a[0], r.input(kB), a[2], r.input(kBZero)});
  r.set_output(0, r.plus(rescaled(r, sums, a[1], r.input(kBScale)), r.input(kBias)));
}

void dynamic_quantize_lstm(Rewrite& r) {
  enum { kW = 1, kR, kWScale = 8, kRScale = 10 };
  // The weights are stored transposed, with a scale for each direction or for each of its gates.
  const auto weights = [&](int index, int scale) -> Edge* {
    const auto codes = r.add("Transpose", {r.input(index)});
    codes->set_dims("perm", {0, 2, 1});
    const auto real = [&](Edge* x) { return r.add("CastLike", {x, r.input(scale)}); };
    const auto column = [&](Edge* x) { return r.add("Reshape", {x, r.integers({0, -1, 1})}); };
    Edge* centered = r.add("Sub", {real(codes), column(real(r.input(scale + 1)))});
    return r.add("Mul", {centered, column(r.input(scale))});
  };
  std::vector<Edge*> inputs(r.node().inputs.begin(), r.node().inputs.begin() + kWScale);
  inputs[kW] = weights(kW, kWScale);
  inputs[kR] = weights(kR, kRScale);
  const auto y = r.add(
      "LSTM", inputs,
      "activation_alpha activation_beta activations clip direction hidden_size input_forget", 3);
  for (int i = 0; i < 3; ++i) r.set_output(i, y[i]);
}

}  // namespace

FERRULE_MICROSOFT_REWRITE(QuantizeLinear, "ONNX's operator of that name.", quantize)
FERRULE_MICROSOFT_REWRITE(DequantizeLinear, "ONNX's operator of that name.", dequantize)
FERRULE_MICROSOFT_REWRITE(QLinearAdd, "Adds quantised tensors.", add)
FERRULE_MICROSOFT_REWRITE(QLinearMul, "Multiplies quantised tensors.", mul)
FERRULE_MICROSOFT_REWRITE(QLinearSigmoid, "Sigmoid of a quantised tensor.", sigmoid)
FERRULE_MICROSOFT_REWRITE(QLinearLeakyRelu, "LeakyRelu of a quantised tensor.", leaky_relu)
FERRULE_MICROSOFT_REWRITE(QLinearSoftmax, "Softmax of a quantised tensor.", softmax)
FERRULE_MICROSOFT_REWRITE(QLinearAveragePool, "AveragePool of quantised images.", average_pool)
FERRULE_MICROSOFT_REWRITE(QLinearGlobalAveragePool, "GlobalAveragePool of quantised images.",
                          global_average_pool)
FERRULE_MICROSOFT_REWRITE(QLinearWhere, "Chooses between quantised tensors.", where)
FERRULE_MICROSOFT_REWRITE(QLinearConcat, "Joins quantised tensors.", concat)
FERRULE_MICROSOFT_REWRITE(QGemm, "Gemm of quantised matrices, into a quantised or a float32 one.",
                          gemm)
FERRULE_MICROSOFT_REWRITE(MatMulIntegerToFloat,
                          "Multiplies quantised matrices into float32, and adds a bias.",
                          mat_mul_integer_to_float)
FERRULE_MICROSOFT_REWRITE(DynamicQuantizeMatMul,
                          "Quantises its input, and multiplies it by quantised weights.",
                          dynamic_quantize_mat_mul)
FERRULE_MICROSOFT_REWRITE(DynamicQuantizeLSTM,
                          "An LSTM with quantised weights. They become float32 at load, and its "
                          "states are not quantised.",
                          dynamic_quantize_lstm)

}  // namespace ferrule::onnx
