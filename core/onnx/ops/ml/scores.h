// What the classifiers and regressors share: their input, their labels and their scores.
#pragma once

#include "kernel/kernel.h"

namespace ferrule::onnx {

/** The numeric types that the ML operators take. */
using Features = Types<float, double, int64_t, int32_t>;

/** A tensor's elements as `T`: its own, or a converted copy. */
template <class T>
const T* values_as(Context& context, const Tensor& x) {
  if (x.dtype() == dtype_of<T>) return x.data<T>();
  T* copy = context.scratch<T>(x.size());
  dispatch<Features>(x.dtype(), [&]<class From>() { std::copy_n(x.data<From>(), x.size(), copy); });
  return copy;
}

/** The extents of an input of [rows, features], or of one row. */
struct Batch {
  explicit Batch(const Tensor& x);
  /** Fails unless the rows have `count` features. */
  void require_features(int64_t count) const;

  int64_t rows, features;
};

/** A `post_transform`, numbered as TreeEnsemble does. */
enum class Transform { none, softmax, logistic, softmax_zero, probit };
Transform transform_of(const Node& node);

/** Transforms `rows` rows of scores in place. */
template <class T>
void transform_scores(Transform transform, T* scores, int64_t rows, int64_t columns);

/** Widens one score a row, for the second of two classes, to [whole - score, score] in place. */
void add_first_class(float* scores, int64_t rows, float whole);

/** The `whole` for scores that count as probabilities unless the transform will make them so. */
inline float opposite_sum(Transform transform) {
  return transform == Transform::none || transform == Transform::probit ? 1 : 0;
}

/** The one attribute of `names` that has values. */
const Tensor& only_list(const Node& node, std::initializer_list<const char*> names);

/** A classifier's class labels. */
class Labels {
 public:
  /** `integers` names the attribute that stands in for `classlabels_strings`. */
  Labels(const Node& node, const char* integers)
      : labels_(only_list(node, {"classlabels_strings", integers})) {}

  int64_t count() const { return labels_.size(); }
  const Tensor& tensor() const { return labels_; }
  /** Makes output 0 from the number of each row's class. */
  void write(Context& context, const int64_t* classes, int64_t rows) const;
  /** The same, for the first best of each row's scores; or for a lone score above `threshold`. */
  void write_best(Context& context, const float* scores, int64_t rows, int64_t columns,
                  float threshold = 0) const;

 private:
  Tensor labels_;
};

/** Fills `y` with the elements of `values` at these positions. */
void take(const Tensor& values, const int64_t* positions, Tensor& y);

}  // namespace ferrule::onnx
