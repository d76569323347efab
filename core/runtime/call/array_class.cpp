// Giving an array a class, once it has passed that class's check.
#include "call/check.h"

using namespace ferrule::runtime;

ferrule_status ferrule_array_extend(ferrule_object* array, ferrule_type type, void* data,
                                    ferrule_deleter deleter, ferrule_value* result) {
  Context owned(data, deleter);
  return answer(result, [&] {
    const Declared& declared = declaration_of(require_named(type, Named::kArrayClass));
    Array& base = expect<Array>(array);
    Checker(declared.name).require_array(base, declared.array, {nullptr, "its array"});
    Ref<Array> extended = alias_array(base);
    extended->extension = std::make_unique<Payload>(*extended);
    extended->extension->address = data;
    extended->extension->type = &declared;
    extended->extension->data = std::move(owned);
    extended->flags |= FERRULE_ARRAY_FOREIGN;
    return extended;
  });
}
