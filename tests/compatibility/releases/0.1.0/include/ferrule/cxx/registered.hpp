// Conversions of the enums, records and classes that a module registers. Nothing here is public.
#pragma once

#include "convert.hpp"

namespace ferrule::detail {

template <typename T>
constexpr TypeInfo named_info(std::uint8_t flags = 0) {
  return {TypeInfo::kNamed, nullptr, nullptr, &registration<T>, {}, -1, flags};
}

/// Before the module exists, as in a default, a type has no id and its values have no label.
inline Value record_to(const Registration& type, const void* record) {
  std::size_t count = 0;
  for (const Field* field = type.fields; field; field = field->next) ++count;
  Collector items(count);
  for (const Field* field = type.fields; field; field = field->next) items.add(field->get(record));
  return items.finish(type.id ? FERRULE_RECORD : FERRULE_LIST, type.id);
}

inline ferrule_type class_id(const Registration& type) {
  if (!type.id) {
    raise(FERRULE_KIND_RUNTIME, {"the C++ type ", spelled_name(type.spelling()),
                                 " is used as a value before it is registered"});
  }
  return type.id;
}

/// The C++ object behind a checked value: an instance's own, or a record's temporary.
class Lent {
 public:
  Lent(const Registration& type, const ferrule_value& value, ferrule_deleter destroy) : Lent() {
    if (!type.create) {
      object_ = ferrule_instance_data(value.as.object, type.id);
      return;
    }
    object_ = type.create();
    destroy_ = destroy;
    const ferrule_value* item = Items(value).first;
    for (const Field* field = type.fields; field; field = field->next) field->set(object_, *item++);
  }
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;
  ~Lent() {
    if (destroy_) destroy_(object_);
  }

  void* get() const { return object_; }
  bool is_temporary() const { return destroy_ != nullptr; }

 private:
  // Delegating to this lets the destructor run if a field's conversion throws.
  Lent() = default;

  void* object_ = nullptr;
  ferrule_deleter destroy_ = nullptr;
};

/// Hands an object on the heap to a new instance.
template <typename T>
Value adopt_instance(T* object) {
  if (!object) raise(FERRULE_KIND_VALUE, {"a null pointer is no instance; use std::optional"});
  if constexpr (std::is_base_of_v<NDArray, T>) {
    return checked(ferrule_array_extend, object->handle(), registration<T>.id, object, destroy<T>);
  } else {
    return checked(ferrule_instance_create, registration<T>.id, object, destroy<T>);
  }
}

/// Whether a class is a record is known only once the module's body has run.
template <typename T>
struct ClassConverter : Owning {
  static constexpr TypeInfo kInfo = named_info<T>();
  static constexpr TypeInfo kMutableInfo = named_info<T>(TypeInfo::kWritable);

  static T from(const ferrule_value& value) {
    static_assert(std::is_copy_constructible_v<T>,
                  "Ferrule: this class cannot be copied, so take it by reference");
    const Lent lent(registration<T>, value, destroy<T>);
    T& object = *static_cast<T*>(lent.get());
    if (lent.is_temporary()) return std::move(object);
    return object;
  }

  template <typename Source>
  static Value to(Source&& object) {
    if (registration<T>.create) return record_to(registration<T>, &object);
    class_id(registration<T>);
    return adopt_instance(new T(std::forward<Source>(object)));
  }
};

template <typename T>
struct EnumConverter : Owning {
  static constexpr TypeInfo kInfo = named_info<T>();
  static T from(const ferrule_value& value) { return static_cast<T>(value.as.integer); }
  static Value to(T value) {
    const ferrule_type id = registration<T>.id;
    return Value::adopt(
        integer(static_cast<std::int64_t>(value), id ? FERRULE_ENUM : FERRULE_INT, id));
  }
};

/// Has all that a converter has, so that the assertion is the only error.
template <typename T>
struct Unsupported : Owning {
  static_assert(kNever<T>, "Ferrule: this C++ type cannot be a parameter or a result");
  static constexpr TypeInfo kInfo{TypeInfo::kSimple};
  static T from(const ferrule_value& value);
  template <typename Source>
  static Value to(Source&& source);
};

template <typename T>
constexpr bool kIsUserClass =
    std::is_class_v<T> && spelled_name(spelling<T>()).substr(0, 5) != "std::" &&
    !std::is_same_v<T, Float16> && !std::is_same_v<T, BFloat16>;

template <typename T, typename>
struct Converter
    : std::conditional_t<std::is_enum_v<T>, EnumConverter<T>,
                         std::conditional_t<kIsUserClass<T>, ClassConverter<T>, Unsupported<T>>> {};

/// A new object of a registered class: what a constructor makes.
template <typename T>
struct Created {
  T* object;
};

template <typename T>
struct Converter<Created<T>> : Owning {
  static constexpr TypeInfo kInfo = named_info<T>();
  static Value to(Created<T> created) { return adopt_instance(created.object); }
};

/// std::unique_ptr as a result, without its header.
template <typename Pointer>
struct Converter<Pointer, std::enable_if_t<std::is_empty_v<typename Pointer::deleter_type> &&
                                           kIsUserClass<typename Pointer::element_type> &&
                                           !kIsUserClass<typename Pointer::deleter_type>>>
    : Owning {
  using T = typename Pointer::element_type;
  static constexpr TypeInfo kInfo = named_info<T>();
  template <typename V>
  static Pointer from(const V& /*value*/) {
    static_assert(kNever<V>, "Ferrule: the caller keeps its object, so take it by reference");
    return nullptr;
  }
  static Value to(Pointer pointer) {
    if (pointer && registration<T>.create) return record_to(registration<T>, pointer.get());
    class_id(registration<T>);
    return adopt_instance(pointer.release());
  }
};

template <typename T>
constexpr bool kIsRegisteredClass = std::is_base_of_v<ClassConverter<T>, Converter<T>>;

/// How a parameter declared as P gets its argument.
template <typename P, typename T = Plain<P>,
          bool ByReference = std::is_lvalue_reference_v<P> && kIsRegisteredClass<T>>
struct Parameter {
  static_assert(
      !std::is_same_v<P, T&>,
      "Ferrule: a change to this parameter would be lost; take it by value or by const reference");
  static constexpr const TypeInfo* kInfo = &Converter<T>::kInfo;

  explicit Parameter(const ferrule_value& value) : converted(Converter<T>::from(value)) {}
  std::conditional_t<std::is_same_v<P, T&>, T&, T&&> get() {
    return static_cast<std::conditional_t<std::is_same_v<P, T&>, T&, T&&>>(converted);
  }

  T converted;
};

/// A View that is no item of a container always arrives as a view.
template <typename P, typename T, int Rank>
struct Parameter<P, View<T, Rank>, false> {
  static constexpr const TypeInfo* kInfo = &Converter<View<T, Rank>>::kInfo;

  explicit Parameter(const ferrule_value& value) : view(*value.as.tensor) {}
  P get() { return static_cast<P>(view); }

  View<T, Rank> view;
};

template <typename P, typename T>
struct Parameter<P, T, true> {
  static constexpr const TypeInfo* kInfo =
      std::is_same_v<P, T&> ? &Converter<T>::kMutableInfo : &Converter<T>::kInfo;

  explicit Parameter(const ferrule_value& value) : lent(registration<T>, value, destroy<T>) {}
  P get() { return *static_cast<T*>(lent.get()); }

  Lent lent;
};

}  // namespace ferrule::detail
