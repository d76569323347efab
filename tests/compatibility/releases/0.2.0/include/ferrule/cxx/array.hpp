// Owned arrays. Include <ferrule/ferrule.hpp> rather than this file.
#pragma once

#include <initializer_list>
#include <vector>

#include "value.hpp"
#include "view.hpp"

namespace ferrule {
namespace detail {

/// A borrowed list of extents, indices or axes, for use as a parameter: `{2, 3}` or a vector.
template <typename T>
class ListOf {
 public:
  ListOf(std::initializer_list<T> items) noexcept : ListOf(items.begin(), items.size()) {}
  ListOf(const std::vector<T>& items) noexcept : ListOf(items.data(), items.size()) {}

  /// The first item.
  const T* data() const noexcept { return data_; }
  /// The number of items. Too many for any array count as one too many.
  std::int32_t size() const noexcept { return size_; }

 private:
  ListOf(const T* data, std::size_t size) noexcept
      : data_(data),
        size_(size > FERRULE_MAX_RANK ? FERRULE_MAX_RANK + 1 : static_cast<std::int32_t>(size)) {}

  const T* data_;
  std::int32_t size_;
};

}  // namespace detail

template <typename T, int Rank>
class Array;

/// Owns memory of any dtype, rank and device. Copies of it and its views share that memory, and
/// keep it alive. Every operation throws Error on bad input.
class NDArray {
 public:
  /// Extents or indices as a parameter: `{2, 3}` or a vector.
  using Indices = detail::ListOf<std::int64_t>;
  /// Axes as a parameter, likewise.
  using Axes = detail::ListOf<std::int32_t>;

  /// No array. It can only be assigned to.
  NDArray() = default;
  /// Takes a value whose tag is FERRULE_ARRAY.
  explicit NDArray(Value array) noexcept : value_(std::move(array)) {}

  /// A new contiguous CPU array, whose elements the caller must write.
  static NDArray empty(Indices shape, DLDataType dtype) {
    return make(ferrule_array_create, dtype, shape.size(), shape.data(),
                FERRULE_ARRAY_UNINITIALIZED);
  }
  /// A new contiguous CPU array of zeros.
  static NDArray zeros(Indices shape, DLDataType dtype) {
    return make(ferrule_array_create, dtype, shape.size(), shape.data(), 0U);
  }
  /// Shares existing memory, on any device. `owner` is destroyed when nothing uses it any more.
  /// `flags` and `stream` are as for ferrule_array_wrap.
  template <typename Owner>
  static NDArray wrap(const DLTensor& tensor, Owner owner, std::uint32_t flags = 0,
                      void* stream = nullptr) {
    return make(ferrule_array_wrap, &tensor, flags, stream, new Owner(std::move(owner)),
                detail::destroy<Owner>);
  }
  /// Takes over a DLPack tensor.
  static NDArray from_dlpack(DLManagedTensorVersioned* tensor) {
    return make(ferrule_array_from_dlpack, tensor);
  }
  /// Reads a .npy file, or maps it read-only.
  static NDArray load(const std::string& path, bool mapped = false) {
    return make(ferrule_array_load, detail::c_text(path), mapped ? FERRULE_LOAD_MAPPED : 0);
  }

  /// The layout, for as long as this array lives.
  const DLTensor& tensor() const { return *info().tensor; }
  /// The type of the elements.
  DLDataType dtype() const { return tensor().dtype; }
  /// Where the memory is.
  DLDevice device() const { return tensor().device; }
  /// The number of axes.
  int rank() const { return tensor().ndim; }
  /// The extent of an axis.
  std::int64_t shape(int axis) const {
    if (axis < 0 || axis >= rank()) detail::raise(FERRULE_KIND_INDEX, {"no such axis"});
    return tensor().shape[axis];
  }
  /// The number of elements.
  std::int64_t size() const {
    const DLTensor& layout = tensor();
    std::int64_t count = 1;
    for (int axis = 0; axis < layout.ndim; ++axis) count *= layout.shape[axis];
    return count;
  }
  /// Whether the elements must not be written.
  bool is_read_only() const { return (info().flags & FERRULE_ARRAY_READ_ONLY) != 0; }
  /// Whether the elements are dense and in row-major order.
  bool is_contiguous() const { return (info().flags & FERRULE_ARRAY_CONTIGUOUS) != 0; }
  /// The device stream that the caller works on, or null.
  void* stream() const { return info().stream; }

