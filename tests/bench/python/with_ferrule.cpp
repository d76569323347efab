// The benchmark's functions, which each peer has too. All but the long calls keep the GIL.
#include <ferrule/ferrule.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <thread>

#include "classes.hpp"
#include "containers.hpp"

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

/// Calls `begun`, and polls every millisecond. Once it is stopped, it calls `ending`.
void spin(const std::function<void()>& begun, const std::function<void()>& ending,
          const fr::StopToken& stop) {
  begun();
  while (!stop.requested()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  ending();
}

fr::Stream<std::int64_t> count_up(std::int64_t count) {
  return [count, next = std::int64_t{0}]() mutable {
    return next < count ? std::optional(next++) : std::nullopt;
  };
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
  m.def("last_double", last_double, fr::arg("values"), fr::quick());
  m.def("make_doubles", make_doubles, fr::arg("count"), fr::quick());
  m.def("last_count", last_count, fr::arg("counts"), fr::quick());
  m.def("spin", spin, fr::arg("begun"), fr::arg("ending"), fr::async());
  m.def("count_up", count_up, fr::arg("count"));
  m.def("slow_add", add, fr::arg("a"), fr::arg("b"), fr::async());
  m.def(
      "stoppable_add",
      [](std::int64_t a, std::int64_t b, const fr::StopToken& /*stop*/) { return a + b; },
      fr::arg("a"), fr::arg("b"));
  m.class_<Counter>("Counter")
      .init<std::int64_t>(fr::arg("value"), fr::quick())
      .def("plus", &Counter::plus, fr::arg("other"), fr::quick())
      .field("value", &Counter::value);
  m.class_<Step, HostStep>("Step").init<>().def_abstract("apply", &Step::apply, fr::arg("i"));
  m.def("sum_steps", sum_steps, fr::arg("step"), fr::arg("n"), fr::quick());
}
