// Decodes TensorProto, SparseTensorProto and the values of AttributeProto.
#pragma once

#include "kernel/tensor.h"
#include "loader/source.h"

namespace ferrule::onnx {

/** What one pass over an AttributeProto finds. Its lists may have millions of fields. */
struct AttributeSummary {
  std::string_view message;
  std::string_view name;
  /** The attribute of the enclosing function that it stands for, if any. */
  std::string_view reference;
  /** The field that holds its value. */
  uint32_t field = 0;
  /** The count of its numbers or strings. */
  int64_t count = 0;
};

AttributeSummary summarize_attribute(std::string_view message);

/** Decodes tensors, and keeps all that a load allocates in proportion to the size of its files. */
class TensorReader {
 public:
  explicit TensorReader(Source& source) : source_(source) {}

  Tensor tensor(std::string_view message);
  /** Gives the dense form. */
  Tensor sparse_tensor(std::string_view message);
  /** An attribute's number, string, list or tensor; an undefined tensor for any other kind. */
  Tensor attribute(const AttributeSummary& summary);

  /** A field that holds one message, which lasts as long as this reader. */
  std::string_view merged(std::string_view message, uint32_t number);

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
  Merger merger_;
  size_t spent_ = 0;
  uint32_t dtypes_ = 0;
};

}  // namespace ferrule::onnx