  /// The same memory with a static type. It must be on the CPU, and writable unless T is const.
  template <typename T, int Rank>
  Array<T, Rank> as() const {
    return value_.as<Array<T, Rank>>();
  }

  /// A view of `start:stop:step` along an axis, by Python's rules.
  NDArray slice(int axis, std::int64_t start, std::int64_t stop, std::int64_t step = 1) const {
    return make(ferrule_array_slice, handle(), axis, start, stop, step);
  }
  /// A view with an axis reversed.
  NDArray flip(int axis) const { return slice(axis, INT64_MAX, INT64_MIN, -1); }
  /// A view of one position along an axis, without that axis.
  NDArray select(int axis, std::int64_t index) const {
    return make(ferrule_array_select, handle(), axis, index);
  }
  /// A view with another shape, in which one extent may be -1.
  NDArray reshape(Indices shape) const {
    return make(ferrule_array_reshape, handle(), shape.size(), shape.data());
  }
  /// A view with the axes reversed.
  NDArray transpose() const { return make(ferrule_array_transpose, handle(), 0, nullptr); }
  /// A view with the axes in this order.
  NDArray transpose(Axes axes) const {
    return make(ferrule_array_transpose, handle(), axes.size(), axes.data());
  }
  /// A view that cannot be written.
  NDArray read_only() const {
    const DLTensor& layout = tensor();
    return make(ferrule_array_view, handle(), layout.ndim, layout.shape, layout.strides, 0,
                FERRULE_ARRAY_READ_ONLY);
  }

  /// A contiguous, writable copy.
  NDArray copy() const { return make(ferrule_array_copy, handle(), nullptr); }
  /// A contiguous, writable copy in another dtype.
  NDArray cast(DLDataType dtype) const { return make(ferrule_array_copy, handle(), &dtype); }
  /// Copies the elements of an array of the same dtype and shape, which may overlap this one.
  void assign(const NDArray& source) const {
    detail::checked(ferrule_array_assign, handle(), source.handle());
  }

  /// One element, checked. It is the way to read a string array; numbers are faster through `as`.
  template <typename T>
  T get(Indices index) const {
    return detail::checked(ferrule_array_get, handle(), index.size(), index.data()).as<T>();
  }
  /// Sets one element, checked.
  template <typename T>
  void set(Indices index, const T& element) const {
    const Value value = Value::of(element);
    detail::checked(ferrule_array_set, handle(), index.size(), index.data(), &value.raw());
  }

  /// Shares the array. The caller calls the tensor's deleter once.
  DLManagedTensorVersioned* to_dlpack() const {
    DLManagedTensorVersioned* tensor = nullptr;
    detail::checked(ferrule_array_to_dlpack, handle(), &tensor);
    return tensor;
  }
  /// Writes a .npy file, which appears whole or not at all.
  void save(const std::string& path) const {
    detail::checked(ferrule_array_save, handle(), detail::c_text(path));
  }

  /// The array for the C interface, borrowed from this one.
  ferrule_object* handle() const noexcept { return value_.handle(); }

 private:
  friend struct detail::Converter<NDArray>;

  template <typename Function, typename... Args>
  static NDArray make(Function function, Args... args) {
    return NDArray(detail::checked(function, args...));
  }

  ferrule_array_info info() const {
    ferrule_array_info found{sizeof found, 0, nullptr, nullptr, 0, 0};
    if (!ferrule_array_describe(handle(), &found)) {
      detail::raise(FERRULE_KIND_VALUE, {"this NDArray holds no array"});
    }
    return found;
  }

  Value value_;
};

/// One extent for each axis, from integers of any type: `{rows, columns}`.
template <int Rank>
struct Extents {
  template <typename... Extent, typename = std::enable_if_t<sizeof...(Extent) == Rank &&
                                                            (std::is_integral_v<Extent> && ...)>>
  Extents(Extent... extent) noexcept : sizes{static_cast<std::int64_t>(extent)...} {}

