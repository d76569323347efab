// Scan. At opset 8 its operands have a batch axis in front, and its sequences may differ in length.
#include "ops/control/body.h"
#include "ops/control/slab.h"

namespace ferrule::onnx {
namespace {

class Scan final : public Kernel {
 public:
  explicit Scan(const Node& node) : body_(Subprogram::of(node, "body")), batched_(!node.since(9)) {
    const int operands = own_inputs(node) - (batched_ ? 1 : 0);
    const int64_t scanned = node.get_int("num_scan_inputs");
    require(scanned >= 1 && scanned <= operands, "num_scan_inputs is ", scanned, " of ", operands);
    scanned_ = static_cast<int>(scanned);
    states_ = operands - scanned_;
    gathered_ = static_cast<int>(node.outputs.size()) - states_;
    require(gathered_ >= 0 && body_->input_count() == operands &&
                body_->output_count() == states_ + gathered_,
            "its inputs and outputs do not match those of its body");
    input_axes_ = one_each(node, "scan_input_axes", scanned_);
    input_reversed_ = one_each(node, batched_ ? "directions" : "scan_input_directions", scanned_);
    output_axes_ = one_each(node, "scan_output_axes", gathered_);
    output_reversed_ = one_each(node, "scan_output_directions", gathered_);
  }

  void run(Context& context) const override {
    if (batched_) return run_batched(context);
    const Repetition repetition(*body_, context, states_ + scanned_, gathered_);
    Frame& frame = repetition.frame;
    for (int i = 0; i < states_ + scanned_; ++i) frame.carried[i] = context.input(i);
    const int64_t length = common_length(frame);
    scan(context, frame, length, length);
    for (int i = 0; i < states_; ++i) context.set_output(i, std::move(frame.carried[i]));
    for (int i = 0; i < gathered_; ++i) context.set_output(states_ + i, frame.gathered[i]);
  }

 private:
  static Dims one_each(const Node& node, const char* key, int count) {
    const Dims given = node.get_dims(key);
    require(given.empty() || given.size() == count, key, " must have ", count, " items");
    return given.empty() ? Dims(count, 0) : given;
  }

  int64_t common_length(const Frame& frame) const {
    int64_t length = 0;
    for (int i = 0; i < scanned_; ++i) {
      const Tensor& input = frame.carried[states_ + i].tensor();
      const int64_t own = input.shape()[normalize_axis(input_axes_[i], input.rank())];
      require(i == 0 || own == length, "the scanned inputs have lengths ", length, " and ", own);
      length = own;
    }
    return length;
  }

  // The frame carries the states and then the scanned inputs. Its stacks get `extent` positions.
  void scan(Context& context, Frame& frame, int64_t length, int64_t extent) const {
    for (int64_t step = 0; step < length; ++step) {
      const auto position = [&](int64_t reversed) {
        return reversed != 0 ? length - 1 - step : step;
      };
      const FrameScope scope(frame);
      for (int i = 0; i < states_; ++i) frame.input(i) = std::move(frame.carried[i]);
      for (int i = 0; i < scanned_; ++i) {
        const Tensor& input = frame.carried[states_ + i].tensor();
        const int axis = normalize_axis(input_axes_[i], input.rank());
        frame.input(states_ + i) = select_slab(context, input, axis, position(input_reversed_[i]));
      }
      body_->run(context, frame);
      for (int i = 0; i < states_; ++i) frame.carried[i] = frame.output(i);
      for (int i = 0; i < gathered_; ++i) {
        const Tensor& item = frame.output(states_ + i).tensor();
        const int axis = normalize_axis(output_axes_[i], item.rank() + 1);
        const Dims shape = with_axis(item.shape(), axis, extent);
        Tensor& stack = frame.gathered[i];
        if (step == 0) stack = context.temporary(item.dtype(), shape);
        if (step == 0 && length < extent) stack.zero();
        require(stack.shape() == shape, "a scan output changes its shape to ", item.shape());
        write_slab(stack, axis, position(output_reversed_[i]), 1, item);
      }
    }
    for (int i = 0; length == 0 && i < gathered_; ++i) {
      const auto [dtype, shape] = unmade_output(*body_, states_ + i);
      const int axis = shape.empty() ? 0 : normalize_axis(output_axes_[i], shape.size() + 1);
      frame.gathered[i] = context.temporary(dtype, with_axis(shape, axis, extent));
      frame.gathered[i].zero();
    }
  }

  void run_batched(Context& context) const {
    const int outputs = states_ + gathered_;
    // After the stacks of one sequence, the frame gathers the outputs for the whole batch.
    const Repetition repetition(*body_, context, states_ + scanned_, gathered_ + outputs);
    Frame& frame = repetition.frame;
    const int64_t batch = context.input(1).dim(0);
    if (batch == 0) unsupported("an empty batch at opset 8");
    const Tensor* lengths = context.optional_input(0);
    require(lengths == nullptr || lengths->size() == batch, "sequence_lens must have ", batch,
            " items");
    for (int64_t row = 0; row < batch; ++row) {
      for (int i = 0; i < states_ + scanned_; ++i) {
        require(context.input(1 + i).dim(0) == batch, "the inputs differ in batch size");
        frame.carried[i] = select_slab(context, context.input(1 + i), 0, row);
      }
      const int64_t extent = common_length(frame);
      const int64_t length = lengths != nullptr ? lengths->data<int64_t>()[row] : extent;
      require(length >= 0 && length <= extent, "sequence length ", length, " is out of range");
      scan(context, frame, length, extent);
      for (int i = 0; i < outputs; ++i) {
        const Tensor& item = i < states_ ? frame.carried[i].tensor() : frame.gathered[i - states_];
        const Dims shape = with_axis(item.shape(), 0, batch);
        Tensor& whole = frame.gathered[gathered_ + i];
        if (row == 0) whole = context.output(i, item.dtype(), shape);
        require(whole.shape() == shape, "output ", i, " changes its shape to ", item.shape());
        write_slab(whole, 0, row, 1, item);
      }
    }
  }

  std::shared_ptr<const Subprogram> body_;
  bool batched_;
  int scanned_ = 0;
  int states_ = 0;
  int gathered_ = 0;
  Dims input_axes_;
  Dims input_reversed_;
  Dims output_axes_;
  Dims output_reversed_;
};

}  // namespace

FERRULE_OPERATOR(Scan, "Runs a subgraph along an axis, carrying states.", make<Scan>)

}  // namespace ferrule::onnx
