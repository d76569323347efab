// Conversions of pointers and references to registered classes. Nothing here is public.
#pragma once

#include <typeinfo>

#include "registered.hpp"

namespace ferrule::detail {

template <typename T>
constexpr TypeInfo pointer_info(int flags) {
  return named_info<std::remove_const_t<T>>(flags | TypeInfo::kPointer |
                                            (std::is_const_v<T> ? 0 : TypeInfo::kWritable));
}

/// The object of a checked instance.
template <typename T>
T* data_of(const ferrule_value& value) {
  const Registration& type = registration<std::remove_const_t<T>>;
  if (value.tag == FERRULE_RECORD) {
    raise(FERRULE_KIND_TYPE, {"the record ", *type.key, " is a copy; take it by const reference"});
  }
  return static_cast<T*>(ferrule_instance_data(value.as.object, type.id));
}

template <typename T>
struct Converter<T*, std::enable_if_t<kIsUserClass<std::remove_const_t<T>>>> {
  static constexpr bool kBorrows = true;
  static constexpr TypeInfo kInfo = pointer_info<T>(TypeInfo::kReference);
  static T* from(const ferrule_value& value) {
    return value.tag == FERRULE_NONE ? nullptr : data_of<T>(value);
  }
  static Value to(T* object) { return refer(object); }
};

template <>
struct Converter<std::nullptr_t> : Converter<void> {
  static Value to(std::nullptr_t /*none*/) { return {}; }
};

/// Hands an object on the heap to an instance, or copies a record and deletes it.
template <typename T>
Value give(T* object) {
  using Class = std::remove_const_t<T>;
  struct Owner {
    ~Owner() { destroy<Class>(object); }
    Class* object;
  } owner{const_cast<Class*>(not_null(object))};
  if (registration<Class>.create) return record_to(registration<Class>, object);
  class_id(registration<Class>);
  return adopt_instance(std::exchange(owner.object, nullptr), false);
}

template <typename Pointer>
struct Converter<Pointer, std::enable_if_t<kIsUniquePointer<Pointer> &&
                                           kIsUserClass<typename Pointer::element_type>>> : Owning {
  using T = std::remove_const_t<typename Pointer::element_type>;
  static constexpr TypeInfo kInfo = pointer_info<T>(TypeInfo::kUnique);

  static Pointer from(const ferrule_value& value) {
    static_assert(!std::is_base_of_v<NDArray, T>, "Ferrule: an array class travels by value");
    if (value.tag == FERRULE_NONE) return nullptr;
    if constexpr (std::is_default_constructible_v<T> && std::is_move_constructible_v<T>) {
      const Registration& type = registration<T>;
      if (type.create)
        return Pointer(new T(std::move(*static_cast<T*>(Lent(type, value, destroy<T>).get()))));
    }
    if (!std::has_virtual_destructor_v<T> && is_derived(value)) {
      raise(FERRULE_KIND_TYPE,
            {*registration<T>.key,
             " has no virtual destructor, so a pointer to it cannot own a derived object"});
    }
    checked(ferrule_instance_take, value.as.object);
    return Pointer(data_of<T>(value));
  }
  static Value to(Pointer&& pointer) { return give(pointer.release()); }
  /// Where the pointer stays with its owner.
  static Value to(const Pointer& pointer) { return refer(pointer.get()); }

 private:
  static bool is_derived(const ferrule_value& value) {
    const ferrule_type id = ferrule_object_type(value.as.object);
    if (id == registration<T>.id) return false;
    // An external class has an id of its own in each module.
    const Value type = call_runtime("ferrule.type", {integer(id)});
    return contents(type[0]["key"].raw()) != *registration<T>.key;
  }
};

template <template <typename> class Pointer, typename T>
struct Converter<Pointer<T>, std::enable_if_t<kIsSharedPointer<Pointer<T>> &&
                                              kIsUserClass<std::remove_const_t<T>>>> : Owning {
  using Class = std::remove_const_t<T>;
  using Shares = Sharing<Pointer<Class>>;
  static_assert(!std::is_base_of_v<NDArray, T>, "Ferrule: an array class travels by value");
  static constexpr TypeInfo kInfo = pointer_info<T>(TypeInfo::kShared);

  static Pointer<T> from(const ferrule_value& value) {
    if (value.tag == FERRULE_NONE) return nullptr;
    if constexpr (std::is_default_constructible_v<Class> && std::is_move_constructible_v<Class>) {
      const Registration& type = registration<Class>;
      if (type.create) {
        return Pointer<T>(
            new Class(std::move(*static_cast<Class*>(Lent(type, value, destroy<Class>).get()))));
      }
    }
    T* object = data_of<T>(value);
    const Value box = Shares::share(value, object);
    return {*static_cast<typename Shares::Share*>(ferrule_instance_data(box.handle(), 0)), object};
  }
  static Value to(const Pointer<T>& pointer) {
    Class* object = const_cast<Class*>(not_null(pointer.get()));
    if (registration<Class>.create) return record_to(registration<Class>, object);
    const ferrule_type type = class_id(registration<Class>);
    return checked(ferrule_instance_receive, type, object,
                   std::is_const_v<T> ? FERRULE_INSTANCE_READ_ONLY : 0,
                   new typename Shares::Share(pointer), &Shares::kTable);
  }
};

/// Whether an object is of just the class T. Without run-time types, it has to be taken as such.
template <typename T, typename Static>
bool is_exactly([[maybe_unused]] const Static& object) {
#if defined(__cpp_rtti) || defined(_CPPRTTI)
  return typeid(object) == typeid(T);
#else
  return true;
#endif
}

/// What decides how a result or a callback's argument leaves C++.
enum Policy : unsigned {
  /// Something else owns what it refers to: a method's object, or a callback's caller.
  kHasOwner = 1,
  kOwned = 2,
  kStable = 4,
  kNullable = 8,
  /// A mutable reference to a record is copied, and not refused.
  kCopiesRecords = 16,
  /// A const reference to a polymorphic class is copied too.
  kCopies = 32,
};

/// The base of what fr::iterate gives.
struct Iteration {};

template <typename T>
constexpr bool kIsInstanceClass = kIsRegisteredClass<T> && !std::is_base_of_v<NDArray, T>;

/// How a value that is declared as R leaves C++.
template <typename R, unsigned Policy, typename T = Plain<R>>
struct Outgoing {
  static constexpr bool kIsLvalue = std::is_lvalue_reference_v<R>;
  static constexpr bool kIsMutable = kIsLvalue && !std::is_const_v<std::remove_reference_t<R>>;

