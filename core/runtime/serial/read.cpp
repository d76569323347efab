#include <algorithm>
#include <cstring>
#include <functional>
#include <set>

#include "array/element.h"
#include "base/lock.h"
#include "module/library.h"
#include "module/plugins.h"
#include "serial/serial.h"
#include "value/weak.h"

namespace ferrule::runtime {
namespace {

[[noreturn]] void fail_damaged(Pieces reason) {
  fail(FERRULE_KIND_VALUE, {"the serialised data is damaged: ", cat(reason)});
}

/// Lets one thread at a time restore the model with a hash, so that the others find it loaded.
class Turn {
 public:
  explicit Turn(size_t hash) {
    Lock lock;
    // A turn that was taken before a fork is not waited for in the child.
    key_ = {hash, fork_generation()};
    while (!taken().insert(key_).second) lock.wait(std::chrono::seconds(1));
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    Lock lock;
    taken().erase(key_);
    lock.notify_all();
  }

 private:
  using Key = std::pair<size_t, uint32_t>;

  static std::set<Key>& taken() {
    static auto* const keys = new std::set<Key>;
    return *keys;
  }

  Key key_;
};

bool has_identity(Module& model, std::string_view identity) {
  try {
    return bytes_of(*identify_model(model)) == identity;
  } catch (const Failure&) {
    return false;  // Its file has changed since it was loaded.
  }
}

/// The library at `path`, or if none can be loaded from there, the only loaded one with that name.
Module& find_library(const std::string& name, const std::string& path) {
  std::vector<Module*> namesakes;
  for (const LoadedLibrary& library : loaded_libraries()) {
    if (library.module->signature.name != name) continue;
    if (library.path == path) return *library.module;
    namesakes.push_back(library.module);
  }
  Module* found = nullptr;
  try {
    found = load_if_present(path);
  } catch (const Failure&) {
    // It may be another language's standalone package, which only its own runtime can load.
    if (namesakes.size() != 1) throw;
  }
  if (found) {
    if (found->signature.name == name) return *found;
    fail(FERRULE_KIND_RUNTIME,
         {"'", path, "' now holds module '", found->signature.name, "', not '", name, "'"});
  }
  if (namesakes.size() == 1) return *namesakes[0];
  fail(FERRULE_KIND_NOT_FOUND, {"module '", name, "' is not at '", path, "', and ",
                                namesakes.empty() ? "has not been loaded from anywhere else"
                                                  : "several loaded libraries have that name"});
}

class Reader {
 public:
  /// Without `modules`, it reads only plain values, as a model's arguments are.
  Reader(std::string_view data, Module* provider, bool modules)
      : rest_(data), provider_(provider), modules_(modules) {}

  template <typename T>
  T fixed() {
    T number;
    const std::string_view bytes = take(sizeof number);
    std::memcpy(&number, bytes.data(), bytes.size());
    return number;
  }

  /// The one value that all the rest of the data holds.
  Value whole() {
    Value read = value(0);
    if (!rest_.empty()) fail_damaged({rest_.size(), " bytes follow its end"});
    return read;
  }

 private:
  void require(uint64_t count, size_t least_size) const {
    if (count > rest_.size() / least_size) fail_damaged({"it is cut off"});
  }

