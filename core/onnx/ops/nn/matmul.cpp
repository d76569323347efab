// Matrix products.
#include "ops/nn/broadcast.h"
#include "ops/nn/fused.h"
#include "ops/nn/matrix.h"

namespace ferrule::onnx {
namespace {

using Multipliable = Both<Floats, Types<int32_t, int64_t, uint32_t, uint64_t>>;

/** Whole products go to the threads, each of which packs its own. */
void multiply_batches(Context& context, const MatMulShape& shape, const float* a, const float* b,
                      float* c) {
  const int64_t room = packed_size(shape.depth, shape.columns);
  float* memory = context.scratch<float>(checked_multiply(room, context.threads()));
  const double cost = static_cast<double>(room) * static_cast<double>(shape.rows + 8) / 48;
  context.parallel_for(shape.count, cost, [&](int64_t first, int64_t last, int thread) {
    for (int64_t i = first; i < last; ++i) {
      multiply({.a = {a + shape.a_offset(i), shape.rows, shape.depth},
                .b = pack_matrix(b + shape.b_offset(i), shape.depth, shape.columns, shape.columns,
                                 1, memory + thread * room),
                .c = c + i * shape.rows * shape.columns,
                .c_stride = shape.columns},
               1);
    }
  });
}

void mat_mul(Context& context) {
  const Tensor &a = context.input(0), &b = context.input(1);
  MatMulShape shape(a.shape(), b.shape());
  Tensor& y = context.output(0, a.dtype(), shape.result);
  if (y.size() == 0) return;
  if (b.rank() <= 2) {
    shape.rows *= shape.count;
    shape.count = 1;
  }
  dispatch<Multipliable>(a.dtype(), [&]<class T>() {
    if constexpr (std::is_same_v<T, float>) {
      if (shape.count >= context.threads()) {
        return multiply_batches(context, shape, a.data<T>(), b.data<T>(), y.data<T>());
      }
    }
    Multiplier<T> multiplier(context, shape.rows, shape.depth, shape.columns);
    for (int64_t i = 0; i < shape.count; ++i) {
      multiplier({a.data<T>() + shape.a_offset(i), shape.depth},
                 {b.data<T>() + shape.b_offset(i), shape.columns},
                 y.data<T>() + i * shape.rows * shape.columns);
    }
  });
}

/** alpha * product + beta * c. Integers stay exact where the factors are whole. */
template <class T>
T weigh(float alpha, T product, float beta, T c) {
  if constexpr (std::is_integral_v<T>) {
    const auto is_whole = [](float x) { return std::abs(x) < 0x1p31f && x == std::trunc(x); };
    const auto whole = [](float x) { return static_cast<T>(static_cast<int64_t>(x)); };
    if (is_whole(alpha) && is_whole(beta)) {
      return multiply_add(whole(alpha), product, multiply_add(whole(beta), c, T{}));
    }
    const double sum = alpha * static_cast<double>(product) + beta * static_cast<double>(c);
    require(sum >= static_cast<double>(std::numeric_limits<T>::min()) &&
                sum < std::ldexp(1.0, std::numeric_limits<T>::digits),
            "the result ", sum, " does not fit in ", dtype_of<T>);
    return static_cast<T>(sum);
  } else {
    return alpha * product + beta * c;
  }
}

class Gemm final : public Kernel {
 public:
  explicit Gemm(const Node& node)
      : alpha_(node.get_float("alpha", 1)),
        beta_(node.get_float("beta", 1)),
        transpose_a_(node.get_bool("transA", false)),
        transpose_b_(node.get_bool("transB", false)),
        any_rank_(node.since(29)) {}

  void run(Context& context) const override {
    const Tensor &a = context.input(0), &b = context.input(1);
    if (!any_rank_) require_rank(a, 2, "A");
    require_rank(b, 2, "B");
    const bool transpose_a = transpose_a_ && a.rank() > 1;
    Dims a_shape = a.shape(), b_shape = b.shape();
    if (transpose_a) std::swap(a_shape[a.rank() - 2], a_shape.back());
    if (transpose_b_) std::swap(b_shape[0], b_shape[1]);
    MatMulShape shape(a_shape, b_shape);
    Tensor& y = context.output(0, a.dtype(), shape.result);
    if (y.size() == 0) return;
    if (!transpose_a) {
      shape.rows *= shape.count;
      shape.count = 1;
    }
    const bool adds = context.has_input(2) && beta_ != 0;
    const Tensor c = adds ? expanded(context, context.input(2), shape.result) : Tensor();

    dispatch<Multipliable>(a.dtype(), [&]<class T>() {
      T* result = y.data<T>();
      Multiplier<T> multiplier(context, shape.rows, shape.depth, shape.columns);
      for (int64_t i = 0; i < shape.count; ++i) {
        const T* left = a.data<T>() + shape.a_offset(i);
        multiplier(transpose_a ? Matrix<T>{left, 1, shape.rows} : Matrix<T>{left, shape.depth},
                   transpose_b_ ? Matrix<T>{b.data<T>(), 1, shape.depth}
                                : Matrix<T>{b.data<T>(), shape.columns},
                   result + i * shape.rows * shape.columns);
      }
      if (alpha_ == 1 && !adds) return;
      const T* addend = adds ? c.data<T>() : nullptr;
      for (int64_t i = 0; i < y.size(); ++i) {
        result[i] = weigh(alpha_, result[i], adds ? beta_ : 0, adds ? addend[i] : T{});
      }
    });
  }

