// Conversions between C++ types and values. Nothing here is public.
//
// A Converter<T> has `kInfo`, T's type in a signature; `from`, which reads a value that the runtime
// has already checked against that type; and `to`, which makes an owned value. `kBorrows` says that
// what `from` gives is valid only as long as the value.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <tuple>

#include "array.hpp"
#include "type.hpp"

namespace ferrule::detail {

template <typename>
constexpr bool kNever = false;

template <typename T>
constexpr bool kIsStandard = spelled_name(spelling<T>()).substr(0, 5) == "std::";

template <template <typename> class Test, template <typename...> class Container, typename... T>
struct Within<Test, Container<T...>>
    : std::bool_constant<Test<Container<T...>>::value ||
                         (kIsStandard<Container<T...>> && (Within<Test, T>::value || ...))> {};

template <template <typename> class Test, typename T, std::size_t N>
struct Within<Test, std::array<T, N>> : Within<Test, T> {};

/// std::unique_ptr and std::shared_ptr, without their header.
template <typename T, typename = void>
constexpr bool kIsUniquePointer = false;
template <typename T>
constexpr bool
    kIsUniquePointer<T, std::void_t<typename T::deleter_type, typename T::element_type>> =
        std::is_empty_v<typename T::deleter_type> && kIsStandard<typename T::deleter_type>;
template <typename T>
struct IsUniquePointer : std::bool_constant<kIsUniquePointer<T>> {};

template <typename T, typename = void>
constexpr bool kIsSharedPointer = false;
template <typename T>
constexpr bool kIsSharedPointer<T, std::void_t<typename T::weak_type>> = kIsStandard<T>;

struct Owning {
  static constexpr bool kBorrows = false;
};

template <typename... T>
constexpr const TypeInfo* const* kInfos = kTypeList<&Converter<Plain<T>>::kInfo...>;

constexpr TypeInfo array_info(DLDataType dtype, int rank, int flags) {
  return {TypeInfo::kArray, nullptr, nullptr, nullptr, dtype, rank, flags};
}

/// Retains the object of a checked value.
inline Value share(const ferrule_value& value) {
  ferrule_object_retain(value.as.object);
  return Value::adopt(value);
}

/// The borrowed items of a list or map.
struct Items {
  explicit Items(const ferrule_value& value)
      : first(ferrule_object_items(value.as.object, &size)) {}
  const ferrule_value* begin() const { return first; }
  const ferrule_value* end() const { return first + size; }

  std::size_t size = 0;
  const ferrule_value* first;
};

inline bool holds_instance(const ferrule_value& value) {
  if (value.tag < FERRULE_FIRST_OBJECT || ferrule_list_block(value.as.object, nullptr, nullptr)) {
    return false;
  }
  for (const ferrule_value& item : Items(value)) {
    if (holds_instance(item)) return true;
  }
  return ferrule_object_type(value.as.object) != 0;
}

/// Reads a checked value that is no call's argument. A call holds the guards of its arguments, but
/// the instances in this value need theirs while they are copied.
template <typename T>
T read_guarded(const Value& value) {
  Value guards;
  // Taking an instance takes its guard.
  if constexpr (std::is_class_v<T> && !Within<IsUniquePointer, T>::value &&
                Converter<T>::kInfo.kind != TypeInfo::kSimple &&
                Converter<T>::kInfo.kind != TypeInfo::kArray) {
    if (holds_instance(value.raw())) guards = call_runtime("ferrule.guard", {value.raw()});
  }
  return Converter<T>::from(value.raw());
}

/// Gathers the items of a list or map.
class Collector {
 public:
  explicit Collector(std::size_t capacity) : items_(new ferrule_value[capacity]) {}
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector() {
    for (std::size_t i = 0; i < size_; ++i) ferrule_value_release(items_ + i);
    delete[] items_;
  }

