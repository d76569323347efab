// Operators that reduce any set of axes.
#include "ops/common/arithmetic.h"
#include "ops/common/convert.h"
#include "ops/common/movement.h"

namespace ferrule::onnx {
namespace {

constexpr auto kSame = [](auto x) { return x; };
constexpr auto kSquare = [](auto x) { return kMultiply(x, x); };

/** One reduction: the input, and the results with a stride of 0 along each reduced axis. */
struct Job {
  Context& context;
  const Tensor& x;
  Tensor& y;
  const Walk& walk;
  /** The number of equal parts of the input that share no result. */
  int64_t parts;

  void visit(BlockTask task) const {
    const int64_t size = x.size() / parts;
    context.parallel_for(parts, 0.25 * static_cast<double>(size), [&](int64_t first, int64_t last) {
      walk.visit(first * size, last * size, task);
    });
  }

  /** Sets every result, saturating an infinity for integers. */
  template <class T>
  void start(double value) const {
    std::fill_n(y.data<T>(), y.size(), cast_number<T>(value));
  }

  /** Replaces each result by a function of it. */
  template <class Set, class Function>
  void finish(Function function) const {
    dispatch<Set>(y.dtype(), [&]<class T>() {
      for (T& result : std::span(y.data<T>(), y.size())) result = cast_number<T>(function(result));
    });
  }
};

/** Independent lanes let the loop vectorise. They and the halving also limit rounding errors. */
template <class T, auto kMap, auto kCombine>
T reduce_row(const T* x, int64_t count) {
  constexpr int64_t kLanes = 16;
  T result = kMap(x[0]);
  int64_t done = 1;
  if constexpr (std::is_floating_point_v<T>) {
    if (count > 4096) {
      return kCombine(reduce_row<T, kMap, kCombine>(x, count / 2),
                      reduce_row<T, kMap, kCombine>(x + count / 2, count - count / 2));
    }
    if (count >= 2 * kLanes) {
      T lanes[kLanes];
      for (int64_t k = 0; k < kLanes; ++k) lanes[k] = kMap(x[k]);
      for (done = kLanes; done + kLanes <= count; done += kLanes) {
#pragma GCC unroll 4
        for (int64_t k = 0; k < kLanes; ++k) lanes[k] = kCombine(lanes[k], kMap(x[done + k]));
      }
      for (int64_t k = 0; k < 4; ++k) {
        lanes[k] =
            kCombine(kCombine(lanes[k], lanes[k + 4]), kCombine(lanes[k + 8], lanes[k + 12]));
      }
      result = kCombine(kCombine(lanes[0], lanes[1]), kCombine(lanes[2], lanes[3]));
    }
  }
  for (; done < count; ++done) result = kCombine(result, kMap(x[done]));
  return result;
}

template <auto kMap, auto kCombine>
void accumulate(const Job& job, double identity) {
  dispatch<Wide>(job.x.dtype(), [&]<class T>() {
    job.start<T>(identity);
    job.visit([&job](const Block block) {
      for (int64_t i = 0; i < block.rows; ++i) {
        const T* x = job.x.data<T>() + block.start(0, i);
        T* y = job.y.data<T>() + block.start(1, i);
        if (block.step[1] == 0) {
          *y = kCombine(*y, reduce_row<T, kMap, kCombine>(x, block.columns));
        } else {
          for (int64_t j = 0; j < block.columns; ++j) y[j] = kCombine(y[j], kMap(x[j]));
        }
      }
    });
  });
}

void sum(const Job& job) { accumulate<kSame, kAdd>(job, 0); }
void sum_of_squares(const Job& job) { accumulate<kSquare, kAdd>(job, 0); }
void l1_norm(const Job& job) { accumulate<kAbsolute, kAdd>(job, 0); }
void product(const Job& job) { accumulate<kSame, kMultiply>(job, 1); }
void maximum(const Job& job) { accumulate<kSame, kMaximum>(job, -HUGE_VAL); }
void minimum(const Job& job) { accumulate<kSame, kMinimum>(job, HUGE_VAL); }

void mean(const Job& job) {
  sum(job);
  const int64_t count = job.x.size() / job.y.size();
  job.finish<Wide>([count]<class T>(T total) { return total / static_cast<T>(count); });
}

void l2_norm(const Job& job) {
  sum_of_squares(job);
  job.finish<Wide>([](auto total) { return std::sqrt(total); });
}

void log_sum(const Job& job) {
  sum(job);
  job.finish<Wide>([](auto total) { return std::log(total); });
}

/** Subtracts each maximum first, so that no term overflows. */
void log_sum_exp(const Job& job) {
  maximum(job);
  dispatch<Wide>(job.x.dtype(), [&]<class T>() {
    const T* x = job.x.data<T>();
    T* peaks = job.y.data<T>();
    auto* sums = job.context.scratch<double>(job.y.size());
    std::fill_n(sums, job.y.size(), 0);
    job.visit([&](const Block& block) {
      for (int64_t i = 0; i < block.rows; ++i) {
        for (int64_t j = 0; j < block.columns; ++j) {
          const int64_t at = block.start(1, i) + j * block.step[1];
          using Real = decltype(std::exp(T()));
          sums[at] += std::exp(Real(x[block.start(0, i) + j]) - Real(peaks[at]));
        }
      }
    });
    for (int64_t i = 0; i < job.y.size(); ++i) {
      const auto peak = static_cast<double>(peaks[i]);
      if (std::isfinite(peak)) peaks[i] = cast_number<T>(peak + std::log(sums[i]));
    }
  });
}

class Reduce final : public Kernel {
 public:
  Reduce(const Node& node, void (*reduce)(const Job&), double of_nothing)
      : reduce_(reduce),
        of_nothing_(of_nothing),
        axes_(node.get_dims("axes")),
        keep_(node.get_bool("keepdims", true)),
        none_by_default_(node.get_bool("noop_with_empty_axes", false)) {}

