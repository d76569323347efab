#include "ops/ml/forest.h"

#include "ops/ml/scores.h"

namespace ferrule::onnx {
namespace {

using Test = TreeList::Test;
using Aggregate = TreeList::Aggregate;

/** The walks that go side by side, to overlap their loads. */
constexpr int kLanes = 8;
/** The same for one row, whose walks are in different trees and miss the cache more. */
constexpr int kRowLanes = 16;
/** The rows that go through one tree while it is in the cache. They are stored by feature. */
constexpr int64_t kBlockRows = 128;
constexpr int64_t kMostFeatures = int64_t{1} << 24;
constexpr int64_t kMostNodes = int64_t{1} << 25;

void require_position(int64_t position, int64_t count, const char* what) {
  if (position < 0 || position >= count) [[unlikely]] {
    fail(what, " ", position, " is out of range: there are ", count);
  }
}

/** Each node's distance from its furthest leaf, or -1 where no root leads. A cycle is an error. */
std::vector<int32_t> heights_of(const TreeList& trees) {
  constexpr int32_t kUnseen = -1, kOnPath = -2;
  std::vector<int32_t> heights(trees.nodes.size(), kUnseen);
  std::vector<int64_t> path;
  const auto enter = [&](int64_t index) {
    require_position(index, std::ssize(heights), "tree node");
    require(heights[index] != kOnPath, "the trees have a cycle");
    if (heights[index] != kUnseen) return false;
    heights[index] = kOnPath;
    path.push_back(index);
    return true;
  };
  for (const int64_t root : trees.roots) {
    for (enter(root); !path.empty();) {
      const TreeList::Item& node = trees.nodes[path.back()];
      const bool leaf = node.test == Test::leaf;
      if (!leaf && (enter(node.if_true) || enter(node.if_false))) continue;
      heights[path.back()] = leaf ? 0 : 1 + std::max(heights[node.if_true], heights[node.if_false]);
      path.pop_back();
    }
  }
  return heights;
}

/** The largest `T` that is at most `value`, with which `T`s compare as they do with `value`. */
template <class T>
T round_down(double value) {
  constexpr T kLargest = std::numeric_limits<T>::max(),
              kInfinity = std::numeric_limits<T>::infinity();
  if (value > kLargest) return std::isinf(value) ? kInfinity : kLargest;
  if (value < -kLargest) return -kInfinity;
  const auto nearest = static_cast<T>(value);
  return nearest > value ? std::nextafter(nearest, -kInfinity) : nearest;
}

/** `T` is the type of the comparisons and of the sums. */
template <class T>
class ForestOf final : public Forest {
 public:
  explicit ForestOf(TreeList& trees)
      : targets_(trees.targets),
        aggregate_(trees.aggregate),
        base_values_(trees.base_values.begin(), trees.base_values.end()),
        sets_(std::move(trees.sets)) {
    for (std::vector<double>& set : sets_) std::sort(set.begin(), set.end());
    const std::vector<uint32_t> sources = lay_out(trees);
    attach_weights(trees, sources);
  }

  void predict(Context& context, DType dtype, void* scores) const override {
    const Batch batch(context.input(0));
    require(batch.features >= features_, "the input has ", batch.features,
            " features, but the trees read ", features_);
    const T* x = values_as<T>(context, context.input(0));
    const int64_t size = batch.rows * targets_;
    T* sums = dtype == dtype_of<T> ? static_cast<T*>(scores) : context.scratch<T>(size);
    const bool adds = aggregate_ == Aggregate::sum || aggregate_ == Aggregate::average;
    // For a minimum or maximum, NaN stands for no score yet.
    std::fill_n(sums, size, adds ? 0 : std::numeric_limits<T>::quiet_NaN());
    if (batch.rows < kLanes) {
      for (int64_t i = 0; i < batch.rows; ++i) {
        predict_row(x + i * batch.features, sums + i * targets_);
      }
    } else {
      predict_blocks(context, batch, x, sums);
    }

    const T count = aggregate_ == Aggregate::average ? std::max<T>(trees_.size(), 1) : 1;
    dispatch<Floats>(dtype, [&]<class Out>() {
      for (int64_t row = 0; row < size; row += targets_) {
        for (int64_t j = 0; j < targets_; ++j) {
          const T score = !adds && std::isnan(sums[row + j]) ? 0 : sums[row + j] / count;
          static_cast<Out*>(scores)[row + j] =
              static_cast<Out>(base_values_.empty() ? score : score + base_values_[j]);
        }
      }
    });
  }