  void add(Value item) { items_[size_++] = item.release(); }
  const ferrule_value* data() const { return items_; }

  Value finish(std::int32_t tag, std::uint32_t extra = 0) const {
    const auto create =
        tag == FERRULE_MAP || tag == FERRULE_OPTIONS ? ferrule_map_create : ferrule_list_create;
    ferrule_value made = checked(create, items_, size_).release();
    made.tag = tag;
    made.extra = extra;
    return Value::adopt(made);
  }

 private:
  ferrule_value* items_;
  std::size_t size_ = 0;
};

/// Converts a part of `Whole`, moving from it if the whole is an rvalue.
template <typename Part, typename Whole, typename Source>
Value part_to(Source&& part) {
  if constexpr (std::is_lvalue_reference_v<Whole>) {
    return Converter<Plain<Part>>::to(part);
  } else {
    return Converter<Plain<Part>>::to(static_cast<std::remove_reference_t<Source>&&>(part));
  }
}

// ---- Scalars and text ----

template <>
struct Converter<void> : Owning {
  static constexpr TypeInfo kInfo{TypeInfo::kSimple, R"("none")"};
  static void from(const ferrule_value& /*value*/) {}
};

template <>
struct Converter<std::nullopt_t> : Converter<void> {
  static Value to(std::nullopt_t /*none*/) { return {}; }
};

template <>
struct Converter<Value> : Owning {
  static constexpr TypeInfo kInfo{TypeInfo::kSimple, R"("any")"};
  static Value from(const ferrule_value& value) { return Value::retain(value); }
  static Value to(Value value) { return value; }
};

template <typename T>
struct Converter<T, std::enable_if_t<kIsInteger<T> || std::is_same_v<T, bool>>> : Owning {
  static constexpr TypeInfo kInfo{TypeInfo::kNumber, nullptr, nullptr, nullptr, dtype_of<T>};
  static T from(const ferrule_value& value) { return static_cast<T>(value.as.integer); }
  static Value to(T number) {
    constexpr bool kWide = std::is_unsigned_v<T> && sizeof(T) == 8;
    constexpr int kTag = std::is_same_v<T, bool> ? FERRULE_BOOL
                         : kWide                 ? FERRULE_UINT
                                                 : FERRULE_INT;
    return Value::adopt(integer(static_cast<std::int64_t>(number), kTag));
  }
};

template <typename T>
struct Converter<T, std::enable_if_t<kIsFloat<T>>> : Owning {
  static constexpr TypeInfo kInfo{TypeInfo::kNumber, nullptr, nullptr, nullptr, dtype_of<T>};
  static T from(const ferrule_value& value) { return static_cast<T>(value.as.real); }
  static Value to(T number) {
    ferrule_value value{FERRULE_FLOAT, 0, {}};
    value.as.real = number;
    return Value::adopt(value);
  }
};

template <>
struct Converter<std::string_view> {
  static constexpr bool kBorrows = true;
  static constexpr TypeInfo kInfo{TypeInfo::kSimple, R"("string")"};
  static std::string_view from(const ferrule_value& value) { return contents(value); }
  static Value to(std::string_view text) {
    return checked(ferrule_string_create, text.data(), text.size());
  }
};

template <>
struct Converter<std::string> : Converter<std::string_view> {
  static constexpr bool kBorrows = false;
  static std::string from(const ferrule_value& value) { return std::string(contents(value)); }
};

/// Valid UTF-8 as the UTF-16 of a Windows path.
template <typename Wide>
Wide widen(std::string_view text) {
  using Unit = typename Wide::value_type;
  Wide wide;
  for (std::size_t i = 0; i < text.size();) {
    std::uint32_t code = static_cast<std::uint8_t>(text[i++]);
    int rest = (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0);
    if (rest > 0) code &= 0x3FU >> rest;
    for (; rest > 0; --rest) code = code << 6 | (static_cast<std::uint8_t>(text[i++]) & 0x3FU);
    if (code > 0xFFFF) {
      wide.push_back(static_cast<Unit>(0xD800 | (code - 0x10000) >> 10));
      code = 0xDC00 | (code & 0x3FF);
    }
    wide.push_back(static_cast<Unit>(code));
  }
  return wide;
}

/// std::filesystem::path, without its header. It travels as a string.
template <typename Path>
struct Converter<Path, std::void_t<decltype(Path::preferred_separator),
                                   decltype(std::declval<Path>().u8string())>>
    : Converter<std::string> {
  static constexpr TypeInfo kInfo{TypeInfo::kSimple, R"("string")", nullptr, nullptr, {}, -1,
                                  TypeInfo::kPath};
  static Path from(const ferrule_value& value) {
    const std::string text(contents(value));
    if constexpr (sizeof(typename Path::value_type) == 1) {
      return Path(c_text(text));
    } else {
      return Path(widen<typename Path::string_type>(c_text(text)));
    }
  }
  static Value to(const Path& path) {
    const auto text = path.u8string();
    return checked(ferrule_string_create, reinterpret_cast<const char*>(text.data()), text.size());
  }
};

template <>
struct Converter<Bytes> : Owning {
  static constexpr TypeInfo kInfo{TypeInfo::kSimple, R"("bytes")"};
  static Bytes from(const ferrule_value& value) { return Bytes(Value::retain(value)); }
  static Value to(Bytes bytes) { return std::move(bytes.value_); }
};

// ---- Arrays ----

template <typename T, int Rank>
struct Converter<View<T, Rank>> {
  static constexpr bool kBorrows = true;
  static constexpr TypeInfo kInfo = array_info(
      dtype_of<T>, Rank, TypeInfo::kView | (std::is_const_v<T> ? 0 : TypeInfo::kWritable));
  static View<T, Rank> from(const ferrule_value& value) {
    const bool lent = value.tag == FERRULE_ARRAY_VIEW;
    return View<T, Rank>(lent ? *value.as.tensor : *ferrule_array_tensor(value.as.object));
  }
  static Value to(const View<T, Rank>& /*view*/) {
    static_assert(kNever<T>, "Ferrule: a View owns no memory, so it cannot be a result; use Array");
    return {};
  }
};

template <>
struct Converter<NDArray> : Owning {
  static constexpr TypeInfo kInfo = array_info({}, -1, TypeInfo::kAnyDevice);
  static NDArray from(const ferrule_value& value) { return NDArray(share(value)); }
  static Value to(NDArray array) { return std::move(array.value_); }
};

template <typename T, int Rank>
struct Converter<Array<T, Rank>> : Converter<NDArray> {
  static constexpr TypeInfo kInfo =
      array_info(dtype_of<T>, Rank, std::is_const_v<T> ? 0 : TypeInfo::kWritable);
  static Array<T, Rank> from(const ferrule_value& value) {
    return Array<T, Rank>(NDArray(share(value)));
  }
  static Value to(NDArray array) {
    const bool restricts = std::is_const_v<T> && array.handle() && !array.is_read_only();
    return Converter<NDArray>::to(restricts ? array.read_only() : std::move(array));
  }
};

template <int Rank>
struct Converter<StringArray<Rank>> : Converter<NDArray> {
  static constexpr TypeInfo kInfo = array_info(string_dtype, Rank, 0);
  static StringArray<Rank> from(const ferrule_value& value) {
    return StringArray<Rank>(share(value));
  }
};

/// Shares a view's memory as an array that must not outlive it.
template <typename T, int Rank>
NDArray borrow_array(const View<T, Rank>& view) {
  std::int64_t shape[Rank + 1];
  std::int64_t strides[Rank + 1];
  for (int axis = 0; axis < Rank; ++axis) {
    shape[axis] = view.shape(axis);
    strides[axis] = view.stride(axis);
  }
  void* data = const_cast<std::remove_const_t<T>*>(view.data());
  const DLTensor tensor{data, {kDLCPU, 0}, Rank, dtype_of<T>, shape, strides, 0};
  return NDArray(
      checked(ferrule_array_wrap, &tensor, FERRULE_ARRAY_BORROWED, nullptr, nullptr, nullptr));
}

// ---- Containers ----

template <typename T>
struct Converter<std::optional<T>> {
  static constexpr bool kBorrows = Converter<T>::kBorrows;
  static constexpr TypeInfo kInfo{TypeInfo::kOptional, nullptr, kInfos<T>};
  static std::optional<T> from(const ferrule_value& value) {
    if (value.tag == FERRULE_NONE) return std::nullopt;
    return std::optional<T>(std::in_place, Converter<T>::from(value));
  }
  template <typename Source>
  static Value to(Source&& optional) {
    return optional ? part_to<T, Source>(*optional) : Value();
  }
};

/// The numbers of a checked list if they lie in one block, as its own or in a caller's array.
inline const void* block_of(const ferrule_value& list, std::size_t& count) {
  if (list.tag != FERRULE_ARRAY_VIEW) return ferrule_list_block(list.as.object, nullptr, &count);
  count = static_cast<std::size_t>(list.as.tensor->shape[0]);
  return count ? list.as.tensor->data : &list;
}

/// What all the containers that travel as lists share.
template <typename List, int Flags = 0, typename T = typename List::value_type>
struct ListConverter {
  static constexpr bool kBorrows = Converter<T>::kBorrows;
  static constexpr bool kPacks = kIsInteger<T> || kIsFloat<T>;
  static constexpr TypeInfo kInfo{TypeInfo::kList, nullptr, kInfos<T>, nullptr, {}, -1, Flags};

