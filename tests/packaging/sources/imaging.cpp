#include <cstdint>
#include <ferrule/ferrule.hpp>

namespace fr = ferrule;

namespace {

void scale(fr::View<float, 1> values, float factor) {
  for (std::int64_t i = 0; i < values.shape(0); ++i) values(i) *= factor;
}

fr::Array<float, 1> ramp(std::int64_t n) {
  auto out = fr::Array<float, 1>::empty({n});
  for (std::int64_t i = 0; i < n; ++i) out(i) = static_cast<float>(i);
  return out;
}

}  // namespace

FERRULE_MODULE(imaging, m) {
  m.doc("Image helpers.");
  m.def("scale", scale, "Multiplies in place.", fr::arg("values"), fr::arg("factor") = 2.0F);
  m.def("ramp", ramp, fr::arg("n"));
}
