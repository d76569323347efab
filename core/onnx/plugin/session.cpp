#include "plugin/model.h"
#include "plugin/values.h"

namespace ferrule::onnx {

[[gnu::cold]] Session::Session(const Model& model)
    : model_(model), frame_(model.program, workspace_), outputs_(model.outputs.size()) {
  workspace_.threads = model.threads;
  std::set<std::string> seen;
  for (int i = 0; i < std::ssize(model.outputs); ++i) {
    if (!seen.insert(model.outputs[i].name).second) continue;
    distinct_.push_back(i);
    items_.push_back(*names_.emplace_back(make_string(model.outputs[i].name)));
    items_.emplace_back();
  }
  weigh();
}

void Session::weigh() {
  ballast_ = make_ballast(workspace_.arena.capacity() + model_.program.slot_count * sizeof(Value));
}

void Session::run(Arguments arguments, std::span<const Owned> buffers, double* seconds) {
  drop_outputs();
  buffers_ = buffers;
  workspace_.stop = ferrule_stop_current();
  workspace_.until_poll = kWorkPerPoll;
  workspace_.next_poll = 0;
  const size_t capacity = workspace_.arena.capacity();
  workspace_.arena.begin_run();
  if (workspace_.arena.capacity() != capacity) weigh();
  const FrameScope scope(frame_);
  for (int i = 0; i < std::ssize(arguments); ++i) {
    const Port& port = model_.inputs[i];
    const bool is_initial = port.initializer && arguments[i].tag == FERRULE_NONE;
    frame_.input(i) = is_initial ? Value(*port.initializer) : import_value(arguments[i], port.type);
  }
  frame_.run(this, seconds);
  for (int i = 0; i < std::ssize(outputs_); ++i) finish_output(i);
}

void Session::require_fit(int index, DType dtype, const Dims& shape) const {
  const DLTensor& layout = layout_of(*buffers_[index]);
  if (has_layout(layout, dtype, shape)) return;
  const DType given = from_dlpack(layout.dtype);
  raise(given != dtype ? FERRULE_KIND_TYPE : FERRULE_KIND_VALUE,
        {"output '", model_.outputs[index].name, "' is ", dtype, shape, ", but its buffer is ",
         given, Dims(layout.shape, layout.shape + layout.ndim)});
}

void* Session::place(int index, DType dtype, const Dims& shape) {
  // A kernel that makes its output a second time may still be reading the first.
  if (!outputs_[index].is_none()) return nullptr;
  if (buffers_.empty() || buffers_[index].is_none()) {
    outputs_[index] = make_array(dtype, shape);
  } else if (has_layout(layout_of(*buffers_[index]), dtype, shape)) {
    outputs_[index] = retain(*buffers_[index]);
  } else {
    return nullptr;
  }
  return layout_of(*outputs_[index]).data;
}

void Session::finish_output(int index) {
  const Value& value = frame_.output(index);
  Owned& output = outputs_[index];
  const bool is_tensor = value.kind() == Value::Kind::tensor;
  if (!output.is_none() && is_tensor && holds(layout_of(*output), value.tensor())) return;
  if (buffers_.empty() || buffers_[index].is_none()) {
    // Another output may be a view of what was placed here, so that must last through the run.
    Owned placed = std::exchange(output, export_value(value));
    if (!placed.is_none()) replaced_.push_back(std::move(placed));
    return;
  }
  const Tensor& tensor = value.tensor();
  require_fit(index, tensor.dtype(), tensor.shape());
  output = retain(*buffers_[index]);
  if (tensor.dtype() == DType::string) {
    invoke(ferrule_array_assign, output.object(), export_tensor(tensor).object());
  } else {
    Tensor(tensor.dtype(), tensor.shape(), layout_of(*output).data, nullptr).copy_from(tensor);
  }
}

Owned Session::results() {
  for (size_t i = 0; i < distinct_.size(); ++i) items_[2 * i + 1] = *outputs_[distinct_[i]];
  return invoke(ferrule_map_create, items_.data(), items_.size());
}

void Session::drop_outputs() {
  for (Owned& output : outputs_) output.reset();
  replaced_.clear();
}

}  // namespace ferrule::onnx
