// Element types, and dispatch over those that the build selects.
#pragma once

#include <bit>
#include <complex>
#include <string>

#include "base/error.h"
#include "ferrule_onnx_config.h"

namespace ferrule::onnx {

/** An element type, numbered as in ONNX's TensorProto. */
enum class DType : uint8_t {
  undefined = 0,
  float32 = 1,
  uint8 = 2,
  int8 = 3,
  uint16 = 4,
  int16 = 5,
  int32 = 6,
  int64 = 7,
  string = 8,
  boolean = 9,
  float16 = 10,
  float64 = 11,
  uint32 = 12,
  uint64 = 13,
  complex64 = 14,
  complex128 = 15,
  bfloat16 = 16,
  float8_e4m3fn = 17,
  float8_e4m3fnuz = 18,
  float8_e5m2 = 19,
  float8_e5m2fnuz = 20,
  float8_e8m0fnu = 24,
};

/** The bits of a float that C++ has no type for. */
template <DType kDType, class Bits>
struct Encoded {
  Bits bits;
};
using Float16 = Encoded<DType::float16, uint16_t>;
using BFloat16 = Encoded<DType::bfloat16, uint16_t>;
template <DType kDType>
using Float8 = Encoded<kDType, uint8_t>;

// Conversions of 16-bit floats. They have no branches, so that loops of them vectorise.

/** Widens exactly. */
inline float to_float(Float16 value) {
  const uint32_t sign = (value.bits & 0x8000U) << 16;
  const uint32_t magnitude = (value.bits & 0x7FFFU) << 13;
  const uint32_t normal = magnitude + (magnitude >= 0x7C00U << 13 ? 224U << 23 : 112U << 23);
  const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(value.bits & 0x3FF) * 0x1p-24F);
  return std::bit_cast<float>(sign | (magnitude >= 0x0400U << 13 ? normal : subnormal));
}
inline float to_float(BFloat16 value) { return std::bit_cast<float>(uint32_t{value.bits} << 16); }

/** Rounds to the nearest, and ties to even. */
inline Float16 to_float16(float value) {
  const uint32_t sign = std::bit_cast<uint32_t>(value) >> 16 & 0x8000U;
  const int32_t magnitude = std::bit_cast<int32_t>(value) & 0x7FFFFFFF;
  const int32_t normal = (magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  // Beside 0.5, a float's last place is a subnormal half's, so the addition does the rounding.
  const int32_t subnormal =
      std::bit_cast<int32_t>(std::bit_cast<float>(magnitude) + 0.5F) - std::bit_cast<int32_t>(0.5F);
  const int32_t finite = magnitude < std::bit_cast<int32_t>(0x1p-14F) ? subnormal : normal;
  const int32_t special = magnitude > 0x7F800000 ? 0x7E00 : 0x7C00;
  return {static_cast<uint16_t>(sign |
                                (magnitude < std::bit_cast<int32_t>(65536.0F) ? finite : special))};
}
inline BFloat16 to_bfloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
  return {static_cast<uint16_t>((is_nan ? bits | 0x400000U : bits + 0x7FFFU + (bits >> 16 & 1U)) >>
                                16)};
}

/** The dtype whose elements are `T`. */
template <class T>
inline constexpr DType dtype_of = DType::undefined;
// clang-format off
template <> inline constexpr DType dtype_of<float> = DType::float32;
template <> inline constexpr DType dtype_of<double> = DType::float64;
template <> inline constexpr DType dtype_of<int8_t> = DType::int8;
template <> inline constexpr DType dtype_of<int16_t> = DType::int16;
template <> inline constexpr DType dtype_of<int32_t> = DType::int32;
template <> inline constexpr DType dtype_of<int64_t> = DType::int64;
template <> inline constexpr DType dtype_of<uint8_t> = DType::uint8;
template <> inline constexpr DType dtype_of<uint16_t> = DType::uint16;
template <> inline constexpr DType dtype_of<uint32_t> = DType::uint32;
template <> inline constexpr DType dtype_of<uint64_t> = DType::uint64;
template <> inline constexpr DType dtype_of<bool> = DType::boolean;
template <> inline constexpr DType dtype_of<std::string> = DType::string;
template <> inline constexpr DType dtype_of<std::complex<float>> = DType::complex64;
template <> inline constexpr DType dtype_of<std::complex<double>> = DType::complex128;
// clang-format on
template <DType kDType, class Bits>
inline constexpr DType dtype_of<Encoded<kDType, Bits>> = kDType;

