// Values as bytes, and back. docs/reference/serialization.md gives the format.
#pragma once

#include "module/module.h"

namespace ferrule::runtime {

constexpr std::string_view kSerialMagic = "\211FERRULE";
/// Data with only the tags of format 1 says that it has that, so that earlier runtimes read it.
constexpr uint32_t kSerialFormat = 2;

/// How a module is stored.
enum class Stored : uint8_t { kLibrary = 0, kModel = 1 };

/// The array flag for sub-byte elements that have a byte each.
constexpr uint8_t kStoredPadded = 1;

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

/// A uint8 array that holds `value`.
Ref<Array> serialize(const ferrule_value& value);

/// The value in what `serialize` gave. `provider` is null, or what a package supplies: its library,
/// which stands in for a stored one of that name, or its own plug-in, which restores the models.
Value deserialize(std::string_view data, Module* provider);

/// The arguments that make a model equal to `model`, serialised. They are the model's identity, and
/// from now on find_weakly finds the model under their hash.
Ref<Array> identify_model(Module& model);

inline std::string_view bytes_of(const Array& array) {
  return {array.data(), static_cast<size_t>(array.count)};
}

}  // namespace ferrule::runtime
