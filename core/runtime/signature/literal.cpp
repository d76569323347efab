#include "signature/literal.h"

#include <cmath>

#include "array/array.h"
#include "value/describe.h"
#include "value/error.h"
#include "value/json.h"
#include "value/number.h"

namespace ferrule::runtime {
namespace {

constexpr int64_t kLargestArray = 1024;

std::string enum_literal(const ferrule_value& value) {
  const Declared* type = find_declared(value.extra);
  if (int64_t rest = value.as.integer; type && type->flags) {
    std::string names;
    for (const Member* flag : type->split_flags(rest)) {
      append(names, {names.empty() ? "" : ",", quote(flag->name)});
    }
    if (rest == 0) return cat({"[", names, "]"});
  }
  const Member* member = type ? type->find_value(value.as.integer) : nullptr;
  return member ? quote(member->name) : cat({value.as.integer});
}

/// A scalar, or the nested lists of them that stand for a complex number or an array.
Value read_scalar(const ferrule_value& json, DLDataType dtype) {
  if (dtype.code == kDLComplex) dtype = {kDLFloat, static_cast<uint8_t>(dtype.bits / 2), 1};
  if (const Items* list = as_sequence(json)) {
    std::vector<Value> items;
    for (const ferrule_value& item : *list) items.push_back(read_scalar(item, dtype));
    return make_items(FERRULE_LIST, items);
  }
  if (dtype.code != kDLFloat) return Value::share(json);
  if (json.tag == FERRULE_FLOAT && dtype.bits == 32 && fit(json, dtype) == Fit::kYes) {
    return Value::adopt(real_value(parse_real(real_text(json.as.real, true))));
  }
  for (const double special : {double{NAN}, double{INFINITY}, -double{INFINITY}}) {
    if (is_string(json) && contents(json) == real_text(special)) {
      return Value::adopt(real_value(special));
    }
  }
  return Value::share(json);
}

Value read_bytes(const Items& list) {
  std::string bytes;
  for (const ferrule_value& item : list) {
    if (fit(item, {kDLUInt, 8, 1}) != Fit::kYes) {
      fail(FERRULE_KIND_VALUE, {"a byte cannot be ", describe(item)});
    }
    bytes += static_cast<char>(item.as.integer);
  }
  return make_bytes(bytes);
}

Value read_map(const Items& list, const Type& type) {
  std::vector<Value> items;
  for (const ferrule_value& item : list) {
    const Items* pair = as_sequence(item);
    if (!pair || pair->size != 2) {
      fail(FERRULE_KIND_VALUE, {"a map's default must be a list of pairs"});
    }
    if (type.declared) {
      const Member* field =
          is_string((*pair)[0]) ? type.declared->find_name(contents((*pair)[0])) : nullptr;
      items.push_back(Value::share((*pair)[0]));
      items.push_back(field ? read_literal((*pair)[1], field->type) : Value());
      continue;
    }
    items.push_back(read_literal((*pair)[0], type.items[0]));
    items.push_back(read_literal((*pair)[1], type.items[1]));
  }
  return make_items(FERRULE_MAP, items);
}

Value read_sequence(const Items& list, const Type& type) {
  std::vector<Value> items;
  for (size_t i = 0; i < list.size; ++i) {
    const Type* inner = item_type(type, i);
    items.push_back(inner ? read_literal(list[i], *inner) : Value::share(list[i]));
  }
  return make_items(FERRULE_LIST, items);
}

Value read_variant(const Items& list, const Type& type) {
  if (list.size != 2 || list[0].tag != FERRULE_INT ||
      list[0].as.unsigned_integer >= type.items.size()) {
    fail(FERRULE_KIND_VALUE, {"a variant's default must be an alternative's position and a value"});
  }
  const auto position = static_cast<uint32_t>(list[0].as.integer);
  const Value item = read_literal(list[1], type.items[position]);
  return make_items(FERRULE_LIST, &*item, 1).relabel(FERRULE_VARIANT, position);
}

}  // namespace

std::string write_literal(const ferrule_value& value) {
  std::string out;
  const auto add = [&](const std::string& item) { append(out, {out.empty() ? "" : ",", item}); };
  switch (value.tag) {
    case FERRULE_NONE:
      return "null";
    case FERRULE_BOOL:
      return value.as.integer ? "true" : "false";
    case FERRULE_INT:
      return cat({value.as.integer});
    case FERRULE_UINT:
      return cat({value.as.unsigned_integer});
    case FERRULE_FLOAT:
    case FERRULE_DURATION:
      out = real_text(value.as.real);
      return std::isfinite(value.as.real) ? out : quote(out);
    case FERRULE_ENUM:
      return enum_literal(value);
    case FERRULE_STRING:
    case FERRULE_STRING_VIEW:
      return quote(contents(value));
    case FERRULE_BYTES:
    case FERRULE_BYTES_VIEW:
      for (const char byte : contents(value)) add(cat({static_cast<uint8_t>(byte)}));
      break;
    case FERRULE_LIST:
    case FERRULE_TUPLE:
    case FERRULE_RECORD:
    case FERRULE_SET:
    case FERRULE_COMPLEX:
      for (const ferrule_value& item : *as<Items>(value)) add(write_literal(item));
      break;
    case FERRULE_VARIANT:
      out = cat({value.extra, ",", write_literal((*as<Items>(value))[0])});
      break;
    case FERRULE_MAP:
    case FERRULE_OPTIONS: {
      const Items& map = *as<Items>(value);
      for (size_t i = 0; i < map.size; i += 2) {
        add(cat({"[", write_literal(map[i]), ",", write_literal(map[i + 1]), "]"}));
      }
      break;
    }
    case FERRULE_ARRAY:
      if (const Array& array = *as<Array>(value); array.count <= kLargestArray &&
                                                  array.tensor.dtype.code != kDLComplex &&
                                                  !array.payload()) {
        std::optional<DLDataType> dtype;
        return write_literal(*without_arrays(value, dtype));
      }
      [[fallthrough]];
    default:
      fail(FERRULE_KIND_TYPE, {describe(value), " cannot be a default"});
  }
  return cat({"[", out, "]"});
}

Value read_literal(const ferrule_value& json, const Type& type) {
  const Items* list = as_sequence(json);
  switch (type.kind) {
    case Kind::kScalar:
      return read_scalar(json, type.dtype);
    case Kind::kDuration:
      return read_scalar(json, {kDLFloat, 64, 1});
    case Kind::kVariant:
      if (list) return read_variant(*list, type);
      break;
    case Kind::kOptional:
      return json.tag == FERRULE_NONE ? Value() : read_literal(json, type.items[0]);
    case Kind::kBytes:
      if (list) return read_bytes(*list);
      break;
    case Kind::kMap:
      if (list) return read_map(*list, type);
      break;
    case Kind::kNamed:
      if (list && type.declared->form == Named::kOptions) return read_map(*list, type);
      if (type.declared->form == Named::kEnum) break;
      [[fallthrough]];
    case Kind::kList:
    case Kind::kTuple:
    case Kind::kResults:
      if (list) return read_sequence(*list, type);
      break;
    case Kind::kArray:
      if (type.array.dtype) return read_scalar(json, *type.array.dtype);
      if (list) fail(FERRULE_KIND_VALUE, {"an array of any dtype cannot have a default"});
      break;
    case Kind::kStream:
    case Kind::kNone:
    case Kind::kString:
    case Kind::kModule:
    case Kind::kAny:
    case Kind::kFunction:
      break;
  }
  return Value::share(json);
}

}  // namespace ferrule::runtime
