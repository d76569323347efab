// Files and threads on Windows.
#ifdef _WIN32
#include "platform/win32.h"

#include <algorithm>
#include <memory>

#include "platform/platform.h"
#include "value/error.h"

namespace ferrule::runtime::platform {
namespace {

constexpr size_t kLargestTransfer = size_t{1} << 30;
constexpr DWORD kLongestPath = 32768;
constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr std::wstring_view kLongMark = LR"(\\?\)";
constexpr std::wstring_view kLongShareMark = LR"(\\?\UNC\)";

struct Closer {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, Closer>;

/// Null on failure.
Handle open_file(const std::wstring& path, DWORD access, DWORD disposition, DWORD flags) {
  HANDLE handle =
      CreateFileW(path.c_str(), access, kShareAll, nullptr, disposition, flags, nullptr);
  return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle);
}

/// Opens folders too, so that they are refused as such and not for lack of access.
Handle open_existing(const std::wstring& path, DWORD access) {
  return open_file(path, access, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

uint64_t regular_size(HANDLE file, const char* action, const std::string& path) {
  BY_HANDLE_FILE_INFORMATION info;
  if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &info) ||
      (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)) {
    fail(FERRULE_KIND_RUNTIME, {"cannot ", action, " '", path, "': it is not a regular file"});
  }
  return uint64_t{info.nFileSizeHigh} << 32 | info.nFileSizeLow;
}

/// The text that `fill(buffer, capacity)` writes, or nothing if it fails.
template <typename Fill>
std::wstring filled(const Fill& fill) {
  std::wstring buffer(kLongestPath, L'\0');
  const DWORD size = fill(buffer.data(), kLongestPath);
  return buffer.substr(0, size < kLongestPath ? size : 0);
}

bool starts_with(std::wstring_view text, std::wstring_view start) {
  return text.substr(0, start.size()) == start;
}

std::string narrow(std::wstring_view text) {
  std::string out(3 * text.size(), '\0');
  out.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), out.data(),
                                 static_cast<int>(out.size()), nullptr, nullptr));
  return out;
}

std::string unmarked(std::wstring_view path) {
  if (starts_with(path, kLongShareMark))
    return R"(\\)" + narrow(path.substr(kLongShareMark.size()));
  return narrow(path.substr(starts_with(path, kLongMark) ? kLongMark.size() : 0));
}

bool write_all(HANDLE file, std::string_view data) {
  while (!data.empty()) {
    DWORD written = 0;
    const auto size = static_cast<DWORD>(std::min(data.size(), kLargestTransfer));
    if (!WriteFile(file, data.data(), size, &written, nullptr)) return false;
    data.remove_prefix(written);
  }
  return true;
}

/// An existing file is replaced where it really is.
std::string replaced_path(const std::string& path) {
  const std::wstring given = native_path(path);
  const Handle existing = open_existing(given, FILE_READ_ATTRIBUTES);
  if (!existing) return unmarked(given);
  regular_size(existing.get(), "write", path);
  const std::wstring real = filled([&](wchar_t* buffer, DWORD capacity) {
    return GetFinalPathNameByHandleW(existing.get(), buffer, capacity, 0);
  });
  return unmarked(real.empty() ? given : real);
}

}  // namespace

std::wstring native_path(const std::string& path) {
  if (path.empty()) fail_file("find", path, ERROR_PATH_NOT_FOUND);
  const std::wstring given = filled([&](wchar_t* buffer, DWORD capacity) {
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path.data(),
                               static_cast<int>(path.size()), buffer, static_cast<int>(capacity));
  });
  if (given.empty()) fail_file("find", path, ERROR_INVALID_NAME);
  std::wstring full = filled([&](wchar_t* buffer, DWORD capacity) {
    return GetFullPathNameW(given.c_str(), capacity, buffer, nullptr);
  });
  if (full.empty()) fail_file("find", path, ERROR_INVALID_NAME);
  if (full.size() < MAX_PATH || starts_with(full, kLongMark)) return full;
  return starts_with(full, LR"(\\)") ? full.replace(0, 2, kLongShareMark)
                                     : full.insert(0, kLongMark);
}

