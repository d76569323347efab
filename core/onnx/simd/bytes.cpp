#include "simd/bytes.h"

#include <algorithm>
#include <cstring>

namespace ferrule::onnx::simd {
namespace {

constexpr int64_t kSide = 16;
using Bytes = uint8_t __attribute__((vector_size(kSide)));

/** Interleaves eight bytes of each vector, from the one at `kFirst` on. */
template <int kFirst>
Bytes zip(Bytes a, Bytes b) {
#define FERRULE_PAIR(i) kFirst + (i), kFirst + (i) + kSide
#define FERRULE_PAIRS                                                                  \
  FERRULE_PAIR(0), FERRULE_PAIR(1), FERRULE_PAIR(2), FERRULE_PAIR(3), FERRULE_PAIR(4), \
      FERRULE_PAIR(5), FERRULE_PAIR(6), FERRULE_PAIR(7)
#ifdef __clang__
  return __builtin_shufflevector(a, b, FERRULE_PAIRS);
#else
  return __builtin_shuffle(a, b, Bytes{FERRULE_PAIRS});
#endif
}

// Four rounds of interleaving transpose a square.
void transpose_square(const uint8_t* x, int64_t x_stride, uint8_t* y, int64_t y_stride) {
  Bytes rows[2][kSide];
  for (int64_t i = 0; i < kSide; ++i) std::memcpy(&rows[0][i], x + i * x_stride, kSide);
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    const Bytes* from = rows[round % 2];
    Bytes* to = rows[1 - round % 2];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kSide / 2; ++i) {
      to[2 * i] = zip<0>(from[i], from[i + kSide / 2]);
      to[2 * i + 1] = zip<kSide / 2>(from[i], from[i + kSide / 2]);
    }
  }
  for (int64_t i = 0; i < kSide; ++i) std::memcpy(y + i * y_stride, &rows[0][i], kSide);
}

}  // namespace

void transpose(const uint8_t* x, int64_t x_stride, uint8_t* y, int64_t y_stride, int64_t rows,
               int64_t columns) {
  if (rows < kSide || columns < kSide) {
    // The inner loop takes the longer way.
    const bool is_tall = rows > columns;
    const int64_t x_step = is_tall ? x_stride : 1, y_step = is_tall ? 1 : y_stride;
    for (int64_t i = 0; i < std::min(rows, columns); ++i) {
      const uint8_t* from = x + i * (is_tall ? 1 : x_stride);
      uint8_t* to = y + i * (is_tall ? y_stride : 1);
      for (int64_t j = 0; j < std::max(rows, columns); ++j) to[j * y_step] = from[j * x_step];
    }
    return;
  }
  // The last square each way overlaps the one before it.
  for (int64_t next_column = 0; next_column < columns; next_column += kSide) {
    const int64_t j = std::min(next_column, columns - kSide);
    for (int64_t next_row = 0; next_row < rows; next_row += kSide) {
      const int64_t i = std::min(next_row, rows - kSide);
      transpose_square(x + i * x_stride + j, x_stride, y + j * y_stride + i, y_stride);
    }
  }
}

}  // namespace ferrule::onnx::simd
