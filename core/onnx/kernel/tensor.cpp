#include "kernel/tensor.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernel/arena.h"

namespace ferrule::onnx {
namespace {

template <class Result>
Result element(const Tensor& tensor, int64_t index) {
  Result result{};
  dispatch<Both<Integers, Types<bool>>>(
      tensor.dtype(), [&]<class T>() { result = static_cast<Result>(+tensor.data<T>()[index]); });
  return result;
}

bool is_real(DType dtype) {
  return dtype == DType::float32 || dtype == DType::float64 || dtype == DType::float16 ||
         dtype == DType::bfloat16;
}

void require_one(const Tensor& tensor) {
  require(tensor.size() == 1, "expected a single value, got shape ", tensor.shape());
}

const char* describe(Value::Kind kind) {
  constexpr const char* kNames[] = {"nothing", "a tensor", "a sequence", "a map"};
  return kNames[static_cast<int>(kind)];
}

}  // namespace

Tensor::Tensor(DType dtype, const Dims& shape) : Tensor(allocate_on_heap(dtype, shape)) {}

Tensor::Tensor(DType dtype, const Dims& shape, void* data, Storage* storage)
    : data_(data), storage_(storage), size_(shape.product()), dtype_(dtype), shape_(shape) {}

Tensor::Tensor(const Tensor& other)
    : data_(other.data_),
      storage_(other.storage_),
      size_(other.size_),
      dtype_(other.dtype_),
      shape_(other.shape_) {
  if (storage_ != nullptr) storage_->references.fetch_add(1, std::memory_order_relaxed);
}

Tensor::Tensor(Tensor&& other) noexcept { *this = std::move(other); }

Tensor& Tensor::operator=(const Tensor& other) {
  if (this != &other) *this = Tensor(other);
  return *this;
}

Tensor& Tensor::operator=(Tensor&& other) noexcept {
  if (this == &other) return *this;
  if (storage_ != nullptr) storage_->release();
  data_ = std::exchange(other.data_, nullptr);
  storage_ = std::exchange(other.storage_, nullptr);
  size_ = std::exchange(other.size_, 0);
  dtype_ = std::exchange(other.dtype_, DType::undefined);
  shape_ = other.shape_;
  return *this;
}

Tensor::~Tensor() {
  if (storage_ != nullptr) storage_->release();
}

void Tensor::reset() {
  if (storage_ != nullptr) std::exchange(storage_, nullptr)->release();
  data_ = nullptr;
  size_ = 0;
  dtype_ = DType::undefined;
}

void Tensor::wrong_dtype(DType expected) const {
  raise("type", {"expected a tensor of ", expected, ", got ", dtype_});
}

int64_t Tensor::to_int() const {
  require_one(*this);
  if (!is_real(dtype_)) return element<int64_t>(*this, 0);
  const double value = to_double();
  require(value >= -0x1p63 && value < 0x1p63, value, " is out of range for an integer");
  return static_cast<int64_t>(value);
}

double Tensor::to_double() const {
  require_one(*this);
  switch (dtype_) {
    case DType::float32:
      return *data<float>();
    case DType::float64:
      return *data<double>();
    case DType::float16:
      return to_float(*data<Float16>());
    case DType::bfloat16:
      return to_float(*data<BFloat16>());
    default:
      return element<double>(*this, 0);
  }
}

Dims Tensor::to_dims() const {
  if (dtype_ == DType::int64 && size_ <= 64) return {data<int64_t>(), data<int64_t>() + size_};
  Dims result(size_);
  for (int64_t i = 0; i < size_; ++i) result[i] = element<int64_t>(*this, i);
  return result;
}

Tensor Tensor::reshaped(const Dims& shape) const {
  require(shape.product() == size_, "cannot reshape ", shape_, " to ", shape);
  return part(0, shape);
}

Tensor Tensor::part(int64_t first, const Dims& shape) const {
  checked_byte_count(dtype_, shape);
  const int64_t count = shape.product();
  require(first >= 0 && first <= size_ && count <= size_ - first, "shape ", shape, " at ", first,
          " lies outside ", shape_);
  Tensor result(*this);
  result.data_ = static_cast<char*>(data_) + first * size_of(dtype_);
  result.size_ = count;
  result.shape_ = shape;
  return result;
}

void Tensor::zero() {
  if (dtype_ == DType::string) {
    std::fill_n(data<std::string>(), size_, std::string());
  } else if (size_ > 0) {
    std::memset(data_, 0, byte_count());
  }
}

void Tensor::copy_from(int64_t first, const Tensor& source, int64_t source_first, int64_t count) {
  if (source.dtype_ != dtype_) source.wrong_dtype(dtype_);
  require(count >= 0 && first >= 0 && source_first >= 0 && count <= size_ - first &&
              count <= source.size_ - source_first,
          "cannot copy ", count, " elements from shape ", source.shape_, " to ", shape_);
  const size_t item = size_of(dtype_);
  if (dtype_ == DType::string) {
    std::copy_n(source.data<std::string>() + source_first, count, data<std::string>() + first);
  } else if (count > 0) {
    std::memmove(static_cast<char*>(data_) + first * item,
                 static_cast<const char*>(source.data_) + source_first * item, count * item);
  }
}

// Out of line, since every operator would otherwise have a copy of them.
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

Value Value::sequence(std::vector<Tensor> items) {
  Value result;
  result.kind_ = Kind::sequence;
  result.items_ = std::make_shared<const std::vector<Tensor>>(std::move(items));
  return result;
}

Value Value::map(Tensor keys, Tensor values) {
  require((values.rank() == 1 || values.rank() == 2) && values.shape().back() == keys.size(),
          "there are ", keys.size(), " keys for values of shape ", values.shape());
  Value result(std::move(values));
  result.kind_ = Kind::map;
  result.keys_ = std::move(keys);
  return result;
}

const std::vector<Tensor>& Value::items() const {
  if (kind_ != Kind::sequence) wrong_kind(Kind::sequence);
  return *items_;
}

const Tensor& Value::keys() const {
  if (kind_ != Kind::map) wrong_kind(Kind::map);
  return keys_;
}

const Tensor& Value::values() const {
  if (kind_ != Kind::map) wrong_kind(Kind::map);
  return tensor_;
}

void Value::reset() {
  tensor_.reset();
  if (std::exchange(kind_, Kind::none) == Kind::tensor) return;
  keys_.reset();
  items_.reset();
}

void Value::wrong_kind(Kind expected) const {
  raise("type", {"expected ", describe(expected), ", got ", describe(kind_)});
}

}  // namespace ferrule::onnx
