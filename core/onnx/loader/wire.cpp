#include "loader/wire.h"

namespace ferrule::onnx {
namespace {

[[noreturn]] void cut_off() { throw Damaged("it is cut off: a field runs past the end"); }

void append_varint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

}  // namespace

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    if (bytes.empty()) cut_off();
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  throw Damaged("a number is longer than ten bytes");
}

void append_field(std::string& out, uint32_t number, std::string_view bytes) {
  append_varint(out, uint64_t{number} << 3 | Field::kBytes);
  append_varint(out, bytes.size());
  out += bytes;
}

bool Field::next() {
  if (rest_.empty()) return false;
  const uint64_t tag = take_varint(rest_);
  if (tag >> 3 == 0 || tag >> 32 != 0) throw Damaged("a field's number is out of range");
  number_ = static_cast<uint32_t>(tag >> 3);
  encoding_ = tag & 7;
  uint64_t size = 0;
  switch (encoding_) {
    case kVarint: {
      std::string_view after = rest_;
      varint_ = take_varint(after);
      size = rest_.size() - after.size();
      break;
    }
    case kFixed64:
      size = 8;
      break;
    case kFixed32:
      size = 4;
      break;
    case kBytes:
      size = take_varint(rest_);
      break;
    default:
      throw Damaged(text("field ", number_, " has the unknown encoding ", encoding_));
  }
  if (size > rest_.size()) cut_off();
  payload_ = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return true;
}

void Field::expect(Encoding encoding) const {
  if (encoding_ != encoding) throw Damaged(text("field ", number_, " has the wrong encoding"));
}

int64_t Field::integer() const {
  expect(kVarint);
  return static_cast<int64_t>(varint_);
}

std::string_view Field::bytes() const {
  expect(kBytes);
  return payload_;
}

std::string_view Field::items(Encoding item) const {
  if (encoding_ != kBytes) expect(item);
  const bool whole = item == kVarint
                         ? payload_.empty() || static_cast<uint8_t>(payload_.back()) < 0x80
                         : payload_.size() % (item == kFixed32 ? 4 : 8) == 0;
  if (!whole) cut_off();
  return payload_;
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
