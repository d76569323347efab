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
  const std::optional<std::string_view> match = longest(text, 0, true, workspace);
  return match && match->size() == text.size();
}

std::optional<std::string_view> Regex::search(std::string_view text, size_t from,
                                              int64_t* workspace) const {
  return is_run_ ? first_run(text, from) : longest(text, from, false, workspace);
}

void Regex::find_run() {
  is_run_ = states_.size() == 2 &&
            (states_[0].kind == Kind::within || states_[0].kind == Kind::outside) &&
            states_[1].kind == Kind::fork && states_[1].a == -1 && states_[1].b == 1;
  for (char32_t code = 0; is_run_ && code < in_run_.size(); ++code) {
    in_run_[code] = reads(states_[0], code);
  }
}

std::optional<std::string_view> Regex::first_run(std::string_view text, size_t from) const {
  const auto skip_while = [&](bool is_in) {
    while (from < text.size()) {
      if (const auto byte = static_cast<uint8_t>(text[from]); byte < in_run_.size()) {
        if (in_run_[byte] != is_in) break;
        ++from;
        continue;
      }
      std::string_view rest = text.substr(from);
      if (reads(states_[0], take_code_point(rest)) != is_in) break;
      from = text.size() - rest.size();
    }
    return from;
  };
  const size_t start = skip_while(false), end = skip_while(true);
  return start < end ? std::optional(text.substr(start, end - start)) : std::nullopt;
}

// An attempt is a state and the byte at which its match started. Attempts are listed by start, so
// the earliest claims each state. The state past the last one accepts.
std::optional<std::string_view> Regex::longest(std::string_view text, size_t from, bool is_anchored,
                                               int64_t* workspace) const {
  const auto accepting = static_cast<int64_t>(states_.size());
  const int64_t room = accepting + 2;
  int64_t *claimed_at = workspace, *stack = claimed_at + room;
  int64_t *live = stack + room, *next = live + 2 * room, *live_end = live;
  std::fill_n(claimed_at, room, -1);
  std::optional<std::string_view> best;
  // Assertions tell apart only ASCII letters, so one byte will do for what came before.
  char32_t before = from == 0 ? kNothing : static_cast<uint8_t>(text[from - 1]);
  for (std::string_view rest = text.substr(from);;) {
    const auto position = static_cast<int64_t>(text.size() - rest.size());
    if (!best && (!is_anchored || position == static_cast<int64_t>(from))) {
      *live_end++ = 0;
      *live_end++ = position;
    }
    if (live_end == live) return best;
    const char32_t after = rest.empty() ? kNothing : take_code_point(rest);
    int64_t *next_end = next, *top = stack;
    const auto reach = [&](int64_t index) {
      if (std::exchange(claimed_at[index], position) != position) *top++ = index;
    };
    for (const int64_t* attempt = live; attempt < live_end; attempt += 2) {
      const int64_t start = attempt[1];
      if (best && start > best->data() - text.data()) break;
      for (reach(attempt[0]); top > stack;) {
        const int64_t index = *--top;
        if (index == accepting) {
          best = text.substr(start, position - start);
        } else if (const State& state = states_[index]; state.kind == Kind::fork) {
          reach(index + state.a);
          reach(index + state.b);
        } else if (state.kind != Kind::within && state.kind != Kind::outside) {
          if (holds(state.kind, before, after)) reach(index + 1);
        } else if (after != kNothing && reads(state, after)) {
          *next_end++ = index + 1;
          *next_end++ = start;
        }
      }
    }
    if (after == kNothing) return best;
    std::swap(live, next);
    live_end = next_end;
    before = after;
  }
}

}  // namespace ferrule::onnx
