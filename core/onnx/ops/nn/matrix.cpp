#include "ops/nn/matrix.h"

#include "kernel/packing.h"
#include "ops/nn/broadcast.h"

namespace ferrule::onnx {

Multiplier<float>::Multiplier(Context& context, int64_t rows, int64_t depth, int64_t columns)
    : context_(context),
      most_rows_(rows),
      rows_(rows),
      depth_(depth),
      columns_(columns),
      packed_(context.scratch<float>(packed_size(depth, columns))) {}

void Multiplier<float>::operator()(Matrix<float> a, Matrix<float> b, float* c) {
  if (a.column_stride != 1) {
    if (transposed_ == nullptr) transposed_ = context_.scratch<float>(most_rows_ * depth_);
    simd::gemm().transpose(a.data, a.column_stride, transposed_, depth_, depth_, rows_);
    a = {transposed_, depth_};
  }
  multiply({.a = {a.data, rows_, a.row_stride},
            .b = pack_matrix(b.data, depth_, columns_, b.row_stride, b.column_stride, packed_),
            .c = c,
            .c_stride = columns_},
           context_.threads());
}

PackedWeights::PackedWeights(Matrix<float> b, int64_t depth, int64_t columns)
    : memory_(DType::float32, {packed_size(depth, columns)}),
      matrix_(pack_matrix(b.data, depth, columns, b.row_stride, b.column_stride,
                          memory_.data<float>())) {}

PackedWeights::PackedWeights(const Tensor& constant, Matrix<float> b, int64_t depth,
                             int64_t columns) {
  const Dims part{b.data - constant.data<float>(), b.row_stride, b.column_stride, depth, columns};
  memory_ = packed_once(constant, text("matrix", part),
                        [&] { return PackedWeights(b, depth, columns).memory_; });
  matrix_ = {memory_.data<float>(), depth, columns};
}

MatMulShape::MatMulShape(const Dims& a, const Dims& b) {
  require(!a.empty() && !b.empty() && a.back() == b[std::max(b.size() - 2, 0)], "shapes ", a,
          " and ", b, " cannot be multiplied");
  rows = a.size() > 1 ? a[a.size() - 2] : 1;
  depth = a.back();
  columns = b.size() > 1 ? b.back() : 1;
  const Dims a_batch = a.slice(0, std::max(a.size() - 2, 0));
  const Dims b_batch = b.slice(0, std::max(b.size() - 2, 0));
  batch = broadcast_shapes(a_batch, b_batch);
  a_strides = strides_as(a_batch, batch);
  b_strides = strides_as(b_batch, batch);
  count = batch.product();
  result = batch;
  if (a.size() > 1) result.push_back(rows);
  if (b.size() > 1) result.push_back(columns);
}

int64_t MatMulShape::a_offset(int64_t product) const {
  return offset_of(product, batch, a_strides) * rows * depth;
}

int64_t MatMulShape::b_offset(int64_t product) const {
  return offset_of(product, batch, b_strides) * depth * columns;
}

}  // namespace ferrule::onnx
