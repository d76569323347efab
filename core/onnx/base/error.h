// Errors. They are exceptions within the plug-in, and become statuses at its edge.
#pragma once

#include <concepts>
#include <exception>
#include <string>
#include <string_view>

#include "base/dims.h"

namespace ferrule::onnx {

enum class DType : uint8_t;

/** A failure, with one of ferrule.h's kinds. The caller of a kernel adds the node's name. */
class Error : public std::exception {
 public:
  Error(const char* kind, std::string message) : kind(kind), message(std::move(message)) {}
  const char* what() const noexcept override { return message.c_str(); }

  const char* kind;
  std::string message;
};

/** One borrowed part of a message. It keeps the code at each place that can fail small. */
struct Piece {
  Piece(const char* text) : tag(kLiteral), pointer(text) {}
  Piece(const std::string& text) : tag(kString), pointer(&text) {}
  Piece(const std::string_view& text) : tag(kView), pointer(&text) {}
  Piece(const Dims& dims) : tag(kDims), pointer(&dims) {}
  Piece(DType dtype) : tag(kDType), integer(static_cast<int64_t>(dtype)) {}
  Piece(std::integral auto number) : tag(kInteger), integer(static_cast<int64_t>(number)) {}
  Piece(std::floating_point auto number) : tag(kReal), real(number) {}

  enum { kLiteral, kString, kView, kDims, kDType, kInteger, kReal } tag;
  union {
    const void* pointer;
    int64_t integer;
    double real;
  };
};

std::string join(std::initializer_list<Piece> pieces);
[[noreturn, gnu::cold]] void raise(const char* kind, std::initializer_list<Piece> pieces);

/** Joins texts, numbers, dtypes and Dims. */
template <class... Parts>
std::string text(const Parts&... parts) {
  return join({Piece(parts)...});
}

/** The Kconfig option for an operator (`kind` "OP") or a dtype ("DTYPE"). */
std::string option_name(const char* kind, std::string_view name);

/** Reports a bad shape, attribute or value. */
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  raise("value", {Piece(parts)...});
}

/** Reports an index or axis that is out of range. */
template <class... Parts>
[[noreturn]] void fail_index(const Parts&... parts) {
  raise("index", {Piece(parts)...});
}

/** Refuses something valid that is not implemented. The message gains " is not supported". */
template <class... Parts>
[[noreturn]] void unsupported(const Parts&... parts) {
  raise("runtime", {Piece(parts)..., " is not supported"});
}

/** Calls fail() unless `condition` holds. The parts are evaluated either way. */
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) [[unlikely]] {
    fail(parts...);
  }
}

}  // namespace ferrule::onnx
