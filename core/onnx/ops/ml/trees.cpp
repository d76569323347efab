// Tree ensembles: the current operator, and the two that it replaced.
#include "ops/ml/forest.h"
#include "ops/ml/scores.h"

namespace ferrule::onnx {
namespace {

using Test = TreeList::Test;

std::vector<double> doubles_of(const Tensor& tensor) {
  std::vector<double> values(tensor.size());
  if (tensor.dtype() == DType::float16) {
    for (int64_t i = 0; i < tensor.size(); ++i) values[i] = to_float(tensor.data<Float16>()[i]);
  } else if (tensor.dtype() == DType::float64) {
    std::copy_n(tensor.data<double>(), tensor.size(), values.begin());
  } else if (tensor.size() > 0) {
    std::copy_n(tensor.data<float>(), tensor.size(), values.begin());
  }
  return values;
}

/** A list of numbers, which may instead be the tensor `name`_as_tensor. */
std::vector<double> numbers(const Node& node, const std::string& name) {
  const std::string other = name + "_as_tensor";
  const std::string& key = node.has(other) && node.get_tensor(other).size() > 0 ? other : name;
  return node.has(key) ? doubles_of(node.get_tensor(key)) : std::vector<double>();
}

void require_count(const std::string& name, size_t count, size_t expected) {
  require(count == expected, name, " has ", count, " values, but needs ", expected);
}

std::span<const int64_t> integers(const Node& node, const std::string& name, size_t count) {
  const std::span<const int64_t> values = node.get_ints(name);
  require_count(name, values.size(), count);
  return values;
}

/** Reads the nodes' features, thresholds and rule for missing values, which all versions share. */
std::vector<TreeList::Item> read_nodes(const Node& node, const char* thresholds_name) {
  const std::vector<double> thresholds = numbers(node, thresholds_name);
  const auto features = integers(node, "nodes_featureids", thresholds.size());
  const auto missing = node.get_ints("nodes_missing_value_tracks_true");
  if (!missing.empty()) {
    require_count("nodes_missing_value_tracks_true", missing.size(), thresholds.size());
  }
  std::vector<TreeList::Item> items(thresholds.size());
  for (size_t i = 0; i < items.size(); ++i) {
    items[i].feature = features[i];
    items[i].threshold = thresholds[i];
    items[i].true_if_missing = !missing.empty() && missing[i] != 0;
  }
  return items;
}

/** Finds nodes by the ids of their tree and their own. */
class NodeIds {
 public:
  NodeIds(std::span<const int64_t> trees, std::span<const int64_t> nodes)
      : trees_(trees), nodes_(nodes), order_(trees.size()) {
    for (size_t i = 0; i < order_.size(); ++i) order_[i] = i;
    const auto before = [&](size_t a, size_t b) { return key(a) < key(b); };
    if (!std::is_sorted(order_.begin(), order_.end(), before)) {
      std::sort(order_.begin(), order_.end(), before);
    }
    for (size_t i = 1; i < order_.size(); ++i) {
      require(before(order_[i - 1], order_[i]), "tree ", trees[order_[i]], " has two nodes ",
              nodes[order_[i]]);
    }
  }

  /** The node that is listed first in each tree, in the order of the list. */
  std::vector<int64_t> roots() const {
    std::vector<int64_t> firsts;
    for (size_t i = 0; i < order_.size(); ++i) {
      const auto position = static_cast<int64_t>(order_[i]);
      if (i == 0 || trees_[order_[i]] != trees_[order_[i - 1]]) firsts.push_back(position);
      firsts.back() = std::min(firsts.back(), position);
    }
    std::sort(firsts.begin(), firsts.end());
    return firsts;
  }

  int64_t find(int64_t tree, int64_t node) {
    // Ids usually count from zero, so the last search says where to look.
    const std::pair wanted{tree, node};
    size_t at = start_ + static_cast<size_t>(node);
    if (at >= order_.size() || key(order_[at]) != wanted) {
      at = std::partition_point(order_.begin(), order_.end(),
                                [&](size_t i) { return key(i) < wanted; }) -
           order_.begin();
      require(at < order_.size() && key(order_[at]) == wanted, "tree ", tree, " has no node ",
              node);
      start_ = at - static_cast<size_t>(node);
    }
    return static_cast<int64_t>(order_[at]);
  }

 private:
  std::pair<int64_t, int64_t> key(size_t i) const { return {trees_[i], nodes_[i]}; }

