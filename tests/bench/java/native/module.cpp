// The benchmark's functions as a Ferrule module, with every argument check on.
#include <ferrule/ferrule.hpp>

#include <cstdint>
#include <functional>

#include "counter.h"

namespace fr = ferrule;

struct HostStep : fr::Trampoline<Step> {
  using Trampoline::Trampoline;
  std::int64_t next(std::int64_t x) const override { FERRULE_OVERRIDE_PURE(next, x); }
};

FERRULE_MODULE(calls, m) {
  m.class_<Counter>("Counter")
      .init<>()
      .def("add", &Counter::add, fr::arg("n"), fr::quick())
      .def("peek", &Counter::peek, fr::arg("n"), fr::quick())
      .field("total", &Counter::total);
  m.class_<Step, HostStep>("Step").init<>().def_abstract("next", &Step::next, fr::arg("x"));
  m.def(
      "take", [](const Step& step, std::int64_t x) { return step.next(x); }, fr::arg("step"),
      fr::arg("x"));
  m.def(
      "add", [](std::int64_t a, std::int64_t b) { return a + b; }, fr::arg("a"), fr::arg("b"),
      fr::quick());
  m.def(
      "add_first",
      [](fr::View<const float, 1> a, fr::View<const float, 1> b, fr::View<float, 1> out) {
        out(0) = a(0) + b(0);
      },
      fr::arg("a").shape("n"), fr::arg("b").shape("n"), fr::arg("out").shape("n"), fr::quick());
  m.def(
      "apply",
      [](const std::function<std::int64_t(std::int64_t)>& f, std::int64_t x) { return f(x); },
      fr::arg("f"), fr::arg("x"));
}
