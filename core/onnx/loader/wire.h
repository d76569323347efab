// A reader of Protocol Buffers' wire format. It copies nothing, and never reads past its input.
#pragma once

#include <string_view>

#include "kernel/error.h"

namespace ferrule::onnx {

/** The bytes are not a well-formed message. Unlike other problems, this one ends a load at once. */
class Damaged : public std::exception {
 public:
  explicit Damaged(std::string reason) : reason_(std::move(reason)) {}
  const char* what() const noexcept override { return reason_.c_str(); }

 private:
  std::string reason_;
};

/** Removes a varint from the front of `bytes`. */
uint64_t take_varint(std::string_view& bytes);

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
  bool next();

  uint32_t number() const { return number_; }
  /** Each accessor refuses a field of another encoding. */
  int64_t integer() const;
  std::string_view bytes() const;
  /** The encoded items of a repeated field, whether it is packed or holds one. */
  std::string_view items(Encoding item) const;

 private:
  void expect(Encoding encoding) const;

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

/** Whether `text` is well-formed UTF-8. */
bool is_utf8(std::string_view text);

}  // namespace ferrule::onnx
