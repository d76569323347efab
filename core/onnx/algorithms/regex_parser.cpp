// Compiles a pattern to states. Their jumps are relative, so a run of states can be copied.
#include <charconv>

#include "algorithms/regex.h"
#include "algorithms/unicode.h"
#include "kernel/kernel.h"

namespace ferrule::onnx {
namespace {

using Kind = Regex::State::Kind;
using States = std::vector<Regex::State>;
using namespace std::string_view_literals;

constexpr int kMostStates = 100'000;
constexpr int kMostRepeats = 1000;
constexpr int kMostDepth = 100;
constexpr char32_t kLastCode = 0x10ffff;

/** A name, and the ends of its ranges in rising order. */
constexpr std::pair<std::string_view, std::string_view> kClasses[] = {
    {"d", "09"},           {"s", "\t\n\f\r  "},
    {"w", "09AZ__az"},     {"alnum", "09AZaz"},
    {"alpha", "AZaz"},     {"ascii", "\0\x7f"sv},
    {"blank", "\t\t  "},   {"cntrl", "\0\x1f\x7f\x7f"sv},
    {"digit", "09"},       {"graph", "!~"},
    {"lower", "az"},       {"print", " ~"},
    {"punct", "!/:@[`{~"}, {"space", "\t\r  "},
    {"upper", "AZ"},       {"word", "09AZ__az"},
    {"xdigit", "09AFaf"},
};

int length(const States& states) { return static_cast<int>(states.size()); }

class Parser {
 public:
  Parser(std::string_view pattern, std::vector<Regex::Range>& ranges)
      : rest_(pattern), ranges_(ranges) {}

  States parse() {
    States states = alternatives(0);
    check(rest_.empty(), "an unmatched )");
    return states;
  }

 private:
  struct Flags {
    bool any_case = false;
    bool lines = false;
    bool dot_all = false;
  };

  static void check(bool condition, const char* fault) {
    require(condition, "the pattern has ", fault);
  }

