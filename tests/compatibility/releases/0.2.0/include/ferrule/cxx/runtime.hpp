// The runtime's own functions. Include <ferrule/ferrule.hpp> rather than this file.
#pragma once

#include "convert.hpp"

namespace ferrule {

/// What is alive in the runtime, apart from loaded libraries.
struct Live {
  /// The number of objects.
  std::int64_t objects;
  /// The bytes of array memory that they own, and the native sizes of instances.
  std::int64_t bytes;
};

/// Counts the objects alive, and the bytes of array memory that they own.
inline Live live() {
  const Value counts = detail::call_runtime("ferrule.live", {});
  const detail::Items items(counts.raw());
  return {items.first[0].as.integer, items.first[1].as.integer};
}

/// The path, in UTF-8, of a file that is packed with the calling module. It may be called inside
/// FERRULE_MODULE. Throws Error, of the kind "not_found" if there is none.
FERRULE_PER_MODULE_ inline std::string resource(const std::string& name) {
  // The runtime finds the library by this address. Were this function shared between libraries, all
  // of them would get the resources of the first.
  static const char anchor = 0;
  const auto address = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(&anchor));
  const Value path = detail::call_runtime(
      "ferrule.resource",
      {detail::integer(address, FERRULE_UINT), Value::of(detail::c_text(name)).raw()});
  return std::string(detail::contents(path.raw()));
}

/// Stores an array, a module, a module's function, or scalars and containers of those, in a
/// versioned format that every language reads. Throws Error.
template <typename T>
Array<std::uint8_t, 1> serialize(T&& value) {
  const Value data =
      detail::call_runtime("ferrule.serialize", {Value::of(std::forward<T>(value)).raw()});
  return data.as<Array<std::uint8_t, 1>>();
}

/// Restores what `serialize` stored, from a uint8 array of rank 1 or from Bytes. That may load the
/// libraries that the data names, so it must come from a source that you trust. Throws Error.
template <typename Data>
Value deserialize(const Data& data) {
  return detail::call_runtime("ferrule.deserialize", {Value::of(data).raw()});
}

}  // namespace ferrule
