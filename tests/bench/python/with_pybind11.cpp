// The functions of with_ferrule.cpp.
#include <pybind11/functional.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstdint>
#include <stdexcept>

namespace py = pybind11;

namespace {

using Vector = py::array_t<float, py::array::c_style>;

std::int64_t add(std::int64_t a, std::int64_t b) { return a + b; }

void add_first(const Vector& a, const Vector& b, Vector& out) {
  if (a.size() != b.size() || a.size() != out.size()) throw std::invalid_argument("extents differ");
  out.mutable_unchecked<1>()(0) = a.unchecked<1>()(0) + b.unchecked<1>()(0);
}

Vector ramp(py::ssize_t n) {
  Vector out(n);
  float* data = out.mutable_data();
  for (py::ssize_t i = 0; i < n; ++i) data[i] = static_cast<float>(i);
  return out;
}

std::int64_t sum_calls(const std::function<std::int64_t(std::int64_t)>& f, std::int64_t n) {
  std::int64_t total = 0;
  for (std::int64_t i = 0; i < n; ++i) total += f(i);
  return total;
}

}  // namespace

PYBIND11_MODULE(with_pybind11, m) {
  m.def("add", add);
  m.def("add_first", add_first);
  m.def("ramp", ramp);
  m.def("sum_calls", sum_calls);
}
