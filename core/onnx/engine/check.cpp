// Checks nodes against their schemas, and infers dtypes.
#include <bit>

#include "engine/compile.h"
#include "kernel/registry.h"

namespace ferrule::onnx {
namespace {

int own_input_count(const Node& node) {
  return static_cast<int>(node.inputs.size()) - node.captures;
}

const Parameter* formal_at(std::span<const Parameter> formals, size_t index) {
  if (index < formals.size()) return &formals[index];
  return !formals.empty() && formals.back().arity >= Parameter::kVariadic ? &formals.back()
                                                                          : nullptr;
}

void check_arity(const char* side, std::span<const Parameter> formals, std::span<Edge* const> edges,
                 bool may_be_unnamed) {
  for (size_t i = 0; i < std::max(formals.size(), edges.size()); ++i) {
    const Parameter* formal = formal_at(formals, i);
    const bool present = i < edges.size() && (edges[i] != nullptr || may_be_unnamed);
    if (formal == nullptr) {
      require(edges[i] == nullptr, "it has ", edges.size(), " ", side, "s, but takes at most ",
              formals.size());
    } else if (formal->arity != Parameter::kOptional) {
      const bool may_be_empty = formal->arity == Parameter::kMixed && i >= edges.size();
      require(present || may_be_empty, side, " ", i, " is missing");
    }
  }
}

void check_attributes(const Node& node) {
  for (std::string_view words = node.schema->attributes; !words.empty();) {
    const std::string_view word = next_word(words);
    const std::string_view name = word.substr(0, word.find('!'));
    require(name == word || node.has(name), "attribute '", name, "' is missing");
  }
  for (const Attribute& attribute : node.attributes) {
    // Tools keep notes of their own in attributes that start with an underscore.
    bool known = attribute.name.starts_with('_');
    for (std::string_view words = node.schema->attributes; !known && !words.empty();) {
      const std::string_view word = next_word(words);
      known = word.substr(0, word.find('!')) == attribute.name;
    }
    if (!known) unsupported("attribute '", attribute.name, "' at opset ", node.opset);
  }
}

// The dtype that the first of the node's inputs with that variable has.
DType bound_dtype(const Node& node, uint8_t variable) {
  for (int i = 0; i < own_input_count(node); ++i) {
    const Parameter* formal = formal_at(node.schema->inputs(), i);
    const Edge* edge = node.inputs[i];
    if (formal != nullptr && formal->variable == variable && formal->arity != Parameter::kMixed &&
        edge != nullptr && edge->dtype != DType::undefined) {
      return edge->dtype;
    }
    if (formal == nullptr || formal->arity == Parameter::kMixed) break;
  }
  return DType::undefined;
}

void check_dtypes(const Node& node) {
  for (int i = 0; i < own_input_count(node); ++i) {
    const Edge* edge = node.inputs[i];
    if (edge == nullptr || edge->dtype == DType::undefined) continue;
    const Parameter& formal = *formal_at(node.schema->inputs(), i);
    if ((formal.dtypes >> static_cast<int>(edge->dtype) & 1U) == 0) {
      raise("type", {"dtype ", edge->dtype, " is not supported for input ", i});
    }
    const DType bound = bound_dtype(node, formal.variable);
    if (formal.arity != Parameter::kMixed && bound != edge->dtype) {
      raise("type", {"input ", i, " is ", edge->dtype, ", but an earlier one makes it ", bound});
    }
  }
}

DType input_dtype(const Node& node, int index) {
  return node.input(index) != nullptr ? node.input(index)->dtype : DType::undefined;
}

DType dtype_from_attribute(const Node& node) {
  for (const char* key : {"to", "dtype", "output_dtype", "output_datatype", "output_type"}) {
    if (node.get_int(key, 0) != 0) return dtype_from_onnx(node.get_int(key));
  }
  return DType::undefined;
}

bool is_one_of(const Node& node, std::string_view names) {
  while (!names.empty()) {
    if (next_word(names) == node.op_type) return true;
  }
  return false;
}

// The dtype of an output that shares its variable with no input.
DType free_dtype(const Node& node, int index) {
  if (node.op_type.ends_with("Classifier")) {
    return node.get_strings("classlabels_strings").empty() ? DType::int64 : DType::string;
  }
  if (node.is("LabelEncoder") && node.opset >= 2) {
    for (const char* key : {"values_tensor", "values_strings", "values_int64s", "values_floats"}) {
      if (node.has(key)) return node.get_tensor(key).dtype();
    }
  }
  if (node.is("LinearAttention")) return input_dtype(node, 0);
  if (node.domain == kMlDomain || index > 0) return DType::undefined;
  if (const DType named = dtype_from_attribute(node); named != DType::undefined) return named;
  if (node.is("ConstantOfShape") && node.has("value")) return node.get_tensor("value").dtype();
  if (node.is("DequantizeLinear")) return input_dtype(node, 1);
  if (node.is("QuantizeLinear") && node.input(2) == nullptr) return DType::uint8;
  if (node.is("Multinomial")) return DType::int32;
  if (is_one_of(node,
                "ConstantOfShape RandomNormal RandomUniform SequenceEmpty BlackmanWindow "
                "HammingWindow HannWindow MelWeightMatrix")) {
    return DType::float32;
  }
  if (is_one_of(node,
                "EyeLike Bernoulli RandomNormalLike RandomUniformLike Optional OptionalGetElement "
                "SequenceAt SequenceConstruct SplitToSequence ConcatFromSequence")) {
    return input_dtype(node, 0);
  }
  return DType::undefined;
}

// The dtype of a control-flow node's output, if all of its subgraphs agree on one.
DType subgraph_dtype(const Node& node, int index) {
  const size_t position = index + (node.is("Loop") ? 1 : 0);
  std::optional<DType> dtype;
  for (const Attribute& attribute : node.attributes) {
    if (attribute.graph == nullptr || position >= attribute.graph->outputs.size()) continue;
    const DType own = attribute.graph->outputs[position]->dtype;
    dtype = dtype.value_or(own) == own ? own : DType::undefined;
  }
  return dtype.value_or(DType::undefined);
}

DType output_dtype(const Node& node, int index) {
  const Parameter& formal = *formal_at(node.schema->outputs(), index);
  if (formal.arity == Parameter::kMixed) return subgraph_dtype(node, index);
  if (std::has_single_bit(formal.dtypes)) {
    return static_cast<DType>(std::countr_zero(formal.dtypes));
  }
  const DType bound = bound_dtype(node, formal.variable);
  return bound != DType::undefined ? bound : free_dtype(node, index);
}

}  // namespace

void check_node(const Node& node) {
  const std::span<Edge* const> inputs(node.inputs.data(), own_input_count(node));
  check_arity("input", node.schema->inputs(), inputs, false);
  check_arity("output", node.schema->outputs(), node.outputs, true);
  check_attributes(node);
  check_dtypes(node);
}

void infer_dtypes(Node& node) {
  for (int i = 0; i < std::ssize(node.outputs); ++i) {
    if (node.outputs[i] == nullptr) continue;
    const DType dtype = output_dtype(node, i);
    if (dtype != DType::undefined && !enabled(dtype)) refuse_dtype(dtype);
    node.outputs[i]->dtype = dtype;
  }
}

void infer_subgraph_inputs(const Node& node, Graph& subgraph) {
  const int own = static_cast<int>(subgraph.inputs.size()) - subgraph.captures;
  // Scan at opset 8 has one more input than its body, at the front.
  const int skipped = std::max(own_input_count(node) - own, 0);
  for (int i = 0; i < own; ++i) {
    DType& dtype = subgraph.inputs[i]->dtype;
    if (node.is("Loop") && i < 2) {
      dtype = i == 0 ? DType::int64 : DType::boolean;
    } else if (i + skipped < own_input_count(node) &&
               input_dtype(node, i + skipped) != DType::undefined) {
      dtype = input_dtype(node, i + skipped);
    }
  }
  for (int i = 0; i < subgraph.captures; ++i) {
    subgraph.inputs[own + i]->dtype = input_dtype(node, subgraph.first_capture + i);
  }
}

}  // namespace ferrule::onnx
