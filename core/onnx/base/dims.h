// Shapes and other short lists of integers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

namespace ferrule::onnx {

using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::size_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

/** A shape, strides, axes or pads: a vector that needs no heap for up to ten integers. */
class Dims {
 public:
  Dims() = default;
  explicit Dims(int64_t count, int64_t value = 0) { resize(count, value); }
  Dims(std::initializer_list<int64_t> items) : Dims(items.begin(), items.end()) {}
  Dims(const int64_t* first, const int64_t* last);
  Dims(const Dims& other) : Dims(other.begin(), other.end()) {}
  Dims& operator=(const Dims& other);
  ~Dims();

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t* begin() { return data_; }
  int64_t* end() { return data_ + size_; }
  const int64_t* begin() const { return data_; }
  const int64_t* end() const { return data_ + size_; }
  int64_t& operator[](int64_t index) { return data_[index]; }
  int64_t operator[](int64_t index) const { return data_[index]; }
  int64_t& back() { return data_[size_ - 1]; }
  int64_t back() const { return data_[size_ - 1]; }

  void resize(int64_t count, int64_t value = 0);
  void push_back(int64_t value) { resize(size_ + 1, value); }
  void append(const Dims& other);
  void insert(int index, int64_t value);
  void erase(int index);

  /** The items from `first` up to `last`. */
  Dims slice(int first, int last) const { return {data_ + first, data_ + last}; }
  /** The product of the items from `first` up to `last`. Overflow is an error. */
  int64_t product(int first, int last) const;
  int64_t product() const { return product(0, size_); }
  /** The row-major strides of this shape, in elements. */
  Dims strides() const;

  bool operator==(const Dims& other) const;

 private:
  static constexpr int kInline = 10;
  int64_t* data_ = inline_;
  int size_ = 0;
  int capacity_ = kInline;
  int64_t inline_[kInline];
};

/** `axis` in [0, rank), counting a negative one from the end. Any other is an error. */
int normalize_axis(int64_t axis, int rank);

/** The shape that both broadcast to by NumPy's rules, or an error. */
Dims broadcast_shapes(const Dims& a, const Dims& b);

/** Arithmetic on numbers that come from a model, for which overflow is an error. */
int64_t checked_add(int64_t a, int64_t b);
int64_t checked_multiply(int64_t a, int64_t b);

}  // namespace ferrule::onnx
