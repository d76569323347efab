// Matches by following every live state at once (Thompson's method).
#include "algorithms/regex.h"

#include <utility>

#include "algorithms/unicode.h"
#include "kernel/kernel.h"

namespace ferrule::onnx {
namespace {

using Kind = Regex::State::Kind;

/** What lies before and after the text. */
constexpr char32_t kNothing = 0xffffffff;

bool is_word(char32_t code) { return code == '_' || code - '0' < 10 || (code | 0x20) - 'a' < 26; }

bool holds(Kind assertion, char32_t before, char32_t after) {
  switch (assertion) {
    case Kind::text_start:
      return before == kNothing;
    case Kind::text_end:
      return after == kNothing;
    case Kind::line_start:
      return before == kNothing || before == '\n';
    case Kind::line_end:
      return after == kNothing || after == '\n';
    default:
      return (is_word(before) != is_word(after)) == (assertion == Kind::word_edge);
  }
}

}  // namespace

bool Regex::reads(const State& state, char32_t code) const {
  const auto listed = [&](char32_t one) {
    return std::any_of(
        ranges_.begin() + state.a, ranges_.begin() + state.b,
        [one](const Range& range) { return one >= range.first && one <= range.last; });
  };
  const bool found =
      listed(code) || (state.any_case && (listed(lower_case(code)) || listed(upper_case(code))));
  return found == (state.kind == Kind::within);
}

bool Regex::matches(std::string_view text, int64_t* workspace) const {
  // The state past the last one accepts. Each is listed at most once for each position.
  const auto accepting = static_cast<int64_t>(states_.size());
  int64_t* listed_at = workspace;
  int64_t* live = listed_at + accepting + 1;
  int64_t* next = live + accepting + 1;
  std::fill_n(listed_at, accepting + 1, -1);
  listed_at[0] = live[0] = 0;
  int64_t live_count = 1;
  char32_t before = kNothing;
  for (int64_t position = 0; live_count > 0; ++position) {
    const char32_t after = text.empty() ? kNothing : take_code_point(text);
    const auto reach = [&](int64_t index) {
      if (std::exchange(listed_at[index], position) != position) live[live_count++] = index;
    };
    int64_t next_count = 0;
    for (int64_t i = 0; i < live_count; ++i) {
      const int64_t index = live[i];
      if (index == accepting) continue;
      const State& state = states_[index];
      if (state.kind == Kind::fork) {
        reach(index + state.a);
        reach(index + state.b);
      } else if (state.kind == Kind::within || state.kind == Kind::outside) {
        if (after != kNothing && reads(state, after)) next[next_count++] = index + 1;
      } else if (holds(state.kind, before, after)) {
        reach(index + 1);
      }
    }
    if (after == kNothing) return listed_at[accepting] == position;
    for (int64_t i = 0; i < next_count; ++i) listed_at[next[i]] = position + 1;
    std::swap(live, next);
    live_count = next_count;
    before = after;
  }
  return false;
}

}  // namespace ferrule::onnx
