#include "plugin/runner.h"

#include "plugin/signature.h"
#include "plugin/values.h"

namespace ferrule::onnx {
namespace {

// Sharing a runner would mix two callers' inputs, so it is refused instead of serialised.
class Exclusive {
 public:
  explicit Exclusive(std::atomic<bool>& busy) : busy_(busy) {
    if (busy.exchange(true, std::memory_order_acquire)) {
      raise(FERRULE_KIND_RUNTIME,
            {"the runner is in use by another call: give each thread its own"});
    }
  }
  Exclusive(const Exclusive&) = delete;
  Exclusive& operator=(const Exclusive&) = delete;
  ~Exclusive() { busy_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool>& busy_;
};

int position_of(const std::vector<Port>& ports, const ferrule_value& key, const char* side) {
  if (key.tag == FERRULE_STRING || key.tag == FERRULE_STRING_VIEW) {
    return index_of(ports, text_of(key), side);
  }
  if (key.tag != FERRULE_INT && key.tag != FERRULE_UINT) {
    raise(FERRULE_KIND_TYPE, {"an ", side, " is chosen by its index or its name"});
  }
  if (key.as.integer < 0 || key.as.integer >= std::ssize(ports)) {
    fail_index(side, " ", key.as.integer, " is out of range: the model has ", ports.size());
  }
  return static_cast<int>(key.as.integer);
}

// The first byte that an array spans, and the one past its last.
std::pair<uintptr_t, uintptr_t> span_of(const DLTensor& layout) {
  const int64_t item = layout.dtype.bits / 8;
  auto first = reinterpret_cast<uintptr_t>(layout.data);
  uintptr_t last = first + item;
  for (int axis = 0; axis < layout.ndim; ++axis) {
    if (layout.shape[axis] == 0) return {0, 0};
    const int64_t reach = (layout.shape[axis] - 1) * layout.strides[axis] * item;
    (reach < 0 ? first : last) += reach;
  }
  return {first, last};
}

bool overlaps(const ferrule_value& buffer, const ferrule_value& other) {
  if (other.tag == FERRULE_LIST || other.tag == FERRULE_TUPLE) {
    const Arguments items = items_of(other);
    return std::any_of(items.begin(), items.end(),
                       [&](const ferrule_value& item) { return overlaps(buffer, item); });
  }
  if (buffer.tag != FERRULE_ARRAY || other.tag != FERRULE_ARRAY) return false;
  const auto [first, last] = span_of(layout_of(buffer));
  const auto [other_first, other_last] = span_of(layout_of(other));
  return first < other_last && other_first < last;
}

Owned accept(void* /*context*/, Arguments /*arguments*/) { return {}; }

}  // namespace

[[gnu::cold]] Runner::Runner(const ferrule_value& module)
    : module_(retain(module)),
      model_(Model::of(module)),
      session_(model_),
      checked_run_(
          invoke(ferrule_function_create, packed<run_checked>, this, nullptr,
                 function_signature("run", model_.inputs, {}, model_.options.strict_shapes).c_str(),
                 nullptr)),
      inputs_(model_.inputs.size()),
      arguments_(model_.inputs.size()),
      buffers_(model_.outputs.size()) {
  for (const Port& input : model_.inputs) {
    input_checks_.push_back(invoke(
        ferrule_function_create, packed<accept>, nullptr, nullptr,
        function_signature("set_input", {&input, 1}, {}, model_.options.strict_shapes).c_str(),
        nullptr));
  }
}

void Runner::set_input(const ferrule_value& key, const ferrule_value& value) {
  const Exclusive exclusive(busy_);
  const int index = position_of(model_.inputs, key, "input");
  invoke(ferrule_function_call, input_checks_[index].object(), &value, 1);
  inputs_[index] = retain(value);
  arguments_[index] = *inputs_[index];
  rebound_ = true;
}

void Runner::set_output(const ferrule_value& key, const ferrule_value& buffer) {
  const Exclusive exclusive(busy_);
  const int index = position_of(model_.outputs, key, "output");
  const Port& port = model_.outputs[index];
  if (buffer.tag != FERRULE_NONE && port.type.is_declared) {
    const DType given = from_dlpack(layout_of(buffer).dtype);
    if (!port.type.is_tensor() ||
        (port.type.dtype != given && port.type.dtype != DType::undefined)) {
      raise(FERRULE_KIND_TYPE, {"output '", port.name, "' is ", describe_type(port.type),
                                ", but its buffer is an array of ", given});
    }
  }
  buffers_[index] = retain(buffer);
  rebound_ = true;
}

void Runner::check_overlaps() const {
  for (size_t i = 0; i < buffers_.size(); ++i) {
    if (buffers_[i].is_none()) continue;
    const std::string& name = model_.outputs[i].name;
    for (size_t j = 0; j < inputs_.size(); ++j) {
      require(!overlaps(*buffers_[i], *inputs_[j]), "the buffer of output '", name,
              "' overlaps input '", model_.inputs[j].name, "'");
    }
    for (size_t j = 0; j < i; ++j) {
      require(!overlaps(*buffers_[i], *buffers_[j]), "the buffer of output '", name,
              "' overlaps that of '", model_.outputs[j].name, "'");
    }
  }
}

Owned Runner::run_checked(void* runner, Arguments arguments) {
  auto& self = *static_cast<Runner*>(runner);
  self.session_.run(arguments, self.buffers_, self.seconds_);
  return {};
}

void Runner::run() {
  const Exclusive exclusive(busy_);
  has_results_ = false;
  if (rebound_) {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const Port& port = model_.inputs[i];
      require(!inputs_[i].is_none() || port.may_be_unset(), "input '", port.name, "' is not set");
    }
    check_overlaps();
    rebound_ = false;
  }
  invoke(ferrule_function_call, checked_run_.object(), arguments_.data(), arguments_.size());
  has_results_ = true;
}

void Runner::require_results() const {
  if (!has_results_) raise(FERRULE_KIND_RUNTIME, {"the runner has no results until it has run"});
}

Owned Runner::output(const ferrule_value& key) {
  const Exclusive exclusive(busy_);
  const int index = position_of(model_.outputs, key, "output");
  require_results();
  return retain(*session_.output(index));
}

Owned Runner::results() {
  const Exclusive exclusive(busy_);
  require_results();
  return session_.results();
}

[[gnu::cold]] std::vector<double> Runner::profile(const ferrule_value& module, Arguments inputs,
                                                  int repeat) {
  require(repeat > 0, "repeat must be positive");
  Runner runner(module);
  for (size_t i = 0; i < inputs.size(); i += 2) runner.set_input(inputs[i], inputs[i + 1]);
  // The first run finds the memory plan, and the second is the first to touch its pages.
  runner.run();
  runner.run();
  std::vector<double> seconds(runner.model_.program.steps.size());
  runner.seconds_ = seconds.data();
  for (int i = 0; i < repeat; ++i) runner.run();
  for (double& total : seconds) total /= repeat;
  return seconds;
}

}  // namespace ferrule::onnx
