#include "instance/instance.h"

#include "value/error.h"

using namespace ferrule::runtime;

std::string Instance::description() const {
  return contents.type ? "an instance of " + contents.type->key : "an opaque object";
}

ferrule_status ferrule_instance_create(ferrule_type type, void* data, ferrule_deleter deleter,
                                       ferrule_value* result) {
  Context owned(data, deleter);
  return answer(result, [&] {
    Ref<Instance> instance = make<Instance>();
    if (type != 0) instance->contents.type = &require_named(type, Named::kClass);
    instance->contents.data = std::move(owned);
    return instance;
  });
}

ferrule_type ferrule_object_type(const ferrule_object* object) {
  const Payload* payload = object ? object->payload() : nullptr;
  return payload && payload->type ? payload->type->id : 0;
}

void* ferrule_instance_data(const ferrule_object* object, ferrule_type type) {
  const Payload* payload = object ? object->payload() : nullptr;
  if (!payload) return nullptr;
  if (ferrule_object_type(object) == type) return payload->data.data();
  const Named* wanted = payload->type ? find_named(type) : nullptr;
  return wanted && wanted->admits(*payload->type) ? payload->data.data() : nullptr;
}
