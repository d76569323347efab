// The static runtime loads no libraries, so that a program that links it needs no dynamic loader.
#include "platform/platform.h"
#include "value/error.h"

namespace ferrule::runtime::platform {

const ferrule_module_info* load_entry(const std::string& path, const InputFile& /*file*/) {
  fail(FERRULE_KIND_RUNTIME, {"cannot load '", path, "': this runtime is linked statically"});
}

std::string library_at(const void* /*address*/) { return program_path(); }

std::string sibling_library(std::string_view /*name*/) { return {}; }

}  // namespace ferrule::runtime::platform
