// The names and sizes of DLPack's dtypes and devices.
#pragma once

#include <ferrule/ferrule.h>

#include <optional>
#include <string>
#include <string_view>

namespace ferrule::runtime {

constexpr DLDataType kStringDType{FERRULE_DTYPE_STRING, 64, 1};

/// A dtype as one comparable number.
constexpr uint32_t dtype_bits(DLDataType dtype) {
  return dtype.code | uint32_t{dtype.bits} << 8 | uint32_t{dtype.lanes} << 16;
}

constexpr bool operator==(DLDataType a, DLDataType b) { return dtype_bits(a) == dtype_bits(b); }
constexpr bool operator!=(DLDataType a, DLDataType b) { return !(a == b); }

/// The bytes that hold one element, rounded up.
constexpr size_t item_size(DLDataType dtype) { return (size_t{dtype.bits} * dtype.lanes + 7) / 8; }

/// The low address bits that are zero in an aligned element.
constexpr uintptr_t alignment_mask(DLDataType dtype) {
  const uintptr_t size = dtype.bits >> (dtype.code == kDLComplex ? 4 : 3);
  return size ? (size & -size) - 1 : 0;
}

/// The device that a parameter must be declared for. Pinned host memory counts as the CPU's.
constexpr int32_t device_class(DLDevice device) {
  const bool pinned = device.device_type == kDLCUDAHost || device.device_type == kDLROCMHost;
  return pinned ? kDLCPU : device.device_type;
}

/// Whether a tensor's `data` on this device is an address, and no handle to a buffer.
constexpr bool has_plain_addresses(DLDevice device) {
  const int32_t type = device_class(device);
  return type == kDLCPU || type == kDLCUDA || type == kDLCUDAManaged || type == kDLROCM ||
         type == kDLOneAPI;
}

std::string dtype_name(DLDataType dtype);
std::optional<DLDataType> find_dtype(std::string_view name);

std::string device_name(int32_t device_type);
std::optional<int32_t> find_device(std::string_view name);
/// "cuda:0".
std::string device_text(DLDevice device);

}  // namespace ferrule::runtime
