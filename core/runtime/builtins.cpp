// Functions under process-wide names: those that hosts register, and the runtime's own.
#include "call/subclass.h"
#include "instance/stop.h"
#include "instance/ties.h"
#include "module/plugins.h"
#include "module/resources.h"
#include "serial/serial.h"
#include "signature/literal.h"
#include "value/json.h"
#include "value/registry.h"

namespace ferrule::runtime {
namespace {

using Args = const ferrule_value*;

constexpr std::string_view kReserved = "ferrule.";

Value live(Args /*args*/) {
  sweep_parked();
  return make_tuple({integer_value(meter.objects), integer_value(meter.array_bytes)});
}

Value read_meter(Args /*args*/) {
  Array& counters = lasting([] {
    int64_t count = sizeof meter / sizeof(int64_t);
    const DLTensor layout{&meter, {kDLCPU, 0}, 1, {kDLInt, 64, 1}, &count, nullptr, 0};
    const Ref<Array> made =
        wrap_array(layout, FERRULE_ARRAY_READ_ONLY | FERRULE_ARRAY_BORROWED, {});
    pin(made.get());
    return made.get();
  });
  return Ref<Array>::share(&counters);
}

Value ballast(Args args) {
  const auto bytes = static_cast<intptr_t>(args[0].as.integer);
  if (bytes < 0) fail(FERRULE_KIND_VALUE, {"ballast cannot weigh ", bytes, " bytes"});
  meter.other_bytes += bytes;
  return make_box(Context(reinterpret_cast<void*>(bytes), [](void* weight) {
    meter.other_bytes -= reinterpret_cast<intptr_t>(weight);
  }));
}

Value guard(Args args) {
  struct Held {
    Value value;
    Claims claims;
  };
  auto held = std::make_unique<Held>();
  held->value = Value::share(args[0]);
  for_each_object(args[0], [&](const ferrule_value& item) {
    if (Payload* payload = payload_of(item)) held->claims.add(*payload, Access::kRead);
  });
  held->claims.enter_detached("a copy");
  return make_box(std::move(held));
}

Value on_wait(Args args) {
  wait_hooks = new WaitHooks{reinterpret_cast<void* (*)()>(args[0].as.unsigned_integer),
                             reinterpret_cast<ferrule_deleter>(args[1].as.unsigned_integer)};
  return {};
}

Value poll_waits(Args args) {
  add_poll(required(reinterpret_cast<int32_t (*)()>(args[0].as.unsigned_integer), "poll"));
  return {};
}

Value blame(Args args) {
  const Error* error = as<Error>(args[0]);
  if (!error) fail(FERRULE_KIND_TYPE, {"ferrule.blame needs an error"});
  Ref<Error> blaming = make<Error>();
  blaming->kind = error->kind;
  blaming->message = error->message;
  blaming->cause = error->cause;
  blaming->blamed = static_cast<int32_t>(args[1].as.integer);
  return blaming;
}

Value subclass(Args args) {
  return make_subclass(static_cast<ferrule_type>(args[0].as.integer), *as<Function>(args[1]),
                       *as<Items>(args[2]));
}

Value attach_host(Args args) {
  attach(expect_instance(is_object(args[0]) ? args[0].as.object : nullptr), args[1], args[2]);
  return {};
}

/// The check of its argument does all the work.
Value hold_host(Args args) { return Value::share(args[0]); }

Value type(Args args) {
  const Declared* found = find_declared(static_cast<ferrule_type>(args[0].as.integer));
  if (!found) fail(FERRULE_KIND_LOOKUP, {"there is no type ", args[0].as.integer});
  const Declared& declared = declaration_of(definition_of(*found));
  return make_tuple({*parse_json(to_json(declared)), object_value(declared.module)});
}

Value parse(Args args) { return parse_json(contents(args[0])); }

Value literal(Args args) { return make_string(write_literal(args[0])); }

Value cast(Args args) {
  const Module* scope = as<Module>(args[2]);
  const Type wanted = read_type(contents(args[1]), scope ? &scope->signature : nullptr, prepare);
  return Checker("").own(args[0], wanted, {nullptr, "value"});
}

Value name_dtype(Args args) {
  return make_string(dtype_name({static_cast<uint8_t>(args[0].as.integer),
                                 static_cast<uint8_t>(args[1].as.integer),
                                 static_cast<uint16_t>(args[2].as.integer)}));
}

Value dtype(Args args) {
  const std::optional<DLDataType> found = find_dtype(contents(args[0]));
  if (!found) fail(FERRULE_KIND_TYPE, {"unknown dtype '", contents(args[0]), "'"});
  return make_tuple(
      {integer_value(found->code), integer_value(found->bits), integer_value(found->lanes)});
}

Value name_device(Args args) {
  return make_string(device_name(static_cast<int32_t>(args[0].as.integer)));
}

Value with_stream(Args args) {
  Ref<Array> view = alias_array(*as<Array>(args[0]));
  view->stream = reinterpret_cast<void*>(args[1].as.unsigned_integer);
  return view;
}

Value plugin(Args args) { return Ref<Module>::share(&require_plugin(contents(args[0]))); }

Value maker(Args args) { return Ref<Module>::share(&plugin_of(*as<Module>(args[0]))); }

Value add(Args args) {
  add_plugin(contents(args[0]), *as<Module>(args[1]));
  return {};
}

Value add_folder(Args args) {
  add_plugin_folder(contents(args[0]));
  return {};
}

Value retire_host(Args args) {
  retire(reinterpret_cast<ferrule_deleter>(args[0].as.unsigned_integer));
  return {};
}

Value shun(Args args) {
  shun_ending_threads(reinterpret_cast<ferrule_deleter>(args[0].as.unsigned_integer));
  return {};
}

Value resource(Args args) {
  const auto* address = reinterpret_cast<const void*>(args[0].as.unsigned_integer);
  return make_string(find_resource(address, contents(args[1])));
}

Value store(Args args) { return serialize(args[0]); }

Value restore(Args args) {
  const DLTensor& data = *args[0].as.tensor;
  return deserialize({static_cast<const char*>(data.data), static_cast<size_t>(data.shape[0])},
                     as<Module>(args[1]));
}

struct Builtin {
  const char* name;
  const char* params;
  Value (*code)(Args);
};

constexpr Builtin kBuiltins[] = {
    {"live", "", live},
    {"meter", "", read_meter},
    {"ballast", R"({"name":"bytes","type":"int64"})", ballast},
    {"guard", R"({"name":"value","type":"any"})", guard},
    {"on_wait", R"({"name":"pause","type":"uint64"},{"name":"resume","type":"uint64"})", on_wait},
    {"poll_waits", R"({"name":"poll","type":"uint64"})", poll_waits},
    {"blame", R"({"name":"error","type":"any"},{"name":"position","type":"int32"})", blame},
    {"subclass",
     R"({"name":"type","type":"uint32"},{"name":"hold","type":{"kind":"function"}},)"
     R"({"name":"overrides","type":{"kind":"map","key":"string","value":{"kind":"function"}}})",
     subclass},
    {"attach",
     R"({"name":"instance","type":"any"},{"name":"subclass","type":"any"},)"
     R"({"name":"host","type":"any"})",
     attach_host},
    {"hold", R"({"name":"value","type":"any"})", hold_host},
    {"type", R"({"name":"type","type":"uint32"})", type},
    {"parse_json", R"({"name":"text","type":"string"})", parse},
    {"literal", R"({"name":"value","type":"any"})", literal},
    {"cast",
     R"({"name":"value","type":"any"},{"name":"type","type":"string"},)"
     R"({"name":"scope","type":{"kind":"optional","item":"module"},"default":null})",
     cast},
    {"dtype_name",
     R"({"name":"code","type":"uint8"},{"name":"bits","type":"uint8"},)"
     R"({"name":"lanes","type":"uint16"})",
     name_dtype},
    {"dtype", R"({"name":"name","type":"string"})", dtype},
    {"device_name", R"({"name":"device_type","type":"int32"})", name_device},
    {"with_stream",
     R"({"name":"array","type":{"kind":"array","device":null}},{"name":"stream","type":"uint64"})",
     with_stream},
    {"plugin", R"({"name":"format","type":"string"})", plugin},
    {"plugin_of", R"({"name":"model","type":"module"})", maker},
    {"add_plugin", R"({"name":"format","type":"string"},{"name":"module","type":"module"})", add},
    {"add_plugin_folder", R"({"name":"folder","type":"string"})", add_folder},
    {"retire", R"({"name":"deleter","type":"uint64"})", retire_host},
    {"shun_ending_threads", R"({"name":"deleter","type":"uint64"})", shun},
    {"resource", R"({"name":"address","type":"uint64"},{"name":"name","type":"string"})", resource},
    {"serialize", R"({"name":"value","type":"any"})", store},
    {"deserialize",
     R"({"name":"data","type":{"kind":"array","dtype":"uint8","shape":[null],"contiguous":true,)"
     R"("view":true}},)"
     R"({"name":"provider","type":{"kind":"optional","item":"module"},"default":null})",
     restore},
};

ferrule_status run_builtin(void* builtin, Args args, size_t /*count*/, ferrule_value* result) {
  return answer(result, [&] { return static_cast<const Builtin*>(builtin)->code(args); });
}

const Module& builtins() {
  return lasting([] {
    std::string functions;
    std::vector<Implementation> implementations;
    for (const Builtin& builtin : kBuiltins) {
      append(functions, {functions.empty() ? "" : ",", R"({"name":")", kReserved, builtin.name,
                         R"(","result":"any","params":[)", builtin.params, "]}"});
      implementations.push_back({run_builtin, Context(const_cast<Builtin*>(&builtin), nullptr)});
    }
    const Ref<Module> made =
        create_module(cat({R"({"format":1,"name":"ferrule","functions":[)", functions, "]}"}),
                      std::move(implementations));
    pin(made.get());
    return made.get();
  });
}

Registry& registered() {
  return lasting([] { return new Registry; });
}

bool is_reserved(std::string_view name) { return name.substr(0, kReserved.size()) == kReserved; }

}  // namespace
}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_function_register(const char* name, ferrule_object* function,
                                         ferrule_value* result) {
  return answer(result, [&] {
    if (is_reserved(required(name, "name"))) {
      fail(FERRULE_KIND_VALUE, {"the name '", name, "' is reserved for the runtime"});
    }
    registered().set(name, function ? &expect<Function>(function) : nullptr);
    return Value();
  });
}

ferrule_status ferrule_function_lookup(const char* name, ferrule_value* result) {
  return answer(result, [&]() -> Value {
    if (is_reserved(required(name, "name"))) return builtins().entry(name).function;
    Registry::Entry found = registered().find(name);
    if (!found) fail(FERRULE_KIND_LOOKUP, {"no function is registered as '", name, "'"});
    return found;
  });
}
