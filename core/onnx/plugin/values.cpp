#include "plugin/values.h"

#include "kernel/arena.h"

namespace ferrule::onnx {
namespace {

struct Pairing {
  DType dtype;
  uint8_t code;
};

constexpr Pairing kPairings[] = {
    {DType::float32, kDLFloat},
    {DType::int64, kDLInt},
    {DType::float64, kDLFloat},
    {DType::string, FERRULE_DTYPE_STRING},
    {DType::boolean, kDLBool},
    {DType::int32, kDLInt},
    {DType::int16, kDLInt},
    {DType::int8, kDLInt},
    {DType::uint8, kDLUInt},
    {DType::uint16, kDLUInt},
    {DType::uint32, kDLUInt},
    {DType::uint64, kDLUInt},
    {DType::float16, kDLFloat},
    {DType::bfloat16, kDLBfloat},
    {DType::complex64, kDLComplex},
    {DType::complex128, kDLComplex},
    {DType::float8_e4m3fn, kDLFloat8_e4m3fn},
    {DType::float8_e4m3fnuz, kDLFloat8_e4m3fnuz},
    {DType::float8_e5m2, kDLFloat8_e5m2},
    {DType::float8_e5m2fnuz, kDLFloat8_e5m2fnuz},
    {DType::float8_e8m0fnu, kDLFloat8_e8m0fnu},
};

uint8_t bits_of(DType dtype) { return dtype == DType::string ? 64 : 8 * size_of(dtype); }

// Steps to the next index in row-major order.
void advance(Dims& index, const Dims& shape) {
  for (int axis = index.size() - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis) {
    index[axis] = 0;
  }
}

bool is_dense(const ferrule_value& array, DType dtype) {
  // The runtime has checked a view against a parameter that is declared contiguous.
  if (array.tag == FERRULE_ARRAY_VIEW) return true;
  ferrule_array_info info = {};
  info.size = sizeof info;
  ferrule_array_describe(array.as.object, &info);
  const size_t alignment = std::min<size_t>(size_of(dtype), 8);
  return (info.flags & FERRULE_ARRAY_CONTIGUOUS) != 0 &&
         info.tensor->device.device_type == kDLCPU &&
         reinterpret_cast<uintptr_t>(info.tensor->data) % alignment == 0;
}

Tensor import_tensor(const ferrule_value& array) {
  if (array.tag != FERRULE_ARRAY && array.tag != FERRULE_ARRAY_VIEW) {
    raise(FERRULE_KIND_TYPE, {"expected an array"});
  }
  const DLTensor& layout = layout_of(array);
  const DType dtype = from_dlpack(layout.dtype);
  const Dims shape(layout.shape, layout.shape + layout.ndim);
  if (dtype != DType::string && shape.product() != 0 && is_dense(array, dtype)) {
    return {dtype, shape, static_cast<char*>(layout.data) + layout.byte_offset, nullptr};
  }
  Tensor result(dtype, shape);
  if (dtype == DType::string) {
    Dims index(shape.size(), 0);
    for (int64_t i = 0; i < result.size(); ++i, advance(index, shape)) {
      result.data<std::string>()[i] =
          text_of(*invoke(ferrule_array_get, array.as.object, index.size(), index.begin()));
    }
  } else if (result.size() != 0) {
    const Owned dense = invoke(ferrule_array_copy, array.as.object, nullptr);
    result.copy_from(import_tensor(*dense));
  }
  return result;
}

// The runtime has checked the items against the map's declared type.
Tensor import_column(Arguments items, size_t first, DType dtype) {
  Tensor column(dtype, {std::ssize(items) / 2});
  for (int64_t i = 0; i < column.size(); ++i) {
    const ferrule_value& item = items[first + 2 * i];
    if (dtype == DType::string) column.data<std::string>()[i] = text_of(item);
    if (dtype == DType::int64) column.data<int64_t>()[i] = item.as.integer;
    if (dtype == DType::float32) column.data<float>()[i] = static_cast<float>(item.as.real);
    if (dtype == DType::float64) column.data<double>()[i] = item.as.real;
  }
  return column;
}

Owned export_maps(const Tensor& keys, const Tensor& values) {
  const int64_t width = keys.size();
  // The keys are made once, and shared by all of the maps.
  std::vector<Owned> items(2 * width);
  for (int64_t i = 0; i < width; ++i) items[2 * i] = export_element(keys, i);
  const auto row = [&](int64_t index) {
    for (int64_t i = 0; i < width; ++i)
      items[2 * i + 1] = export_element(values, index * width + i);
    return make_map(items);
  };
  if (values.rank() == 1) return row(0);
  std::vector<Owned> maps(values.dim(0));
  for (int64_t index = 0; index < values.dim(0); ++index) maps[index] = row(index);
  return make_list(maps);
}

}  // namespace

DLDataType to_dlpack(DType dtype) {
  for (const Pairing& pairing : kPairings) {
    if (pairing.dtype == dtype) return {pairing.code, bits_of(dtype), 1};
  }
  refuse_dtype(dtype);
}

DType from_dlpack(DLDataType dtype) {
  for (const Pairing& pairing : kPairings) {
    if (pairing.code == dtype.code && bits_of(pairing.dtype) == dtype.bits && dtype.lanes == 1) {
      if (!enabled(pairing.dtype)) refuse_dtype(pairing.dtype);
      return pairing.dtype;
    }
  }
  raise(FERRULE_KIND_TYPE, {"DLPack's dtype with code ", dtype.code, ", ", dtype.bits, " bits and ",
                            dtype.lanes, " lanes is not supported"});
}

DType dtype_named(std::string_view name) {
  for (const Pairing& pairing : kPairings) {
    if (name_of(pairing.dtype) == name) return pairing.dtype;
  }
  fail("there is no dtype '", name, "'");
}

const DLTensor& layout_of(const ferrule_value& array) {
  return array.tag == FERRULE_ARRAY_VIEW ? *array.as.tensor
                                         : *ferrule_array_tensor(array.as.object);
}

bool has_layout(const DLTensor& layout, DType dtype, const Dims& shape) {
  return from_dlpack(layout.dtype) == dtype &&
         std::equal(shape.begin(), shape.end(), layout.shape, layout.shape + layout.ndim);
}

bool holds(const DLTensor& layout, const Tensor& tensor) {
  return layout.data == tensor.raw() && has_layout(layout, tensor.dtype(), tensor.shape());
}

Value import_value(const ferrule_value& value, const Type& type) {
  if (value.tag == FERRULE_NONE) return {};
  if (value.tag == FERRULE_MAP && type.is_map()) {
    const Arguments items = items_of(value);
    return Value::map(import_column(items, 0, type.key), import_column(items, 1, type.dtype));
  }
  if (value.tag != FERRULE_LIST && value.tag != FERRULE_TUPLE) return import_tensor(value);
  std::vector<Tensor> items;
  for (const ferrule_value& item : items_of(value)) items.push_back(import_tensor(item));
  return Value::sequence(std::move(items));
}

Owned make_array(DType dtype, const Dims& shape) {
  return invoke(ferrule_array_create, to_dlpack(dtype), shape.size(), shape.begin(),
                dtype == DType::string ? 0 : FERRULE_ARRAY_UNINITIALIZED);
}

Owned export_tensor(const Tensor& tensor) {
  Owned array = make_array(tensor.dtype(), tensor.shape());
  if (tensor.dtype() != DType::string) {
    Tensor(tensor.dtype(), tensor.shape(), layout_of(*array).data, nullptr).copy_from(tensor);
    return array;
  }
  Dims index(tensor.rank(), 0);
  for (int64_t i = 0; i < tensor.size(); ++i, advance(index, tensor.shape())) {
    const Owned item = make_string(tensor.data<std::string>()[i]);
    invoke(ferrule_array_set, array.object(), index.size(), index.begin(), &*item);
  }
  return array;
}

Owned export_element(const Tensor& tensor, int64_t position) {
  switch (tensor.dtype()) {
    case DType::float32:
      return make_float(tensor.data<float>()[position]);
    case DType::float64:
      return make_float(tensor.data<double>()[position]);
    case DType::string:
      return make_string(tensor.data<std::string>()[position]);
    default:
      return make_int(tensor.data<int64_t>()[position]);
  }
}

Owned export_value(const Value& value) {
  if (value.kind() == Value::Kind::none) return {};
  if (value.kind() == Value::Kind::tensor) return export_tensor(value.tensor());
  if (value.kind() == Value::Kind::map) return export_maps(value.keys(), value.values());
  std::vector<Owned> items;
  for (const Tensor& item : value.items()) items.push_back(export_tensor(item));
  return make_list(items);
}

}  // namespace ferrule::onnx
