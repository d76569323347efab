// Signatures as the runtime holds them. docs/signature.md gives their JSON.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "value/value.h"

namespace ferrule::runtime {

constexpr int64_t kSignatureFormat = 1;

enum class Kind : uint8_t {
  kNone,
  kString,
  kBytes,
  kModule,
  kAny,
  kOptional,
  kList,
  kMap,
  kTuple,
  kResults,
  kFunction,
  kNamed,
  kArray,
  /// A bool, integer or float, which goes by its dtype's name.
  kScalar,
};

/// The JSON names of the kinds before kScalar.
constexpr std::string_view kKindNames[] = {"none",     "string", "bytes", "module", "any",
                                           "optional", "list",   "map",   "tuple",  "results",
                                           "function", "named",  "array"};

/// One axis: a fixed extent, a name, or neither.
struct Extent {
  int64_t size = -1;
  std::string name;
};

struct ArraySpec {
  std::optional<DLDataType> dtype;
  std::optional<std::vector<Extent>> shape;
  std::optional<int32_t> device;
  bool writable = false;
  bool contiguous = false;
  bool view = false;
  /// The shape only informs, as does that of a model's output, and is not checked.
  bool advisory_shape = false;
  /// An array meets all this but the extents if `(traits & mask) == wanted`.
  uint64_t mask = 0;
  uint64_t wanted = 0;
};

struct Declared;
struct Prototype;
class Plan;

struct Type {
  Kind kind = Kind::kNone;
  /// The callee changes a kNamed instance.
  bool is_mutable = false;
  /// Of a kScalar.
  DLDataType dtype{};
  /// The item; the key and the value; or the fields.
  std::vector<Type> items;
  /// The names of kResults' fields.
  std::vector<std::string> names;
  const Declared* declared = nullptr;
  /// Of a kFunction, unless any function will do.
  std::shared_ptr<const Prototype> callback;
  ArraySpec array;
};

struct Parameter {
  std::string name;
  std::string doc;
  Type type;
  std::optional<Value> default_value;
};

struct Prototype {
  /// What messages call it.
  std::string_view label() const { return name.empty() ? "callback" : std::string_view(name); }

  std::string name;
  std::string doc;
  std::string role = "function";
  const Declared* owner = nullptr;
  std::vector<Parameter> params;
  Type result;
  bool quick = false;
  std::shared_ptr<const Plan> plan;
};

struct Signature {
  const Declared* find_type(std::string_view key) const;

  std::string name;
  std::string doc;
  std::vector<std::pair<std::string, std::string>> metadata;
  std::vector<std::unique_ptr<Declared>> types;
  std::map<std::string_view, const Declared*> types_by_key;
  std::vector<std::shared_ptr<const Prototype>> functions;
};

// Reading. `scope` declares the types that may be named, and may be null.
Signature read_signature(std::string_view json);
std::shared_ptr<const Prototype> read_prototype(std::string_view json, const Signature* scope);
Type read_type(std::string_view json, const Signature* scope);

// Writing.
std::string to_json(const Signature& signature);
std::string to_json(const Prototype& prototype);
std::string to_json(const Declared& type);

/// A type as one line, such as "list<int32>".
std::string type_text(const Type& type);
/// "add(a: int64, b: int64) -> int64".
std::string call_text(const Prototype& prototype);
/// call_text, and then the fields of each record that it uses: all that a wrapper relies on.
std::string prototype_text(const Prototype& prototype);

/// Whether a check against one is a check against the other.
bool same_checks(const Prototype& a, const Prototype& b);

}  // namespace ferrule::runtime
