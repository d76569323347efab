#include "module/library.h"

#include <cfenv>

#include "base/lock.h"

namespace ferrule::runtime {
namespace {

/// One loaded library. Its lock is held while it makes its module, which may load others.
struct Library {
  std::recursive_mutex mutex;
  bool creating = false;
  Module* module = nullptr;
};

Library& library_of(const ferrule_module_info* info) {
  static auto* const libraries = new std::map<const ferrule_module_info*, Library>;
  const Lock lock;
  return (*libraries)[info];
}

/// The Lock guards it.
std::vector<LoadedLibrary>& loaded() {
  static auto* const list = new std::vector<LoadedLibrary>;
  return *list;
}

/// The folders that hosts have named, by their libraries' paths. The Lock guards it.
std::map<std::string, std::string>& folders() {
  static auto* const table = new std::map<std::string, std::string>;
  return *table;
}

void apply_options(const std::string& library, const Items& options) {
  for (size_t i = 0; i < options.size; i += 2) {
    if (!is_string(options[i]) || contents(options[i]) != "resources" ||
        !is_string(options[i + 1])) {
      fail(FERRULE_KIND_TYPE, {"a library takes no options but 'resources', a folder's path"});
    }
    require_absolute("'resources'", contents(options[i + 1]));
    const Lock lock;
    folders()[library] = contents(options[i + 1]);
  }
}

Module& instantiate(const ferrule_module_info& info, const Items* options) {
  if (info.abi_version > FERRULE_ABI_VERSION) {
    fail(FERRULE_KIND_RUNTIME,
         {"it needs ABI version ", info.abi_version, ", but this runtime has ", "version ",
          FERRULE_ABI_VERSION, "; upgrade Ferrule"});
  }
  if (info.size < sizeof info || !info.create) fail(FERRULE_KIND_RUNTIME, {"its entry is damaged"});
  const std::string path = platform::library_at(reinterpret_cast<const void*>(info.create));
  if (options) apply_options(path, *options);
  Library& library = library_of(&info);
  const std::lock_guard hold(library.mutex);
  if (library.creating) fail(FERRULE_KIND_RUNTIME, {"it loads itself while it is being loaded"});
  if (!library.module) {
    ferrule_value result{};
    library.creating = true;
    const ferrule_status status = info.create(&result);
    library.creating = false;
    const Value made = unwrap(status, result);
    if (!as<Module>(*made)) fail(FERRULE_KIND_RUNTIME, {"its entry gave no module"});
    pin(library.module = as<Module>(*made));
    const Lock lock;
    loaded().push_back({library.module, path});
  }
  return *library.module;
}

/// Undoes what a library does to this thread's arithmetic as it loads: one that was linked with
/// -ffast-math turns on flushing to zero.
class SavedArithmetic {
 public:
  SavedArithmetic() { std::fegetenv(&saved_); }
  SavedArithmetic(const SavedArithmetic&) = delete;
  SavedArithmetic& operator=(const SavedArithmetic&) = delete;
  ~SavedArithmetic() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace

std::vector<LoadedLibrary> loaded_libraries() {
  const Lock lock;
  return loaded();
}

Module& load_library(const std::string& path, const platform::InputFile& file,
                     const Items* options) {
  const SavedArithmetic arithmetic;
  const ferrule_module_info* info = platform::load_entry(path, file);
  if (!info) {
    fail(FERRULE_KIND_RUNTIME,
         {"'", path, "' is not a Ferrule module: it exports no ferrule_module_entry"});
  }
  try {
    return instantiate(*info, options);
  } catch (const Failure& failure) {
    fail_within({"cannot load '", path, "': "}, failure);
  }
}

std::string resource_folder(const std::string& library) {
  const Lock lock;
  const auto found = folders().find(library);
  return found == folders().end() ? library + ".resources" : found->second;
}

void require_absolute(const char* what, std::string_view path) {
  const bool absolute = path.find_first_of("/\\") == 0 || (path.size() > 2 && path[1] == ':');
  if (absolute && path.find('\0') == path.npos) return;
  fail(FERRULE_KIND_VALUE, {what, " must be an absolute path, not '", path, "'"});
}

Module* load_if_present(const std::string& path) {
  std::optional<platform::InputFile> file;
  try {
    file.emplace(path);
  } catch (const Failure& failure) {
    if (failure.error->kind != FERRULE_KIND_NOT_FOUND) throw;
    return nullptr;
  }
  if (!platform::is_library(*file)) fail(FERRULE_KIND_RUNTIME, {"'", path, "' is no library"});
  return &load_library(path, *file, nullptr);
}

}  // namespace ferrule::runtime
