// What the plug-in needs from the operating system. Paths are UTF-8, and failures are thrown.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ferrule::onnx::platform {

/** The same path, with `/` between its parts. */
std::string with_slashes(std::string_view path);

/** Whether a path with slashes can be appended to a folder's: it names no root and no drive. */
bool is_relative(std::string_view path);

/** The absolute path of something that exists, with slashes, and with no link, `.` or `..`. */
std::string real_path(const std::string& path);

/** What tells a file from another, and from itself once it has been written to. */
struct Stamp {
  std::array<uint64_t, 2> identity = {};
  uint64_t size = 0;
  uint64_t modified = 0;

  bool operator==(const Stamp&) const = default;
};

/** The stamp of the file that has this path now, if there is one. */
std::optional<Stamp> stamp_of(const std::string& path);

/** Maps the whole of a regular file for reading, and sets its stamp. */
std::string_view map_file(const std::string& path, Stamp& stamp);
void unmap_file(std::string_view bytes);

/** Gives back the pages of a part of a mapped file. They can be read again. */
void evict(std::string_view part);

/** Asks for large pages behind a block of the heap, where the system gives them on request. */
void prefer_large_pages(void* block, size_t size);

/** The bytes of memory that the machine has. */
size_t physical_memory();

/** The processors that this process may run on, and has the quota for. */
int64_t processor_count();

/**
 * The whole processors that Linux's control groups allow this process, if they set a limit. `root`
 * is the folder that holds `proc` and `sys`, without a slash at its end.
 */
std::optional<int64_t> processor_quota(const std::string& root);

/** Registers what the child of a fork runs first, on systems that can fork. */
void after_fork(void (*in_child)());

/** Tells the processor that this thread is waiting in a loop. */
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

}  // namespace ferrule::onnx::platform
