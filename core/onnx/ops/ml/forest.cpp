// Walks rows down trees, and combines the leaves that they reach.
#include "ops/ml/forest.h"

#include <utility>

#include "ops/ml/forest_layout.h"
#include "ops/ml/scores.h"

namespace ferrule::onnx {
namespace {

using Aggregate = TreeList::Aggregate;

/** The walks that go side by side, to overlap their loads. */
constexpr int kLanes = 8;
/** The steps between two looks at whether walks have arrived. */
constexpr int kStepsPerCheck = 4;
/** The rows that go through one tree while it is in the cache. */
constexpr int64_t kBlockRows = 128;
/** The trees that one row goes through at once. */
constexpr int kBlockTrees = 128;

template <class T>
class ForestOf final : public Forest {
 public:
  explicit ForestOf(TreeList& trees) : layout_(trees) {}

  void predict(Context& context, DType dtype, void* scores) const override {
    const Batch batch(context.input(0));
    require(batch.features >= layout_.features, "the input has ", batch.features,
            " features, but the trees read ", layout_.features);
    const T* x = values_as<T>(context, context.input(0));
    const int64_t targets = layout_.targets, size = batch.rows * targets;
    T* sums = dtype == dtype_of<T> ? static_cast<T*>(scores) : context.scratch<T>(size);
    const bool adds = layout_.adds();
    // For a minimum or maximum, NaN stands for no score yet.
    std::fill_n(sums, size, adds ? 0 : std::numeric_limits<T>::quiet_NaN());
    if (batch.rows < kLanes) {
      Word* keys = context.scratch<Word>(layout_.features);
      for (int64_t i = 0; i < batch.rows; ++i) {
        predict_row(x + i * batch.features, keys, sums + i * targets);
      }
    } else {
      predict_blocks(context, batch, x, sums);
    }

    const T count =
        layout_.aggregate == Aggregate::average ? std::max<T>(layout_.trees.size(), 1) : 1;
    const std::vector<T>& base = layout_.base_values;
    dispatch<Floats>(dtype, [&]<class Out>() {
      for (int64_t row = 0; row < size; row += targets) {
        for (int64_t j = 0; j < targets; ++j) {
          const T score = !adds && std::isnan(sums[row + j]) ? 0 : sums[row + j] / count;
          static_cast<Out*>(scores)[row + j] =
              static_cast<Out>(base.empty() ? score : score + base[j]);
        }
      }
    });
  }

 private:
  using Layout = ForestLayout<T>;
  using Word = typename Layout::Word;
  using Form = typename Layout::Form;
  using Tree = typename Layout::Tree;

  /** The first pair. */
  const typename Layout::Pair& top() const { return layout_.pairs[0]; }

  /** A field of the slot at a position, given that field of the first pair. */
  static Word read(const Word (&field)[2], size_t position) {
    Word value;
    std::memcpy(&value, reinterpret_cast<const char*>(&field) + position * sizeof value,
                sizeof value);
    return value;
  }

  bool is_branch(size_t position) const { return read(top().children, position) != position; }
  T weight_at(size_t position) const { return std::bit_cast<T>(read(top().leaf, position)); }

  /** Writes a row's keys `kStride` apart, and says whether walks must look for exceptions. */
  template <int kStride>
  bool make_keys(const T* row, Word* keys) const {
    Word missing = 0;
    for (int64_t f = 0, count = layout_.features; f < count; ++f) {
      keys[f * kStride] = Layout::key_of(row[f]);
      missing |= std::isnan(row[f]) ? 1 : 0;
    }
    return missing != 0 || layout_.irregular;
  }

  bool takes_second(size_t position, Word key) const {
    const uint8_t exception = layout_.exceptions[Layout::slot_of(position)];
    const T value = Layout::value_of(key);
    const T threshold = Layout::value_of(read(top().threshold, position));
    bool second =
        (exception & Layout::kSecondIfEqual) != 0 ? value == threshold : value > threshold;
    if ((exception & Layout::kSecondIfMember) != 0) [[unlikely]] {
      const std::vector<double>& set = layout_.sets[static_cast<size_t>(threshold)];
      second = std::binary_search(set.begin(), set.end(), value);
    }
    return std::isnan(value) ? (exception & Layout::kSecondIfMissing) != 0 : second;
  }

