// What the runtime needs from the operating system. Paths are UTF-8, and failures are thrown.
// A source for one system is empty on the others.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "value/object.h"

namespace ferrule::runtime::platform {

/// A regular file, open for reading.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  uint64_t size() const { return size_; }
  /// Reads exactly `count` bytes.
  void read(uint64_t offset, void* target, size_t count) const;
  /// Up to `count` bytes from the start.
  std::string head(size_t count) const {
    std::string bytes(count < size_ ? count : size_, '\0');
    read(0, bytes.data(), bytes.size());
    return bytes;
  }
  /// Maps the whole file read-only, for as long as `owner` lives.
  const char* map(Context& owner) const;

 private:
  std::string path_;
#ifdef _WIN32
  void* descriptor_;
#else
  int descriptor_;
#endif
  uint64_t size_ = 0;
};

/// Replaces a file by the two parts, so that it is seen either whole or as it was.
void write_atomically(const std::string& path, std::string_view header, std::string_view body);

/// Whether a file starts like a shared library of any platform.
bool is_library(const InputFile& file);

/// Loads a library for good, and gives its module's entry, or null if it has none.
const ferrule_module_info* load_entry(const std::string& path, const InputFile& file);

/// The absolute path of the running program.
std::string program_path();

/// The absolute path of the library or program that holds an address.
std::string library_at(const void* address);

/// Where a library of this name would be in the runtime's own folder, with its `private_label`.
std::string sibling_library(std::string_view name);

/// "-LABEL" for a standalone package's runtime, libferrule-LABEL.so; else nothing. An application
/// may keep it in one folder with the shared runtime's plug-ins, which are not for it.
inline std::string_view private_label(std::string_view path) {
  const std::string_view file = path.substr(path.find_last_of("/\\") + 1);
  const std::string_view stem = file.substr(0, file.find('.'));
  return stem.substr(std::min(stem.find('-'), stem.size()));
}

/// The bytes of stack left to this thread, or SIZE_MAX if that is not known.
size_t stack_left();

}  // namespace ferrule::runtime::platform
