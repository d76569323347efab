// Module: a signature, and a function for each of its entries.
#pragma once

#include "call/function.h"

namespace ferrule::runtime {

struct Module final : ferrule_object {
  struct Entry {
    std::vector<Ref<CheckedFunction>> overloads;
    /// The only overload, or the function that chooses among them.
    Ref<Function> function;
  };

  Module() : ferrule_object(FERRULE_MODULE) {}
  static constexpr const char* kNoun = "a module";
  static bool holds(int32_t tag) { return tag == FERRULE_MODULE; }
  void pin_contents() override;

  /// Fails, naming the functions that there are, if none has this name.
  const Entry& entry(std::string_view name) const;

  /// A function for a caller to keep: the overload with `prototype`, or if that is null, any.
  Value function(std::string_view name, const char* prototype);
  /// The file format of a module of the `kind` "model" or "plugin". For other modules it is empty.
  std::string_view format(std::string_view kind) const;

  Signature signature;
  std::map<std::string_view, Entry> entries;
};

struct Implementation {
  ferrule_packed code;
  Context context;
};

Ref<Module> create_module(std::string_view json, std::vector<Implementation> implementations);

}  // namespace ferrule::runtime
