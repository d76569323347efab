// Windows.
#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <ferrule/ferrule.h>
#include <windows.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "base/error.h"
#include "platform/platform.h"

namespace ferrule::onnx::platform {
namespace {

// Paths that start with these may be of any length, and are taken as they are.
constexpr std::wstring_view kVerbatim = LR"(\\?\)";
constexpr std::wstring_view kVerbatimShare = LR"(\\?\UNC\)";
constexpr DWORD kLongestPath = 32768;

using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;

std::string to_utf8(std::wstring_view wide) {
  std::string bytes(3 * wide.size(), '\0');
  bytes.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()),
                                   bytes.data(), static_cast<int>(bytes.size()), nullptr, nullptr));
  return bytes;
}

[[noreturn]] void fail_to_open(const std::string& path) {
  const DWORD code = GetLastError();
  wchar_t words[256];
  std::wstring_view reason(
      words, FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr,
                            code, 0, words, std::size(words), nullptr));
  reason = reason.substr(0, reason.find_last_not_of(L".\r\n") + 1);
  const bool missing = code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND;
  raise(missing ? FERRULE_KIND_NOT_FOUND : FERRULE_KIND_RUNTIME,
        {"cannot open '", path, "': ", reason.empty() ? text("error ", code) : to_utf8(reason)});
}

std::wstring verbatim(const std::string& path) {
  require(path.find('\0') == std::string::npos, "a path holds a NUL");
  std::wstring wide(kLongestPath, L'\0'), full(kLongestPath, L'\0');
  if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path.c_str(), -1, wide.data(),
                          kLongestPath) == 0) {
    fail_to_open(path);
  }
  const DWORD size = GetFullPathNameW(wide.c_str(), kLongestPath, full.data(), nullptr);
  full.resize(size < kLongestPath ? size : 0);
  if (full.empty() || full.starts_with(kVerbatim) || full.starts_with(LR"(\\.\)")) return full;
  return full.starts_with(LR"(\\)") ? full.replace(0, 2, kVerbatimShare)
                                    : full.insert(0, kVerbatim);
}

/** Opens a file or a folder, or gives null. Others may still write, rename and delete it. */
Handle open_shared(const std::string& path, DWORD access) {
  const std::wstring name = verbatim(path);
  HANDLE handle =
      CreateFileW(name.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                  nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  return {handle != INVALID_HANDLE_VALUE ? handle : nullptr, &CloseHandle};
}

/** None unless it is a regular file. */
std::optional<Stamp> stamp_from(const Handle& file) {
  BY_HANDLE_FILE_INFORMATION info;
  if (file == nullptr || GetFileType(file.get()) != FILE_TYPE_DISK ||
      !GetFileInformationByHandle(file.get(), &info) ||
      (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) {
    return std::nullopt;
  }
  const auto both = [](uint64_t high, uint64_t low) { return high << 32 | low; };
  return Stamp{{info.dwVolumeSerialNumber, both(info.nFileIndexHigh, info.nFileIndexLow)},
               both(info.nFileSizeHigh, info.nFileSizeLow),
               both(info.ftLastWriteTime.dwHighDateTime, info.ftLastWriteTime.dwLowDateTime)};
}

}  // namespace

std::string with_slashes(std::string_view path) {
  std::string result(path);
  std::replace(result.begin(), result.end(), '\\', '/');
  return result;
}

// A colon names a drive, or one of a file's hidden streams.
bool is_relative(std::string_view path) {
  return !path.starts_with('/') && path.find(':') == std::string_view::npos;
}

std::string real_path(const std::string& path) {
  std::wstring real(kLongestPath, L'\0');
  const Handle file = open_shared(path, 0);
  const DWORD size =
      file != nullptr ? GetFinalPathNameByHandleW(file.get(), real.data(), kLongestPath, 0) : 0;
  if (size == 0 || size >= kLongestPath) fail_to_open(path);
  real.resize(size);
  if (real.starts_with(kVerbatimShare)) real.replace(0, kVerbatimShare.size(), LR"(\\)");
  if (real.starts_with(kVerbatim)) real.erase(0, kVerbatim.size());
  return with_slashes(to_utf8(real));
}

std::optional<Stamp> stamp_of(const std::string& path) {
  return stamp_from(open_shared(path, FILE_READ_ATTRIBUTES));
}

std::string_view map_file(const std::string& path, Stamp& stamp) {
  const Handle file = open_shared(path, GENERIC_READ);
  if (file == nullptr) fail_to_open(path);
  const std::optional<Stamp> found = stamp_from(file);
  require(found.has_value(), "'", path, "' is not a file");
  stamp = *found;
  if (stamp.size == 0) return {};
  const Handle section(CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr),
                       &CloseHandle);
  const void* data =
      section != nullptr ? MapViewOfFile(section.get(), FILE_MAP_READ, 0, 0, stamp.size) : nullptr;
  if (data == nullptr) fail_to_open(path);
  return {static_cast<const char*>(data), stamp.size};
}

void unmap_file(std::string_view bytes) {
  if (!bytes.empty()) UnmapViewOfFile(bytes.data());
}

// Unlocking pages that are not locked takes them out of the working set.
void evict(std::string_view part) { VirtualUnlock(const_cast<char*>(part.data()), part.size()); }

// Windows grants them only to privileged processes.
void prefer_large_pages(void* /*block*/, size_t /*size*/) {}

size_t physical_memory() {
  MEMORYSTATUSEX status = {};
  status.dwLength = sizeof status;
  return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : SIZE_MAX;
}

// The mask is empty if the process spans several groups of processors.
int64_t processor_count() {
  DWORD_PTR allowed = 0, present = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  return allowed != 0 ? std::popcount(allowed) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

void after_fork(void (* /*in_child*/)()) {}

}  // namespace ferrule::onnx::platform
#endif
