// Importing and exporting DLPack's managed tensors, versioned and legacy.
#include "array/array.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

// What we produce, whichever newer header we are built with.
constexpr DLPackVersion kVersion{1, 3};

template <typename Managed>
Context take(Managed* tensor) {
  if (!tensor) return {};
  return Context(tensor, [](void* data) {
    auto* managed = static_cast<Managed*>(data);
    if (managed->deleter) managed->deleter(managed);
  });
}

/// A managed tensor that owns a reference to `array`, and points at its shape and strides.
template <typename Managed>
Managed* share(Array& array) {
  if (array.holds_strings()) {
    fail(FERRULE_KIND_TYPE, {"a string array cannot be exported: DLPack has no string dtype"});
  }
  auto* managed = new Managed;
  managed->dl_tensor = array.tensor;
  managed->manager_ctx = Ref<Array>::share(&array).detach();
  managed->deleter = [](Managed* self) {
    release(static_cast<Array*>(self->manager_ctx));
    delete self;
  };
  return managed;
}

}  // namespace
}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_array_from_dlpack(DLManagedTensorVersioned* tensor, ferrule_value* result) {
  Context owner = take(tensor);
  return answer(result, [&] {
    const DLPackVersion version = required(tensor, "tensor")->version;
    if (version.major != kVersion.major) {
      fail(FERRULE_KIND_VALUE, {"the tensor has DLPack version ", version.major, ".", version.minor,
                                ", but this runtime reads version ", kVersion.major});
    }
    const uint32_t flags =
        (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY ? FERRULE_ARRAY_READ_ONLY : 0) |
        (tensor->flags & DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED ? kArrayPadded : 0);
    return wrap_array(tensor->dl_tensor, flags, std::move(owner));
  });
}

ferrule_status ferrule_array_from_dlpack_legacy(DLManagedTensor* tensor, ferrule_value* result) {
  Context owner = take(tensor);
  return answer(result, [&] {
    const DLTensor& layout = required(tensor, "tensor")->dl_tensor;
    return wrap_array(layout, 0, std::move(owner));
  });
}

ferrule_status ferrule_array_to_dlpack(ferrule_object* array, DLManagedTensorVersioned** tensor,
                                       ferrule_value* result) {
  return answer(result, [&] {
    Array& source = expect<Array>(array);
    required(tensor, "tensor");
    *tensor = share<DLManagedTensorVersioned>(source);
    (*tensor)->version = kVersion;
    (*tensor)->flags =
        (source.read_only() ? DLPACK_FLAG_BITMASK_READ_ONLY : 0) |
        (source.flags & kArrayPadded ? DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED : 0);
    return Value();
  });
}

ferrule_status ferrule_array_to_dlpack_legacy(ferrule_object* array, DLManagedTensor** tensor,
                                              ferrule_value* result) {
  return answer(result, [&] {
    Array& source = expect<Array>(array);
    required(tensor, "tensor");
    if (source.read_only() || source.flags & kArrayPadded) {
      fail(FERRULE_KIND_TYPE, {"a ", source.read_only() ? "read-only" : "padded",
                               " array needs DLPack 1.0 or later; export a copy instead"});
    }
    *tensor = share<DLManagedTensor>(source);
    return Value();
  });
}
