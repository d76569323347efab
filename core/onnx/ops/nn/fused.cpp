#include "ops/nn/fused.h"

#include "ops/nn/broadcast.h"

namespace ferrule::onnx {
namespace {

/** y = activation(x + addend), in blocks that stay in the cache between the steps. */
void activate(const Context& context, const float* x, const float* addend, Tensor& output,
              const Activation& activation) {
  constexpr int64_t kBlock = 2048;
  float* y = output.data<float>();
  const int64_t size = output.size();
  const bool clamps = activation.low != Activation{}.low || activation.high != Activation{}.high;
  const int64_t blocks = (size + kBlock - 1) / kBlock;
  context.parallel_for(blocks, kBlock / 2.0, [&](int64_t first, int64_t last) {
    for (int64_t start = first * kBlock; start < std::min(size, last * kBlock); start += kBlock) {
      const int64_t count = std::min(kBlock, size - start);
      const float* from = x + start;
      if (addend != nullptr || clamps || activation.map == nullptr) {
        simd::row().affine(from, y + start, count, nullptr,
                           addend != nullptr ? addend + start : nullptr, activation.low,
                           activation.high);
        from = y + start;
      }
      if (activation.map != nullptr) activation.map(from, y + start, count);
    }
  });
}

class Activate final : public Kernel {
 public:
  explicit Activate(Node& node) : activation_(fusion_of(node).activation) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const float* values = x.data<float>();
    activate(context, values, nullptr, context.output_reusing(0, 0, DType::float32, x.shape()),
             activation_);
  }

 private:
  Activation activation_;
};

}  // namespace

Fusion& fusion_of(Node& node) {
  if (!node.payload) node.payload = std::make_shared<Fusion>();
  return *static_cast<Fusion*>(node.payload.get());
}

FusedOutput::FusedOutput(Context& context, const Dims& shape, const Activation& activation,
                         bool by_product)
    : context_(context),
      activation_(activation),
      addend_(context.optional_input(kAddendInput)),
      deferred_(addend_ != nullptr ? !by_product || addend_->shape() != shape
                                   : !by_product && activation.map != nullptr) {
  if (deferred_) {
    result_ = context.temporary(DType::float32, shape);
  } else if (addend_ != nullptr && addend_->raw() != context.input(0).raw()) {
    result_ = context.output_reusing(0, kAddendInput, DType::float32, shape);
  } else {
    result_ = context.output(0, DType::float32, shape);
  }
}

const float* FusedOutput::addend(int64_t first) const {
  return addend_ == nullptr || deferred_ ? nullptr : addend_->data<float>() + first;
}

void FusedOutput::finish() {
  if (!deferred_) return;
  Tensor addend;
  if (addend_ != nullptr) {
    const Dims shape = broadcast_shapes(result_.shape(), addend_->shape());
    result_ = expanded(context_, result_, shape);
    addend = expanded(context_, *addend_, shape);
  }
  activate(context_, data(), addend_ != nullptr ? addend.data<float>() : nullptr, result_,
           activation_);
  context_.set_output(0, result_);
}

std::unique_ptr<Kernel> make_activation(Node& node) { return make<Activate>(node); }

}  // namespace ferrule::onnx
