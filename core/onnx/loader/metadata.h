// What a model's file says about itself.
#pragma once

#include <map>
#include <string>

#include "loader/wire.h"

namespace ferrule::onnx {

struct Metadata {
  std::string doc;
  /** The model's properties, with `kind`, `format`, `producer` and the opsets. */
  std::map<std::string, std::string> entries;
  /** The file's other descriptive fields, which a module's signature leaves out. */
  std::map<std::string, std::string> header;

  /** Reads all but the opsets, from a ModelProto and its GraphProto. */
  void read(std::string_view model, std::string_view graph);
  /** Sets an entry. A property with that key is kept as `property.KEY`. */
  void set(const std::string& key, std::string value);

 private:
  void vacate(const std::string& key);
};

}  // namespace ferrule::onnx
