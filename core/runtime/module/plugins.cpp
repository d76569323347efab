#include "module/plugins.h"

#include <algorithm>

#include "module/library.h"
#include "platform/platform.h"
#include "value/registry.h"

namespace ferrule::runtime {
namespace {

/// Each format's main plug-in. They are all pinned.
Registry& main_plugins() {
  return lasting([] { return new Registry; });
}

/// The Lock guards it.
std::vector<std::string>& added_folders() {
  static auto* const folders = new std::vector<std::string>;
  return *folders;
}

/// Where a library of this name may be, in order.
std::vector<std::string> library_paths(const std::string& name) {
  std::vector<std::string> paths{platform::sibling_library(name)};
  const std::string file = paths[0].substr(paths[0].find_last_of("/\\") + 1);
  if (file.empty()) return {};  // A static runtime.
  const Lock lock;
  for (const std::string& folder : added_folders()) paths.push_back(cat({folder, "/", file}));
  return paths;
}

std::string lower_case(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return out;
}

Module* find_main_plugin(const std::string& format) {
  if (const Registry::Entry added = main_plugins().find(format)) return as<Module>(added.get());
  if (format.empty() ||
      format.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") != format.npos) {
    return nullptr;
  }
  for (const std::string& path : library_paths("ferrule_" + format)) {
    if (Module* plugin = load_if_present(path)) {
      main_plugins().set(format, plugin);
      return plugin;
    }
  }
  return nullptr;
}

}  // namespace

std::string format_of(std::string_view path) {
  const size_t dot = path.find_last_of("./\\");
  return dot != path.npos && path[dot] == '.' ? lower_case(path.substr(dot + 1)) : "";
}

void add_plugin(std::string_view format, Module& plugin) {
  plugin.entry("load");
  pin(&plugin);
  main_plugins().set(lower_case(format), &plugin);
}

void add_plugin_folder(std::string_view folder) {
  require_absolute("a folder of plug-ins", folder);
  const Lock lock;
  std::vector<std::string>& folders = added_folders();
  if (std::find(folders.begin(), folders.end(), folder) == folders.end()) {
    folders.emplace_back(folder);
  }
}

Module& require_plugin(std::string_view format) {
  Module* plugin = find_main_plugin(lower_case(format));
  if (!plugin) fail(FERRULE_KIND_RUNTIME, {"no plug-in for '.", format, "' files is installed"});
  return *plugin;
}

std::vector<Module*> find_plugins(std::string_view format) {
  std::vector<Module*> plugins;
  Module* main = find_main_plugin(lower_case(format));
  if (main) plugins.push_back(main);
  for (const auto& [module, path] : loaded_libraries()) {
    if (module != main && !format.empty() && module->format("plugin") == format) {
      plugins.push_back(module);
    }
  }
  return plugins;
}

Module& plugin_of(const Module& model) {
  const std::string_view format = model.format("model");
  if (format.empty() || model.entries.empty()) {
    fail(FERRULE_KIND_TYPE, {"module '", model.signature.name, "' is not a model"});
  }
  const ferrule_packed code = model.entries.begin()->second.overloads[0]->code();
  const std::string library = platform::library_at(reinterpret_cast<const void*>(code));
  for (const auto& [module, path] : loaded_libraries()) {
    if (path == library && module->format("plugin") == format) return *module;
  }
  return require_plugin(format);  // One that is linked into a program or a module.
}

Value load_model(const std::vector<Module*>& plugins, std::string_view function,
                 const std::vector<ferrule_value>& positional, const Items* named) {
  Ref<Error> first;
  for (const Module* plugin : plugins) {
    try {
      Value model = call_by_name(*plugin->entry(function).function, positional, named);
      if (as<Module>(*model)) return model;
      fail(FERRULE_KIND_RUNTIME, {"the plug-in '", plugin->signature.name, "' gave no module"});
    } catch (const Failure& failure) {
      if (!first) first = failure.error;
    }
  }
  throw Failure(first);
}

}  // namespace ferrule::runtime