  static constexpr bool is_reference() {
    if constexpr (kIsLvalue && kIsInstanceClass<T>) {
      return kIsMutable || !std::is_copy_constructible_v<T> || Policy & kStable ||
             (std::is_polymorphic_v<T> && Policy & kHasOwner && !(Policy & kCopies));
    }
    return false;
  }
  /// Whether its instances refer to objects that they do not own.
  static constexpr bool kRefers = is_reference() || std::is_base_of_v<Iteration, T> ||
                                  (Within<IsPointer, T>::value && !(Policy & kOwned)) ||
                                  (kIsLvalue && Within<IsUniquePointer, T>::value);

  static_assert(!kRefers || Policy & (kHasOwner | kStable),
                "Ferrule: nothing says who owns this result; mark it fr::owned() if the caller "
                "does, or fr::stable() if it lasts");
  static_assert(!(Policy & kOwned) || IsPointer<T>::value,
                "Ferrule: fr::owned() is for a result that is a raw pointer");
  static_assert(!(Policy & kNullable) || IsPointer<T>::value || kIsUniquePointer<T> ||
                    kIsSharedPointer<T> || std::is_same_v<T, const char*>,
                "Ferrule: fr::nullable() is for a result that is a pointer");

  static constexpr const TypeInfo* plain_info() {
    if constexpr (is_reference() && kIsMutable && !(Policy & kCopiesRecords)) {
      return &Converter<T>::kMutableInfo;
    } else if constexpr (kIsUniquePointer<T>) {
      return &Converter<typename Converter<T>::T>::kInfo;
    } else {
      return &Converter<T>::kInfo;
    }
  }
  static constexpr TypeInfo kOptionalInfo{TypeInfo::kOptional, nullptr, kTypeList<plain_info()>};
  static constexpr const TypeInfo* info() {
    if constexpr ((Policy & kNullable) != 0) {
      return &kOptionalInfo;
    } else {
      return plain_info();
    }
  }

