// Operators that cut tensors apart and join them.
#include "ops/common/arithmetic.h"
#include "ops/common/movement.h"

namespace ferrule::onnx {
namespace {

class Concat final : public Kernel {
 public:
  explicit Concat(const Node& node) : axis_(node.get_int("axis")) {}

  void run(Context& context) const override {
    const Tensor& first = context.input(0);
    const int axis = normalize_axis(axis_, first.rank());
    Dims shape = with_extent(first.shape(), axis, 0);
    for (int i = 0; i < context.input_count(); ++i) {
      const Tensor& x = context.input(i);
      require_same_dtype(first, x);
      bool fits = x.rank() == first.rank();
      for (int k = 0; k < x.rank() && fits; ++k) fits = k == axis || x.shape()[k] == shape[k];
      require(fits, "cannot join ", first.shape(), " and ", x.shape(), " along axis ", axis_);
      shape[axis] = checked_add(shape[axis], x.shape()[axis]);
    }
    Tensor& y = context.output(0, first.dtype(), shape);
    if (y.size() == 0) return;
    const AxisView view(shape, axis);
    int64_t offset = 0;
    for (int i = 0; i < context.input_count(); ++i) {
      const Tensor& x = context.input(i);
      const int64_t width = x.shape()[axis] * view.inner;
      if (view.outer == 1 && width < kSmall) {
        y.copy_from(offset, x, 0, width);
      } else {
        copy_strided(context, {view.outer, width}, x, {{width, 1}}, y,
                     {{view.extent * view.inner, 1}, offset});
      }
      offset += width;
    }
  }

 private:
  // Shapes are joined so often that it pays to spare them the general copy.
  static constexpr int64_t kSmall = 4096;
  int64_t axis_;
};

class Split final : public Kernel {
 public:
  explicit Split(const Node& node)
      : axis_(node.get_int("axis", 0)), sizes_(node.get_dims("split")), uneven_(node.since(18)) {
    const auto outputs = static_cast<int64_t>(node.outputs.size());
    require(node.get_int("num_outputs", outputs) == outputs, "num_outputs differs from the node's ",
            outputs, " outputs");
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const int axis = normalize_axis(axis_, x.rank());
    const AxisView view(x.shape(), axis);
    const int count = context.output_count();
    Dims sizes = context.has_input(1) ? context.input(1).to_dims() : sizes_;
    if (sizes.empty()) {
      sizes.resize(count, divide_up(view.extent, count));
      if (uneven_) sizes.back() = view.extent - checked_multiply(sizes[0], count - 1);
    }
    int64_t total = 0;
    bool valid = sizes.size() == count;
    for (const int64_t size : sizes) {
      valid = valid && size >= 0;
      total = checked_add(total, size);
    }
    require(valid && total == view.extent, "cannot split an axis of extent ", view.extent, " into ",
            count, " parts of sizes ", sizes);
    int64_t offset = 0;
    for (int i = 0; i < count; ++i) {
      Tensor& y = context.output(i, x.dtype(), with_extent(x.shape(), axis, sizes[i]));
      if (y.size() == 0) continue;
      const int64_t width = sizes[i] * view.inner;
      copy_strided(context, {view.outer, width}, x, {{view.extent * view.inner, 1}, offset}, y,
                   {{width, 1}});
      offset += width;
    }
  }

 private:
  int64_t axis_;
  Dims sizes_;
  bool uneven_;
};

class Slice final : public Kernel {
 public:
  explicit Slice(const Node& node)
      : starts_(node.get_dims("starts")),
        ends_(node.get_dims("ends")),
        axes_(node.get_dims("axes")) {}

  void run(Context& context) const override {
    const auto list = [&](int index, const Dims& fallback) {
      return context.has_input(index) ? context.input(index).to_dims() : fallback;
    };
    const Tensor& x = context.input(0);
    const Dims starts = list(1, starts_);
    const Dims ends = list(2, ends_);
    const int count = starts.size();
    const Dims axes = normalize_axes(list(3, axes_.empty() ? all_axes(count) : axes_), x.rank());
    const Dims steps = list(4, Dims(count, 1));
    require(ends.size() == count && axes.size() == count && steps.size() == count,
            "starts, ends, axes and steps differ in length");

    Dims shape = x.shape();
    Layout from{x.size() == 0 ? Dims(x.rank()) : shape.strides()};
    for (int i = 0; i < count; ++i) {
      require(steps[i] != 0, "a step must not be 0");
      const int64_t axis = axes[i];
      const int64_t extent = shape[axis];
      if (extent == 0) continue;
      const int64_t step = std::clamp(steps[i], -extent, extent);
      const auto place = [&](int64_t index, int64_t least) {
        return std::clamp(index < 0 ? index + extent : index, least,
                          step > 0 ? extent : extent - 1);
      };
      const int64_t start = place(starts[i], 0);
      const int64_t distance = step > 0 ? place(ends[i], 0) - start : start - place(ends[i], -1);
      shape[axis] = distance > 0 ? divide_up(distance, std::abs(step)) : 0;
      from.offset += start * from.strides[axis];
      from.strides[axis] *= step;
    }
    Tensor& y = context.output(0, x.dtype(), shape);
    if (y.size() != 0) copy_strided(context, shape, x, from, y, {shape.strides()});
  }

 private:
  Dims starts_;
  Dims ends_;
  Dims axes_;
};

}  // namespace

FERRULE_OPERATOR(Concat, "Joins tensors along an axis.", make<Concat>)
FERRULE_OPERATOR(Split, "Cuts a tensor into parts along an axis.", make<Split>)
FERRULE_OPERATOR(Slice, "Takes a range, with a step, along each of some axes.", make<Slice>)

}  // namespace ferrule::onnx
