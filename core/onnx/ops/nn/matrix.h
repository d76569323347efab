// Matrix products of any element type, for operators whose matrices arrive at run time.
#pragma once

#include "kernel/kernel.h"
#include "simd/gemm.h"

namespace ferrule::onnx {

/** A borrowed matrix whose element (i, j) is data[i * row_stride + j * column_stride]. */
template <class T>
struct Matrix {
  const T* data;
  int64_t row_stride;
  int64_t column_stride = 1;
};

/** a * b + c, which for integers wraps around. */
template <class T>
T multiply_add(T a, T b, T c) {
  if constexpr (std::is_integral_v<T>) {
    using Bits = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<Bits>(a) * static_cast<Bits>(b) + static_cast<Bits>(c));
  } else {
    return a * b + c;
  }
}

/** Multiplies [rows, depth] matrices by [depth, columns] ones, with scratch memory taken once. */
template <class T>
class Multiplier {
 public:
  Multiplier(Context& context, int64_t rows, int64_t depth, int64_t columns)
      : threads_(context.threads()), rows_(rows), depth_(depth), columns_(columns) {}

  /** Makes the next products have this many rows, at most as many as at first. */
  void use_rows(int64_t rows) { rows_ = rows; }

  /** Writes a * b to the dense matrix `c`. */
  void operator()(Matrix<T> a, Matrix<T> b, T* c) const {
    const double cost = static_cast<double>(depth_) * static_cast<double>(columns_) / 2;
    parallel_for(threads_, rows_, cost, [&](int64_t first, int64_t last) {
      const int64_t columns = columns_;
      for (int64_t i = first; i < last; ++i) {
        T* sums = c + i * columns;
        std::fill_n(sums, columns, T{});
        for (int64_t k = 0; k < depth_; ++k) {
          const T factor = a.data[i * a.row_stride + k * a.column_stride];
          const T* row = b.data + k * b.row_stride;
          for (int64_t j = 0; j < columns; ++j) {
            sums[j] = multiply_add(factor, row[j * b.column_stride], sums[j]);
          }
        }
      }
    });
  }

 private:
  int threads_;
  int64_t rows_, depth_, columns_;
};

/** The float32 product, by the vector kernels. One of a's strides must be 1. */
template <>
class Multiplier<float> {
 public:
  Multiplier(Context& context, int64_t rows, int64_t depth, int64_t columns);
  void use_rows(int64_t rows) { rows_ = rows; }
  void operator()(Matrix<float> a, Matrix<float> b, float* c);

 private:
  Context& context_;
  int64_t most_rows_, rows_, depth_, columns_;
  float* packed_;
  float* transposed_ = nullptr;
};

/** A packed copy of a constant matrix. */
class PackedWeights {
 public:
  PackedWeights() = default;
  PackedWeights(Matrix<float> b, int64_t depth, int64_t columns);
  /** For a matrix that lies in a node's constant. Other nodes that pack it share the copy. */
  PackedWeights(const Tensor& constant, Matrix<float> b, int64_t depth, int64_t columns);

  const PackedMatrix& matrix() const { return matrix_; }

 private:
  Tensor memory_;
  PackedMatrix matrix_;
};

/** How MatMul pairs the matrices of two tensors, by NumPy's rules. */
struct MatMulShape {
  MatMulShape(const Dims& a, const Dims& b);

  /** Where each operand's matrix for one of the `count` products starts. */
  int64_t a_offset(int64_t product) const;
  int64_t b_offset(int64_t product) const;

  int64_t rows, depth, columns, count;
  Dims batch, a_strides, b_strides, result;
};

}  // namespace ferrule::onnx
