#include <ferrule/ferrule.hpp>

#include <cmath>

namespace fr = ferrule;

fr::Array<float, 2> normalize(fr::View<const float, 2> images) {
  auto out = fr::Array<float, 2>::empty({images.shape(0), images.shape(1)});
  for (std::int64_t i = 0; i < images.shape(0); ++i) {
    float squares = 0;
    for (std::int64_t j = 0; j < images.shape(1); ++j) squares += images(i, j) * images(i, j);
    const float scale = squares > 0 ? 1 / std::sqrt(squares) : 0;
    for (std::int64_t j = 0; j < images.shape(1); ++j) out(i, j) = images(i, j) * scale;
  }
  return out;
}

FERRULE_MODULE(ink, m) {
  m.def("normalize", normalize,
        "Scales each row to length 1, so that faint and bold strokes match.", fr::arg("images"));
}
