// Support vector machines, as libsvm defines them.
#include "ops/ml/scores.h"
#include "ops/nn/matrix.h"

namespace ferrule::onnx {
namespace {

std::vector<float> floats_of(const Node& node, const char* name) {
  const std::span<const float> values = node.get_floats(name);
  return {values.begin(), values.end()};
}

/** The kernel function between rows and a set of vectors. */
class SupportVectors {
 public:
  /** With no support vectors, the `scores` rows of coefficients stand in, with a linear kernel. */
  SupportVectors(const Node& node, int64_t supports, int64_t scores)
      : kind_(static_cast<Kind>(
            node.get_choice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"}))),
        count_(supports != 0 ? supports : scores) {
    const char* name = supports != 0 ? "support_vectors" : "coefficients";
    const std::span<const float> vectors = node.get_floats(name);
    require(count_ > 0 && !vectors.empty() && std::ssize(vectors) % count_ == 0, "the ",
            vectors.size(), " values of ", name, " do not divide into ", count_, " vectors");
    features_ = std::ssize(vectors) / count_;
    if (supports == 0) kind_ = Kind::linear;
    const std::span<const float> parameters = node.get_floats("kernel_params");
    require(parameters.empty() || parameters.size() == 3, "kernel_params needs 3 values");
    if (!parameters.empty()) {
      gamma_ = parameters[0];
      offset_ = parameters[1];
      degree_ = parameters[2];
    }
    if (kind_ == Kind::rbf) {
      columns_ = Tensor(DType::float32, {features_, count_});
      simd::gemm().transpose(vectors.data(), features_, columns_.data<float>(), count_, count_,
                             features_);
    } else {
      packed_ = PackedWeights({vectors.data(), 1, features_}, features_, count_);
    }
  }

  int64_t count() const { return count_; }

  /** Calls `use(row, values, thread)` with each row's kernel values, from several threads. */
  template <class Use>
  void for_each_row(Context& context, const Batch& batch, const Use& use) const {
    batch.require_features(features_);
    const float* x = values_as<float>(context, context.input(0));
    const int64_t block = std::min(kRowsAtOnce, batch.rows);
    float* memory = context.scratch<float>(block * count_ * context.threads());
    const double cost = 30 + static_cast<double>(count_ * (features_ + 16)) / 24;
    context.parallel_for(batch.rows, cost, [&](int64_t first, int64_t last, int thread) {
      float* values = memory + thread * block * count_;
      for (int64_t row = first; row < last; row += block) {
        const int64_t rows = std::min(block, last - row);
        evaluate(x + row * features_, rows, values);
        for (int64_t i = 0; i < rows; ++i) use(row + i, values + i * count_, thread);
      }
    });
  }

 private:
  enum class Kind { linear, polynomial, rbf, sigmoid };
  static constexpr int64_t kRowsAtOnce = 12;

  void evaluate(const float* x, int64_t rows, float* values) const {
    const int64_t size = rows * count_;
    if (kind_ == Kind::rbf) {
      // Differences, since expanding the square would cancel for nearby points.
      for (int64_t i = 0; i < rows; ++i) {
        simd::row().squared_distances(x + i * features_, features_, columns_.data<float>(),
                                      values + i * count_, count_);
      }
      simd::row().scale_add(values, values, size, -gamma_, nullptr);
      return simd::math().exp(values, values, size);
    }
    multiply({.a = {x, rows, features_}, .b = packed_.matrix(), .c = values, .c_stride = count_},
             1);
    if (kind_ == Kind::linear) return;
    const float gamma = gamma_, offset = offset_;
    for (int64_t i = 0; i < size; ++i) values[i] = gamma * values[i] + offset;
    if (kind_ == Kind::sigmoid) {
      simd::math().tanh(values, values, size);
    } else if (degree_ == 2) {
      for (int64_t i = 0; i < size; ++i) values[i] *= values[i];
    } else if (degree_ == 3) {
      for (int64_t i = 0; i < size; ++i) values[i] *= values[i] * values[i];
    } else {
      for (int64_t i = 0; i < size; ++i) values[i] = std::pow(values[i], degree_);
    }
  }

  Kind kind_;
  int64_t count_, features_;
  float gamma_ = 0, offset_ = 0, degree_ = 0;
  Tensor columns_;
  PackedWeights packed_;
};

class SvmRegressor final : public Kernel {
 public:
  explicit SvmRegressor(const Node& node)
      : vectors_(node, node.get_int("n_supports", 0), 1),
        coefficients_(node.get_int("n_supports", 0) != 0 ? floats_of(node, "coefficients")
                                                         : std::vector<float>{1}),
        rho_(floats_of(node, "rho")),
        one_class_(node.get_bool("one_class", false)),
        transform_(transform_of(node)) {
    require(std::ssize(coefficients_) == vectors_.count(), "there are ", coefficients_.size(),
            " coefficients for ", vectors_.count(), " support vectors");
    require(!rho_.empty(), "rho is empty");
  }

  void run(Context& context) const override {
    const Batch batch(context.input(0));
    float* y = context.output(0, DType::float32, {batch.rows, 1}).data<float>();
    vectors_.for_each_row(context, batch, [&](int64_t row, const float* values, int) {
      const float score = simd::row().dot(values, coefficients_.data(), vectors_.count()) + rho_[0];
      y[row] = !one_class_ ? score : score > 0 ? 1 : -1;
    });
    transform_scores(transform_, y, batch.rows, 1);
  }

 private:
  SupportVectors vectors_;
  std::vector<float> coefficients_, rho_;
  bool one_class_;
  Transform transform_;
};

/**
 * Finds the class probabilities `p` that best explain the pairwise ones, by the second method of
 * Wu, Lin and Weng: it minimises p'Qp with p summing to 1. `work` has room for `n` values.
 */
void couple(const float* q, int64_t n, float* p, float* work) {
  constexpr int kMostRounds = 100;
  const float tolerance = 0.005f / static_cast<float>(n);
  float* gradient = work;
  std::fill_n(p, n, 1 / static_cast<float>(n));
  for (int round = 0; round < kMostRounds; ++round) {
    float objective = 0, worst = 0;
    for (int64_t i = 0; i < n; ++i) {
      gradient[i] = 0;
      for (int64_t j = 0; j < n; ++j) gradient[i] += q[i * n + j] * p[j];
      objective += p[i] * gradient[i];
    }
    for (int64_t i = 0; i < n; ++i) worst = std::max(worst, std::abs(gradient[i] - objective));
    if (worst < tolerance) return;
    for (int64_t i = 0; i < n; ++i) {
      const float* row = q + i * n;
      const float step = (objective - gradient[i]) / row[i], shrink = 1 / (1 + step);
      objective = (objective + step * (step * row[i] + 2 * gradient[i])) * shrink * shrink;
      p[i] += step;
      for (int64_t j = 0; j < n; ++j) {
        gradient[j] = (gradient[j] + step * row[j]) * shrink;
        p[j] *= shrink;
      }
    }
  }
}

/** Where each class's support vectors start, and then where the last ones end. */
std::vector<int64_t> class_starts(const Node& node) {
  std::vector<int64_t> starts{0};
  for (const int64_t count : node.get_ints("vectors_per_class")) {
    require(count >= 0, "vectors_per_class has the negative count ", count);
    starts.push_back(checked_add(starts.back(), count));
  }
  return starts;
}

class SvmClassifier final : public Kernel {
 public:
  explicit SvmClassifier(const Node& node)
      : labels_(node, "classlabels_ints"),
        starts_(class_starts(node)),
        vectors_(node, starts_.back(), labels_.count()),
        coefficients_(floats_of(node, "coefficients")),
        rho_(floats_of(node, "rho")),
        slopes_(floats_of(node, "prob_a")),
        offsets_(floats_of(node, "prob_b")),
        pairs_(labels_.count() * (labels_.count() - 1) / 2),
        transform_(transform_of(node)) {
    require(!rho_.empty(), "rho is empty");
    if (starts_.back() == 0) return;
    const int64_t classes = labels_.count();
    require(classes >= 2 && std::ssize(starts_) == classes + 1,
            "vectors_per_class needs a count for each of two or more classes");
    require(std::ssize(coefficients_) == checked_multiply(classes - 1, vectors_.count()),
            "there are ", coefficients_.size(), " coefficients for ", vectors_.count(),
            " support vectors and ", classes, " classes");
    require(std::ssize(rho_) == pairs_, "rho needs a value for each of ", pairs_, " pairs");
    require(slopes_.size() == offsets_.size() && (slopes_.empty() || std::ssize(slopes_) == pairs_),
            "prob_a and prob_b need a value for each of ", pairs_, " pairs");
  }

  void run(Context& context) const override {
    const Batch batch(context.input(0));
    const int64_t classes = labels_.count();
    const bool linear = starts_.back() == 0, decisions = !linear && slopes_.empty();
    const int64_t columns = decisions && classes > 2 ? pairs_ : classes;
    float* y = context.output(1, DType::float32, {batch.rows, columns}).data<float>();
    if (linear) {
      vectors_.for_each_row(context, batch, [&](int64_t row, const float* values, int) {
        for (int64_t c = 0; c < classes; ++c) y[row * classes + c] = values[c] + rho_[0];
      });
      labels_.write_best(context, y, batch.rows, classes);
    } else {
      int64_t* winners = context.scratch<int64_t>(batch.rows);
      // Whole cache lines for each thread.
      const int64_t room = (pairs_ + classes * classes + classes + 15) / 16 * 16;
      float* memory = context.scratch<float>(room * context.threads());
      vectors_.for_each_row(context, batch, [&](int64_t row, const float* values, int thread) {
        float *own = memory + thread * room, *scores = decisions ? y + row * pairs_ : own;
        winners[row] = vote(values, scores, own + pairs_);
        if (!decisions) estimate(scores, y + row * classes, own + pairs_);
      });
      labels_.write(context, winners, batch.rows);
      if (decisions && classes == 2) add_first_class(y, batch.rows, 0);
    }
    transform_scores(transform_, y, batch.rows, columns);
  }

 private:
  /** Scores each pair of classes, and returns the first class with the most wins. */
  int64_t vote(const float* values, float* scores, float* wins) const {
    const int64_t classes = labels_.count();
    const auto dot = simd::row().dot;
    const auto part = [&](int64_t own, int64_t row) {
      return dot(values + starts_[own], coefficients_.data() + row * starts_.back() + starts_[own],
                 starts_[own + 1] - starts_[own]);
    };
    std::fill_n(wins, classes, 0.0f);
    for (int64_t i = 0, pair = 0; i < classes; ++i) {
      for (int64_t j = i + 1; j < classes; ++j, ++pair) {
        scores[pair] = part(i, j - 1) + part(j, i) + rho_[pair];
        ++wins[scores[pair] > 0 ? i : j];
      }
    }
    return std::max_element(wins, wins + classes) - wins;
  }

  /** Turns the pairs' scores into the classes' probabilities. */
  void estimate(const float* scores, float* probabilities, float* work) const {
    constexpr float kLeast = 1e-7f;
    const int64_t n = labels_.count();
    float* q = work;
    std::fill_n(q, n * n, 0.0f);
    for (int64_t i = 0, pair = 0; i < n; ++i) {
      for (int64_t j = i + 1; j < n; ++j, ++pair) {
        const float first = std::clamp(
            1 / (1 + std::exp(scores[pair] * slopes_[pair] + offsets_[pair])), kLeast, 1 - kLeast);
        const float second = 1 - first;
        q[i * n + i] += second * second;
        q[j * n + j] += first * first;
        q[i * n + j] = q[j * n + i] = -first * second;
      }
    }
    couple(q, n, probabilities, work + n * n);
  }

  Labels labels_;
  std::vector<int64_t> starts_;
  SupportVectors vectors_;
  std::vector<float> coefficients_, rho_, slopes_, offsets_;
  int64_t pairs_;
  Transform transform_;
};

}  // namespace

FERRULE_OPERATOR(SVMRegressor, "Predicts a value, or finds outliers, by a support vector machine.",
                 make<SvmRegressor>)
FERRULE_OPERATOR(SVMClassifier, "Classifies by a support vector machine.", make<SvmClassifier>)

}  // namespace ferrule::onnx
