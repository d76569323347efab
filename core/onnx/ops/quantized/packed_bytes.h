// 8-bit weights in the order that the integer kernels read them.
#pragma once

#include "kernel/kernel.h"
#include "simd/quantized.h"

namespace ferrule::onnx {

inline int64_t round_up(int64_t count, int64_t unit) { return (count + unit - 1) / unit * unit; }

/** Element `index` of a tensor of bytes, of which one value stands for all, and no tensor for 0. */
int code_at(const Tensor& codes, int64_t index);

/** The right-hand matrices of some products: one for each group. */
struct ByteWeights {
  int64_t depth() const { return checked_multiply(channels, taps); }
  /** Fails unless the codes are bytes, with zero points that suit them. */
  void check() const;

  /** [channels, columns], or with `by_column` [groups, columns, channels, taps]. */
  Tensor codes;
  /** For code_at: the zero point of each group's columns in turn. */
  Tensor zeros;
  bool by_column = false;
  int64_t groups = 1, columns = 0, channels = 0, taps = 1;
};

/** Weights as panels, at about one byte each. A depth is a tap and then a channel. */
class PackedBytes {
 public:
  /** For a node's constant. Other nodes that pack it share the copy. */
  explicit PackedBytes(const ByteWeights& weights);
  /** For a kernel's run. */
  PackedBytes(Context& context, const ByteWeights& weights);

  /** Each group's panels follow the last one's, in memory as well. */
  simd::IntegerPanel panel(int64_t index) const;
  /** For each column, the sum of its weights less their zero point. */
  const int32_t* sums() const { return static_cast<const int32_t*>(memory_.raw()); }
  /** What is left of each column's zero point in the panels, or null if that is 0 for all. */
  const int32_t* zeros() const { return has_zeros_ ? sums() + list_size() : nullptr; }

  int64_t groups, columns, depth;
  /** Of each group. */
  int64_t panels;

 private:
  struct Place {
    int64_t start, paired, steps;
  };

  explicit PackedBytes(const ByteWeights& weights, std::nullptr_t);
  int64_t list_size() const { return round_up(groups * columns + simd::kChannelBand, 16); }
  int64_t header_size() const;
  int64_t most_bytes() const;
  int64_t work_size() const;
  /** Gives the bytes that it used. */
  int64_t pack(const ByteWeights& weights, uint8_t* work, uint8_t* memory) const;
  void find_zeros();

  /** The sums, the zeros, a Place for each panel, and the panels. */
  Tensor memory_;
  bool has_zeros_ = false;
};

}  // namespace ferrule::onnx
