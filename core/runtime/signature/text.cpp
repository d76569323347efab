// Signatures as single lines, and their comparison. Generated wrappers store prototype_text, so
// its form never changes.
#include <algorithm>
#include <set>

#include "base/dtype.h"
#include "base/text.h"
#include "signature/signature.h"

namespace ferrule::runtime {
namespace {

class Printer {
 public:
  std::string type(const Type& type) {
    std::string name(type.unique ? "set" : name_of(type.kind));
    switch (type.kind) {
      case Kind::kScalar:
        return dtype_name(type.dtype);
      case Kind::kNamed:
        return named(*type.declared);
      case Kind::kFunction:
        return type.callback ? name + call(*type.callback, false) : name;
      case Kind::kArray:
        return name + array(type.array);
      case Kind::kNone:
      case Kind::kDuration:
      case Kind::kString:
      case Kind::kBytes:
      case Kind::kModule:
      case Kind::kAny:
        return name;
      case Kind::kOptional:
      case Kind::kList:
      case Kind::kMap:
      case Kind::kTuple:
      case Kind::kVariant:
      case Kind::kStream:
      case Kind::kResults:
        break;
    }
    std::string items;
    for (size_t i = 0; i < type.items.size(); ++i) {
      add(items, type.names.empty() ? "" : type.names[i], type.items[i]);
    }
    if (type.size >= 0) append(items, {", ", type.size});
    return cat({name, "<", items, ">"});
  }

  std::string call(const Prototype& prototype, bool with_names, size_t omitted = 0) {
    std::string params;
    for (size_t i = 0; i + omitted < prototype.params.size(); ++i) {
      const Parameter& param = prototype.params[i];
      add(params, with_names ? param.name : "", param.type);
    }
    return cat({"(", params, ") -> ", type(prototype.result)});
  }

  /// The fields of each record met so far, and of those that they use in turn. Options
  /// cross by name, and so may gain fields.
  std::string records() {
    std::string out;
    for (size_t i = 0; i < records_.size(); ++i) {
      const Declared& record = *records_[i];
      std::string fields;
      for (const Member& field : record.members) add(fields, field.name, field.type);
      if (record.form == Declared::kOptions) continue;
      append(out, {!out.empty() ? ", " : " where ", record.key, "{", fields, "}"});
    }
    return out;
  }

 private:
  void add(std::string& list, const std::string& name, const Type& item) {
    append(list, {list.empty() ? "" : ", ", name, name.empty() ? "" : ": ", type(item)});
  }

  std::string named(const Declared& type) {
    const bool has_fields = type.form == Declared::kRecord || type.form == Declared::kOptions;
    if (has_fields && seen_.insert(&type).second) records_.push_back(&type);
    return type.key;
  }

  static std::string array(const ArraySpec& spec) {
    std::string out = cat({"<", spec.dtype ? dtype_name(*spec.dtype) : "any"});
    if (spec.shape) append(out, {", ", spec.shape->size()});
    if (spec.writable) out += ", writable";
    if (spec.device && spec.device != kDLCPU) append(out, {", ", device_name(*spec.device)});
    return out + ">";
  }

  std::set<const Declared*> seen_;
  std::vector<const Declared*> records_;
};

bool same_type(const Type& a, const Type& b) {
  const auto same_extent = [](const Extent& x, const Extent& y) {
    return x.size == y.size && x.name == y.name;
  };
  const ArraySpec& x = a.array;
  const ArraySpec& y = b.array;
  return a.kind == b.kind && a.dtype == b.dtype && a.declared == b.declared &&
         a.is_mutable == b.is_mutable && a.pass == b.pass && a.names == b.names &&
         a.unique == b.unique && a.size == b.size &&
         std::equal(a.items.begin(), a.items.end(), b.items.begin(), b.items.end(), same_type) &&
         (a.callback && b.callback ? same_checks(*a.callback, *b.callback)
                                   : a.callback == b.callback) &&
         x.mask == y.mask && x.wanted == y.wanted && x.view == y.view &&
         x.column_major == y.column_major && x.padded == y.padded &&
         (!x.shape || !y.shape ||
          std::equal(x.shape->begin(), x.shape->end(), y.shape->begin(), y.shape->end(),
                     same_extent));
}

}  // namespace

std::string type_text(const Type& type) { return Printer().type(type); }

std::string call_text(const Prototype& prototype) {
  return prototype.name + Printer().call(prototype, true);
}

std::string prototype_text(const Prototype& prototype, size_t omitted) {
  Printer printer;
  const std::string call = printer.call(prototype, true, omitted);
  return prototype.name + call + printer.records();
}

bool same_checks(const Prototype& a, const Prototype& b) {
  const auto same = [](const Parameter& x, const Parameter& y) {
    return same_type(x.type, y.type);
  };
  return &a == &b ||
         (same_type(a.result, b.result) &&
          std::equal(a.params.begin(), a.params.end(), b.params.begin(), b.params.end(), same));
}

}  // namespace ferrule::runtime
