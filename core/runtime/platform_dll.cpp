// Loading shared libraries on Windows.
#ifdef _WIN32
#include "error.h"
#include "platform_binary.h"
#include "platform_windows.h"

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

/// A DLL's file, read by the addresses that it has when it is loaded.
class Image {
 public:
  explicit Image(const InputFile& file)
      : file_(file),
        start_(read_at<IMAGE_DOS_HEADER>(file, 0).e_lfanew),
        headers_(read_at<IMAGE_NT_HEADERS64>(file, start_)) {}

  uint64_t imports() const {
    return headers_.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  }

  /// Zeros, if no section holds the address.
  template <typename T>
  T at(uint64_t address) const {
    const uint64_t sections = start_ + offsetof(IMAGE_NT_HEADERS64, OptionalHeader) +
                              headers_.FileHeader.SizeOfOptionalHeader;
    for (uint64_t i = 0; i < headers_.FileHeader.NumberOfSections; ++i) {
      const auto section =
          read_at<IMAGE_SECTION_HEADER>(file_, sections + i * sizeof(IMAGE_SECTION_HEADER));
      if (const uint64_t within = address - section.VirtualAddress;
          within < section.SizeOfRawData) {
        return read_at<T>(file_, section.PointerToRawData + within);
      }
    }
    return {};
  }

  std::string name_at(uint64_t address) const {
    std::string name;
    while (const char c = name.size() < MAX_PATH ? at<char>(address++) : '\0') name += c;
    return name;
  }

 private:
  const InputFile& file_;
  uint64_t start_;
  IMAGE_NT_HEADERS64 headers_;
};

/// The first function of an import table that a library lacks, or nothing.
std::string missing_function(const Image& image, uint64_t table, HMODULE library) {
  for (; const auto entry = image.at<uint64_t>(table); table += sizeof entry) {
    if (IMAGE_SNAP_BY_ORDINAL64(entry)) continue;
    std::string name = image.name_at(entry + offsetof(IMAGE_IMPORT_BY_NAME, Name));
    if (!GetProcAddress(library, name.c_str())) return name;
  }
  return {};
}

/// A dependency, mapped but not run unless it is loaded already; or null.
HMODULE peek_at(const std::string& name, const std::string& folder) {
  constexpr DWORD kAsData = LOAD_LIBRARY_AS_DATAFILE;
  if (HMODULE beside = LoadLibraryExW(native_path(folder + name).c_str(), nullptr, kAsData)) {
    return beside;
  }
  return LoadLibraryExA(name.c_str(), nullptr, kAsData | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

// Windows says that a library or a function is missing, but not which.
[[noreturn]] void fail_load(const std::string& path, const InputFile& file, DWORD code) {
  if (code != ERROR_MOD_NOT_FOUND && code != ERROR_PROC_NOT_FOUND) fail_file("load", path, code);
  const std::string lacks = cat({"cannot load '", path, "', which lacks a dependency: "});
  const std::string folder = path.substr(0, path.find_last_of("/\\") + 1);
  const Image image(file);
  for (uint64_t address = image.imports();; address += sizeof(IMAGE_IMPORT_DESCRIPTOR)) {
    const auto import = image.at<IMAGE_IMPORT_DESCRIPTOR>(address);
    if (!import.Name) break;
    const std::string name = image.name_at(import.Name);
    if (HMODULE loaded = GetModuleHandleA(name.c_str())) {
      const std::string function = missing_function(image, import.OriginalFirstThunk, loaded);
      if (function.empty()) continue;
      if (loaded == own_module) fail_newer_abi(path, function);
      fail(FERRULE_KIND_RUNTIME, {lacks, name, " has no ", function});
    }
    HMODULE found = peek_at(name, folder);
    if (!found) fail(FERRULE_KIND_RUNTIME, {lacks, name, " was not found"});
    FreeLibrary(found);
  }
  fail(FERRULE_KIND_RUNTIME, {lacks, "one of its libraries is incomplete or needs another"});
}

}  // namespace

const ferrule_module_info* load_entry(const std::string& path, const InputFile& file) {
  check_loadable(path, file);
  std::wstring native = native_path(path);
  // Windows adds ".dll" to a name that has no dot.
  if (native[native.find_last_of(L".\\")] != L'.') native += L'.';
  // A failure must not wait for someone to close a dialog.
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  HMODULE library = LoadLibraryExW(native.c_str(), nullptr, kSearch);
  const DWORD code = GetLastError();
  SetThreadErrorMode(mode, nullptr);
  if (!library) fail_load(path, file, code);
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
  return cat({path.substr(0, path.rfind('\\') + 1), "lib", name, ".dll"});
}

}  // namespace ferrule::runtime::platform
#endif
