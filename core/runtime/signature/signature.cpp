#include "signature/signature.h"

#include <algorithm>

namespace ferrule::runtime {
namespace {

template <typename Map, typename Key>
typename Map::mapped_type find_or_null(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : found->second;
}

}  // namespace

std::string_view name_of(Kind kind) {
  switch (kind) {
    case Kind::kNone:
      return "none";
    case Kind::kScalar:
      return "scalar";
    case Kind::kDuration:
      return "duration";
    case Kind::kString:
      return "string";
    case Kind::kBytes:
      return "bytes";
    case Kind::kArray:
      return "array";
    case Kind::kOptional:
      return "optional";
    case Kind::kList:
      return "list";
    case Kind::kMap:
      return "map";
    case Kind::kTuple:
      return "tuple";
    case Kind::kVariant:
      return "variant";
    case Kind::kStream:
      return "stream";
    case Kind::kResults:
      return "results";
    case Kind::kNamed:
      return "named";
    case Kind::kFunction:
      return "function";
    case Kind::kModule:
      return "module";
    case Kind::kAny:
      return "any";
  }
  return {};
}

const Member* Declared::find_value(int64_t value) const { return find_or_null(by_value, value); }

const Member* Declared::find_name(std::string_view member) const {
  return find_or_null(by_name, member);
}

std::vector<const Member*> Declared::split_flags(int64_t& value) const {
  const int64_t whole = value;
  std::vector<const Member*> found;
  for (const Member& member : members) {
    if (member.value & ~whole || !(member.value & value)) continue;
    found.push_back(&member);
    value &= ~member.value;
  }
  return found;
}

const Declared* Signature::find_type(std::string_view key) const {
  return find_or_null(types_by_key, key);
}

std::string_view Prototype::member_name() const {
  const std::string_view member = std::string_view(name).substr(name.find('.') + 1);
  return member.substr(0, member.find('.'));
}

const Type* class_within(const Type& type) {
  if (type.declared) return type.declared->has_instances() ? &type : nullptr;
  if (type.kind == Kind::kStream) return nullptr;
  for (const Type& item : type.items) {
    if (const Type* found = class_within(item)) return found;
  }
  return nullptr;
}

bool has_stream(const Type& type) {
  return type.kind == Kind::kStream ||
         std::any_of(type.items.begin(), type.items.end(), has_stream);
}

size_t field_count(const Type& type) {
  return type.declared ? type.declared->members.size() : type.items.size();
}

const Type* item_type(const Type& type, size_t index) {
  if (type.kind == Kind::kList) return type.items.data();
  if (index >= field_count(type)) return nullptr;
  return type.declared ? &type.declared->members[index].type : &type.items[index];
}

}  // namespace ferrule::runtime
