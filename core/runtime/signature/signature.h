// Signatures as the runtime holds them. docs/internals/signature.md gives their JSON.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "value/named.h"
#include "value/value.h"

// A switch over kinds names each of them, so that a new kind stops the build wherever it matters.
#pragma GCC diagnostic error "-Wswitch"
#pragma GCC diagnostic error "-Wswitch-enum"

namespace ferrule::runtime {

constexpr int64_t kSignatureFormat = 1;

enum class Kind : uint8_t {
  kNone,
  /// A bool or a number, which goes by its dtype's name.
  kScalar,
  kDuration,
  kString,
  kBytes,
  kArray,
  kOptional,
  kList,
  kMap,
  kTuple,
  kVariant,
  kStream,
  kResults,
  kNamed,
  kFunction,
  kModule,
  kAny,
};

/// A kind's name, or nothing for a number that is no kind.
std::string_view name_of(Kind kind);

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
  /// These two change what `contiguous` means, and then no trait tells.
  bool column_major = false;
  bool padded = false;
  /// Of a list of numbers too, which may then arrive as an array's view.
  bool view = false;
  /// The shape only informs, as does that of a model's output, and is not checked.
  bool advisory_shape = false;
  /// What an error adds when an extent differs from an earlier one of its name.
  std::string advice;
  /// An array meets all this but the extents if `(traits & mask) == wanted`.
  uint64_t mask = 0;
  uint64_t wanted = 0;
};

struct Declared;
struct Prototype;
class Plan;

/// How a callee takes an instance.
enum class Pass : uint8_t { kReference, kShared, kUnique };
constexpr std::string_view kPassNames[] = {"", "shared", "unique"};

/// How the instances in a result depend on the function's first instance.
enum class Lifetime : uint8_t { kOwn, kBorrowed, kStable, kKeepsSelf, kCopy };
constexpr std::string_view kLifetimeNames[] = {"", "borrowed", "stable", "keeps_self", "copy"};

/// Whether a host's subclass may override a method, or must.
enum class Dispatch : uint8_t { kFinal, kVirtual, kAbstract };
constexpr std::string_view kDispatchNames[] = {"", "virtual", "abstract"};

struct Type {
  Kind kind = Kind::kNone;
  /// The callee changes a kNamed instance.
  bool is_mutable = false;
  Pass pass = Pass::kReference;
  /// Of a kList: it is a set, and the number of its items, if that is fixed.
  bool unique = false;
  int64_t size = -1;
  /// Of a kScalar.
  DLDataType dtype{};
  /// The item; the key and the value; the alternatives; or the fields.
  std::vector<Type> items;
  /// The names of kResults' fields.
  std::vector<std::string> names;
  const Declared* declared = nullptr;
  /// Of a kFunction, unless any function will do; and of a kStream, with its item as the result.
  std::shared_ptr<const Prototype> callback;
  ArraySpec array;
};

/// An enum's value, or a field of a record or of options.
struct Member {
  std::string name;
  std::string doc;
  int64_t value = 0;
  Type type;
  std::optional<Value> default_value;
};

/// All that a signature says of a named type.
struct Declared : Named {
  /// An enum's member, or null. Of several with one value, it is the first.
  const Member* find_value(int64_t value) const;
  const Member* find_name(std::string_view member) const;

  /// The flags that make up as much of `value` as can be made, and the bits that are left.
  std::vector<const Member*> split_flags(int64_t& value) const;

  std::string doc;
  std::vector<Member> members;
  std::map<int64_t, const Member*> by_value;
  std::map<std::string_view, const Member*> by_name;
  ArraySpec array;
  bool flags = false;
  bool abstract = false;
  bool subclassable = false;
  /// The methods that it declares for subclasses to override.
  std::vector<std::shared_ptr<const Prototype>> virtuals;
  /// An exception's kind of error.
  std::string error;
};

inline const Declared& declaration_of(const Named& type) {
  return static_cast<const Declared&>(type);
}

/// A published type, or null.
inline const Declared* find_declared(ferrule_type id) {
  return static_cast<const Declared*>(find_named(id));
}

/// The number of a tuple's items, or of the fields of results or a record.
size_t field_count(const Type& type);

/// The type of a list's, tuple's or record's item, or null if it has no such item.
const Type* item_type(const Type& type, size_t index);

/// The class of the instances in a type, or in its containers, or null.
const Type* class_within(const Type& type);

/// Whether a type is a stream, or has one in its containers.
bool has_stream(const Type& type);

struct Parameter {
  std::string name;
  std::string doc;
  Type type;
  std::optional<Value> default_value;
  bool kept = false;
  /// The resulting stream refers to it.
  bool streamed = false;
  bool path = false;
};

struct Prototype {
  /// What messages call it.
  std::string_view label() const { return name.empty() ? "callback" : std::string_view(name); }

  /// A member's name without its class.
  std::string_view member_name() const;

  std::string name;
  std::string doc;
  std::string role = "function";
  const Declared* owner = nullptr;
  std::vector<Parameter> params;
  Type result;
  bool quick = false;
  bool stoppable = false;
  /// Hosts give it an async form too.
  bool async = false;
  /// The first parameter is the instance that it is a member of.
  bool has_self = false;
  Lifetime lifetime = Lifetime::kOwn;
  Dispatch dispatch = Dispatch::kFinal;
  /// From `Prepare`. Nothing in this room looks into it.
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

/// Readies a prototype that has just been read for its calls: checks its defaults, and plans.
using Prepare = void (*)(Prototype&);

// Reading. `scope` declares the types that may be named, and may be null.
Signature read_signature(std::string_view json, Prepare prepare);
std::shared_ptr<const Prototype> read_prototype(std::string_view json, const Signature* scope,
                                                Prepare prepare);
Type read_type(std::string_view json, const Signature* scope, Prepare prepare);

// Writing.
std::string to_json(const Signature& signature);
std::string to_json(const Prototype& prototype);
std::string to_json(const Declared& type);

/// A type as one line, such as "list<int32>".
std::string type_text(const Type& type);
/// "add(a: int64, b: int64) -> int64".
std::string call_text(const Prototype& prototype);
/// call_text, and then the fields of each record that it uses: all that a wrapper relies on. It
/// leaves out the last `omitted` parameters.
std::string prototype_text(const Prototype& prototype, size_t omitted = 0);

/// Whether a check against one is a check against the other.
bool same_checks(const Prototype& a, const Prototype& b);

}  // namespace ferrule::runtime
