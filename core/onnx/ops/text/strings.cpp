// Operators on strings.
#include <functional>
#include <numeric>
#include <unordered_set>

#include "algorithms/regex.h"
#include "algorithms/unicode.h"
#include "ops/common/binary.h"

namespace ferrule::onnx {
namespace {

constexpr auto kJoin = [](const std::string& a, const std::string& b) { return a + b; };

std::span<const std::string> strings_of(const Tensor& x) {
  return {x.data<std::string>(), static_cast<size_t>(x.size())};
}

class StringSplit final : public Kernel {
 public:
  explicit StringSplit(const Node& node)
      : delimiter_(node.get_string("delimiter", "")), most_(node.get_int("maxsplit", -1)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    auto* counts = context.output(1, DType::int64, x.shape()).data<int64_t>();
    int64_t width = 0;
    for (const std::string& item : strings_of(x))
      width = std::max(width, *counts++ = split(item, nullptr));
    Dims shape = x.shape();
    shape.push_back(width);
    auto* parts = context.output(0, DType::string, shape).data<std::string>();
    for (const std::string& item : strings_of(x)) {
      split(item, parts);
      parts += width;
    }
  }

 private:
  /** Counts the parts, and stores them unless `parts` is null. */
  int64_t split(std::string_view rest, std::string* parts) const {
    constexpr std::string_view kSpace = " \t\n\v\f\r";
    const bool by_space = delimiter_.empty();
    if (by_space) rest = rest.substr(0, rest.find_last_not_of(kSpace) + 1);
    if (by_space && rest.empty()) return 0;
    for (int64_t count = 0;; ++count) {
      if (by_space) rest.remove_prefix(rest.find_first_not_of(kSpace));
      const size_t end = count == most_ ? rest.npos
                         : by_space     ? rest.find_first_of(kSpace)
                                        : rest.find(delimiter_);
      if (parts != nullptr) parts[count] = rest.substr(0, end);
      if (end == rest.npos) return count + 1;
      rest.remove_prefix(end + delimiter_.size());
    }
  }

  std::string delimiter_;
  int64_t most_;
};

std::string recased(std::string_view text, char32_t (*change)(char32_t)) {
  std::string result;
  if (std::accumulate(text.begin(), text.end(), char{}, std::bit_or<char>()) >> 7 == 0) {
    const char first = change == lower_case ? 'A' : 'a';
    for (char& letter : result = text) {
      letter = static_cast<char>(letter ^ (static_cast<uint8_t>(letter - first) < 26 ? 0x20 : 0));
    }
    return result;
  }
  while (!text.empty()) append_code_point(result, change(take_code_point(text)));
  return result;
}

class StringNormalizer final : public Kernel {
 public:
  explicit StringNormalizer(const Node& node) : exact_(node.get_bool("is_case_sensitive", false)) {
    const int action = node.get_choice("case_change_action", {"NONE", "LOWER", "UPPER"});
    if (action != 0) change_ = action == 1 ? lower_case : upper_case;
    // These languages pair the letter i differently. For all others the locale makes no difference.
    const std::string locale = node.get_string("locale", "");
    if (locale.starts_with("tr") || locale.starts_with("az")) unsupported("the locale ", locale);
    for (const std::string& word : node.get_strings("stopwords")) stop_words_.insert(key_of(word));
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    require(x.rank() == 1 || (x.rank() == 2 && x.dim(0) == 1),
            "the input must be [C] or [1, C], not ", x.shape());
    auto* kept = context.scratch<const std::string*>(x.size());
    int64_t count = 0;
    for (const std::string& word : strings_of(x)) {
      if (stop_words_.empty() || !stop_words_.contains(key_of(word))) kept[count++] = &word;
    }
    const Dims shape = with_extent(x.shape(), x.rank() - 1, std::max<int64_t>(count, 1));
    auto* y = context.output(0, DType::string, shape).data<std::string>();
    for (int64_t i = 0; i < count; ++i) y[i] = change_ ? recased(*kept[i], change_) : *kept[i];
  }

 private:
  std::string key_of(const std::string& word) const {
    return exact_ ? word : recased(word, lower_case);
  }

  bool exact_;
  char32_t (*change_)(char32_t) = nullptr;
  std::unordered_set<std::string> stop_words_;
};

class RegexFullMatch final : public Kernel {
 public:
  explicit RegexFullMatch(const Node& node) : regex_(node.get_string("pattern")) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    bool* y = context.output(0, DType::boolean, x.shape()).data<bool>();
    auto* workspace = context.scratch<int64_t>(regex_.workspace_size());
    for (const std::string& item : strings_of(x)) *y++ = regex_.matches(item, workspace);
  }

 private:
  Regex regex_;
};

}  // namespace

FERRULE_OPERATOR(StringConcat, "Joins pairs of strings, with broadcasting.",
                 binary<Types<std::string>, kJoin>)
FERRULE_OPERATOR(StringSplit, "Splits each string at a delimiter or at white space.",
                 make<StringSplit>)
FERRULE_OPERATOR(StringNormalizer, "Removes stop words and changes the case of the others.",
                 make<StringNormalizer>)
FERRULE_OPERATOR(RegexFullMatch, "Tests whether each whole string matches a regular expression.",
                 make<RegexFullMatch>)

}  // namespace ferrule::onnx
