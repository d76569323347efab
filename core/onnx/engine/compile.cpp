// Makes each node's kernel, gives each edge a slot, and finds where each value dies.
#include "engine/compile.h"

#include <map>

#include "kernel/registry.h"

namespace ferrule::onnx {
namespace {

// The payload of a node with subgraphs: one for each attribute, and null for the other kinds.
using Subprograms = std::vector<std::shared_ptr<const Subprogram>>;

// Kernels of passes have no schema to say how many outputs they might make.
constexpr size_t kSpareOutputs = 1;

// A step, with its lists and a small kernel.
constexpr size_t kStepBytes = 2 * sizeof(Step);

// Marks the steps that make the outputs, and those at which each value dies.
void find_lifetimes(Program& program) {
  std::vector<int32_t> result_of(program.slot_count, -1);
  std::vector<int> reads(program.slot_count);
  for (int32_t i = 0; i < std::ssize(program.outputs); ++i) {
    const Slot slot = program.outputs[i].slot;
    if (slot >= 0 && reads[slot]++ == 0) result_of[slot] = i;
  }
  // Going backwards, the first read of a slot is its last in time.
  for (auto step = program.steps.rbegin(); step != program.steps.rend(); ++step) {
    step->dead.clear();
    for (Step::Output& output : step->outputs) {
      output.result = result_of[output.slot];
      if (reads[output.slot] == 0) step->dead.push_back(output.slot);
    }
    for (const Step::Input& input : step->inputs) {
      if (input.slot >= 0 && reads[input.slot]++ == 0) step->dead.push_back(input.slot);
    }
    for (Step::Input& input : step->inputs) {
      input.last_use = input.slot >= 0 && reads[input.slot] == 1;
    }
  }
}

class Planner {
 public:
  Planner(const Graph& graph, Program& program) : graph_(graph), program_(program) {
    for (const Edge* edge : graph.inputs) places_[edge].slot = program.slot_count++;
    program.input_count = program.slot_count;
  }

  void add(const Node& node, std::unique_ptr<Kernel> kernel) {
    Step& step = program_.steps.emplace_back();
    step.kernel = std::move(kernel);
    step.op_type = node.op_type;
    step.name = node.name;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const bool released = i < 64 && (node.released >> i & 1U) != 0;
      const bool is_read = node.inputs[i] != nullptr && !(released && node.inputs[i]->constant);
      step.inputs.push_back(is_read ? place_of(node.inputs[i]) : Step::Input{});
      step.inputs.back().present = node.inputs[i] != nullptr;
    }
    step.output_count = static_cast<int>(node.outputs.size());
    const size_t formals = node.schema != nullptr ? node.schema->output_count : kSpareOutputs;
    for (size_t i = 0; i < std::max(node.outputs.size(), formals); ++i) {
      const Edge* edge = node.output(static_cast<int>(i));
      step.outputs.push_back({program_.slot_count++, -1, edge != nullptr});
      if (edge != nullptr) places_[edge].slot = step.outputs.back().slot;
    }
  }

  void finish() {
    for (const Edge* edge : graph_.outputs) program_.outputs.push_back(place_of(edge));
    find_lifetimes(program_);
  }

 private:
  Step::Input place_of(const Edge* edge) {
    Step::Input& place = places_[edge];
    if (place.slot < 0 && place.constant == nullptr) {
      require(edge->constant.has_value(), "nothing defines '", edge->name, "'");
      place.constant = program_.constants.emplace_back(new Value(*edge->constant)).get();
    }
    return place;
  }

  const Graph& graph_;
  Program& program_;
  std::map<const Edge*, Step::Input> places_;
};

}  // namespace

std::unique_ptr<Kernel> Compiler::make_kernel(Node& node) {
  Subprograms subprograms(node.attributes.size());
  bool has_subgraph = false;
  for (size_t i = 0; i < node.attributes.size(); ++i) {
    Graph* graph = node.attributes[i].graph.get();
    if (graph == nullptr) continue;
    auto subprogram = std::make_shared<Subprogram>();
    subprogram->captures = graph->captures;
    subprogram->first_capture = graph->first_capture;
    subprogram->shapes = graph->output_shapes;
    for (const Edge* edge : graph->outputs) subprogram->dtypes.push_back(edge->dtype);
    subprogram->program = compile(*graph);
    subprograms[i] = std::move(subprogram);
    has_subgraph = true;
  }
  if (node.factory == nullptr) return nullptr;
  if (has_subgraph) node.payload = std::make_shared<Subprograms>(std::move(subprograms));
  try {
    return node.factory(node);
  } catch (const Error& error) {
    problems_.add(describe_node(node.op_type, node.name), error);
    return nullptr;
  }
}

Program Compiler::compile(Graph& graph) {
  Program program;
  Planner planner(graph, program);
  for (Node* node : graph.nodes()) {
    planner.add(*node, make_kernel(*node));
    // A kernel keeps its attributes in a form of its own, which is seldom larger.
    table_bytes_ += kStepBytes;
    for (const Attribute& attribute : node->attributes) {
      if (attribute.graph == nullptr) table_bytes_ += attribute.tensor.byte_count();
    }
    // Weights are freed as soon as they are packed, so that the two forms never all coexist.
    node->attributes.clear();
    node->payload.reset();
    for (int i = 0; i < std::ssize(node->inputs); ++i) {
      Edge* edge = node->inputs[i];
      if (edge == nullptr || !edge->constant) continue;
      graph.set_input(node, i, nullptr);
      if (edge->consumers.empty() && !edge->is_output) edge->constant.reset();
    }
  }
  planner.finish();
  return program;
}

Program select_outputs(const Program& whole, std::span<const int> outputs) {
  Program part;
  part.input_count = whole.input_count;
  part.slot_count = whole.slot_count;
  std::vector<bool> is_needed(whole.slot_count);
  const auto need = [&](const Step::Input& input) {
    if (input.slot >= 0) is_needed[input.slot] = true;
  };
  for (const int output : outputs) need(part.outputs.emplace_back(whole.outputs[output]));
  for (auto step = whole.steps.rbegin(); step != whole.steps.rend(); ++step) {
    if (std::none_of(step->outputs.begin(), step->outputs.end(),
                     [&](const Step::Output& output) { return is_needed[output.slot]; })) {
      continue;
    }
    for (const Step::Input& input : part.steps.emplace_back(*step).inputs) need(input);
  }
  std::reverse(part.steps.begin(), part.steps.end());
  find_lifetimes(part);
  return part;
}

std::shared_ptr<const Subprogram> Subprogram::of(const Node& node, std::string_view attribute) {
  for (size_t i = 0; i < node.attributes.size(); ++i) {
    if (node.attributes[i].name == attribute && node.attributes[i].graph != nullptr) {
      return (*static_cast<const Subprograms*>(node.payload.get()))[i];
    }
  }
  fail("attribute '", attribute, "' must be a graph");
}

void Subprogram::run(Context& context, Frame& frame) const {
  for (int i = 0; i < captures; ++i) {
    frame.input(input_count() + i) = context.value(first_capture + i);
  }
  frame.run();
}

}  // namespace ferrule::onnx
