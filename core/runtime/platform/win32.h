// Windows' paths and errors, in the runtime's terms.
#pragma once
#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <string>

namespace ferrule::runtime::platform {

/// A UTF-8 path as Windows takes it: absolute, in UTF-16, and marked if it is too long for
/// MAX_PATH.
std::wstring native_path(const std::string& path);

/// The UTF-8 path of a loaded library, or with null of the program.
std::string module_path(HMODULE module);

/// Throws the error for a code from GetLastError.
[[noreturn]] void fail_file(const char* action, const std::string& path, DWORD code);

}  // namespace ferrule::runtime::platform
#endif