 private:
  /**
   * A node. A branch's children are adjacent, and a value above the threshold takes the second. A
   * leaf is its own first child and has an infinite threshold, so a walk stays once it arrives.
   */
  struct Slot {
    T threshold;
    uint32_t column;    // The feature, times kBlockRows.
    uint32_t children;  // In bytes, as are the positions of walks.
    T weight;           // A leaf's, if its tree has one target.
  };
  /** Bits of how a slot departs from that rule. */
  enum Exception : uint8_t { kSecondIfMissing = 1, kSecondIfEqual = 2, kSecondIfMember = 4 };

  struct Tree {
    uint32_t root;
    int32_t height;
    /** The target of its slots' weights, or -1 if its leaves have lists. */
    int64_t target = -1;
  };

  struct Share {
    int32_t target;
    T weight;
  };

  /** Makes the slots, breadth first, and returns the node behind each. */
  std::vector<uint32_t> lay_out(const TreeList& trees) {
    const std::vector<int32_t> heights = heights_of(trees);
    // A shared node has a slot beside each of its siblings, but only one pair of children.
    std::vector<uint32_t> children(trees.nodes.size()), sources;
    sources.reserve(trees.nodes.size());
    slots_.reserve(trees.nodes.size());
    for (const int64_t root : trees.roots) {
      trees_.push_back({static_cast<uint32_t>(slots_.size() * sizeof(Slot)), heights[root]});
      for (sources.push_back(static_cast<uint32_t>(root)); slots_.size() < sources.size();) {
        const uint32_t index = sources[slots_.size()];
        const TreeList::Item& node = trees.nodes[index];
        if (node.test == Test::leaf) {
          const auto self = static_cast<uint32_t>(slots_.size() * sizeof(Slot));
          slots_.push_back({std::numeric_limits<T>::infinity(), 0, self, 0});
          exceptions_.push_back(0);
          continue;
        }
        const auto [first, second] = add_branch(node);
        if (children[index] == 0) {
          children[index] = static_cast<uint32_t>(sources.size() * sizeof(Slot));
          sources.push_back(static_cast<uint32_t>(first));
          sources.push_back(static_cast<uint32_t>(second));
        }
        slots_.back().children = children[index];
      }
      cost_ += heights[root] + 2;
    }
    return sources;
  }

  /** Adds a branch's slot, and returns its first and second child. */
  std::pair<int64_t, int64_t> add_branch(const TreeList::Item& node) {
    require_position(node.feature, kMostFeatures, "feature");
    features_ = std::max(features_, node.feature + 1);
    constexpr double kLowest = -std::numeric_limits<double>::infinity();
    const bool strict = node.test == Test::below || node.test == Test::at_least;
    const bool equality = node.test == Test::equal || node.test == Test::unequal;
    // "x < t" is "x <= the number just below t".
    T threshold = round_down<T>(strict ? std::nextafter(node.threshold, kLowest) : node.threshold);
    bool true_is_second =
        node.test != Test::at_most && node.test != Test::below && node.test != Test::unequal;
    uint8_t exception = equality ? kSecondIfEqual : node.test == Test::member ? kSecondIfMember : 0;
    if (equality && threshold != node.threshold) threshold = std::numeric_limits<T>::quiet_NaN();
    if (node.test == Test::member) {
      // A float32 holds any position up to this.
      require_position(static_cast<int64_t>(node.threshold), int64_t{1} << 24, "set");
    } else if (!equality && (std::isnan(node.threshold) || (strict && node.threshold == kLowest))) {
      // All numbers have the same outcome, and take the first child.
      true_is_second = node.test != Test::at_least || std::isnan(node.threshold);
      threshold = std::numeric_limits<T>::infinity();
    }
    irregular_ = irregular_ || exception != 0;
    if ((node.true_if_missing || node.test == Test::unequal) == true_is_second) {
      exception |= kSecondIfMissing;
    }
    slots_.push_back({threshold, static_cast<uint32_t>(node.feature * kBlockRows), 0, 0});
    exceptions_.push_back(exception);
    return true_is_second ? std::pair{node.if_false, node.if_true}
                          : std::pair{node.if_true, node.if_false};
  }

