#include "base/dims.h"

#include <algorithm>

#include "base/error.h"

namespace ferrule::onnx {

Dims::Dims(const int64_t* first, const int64_t* last) {
  const int64_t count = std::max<int64_t>(last - first, 0);
  if (count > kInline) resize(count);
  size_ = static_cast<int>(count);
  std::copy_n(first, count, data_);
}

Dims& Dims::operator=(const Dims& other) {
  if (this == &other) return *this;
  if (other.size_ > capacity_) resize(other.size_);
  size_ = other.size_;
  std::copy_n(other.data_, size_, data_);
  return *this;
}

Dims::~Dims() {
  if (data_ != inline_) delete[] data_;
}

void Dims::resize(int64_t count, int64_t value) {
  constexpr int64_t kMost = 1 << 24;
  require(count >= 0 && count <= kMost, "a list of ", count, " extents or axes is out of range");
  if (count > capacity_) {
    const int capacity = std::max(static_cast<int>(count), 2 * capacity_);
    auto* grown = new int64_t[capacity];
    std::copy_n(data_, size_, grown);
    if (data_ != inline_) delete[] data_;
    data_ = grown;
    capacity_ = capacity;
  }
  for (int i = size_; i < count; ++i) data_[i] = value;
  size_ = static_cast<int>(count);
}

void Dims::append(const Dims& other) {
  for (int i = 0, count = other.size(); i < count; ++i) push_back(other[i]);
}

void Dims::insert(int index, int64_t value) {
  push_back(0);
  std::copy_backward(begin() + index, end() - 1, end());
  data_[index] = value;
}

void Dims::erase(int index) {
  std::copy(begin() + index + 1, end(), begin() + index);
  --size_;
}

int64_t Dims::product(int first, int last) const {
  int64_t result = 1;
  for (int i = first; i < last; ++i) result = checked_multiply(result, data_[i]);
  return result;
}

Dims Dims::strides() const {
  Dims result(size_, 1);
  for (int i = size_ - 1; i > 0; --i) result[i - 1] = checked_multiply(result[i], data_[i]);
  return result;
}

bool Dims::operator==(const Dims& other) const {
  return std::equal(begin(), end(), other.begin(), other.end());
}

int normalize_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) fail_index("axis ", axis, " is out of range for rank ", rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims broadcast_shapes(const Dims& a, const Dims& b) {
  const Dims& shorter = a.size() < b.size() ? a : b;
  Dims result = a.size() < b.size() ? b : a;
  int64_t* extent = result.end() - shorter.size();
  for (const int64_t other : shorter) {
    require(other == *extent || other == 1 || *extent == 1, "shapes ", a, " and ", b,
            " do not broadcast");
    if (other != 1) *extent = other;
    ++extent;
  }
  return result;
}

int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail("a size overflows: ", a, " + ", b);
  return sum;
}

int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail("a size overflows: ", a, " * ", b);
  return product;
}

}  // namespace ferrule::onnx
