#include "module/resources.h"

#include "module/library.h"
#include "module/plugins.h"
#include "platform/platform.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

/// Whether a name stays inside its folder, and means the same on every platform.
bool is_portable(std::string_view name) {
  const std::string parts = cat({"/", name, "/"});
  return name.find_first_of(std::string_view("\\:\0", 3)) == name.npos &&
         parts.find("//") == parts.npos && parts.find("/../") == parts.npos;
}

}  // namespace

std::string find_resource(const void* address, std::string_view name) {
  if (!is_portable(name)) {
    fail(FERRULE_KIND_VALUE, {"'", name, "' is no name for a resource: it must be a relative path,",
                              " with '/' between its parts and no '..'"});
  }
  std::string library = platform::library_at(address);
  std::string path = cat({resource_folder(library), "/", name});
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
