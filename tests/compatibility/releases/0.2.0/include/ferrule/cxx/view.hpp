// Element types, and the borrowed array. Include <ferrule/ferrule.hpp> rather than this file.
#pragma once

#include <ferrule/ferrule.h>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace ferrule {

/// The bits of a float16 element. NDArray::cast converts whole arrays.
struct Float16 {
  std::uint16_t bits;
};

/// The bits of a bfloat16 element. NDArray::cast converts whole arrays.
struct BFloat16 {
  std::uint16_t bits;
};

namespace detail {

/// The sized integers: not bool, and not the character types, whose meaning is unclear.
template <typename T>
constexpr bool kIsInteger = std::is_integral_v<T> && sizeof(T) <= 8 && !std::is_same_v<T, bool> &&
                            !std::is_same_v<T, char> && !std::is_same_v<T, wchar_t> &&
                            !std::is_same_v<T, char16_t> && !std::is_same_v<T, char32_t>;

template <typename T>
constexpr bool kIsFloat = std::is_same_v<T, float> || std::is_same_v<T, double>;

// std::complex is known by its shape, since <complex> is slow to compile.
template <typename T, typename = void>
constexpr bool kIsComplex = false;
template <typename T>
constexpr bool kIsComplex<T, std::void_t<decltype(std::declval<T>().imag())>> =
    kIsFloat<typename T::value_type> && sizeof(T) == 2 * sizeof(typename T::value_type);

template <typename T>
constexpr std::uint8_t dtype_code() {
  if constexpr (std::is_same_v<T, bool>) {
    return kDLBool;
  } else if constexpr (kIsInteger<T>) {
    // One wrapper serves every platform, so a type must have the same width on each.
    static_assert(sizeof(long) == 8 || !std::is_same_v<std::make_signed_t<T>, long>,
                  "Ferrule: long differs between platforms; use std::int32_t or std::int64_t");
    return std::is_signed_v<T> ? kDLInt : kDLUInt;
  } else if constexpr (kIsFloat<T> || std::is_same_v<T, Float16>) {
    return kDLFloat;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return kDLBfloat;
  } else {
    static_assert(
        kIsComplex<T>,
        "Ferrule: an array's elements must be bools, sized integers, floats or std::complex");
    return kDLComplex;
  }
}

}  // namespace detail

/// The dtype of an element type.
template <typename T>
inline constexpr DLDataType dtype_of{detail::dtype_code<std::remove_const_t<T>>(), 8 * sizeof(T),
                                     1};

/// The dtype of string arrays.
inline constexpr DLDataType string_dtype{FERRULE_DTYPE_STRING, 64, 1};

/// Borrows an array's memory, with any strides. A const T makes it read-only. As a parameter it is
/// valid until the function returns. Indices are not checked.
template <typename T, int Rank>
class View {
  static_assert(Rank >= 0 && Rank <= FERRULE_MAX_RANK, "Ferrule: a rank must be 0 to 64");

 public:
  /// A view of nothing.
  View() = default;

  /// Borrows a tensor that has strides, and this dtype and rank.
  explicit View(const DLTensor& tensor) noexcept
      : data_(reinterpret_cast<T*>(static_cast<char*>(tensor.data) + tensor.byte_offset)) {
    for (int axis = 0; axis < Rank; ++axis) {
      shape_[axis] = tensor.shape[axis];
      strides_[axis] = tensor.strides[axis];
    }
  }

  /// Borrows dense memory in row-major order.
  View(T* data, const std::int64_t (&shape)[Rank > 0 ? Rank : 1]) noexcept : data_(data) {
    std::int64_t stride = 1;
    for (int axis = Rank; axis-- > 0; stride *= shape[axis]) {
      shape_[axis] = shape[axis];
      strides_[axis] = stride;
    }
  }

  /// A writable view is also a read-only one.
  template <typename U, typename = std::enable_if_t<std::is_same_v<const U, T>>>
  View(const View<U, Rank>& other) noexcept : data_(other.data()) {
    for (int axis = 0; axis < Rank; ++axis) {
      shape_[axis] = other.shape(axis);
      strides_[axis] = other.stride(axis);
    }
  }

  /// The element at one index for each axis.
  template <typename... Index>
  T& operator()(Index... index) const noexcept {
    static_assert(sizeof...(Index) == Rank, "Ferrule: give one index for each axis");
    std::int64_t offset = 0;
    [[maybe_unused]] const std::int64_t* stride = strides_;
    ((offset += static_cast<std::int64_t>(index) * *stride++), ...);
    return data_[offset];
  }

  /// The first element. The rest follow it densely only if the view is contiguous.
  T* data() const noexcept { return data_; }
  /// The extent of an axis.
  std::int64_t shape(int axis) const noexcept { return shape_[axis]; }
  /// The step along an axis, in elements.
  std::int64_t stride(int axis) const noexcept { return strides_[axis]; }

  /// The number of elements.
  std::int64_t size() const noexcept {
    std::int64_t count = 1;
    for (int axis = 0; axis < Rank; ++axis) count *= shape_[axis];
    return count;
  }

 private:
  std::int64_t shape_[Rank > 0 ? Rank : 1] = {};
  std::int64_t strides_[Rank > 0 ? Rank : 1] = {};
  // Last, so that a copy loads the view in the pieces in which it was stored, and does not stall.
  T* data_ = nullptr;
};

}  // namespace ferrule
