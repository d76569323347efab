// The files that are packed with a module's library.
#pragma once

#include <string>
#include <string_view>

namespace ferrule::runtime {

/// From now on, the library at the path `library` has its resources in `folder`.
void set_resource_folder(const std::string& library, std::string_view folder);

/// The path of an existing resource of the library that holds `address`. It loads the library's
/// own plug-in for such files, if there is one.
std::string find_resource(const void* address, std::string_view name);

}  // namespace ferrule::runtime
