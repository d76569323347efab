#include "instance/instance.h"

#include "value/error.h"

namespace ferrule::runtime {
namespace {

/// Moves `data` to the next class up, and gives that.
const Named* step_up(const Named& type, void*& data) {
  if (type.base && type.methods.to_base) data = type.methods.to_base(data);
  return type.above();
}

[[gnu::noinline]] void* find_data(const ferrule_object* object, ferrule_type type) {
  const Payload* payload = object ? object->payload() : nullptr;
  if (!payload) return nullptr;
  if (!payload->type) return type == 0 ? payload->data.data() : nullptr;
  const Named* wanted = find_named(type);
  void* data = payload->address;
  for (const Named* next = payload->type; wanted && next; next = step_up(*next, data)) {
    if (wanted->admits(*next)) return data;
  }
  return nullptr;
}

}  // namespace

Payload::~Payload() {
  drop_data();
  delete ties.load(std::memory_order_relaxed);
}

Ties& Payload::tie() {
  if (!ties) ties = new Ties;
  return *ties;
}

void Payload::review() {
  const Ties& known = tie();
  entangled = known.ended || known.read_only || known.root || known.level > 0 || known.keeper ||
              !known.reaches.empty();
}

void Payload::weigh() {
  // Its bases are asked only if one of them weighs, since moving to a base costs a call.
  const Named* scale = type;
  while (scale && !scale->methods.native_size) scale = scale->above();
  if (!scale) return;
  void* part = address;
  for (const Named* next = type; next != scale;) next = step_up(*next, part);
  const uint64_t bytes = scale->methods.native_size(part);
  set_weight(static_cast<int64_t>(std::min<uint64_t>(bytes, INT64_MAX >> 8)));
}

void Payload::set_weight(int64_t bytes) {
  const int64_t before = weight.exchange(bytes);
  meter.array_bytes += std::max<int64_t>(bytes, 0) - std::max<int64_t>(before, 0);
}

void Payload::drop_data() {
  if (weight.load(std::memory_order_relaxed) >= 0) set_weight(-1);
  if (Ties* known = ties.load(std::memory_order_relaxed)) {
    if (known->subclass && data.deleter()) type->methods.attach(address, nullptr, nullptr);
    known->share = {};
  }
  data = {};
}

const Context* Instance::context() const {
  return shown->subclass() ? shown->ties.load()->host->as.object->context() : &shown->data;
}

std::string Instance::description() const {
  return shown->type ? "an instance of " + shown->type->key : "an opaque object";
}

void Instance::stand_for(Payload& other) {
  original = Ref<ferrule_object>::share(&other.object);
  shown = &other;
  if (const Subclass* subclass = other.subclass()) host_hold = subclass->hold(other.object);
}

Value make_box(Context contents) {
  Ref<Instance> box = make<Instance>();
  box->contents.data = std::move(contents);
  return box;
}

Payload& expect_instance(const ferrule_object* object) {
  Payload& payload = *expect<Instance>(object).shown;
  if (!payload.type) fail_handle(object, "an instance of a class");
  return payload;
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_instance_create(ferrule_type type, void* data, ferrule_deleter deleter,
                                       ferrule_value* result) {
  Context owned(data, deleter);
  return answer(result, [&] {
    if (type == 0) return make_box(std::move(owned));
    const Named* named = find_named(type);
    Ref<Instance> instance = make<Instance>();
    Payload& payload = instance->contents;
    const bool is_own = named && !named->external &&
                        (named->form == Named::kClass || named->form == Named::kException);
    payload.type = is_own ? named : &require_named(type, Named::kClass);
    payload.address = data;
    payload.data = std::move(owned);
    payload.weigh();
    return Value(std::move(instance));
  });
}

ferrule_type ferrule_object_type(const ferrule_object* object) {
  const Payload* payload = object ? object->payload() : nullptr;
  return payload && payload->type ? payload->type->id : 0;
}

void* ferrule_instance_data(const ferrule_object* object, ferrule_type type) {
  // Every call of a method asks this.
  const Instance* instance = as<Instance>(object);
  const Payload* payload = instance ? instance->shown : nullptr;
  if (payload && payload->type && payload->type->id == type) return payload->address;
  return find_data(object, type);
}
