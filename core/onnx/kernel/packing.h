// Weights are packed once, however many nodes and subgraphs use them.
#pragma once

#include <functional>

#include "kernel/tensor.h"

namespace ferrule::onnx {

/**
 * What `pack` makes of a constant, for a kernel's constructor. `form` names all else that the
 * result depends on. Kernels that ask for one form of the same elements share one result.
 */
Tensor packed_once(const Tensor& constant, const std::string& form,
                   const std::function<Tensor()>& pack);

/** Some numbers as a part of a form. */
template <class T>
std::string_view bytes_of(const std::vector<T>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)};
}
inline std::string_view bytes_of(const Tensor& numbers) {
  return {static_cast<const char*>(numbers.raw()), numbers.byte_count()};
}

}  // namespace ferrule::onnx
