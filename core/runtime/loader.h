// Modules from files: shared libraries, and the plug-ins that read other formats.
#pragma once

#include "module.h"

namespace ferrule::runtime {

/// The plug-in for a file extension. It fails, saying what to install, if there is none.
Value require_plugin(std::string_view format);

void add_plugin(std::string_view format, Module& plugin);

}  // namespace ferrule::runtime
