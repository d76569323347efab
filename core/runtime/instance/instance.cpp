#include "instance/instance.h"

#include "array/array.h"
#include "call/check.h"
#include "signature/declared.h"
#include "value/error.h"

using namespace ferrule::runtime;

namespace {

const Declared& find_class(ferrule_type id, Declared::Form form) {
  const Declared* type = find_declared(id);
  if (!type || type->form != form) {
    fail(FERRULE_KIND_TYPE, {"type ", id, " is no ", Declared::kFormNames[form]});
  }
  return *definition_of(type);
}

}  // namespace

ferrule_status ferrule_instance_create(ferrule_type type, void* data, ferrule_deleter deleter,
                                       ferrule_value* result) {
  Context owned(data, deleter);
  return answer(result, [&] {
    Ref<Instance> instance = make<Instance>();
    if (type != 0) instance->contents.type = &find_class(type, Declared::kClass);
    instance->contents.data = std::move(owned);
    return instance;
  });
}

ferrule_status ferrule_array_extend(ferrule_object* array, ferrule_type type, void* data,
                                    ferrule_deleter deleter, ferrule_value* result) {
  Context owned(data, deleter);
  return answer(result, [&] {
    const Declared& declared = find_class(type, Declared::kArrayClass);
    Array& base = expect<Array>(array);
    Checker(declared.name).require_array(base, declared.array, {nullptr, "its array"});
    Ref<Array> extended = alias_array(base);
    extended->extension = std::make_unique<Payload>();
    extended->extension->type = &declared;
    extended->extension->data = std::move(owned);
    extended->flags |= FERRULE_ARRAY_FOREIGN;
    return extended;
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
  const Declared* wanted = payload->type ? find_declared(type) : nullptr;
  return wanted && wanted->admits(*payload->type) ? payload->data.data() : nullptr;
}
