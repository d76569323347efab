// The check of any value against any type, as docs/internals/signature.md specifies it.
#pragma once

#include "array/array.h"
#include "instance/claims.h"
#include "signature/signature.h"
#include "value/error.h"

namespace ferrule::runtime {

/// Where a value is, such as "argument 'peaks', item 2, field 'row'".
struct Place {
  std::string text() const;

  const Place* parent;
  const char* noun;
  std::string_view name = {};
  int64_t index = -1;
};

/// How far a check goes to make a value fit. Overloads and alternatives are tried at each in turn.
enum class Effort : uint8_t {
  /// It makes no conversion between kinds of value, such as integer to float.
  kExact,
  kConvert,
  /// It also takes an array apart, for a list, a scalar or a row of another array.
  kUnpack,
};

/// Checks the values of one call.
class Checker {
 public:
  /// `claims` collects the instances that it meets.
  explicit Checker(std::string_view function, Claims* claims = nullptr,
                   Effort effort = Effort::kUnpack)
      : function_(function), claims_(claims), effort_(effort) {}

  /// An argument as the callee gets it. It borrows from `value` and from this checker.
  ferrule_value lend(const ferrule_value& value, const Type& type, const Place& place) {
    return convert(value, type, place, true);
  }

  /// A value as it is delivered, with no views.
  Value own(const ferrule_value& value, const Type& type, const Place& place) {
    return Value::share(convert(value, type, place, false));
  }

  /// A default as a signature holds it: arrays stay lists, and options get no further fields.
  Value own_default(const ferrule_value& value, const Type& type, const Place& place) {
    is_default_ = true;
    return own(value, type, place);
  }

  /// Fails unless the array meets `spec` as it is.
  void require_array(Array& array, const ArraySpec& spec, const Place& place);

 private:
  struct Binding {
    std::string_view name;
    int64_t extent;
    Place argument;
  };

  ferrule_value convert(const ferrule_value& value, const Type& type, const Place& place, bool top);
  ferrule_value scalar(const ferrule_value& value, const Type& type, const Place& place);
  ferrule_value complex(const ferrule_value& value, const Type& type, const Place& place);
  ferrule_value variant(const ferrule_value& value, const Type& type, const Place& place);
  ferrule_value options(const ferrule_value& value, const Type& type, const Place& place);
  ferrule_value flags(const ferrule_value& value, const Type& type, const Place& place) const;
  /// A value that is an array, for a type that is none.
  ferrule_value unpack(const ferrule_value& value, const Type& type, const Place& place, bool top);
  ferrule_value blob(const ferrule_value& value, const Type& type, const Place& place, bool top);
  ferrule_value sequence(const ferrule_value& value, const Type& type, const Place& place);
  ferrule_value map(const ferrule_value& value, const Type& type, const Place& place);
  ferrule_value record(const ferrule_value& value, const Type& type, const Place& place);
  /// The member of an enum that a value stands for.
  const Member& member(const ferrule_value& value, const Declared& type, const Place& place) const;
  /// The fields of a record of another type id, in the order of `type`.
  ferrule_value foreign_record(const ferrule_value& value, const Declared& type,
                               const Place& place);
  ferrule_value instance(const ferrule_value& value, const Type& type, const Place& place);
  ferrule_value array(const ferrule_value& value, const Type& type, const Place& place, bool top);

  /// `value` as an array object, or null. It may borrow from `value` if `top`.
  Array* to_array(const ferrule_value& value, const ArraySpec& spec, bool top);
  /// The contents of a uint8 array of rank 1.
  std::optional<std::string_view> array_bytes(const ferrule_value& value, bool top);
  void check_extents(const Array& array, const ArraySpec& spec, const Place& place);

  bool is_exact() const { return effort_ == Effort::kExact; }

  /// `source` with each item converted, and made anew only if one of them changed.
  template <typename Convert>
  ferrule_value convert_items(const Items& source, int32_t tag, const Convert& convert_item);

  /// Runs `body`, and says where any failure happened.
  template <typename Body>
  auto at(const Place& place, const Body& body) const {
    try {
      return body();
    } catch (const Failure& failure) {
      fail_within({where(place)}, failure);
    }
  }

  [[gnu::noinline]] ferrule_value keep(Value value) {
    return *kept_.emplace_back(std::move(value));
  }
  std::string where(const Place& place) const;
  [[noreturn]] void mismatch(const ferrule_value& value, const std::string& expected,
                             const Place& place, const char* kind = FERRULE_KIND_TYPE) const;

  std::string_view function_;
  Claims* claims_;
  Effort effort_;
  bool is_default_ = false;
  std::vector<Value> kept_;
  std::vector<Binding> bindings_;
};

}  // namespace ferrule::runtime
