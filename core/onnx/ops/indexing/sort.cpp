// Operators that sort. They compare integer keys, so one sort serves every dtype.
#include <bit>
#include <numeric>

#include "kernel/lacking.h"
#include "ops/common/convert.h"
#include "ops/common/movement.h"

namespace ferrule::onnx {
namespace {

/** Integers that are ordered as the elements are, with NaN last and both zeros equal. */
const int64_t* sort_keys(Context& context, const Tensor& x) {
  auto* keys = context.scratch<int64_t>(x.size());
  if (x.dtype() == DType::string) {
    const auto* strings = x.data<std::string>();
    auto* order = context.scratch<int64_t>(x.size());
    std::iota(order, order + x.size(), 0);
    std::sort(order, order + x.size(),
              [&](int64_t a, int64_t b) { return strings[a] < strings[b]; });
    for (int64_t i = 0; i < x.size(); ++i) {
      keys[order[i]] = i > 0 && strings[order[i]] == strings[order[i - 1]] ? keys[order[i - 1]] : i;
    }
  } else if (is_integer(x.dtype())) {
    convert_elements(x.dtype(), x.raw(), DType::int64, keys, x.size());
    if (x.dtype() == DType::uint64) {
      for (int64_t i = 0; i < x.size(); ++i) keys[i] ^= std::numeric_limits<int64_t>::min();
    }
  } else {
    const auto* reals = elements_as<double>(context, x);
    for (int64_t i = 0; i < x.size(); ++i) {
      const auto magnitude = std::bit_cast<int64_t>(std::abs(reals[i]));
      keys[i] = std::isnan(reals[i]) ? std::numeric_limits<int64_t>::max()
                : reals[i] < 0       ? -magnitude
                                     : magnitude;
    }
  }
  return keys;
}

class TopK final : public Kernel {
 public:
  explicit TopK(const Node& node)
      : axis_(node.get_int("axis", -1)),
        k_(node.since(10) ? 0 : node.get_int("k")),
        largest_(node.get_bool("largest", true)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const int64_t k = context.has_input(1) ? context.input(1).to_int() : k_;
    const int axis = normalize_axis(axis_, x.rank());
    const AxisView from(x.shape(), axis);
    require(k >= 0 && k <= from.extent, "cannot take ", k, " of ", from.extent, " elements");
    const Dims shape = with_extent(x.shape(), axis, k);
    Tensor& values = context.output(0, x.dtype(), shape);
    auto* indices = context.output(1, DType::int64, shape).data<int64_t>();
    if (values.size() == 0) return;

    using Entry = std::pair<int64_t, int64_t>;  // The key, then the index, which breaks ties.
    const AxisView to(shape, axis);
    const int64_t* keys = sort_keys(context, x);
    auto* positions = context.scratch<int64_t>(values.size());
    auto* workspace = context.scratch<Entry>(checked_multiply(from.extent, context.threads()));
    const auto select = [&](int64_t first, int64_t last, int thread) {
      Entry* entries = workspace + thread * from.extent;
      for (int64_t line = first; line < last; ++line) {
        const int64_t source = from.line_start(line);
        const int64_t target = to.line_start(line);
        for (int64_t i = 0; i < from.extent; ++i) {
          const int64_t key = keys[source + i * from.inner];
          entries[i] = {largest_ ? ~key : key, i};
        }
        std::partial_sort(entries, entries + k, entries + from.extent);
        for (int64_t i = 0; i < k; ++i) {
          indices[target + i * to.inner] = entries[i].second;
          positions[target + i * to.inner] = source + entries[i].second * from.inner;
        }
      }
    };
    context.parallel_for(from.outer * from.inner, 4 * static_cast<double>(from.extent), select);
    take(context, x, AxisView(1, x.size(), 1), positions, values.size(), values);
  }

 private:
  int64_t axis_;
  int64_t k_;
  bool largest_;
};

class Unique final : public Kernel {
 public:
  explicit Unique(const Node& node)
      : flat_(!node.has("axis")),
        axis_(node.get_int("axis", 0)),
        sorted_(node.get_bool("sorted", true)) {}

  void run(Context& context) const override {
    const Tensor& input = context.input(0);
    const Tensor x = flat_ ? input.reshaped({input.size()}) : input;
    const int axis = normalize_axis(axis_, x.rank());
    const int64_t extent = x.dim(axis);
    const int64_t* order = nullptr;
    const int64_t* leaders = find_leaders(context, x, axis, order);

    auto* firsts = context.scratch<int64_t>(extent);
    auto* groups = context.scratch<int64_t>(extent);
    int64_t count = 0;
    for (int64_t i = 0; i < extent; ++i) {
      const int64_t slice = sorted_ ? order[i] : i;
      if (leaders[slice] == slice) firsts[count++] = slice;
      groups[slice] = leaders[slice] == slice ? count - 1 : groups[leaders[slice]];
    }
    context.set_output(0, taken(context, x, axis, firsts, count));
    if (context.has_output(1)) {
      std::copy_n(firsts, count, context.output(1, DType::int64, {count}).data<int64_t>());
    }
    if (context.has_output(2)) {
      std::copy_n(groups, extent, context.output(2, DType::int64, {extent}).data<int64_t>());
    }
    if (context.has_output(3)) {
      Tensor& counts = context.output(3, DType::int64, {count});
      counts.zero();
      for (int64_t i = 0; i < extent; ++i) ++counts.data<int64_t>()[groups[i]];
    }
  }

 private:
  /** For each slice, the first that equals it. `sorted` becomes the slices in rising order. */
  static const int64_t* find_leaders(Context& context, const Tensor& x, int axis,
                                     const int64_t*& sorted) {
    const AxisView view(x.shape(), axis);
    const int64_t* keys = sort_keys(context, x);
    const int64_t width = x.size() == 0 ? 0 : view.outer * view.inner;
    const auto compare = [&](int64_t a, int64_t b) {
      for (int64_t line = 0; line < width; ++line) {
        const int64_t* start = keys + view.line_start(line);
        if (const auto order = start[a * view.inner] <=> start[b * view.inner]; order != 0) {
          return order;
        }
      }
      return std::strong_ordering::equal;
    };
    auto* order = context.scratch<int64_t>(view.extent);
    std::iota(order, order + view.extent, 0);
    std::sort(order, order + view.extent, [&](int64_t a, int64_t b) {
      const auto relation = compare(a, b);
      return relation == 0 ? a < b : relation < 0;
    });
    auto* leaders = context.scratch<int64_t>(view.extent);
    for (int64_t i = 0; i < view.extent; ++i) {
      const bool repeats = i > 0 && compare(order[i - 1], order[i]) == 0;
      leaders[order[i]] = repeats ? leaders[order[i - 1]] : order[i];
    }
    sorted = order;
    return leaders;
  }

  bool flat_;
  int64_t axis_;
  bool sorted_;
};

}  // namespace

FERRULE_OPERATOR(TopK, "Finds the k greatest or least elements along an axis.", make<TopK>)
FERRULE_OPERATOR(Unique, "Finds the distinct elements or slices, and where they are.",
                 lacking<Complexes, make<Unique>>)

}  // namespace ferrule::onnx
