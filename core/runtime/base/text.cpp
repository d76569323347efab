#include "base/text.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace ferrule::runtime {

[[gnu::cold]] void Piece::append_to(std::string& out) const {
  if (size_ == kEndsInNul) {
    out += text_;
  } else if (size_ < kUnsigned) {
    out += std::string_view(text_, size_);
  } else {
    out +=
        size_ == kSigned ? std::to_string(static_cast<int64_t>(number_)) : std::to_string(number_);
  }
}

void append(std::string& out, Pieces pieces) {
  for (const Piece& piece : pieces) piece.append_to(out);
}

std::string cat(Pieces pieces) {
  std::string out;
  append(out, pieces);
  return out;
}

[[gnu::cold]] std::string shape_text(int32_t rank, const int64_t* shape) {
  std::string out = "(";
  for (int32_t axis = 0; axis < rank; ++axis) append(out, {axis ? ", " : "", shape[axis]});
  return out + ")";
}

[[gnu::cold]] std::string real_text(double value, bool single) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value < 0 ? "-inf" : "inf";
  std::string out;
  for (int digits = single ? 6 : 15; digits <= 17; ++digits) {
    char printed[48];
    std::snprintf(printed, sizeof printed, "%.*g", digits, value);
    out.clear();
    for (const char* c = printed; *c; ++c) {
      if (std::strchr("0123456789e+-", *c)) {
        out += *c;
      } else if (out.back() != '.') {  // The locale's decimal point, of one or more bytes.
        out += '.';
      }
    }
    const double back = parse_real(out);
    if (single ? static_cast<float>(back) == static_cast<float>(value) : back == value) break;
  }
  return out.find_first_of(".e") == std::string::npos ? out + ".0" : out;
}

// strtod expects the locale's decimal point, so the point is folded into the exponent.
[[gnu::cold]] double parse_real(std::string_view text) {
  const size_t mark = std::min(text.find_first_of("eE"), text.size());
  int64_t exponent = 0;
  if (mark < text.size()) {
    const int64_t written = std::strtoll(std::string(text.substr(mark + 1)).c_str(), nullptr, 10);
    exponent = std::clamp<int64_t>(written, INT32_MIN, INT32_MAX);
  }
  std::string digits(text.substr(0, mark));
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    exponent -= static_cast<int64_t>(digits.size() - point - 1);
    digits.erase(point, 1);
  }
  return std::strtod(cat({digits, "e", exponent}).c_str(), nullptr);
}

namespace {

bool is_scalar_value(uint32_t code) { return code < 0xD800 || (code > 0xDFFF && code < 0x110000); }

size_t encoded_size(uint32_t code) {
  return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

}  // namespace

int32_t take_code_point(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t size = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if ((lead & 0xC0) == 0x80 || lead >= 0xF8 || size > text.size()) return -1;
  uint32_t code = size == 1 ? lead : lead & (0x7Fu >> size);
  for (size_t i = 1; i < size; ++i) {
    const auto next = static_cast<uint8_t>(text[i]);
    if ((next & 0xC0) != 0x80) return -1;
    code = code << 6 | (next & 0x3Fu);
  }
  if (!is_scalar_value(code) || encoded_size(code) != size) return -1;
  text.remove_prefix(size);
  return static_cast<int32_t>(code);
}

bool append_code_point(std::string& out, uint32_t code) {
  if (!is_scalar_value(code)) return false;
  const size_t size = encoded_size(code);
  const uint32_t lead = size == 1 ? 0 : 0xFF00u >> size;
  out += static_cast<char>(lead | code >> 6 * (size - 1));
  for (size_t left = size - 1; left-- > 0;) {
    out += static_cast<char>(0x80 | (code >> 6 * left & 0x3F));
  }
  return true;
}

size_t find_invalid_utf8(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    uint64_t word = 0;
    if (rest.size() >= sizeof word) {
      std::memcpy(&word, rest.data(), sizeof word);
      if ((word & 0x8080808080808080) == 0) {
        rest.remove_prefix(sizeof word);
        continue;
      }
    }
    if (take_code_point(rest) < 0) return text.size() - rest.size();
  }
  return std::string_view::npos;
}

[[gnu::cold]] std::string repair_utf8(std::string_view text) {
  std::string out;
  for (size_t bad = 0; (bad = find_invalid_utf8(text)) != std::string_view::npos;) {
    append(out, {text.substr(0, bad), "\xEF\xBF\xBD"});
    text.remove_prefix(bad + 1);
  }
  return out += text;
}

}  // namespace ferrule::runtime
