// A module with each feature of ABI version 2 whose code the headers put into it.
#include <atomic>
#include <chrono>
#include <complex>
#include <deque>
#include <ferrule/ferrule.hpp>
#include <filesystem>
#include <memory>
#include <set>
#include <thread>
#include <variant>

#include "shape.hpp"
namespace fr = ferrule;

namespace {

struct Tagged {
  virtual ~Tagged() = default;
  std::int32_t tag = 7;
};

// Its registered base is not its first.
struct Circle : Tagged, Shape {
  explicit Circle(double radius) { size = radius; }
  double area() const override { return 3 * size * size; }
};

struct HostShape : fr::Trampoline<Shape> {
  using Trampoline::Trampoline;
  double area() const override {
    return defer_errors([&] { FERRULE_OVERRIDE_PURE(area); }, -1.0);
  }
  void scale(double by) override { FERRULE_OVERRIDE_AS("grow", scale, by); }
  void shade(float* levels, std::size_t count) const override {
    if (auto host = find_override("shade")) {
      host.call(fr::View<float, 1>(levels, {static_cast<std::int64_t>(count)}));
    }
  }
};

struct Camera {
  double zoom = 1;
};

struct Scene {
  void add(std::shared_ptr<Shape> shape) { shapes.push_back(std::move(shape)); }
  void adopt(std::unique_ptr<Shape> shape) { shapes.push_back(std::move(shape)); }
  void watch(Camera* other) { watched = other; }
  Shape& first() { return *shapes.at(0); }
  Shape* find(std::size_t index) { return index < shapes.size() ? shapes[index].get() : nullptr; }
  double total() const {
    double sum = 0;
    for (const auto& shape : shapes) sum += shape->area();
    return sum * camera.zoom * (watched ? watched->zoom : 1);
  }

  std::vector<std::shared_ptr<Shape>> shapes;
  Camera camera;
  Camera* watched = nullptr;
};

struct Cursor {
  const Scene* scene;
};

enum class Side { top = 1, bottom = 2 };

struct Point {
  std::int32_t x = 0, y = 0;
};

struct Rgb {
  std::uint8_t red, green, blue;
};

// The first column of a matrix, which it needs column by column.
struct Column {
  const double* data;
};

}  // namespace

template <>
struct fr::Convert<Rgb> {
  using As = std::array<std::uint8_t, 3>;
  static As to(const Rgb& color) { return {color.red, color.green, color.blue}; }
  static Rgb from(const As& parts) {
    if (parts[0] == 13) throw std::invalid_argument("unlucky");
    return {parts[0], parts[1], parts[2]};
  }
};

template <>
struct fr::Convert<Column> {
  using As = fr::View<const double, 2>;
  static constexpr std::int64_t shape[] = {2, -1};
  static constexpr fr::Layout layout = fr::Layout::column_major;
  static Column from(const As& view) { return {view.data()}; }
};

namespace {

using Width = std::variant<std::int32_t, std::string>;

struct Style {
  Rgb color{1, 2, 3};
  Side borders = Side::top;
  Width width = "auto";
  std::chrono::milliseconds fade{250};
};

// Its state has a record and options, which are stored as a tuple and a map.
struct Series {
  using State = std::tuple<std::vector<double>, Point, Style>;
  State save() const { return {values, origin, style}; }
  static Series load(const State& state) {
    return {std::get<0>(state), std::get<1>(state), std::get<2>(state)};
  }

