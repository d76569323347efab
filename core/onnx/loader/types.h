// The declared types of a graph's inputs and outputs.
#pragma once

#include <optional>
#include <vector>

#include "kernel/tensor.h"

namespace ferrule::onnx {

/** One axis of a declared shape. */
struct Extent {
  /** -1 if it is not fixed. */
  int64_t size = -1;
  /** Empty unless it is symbolic. */
  std::string name;
};

/** Every type that a model can run with: tensors, maps, sequences of either, and optionals. */
struct Type {
  bool is_optional = false;
  bool is_sequence = false;
  /** Undefined unless it is a map, or a sequence of maps. */
  DType key = DType::undefined;
  /** Of the innermost tensor. It is undefined if the model does not say. */
  DType dtype = DType::undefined;
  std::optional<std::vector<Extent>> shape;
  /** False if the model gives no type at all. */
  bool is_declared = false;

  bool is_map() const { return key != DType::undefined; }
  bool is_tensor() const { return is_declared && !is_optional && !is_sequence && !is_map(); }
  /** The extents, with `unknown` for those that are not fixed. */
  Dims dims(int64_t unknown) const;
};

/** An input or output of a model. */
struct Port {
  std::string name;
  Type type;
  /** The value of an input that a run does not give. */
  std::optional<Tensor> initializer = std::nullopt;

  bool may_be_unset() const { return type.is_optional || initializer.has_value(); }
};

/** Decodes a TypeProto. */
Type read_type(std::string_view message);

}  // namespace ferrule::onnx
