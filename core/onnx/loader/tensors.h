// Decodes TensorProto, SparseTensorProto and the values of AttributeProto.
#pragma once

#include "kernel/tensor.h"
#include "loader/source.h"

namespace ferrule::onnx {

/** Decodes tensors, and keeps all that a load allocates in proportion to the size of its files. */
class TensorReader {
 public:
  explicit TensorReader(Source& source) : source_(source) {}

  Tensor tensor(std::string_view message);
  /** Gives the dense form. */
  Tensor sparse_tensor(std::string_view message);
  /** An attribute's number, string, list or tensor; an undefined tensor for any other kind. */
  Tensor attribute(std::string_view message);

  /** Counts memory or work. Past the limit, the model is taken to be damaged. */
  void charge(size_t bytes);
  /** A bit for each dtype that has been read. */
  uint32_t dtypes() const { return dtypes_; }

 private:
  Tensor allocate(DType dtype, const Dims& shape);
  Tensor from_raw(std::string_view raw, DType dtype, const Dims& shape);
  Tensor from_fields(std::string_view message, uint32_t number, DType dtype, const Dims& shape);
  std::string_view external_bytes(std::string_view message, size_t size);

  Source& source_;
  size_t spent_ = 0;
  uint32_t dtypes_ = 0;
};

}  // namespace ferrule::onnx
