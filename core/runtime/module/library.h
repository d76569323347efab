// Modules from shared libraries. They are never unloaded, so a pointer to one stays good.
#pragma once

#include "module/module.h"

namespace ferrule::runtime {

struct LoadedLibrary {
  Module* module;
  std::string path;
};

/// The libraries so far, in the order of their loading.
std::vector<LoadedLibrary> loaded_libraries();

/// Refuses a relative path, which would move with the working folder.
void require_absolute(const char* what, std::string_view path);

/// The module of the library at `path`, or null if there is no such file.
Module* load_if_present(const std::string& path);

}  // namespace ferrule::runtime
