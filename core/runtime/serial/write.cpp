#include <algorithm>
#include <functional>

#include "array/element.h"
#include "module/library.h"
#include "module/plugins.h"
#include "serial/serial.h"
#include "signature/literal.h"
#include "value/describe.h"
#include "value/json.h"
#include "value/weak.h"

namespace ferrule::runtime {
namespace {

[[noreturn]] void refuse(const std::string& what, const char* reason) {
  fail(FERRULE_KIND_TYPE, {"cannot serialise ", what, ": ", reason});
}

/// Gathers the output in parts, so that large contents are copied only once.
class Writer {
 public:
  template <typename T>
  void fixed(T number) {
    small_.append(reinterpret_cast<const char*>(&number), sizeof number);
  }

  void raw(std::string_view data) { small_ += data; }

  void value(const ferrule_value& value) {
    switch (value.tag) {
      case FERRULE_NONE:
        return tag(value.tag);
      case FERRULE_BOOL:
      case FERRULE_INT:
      case FERRULE_UINT:
      case FERRULE_FLOAT:
      case FERRULE_DURATION:
        tag(value.tag);
        return fixed(value.as.integer);
      case FERRULE_STRING_VIEW:
      case FERRULE_BYTES_VIEW:
        return this->value(*Value::share(value));
      case FERRULE_STRING:
      case FERRULE_BYTES:
        tag(value.tag);
        return sized(contents(value), Value::share(value));
      case FERRULE_ARRAY:
        return array(*as<Array>(value));
      case FERRULE_LIST:
      case FERRULE_TUPLE:
      case FERRULE_MAP:
      case FERRULE_SET:
      case FERRULE_COMPLEX:
      case FERRULE_VARIANT:
        tag(value.tag);
        if (value.tag == FERRULE_VARIANT) fixed(value.extra);
        fixed<uint64_t>(as<Items>(value)->size);
        return nested([&] {
          for (const ferrule_value& item : *as<Items>(value)) this->value(item);
        });
      case FERRULE_FUNCTION:
        return function(*as<Function>(value));
      case FERRULE_MODULE:
        tag(value.tag);
        return module(*as<Module>(value));
      case FERRULE_INSTANCE:
        if (Payload* payload = payload_of(value)) return instance(value, *payload);
        break;
      // In an instance's state, the parameter that restores it gives these their types again.
      case FERRULE_RECORD:
      case FERRULE_OPTIONS:
        if (depth_ == 0) break;
        return this->value(integer_value(
            value.as.integer, value.tag == FERRULE_RECORD ? FERRULE_TUPLE : FERRULE_MAP));
      case FERRULE_ENUM:
        if (depth_ == 0) break;
        return this->value(*parse_json(write_literal(value)));
      default:
        break;
    }
    refuse(
        describe(value),
        "only arrays, modules, their functions, instances, scalars, lists and maps can be stored");
  }

  bool needs_format_2() const { return needs_format_2_; }

  Ref<Array> finish() const {
    auto size = static_cast<int64_t>(small_.size());
    for (const Part& part : parts_) size += static_cast<int64_t>(part.data.size());
    Ref<Array> out = create_array({kDLUInt, 8, 1}, 1, &size, false);
    char* target = out->data();
    const char* next = small_.data();
    for (const Part& part : parts_) {
      const char* until = small_.data() + part.position;
      target = std::copy(std::exchange(next, until), until, target);
      target = std::copy(part.data.begin(), part.data.end(), target);
    }
    std::copy(next, small_.data() + small_.size(), target);
    return out;
  }

 private:
  /// Contents that go in at a position of `small_`, and their owner.
  struct Part {
    size_t position;
    std::string_view data;
    Value owner;
  };

  void tag(int32_t tag) {
    needs_format_2_ |= tag == FERRULE_DURATION || tag >= FERRULE_INSTANCE;
    fixed(static_cast<uint8_t>(tag));
  }

  void text(std::string_view data) {
    fixed<uint64_t>(data.size());
    raw(data);
  }

