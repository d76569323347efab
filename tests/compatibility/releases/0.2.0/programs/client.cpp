// Calls the modules and the model, and reads the stored values, through the C++ headers.
#include <chrono>
#include <complex>
#include <cstdio>
#include <ferrule/onnx.hpp>
#include <fstream>
#include <iterator>
#include <set>
#include <variant>
namespace fr = ferrule;

#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__)

static void check(bool passed, const char* text) {
  if (!passed) throw std::runtime_error(text);
}

static fr::Value restore(const char* path) {
  std::ifstream file(path, std::ios::binary);
  const std::string data(std::istreambuf_iterator<char>(file), {});
  return fr::lookup_function("ferrule.deserialize")(fr::Bytes(data));
}

static void objects(const fr::Module& drawing) {
  const fr::Value scene = drawing["Scene"]();
  drawing["Scene.add"](scene, fr::load("libpolygons.so")["Triangle"](2.0));
  drawing["Scene.adopt"](scene, drawing["parse"]("circle"));
  CHECK(drawing["Scene.total"](scene).as<double>() == 5);
  CHECK(fr::try_call(drawing["parse"], "?").error().kind() == std::string("value"));
  CHECK(drawing["Series.__getitem__"](restore("instance.bin"), 1).as<double>() == 2);
}

static void values(const fr::Module& drawing) {
  using Width = std::variant<std::int32_t, std::string>;
  using Complex = std::complex<double>;
  using std::chrono::milliseconds;
  CHECK(drawing["kind"](Width("auto")).as<int>() == 1);
  CHECK(drawing["distinct"](std::vector{2, 1, 2}).as<std::set<int>>() == std::set{1, 2});
  CHECK(drawing["halves"](std::vector{1.0, 4.0}).as<std::vector<double>>() == std::vector{.5, 2.});
  CHECK(drawing["conjugate"](Complex(1, 2)).as<Complex>() == Complex(1, -2));
  CHECK(drawing["twice"](milliseconds(3)).as<milliseconds>() == milliseconds(6));
}

static void long_calls(const fr::Module& drawing) {
  const fr::StopSource source;
  const std::function<void()> stop = [&] { source.request(); };
  CHECK(fr::try_call(drawing["climb"], -1, stop, source.token()).error().kind() ==
        std::string("cancelled"));
  {
    const fr::StopScope scope(source.token());
    CHECK(fr::StopToken::current().requested() && !fr::try_call(drawing["climb"], 1, stop));
  }
  CHECK(drawing["climb"](1, stop).as<int>() == 1);

  auto powers = drawing["powers"](4).as<fr::Stream<std::int64_t>>();
  CHECK(powers.next() == 1);
  CHECK(drawing["sum"](std::move(powers)).as<int>() == 14);
}

static void models() {
  const fr::Module model = fr::onnx::select(fr::load("affine.onnx"), {"y"});
  const auto x = fr::Array<float, 2>::adopt({1, 2}, {1, 2});
  CHECK(model["run"](x)["y"].as<fr::Array<const float, 2>>()(0, 1) == 5);
  CHECK(fr::onnx::metadata(model).at("format") == "onnx");
  CHECK(!fr::onnx::profile(model, {{"x", fr::Value::of(x)}}).at(0).op.empty());
}

int main() {
  const fr::Module drawing = fr::load("libdrawing.so");
  objects(drawing);
  values(drawing);
  long_calls(drawing);
  models();
  CHECK(restore("array.bin").as<fr::Array<const float, 2>>()(1, 2) == 5);
  std::puts("passed");
}
