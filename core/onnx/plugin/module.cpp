// The plug-in's own module.
#include <ferrule/onnx.h>

#include "kernel/registry.h"
#include "plugin/eager.h"
#include "plugin/runner.h"
#include "plugin/signature.h"

namespace ferrule::onnx {
namespace {

// They are set once, before any function can be called.
ferrule_type port_type = 0;
ferrule_type timing_type = 0;
ferrule_type runner_type = 0;

std::vector<std::string> names_in(const ferrule_value& list) {
  std::vector<std::string> names;
  for (const ferrule_value& name : items_of(list)) names.emplace_back(text_of(name));
  return names;
}

Owned list_of(std::span<const std::string> texts) {
  std::vector<Owned> items;
  for (const std::string& item : texts) items.push_back(make_string(item));
  return make_list(items);
}

// The last three come after all other parameters, which differ between the functions.
Options options_from(Arguments arguments) {
  const Arguments last = arguments.last(3);
  return {.threads = static_cast<int>(arguments[1].as.integer),
          .optimize = arguments[2].as.integer != 0,
          .zipmap = arguments[3].as.integer != 0,
          .overridable = last[0].as.integer != 0,
          .strict_shapes = last[1].as.integer != 0,
          .outputs = names_in(last[2])};
}

Owned load(void* /*context*/, Arguments arguments) {
  const std::string path(text_of(arguments[0]));
  const std::string file = path.substr(platform::with_slashes(path).rfind('/') + 1);
  return Model::load(Source::from_file(path), file.substr(0, file.rfind('.')), text("'", path, "'"),
                     options_from(arguments), items_of(arguments[4]));
}

Owned load_bytes(void* /*context*/, Arguments arguments) {
  std::optional<std::string> folder;
  if (arguments[6].tag != FERRULE_NONE) folder = text_of(arguments[6]);
  return Model::load(Source::from_bytes(text_of(arguments[0]), folder), text_of(arguments[5]),
                     text("'", text_of(arguments[5]), "'"), options_from(arguments),
                     items_of(arguments[4]));
}

Owned describe_port(const Port& port) {
  const Type& type = port.type;
  Owned fields[4] = {make_string(port.name), make_string(describe_type(type))};
  if (type.is_tensor() && type.dtype != DType::undefined)
    fields[2] = make_string(name_of(type.dtype));
  if (type.is_tensor() && type.shape) {
    std::vector<Owned> axes;
    for (const Extent& extent : *type.shape) {
      Owned& axis = axes.emplace_back();
      if (extent.size >= 0) axis = make_int(extent.size);
      if (!extent.name.empty()) axis = make_string(extent.name);
    }
    fields[3] = make_list(axes);
  }
  return make_list(fields, FERRULE_RECORD, port_type);
}

template <std::vector<Port> Model::* kPorts>
Owned ports(void* /*context*/, Arguments arguments) {
  std::vector<Owned> records;
  for (const Port& port : Model::of(arguments[0]).*kPorts) records.push_back(describe_port(port));
  return make_list(records);
}

Owned input_index(void* /*context*/, Arguments arguments) {
  return make_int(index_of(Model::of(arguments[0]).inputs, text_of(arguments[1]), "input"));
}

Owned output_index(void* /*context*/, Arguments arguments) {
  return make_int(index_of(Model::of(arguments[0]).outputs, text_of(arguments[1]), "output"));
}

Owned metadata(void* /*context*/, Arguments arguments) {
  const Metadata& metadata = *Model::of(arguments[0]).metadata;
  std::vector<Owned> items;
  for (const auto* part : {&metadata.entries, &metadata.header}) {
    for (const auto& [key, value] : *part) {
      if (!is_text(key)) continue;
      items.push_back(make_string(key));
      items.push_back(make_string(as_utf8(value)));
    }
  }
  return make_map(items);
}

Owned select(void* /*context*/, Arguments arguments) {
  return Model::select(arguments[0], names_in(arguments[1]));
}

Owned serialize(void* /*context*/, Arguments arguments) {
  return make_bytes(Model::of(arguments[0]).source->serialize());
}

Owned load_arguments(void* /*context*/, Arguments arguments) {
  const Model& model = Model::of(arguments[0]);
  if (!model.custom_operator.empty()) {
    raise(FERRULE_KIND_TYPE, {"the model '", model.name, "' cannot be serialised: it uses the ",
                              "custom operator ", model.custom_operator});
  }
  std::vector<Owned> items;
  const auto add = [&](const char* name, Owned value) {
    items.push_back(make_string(name));
    items.push_back(std::move(value));
  };
  add("data", make_bytes(model.source->serialize()));
  add("threads", make_int(model.options.threads));
  add("optimize", make_bool(model.options.optimize));
  add("zipmap", make_bool(model.options.zipmap));
  add("name", make_string(model.name));
  // Release 0.1.0 can read a stored model that has these at their defaults.
  if (model.options.overridable) add("overridable", make_bool(true));
  if (!model.options.strict_shapes) add("strict_shapes", make_bool(false));
  if (!model.options.outputs.empty()) add("outputs", list_of(model.options.outputs));
  return make_map(items);
}

Owned profile(void* /*context*/, Arguments arguments) {
  const std::vector<double> seconds = Runner::profile(arguments[0], items_of(arguments[1]),
                                                      static_cast<int>(arguments[2].as.integer));
  std::vector<Owned> records;
  for (const Step& step : Model::of(arguments[0]).program.steps) {
    const Owned fields[] = {make_string(as_utf8(step.name)), make_string(as_utf8(step.op_type)),
                            make_float(seconds[records.size()])};
    records.push_back(make_list(fields, FERRULE_RECORD, timing_type));
  }
  return make_list(records);
}

// Without eager operators the module is empty, so that wrappers can still be generated from it.
Owned ops(void* /*context*/, Arguments /*arguments*/) {
  // Never released: the runtime may be gone before this library's destructors run.
  static const ferrule_value module =
      (CONFIG_ONNX_EAGER ? make_eager_module() : make_module(kEagerSignature, {})).release();
  return retain(module);
}

Owned operators(void* /*context*/, Arguments /*arguments*/) {
  std::vector<Owned> names;
  for (const Operator& op : kOperators) names.push_back(make_string(op.name));
  return make_list(names);
}

Owned needs(void* /*context*/, Arguments arguments) {
  const std::string path(text_of(arguments[0]));
  return list_of(Model::needs(Source::from_file(path), text("'", path, "'")));
}

Runner& runner(Arguments arguments) {
  return *static_cast<Runner*>(ferrule_instance_data(arguments[0].as.object, runner_type));
}

Owned new_runner(void* /*context*/, Arguments arguments) {
  return invoke(ferrule_instance_create, runner_type, new Runner(arguments[0]), destroy<Runner>);
}

Owned set_input(void* /*context*/, Arguments arguments) {
  runner(arguments).set_input(arguments[1], arguments[2]);
  return {};
}

Owned set_output(void* /*context*/, Arguments arguments) {
  runner(arguments).set_output(arguments[1], arguments[2]);
  return {};
}

Owned run(void* /*context*/, Arguments arguments) {
  runner(arguments).run();
  return {};
}

Owned output(void* /*context*/, Arguments arguments) {
  return runner(arguments).output(arguments[1]);
}

Owned results(void* /*context*/, Arguments arguments) { return runner(arguments).results(); }

// In the order of the functions in tools/interface.py.
constexpr ferrule_packed kFunctions[] = {
    packed<load>,
    packed<load_bytes>,
    packed<ports<&Model::inputs>>,
    packed<ports<&Model::outputs>>,
    packed<input_index>,
    packed<output_index>,
    packed<metadata>,
    packed<select>,
    packed<serialize>,
    packed<load_arguments>,
    packed<ops>,
    packed<profile>,
    packed<operators>,
    packed<needs>,
    packed<new_runner>,
    packed<set_input>,
    packed<set_output>,
    packed<run>,
    packed<output>,
    packed<results>,
};

Owned create(void* /*context*/, Arguments /*arguments*/) {
  // A program that links the plug-in statically may ask for it more than once.
  static const ferrule_value module = [] {
    std::vector<ferrule_implementation> functions;
    for (const ferrule_packed call : kFunctions) {
      functions.push_back({sizeof(ferrule_implementation), call, nullptr, nullptr});
    }
    Owned made = make_module(kPluginSignature, functions);
    port_type = ferrule_module_type(made.object(), text(kPluginName, ".Port").c_str());
    timing_type = ferrule_module_type(made.object(), text(kPluginName, ".Timing").c_str());
    runner_type = ferrule_module_type(made.object(), text(kPluginName, ".Runner").c_str());
    return made.release();
  }();
  return retain(module);
}

}  // namespace
}  // namespace ferrule::onnx

const ferrule_module_info* ferrule_onnx_entry(void) {
  static constexpr ferrule_module_info kInfo = {
      sizeof(ferrule_module_info), FERRULE_ABI_VERSION, [](ferrule_value* result) {
        return ferrule::onnx::packed<ferrule::onnx::create>(nullptr, nullptr, 0, result);
      }};
  return &kInfo;
}
