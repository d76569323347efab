#include "loader.h"

#include <algorithm>

#include "platform.h"
#include "registry.h"

namespace ferrule::runtime {
namespace {

Registry& plugins() {
  static auto* const registry = new Registry;
  return *registry;
}

/// One loaded library. Its lock is held while it makes its module, which may load others.
struct Library {
  std::recursive_mutex mutex;
  bool creating = false;
  Value module;
};

Library& library_of(const ferrule_module_info* info) {
  static auto* const libraries = new std::map<const ferrule_module_info*, Library>;
  const Lock lock;
  return (*libraries)[info];
}

Value instantiate(const ferrule_module_info& info) {
  if (info.abi_version > FERRULE_ABI_VERSION) {
    fail(FERRULE_KIND_RUNTIME,
         {"it needs ABI version ", info.abi_version, ", but this runtime has ", "version ",
          FERRULE_ABI_VERSION, "; upgrade Ferrule"});
  }
  if (info.size < sizeof info || !info.create) fail(FERRULE_KIND_RUNTIME, {"its entry is damaged"});
  Library& library = library_of(&info);
  const std::lock_guard hold(library.mutex);
  if (library.creating) fail(FERRULE_KIND_RUNTIME, {"it loads itself while it is being loaded"});
  if (library.module->tag == FERRULE_NONE) {
    ferrule_value result{};
    library.creating = true;
    const ferrule_status status = info.create(&result);
    library.creating = false;
    Value made = unwrap(status, result);
    if (!as<Module>(*made)) fail(FERRULE_KIND_RUNTIME, {"its entry gave no module"});
    pin(made->as.object);
    library.module = std::move(made);
  }
  return library.module;
}

Value load_library(const std::string& path, const platform::InputFile& file) {
  const ferrule_module_info* info = platform::load_entry(path, file);
  if (!info) {
    fail(FERRULE_KIND_RUNTIME,
         {"'", path, "' is not a Ferrule module: it exports no ferrule_module_entry"});
  }
  try {
    return instantiate(*info);
  } catch (const Failure& failure) {
    fail_within({"cannot load '", path, "': "}, failure);
  }
}

std::string lower_case(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return out;
}

/// The plug-in for a lower-case format, or none.
Value find_plugin(const std::string& format) {
  if (Registry::Entry added = plugins().find(format)) return added;
  if (format.empty() ||
      format.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") != format.npos) {
    return {};
  }
  const std::string path = platform::sibling_library("ferrule_" + format);
  std::optional<platform::InputFile> file;
  try {
    file.emplace(path);
  } catch (const Failure& failure) {
    if (failure.error->kind != FERRULE_KIND_NOT_FOUND) throw;
    return {};
  }
  Value plugin = load_library(path, *file);
  plugins().set(format, plugin->as.object);
  return plugin;
}

Value load(const std::string& path, const ferrule_object* options) {
  const Items* pairs =
      options ? as_map(object_value(const_cast<ferrule_object*>(options))) : nullptr;
  if (options && !pairs) fail_handle(options, "a map of options");
  const size_t option_count = pairs ? pairs->size / 2 : 0;

  const platform::InputFile file(path);
  if (platform::is_library(file)) {
    if (option_count)
      fail(FERRULE_KIND_TYPE, {"'", path, "' is a library, which takes no options"});
    return load_library(path, file);
  }
  const size_t dot = path.find_last_of("./\\");
  const std::string format =
      dot != path.npos && path[dot] == '.' ? lower_case(path.substr(dot + 1)) : "";
  const Value plugin = find_plugin(format);
  if (plugin->tag == FERRULE_NONE) {
    fail(FERRULE_KIND_RUNTIME,
         {"'", path, "' is not a Ferrule module: it is no shared library, and ",
          "no plug-in for '.", format, "' files is installed"});
  }
  std::vector<ferrule_value> args{view_value(path)};
  std::vector<ferrule_value> names;
  for (size_t i = 0; i < option_count; ++i) {
    names.push_back((*pairs)[2 * i]);
    args.push_back((*pairs)[2 * i + 1]);
  }
  Function* loader = as<Module>(*plugin)->entry("load").function.get();
  ferrule_value result{};
  Value module = unwrap(ferrule_function_call_named(loader, args.data(), args.size(), names.data(),
                                                    names.size(), &result),
                        result);
  if (!as<Module>(*module)) fail(FERRULE_KIND_RUNTIME, {"the ", format, " plug-in gave no module"});
  return module;
}

}  // namespace

Value require_plugin(std::string_view format) {
  Value plugin = find_plugin(lower_case(format));
  if (plugin->tag == FERRULE_NONE) {
    fail(FERRULE_KIND_RUNTIME, {"no plug-in for '.", format, "' files is installed"});
  }
  return plugin;
}

void add_plugin(std::string_view format, Module& plugin) {
  plugin.entry("load");
  pin(&plugin);
  plugins().set(lower_case(format), &plugin);
}

}  // namespace ferrule::runtime

ferrule_status ferrule_module_load(const char* path, const ferrule_object* options,
                                   ferrule_value* result) {
  using namespace ferrule::runtime;
  return answer(result, [&] { return load(required(path, "path"), options); });
}