/** Whether the build has this dtype. */
constexpr bool enabled(DType dtype) {
  return (FERRULE_ONNX_DTYPE_MASK >> static_cast<unsigned>(dtype) & 1U) != 0;
}

constexpr bool is_byte(DType dtype) {
  return enabled(dtype) && (dtype == DType::uint8 || dtype == DType::int8);
}

/** Ferrule's name for a dtype, such as "float32". */
const char* name_of(DType dtype);
/** The bytes of one element. A string element is a std::string. */
size_t size_of(DType dtype);
/** The dtype with ONNX's number. One that is unknown, or not in this build, is refused. */
DType dtype_from_onnx(int64_t number);
/** Refuses a dtype, naming its option if the build leaves it out. */
[[noreturn]] void refuse_dtype(DType dtype);

/** A set of element types. Join two with `Both`. */
template <class... T>
struct Types {};
template <class... A, class... B>
Types<A..., B...> operator+(Types<A...>, Types<B...>);
template <class A, class B>
using Both = decltype(A{} + B{});

using Floats = Types<float, double>;
using Indices = Types<int64_t, int32_t>;
using Signed = Types<int64_t, int32_t, int16_t, int8_t>;
using Unsigned = Types<uint8_t, uint16_t, uint32_t, uint64_t>;
using Bytes = Types<uint8_t, int8_t>;
using Integers = Both<Signed, Unsigned>;
using Numbers = Both<Floats, Integers>;

namespace detail {
template <class T, class Body>
bool call_if(DType dtype, Body& body) {
  if constexpr (enabled(dtype_of<T>)) {
    if (dtype == dtype_of<T>) {
      body.template operator()<T>();
      return true;
    }
  }
  return false;
}

template <class... T, class Body>
bool call_any(Types<T...> /*set*/, DType dtype, Body& body) {
  return (call_if<T>(dtype, body) || ...);
}
}  // namespace detail

/**
 * Calls `body` with the element type of `dtype`, or refuses a dtype outside `Set`. No code is made
 * for dtypes that the build leaves out.
 *
 *     dispatch<Floats>(x.dtype(), [&]<class T>() { ... });
 */
template <class Set, class Body>
void dispatch(DType dtype, Body&& body) {
  if (!detail::call_any(Set{}, dtype, body)) refuse_dtype(dtype);
}

/** Elements of `kSize` bytes that are only moved. They may alias any type. */
template <size_t kSize>
struct [[gnu::may_alias]] Opaque {
  unsigned char bytes[kSize];
};

/** For kernels that only move elements: calls `body` with std::string or an Opaque type. */
template <class Body>
void dispatch_by_size(DType dtype, Body&& body) {
  if constexpr (enabled(DType::string)) {
    if (dtype == DType::string) return body.template operator()<std::string>();
  }
  switch (size_of(dtype)) {
    case 1:
      return body.template operator()<Opaque<1>>();
    case 2:
      return body.template operator()<Opaque<2>>();
    case 4:
      return body.template operator()<Opaque<4>>();
    case 8:
      return body.template operator()<Opaque<8>>();
    default:
      if constexpr (enabled(DType::complex128)) {
        if (dtype == DType::complex128) return body.template operator()<Opaque<16>>();
      }
      refuse_dtype(dtype);
  }
}

}  // namespace ferrule::onnx
