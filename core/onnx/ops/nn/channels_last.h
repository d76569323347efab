// Float32 pooling with the channel axis last, which the operators also use for their own layout.
#pragma once

#include "ops/nn/window.h"

namespace ferrule::onnx {

/** What an average pooling node divides by. */
Divisor divisor_of(const Node& node);

/** Pools over one or two axes: the average, or without a divisor the maximum. */
void pool_channels_last(const Context& context, const Window& window, const ImageShape& image,
                        Divisor divisor, const float* x, float* y);

}  // namespace ferrule::onnx
