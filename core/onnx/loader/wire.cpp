#include "loader/wire.h"

namespace ferrule::onnx {
namespace {

void append_varint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

}  // namespace

void damaged(const char* reason) { throw Damaged(reason); }

[[gnu::cold]] void append_field(std::string& out, uint32_t number, std::string_view bytes) {
  append_varint(out, uint64_t{number} << 3 | Field::kBytes);
  append_varint(out, bytes.size());
  out += bytes;
}

std::string_view find_bytes(std::string_view message, uint32_t number) {
  std::string_view found;
  for (Field field(message); field.next();) {
    if (field.number() == number) found = field.bytes();
  }
  return found;
}

int64_t find_integer(std::string_view message, uint32_t number) {
  int64_t found = 0;
  for (Field field(message); field.next();) {
    if (field.number() == number) found = field.integer();
  }
  return found;
}

// Joining the encodings of two messages merges them.
std::string_view Merger::find(std::string_view message, uint32_t number) {
  std::string_view found;
  std::string* joined = nullptr;
  for (Field field(message); field.next();) {
    if (field.number() != number) continue;
    if (found.data() != nullptr && joined == nullptr) joined = &merged_.emplace_front(found);
    found = joined != nullptr ? joined->append(field.bytes()) : field.bytes();
  }
  if (joined != nullptr) size_ += joined->size();
  return found;
}

bool is_utf8(std::string_view text) {
  constexpr uint32_t kSmallest[] = {0, 0x80, 0x800, 0x10000};
  for (size_t i = 0; i < text.size();) {
    uint32_t code = static_cast<uint8_t>(text[i++]);
    if (code < 0x80) continue;
    const size_t more = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : 1;
    if (code < 0xC0 || code >= 0xF8 || more > text.size() - i) return false;
    code &= 0x3FU >> more;
    for (const char byte : text.substr(i, more)) {
      if ((byte & 0xC0) != 0x80) return false;
      code = code << 6 | (byte & 0x3FU);
    }
    if (code < kSmallest[more] || code > 0x10FFFF || code >> 11 == 0xD800 >> 11) return false;
    i += more;
  }
  return true;
}

}  // namespace ferrule::onnx
