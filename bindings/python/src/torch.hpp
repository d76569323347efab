// Asks torch about a tensor through its stable C interface, without linking to it.
#pragma once

#include "object.hpp"

#include <ferrule/ferrule.h>

#include <cstdint>

namespace ferrule::python {

/// Reads whether a torch.Tensor is lazily negated. The method `is_neg` gives up the GIL to answer,
/// and so takes forty times as long.
class NegationReader {
 public:
  /// The reader for tensors of this one's exact type. It rules out nothing unless torch has
  /// `torch_is_neg`, as it does from 2.16, and lays out its tensors as we know them.
  static NegationReader find(PyObject* tensor, const DLPackExchangeAPI& table);

  /// Whether the tensor is known not to be negated.
  bool rules_out(PyObject* tensor) const {
    bool negated = true;
    return is_neg_ != nullptr && is_neg_(handle_of(tensor), &negated) == 0 && !negated;
  }

 private:
  // torch's handle is the address of a counted pointer. A Python tensor has one after its header.
  static void* handle_of(PyObject* tensor) { return tensor + 1; }

  std::int32_t (*is_neg_)(void* handle, bool* negated) = nullptr;
};

}  // namespace ferrule::python
