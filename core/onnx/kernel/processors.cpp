// How many processors this process may use.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include "kernel/parallel.h"

#ifdef __linux__
#include <sched.h>
#endif

namespace ferrule::onnx {
namespace {

#ifdef __linux__
std::string read_start(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return "";
  char text[4096];
  const size_t size = std::fread(text, 1, sizeof text, file);
  std::fclose(file);
  return {text, size};
}

/** The whole processors in a "quota period" text. "max" and -1 mean no limit. */
long long quota_in(const std::string& text) {
  char* rest = nullptr;
  const long long quota = std::strtoll(text.c_str(), &rest, 10);
  const long long period = std::strtoll(rest, nullptr, 10);
  return quota > 0 && period > 0 ? std::max(1LL, quota / period) : kMaxThreads;
}

/** The process's control group in the hierarchy whose line has this marker. */
std::string group_after(const std::string& groups, const std::string& marker) {
  const size_t found = groups.find(marker);
  if (found == std::string::npos) return "";
  const size_t start = found + marker.size();
  return groups.substr(start, groups.find('\n', start) - start);
}

/** The tightest quota on the process's control group and its ancestors, in either version. */
long long container_limit() {
  const std::string groups = "\n" + read_start("/proc/self/cgroup");
  const auto parent = [](const std::string& group) {
    const size_t slash = group.rfind('/');
    return group.substr(0, slash == std::string::npos ? 0 : slash);
  };
  long long limit = kMaxThreads;
  for (std::string group = group_after(groups, "\n0::");; group = parent(group)) {
    limit = std::min(limit, quota_in(read_start("/sys/fs/cgroup" + group + "/cpu.max")));
    if (group.empty()) break;
  }
  std::string group = group_after(groups, ":cpu,cpuacct:");
  if (group.empty()) group = group_after(groups, ":cpu:");
  for (;; group = parent(group)) {
    const std::string stem = "/sys/fs/cgroup/cpu" + group + "/cpu.cfs_";
    limit =
        std::min(limit, quota_in(read_start(stem + "quota_us") + read_start(stem + "period_us")));
    if (group.empty()) break;
  }
  return limit;
}
#endif

int count_processors() {
  long long count = std::thread::hardware_concurrency();
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) count = CPU_COUNT(&allowed);
  count = std::min(count, container_limit());
#endif
  return static_cast<int>(std::clamp<long long>(count, 1, kMaxThreads));
}

}  // namespace

int available_threads() {
  static const int count = count_processors();
  return count;
}

}  // namespace ferrule::onnx
