#include "loader/reader.h"

#include "engine/compile.h"
#include "kernel/registry.h"
#include "loader/fields.h"
#include "loader/rewrite.h"
#include "loader/tensors.h"

namespace ferrule::onnx {
namespace {

// Subgraphs and calls of functions together. It bounds the stack, at load and in a run.
constexpr int kMaxDepth = 48;

// Maps a name, which is a view of the model's bytes.
template <class T>
using ByName = std::map<std::string_view, T>;

// A graph that is being read, and the outer edges that it has captured.
struct Level {
  Graph& graph;
  Level* outer;
  std::vector<Edge*> captured = {};
  std::map<const Edge*, Edge*> stand_ins = {};
};

struct Scope;

// An attribute that a call passes to a function, with the scope in which it was written.
struct Binding {
  AttributeSummary summary;
  const Scope* scope;
};

// The names of one graph, or of one call of a function.
struct Scope {
  Level& level;
  // Null for the model's graph and for a function, which see nothing else.
  const Scope* outer;
  const ByName<int>& opsets;
  const ByName<Binding>& bindings;
  ByName<Edge*> edges = {};
};

std::string_view canonical(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

std::vector<std::string_view> all_of(std::string_view message, uint32_t number) {
  std::vector<std::string_view> found;
  for (Field field(message); field.next();) {
    if (field.number() == number) found.push_back(field.bytes());
  }
  return found;
}

void read_opsets(std::string_view message, uint32_t number, ByName<int>& opsets) {
  for (const std::string_view entry : all_of(message, number)) {
    const int64_t version = find_integer(entry, OperatorSetIdProto::version);
    opsets[canonical(find_bytes(entry, OperatorSetIdProto::domain))] =
        static_cast<int>(std::clamp<int64_t>(version, 0, INT32_MAX));
  }
}

std::string function_key(std::string_view domain, std::string_view name,
                         std::string_view overload) {
  return text(canonical(domain), "::", name, "::", overload);
}

// Gives `level` its own input for an edge of `owner`, passing it through every graph between them.
Edge* capture(Level& level, const Level& owner, Edge* edge) {
  if (&level == &owner || edge == nullptr) return edge;
  Edge*& stand_in = level.stand_ins[edge];
  if (stand_in == nullptr) {
    level.captured.push_back(capture(*level.outer, owner, edge));
    stand_in = level.graph.inputs.emplace_back(level.graph.add_edge(edge->name));
  }
  return stand_in;
}

class Reader {
 public:
  Reader(Source& source, const CustomResolver& custom, Problems& problems, ModelFile& file)
      : tensors_(source), custom_(custom), problems_(problems), file_(file) {}

  void read(std::string_view model) {
    for (const std::string_view function : all_of(model, ModelProto::functions)) {
      functions_[function_key(find_bytes(function, FunctionProto::domain),
                              find_bytes(function, FunctionProto::name),
                              find_bytes(function, FunctionProto::overload))] = function;
    }
    ByName<int> opsets;
    const ByName<Binding> bindings;
    read_opsets(model, ModelProto::opset_import, opsets);
    const std::string_view graph = tensors_.merged(model, ModelProto::graph);
    file_.metadata.read(model, graph);
    for (const auto& [domain, version] : opsets) {
      file_.metadata.set(text("opset", domain.empty() ? "" : " ", domain), text(version));
    }
    Level level{file_.graph, nullptr};
    Scope scope{level, nullptr, opsets, bindings};
    read_graph(graph, scope, file_.inputs, file_.outputs);
    file_.dtypes |= tensors_.dtypes();
  }

 private:
  Edge* add_edge(Scope& scope, std::string_view name) {
    tensors_.charge(sizeof(Edge) + name.size());
    return scope.level.graph.add_edge(std::string(name));
  }

  Edge* define(Scope& scope, std::string_view name) {
    const auto [entry, is_new] = scope.edges.emplace(name, nullptr);
    require(is_new, "'", name, "' is defined twice");
    return entry->second = add_edge(scope, name);
  }

  // Null for an omitted input.
  Edge* find(const Scope& scope, std::string_view name) {
    if (name.empty()) return nullptr;
    tensors_.charge(name.size() + (scope.outer != nullptr ? sizeof(Edge) * depth_ : 0));
    for (const Scope* owner = &scope; owner != nullptr; owner = owner->outer) {
      const auto found = owner->edges.find(name);
      if (found != owner->edges.end()) return capture(scope.level, owner->level, found->second);
    }
    fail("nothing defines '", name, "'");
  }

  Port read_port(std::string_view message) {
    Port port{std::string(find_bytes(message, ValueInfoProto::name)), {}};
    try {
      port.type = read_type(tensors_.merged(message, ValueInfoProto::type));
    } catch (const Error& error) {
      problems_.add(text("'", port.name, "'"), error);
    }
    file_.dtypes |= 1U << static_cast<int>(port.type.dtype) | 1U << static_cast<int>(port.type.key);
    return port;
  }

  void read_initializer(Scope& scope, std::string_view message, bool is_sparse) {
    const std::string_view name =
        find_bytes(is_sparse ? tensors_.merged(message, SparseTensorProto::values) : message,
                   TensorProto::name);
    Edge* edge = define(scope, name);
    try {
      edge->constant = is_sparse ? tensors_.sparse_tensor(message) : tensors_.tensor(message);
      edge->dtype = edge->constant->dtype();
    } catch (const Error& error) {
      problems_.add(text("initializer '", name, "'"), error);
      // As an input, it lets the nodes that read it be checked. The model will not run.
      unreadable_.push_back(edge);
    }
  }

  void list_initializer(Edge* edge, std::string_view input) {
    if (!edge->constant) return;
    Type& type = file_.listed_initializers.emplace_back(edge, Type{}).second;
    try {
      type = read_type(tensors_.merged(input, ValueInfoProto::type));
    } catch (const Error&) {
      type = {};  // The constant's own dtype is what counts.
    }
  }

  void read_graph(std::string_view message, Scope& scope, std::vector<Port>& inputs,
                  std::vector<Port>& outputs) {
    Graph& graph = scope.level.graph;
    for (Field field(message); field.next();) {
      const bool is_sparse = field.number() == GraphProto::sparse_initializer;
      if (is_sparse || field.number() == GraphProto::initializer) {
        read_initializer(scope, field.bytes(), is_sparse);
      }
    }
    for (const std::string_view input : all_of(message, GraphProto::input)) {
      // An initializer may be listed here too, and so may a name that is already listed.
      const std::string_view name = find_bytes(input, ValueInfoProto::name);
      if (const auto known = scope.edges.find(name); known != scope.edges.end()) {
        if (scope.level.outer == nullptr) list_initializer(known->second, input);
        continue;
      }
      const Type& type = inputs.emplace_back(read_port(input)).type;
      Edge* edge = graph.inputs.emplace_back(define(scope, name));
      if (!type.is_map()) edge->dtype = type.dtype;
      if (scope.level.outer == nullptr && type.is_tensor() && type.shape) {
        edge->shape = type.dims(-1);
      }
    }
    graph.inputs.insert(graph.inputs.end(), unreadable_.begin(), unreadable_.end());
    unreadable_.clear();
    read_nodes(all_of(message, GraphProto::node), scope);
    for (const std::string_view output : all_of(message, GraphProto::output)) {
      tensors_.charge(sizeof(Port) + sizeof(Dims));
      const Port& port = outputs.emplace_back(read_port(output));
      Edge* edge = find(scope, port.name);
      require(edge != nullptr, "output '", port.name, "' is omitted");
      edge->is_output = true;
      graph.outputs.push_back(edge);
      graph.output_shapes.push_back(port.type.dims(0));
    }
  }

  // Every name is defined before any is looked up, since the nodes may come in any order.
  void read_nodes(const std::vector<std::string_view>& nodes, Scope& scope) {
    for (const std::string_view node : nodes) {
      for (const std::string_view name : all_of(node, NodeProto::output)) {
        if (!name.empty()) define(scope, name);
      }
    }
    for (const std::string_view node : nodes) read_node(node, scope);
  }

  // A node's attributes, with references to those of the enclosing function followed.
  static ByName<Binding> bind_attributes(std::string_view node, const Scope& scope) {
    ByName<Binding> bindings;
    for (const std::string_view message : all_of(node, NodeProto::attribute)) {
      const AttributeSummary summary = summarize_attribute(message);
      if (summary.reference.empty()) {
        bindings[summary.name] = {summary, &scope};
      } else if (const auto found = scope.bindings.find(summary.reference);
                 found != scope.bindings.end()) {
        bindings[summary.name] = found->second;
      }
    }
    return bindings;
  }

  void read_node(std::string_view message, Scope& scope) {
    std::vector<Edge*> inputs;
    std::vector<Edge*> outputs;
    std::string_view name;
    std::string_view op_type;
    std::string_view domain;
    std::string_view overload;
    for (Field field(message); field.next();) {
      if (field.number() == NodeProto::input) inputs.push_back(find(scope, field.bytes()));
      if (field.number() == NodeProto::output) outputs.push_back(find(scope, field.bytes()));
      if (field.number() == NodeProto::name) name = field.bytes();
      if (field.number() == NodeProto::op_type) op_type = field.bytes();
      if (field.number() == NodeProto::domain) domain = canonical(field.bytes());
      if (field.number() == NodeProto::overload) overload = field.bytes();
    }
    tensors_.charge(sizeof(Node) + sizeof(Step) + sizeof(Value) * outputs.size());
    ByName<Binding> attributes = bind_attributes(message, scope);
    const auto function = functions_.find(function_key(domain, op_type, overload));
    if (function != functions_.end()) {
      return inline_call(function->second, scope, inputs, outputs, attributes);
    }

    Node& node = *scope.level.graph.add_node(std::string(op_type), inputs, outputs, make_forward);
    if (!name.empty()) node.name = name;
    node.domain = domain;
    const auto opset = scope.opsets.find(domain);
    node.opset = opset != scope.opsets.end() ? opset->second : 0;
    node.factory = nullptr;
    const Operator* op = custom_(node) ? nullptr : resolve_node(node);
    for (const auto& [key, binding] : attributes) read_attribute(key, binding, node, scope);
    if (op != nullptr && op->rewrite != nullptr) rewrite_node(*op, node, scope.level.graph);
  }

  void rewrite_node(const Operator& op, Node& node, Graph& graph) {
    try {
      check_node(node);
      Rewrite rewrite(graph, node, [&](Node& added) {
        tensors_.charge(sizeof(Node) + sizeof(Step) + sizeof(Edge) + 3 * node.name.size());
        resolve_node(added);
      });
      op.rewrite(rewrite);
      rewrite.finish();
    } catch (const Error& error) {
      problems_.add(describe_node(node.op_type, node.name), error);
    }
  }

  // Null if this build cannot run the node.
  const Operator* resolve_node(Node& node) {
    const Operator* op = nullptr;
    try {
      op = &resolve(node);
    } catch (const Error& error) {
      problems_.add("", error);
      return nullptr;
    }
    file_.operators.insert(node.op_type);
    if (op->domain != Domain::standard) return op;
    if (file_.oldest_opset == 0 || node.opset < file_.oldest_opset) file_.oldest_opset = node.opset;
    file_.newest_opset = std::max(file_.newest_opset, node.opset);
    return op;
  }

  void read_attribute(std::string_view key, const Binding& binding, Node& node, Scope& scope) {
    const AttributeSummary& summary = binding.summary;
    // A function may pass one attribute to many nodes, and each reads it anew.
    tensors_.charge(sizeof(Attribute) + (binding.scope != &scope ? summary.message.size() : 0));
    const bool is_tensor =
        summary.field == AttributeProto::t || summary.field == AttributeProto::sparse_tensor;
    Attribute attribute{std::string(key), {}, nullptr, is_tensor};
    if (summary.field == AttributeProto::g) {
      attribute.graph = read_subgraph(tensors_.merged(summary.message, summary.field),
                                      *binding.scope, node, scope.level);
    } else {
      try {
        attribute.tensor = tensors_.attribute(summary);
      } catch (const Error& error) {
        problems_.add(text(describe_node(node.op_type, node.name), ": attribute '", key, "'"),
                      error);
        node.factory = nullptr;
      }
    }
    // Labels and vocabularies become tensors, unlike other attributes' strings.
    if (attribute.tensor.dtype() == DType::string && attribute.tensor.size() > 0 &&
        (node.domain == kMlDomain ? attribute.tensor.rank() > 0 : node.is("Constant"))) {
      file_.dtypes |= 1U << static_cast<int>(DType::string);
    }
    node.attributes.push_back(std::move(attribute));
  }

  std::shared_ptr<Graph> read_subgraph(std::string_view message, const Scope& written_in,
                                       Node& node, Level& outer) {
    descend();
    auto graph = std::make_shared<Graph>();
    Level level{*graph, &outer};
    Scope scope{level, &written_in, written_in.opsets, written_in.bindings};
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    read_graph(message, scope, inputs, outputs);
    // Loop may leave out its first inputs, which must not be mistaken for captures.
    if (node.is("Loop") && node.inputs.size() < 2) node.inputs.resize(2);
    graph->captures = static_cast<int>(level.captured.size());
    graph->first_capture = static_cast<int>(node.inputs.size());
    node.captures += graph->captures;
    for (Edge* edge : level.captured) {
      outer.graph.set_input(&node, static_cast<int>(node.inputs.size()), edge);
    }
    --depth_;
    return graph;
  }

  void inline_call(std::string_view function, Scope& caller, const std::vector<Edge*>& inputs,
                   const std::vector<Edge*>& outputs, ByName<Binding>& attributes) {
    descend();
    tensors_.charge(function.size() + 64 * caller.opsets.size());
    const std::string_view name = find_bytes(function, FunctionProto::name);
    const auto formal_inputs = all_of(function, FunctionProto::input);
    const auto formal_outputs = all_of(function, FunctionProto::output);
    require(inputs.size() <= formal_inputs.size() && outputs.size() <= formal_outputs.size(),
            "a call of function '", name, "' has too many inputs or outputs");
    ByName<int> opsets = caller.opsets;
    read_opsets(function, FunctionProto::opset_import, opsets);
    Scope scope{caller.level, nullptr, opsets, attributes};
    for (const std::string_view fallback : all_of(function, FunctionProto::attribute_proto)) {
      const AttributeSummary summary = summarize_attribute(fallback);
      attributes.emplace(summary.name, Binding{summary, &scope});
    }
    for (size_t i = 0; i < formal_inputs.size(); ++i) {
      scope.edges[formal_inputs[i]] = i < inputs.size() ? inputs[i] : nullptr;
    }
    read_nodes(all_of(function, FunctionProto::node), scope);
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i] == nullptr) continue;
      Edge* result = find(scope, formal_outputs[i]);
      require(result != nullptr, "output ", i, " of function '", name, "' is omitted");
      caller.level.graph.add_node(std::string(name), {result}, {outputs[i]}, make_forward);
    }
    --depth_;
  }

