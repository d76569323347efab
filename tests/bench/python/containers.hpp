// The containers that Ferrule and nanobind both pass.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

inline double last_double(const std::vector<double>& values) { return values.back(); }

inline std::vector<double> make_doubles(std::size_t count) {
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<double>(i);
  return values;
}

inline std::int64_t last_count(const std::map<std::string, std::int64_t>& counts) {
  return counts.rbegin()->second;
}
