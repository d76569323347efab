#include "array/element.h"

#include "base/lock.h"
#include "value/describe.h"
#include "value/error.h"
#include "value/number.h"

namespace ferrule::runtime {
namespace {

// A string element is a reference to a Blob, or null for "". It changes under the lock, so that a
// reader can retain it before a writer releases it.

Value read_string(const char* address) {
  Ref<Blob> text;
  {
    const Lock lock;
    text = Ref<Blob>::share(*reinterpret_cast<Blob* const*>(address));
  }
  return text ? Value(std::move(text)) : make_string("");
}

void write_string(char* address, const ferrule_value& value) {
  if (!is_string(value)) fail(FERRULE_KIND_TYPE, {"expected string, got ", describe(value)});
  Blob* text = as<Blob>(Value::share(value).detach());
  const Lock lock;
  ferrule_object_release(std::exchange(*reinterpret_cast<Blob**>(address), text));
}

char* locate(const Array& array, int32_t count, const int64_t* index) {
  require_addressable(array);
  const DLTensor& tensor = array.tensor;
  if (count != tensor.ndim) {
    fail(FERRULE_KIND_INDEX,
         {"an array of rank ", tensor.ndim, " needs as many indices, got ", count});
  }
  int64_t offset = 0;
  for (int32_t axis = 0; axis < count; ++axis) {
    offset += resolve_index(array, axis, required(index, "index")[axis]) * tensor.strides[axis];
  }
  return array.data() + offset * static_cast<int64_t>(item_size(tensor.dtype));
}

void require_fit(const ferrule_value& value, DLDataType dtype) {
  if (const Fit reason = fit(value, dtype); reason != Fit::kYes) fail_fit(reason, value, dtype);
}

}  // namespace

int64_t resolve_index(const Array& array, int32_t axis, int64_t index) {
  const int64_t extent = array.tensor.shape[axis];
  if (index < -extent || index >= extent) {
    fail(FERRULE_KIND_INDEX,
         {"index ", index, " is out of range for axis ", axis, " of extent ", extent});
  }
  return index < 0 ? index + extent : index;
}

Value read_element(DLDataType dtype, const char* address) {
  if (dtype == kStringDType) return read_string(address);
  Number number{};
  codec_for(dtype).read(address, 0, 1, &number);
  if (dtype.code == kDLComplex) return make_tuple({number.real, real_value(number.imaginary)});
  return Value::adopt(number.real);
}

void write_element(DLDataType dtype, char* address, const ferrule_value& value) {
  if (dtype == kStringDType) return write_string(address, value);
  const Codec codec = codec_for(dtype);
  Number number{value, 0};
  if (dtype.code == kDLComplex) {
    dtype = {kDLFloat, static_cast<uint8_t>(dtype.bits / 2), 1};
    if (const Items* parts = value.tag == FERRULE_COMPLEX ? as<Items>(value) : as_sequence(value);
        parts && parts->size == 2) {
      require_fit((*parts)[1], dtype);
      number = {(*parts)[0], to_double((*parts)[1])};
    }
  }
  require_fit(number.real, dtype);
  codec.write(&number, 1, address, 0);
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_array_get(const ferrule_object* array, int32_t count, const int64_t* index,
                                 ferrule_value* result) {
  return answer(result, [&] {
    const Array& source = expect<Array>(array);
    return read_element(source.tensor.dtype, locate(source, count, index));
  });
}

ferrule_status ferrule_array_set(ferrule_object* array, int32_t count, const int64_t* index,
                                 const ferrule_value* value, ferrule_value* result) {
  return answer(result, [&] {
    const Array& target = expect<Array>(array);
    require_writable(target);
    write_element(target.tensor.dtype, locate(target, count, index), *required(value, "value"));
    return Value();
  });
}
