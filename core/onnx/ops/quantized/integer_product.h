// Exact products of 8-bit matrices, and what becomes of their sums.
#pragma once

#include "ops/quantized/packed_bytes.h"
#include "simd/gemm.h"

namespace ferrule::onnx {

/** The scale and zero point of a whole tensor of bytes. */
struct Coding {
  /** The least and the greatest code that an activation's bounds leave, less the zero point. */
  std::pair<float, float> bounds(const Activation& activation) const;
  /** What makes its codes unsigned, as an exclusive or. The zero point rises by as much. */
  uint8_t flip() const { return dtype == DType::int8 ? 128 : 0; }

  DType dtype = DType::undefined;
  float scale = 1;
  int zero = 0;
};

/** Where a product's results go, and in what form. Each list has a value for each column. */
struct Destination {
  /** With int32, the sums are stored. With a dtype of bytes, the real results are quantised. */
  Coding coding = {DType::int32};
  void* y = nullptr;
  /** Added to the sums, or null. */
  const int32_t* shift = nullptr;
  /** A real result is sum * factor * scales + bias. `scales` may have one value for all. */
  float factor = 1;
  const Tensor* scales = nullptr;
  const float* bias = nullptr;
  /** For float32: laid out like `y`, or null. Codes take only the bounds of the activation. */
  const float* addend = nullptr;
  Activation activation = {};
};

/** Turns blocks of sums into results. Any number of threads may use it. */
class SumWriter {
 public:
  /** The sums are of codes whose zero point is `zero`, by weights with those `weight_sums`. */
  SumWriter(Context& context, const Destination& destination, int64_t columns,
            const int32_t* weight_sums, int zero);

  /** Writes a block that has its sums, its size and its zeros set, at that row and column. */
  void write(simd::IntegerResults& block, int64_t row, int64_t column) const;

 private:
  simd::IntegerResults whole_ = {};
  void (*finish_)(const simd::IntegerResults&);
  simd::Map map_;
  int64_t item_size_;
};

/** A left-hand matrix of bytes. Its rows lie as those of `layout` do, whose `data` is not used. */
struct ByteRows {
  const uint8_t* data;
  /** The bytes that may be read from `data` on. */
  int64_t size;
  MatrixRows layout;
  /** From one group's part of a row to the next's. */
  int64_t group_step = 0;
};

/** Multiplies matrices of at most `rows` rows, of that coding, with scratch memory taken once. */
class IntegerProduct {
 public:
  IntegerProduct(Context& context, const Coding& coding, int64_t rows, const PackedBytes& b,
                 const Destination& destination);

  /** Writes the results from row `first` of the destination on. */
  void operator()(const ByteRows& a, int64_t first) const;

 private:
  struct Chunk;
  void take(const ByteRows& a, int64_t group, int64_t row, int64_t rows, int thread,
            Chunk& chunk) const;
  void multiply(const Chunk& chunk, int64_t panel, int64_t first) const;

  const PackedBytes& b_;
  int threads_;
  /** What turns a code into the kind of byte that the kernel takes. */
  uint8_t flip_;
  SumWriter writer_;
  /** For each thread, room for the rows of a chunk and for their sums. */
  int64_t stride_, chunk_rows_, room_;
  uint8_t* copies_;
  int32_t* row_sums_;
};

}  // namespace ferrule::onnx
