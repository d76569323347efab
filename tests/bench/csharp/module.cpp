// The functions of peer.c as a Ferrule module, with every check on.
#include <ferrule/ferrule.hpp>

#include "../python/classes.hpp"

namespace fr = ferrule;

namespace {

std::int64_t add(std::int64_t a, std::int64_t b) { return a + b; }

float first_sum(fr::View<const float, 1> a, fr::View<const float, 1> b,
                fr::View<const float, 1> c) {
  return a(0) + b(0) + c(0);
}

struct HostStep : fr::Trampoline<Step> {
  std::int64_t apply(std::int64_t i) const override { FERRULE_OVERRIDE_PURE(apply, i); }
};

}  // namespace

FERRULE_MODULE(costs, m) {
  m.def("add", add, fr::arg("a"), fr::arg("b"), fr::quick());
  m.def("first_sum", first_sum, fr::arg("a").shape("n"), fr::arg("b").shape("n"),
        fr::arg("c").shape("n"), fr::quick());
  m.class_<Counter>("Counter")
      .init<std::int64_t>(fr::arg("value"), fr::quick())
      .def("plus", &Counter::plus, fr::arg("other"), fr::quick())
      .field("value", &Counter::value);
  m.class_<Step, HostStep>("Step").init<>().def_abstract("apply", &Step::apply, fr::arg("i"));
  m.def("sum_steps", sum_steps, fr::arg("step"), fr::arg("n"));
}
