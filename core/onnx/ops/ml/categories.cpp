// Operators that look values up in a table, and those that make or read maps.
#include <charconv>

#include "algorithms/numerals.h"
#include "ops/ml/scores.h"

namespace ferrule::onnx {
namespace {

using Keys = Types<std::string, int64_t, int32_t, int16_t, float, double>;

/** An order in which NaN equals itself and comes last. */
template <class T>
bool key_before(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
  }
  return a < b;
}

/** Finds the positions of values in a list. Of equal keys, the last counts. */
class KeyIndex {
 public:
  explicit KeyIndex(const Tensor& keys) : keys_(keys), order_(keys.size()) {
    for (int64_t i = 0; i < size(); ++i) order_[i] = i;
    dispatch<Keys>(keys.dtype(), [&]<class T>() {
      const T* values = keys.data<T>();
      std::sort(order_.begin(), order_.end(), [&](int64_t a, int64_t b) {
        return key_before(values[a], values[b]) || (!key_before(values[b], values[a]) && a > b);
      });
    });
  }

  int64_t size() const { return keys_.size(); }
  DType dtype() const { return keys_.dtype(); }

  /** The position of each element of `x`, or size() for one that is absent. */
  const int64_t* find(Context& context, const Tensor& x) const {
    require(x.dtype() == dtype(), "the input is ", x.dtype(), ", but the keys are ", dtype());
    int64_t* positions = context.scratch<int64_t>(x.size());
    dispatch<Keys>(dtype(), [&]<class T>() {
      const T *keys = keys_.data<T>(), *values = x.data<T>();
      for (int64_t i = 0; i < x.size(); ++i) {
        const auto at = std::partition_point(order_.begin(), order_.end(), [&](int64_t key) {
          return key_before(keys[key], values[i]);
        });
        positions[i] = at != order_.end() && !key_before(values[i], keys[*at]) ? *at : size();
      }
    });
    return positions;
  }

 private:
  Tensor keys_;
  std::vector<int64_t> order_;
};

/** The value that a node gives for an absent key. */
Tensor default_of(const Node& node, DType dtype) {
  if (node.has("default_tensor")) {
    const Tensor& given = node.get_tensor("default_tensor");
    require(given.dtype() == dtype && given.size() == 1, "default_tensor must be one ", dtype);
    return given;
  }
  Tensor result(dtype, {1});
  dispatch<Keys>(dtype, [&]<class T>() {
    if constexpr (std::is_same_v<T, std::string>) {
      *result.data<T>() = node.get_string("default_string", "_Unused");
    } else if constexpr (std::is_integral_v<T>) {
      *result.data<T>() = static_cast<T>(node.get_int("default_int64", -1));
    } else {
      *result.data<T>() = node.get_float("default_float", -0.0f);
    }
  });
  return result;
}

class Mapping final : public Kernel {
 public:
  Mapping(const Node& node, const Tensor& keys, const Tensor& values)
      : index_(keys), values_(values.dtype(), {values.size() + 1}) {
    require(keys.size() == values.size(), "there are ", keys.size(), " keys and ", values.size(),
            " values");
    values_.copy_from(values);
    values_.copy_from(values.size(), default_of(node, values.dtype()), 0, 1);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    take(values_, index_.find(context, x), context.output(0, values_.dtype(), x.shape()));
  }

 private:
  KeyIndex index_;
  /** The default comes last. */
  Tensor values_;
};

/** Maps strings to integers or integers to strings, whichever the input has. */
class TwoWayMapping final : public Kernel {
 public:
  TwoWayMapping(const Node& node, const Tensor& strings, const Tensor& integers)
      : to_integers_(node, strings, integers), to_strings_(node, integers, strings) {}

  void run(Context& context) const override {
    (context.input(0).dtype() == DType::string ? to_integers_ : to_strings_).run(context);
  }

 private:
  Mapping to_integers_, to_strings_;
};

std::unique_ptr<Kernel> make_category_mapper(Node& node) {
  return std::make_unique<TwoWayMapping>(node, node.get_tensor("cats_strings"),
                                         node.get_tensor("cats_int64s"));
}

std::unique_ptr<Kernel> make_label_encoder(Node& node) {
  if (node.opset >= 2) {
    return std::make_unique<Mapping>(
        node, only_list(node, {"keys_strings", "keys_int64s", "keys_floats", "keys_tensor"}),
        only_list(node, {"values_strings", "values_int64s", "values_floats", "values_tensor"}));
  }
  const Tensor& classes = node.get_tensor("classes_strings");
  Tensor numbers(DType::int64, {classes.size()});
  for (int64_t i = 0; i < classes.size(); ++i) numbers.data<int64_t>()[i] = i;
  return std::make_unique<TwoWayMapping>(node, classes, numbers);
}

/** The whole part of a number, which must fit. */
template <class T>
int64_t whole_part(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    require(value >= -0x1p63 && value < 0x1p63, value, " does not fit in int64");
  }
  return static_cast<int64_t>(value);
}

