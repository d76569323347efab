// Counting n-grams.
#include <unordered_map>
#include <utility>

#include "ops/common/convert.h"

namespace ferrule::onnx {
namespace {

class TfIdfVectorizer final : public Kernel {
 public:
  explicit TfIdfVectorizer(const Node& node)
      : shortest_(node.get_int("min_gram_length")),
        longest_(node.get_int("max_gram_length")),
        skips_(node.get_int("max_skip_count")),
        of_strings_(node.has("pool_strings")) {
    require(shortest_ >= 1 && longest_ >= shortest_ && skips_ >= 0,
            "the n-gram lengths or the skip count are out of range");
    require(of_strings_ != node.has("pool_int64s"), "give either pool_strings or pool_int64s");
    const auto columns = node.get_ints("ngram_indexes");
    for (const int64_t column : columns) {
      require(column >= 0, "ngram_indexes must not be negative");
      width_ = std::max(width_, checked_add(column, 1));
    }
    const int mode = node.get_choice("mode", {"TF", "IDF", "TFIDF"});
    once_ = mode == 1;
    const auto weights = node.get_floats("weights");
    require(weights.empty() || weights.size() == columns.size(),
            "weights and ngram_indexes differ in length");
    read_pool(node, columns, mode == 0 ? std::span<const float>() : weights);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    require(x.rank() == 1 || x.rank() == 2, "the input must be [C] or [N, C], not ", x.shape());
    require((x.dtype() == DType::string) == of_strings_, "the pool does not hold ", x.dtype());
    Dims shape = x.shape();
    const int64_t length = std::exchange(shape.back(), width_);
    Tensor& y = context.output(0, DType::float32, shape);
    if (y.size() == 0) return;
    auto* tokens = context.scratch<int64_t>(x.size());
    const int64_t* numbers = of_strings_ ? nullptr : elements_as<int64_t>(context, x);
    const double cost = 30 * static_cast<double>(length) + static_cast<double>(width_) / 8;
    context.parallel_for(y.size() / width_, cost, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row) {
        for (int64_t i = row * length; i < (row + 1) * length; ++i) {
          tokens[i] =
              of_strings_ ? find(words_, x.data<std::string>()[i]) : find(numbers_, numbers[i]);
        }
        float* counts = y.data<float>() + row * width_;
        std::fill_n(counts, width_, 0.0f);
        count(tokens + row * length, length, counts);
      }
    });
  }

 private:
  /** A prefix of some n-gram. The empty one is number 0. */
  struct Prefix {
    int64_t column = -1;
    float weight = 1;
  };

  /** The number of a key, or 0 if it has none. */
  template <class Key>
  static int64_t find(const std::unordered_map<Key, int64_t>& table, const Key& key) {
    const auto found = table.find(key);
    return found == table.end() ? 0 : found->second;
  }

  /** The number of a key, from 1 on, which it is given if it is new. */
  template <class Key>
  static int64_t enter(std::unordered_map<Key, int64_t>& table, const Key& key) {
    return table.try_emplace(key, static_cast<int64_t>(table.size()) + 1).first->second;
  }

  static int64_t link(int64_t prefix, int64_t token) { return prefix << 32 | token; }

  void read_pool(const Node& node, std::span<const int64_t> columns,
                 std::span<const float> weights) {
    const auto words = node.get_strings("pool_strings");
    const auto numbers = node.get_ints("pool_int64s");
    const auto starts = node.get_ints("ngram_counts");
    const auto size = static_cast<int64_t>(words.size() + numbers.size());
    prefixes_.resize(size + 1);
    firsts_.resize(size + 1);
    size_t gram = 0;
    for (int64_t n = 1; n <= std::ssize(starts); ++n) {
      const int64_t first = starts[n - 1];
      const int64_t last = n < std::ssize(starts) ? starts[n] : size;
      require(first >= 0 && first <= last && last <= size && (last - first) % n == 0,
              "ngram_counts does not divide the pool into whole ", n, "-grams");
      for (int64_t at = first; at < last; at += n, ++gram) {
        require(gram < columns.size(), "the pool has more n-grams than ngram_indexes");
        int64_t prefix = 0;
        for (int64_t i = at; i < at + n; ++i) {
          const int64_t token = of_strings_ ? enter(words_, words[i]) : enter(numbers_, numbers[i]);
          prefix = enter(links_, link(prefix, token));
          if (i == at) firsts_[token] = prefix;
        }
        prefixes_[prefix] = {columns[gram], weights.empty() ? 1 : weights[gram]};
      }
    }
  }

  void count(const int64_t* tokens, int64_t length, float* y) const {
    for (int64_t skip = 0; skip <= (longest_ == 1 ? 0 : std::min(skips_, length)); ++skip) {
      // Single tokens are the same for every skip, and are counted once.
      const int64_t shortest = skip == 0 ? shortest_ : std::max<int64_t>(shortest_, 2);
      for (int64_t start = 0; start < length; ++start) {
        int64_t prefix = 0;
        for (int64_t n = 1, at = start; n <= longest_ && at < length; ++n, at += skip + 1) {
          prefix = n == 1 ? firsts_[tokens[at]] : find(links_, link(prefix, tokens[at]));
          if (prefix == 0) break;
          const auto [column, weight] = prefixes_[prefix];
          if (n >= shortest && column >= 0) y[column] = (once_ ? 0 : y[column]) + weight;
        }
      }
    }
  }

  int64_t shortest_;
  int64_t longest_;
  int64_t skips_;
  bool of_strings_;
  bool once_ = false;
  int64_t width_ = 0;
  std::unordered_map<std::string, int64_t> words_;
  std::unordered_map<int64_t, int64_t> numbers_;
  /** From a prefix and a token to the longer prefix. */
  std::unordered_map<int64_t, int64_t> links_;
  /** The same from the empty prefix, by token. */
  std::vector<int64_t> firsts_;
  std::vector<Prefix> prefixes_;
};

}  // namespace

FERRULE_OPERATOR(TfIdfVectorizer, "Counts and weighs the n-grams of each row of tokens.",
                 make<TfIdfVectorizer>)

}  // namespace ferrule::onnx
