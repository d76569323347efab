// A small module, which the tests build in two editions under one name.
#include <ferrule/ferrule.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <vector>

#ifndef EDITION
#define EDITION 1
#endif

namespace fr = ferrule;

namespace {

#if EDITION == 1
enum class Color { red, green };
#else
enum class Color { green, red, blue };
#endif

struct Box {
  std::int32_t edition = EDITION;
};

struct Pen {
  virtual ~Pen() = default;
  virtual int width() const { return 1; }
};
struct Brush : Pen {
  int width() const override { return 2; }
};
template <typename Base>
struct HostPen : fr::Trampoline<Base> {
  int width() const override { FERRULE_OVERRIDE(width); }
};

std::atomic<int> readers{0};

struct Table {
  ~Table() {
    if (readers != 0) std::puts("destroyed under a call");
  }
  std::vector<std::int64_t> rows = std::vector<std::int64_t>(1 << 16, 1);
};

std::int64_t read_table(std::int32_t milliseconds) {
  static const Table table;
  ++readers;
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
  std::int64_t total = 0;
  while (std::chrono::steady_clock::now() < end) {
    total = std::accumulate(table.rows.begin(), table.rows.end(), std::int64_t{0});
  }
  --readers;
  return total;
}

}  // namespace

FERRULE_MODULE(util, m) {
  auto color = m.enum_<Color>("Color", "A colour.");
  color.value("red", Color::red).value("green", Color::green);
#if EDITION != 1
  color.value("blue", Color::blue);
  m.def("blue", [] { return Color::blue; });
  m.class_<Pen, HostPen<Pen>>("Pen")
      .init<>()
      .def_virtual("width", &Pen::width)
      .def("draw", [](const Pen&) { return "dot"; });
  m.class_<Brush, Pen, HostPen<Brush>>("Brush")
      .init<>()
      .def("width", &Brush::width)
      .def("draw", [](const Brush&, int) { return "line"; }, fr::arg("length"));
  m.def("width_of", [](const Pen& pen) { return pen.width(); }, fr::arg("pen"));
#endif
  m.def("red", [] { return Color::red; });
  m.def("is_red", [](Color color) { return color == Color::red; }, fr::arg("color") = Color::red);
  m.class_<Box>("Box").init<>().field("edition", &Box::edition);
  m.def("make_box", [] { return Box(); });
  m.def("edition", [] { return EDITION; });
  m.def("read_table", read_table, fr::arg("milliseconds"));
  m.def("readers", [] { return readers.load(); });
}