 private:
  float alpha_, beta_;
  bool transpose_a_, transpose_b_, any_rank_;
};

class GroupedMatMul final : public Kernel {
 public:
  explicit GroupedMatMul(const Node& node) : transpose_(node.get_bool("transB", false)) {}

  void run(Context& context) const override {
    const Tensor &x = context.input(0), &weights = context.input(1), &indices = context.input(2);
    require_rank(x, 2, "input");
    require_rank(weights, 3, "weights");
    require_rank(indices, 2, "group_indices");
    const int64_t groups = weights.dim(0), depth = x.dim(1), choices = indices.dim(1);
    const int64_t columns = weights.dim(transpose_ ? 1 : 2);
    require(weights.dim(transpose_ ? 2 : 1) == depth && indices.dim(0) == x.dim(0), "input ",
            x.shape(), ", weights ", weights.shape(), " and group_indices ", indices.shape(),
            " do not match");
    const Tensor* bias = context.optional_input(3);
    if (bias != nullptr) require_shape(*bias, {groups, columns}, "bias");
    Tensor& y = context.output(0, x.dtype(), {x.dim(0), choices, columns});
    if (y.size() == 0) return;

    // The selections, sorted by group, so that each group takes one product.
    const int64_t count = indices.size();
    const Dims chosen = indices.to_dims();
    int64_t* order = context.scratch<int64_t>(count);
    for (int64_t i = 0; i < count; ++i) {
      if (chosen[i] < 0 || chosen[i] >= groups) {
        fail_index("group index ", chosen[i], " is out of range for ", groups, " groups");
      }
      order[i] = i;
    }
    std::sort(order, order + count, [&](int64_t a, int64_t b) { return chosen[a] < chosen[b]; });

    dispatch<Floats>(x.dtype(), [&]<class T>() {
      T* rows = context.scratch<T>(checked_multiply(count, depth));
      T* products = context.scratch<T>(y.size());
      Multiplier<T> multiplier(context, count, depth, columns);
      for (int64_t first = 0, last = 0; first < count; first = last) {
        const int64_t group = chosen[order[first]];
        for (; last < count && chosen[order[last]] == group; ++last) {
          std::copy_n(x.data<T>() + order[last] / choices * depth, depth, rows + last * depth);
        }
        const T* b = weights.data<T>() + group * depth * columns;
        multiplier.use_rows(last - first);
        multiplier({rows + first * depth, depth},
                   transpose_ ? Matrix<T>{b, 1, depth} : Matrix<T>{b, columns},
                   products + first * columns);
      }
      for (int64_t i = 0; i < count; ++i) {
        const T* shift = bias != nullptr ? bias->data<T>() + chosen[order[i]] * columns : nullptr;
        T* to = y.data<T>() + order[i] * columns;
        for (int64_t j = 0; j < columns; ++j) {
          to[j] = products[i * columns + j] + (shift != nullptr ? shift[j] : 0);
        }
      }
    });
  }

 private:
  bool transpose_;
};

/** Prefers the kernel with packed weights to `kGeneral`. */
template <Factory kGeneral>
std::unique_ptr<Kernel> make_product(Node& node) {
  return is_dense(node) ? make_dense(node) : kGeneral(node);
}

}  // namespace

FERRULE_MATH_OPERATOR(MatMul, "Multiplies matrices, broadcasting the axes before them.",
                      make_product<make<mat_mul>>)
FERRULE_MATH_OPERATOR(Gemm, "Computes alpha * A * B + beta * C, with A and B perhaps transposed.",
                      make_product<make<Gemm>>)
FERRULE_MATH_OPERATOR(GroupedMatMul, "Multiplies each row by the weight matrices chosen for it.",
                      make<GroupedMatMul>)

}  // namespace ferrule::onnx