  void attach_weights(TreeList& trees, const std::vector<uint32_t>& sources) {
    const bool adds = aggregate_ == Aggregate::sum || aggregate_ == Aggregate::average;
    std::vector<uint32_t> ends(trees.nodes.size() + 1);
    for (const TreeList::Weight& weight : trees.weights) {
      require_position(weight.leaf, std::ssize(trees.nodes), "leaf");
      require_position(weight.target, targets_, "target");
      if (!adds || weight.value != 0) ++ends[weight.leaf + 1];
    }
    for (size_t i = 1; i < ends.size(); ++i) ends[i] += ends[i - 1];
    shares_.resize(ends.back());
    for (const TreeList::Weight& weight : trees.weights) {
      if (adds && weight.value == 0) continue;
      shares_[ends[weight.leaf]++] = {static_cast<int32_t>(weight.target),
                                      static_cast<T>(weight.value)};
    }
    const auto range_of = [&](size_t slot) {
      const uint32_t node = sources[slot];
      const bool leaf = trees.nodes[node].test == Test::leaf;
      return std::pair{!leaf ? ends[node] : node == 0 ? 0 : ends[node - 1], ends[node]};
    };

    bool lists = false;
    for (size_t t = 0; t < trees_.size(); ++t) {
      const size_t end = t + 1 < trees_.size() ? trees_[t + 1].root / sizeof(Slot) : slots_.size();
      bool simple = adds;
      int64_t target = -1;
      for (size_t slot = trees_[t].root / sizeof(Slot); slot < end && simple; ++slot) {
        // A tree that reaches into an earlier one's slots cannot rely on their weights.
        const auto [first, last] = range_of(slot);
        simple = slots_[slot].children >= trees_[t].root &&
                 (first == last ||
                  (last - first == 1 && (target < 0 || target == shares_[first].target)));
        if (first == last) continue;
        target = shares_[first].target;
        slots_[slot].weight = shares_[first].weight;
      }
      if (simple) trees_[t].target = std::max<int64_t>(target, 0);
      lists = lists || !simple;
    }
    if (!lists) return std::vector<Share>().swap(shares_);
    ranges_.reserve(slots_.size());
    for (size_t slot = 0; slot < slots_.size(); ++slot) ranges_.push_back(range_of(slot));
  }

  static const Slot& slot_at(const Slot* slots, size_t position) {
    return *reinterpret_cast<const Slot*>(reinterpret_cast<const char*>(slots) + position);
  }

  bool takes_second(size_t position, T value) const {
    const uint8_t exception = exceptions_[position / sizeof(Slot)];
    const T threshold = slot_at(slots_.data(), position).threshold;
    bool second = (exception & kSecondIfEqual) != 0 ? value == threshold : value > threshold;
    if ((exception & kSecondIfMember) != 0) [[unlikely]] {
      const std::vector<double>& set = sets_[static_cast<size_t>(threshold)];
      second = std::binary_search(set.begin(), set.end(), value);
    }
    return std::isnan(value) ? (exception & kSecondIfMissing) != 0 : second;
  }

  /** Walks down from the positions `at`. The lanes are rows of a block, or else share one row. */
  template <bool kExceptions, bool kBlock, int kCount>
  [[gnu::always_inline]] void descend(size_t (&at)[kCount], int height, const T* x) const {
    constexpr int kStepsPerCheck = 4;
    const Slot* slots = slots_.data();
    for (;;) {
      for (int step = std::min(height, kStepsPerCheck); step > 0; --step) {
#pragma GCC unroll 16
        for (int lane = 0; lane < kCount; ++lane) {
          const Slot& slot = slot_at(slots, at[lane]);
          const T value = kBlock ? x[size_t{slot.column} + lane] : x[slot.column / kBlockRows];
          const bool second = kExceptions ? takes_second(at[lane], value) : value > slot.threshold;
          at[lane] = slot.children + static_cast<uint32_t>(second) * uint32_t{sizeof(Slot)};
        }
      }
      height -= kStepsPerCheck;
      if (height <= 0) return;
      size_t moving = 0;
#pragma GCC unroll 16
      for (const size_t position : at) moving |= slot_at(slots, position).children ^ position;
      if (moving == 0) return;
    }
  }

  void add_listed(size_t position, T* sums) const {
    const auto [first, last] = ranges_[position / sizeof(Slot)];
    for (uint32_t i = first; i < last; ++i) {
      T& sum = sums[shares_[i].target];
      const T weight = shares_[i].weight;
      sum = aggregate_ == Aggregate::minimum   ? std::fmin(sum, weight)
            : aggregate_ == Aggregate::maximum ? std::fmax(sum, weight)
                                               : sum + weight;
    }
  }

