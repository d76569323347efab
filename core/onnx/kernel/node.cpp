#include "kernel/graph.h"

namespace ferrule::onnx {
namespace {

const Attribute* find(const Node& node, std::string_view key) {
  for (const Attribute& attribute : node.attributes) {
    if (attribute.name == key) return &attribute;
  }
  return nullptr;
}

template <class T>
std::span<const T> list(const Node& node, std::string_view key) {
  if (!node.has(key)) return {};
  const Tensor& tensor = node.get_tensor(key);
  if (tensor.size() == 0) return {};
  require(tensor.dtype() == dtype_of<T>, "attribute '", key, "' must be of ", dtype_of<T>, ", not ",
          tensor.dtype());
  return {tensor.data<T>(), static_cast<size_t>(tensor.size())};
}

template <class T>
const T& single(const Node& node, std::string_view key) {
  require(node.get_tensor(key).size() == 1, "attribute '", key, "' must be a single value");
  return list<T>(node, key)[0];
}

template <class T>
Tensor scalar(T value) {
  Tensor result(dtype_of<T>, {});
  *result.data<T>() = std::move(value);
  return result;
}

}  // namespace

bool Node::is(std::string_view type) const {
  return !removed && schema != nullptr && op_type == type;
}

Edge* Node::input(int index) const {
  return index >= 0 && index < std::ssize(inputs) ? inputs[index] : nullptr;
}

Edge* Node::output(int index) const {
  return index >= 0 && index < std::ssize(outputs) ? outputs[index] : nullptr;
}

const Tensor* Node::constant(int index) const {
  const Edge* edge = input(index);
  return edge != nullptr && edge->constant ? &*edge->constant : nullptr;
}

bool Node::has(std::string_view key) const { return find(*this, key) != nullptr; }

const Tensor& Node::get_tensor(std::string_view key) const {
  const Attribute* attribute = find(*this, key);
  if (attribute == nullptr) fail("attribute '", key, "' is missing");
  require(attribute->tensor.dtype() != DType::undefined, "attribute '", key, "' has a wrong type");
  return attribute->tensor;
}

int64_t Node::get_int(std::string_view key) const { return single<int64_t>(*this, key); }

int64_t Node::get_int(std::string_view key, int64_t fallback) const {
  return has(key) ? get_int(key) : fallback;
}

float Node::get_float(std::string_view key) const { return single<float>(*this, key); }

float Node::get_float(std::string_view key, float fallback) const {
  return has(key) ? get_float(key) : fallback;
}

std::string Node::get_string(std::string_view key) const { return single<std::string>(*this, key); }

std::string Node::get_string(std::string_view key, std::string_view fallback) const {
  return has(key) ? get_string(key) : std::string(fallback);
}

int Node::get_choice(std::string_view key, std::initializer_list<const char*> choices) const {
  if (!has(key)) return 0;
  const std::string value = get_string(key);
  const auto* found = std::find(choices.begin(), choices.end(), value);
  if (found == choices.end()) unsupported(key, " '", value, "'");
  return static_cast<int>(found - choices.begin());
}

Dims Node::get_dims(std::string_view key) const {
  const std::span<const int64_t> items = get_ints(key);
  return {items.data(), items.data() + items.size()};
}

std::span<const int64_t> Node::get_ints(std::string_view key) const {
  return list<int64_t>(*this, key);
}

std::span<const float> Node::get_floats(std::string_view key) const {
  return list<float>(*this, key);
}

std::span<const std::string> Node::get_strings(std::string_view key) const {
  return list<std::string>(*this, key);
}

void Node::set(std::string_view key, Tensor value) {
  for (Attribute& attribute : attributes) {
    if (attribute.name == key) {
      attribute.tensor = std::move(value);
      return;
    }
  }
  attributes.push_back({std::string(key), std::move(value), nullptr});
}

void Node::set_int(std::string_view key, int64_t value) { set(key, scalar(value)); }

void Node::set_float(std::string_view key, float value) { set(key, scalar(value)); }

void Node::set_string(std::string_view key, std::string_view value) {
  set(key, scalar(std::string(value)));
}

void Node::set_dims(std::string_view key, const Dims& value) {
  set(key, Tensor::of(std::vector<int64_t>(value.begin(), value.end())));
}

}  // namespace ferrule::onnx
