// The benchmark's functions as a Ferrule module, with every argument check on.
#include <ferrule/ferrule.hpp>

#include <cstdint>
#include <functional>

namespace fr = ferrule;

FERRULE_MODULE(calls, m) {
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
