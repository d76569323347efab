// A module that derives from another's class, and whose package requires that one's.
#include <ferrule/ferrule.hpp>

#include "shape.hpp"
namespace fr = ferrule;

struct Triangle : Shape {
  explicit Triangle(double side) { size = side; }
  double area() const override { return size * size / 2; }
};

FERRULE_MODULE(polygons, m) {
  m.external_class<Shape>("drawing.Shape");
  m.class_<Triangle, Shape>("Triangle")
      .init<double>(fr::arg("side"))
      .def("sides", [](const Triangle& self) {
        return fr::Array<double, 1>::adopt({self.size, self.size}, {2});
      });
}
