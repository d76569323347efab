// An array type of a library's own: pixels that know their colour space.
#include <ferrule/ferrule.hpp>
namespace fr = ferrule;

enum class ColorSpace { rgb, bgr };

struct Image : fr::Array<std::uint8_t, 3> {
  // The image shares the caller's pixels.
  Image(Array pixels, ColorSpace space) : Array(std::move(pixels)), space(space) {}

  // A view with the channels reversed.
  Image swapped() const {
    return {flip(2).as<std::uint8_t, 3>(),
            space == ColorSpace::rgb ? ColorSpace::bgr : ColorSpace::rgb};
  }

  ColorSpace space;
};

std::int64_t total_red(const Image& image) {
  const int red = image.space == ColorSpace::rgb ? 0 : 2;
  std::int64_t total = 0;
  for (std::int64_t row = 0; row < image.shape(0); ++row)
    for (std::int64_t column = 0; column < image.shape(1); ++column)
      total += image(row, column, red);
  return total;
}

FERRULE_MODULE(images, m) {
  m.enum_<ColorSpace>("ColorSpace").value("rgb", ColorSpace::rgb).value("bgr", ColorSpace::bgr);
  m.class_<Image>("Image", "Pixels that know their colour space.", fr::key("example.Image"))
      .init<fr::Array<std::uint8_t, 3>, ColorSpace>(fr::arg("pixels").shape("height,width,3"),
                                                    fr::arg("space"))
      .def("swapped", &Image::swapped, "A view of the same pixels in the other colour space.")
      .property("space", &Image::space);
  m.def("total_red", total_red, fr::arg("image"));
}
