#include "plugin/model.h"

#include "engine/compile.h"
#include "kernel/registry.h"
#include "plugin/custom.h"
#include "plugin/signature.h"

namespace ferrule::onnx {
namespace {

// Runs one stage of a load, and turns all that went wrong into one error that names the model.
template <class Stage>
void reporting(std::string_view origin, Stage stage) {
  Problems problems;
  try {
    try {
      stage(problems);
    } catch (const Error& error) {
      problems.add("", error);
    }
    problems.raise_if_any();
  } catch (const Damaged& damage) {
    raise(FERRULE_KIND_RUNTIME, {origin, " is not a valid ONNX model: ", damage.what()});
  } catch (const Error& error) {
    const bool is_missing = error.kind == std::string_view(FERRULE_KIND_NOT_FOUND);
    raise(is_missing ? error.kind : FERRULE_KIND_RUNTIME,
          {"cannot load ", origin, ": ", error.message});
  }
}

void check_ports(const ModelFile& file, Problems& problems) {
  const auto refuse = [&](const std::string& what) {
    problems.add("", Error(FERRULE_KIND_RUNTIME, what + " is not supported"));
  };
  if (file.outputs.empty()) refuse("a graph without outputs");
  if (file.inputs.size() > FERRULE_MAX_ARGUMENTS) {
    refuse(text("a model with more than ", FERRULE_MAX_ARGUMENTS, " inputs"));
  }
  for (const std::vector<Port>* ports : {&file.inputs, &file.outputs}) {
    for (const Port& port : *ports) {
      if (port.name.empty() || !is_text(port.name)) {
        refuse("an input or output whose name is empty, holds a NUL or is not UTF-8");
      }
      if (ports == &file.inputs && port.type.is_sequence && port.type.is_map()) {
        refuse(text("a sequence of maps as input '", port.name, "'"));
      }
    }
  }
}

// Makes inputs of the initializers that the file lists as such. They come last, so that the other
// inputs keep their positions.
void expose_initializers(ModelFile& file) {
  for (const auto& [edge, declared] : file.listed_initializers) {
    if (!edge->constant) continue;  // It was listed twice.
    const Type type{.dtype = edge->dtype, .shape = declared.shape, .is_declared = true};
    file.inputs.push_back({edge->name, type, std::exchange(edge->constant, {})});
    file.graph.inputs.push_back(edge);
  }
}

// Makes each output that ZipMap would make the scores that it reads.
void bypass_zipmaps(ModelFile& file) {
  for (size_t i = 0; i < file.outputs.size(); ++i) {
    const Node* zipmap = file.graph.outputs[i]->producer;
    if (zipmap == nullptr || !zipmap->is("ZipMap") || zipmap->factory == nullptr) continue;
    const size_t classes = std::max(zipmap->get_strings("classlabels_strings").size(),
                                    zipmap->get_ints("classlabels_int64s").size());
    Type& type = file.outputs[i].type = {};
    type.is_declared = true;
    type.dtype = DType::float32;
    type.shape = {Extent{}, Extent{static_cast<int64_t>(classes), ""}};
    file.graph.outputs[i]->is_output = false;
    file.graph.outputs[i] = zipmap->inputs[0];
    file.graph.outputs[i]->is_output = true;
  }
  file.graph.tidy();
}

// The positions of the outputs with those names.
std::vector<int> positions_of(const std::vector<Port>& outputs,
                              std::span<const std::string> names) {
  std::vector<int> positions;
  for (const std::string& name : names) positions.push_back(index_of(outputs, name, "output"));
  return positions;
}

// What only the other outputs need is then never prepared.
void keep_outputs(ModelFile& file, std::span<const std::string> names) {
  const std::vector<int> positions = positions_of(file.outputs, names);
  const std::vector<Port> ports = std::exchange(file.outputs, {});
  const std::vector<Edge*> edges = std::exchange(file.graph.outputs, {});
  for (Edge* edge : edges) edge->is_output = false;
  for (const int position : positions) {
    file.outputs.push_back(ports[position]);
    file.graph.outputs.emplace_back(edges[position])->is_output = true;
  }
}

uint32_t dtypes_in(const Graph& graph) {
  uint32_t mask = 0;
  for (const Node* node : graph.nodes()) {
    for (const Edge* edge : node->outputs) {
      if (edge != nullptr) mask |= 1U << static_cast<int>(edge->dtype);
    }
    for (const Attribute& attribute : node->attributes) {
      if (attribute.graph != nullptr) mask |= dtypes_in(*attribute.graph);
    }
  }
  return mask;
}

Owned run_model(void* model, Arguments arguments) {
  return static_cast<Model*>(model)->run(arguments);
}

}  // namespace

Owned Model::load(Source source, std::string_view name, std::string_view origin,
                  const Options& options, Arguments operators) {
  require(options.threads >= 0, "threads must not be negative");
  auto model = std::make_unique<Model>();
  model->source = std::make_shared<Source>(std::move(source));
  model->name = name.empty() ? "model" : name;
  model->options = options;
  const auto is_custom = [&](Node& node) {
    if (!resolve_custom(operators, node)) return false;
    model->custom_operator = text(node.domain, node.domain.empty() ? "" : "::", node.op_type);
    return true;
  };
  size_t weight = model->source->copied_size();
  // A load runs on this thread alone, so the tensors that it leaves are the model's.
  const int64_t balance = heap_balance();
  reporting(origin, [&](Problems& problems) {
    ModelFile file = read_model(*model->source, is_custom, problems);
    if (options.overridable) expose_initializers(file);
    model->source->evict();
    check_ports(file, problems);
    if (!options.outputs.empty()) keep_outputs(file, options.outputs);
    // Some models make their weights from nothing; past this, that is left to each run.
    const size_t fold_budget = kLoadAllowance + 8 * model->source->total_size();
    Compiler compiler(problems, options.optimize, fold_budget);
    compiler.prepare(file.graph);
    if (!options.zipmap) bypass_zipmaps(file);
    for (size_t i = 0; i < file.outputs.size(); ++i) {
      Type& type = file.outputs[i].type;
      if (type.is_declared && type.dtype == DType::undefined)
        type.dtype = file.graph.outputs[i]->dtype;
    }
    model->program = compiler.compile(file.graph);
    weight += compiler.table_bytes();
    model->metadata = std::make_shared<Metadata>(std::move(file.metadata));
    model->inputs = std::move(file.inputs);
    model->outputs = std::move(file.outputs);
  });
  model->ballast_ = make_ballast(weight + (heap_balance() - balance));
  model->threads =
      std::min(options.threads > 0 ? options.threads : available_threads(), kMaxThreads);
  return as_module(std::move(model));
}

Owned Model::select(const ferrule_value& module, std::vector<std::string> names) {
  require(!names.empty(), "select at least one output");
  const Model& whole = of(module);
  const std::vector<int> positions = positions_of(whole.outputs, names);
  auto model = std::make_unique<Model>();
  // A chain of selections holds only its first model, so it is freed without recursion.
  model->whole_ = retain(whole.whole_.is_none() ? module : *whole.whole_);
  model->source = whole.source;
  model->metadata = whole.metadata;
  model->name = whole.name;
  model->options = whole.options;
  model->options.outputs = std::move(names);
  model->custom_operator = whole.custom_operator;
  model->inputs = whole.inputs;
  for (const int position : positions) model->outputs.push_back(whole.outputs[position]);
  model->program = select_outputs(whole.program, positions);
  model->threads = whole.threads;
  model->ballast_ = make_ballast(model->program.steps.size() * sizeof(Step));
  return as_module(std::move(model));
}

Owned Model::as_module(std::unique_ptr<Model> model) {
  const std::string signature = module_signature(
      model->name, *model->metadata,
      function_signature("run", model->inputs, model->outputs, model->options.strict_shapes));
  const ferrule_implementation run = {sizeof run, packed<run_model>, model.release(),
                                      destroy<Model>};
  return make_module(signature, {&run, 1});
}

std::vector<std::string> Model::needs(Source source, std::string_view origin) {
  std::vector<std::string> lines = {"CONFIG_ONNX_FORMAT=1"};
  reporting(origin, [&](Problems& problems) {
    // An operator that no build has must be a custom one, which needs no option.
    const auto is_custom = [](const Node& node) {
      return !node.domain.empty() && node.domain != kMlDomain && !is_implemented(node);
    };
    ModelFile file = read_model(source, is_custom, problems);
    Compiler(problems, false, 0).prepare(file.graph);
    for (const std::string& op_type : file.operators) {
      lines.push_back(option_of(find_operator(op_type)->domain) + "=y");
      lines.push_back(option_of(op_type) + "=y");
      // The domain of com.microsoft depends on this one.
      if (op_type.starts_with(kMicrosoftDomain))
        lines.push_back(option_of(Domain::standard) + "=y");
    }
    const uint32_t dtypes = file.dtypes | dtypes_in(file.graph);
    for (int number = 1; number < 32; ++number) {
      const auto dtype = static_cast<DType>(number);
      const bool is_always =
          dtype == DType::float32 || dtype == DType::int64 || dtype == DType::boolean;
      if ((dtypes >> number & 1U) != 0 && !is_always) {
        lines.push_back(option_name("DTYPE", name_of(dtype)) + "=y");
      }
    }
    if (file.newest_opset == 0) return;
    lines.push_back(text("CONFIG_ONNX_OPSET_MIN=", std::max(file.oldest_opset, 7)));
    lines.push_back(text("CONFIG_ONNX_OPSET_MAX=", std::max(file.newest_opset, 7)));
  });
  return lines;
}

Model& Model::of(const ferrule_value& module) {
  ferrule_value slot;
  const bool has_run =
      ferrule_module_function(module.as.object, "run", nullptr, &slot) == FERRULE_OK;
  const Owned run(slot);
  void* model = has_run ? ferrule_object_context(run.object(), destroy<Model>) : nullptr;
  if (model == nullptr) raise(FERRULE_KIND_TYPE, {"the module is not a model of this plug-in"});
  return *static_cast<Model*>(model);
}

Model::~Model() {
  for (const std::atomic<Session*>& place : idle_) delete place.load();
}

std::unique_ptr<Session> Model::take_session() {
  for (std::atomic<Session*>& place : idle_) {
    if (place.load(std::memory_order_relaxed) == nullptr) continue;
    std::unique_ptr<Session> session(place.exchange(nullptr, std::memory_order_acquire));
    if (session != nullptr) return session;
  }
  return std::make_unique<Session>(*this);
}

// The session takes the first place, whose last holder moves on to the next.
void Model::give_back(std::unique_ptr<Session> session) {
  for (std::atomic<Session*>& place : idle_) {
    session.reset(place.exchange(session.release(), std::memory_order_acq_rel));
    if (session == nullptr) return;
  }
}

// A run that fails drops its session, and with it any memory that a huge input made it plan for.
Owned Model::run(Arguments arguments) {
  std::unique_ptr<Session> session = take_session();
  session->run(arguments);
  Owned results = session->results();
  session->drop_outputs();
  give_back(std::move(session));
  return results;
}

int index_of(const std::vector<Port>& ports, std::string_view name, const char* side) {
  for (int i = 0; i < std::ssize(ports); ++i) {
    if (ports[i].name == name) return i;
  }
  std::string names;
  for (const Port& port : ports) names += text(names.empty() ? "'" : ", '", port.name, "'");
  raise(FERRULE_KIND_LOOKUP,
        {"the model has no ", side, " '", name, "'; it has ", names.empty() ? "none" : names});
}

}  // namespace ferrule::onnx
