// Regular expressions in RE2's syntax, but for Unicode properties (\p) and single bytes (\C).
// std::regex will not do: its syntax differs, and a model could make it hang or overflow the stack.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace ferrule::onnx {

/** A compiled expression. Matching takes time in proportion to its size times the text's. */
class Regex {
 public:
  /** Code points from `first` to `last`. */
  struct Range {
    char32_t first;
    char32_t last;
  };

  /** A state of the automaton. Unless it jumps, it leads to the one after it. */
  struct State {
    enum class Kind : uint8_t {
      within,   // Reads a code point that is in the ranges from `a` up to `b`.
      outside,  // Reads one that is not.
      fork,     // Leads both `a` and `b` states on, or back.
      text_start,
      text_end,
      line_start,
      line_end,
      word_edge,
      no_word_edge,
    };
    Kind kind;
    bool any_case = false;
    int a = 0;
    int b = 0;
  };

  /** A pattern that is malformed, or too large, is an error. */
  explicit Regex(std::string_view pattern);

  /** The integers that matches() and search() need. */
  int64_t workspace_size() const { return 6 * (static_cast<int64_t>(states_.size()) + 2); }

  /** Whether all of `text` matches. */
  bool matches(std::string_view text, int64_t* workspace) const;

  /** The longest of the matches that start first, at byte `from` or later. */
  std::optional<std::string_view> search(std::string_view text, size_t from,
                                         int64_t* workspace) const;

 private:
  std::optional<std::string_view> longest(std::string_view text, size_t from, bool is_anchored,
                                          int64_t* workspace) const;
  bool reads(const State& state, char32_t code) const;
  void find_run();
  std::optional<std::string_view> first_run(std::string_view text, size_t from) const;

  std::vector<State> states_;
  std::vector<Range> ranges_;
  /** Whether it is one class and `+`, as most tokens are, and which of ASCII that class has. */
  bool is_run_ = false;
  std::array<bool, 128> in_run_ = {};
};

}  // namespace ferrule::onnx
