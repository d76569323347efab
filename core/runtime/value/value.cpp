#include "value/value.h"

#include <algorithm>
#include <cstring>

#include "base/lock.h"
#include "value/error.h"
#include "value/number.h"

namespace ferrule::runtime {
namespace {

/// Gives a kind of object the default constructor that `make` needs.
template <typename Base, int32_t Tag>
struct Tagged final : Base {
  Tagged() : Base(Tag) { static_assert(sizeof(Tagged) == sizeof(Base)); }
};

template <int32_t Tag>
Value make_blob(std::string_view data) {
  if (data.size() >= PTRDIFF_MAX) throw std::bad_alloc();
  auto blob = make<Tagged<Blob, Tag>>(data.size() + 1);
  blob->leaf = true;
  blob->size = data.size();
  if (data.size() >= Blob::kLong) meter.other_bytes += static_cast<int64_t>(data.size());
  char* target = trailing<char>(blob.get());
  std::copy(data.begin(), data.end(), target);
  target[data.size()] = '\0';
  return blob;
}

/// Memory that the short strings of a long list share, since an allocation and a count for each
/// would take longer than all else. A string that outlives the list keeps one slab.
struct Slab {
  static constexpr size_t kSize = 2048;
  static constexpr size_t kFewestItems = 32;

  void end_strings(size_t count) {
    meter.objects -= static_cast<int64_t>(count);
    if (strings.fetch_sub(count) == count) std::free(this);
  }

  std::atomic<size_t> strings;
};

/// A string in a slab, whose address lies before it. No other string is marked as weakly listed,
/// which is how its last release comes here.
struct SlabString final : Blob {
  static constexpr uintptr_t kSoleReference = kWeaklyListed | 1;

  explicit SlabString(Uncounted uncounted) : Blob(FERRULE_STRING, uncounted) {
    references.store(kSoleReference, std::memory_order_relaxed);
  }
  Slab*& slab() { return reinterpret_cast<Slab**>(this)[-1]; }
  void release_listed() override { slab()->end_strings(1); }
};

/// Fills slabs. Their strings count, and may be released, once it has moved on or ended.
class SlabWriter {
 public:
  SlabWriter() = default;
  SlabWriter(const SlabWriter&) = delete;
  SlabWriter& operator=(const SlabWriter&) = delete;
  ~SlabWriter() { finish(); }

  ferrule_value add(std::string_view text) {
    require_utf8(text);
    const size_t size = sizeof(void*) + sizeof(Blob) + (text.size() + 8) / 8 * 8;
    if (!slab_ || used_ + size > Slab::kSize) {
      finish();
      void* memory = std::malloc(Slab::kSize);
      if (!memory) throw std::bad_alloc();
      slab_ = new (memory) Slab;
      used_ = sizeof(Slab);
    }
    char* place = reinterpret_cast<char*>(slab_) + std::exchange(used_, used_ + size);
    auto* string = new (place + sizeof(void*)) SlabString({});
    ++count_;
    string->slab() = slab_;
    string->size = text.size();
    *std::copy(text.begin(), text.end(), trailing<char>(string)) = '\0';
    return object_value(string);
  }

 private:
  void finish() {
    if (!slab_) return;
    meter.objects += static_cast<int64_t>(count_);
    std::exchange(slab_, nullptr)
        ->strings.store(std::exchange(count_, 0), std::memory_order_relaxed);
  }

