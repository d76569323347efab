// Operators on two broadcast tensors. Only their inner loops are made for each dtype.
#pragma once

#include "ops/common/arithmetic.h"
#include "ops/common/walk.h"

namespace ferrule::onnx {
inline namespace common {

/** The loop of one operation on one dtype. Its operands are `a`, `b` and the dense result. */
struct BinaryLoop {
  void (*run)(const Block& block, const void* a, const void* b, void* y);
  DType result;
};

/** Gives the loop for a dtype, or refuses the dtype. */
using BinarySelector = BinaryLoop (*)(DType dtype);

/** Fills `y`, which may be `a` or `b`. Both have one dtype, and broadcast to the shape of `y`. */
void apply_binary(const Context& context, BinarySelector select, const Tensor& a, const Tensor& b,
                  Tensor& y);

/** Makes output 0 from inputs 0 and 1. */
void run_binary(Context& context, BinarySelector select);

template <class T, auto kOperation>
void binary_block(const Block& block, const void* left, const void* right, void* result) {
  using Result = decltype(kOperation(T(), T()));
  // Only the types that models spend time in are worth three vectorised loops.
  constexpr bool kCommon = std::is_same_v<T, float> || std::is_same_v<T, bool>;
  const Block local = block;  // A store of the result could otherwise alias it.
  for (int64_t i = 0; i < local.rows; ++i) {
    const T* a = static_cast<const T*>(left) + local.start(0, i);
    const T* b = static_cast<const T*>(right) + local.start(1, i);
    Result* y = static_cast<Result*>(result) + local.start(2, i);
    const int64_t count = local.columns;
    if constexpr (kCommon) {
      if (local.step[0] == 0) {
        const T scalar = *a;
        if (local.step[1] == 0) {
          std::fill_n(y, count, kOperation(scalar, *b));
        } else {
          for (int64_t j = 0; j < count; ++j) y[j] = kOperation(scalar, b[j]);
        }
      } else if (local.step[1] == 0) {
        const T scalar = *b;
        for (int64_t j = 0; j < count; ++j) y[j] = kOperation(a[j], scalar);
      } else {
        for (int64_t j = 0; j < count; ++j) y[j] = kOperation(a[j], b[j]);
      }
    } else {
      for (int64_t j = 0; j < count; ++j, a += local.step[0], b += local.step[1]) {
        y[j] = kOperation(*a, *b);
      }
    }
  }
}

/** The BinarySelector of an operation on elements, for the types in `Set`. */
template <class Set, auto kOperation>
BinaryLoop binary_loop(DType dtype) {
  BinaryLoop loop{};
  dispatch<Set>(dtype, [&]<class T>() {
    loop = {binary_block<T, kOperation>, dtype_of<decltype(kOperation(T(), T()))>};
  });
  return loop;
}

/** The Factory of an operator that applies `kOperation` to pairs of elements. */
template <class Set, auto kOperation>
std::unique_ptr<Kernel> binary(Node& /*node*/) {
  return make_stateless(
      [](Context& context) { run_binary(context, binary_loop<Set, kOperation>); });
}

}  // namespace common
}  // namespace ferrule::onnx