  void predict_row(const T* x, T* sums) const {
    const bool exceptions =
        irregular_ || std::any_of(x, x + features_, [](T value) { return std::isnan(value); });
    for (size_t first = 0; first < trees_.size(); first += kRowLanes) {
      size_t at[kRowLanes];
      int height = 0;
      for (int lane = 0; lane < kRowLanes; ++lane) {
        const Tree& tree = trees_[std::min(first + lane, trees_.size() - 1)];
        at[lane] = tree.root;
        height = std::max(height, tree.height);
      }
      exceptions ? descend<true, false>(at, height, x) : descend<false, false>(at, height, x);
      for (size_t lane = 0; lane < kRowLanes && first + lane < trees_.size(); ++lane) {
        const int64_t target = trees_[first + lane].target;
        if (target >= 0) {
          sums[target] += slot_at(slots_.data(), at[lane]).weight;
        } else {
          add_listed(at[lane], sums);
        }
      }
    }
  }

  void predict_blocks(Context& context, const Batch& batch, const T* x, T* sums) const {
    const int64_t room = features_ * kBlockRows;
    T* memory = context.scratch<T>(room * context.threads());
    const int64_t blocks = (batch.rows + kBlockRows - 1) / kBlockRows;
    const double cost = static_cast<double>(std::min(kBlockRows, batch.rows) * (cost_ + features_));
    context.parallel_for(blocks, cost / 2, [&](int64_t first, int64_t last, int thread) {
      T* columns = memory + thread * room;
      for (int64_t start = first * kBlockRows; start < last * kBlockRows; start += kBlockRows) {
        const int64_t rows = std::min(kBlockRows, batch.rows - start);
        bool exceptions = irregular_;
        // The last row is repeated to fill the lanes.
        for (int64_t i = 0; i < (rows + kLanes - 1) / kLanes * kLanes; ++i) {
          const T* row = x + (start + std::min(i, rows - 1)) * batch.features;
          for (int64_t f = 0; f < features_; ++f) {
            columns[f * kBlockRows + i] = row[f];
            exceptions |= std::isnan(row[f]);
          }
        }
        T* totals = sums + start * targets_;
        exceptions ? predict_block<true>(columns, rows, totals)
                   : predict_block<false>(columns, rows, totals);
      }
    });
  }

  template <bool kExceptions>
  void predict_block(const T* columns, int64_t rows, T* sums) const {
    const Slot* slots = slots_.data();
    const int64_t targets = targets_;
    for (const Tree& tree : trees_) {
      uint32_t leaves[kBlockRows];
      for (int64_t first = 0; first < rows; first += kLanes) {
        size_t at[kLanes];
#pragma GCC unroll 8
        for (size_t& position : at) position = tree.root;
        descend<kExceptions, true>(at, tree.height, columns + first);
#pragma GCC unroll 8
        for (int lane = 0; lane < kLanes; ++lane)
          leaves[first + lane] = static_cast<uint32_t>(at[lane]);
      }
      if (tree.target >= 0) {
        T* column = sums + tree.target;
        for (int64_t i = 0; i < rows; ++i) column[i * targets] += slot_at(slots, leaves[i]).weight;
      } else {
        for (int64_t i = 0; i < rows; ++i) add_listed(leaves[i], sums + i * targets);
      }
    }
  }

  int64_t targets_;
  Aggregate aggregate_;
  std::vector<T> base_values_;
  std::vector<std::vector<double>> sets_;
  std::vector<Tree> trees_;
  std::vector<Slot> slots_;
  std::vector<uint8_t> exceptions_;
  /** For each slot, its part of `shares_`. Empty if all the trees have one target. */
  std::vector<std::pair<uint32_t, uint32_t>> ranges_;
  std::vector<Share> shares_;
  /** At least one, which leaves compare with. */
  int64_t features_ = 1;
  int64_t cost_ = 0;
  /** Whether any slot tests for equality or membership. */
  bool irregular_ = false;
};

}  // namespace

std::unique_ptr<Forest> Forest::compile(TreeList trees, DType input) {
  require(trees.targets > 0 && trees.targets <= kMostFeatures, "the number of targets, ",
          trees.targets, ", must be from 1 to ", kMostFeatures);
  require(trees.base_values.empty() || std::ssize(trees.base_values) == trees.targets, "there are ",
          trees.base_values.size(), " base values for ", trees.targets, " targets");
  if (std::ssize(trees.nodes) + std::ssize(trees.roots) > kMostNodes) {
    unsupported("an ensemble of more than ", kMostNodes, " nodes");
  }
  if (input == DType::float32) return std::make_unique<ForestOf<float>>(trees);
  return std::make_unique<ForestOf<double>>(trees);
}

}  // namespace ferrule::onnx
