// Linux and macOS.
#ifndef _WIN32
#include <fcntl.h>
#include <ferrule/ferrule.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "base/error.h"
#include "platform/platform.h"

namespace ferrule::onnx::platform {
namespace {

[[noreturn]] void fail_to_open(const std::string& path, int code) {
  const bool missing = code == ENOENT || code == ENOTDIR;
  raise(missing ? FERRULE_KIND_NOT_FOUND : FERRULE_KIND_RUNTIME,
        {"cannot open '", path, "': ", std::strerror(code)});
}

Stamp stamp_from(const struct stat& status) {
#ifdef __APPLE__
  const timespec& time = status.st_mtimespec;
#else
  const timespec& time = status.st_mtim;
#endif
  return {{static_cast<uint64_t>(status.st_dev), status.st_ino},
          static_cast<uint64_t>(status.st_size),
          static_cast<uint64_t>(time.tv_sec) * 1000000000 + time.tv_nsec};
}

}  // namespace

std::string with_slashes(std::string_view path) { return std::string(path); }

bool is_relative(std::string_view path) { return !path.starts_with('/'); }

std::string real_path(const std::string& path) {
  require(path.find('\0') == std::string::npos, "a path holds a NUL");
  const std::unique_ptr<char, decltype(&std::free)> real(realpath(path.c_str(), nullptr),
                                                         &std::free);
  if (real == nullptr) fail_to_open(path, errno);
  return real.get();
}

std::optional<Stamp> stamp_of(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return stamp_from(status);
}

std::string_view map_file(const std::string& path, Stamp& stamp) {
  // O_NONBLOCK, so that a named pipe is refused instead of waited for.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) fail_to_open(path, errno);
  struct stat status = {};
  const bool is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  const auto size = static_cast<size_t>(is_regular ? status.st_size : 0);
  void* data = size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : nullptr;
  const int code = errno;
  close(descriptor);
  require(is_regular, "'", path, "' is not a file");
  if (data == MAP_FAILED) fail_to_open(path, code);
  stamp = stamp_from(status);
  return {static_cast<const char*>(data), size};
}

void unmap_file(std::string_view bytes) {
  if (!bytes.empty()) munmap(const_cast<char*>(bytes.data()), bytes.size());
}

void evict(std::string_view part) {
  const size_t slack = reinterpret_cast<uintptr_t>(part.data()) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char*>(part.data()) - slack, part.size() + slack, MADV_DONTNEED);
}

void prefer_large_pages([[maybe_unused]] void* block, [[maybe_unused]] size_t size) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kLargePage = size_t{2} << 20;
  const size_t lead = -reinterpret_cast<uintptr_t>(block) % kLargePage;
  if (size < lead + kLargePage) return;
  madvise(static_cast<char*>(block) + lead, (size - lead) / kLargePage * kLargePage, MADV_HUGEPAGE);
#endif
}

size_t physical_memory() {
  return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

int64_t processor_count() {
  int64_t count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) count = CPU_COUNT(&allowed);
  count = std::min(count, processor_quota("").value_or(count));
#endif
  return count;
}

void after_fork(void (*in_child)()) { pthread_atfork(nullptr, nullptr, in_child); }

}  // namespace ferrule::onnx::platform
#endif
