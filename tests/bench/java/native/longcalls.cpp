// A list, a stream, and calls that can be awaited and stopped.
#include <ferrule/ferrule.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

namespace fr = ferrule;

struct Worker {};

FERRULE_MODULE(longcalls, m) {
  m.def("last", [](const std::vector<double>& values) { return values.back(); }, fr::arg("values"));
  m.def("naturals", []() -> fr::Stream<std::int64_t> {
    return [next = std::int64_t{0}]() mutable { return std::optional(next++); };
  });
  m.def(
      "add", [](std::int64_t a, std::int64_t b) { return a + b; }, fr::arg("a"), fr::arg("b"),
      fr::async());
  m.class_<Worker>("Worker")
      .init<>()
      .def("touch", [](Worker& /*self*/) {})
      .def(
          "work",
          [](Worker& /*self*/, const std::function<void()>& begun, const fr::StopToken& stop) {
            begun();
            while (!stop.requested()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
          },
          fr::arg("begun"), fr::async());
}