  template <typename Source>
  static Value to(Source&& list) {
    constexpr int kTag = Flags ? FERRULE_SET : FERRULE_LIST;
    if constexpr (kPacks) {
      ferrule_value made = checked(ferrule_list_pack, dtype_of<T>, nullptr, list.size()).release();
      T* next = static_cast<T*>(ferrule_list_block(made.as.object, nullptr, nullptr));
      for (const T number : list) *next++ = number;
      made.tag = kTag;
      return Value::adopt(made);
    } else {
      Collector items(list.size());
      for (auto&& item : list) items.add(part_to<T, Source>(item));
      return items.finish(kTag);
    }
  }

  static List from(const ferrule_value& value) {
    if constexpr (kPacks) {
      std::size_t count = 0;
      if (const T* block = static_cast<const T*>(block_of(value, count))) {
        return List(block, block + count);
      }
    }
    const Items items(value);
    List list;
    if constexpr (std::is_same_v<List, std::vector<T, typename List::allocator_type>>) {
      list.reserve(items.size);
      for (const ferrule_value& item : items) list.push_back(Converter<T>::from(item));
    } else {
      for (const ferrule_value& item : items) list.insert(list.end(), Converter<T>::from(item));
    }
    return list;
  }
};

template <typename T, typename Allocator>
struct Converter<std::vector<T, Allocator>> : ListConverter<std::vector<T, Allocator>> {};

/// std::map, and std::unordered_map without its header.
template <typename Map>
struct Converter<
    Map, std::enable_if_t<kIsStandard<Map>, std::void_t<decltype(std::declval<Map&>().at(
                                                std::declval<typename Map::key_type>()))>>> {
  using Key = typename Map::key_type;
  using Mapped = typename Map::mapped_type;
  static constexpr bool kBorrows = Converter<Key>::kBorrows || Converter<Mapped>::kBorrows;
  static constexpr TypeInfo kInfo{TypeInfo::kMap, nullptr, kInfos<Key, Mapped>};
  static Map from(const ferrule_value& value) {
    const Items items(value);
    Map map;
    for (const ferrule_value* pair = items.begin(); pair != items.end(); pair += 2) {
      if (!map.emplace(Converter<Key>::from(pair[0]), Converter<Mapped>::from(pair[1])).second) {
        raise(FERRULE_KIND_VALUE, {"a map has two keys that are equal in C++"});
      }
    }
    return map;
  }
  template <typename Source>
  static Value to(Source&& map) {
    Collector items(2 * map.size());
    for (auto&& pair : map) {
      items.add(Converter<Key>::to(pair.first));
      items.add(part_to<Mapped, Source>(pair.second));
    }
    return items.finish(FERRULE_MAP);
  }
};

template <typename Tuple, typename Indices, typename... T>
struct TupleConverter;

template <typename Tuple, std::size_t... I, typename... T>
struct TupleConverter<Tuple, std::index_sequence<I...>, T...> {
  static constexpr bool kBorrows = (Converter<Plain<T>>::kBorrows || ...);
  static constexpr TypeInfo kInfo{TypeInfo::kTuple, nullptr, kInfos<T...>};
  static Tuple from(const ferrule_value& value) {
    [[maybe_unused]] const Items items(value);
    return Tuple(Converter<Plain<T>>::from(items.first[I])...);
  }
  template <typename Source>
  static Value to([[maybe_unused]] Source&& tuple) {
    Collector items(sizeof...(T));
    (items.add(part_to<T, Source>(std::get<I>(tuple))), ...);
    return items.finish(FERRULE_TUPLE);
  }
};

template <typename... T>
struct Converter<std::tuple<T...>>
    : TupleConverter<std::tuple<T...>, std::index_sequence_for<T...>, T...> {};

template <typename A, typename B>
struct Converter<std::pair<A, B>>
    : TupleConverter<std::pair<A, B>, std::index_sequence<0, 1>, A, B> {};

}  // namespace ferrule::detail

