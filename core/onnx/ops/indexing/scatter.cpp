// Operators that write into a copy of a tensor at given positions.
#include "kernel/lacking.h"
#include "ops/common/arithmetic.h"
#include "ops/common/convert.h"
#include "ops/indexing/indices.h"

namespace ferrule::onnx {
namespace {

/** Scatter, ScatterElements and ScatterND. */
class Scatter final : public Kernel {
 public:
  explicit Scatter(const Node& node)
      : locate_(node.is("ScatterND") ? slices_by_tuple : slices_along),
        argument_(node.is("ScatterND") ? 0 : node.get_int("axis", 0)),
        reduction_(static_cast<Reduction>(
            node.get_choice("reduction", {"none", "add", "mul", "max", "min", "mean"}))) {
    if (reduction_ != Reduction::none) refuse_input(node, 0, Unreal{});
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Tensor& updates = context.input(2);
    require_same_dtype(x, updates);
    const Slices slices = locate_(context, x.shape(), context.input(1), argument_);
    require(updates.shape() == slices.shape, "the updates must have the shape ", slices.shape,
            ", not ", updates.shape());
    if (reduction_ == Reduction::none || updates.size() == 0) {
      Tensor& y = context.output(0, x.dtype(), x.shape());
      y.copy_from(x);
      dispatch_by_size(x.dtype(), [&]<class T>() {
        for (int64_t i = 0; i < slices.count; ++i) {
          std::copy_n(updates.data<T>() + i * slices.width, slices.width,
                      y.data<T>() + slices.positions[i] * slices.width);
        }
      });
      return;
    }
    const Tensor wide = widened(context, updates);
    StagedOutput y(context, 0, x.dtype(), x.shape(), wide.dtype());
    convert_tensor(context, x, *y);
    dispatch<Wide>(wide.dtype(), [&]<class T>() {
      combine(slices, wide.data<T>(), y->data<T>());
      if (reduction_ == Reduction::mean) average(context, slices, y->data<T>(), x.size());
    });
    y.commit(context);
  }

 private:
  enum class Reduction : uint8_t { none, add, mul, max, min, mean };

  template <class T>
  void combine(const Slices& slices, const T* update, T* y) const {
    for (int64_t i = 0; i < slices.count; ++i) {
      for (T& element : std::span(y + slices.positions[i] * slices.width, slices.width)) {
        element = reduction_ == Reduction::mul   ? kMultiply(element, *update)
                  : reduction_ == Reduction::max ? kMaximum(element, *update)
                  : reduction_ == Reduction::min ? kMinimum(element, *update)
                                                 : kAdd(element, *update);
        ++update;
      }
    }
  }

  /** The original element counts as one term, and integers round down. */
  template <class T>
  static void average(Context& context, const Slices& slices, T* sums, int64_t size) {
    auto* terms = context.scratch<int64_t>(size / slices.width);
    std::fill_n(terms, size / slices.width, 1);
    for (int64_t i = 0; i < slices.count; ++i) ++terms[slices.positions[i]];
    for (int64_t i = 0; i < size; ++i) {
      const int64_t slice = i / slices.width;
      const auto count = static_cast<T>(terms[slice]);
      const T sum = sums[i];
      sums[i] = sum / count;
      if constexpr (std::is_integral_v<T>) sums[i] -= is_negative(sum % count) ? 1 : 0;
    }
  }

  decltype(&slices_along) locate_;
  int64_t argument_;
  Reduction reduction_;
};

class TensorScatter final : public Kernel {
 public:
  explicit TensorScatter(const Node& node)
      : axis_(node.get_int("axis", -2)),
        circular_(node.get_choice("mode", {"linear", "circular"}) == 1) {}

  void run(Context& context) const override {
    const Tensor& cache = context.input(0);
    const Tensor& update = context.input(1);
    const Tensor* starts = context.optional_input(2);
    require_same_dtype(cache, update);
    const int axis = normalize_axis(axis_, cache.rank());
    require(axis != 0, "the sequence axis must not be the batch axis");
    const AxisView view(cache.shape(), axis);
    const int64_t length = update.dim(axis);
    require(update.shape() == with_extent(cache.shape(), axis, length) && length <= view.extent,
            "an update of shape ", update.shape(), " does not fit a cache of ", cache.shape());
    require(starts == nullptr || starts->shape() == Dims{cache.dim(0)},
            "there must be one write index for each of ", cache.dim(0), " batches");
    Tensor& y = context.output(0, cache.dtype(), cache.shape());
    y.copy_from(cache);
    if (update.size() == 0) return;
    for (int64_t i = 0; i < view.outer; ++i) {
      int64_t start = starts ? starts->data<int64_t>()[i / (view.outer / cache.dim(0))] : 0;
      if (circular_) {
        start = modulo(start, view.extent);
      } else if (start < 0 || start > view.extent - length) {
        fail_index(length, " steps from index ", start, " do not fit a cache of ", view.extent);
      }
      const int64_t head = std::min(length, view.extent - start) * view.inner;
      const int64_t from = i * length * view.inner;
      const int64_t to = i * view.extent * view.inner;
      y.copy_from(to + start * view.inner, update, from, head);
      y.copy_from(to, update, from + head, length * view.inner - head);
    }
  }

 private:
  int64_t axis_;
  bool circular_;
};

class OneHot final : public Kernel {
 public:
  explicit OneHot(const Node& node) : axis_(node.get_int("axis", -1)), wraps_(node.since(11)) {}

  void run(Context& context) const override {
    const Tensor& indices = context.input(0);
    const int64_t depth = context.input(1).to_int();
    const Tensor& values = context.input(2);
    require(depth > 0, "the depth must be positive, not ", depth);
    require(values.size() == 2, "the values must be [off, on], not of shape ", values.shape());
    const int axis = normalize_axis(axis_, indices.rank() + 1);
    Dims shape = indices.shape();
    shape.insert(axis, depth);
    Tensor& y = context.output(0, values.dtype(), shape);
    if (y.size() == 0) return;
    fill_with(context, y, values, 0);
    const AxisView view(shape, axis);
    const auto* given = elements_as<int64_t>(context, indices);
    const bool wraps = wraps_ && indices.dtype() != DType::uint64;
    for (int64_t i = 0; i < indices.size(); ++i) {
      const int64_t hot = given[i] < 0 && wraps ? given[i] + depth : given[i];
      if (hot >= 0 && hot < depth) y.copy_from(view.line_start(i) + hot * view.inner, values, 1, 1);
    }
  }

 private:
  int64_t axis_;
  bool wraps_;
};

}  // namespace

FERRULE_OPERATOR(Scatter, "The name of ScatterElements before opset 11.", make<Scatter>)
FERRULE_OPERATOR(ScatterElements, "Writes or combines one element for each index along an axis.",
                 make<Scatter>)
FERRULE_OPERATOR(ScatterND, "Writes or combines the slices named by tuples of indices.",
                 make<Scatter>)
FERRULE_OPERATOR(TensorScatter, "Writes new steps into a cache of keys or values.",
                 make<TensorScatter>)
FERRULE_OPERATOR(OneHot, "Marks one position for each index, along a new axis.", make<OneHot>)

}  // namespace ferrule::onnx
