// Arithmetic on features, and choosing among them.
#include "ops/ml/scores.h"
#include "simd/simd.h"

namespace ferrule::onnx {
namespace {

/** The extent of the last axis, along which the features lie. */
int64_t feature_count(const Tensor& x) { return x.rank() == 0 ? 1 : x.shape().back(); }

/** An attribute with one value for each of `count` features; a lone value serves them all. */
template <class T>
const T* per_feature(Context& context, const Tensor& values, int64_t count, const char* name) {
  require(values.size() == 1 || values.size() == count, name, " has ", values.size(),
          " values, but the input has ", count, " features");
  const T* given = values_as<T>(context, values);
  if (values.size() == count) return given;
  T* repeated = context.scratch<T>(count);
  std::fill_n(repeated, count, *given);
  return repeated;
}

Tensor floats_or(const Node& node, const char* name, float fallback) {
  return node.get_floats(name).empty() ? Tensor::of<float>({fallback}) : node.get_tensor(name);
}

class Scaler final : public Kernel {
 public:
  explicit Scaler(const Node& node)
      : offset_(floats_or(node, "offset", 0)), scale_(floats_or(node, "scale", 1)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const int64_t count = feature_count(x);
    float* y = context.output(0, DType::float32, x.shape()).data<float>();
    if (x.size() == 0) return;
    const float* offset = per_feature<float>(context, offset_, count, "offset");
    const float* scale = per_feature<float>(context, scale_, count, "scale");
    dispatch<Features>(x.dtype(), [&]<class T>() {
      const T* from = x.data<T>();
      const double cost = static_cast<double>(count) / 4;
      context.parallel_for(x.size() / count, cost, [=](int64_t first, int64_t last) {
        for (int64_t row = first * count; row < last * count; row += count) {
          for (int64_t j = 0; j < count; ++j) {
            y[row + j] = static_cast<float>((from[row + j] - offset[j]) * scale[j]);
          }
        }
      });
    });
  }

 private:
  Tensor offset_, scale_;
};

class Imputer final : public Kernel {
 public:
  explicit Imputer(const Node& node)
      : imputed_(only_list(node, {"imputed_value_floats", "imputed_value_int64s"})),
        missing_float_(node.get_float("replaced_value_float", 0)),
        missing_integer_(node.get_int("replaced_value_int64", 0)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const int64_t count = feature_count(x);
    Tensor& y = context.output(0, x.dtype(), x.shape());
    if (x.size() == 0) return;
    dispatch<Features>(x.dtype(), [&]<class T>() {
      require(imputed_.dtype() == (std::is_integral_v<T> ? DType::int64 : DType::float32),
              "values of ", imputed_.dtype(), " cannot be imputed in an input of ", x.dtype());
      const T *from = x.data<T>(),
              *imputed = per_feature<T>(context, imputed_, count, "imputed_value");
      T* to = y.data<T>();
      for (int64_t row = 0; row < x.size(); row += count) {
        for (int64_t j = 0; j < count; ++j) {
          to[row + j] = is_missing(from[row + j]) ? imputed[j] : from[row + j];
        }
      }
    });
  }

 private:
  template <class T>
  bool is_missing(T value) const {
    if constexpr (std::is_integral_v<T>) {
      return value == missing_integer_;
    } else {
      return std::isnan(missing_float_) ? std::isnan(value) : value == missing_float_;
    }
  }

  Tensor imputed_;
  float missing_float_;
  int64_t missing_integer_;
};

class Binarizer final : public Kernel {
 public:
  explicit Binarizer(const Node& node) : threshold_(node.get_float("threshold", 0)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    Tensor& y = context.output(0, x.dtype(), x.shape());
    dispatch<Features>(x.dtype(), [&]<class T>() {
      std::transform(x.data<T>(), x.data<T>() + x.size(), y.data<T>(),
                     [&](T value) { return static_cast<double>(value) > threshold_ ? 1 : 0; });
    });
  }

 private:
  double threshold_;
};

class Normalizer final : public Kernel {
 public:
  explicit Normalizer(const Node& node) : norm_(node.get_choice("norm", {"MAX", "L1", "L2"})) {}

