#include "ops/ml/forest_layout.h"

namespace ferrule::onnx {
namespace {

using Test = TreeList::Test;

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

}  // namespace

template <class T>
ForestLayout<T>::ForestLayout(TreeList& list)
    : targets(list.targets),
      aggregate(list.aggregate),
      base_values(list.base_values.begin(), list.base_values.end()),
      sets(std::move(list.sets)) {
  require(targets > 0 && targets <= kMostFeatures, "the number of targets, ", targets,
          ", must be from 1 to ", kMostFeatures);
  require(base_values.empty() || std::ssize(base_values) == targets, "there are ",
          base_values.size(), " base values for ", targets, " targets");
  if (std::ssize(list.nodes) + std::ssize(list.roots) > kMostNodes) {
    unsupported("an ensemble of more than ", kMostNodes, " nodes");
  }
  for (std::vector<double>& set : sets) std::sort(set.begin(), set.end());
  const std::vector<uint32_t> sources = lay_out(list);
  std::vector<uint32_t> starts = list_shares(list);
  if (!adds() || !attach_single(sources, starts)) {
    form = adds() && targets <= kMostDense ? Form::dense : Form::listed;
    if (form == Form::dense) make_table(starts);
    for (size_t slot = 0; slot < sources.size(); ++slot) {
      pairs[slot / 2].leaf[slot % 2] = starts[sources[slot]];
    }
  }
  if (form != Form::listed) std::vector<Share>().swap(shares);
}

/** Makes the slots, breadth first, and returns the node behind each. */
template <class T>
std::vector<uint32_t> ForestLayout<T>::lay_out(const TreeList& list) {
  const std::vector<int32_t> heights = heights_of(list);
  // A shared node has a slot beside each of its siblings, but only one pair of children.
  std::vector<uint32_t> children(list.nodes.size()), sources;
  sources.reserve(list.nodes.size() + list.roots.size());
  pairs.reserve(list.nodes.size() / 2 + list.roots.size());
  exceptions.reserve(list.nodes.size() + list.roots.size());
  for (const int64_t root : list.roots) {
    trees.push_back({position_of(sources.size()), heights[root]});
    // A root has no sibling, so it fills its pair.
    sources.insert(sources.end(), 2, static_cast<uint32_t>(root));
    for (size_t slot = sources.size() - 2; slot < sources.size(); ++slot) {
      if (slot % 2 == 0) pairs.emplace_back();
      const uint32_t index = sources[slot];
      const TreeList::Item& node = list.nodes[index];
      if (node.test == Test::leaf) {
        pairs.back().threshold[slot % 2] = key_of(std::numeric_limits<T>::infinity());
        pairs.back().children[slot % 2] = position_of(slot);
        exceptions.push_back(0);
        continue;
      }
      const auto [first, second] = add_branch(node, slot % 2);
      if (children[index] == 0) {
        children[index] = position_of(sources.size());
        sources.push_back(static_cast<uint32_t>(first));
        sources.push_back(static_cast<uint32_t>(second));
      }
      pairs.back().children[slot % 2] = children[index];
    }
    cost += heights[root] + 2;
  }
  return sources;
}

/** Fills one side of the last pair with a branch, and returns its first and second child. */
template <class T>
std::pair<int64_t, int64_t> ForestLayout<T>::add_branch(const TreeList::Item& node, size_t side) {
  require_position(node.feature, kMostFeatures, "feature");
  features = std::max(features, node.feature + 1);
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
  irregular = irregular || exception != 0;
  if ((node.true_if_missing || node.test == Test::unequal) == true_is_second) {
    exception |= kSecondIfMissing;
  }
  pairs.back().threshold[side] = key_of(threshold);
  pairs.back().column[side] = node.feature * sizeof(T);
  exceptions.push_back(exception);
  return true_is_second ? std::pair{node.if_false, node.if_true}
                        : std::pair{node.if_true, node.if_false};
}

/** Fills `shares`, and returns the start of each node's list. The one at 0 is empty. */
template <class T>
std::vector<uint32_t> ForestLayout<T>::list_shares(const TreeList& list) {
  const auto counts = [&](const TreeList::Weight& weight) {
    return list.nodes[weight.leaf].test == Test::leaf && (!adds() || weight.value != 0);
  };
  std::vector<uint32_t> starts(list.nodes.size());
  for (const TreeList::Weight& weight : list.weights) {
    require_position(weight.leaf, std::ssize(list.nodes), "leaf");
    require_position(weight.target, targets, "target");
    starts[weight.leaf] += counts(weight) ? 1 : 0;
  }
  // Each list is filled backwards from its end.
  uint32_t end = 0;
  for (uint32_t& start : starts) {
    if (start != 0) start = end += start + 1;
  }
  shares.resize(size_t{end} + 1, {-1, 0});
  for (auto weight = list.weights.rbegin(); weight != list.weights.rend(); ++weight) {
    if (!counts(*weight)) continue;
    shares[--starts[weight->leaf]] = {static_cast<int32_t>(weight->target),
                                      static_cast<T>(weight->value)};
  }
  return starts;
}

/** Gives the leaves the single form, if the trees allow it. */
template <class T>
bool ForestLayout<T>::attach_single(const std::vector<uint32_t>& sources,
                                    const std::vector<uint32_t>& starts) {
  for (size_t t = 0; t < trees.size(); ++t) {
    const size_t end = t + 1 < trees.size() ? slot_of(trees[t + 1].root) : sources.size();
    int32_t target = -1;
    for (size_t slot = slot_of(trees[t].root); slot < end; ++slot) {
      // The slots of an earlier tree may be for another target.
      if (targets > 1 && pairs[slot / 2].children[slot % 2] < trees[t].root) return false;
      const Share* share = &shares[starts[sources[slot]]];
      if (share->target < 0) continue;
      if (share[1].target >= 0 || (target >= 0 && target != share->target)) return false;
      target = share->target;
      pairs[slot / 2].leaf[slot % 2] = std::bit_cast<Word>(share->weight);
    }
    trees[t].target = std::max(target, 0);
  }
  // Each target's sum keeps its order, and can stay in a register.
  std::sort(trees.begin(), trees.end(), [](const Tree& a, const Tree& b) {
    return std::pair{a.target, a.root} < std::pair{b.target, b.root};
  });
  return true;
}

/** Fills `table`, and changes the start of each list to that of its row. */
template <class T>
void ForestLayout<T>::make_table(std::vector<uint32_t>& starts) {
  const int64_t width = (targets + 3) / 4 * 4;
  table.resize(width);
  // Most leaves of a forest cast one equal vote. Sharing their rows keeps those in the cache.
  uint32_t votes[kMostDense] = {};
  for (uint32_t& start : starts) {
    if (start == 0) continue;
    const Share* share = &shares[start];
    const bool is_vote = share[1].target < 0;
    uint32_t& latest = votes[share->target];
    if (is_vote && table[latest + share->target] == share->weight) {
      start = latest;
      continue;
    }
    start = static_cast<uint32_t>(table.size());
    if (is_vote) latest = start;
    table.resize(table.size() + width);
    for (; share->target >= 0; ++share) table[start + share->target] += share->weight;
  }
}

template struct ForestLayout<float>;
template struct ForestLayout<double>;

}  // namespace ferrule::onnx
