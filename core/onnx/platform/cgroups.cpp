// The processor quota of a Linux container, in either version of control groups.
#ifdef __linux__
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "platform/platform.h"

namespace ferrule::onnx::platform {
namespace {

/** The start of a file, or nothing if it cannot be read. */
std::string read_start(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return "";
  char text[8192];
  const size_t size = std::fread(text, 1, sizeof text, file);
  std::fclose(file);
  return {text, size};
}

/** Removes and returns the text before a separator. */
std::string_view take_until(char separator, std::string_view& text) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

/** Lowers `limit` to the whole processors of a "QUOTA PERIOD". "max" and -1 mean no quota. */
void tighten(std::optional<int64_t>& limit, const std::string& text) {
  char* rest = nullptr;
  const int64_t quota = std::strtoll(text.c_str(), &rest, 10);
  const int64_t period = std::strtoll(rest, nullptr, 10);
  if (quota <= 0 || period <= 0) return;
  limit = std::clamp<int64_t>(quota / period, 1, limit.value_or(INT64_MAX));
}

}  // namespace

std::optional<int64_t> processor_quota(const std::string& root) {
  std::optional<int64_t> limit;
  const std::string listing = read_start(root + "/proc/self/cgroup");
  // A line is "NUMBER:CONTROLLERS:GROUP", and version 2 lists no controllers.
  for (std::string_view lines = listing; !lines.empty();) {
    std::string_view group = take_until('\n', lines);
    take_until(':', group);
    std::string_view controllers = take_until(':', group);
    const bool is_unified = controllers.empty();
    bool has_cpu = is_unified;
    while (!has_cpu && !controllers.empty()) has_cpu = take_until(',', controllers) == "cpu";
    if (!has_cpu) continue;
    // Every ancestor's quota counts. A container may also see its own group mounted as the top.
    std::string folder = root + (is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    do {
      folder.append(take_until('/', group)).push_back('/');
      tighten(limit, is_unified ? read_start(folder + "cpu.max")
                                : read_start(folder + "cpu.cfs_quota_us") +
                                      read_start(folder + "cpu.cfs_period_us"));
    } while (!group.empty());
  }
  return limit;
}

}  // namespace ferrule::onnx::platform
#endif
