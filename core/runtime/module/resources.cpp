#include "module/resources.h"

#include <map>

#include "base/lock.h"
#include "module/library.h"
#include "module/plugins.h"
#include "platform/platform.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

/// The folders that hosts have named, by their libraries' paths. The Lock guards it.
std::map<std::string, std::string>& folders() {
  static auto* const table = new std::map<std::string, std::string>;
  return *table;
}

std::string folder_of(const std::string& library) {
  const Lock lock;
  const auto found = folders().find(library);
  return found == folders().end() ? library + ".resources" : found->second;
}

/// Whether a name stays inside its folder, and means the same on every platform.
bool is_portable(std::string_view name) {
  const std::string parts = cat({"/", name, "/"});
  return name.find_first_of(std::string_view("\\:\0", 3)) == name.npos &&
         parts.find("//") == parts.npos && parts.find("/../") == parts.npos;
}

}  // namespace

void set_resource_folder(const std::string& library, std::string_view folder) {
  require_absolute("'resources'", folder);
  const Lock lock;
  folders()[library] = folder;
}

std::string find_resource(const void* address, std::string_view name) {
  if (!is_portable(name)) {
    fail(FERRULE_KIND_VALUE, {"'", name, "' is no name for a resource: it must be a relative path,",
                              " with '/' between its parts and no '..'"});
  }
  std::string library = platform::library_at(address);
  std::string path = cat({folder_of(library), "/", name});
  try {
    const platform::InputFile file(path);
  } catch (const Failure& failure) {
    fail_within({"no resource '", name, "' is packed with this module: "}, failure);
  }
  // A package may carry a plug-in of its own for the file: libembed_onnx.so, beside libembed.so.
  if (const std::string suffix = format_of(library); !suffix.empty()) {
    load_if_present(library.insert(library.size() - suffix.size() - 1, "_" + format_of(name)));
  }
  return path;
}

}  // namespace ferrule::runtime