  void run(Context& context) const override {
    const Tensor& input = context.input(0);
    const Dims axes = context.has_input(1) ? context.input(1).to_dims() : axes_;
    Dims reduced(input.rank(), axes.empty() && !none_by_default_ ? 1 : 0);
    for (const int64_t axis : axes) reduced[normalize_axis(axis, input.rank())] = 1;
    Dims kept = input.shape();
    Dims shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (reduced[axis] != 0) kept[axis] = 1;
      if (reduced[axis] == 0 || keep_) shape.push_back(kept[axis]);
    }
    if (input.size() == 0) return fill_empty(context, context.output(0, input.dtype(), shape));

    const Tensor x = widened(context, input);
    StagedOutput y(context, 0, input.dtype(), shape, x.dtype());
    const auto leading = std::find(reduced.begin(), reduced.end(), 1) - reduced.begin();
    const Walk walk(x.shape(), {x.shape().strides(), broadcast_strides(kept, x.shape())});
    reduce_({context, x, *y, walk, kept.product(0, static_cast<int>(leading))});
    y.commit(context);
  }

 private:
  void fill_empty(Context& context, Tensor& y) const {
    const double value = y.dtype() == DType::boolean ? std::max(of_nothing_, 0.0) : of_nothing_;
    Tensor scalar = context.temporary(y.dtype(), {});
    convert_elements(DType::float64, &value, y.dtype(), scalar.raw(), 1);
    fill_with(context, y, scalar);
  }

  void (*reduce_)(const Job&);
  double of_nothing_;
  Dims axes_;
  bool keep_;
  bool none_by_default_;
};

/** The result for an empty set. */
enum class Empty : uint8_t { zero, one, lowest, highest, undefined };

template <void (*kReduce)(const Job&), Empty kEmpty = Empty::zero>
std::unique_ptr<Kernel> reduction(Node& node) {
  constexpr double kValues[] = {0, 1, -HUGE_VAL, HUGE_VAL, NAN};
  return std::unique_ptr<Kernel>(new Reduce(node, kReduce, kValues[static_cast<int>(kEmpty)]));
}

}  // namespace

FERRULE_MATH_OPERATOR(ReduceSum, "Sums over axes.", reduction<sum>)
FERRULE_MATH_OPERATOR(ReduceMean, "Averages over axes.", reduction<mean, Empty::undefined>)
FERRULE_MATH_OPERATOR(ReduceProd, "Multiplies over axes.", reduction<product, Empty::one>)
FERRULE_MATH_OPERATOR(ReduceMax, "Takes the maximum over axes.", reduction<maximum, Empty::lowest>)
FERRULE_MATH_OPERATOR(ReduceMin, "Takes the minimum over axes.", reduction<minimum, Empty::highest>)
FERRULE_MATH_OPERATOR(ReduceSumSquare, "Sums squares over axes.", reduction<sum_of_squares>)
FERRULE_MATH_OPERATOR(ReduceL1, "Sums magnitudes over axes.", reduction<l1_norm>)
FERRULE_MATH_OPERATOR(ReduceL2, "Takes the Euclidean norm over axes.", reduction<l2_norm>)
FERRULE_MATH_OPERATOR(ReduceLogSum, "Takes the logarithm of the sum over axes.",
                      reduction<log_sum, Empty::lowest>)
FERRULE_MATH_OPERATOR(ReduceLogSumExp, "Takes the logarithm of the sum of exponentials over axes.",
                      reduction<log_sum_exp, Empty::lowest>)

}  // namespace ferrule::onnx
