// Tensors, and the other values that flow through a graph.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "base/dtype.h"

namespace ferrule::onnx {

struct Storage;

/**
 * Dense, row-major elements. Copies share them. They are aligned for their type, and to 64 bytes
 * only if the plug-in allocated them; nothing may be read past their end.
 */
class Tensor {
 public:
  Tensor() = default;
  /** Allocates on the heap, for use at load. Only strings are initialised. */
  Tensor(DType dtype, const Dims& shape);
  /** Takes over one reference to `storage`, which is null if the elements are borrowed. */
  Tensor(DType dtype, const Dims& shape, void* data, Storage* storage);
  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor();

  /** A heap copy of `items`, of rank 1. */
  template <class T>
  static Tensor of(const std::vector<T>& items) {
    Tensor result(dtype_of<T>, {static_cast<int64_t>(items.size())});
    std::copy(items.begin(), items.end(), result.data<T>());
    return result;
  }

  DType dtype() const { return dtype_; }
  const Dims& shape() const { return shape_; }
  int rank() const { return shape_.size(); }
  /** The extent of an axis, which may be negative. A bad axis is an error. */
  int64_t dim(int axis) const { return shape_[normalize_axis(axis, rank())]; }
  /** The number of elements. */
  int64_t size() const { return size_; }
  size_t byte_count() const { return static_cast<size_t>(size_) * size_of(dtype_); }

  /** The elements. A `T` that is neither this dtype's nor Opaque is an error. */
  template <class T>
  const T* data() const {
    if (dtype_of<T> != DType::undefined && dtype_of<T> != dtype_) wrong_dtype(dtype_of<T>);
    return static_cast<const T*>(data_);
  }
  template <class T>
  T* data() {
    return const_cast<T*>(static_cast<const Tensor*>(this)->data<T>());
  }
  const void* raw() const { return data_; }
  void* raw() { return data_; }

  /** The only element, of any real or boolean dtype, converted. Any other size is an error. */
  int64_t to_int() const;
  double to_double() const;
  /** All elements of an integer tensor. */
  Dims to_dims() const;

  /** The same elements under another shape, which must have as many. */
  Tensor reshaped(const Dims& shape) const;
  /** The elements from position `first` on, shared, under a shape that must fit. */
  Tensor part(int64_t first, const Dims& shape) const;
  /** Sets every element to zero, false or the empty string. */
  void zero();
  /** Copies `count` elements of the same dtype, strings too. Both ranges are checked. */
  void copy_from(int64_t first, const Tensor& source, int64_t source_first, int64_t count);
  void copy_from(const Tensor& source) { copy_from(0, source, 0, source.size()); }

  Storage* storage() const { return storage_; }
  /** Lets go of the elements. */
  void reset();

 private:
  [[noreturn]] void wrong_dtype(DType expected) const;

  void* data_ = nullptr;
  Storage* storage_ = nullptr;
  int64_t size_ = 0;
  DType dtype_ = DType::undefined;
  Dims shape_;
};

/** What an edge carries. An optional is `none` or else its content. */
class Value {
 public:
  enum class Kind : uint8_t { none, tensor, sequence, map };

  Value() = default;
  Value(Tensor tensor) : kind_(Kind::tensor), tensor_(std::move(tensor)) {}
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  static Value sequence(std::vector<Tensor> items);
  /** One map if `values` is [keys]; a sequence of maps with the same keys if it is [n, keys]. */
  static Value map(Tensor keys, Tensor values);

  Kind kind() const { return kind_; }
  /** Each accessor is an error for another kind. */
  const Tensor& tensor() const {
    if (kind_ != Kind::tensor) wrong_kind(Kind::tensor);
    return tensor_;
  }
  const std::vector<Tensor>& items() const;
  const Tensor& keys() const;
  const Tensor& values() const;

  /** Makes this `none`. */
  void reset();

 private:
  friend class Context;
  [[noreturn]] void wrong_kind(Kind expected) const;

  Kind kind_ = Kind::none;
  Tensor tensor_;  // Also a map's values.
  Tensor keys_;
  std::shared_ptr<const std::vector<Tensor>> items_;
};

}  // namespace ferrule::onnx
