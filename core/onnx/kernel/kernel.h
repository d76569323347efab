// All that an operator or a pass needs. This header is precompiled.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "kernel/graph.h"
#include "kernel/parallel.h"

namespace ferrule::onnx {

class Frame;
struct Step;

/** One run of one kernel. Its memory comes from an arena, so that a warm run allocates nothing. */
class Context {
 public:
  Context(Frame& frame, const Step& step) : frame_(frame), step_(step) {}

  /** The counts include omitted ones. */
  int input_count() const;
  int output_count() const;
  bool has_input(int index) const;
  bool has_output(int index) const;

  /** An input that is a tensor. One that is omitted, or of another kind, is an error. */
  const Tensor& input(int index) const { return value(index).tensor(); }
  /** Null if the input is omitted. */
  const Tensor* optional_input(int index) const;
  /** An input of any kind; `none` if it is omitted. */
  const Value& value(int index) const;

  /**
   * Makes an output, uninitialised but for strings, which the kernel must fill. A negative extent
   * or an absurd size is an error. One that the node omits is made all the same, and dropped.
   */
  Tensor& output(int index, DType dtype, const Dims& shape);
  /**
   * As output(), but it may be the very memory of input `source`, if that has this dtype and size
   * and nothing reads it later. For kernels that read element i only before they write element i.
   */
  Tensor& output_reusing(int index, int source, DType dtype, const Dims& shape);
  /** Sets an output to an existing value, such as a reshaped input, without a copy. */
  void set_output(int index, Value value);

  /** An uninitialised tensor, which may become an output. Not for use within parallel_for. */
  Tensor temporary(DType dtype, const Dims& shape);
  /** Uninitialised memory, 64-byte aligned, until the kernel returns. Nor is this. */
  template <class T>
  T* scratch(int64_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    return static_cast<T*>(scratch_bytes(checked_multiply(count, sizeof(T))));
  }

  /** The most threads that this run may use. */
  int threads() const;
  void parallel_for(int64_t count, double cost, RangeTask task) const {
    onnx::parallel_for(threads(), count, cost, task);
  }

  /** For kernels that run subgraphs. */
  Frame& frame() const { return frame_; }
  const Step& step() const { return step_; }

 private:
  void* scratch_bytes(int64_t size);

  Frame& frame_;
  const Step& step_;
};

/** Frees the scratch memory that a kernel takes within a scope, such as a turn of a loop. */
class ScratchScope {
 public:
  explicit ScratchScope(Context& context);
  ScratchScope(const ScratchScope&) = delete;
  ScratchScope& operator=(const ScratchScope&) = delete;
  ~ScratchScope();

 private:
  std::vector<Tensor>& blocks_;
  size_t kept_;
};

/**
 * An operator made ready for one node. Its constructor takes the Node, checks the attributes and
 * may pack constant inputs. It must not keep the node. Many threads may call run() at once.
 */
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void run(Context& context) const = 0;
};

/** The Factory of a Kernel class. */
template <class K>
std::unique_ptr<Kernel> make(Node& node) {
  return std::unique_ptr<Kernel>(new K(node));
}

std::unique_ptr<Kernel> make_stateless(void (*run)(Context&));

/** The Factory of a plain function, for an operator without attributes. */
template <void (*kRun)(Context&)>
std::unique_ptr<Kernel> make(Node& /*node*/) {
  return make_stateless(kRun);
}

}  // namespace ferrule::onnx

// The build reads these registrations from the sources, and derives from them the Kconfig options,
// the table of operators and its documentation. Each starts a line within ferrule::onnx. A file
// that has any is compiled only if one of them is selected, so shared code needs its own file.

/**
 * Registers ONNX's operator `name`, for all of its versions since opset 7, with one sentence of
 * documentation and a Factory: `make<Class>`, `make<function>`, or a function of your own.
 */
#define FERRULE_OPERATOR(name, doc, ...) \
  std::unique_ptr<Kernel> operator_##name(Node& node) { return (__VA_ARGS__)(node); }

/**
 * As FERRULE_OPERATOR, for a kernel that never sees float16 or bfloat16: such inputs and constants
 * arrive as float32, and the outputs that share their type in the schema are rounded back.
 */
#define FERRULE_MATH_OPERATOR(name, doc, ...) FERRULE_OPERATOR(name, doc, __VA_ARGS__)

/**
 * Registers a `void(Graph&)` that optimises each graph and subgraph once constants are folded.
 * Passes run by rising `order`; those of order 0 still find the weights of products quantised. One
 * is built only with the operators in `needs`, such as "Conv Relu|Clip": Conv, and either of the
 * others.
 */
#define FERRULE_PASS(name, order, needs, doc, ...) \
  void pass_##name(Graph& graph) { (__VA_ARGS__)(graph); }
