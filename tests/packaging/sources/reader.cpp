// Reads its resources: a text as it loads, and the others on request.
#include <ferrule/ferrule.hpp>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace fr = ferrule;

namespace {

std::string first_line(const std::string& name) {
  std::ifstream file(std::filesystem::u8path(fr::resource(name)));
  std::string line;
  std::getline(file, line);
  return line;
}

float score(float x, float y) {
  const fr::Module model = fr::load(fr::resource("wine.onnx"));
  const auto inputs = fr::Array<float, 2>::adopt({x, y}, {1, 2});
  const auto results = model["run"](inputs).as<std::map<std::string, fr::NDArray>>();
  return results.at("scores/raw:0").get<float>({0, 1});
}

}  // namespace

FERRULE_MODULE(reader, m) {
  m.doc(first_line("title.txt").c_str());
  m.def("read", first_line, fr::arg("name"));
  m.def("score", score, fr::arg("x"), fr::arg("y"));
}
