// Resizing, one axis at a time.
#include "kernel/lacking.h"
#include "ops/common/arithmetic.h"
#include "ops/common/convert.h"
#include "ops/common/movement.h"
#include "ops/image/interpolation.h"

namespace ferrule::onnx {
namespace {

/** How one axis changes. `start` and `end` bound the region of interest, as fractions. */
struct Stretch {
  int64_t from;
  int64_t to;
  double scale = 1;
  double start = 0;
  double end = 1;
};

/** For each output position along an axis, `width` input positions and their weights. */
template <class T>
struct Filter {
  int64_t width;
  int64_t* positions;
  T* weights;

  void apply(const Context& context, const T* x, const AxisView& view, int64_t extent, T* y) const {
    const int64_t inner = view.inner;
    const double cost = 0.5 * static_cast<double>(width * inner);
    context.parallel_for(view.outer * extent, cost, [&](int64_t first, int64_t last) {
      const T* source = x + first / extent * view.extent * inner;
      for (int64_t row = first, i = first % extent; row < last; ++row) {
        const int64_t* at = positions + i * width;
        const T* weight = weights + i * width;
        if (inner == 1) {
          T sum = 0;
          for (int64_t k = 0; k < width; ++k) sum += weight[k] * source[at[k]];
          y[row] = sum;
        } else {
          T* sums = y + row * inner;
          std::fill_n(sums, inner, 0);
          for (int64_t k = 0; k < width; ++k) {
            const T factor = weight[k];
            const T* terms = source + at[k] * inner;
            for (int64_t j = 0; j < inner; ++j) sums[j] += factor * terms[j];
          }
        }
        if (++i == extent) {
          i = 0;
          source += view.extent * inner;
        }
      }
    });
  }
};

/** Also Upsample, which is Resize as it was in opset 10. */
class Resize final : public Kernel {
 public:
  explicit Resize(const Node& node)
      : legacy_(!node.since(11) || node.is("Upsample")),
        mode_(static_cast<Mode>(node.get_choice("mode", {"nearest", "linear", "cubic"}))),
        mapping_(legacy_ ? Mapping::asymmetric
                         : static_cast<Mapping>(
                               node.get_choice("coordinate_transformation_mode",
                                               {"half_pixel", "half_pixel_symmetric",
                                                "pytorch_half_pixel", "align_corners", "asymmetric",
                                                "tf_half_pixel_for_nn", "tf_crop_and_resize"}))),
        rounding_(static_cast<Rounding>(node.get_choice(
            "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}))),
        fit_(static_cast<Fit>(
            node.get_choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"}))),
        antialias_(node.get_bool("antialias", false)),
        exclude_outside_(node.get_bool("exclude_outside", false)),
        cubic_a_(node.get_float("cubic_coeff_a", -0.75F)),
        extrapolation_(node.get_float("extrapolation_value", 0)),
        axes_(node.get_dims("axes")) {
    if (node.has("scales")) scales_ = node.get_tensor("scales");
    if (mode_ != Mode::nearest || mapping_ == Mapping::crop) refuse_input(node, 0, Unreal{});
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const std::span<const Stretch> stretches = plan(context, x);
    Dims shape;
    for (const Stretch& stretch : stretches) shape.push_back(stretch.to);
    // Made first, so that an absurd size is refused before any work.
    Tensor& output = context.output(0, x.dtype(), shape);
    if (output.size() == 0) return;
    require(x.size() != 0, "cannot resize the empty shape ", x.shape(), " to ", shape);

    // Shrinking first keeps every step within the size of the input or the output. The last axis,
    // which does not vectorise, is taken when the tensor is smallest.
    Dims order;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (shape[axis] < x.dim(axis)) order.push_back(axis);
    }
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
      const Stretch& s = stretches[axis];
      if (s.to > s.from || (s.to == s.from && (s.scale != 1 || s.start != 0 || s.end != 1))) {
        order.push_back(axis);
      }
    }
    Tensor y = mode_ == Mode::nearest || order.empty() ? x : as_floating(context, x);
    for (int i = 0; i < order.size(); ++i) {
      const auto axis = static_cast<int>(order[i]);
      Tensor next = i == order.size() - 1 && y.dtype() == x.dtype()
                        ? output
                        : context.temporary(y.dtype(), with_extent(y.shape(), axis, shape[axis]));
      resize_axis(context, y, axis, stretches[axis], next);
      y = next;
    }
    if (y.dtype() != x.dtype() && is_integer(x.dtype())) {
      dispatch<Floats>(y.dtype(), [&]<class T>() {
        for (T& value : std::span(y.data<T>(), y.size())) value = std::rint(value);
      });
    }
    if (y.raw() != output.raw()) convert_tensor(context, y, output);
    if (mapping_ == Mapping::crop) extrapolate(context, stretches, output);
  }

 private:
  enum class Mode : uint8_t { nearest, linear, cubic };
  enum class Mapping : uint8_t { half, symmetric, pytorch, corners, asymmetric, shifted, crop };
  enum class Rounding : uint8_t { half_down, half_up, down, up };
  enum class Fit : uint8_t { stretch, not_larger, not_smaller };

  std::span<const Stretch> plan(Context& context, const Tensor& x) const {
    const auto given = [&](int index) -> const Tensor* {
      const Tensor* input = context.optional_input(index);
      return input != nullptr && input->size() != 0 ? input : nullptr;
    };
    const Tensor* scales = scales_.size() != 0 ? &scales_ : given(legacy_ ? 1 : 2);
    const Tensor* sizes = given(3);
    const Dims axes = axes_.empty() ? all_axes(x.rank()) : normalize_axes(axes_, x.rank());
    const int count = axes.size();
    require((scales == nullptr) != (sizes == nullptr), "give either scales or sizes");
    require((scales ? scales : sizes)->size() == count, "expected ", count, " scales or sizes");

    auto* stretches = context.scratch<Stretch>(x.rank());
    for (int axis = 0; axis < x.rank(); ++axis) stretches[axis] = {x.dim(axis), x.dim(axis)};
    double common = fit_ == Fit::not_larger ? HUGE_VAL : 0;
    for (int i = 0; i < count; ++i) {
      Stretch& s = stretches[axes[i]];
      if (scales != nullptr) {
        const float scale = scales->data<float>()[i];
        require(scale > 0, "a scale must be positive, not ", scale);
        s.scale = scale;
        // In float32, so that 10 times the nearest float32 to 0.7 is 7, as exporters expect.
        if (scale != 1) s.to = cast_number<int64_t>(scale * static_cast<float>(s.from));
      } else {
        s.to = sizes->data<int64_t>()[i];
        if (s.to != s.from) s.scale = static_cast<double>(s.to) / static_cast<double>(s.from);
        common = fit_ == Fit::not_larger ? std::min(common, s.scale) : std::max(common, s.scale);
      }
    }
    for (int i = 0; i < count && sizes != nullptr && fit_ != Fit::stretch; ++i) {
      Stretch& s = stretches[axes[i]];
      s.scale = common;
      s.to = cast_number<int64_t>(common * static_cast<double>(s.from) + 0.5);
    }
    if (mapping_ == Mapping::crop && given(1) != nullptr) {
      require(given(1)->size() == 2 * int64_t{count},
              "the region must have two numbers for each axis");
      const auto* region = elements_as<double>(context, *given(1));
      for (int i = 0; i < count; ++i) {
        require(std::isfinite(region[i] + region[count + i]), "the region must be finite");
        stretches[axes[i]].start = region[i];
        stretches[axes[i]].end = region[count + i];
      }
    }
    return {stretches, static_cast<size_t>(x.rank())};
  }

  /** Where an output position lies in the input. */
  double source_of(const Stretch& s, int64_t position) const {
    const auto at = static_cast<double>(position);
    const auto from = static_cast<double>(s.from);
    const auto to = static_cast<double>(s.to);
    const double centred = (at + 0.5) / s.scale - 0.5;
    switch (mapping_) {
      case Mapping::symmetric:
        return centred + (from - to / s.scale) / 2;
      case Mapping::pytorch:
        return s.to > 1 ? centred : 0;
      case Mapping::corners:
        return s.to > 1 ? at * (from - 1) / (to - 1) : 0;
      case Mapping::asymmetric:
        return at / s.scale;
      case Mapping::shifted:
        return centred + 0.5;
      case Mapping::crop:
        return s.to > 1 ? s.start * (from - 1) + at * (s.end - s.start) * (from - 1) / (to - 1)
                        : (s.start + s.end) * (from - 1) / 2;
      default:
        return centred;
    }
  }

  int64_t nearest(const Stretch& s, int64_t position) const {
    // Scales are float32, so a position is judged whole, or half way, at that precision.
    const double at = static_cast<float>(source_of(s, position));
    const Rounding rounding = !legacy_ ? rounding_ : s.scale < 1 ? Rounding::up : Rounding::down;
    const double rounded = rounding == Rounding::half_down ? std::ceil(at - 0.5)
                           : rounding == Rounding::half_up ? std::floor(at + 0.5)
                           : rounding == Rounding::down    ? std::floor(at)
                                                           : std::ceil(at);
    return std::clamp<int64_t>(cast_number<int64_t>(rounded), 0, s.from - 1);
  }

  template <class T>
  Filter<T> make_filter(Context& context, const Stretch& s) const {
    const double sharpness = antialias_ ? std::min(s.scale, 1.0) : 1;
    const auto radius = cast_number<int64_t>(std::ceil((mode_ == Mode::cubic ? 2 : 1) / sharpness));
    const int64_t width = checked_multiply(radius, 2);
    const int64_t size = checked_multiply(width, s.to);
    const Filter<T> filter{width, context.scratch<int64_t>(size), context.scratch<T>(size)};
    for (int64_t i = 0; i < s.to; ++i) {
      // Only a crop reaches further, and extrapolate() overwrites those positions.
      const double at = std::fmin(std::fmax(source_of(s, i), -1), static_cast<double>(s.from));
      const int64_t first = static_cast<int64_t>(std::floor(at)) - radius + 1;
      T* weights = filter.weights + i * width;
      double total = 0;
      for (int64_t k = 0; k < width; ++k) {
        const int64_t inside = std::clamp<int64_t>(first + k, 0, s.from - 1);
        const double distance = (static_cast<double>(first + k) - at) * sharpness;
        const double weight = exclude_outside_ && inside != first + k ? 0
                              : mode_ == Mode::cubic ? cubic_weight(distance, cubic_a_)
                                                     : linear_weight(distance);
        filter.positions[i * width + k] = inside;
        weights[k] = static_cast<T>(weight);
        total += weight;
      }
      for (int64_t k = 0; k < width && total != 0; ++k) weights[k] /= static_cast<T>(total);
    }
    return filter;
  }

  void resize_axis(Context& context, const Tensor& x, int axis, const Stretch& s, Tensor& y) const {
    const AxisView view(x.shape(), axis);
    if (mode_ == Mode::nearest) {
      auto* positions = context.scratch<int64_t>(s.to);
      for (int64_t i = 0; i < s.to; ++i) positions[i] = nearest(s, i);
      return take(context, x, view, positions, s.to, y);
    }
    dispatch<Floats>(x.dtype(), [&]<class T>() {
      make_filter<T>(context, s).apply(context, x.data<T>(), view, s.to, y.data<T>());
    });
  }

  /** Overwrites the positions that lie outside the input. */
  void extrapolate(Context& context, std::span<const Stretch> stretches, Tensor& y) const {
    Tensor value = context.temporary(y.dtype(), {});
    convert_elements(DType::float32, &extrapolation_, y.dtype(), value.raw(), 1);
    for (int axis = 0; axis < y.rank(); ++axis) {
      const AxisView view(y.shape(), axis);
      for (int64_t i = 0; i < view.extent; ++i) {
        const double at = source_of(stretches[axis], i);
        if (at >= 0 && at <= static_cast<double>(stretches[axis].from - 1)) continue;
        copy_strided(context, {view.outer, view.inner}, value, {{0, 0}}, y,
                     {{view.extent * view.inner, 1}, i * view.inner});
      }
    }
  }

  bool legacy_;
  Mode mode_;
  Mapping mapping_;
  Rounding rounding_;
  Fit fit_;
  bool antialias_;
  bool exclude_outside_;
  float cubic_a_;
  float extrapolation_;
  Dims axes_;
  Tensor scales_;
};

}  // namespace

FERRULE_OPERATOR(Resize, "Resizes by nearest, linear or cubic interpolation.", make<Resize>)
FERRULE_OPERATOR(Upsample, "The name of Resize before opset 10.", make<Resize>)

}  // namespace ferrule::onnx
