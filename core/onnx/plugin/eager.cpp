// Each call is a graph of one node, so it gets the checks and the kernel that a model would.
#include "plugin/eager.h"

#include "engine/compile.h"
#include "kernel/registry.h"
#include "plugin/values.h"

namespace ferrule::onnx {
namespace {

// A list's items all have one tag, since the runtime has checked them against the signature.
Tensor attribute_from(Arguments items, const Dims& shape) {
  const int32_t tag = items.empty() ? int32_t{FERRULE_INT} : items[0].tag;
  const DType number = tag == FERRULE_INT ? DType::int64 : DType::float32;
  Tensor result(tag == FERRULE_INT || tag == FERRULE_FLOAT ? number : DType::string, shape);
  for (size_t i = 0; i < items.size(); ++i) {
    if (tag == FERRULE_INT) {
      result.data<int64_t>()[i] = items[i].as.integer;
    } else if (tag == FERRULE_FLOAT) {
      result.data<float>()[i] = static_cast<float>(items[i].as.real);
    } else {
      result.data<std::string>()[i] = text_of(items[i]);
    }
  }
  return result;
}

void set_attribute(Node& node, std::string_view role, const ferrule_value& value) {
  if (role.starts_with('#')) {
    node.set_int(role.substr(1), static_cast<int64_t>(dtype_named(text_of(value))));
  } else if (value.tag == FERRULE_ARRAY) {
    node.set(role, import_value(value, {}).tensor());
  } else if (value.tag == FERRULE_LIST) {
    node.set(role, attribute_from(items_of(value), {std::ssize(items_of(value))}));
  } else {
    node.set(role, attribute_from({&value, 1}, {}));
  }
}

class Call final : private ResultSink {
 public:
  Call(const EagerOperator& op, Arguments arguments) : op_(op) {
    Node& node = *graph_.add_node(op.name, {}, {});
    std::string_view roles = op.roles;
    for (const ferrule_value& argument : arguments) {
      const std::string_view role = next_word(roles);
      if (argument.tag == FERRULE_NONE) continue;
      if (role[0] < '0' || role[0] > '9') {
        set_attribute(node, role, argument);
        continue;
      }
      int index = 0;
      for (const char digit : role) index = 10 * index + (digit - '0');
      const bool is_variadic = argument.tag == FERRULE_LIST;
      for (const ferrule_value& array :
           is_variadic ? items_of(argument) : Arguments(&argument, 1)) {
        const DType dtype = inputs_.emplace_back(import_value(array, {})).tensor().dtype();
        graph_.set_input(&node, index++, graph_.inputs.emplace_back(graph_.add_edge("", dtype)));
      }
    }
    outputs_.resize(op.outputs > 0 ? op.outputs : count_parts(node));
    for (int i = 0; i < std::ssize(outputs_); ++i) {
      graph_.set_output(&node, i, graph_.outputs.emplace_back(graph_.add_edge("")));
      graph_.outputs[i]->is_output = true;
    }
  }

  Owned run() {
    Problems problems;
    Compiler compiler(problems, false, 0);
    compiler.prepare(graph_);
    const Program program = compiler.compile(graph_);
    if (!problems.empty()) throw Error(problems.first());
    Workspace workspace;
    workspace.threads = std::min(available_threads(), kMaxThreads);
    Frame frame(program, workspace);
    for (int i = 0; i < std::ssize(inputs_); ++i) frame.input(i) = inputs_[i];
    frame.run(this);

    std::vector<Owned> results(outputs_.size());
    for (int i = 0; i < std::ssize(results); ++i) {
      const Tensor& tensor = frame.output(i).tensor();
      const bool is_placed = !outputs_[i].is_none() && holds(layout_of(*outputs_[i]), tensor);
      results[i] = is_placed ? retain(*outputs_[i]) : export_tensor(tensor);
    }
    if (op_.outputs == 1) return std::move(results[0]);
    return make_list(results, op_.outputs == 0 ? FERRULE_LIST : FERRULE_TUPLE);
  }

 private:
  // Split is the one operator on arrays whose arguments decide how many outputs it has.
  int64_t count_parts(const Node& node) const {
    constexpr int64_t kMost = 1 << 16;
    const int64_t listed =
        inputs_.size() > 1 ? inputs_[1].tensor().size() : std::ssize(node.get_ints("split"));
    const int64_t count = node.get_int("num_outputs", listed);
    require(count > 0 && count <= kMost, "split or num_outputs must give 1 to ", kMost, " parts");
    return count;
  }

  void* place(int index, DType dtype, const Dims& shape) override {
    if (!outputs_[index].is_none()) return nullptr;
    outputs_[index] = make_array(dtype, shape);
    return layout_of(*outputs_[index]).data;
  }

  const EagerOperator& op_;
  Graph graph_;
  std::vector<Value> inputs_;
  std::vector<Owned> outputs_;
};

Owned call_operator(void* op, Arguments arguments) {
  return Call(*static_cast<const EagerOperator*>(op), arguments).run();
}

}  // namespace

Owned make_eager_module() {
  std::vector<ferrule_implementation> functions;
  for (const EagerOperator& op : kEagerOperators) {
    functions.push_back({sizeof(ferrule_implementation), packed<call_operator>,
                         const_cast<EagerOperator*>(&op), nullptr});
  }
  return make_module(kEagerSignature, functions);
}

}  // namespace ferrule::onnx
