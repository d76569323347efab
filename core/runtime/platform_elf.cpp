// Loading shared libraries on ELF systems.
#include <dlfcn.h>
#include <elf.h>
#include <link.h>

#include <climits>
#include <cstdlib>

#include "error.h"
#include "platform.h"

namespace ferrule::runtime::platform {
namespace {

#if defined(__x86_64__)
constexpr uint16_t kMachine = EM_X86_64;
#elif defined(__aarch64__)
constexpr uint16_t kMachine = EM_AARCH64;
#else
#error "Ferrule supports x86-64 and Arm64"
#endif

std::string machine_name(uint16_t machine) {
  switch (machine) {
    case EM_X86_64:
      return "x86-64";
    case EM_AARCH64:
      return "arm64";
    case EM_386:
      return "32-bit x86";
    case EM_ARM:
      return "32-bit Arm";
    default:
      return cat({"ELF machine ", machine});
  }
}

/// The system whose libraries start with these bytes, or null.
const char* library_system(const InputFile& file) {
  const std::string magic = file.head(4);
  if (magic == ELFMAG) return "Linux";
  if (magic == "\xCF\xFA\xED\xFE" || magic == "\xCA\xFE\xBA\xBE") return "macOS";
  return magic.substr(0, 2) == "MZ" ? "Windows" : nullptr;
}

// The dynamic loader reports another architecture as a missing file, and dies of SIGBUS on a
// library that is cut off.
void check_loadable(const std::string& path, const InputFile& file) {
  if (file.head(4) != ELFMAG) {
    fail(FERRULE_KIND_RUNTIME,
         {"'", path, "' is built for another platform: ", library_system(file), ", not Linux"});
  }
  Elf64_Ehdr header;
  file.read(0, &header, sizeof header);
  if (header.e_machine != kMachine || header.e_ident[EI_CLASS] != ELFCLASS64) {
    fail(FERRULE_KIND_RUNTIME,
         {"'", path, "' is built for another architecture: ", machine_name(header.e_machine),
          ", but this process is ", machine_name(kMachine)});
  }
  for (uint64_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment;
    file.read(header.e_phoff + i * sizeof segment, &segment, sizeof segment);
    if (segment.p_offset > file.size() || segment.p_filesz > file.size() - segment.p_offset) {
      fail(FERRULE_KIND_RUNTIME, {"'", path, "' is cut off"});
    }
  }
}

const ferrule_module_info* find_entry(void* library) {
  auto* entry =
      reinterpret_cast<decltype(&ferrule_module_entry)>(dlsym(library, "ferrule_module_entry"));
  return entry ? entry() : nullptr;
}

}  // namespace

bool is_library(const InputFile& file) { return library_system(file) != nullptr; }

const ferrule_module_info* load_entry(const std::string& path, const InputFile& file) {
  check_loadable(path, file);
  char resolved[PATH_MAX];
  if (!realpath(path.c_str(), resolved)) fail(FERRULE_KIND_NOT_FOUND, {"cannot find '", path, "'"});
  if (void* library = dlopen(resolved, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE)) {
    return find_entry(library);
  }
  const std::string reason = dlerror();
  const auto mentions = [&](const char* text) { return reason.find(text) != std::string::npos; };
  // A module for a newer ABI needs functions that this runtime lacks. Bound lazily, it can still
  // say which version it wants.
  if (void* library = mentions("symbol: ferrule_") ? dlopen(resolved, RTLD_LAZY) : nullptr) {
    const ferrule_module_info* info = find_entry(library);
    if (info && info->abi_version > FERRULE_ABI_VERSION) return info;
    dlclose(library);
  }
  const bool lacks = mentions("cannot open shared object file") || mentions("undefined symbol");
  fail(FERRULE_KIND_RUNTIME,
       {"cannot load '", path, "'", lacks ? ", which lacks a dependency: " : ": ", reason});
}

std::string library_at(const void* address) {
  Dl_info info{};
  link_map* image = nullptr;
  if (!dladdr1(address, &info, reinterpret_cast<void**>(&image), RTLD_DL_LINKMAP)) {
    fail(FERRULE_KIND_VALUE, {"no library holds the address"});
  }
  if (!*image->l_name) return program_path();
  char resolved[PATH_MAX];
  return realpath(image->l_name, resolved) ? resolved : image->l_name;
}

std::string sibling_library(std::string_view name) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&sibling_library), &self);
  const std::string_view path = self.dli_fname ? self.dli_fname : "";
  return cat({path.substr(0, path.rfind('/') + 1), "lib", name, ".so"});
}

}  // namespace ferrule::runtime::platform
