// The one loop over strided operands, which broadcasting, copying and reducing share.
#pragma once

#include <array>

#include "kernel/kernel.h"

namespace ferrule::onnx {
inline namespace common {

/** A matrix of positions. Operand k's element is `offset[k] + i * row_step[k] + j * step[k]`. */
struct Block {
  static constexpr int kOperands = 4;
  int64_t rows;
  int64_t columns;
  std::array<int64_t, kOperands> offset;
  std::array<int64_t, kOperands> row_step;
  std::array<int64_t, kOperands> step;

  /** Where row `i` of an operand starts. */
  int64_t start(int operand, int64_t i) const { return offset[operand] + i * row_step[operand]; }
};

/** A borrowed callable that takes a Block. */
class BlockTask {
 public:
  template <class Body>
  BlockTask(const Body& body)
      : body_(&body), call_([](const void* self, const Block& block) {
          (*static_cast<const Body*>(self))(block);
        }) {}

  void operator()(const Block& block) const { call_(body_, block); }

 private:
  const void* body_;
  void (*call_)(const void*, const Block&);
};

/** Covers a shape in row-major order with blocks that are as large as the strides allow. */
class Walk {
 public:
  /** Each operand has one stride, in elements, for each axis of `shape`. */
  Walk(const Dims& shape, std::initializer_list<Dims> strides);

  /** Covers the positions from `first` up to `last`. */
  void visit(int64_t first, int64_t last, BlockTask task) const;
  void visit(BlockTask task) const { visit(0, size_, task); }
  /** Covers every position, on several threads if the `cost` of one, in nanoseconds, merits it. */
  void visit(const Context& context, double cost, BlockTask task) const;

 private:
  int64_t size_;
  int operands_;
  // The merged axes, innermost first. There are at least two.
  Dims extents_;
  std::array<Dims, Block::kOperands> strides_;
};

/** The strides that read a dense tensor of shape `from` as if it had the broadcast shape `to`. */
Dims broadcast_strides(const Dims& from, const Dims& to);

/** A dense tensor seen as [outer, extent, inner] around one of its axes. */
struct AxisView {
  AxisView(const Dims& shape, int axis)
      : outer(shape.product(0, axis)),
        extent(shape[axis]),
        inner(shape.product(axis + 1, shape.size())) {}
  AxisView(int64_t outer, int64_t extent, int64_t inner)
      : outer(outer), extent(extent), inner(inner) {}

  /** Where one of the `outer * inner` lines along the axis starts. Its stride is `inner`. */
  int64_t line_start(int64_t line) const { return line / inner * extent * inner + line % inner; }

  int64_t outer;
  int64_t extent;
  int64_t inner;
};

/** `axes`, each in [0, rank). One that is out of range or repeated is an error. */
Dims normalize_axes(const Dims& axes, int rank);

/** 0, 1, ..., `rank` - 1. */
Dims all_axes(int rank);

/** `shape` with another extent on one axis. */
Dims with_extent(Dims shape, int axis, int64_t extent);

}  // namespace common
}  // namespace ferrule::onnx
