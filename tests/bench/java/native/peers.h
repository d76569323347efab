// The benchmark's functions as plain code, for SWIG's default proxies and for JNA.
#pragma once

#include <vector>

/** An array as a C++ library would define it. */
class Floats {
 public:
  explicit Floats(int size) : values_(static_cast<unsigned>(size)) {}
  float get(int i) const { return values_[static_cast<unsigned>(i)]; }
  void set(int i, float value) { values_[static_cast<unsigned>(i)] = value; }

 private:
  std::vector<float> values_;
};

inline void add_first_floats(const Floats& a, const Floats& b, Floats& out) {
  out.set(0, a.get(0) + b.get(0));
}

extern "C" long long add(long long a, long long b);
extern "C" void add_first(const float* a, const float* b, float* out);
