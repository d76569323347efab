// Instances of modules' classes.
#pragma once

#include "instance/guard.h"
#include "value/named.h"
#include "value/object.h"

namespace ferrule::runtime {

/// What an instance is, and what an array class adds to an array.
struct Payload {
  /// Null in an opaque box.
  const Named* type = nullptr;
  Context data;
  Guard guard;
};

struct Instance final : ferrule_object {
  Instance() : ferrule_object(FERRULE_INSTANCE) {}
  const Context* context() const override { return &contents.data; }
  Payload* payload() const override { return &contents; }
  std::string description() const override;

  mutable Payload contents;
};

}  // namespace ferrule::runtime
