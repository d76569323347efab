#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

template <typename T, int Rank>
using View = nanobind::ndarray<T, nanobind::ndim<Rank>, nanobind::device::cpu>;

#include "functions.hpp"

using nanobind::arg;

NB_MODULE(ten, m) {
  m.def("add", add, arg("a"), arg("b"));
  m.def("mix", mix, arg("a"), arg("b"), arg("t") = 0.5);
  m.def("is_even", is_even, arg("n"));
  m.def("greet", greet, arg("name"));
  m.def("count_up", count_up, arg("n"));
  m.def("or_zero", or_zero, arg("value"));
  m.def("apply", apply, arg("f"), arg("x"));
  m.def("sum", sum, arg("x"));
  m.def("scale", scale, arg("image"), arg("factor") = 2.0F);
  m.def("axpy", axpy, arg("a"), arg("x"), arg("y"));
}