  std::string_view take(uint64_t size) {
    require(size, 1);
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::string_view sized() { return take(fixed<uint64_t>()); }

  std::string name() {
    const std::string_view text = sized();
    if (text.find('\0') != text.npos) fail_damaged({"a name has a NUL"});
    return std::string(text);
  }

  Value value(int depth) {
    const int32_t tag = fixed<uint8_t>();
    switch (tag) {
      case FERRULE_NONE:
        return {};
      case FERRULE_BOOL:
      case FERRULE_INT:
      case FERRULE_UINT:
      case FERRULE_DURATION:
      case FERRULE_FLOAT: {
        const ferrule_value number = integer_value(fixed<int64_t>(), tag);
        if (!is_well_formed(number)) fail_damaged({"a bool is neither 0 nor 1"});
        return Value::adopt(number);
      }
      case FERRULE_STRING:
        return make_string(sized());
      case FERRULE_BYTES:
        return make_bytes(sized());
      case FERRULE_ARRAY:
        return array();
      case FERRULE_LIST:
      case FERRULE_TUPLE:
      case FERRULE_MAP:
      case FERRULE_SET:
      case FERRULE_COMPLEX:
      case FERRULE_VARIANT:
        return items(tag, depth + 1);
      case FERRULE_FUNCTION:
        return function();
      case FERRULE_INSTANCE:
        return instance(depth + 1);
      case FERRULE_MODULE:
        return module();
      default:
        fail_damaged({"it has the unknown tag ", tag});
    }
  }

  Value items(int32_t tag, int depth) {
    if (depth > FERRULE_MAX_NESTING) fail_damaged({"it is nested too deeply"});
    const uint32_t alternative = tag == FERRULE_VARIANT ? fixed<uint32_t>() : 0;
    const auto count = fixed<uint64_t>();
    require(count, 1);
    std::vector<Value> read;
    while (read.size() < count) read.push_back(value(depth));
    Value made = make_items(tag, read).relabel(tag, alternative);
    if (!is_well_formed(*made))
      fail_damaged({"a value with the tag ", tag, " has ", count, " items"});
    return made;
  }

  Value array() {
    const DLDataType dtype{fixed<uint8_t>(), fixed<uint8_t>(), fixed<uint16_t>()};
    const auto flags = fixed<uint8_t>();
    if (flags & ~kStoredPadded) fail_damaged({"an array has the unknown flags ", flags});
    std::vector<int64_t> shape(fixed<uint8_t>());
    uint64_t count = 1;
    for (int64_t& extent : shape) {
      extent = fixed<int64_t>();
      if (__builtin_mul_overflow(count, extent, &count)) count = UINT64_MAX;
    }
    // Before anything is allocated: an element takes a bit at least.
    require(count / 8, std::max<size_t>(size_t{dtype.bits} * dtype.lanes, 1));
    Ref<Array> array = create_array(dtype, static_cast<int32_t>(shape.size()), shape.data(), false);
    if (flags) array->flags |= kArrayPadded;
    if (array->holds_strings()) {
      for (int64_t i = 0; i < array->count; ++i) {
        write_element(dtype, array->data() + i * item_size(dtype), *make_string(sized()));
      }
      return array;
    }
    const std::string_view elements = sized();
    if (elements.size() != array->dense_size())
      fail_damaged({"an array's size is not its shape's"});
    std::copy(elements.begin(), elements.end(), array->data());
    return array;
  }

  Value instance(int depth) {
    if (depth > FERRULE_MAX_NESTING) fail_damaged({"it is nested too deeply"});
    const Value home = module();
    const Module::Entry& restore = as<Module>(*home)->entry(name() + ".__setstate__");
    const Value state = value(depth);
    return restore.function->invoke({&*state, 1});
  }

  Value function() {
    const Value home = module();
    const std::string function = name();
    const std::string prototype = name();
    return as<Module>(*home)->function(function, prototype.empty() ? nullptr : prototype.c_str());
  }

  Value module() {
    const auto form = fixed<uint8_t>();
    if (!modules_) fail_damaged({"a model holds a module"});
    if (form == static_cast<uint8_t>(Stored::kModel)) return model();
    if (form != static_cast<uint8_t>(Stored::kLibrary))
      fail_damaged({"a module has no known form"});
    const std::string wanted = name();
    const std::string path = name();
    const bool provided = provider_ && provider_->signature.name == wanted;
    return Ref<Module>::share(provided ? provider_ : &find_library(wanted, path));
  }

  Value model() {
    const std::string format = name();
    const std::string_view identity = sized();
    const bool provided = provider_ && provider_->format("plugin") == format;
    std::vector<Module*> plugins = provided ? std::vector{provider_} : find_plugins(format);
    if (plugins.empty()) plugins = {&require_plugin(format)};

    const size_t hash = std::hash<std::string_view>()(identity);
    const Turn turn(hash);
    for (const Ref<ferrule_object>& found : find_weakly(hash)) {
      Module& twin = *as<Module>(found.get());
      const bool fits = std::count(plugins.begin(), plugins.end(), &plugin_of(twin)) > 0;
      if (fits && has_identity(twin, identity)) return found;
    }
    const Value arguments = Reader(identity, nullptr, false).whole();
    if (!as_map(*arguments)) fail_damaged({"a model's arguments are no map"});
    Value model = load_model(plugins, "load_bytes", {}, as_map(*arguments));
    list_weakly(hash, *model->as.object);
    return model;
  }

  std::string_view rest_;
  Module* provider_;
  bool modules_;
};

}  // namespace

Value deserialize(std::string_view data, Module* provider) {
  if (data.substr(0, kSerialMagic.size()) != kSerialMagic) {
    fail(FERRULE_KIND_VALUE, {"the data is not a serialised Ferrule value"});
  }
  Reader reader(data.substr(kSerialMagic.size()), provider, true);
  if (const auto format = reader.fixed<uint32_t>(); format == 0 || format > kSerialFormat) {
    fail(FERRULE_KIND_RUNTIME, {"the data has format ", format, ", but this runtime reads up to ",
                                kSerialFormat, "; upgrade Ferrule"});
  }
  return reader.whole();
}

}  // namespace ferrule::runtime
