// The part of the check where a value may have one of several forms.
#include "call/check.h"
#include "value/number.h"

namespace ferrule::runtime {
namespace {

/// Whether an alternative is not worth trying: a check that fails is slow.
bool is_hopeless(const ferrule_value& value, const Type& type, Effort effort) {
  if (value.tag == FERRULE_ARRAY) return false;
  if (type.kind == Kind::kScalar && type.dtype.code != kDLComplex) {
    // A later alternative may hold the number as it is.
    const bool rounds = effort == Effort::kExact && type.dtype.bits == 32 &&
                        value.tag == FERRULE_FLOAT && fit(value, type.dtype) == Fit::kYes &&
                        static_cast<float>(value.as.real) != value.as.real;
    return rounds || fit(value, type.dtype) == Fit::kWrongType;
  }
  if (type.kind == Kind::kString) return !is_string(value);
  if (type.kind == Kind::kNone) return value.tag != FERRULE_NONE;
  const bool container = type.kind == Kind::kList || type.kind == Kind::kMap;
  return container && !as<Items>(value);
}

}  // namespace

ferrule_value Checker::complex(const ferrule_value& value, const Type& type, const Place& place) {
  const Items* given = value.tag == FERRULE_COMPLEX ? as<Items>(value)
                       : is_exact()                 ? nullptr
                                                    : as_sequence(value);
  if (given ? given->size != 2 : is_exact() || !(is_integer(value) || value.tag == FERRULE_FLOAT)) {
    mismatch(value, type_text(type), place);
  }
  Type part;
  part.kind = Kind::kScalar;
  part.dtype = {kDLFloat, static_cast<uint8_t>(type.dtype.bits / 2), 1};
  const ferrule_value parts[] = {scalar(given ? (*given)[0] : value, part, place),
                                 scalar(given ? (*given)[1] : real_value(0), part, place)};
  return keep(make_items(FERRULE_COMPLEX, parts, 2));
}

ferrule_value Checker::variant(const ferrule_value& value, const Type& type, const Place& place) {
  const auto choose = [&](uint32_t position, const ferrule_value& item) {
    const ferrule_value chosen = convert(item, type.items[position], place, false);
    return keep(make_items(FERRULE_LIST, &chosen, 1).relabel(FERRULE_VARIANT, position));
  };
  if (value.tag == FERRULE_VARIANT) {
    if (value.extra < type.items.size()) return choose(value.extra, (*as<Items>(value))[0]);
    fail(FERRULE_KIND_TYPE, {where(place), type_text(type), " has no alternative ", value.extra});
  }
  const Effort most = effort_;
  const size_t bindings = bindings_.size();
  const size_t uses = claims_ ? claims_->count() : 0;
  // A failure inside an alternative says more than that there is none of the right kind.
  Ref<Error> closest;
  for (const Effort effort : {Effort::kExact, Effort::kConvert, Effort::kUnpack}) {
    for (uint32_t position = 0; effort <= most && position < type.items.size(); ++position) {
      if (is_hopeless(value, type.items[position], effort)) continue;
      try {
        effort_ = effort;
        const ferrule_value chosen = choose(position, value);
        effort_ = most;
        return chosen;
      } catch (const Failure& failure) {
        effort_ = most;
        bindings_.resize(bindings);
        if (claims_) claims_->truncate(uses);
        const Error& error = *failure.error;
        if (error.kind == FERRULE_KIND_MEMORY) throw;
        const bool is_plain = error.kind == FERRULE_KIND_TYPE &&
                              error.message.rfind(where(place) + "expected ", 0) == 0;
        if (!closest && !is_plain && effort == most) closest = failure.error;
      }
    }
  }
  if (closest) throw Failure(closest);
  mismatch(value, type_text(type), place);
}

}  // namespace ferrule::runtime
