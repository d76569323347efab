// The operators and passes of this build. tools/configure.py writes the tables.
#pragma once

#include "kernel/kernel.h"

namespace ferrule::onnx {

/** A formal input or output. Those with the same `variable` have the same dtype. */
struct Parameter {
  enum Arity : uint8_t { kSingle, kOptional, kVariadic, kMixed };

  /** A bit for each dtype that it allows. */
  uint32_t dtypes;
  uint8_t variable;
  Arity arity;
};

/** One version of an operator. */
struct Schema {
  /** Names with spaces between them. A required one ends in `!`. */
  const char* attributes;
  uint16_t version;
  uint16_t first_parameter;
  uint8_t input_count;
  uint8_t output_count;

  std::span<const Parameter> inputs() const;
  std::span<const Parameter> outputs() const;
};

/** In the order of DOMAINS in tools/schemas.py. */
enum class Domain : uint8_t { standard, ml, microsoft };

class Rewrite;

/** An operator. Its schemas are in kSchemas, oldest first. */
struct Operator {
  /** Those of com.microsoft start with "com.microsoft::", as ONNX has some of the same names. */
  const char* name;
  /** One of these two is null. */
  Factory factory;
  void (*rewrite)(Rewrite&);
  uint16_t first_schema;
  uint8_t schema_count;
  Domain domain;
  /** Its kernel gets 16-bit floats as float32. */
  bool widens;
};

/** How a function of kEagerSignature maps to its operator. */
struct EagerOperator {
  const char* name;
  /** A word for each parameter: an input's position, or an attribute's name, after `#` if a dtype.
   */
  const char* roles;
  /** 0 if the arguments decide. */
  int outputs;
};

using Pass = void (*)(Graph&);

extern const std::span<const Parameter> kParameters;
extern const std::span<const Schema> kSchemas;
/** Sorted by name. */
extern const std::span<const Operator> kOperators;
/** Those of order 0, and the others. */
extern const std::span<const Pass> kFirstPasses;
extern const std::span<const Pass> kPasses;
extern const std::span<const EagerOperator> kEagerOperators;
extern const char kEagerSignature[];
/** The operators of a full build, with spaces between them. */
extern const char kImplemented[];
extern const char kPluginName[];
extern const char kPluginSignature[];
/** The newest opset of each Domain that a full build knows. */
extern const int kNewestOpsets[];

inline constexpr std::string_view kMlDomain = "ai.onnx.ml";
inline constexpr std::string_view kMicrosoftDomain = "com.microsoft";

/** Null if the build lacks it. */
const Operator* find_operator(std::string_view op_type);

/** Whether a full build has the operator of a node that is not resolved yet. */
bool is_implemented(const Node& node);

/** Sets a node's schema and factory, and gives it its Operator's name, or says why it cannot run.
 */
const Operator& resolve(Node& node);

/** The Kconfig options that select a domain, and an Operator's name. */
std::string option_of(Domain domain);
std::string option_of(std::string_view op_type);

/** Removes and returns the first of some words with spaces between them. */
std::string_view next_word(std::string_view& words);

}  // namespace ferrule::onnx
