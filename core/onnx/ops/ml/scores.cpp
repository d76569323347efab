#include "ops/ml/scores.h"

#include <numbers>

#include "simd/simd.h"

namespace ferrule::onnx {
namespace {

/** The inverse of the standard normal distribution, by Newton's method on its logarithm. */
double probit(double p) {
  if (!(p >= 0 && p <= 1)) return std::numeric_limits<double>::quiet_NaN();
  if (p > 0.5) return -probit(1 - p);
  if (p == 0) return -std::numeric_limits<double>::infinity();
  double x = -std::sqrt(-2 * std::log(2 * p));
  for (int i = 0; i < 8; ++i) {
    const double below = std::erfc(-x / std::numbers::sqrt2) / 2;
    const double density = std::exp(-x * x / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    x -= std::log(below / p) * below / density;
  }
  return x;
}

template <class T>
void softmax(T* scores, int64_t rows, int64_t columns, bool keep_zeros) {
  if constexpr (std::is_same_v<T, float>) {
    if (!keep_zeros) return simd::row().softmax(scores, scores, rows, columns);
  }
  for (T* row = scores; row < scores + rows * columns; row += columns) {
    const T peak = *std::max_element(row, row + columns);
    T sum = 0;
    for (int64_t j = 0; j < columns; ++j) {
      const bool zero = keep_zeros && std::abs(row[j]) <= T{1e-7f};
      sum += row[j] = zero ? 0 : std::exp(row[j] - peak);
    }
    for (int64_t j = 0; j < columns && sum != 0; ++j) row[j] /= sum;
  }
}

}  // namespace

Batch::Batch(const Tensor& x) {
  require(x.rank() == 1 || x.rank() == 2, "the input has shape ", x.shape(),
          ", but needs rank 1 or 2");
  rows = x.rank() == 1 ? 1 : x.shape()[0];
  features = x.shape().back();
}

void Batch::require_features(int64_t count) const {
  require(features == count, "the input has ", features, " features, but the model takes ", count);
}

Transform transform_of(const Node& node) {
  return static_cast<Transform>(
      node.get_choice("post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"}));
}

template <class T>
void transform_scores(Transform transform, T* scores, int64_t rows, int64_t columns) {
  const int64_t size = rows * columns;
  if (transform == Transform::softmax || transform == Transform::softmax_zero) {
    softmax(scores, rows, columns, transform == Transform::softmax_zero);
  } else if (transform == Transform::probit) {
    for (int64_t i = 0; i < size; ++i) scores[i] = static_cast<T>(probit(scores[i]));
  } else if (transform == Transform::logistic) {
    if constexpr (std::is_same_v<T, float>) {
      simd::math().sigmoid(scores, scores, size);
    } else {
      for (int64_t i = 0; i < size; ++i) scores[i] = 1 / (1 + std::exp(-scores[i]));
    }
  }
}

template void transform_scores(Transform, float*, int64_t, int64_t);
template void transform_scores(Transform, double*, int64_t, int64_t);

void add_first_class(float* scores, int64_t rows, float whole) {
  for (int64_t i = rows - 1; i >= 0; --i) {
    const float score = scores[i];
    scores[2 * i] = whole - score;
    scores[2 * i + 1] = score;
  }
}

const Tensor& only_list(const Node& node, std::initializer_list<const char*> names) {
  const Tensor* found = nullptr;
  int count = 0;
  std::string all;
  for (const char* name : names) {
    all += text(all.empty() ? "" : ", ", name);
    if (!node.has(name) || node.get_tensor(name).size() == 0) continue;
    found = &node.get_tensor(name);
    ++count;
  }
  if (count != 1) fail("exactly one of ", all, " must have values");
  return *found;
}

void take(const Tensor& values, const int64_t* positions, Tensor& y) {
  dispatch_by_size(values.dtype(), [&]<class T>() {
    const T* from = values.data<T>();
    T* to = y.data<T>();
    for (int64_t i = 0, size = y.size(); i < size; ++i) to[i] = from[positions[i]];
  });
}

void Labels::write(Context& context, const int64_t* classes, int64_t rows) const {
  take(labels_, classes, context.output(0, labels_.dtype(), {rows}));
}

void Labels::write_best(Context& context, const float* scores, int64_t rows, int64_t columns,
                        float threshold) const {
  int64_t* classes = context.scratch<int64_t>(rows);
  for (int64_t i = 0; i < rows; ++i, scores += columns) {
    int64_t best = columns < count() && scores[0] > threshold ? 1 : 0;
    float peak = scores[0];
    for (int64_t j = 1; j < columns; ++j) {
      // Arithmetic, since a branch here would be mispredicted on most rows.
      best += (j - best) * static_cast<int64_t>(scores[j] > peak);
      peak = std::max(peak, scores[j]);
    }
    classes[i] = best;
  }
  write(context, classes, rows);
}

}  // namespace ferrule::onnx
