// The enums, records and classes that values can be of, and the process-wide table of them.
#pragma once

#include <ferrule/objects.h>

#include <string>
#include <vector>

namespace ferrule::runtime {

/// What identifies a type that a module declares. It is always the base of a Declared.
struct Named {
  enum Form : uint8_t { kEnum, kRecord, kOptions, kClass, kArrayClass, kException };

  bool has_instances() const {
    switch (form) {
      case kEnum:
      case kRecord:
      case kOptions:
      case kException:
        return false;
      case kClass:
      case kArrayClass:
        break;
    }
    return true;
  }
  /// Whether the data of an instance of `other` is data of this class.
  bool admits(const Named& other) const {
    return this == &other || ((external || other.external) && key == other.key &&
                              form == other.form && layout == other.layout);
  }

  /// Whether an instance of this class is one of `other`.
  bool is_a(const Named& other) const;
  /// The base class, or the definition of an external one. It may take the Lock.
  const Named* above() const;

  Form form = kEnum;
  ferrule_type id = 0;
  std::string name;
  std::string key;
  bool thread_safe = false;
  bool external = false;
  std::string layout;
  const Named* base = nullptr;
  mutable ferrule_class methods{};
  /// The module that declares it, which lives for good.
  ferrule_object* module = nullptr;
  std::string module_name;
};

/// A form's name in a signature, or nothing for a number that is no form.
std::string_view name_of(Named::Form form);

ferrule_type next_type_id();

/// Makes a module's types known to the process, or none of them if a key clashes.
void publish_types(const std::vector<const Named*>& types);

/// A published type, or null.
const Named* find_named(ferrule_type id);

/// The class that an external one stands for, if its module is loaded; else `type` itself.
const Named& definition_of(const Named& type);

/// Moves `data` from `type` to the most derived class that it is known to be part of.
const Named& most_derived(const Named& type, void*& data);

/// The definition of the type `id`. It fails unless that has this form.
const Named& require_named(ferrule_type id, Named::Form form);

}  // namespace ferrule::runtime