  bool accept(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  char32_t take() {
    check(!rest_.empty(), "an early end");
    return take_code_point(rest_);
  }

  /** Reads at most `digits` digits, or gives -1 if there are none. */
  int number(int base, size_t digits) {
    unsigned value = 0;
    const char* first = rest_.data();
    const char* last =
        std::from_chars(first, first + std::min(digits, rest_.size()), value, base).ptr;
    rest_.remove_prefix(last - first);
    return last == first ? -1 : static_cast<int>(value);
  }

  /** Every state that is ever copied counts, which bounds the work as well as the result. */
  void append(States& states, const States& more) {
    work_ += length(more);
    check(length(states) + length(more) <= kMostStates && work_ <= 100 * kMostStates,
          "too many states");
    states.insert(states.end(), more.begin(), more.end());
  }

  static States fork(int a, int b) { return {{Kind::fork, false, a, b}}; }

  States alternatives(int depth) {
    check(depth <= kMostDepth, "too many nested groups");
    States states;
    std::vector<int> exits;
    for (bool more = true; more;) {
      const States choice = sequence(depth);
      more = accept("|");
      if (more) append(states, fork(1, length(choice) + 2));
      append(states, choice);
      if (more) {
        exits.push_back(length(states));
        append(states, fork(0, 0));
      }
    }
    for (const int at : exits) states[at].a = states[at].b = length(states) - at;
    return states;
  }

  States sequence(int depth) {
    States states;
    while (!rest_.empty() && (quoting_ || (rest_[0] != '|' && rest_[0] != ')'))) {
      if (accept(quoting_ ? "\\E" : "\\Q")) {
        quoting_ = !quoting_;
        continue;
      }
      const States item = quoting_ ? literal(take()) : atom(depth);
      if (quoting_ && accept("\\E")) quoting_ = false;
      int least = 1;
      int most = 1;
      if (!quoting_ && quantifier(least, most))
        accept("?");  // Laziness cannot change the longest match.
      repeat(states, item, least, most);
    }
    return states;
  }

  /** Reads a quantifier if one is next. `most` is -1 for no limit. */
  bool quantifier(int& least, int& most) {
    const std::string_view start = rest_;
    int low = 0;
    int high = -1;
    if (accept("+")) {
      low = 1;
    } else if (accept("?")) {
      high = 1;
    } else if (accept("{")) {
      low = number(10, 9);
      high = accept(",") ? number(10, 9) : low;
      if (low < 0 || !accept("}")) {
        rest_ = start;
        return false;
      }
      check(std::max(low, high) <= kMostRepeats && (high < 0 || low <= high), "a bad repeat count");
    } else if (!accept("*")) {
      return false;
    }
    least = low;
    most = high;
    return true;
  }

  void repeat(States& states, const States& item, int least, int most) {
    for (int i = 0; i < std::max({least, most, most < 0 ? 1 : 0}); ++i) {
      if (i >= least) append(states, fork(1, length(item) + 1));
      append(states, item);
    }
    if (most < 0) append(states, fork(-length(item), 1));
  }

  States atom(int depth) {
    int unused = 0;
    check(!quantifier(unused, unused), "a quantifier with nothing to repeat");
    if (accept("(")) return group(depth);
    if (accept("[")) return bracket();
    if (accept("^")) return {{flags_.lines ? Kind::line_start : Kind::text_start}};
    if (accept("$")) return {{flags_.lines ? Kind::line_end : Kind::text_end}};
    if (accept("\\A")) return {{Kind::text_start}};
    if (accept("\\z")) return {{Kind::text_end}};
    if (accept("\\b")) return {{Kind::word_edge}};
    if (accept("\\B")) return {{Kind::no_word_edge}};
    const size_t first = ranges_.size();
    if (accept(".")) {
      if (!flags_.dot_all) ranges_.push_back({'\n', '\n'});
      return reader(Kind::outside, first);
    }
    return perl_class() ? reader(Kind::within, first) : literal(character());
  }

  States group(int depth) {
    const Flags outer = flags_;
    if (accept("?P<") || accept("?<")) {
      const size_t end = rest_.find_first_of("=!>");
      check(end != rest_.npos && end > 0 && rest_[end] == '>', "a bad group name");
      rest_.remove_prefix(end + 1);
    } else if (accept("?")) {
      for (bool on = true; !accept(":");) {
        const char32_t flag = take();
        if (flag == ')') return {};  // The flags hold for the rest of the enclosing group.
        check(U"-imsU"sv.find(flag) != std::u32string_view::npos, "an unknown flag or lookaround");
        if (flag == '-') on = false;
        if (flag == 'i') flags_.any_case = on;
        if (flag == 'm') flags_.lines = on;
        if (flag == 's') flags_.dot_all = on;
      }
    }
    States states = alternatives(depth + 1);
    check(accept(")"), "an unmatched (");
    flags_ = outer;
    return states;
  }

  States bracket() {
    const size_t first = ranges_.size();
    const Kind kind = accept("^") ? Kind::outside : Kind::within;
    do {
      if (posix_class() || perl_class()) continue;
      const char32_t low = character();
      const char32_t high = !rest_.starts_with("-]") && accept("-") ? character() : low;
      check(low <= high, "a backward range");
      ranges_.push_back({low, high});
    } while (!accept("]"));
    return reader(kind, first);
  }

  bool posix_class() {
    const size_t end = rest_.substr(0, 12).find(":]", 2);
    if (!rest_.starts_with("[:") || end == rest_.npos) return false;
    const bool negated = rest_[2] == '^';
    const std::string_view name = rest_.substr(0, end).substr(negated ? 3 : 2);
    check(name.size() > 1 && add_class(name, negated), "an unknown class");
    rest_.remove_prefix(end + 2);
    return true;
  }

  bool perl_class() {
    if (rest_.size() < 2 || rest_[0] != '\\') return false;
    const char letter = static_cast<char>(rest_[1] | 0x20);
    if (letter == 'p' || rest_[1] == 'C') unsupported(rest_.substr(0, 2), " in a pattern");
    if (!add_class({&letter, 1}, letter != rest_[1])) return false;
    rest_.remove_prefix(2);
    return true;
  }

  bool add_class(std::string_view name, bool negated) {
    for (const auto& [known, ends] : kClasses) {
      if (known != name) continue;
      char32_t uncovered = 0;
      for (size_t i = 0; i < ends.size(); i += 2) {
        const char32_t low = static_cast<uint8_t>(ends[i]);
        const char32_t high = static_cast<uint8_t>(ends[i + 1]);
        if (!negated) ranges_.push_back({low, high});
        if (negated && low > 0) ranges_.push_back({uncovered, low - 1});
        uncovered = high + 1;
      }
      if (negated) ranges_.push_back({uncovered, kLastCode});
      return true;
    }
    return false;
  }

  /** Reads one code point, which may be escaped. */
  char32_t character() {
    if (!accept("\\")) return take();
    const size_t before = rest_.size();
    if (const int octal = number(8, 3); octal >= 0) {
      check(octal == 0 || before - rest_.size() > 1, "a backreference");
      return octal;
    }
    if (accept("x")) {
      const bool braced = accept("{");
      const auto code = static_cast<char32_t>(number(16, braced ? 7 : 2));
      check(code <= kLastCode && (!braced || accept("}")), "a bad hexadecimal escape");
      return code;
    }
    const char32_t code = take();
    if (const size_t at = U"afnrtv"sv.find(code); at != std::u32string_view::npos) {
      return U"\a\f\n\r\t\v"[at];
    }
    check(code < 0x80 && code - '0' >= 10 && (code | 0x20) - 'a' >= 26, "an unknown escape");
    return code;
  }

  States literal(char32_t code) {
    ranges_.push_back({code, code});
    return reader(Kind::within, ranges_.size() - 1);
  }

  /** The state that reads the ranges added since `first`. */
  States reader(Kind kind, size_t first) const {
    check(ranges_.size() <= kMostStates, "too many ranges");
    return {{kind, flags_.any_case, static_cast<int>(first), static_cast<int>(ranges_.size())}};
  }

  std::string_view rest_;
  std::vector<Regex::Range>& ranges_;
  Flags flags_;
  bool quoting_ = false;
  int work_ = 0;
};

}  // namespace

Regex::Regex(std::string_view pattern) {
  states_ = Parser(pattern, ranges_).parse();
  find_run();
}

}  // namespace ferrule::onnx
