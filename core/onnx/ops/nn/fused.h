// The kernels that passes put in place of several float32 nodes, or of one in another layout.
#pragma once

#include "kernel/kernel.h"
#include "simd/gemm.h"

namespace ferrule::onnx {

/** The payload of a node that a pass made. Each kernel reads the parts that apply to it. */
struct Fusion {
  /** Applied last. */
  Activation activation;
  /** A factor for each output channel's weights, or empty. */
  std::vector<float> scale;
  /** Whether the channel axis comes last, rather than second. */
  bool input_channels_last = false;
  bool output_channels_last = false;
};

/** A node's Fusion, which it gains if it has none. */
Fusion& fusion_of(Node& node);

/** The inputs that FusedConv and FusedMatMul have after the data and the weights. */
inline constexpr int kBiasInput = 2;
inline constexpr int kAddendInput = 3;

/**
 * Output 0 of a fused kernel: activation(result + addend). Where it can, it leaves the addend and
 * the activation to the matrix product; finish() applies whatever that did not.
 */
class FusedOutput {
 public:
  /** Without `by_product`, the kernel applies only the bounds of activation(), and no addend. */
  FusedOutput(Context& context, const Dims& shape, const Activation& activation, bool by_product);

  bool empty() const { return result_.size() == 0; }
  float* data() { return result_.data<float>(); }
  /** The addend from an element on, or null. */
  const float* addend(int64_t first) const;
  Activation activation() const { return deferred_ ? Activation{} : activation_; }
  void finish();

 private:
  Context& context_;
  Activation activation_;
  const Tensor* addend_;
  bool deferred_;
  Tensor result_;
};

/** Conv, with an addend. */
std::unique_ptr<Kernel> make_float_conv(Node& node);
/** The same by Winograd's method, for a FusedConv node that suits_winograd. */
std::unique_ptr<Kernel> make_winograd_conv(Node& node);
bool suits_winograd(Node& node);
/** A product with a constant matrix (transposed if `transB`), with a bias and an addend. */
std::unique_ptr<Kernel> make_dense(Node& node);
/** The columns that input 0 names, of the matrix that make_dense would pack from input 1. */
std::unique_ptr<Kernel> make_tied_embedding(Node& node);
/** Whether make_dense can do the work of a MatMul or Gemm node. */
bool is_dense(const Node& node);
/** Whether a tensor is float32, with `count` values that all lie along its last axis. */
bool is_row(const Tensor* tensor, int64_t count);
/** The activation alone. */
std::unique_ptr<Kernel> make_activation(Node& node);
/** LayerNormalization and RMSNormalization, for which even the scale is optional. */
std::unique_ptr<Kernel> make_layer_norm(Node& node);
std::unique_ptr<Kernel> make_rms_norm(Node& node);
/**
 * softmax(scale * q * k + mask) * v, of rank 4. `q_perm`, `k_perm`, `v_perm` and `y_perm` are the
 * transpositions of the inputs and of the result; q's and the result's keep the last axis.
 */
std::unique_ptr<Kernel> make_fused_attention(Node& node);

/** Moves the last axis to the second place. */
std::unique_ptr<Kernel> make_channels_first(Node& node);
/** x * scale + shift, both along the last axis, and the activation. */
std::unique_ptr<Kernel> make_channels_last_affine(Node& node);
/** Reshape to `split`, a swap of axes 1 and 2, and Reshape to `joined`, all channels-last. */
std::unique_ptr<Kernel> make_channels_last_shuffle(Node& node);
/** Pooling over one or two axes. Without a `kernel_shape` it is global. */
std::unique_ptr<Kernel> make_channels_last_max_pool(Node& node);
std::unique_ptr<Kernel> make_channels_last_average_pool(Node& node);

}  // namespace ferrule::onnx
