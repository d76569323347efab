// Loading shared libraries on Linux and macOS.
#ifndef _WIN32
#include <dlfcn.h>
#ifndef __APPLE__
#include <link.h>
#endif

#include <climits>
#include <cstdlib>

#include "platform/binary.h"
#include "value/error.h"

namespace ferrule::runtime::platform {
namespace {

// The dynamic loader tells what went wrong only in words.
#ifdef __APPLE__
constexpr std::string_view kSuffix = ".dylib";
constexpr std::string_view kMissingLibrary = "Library not loaded";
constexpr std::string_view kMissingSymbol = "Symbol not found: _";
#elif defined(__GLIBC__)
constexpr std::string_view kSuffix = ".so";
constexpr std::string_view kMissingLibrary = "cannot open shared object file";
constexpr std::string_view kMissingSymbol = "undefined symbol: ";
#else
constexpr std::string_view kSuffix = ".so";
constexpr std::string_view kMissingLibrary = "Error loading shared library ";
constexpr std::string_view kMissingSymbol = ": symbol not found";
#endif

/// The symbol that a reason names, given where `kMissingSymbol` is in it.
std::string_view missing_symbol(std::string_view reason, size_t place) {
#if defined(__APPLE__) || defined(__GLIBC__)
  const std::string_view rest = reason.substr(place + kMissingSymbol.size());
  return rest.substr(0, rest.find('\n'));
#else
  const std::string_view start = reason.substr(0, place);
  return start.substr(start.rfind(' ') + 1);
#endif
}

[[noreturn]] void fail_load(const std::string& path, std::string_view reason) {
  const size_t symbol = reason.find(kMissingSymbol);
  if (symbol != reason.npos) {
    const std::string_view name = missing_symbol(reason, symbol);
    if (name.substr(0, 8) == "ferrule_") fail_newer_abi(path, name);
  }
  const bool lacks = symbol != reason.npos || reason.find(kMissingLibrary) != reason.npos;
  if (reason.substr(0, kMissingLibrary.size()) == kMissingLibrary) {
    reason.remove_prefix(kMissingLibrary.size());
  }
  fail(FERRULE_KIND_RUNTIME,
       {"cannot load '", path, "'", lacks ? ", which lacks a dependency: " : ": ", reason});
}

/// The path by which the image that holds an address was loaded. It is empty for a glibc program.
const char* image_name(const void* address) {
  Dl_info info{};
#ifndef __GLIBC__
  if (dladdr(address, &info)) return info.dli_fname;
#else
  link_map* image = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&image), RTLD_DL_LINKMAP)) {
    return image->l_name;
  }
#endif
  fail(FERRULE_KIND_VALUE, {"no library holds the address"});
}

#ifdef __APPLE__
bool uses_another_runtime(void* library) {
  const void* bound = dlsym(library, "ferrule_abi_version");
  return bound && bound != reinterpret_cast<void*>(ferrule_abi_version);
}
#else
/// The loaded library that a name stands for, or null.
const void* loaded(const char* name) {
  void* library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (library) dlclose(library);
  return library;
}

bool uses_another_runtime(void* library) {
  // One that the program links serves every library, whichever that one names.
  const void* global = dlsym(dlopen(nullptr, RTLD_LAZY), "ferrule_abi_version");
  link_map* image = nullptr;
  if (global == reinterpret_cast<void*>(ferrule_abi_version) ||
      dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&image)) != 0) {
    return false;
  }
  ElfW(Addr) names = 0;
  for (const ElfW(Dyn)* entry = image->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
  }
  // glibc relocates the table's address, and musl does not.
  if (names < image->l_addr) names += image->l_addr;
  for (const ElfW(Dyn)* entry = image->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_NEEDED) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader keeps addresses as numbers.
    const char* name = reinterpret_cast<const char*>(names + entry->d_un.d_val);
    if (is_runtime(name)) return loaded(name) != loaded(image_name(&kSuffix));
  }
  return false;
}
#endif

}  // namespace

const ferrule_module_info* load_entry(const std::string& path, const InputFile& file) {
  check_loadable(path, file);
  char resolved[PATH_MAX];
  if (!realpath(path.c_str(), resolved)) fail(FERRULE_KIND_NOT_FOUND, {"cannot find '", path, "'"});
  void* library = dlopen(resolved, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library) fail_load(path, dlerror());
  if (uses_another_runtime(library)) fail_another_runtime(path);
  auto* entry =
      reinterpret_cast<decltype(&ferrule_module_entry)>(dlsym(library, "ferrule_module_entry"));
  return entry ? entry() : nullptr;
}

std::string library_at(const void* address) {
  const char* name = image_name(address);
  if (!*name) return program_path();
  char resolved[PATH_MAX];
  return realpath(name, resolved) ? resolved : name;
}

std::string sibling_library(std::string_view name) {
  const std::string_view path = image_name(&kSuffix);
  return cat({path.substr(0, path.rfind('/') + 1), "lib", name, private_label(path), kSuffix});
}

}  // namespace ferrule::runtime::platform
#endif
