// The classes that Ferrule and nanobind both bind.
#pragma once

#include <cstdint>

struct Counter {
  explicit Counter(std::int64_t value) : value(value) {}
  std::int64_t plus(std::int64_t other) const { return value + other; }

  std::int64_t value;
};

struct Step {
  virtual ~Step() = default;
  virtual std::int64_t apply(std::int64_t i) const = 0;
};

inline std::int64_t sum_steps(const Step& step, std::int64_t n) {
  std::int64_t total = 0;
  for (std::int64_t i = 0; i < n; ++i) total += step.apply(i);
  return total;
}
