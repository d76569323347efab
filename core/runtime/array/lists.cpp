// Nested lists as an array, and an array as lists.
#include <algorithm>

#include "array/array.h"
#include "array/element.h"
#include "value/describe.h"
#include "value/error.h"
#include "value/number.h"

namespace ferrule::runtime {
namespace {

constexpr DLDataType kFloat64{kDLFloat, 64, 1};

/// The tags of all that is not a list, as bits.
uint64_t leaf_tags(const ferrule_value& value) {
  const Items* items = as_sequence(value);
  if (!items) return uint64_t{1} << value.tag;
  if (items->has_block() && items->size > 0) {
    return uint64_t{1} << (items->dtype.code == kDLFloat ? FERRULE_FLOAT
                                                         : delivered_tag(items->dtype));
  }
  uint64_t tags = 0;
  for (const ferrule_value& item : *items) tags |= leaf_tags(item);
  return tags;
}

void fill(const Array& array, int32_t axis, const ferrule_value& value, char*& next) {
  const DLTensor& tensor = array.tensor;
  const Items* items = as_sequence(value);
  const bool innermost = axis == tensor.ndim;
  if (innermost ? items != nullptr
                : !items || static_cast<int64_t>(items->size) != tensor.shape[axis]) {
    fail(FERRULE_KIND_VALUE,
         {"the lists are ragged: they start with shape ", shape_text(tensor.ndim, tensor.shape),
          ", but have ", describe(value), " at depth ", axis});
  }
  if (innermost) {
    write_element(tensor.dtype, next, value);
    next += item_size(tensor.dtype);
    return;
  }
  const auto count = static_cast<int64_t>(items->size);
  if (items->has_block() && axis + 1 == tensor.ndim && is_block_dtype(tensor.dtype) &&
      convert_numbers(items->block(), items->dtype, items->dtype.bits / 8, count, next,
                      tensor.dtype)) {
    next += count * item_size(tensor.dtype);
    return;
  }
  for (const ferrule_value& item : *items) fill(array, axis + 1, item, next);
}

}  // namespace

DLDataType natural_dtype(const ferrule_value& lists) {
  const uint64_t tags = leaf_tags(lists);
  const auto has = [&](int tag) { return (tags >> tag & 1) != 0; };
  if (has(FERRULE_STRING) || has(FERRULE_STRING_VIEW)) return kStringDType;
  if (has(FERRULE_COMPLEX)) return {kDLComplex, 128, 1};
  if (has(FERRULE_FLOAT)) return kFloat64;
  if (has(FERRULE_UINT)) return {kDLUInt, 64, 1};
  if (has(FERRULE_INT)) return {kDLInt, 64, 1};
  return has(FERRULE_BOOL) ? DLDataType{kDLBool, 8, 1} : kFloat64;
}

Ref<Array> array_from_lists(const ferrule_value& lists, std::optional<DLDataType> dtype,
                            const std::vector<int64_t>& wanted) {
  static_assert(FERRULE_MAX_NESTING <= FERRULE_MAX_RANK);
  int64_t shape[FERRULE_MAX_RANK];
  int32_t rank = 0;
  for (const Items* items = as_sequence(lists); items;
       items = items->size && !items->has_block() ? as_sequence((*items)[0]) : nullptr) {
    shape[rank++] = static_cast<int64_t>(items->size);
  }
  if (rank > 0 && shape[rank - 1] == 0) {
    for (; static_cast<size_t>(rank) < wanted.size(); ++rank) shape[rank] = wanted[rank];
  }
  Ref<Array> array = create_array(dtype ? *dtype : natural_dtype(lists), rank, shape, false);
  char* next = array->data();
  fill(*array, 0, lists, next);
  array->traits &= ~traits::kWritable;
  return array;
}

Ref<Array> reverse_axes(Array& array) {
  const DLTensor& tensor = array.tensor;
  int64_t shape[FERRULE_MAX_RANK];
  int64_t strides[FERRULE_MAX_RANK];
  std::reverse_copy(tensor.shape, tensor.shape + tensor.ndim, shape);
  std::reverse_copy(tensor.strides, tensor.strides + tensor.ndim, strides);
  return view_array(array, tensor.ndim, shape, strides, 0);
}

Value list_from_array(Array& array) {
  require_addressable(array);
  const DLTensor& tensor = array.tensor;
  if (tensor.ndim == 0) return read_element(tensor.dtype, array.data());
  const int64_t count = tensor.shape[0];
  const int64_t stride = tensor.strides[0] * static_cast<int64_t>(item_size(tensor.dtype));
  if (tensor.ndim == 1 && is_block_dtype(tensor.dtype)) {
    Ref<Items> list = make_block(tensor.dtype, count);
    convert_numbers(array.data(), tensor.dtype, stride, count, list->block(), tensor.dtype);
    return list;
  }
  std::vector<Value> items;
  items.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    items.push_back(tensor.ndim == 1 ? read_element(tensor.dtype, array.data() + i * stride)
                                     : view_array(array, tensor.ndim - 1, tensor.shape + 1,
                                                  tensor.strides + 1, i * tensor.strides[0]));
    if (items.back()->tag == FERRULE_TUPLE) items.back().relabel(FERRULE_COMPLEX);
  }
  return make_items(FERRULE_LIST, items);
}

Value without_arrays(const ferrule_value& value, std::optional<DLDataType>& dtype) {
  if (Array* array = as<Array>(value)) {
    if (!dtype) dtype = array->tensor.dtype;
    return without_arrays(*list_from_array(*array), dtype);
  }
  if (!(leaf_tags(value) >> FERRULE_ARRAY & 1)) return Value::share(value);
  std::vector<Value> items;
  for (const ferrule_value& item : *as<Items>(value)) items.push_back(without_arrays(item, dtype));
  return make_items(FERRULE_LIST, items);
}

}  // namespace ferrule::runtime
