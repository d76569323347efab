// Branches and loops.
#include "ops/control/body.h"
#include "ops/control/slab.h"

namespace ferrule::onnx {
namespace {

void require_counts(const char* name, const Subprogram& body, int inputs, int outputs) {
  require(body.input_count() == inputs && body.output_count() == outputs, name, " has ",
          body.input_count(), " inputs and ", body.output_count(), " outputs, but needs ", inputs,
          " and ", outputs);
}

template <class T>
Tensor scalar(Context& context, T value) {
  Tensor result = context.temporary(dtype_of<T>, {});
  *result.data<T>() = value;
  return result;
}

class If final : public Kernel {
 public:
  explicit If(const Node& node)
      : then_(Subprogram::of(node, "then_branch")), else_(Subprogram::of(node, "else_branch")) {
    require_counts("then_branch", *then_, 0, static_cast<int>(node.outputs.size()));
    require_counts("else_branch", *else_, 0, static_cast<int>(node.outputs.size()));
  }

  void run(Context& context) const override {
    const Subprogram& branch = context.input(0).to_int() != 0 ? *then_ : *else_;
    Frame& frame = branch.frame(context);
    const FrameScope scope(frame);
    branch.run(context, frame);
    for (int i = 0; i < context.output_count(); ++i) context.set_output(i, frame.output(i));
  }

 private:
  std::shared_ptr<const Subprogram> then_;
  std::shared_ptr<const Subprogram> else_;
};

class Loop final : public Kernel {
 public:
  explicit Loop(const Node& node)
      : body_(Subprogram::of(node, "body")),
        carried_(own_inputs(node) - 2),
        gathered_(static_cast<int>(node.outputs.size()) - carried_) {
    require(gathered_ >= 0, "it has fewer outputs than loop-carried values");
    require_counts("body", *body_, 2 + carried_, 1 + carried_ + gathered_);
  }

  void run(Context& context) const override {
    const Repetition repetition(*body_, context, carried_, gathered_);
    Frame& frame = repetition.frame;
    for (int i = 0; i < carried_; ++i) frame.carried[i] = context.value(2 + i);
    const int64_t most = context.has_input(0) ? context.input(0).to_int() : INT64_MAX;
    bool goes_on = !context.has_input(1) || context.input(1).to_int() != 0;
    int64_t trips = 0;
    for (; goes_on && trips < most; ++trips) {
      const FrameScope scope(frame);
      frame.input(0) = scalar(context, trips);
      frame.input(1) = scalar(context, true);
      for (int i = 0; i < carried_; ++i) frame.input(2 + i) = std::move(frame.carried[i]);
      body_->run(context, frame);
      goes_on = frame.output(0).tensor().to_int() != 0;
      for (int i = 0; i < carried_; ++i) frame.carried[i] = frame.output(1 + i);
      for (int i = 0; i < gathered_; ++i) {
        append(context, frame.gathered[i], trips, most, frame.output(1 + carried_ + i).tensor());
      }
    }
    for (int i = 0; i < carried_; ++i) context.set_output(i, std::move(frame.carried[i]));
    for (int i = 0; i < gathered_; ++i) {
      if (trips == 0) {
        const auto [dtype, shape] = unmade_output(*body_, 1 + carried_ + i);
        context.output(carried_ + i, dtype, with_axis(shape, 0, 0));
      } else {
        Dims shape = frame.gathered[i].shape();
        shape[0] = trips;
        context.set_output(carried_ + i, frame.gathered[i].part(0, shape));
      }
    }
  }

 private:
  // Puts `item` at `position` of a stack, which doubles when it is full.
  static void append(Context& context, Tensor& stack, int64_t position, int64_t most,
                     const Tensor& item) {
    if (position > 0) {
      const Dims earlier = stack.shape().slice(1, stack.rank());
      require(item.shape() == earlier, "a scan output has shape ", earlier, " and then ",
              item.shape());
    }
    if (position == 0 || position == stack.dim(0)) {
      const int64_t capacity = std::min(most, 2 * position + 1);
      Tensor grown = context.temporary(item.dtype(), with_axis(item.shape(), 0, capacity));
      if (position > 0) grown.copy_from(stack);
      stack = std::move(grown);
    }
    write_slab(stack, 0, position, 1, item);
  }

  std::shared_ptr<const Subprogram> body_;
  int carried_;
  int gathered_;
};

class SequenceMap final : public Kernel {
 public:
  explicit SequenceMap(const Node& node) : body_(Subprogram::of(node, "body")) {
    require_counts("body", *body_, own_inputs(node), static_cast<int>(node.outputs.size()));
  }

  void run(Context& context) const override {
    const size_t length = context.value(0).items().size();
    std::vector<std::vector<Tensor>> results(context.output_count());
    Frame& frame = body_->frame(context);
    for (size_t position = 0; position < length; ++position) {
      const FrameScope scope(frame);
      for (int i = 0; i < body_->input_count(); ++i) {
        const Value& input = context.value(i);
        if (input.kind() == Value::Kind::sequence) {
          require(input.items().size() == length, "the sequences differ in length");
          frame.input(i) = input.items()[position];
        } else {
          frame.input(i) = input;
        }
      }
      body_->run(context, frame);
      for (int i = 0; i < context.output_count(); ++i) {
        results[i].push_back(frame.output(i).tensor());
      }
    }
    for (int i = 0; i < context.output_count(); ++i) {
      context.set_output(i, Value::sequence(std::move(results[i])));
    }
  }

 private:
  std::shared_ptr<const Subprogram> body_;
};

}  // namespace

FERRULE_OPERATOR(If, "Runs one of two subgraphs.", make<If>)
FERRULE_OPERATOR(Loop, "Repeats a subgraph, for a count or while a condition holds.", make<Loop>)
FERRULE_OPERATOR(SequenceMap, "Runs a subgraph on each tensor of a sequence.", make<SequenceMap>)

}  // namespace ferrule::onnx
