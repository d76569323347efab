#include "algorithms/numerals.h"

#include <cstdlib>

namespace ferrule::onnx {
namespace {

/** Removes white space from both ends and then a sign, and says whether that was a minus. */
bool strip_sign(std::string_view& numeral) {
  constexpr std::string_view kSpace = " \t\n\r";
  numeral.remove_prefix(std::min(numeral.find_first_not_of(kSpace), numeral.size()));
  numeral = numeral.substr(0, numeral.find_last_not_of(kSpace) + 1);
  const bool negative = numeral.starts_with('-');
  if (negative || numeral.starts_with('+')) numeral.remove_prefix(1);
  return negative;
}

bool is_word(std::string_view numeral, std::string_view lower) {
  return std::equal(numeral.begin(), numeral.end(), lower.begin(), lower.end(),
                    [](char given, char letter) { return (given | 0x20) == letter; });
}

}  // namespace

std::optional<int64_t> parse_integer(std::string_view numeral) {
  const bool negative = strip_sign(numeral);
  uint64_t magnitude = 0;
  const char* begin = numeral.data();
  const char* end = begin + numeral.size();
  const auto [stop, error] = std::from_chars(begin, end, magnitude);
  if (error != std::errc() || stop != end) return std::nullopt;
  return static_cast<int64_t>(negative ? -magnitude : magnitude);
}

double parse_real(std::string_view numeral) {
  std::string_view rest = numeral;
  const double sign = strip_sign(rest) ? -1 : 1;
  if (is_word(rest, "inf") || is_word(rest, "infinity")) return sign * HUGE_VAL;
  if (is_word(rest, "nan")) return std::nan("");

  // strtod reads the locale's decimal point, so the point is folded into the exponent first.
  const size_t mark = std::min(rest.find_first_of("eE"), rest.size());
  const auto exponent = mark < rest.size() ? parse_integer(rest.substr(mark + 1)) : 0;
  std::string digits(rest.substr(0, mark));
  int64_t decimals = 0;
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    decimals = static_cast<int64_t>(digits.size() - point);
  }
  require(exponent && !digits.empty() && digits.find_first_not_of("0123456789") == digits.npos,
          "the string \"", numeral.substr(0, 64), "\" is not a number");
  digits += text("e", checked_add(*exponent, -decimals));
  return sign * std::strtod(digits.c_str(), nullptr);
}

}  // namespace ferrule::onnx
