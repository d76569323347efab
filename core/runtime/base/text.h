// Building messages, and UTF-8. Nothing here depends on the process's locale.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace ferrule::runtime {

/// One part of a message: text or an integer.
class Piece {
 public:
  Piece(std::string_view text) : size_(text.size()), text_(text.data()) {}
  Piece(const std::string& text) : Piece(std::string_view(text)) {}
  Piece(const char* text) : size_(kEndsInNul), text_(text) {}
  template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
  Piece(T number)
      : size_(std::is_signed_v<T> ? kSigned : kUnsigned), number_(static_cast<uint64_t>(number)) {}

  void append_to(std::string& out) const;

 private:
  // Two words, since the code that fills them in is a good part of the library.
  static constexpr size_t kEndsInNul = SIZE_MAX;
  static constexpr size_t kSigned = SIZE_MAX - 1;
  static constexpr size_t kUnsigned = SIZE_MAX - 2;
  size_t size_;
  union {
    const char* text_;
    uint64_t number_;
  };
};

using Pieces = std::initializer_list<Piece>;

void append(std::string& out, Pieces pieces);
std::string cat(Pieces pieces);

/// "(2, 3)".
std::string shape_text(int32_t rank, const int64_t* shape);

/// The shortest decimal that reads back as `value`, at float precision if `single`.
std::string real_text(double value, bool single = false);

/// Reads a number in JSON's syntax.
double parse_real(std::string_view text);

/// Takes one code point off the front of `text`, or returns -1 and takes nothing.
int32_t take_code_point(std::string_view& text);

/// Appends a code point, or returns false if it is a surrogate or out of range.
bool append_code_point(std::string& out, uint32_t code);

/// The offset of the first byte that is not valid UTF-8, or npos.
size_t find_invalid_utf8(std::string_view text);

/// `text` with each invalid byte replaced by U+FFFD.
std::string repair_utf8(std::string_view text);

}  // namespace ferrule::runtime
