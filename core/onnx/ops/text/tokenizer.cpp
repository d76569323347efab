// The tokeniser of skl2onnx's text pipelines.
#include "algorithms/regex.h"
#include "algorithms/unicode.h"
#include "loader/rewrite.h"

namespace ferrule::onnx {
namespace {

constexpr int64_t kUsualTokens = 32;

using Tokens = std::vector<std::string_view>;

/** The end of the code point at `position`, or one past the text's end if there is none. */
size_t past_one(std::string_view text, size_t position) {
  std::string_view rest = text.substr(position);
  if (rest.empty()) return position + 1;
  take_code_point(rest);
  return text.size() - rest.size();
}

class Tokenizer final : public Kernel {
 public:
  explicit Tokenizer(const Node& node)
      : marks_(node.get_bool("mark", false)),
        shortest_(node.get_int("mincharnum")),
        padding_(node.get_string("pad_value")) {
    require(shortest_ > 0, "mincharnum must be positive");
    const std::span<const std::string> separators = node.get_strings("separators");
    const std::string expression = separators.empty() ? node.get_string("tokenexp", "") : "";
    require(!separators.empty() || !expression.empty(), "it needs separators or tokenexp");
    const bool by_character =
        expression == "." || (separators.size() == 1 && separators[0].empty());
    require(!by_character || shortest_ == 1, "mincharnum must be 1 for tokens of one character");
    if (by_character || separators.empty()) {
      token_.emplace(by_character ? "(?s)." : expression);
      workspace_ = token_->workspace_size();
      return;
    }
    constexpr int64_t kMostWorkspace = int64_t{1} << 20;
    for (const std::string& separator : separators) {
      workspace_ += separators_.emplace_back(separator).workspace_size();
      require(workspace_ <= kMostWorkspace, "the separators have too many states");
    }
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    require(x.rank() == 1 || x.rank() == 2, "the input must be [C] or [N, C], not ", x.shape());
    if (x.size() == 0) return context.set_output(0, x);
    int64_t* workspace = context.scratch<int64_t>(workspace_);
    int64_t* counts = context.scratch<int64_t>(x.size());
    Tokens tokens;
    tokens.reserve(kUsualTokens * x.size());
    for (int64_t i = 0; i < x.size(); ++i) {
      const size_t first = tokens.size();
      const std::string& item = x.data<std::string>()[i];
      token_ ? find_tokens(item, workspace, tokens) : separate(item, workspace, tokens);
      counts[i] = static_cast<int64_t>(tokens.size() - first);
    }
    const int64_t most = *std::max_element(counts, counts + x.size());
    Dims shape = x.shape();
    shape.push_back(most > 0 && marks_ ? most + 2 : most);
    std::string* y = context.output(0, DType::string, shape).data<std::string>();
    const std::string_view* next = tokens.data();
    for (int64_t i = 0; i < x.size() && most > 0; next += counts[i++]) {
      if (marks_) *y++ = "\x02";
      y = std::copy_n(next, counts[i], y);
      if (marks_) *y++ = "\x03";
      y = std::fill_n(y, most - counts[i], padding_);
    }
  }

 private:
  /** Adds a token if it is long enough, and says whether it was. */
  bool keep(std::string_view token, Tokens& tokens) const {
    const auto starts_one = [](char byte) { return (byte & 0xC0) != 0x80; };
    const bool is_short = shortest_ == 1
                              ? token.empty()
                              : std::count_if(token.begin(), token.end(), starts_one) < shortest_;
    if (is_short) return false;
    tokens.push_back(token);
    return true;
  }

  void find_tokens(std::string_view item, int64_t* workspace, Tokens& tokens) const {
    for (size_t from = 0; from < item.size();) {
      const std::optional<std::string_view> match = token_->search(item, from, workspace);
      if (!match) return;
      const size_t start = match->data() - item.data();
      from = keep(*match, tokens) ? start + match->size() : past_one(item, start);
    }
  }

  /** Each separator splits the pieces that the earlier ones left. */
  void separate(std::string_view item, int64_t* workspace, Tokens& tokens) const {
    Tokens pieces{item}, smaller;
    for (const Regex& separator : separators_) {
      for (const std::string_view piece : pieces) {
        for (size_t from = 0; from < piece.size();) {
          const std::string_view match =
              separator.search(piece, from, workspace).value_or(piece.substr(piece.size()));
          const size_t start = match.data() - piece.data();
          keep(piece.substr(from, start - from), smaller);
          from = match.empty() ? past_one(piece, start) : start + match.size();
        }
      }
      pieces.swap(smaller);
      smaller.clear();
    }
    tokens.insert(tokens.end(), pieces.begin(), pieces.end());
  }

  bool marks_;
  int64_t shortest_;
  std::string padding_;
  std::optional<Regex> token_;
  std::vector<Regex> separators_;
  int64_t workspace_ = 0;
};

}  // namespace

FERRULE_MICROSOFT_OPERATOR(Tokenizer, "Splits each string into tokens, by regular expressions.",
                           make<Tokenizer>)

}  // namespace ferrule::onnx
