// Operators that read a tensor at given positions.
#include "kernel/lacking.h"
#include "ops/common/convert.h"
#include "ops/indexing/indices.h"

namespace ferrule::onnx {
namespace {

class Gather final : public Kernel {
 public:
  explicit Gather(const Node& node) : axis_(node.get_int("axis", 0)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Tensor& indices = context.input(1);
    const int axis = normalize_axis(axis_, x.rank());
    const AxisView view(x.shape(), axis);
    const auto* given = elements_as<int64_t>(context, indices);
    auto* positions = context.scratch<int64_t>(indices.size());
    for (int64_t i = 0; i < indices.size(); ++i) {
      positions[i] = normalize_index(given[i], view.extent);
    }
    Dims shape = x.shape().slice(0, axis);
    shape.append(indices.shape());
    shape.append(x.shape().slice(axis + 1, x.rank()));
    take(context, x, view, positions, indices.size(), context.output(0, x.dtype(), shape));
  }

 private:
  int64_t axis_;
};

/** GatherElements and GatherND, which differ in how they locate slices. */
class GatherSlices final : public Kernel {
 public:
  explicit GatherSlices(const Node& node)
      : locate_(node.is("GatherND") ? slices_by_tuple : slices_along),
        argument_(node.get_int(node.is("GatherND") ? "batch_dims" : "axis", 0)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Slices slices = locate_(context, x.shape(), context.input(1), argument_);
    take(context, x, AxisView(1, 0, slices.width), slices.positions, slices.count,
         context.output(0, x.dtype(), slices.shape));
  }

 private:
  decltype(&slices_along) locate_;
  int64_t argument_;
};

class Compress final : public Kernel {
 public:
  explicit Compress(const Node& node) : flat_(!node.has("axis")), axis_(node.get_int("axis", 0)) {}

  void run(Context& context) const override {
    const Tensor& input = context.input(0);
    const Tensor x = flat_ ? input.reshaped({input.size()}) : input;
    const Tensor& condition = context.input(1);
    require(condition.rank() == 1, "the condition must be a vector, not ", condition.shape());
    const int axis = normalize_axis(axis_, x.rank());
    const auto* wanted = elements_as<int64_t>(context, condition);
    auto* positions = context.scratch<int64_t>(condition.size());
    int64_t count = 0;
    for (int64_t i = 0; i < condition.size(); ++i) {
      if (wanted[i] != 0) positions[count++] = normalize_index(i, x.dim(axis));
    }
    context.set_output(0, taken(context, x, axis, positions, count));
  }

 private:
  bool flat_;
  int64_t axis_;
};

void nonzero(Context& context) {
  const Tensor& x = context.input(0);
  Tensor flags = context.temporary(DType::boolean, x.shape());
  bool* set = flags.data<bool>();
  if (x.dtype() == DType::string) {
    for (int64_t i = 0; i < x.size(); ++i) set[i] = !x.data<std::string>()[i].empty();
  } else {
    convert_elements(x.dtype(), x.raw(), DType::boolean, set, x.size());
  }
  const int64_t count = std::count(set, set + x.size(), true);
  auto* next = context.output(0, DType::int64, {x.rank(), count}).data<int64_t>();
  for (int64_t i = 0; i < x.size() && x.rank() > 0; ++i) {
    if (!set[i]) continue;
    int64_t rest = i;
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
      next[axis * count] = rest % x.shape()[axis];
      rest /= x.shape()[axis];
    }
    ++next;
  }
}

class ReverseSequence final : public Kernel {
 public:
  explicit ReverseSequence(const Node& node) : time_first_(node.get_int("time_axis", 0) == 0) {
    const int64_t time = node.get_int("time_axis", 0);
    require((time == 0 || time == 1) && node.get_int("batch_axis", 1) == 1 - time,
            "one of time_axis and batch_axis must be 0 and the other 1");
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Tensor& lengths = context.input(1);
    const int64_t steps = x.dim(time_first_ ? 0 : 1);
    const int64_t batches = x.dim(time_first_ ? 1 : 0);
    require(lengths.shape() == Dims{batches}, "expected ", batches, " lengths, not the shape ",
            lengths.shape());
    Tensor& y = context.output(0, x.dtype(), x.shape());
    if (y.size() == 0) return;
    auto* positions = context.scratch<int64_t>(steps * batches);
    for (int64_t batch = 0; batch < batches; ++batch) {
      const int64_t length = lengths.data<int64_t>()[batch];
      require(length >= 0 && length <= steps, "the length ", length, " is not in [0, ", steps, "]");
      const auto at = [&](int64_t t) {
        return time_first_ ? t * batches + batch : batch * steps + t;
      };
      for (int64_t t = 0; t < steps; ++t) positions[at(t)] = at(t < length ? length - 1 - t : t);
    }
    take(context, x, AxisView(1, 0, x.shape().product(2, x.rank())), positions, steps * batches, y);
  }

 private:
  bool time_first_;
};

}  // namespace

FERRULE_OPERATOR(Gather, "Takes slices at given indices along an axis.", make<Gather>)
FERRULE_OPERATOR(GatherElements, "Takes one element for each index along an axis.",
                 make<GatherSlices>)
FERRULE_OPERATOR(GatherND, "Takes the slices named by tuples of indices.", make<GatherSlices>)
FERRULE_OPERATOR(Compress, "Takes the slices for which a condition holds.", make<Compress>)
FERRULE_OPERATOR(NonZero, "Gives the indices of the elements that are not zero.",
                 lacking<Complexes, make<nonzero>>)
FERRULE_OPERATOR(ReverseSequence, "Reverses the first steps of each sequence in a batch.",
                 make<ReverseSequence>)

}  // namespace ferrule::onnx
