// The benchmark's functions, which each peer has too. All of them keep the GIL.
#include <ferrule/ferrule.hpp>

#include <cstdint>
#include <functional>

#include "classes.hpp"

namespace fr = ferrule;

namespace {

std::int64_t add(std::int64_t a, std::int64_t b) { return a + b; }

void add_first(fr::View<const float, 1> a, fr::View<const float, 1> b, fr::View<float, 1> out) {
  out(0) = a(0) + b(0);
}

fr::Array<float, 1> ramp(std::int64_t n) {
  auto out = fr::Array<float, 1>::empty({n});
  for (std::int64_t i = 0; i < n; ++i) out(i) = static_cast<float>(i);
  return out;
}

std::int64_t sum_calls(const std::function<std::int64_t(std::int64_t)>& f, std::int64_t n) {
  std::int64_t total = 0;
  for (std::int64_t i = 0; i < n; ++i) total += f(i);
  return total;
}

struct HostStep : fr::Trampoline<Step> {
  std::int64_t apply(std::int64_t i) const override { FERRULE_OVERRIDE_PURE(apply, i); }
};

}  // namespace

FERRULE_MODULE(with_ferrule, m) {
  m.def("add", add, fr::arg("a"), fr::arg("b"), fr::quick());
  m.def("add_first", add_first, fr::arg("a").shape("n").contiguous(),
        fr::arg("b").shape("n").contiguous(), fr::arg("out").shape("n").contiguous(), fr::quick());
  m.def("ramp", ramp, fr::arg("n"), fr::quick());
  m.def("sum_calls", sum_calls, fr::arg("f"), fr::arg("n"), fr::quick());
  m.class_<Counter>("Counter")
      .init<std::int64_t>(fr::arg("value"), fr::quick())
      .def("plus", &Counter::plus, fr::arg("other"), fr::quick())
      .field("value", &Counter::value);
  m.class_<Step, HostStep>("Step").init<>().def_abstract("apply", &Step::apply, fr::arg("i"));
  m.def("sum_steps", sum_steps, fr::arg("step"), fr::arg("n"), fr::quick());
}
