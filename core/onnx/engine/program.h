// A graph made ready to run, and the state of one run of it.
#pragma once

#include <ferrule/stop.h>

#include "kernel/arena.h"
#include "kernel/kernel.h"

namespace ferrule::onnx {

/** Where a value is: an index of a frame's slots if it is not negative. */
using Slot = int32_t;

/** One kernel, with the places of its operands. */
struct Step {
  struct Input {
    /** Set if the value is known at load. With neither this nor a slot, the input is omitted. */
    const Value* constant = nullptr;
    Slot slot = -1;
    bool present = false;
    /** Nothing else reads this slot, now or later. */
    bool last_use = false;
  };
  struct Output {
    Slot slot = -1;
    /** Its position among the program's outputs, or -1. */
    int32_t result = -1;
    bool present = false;
  };

  std::shared_ptr<const Kernel> kernel;
  std::vector<Input> inputs;
  /** Padded past `output_count`, for kernels that make outputs which the node omits. */
  std::vector<Output> outputs;
  int output_count = 0;
  /** The slots to empty after this step. */
  std::vector<Slot> dead;
  std::string op_type;
  std::string name;
};

/** Steps in running order. It never changes, so threads share it. Its inputs are its first slots.
 */
struct Program {
  std::vector<Step> steps;
  std::vector<Step::Input> outputs;
  std::vector<std::unique_ptr<const Value>> constants;
  int input_count = 0;
  int slot_count = 0;
};

/** Supplies the memory of a model's outputs, so that the kernel that makes one writes it there. */
class ResultSink {
 public:
  /** Memory for output `index` that lasts through the run, or null to use the arena. */
  virtual void* place(int index, DType dtype, const Dims& shape) = 0;

 protected:
  ~ResultSink() = default;
};

/** A run looks at the clock after making this many elements, so a short one never does. */
inline constexpr int64_t kWorkPerPoll = int64_t{64} << 10;

/** What the frames of one run share. One thread uses it at a time. */
struct Workspace {
  Arena arena;
  int threads = 1;
  /** The stop token of the run in progress, or null. */
  const ferrule_object* stop = nullptr;
  /** The elements that a run may yet make before it may ask its host whether to stop. */
  int64_t until_poll = INT64_MAX;
  /** When it may next ask, in seconds; 0 until it has first looked at the clock. */
  double next_poll = 0;
};

/** The values of one run of one program. It is reused from run to run. */
class Frame {
 public:
  Frame(const Program& program, Workspace& workspace);

  Value& input(int index) { return slots_[index]; }
  /**
   * Runs the steps. `seconds`, if given, gains the time of each. Errors gain the node's name. It
   * fails if it has been asked to stop, before each step and after the last.
   */
  void run(ResultSink* sink = nullptr, double* seconds = nullptr);
  const Value& output(int index) const { return read(program_.outputs[index]); }
  /** Empties every slot, as a run must end by doing, whether or not it failed. */
  void clear();

  /** The frame in which a kernel of this one runs a subgraph. */
  Frame& child(const Program& program);

  /** For the kernel that runs this frame in a loop: lists that keep their memory between runs. */
  std::vector<Value> carried;
  std::vector<Tensor> gathered;

 private:
  friend class Context;
  friend class ScratchScope;
  const Value& read(const Step::Input& input) const;
  void heed_stop();
  void run_step(const Step& step);

  const Program& program_;
  Workspace& workspace_;
  ResultSink* sink_ = nullptr;
  bool completed_ = false;
  std::vector<Value> slots_;
  std::vector<Tensor> scratch_;
  /** Sorted by program. */
  std::vector<std::unique_ptr<Frame>> children_;
};

/** Clears a frame when a scope ends. */
class FrameScope {
 public:
  explicit FrameScope(Frame& frame) : frame_(frame) {}
  FrameScope(const FrameScope&) = delete;
  FrameScope& operator=(const FrameScope&) = delete;
  ~FrameScope() { frame_.clear(); }

 private:
  Frame& frame_;
};

/** How messages name a node. */
std::string describe_node(const std::string& op_type, const std::string& name);

}  // namespace ferrule::onnx
