// Loading a file as a module: a library by itself, and any other through a plug-in.
#include "module/library.h"
#include "module/plugins.h"

namespace ferrule::runtime {
namespace {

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
}  // namespace ferrule::runtime

ferrule_status ferrule_module_load(const char* path, const ferrule_object* options,
                                   ferrule_value* result) {
  using namespace ferrule::runtime;
  return answer(result, [&] { return load(required(path, "path"), options); });
}