  /**
   * Takes some steps from the positions `at`. The lanes share one row, or with `kRows` each has its
   * own, and the keys of one feature are adjacent.
   */
  template <bool kExceptions, bool kRows>
  [[gnu::always_inline]] void descend(size_t (&at)[kLanes], int steps, const Word* x) const {
    const auto& first = top();
    for (; steps > 0; --steps) {
#pragma GCC unroll 8
      for (int lane = 0; lane < kLanes; ++lane) {
        const size_t column = read(first.column, at[lane]);
        const size_t offset = kRows ? column * kLanes + lane * sizeof(Word) : column;
        const Word key = *reinterpret_cast<const Word*>(reinterpret_cast<const char*>(x) + offset);
        const bool second =
            kExceptions ? takes_second(at[lane], key) : read(first.threshold, at[lane]) < key;
        at[lane] = size_t{read(first.children, at[lane])} + second;
      }
    }
  }

  /** Combines `count` leaves, `stride` apart, into one row's sums. Not for the single form. */
  void add_leaves(const uint32_t* leaves, size_t count, size_t stride, T* sums) const {
    if (layout_.form == Form::listed) {
      for (size_t i = 0; i < count; ++i) add_listed(leaves[i * stride], sums);
      return;
    }
    for (int64_t first = 0; first < layout_.targets; first += 4) {
      const int64_t used = std::min<int64_t>(4, layout_.targets - first);
      const T* table = layout_.table.data() + first;
      typename Layout::Quad sum = {sums[first], used > 1 ? sums[first + 1] : 0,
                                   used > 2 ? sums[first + 2] : 0, used > 3 ? sums[first + 3] : 0};
      for (size_t i = 0; i < count; ++i) {
        typename Layout::Quad weights;
        std::memcpy(&weights, table + read(top().leaf, leaves[i * stride]), sizeof weights);
        sum += weights;
      }
#pragma GCC unroll 4
      for (int j = 0; j < 4; ++j) {
        if (j < used) sums[first + j] = sum[j];
      }
    }
  }

  void add_listed(size_t position, T* sums) const {
    for (auto* share = &layout_.shares[read(top().leaf, position)]; share->target >= 0; ++share) {
      T& sum = sums[share->target];
      sum = layout_.aggregate == Aggregate::minimum   ? std::fmin(sum, share->weight)
            : layout_.aggregate == Aggregate::maximum ? std::fmax(sum, share->weight)
                                                      : sum + share->weight;
    }
  }

  /** Finds one row's leaves in at most kBlockTrees trees. `leaves` has room for whole lanes. */
  template <bool kExceptions>
  void find_leaves(const Word* x, std::span<const Tree> some, uint32_t* leaves) const {
    // Paths differ in length, so the walks that have not arrived are gathered into new lanes.
    uint32_t unfinished[kBlockTrees + kLanes];
    size_t count = 0, at[kLanes];
    for (size_t first = 0; first < some.size(); first += kLanes) {
      // The last lanes of all repeat a tree.
      const size_t used = std::min<size_t>(kLanes, some.size() - first);
      int height = 0;
#pragma GCC unroll 8
      for (size_t lane = 0; lane < kLanes; ++lane) {
        const Tree& tree = some[first + std::min(lane, used - 1)];
        at[lane] = tree.root;
        height = std::max(height, tree.height);
      }
      descend<kExceptions, false>(at, std::min(height, 2 * kStepsPerCheck), x);
#pragma GCC unroll 8
      for (size_t lane = 0; lane < kLanes; ++lane) leaves[first + lane] = at[lane];
      if (height <= 2 * kStepsPerCheck) continue;
      for (size_t tree = first; tree < first + used; ++tree) {
        unfinished[count] = tree;
        count += is_branch(leaves[tree]);
      }
    }
    while (count > 0) {
      std::fill_n(unfinished + count, kLanes, unfinished[count - 1]);
      for (size_t first = 0; first < count; first += kLanes) {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < kLanes; ++lane) at[lane] = leaves[unfinished[first + lane]];
        descend<kExceptions, false>(at, kStepsPerCheck, x);
#pragma GCC unroll 8
        for (size_t lane = 0; lane < kLanes; ++lane) leaves[unfinished[first + lane]] = at[lane];
      }
      for (const uint32_t tree : std::span(unfinished, std::exchange(count, 0))) {
        unfinished[count] = tree;
        count += is_branch(leaves[tree]);
      }
    }
  }

