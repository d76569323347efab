// A little of everything that crosses into a host: arrays, text, errors, objects and threads.
#include <cstdint>
#include <ferrule/ferrule.hpp>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>

namespace fr = ferrule;

namespace {

struct Counter {
  std::int64_t total = 0;
  std::int64_t add(std::int64_t amount) { return total += amount; }
};

fr::Array<float, 1> doubled(fr::View<const float, 1> values) {
  auto out = fr::Array<float, 1>::empty({values.size()});
  for (std::int64_t i = 0; i < values.size(); ++i) out(i) = 2 * values(i);
  return out;
}

std::string greet(const std::string& name) {
  if (name.empty()) throw std::invalid_argument("nobody");
  return "hello " + name;
}

std::int32_t on_a_thread(const std::function<std::int32_t(std::int32_t)>& function) {
  std::int32_t result = 0;
  std::thread([&] { result = function(6); }).join();
  return result;
}

}  // namespace

FERRULE_MODULE(sample, m) {
  m.def("doubled", doubled, fr::arg("values"));
  m.def("greet", greet, fr::arg("name"));
  m.def("on_a_thread", on_a_thread, fr::arg("function"));
  m.class_<Counter>("Counter").init<>().def("add", &Counter::add, fr::arg("amount"));
}
