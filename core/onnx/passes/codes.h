// What the passes for quantised models recognise.
#pragma once

#include "ops/quantized/layers.h"
#include "passes/match.h"

namespace ferrule::onnx {

/** A tensor of bytes, with the scale and the zero point, which may be null, that it is read by. */
struct Codes {
  explicit operator bool() const { return codes != nullptr; }

  Edge *codes = nullptr, *scale = nullptr, *zero = nullptr;
};

/** Whether an edge is a constant of that dtype, with one value or a list of `count`. */
bool is_parameter(const Edge* edge, DType dtype, int64_t count = 1);

/**
 * The operands of a QuantizeLinear or DequantizeLinear between float32 and bytes, if it has one
 * constant, ordinary scale and zero point. `count` allows a list of them too, along `axis`.
 */
Codes codes_of(const Node* node, int64_t count = 1, int axis = 0);

/** Whether two tensors' codes mean the same. */
bool have_same_coding(const Codes& a, const Codes& b);

}  // namespace ferrule::onnx
