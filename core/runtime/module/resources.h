// The files that are packed with a module's library.
#pragma once

#include <string>
#include <string_view>

namespace ferrule::runtime {

/// The path of an existing resource of the library that holds `address`. It loads the library's
/// own plug-in for such files, if there is one.
std::string find_resource(const void* address, std::string_view name);

}  // namespace ferrule::runtime
