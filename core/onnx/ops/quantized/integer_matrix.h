// Exact products of 8-bit matrices. The operands are widened to 16 bits, less their zero points.
#pragma once

#include "kernel/kernel.h"

namespace ferrule::onnx {

/** The pairs that a depth takes. An odd one is padded with a zero. */
inline int64_t pairs_of(int64_t depth) { return depth / 2 + depth % 2; }

/**
 * Writes x - zero, for 8-bit `x`. `zero` broadcasts to it, or is an undefined tensor for none. `x`
 * is taken as [outer, depth, inner], and `paired` as [outer, pairs_of(depth), inner, 2].
 */
void center_in_pairs(const Tensor& x, const Tensor& zero, int64_t depth, int64_t inner,
                     int16_t* paired);

/** The right-hand matrix of a product, which is made a panel of columns at a time. */
class Panels {
 public:
  /**
   * Writes the panel that starts at `column`, as simd::IntegerTile reads it. Gives the bytes that
   * the next panel is made from, if they are worth fetching meanwhile.
   */
  virtual std::span<const int8_t> fill(int64_t column, int16_t* panel) const = 0;

 protected:
  ~Panels() = default;
};

/** A constant matrix in the order of its panels. It stays one byte for each weight. */
class PackedBytes final : public Panels {
 public:
  /** `zero` has one value or one for each column, or is an undefined tensor. */
  PackedBytes(const Tensor& matrix, const Tensor& zero);
  std::span<const int8_t> fill(int64_t column, int16_t* panel) const override;

  const Dims& shape() const { return shape_; }

 private:
  Dims shape_;
  Tensor codes_, zeros_;
};

/** The windows of an image of [channel pairs, pixels, 2], one in each column. */
struct Windows final : Panels {
  std::span<const int8_t> fill(int64_t column, int16_t* panel) const override;

  const int16_t* image = nullptr;
  int64_t channel_pairs = 0, pixels = 0, columns = 0, taps = 1;
  /** As tap_sources gives them. Without them the image itself is the matrix. */
  const int64_t* sources = nullptr;
};

/** Multiplies [rows, 2 * pairs] matrices by ones of `columns`, with scratch memory taken once. */
class IntegerMultiplier {
 public:
  IntegerMultiplier(Context& context, int64_t rows, int64_t pairs, int64_t columns);

  /** `a` and `c` are dense. The sums wrap around. */
  void operator()(const int16_t* a, const Panels& b, int32_t* c) const;

 private:
  int threads_;
  int64_t rows_, pairs_, columns_, room_;
  int16_t* panels_;
};

}  // namespace ferrule::onnx
