// Owned values, and the immutable objects: strings, bytes, lists and maps.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "value/object.h"

namespace ferrule::runtime {

inline bool is_object(const ferrule_value& value) { return value.tag >= FERRULE_FIRST_OBJECT; }

inline bool is_view(const ferrule_value& value) {
  return value.tag >= FERRULE_STRING_VIEW && !is_object(value);
}

inline bool is_integer(const ferrule_value& value) {
  return value.tag == FERRULE_INT || value.tag == FERRULE_UINT;
}

inline bool is_string(const ferrule_value& value) {
  return value.tag == FERRULE_STRING || value.tag == FERRULE_STRING_VIEW;
}

inline ferrule_value integer_value(int64_t number, int32_t tag = FERRULE_INT, uint32_t extra = 0) {
  return {tag, extra, {number}};
}

inline ferrule_value real_value(double number) {
  ferrule_value value{FERRULE_FLOAT, 0, {}};
  value.as.real = number;
  return value;
}

/// Borrows an object.
inline ferrule_value object_value(ferrule_object* object) {
  ferrule_value value{object->tag, 0, {}};
  value.as.object = object;
  return value;
}

/// Borrows text. It fails if the size does not fit a view.
ferrule_value view_value(std::string_view data, int32_t tag = FERRULE_STRING_VIEW);

/// Owns what a ferrule_value holds. It copies field by field: one 16-byte load of a value that was
/// just stored in parts would stall the processor.
class Value {
 public:
  Value() = default;
  template <typename T>
  Value(Ref<T> object) : raw_(object_value(object.detach())) {}
  Value(const Value& other) : raw_(other.raw_) {
    if (is_object(raw_)) retain(raw_.as.object);
  }
  Value(Value&& other) noexcept : raw_(other.detach()) {}
  Value& operator=(Value other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Value() {
    if (is_object(raw_)) ferrule_object_release(raw_.as.object);
  }

  static Value adopt(const ferrule_value& raw) {
    Value value;
    value.raw_ = {raw.tag, raw.extra, {raw.as.integer}};
    return value;
  }
  /// An owned equal of a borrowed value, which is first checked to be well formed.
  static Value share(const ferrule_value& raw);

  const ferrule_value& operator*() const { return raw_; }
  const ferrule_value* operator->() const { return &raw_; }
  /// Gives a list, map or function another of the tags that it may have.
  Value&& relabel(int32_t tag, uint32_t extra = 0) {
    raw_.tag = tag;
    raw_.extra = extra;
    return std::move(*this);
  }
  ferrule_value detach() {
    return {std::exchange(raw_.tag, FERRULE_NONE), raw_.extra, {raw_.as.integer}};
  }

 private:
  ferrule_value raw_{};
};

/// A string or bytes. The contents and a NUL follow the object.
struct Blob : ferrule_object {
  /// A shorter one weighs no more than any other object, and the meter is spared it.
  static constexpr size_t kLong = 128;

  using ferrule_object::ferrule_object;
  ~Blob() override {
    if (size >= kLong) meter.other_bytes -= static_cast<int64_t>(size);
  }
  static bool holds(int32_t tag) { return tag == FERRULE_STRING || tag == FERRULE_BYTES; }

  std::string_view contents() const { return {trailing<char>(this), size}; }

  size_t size = 0;
};

/// A list or a map. The owned values follow the object. In a list of numbers a block may follow
/// them, and then they are written only when somebody asks for them.
struct Items : ferrule_object {
  using ferrule_object::ferrule_object;
  ~Items() override;
  static bool holds(int32_t tag) { return tag == FERRULE_LIST || tag == FERRULE_MAP; }
  void pin_contents() override;

  bool has_block() const { return dtype.bits != 0; }
  char* block() const { return trailing<char>(this) + size * sizeof(ferrule_value); }

  /// It may take the Lock, if there is a block.
  const ferrule_value* begin() const {
    if (unexpanded.load(std::memory_order_acquire)) expand();
    return trailing<ferrule_value>(this);
  }
  const ferrule_value* end() const { return begin() + size; }
  const ferrule_value& operator[](size_t index) const { return begin()[index]; }
  /// A map's value under a string key, or null.
  const ferrule_value* find(std::string_view key) const;

  size_t size = 0;
  /// Of the block, if there is one.
  DLDataType dtype{};
  int16_t depth = 1;
  mutable std::atomic<bool> unexpanded{false};

 private:
  void expand() const;
};

/// Whether a block may hold numbers of this dtype.
bool is_block_dtype(DLDataType dtype);
/// A list whose block the caller fills.
Ref<Items> make_block(DLDataType dtype, size_t count);

void require_utf8(std::string_view text);
Value make_string(std::string_view text);
Value make_bytes(std::string_view data);
/// `tag` is that of a list object or a map object.
Value make_items(int32_t tag, const ferrule_value* items, size_t count);
Value make_items(int32_t tag, const std::vector<Value>& items);
Value make_tuple(std::initializer_list<ferrule_value> items);

/// Whether the tag is known, and agrees with what the value points at.
bool is_well_formed(const ferrule_value& value);

/// The contents of a well-formed string, bytes or a view of either.
std::string_view contents(const ferrule_value& value);

/// The items of a list, tuple, record or set, or null.
const Items* as_sequence(const ferrule_value& value);
/// The items of a map, or null.
const Items* as_map(const ferrule_value& value);

}  // namespace ferrule::runtime
