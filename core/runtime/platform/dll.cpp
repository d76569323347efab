// Loading shared libraries on Windows.
#ifdef _WIN32
#include <algorithm>
#include <array>
#include <vector>

#include "platform/binary.h"
#include "platform/win32.h"
#include "value/error.h"

namespace ferrule::runtime::platform {
namespace {

// A library's own folder and the system's, but not the current one or the PATH.
constexpr DWORD kSearch = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;

/// The library or program that holds an address, which then stays loaded; or null.
HMODULE pin(const void* address) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     static_cast<const wchar_t*>(address), &module);
  return module;
}

// Hosts' threads and modules' destructors may call into the runtime until the process ends.
const HMODULE own_module = pin(&own_module);

/// A library that a DLL needs, and the functions that it takes from it by name.
struct Import {
  std::string library;
  std::vector<std::string> functions;
};

/// A DLL's file, read by the addresses that it has when it is loaded.
class Image {
 public:
  explicit Image(const InputFile& file) : file_(file) {
    uint64_t offset = read_at<IMAGE_DOS_HEADER>(file, 0).e_lfanew;
    const auto headers = read_at<IMAGE_NT_HEADERS64>(file, offset);
    imports_ = headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    offset +=
        offsetof(IMAGE_NT_HEADERS64, OptionalHeader) + headers.FileHeader.SizeOfOptionalHeader;
    sections_.resize(headers.FileHeader.NumberOfSections);
    file.read(offset, sections_.data(), sections_.size() * sizeof(IMAGE_SECTION_HEADER));
  }

  std::vector<Import> imports() const {
    std::vector<Import> found;
    for (uint64_t address = imports_;; address += sizeof(IMAGE_IMPORT_DESCRIPTOR)) {
      const auto descriptor = at<IMAGE_IMPORT_DESCRIPTOR>(address);
      if (!descriptor.Name) return found;
      found.push_back({name_at(descriptor.Name), functions_at(descriptor.OriginalFirstThunk)});
    }
  }

 private:
  /// What lies outside the address's section reads as zeros, which end every table.
  template <typename T>
  T at(uint64_t address) const {
    T value{};
    for (const IMAGE_SECTION_HEADER& section : sections_) {
      const uint64_t within = address - section.VirtualAddress;
      if (within >= section.SizeOfRawData) continue;
      file_.read(section.PointerToRawData + within, &value,
                 std::min<uint64_t>(sizeof value, section.SizeOfRawData - within));
      break;
    }
    return value;
  }

  /// Nothing, for a name that is too long.
  std::string name_at(uint64_t address) const {
    const auto bytes = at<std::array<char, 4096>>(address);
    const auto end = std::find(bytes.begin(), bytes.end(), '\0');
    return {bytes.begin(), end == bytes.end() ? bytes.begin() : end};
  }

  std::vector<std::string> functions_at(uint64_t table) const {
    std::vector<std::string> names;
    for (; const auto entry = at<uint64_t>(table); table += sizeof entry) {
      if (IMAGE_SNAP_BY_ORDINAL64(entry)) continue;
      names.push_back(name_at(entry + offsetof(IMAGE_IMPORT_BY_NAME, Name)));
    }
    return names;
  }

  const InputFile& file_;
  uint64_t imports_;
  std::vector<IMAGE_SECTION_HEADER> sections_;
};

/// The first function that a loaded library lacks, or null.
const std::string* missing_function(const Import& needed, HMODULE library) {
  for (const std::string& name : needed.functions) {
    if (!name.empty() && !GetProcAddress(library, name.c_str())) return &name;
  }
  return nullptr;
}

/// Whether the loader finds a library for a DLL in this folder. None of its code is run.
bool can_find(const std::string& name, const std::string& folder) {
  if (GetFileAttributesW(native_path(folder + name).c_str()) != INVALID_FILE_ATTRIBUTES)
    return true;
  HMODULE found = LoadLibraryExA(name.c_str(), nullptr,
                                 LOAD_LIBRARY_AS_DATAFILE | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  return found && FreeLibrary(found);
}

// Windows says that a library or a function is missing, but not which.
[[noreturn]] void fail_load(const std::string& path, const std::vector<Import>& imports,
                            DWORD code) {
  if (code != ERROR_MOD_NOT_FOUND && code != ERROR_PROC_NOT_FOUND) fail_file("load", path, code);
  const std::string lacks = cat({"cannot load '", path, "', which lacks a dependency: "});
  const std::string folder = path.substr(0, path.find_last_of("/\\") + 1);
  for (const Import& needed : imports) {
    if (HMODULE loaded = GetModuleHandleA(needed.library.c_str())) {
      if (const std::string* function = missing_function(needed, loaded)) {
        fail(FERRULE_KIND_RUNTIME, {lacks, needed.library, " has no ", *function});
      }
    } else if (!can_find(needed.library, folder)) {
      fail(FERRULE_KIND_RUNTIME, {lacks, needed.library, " was not found"});
    }
  }
  fail(FERRULE_KIND_RUNTIME, {lacks, "one of its libraries is incomplete or needs another"});
}

// Wine loads a DLL whose imports are missing, and ends the process when one is called.
void check_abi(const std::string& path, const std::vector<Import>& imports) {
  for (const Import& needed : imports) {
    if (!is_runtime(needed.library)) continue;
    if (GetModuleHandleA(needed.library.c_str()) != own_module) fail_another_runtime(path);
    if (const std::string* name = missing_function(needed, own_module)) fail_newer_abi(path, *name);
  }
}

}  // namespace

const ferrule_module_info* load_entry(const std::string& path, const InputFile& file) {
  check_loadable(path, file);
  const std::vector<Import> imports = Image(file).imports();
  check_abi(path, imports);
  std::wstring native = native_path(path);
  // Windows adds ".dll" to a name that has no dot.
  if (native[native.find_last_of(L".\\")] != L'.') native += L'.';
  // A failure must not wait for someone to close a dialog.
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  HMODULE library = LoadLibraryExW(native.c_str(), nullptr, kSearch);
  const DWORD code = GetLastError();
  SetThreadErrorMode(mode, nullptr);
  if (!library) fail_load(path, imports, code);
  auto* entry = reinterpret_cast<decltype(&ferrule_module_entry)>(
      reinterpret_cast<void*>(GetProcAddress(library, "ferrule_module_entry")));
  return entry ? entry() : nullptr;
}

std::string library_at(const void* address) {
  HMODULE module = address ? pin(address) : nullptr;
  if (!module) fail(FERRULE_KIND_VALUE, {"no library holds the address"});
  return module_path(module);
}

std::string sibling_library(std::string_view name) {
  const std::string path = module_path(own_module);
  return cat({path.substr(0, path.rfind('\\') + 1), "lib", name, private_label(path), ".dll"});
}

}  // namespace ferrule::runtime::platform
#endif