  std::vector<double> values;
  Point origin{4, 5};
  Style style{{9, 9, 9}, static_cast<Side>(3), 6, std::chrono::milliseconds(1500)};
  static inline std::int32_t precision = 2;
};

struct ParseError : std::invalid_argument {
  using invalid_argument::invalid_argument;
};
struct BadDigit : ParseError {
  using ParseError::ParseError;
};

Shape* parse(const std::string& text) {
  if (text != "circle") throw BadDigit("no shape");
  return new Circle(1);
}

// With a negative `steps` only a stop ends it.
std::int64_t climb(std::int64_t steps, const std::function<void()>& started, fr::StopToken stop) {
  std::atomic<bool> heard{false};
  const auto listener = stop.on_stop([&] { heard = true; });
  started();
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (steps < 0 && !(heard && stop.requested())) {
    if (std::chrono::steady_clock::now() > limit) std::abort();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  stop.check();
  return steps;
}

fr::Stream<std::int64_t> powers(std::int64_t count) {
  return [count, next = std::int64_t{0}]() mutable -> std::optional<std::int64_t> {
    if (next == count) return std::nullopt;
    return std::int64_t{1} << next++;
  };
}

void define_shapes(fr::ModuleBuilder& m) {
  m.class_<Shape, HostShape>("Shape")
      .init<>()
      .def_abstract("area", &Shape::area)
      .def_virtual("grow", &Shape::scale, fr::arg("by"))
      .def_virtual(
          "shade",
          [](const Shape& self, fr::View<float, 1> levels) {
            self.shade(levels.data(), static_cast<std::size_t>(levels.size()));
          },
          fr::arg("levels").contiguous())
      .field("extent", &Shape::size);
  m.class_<Circle, Shape>("Circle").init<double>(fr::arg("radius")).property("tag", &Circle::tag);
  m.class_<Camera>("Camera").init<>().field("zoom", &Camera::zoom);
  m.class_<Cursor>("Cursor").def("total", [](const Cursor& self) { return self.scene->total(); });
  m.class_<Scene>("Scene")
      .init<>()
      .def("add", &Scene::add, fr::arg("shape"))
      .def("adopt", &Scene::adopt, fr::arg("shape"))
      .def("watch", &Scene::watch, fr::arg("camera").kept().nullable())
      .def("first", &Scene::first)
      .def("find", &Scene::find, fr::arg("index"), fr::nullable())
      .def("share", [](const Scene& self) { return self.shapes.back(); })
      .def("cursor", [](const Scene& self) { return Cursor{&self}; }, fr::keeps_self())
      .def("total", &Scene::total, fr::async())
      .def("__iter__", [](const Scene& self) { return fr::iterate(self.shapes); })
      .field("camera", &Scene::camera);

  m.exception<ParseError>("ParseError");
  m.exception<BadDigit, ParseError>("BadDigit");
  m.def("parse", parse, fr::arg("text"), fr::owned());
  m.def(
      "doubled",
      [](Shape& shape) {
        float levels[] = {0, 0};
        shape.scale(2);
        shape.shade(levels, 2);
        return shape.size + levels[1];
      },
      fr::arg("shape"));
  m.def(
      "area_elsewhere",
      [](const Shape& shape, fr::StopToken /*stop*/) {
        double area = 0;
        std::thread([&] { area = shape.area(); }).join();
        return area;
      },
      fr::arg("shape"));
  m.def(
      "visit", [](Scene& scene, const std::function<void(Shape&)>& visit) { visit(scene.first()); },
      fr::arg("scene"), fr::arg("visitor").callback("Visitor", "shape"));
}

void define_values(fr::ModuleBuilder& m) {
  m.enum_<Side>("Side", fr::flags()).value("top", Side::top).value("bottom", Side::bottom);
  m.record<Point>("Point").field("x", &Point::x).field("y", &Point::y);
  m.options<Style>("Style")
      .field("color", &Style::color)
      .field("borders", &Style::borders)
      .field("width", &Style::width)
      .field("fade", &Style::fade);
  m.constant("max_layers", 64);

  m.def(
      "inverted",
      [](Style style) {
        style.color.red = static_cast<std::uint8_t>(255 - style.color.red);
        return style;
      },
      fr::arg("style") = Style{});
  m.def("red", [](Rgb color) { return color.red; }, fr::arg("color"));
  m.def("second", [](Column column) { return column.data[1]; }, fr::arg("matrix"));
  m.def("kind", [](const Width& width) { return std::int32_t(width.index()); }, fr::arg("width"));
  m.def(
      "distinct",
      [](const std::deque<std::int32_t>& items) {
        return std::set<std::int32_t>(items.begin(), items.end());
      },
      fr::arg("items"));
  m.def(
      "halves",
      [](std::vector<double> items) {
        for (double& item : items) item /= 2;
        return items;
      },
      fr::arg("items"));
  m.def("clear", [](fr::View<float, 1> row) { row(0) = 0; }, fr::arg("row"));
  m.def("conjugate", [](std::complex<double> z) { return std::conj(z); }, fr::arg("z"));
  m.def("twice", [](std::chrono::milliseconds time) { return 2 * time; }, fr::arg("time"));
  m.def("stem", [](const std::filesystem::path& path) { return path.stem(); }, fr::arg("path"));
}

void define_series(fr::ModuleBuilder& m) {
  m.class_<Series>("Series")
      .factory([](std::vector<double> values) { return Series{std::move(values)}; },
               fr::arg("values"))
      .property("origin", &Series::origin)
      .property("style", &Series::style)
      .def("__len__", [](const Series& self) { return self.values.size(); })
      .def(
          "__getitem__", [](const Series& self, std::int32_t i) { return self.values.at(i); },
          fr::arg("index"))
      .def(
          "__setitem__", [](Series& self, std::int32_t i, double x) { self.values.at(i) = x; },
          fr::arg("index"), fr::arg("value"))
      .def(
          "__eq__", [](const Series& a, const Series& b) { return a.values == b.values; },
          fr::arg("other"))
      .def(
          "__lt__", [](const Series& a, const Series& b) { return a.values < b.values; },
          fr::arg("other"))
      .def("__hash__", [](const Series& self) { return std::int64_t(self.values.size()); })
      .def("__str__", [](const Series& self) { return std::to_string(self.values.size()) + " long"; })
      .def(
          "__add__",
          [](Series a, const Series& b) {
            a.values.insert(a.values.end(), b.values.begin(), b.values.end());
            return a;
          },
          fr::arg("other"))
      .constant("unit", std::string("metre"))
      .static_property(
          "precision", [] { return Series::precision; },
          [](std::int32_t digits) { Series::precision = digits; })
      .native_size([](const Series& self) { return 1000 * self.values.size(); })
      .copyable()
      .serial(&Series::save, &Series::load);
}

}  // namespace

FERRULE_MODULE(drawing, m) {
  define_shapes(m);
  define_values(m);
  define_series(m);

  m.def("climb", climb, fr::arg("steps"), fr::arg("started"), fr::async());
  m.def("powers", powers, fr::arg("count"));
  m.def(
      "sum",
      [](fr::Stream<std::int64_t> items) {
        std::int64_t sum = 0;
        for (const std::int64_t item : items) sum += item;
        return sum;
      },
      fr::arg("items"));
}
