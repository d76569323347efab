#include "plugin/custom.h"

#include "kernel/kernel.h"
#include "loader/wire.h"
#include "plugin/values.h"

namespace ferrule::onnx {
namespace {

Owned read_only(const Owned& array) {
  const DLTensor& layout = layout_of(*array);
  return invoke(ferrule_array_view, array.object(), layout.ndim, layout.shape, layout.strides, 0,
                FERRULE_ARRAY_READ_ONLY);
}

Owned export_item(const Tensor& tensor, int64_t position) {
  if (tensor.dtype() != DType::string || is_utf8(tensor.data<std::string>()[position])) {
    return export_element(tensor, position);
  }
  return make_bytes(tensor.data<std::string>()[position]);
}

Owned export_attribute(const Attribute& attribute) {
  const Tensor& tensor = attribute.tensor;
  if (tensor.dtype() == DType::undefined)
    unsupported("the type of attribute '", attribute.name, "'");
  if (attribute.is_tensor) return read_only(export_tensor(tensor));
  if (tensor.rank() == 0) return export_item(tensor, 0);
  std::vector<Owned> items(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) items[i] = export_item(tensor, i);
  return make_list(items);
}

Tensor copy_of(Context& context, const Tensor& tensor) {
  Tensor copy = context.temporary(tensor.dtype(), tensor.shape());
  copy.copy_from(tensor);
  return copy;
}

// Operands are copied both ways: the function may keep its inputs, and change what it returned.
class Custom final : public Kernel {
 public:
  explicit Custom(const Node& node) : function_(retain(**static_cast<Owned*>(node.payload.get()))) {
    std::vector<Owned> items;
    for (const Attribute& attribute : node.attributes) {
      require(is_utf8(attribute.name), "an attribute's name is not UTF-8");
      items.push_back(make_string(attribute.name));
      items.push_back(export_attribute(attribute));
    }
    attributes_ = make_map(items);
  }

  void run(Context& context) const override {
    std::vector<Owned> inputs(context.input_count());
    for (int i = 0; i < context.input_count(); ++i) {
      inputs[i] = export_value(context.value(i));
      if (inputs[i]->tag == FERRULE_ARRAY) inputs[i] = read_only(inputs[i]);
    }
    const Owned list = make_list(inputs);
    const ferrule_value arguments[] = {*list, *attributes_};
    const Owned result = invoke(ferrule_function_call, function_.object(), arguments, 2);

    const bool is_many = result->tag == FERRULE_LIST || result->tag == FERRULE_TUPLE;
    const Arguments outputs = is_many ? items_of(*result) : Arguments(&*result, 1);
    require(std::ssize(outputs) >= context.output_count(), "the function returned ", outputs.size(),
            " values for ", context.output_count(), " outputs");
    for (int i = 0; i < context.output_count(); ++i) {
      if (!context.has_output(i)) continue;
      const Value borrowed = import_value(outputs[i], {});
      if (borrowed.kind() == Value::Kind::sequence) {
        std::vector<Tensor> items;
        for (const Tensor& item : borrowed.items()) items.push_back(copy_of(context, item));
        context.set_output(i, Value::sequence(std::move(items)));
      } else {
        context.set_output(i, copy_of(context, borrowed.tensor()));
      }
    }
  }

 private:
  Owned function_;
  Owned attributes_;
};

}  // namespace

bool resolve_custom(Arguments operators, Node& node) {
  if (operators.empty()) return false;
  const std::string qualified =
      text(node.domain.empty() ? "ai.onnx" : node.domain, "::", node.op_type);
  for (const std::string& name : {qualified, node.op_type}) {
    for (size_t i = 0; i < operators.size(); i += 2) {
      if (text_of(operators[i]) != name) continue;
      node.factory = make<Custom>;
      node.payload = std::make_shared<Owned>(retain(operators[i + 1]));
      return true;
    }
  }
  return false;
}

}  // namespace ferrule::onnx
