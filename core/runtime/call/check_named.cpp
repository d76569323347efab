// The part of the check that is about declared types.
#include "call/check.h"
#include "value/describe.h"

namespace ferrule::runtime {
namespace {

/// The type of an enum, record or options that say they are of type `id`, if that is `type` or has
/// its key. Another build of a module may number or order the members otherwise, so they cross by
/// name.
const Declared* namesake(ferrule_type id, const Declared& type) {
  if (id == type.id) return &type;
  const Declared* other = find_declared(id);
  return other && other->key == type.key && other->form == type.form ? other : nullptr;
}

std::string list_members(const Declared& type) {
  std::string names;
  for (const Member& member : type.members) {
    append(names, {names.empty() ? "" : ", ", member.name});
    if (type.form == Named::kEnum) append(names, {" = ", member.value});
  }
  return names;
}

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace

ferrule_value Checker::foreign_record(const ferrule_value& value, const Declared& type,
                                      const Place& place) {
  const Declared* from = namesake(value.extra, type);
  if (!from) mismatch(value, type.key, place);
  const Items& given = *as<Items>(value);
  std::vector<ferrule_value> fields;
  for (const Member& wanted : type.members) {
    const Member* field = from->find_name(wanted.name);
    if (!field || given.size != from->members.size() || given.size != type.members.size()) {
      mismatch(value, type.key + " as this module was built with it", place);
    }
    fields.push_back(given[field - from->members.data()]);
  }
  return keep(make_items(FERRULE_LIST, fields.data(), fields.size()));
}

const Member& Checker::member(const ferrule_value& value, const Declared& type,
                              const Place& place) const {
  const Member* found = nullptr;
  ferrule_value shown = value;
  if (const Declared* from = value.tag == FERRULE_ENUM ? namesake(value.extra, type) : nullptr) {
    const Member* given = from->find_value(value.as.integer);
    found = given && from != &type ? type.find_name(given->name) : given;
    shown = given ? view_value(given->name) : integer_value(value.as.integer);
  } else if (is_exact() || !(is_string(value) || is_integer(value))) {
    mismatch(value, type.key, place);
  } else if (is_string(value)) {
    found = type.find_name(contents(value));
  } else if (value.tag == FERRULE_INT || value.as.integer >= 0) {
    found = type.find_value(value.as.integer);
  }
  if (found) return *found;
  mismatch(shown, cat({"a value of ", type.key, " (", list_members(type), ")"}), place,
           FERRULE_KIND_VALUE);
}

ferrule_value Checker::flags(const ferrule_value& value, const Type& type,
                             const Place& place) const {
  const Declared& declared = *type.declared;
  const Declared* from = value.tag == FERRULE_ENUM ? namesake(value.extra, declared) : nullptr;
  int64_t bits = 0;
  if (from || (is_integer(value) && !is_exact())) {
    if (!from) from = &declared;
    int64_t rest = value.as.integer;
    for (const Member* flag : from->split_flags(rest)) {
      bits |= member(integer_value(flag->value, FERRULE_ENUM, from->id), declared, place).value;
    }
    if (rest != 0) {
      const int bit = __builtin_ctzll(rest);
      fail(FERRULE_KIND_VALUE,
           {where(place), "bit ", bit, " (", uint64_t{1} << bit, ") of ", value.as.integer,
            " is no flag of ", declared.key, " (", list_members(declared), ")"});
    }
  } else if (const Items* items = is_exact() ? nullptr : as_sequence(value)) {
    for (const ferrule_value& item : *items) bits |= flags(item, type, place).as.integer;
  } else if (is_string(value) && !is_exact()) {
    for (std::string_view rest = contents(value); !rest.empty();) {
      const size_t end = std::min(rest.find('|'), rest.size());
      bits |= member(view_value(trim(rest.substr(0, end))), declared, place).value;
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
  } else {
    mismatch(value, declared.key, place);
  }
  return integer_value(bits, FERRULE_ENUM, declared.id);
}

ferrule_value Checker::options(const ferrule_value& value, const Type& type, const Place& place) {
  const Declared& declared = *type.declared;
  const bool fits = value.tag == FERRULE_OPTIONS ? namesake(value.extra, declared) != nullptr
                                                 : value.tag == FERRULE_MAP && !is_exact();
  if (!fits) mismatch(value, declared.key, place);
  int depth = 0;
  for (const Place* outer = &place; outer; outer = outer->parent) ++depth;
  if (depth > FERRULE_MAX_NESTING) {
    fail(FERRULE_KIND_VALUE, {"the defaults of ", declared.key, " contain themselves"});
  }
  std::vector<const ferrule_value*> given(declared.members.size());
  const Items& pairs = *as<Items>(value);
  for (const ferrule_value* pair = pairs.begin(); pair != pairs.end(); pair += 2) {
    if (!is_string(*pair)) mismatch(*pair, "an option's name", place);
    const Member* field = declared.find_name(contents(*pair));
    if (!field) {
      fail(FERRULE_KIND_TYPE, {where(place), declared.key, " has no option '", contents(*pair),
                               "'; it has ", list_members(declared)});
    }
    if (std::exchange(given[field - declared.members.data()], pair + 1)) {
      fail(FERRULE_KIND_TYPE, {where(place), "the option '", field->name, "' is given twice"});
    }
  }
  std::vector<ferrule_value> fields;
  for (const Member& field : declared.members) {
    const ferrule_value* item = given[&field - declared.members.data()];
    if (!item && field.default_value && !is_default_) item = &**field.default_value;
    if (!item) continue;
    fields.push_back(view_value(field.name));
    fields.push_back(convert(*item, field.type, {&place, "option", field.name}, false));
  }
  return keep(
      make_items(FERRULE_MAP, fields.data(), fields.size()).relabel(FERRULE_OPTIONS, declared.id));
}

ferrule_value Checker::instance(const ferrule_value& value, const Type& type, const Place& place) {
  Payload* payload = is_object(value) ? value.as.object->payload() : nullptr;
  const Named* actual = payload ? payload->type : nullptr;
  if (!actual || !actual->is_a(*type.declared)) {
    const bool rebuilt = actual && actual->key == type.declared->key;
    mismatch(value, cat({type.declared->key, rebuilt ? " as this module was built with it" : ""}),
             place);
  }
  const Access access = type.is_mutable ? Access::kWrite : Access::kRead;
  if (claims_) claims_->add(*payload, type.pass == Pass::kUnique ? Access::kTake : access);
  return value;
}

}  // namespace ferrule::runtime