class OneHotEncoder final : public Kernel {
 public:
  explicit OneHotEncoder(const Node& node)
      : index_(only_list(node, {"cats_strings", "cats_int64s"})),
        allows_unknown_(node.get_bool("zeros", true)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    Dims shape = x.shape();
    shape.push_back(index_.size());
    Tensor& y = context.output(0, DType::float32, shape);
    y.zero();
    const bool as_is = x.dtype() == DType::string || x.dtype() == DType::int64;
    Tensor keys = as_is ? x : context.temporary(DType::int64, x.shape());
    // NaN, and numbers beyond the integers, are in no category.
    bool* unknown = context.scratch<bool>(x.size());
    std::fill_n(unknown, x.size(), false);
    if (!as_is) {
      const double* values = values_as<double>(context, x);
      for (int64_t i = 0; i < x.size(); ++i) {
        unknown[i] = !(std::abs(values[i]) < 0x1p63);
        keys.data<int64_t>()[i] = unknown[i] ? 0 : static_cast<int64_t>(values[i]);
      }
    }
    const int64_t* positions = index_.find(context, keys);
    for (int64_t i = 0; i < x.size(); ++i) {
      const bool known = !unknown[i] && positions[i] < index_.size();
      require(known || allows_unknown_, "element ", i, " of the input is in no known category");
      if (known) y.data<float>()[i * index_.size() + positions[i]] = 1;
    }
  }

 private:
  KeyIndex index_;
  bool allows_unknown_;
};

class DictVectorizer final : public Kernel {
 public:
  explicit DictVectorizer(const Node& node)
      : index_(only_list(node, {"string_vocabulary", "int64_vocabulary"})) {}

  void run(Context& context) const override {
    const Tensor &keys = context.value(0).keys(), &values = context.value(0).values();
    Tensor& y = context.output(0, values.dtype(), {1, index_.size()});
    y.zero();
    const int64_t* positions = index_.find(context, keys);
    for (int64_t i = 0; i < keys.size(); ++i) {
      if (positions[i] < index_.size()) y.copy_from(positions[i], values, i, 1);
    }
  }

 private:
  KeyIndex index_;
};

template <class To, class From>
To convert(const From& value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<To, std::string>) {
    char digits[64];
    return {digits,
            std::to_chars(digits, std::end(digits), value, std::chars_format::fixed, 6).ptr};
  } else if constexpr (std::is_same_v<From, std::string>) {
    if constexpr (std::is_integral_v<To>) {
      const std::optional<int64_t> exact = parse_integer(value);
      return exact ? *exact : whole_part(parse_real(value));
    } else {
      return static_cast<To>(parse_real(value));
    }
  } else {
    return whole_part(value);
  }
}

class CastMap final : public Kernel {
 public:
  explicit CastMap(const Node& node)
      : sparse_(node.get_choice("map_form", {"DENSE", "SPARSE"}) == 1),
        length_(node.get_int("max_map", 1)) {
    constexpr DType kTargets[] = {DType::float32, DType::string, DType::int64};
    to_ = kTargets[node.get_choice("cast_to", {"TO_FLOAT", "TO_STRING", "TO_INT64"})];
    require(!sparse_ || length_ > 0, "max_map must be positive, not ", length_);
  }

  void run(Context& context) const override {
    const Tensor& values = context.value(0).values();
    const int64_t count = context.value(0).keys().size();
    require(values.size() == count, "the input must be one map");
    const int64_t* keys = context.value(0).keys().data<int64_t>();
    int64_t* order = context.scratch<int64_t>(count);
    for (int64_t i = 0; i < count; ++i) order[i] = i;
    std::sort(order, order + count, [&](int64_t a, int64_t b) { return keys[a] < keys[b]; });
    Tensor& y = context.output(0, to_, {1, sparse_ ? length_ : count});
    dispatch<Types<float, std::string, int64_t>>(to_, [&]<class To>() {
      if constexpr (std::is_same_v<To, std::string>) {
        std::fill_n(y.data<To>(), y.size(), std::string("0"));
      } else {
        y.zero();
      }
      dispatch<Types<float, std::string>>(values.dtype(), [&]<class From>() {
        for (int64_t i = 0; i < count; ++i) {
          const int64_t position = sparse_ ? keys[order[i]] : i;
          if (position < 0) fail_index("the key ", position, " of a sparse map is negative");
          if (position < y.size())
            y.data<To>()[position] = convert<To>(values.data<From>()[order[i]]);
        }
      });
    });
  }

 private:
  bool sparse_;
  int64_t length_;
  DType to_;
};

class ZipMap final : public Kernel {
 public:
  explicit ZipMap(const Node& node) : labels_(node, "classlabels_int64s") {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Batch batch(x);
    require(x.dtype() == DType::float32 && batch.features == labels_.count(), "the scores are ",
            x.dtype(), x.shape(), ", but there are ", labels_.count(), " labels");
    context.set_output(0, Value::map(labels_.tensor(), x.reshaped({batch.rows, batch.features})));
  }

 private:
  Labels labels_;
};

}  // namespace

FERRULE_OPERATOR(LabelEncoder, "Maps each element by a table of keys and values.",
                 make_label_encoder)
FERRULE_OPERATOR(CategoryMapper, "Maps strings to integers, or integers to strings.",
                 make_category_mapper)
FERRULE_OPERATOR(OneHotEncoder, "Marks each element's category with 1, along a new last axis.",
                 make<OneHotEncoder>)
FERRULE_OPERATOR(DictVectorizer, "Lays a map's values out in the order of a vocabulary.",
                 make<DictVectorizer>)
FERRULE_OPERATOR(CastMap, "Turns a map with integer keys into a row.", make<CastMap>)
FERRULE_OPERATOR(ZipMap, "Pairs each row's scores with the class labels, as maps.", make<ZipMap>)

}  // namespace ferrule::onnx
