#include "kernel/dtype.h"

#include <bit>

#include "engine/registry.h"

namespace ferrule::onnx {
namespace {

struct Entry {
  const char* name;
  /** 0 for the types that are only named, to be refused. */
  uint8_t size;
};

constexpr Entry kEntries[] = {
    {"undefined", 0},
    {"float32", 4},
    {"uint8", 1},
    {"int8", 1},
    {"uint16", 2},
    {"int16", 2},
    {"int32", 4},
    {"int64", 8},
    {"string", sizeof(std::string)},
    {"bool", 1},
    {"float16", 2},
    {"float64", 8},
    {"uint32", 4},
    {"uint64", 8},
    {"complex64", 8},
    {"complex128", 16},
    {"bfloat16", 2},
    {"float8_e4m3fn", 1},
    {"float8_e4m3fnuz", 1},
    {"float8_e5m2", 1},
    {"float8_e5m2fnuz", 1},
    {"uint4", 0},
    {"int4", 0},
    {"float4_e2m1fn", 0},
    {"float8_e8m0fnu", 1},
    {"uint2", 0},
    {"int2", 0},
    {"float6_e2m3fn", 0},
    {"float6_e3m2fn", 0},
};

const Entry& entry_of(DType dtype) {
  const auto number = static_cast<size_t>(dtype);
  return kEntries[number < std::size(kEntries) ? number : 0];
}

}  // namespace

const char* name_of(DType dtype) { return entry_of(dtype).name; }

size_t size_of(DType dtype) { return entry_of(dtype).size; }

DType dtype_from_onnx(int64_t number) {
  if (number < 0 || number >= std::ssize(kEntries)) unsupported("dtype number ", number);
  const auto dtype = static_cast<DType>(number);
  if (!enabled(dtype)) refuse_dtype(dtype);
  return dtype;
}

void refuse_dtype(DType dtype) {
  const bool left_out = size_of(dtype) != 0 && !enabled(dtype);
  raise("type", {"dtype ", dtype, " is not supported",
                 left_out ? " by this build: enable " + option_name("DTYPE", name_of(dtype)) : ""});
}

float to_float(Float16 value) {
  const uint32_t sign = (value.bits & 0x8000U) << 16;
  const uint32_t magnitude = (value.bits & 0x7FFFU) << 13;
  if (magnitude >= 0x7C00U << 13) return std::bit_cast<float>(sign | 0x7F800000U | magnitude);
  if (magnitude >= 0x0400U << 13) return std::bit_cast<float>(sign | (magnitude + (112U << 23)));
  const float subnormal = static_cast<float>(value.bits & 0x3FFU) * 0x1p-24F;
  return sign != 0 ? -subnormal : subnormal;
}

float to_float(BFloat16 value) { return std::bit_cast<float>(uint32_t{value.bits} << 16); }

Float16 to_float16(float value) {
  const uint32_t sign = std::bit_cast<uint32_t>(value) >> 16 & 0x8000U;
  const uint32_t magnitude = std::bit_cast<uint32_t>(value) & 0x7FFFFFFFU;
  uint32_t bits = 0;
  if (magnitude >= std::bit_cast<uint32_t>(65536.0F)) {
    bits = magnitude > 0x7F800000U ? 0x7E00U : 0x7C00U;
  } else if (magnitude < std::bit_cast<uint32_t>(0x1p-14F)) {
    // Beside 0.5, a float's last place is a subnormal half's, so the addition does the rounding.
    bits = std::bit_cast<uint32_t>(std::fabs(value) + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  } else {
    bits = (magnitude - (112U << 23) + 0xFFFU + (magnitude >> 13 & 1U)) >> 13;
  }
  return {static_cast<uint16_t>(sign | bits)};
}

BFloat16 to_bfloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if (std::isnan(value)) return {static_cast<uint16_t>(bits >> 16 | 0x40U)};
  return {static_cast<uint16_t>((bits + 0x7FFFU + (bits >> 16 & 1U)) >> 16)};
}

}  // namespace ferrule::onnx
