// The kernels of quantised networks. The passes put them in place of the nodes that ONNX Runtime's
// quantiser writes, and the standard operators are cases of them.
#pragma once

#include "ops/nn/fused.h"
#include "ops/quantized/integer_product.h"

namespace ferrule::onnx {

/**
 * The positions of a product's operands among a node's inputs, or -1. The result is
 * `((x - x_zero) * (w - w_zero) + shift) * x_scale * w_scale + bias`. Without `w_scale` that is
 * int32; with `y_scale` it is quantised. Those of `w` may have a value for each column.
 */
struct Operands {
  int x = 0, w = 1, x_zero, w_zero;
  int x_scale = -1, w_scale = -1, y_scale = -1, y_zero = -1, shift = -1, bias = -1;
};

/** Those of QuantizedMatMul and QuantizedConv, which also have kAddendInput and an activation. */
inline constexpr Operands kFused{.x_zero = 4,
                                 .w_zero = 5,
                                 .x_scale = 6,
                                 .w_scale = 7,
                                 .y_scale = 8,
                                 .y_zero = 9,
                                 .shift = 10,
                                 .bias = kBiasInput};
/** Those of MatMulInteger and ConvInteger. */
inline constexpr Operands kInteger{.x_zero = 2, .w_zero = 3};
/** Those of QLinearMatMul and QLinearConv. */
inline constexpr Operands kLinear{.w = 3,
                                  .x_zero = 2,
                                  .w_zero = 5,
                                  .x_scale = 1,
                                  .w_scale = 4,
                                  .y_scale = 6,
                                  .y_zero = 7,
                                  .shift = 8};

/** The coding of bytes of `dtype`, from two inputs that each have one value or are omitted. */
Coding coding_of(const Context& context, DType dtype, int scale, int zero);

/** Output 0 of a product, in the form that its operands ask for. */
class ProductOutput {
 public:
  /** Without `by_product`, the kernel writes elsewhere first, and then moves the results here. */
  ProductOutput(Context& context, const Operands& at, const Dims& shape, int64_t columns,
                const Activation& activation, bool by_product);

  /** Applies whatever the product could not. */
  void finish();

  Destination destination;

 private:
  std::optional<FusedOutput> real_;
  Tensor shift_;
};

/** A product with a constant matrix, transposed if `transB`. */
std::unique_ptr<Kernel> make_quantized_mat_mul(Node& node);
/** A convolution, in the layouts of its Fusion. */
std::unique_ptr<Kernel> make_integer_conv(Node& node, const Operands& at);
std::unique_ptr<Kernel> make_quantized_conv(Node& node);
/**
 * The sum of two tensors of codes, within an activation's bounds. The inputs are each operand with
 * its scale and zero point, and then the result's two.
 */
std::unique_ptr<Kernel> make_quantized_add(Node& node);

}  // namespace ferrule::onnx
