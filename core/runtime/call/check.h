// The check of any value against any type. docs/signature.md says what it accepts and delivers.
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

/// Checks the values of one call.
class Checker {
 public:
  /// `claims` collects the instances that it meets. An `exact` check makes no conversion between
  /// kinds of value, such as integer to float, so that overloads can be told apart.
  explicit Checker(std::string_view function, Claims* claims = nullptr, bool exact = false)
      : function_(function), claims_(claims), exact_(exact) {}

  /// An argument as the callee gets it. It borrows from `value` and from this checker.
  ferrule_value lend(const ferrule_value& value, const Type& type, const Place& place) {
    return convert(value, type, place, true);
  }

  /// A value as it is delivered, with no views.
  Value own(const ferrule_value& value, const Type& type, const Place& place) {
    return Value::share(convert(value, type, place, false));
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
  ferrule_value scalar(const ferrule_value& value, const Type& type, const Place& place) const;
  ferrule_value blob(const ferrule_value& value, const Type& type, const Place& place, bool top);
  ferrule_value sequence(const ferrule_value& value, const Type& type, const Place& place);
  ferrule_value map(const ferrule_value& value, const Type& type, const Place& place);
  ferrule_value record(const ferrule_value& value, const Type& type, const Place& place);
  /// The fields of a record of another type id, in the order of `type`.
  ferrule_value foreign_record(const ferrule_value& value, const Declared& type,
                               const Place& place);
  ferrule_value enumerator(const ferrule_value& value, const Type& type, const Place& place) const;
  ferrule_value instance(const ferrule_value& value, const Type& type, const Place& place);
  ferrule_value array(const ferrule_value& value, const Type& type, const Place& place, bool top);

  /// `value` as an array object, or null. It may borrow from `value` if `top`.
  Array* to_array(const ferrule_value& value, const ArraySpec& spec, bool top);
  /// The contents of a uint8 array of rank 1.
  std::optional<std::string_view> array_bytes(const ferrule_value& value, bool top);
  void check_extents(const Array& array, const ArraySpec& spec, const Place& place);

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

  ferrule_value keep(Value value) { return *kept_.emplace_back(std::move(value)); }
  std::string where(const Place& place) const;
  [[noreturn]] void mismatch(const ferrule_value& value, const std::string& expected,
                             const Place& place, const char* kind = FERRULE_KIND_TYPE) const;

  std::string_view function_;
  Claims* claims_;
  bool exact_;
  std::vector<Value> kept_;
  std::vector<Binding> bindings_;
};

}  // namespace ferrule::runtime
