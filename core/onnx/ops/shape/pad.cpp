// Operators that add or remove a border.
#include "ops/common/arithmetic.h"
#include "ops/common/convert.h"
#include "ops/common/movement.h"

namespace ferrule::onnx {
namespace {

/** Copies what lands within `y` of `x`, moved by `shifts` along each axis. */
void paste(const Context& context, const Tensor& x, const Dims& shifts, Tensor& y) {
  if (x.size() == 0 || y.size() == 0) return;
  Dims overlap;
  Layout from{x.shape().strides()};
  Layout to{y.shape().strides()};
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (shifts[axis] <= -x.dim(axis) || shifts[axis] >= y.dim(axis)) return;
    const int64_t skipped = std::max<int64_t>(-shifts[axis], 0);
    const int64_t border = std::max<int64_t>(shifts[axis], 0);
    overlap.push_back(std::min(x.dim(axis) - skipped, y.dim(axis) - border));
    from.offset += skipped * from.strides[axis];
    to.offset += border * to.strides[axis];
  }
  copy_strided(context, overlap, x, from, y, to);
}

class Pad final : public Kernel {
 public:
  explicit Pad(const Node& node)
      : mode_(static_cast<Mode>(node.get_choice("mode", {"constant", "reflect", "edge", "wrap"}))),
        pads_(node.get_dims("pads")),
        value_(node.get_float("value", 0)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Dims pads = context.has_input(1) ? context.input(1).to_dims() : pads_;
    const Dims axes = context.has_input(3) ? normalize_axes(context.input(3).to_dims(), x.rank())
                                           : all_axes(x.rank());
    require(pads.size() == 2 * axes.size(), "the pads ", pads, " are not two for each of ",
            axes.size(), " axes");
    Dims before(x.rank());
    Dims after(x.rank());
    Dims shape = x.shape();
    for (int i = 0; i < axes.size(); ++i) {
      const int64_t axis = axes[i];
      before[axis] = pads[i];
      after[axis] = pads[axes.size() + i];
      shape[axis] = checked_add(shape[axis], checked_add(before[axis], after[axis]));
      require(shape[axis] >= 0, "the pads ", pads, " remove more than there is of ", x.shape());
    }
    if (mode_ == Mode::constant || shape.product() == 0) {
      Tensor& y = context.output(0, x.dtype(), shape);
      fill(context, y);
      return paste(context, x, before, y);
    }
    Tensor y = x;
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
      if (before[axis] != 0 || after[axis] != 0) {
        y = extend(context, y, axis, before[axis], after[axis]);
      }
    }
    context.set_output(0, y);
  }

 private:
  enum class Mode : uint8_t { constant, reflect, edge, wrap };

  void fill(Context& context, Tensor& y) const {
    const Tensor* value = context.optional_input(2);
    if (value != nullptr && value->size() != 0) {
      require(value->size() == 1, "the constant must be one value, not of shape ", value->shape());
      fill_with(context, y, *value);
    } else if (value_ != 0) {
      Tensor scalar = context.temporary(y.dtype(), {});
      convert_elements(DType::float32, &value_, y.dtype(), scalar.raw(), 1);
      fill_with(context, y, scalar);
    } else {
      y.zero();
    }
  }

  /** Negative pads crop first, and what is left supplies the border. */
  Tensor extend(Context& context, const Tensor& x, int axis, int64_t before, int64_t after) const {
    const int64_t kept = checked_add(x.dim(axis) + std::min<int64_t>(before, 0),  //
                                     std::min<int64_t>(after, 0));
    require(kept > 0, "axis ", axis, " has no elements to pad with");
    const int64_t skipped = std::max<int64_t>(-before, 0);
    const int64_t count = x.dim(axis) + (before + after);
    const int64_t period = std::max<int64_t>(2 * (kept - 1), 1);
    auto* positions = context.scratch<int64_t>(count);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t at = i - std::max<int64_t>(before, 0);
      positions[i] =
          skipped + (mode_ == Mode::edge   ? std::clamp<int64_t>(at, 0, kept - 1)
                     : mode_ == Mode::wrap ? modulo(at, kept)
                                           : std::min(modulo(at, period), modulo(-at, period)));
    }
    return taken(context, x, axis, positions, count);
  }

  Mode mode_;
  Dims pads_;
  float value_;
};

class CenterCropPad final : public Kernel {
 public:
  explicit CenterCropPad(const Node& node) : axes_(node.get_dims("axes")) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Dims extents = context.input(1).to_dims();
    const Dims axes = axes_.empty() ? all_axes(x.rank()) : normalize_axes(axes_, x.rank());
    require(extents.size() == axes.size(), "the shape ", extents, " does not fit the axes ", axes);
    Dims shape = x.shape();
    for (int i = 0; i < axes.size(); ++i) shape[axes[i]] = extents[i];
    Tensor& y = context.output(0, x.dtype(), shape);
    Dims shifts;
    for (int axis = 0; axis < x.rank(); ++axis) shifts.push_back((shape[axis] - x.dim(axis)) / 2);
    y.zero();
    paste(context, x, shifts, y);
  }

 private:
  Dims axes_;
};

}  // namespace

FERRULE_OPERATOR(Pad, "Adds a constant, reflected, repeated or wrapped border.", make<Pad>)
FERRULE_OPERATOR(CenterCropPad, "Crops or pads with zeros to a shape, about the centre.",
                 make<CenterCropPad>)

}  // namespace ferrule::onnx
