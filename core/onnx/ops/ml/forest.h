// Decision trees, laid out so that several can be walked at once without branching.
#pragma once

#include "kernel/kernel.h"

namespace ferrule::onnx {

/** Trees as a model describes them. Nodes may be shared. Nothing here has been checked yet. */
struct TreeList {
  /** Numbered as TreeEnsemble's `nodes_modes`. */
  enum class Test : uint8_t { at_most, below, at_least, above, equal, unequal, member, leaf };
  /** Numbered as TreeEnsemble's `aggregate_function`. */
  enum class Aggregate { average, sum, minimum, maximum };

  struct Item {
    Test test = Test::leaf;
    bool true_if_missing = false;
    int64_t feature = 0;
    /** For `member`, the position of its set in `sets`. */
    double threshold = 0;
    int64_t if_true = 0, if_false = 0;
  };

  struct Weight {
    int64_t leaf, target;
    double value;
  };

  std::vector<Item> nodes;
  std::vector<int64_t> roots;
  std::vector<Weight> weights;
  std::vector<std::vector<double>> sets;
  /** Empty, or one for each target. */
  std::vector<double> base_values;
  int64_t targets = 0;
  Aggregate aggregate = Aggregate::sum;
};

/** An ensemble that is ready to run. */
class Forest {
 public:
  /** Checks the trees. `input` is the dtype of the rows, or `undefined`. */
  static std::unique_ptr<Forest> compile(TreeList trees, DType input);
  virtual ~Forest() = default;

  /** Fills `scores`, which is float32 or float64, with [rows of input 0, targets] values. */
  virtual void predict(Context& context, DType dtype, void* scores) const = 0;
};

}  // namespace ferrule::onnx
