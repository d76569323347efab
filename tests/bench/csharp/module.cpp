// The functions of peer.c as a Ferrule module, with every check on.
#include <atomic>
#include <chrono>
#include <ferrule/ferrule.hpp>
#include <thread>

#include "../python/classes.hpp"

namespace fr = ferrule;

namespace {

std::int64_t add(std::int64_t a, std::int64_t b) { return a + b; }

float first_sum(fr::View<const float, 1> a, fr::View<const float, 1> b,
                fr::View<const float, 1> c) {
  return a(0) + b(0) + c(0);
}

double ends(const std::vector<double>& values) { return values.front() + values.back(); }

std::atomic<bool> polling{false};

void poll(const fr::StopToken& stop) {
  for (polling = true; !stop.requested();)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  polling = false;
}

fr::Stream<std::int64_t> count(std::int64_t n) {
  return fr::Stream<std::int64_t>(
      [n, i = std::int64_t{0}]() mutable -> std::optional<std::int64_t> {
        return i < n ? std::optional(++i) : std::nullopt;
      });
}

struct HostStep : fr::Trampoline<Step> {
  std::int64_t apply(std::int64_t i) const override { FERRULE_OVERRIDE_PURE(apply, i); }
};

}  // namespace

FERRULE_MODULE(costs, m) {
  m.def("add", add, fr::arg("a"), fr::arg("b"), fr::quick());
  m.def("first_sum", first_sum, fr::arg("a").shape("n"), fr::arg("b").shape("n"),
        fr::arg("c").shape("n"), fr::quick());
  m.def("ends", ends, fr::arg("values"));
  m.def("ones", [](std::int64_t n) { return std::vector<double>(n, 1); }, fr::arg("n"));
  m.def("add_slowly", add, fr::arg("a"), fr::arg("b"), fr::async());
  m.def("poll", poll, fr::async());
  m.def("is_polling", [] { return polling.load(); });
  m.def("count", count, fr::arg("n"));
  m.class_<Counter>("Counter")
      .init<std::int64_t>(fr::arg("value"), fr::quick())
      .def("plus", &Counter::plus, fr::arg("other"), fr::quick())
      .field("value", &Counter::value);
  m.class_<Step, HostStep>("Step").init<>().def_abstract("apply", &Step::apply, fr::arg("i"));
  m.def("sum_steps", sum_steps, fr::arg("step"), fr::arg("n"));
}
