// Operators that read or change a tensor's shape, and share its elements.
#include "ops/common/walk.h"

namespace ferrule::onnx {
namespace {

class Reshape final : public Kernel {
 public:
  explicit Reshape(const Node& node) : literal_zero_(node.get_bool("allowzero", false)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Dims given = context.input(1).to_dims();
    Dims shape = given;
    int inferred = -1;
    bool valid = true;
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 0 && !literal_zero_) {
        valid = valid && axis < x.rank();
        if (valid) shape[axis] = x.shape()[axis];
      } else if (shape[axis] < 0) {
        valid = valid && shape[axis] == -1 && inferred < 0;
        inferred = axis;
        shape[axis] = 1;
      }
    }
    if (valid && inferred >= 0) {
      const int64_t known = shape.product();
      valid = known != 0;
      if (valid) shape[inferred] = x.size() / known;
    }
    require(valid && shape.product() == x.size(), "cannot reshape ", x.shape(), " to ", given);
    context.set_output(0, x.reshaped(shape));
  }

 private:
  bool literal_zero_;
};

class Flatten final : public Kernel {
 public:
  explicit Flatten(const Node& node) : axis_(node.get_int("axis", 1)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const int axis = axis_ == x.rank() ? x.rank() : normalize_axis(axis_, x.rank());
    context.set_output(0,
                       x.reshaped({x.shape().product(0, axis), x.shape().product(axis, x.rank())}));
  }

 private:
  int64_t axis_;
};

class Squeeze final : public Kernel {
 public:
  explicit Squeeze(const Node& node) : axes_(node.get_dims("axes")) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Dims axes = context.has_input(1) ? context.input(1).to_dims() : axes_;
    Dims named(x.rank(), axes.empty() ? 1 : 0);
    for (const int64_t given : axes) {
      const int axis = normalize_axis(given, x.rank());
      require(x.shape()[axis] == 1, "axis ", given, " of ", x.shape(), " does not have extent 1");
      named[axis] = 1;
    }
    Dims shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (named[axis] == 0 || x.shape()[axis] != 1) shape.push_back(x.shape()[axis]);
    }
    context.set_output(0, x.reshaped(shape));
  }

 private:
  Dims axes_;
};

class Unsqueeze final : public Kernel {
 public:
  explicit Unsqueeze(const Node& node) : axes_(node.get_dims("axes")) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Dims axes = context.has_input(1) ? context.input(1).to_dims() : axes_;
    Dims shape(x.rank() + axes.size(), -1);
    for (const int64_t axis : normalize_axes(axes, shape.size())) shape[axis] = 1;
    const int64_t* next = x.shape().begin();
    for (int64_t& extent : shape) {
      if (extent < 0) extent = *next++;
    }
    context.set_output(0, x.reshaped(shape));
  }

 private:
  Dims axes_;
};

class ShapeOf final : public Kernel {
 public:
  explicit ShapeOf(const Node& node)
      : start_(node.get_int("start", 0)),
        end_(node.get_int("end", std::numeric_limits<int64_t>::max())) {}

  void run(Context& context) const override {
    const Dims& shape = context.input(0).shape();
    const auto clamp = [rank = int64_t{shape.size()}](int64_t axis) {
      return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    const int64_t count = std::max<int64_t>(clamp(end_) - clamp(start_), 0);
    std::copy_n(shape.begin() + clamp(start_), count,
                context.output(0, DType::int64, {count}).data<int64_t>());
  }

 private:
  int64_t start_;
  int64_t end_;
};

void element_count(Context& context) {
  *context.output(0, DType::int64, {}).data<int64_t>() = context.input(0).size();
}

}  // namespace

FERRULE_OPERATOR(Reshape, "Gives the elements another shape.", make<Reshape>)
FERRULE_OPERATOR(Flatten, "Reshapes to a matrix, splitting the axes at `axis`.", make<Flatten>)
FERRULE_OPERATOR(Squeeze, "Removes axes of extent 1.", make<Squeeze>)
FERRULE_OPERATOR(Unsqueeze, "Inserts axes of extent 1.", make<Unsqueeze>)
FERRULE_OPERATOR(Shape, "Gives a tensor's extents.", make<ShapeOf>)
FERRULE_OPERATOR(Size, "Counts a tensor's elements.", make<element_count>)

}  // namespace ferrule::onnx