  void run(Context& context) const override {
    const Tensor& input = context.input(0);
    const int64_t count = Batch(input).features, size = input.size();
    const float* x = values_as<float>(context, input);
    float* y = context.output_reusing(0, 0, DType::float32, input.shape()).data<float>();
    if (size == 0) return;
    context.parallel_for(
        size / count, static_cast<double>(count), [&](int64_t first, int64_t last) {
          for (int64_t row = first * count; row < last * count; row += count) {
            const float found = norm_of(x + row, count), norm = found == 0 ? 1 : found;
            // Multiplying is faster, but can be a unit in the last place off.
            if (count > kLongRow && std::isnormal(1 / norm)) {
              simd::row().scale_add(x + row, y + row, count, 1 / norm, nullptr);
            } else {
              for (int64_t j = row; j < row + count; ++j) y[j] = x[j] / norm;
            }
          }
        });
  }

 private:
  static constexpr int64_t kLongRow = 64;

  float norm_of(const float* x, int64_t count) const {
    if (norm_ == 0) return *std::max_element(x, x + count);
    if (norm_ == 2 && count > kLongRow) {
      // Squares that have overflowed, or may have underflowed, need float64.
      const float squares = simd::row().dot(x, x, count);
      if (squares > 1e-20f && std::isfinite(squares)) return std::sqrt(squares);
    }
    double sum = 0;
    for (int64_t j = 0; j < count; ++j) sum += norm_ == 1 ? std::abs(x[j]) : double{x[j]} * x[j];
    return static_cast<float>(norm_ == 1 ? sum : std::sqrt(sum));
  }

  /** The p of a p-norm, or 0 for the largest value. */
  int norm_;
};

void array_feature_extractor(Context& context) {
  const Tensor &x = context.input(0), &indices = context.input(1);
  const int64_t width = x.dim(-1), count = indices.size();
  const int64_t* chosen = indices.data<int64_t>();
  for (int64_t j = 0; j < count; ++j) {
    if (chosen[j] < 0 || chosen[j] >= width) {
      fail_index("index ", chosen[j], " is out of range for ", width, " features");
    }
  }
  Dims shape = x.rank() == 1 ? Dims{1, 0} : x.shape();
  shape.back() = count;
  Tensor& y = context.output(0, x.dtype(), shape);
  dispatch_by_size(x.dtype(), [&]<class T>() {
    const T* from = x.data<T>();
    for (T *to = y.data<T>(), *end = to + y.size(); to < end; to += count, from += width) {
      for (int64_t j = 0; j < count; ++j) to[j] = from[chosen[j]];
    }
  });
}

class FeatureVectorizer final : public Kernel {
 public:
  explicit FeatureVectorizer(const Node& node) : widths_(node.get_dims("inputdimensions")) {
    require(widths_.size() == std::ssize(node.inputs), "inputdimensions ", widths_,
            " needs a value for each of ", node.inputs.size(), " inputs");
    for (const int64_t width : widths_) {
      require(width >= 0, "inputdimensions ", widths_, " has a negative value");
      total_ = checked_add(total_, width);
    }
  }

  /** An input that is wider than its share is cut, and a narrower one is padded with zeros. */
  void run(Context& context) const override {
    const auto rows_of = [](const Tensor& x) { return x.rank() < 2 ? 1 : x.dim(0); };
    const int64_t rows = rows_of(context.input(0));
    Tensor& y = context.output(0, DType::float32, {rows, total_});
    y.zero();
    int64_t column = 0;
    for (int i = 0; i < widths_.size() && y.size() > 0; column += widths_[i++]) {
      const Tensor& x = context.input(i);
      require(rows_of(x) == rows, "input ", i, " has shape ", x.shape(), ", but needs ", rows,
              " rows");
      const float* from = values_as<float>(context, x);
      const int64_t width = x.size() / rows;
      for (int64_t row = 0; row < rows; ++row) {
        std::copy_n(from + row * width, std::min(width, widths_[i]),
                    y.data<float>() + row * total_ + column);
      }
    }
  }

 private:
  Dims widths_;
  int64_t total_ = 0;
};

}  // namespace

FERRULE_OPERATOR(Scaler, "Subtracts an offset from each feature, and scales it.", make<Scaler>)
FERRULE_OPERATOR(Imputer, "Replaces missing values.", make<Imputer>)
FERRULE_OPERATOR(Binarizer, "Gives 1 for values above a threshold, and 0 for others.",
                 make<Binarizer>)
FERRULE_OPERATOR(Normalizer, "Divides each row by its largest value, 1-norm or 2-norm.",
                 make<Normalizer>)
FERRULE_OPERATOR(ArrayFeatureExtractor, "Selects features by their positions on the last axis.",
                 make<array_feature_extractor>)
FERRULE_OPERATOR(FeatureVectorizer, "Joins features into rows of float32.", make<FeatureVectorizer>)

}  // namespace ferrule::onnx
