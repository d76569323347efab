// Files and threads on Linux and macOS.
#ifndef _WIN32
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "platform/platform.h"
#include "value/error.h"

namespace ferrule::runtime::platform {
namespace {

[[noreturn]] void fail_file(const char* action, const std::string& path, int code) {
  const char* kind = code == ENOENT || code == ENOTDIR ? FERRULE_KIND_NOT_FOUND
                     : code == ENOMEM                  ? FERRULE_KIND_MEMORY
                                                       : FERRULE_KIND_RUNTIME;
  fail(kind, {"cannot ", action, " '", path, "': ", std::strerror(code)});
}

bool write_all(int descriptor, std::string_view data) {
  while (!data.empty()) {
    const ssize_t written = write(descriptor, data.data(), std::min<size_t>(data.size(), 1 << 30));
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) data.remove_prefix(written);
  }
  return true;
}

struct Mapping {
  void* address = MAP_FAILED;
  size_t size = 0;
  ~Mapping() {
    if (address != MAP_FAILED) munmap(address, size);
  }
};

struct StackBounds {
  uintptr_t low = 0;
  size_t size = 0;
};

StackBounds find_stack_bounds() {
  StackBounds bounds;
#ifdef __APPLE__
  bounds.size = pthread_get_stacksize_np(pthread_self());
  bounds.low = reinterpret_cast<uintptr_t>(pthread_get_stackaddr_np(pthread_self())) - bounds.size;
#else
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return bounds;
  void* low = nullptr;
  pthread_attr_getstack(&attributes, &low, &bounds.size);
  pthread_attr_destroy(&attributes);
  bounds.low = reinterpret_cast<uintptr_t>(low);
#ifndef __GLIBC__
  // For the first thread, musl counts only what the stack has grown to so far.
  if (rlimit limit{}; gettid() == getpid()) {
    if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return {};
    bounds = {bounds.low + bounds.size - limit.rlim_cur, limit.rlim_cur};
  }
#endif
#endif
  return bounds;
}

}  // namespace

// O_NONBLOCK keeps the open of a named pipe from waiting for a writer.
InputFile::InputFile(const std::string& path)
    : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail_file("open", path, errno);
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail(FERRULE_KIND_RUNTIME, {"cannot open '", path, "': it is not a regular file"});
  }
  size_ = status.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::read(uint64_t offset, void* target, size_t count) const {
  for (size_t done = 0; done < count;) {
    const ssize_t got =
        pread(descriptor_, static_cast<char*>(target) + done,
              std::min<size_t>(count - done, 1 << 30), static_cast<off_t>(offset + done));
    if (got == 0) fail(FERRULE_KIND_RUNTIME, {"'", path_, "' is cut off"});
    if (got < 0 && errno != EINTR) fail_file("read", path_, errno);
    if (got > 0) done += got;
  }
}

const char* InputFile::map(Context& owner) const {
  auto* mapping = new Mapping;
  owner = Context(mapping, [](void* data) { delete static_cast<Mapping*>(data); });
  mapping->size = size_;
  mapping->address = mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (mapping->address == MAP_FAILED) fail_file("map", path_, errno);
  return static_cast<const char*>(mapping->address);
}

void write_atomically(const std::string& path, std::string_view header, std::string_view body) {
  // An existing file is replaced where it really is, and keeps its permissions.
  char resolved[PATH_MAX];
  struct stat existing{};
  const bool exists = realpath(path.c_str(), resolved) && stat(resolved, &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    fail(FERRULE_KIND_RUNTIME, {"cannot write '", path, "': it is not a regular file"});
  }
  const std::string target = exists ? resolved : path;
  const std::string folder = target.substr(0, target.rfind('/') + 1);

  static std::atomic<uint64_t> serial{0};
  std::string draft;
  int descriptor = -1;
  while (descriptor < 0) {
    draft = cat({folder, ".ferrule-", getpid(), "-", serial++});
    descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno != EEXIST) fail_file("write", path, errno);
  }
  if (exists) fchmod(descriptor, existing.st_mode & 0777);
  const bool written =
      write_all(descriptor, header) && write_all(descriptor, body) && fsync(descriptor) == 0;
  int code = written ? 0 : errno;
  if (close(descriptor) != 0 && code == 0) code = errno;
  if (code == 0 && std::rename(draft.c_str(), target.c_str()) != 0) code = errno;
  if (code != 0) {
    unlink(draft.c_str());
    fail_file("write", path, code);
  }
}

std::string program_path() {
#ifdef __APPLE__
  char path[PATH_MAX] = "";
  uint32_t capacity = sizeof path;
  _NSGetExecutablePath(path, &capacity);
#else
  const char* path = "/proc/self/exe";
#endif
  char resolved[PATH_MAX];
  if (!realpath(path, resolved)) fail_file("find", path, errno);
  return resolved;
}

size_t stack_left() {
  thread_local const StackBounds bounds = find_stack_bounds();
  const uintptr_t left = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - bounds.low;
  // A coroutine runs on a stack of its own, outside the thread's.
  return left < bounds.size ? left : SIZE_MAX;
}

}  // namespace ferrule::runtime::platform
#endif
