// The float32 matrix product that MatMul, Gemm, the convolutions and attention share.
#pragma once

#include <cstdint>
#include <limits>

#include "simd/simd.h"

namespace ferrule::onnx {

/**
 * A right-hand matrix in the order that the product reads it: panels as wide as a register tile,
 * each padded with zeros to whole vectors. It does not own its memory.
 */
struct PackedMatrix {
  const float* data = nullptr;
  int64_t depth = 0;  // Its rows.
  int64_t columns = 0;
};

/** Every panel width divides this, so bands of this many columns may be packed one by one. */
inline constexpr int64_t kPackingBand = 64;

/** The floats that a packed matrix takes. */
int64_t packed_size(int64_t depth, int64_t columns);

/** Packs the matrix whose element (k, n) is b[k * row_stride + n * column_stride] into `memory`. */
PackedMatrix pack_matrix(const float* b, int64_t depth, int64_t columns, int64_t row_stride,
                         int64_t column_stride, float* memory);

/** Copies one column of a packed matrix. */
void copy_column(const PackedMatrix& matrix, int64_t column, float* to);

/**
 * The left-hand matrix of a product. Row i starts at `data + starts[i]`, or without `starts` at
 * `data + i * stride`. It is contiguous, or made of `run_count` equal runs at the offsets `runs`.
 */
struct MatrixRows {
  const float* data = nullptr;
  int64_t count = 0;
  int64_t stride = 0;
  const int64_t* starts = nullptr;
  const int64_t* runs = nullptr;
  int64_t run_count = 1;
};

/** An activation that a product applies while its results are in the cache: a clamp, then a map. */
struct Activation {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
  simd::Map map = nullptr;
};

/** c = activation(a * b + bias + addend). */
struct Product {
  MatrixRows a;
  PackedMatrix b;
  float* c = nullptr;
  int64_t c_stride = 0;
  const float* bias = nullptr;    // One for each column, or null.
  const float* addend = nullptr;  // Laid out like `c`, or null. May be `c`.
  Activation activation = {};

  /**
   * Several products at once, of matrices that `packed_size` separates in `b` and these distances
   * separate in `a`, and in `c` and the addend. Each has its own part of the bias.
   */
  int64_t groups = 1;
  int64_t a_group_step = 0;
  int64_t c_group_step = 0;

  /** Starts with the last panels of `b`, which the cache still has after a product that ran
   * forwards. */
  bool backwards = false;
};

/** Computes the product on at most `threads` threads. Their number does not change the result. */
void multiply(const Product& product, int threads);

}  // namespace ferrule::onnx
