// The benchmark's classes, which every side binds.
#pragma once

#include <cstdint>

struct Counter {
  std::int64_t add(std::int64_t n) { return total += n; }
  std::int64_t peek(std::int64_t n) const { return total + n; }

  std::int64_t total = 0;
};

struct Step {
  virtual ~Step() = default;
  virtual std::int64_t next(std::int64_t x) const = 0;
};