  template <typename Source>
  static Value to(Source&& source) {
    if constexpr (Policy & kNullable && std::is_constructible_v<bool, T>) {
      if (!source) return {};
    }
    if constexpr (Policy & kOwned && IsPointer<T>::value) {
      return give(source);
    } else if constexpr (is_reference()) {
      return refer(__builtin_addressof(source));
    } else {
      if constexpr (kIsLvalue && kIsInstanceClass<T>) require_whole(source);
      return Converter<T>::to(std::forward<Source>(source));
    }
  }

 private:
  template <typename Class>
  static void require_whole([[maybe_unused]] const Class& object) {
    if constexpr (std::is_polymorphic_v<Class>) {
      if (is_exactly<Class>(object) || registration<Class>.create) return;
      raise(FERRULE_KIND_TYPE, {"a copy of this derived object as a ", *registration<Class>.key,
                                " would slice it; mark the result fr::stable()"});
    }
  }
};

/// The copies of the views inside one argument, if its type may have any.
template <typename T, bool = Converter<T>::kBorrows && Within<HasTemporaries, T>::value>
struct InnerViews {
  template <typename Make>
  static Value gather(const Make& make) {
    return make();
  }
  void finish() const {}
};

template <typename T>
struct InnerViews<T, true> {
  template <typename Make>
  Value gather(const Make& make) {
    struct Scope {
      ~Scope() { ViewCopy::gathered() = outer; }
      std::vector<ViewCopy>* outer;
    } const scope{std::exchange(ViewCopy::gathered(), &copies)};
    return make();
  }
  void finish() const {
    for (const ViewCopy& copy : copies) copy.finish();
  }

  std::vector<ViewCopy> copies;
};

/// One argument that C++ gives to a function of any language. What it refers to is only lent.
template <typename A, unsigned Policy, typename T = Plain<A>, typename = void>
class Loan {
 public:
  using Convert = Outgoing<A, Policy | kHasOwner>;
  static constexpr const TypeInfo* kInfo = Convert::info();

  explicit Loan(A&& argument)
      : value_(views_.gather([&] { return Convert::to(std::forward<A>(argument)); })) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if constexpr (Convert::kRefers) ferrule_instance_end(&value_.raw());
  }

  /// Field by field, as Value is copied.
  ferrule_value raw() const {
    return integer(value_.raw().as.integer, value_.tag(), value_.raw().extra);
  }
  void finish() const { views_.finish(); }

 private:
  InnerViews<T> views_;
  Value value_;
};

/// A View is copied in, and back if it is writable.
template <typename A, unsigned Policy, typename T, int Rank>
class Loan<A, Policy, View<T, Rank>> : public ViewCopy {
 public:
  static constexpr const TypeInfo* kInfo = &Converter<Array<T, Rank>>::kInfo;

  explicit Loan(const View<T, Rank>& view, Layout layout = Layout::any) : ViewCopy(view, layout) {}

  ferrule_value raw() const {
    ferrule_value value{FERRULE_ARRAY, 0, {}};
    value.as.object = array().handle();
    return value;
  }
};

template <typename T>
using ConvertedTo = Plain<decltype(Convert<T>::to(std::declval<const T&>()))>;

/// So is whatever converts to a View.
template <typename A, unsigned Policy, typename T>
class Loan<A, Policy, T, std::enable_if_t<kIsView<ConvertedTo<T>>>>
    : public Loan<ConvertedTo<T>, Policy> {
 public:
  explicit Loan(const T& argument)
      : Loan<ConvertedTo<T>, Policy>(Convert<T>::to(argument), kLayoutOf<Convert<T>>) {}
};

/// A StopToken is no argument, but the thread's token during the call.
template <typename A, unsigned Policy>
class Loan<A, Policy, StopToken> : public StopScope {
 public:
  static constexpr const TypeInfo* kInfo = &Converter<StopToken>::kInfo;

  using StopScope::StopScope;
  static ferrule_value raw() { return {}; }
  void finish() const {}
};

/// Calls a function, and gives what `read` makes of its result while the loans last.
template <typename Read, typename... Loans>
auto call_with(ferrule_object* function, const Read& read, const Loans&... loans) {
  ferrule_value args[sizeof...(Loans) + 1];
  std::size_t count = 0;
  ((args[count] = loans.raw(), count += !std::is_base_of_v<StopScope, Loans>), ...);
  args[count] = {};
  Value result = checked(ferrule_function_call, function, +args, count);
  (loans.finish(), ...);
  return read(std::move(result));
}

}  // namespace ferrule::detail
