// Numbers as text and back, whatever the process's locale.
#pragma once

#include <charconv>

#include "kernel/kernel.h"

namespace ferrule::onnx {

/** Writes the shortest numeral that reads back as `value`, or INF, -INF or NaN. */
template <class T>
void format_number(T value, std::string& numeral) {
  if constexpr (std::is_floating_point_v<T>) {
    if (!std::isfinite(value)) {
      numeral = std::isnan(value) ? "NaN" : value < 0 ? "-INF" : "INF";
      return;
    }
  }
  char digits[32];
  numeral.assign(digits, std::to_chars(std::begin(digits), std::end(digits), value).ptr);
}

/** The two's complement of a decimal integer, if the text is one that fits in 64 bits. */
std::optional<int64_t> parse_integer(std::string_view numeral);

/** A decimal number, INF or NaN. Any other text is an error. */
double parse_real(std::string_view numeral);

}  // namespace ferrule::onnx
