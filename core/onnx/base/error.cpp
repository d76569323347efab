#include "base/error.h"

#include <cstdio>

#include "base/dtype.h"

namespace ferrule::onnx {
namespace {

void append(std::string& out, const Dims& dims) {
  constexpr int kShown = 64;
  out += '[';
  for (int i = 0; i < std::min(dims.size(), kShown); ++i) out += text(i == 0 ? "" : ", ", dims[i]);
  out += dims.size() > kShown ? ", ...]" : "]";
}

}  // namespace

std::string join(std::initializer_list<Piece> pieces) {
  std::string out;
  char digits[32];
  for (const Piece& piece : pieces) {
    switch (piece.tag) {
      case Piece::kLiteral:
        out += static_cast<const char*>(piece.pointer);
        break;
      case Piece::kString:
        out += *static_cast<const std::string*>(piece.pointer);
        break;
      case Piece::kView:
        out += *static_cast<const std::string_view*>(piece.pointer);
        break;
      case Piece::kDims:
        append(out, *static_cast<const Dims*>(piece.pointer));
        break;
      case Piece::kDType:
        out += name_of(static_cast<DType>(piece.integer));
        break;
      case Piece::kInteger:
        out += std::to_string(piece.integer);
        break;
      case Piece::kReal:
        std::snprintf(digits, sizeof digits, "%g", piece.real);
        out += digits;
        break;
    }
  }
  return out;
}

std::string option_name(const char* kind, std::string_view name) {
  std::string option = text("CONFIG_ONNX_", kind, "_", name);
  for (char& letter : option) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return option;
}

void raise(const char* kind, std::initializer_list<Piece> pieces) {
  throw Error(kind, join(pieces));
}

}  // namespace ferrule::onnx