  /// The extents, in the order of the axes.
  std::int64_t sizes[Rank > 0 ? Rank : 1];
};

/// Owns typed memory. A const T makes it read-only. As a parameter it may be kept, and keeps the
/// caller's memory alive. Indices are not checked.
template <typename T, int Rank>
class Array : public NDArray {
  using Element = std::remove_const_t<T>;

 public:
  /// No array. It can only be assigned to.
  Array() = default;

  /// A writable array is also a read-only one.
  template <typename U, typename = std::enable_if_t<std::is_same_v<const U, T>>>
  Array(const Array<U, Rank>& other) : NDArray(other), view_(other.view()) {}

  /// A new contiguous array, whose elements the caller must write.
  static Array empty(Extents<Rank> shape) { return create(shape, FERRULE_ARRAY_UNINITIALIZED); }
  /// A new contiguous array of zeros.
  static Array zeros(Extents<Rank> shape) { return create(shape, 0); }

  /// Takes over a vector's memory, without a copy. Its size must be that of the shape.
  static Array adopt(std::vector<Element> elements, Extents<Rank> shape) {
    T* data = elements.data();
    const auto count = static_cast<std::int64_t>(elements.size());
    Array array = wrap(data, shape, std::move(elements));
    if (array.size() != count) {
      detail::raise(FERRULE_KIND_VALUE, {"the vector's size is not that of the shape"});
    }
    return array;
  }
  /// Takes over a vector's memory as an array of rank 1.
  static Array adopt(std::vector<Element> elements) {
    const std::size_t count = elements.size();
    return adopt(std::move(elements), {count});
  }

  /// Shares contiguous memory. `owner` is destroyed when nothing uses the memory any more.
  template <typename Owner>
  static Array wrap(T* data, Extents<Rank> shape, Owner owner) {
    const DLTensor tensor{
        const_cast<Element*>(data), {kDLCPU, 0}, Rank, dtype_of<T>, shape.sizes, nullptr, 0};
    const std::uint32_t flags = std::is_const_v<T> ? FERRULE_ARRAY_READ_ONLY : 0;
    return Array(NDArray::wrap(tensor, std::move(owner), flags));
  }

  /// The element at one index for each axis.
  template <typename... Index>
  T& operator()(Index... index) const noexcept {
    return view_(index...);
  }
  /// The first element. The rest follow it densely only if the array is contiguous.
  T* data() const noexcept { return view_.data(); }
  /// The step along an axis, in elements.
  std::int64_t stride(int axis) const noexcept { return view_.stride(axis); }
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the same answers, but inline.
  /// The extent of an axis.
  std::int64_t shape(int axis) const noexcept { return view_.shape(axis); }
  /// The number of elements.
  std::int64_t size() const noexcept { return view_.size(); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  /// Borrows the memory, for as long as this array lives.
  const View<T, Rank>& view() const noexcept { return view_; }
  /// An array goes wherever a view of its type does.
  template <typename U,
            typename = std::enable_if_t<std::is_same_v<U, T> || std::is_same_v<const T, U>>>
  operator View<U, Rank>() const noexcept {
    return view_;
  }

 private:
  friend struct detail::Converter<Array>;

  explicit Array(NDArray checked)
      : NDArray(std::move(checked)), view_(*ferrule_array_tensor(handle())) {}

  static Array create(const Extents<Rank>& shape, std::uint32_t flags) {
    return Array(
        NDArray(detail::checked(ferrule_array_create, dtype_of<T>, Rank, +shape.sizes, flags)));
  }

  View<T, Rank> view_;
};

/// Owns an array of strings. Reach its elements with `get<std::string>` and `set`.
template <int Rank>
class StringArray : public NDArray {
 public:
  /// No array. It can only be assigned to.
  StringArray() = default;

  /// A new array of empty strings.
  static StringArray empty(Extents<Rank> shape) {
    return StringArray(detail::checked(ferrule_array_create, string_dtype, Rank, +shape.sizes, 0U));
  }

 private:
  friend struct detail::Converter<StringArray>;
  explicit StringArray(Value checked) : NDArray(std::move(checked)) {}
};

}  // namespace ferrule
