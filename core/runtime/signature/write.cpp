// Signatures as JSON, in their full form.
#include "base/dtype.h"
#include "base/text.h"
#include "signature/literal.h"
#include "value/json.h"

namespace ferrule::runtime {
namespace {

/// Writes a JSON object.
class Writer {
 public:
  Writer& raw(std::string_view key, std::string_view json) {
    append(out_, {out_.size() > 1 ? "," : "", quote(key), ":", json});
    return *this;
  }
  Writer& text(std::string_view key, std::string_view value) { return raw(key, quote(value)); }
  Writer& flag(std::string_view key, bool value) { return raw(key, value ? "true" : "false"); }

  /// A key that is left out where it has its default.
  Writer& if_any(std::string_view key, std::string_view value) {
    return value.empty() ? *this : text(key, value);
  }
  Writer& if_set(std::string_view key, bool value) { return value ? flag(key, true) : *this; }

  template <typename Range, typename Write>
  Writer& list(std::string_view key, const Range& items, const Write& write) {
    std::string json;
    for (const auto& item : items) append(json, {json.empty() ? "" : ",", write(item)});
    return raw(key, cat({"[", json, "]"}));
  }

  std::string done() const { return out_ + "}"; }

 private:
  std::string out_ = "{";
};

std::string array_json(const ArraySpec& spec) {
  Writer json;
  json.text("kind", "array").raw("dtype", spec.dtype ? quote(dtype_name(*spec.dtype)) : "null");
  if (spec.shape) {
    json.list("shape", *spec.shape, [](const Extent& extent) {
      if (extent.size >= 0) return cat({extent.size});
      return extent.name.empty() ? std::string("null") : quote(extent.name);
    });
  } else {
    json.raw("shape", "null");
  }
  json.flag("writable", spec.writable).flag("contiguous", spec.contiguous);
  json.if_set("column_major", spec.column_major).if_set("padded", spec.padded);
  json.raw("device", spec.device ? quote(device_name(*spec.device)) : "null");
  return json.flag("view", spec.view).done();
}

std::string type_json(const Type& type) {
  Writer json;
  json.text("kind", name_of(type.kind));
  switch (type.kind) {
    case Kind::kNone:
    case Kind::kScalar:
    case Kind::kDuration:
    case Kind::kString:
    case Kind::kBytes:
    case Kind::kModule:
    case Kind::kAny:
      return quote(type_text(type));
    case Kind::kArray:
      return array_json(type.array);
    case Kind::kMap:
      json.raw("key", type_json(type.items[0])).raw("value", type_json(type.items[1]));
      break;
    case Kind::kTuple:
    case Kind::kVariant:
      json.list("items", type.items, type_json);
      break;
    case Kind::kResults:
      json.list("fields", type.items, [&](const Type& item) {
        const std::string& name = type.names[&item - type.items.data()];
        return Writer().text("name", name).raw("type", type_json(item)).done();
      });
      break;
    case Kind::kFunction:
      if (!type.callback) return json.raw("params", "null").text("result", "any").done();
      json.list("params", type.callback->params,
                [](const Parameter& param) { return type_json(param.type); });
      json.raw("result", type_json(type.callback->result));
      if (type.callback->name.empty()) break;
      json.text("name", type.callback->name);
      json.list("names", type.callback->params,
                [](const Parameter& param) { return quote(param.name); });
      break;
    case Kind::kNamed:
      json.text("key", type.declared->key).flag("mutable", type.is_mutable);
      json.if_any("pass", kPassNames[static_cast<size_t>(type.pass)]);
      break;
    case Kind::kOptional:
    case Kind::kStream:
    case Kind::kList:
      json.raw("item", type_json(type.items[0]));
      json.if_set("unique", type.unique).if_set("view", type.array.view);
      if (type.size >= 0) json.raw("size", cat({type.size}));
  }
  return json.done();
}

std::string parameter_json(const Parameter& param) {
  Writer json;
  json.text("name", param.name).raw("type", type_json(param.type)).text("doc", param.doc);
  if (param.default_value) json.raw("default", write_literal(**param.default_value));
  json.if_set("kept", param.kept).if_set("streamed", param.streamed);
  return json.if_set("path", param.path).done();
}

}  // namespace

std::string to_json(const Declared& type) {
  Writer json;
  json.text("kind", name_of(type.form)).text("name", type.name);
  json.text("key", type.key).text("doc", type.doc);
  if (type.has_instances()) {
    json.flag("thread_safe", type.thread_safe).flag("external", type.external);
    json.text("layout", type.layout);
  }
  const auto members = [&](const char* list, const char* key, const auto& write) {
    json.list(list, type.members, [&](const Member& member) {
      Writer entry;
      entry.text("name", member.name).raw(key, write(member)).text("doc", member.doc);
      if (member.default_value) entry.raw("default", write_literal(**member.default_value));
      return entry.done();
    });
  };
  switch (type.form) {
    case Named::kEnum:
      members("values", "value", [](const Member& member) { return cat({member.value}); });
      json.if_set("flags", type.flags);
      break;
    case Named::kRecord:
    case Named::kOptions:
      members("fields", "type", [](const Member& member) { return type_json(member.type); });
      break;
    case Named::kArrayClass:
      json.raw("array", array_json(type.array));
      break;
    case Named::kClass:
    case Named::kException:
      json.if_any("base", type.base ? type.base->key : "").if_any("error", type.error);
      json.if_set("abstract", type.abstract).if_set("subclassable", type.subclassable);
      break;
  }
  return json.done();
}

std::string to_json(const Prototype& prototype) {
  Writer json;
  json.text("name", prototype.name).text("doc", prototype.doc).text("role", prototype.role);
  if (prototype.owner) json.text("owner", prototype.owner->key);
  json.list("params", prototype.params, parameter_json).raw("result", type_json(prototype.result));
  json.if_any("lifetime", kLifetimeNames[static_cast<size_t>(prototype.lifetime)]);
  json.if_any("dispatch", kDispatchNames[static_cast<size_t>(prototype.dispatch)]);
  json.if_set("stoppable", prototype.stoppable).if_set("async", prototype.async);
  return json.flag("quick", prototype.quick).text("prototype", prototype_text(prototype)).done();
}

std::string to_json(const Signature& signature) {
  Writer metadata;
  for (const auto& [key, value] : signature.metadata) metadata.text(key, value);
  const auto write = [](const auto& entry) { return to_json(*entry); };
  Writer json;
  json.raw("format", cat({kSignatureFormat})).text("name", signature.name);
  json.text("doc", signature.doc).raw("metadata", metadata.done());
  json.list("types", signature.types, write).list("functions", signature.functions, write);
  return json.done();
}

}  // namespace ferrule::runtime
