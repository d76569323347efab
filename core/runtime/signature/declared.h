// The enums, records and classes that modules declare, and the process-wide table of them.
#pragma once

#include "signature/signature.h"

namespace ferrule::runtime {

/// An enum's value or a record's field.
struct Member {
  std::string name;
  std::string doc;
  int64_t value = 0;
  Type type;
};

struct Declared {
  enum Form : uint8_t { kEnum, kRecord, kClass, kArrayClass };
  static constexpr std::string_view kFormNames[] = {"enum", "record", "class", "array_class"};

  const Member* find_value(int64_t value) const;
  bool has_instances() const { return form == kClass || form == kArrayClass; }
  /// Whether the data of an instance of `other` is data of this class.
  bool admits(const Declared& other) const {
    return this == &other || ((external || other.external) && key == other.key &&
                              form == other.form && layout == other.layout);
  }

  Form form = kEnum;
  ferrule_type id = 0;
  std::string name;
  std::string doc;
  std::string key;
  std::vector<Member> members;
  bool thread_safe = false;
  bool external = false;
  std::string layout;
  ArraySpec array;
  /// The module that declares it, which lives for good.
  ferrule_object* module = nullptr;
  std::string module_name;
};

ferrule_type next_type_id();

/// Makes a module's types known to the process, or none of them if a key clashes.
void publish_types(const Signature& signature, ferrule_object* module);

/// A published type, or null.
const Declared* find_declared(ferrule_type id);

/// The class that an external one stands for, if its module is loaded; else `type` itself.
const Declared* definition_of(const Declared* type);

}  // namespace ferrule::runtime
