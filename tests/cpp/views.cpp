// Random chains of views, beside a model that lists every element.
#include <algorithm>
#include <numeric>
#include <random>

#include "suite.hpp"

namespace {

using Indices = std::vector<std::int64_t>;

std::int64_t product(const Indices& shape, std::size_t first, std::size_t last) {
  return std::accumulate(shape.data() + first, shape.data() + last, std::int64_t{1},
                         std::multiplies<>());
}

struct Model {
  /// Keeps these positions along an axis.
  void take(std::size_t axis, const Indices& positions) {
    const std::int64_t inner = product(shape, axis + 1, shape.size());
    std::vector<double> kept;
    for (std::int64_t outer = 0; outer < product(shape, 0, axis); ++outer) {
      for (const std::int64_t position : positions) {
        const double* run = elements.data() + (outer * shape[axis] + position) * inner;
        kept.insert(kept.end(), run, run + inner);
      }
    }
    elements = std::move(kept);
    shape[axis] = static_cast<std::int64_t>(positions.size());
  }

  /// Moves the first axis to the end.
  void rotate() {
    const std::int64_t rest = product(shape, 1, shape.size());
    std::vector<double> moved;
    for (std::int64_t j = 0; j < rest; ++j) {
      for (std::int64_t i = 0; i < shape[0]; ++i) moved.push_back(elements[i * rest + j]);
    }
    elements = std::move(moved);
    std::rotate(shape.begin(), shape.begin() + 1, shape.end());
  }

  Indices shape;
  std::vector<double> elements;
};

class Chain {
 public:
  explicit Chain(unsigned seed) : random_(seed) {
    model.shape = {between(1, 40), between(1, 6), between(1, 40)};
    model.elements.resize(product(model.shape, 0, 3));
    std::iota(model.elements.begin(), model.elements.end(), 0);
    array = fr::Array<double, 1>::adopt(model.elements).reshape(model.shape);
  }

  void step() {
    const auto axis = static_cast<int>(between(0, array.rank() - 1));
    switch (between(0, 4)) {
      case 0:
        return rotate();
      case 1:
        return reshape();
      case 2:
        return select(axis);
      default:
        return slice(axis);
    }
  }

  fr::NDArray array;
  Model model;

 private:
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % (high - low + 1));
  }

  void slice(int axis) {
    const std::int64_t extent = model.shape[axis];
    const std::int64_t step = between(1, 3) * (between(0, 1) ? 1 : -1);
    const std::int64_t start =
        step > 0 ? between(0, extent / 3) : extent - 1 - between(0, extent / 3);
    Indices positions;
    for (std::int64_t i = start; i >= 0 && i < extent; i += step) positions.push_back(i);
    array = array.slice(axis, between(0, 1) ? start : start - extent,
                        step > 0 ? INT64_MAX : INT64_MIN, step);
    model.take(axis, positions);
  }

  void select(int axis) {
    if (array.rank() == 1) return;
    const std::int64_t position = between(0, model.shape[axis] - 1);
    array = array.select(axis, position);
    model.take(axis, {position});
    model.shape.erase(model.shape.begin() + axis);
  }

  void rotate() {
    std::vector<std::int32_t> axes(model.shape.size());
    std::iota(axes.begin(), axes.end(), 1);
    axes.back() = 0;
    array = array.transpose(axes);
    model.rotate();
  }

  void reshape() {
    Indices shape;
    std::int64_t left = array.size();
    for (int tries = 0; tries < 6; ++tries) {
      const std::int64_t extent = between(1, 5);
      if (left % extent != 0) continue;
      shape.push_back(extent);
      left /= extent;
    }
    shape.push_back(left);
    auto view = fr::try_call([&] { return array.reshape(shape); });
    EXPECT_TRUE(view || !array.is_contiguous());
    array = view ? view.value() : array.copy().reshape(shape);
    model.shape = shape;
  }

  std::mt19937 random_;
};

}  // namespace

TEST_F(Suite, random_views) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    Chain chain(seed);
    for (int i = 0; i < 6; ++i) {
      chain.step();
      const DLTensor& tensor = chain.array.tensor();
      ASSERT_EQ(Indices(tensor.shape, tensor.shape + tensor.ndim), chain.model.shape) << seed;
      ASSERT_EQ(elements(chain.array), chain.model.elements) << seed;
    }
  }
}
