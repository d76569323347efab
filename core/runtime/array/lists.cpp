// Nested lists as an array, for read-only parameters.
#include "array/array.h"
#include "array/element.h"
#include "value/describe.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

constexpr DLDataType kFloat64{kDLFloat, 64, 1};

/// The tags of all that is not a list, as bits.
uint64_t leaf_tags(const ferrule_value& value) {
  const Items* items = as_sequence(value);
  if (!items) return uint64_t{1} << value.tag;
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
  for (const ferrule_value& item : *items) fill(array, axis + 1, item, next);
}

}  // namespace

DLDataType natural_dtype(const ferrule_value& lists) {
  const uint64_t tags = leaf_tags(lists);
  const auto has = [&](int tag) { return (tags >> tag & 1) != 0; };
  if (has(FERRULE_STRING) || has(FERRULE_STRING_VIEW)) return kStringDType;
  if (has(FERRULE_FLOAT)) return kFloat64;
  if (has(FERRULE_UINT)) return {kDLUInt, 64, 1};
  if (has(FERRULE_INT)) return {kDLInt, 64, 1};
  return has(FERRULE_BOOL) ? DLDataType{kDLBool, 8, 1} : kFloat64;
}

Ref<Array> array_from_lists(const ferrule_value& lists, std::optional<DLDataType> dtype) {
  static_assert(FERRULE_MAX_NESTING <= FERRULE_MAX_RANK);
  int64_t shape[FERRULE_MAX_RANK];
  int32_t rank = 0;
  for (const Items* items = as_sequence(lists); items;
       items = items->size ? as_sequence((*items)[0]) : nullptr) {
    shape[rank++] = static_cast<int64_t>(items->size);
  }
  Ref<Array> array = create_array(dtype ? *dtype : natural_dtype(lists), rank, shape, false);
  char* next = array->data();
  fill(*array, 0, lists, next);
  array->traits &= ~traits::kWritable;
  return array;
}

}  // namespace ferrule::runtime
