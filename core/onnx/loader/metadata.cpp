#include "loader/metadata.h"

#include "loader/fields.h"

namespace ferrule::onnx {

void Metadata::read(std::string_view model, std::string_view graph) {
  doc = find_bytes(model, ModelProto::doc_string);
  for (Field field(model); field.next();) {
    if (field.number() != ModelProto::metadata_props) continue;
    entries[std::string(find_bytes(field.bytes(), EntryProto::key))] =
        find_bytes(field.bytes(), EntryProto::value);
  }
  set("kind", "model");
  set("format", "onnx");
  vacate("ferrule.omitted");
  const std::string_view producer = find_bytes(model, ModelProto::producer_name);
  const std::string_view version = find_bytes(model, ModelProto::producer_version);
  if (!producer.empty()) set("producer", text(producer, version.empty() ? "" : " ", version));

  const auto add = [&](const char* key, std::string_view value) {
    if (value.empty()) return;
    vacate(key);
    header[key] = value;
  };
  add("onnx.doc_string", doc);
  add("onnx.domain", find_bytes(model, ModelProto::domain));
  add("onnx.ir_version", text(find_integer(model, ModelProto::ir_version)));
  add("onnx.model_version", text(find_integer(model, ModelProto::model_version)));
  add("onnx.graph.name", find_bytes(graph, GraphProto::name));
  add("onnx.graph.doc_string", find_bytes(graph, GraphProto::doc_string));
}

void Metadata::set(const std::string& key, std::string value) {
  vacate(key);
  entries[key] = std::move(value);
}

void Metadata::vacate(const std::string& key) {
  auto entry = entries.extract(key);
  while (!entry.empty()) {
    entry.key().insert(0, "property.");
    entry = entries.insert(std::move(entry)).node;
  }
}

}  // namespace ferrule::onnx