namespace ferrule {

inline Value Value::operator[](std::string_view key) const {
  if (tag() != FERRULE_MAP && tag() != FERRULE_OPTIONS) {
    detail::raise(FERRULE_KIND_TYPE, {"only a map has items by name"});
  }
  const detail::Items items(raw_);
  for (const ferrule_value* pair = items.begin(); pair != items.end(); pair += 2) {
    if (pair->tag == FERRULE_STRING && detail::contents(*pair) == key) return retain(pair[1]);
  }
  std::string keys;
  for (const ferrule_value* pair = items.begin(); pair != items.end(); pair += 2) {
    if (pair->tag != FERRULE_STRING) continue;
    keys.append(keys.empty() ? "; there are: " : ", ").append(detail::contents(*pair));
  }
  detail::raise(FERRULE_KIND_LOOKUP, {"there is no item '", key, "'", keys});
}

inline Value Value::operator[](std::size_t index) const {
  if (tag() != FERRULE_LIST && tag() != FERRULE_TUPLE && tag() != FERRULE_RECORD) {
    detail::raise(FERRULE_KIND_TYPE, {"only a list, tuple or record has items by position"});
  }
  const detail::Items items(raw_);
  if (index >= items.size) detail::raise(FERRULE_KIND_INDEX, {"no such item"});
  return retain(items.first[index]);
}

template <typename T>
T Value::as() const {
  using Converter = detail::Converter<T>;
  static_assert(!Converter::kBorrows, "Ferrule: as<T>() needs a type that owns its contents");
  if constexpr (std::is_arithmetic_v<T>) {
    // A number that converts back to itself would pass the runtime's check unchanged.
    if (raw_.tag == Converter::to(T()).tag()) {
      const T number = Converter::from(raw_);
      if (Converter::to(number).raw().as.integer == raw_.as.integer) return number;
    }
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (raw_.tag == FERRULE_STRING) return Converter::from(raw_);
  }
  return detail::read_guarded<T>(detail::cast(*this, Converter::kInfo));
}

}  // namespace ferrule
