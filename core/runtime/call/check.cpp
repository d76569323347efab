#include "call/check.h"

#include <algorithm>

#include "call/function.h"
#include "call/stream.h"
#include "value/describe.h"
#include "value/number.h"

namespace ferrule::runtime {
namespace {

bool identical(const ferrule_value& a, const ferrule_value& b) {
  return a.tag == b.tag && a.extra == b.extra && a.as.integer == b.as.integer;
}

/// The commonest items of long lists and maps, which are well formed already.
bool passes_as_it_is(const ferrule_value& item, const Type& type) {
  if (type.kind != Kind::kScalar) return type.kind == Kind::kString && item.tag == FERRULE_STRING;
  const int32_t tag = type.dtype.code == kDLFloat ? FERRULE_FLOAT : FERRULE_INT;
  return item.tag == tag &&
         (type.dtype == DLDataType{kDLFloat, 64, 1} || type.dtype == DLDataType{kDLInt, 64, 1});
}

bool has_fields(const Type& type) { return type.declared || type.kind == Kind::kResults; }

const std::string& field_name(const Type& type, size_t index) {
  return type.declared ? type.declared->members[index].name : type.names[index];
}

}  // namespace

[[gnu::cold]] std::string Place::text() const {
  std::string out = parent ? cat({parent->text(), ", ", noun}) : noun;
  if (!name.empty()) append(out, {" '", name, "'"});
  if (index >= 0) append(out, {" ", index});
  return out;
}

[[gnu::cold]] std::string Checker::where(const Place& place) const {
  return cat({function_, function_.empty() ? "" : ": ", place.text(), ": "});
}

[[gnu::cold]] void Checker::mismatch(const ferrule_value& value, const std::string& expected,
                                     const Place& place, const char* kind) const {
  fail(kind, {where(place), "expected ", expected, ", got ", describe(value)});
}

ferrule_value Checker::convert(const ferrule_value& value, const Type& type, const Place& place,
                               bool top) {
  const auto only_if = [&](bool accepted) {
    if (!accepted) mismatch(value, type_text(type), place);
    return value;
  };
  only_if(is_well_formed(value));
  if (value.tag == FERRULE_VARIANT && type.kind != Kind::kVariant && type.kind != Kind::kAny &&
      type.kind != Kind::kOptional) {
    return convert((*as<Items>(value))[0], type, place, top);
  }
  const bool unpacks =
      (value.tag == FERRULE_ARRAY || value.tag == FERRULE_ARRAY_VIEW) && effort_ == Effort::kUnpack;
  switch (type.kind) {
    case Kind::kScalar:
      return unpacks ? unpack(value, type, place, top) : scalar(value, type, place);
    case Kind::kDuration:
      only_if(value.tag == FERRULE_DURATION ||
              (!is_exact() && (is_integer(value) || value.tag == FERRULE_FLOAT)));
      if (!is_integer(value)) return integer_value(value.as.integer, FERRULE_DURATION);
      return integer_value(real_value(to_double(value)).as.integer, FERRULE_DURATION);
    case Kind::kNone:
      return only_if(value.tag == FERRULE_NONE);
    case Kind::kModule:
      return only_if(value.tag == FERRULE_MODULE);
    case Kind::kString:
    case Kind::kBytes:
      return blob(value, type, place, top);
    case Kind::kAny:
      if (value.tag == FERRULE_ARRAY_VIEW) mismatch(value, "an owned array, not a view", place);
      if (value.tag == FERRULE_STRING_VIEW) at(place, [&] { require_utf8(contents(value)); });
      // The callee may store it, and a host's object must then stay.
      if (Payload* payload = payload_of(value); claims_ && payload && payload->subclass()) {
        Ref<Instance> handle = make<Instance>();
        handle->stand_for(*payload);
        return keep(std::move(handle));
      }
      return value;
    case Kind::kOptional:
      return value.tag == FERRULE_NONE ? value : convert(value, type.items[0], place, top);
    case Kind::kList:
    case Kind::kTuple:
      if (unpacks) return unpack(value, type, place, top);
      only_if(value.tag == FERRULE_LIST || value.tag == FERRULE_TUPLE ||
              (value.tag == FERRULE_SET && type.kind == Kind::kList && type.size < 0 &&
               (type.unique || !is_exact())));
      return sequence(value, type, place);
    case Kind::kVariant:
      return variant(value, type, place);
    case Kind::kStream:
      if (unpacks) return unpack(value, type, place, top);
      only_if(value.tag == FERRULE_STREAM || (!is_exact() && as_sequence(value)));
      return keep(make_stream(value, type.callback));
    case Kind::kMap:
      return map(only_if(value.tag == FERRULE_MAP), type, place);
    case Kind::kResults:
      return record(value, type, place);
    case Kind::kFunction:
      only_if(value.tag == FERRULE_FUNCTION);
      if (!type.callback) return value;
      return keep(check_calls(*as<Function>(value), type.callback,
                              claims_ ? claims_->activity_of_arguments() : nullptr));
    case Kind::kArray:
      return array(value, type, place, top);
    case Kind::kNamed:
      break;
  }
  switch (type.declared->form) {
    case Named::kEnum:
      if (type.declared->flags) return flags(value, type, place);
      return integer_value(member(value, *type.declared, place).value, FERRULE_ENUM,
                           type.declared->id);
    case Named::kOptions:
      return options(value, type, place);
    case Named::kRecord:
      return record(value, type, place);
    case Named::kClass:
    case Named::kArrayClass:
    case Named::kException:
      break;
  }
  return instance(value, type, place);
}

ferrule_value Checker::scalar(const ferrule_value& value, const Type& type, const Place& place) {
  if (type.dtype.code == kDLComplex) return complex(value, type, place);
  const bool real = type.dtype.code == kDLFloat;
  const Fit reason =
      real && is_exact() && is_integer(value) ? Fit::kWrongType : fit(value, type.dtype);
  if (reason != Fit::kYes) at(place, [&] { fail_fit(reason, value, type.dtype); });
  return real ? real_value(to_double(value))
              : integer_value(value.as.integer, delivered_tag(type.dtype));
}

ferrule_value Checker::blob(const ferrule_value& value, const Type& type, const Place& place,
                            bool top) {
  const bool text = type.kind == Kind::kString;
  const int32_t view_tag = text ? FERRULE_STRING_VIEW : FERRULE_BYTES_VIEW;
  if (value.tag != view_tag && value.tag != (text ? FERRULE_STRING : FERRULE_BYTES)) {
    // A host cannot tell a buffer of bytes from an array of them.
    const auto bytes =
        at(place, [&] { return text || is_exact() ? std::nullopt : array_bytes(value, top); });
    if (!bytes) mismatch(value, type_text(type), place);
    return top ? view_value(*bytes, view_tag) : keep(make_bytes(*bytes));
  }
  return at(place, [&] {
    if (!top) return is_object(value) ? value : keep(Value::share(value));
    if (value.tag == FERRULE_STRING_VIEW) require_utf8(contents(value));
    return view_value(contents(value), view_tag);
  });
}

template <typename Convert>
ferrule_value Checker::convert_items(const Items& source, int32_t tag,
                                     const Convert& convert_item) {
  std::vector<ferrule_value> changed;
  for (size_t i = 0; i < source.size; ++i) {
    const ferrule_value item = convert_item(i);
    if (changed.empty() && identical(item, source[i])) continue;
    if (changed.empty()) changed.assign(source.begin(), source.end());
    changed[i] = item;
  }
  // Whoever finds a block takes it to be of the item's dtype.
  if (!changed.empty() || source.has_block()) {
    return keep(make_items(tag, changed.empty() ? source.begin() : changed.data(), source.size));
  }
  ferrule_value same = object_value(const_cast<Items*>(&source));
  same.tag = tag;
  return same;
}

ferrule_value Checker::sequence(const ferrule_value& value, const Type& type, const Place& place) {
  const Items& items = *as<Items>(value);
  const bool is_list = type.kind == Kind::kList;
  if (!is_list && items.size != field_count(type)) {
    mismatch(value, cat({type_text(type), " with ", field_count(type), " items"}), place);
  }
  if (type.size >= 0 && items.size != static_cast<size_t>(type.size)) {
    mismatch(value, cat({"a list of ", type.size}), place, FERRULE_KIND_VALUE);
  }
  const int32_t tag = type.kind == Kind::kTuple ? FERRULE_TUPLE
                      : type.unique             ? FERRULE_SET
                                                : FERRULE_LIST;
  if (const DLDataType wanted = is_list ? type.items[0].dtype : DLDataType();
      items.has_block() && is_block_dtype(wanted)) {
    if (items.dtype == wanted) return integer_value(value.as.integer, tag);
    // A number that does not fit is found again below, with its place.
    Ref<Items> converted = make_block(wanted, items.size);
    if (!(is_exact() && wanted.code == kDLFloat && items.dtype.code != kDLFloat) &&
        convert_numbers(items.block(), items.dtype, items.dtype.bits / 8,
                        static_cast<int64_t>(items.size), converted->block(), wanted)) {
      return keep(Value(std::move(converted)).relabel(tag));
    }
  }
  return convert_items(items, tag, [&](size_t i) {
    if (is_list && passes_as_it_is(items[i], type.items[0])) return items[i];
    const Place inner = has_fields(type) ? Place{&place, "field", field_name(type, i)}
                                         : Place{&place, "item", {}, static_cast<int64_t>(i)};
    return convert(items[i], *item_type(type, i), inner, false);
  });
}

ferrule_value Checker::map(const ferrule_value& value, const Type& type, const Place& place) {
  const Items& items = *as<Items>(value);
  return convert_items(items, FERRULE_MAP, [&](size_t i) {
    if (passes_as_it_is(items[i], type.items[i % 2])) return items[i];
    const Place inner{&place, i % 2 ? "value" : "key", {}, static_cast<int64_t>(i / 2)};
    return convert(items[i], type.items[i % 2], inner, false);
  });
}

ferrule_value Checker::record(const ferrule_value& value, const Type& type, const Place& place) {
  const size_t count = field_count(type);
  ferrule_value in_order = value;
  if (const Items* by_name = as_map(value);
      by_name && value.tag == FERRULE_MAP && !(is_exact() && type.declared)) {
    const auto in_place = [&](size_t i) {
      return 2 * i < by_name->size && is_string((*by_name)[2 * i]) &&
             contents((*by_name)[2 * i]) == field_name(type, i);
    };
    std::vector<ferrule_value> fields(count);
    bool ordered = true;
    for (size_t i = 0; i < count; ++i) {
      ordered = ordered && in_place(i);
      const ferrule_value* field =
          ordered ? &(*by_name)[2 * i + 1] : by_name->find(field_name(type, i));
      if (!field) {
        fail(FERRULE_KIND_TYPE, {where(place), "the field '", field_name(type, i), "' is missing"});
      }
      fields[i] = *field;
    }
    if (by_name->size != 2 * count) {
      mismatch(value, cat({"only the ", count, " fields of ", type_text(type)}), place);
    }
    if (ordered && !type.declared) {
      return convert_items(*by_name, FERRULE_MAP, [&](size_t i) {
        if (i % 2 == 0) return (*by_name)[i];
        return convert((*by_name)[i], type.items[i / 2], {&place, "field", type.names[i / 2]},
                       false);
      });
    }
    in_order = keep(make_items(FERRULE_LIST, fields.data(), count));
  } else if (value.tag == FERRULE_RECORD && type.declared) {
    if (value.extra != type.declared->id) in_order = foreign_record(value, *type.declared, place);
  } else if (value.tag != FERRULE_LIST && value.tag != FERRULE_TUPLE) {
    mismatch(value, type_text(type), place);
  }
  ferrule_value fields = sequence(in_order, type, place);
  if (type.declared) {
    fields.tag = FERRULE_RECORD;
    fields.extra = type.declared->id;
    return fields;
  }
  std::vector<ferrule_value> pairs;
  for (size_t i = 0; i < count; ++i) {
    pairs.insert(pairs.end(), {view_value(type.names[i]), (*as<Items>(fields))[i]});
  }
  return keep(make_items(FERRULE_MAP, pairs.data(), pairs.size()));
}

}  // namespace ferrule::runtime
