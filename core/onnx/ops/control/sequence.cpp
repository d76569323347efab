// Sequences of tensors. They share the tensors that they hold.
#include "ops/control/slab.h"

namespace ferrule::onnx {
namespace {

// The position in input `index`, from -size to `last`.
int64_t position_in(const Context& context, int index, int64_t size, int64_t last) {
  const int64_t position = context.input(index).to_int();
  if (position < -size || position > last) {
    fail_index("position ", position, " is out of range for a sequence of ", size);
  }
  return position < 0 ? position + size : position;
}

void empty(Context& context) { context.set_output(0, Value::sequence({})); }

void construct(Context& context) {
  std::vector<Tensor> items(context.input_count());
  for (int i = 0; i < context.input_count(); ++i) items[i] = context.input(i);
  context.set_output(0, Value::sequence(std::move(items)));
}

void length(Context& context) {
  *context.output(0, DType::int64, {}).data<int64_t>() = std::ssize(context.value(0).items());
}

void at(Context& context) {
  const std::vector<Tensor>& items = context.value(0).items();
  const int64_t size = std::ssize(items);
  context.set_output(0, items[position_in(context, 1, size, size - 1)]);
}

void insert(Context& context) {
  const std::vector<Tensor>& items = context.value(0).items();
  const Tensor& item = context.input(1);
  const int64_t size = std::ssize(items);
  if (size > 0) {
    require(items[0].dtype() == item.dtype(), "a sequence of ", items[0].dtype(), " cannot hold ",
            item.dtype());
  }
  const int64_t position = context.has_input(2) ? position_in(context, 2, size, size) : size;
  std::vector<Tensor> result;
  result.reserve(size + 1);
  for (int64_t i = 0; i <= size; ++i) {
    result.push_back(i == position ? item : items[i < position ? i : i - 1]);
  }
  context.set_output(0, Value::sequence(std::move(result)));
}

void erase(Context& context) {
  std::vector<Tensor> items = context.value(0).items();
  const int64_t size = std::ssize(items);
  if (size == 0) fail_index("the sequence is empty");
  const int64_t position =
      context.has_input(1) ? position_in(context, 1, size, size - 1) : size - 1;
  items.erase(items.begin() + position);
  context.set_output(0, Value::sequence(std::move(items)));
}

class SplitToSequence final : public Kernel {
 public:
  explicit SplitToSequence(const Node& node)
      : axis_(node.get_int("axis", 0)), keep_axis_(node.get_bool("keepdims", true)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const int axis = normalize_axis(axis_, x.rank());
    const Tensor* split = context.optional_input(1);
    std::vector<Tensor> items;
    int64_t first = 0;
    for (const int64_t count : lengths(split, x.shape()[axis])) {
      Dims shape = x.shape();
      shape[axis] = count;
      if (split == nullptr && !keep_axis_) shape.erase(axis);
      read_slab(x, axis, first, count, items.emplace_back(context.temporary(x.dtype(), shape)));
      first += count;
    }
    context.set_output(0, Value::sequence(std::move(items)));
  }

 private:
  static Dims lengths(const Tensor* split, int64_t extent) {
    if (split != nullptr && split->rank() > 0) {
      Dims given = split->to_dims();
      int64_t total = 0;
      for (const int64_t count : given) {
        require(count >= 0, "split ", given, " has a negative length");
        total = checked_add(total, count);
      }
      require(total == extent, "split ", given, " does not add up to ", extent);
      return given;
    }
    const int64_t count = split != nullptr ? split->to_int() : 1;
    require(count > 0, "split must be positive, not ", count);
    Dims even(extent / count, count);
    if (extent % count != 0) even.push_back(extent % count);
    return even;
  }

  int64_t axis_;
  bool keep_axis_;
};

class ConcatFromSequence final : public Kernel {
 public:
  explicit ConcatFromSequence(const Node& node)
      : axis_(node.get_int("axis")), new_axis_(node.get_bool("new_axis", false)) {}

  void run(Context& context) const override {
    const std::vector<Tensor>& items = context.value(0).items();
    require(!items.empty(), "the sequence is empty");
    const int axis = normalize_axis(axis_, items[0].rank() + (new_axis_ ? 1 : 0));
    const auto shape_of = [&](const Tensor& item) {
      require(item.rank() == items[0].rank(), "the tensors differ in rank");
      return new_axis_ ? with_axis(item.shape(), axis, 1) : item.shape();
    };
    Dims shape = shape_of(items[0]);
    int64_t total = 0;
    for (const Tensor& item : items) {
      const Dims own = shape_of(item);
      shape[axis] = own[axis];
      require(own == shape, "cannot join shapes ", items[0].shape(), " and ", item.shape());
      total = checked_add(total, own[axis]);
    }
    shape[axis] = total;
    Tensor& y = context.output(0, items[0].dtype(), shape);
    int64_t first = 0;
    for (const Tensor& item : items) {
      const int64_t count = new_axis_ ? 1 : item.shape()[axis];
      write_slab(y, axis, first, count, item);
      first += count;
    }
  }

 private:
  int64_t axis_;
  bool new_axis_;
};

}  // namespace

FERRULE_OPERATOR(SequenceEmpty, "Makes an empty sequence.", make<empty>)
FERRULE_OPERATOR(SequenceConstruct, "Makes a sequence of its inputs.", make<construct>)
FERRULE_OPERATOR(SequenceLength, "Counts the tensors in a sequence.", make<length>)
FERRULE_OPERATOR(SequenceAt, "Gives one tensor of a sequence.", make<at>)
FERRULE_OPERATOR(SequenceInsert, "Adds a tensor to a sequence, by default last.", make<insert>)
FERRULE_OPERATOR(SequenceErase, "Drops a tensor of a sequence, by default the last.", make<erase>)
FERRULE_OPERATOR(SplitToSequence, "Cuts a tensor into a sequence.", make<SplitToSequence>)
FERRULE_OPERATOR(ConcatFromSequence, "Joins or stacks the tensors of a sequence.",
                 make<ConcatFromSequence>)

}  // namespace ferrule::onnx
