// Asks torch about a tensor through its stable C interface, without linking to it.
#pragma once

#include "object.hpp"

#include <ferrule/ferrule.h>

#include <cstdint>

namespace ferrule::python {

/// Reads what a torch.Tensor's methods would answer. `is_neg` gives up the GIL to do so, and takes
/// forty times as long.
class TorchReader {
 public:
  /// The reader for tensors of this one's exact type. It knows nothing unless torch lays out its
  /// tensors as we know them and has the function, as it has `torch_is_neg` from 2.16.
  static TorchReader find(PyObject* tensor, const DLPackExchangeAPI& table);

  /// Whether the tensor is known not to be lazily negated.
  bool rules_out_negation(PyObject* tensor) const {
    bool negated = true;
    return is_neg_ != nullptr && is_neg_(handle_of(tensor), &negated) == 0 && !negated;
  }

  /// Reads how many elements of its storage come before the tensor. False if it cannot.
  bool read_offset(PyObject* tensor, std::int64_t& offset) const {
    return storage_offset_ != nullptr && storage_offset_(handle_of(tensor), &offset) == 0;
  }

 private:
  template <class Answer>
  using Getter = std::int32_t(void* handle, Answer* answer);

  // torch's handle is the address of a counted pointer. A Python tensor has one after its header.
  static void* handle_of(PyObject* tensor) { return tensor + 1; }

  Getter<bool>* is_neg_ = nullptr;
  Getter<std::int64_t>* storage_offset_ = nullptr;
};

}  // namespace ferrule::python
