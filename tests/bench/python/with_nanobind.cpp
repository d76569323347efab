// The functions of with_ferrule.cpp. Unnamed arguments give nanobind its fastest dispatcher.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <nanobind/trampoline.h>

#include <cstdint>
#include <stdexcept>

#include "classes.hpp"
#include "containers.hpp"

namespace nb = nanobind;

namespace {

template <class Element>
using Vector = nb::ndarray<Element, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::int64_t add(std::int64_t a, std::int64_t b) { return a + b; }

void add_first(const Vector<const float>& a, const Vector<const float>& b,
               const Vector<float>& out) {
  if (a.size() != b.size() || a.size() != out.size()) throw std::invalid_argument("extents differ");
  out(0) = a(0) + b(0);
}

nb::ndarray<nb::numpy, float, nb::ndim<1>> ramp(std::size_t n) {
  auto* data = new float[n];
  for (std::size_t i = 0; i < n; ++i) data[i] = static_cast<float>(i);
  const nb::capsule owner(data,
                          [](void* memory) noexcept { delete[] static_cast<float*>(memory); });
  return {data, {n}, owner};
}

std::int64_t sum_calls(const std::function<std::int64_t(std::int64_t)>& f, std::int64_t n) {
  std::int64_t total = 0;
  for (std::int64_t i = 0; i < n; ++i) total += f(i);
  return total;
}

struct HostStep : Step {
  NB_TRAMPOLINE(Step, 1);
  std::int64_t apply(std::int64_t i) const override { NB_OVERRIDE_PURE(apply, i); }
};

}  // namespace

NB_MODULE(with_nanobind, m) {  // NOLINT(performance-unnecessary-value-param)
  m.def("add", add);
  m.def("add_first", add_first);
  m.def("ramp", ramp);
  m.def("sum_calls", sum_calls);
  m.def("last_double", last_double);
  m.def("make_doubles", make_doubles);
  m.def("last_count", last_count);
  nb::class_<Counter>(m, "Counter")
      .def(nb::init<std::int64_t>())
      .def("plus", &Counter::plus)
      .def_rw("value", &Counter::value);
  nb::class_<Step, HostStep>(m, "Step").def(nb::init<>()).def("apply", &Step::apply);
  m.def("sum_steps", sum_steps);
}
