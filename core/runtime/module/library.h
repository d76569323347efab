// Modules from shared libraries. They are never unloaded, so a pointer to one stays good.
#pragma once

#include "module/module.h"
#include "platform/platform.h"

namespace ferrule::runtime {

struct LoadedLibrary {
  Module* module;
  std::string path;
};

/// The libraries so far, in the order of their loading.
std::vector<LoadedLibrary> loaded_libraries();

/// The module of a library that is open as `file`. `options` may be null.
Module& load_library(const std::string& path, const platform::InputFile& file,
                     const Items* options);

/// Where the library at the path `library` has its resources.
std::string resource_folder(const std::string& library);

/// Refuses a relative path, which would move with the working folder.
void require_absolute(const char* what, std::string_view path);

/// The module of the library at `path`, or null if there is no such file.
Module* load_if_present(const std::string& path);

}  // namespace ferrule::runtime
