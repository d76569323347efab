// What each system's library loader shares.
#pragma once

#include "platform/platform.h"

namespace ferrule::runtime::platform {

/// A field or a header of a library. Every supported platform is little-endian.
template <typename T>
T read_at(const InputFile& file, uint64_t offset) {
  T value;
  file.read(offset, &value, sizeof value);
  return value;
}

/// Refuses a library for another system or processor, which a loader would report as missing.
void check_loadable(const std::string& path, const InputFile& file);

/// Refuses a library that imports a function from a later version of the C interface.
[[noreturn]] void fail_newer_abi(const std::string& path, std::string_view function);

/// Whether a library's name is that of the shared runtime, or of a standalone package's.
bool is_runtime(std::string_view name);

/// Refuses a module before its code runs. Each runtime would take the other's objects for its own.
[[noreturn]] void fail_another_runtime(const std::string& path);

}  // namespace ferrule::runtime::platform
