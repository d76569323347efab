#include "base/dtype.h"

#include <charconv>
#include <iterator>

#include "base/text.h"

namespace ferrule::runtime {
namespace {

struct Family {
  std::string_view name;
  uint8_t bits;  // 0 if the width is part of the name, as in "int32".
};

// Indexed by DLDataTypeCode.
constexpr Family kFamilies[] = {
    {"int", 0},
    {"uint", 0},
    {"float", 0},
    {"handle", 0},
    {"bfloat", 0},
    {"complex", 0},
    {"bool", 8},
    {"float8_e3m4", 8},
    {"float8_e4m3", 8},
    {"float8_e4m3b11fnuz", 8},
    {"float8_e4m3fn", 8},
    {"float8_e4m3fnuz", 8},
    {"float8_e5m2", 8},
    {"float8_e5m2fnuz", 8},
    {"float8_e8m0fnu", 8},
    {"float6_e2m3fn", 6},
    {"float6_e3m2fn", 6},
    {"float4_e2m1fn", 4},
};

// Indexed by DLDeviceType.
constexpr std::string_view kDevices[] = {
    "",       "cpu",    "cuda",    "cuda_host", "opencl",    "",        "",
    "vulkan", "metal",  "vpi",     "rocm",      "rocm_host", "ext_dev", "cuda_managed",
    "oneapi", "webgpu", "hexagon", "maia",      "trn",
};

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

template <typename T>
bool take_positive(std::string_view& text, T& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc() && number > 0;
}

}  // namespace

std::string dtype_name(DLDataType dtype) {
  if (dtype == kStringDType) return "string";
  std::string name;
  const Family* family = dtype.code < std::size(kFamilies) ? &kFamilies[dtype.code] : nullptr;
  if (family && family->bits == 0) {
    name = cat({family->name, dtype.bits});
  } else if (family && family->bits == dtype.bits) {
    name = family->name;
  } else {
    name = cat({"code", dtype.code, "_", dtype.bits});
  }
  return dtype.lanes == 1 ? name : cat({name, "x", dtype.lanes});
}

std::optional<DLDataType> find_dtype(std::string_view name) {
  if (name == "string") return kStringDType;
  for (size_t code = 0; code < std::size(kFamilies); ++code) {
    DLDataType dtype{static_cast<uint8_t>(code), kFamilies[code].bits, 1};
    std::string_view rest = name;
    if (!take_prefix(rest, kFamilies[code].name)) continue;
    if (dtype.bits == 0 && !take_positive(rest, dtype.bits)) continue;
    if (take_prefix(rest, "x") && !take_positive(rest, dtype.lanes)) continue;
    if (rest.empty()) return dtype;
  }
  return std::nullopt;
}

std::string device_name(int32_t device_type) {
  const auto index = static_cast<size_t>(device_type);
  if (index < std::size(kDevices) && !kDevices[index].empty()) return std::string(kDevices[index]);
  return cat({"device", device_type});
}

std::optional<int32_t> find_device(std::string_view name) {
  for (size_t type = 0; type < std::size(kDevices); ++type) {
    if (!name.empty() && kDevices[type] == name) return static_cast<int32_t>(type);
  }
  uint8_t type = 0;
  if (take_prefix(name, "device") && take_positive(name, type) && name.empty()) return type;
  return std::nullopt;
}

std::string device_text(DLDevice device) {
  return cat({device_name(device.device_type), ":", device.device_id});
}

}  // namespace ferrule::runtime