std::string module_path(HMODULE module) {
  return unmarked(filled([&](wchar_t* buffer, DWORD capacity) {
    return GetModuleFileNameW(module, buffer, capacity);
  }));
}

void fail_file(const char* action, const std::string& path, DWORD code) {
  const bool missing =
      code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND || code == ERROR_INVALID_NAME;
  const bool exhausted = code == ERROR_NOT_ENOUGH_MEMORY || code == ERROR_COMMITMENT_LIMIT;
  const char* kind = missing     ? FERRULE_KIND_NOT_FOUND
                     : exhausted ? FERRULE_KIND_MEMORY
                                 : FERRULE_KIND_RUNTIME;
  std::string reason = narrow(filled([&](wchar_t* buffer, DWORD capacity) {
    return FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, code,
                          0, buffer, capacity / 2, nullptr);
  }));
  reason.erase(reason.find_last_not_of(". \r\n") + 1);
  fail(kind, {"cannot ", action, " '", path, "': ", reason, " (error ", code, ")"});
}

InputFile::InputFile(const std::string& path) : path_(path) {
  const std::wstring native = native_path(path);
  Handle file = open_existing(native, GENERIC_READ);
  if (!file) fail_file("open", path, GetLastError());
  size_ = regular_size(file.get(), "open", path);
  descriptor_ = file.release();
}

InputFile::~InputFile() { CloseHandle(descriptor_); }

void InputFile::read(uint64_t offset, void* target, size_t count) const {
  for (size_t done = 0; done < count;) {
    OVERLAPPED position{};
    position.Offset = static_cast<DWORD>(offset + done);
    position.OffsetHigh = static_cast<DWORD>((offset + done) >> 32);
    DWORD got = 0;
    const auto size = static_cast<DWORD>(std::min(count - done, kLargestTransfer));
    if (!ReadFile(descriptor_, static_cast<char*>(target) + done, size, &got, &position)) {
      if (const DWORD code = GetLastError(); code != ERROR_HANDLE_EOF)
        fail_file("read", path_, code);
    }
    if (got == 0) fail(FERRULE_KIND_RUNTIME, {"'", path_, "' is cut off"});
    done += got;
  }
}

const char* InputFile::map(Context& owner) const {
  const Handle section(CreateFileMappingW(descriptor_, nullptr, PAGE_READONLY, 0, 0, nullptr));
  void* view = section ? MapViewOfFile(section.get(), FILE_MAP_READ, 0, 0, 0) : nullptr;
  if (!view) fail_file("map", path_, GetLastError());
  owner = Context(view, [](void* data) { UnmapViewOfFile(data); });
  return static_cast<const char*>(view);
}

void write_atomically(const std::string& path, std::string_view header, std::string_view body) {
  const std::string target = replaced_path(path);
  const std::wstring native = native_path(target);
  const std::string folder = target.substr(0, target.rfind('\\') + 1);

  static std::atomic<uint64_t> serial{0};
  std::wstring draft;
  Handle file;
  while (!file) {
    draft = native_path(cat({folder, ".ferrule-", GetCurrentProcessId(), "-", serial++}));
    file = open_file(draft, GENERIC_WRITE, CREATE_NEW, FILE_ATTRIBUTE_NORMAL);
    if (const DWORD code = GetLastError(); !file && code != ERROR_FILE_EXISTS) {
      fail_file("write", path, code);
    }
  }
  const bool written =
      write_all(file.get(), header) && write_all(file.get(), body) && FlushFileBuffers(file.get());
  DWORD code = written ? ERROR_SUCCESS : GetLastError();
  file.reset();
  if (written && !MoveFileExW(draft.c_str(), native.c_str(), MOVEFILE_REPLACE_EXISTING)) {
    code = GetLastError();
  }
  if (code != ERROR_SUCCESS) {
    DeleteFileW(draft.c_str());
    fail_file("write", path, code);
  }
}

std::string program_path() { return module_path(nullptr); }

size_t stack_left() {
  ULONG_PTR low = 0, high = 0;
  GetCurrentThreadStackLimits(&low, &high);
  const uintptr_t left = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - low;
  // A coroutine runs on a stack of its own, outside the thread's.
  return left < high - low ? left : SIZE_MAX;
}

}  // namespace ferrule::runtime::platform
#endif
