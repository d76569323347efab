// A module with every kind of type, and with each feature whose code the headers put into it.
#include <ferrule/ferrule.hpp>
#include <filesystem>
#include <memory>
namespace fr = ferrule;

namespace {

enum class Border { zero, mirror };

struct Peak {
  std::int64_t row = 0;
  float height = 0;
};

struct Counter {
  explicit Counter(std::int32_t start) : total(start) {}
  void add(std::int32_t step) { total += step; }

  std::int32_t total;
};

struct Signal : fr::Array<float, 1> {
  Signal(std::int64_t length, std::int32_t rate) : Array(zeros({length})), rate(rate) {}

  std::int32_t rate;
};

template <typename T>
double dot(fr::View<const T, 1> a, fr::View<const T, 1> b) {
  double total = 0;
  for (std::int64_t i = 0; i < a.size(); ++i) total += a.data()[i] * b(i);
  return total;
}

void scale(fr::View<float, 1> values, float factor) {
  for (std::int64_t i = 0; i < values.size(); ++i) values(i) *= factor;
}

fr::Array<float, 1> ramp(std::int64_t n) {
  if (n < 0) throw std::invalid_argument("n is negative");
  auto out = fr::Array<float, 1>::empty({n});
  for (std::int64_t i = 0; i < n; ++i) out(i) = static_cast<float>(i);
  return out;
}

fr::StringArray<1> labels(const std::vector<std::string>& names) {
  auto out = fr::StringArray<1>::empty({names.size()});
  for (std::int64_t i = 0; i < out.size(); ++i) out.set({i}, names[static_cast<std::size_t>(i)]);
  return out;
}

std::optional<Peak> find(fr::View<const float, 1> values, const std::function<bool(double)>& test) {
  for (std::int64_t i = 0; i < values.size(); ++i) {
    if (test(values(i))) return Peak{i, values(i)};
  }
  return std::nullopt;
}

std::tuple<std::string, std::int32_t> largest(const std::map<std::string, std::int32_t>& counts) {
  std::tuple<std::string, std::int32_t> best;
  for (const auto& [name, count] : counts) {
    if (count > std::get<1>(best)) best = {name, count};
  }
  return best;
}

float predict(const fr::Module& model, float x) {
  const auto inputs = fr::Array<float, 2>::adopt({x, x}, {1, 2});
  return model["run"](fr::arg("x") = inputs)["y"].as<fr::Array<const float, 2>>()(0, 1);
}

void define_types(fr::ModuleBuilder& m) {
  m.enum_<Border>("Border").value("zero", Border::zero).value("mirror", Border::mirror);
  m.record<Peak>("Peak").field("row", &Peak::row).field("height", &Peak::height);
  m.class_<Counter>("Counter")
      .init<std::int32_t>(fr::arg("start"))
      .def("add", &Counter::add, fr::arg("step"))
      .def_static("ten", [] { return std::make_unique<Counter>(10); })
      .field("total", &Counter::total);
  m.class_<Signal>("Signal", fr::key("audio.Clip"), fr::thread_safe())
      .init<std::int64_t, std::int32_t>(fr::arg("length"), fr::arg("rate"))
      .property("rate", &Signal::rate);
}

}  // namespace

FERRULE_MODULE(sampler, m) {
  m.doc("A little of everything.");
  define_types(m);

  m.def(
      "add", [](std::int32_t a, std::int32_t b) { return std::int64_t{a} + b; }, fr::arg("a"),
      fr::arg("b") = 1, fr::quick());
  m.def(
      "choose", [](bool first, std::uint8_t a, std::uint64_t b) { return first ? a : b; },
      fr::arg("first"), fr::arg("a"), fr::arg("b"));
  m.def("greet", [](std::string_view name) { return "Hi " + std::string(name); }, fr::arg("name"));
  m.def("tail", [](const fr::Bytes& data) { return fr::Bytes(data.view().substr(1)); });

  m.def("dot", dot<float>, fr::arg("a").shape("n").contiguous(), fr::arg("b").shape("n"));
  m.def("dot", dot<double>, fr::arg("a").shape("n").contiguous(), fr::arg("b").shape("n"));
  m.def("scale", scale, "Multiplies in place.", fr::arg("values"), fr::arg("factor") = 2.0F);
  m.def("ramp", ramp, fr::arg("n"));
  m.def("labels", labels, fr::arg("names"));
  m.def("flip", [](const fr::NDArray& any) { return any.flip(0); }, fr::arg("any").device(kDLCPU));

  m.def("find", find, fr::arg("values"), fr::arg("test"));
  m.def("largest", largest, fr::arg("counts"));
  m.def("height", [](const Peak& peak) { return peak.height; }, fr::arg("peak"));
  m.def(
      "other", [](Border border) { return border == Border::zero ? Border::mirror : Border::zero; },
      fr::arg("border") = Border::zero);
  m.def(
      "adder",
      [](std::int64_t n) -> std::function<std::int64_t(std::int64_t)> {
        return [n](std::int64_t x) { return x + n; };
      },
      fr::arg("n"));
  m.def(
      "apply", [](const fr::PackedFunc& function, const fr::Value& x) { return function(x); },
      fr::arg("function"), fr::arg("x"));

  m.def("predict", predict, fr::arg("model"), fr::arg("x"));
  m.def("packed_model",
        [] { return fr::load(fr::resource("affine.onnx"), fr::arg("threads") = 1); });
  m.def("clone", [](const fr::Value& value) { return fr::deserialize(fr::serialize(value)); });
  m.def("exists", [](const std::filesystem::path& path) { return exists(path); }, fr::arg("path"));
  m.def("live_bytes", [] { return fr::live().bytes; });
}
