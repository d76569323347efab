#include "plugin/signature.h"

#include "plugin/ffi.h"

namespace ferrule::onnx {
namespace {

void append_item(std::string& list, const std::string& item, const char* separator = ",") {
  list += text(list.empty() ? "" : separator, item);
}

std::string array_json(const Type& type, bool is_input) {
  std::string json = R"({"kind":"array")";
  if (type.dtype != DType::undefined) json += text(R"(,"dtype":")", type.dtype, "\"");
  // The tensors of one sequence may differ along an axis that has a name.
  const bool has_names = !type.is_sequence;
  if (type.shape) {
    std::string axes;
    for (const Extent& extent : *type.shape) {
      const std::string unknown = has_names && !extent.name.empty() ? quote(extent.name) : "null";
      append_item(axes, extent.size >= 0 ? text(extent.size) : unknown);
    }
    json += text(R"(,"shape":[)", axes, "]");
  }
  // Strings are read through their array's handle, so they cannot be views.
  const bool is_view =
      type.is_tensor() && type.dtype != DType::string && type.dtype != DType::undefined;
  if (is_input) {
    json += text(R"(,"contiguous":true)", is_view ? R"(,"view":true)" : "",
                 R"(,"advice":"unless the model is loaded with strict_shapes false")");
  }
  return json + "}";
}

std::string type_json(Type type, bool is_input) {
  if (!type.is_declared) return R"("any")";
  // Exporters give a sequence's tensors an empty shape when they mean any.
  if (type.is_sequence && type.shape && type.shape->empty()) type.shape.reset();
  std::string json = array_json(type, is_input);
  if (type.is_map()) {
    json = text(R"({"kind":"map","key":")", type.key, R"(","value":")", type.dtype, "\"}");
  }
  if (type.is_sequence) json = text(R"({"kind":"list","item":)", json, "}");
  return type.is_optional ? text(R"({"kind":"optional","item":)", json, "}") : json;
}

Type parameter_type(const Port& input, bool strict_shapes) {
  Type type = input.type;
  type.is_optional = input.may_be_unset();
  if (type.shape && !strict_shapes) {
    for (Extent& extent : *type.shape) extent.name.clear();
  }
  return type;
}

}  // namespace

std::string function_signature(std::string_view name, std::span<const Port> inputs,
                               std::span<const Port> outputs, bool strict_shapes) {
  size_t required = inputs.size();
  while (required > 0 && inputs[required - 1].may_be_unset()) --required;
  std::string params;
  for (size_t i = 0; i < inputs.size(); ++i) {
    append_item(params, text(R"({"name":)", quote(inputs[i].name), R"(,"type":)",
                             type_json(parameter_type(inputs[i], strict_shapes), true),
                             i < required ? "}" : R"(,"default":null})"));
  }
  std::string fields;
  std::set<std::string> seen;
  for (const Port& port : outputs) {
    if (!seen.insert(port.name).second) continue;
    append_item(fields, text(R"({"name":)", quote(port.name), R"(,"type":)",
                             type_json(port.type, false), "}"));
  }
  const std::string result =
      fields.empty() ? R"("none")" : text(R"({"kind":"results","fields":[)", fields, "]}");
  return text(R"({"name":)", quote(name), R"(,"doc":"Runs the model.","params":[)", params,
              R"(],"result":)", result, outputs.empty() ? "}" : R"(,"stoppable":true})");
}

std::string module_signature(std::string_view name, const Metadata& metadata,
                             std::string_view run) {
  // A signature has a size limit, which a model's notes must not make it fail to load by.
  size_t room = FERRULE_MAX_SIGNATURE_SIZE / 2;
  std::string omitted;
  const auto fits = [&](const std::string& json, std::string_view key) {
    constexpr size_t kMostListed = 4096;
    if (json.size() < room) {
      room -= json.size() + 1;
      return true;
    }
    if (omitted.size() < kMostListed)
      append_item(omitted, std::string(key.substr(0, kMostListed)), ", ");
    return false;
  };
  std::string entries = R"("kind":"model","format":"onnx")";
  for (const auto& [key, value] : metadata.entries) {
    if (!is_text(key) || key == "kind" || key == "format") continue;
    const std::string entry = text(quote(key), ":", quote(value));
    if (fits(entry, key)) append_item(entries, entry);
  }
  std::string doc = quote(metadata.doc);
  if (!fits(doc, "doc_string")) doc = quote("");
  if (!omitted.empty()) append_item(entries, text(R"("ferrule.omitted":)", quote(omitted)));
  return text(R"({"format":1,"name":)", quote(name), R"(,"doc":)", doc, R"(,"metadata":{)", entries,
              R"(},"functions":[)", run, "]}");
}

std::string describe_type(const Type& type) {
  std::string name = type.dtype != DType::undefined ? name_of(type.dtype) : "any";
  if (type.is_map()) {
    name = text("map[", type.key, ", ", name, "]");
  } else if (type.shape) {
    std::string axes;
    for (const Extent& extent : *type.shape) {
      const std::string unknown = extent.name.empty() ? "?" : extent.name;
      append_item(axes, extent.size >= 0 ? text(extent.size) : unknown, ", ");
    }
    name += text("[", axes, "]");
  } else if (type.is_declared) {
    name += "[...]";
  }
  if (type.is_sequence) name = text("list[", name, "]");
  return type.is_optional ? text("optional[", name, "]") : name;
}

}  // namespace ferrule::onnx
