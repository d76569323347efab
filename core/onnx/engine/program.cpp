#include "engine/program.h"

#include <chrono>

namespace ferrule::onnx {
namespace {

class Stateless final : public Kernel {
 public:
  explicit Stateless(void (*run)(Context&)) : run_(run) {}
  void run(Context& context) const override { run_(context); }

 private:
  void (*run_)(Context&);
};

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

const Step::Output& output_of(const Step& step, int index) {
  require(index >= 0 && index < std::ssize(step.outputs), "the node has no output ", index);
  return step.outputs[index];
}

}  // namespace

std::unique_ptr<Kernel> make_stateless(void (*run)(Context&)) {
  return std::make_unique<Stateless>(run);
}

std::string describe_node(const std::string& op_type, const std::string& name) {
  return name.empty() ? op_type : text(op_type, " '", name, "'");
}

// The last slot is never written, and stands for every omitted input.
Frame::Frame(const Program& program, Workspace& workspace)
    : program_(program), workspace_(workspace), slots_(program.slot_count + 1) {}

const Value& Frame::read(const Step::Input& input) const {
  if (input.slot >= 0) return slots_[input.slot];
  return input.constant != nullptr ? *input.constant : slots_.back();
}

void Frame::run(ResultSink* sink, double* seconds) {
  sink_ = sink;
  for (const Step& step : program_.steps) {
    heed_stop();
    const double start = seconds != nullptr ? now() : 0;
    run_step(step);
    if (seconds != nullptr) *seconds++ += now() - start;
  }
  // A loop's body may have no steps at all.
  heed_stop();
  completed_ = true;
}

void Frame::heed_stop() {
  // A step counts for something even if it makes nothing.
  constexpr int64_t kWorkPerStep = 256;
  // Asking runs code of the host, which may have to wait for a lock.
  constexpr double kSecondsPerPoll = 0.01;
  bool stops = workspace_.stop != nullptr && ferrule_stop_requested(workspace_.stop) != 0;
  workspace_.until_poll -= kWorkPerStep;
  if (workspace_.until_poll < 0) {
    workspace_.until_poll = kWorkPerPoll;
    const double time = now(), due = workspace_.next_poll;
    if (time >= due) workspace_.next_poll = time + kSecondsPerPoll;
    stops = stops || (due != 0 && time >= due && ferrule_stop_poll() != 0);
  }
  if (stops) raise(FERRULE_KIND_CANCELLED, {"the run was stopped"});
}

void Frame::run_step(const Step& step) {
  Context context(*this, step);
  try {
    step.kernel->run(context);
  } catch (Error& error) {
    error.message = text(describe_node(step.op_type, step.name), ": ", error.message);
    throw;
  }
  scratch_.clear();
  for (const Slot slot : step.dead) slots_[slot].reset();
}

void Frame::clear() {
  if (completed_) {
    for (int slot = 0; slot < program_.input_count; ++slot) slots_[slot].reset();
    for (const Step::Input& output : program_.outputs) {
      if (output.slot >= 0) slots_[output.slot].reset();
    }
  } else {
    scratch_.clear();
    for (Value& value : slots_) value.reset();
  }
  completed_ = false;
}

Frame& Frame::child(const Program& program) {
  auto found = std::partition_point(children_.begin(), children_.end(), [&](const auto& frame) {
    return std::less<>()(&frame->program_, &program);
  });
  if (found == children_.end() || &(*found)->program_ != &program) {
    found = children_.insert(found, std::make_unique<Frame>(program, workspace_));
  }
  return **found;
}

int Context::input_count() const { return static_cast<int>(step_.inputs.size()); }

int Context::output_count() const { return step_.output_count; }

bool Context::has_input(int index) const {
  return index >= 0 && index < input_count() && step_.inputs[index].present;
}

bool Context::has_output(int index) const {
  return index >= 0 && index < output_count() && step_.outputs[index].present;
}

const Tensor* Context::optional_input(int index) const {
  return has_input(index) ? &input(index) : nullptr;
}

const Value& Context::value(int index) const {
  return has_input(index) ? frame_.read(step_.inputs[index]) : frame_.slots_.back();
}

Tensor& Context::output(int index, DType dtype, const Dims& shape) {
  const Step::Output& output = output_of(step_, index);
  void* placed = nullptr;
  if (output.result >= 0 && frame_.sink_ != nullptr && dtype != DType::string) {
    checked_byte_count(dtype, shape);
    placed = frame_.sink_->place(output.result, dtype, shape);
  }
  Value& value = frame_.slots_[output.slot];
  value.tensor_ =
      placed != nullptr ? Tensor(dtype, shape, placed, nullptr) : temporary(dtype, shape);
  value.kind_ = Value::Kind::tensor;
  frame_.workspace_.until_poll -= value.tensor_.size();
  return value.tensor_;
}

Tensor& Context::output_reusing(int index, int source, DType dtype, const Dims& shape) {
  const Step::Output& place = output_of(step_, index);
  const bool goes_to_sink = place.result >= 0 && frame_.sink_ != nullptr;
  if (!goes_to_sink && has_input(source) && step_.inputs[source].last_use) {
    const Tensor& donor = input(source);
    const Storage* storage = donor.storage();
    if (storage != nullptr && storage->references.load(std::memory_order_acquire) == 1 &&
        donor.dtype() == dtype && donor.size() == shape.product()) {
      Value& value = frame_.slots_[place.slot];
      value.tensor_ = donor.shape() == shape ? donor : donor.reshaped(shape);
      value.kind_ = Value::Kind::tensor;
      frame_.workspace_.until_poll -= donor.size();
      return value.tensor_;
    }
  }
  return output(index, dtype, shape);
}

void Context::set_output(int index, Value value) {
  frame_.slots_[output_of(step_, index).slot] = std::move(value);
}

Tensor Context::temporary(DType dtype, const Dims& shape) {
  return frame_.workspace_.arena.allocate(dtype, shape);
}

void* Context::scratch_bytes(int64_t size) {
  return frame_.scratch_.emplace_back(temporary(DType::uint8, {size})).raw();
}

ScratchScope::ScratchScope(Context& context)
    : blocks_(context.frame().scratch_), kept_(blocks_.size()) {}

ScratchScope::~ScratchScope() {
  while (blocks_.size() > kept_) blocks_.pop_back();
}

int Context::threads() const { return frame_.workspace_.threads; }

}  // namespace ferrule::onnx
