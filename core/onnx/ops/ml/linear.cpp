// Linear models.
#include "ops/ml/scores.h"
#include "ops/nn/matrix.h"

namespace ferrule::onnx {
namespace {

/** A row of coefficients and an intercept for each score. */
class LinearMap {
 public:
  LinearMap(const Node& node, int64_t scores) : transform_(transform_of(node)) {
    const std::span<const float> coefficients = node.get_floats("coefficients");
    const std::span<const float> intercepts = node.get_floats("intercepts");
    require(scores > 0 && !coefficients.empty() && std::ssize(coefficients) % scores == 0, "the ",
            coefficients.size(), " coefficients do not divide among ", scores, " scores");
    require(intercepts.empty() || std::ssize(intercepts) == scores, "there are ", intercepts.size(),
            " intercepts for ", scores, " scores");
    const int64_t features = std::ssize(coefficients) / scores;
    weights_ = PackedWeights({coefficients.data(), 1, features}, features, scores);
    intercepts_.assign(intercepts.begin(), intercepts.end());
  }

  int64_t scores() const { return weights_.matrix().columns; }
  Transform transform() const { return transform_; }

  void apply(Context& context, const Batch& batch, float* y) const {
    batch.require_features(weights_.matrix().depth);
    multiply({.a = {values_as<float>(context, context.input(0)), batch.rows, batch.features},
              .b = weights_.matrix(),
              .c = y,
              .c_stride = scores(),
              .bias = intercepts_.empty() ? nullptr : intercepts_.data()},
             context.threads());
  }

 private:
  Transform transform_;
  PackedWeights weights_;
  std::vector<float> intercepts_;
};

class LinearRegressor final : public Kernel {
 public:
  explicit LinearRegressor(const Node& node) : map_(node, node.get_int("targets", 1)) {}

  void run(Context& context) const override {
    const Batch batch(context.input(0));
    float* y = context.output(0, DType::float32, {batch.rows, map_.scores()}).data<float>();
    map_.apply(context, batch, y);
    transform_scores(map_.transform(), y, batch.rows, map_.scores());
  }

 private:
  LinearMap map_;
};

class LinearClassifier final : public Kernel {
 public:
  explicit LinearClassifier(const Node& node)
      : labels_(node, "classlabels_ints"),
        map_(node, labels_.count() == 2 && node.get_floats("intercepts").size() == 1
                       ? 1
                       : labels_.count()) {}

  void run(Context& context) const override {
    const Batch batch(context.input(0));
    float* y = context.output(1, DType::float32, {batch.rows, labels_.count()}).data<float>();
    map_.apply(context, batch, y);
    labels_.write_best(context, y, batch.rows, map_.scores());
    if (map_.scores() < labels_.count()) {
      add_first_class(y, batch.rows, opposite_sum(map_.transform()));
    }
    transform_scores(map_.transform(), y, batch.rows, labels_.count());
  }

 private:
  Labels labels_;
  LinearMap map_;
};

}  // namespace

FERRULE_OPERATOR(LinearRegressor, "Predicts values by a linear model.", make<LinearRegressor>)
FERRULE_OPERATOR(LinearClassifier, "Scores classes by a linear model, and gives the best's label.",
                 make<LinearClassifier>)

}  // namespace ferrule::onnx