  void predict_row(const T* row, Word* keys, T* sums) const {
    const bool exceptions = make_keys<1>(row, keys);
    for (std::span<const Tree> rest = layout_.trees; !rest.empty();) {
      const std::span<const Tree> some = rest.first(std::min<size_t>(kBlockTrees, rest.size()));
      rest = rest.subspan(some.size());
      uint32_t leaves[kBlockTrees];
      exceptions ? find_leaves<true>(keys, some, leaves) : find_leaves<false>(keys, some, leaves);
      if (layout_.form != Form::single) {
        add_leaves(leaves, some.size(), 1, sums);
        continue;
      }
      for (size_t i = 0; i < some.size();) {
        const int32_t target = some[i].target;
        T sum = sums[target];
        for (; i < some.size() && some[i].target == target; ++i) sum += weight_at(leaves[i]);
        sums[target] = sum;
      }
    }
  }

  /** Finds the leaves of a block of rows in one tree. */
  template <bool kExceptions>
  void find_leaves(const Word* keys, int64_t rows, const Tree& tree, uint32_t* leaves) const {
    for (int64_t first = 0; first < rows; first += kLanes, keys += kLanes * layout_.features) {
      size_t at[kLanes];
#pragma GCC unroll 8
      for (size_t& position : at) position = tree.root;
      for (int height = tree.height;; height -= kStepsPerCheck) {
        descend<kExceptions, true>(at, std::min(height, kStepsPerCheck), keys);
        if (height <= kStepsPerCheck) break;
        size_t moving = 0;
#pragma GCC unroll 8
        for (const size_t position : at) moving |= read(top().children, position) ^ position;
        if (moving == 0) break;
      }
#pragma GCC unroll 8
      for (int lane = 0; lane < kLanes; ++lane) leaves[first + lane] = at[lane];
    }
  }

  void predict_block(const Word* keys, int64_t rows, bool exceptions, T* sums) const {
    // A row's sums are loaded and stored once for this many trees.
    constexpr size_t kGathered = 16;
    const int64_t targets = layout_.targets;
    uint32_t leaves[kGathered * kBlockRows];
    size_t count = 0;
    for (const Tree& tree : layout_.trees) {
      uint32_t* found = leaves + count * kBlockRows;
      exceptions ? find_leaves<true>(keys, rows, tree, found)
                 : find_leaves<false>(keys, rows, tree, found);
      if (layout_.form == Form::single) {
        T* column = sums + tree.target;
        for (int64_t i = 0; i < rows; ++i) column[i * targets] += weight_at(found[i]);
      } else if (++count == kGathered || &tree == &layout_.trees.back()) {
        for (int64_t i = 0; i < rows; ++i)
          add_leaves(leaves + i, count, kBlockRows, sums + i * targets);
        count = 0;
      }
    }
  }

  void predict_blocks(Context& context, const Batch& batch, const T* x, T* sums) const {
    const int64_t features = layout_.features, room = features * kBlockRows;
    Word* memory = context.scratch<Word>(room * context.threads());
    const int64_t blocks = (batch.rows + kBlockRows - 1) / kBlockRows;
    const auto cost =
        static_cast<double>(std::min(kBlockRows, batch.rows) * (layout_.cost + features));
    context.parallel_for(blocks, cost / 2, [&](int64_t first, int64_t last, int thread) {
      Word* keys = memory + thread * room;
      for (int64_t start = first * kBlockRows; start < last * kBlockRows; start += kBlockRows) {
        const int64_t rows = std::min(kBlockRows, batch.rows - start);
        bool exceptions = false;
        // The last row is repeated to fill the lanes.
        for (int64_t i = 0; i < (rows + kLanes - 1) / kLanes * kLanes; ++i) {
          const T* row = x + (start + std::min(i, rows - 1)) * batch.features;
          exceptions |= make_keys<kLanes>(row, keys + i / kLanes * kLanes * features + i % kLanes);
        }
        predict_block(keys, rows, exceptions, sums + start * layout_.targets);
      }
    });
  }

  Layout layout_;
};

}  // namespace

std::unique_ptr<Forest> Forest::compile(TreeList trees, DType input) {
  if (input == DType::float32) return std::make_unique<ForestOf<float>>(trees);
  return std::make_unique<ForestOf<double>>(trees);
}

}  // namespace ferrule::onnx
