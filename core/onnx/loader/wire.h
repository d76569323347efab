// A reader of Protocol Buffers' wire format. It copies nothing, and never reads past its input.
#pragma once

#include <forward_list>
#include <string_view>

#include "base/error.h"

namespace ferrule::onnx {

/** The bytes are not a well-formed message. Unlike other problems, this one ends a load at once. */
class Damaged : public std::exception {
 public:
  explicit Damaged(std::string reason) : reason_(std::move(reason)) {}
  const char* what() const noexcept override { return reason_.c_str(); }

 private:
  std::string reason_;
};

[[noreturn, gnu::cold]] void damaged(const char* reason);
[[noreturn]] inline void cut_off() { damaged("it is cut off: a field runs past the end"); }

/** Removes a varint from the front of `bytes`. */
inline uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    if (bytes.empty()) cut_off();
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  damaged("a number is longer than ten bytes");
}

/** Appends a field of bytes, or a message, to `out`. */
void append_field(std::string& out, uint32_t number, std::string_view bytes);

/**
 * Steps through the fields of one message.
 *
 *     for (Field field(bytes); field.next();) ...
 */
class Field {
 public:
  enum Encoding : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

  explicit Field(std::string_view message) : rest_(message) {}

  // Inline, since a tree ensemble's lists have a field for each item.
  bool next() {
    if (rest_.empty()) return false;
    const uint64_t tag = take_varint(rest_);
    if (tag >> 3 == 0 || tag >> 32 != 0) damaged("a field's number is out of range");
    number_ = static_cast<uint32_t>(tag >> 3);
    encoding_ = tag & 7;
    if (encoding_ == kVarint) {
      payload_ = rest_;
      varint_ = take_varint(rest_);
      payload_.remove_suffix(rest_.size());
      return true;
    }
    if (encoding_ != kBytes && encoding_ != kFixed32 && encoding_ != kFixed64) {
      damaged("a field has an unknown encoding");
    }
    const uint64_t size = encoding_ == kBytes ? take_varint(rest_) : encoding_ == kFixed32 ? 4 : 8;
    if (size > rest_.size()) cut_off();
    payload_ = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return true;
  }

  uint32_t number() const { return number_; }
  bool is_packed() const { return encoding_ == kBytes; }

  /** Each accessor refuses a field of another encoding. */
  int64_t integer() const {
    expect(kVarint);
    return static_cast<int64_t>(varint_);
  }
  std::string_view bytes() const {
    expect(kBytes);
    return payload_;
  }
  /** The encoded items of a repeated field of numbers, whether it is packed or holds one. */
  std::string_view items(Encoding item) const {
    if (encoding_ == item || bytes().empty()) return payload_;
    const bool whole = item == kVarint ? static_cast<uint8_t>(payload_.back()) < 0x80
                                       : payload_.size() % (item == kFixed32 ? 4 : 8) == 0;
    if (!whole) cut_off();
    return payload_;
  }

 private:
  void expect(Encoding encoding) const {
    if (encoding_ != encoding) damaged("a field has the wrong encoding");
  }

  std::string_view rest_;
  std::string_view payload_;
  uint64_t varint_ = 0;
  uint32_t number_ = 0;
  uint8_t encoding_ = 0;
};

/** The last field of bytes with that number, or else an empty view whose data is null. */
std::string_view find_bytes(std::string_view message, uint32_t number);
/** The last integer field with that number, or else 0. */
int64_t find_integer(std::string_view message, uint32_t number);

/** Finds fields that hold one message. If such a field occurs twice, its parts are merged. */
class Merger {
 public:
  /** As find_bytes. The view lasts as long as both `message` and this object. */
  std::string_view find(std::string_view message, uint32_t number);
  /** The bytes that it has had to copy. */
  size_t size() const { return size_; }

 private:
  std::forward_list<std::string> merged_;
  size_t size_ = 0;
};

/** Whether `text` is well-formed UTF-8. */
bool is_utf8(std::string_view text);

}  // namespace ferrule::onnx
