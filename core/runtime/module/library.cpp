#include "module/library.h"

#include <cfenv>

#include "base/lock.h"
#include "module/plugins.h"
#include "module/resources.h"
#include "platform/platform.h"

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

void apply_options(const std::string& library, const Items& options) {
  for (size_t i = 0; i < options.size; i += 2) {
    if (!is_string(options[i]) || contents(options[i]) != "resources" ||
        !is_string(options[i + 1])) {
      fail(FERRULE_KIND_TYPE, {"a library takes no options but 'resources', a folder's path"});
    }
    set_resource_folder(library, contents(options[i + 1]));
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

Value load(const std::string& path, const ferrule_object* options) {
  const Items* pairs =
      options ? as_map(object_value(const_cast<ferrule_object*>(options))) : nullptr;
  if (options && !pairs) fail_handle(options, "a map of options");

  const platform::InputFile file(path);
  if (platform::is_library(file)) return Ref<Module>::share(&load_library(path, file, pairs));
  const std::string format = format_of(path);
  const std::vector<Module*> plugins = find_plugins(format);
  if (plugins.empty()) {
    fail(FERRULE_KIND_RUNTIME,
         {"'", path, "' is not a Ferrule module: it is no shared library, and ",
          "no plug-in for '.", format, "' files is installed"});
  }
  return load_model(plugins, "load", {view_value(path)}, pairs);
}

}  // namespace

std::vector<LoadedLibrary> loaded_libraries() {
  const Lock lock;
  return loaded();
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

ferrule_status ferrule_module_load(const char* path, const ferrule_object* options,
                                   ferrule_value* result) {
  using namespace ferrule::runtime;
  return answer(result, [&] { return load(required(path, "path"), options); });
}