  void sized(std::string_view data, Value owner) {
    fixed<uint64_t>(data.size());
    parts_.push_back({small_.size(), data, std::move(owner)});
  }

  void array(Array& array) {
    const DLTensor& tensor = array.tensor;
    if (array.payload()) refuse(describe(object_value(&array)), "its class's data would be lost");
    if (device_class(tensor.device) != kDLCPU) require_addressable(array);
    const Ref<Array> dense =
        array.contiguous() ? Ref<Array>::share(&array) : copy_array(array, tensor.dtype);
    tag(FERRULE_ARRAY);
    fixed(dtype_bits(tensor.dtype));
    fixed<uint8_t>(array.flags & kArrayPadded ? kStoredPadded : 0);
    fixed(static_cast<uint8_t>(tensor.ndim));
    for (int32_t axis = 0; axis < tensor.ndim; ++axis) fixed(tensor.shape[axis]);
    if (!array.holds_strings()) return sized({dense->data(), dense->dense_size()}, dense);
    for (int64_t i = 0; i < array.count; ++i) {
      text(contents(*read_element(kStringDType, dense->data() + i * item_size(kStringDType))));
    }
  }

  template <typename Write>
  void nested(const Write& write) {
    if (++nesting_ > FERRULE_MAX_NESTING) refuse("this value", "it is nested too deeply");
    write();
    --nesting_;
  }

  void instance(const ferrule_value& value, const Payload& payload) {
    if (payload.subclass()) refuse(describe(value), "its host's part would be lost");
    for (const Named* type = payload.type; type; type = type->above()) {
      // Any other base would store only its own part.
      if (type != payload.type && !declaration_of(*type).abstract) continue;
      Module& home = *as<Module>(type->module);
      const auto save = home.entries.find(type->name + ".__getstate__");
      if (save == home.entries.end()) continue;
      tag(FERRULE_INSTANCE);
      module(home);
      text(type->name);
      ++depth_;
      nested([&] { this->value(*save->second.function->invoke({&value, 1})); });
      --depth_;
      return;
    }
    refuse(describe(value), "its class has no .serial()");
  }

  void function(const Function& function) {
    if (!function.module) {
      refuse("this function", "only a module's own can be stored, and no closure or callback");
    }
    const std::vector<const Prototype*> overloads = function.prototypes();
    tag(FERRULE_FUNCTION);
    module(*function.module);
    text(overloads[0]->name);
    text(overloads.size() == 1 ? prototype_text(*overloads[0]) : "");
  }

  void module(Module& module) {
    const std::string& name = module.signature.name;
    for (const auto& [library, path] : loaded_libraries()) {
      if (library != &module) continue;
      fixed(Stored::kLibrary);
      text(name);
      return text(path);
    }
    const std::string_view format = module.format("model");
    if (format.empty()) refuse(cat({"module '", name, "'"}), "it is neither a library nor a model");
    const Ref<Array> identity = identify_model(module);
    fixed(Stored::kModel);
    text(format);
    sized(bytes_of(*identity), identity);
  }

  /// The instances, and all the values, that the next value is inside of.
  int depth_ = 0;
  int nesting_ = 0;
  bool needs_format_2_ = false;
  std::string small_;
  std::vector<Part> parts_;
};

}  // namespace

Ref<Array> serialize(const ferrule_value& value) {
  Writer writer;
  writer.raw(kSerialMagic);
  writer.fixed(uint32_t{1});
  writer.value(value);
  Ref<Array> data = writer.finish();
  if (writer.needs_format_2()) data->data()[kSerialMagic.size()] = kSerialFormat;
  return data;
}

Ref<Array> identify_model(Module& model) {
  const ferrule_value argument = object_value(&model);
  Writer writer;
  writer.value(*plugin_of(model).entry("load_arguments").function->invoke({&argument, 1}));
  Ref<Array> identity = writer.finish();
  list_weakly(std::hash<std::string_view>()(bytes_of(*identity)), model);
  return identity;
}

}  // namespace ferrule::runtime
