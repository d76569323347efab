#include "base/dtype.h"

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

}  // namespace ferrule::onnx
