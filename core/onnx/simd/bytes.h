// Moving bytes, with the 16-byte vectors that every processor has.
#pragma once

#include <cstdint>

namespace ferrule::onnx::simd {

/** y[j * y_stride + i] = x[i * x_stride + j] for i below `rows` and j below `columns`. */
void transpose(const uint8_t* x, int64_t x_stride, uint8_t* y, int64_t y_stride, int64_t rows,
               int64_t columns);

}  // namespace ferrule::onnx::simd