  void descend() {
    require(++depth_ <= kMaxDepth, "subgraphs and function calls are nested more than ", kMaxDepth,
            " deep, or a function calls itself");
  }

  TensorReader tensors_;
  const CustomResolver& custom_;
  Problems& problems_;
  ModelFile& file_;
  std::map<std::string, std::string_view> functions_;
  std::vector<Edge*> unreadable_;
  int depth_ = 0;
};

// Names what a failed download, or a mistaken path, leaves in place of a model.
void refuse_other_formats(std::string_view bytes) {
  if (bytes.empty()) throw Damaged("it is empty");
  // A model starts with a field's tag, and none of the usual ones is white space or a letter.
  std::string_view start = bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  start.remove_prefix(std::min(start.size(), start.find_first_not_of(" \t\r\n")));
  if (start.starts_with("version https://git-lfs")) {
    throw Damaged("it is a Git LFS pointer; `git lfs pull` fetches the model");
  }
  if (start.starts_with('<')) throw Damaged("it is an HTML or XML page, so its download failed");
  if (start.starts_with('{')) throw Damaged("it is JSON text");
  if (bytes.starts_with("PK\x03\x04")) throw Damaged("it is a zip archive, or a torch checkpoint");
  if (bytes.starts_with("\x1F\x8B")) throw Damaged("it is compressed with gzip");
}

}  // namespace

ModelFile read_model(Source& source, const CustomResolver& custom, Problems& problems) {
  const std::string_view model = source.bytes();
  refuse_other_formats(model);
  if (find_bytes(model, ModelProto::graph).data() == nullptr) {
    throw Damaged("it has no graph, so it may be cut off");
  }
  if (find_bytes(model, ModelProto::opset_import).data() == nullptr) {
    throw Damaged("it imports no opset, so it may be cut off");
  }

  ModelFile file;
  Reader(source, custom, problems, file).read(model);
  return file;
}

}  // namespace ferrule::onnx
