// For kernels that lack a dtype which ONNX allows them, so that the load refuses it and not the
// run.
#pragma once

#include "kernel/kernel.h"

namespace ferrule::onnx {

using Complexes = Types<std::complex<float>, std::complex<double>>;
/** What arithmetic on real numbers cannot take. */
using Unreal = Both<Complexes, Types<std::string>>;

/** Refuses an input whose dtype is known to be in the set. */
template <class... T>
void refuse_input(const Node& node, int index, Types<T...> /*set*/) {
  const Edge* edge = node.input(index);
  if (edge != nullptr && ((edge->dtype == dtype_of<T>) || ...)) refuse_dtype(edge->dtype);
}

/** The Factory `kMake`, for a node none of whose first `kInputs` inputs has a dtype of `Set`. */
template <class Set, Factory kMake, int kInputs = 1>
std::unique_ptr<Kernel> lacking(Node& node) {
  for (int index = 0; index < kInputs; ++index) refuse_input(node, index, Set{});
  return kMake(node);
}

}  // namespace ferrule::onnx
