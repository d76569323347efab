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
  std::string out = cat({spec.writable ? "writable " : "", spec.contiguous ? "contiguous " : "",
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

/// What `describe` does not show about an array that lacks the `missing` traits.
const char* remark(const Array& array, uint64_t missing) {
  if (missing & (traits::kDType | traits::kRank)) return "";
  if (missing & traits::kDevice) return ", which is the wrong device";
  if (missing & traits::kWritable) return array.traits & traits::kBroadcast ? ", a broadcast" : "";
  return missing & traits::kContiguous ? ", which is strided" : ", which is misaligned";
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
  const bool is_list = value.tag == FERRULE_LIST || value.tag == FERRULE_TUPLE;
  if (spec.writable ||
      (exact_ && !(is_list && spec.dtype && *spec.dtype == natural_dtype(value)))) {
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
  return is_list || scalar ? hold(array_from_lists(value, spec.dtype)) : nullptr;
}

ferrule_value Checker::array(const ferrule_value& value, const Type& type, const Place& place,
                             bool top) {
  const ArraySpec& spec = type.array;
  Array* found = at(place, [&] { return to_array(value, spec, top); });
  if (!found) mismatch(value, spec_text(spec), place);
  const uint64_t missing = (found->traits & spec.mask) ^ spec.wanted;
  if (missing && !(missing & ~kLayoutTraits) && !spec.writable) {
    Ref<Array> copy = at(place, [&] { return copy_array(*found, found->tensor.dtype); });
    copy->traits &= ~traits::kWritable;
    found = as<Array>(keep(std::move(copy)));
  }
  require_array(*found, spec, place);
  return top && spec.view ? array_view(*found) : object_value(found);
}

void Checker::require_array(Array& array, const ArraySpec& spec, const Place& place) {
  if (const uint64_t missing = (array.traits & spec.mask) ^ spec.wanted) {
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
