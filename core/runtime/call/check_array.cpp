// The part of the check that is about arrays.
#include <algorithm>

#include "call/check.h"
#include "value/describe.h"

namespace ferrule::runtime {
namespace {

constexpr DLDataType kByte{kDLUInt, 8, 1};
/// What a copy puts right.
constexpr uint64_t kLayoutTraits = traits::kContiguous | traits::kAligned;

std::string spec_text(const ArraySpec& spec) {
  const char* layout = spec.column_major ? "column-major "
                       : spec.padded     ? "row-major "
                       : spec.contiguous ? "contiguous "
                                         : "";
  std::string out = cat({spec.writable ? "writable " : "", layout,
                         spec.dtype ? dtype_name(*spec.dtype) + " " : "", "array"});
  out.insert(0, out[0] == 'a' || out[0] == 'i' ? "an " : "a ");
  if (spec.shape) {
    std::string extents;
    bool any_known = false;
    for (const Extent& extent : *spec.shape) {
      const std::string text = extent.size >= 0 ? cat({extent.size}) : extent.name;
      any_known |= !text.empty();
      append(extents, {extents.empty() ? "" : ", ", text.empty() ? "any" : text});
    }
    out += any_known ? cat({" of shape (", extents, ")"}) : cat({" of rank ", spec.shape->size()});
  }
  if (spec.device && spec.device != kDLCPU) append(out, {" on ", device_name(*spec.device)});
  return out;
}

/// Whether an array is dense in the order of `spec`, but for the gaps that it allows.
bool is_in_order(const Array& array, const ArraySpec& spec) {
  const DLTensor& tensor = array.tensor;
  int64_t dense = 1;
  for (int32_t step = 0; step < tensor.ndim && array.count > 0; ++step) {
    const int32_t axis = spec.column_major ? step : tensor.ndim - 1 - step;
    const bool may_gape = spec.padded && step > 0 && step + 1 == tensor.ndim;
    const int64_t stride = tensor.shape[axis] > 1 ? tensor.strides[axis] : dense;
    if (may_gape ? stride < dense : stride != dense) return false;
    dense *= tensor.shape[axis];
  }
  return true;
}

uint64_t missing_traits(const Array& array, const ArraySpec& spec) {
  const bool misplaced = (spec.column_major || spec.padded) && !is_in_order(array, spec);
  return ((array.traits & spec.mask) ^ spec.wanted) | (misplaced ? traits::kContiguous : 0);
}

/// What `describe` does not show about an array that lacks the `missing` traits.
const char* remark(const Array& array, uint64_t missing) {
  if (missing & (traits::kDType | traits::kRank)) return "";
  if (missing & traits::kDevice) return ", which is the wrong device";
  if (missing & traits::kWritable) return array.traits & traits::kBroadcast ? ", a broadcast" : "";
  if (!(missing & traits::kContiguous)) return ", which is misaligned";
  return array.contiguous() ? ", which is row-major" : ", which is strided";
}

}  // namespace

std::optional<std::string_view> Checker::array_bytes(const ferrule_value& value, bool top) {
  if (value.tag != FERRULE_ARRAY && value.tag != FERRULE_ARRAY_VIEW) return std::nullopt;
  ArraySpec spec;
  spec.view = true;
  const Array* array = to_array(value, spec, top);
  if (array->tensor.dtype != kByte || array->tensor.ndim != 1) return std::nullopt;
  require_addressable(*array);
  if (!array->contiguous()) array = as<Array>(keep(copy_array(*array, kByte)));
  return std::string_view(array->data(), array->count);
}

Array* Checker::to_array(const ferrule_value& value, const ArraySpec& spec, bool top) {
  const auto hold = [&](Ref<Array> array) { return as<Array>(keep(std::move(array))); };
  constexpr uint32_t kLent = FERRULE_ARRAY_BORROWED;
  if (value.tag == FERRULE_ARRAY) return as<Array>(value);
  if (value.tag == FERRULE_ARRAY_VIEW) {
    if (!top || !spec.view) {
      fail(FERRULE_KIND_TYPE, {"it may be kept, so it needs an owned array, not an array view"});
    }
    return hold(wrap_array(*value.as.tensor, kLent | (value.extra & FERRULE_ARRAY_READ_ONLY), {}));
  }
  // A complex number is an array of rank 0 wherever one will do, as it is to a host.
  if (value.tag == FERRULE_COMPLEX && !spec.writable) {
    return hold(array_from_lists(value, is_exact() ? std::nullopt : spec.dtype));
  }
  const bool is_list = value.tag == FERRULE_LIST || value.tag == FERRULE_TUPLE;
  if (spec.writable ||
      (is_exact() && !(is_list && spec.dtype && *spec.dtype == natural_dtype(value)))) {
    return nullptr;
  }
  if (value.tag == FERRULE_BYTES || value.tag == FERRULE_BYTES_VIEW) {
    Ref<Blob> blob = Ref<Blob>::adopt(as<Blob>(Value::share(value).detach()));
    auto size = static_cast<int64_t>(blob->size);
    const DLTensor tensor{
        const_cast<char*>(blob->contents().data()), {kDLCPU, 0}, 1, kByte, &size, nullptr, 0};
    Context owner(blob.detach(), [](void* data) { release(static_cast<Blob*>(data)); });
    return hold(wrap_array(tensor, kLent | FERRULE_ARRAY_READ_ONLY, std::move(owner)));
  }
  const bool scalar = spec.shape && spec.shape->empty() &&
                      (is_string(value) || (value.tag > FERRULE_NONE && value.tag < FERRULE_ENUM));
  if (!is_list && !scalar) return nullptr;
  std::vector<int64_t> shape;
  for (size_t axis = 0; spec.shape && effort_ == Effort::kUnpack && axis < spec.shape->size();
       ++axis) {
    shape.push_back(std::max<int64_t>((*spec.shape)[axis].size, 0));
  }
  std::optional<DLDataType> dtype = spec.dtype;
  const Value lists =
      effort_ == Effort::kUnpack ? without_arrays(value, dtype) : Value::share(value);
  return hold(array_from_lists(*lists, dtype, shape));
}

ferrule_value Checker::unpack(const ferrule_value& value, const Type& type, const Place& place,
                              bool top) {
  ArraySpec lent;
  lent.view = true;
  Array* array = at(place, [&] { return to_array(value, lent, top); });
  const DLTensor& tensor = array->tensor;
  if ((tensor.ndim == 0) != (type.kind == Kind::kScalar)) mismatch(value, type_text(type), place);
  if (type.size >= 0 && tensor.shape[0] != type.size) {
    mismatch(value, cat({"a list of ", type.size}), place, FERRULE_KIND_VALUE);
  }
  if (top && type.array.view && type.kind == Kind::kList && is_block_dtype(type.items[0].dtype) &&
      (array->traits | traits::kWritable) == traits::of_fresh(type.items[0].dtype, 1)) {
    return array_view(*array);
  }
  const ferrule_value parts = at(place, [&] {
    // The rows would refer to the caller's memory, and the callee may keep them.
    if (value.tag == FERRULE_ARRAY_VIEW && tensor.ndim > 1) {
      array = as<Array>(keep(copy_array(*array, tensor.dtype)));
      array->traits &= ~traits::kWritable;
    }
    return keep(list_from_array(*array));
  });
  return convert(parts, type, place, top);
}

ferrule_value Checker::array(const ferrule_value& value, const Type& type, const Place& place,
                             bool top) {
  const ArraySpec& spec = type.array;
  Array* found = at(place, [&] { return to_array(value, spec, top); });
  if (!found) mismatch(value, spec_text(spec), place);
  const uint64_t missing = missing_traits(*found, spec);
  if (missing && !(missing & ~kLayoutTraits) && !spec.writable) {
    Ref<Array> copy = at(place, [&] {
      if (!spec.column_major) return copy_array(*found, found->tensor.dtype);
      return reverse_axes(*copy_array(*reverse_axes(*found), found->tensor.dtype));
    });
    copy->traits &= ~traits::kWritable;
    found = as<Array>(keep(std::move(copy)));
  }
  require_array(*found, spec, place);
  if (is_default_) return value;
  return top && spec.view ? array_view(*found) : object_value(found);
}

void Checker::require_array(Array& array, const ArraySpec& spec, const Place& place) {
  if (const uint64_t missing = missing_traits(array, spec)) {
    fail(FERRULE_KIND_TYPE, {where(place), "expected ", spec_text(spec), ", got ",
                             describe(object_value(&array)), remark(array, missing)});
  }
  if (spec.shape && !spec.advisory_shape) check_extents(array, spec, place);
}

void Checker::check_extents(const Array& array, const ArraySpec& spec, const Place& place) {
  const auto refuse = [&](const std::string& condition) {
    mismatch(object_value(const_cast<Array*>(&array)), spec_text(spec) + condition, place,
             FERRULE_KIND_VALUE);
  };
  for (size_t axis = 0; axis < spec.shape->size(); ++axis) {
    const Extent& wanted = (*spec.shape)[axis];
    const int64_t extent = array.tensor.shape[axis];
    if (wanted.size >= 0 && extent != wanted.size) refuse("");
    if (wanted.name.empty()) continue;
    const auto bound = std::find_if(bindings_.begin(), bindings_.end(), [&](const Binding& known) {
      return known.name == wanted.name;
    });
    if (bound == bindings_.end()) {
      const Place* argument = &place;
      while (argument->parent) argument = argument->parent;
      bindings_.push_back({wanted.name, extent, *argument});
    } else if (bound->extent != extent) {
      refuse(cat({" with ", wanted.name, " = ", bound->extent, " as in ", bound->argument.text(),
                  spec.advice.empty() ? "" : cat({" (", spec.advice, ")"})}));
    }
  }
}

}  // namespace ferrule::runtime
