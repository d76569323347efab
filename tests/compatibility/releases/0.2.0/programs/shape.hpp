// The class that both `drawing` and `polygons` are built from.
#pragma once

#include <cstddef>

struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
  virtual void scale(double by) { size *= by; }
  virtual void shade(float* /*levels*/, std::size_t /*count*/) const {}

  double size = 1;
};
