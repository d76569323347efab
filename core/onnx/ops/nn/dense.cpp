// A float32 product with a constant matrix, packed at load.
#include "ops/common/movement.h"
#include "ops/nn/fused.h"
#include "ops/nn/matrix.h"

namespace ferrule::onnx {
namespace {

/** Input 1 of a node, transposed if `transB`. */
PackedWeights weights_of(Node& node) {
  const Tensor& b = *node.constant(1);
  const float* values = b.data<float>();
  node.release_input(1);
  return node.get_bool("transB", false)
             ? PackedWeights(b, {values, 1, b.dim(1)}, b.dim(1), b.dim(0))
             : PackedWeights(b, {values, b.dim(1)}, b.dim(0), b.dim(1));
}

class Dense final : public Kernel {
 public:
  explicit Dense(Node& node)
      : weights_(weights_of(node)), activation_(fusion_of(node).activation) {}

  void run(Context& context) const override {
    const Tensor& a = context.input(0);
    const Tensor* bias = context.optional_input(kBiasInput);
    const PackedMatrix& b = weights_.matrix();
    require(a.rank() > 0 && a.shape().back() == b.depth, "shapes ", a.shape(), " and [", b.depth,
            ", ", b.columns, "] cannot be multiplied");
    Dims shape = a.shape();
    shape.back() = b.columns;
    while (bias != nullptr && shape.size() < bias->rank()) shape.insert(0, 1);

    FusedOutput y(context, shape, activation_, true);
    multiply({.a = {a.data<float>(), shape.product(0, shape.size() - 1), b.depth},
              .b = b,
              .c = y.data(),
              .c_stride = b.columns,
              .bias = bias != nullptr ? bias->data<float>() : nullptr,
              .addend = y.addend(0),
              .activation = y.activation()},
             context.threads());
    y.finish();
  }

 private:
  PackedWeights weights_;
  Activation activation_;
};

class TiedEmbedding final : public Kernel {
 public:
  explicit TiedEmbedding(Node& node) : weights_(weights_of(node)) {}

  void run(Context& context) const override {
    const Tensor& indices = context.input(0);
    const PackedMatrix& table = weights_.matrix();
    Dims shape = indices.shape();
    shape.push_back(table.depth);
    float* y = context.output(0, DType::float32, shape).data<float>();
    dispatch<Indices>(indices.dtype(), [&]<class T>() {
      const T* given = indices.data<T>();
      const double cost = 2 * static_cast<double>(table.depth);
      context.parallel_for(indices.size(), cost, [&](int64_t first, int64_t last) {
        for (int64_t i = first; i < last; ++i) {
          copy_column(table, normalize_index(given[i], table.columns), y + i * table.depth);
        }
      });
    });
  }

 private:
  PackedWeights weights_;
};

}  // namespace

bool is_dense(const Node& node) {
  const Tensor* b = node.constant(1);
  if (b == nullptr || b->dtype() != DType::float32 || b->rank() != 2 || b->size() == 0) {
    return false;
  }
  if (node.get_bool("transA", false) || node.get_float("alpha", 1) != 1) return false;
  if (node.input(kBiasInput) == nullptr) return true;
  const int64_t columns = b->dim(node.get_bool("transB", false) ? 0 : 1);
  return node.get_float("beta", 1) == 1 && is_row(node.constant(kBiasInput), columns);
}

bool is_row(const Tensor* tensor, int64_t count) {
  return tensor != nullptr && tensor->dtype() == DType::float32 && tensor->rank() > 0 &&
         tensor->size() == count && tensor->shape().back() == count;
}

std::unique_ptr<Kernel> make_dense(Node& node) { return make<Dense>(node); }
std::unique_ptr<Kernel> make_tied_embedding(Node& node) { return make<TiedEmbedding>(node); }

}  // namespace ferrule::onnx
