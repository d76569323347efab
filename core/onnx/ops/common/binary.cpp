#include "ops/common/binary.h"

#include "ops/common/movement.h"

namespace ferrule::onnx {
inline namespace common {
namespace {

constexpr double kCost = 0.25;

void apply(const Context& context, BinaryLoop loop, const Tensor& a, const Tensor& b, Tensor& y) {
  require_same_dtype(a, b);
  const int64_t size = y.size();
  if (size == 0) return;
  if ((a.size() == size || a.size() == 1) && (b.size() == size || b.size() == 1)) {
    // One row needs no strides, which matters to small models.
    const int64_t a_step = a.size() == size ? 1 : 0;
    const int64_t b_step = b.size() == size ? 1 : 0;
    context.parallel_for(size, kCost, [&](int64_t first, int64_t last) {
      const Block row{
          1, last - first, {first * a_step, first * b_step, first}, {}, {a_step, b_step, 1}};
      loop.run(row, a.raw(), b.raw(), y.raw());
    });
    return;
  }
  const Dims& shape = y.shape();
  Walk(shape,
       {broadcast_strides(a.shape(), shape), broadcast_strides(b.shape(), shape), shape.strides()})
      .visit(context, kCost,
             [&](const Block& block) { loop.run(block, a.raw(), b.raw(), y.raw()); });
}

}  // namespace

void apply_binary(const Context& context, BinarySelector select, const Tensor& a, const Tensor& b,
                  Tensor& y) {
  apply(context, select(a.dtype()), a, b, y);
}

void run_binary(Context& context, BinarySelector select) {
  const Tensor& a = context.input(0);
  const Tensor& b = context.input(1);
  const BinaryLoop loop = select(a.dtype());
  const Dims shape = broadcast_shapes(a.shape(), b.shape());
  apply(context, loop, a, b,
        context.output_reusing(0, a.shape() == shape ? 0 : 1, loop.result, shape));
}

}  // namespace common
}  // namespace ferrule::onnx