  std::span<const int64_t> trees_, nodes_;
  std::vector<size_t> order_;
  size_t start_ = 0;
};

Test test_named(std::string_view name) {
  constexpr std::string_view kNames[] = {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                         "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
  if (name == "LEAF") return Test::leaf;
  const std::string_view* found = std::find(std::begin(kNames), std::end(kNames), name);
  require(found != std::end(kNames), "the node mode \"", name, "\" is unknown");
  return static_cast<Test>(found - kNames);
}

/** Reads the older operators, whose leaves' attributes start with `prefix`. */
TreeList read_by_ids(const Node& node, const std::string& prefix) {
  TreeList trees;
  trees.nodes = read_nodes(node, "nodes_values");
  const size_t count = trees.nodes.size();
  const auto tree_ids = integers(node, "nodes_treeids", count);
  const auto if_true = integers(node, "nodes_truenodeids", count);
  const auto if_false = integers(node, "nodes_falsenodeids", count);
  const auto modes = node.get_strings("nodes_modes");
  require_count("nodes_modes", modes.size(), count);
  NodeIds ids(tree_ids, integers(node, "nodes_nodeids", count));
  for (size_t i = 0; i < count; ++i) {
    TreeList::Item& item = trees.nodes[i];
    item.test = test_named(modes[i]);
    if (item.test == Test::leaf) continue;
    item.if_true = ids.find(tree_ids[i], if_true[i]);
    item.if_false = ids.find(tree_ids[i], if_false[i]);
  }
  trees.roots = ids.roots();

  const std::vector<double> weights = numbers(node, prefix + "_weights");
  const auto leaf_trees = integers(node, prefix + "_treeids", weights.size());
  const auto leaves = integers(node, prefix + "_nodeids", weights.size());
  const auto targets = integers(node, prefix + "_ids", weights.size());
  trees.weights.reserve(weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    trees.weights.push_back({ids.find(leaf_trees[i], leaves[i]), targets[i], weights[i]});
  }
  trees.base_values = numbers(node, "base_values");
  return trees;
}

/** Reads TreeEnsemble, whose leaves are a list of their own. They follow the branches here. */
TreeList read_by_position(const Node& node) {
  TreeList trees;
  trees.nodes = read_nodes(node, "nodes_splits");
  const size_t count = trees.nodes.size();
  const std::vector<double> weights = numbers(node, "leaf_weights");
  const auto targets = integers(node, "leaf_targetids", weights.size());
  const auto position = [&](int64_t index, bool leaf) {
    const auto limit = static_cast<int64_t>(leaf ? weights.size() : count);
    require(index >= 0 && index < limit, leaf ? "leaf " : "tree node ", index,
            " is out of range: there are ", limit);
    return leaf ? static_cast<int64_t>(count) + index : index;
  };
  const auto if_true = integers(node, "nodes_truenodeids", count);
  const auto if_false = integers(node, "nodes_falsenodeids", count);
  const auto true_leaves = integers(node, "nodes_trueleafs", count);
  const auto false_leaves = integers(node, "nodes_falseleafs", count);
  const Tensor& modes = node.get_tensor("nodes_modes");
  require_count("nodes_modes", modes.size(), count);
  const std::vector<double> members = numbers(node, "membership_values");
  auto member = members.begin();
  for (size_t i = 0; i < count; ++i) {
    TreeList::Item& item = trees.nodes[i];
    item.test = static_cast<Test>(modes.data<uint8_t>()[i]);
    require(item.test < Test::leaf, "the node mode ", modes.data<uint8_t>()[i], " is unknown");
    item.if_true = position(if_true[i], true_leaves[i] != 0);
    item.if_false = position(if_false[i], false_leaves[i] != 0);
    if (item.test != Test::member) continue;
    require(member != members.end(), "membership_values has too few sets");
    const auto end = std::find_if(member, members.end(), [](double x) { return std::isnan(x); });
    item.threshold = static_cast<double>(trees.sets.size());
    trees.sets.emplace_back(member, end);
    member = end == members.end() ? end : end + 1;
  }
  for (const int64_t root : node.get_ints("tree_roots")) {
    trees.roots.push_back(position(root, false));
  }
  trees.nodes.resize(count + weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    trees.weights.push_back({static_cast<int64_t>(count + i), targets[i], weights[i]});
  }
  return trees;
}

/** `n_targets`, or else as many as the leaves use. */
int64_t count_targets(const Node& node, const TreeList& trees) {
  int64_t last = 0;
  for (const TreeList::Weight& weight : trees.weights) last = std::max(last, weight.target);
  return node.get_int("n_targets", checked_add(last, 1));
}

/** The dtype that the rows will have when they arrive. */
DType input_dtype(const Node& node) {
  const DType dtype = node.input(0)->dtype;
  return dtype == DType::float16 ? DType::float32 : dtype;
}

class TreeRegressor final : public Kernel {
 public:
  TreeRegressor(const Node& node, bool by_ids) : always_float32_(by_ids) {
    TreeList trees = by_ids ? read_by_ids(node, "target") : read_by_position(node);
    if (by_ids) {
      using enum TreeList::Aggregate;
      constexpr TreeList::Aggregate kAggregates[] = {sum, average, minimum, maximum};
      trees.aggregate =
          kAggregates[node.get_choice("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"})];
      transform_ = transform_of(node);
    } else {
      const int64_t aggregate = node.get_int("aggregate_function", 1);
      const int64_t transform = node.get_int("post_transform", 0);
      require(aggregate >= 0 && aggregate <= 3, "aggregate_function ", aggregate, " is unknown");
      require(transform >= 0 && transform <= 4, "post_transform ", transform, " is unknown");
      trees.aggregate = static_cast<TreeList::Aggregate>(aggregate);
      transform_ = static_cast<Transform>(transform);
    }
    targets_ = trees.targets = count_targets(node, trees);
    forest_ = Forest::compile(std::move(trees), input_dtype(node));
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const int64_t rows = Batch(x).rows;
    Tensor& y = context.output(0, always_float32_ ? DType::float32 : x.dtype(), {rows, targets_});
    dispatch<Floats>(y.dtype(), [&]<class T>() {
      forest_->predict(context, y.dtype(), y.raw());
      transform_scores(transform_, y.data<T>(), rows, targets_);
    });
  }

 private:
  bool always_float32_;
  Transform transform_;
  int64_t targets_;
  std::unique_ptr<Forest> forest_;
};

class TreeClassifier final : public Kernel {
 public:
  explicit TreeClassifier(const Node& node)
      : labels_(node, "classlabels_int64s"), transform_(transform_of(node)) {
    TreeList trees = read_by_ids(node, "class");
    bool one_target = true, positive = true;
    for (const TreeList::Weight& weight : trees.weights) {
      one_target = one_target && weight.target == trees.weights[0].target;
      positive = positive && weight.value >= 0;
    }
    // Exporters give two classes one score, the second's. It is a probability if no weight is
    // negative and no transform follows, and otherwise a margin.
    const bool binary = labels_.count() == 2 && one_target && trees.base_values.size() <= 1;
    if (binary) {
      for (TreeList::Weight& weight : trees.weights) {
        if (weight.target == 1) weight.target = 0;
      }
      whole_ = positive ? opposite_sum(transform_) : 0;
    } else if (labels_.count() == 2 && trees.base_values.size() == 1) {
      trees.base_values.push_back(0);
    }
    scores_ = trees.targets = binary ? 1 : labels_.count();
    forest_ = Forest::compile(std::move(trees), input_dtype(node));
  }

  void run(Context& context) const override {
    const int64_t rows = Batch(context.input(0)).rows;
    float* y = context.output(1, DType::float32, {rows, labels_.count()}).data<float>();
    forest_->predict(context, DType::float32, y);
    labels_.write_best(context, y, rows, scores_, whole_ / 2);
    if (scores_ < labels_.count()) add_first_class(y, rows, whole_);
    transform_scores(transform_, y, rows, labels_.count());
  }

 private:
  Labels labels_;
  Transform transform_;
  int64_t scores_;
  float whole_ = 0;
  std::unique_ptr<Forest> forest_;
};

template <bool kByIds>
std::unique_ptr<Kernel> make_regressor(Node& node) {
  return std::make_unique<TreeRegressor>(node, kByIds);
}

}  // namespace

FERRULE_MATH_OPERATOR(TreeEnsemble, "Combines the leaves that each row reaches in decision trees.",
                      make_regressor<false>)
FERRULE_OPERATOR(TreeEnsembleRegressor, "Predicts values by decision trees.", make_regressor<true>)
FERRULE_OPERATOR(TreeEnsembleClassifier,
                 "Scores classes by decision trees, and gives the best's label.",
                 make<TreeClassifier>)

}  // namespace ferrule::onnx