  Slab* slab_ = nullptr;
  size_t used_ = 0;
  size_t count_ = 0;
};

template <int32_t Tag>
Value make_filled(const ferrule_value* items, size_t count) {
  if (count > PTRDIFF_MAX / sizeof(ferrule_value)) throw std::bad_alloc();
  auto made = make<Tagged<Items, Tag>>(count * sizeof(ferrule_value));
  auto* target = trailing<ferrule_value>(made.get());
  SlabWriter slabs;
  for (size_t i = 0; i < count; ++i) {
    const ferrule_value& item = items[i];
    const bool is_short =
        item.tag == FERRULE_STRING_VIEW && item.extra < Blob::kLong && item.as.data;
    if (is_short && count >= Slab::kFewestItems) {
      target[i] = slabs.add({item.as.data, item.extra});
    } else {
      const bool is_number = item.tag == FERRULE_INT || item.tag == FERRULE_FLOAT;
      target[i] = is_number ? item : Value::share(item).detach();
    }
    ++made->size;
    if (const Items* inner = as<Items>(target[i])) {
      made->depth = std::max(made->depth, static_cast<int16_t>(inner->depth + 1));
    }
  }
  if (made->depth > FERRULE_MAX_NESTING) {
    fail(FERRULE_KIND_VALUE, {"values may be nested at most ", FERRULE_MAX_NESTING, " deep"});
  }
  return made;
}

std::string_view borrow(const void* data, size_t size) {
  if (!data && size) fail(FERRULE_KIND_VALUE, {"the data is null, but its size is ", size});
  return {static_cast<const char*>(data), size};
}

}  // namespace

ferrule_value view_value(std::string_view data, int32_t tag) {
  if (data.size() > UINT32_MAX) {
    fail(FERRULE_KIND_VALUE, {"a string or bytes argument must be smaller than 4 GiB"});
  }
  ferrule_value value{tag, static_cast<uint32_t>(data.size()), {}};
  value.as.data = data.data();
  return value;
}

Value Value::share(const ferrule_value& raw) {
  if (!is_well_formed(raw)) fail(FERRULE_KIND_TYPE, {"malformed value with tag ", raw.tag});
  switch (raw.tag) {
    case FERRULE_STRING_VIEW:
      return make_string(contents(raw));
    case FERRULE_BYTES_VIEW:
      return make_bytes(contents(raw));
    case FERRULE_ARRAY_VIEW:
      fail(FERRULE_KIND_TYPE, {"an array view cannot be kept; pass an owned array"});
    default:
      if (is_object(raw)) retain(raw.as.object);
      return adopt(raw);
  }
}

Items::~Items() {
  if (has_block()) return;
  // Neighbours in a slab that nothing else holds end together.
  Slab* slab = nullptr;
  size_t ending = 0;
  for (const ferrule_value& item : *this) {
    if (item.tag != FERRULE_STRING || item.as.object->references != SlabString::kSoleReference) {
      if (is_object(item)) release(item.as.object);
      continue;
    }
    Slab* own = static_cast<SlabString*>(item.as.object)->slab();
    if (slab && slab != own) slab->end_strings(std::exchange(ending, 0));
    slab = own;
    ++ending;
  }
  if (slab) slab->end_strings(ending);
}

void Items::expand() const {
  const Codec codec = codec_for(dtype);
  const Lock lock;
  if (!unexpanded) return;
  for (size_t i = 0; i < size; ++i) {
    Number number{};
    codec.read(block() + i * item_size(dtype), 0, 1, &number);
    trailing<ferrule_value>(this)[i] = number.real;
  }
  unexpanded = false;
}

bool is_block_dtype(DLDataType dtype) {
  const bool wide = dtype.bits == 32 || dtype.bits == 64;
  if (dtype.lanes != 1 || dtype.code > kDLFloat) return false;
  return wide || (dtype.code != kDLFloat && (dtype.bits == 8 || dtype.bits == 16));
}

Ref<Items> make_block(DLDataType dtype, size_t count) {
  const size_t each = sizeof(ferrule_value) + item_size(dtype);
  if (count > PTRDIFF_MAX / each) throw std::bad_alloc();
  // The values' room is taken now, since reading them has no way to fail. Unused, it is not
  // touched.
  Items* list = make<Tagged<Items, FERRULE_LIST>>(count * each).detach();
  list->leaf = true;
  list->size = count;
  list->dtype = dtype;
  list->unexpanded.store(true, std::memory_order_relaxed);
  return Ref<Items>::adopt(list);
}

void Items::pin_contents() {
  for (const ferrule_value& item : *this) {
    if (is_object(item)) pin(item.as.object);
  }
}

const ferrule_value* Items::find(std::string_view key) const {
  for (const ferrule_value* pair = begin(); pair != end(); pair += 2) {
    if (is_string(*pair) && contents(*pair) == key) return pair + 1;
  }
  return nullptr;
}

void require_utf8(std::string_view text) {
  if (const size_t bad = find_invalid_utf8(text); bad != std::string_view::npos) {
    fail(FERRULE_KIND_VALUE, {"a string has invalid UTF-8 at byte ", bad});
  }
}

Value make_string(std::string_view text) {
  require_utf8(text);
  return make_blob<FERRULE_STRING>(text);
}

Value make_bytes(std::string_view data) { return make_blob<FERRULE_BYTES>(data); }

Value make_items(int32_t tag, const ferrule_value* items, size_t count) {
  borrow(items, count);
  const bool is_map = tag == FERRULE_MAP || tag == FERRULE_OPTIONS;
  if (is_map && count % 2) {
    fail(FERRULE_KIND_VALUE, {"a map needs pairs, but got ", count, " values"});
  }
  ferrule_value made =
      (is_map ? make_filled<FERRULE_MAP> : make_filled<FERRULE_LIST>)(items, count).detach();
  made.tag = tag;
  return Value::adopt(made);
}

Value make_items(int32_t tag, const std::vector<Value>& items) {
  std::vector<ferrule_value> raw;
  raw.reserve(items.size());
  for (const Value& item : items) raw.push_back(*item);
  return make_items(tag, raw.data(), raw.size());
}

Value make_tuple(std::initializer_list<ferrule_value> items) {
  return make_items(FERRULE_TUPLE, items.begin(), items.size());
}

bool is_well_formed(const ferrule_value& value) {
  const auto holds = [&](int32_t tag) { return value.as.object && value.as.object->tag == tag; };
  switch (value.tag) {
    case FERRULE_NONE:
    case FERRULE_INT:
    case FERRULE_UINT:
    case FERRULE_FLOAT:
    case FERRULE_ENUM:
    case FERRULE_DURATION:
      return true;
    case FERRULE_BOOL:
      return value.as.unsigned_integer <= 1;
    case FERRULE_STRING_VIEW:
    case FERRULE_BYTES_VIEW:
      return value.as.data || value.extra == 0;
    case FERRULE_ARRAY_VIEW:
      return value.as.tensor;
    case FERRULE_TUPLE:
    case FERRULE_RECORD:
    case FERRULE_SET:
      return holds(FERRULE_LIST);
    case FERRULE_VARIANT:
      return holds(FERRULE_LIST) && as<Items>(value)->size == 1;
    case FERRULE_COMPLEX:
      return holds(FERRULE_LIST) && as<Items>(value)->size == 2;
    case FERRULE_STREAM:
      return holds(FERRULE_FUNCTION);
    case FERRULE_OPTIONS:
      return holds(FERRULE_MAP);
    default:
      return is_object(value) && value.tag <= FERRULE_ERROR && holds(value.tag);
  }
}

std::string_view contents(const ferrule_value& value) {
  if (is_object(value)) return static_cast<const Blob*>(value.as.object)->contents();
  return {value.extra ? value.as.data : "", value.extra};
}

const Items* as_sequence(const ferrule_value& value) {
  if (value.tag == FERRULE_VARIANT || value.tag == FERRULE_COMPLEX) return nullptr;
  const Items* items = as<Items>(value);
  return items && items->tag == FERRULE_LIST ? items : nullptr;
}

const Items* as_map(const ferrule_value& value) {
  const Items* items = as<Items>(value);
  return items && items->tag == FERRULE_MAP ? items : nullptr;
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_value_retain(const ferrule_value* value, ferrule_value* result) {
  return answer(result, [&] { return Value::share(*required(value, "value")); });
}

void ferrule_value_release(ferrule_value* value) {
  if (value) Value::adopt(std::exchange(*value, {}));
}

ferrule_status ferrule_string_create(const char* data, size_t size, ferrule_value* result) {
  return answer(result, [&] { return make_string(borrow(data, size)); });
}

ferrule_status ferrule_bytes_create(const void* data, size_t size, ferrule_value* result) {
  return answer(result, [&] { return make_bytes(borrow(data, size)); });
}

const char* ferrule_value_data(const ferrule_value* value, size_t* size) {
  const bool has_data =
      value && is_well_formed(*value) &&
      (is_string(*value) || value->tag == FERRULE_BYTES || value->tag == FERRULE_BYTES_VIEW);
  const std::string_view data = has_data ? contents(*value) : std::string_view();
  if (size) *size = data.size();
  return data.data();
}

ferrule_status ferrule_list_create(const ferrule_value* items, size_t count,
                                   ferrule_value* result) {
  return answer(result, [&] { return make_items(FERRULE_LIST, items, count); });
}

ferrule_status ferrule_list_pack(DLDataType dtype, const void* data, size_t count,
                                 ferrule_value* result) {
  return answer(result, [&] {
    if (!is_block_dtype(dtype)) fail(FERRULE_KIND_TYPE, {"a list cannot pack ", dtype_name(dtype)});
    Ref<Items> list = make_block(dtype, count);
    if (data) std::memcpy(list->block(), data, count * item_size(dtype));
    return list;
  });
}

void* ferrule_list_block(const ferrule_object* list, DLDataType* dtype, size_t* count) {
  const Items* items = as<Items>(list);
  if (!items || !items->has_block()) return nullptr;
  if (dtype) *dtype = items->dtype;
  if (count) *count = items->size;
  return items->block();
}

ferrule_status ferrule_map_create(const ferrule_value* items, size_t count, ferrule_value* result) {
  return answer(result, [&] { return make_items(FERRULE_MAP, items, count); });
}

const ferrule_value* ferrule_object_items(const ferrule_object* object, size_t* count) {
  const Items* items = as<Items>(object);
  if (count) *count = items ? items->size : 0;
  return items ? items->begin() : nullptr;
}
