// Conversions of the enums, records and classes that a module registers. Nothing here is public.
#pragma once

#include "standard.hpp"
#include "stop.hpp"

namespace ferrule::detail {

template <typename T>
constexpr TypeInfo named_info(int flags = 0) {
  return {TypeInfo::kNamed, nullptr, nullptr, &registration<T>, {}, -1, flags};
}

/// Whether a signature could show a field's value. It cannot show an instance or a function.
FERRULE_COLD_ inline bool is_literal(const Field& field, const void* record) {
  try {
    Json().literal(field.get(record).raw());
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Before the module exists, as in a default, a type has no id and its values have no label.
/// Options then leave out what a signature cannot show, which so keeps the value that it has in new
/// ones.
inline Value record_to(const Registration& type, const void* record) {
  std::size_t count = 0;
  for (const Field* field = type.fields; field; field = field->next) ++count;
  Collector items(2 * count);
  for (const Field* field = type.fields; field; field = field->next) {
    if (type.destroy_options) {
      if (!type.id && !is_literal(*field, record)) continue;
      items.add(Converter<std::string>::to(field->name));
    }
    items.add(field->get(record));
  }
  if (type.destroy_options) return items.finish(type.id ? FERRULE_OPTIONS : FERRULE_MAP, type.id);
  return items.finish(type.id ? FERRULE_RECORD : FERRULE_LIST, type.id);
}

inline ferrule_type class_id(const Registration& type) {
  if (!type.id) {
    raise(FERRULE_KIND_RUNTIME, {"the C++ type ", spelled_name(type.spelling()),
                                 " is used as a value before it is registered"});
  }
  return type.id;
}

/// A class that is abstract, or cannot be destroyed from outside, is no record.
template <typename T>
void destroy_record([[maybe_unused]] void* record) {
  if constexpr (std::is_default_constructible_v<T>) destroy<T>(record);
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
    const Items items(value);
    const ferrule_value* item = items.begin();
    for (const Field* field = type.fields; field && item != items.end(); field = field->next) {
      // Options come in order, each after its name, but one that has no default may be absent.
      if (type.destroy_options && contents(*item) != field->name) continue;
      if (type.destroy_options) ++item;
      field->set(object_, *item++);
    }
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

template <typename T>
T* not_null(T* object) {
  if (!object) {
    raise(FERRULE_KIND_VALUE, {"a null pointer is no instance; mark the result fr::nullable()"});
  }
  return object;
}

/// The shared pointers of one class, as the runtime works them. All shares are of one type.
template <typename Pointer>
struct Sharing;

template <template <typename> class Pointer, typename T>
struct Sharing<Pointer<T>> {
  using Share = Pointer<const void>;

  static void* create(void* data, void* context, ferrule_deleter end) noexcept;
  static std::int32_t is_sole(void* share, std::int32_t release) noexcept {
    Share& pointer = *static_cast<Share*>(share);
    if (!release || pointer.use_count() > 1) return pointer.use_count() <= 1;
    const typename Share::weak_type weak = pointer;
    pointer.reset();
    pointer = weak.lock();
    return !pointer;
  }
  static constexpr ferrule_sharing kTable{sizeof(ferrule_sharing), create, is_sole, destroy<Share>};

  /// A box with a share in an instance's object.
  static Value share(const ferrule_value& instance, const T* object, std::uint32_t flags = 0) {
    return checked(ferrule_instance_share, instance.as.object, const_cast<T*>(object), flags,
                   &kTable);
  }
};

/// Of a class with std::enable_shared_from_this, the Sharing; else void.
template <typename T, typename = void>
struct SelfSharing {
  using Type = void;
};
template <typename T>
struct SelfSharing<T, std::void_t<decltype(std::declval<T&>().weak_from_this().lock())>> {
  template <template <typename> class Pointer, typename Base>
  static Sharing<Pointer<T>> of(const Pointer<Base>&);
  using Type = decltype(of(std::declval<T&>().weak_from_this().lock()));
};

template <typename T>
constexpr bool kSharesItself = !std::is_void_v<typename SelfSharing<T>::Type>;

template <template <typename> class Pointer, typename T>
void* Sharing<Pointer<T>>::create(void* data, void* context, ferrule_deleter end) noexcept {
  try {
    T* object = static_cast<T*>(data);
    if constexpr (kSharesItself<T>) {
      // shared_from_this() knows one group of shares only.
      if (Share existing = object->weak_from_this().lock()) {
        end(context);
        return new Share(std::move(existing));
      }
    }
    Pointer<T> first(object, [context, end](T* /*object*/) { end(context); });
    return new Share(std::move(first));
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

/// What makes an object's shared_from_this() work, for as long as the result lives.
template <typename T>
auto enable_sharing([[maybe_unused]] const ferrule_value& instance, [[maybe_unused]] T* object) {
  if constexpr (kSharesItself<T>) {
    if (instance.tag != FERRULE_INSTANCE) return Value();
    return SelfSharing<T>::Type::share(instance, object, FERRULE_SHARE_IF_SOLE);
  } else {
    return false;
  }
}

/// Hands an object on the heap to a new instance. Only a `new` one is sure to be just a T.
template <typename T>
Value adopt_instance(T* object, bool is_new) {
  if constexpr (std::is_base_of_v<NDArray, T>) {
    return checked(ferrule_array_extend, not_null(object)->handle(), registration<T>.id, object,
                   destroy<T>);
  } else {
    Value instance = checked(is_new ? ferrule_instance_create : ferrule_instance_adopt,
                             registration<T>.id, not_null(object), destroy<T>);
    enable_sharing(instance.raw(), object);
    return instance;
  }
}

/// An instance that only refers to an object. A record is copied.
template <typename T>
Value refer(T* object) {
  static_assert(!std::is_base_of_v<NDArray, T>, "Ferrule: an array class travels by value");
  const Registration& type = registration<std::remove_const_t<T>>;
  if (type.create) return record_to(type, not_null(object));
  return checked(ferrule_instance_refer, class_id(type),
                 const_cast<std::remove_const_t<T>*>(not_null(object)),
                 std::is_const_v<T> ? FERRULE_INSTANCE_READ_ONLY : 0);
}

/// Whether a class is a record is known only once the module's body has run.
template <typename T>
struct ClassConverter : Owning {
  static constexpr TypeInfo kInfo = named_info<T>();
  static constexpr TypeInfo kConstInfo = named_info<T>(TypeInfo::kReference);
  static constexpr TypeInfo kMutableInfo =
      named_info<T>(TypeInfo::kReference | TypeInfo::kWritable);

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
    return adopt_instance(new T(std::forward<Source>(object)), true);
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
  static_assert(
      kNever<T>,
      "Ferrule: this C++ type cannot be a parameter or a result; specialise fr::Convert for it");
  static constexpr TypeInfo kInfo{TypeInfo::kSimple};
  static T from(const ferrule_value& value);
  template <typename Source>
  static Value to(Source&& source);
};

template <typename T>
constexpr bool kIsUserClass = std::is_class_v<T> && !kIsStandard<T> &&
                              !std::is_same_v<T, Float16> && !std::is_same_v<T, BFloat16>;

template <typename T, typename>
struct Converter
    : std::conditional_t<kHasConvert<T>, CustomConverter<T>,
                         std::conditional_t<std::is_enum_v<T>, EnumConverter<T>,
                                            std::conditional_t<kIsUserClass<T>, ClassConverter<T>,
                                                               Unsupported<T>>>> {};

/// A new object of a registered class, or of its trampoline: what a constructor makes.
template <typename T, typename Made = T>
struct Created {
  Made* object;
};

template <typename T, typename Made>
struct Converter<Created<T, Made>> : Owning {
  static constexpr TypeInfo kInfo = named_info<T>();
  static Value to(Created<T, Made> created) {
    if constexpr (std::is_same_v<T, Made>) {
      return adopt_instance(created.object, true);
    } else {
      const auto destroy = [](void* data) { delete static_cast<Made*>(static_cast<T*>(data)); };
      return checked(ferrule_instance_create, registration<T>.id, static_cast<T*>(created.object),
                     +destroy);
    }
  }
};

template <typename T>
constexpr bool kIsRegisteredClass = std::is_base_of_v<ClassConverter<T>, Converter<T>>;

/// Whether a parameter of type T& could be changed without the change being lost.
template <typename T>
constexpr bool is_shared_with_caller() {
  constexpr TypeInfo kInfo = Converter<T>::kInfo;
  return kInfo.kind == TypeInfo::kStream || kInfo.kind == TypeInfo::kStopToken ||
         (kInfo.flags & TypeInfo::kConverted && kInfo.flags & TypeInfo::kWritable);
}

/// A converted argument, and what it refers to.
template <typename T, bool = Converter<T>::kBorrows && Within<HasTemporaries, T>::value>
struct Argument {
  explicit Argument(const ferrule_value& value) : converted(Converter<T>::from(value)) {}
  T converted;
};
template <typename T>
struct Argument<T, true> {
  explicit Argument(const ferrule_value& value)
      : converted((Temporaries::Scope(temporaries), Converter<T>::from(value))) {}
  Temporaries temporaries;
  T converted;
};

/// How a parameter declared as P gets its argument.
template <typename P, typename T = Plain<P>,
          bool ByReference = std::is_lvalue_reference_v<P> && kIsRegisteredClass<T>>
struct Parameter : Argument<T> {
  static_assert(
      !std::is_same_v<P, T&> || is_shared_with_caller<T>(),
      "Ferrule: a change to this parameter would be lost; take it by value or by const reference");
  static constexpr const TypeInfo* kInfo = &Converter<T>::kInfo;

  using Argument<T>::Argument;
  std::conditional_t<std::is_same_v<P, T&>, T&, T&&> get() {
    return static_cast<std::conditional_t<std::is_same_v<P, T&>, T&, T&&>>(this->converted);
  }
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
      std::is_same_v<P, T&> ? &Converter<T>::kMutableInfo : &Converter<T>::kConstInfo;

  explicit Parameter(const ferrule_value& value)
      : lent(registration<T>, value, destroy_record<T>),
        sharing(enable_sharing(value, static_cast<T*>(lent.get()))) {}
  P get() { return *static_cast<T*>(lent.get()); }

  Lent lent;
  decltype(enable_sharing({}, std::declval<T*>())) sharing;
};

}  // namespace ferrule::detail
