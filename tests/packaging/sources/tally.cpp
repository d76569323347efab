// A little of everything that passes between a package and its runtime.
#include <cstdint>
#include <ferrule/ferrule.hpp>
#include <functional>
#include <stdexcept>

namespace fr = ferrule;

namespace {

enum class Sign : std::uint8_t { kPlus, kMinus };

class Counter {
 public:
  explicit Counter(std::int64_t start) : total_(start) {}
  static Counter load(std::int64_t state) { return Counter(state); }

  void add(std::int64_t amount, Sign sign) {
    if (amount < 0) throw std::invalid_argument("a negative amount");
    total_ += sign == Sign::kPlus ? amount : -amount;
  }
  std::int64_t total() const { return total_; }

 private:
  std::int64_t total_;
};

struct Rule {
  virtual ~Rule() = default;
  virtual std::int64_t weight() const = 0;
};

struct HostRule : fr::Trampoline<Rule> {
  using Trampoline::Trampoline;
  std::int64_t weight() const override { FERRULE_OVERRIDE_PURE(weight); }
};

void twice(fr::View<float, 1> values) {
  for (std::int64_t i = 0; i < values.shape(0); ++i) values(i) *= 2;
}

fr::Array<float, 1> ramp(std::int64_t n) {
  auto out = fr::Array<float, 1>::empty({n});
  for (std::int64_t i = 0; i < n; ++i) out(i) = static_cast<float>(i);
  return out;
}

std::int64_t apply(const std::function<std::int64_t(std::int64_t)>& step) { return step(step(1)); }

}  // namespace

FERRULE_MODULE(tally, m) {
  m.doc("Counts, with no help from dev.ferrule or global::Ferrule.");
  m.enum_<Sign>("Sign").value("plus", Sign::kPlus).value("minus", Sign::kMinus);
  m.class_<Counter>("Counter")
      .init<std::int64_t>(fr::arg("start"))
      .def("add", &Counter::add, fr::arg("amount"), fr::arg("sign"))
      .def("total", &Counter::total)
      .serial(&Counter::total, &Counter::load);
  m.class_<Rule, HostRule>("Rule").init<>().def_abstract("weight", &Rule::weight);
  m.def("weigh", [](const Rule& rule) { return rule.weight(); }, fr::arg("rule"));
  m.def("twice", twice, fr::arg("values"));
  m.def("ramp", ramp, fr::arg("n"));
  m.def("apply", apply, fr::arg("step"));
  m.def(
      "echo", [](const std::string& text) { return text; },
      fr::arg("text") = "tally dev.ferrule global::Ferrule");
}
