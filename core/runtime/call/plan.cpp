#include "call/plan.h"

#include <algorithm>

#include "call/lifetimes.h"
#include "value/number.h"

namespace ferrule::runtime {
namespace {

constexpr uint64_t tag_bits(std::initializer_list<int32_t> tags) {
  uint64_t bits = 0;
  for (const int32_t tag : tags) bits |= uint64_t{1} << tag;
  return bits;
}

[[gnu::cold]] bool has_extent_rules(const ArraySpec& spec) {
  return spec.shape &&
         std::any_of(spec.shape->begin(), spec.shape->end(),
                     [](const Extent& extent) { return extent.size >= 0 || !extent.name.empty(); });
}

/// Whether a view is valid and in the form that a callee gets, so that traits::of describes it.
[[gnu::always_inline]] inline bool is_plain(const DLTensor* tensor) {
  if (!tensor || static_cast<uint32_t>(tensor->ndim) > FERRULE_MAX_RANK || !tensor->data ||
      !tensor->shape || !tensor->strides || tensor->byte_offset != 0 ||
      tensor->device.device_type != kDLCPU || tensor->dtype.code == FERRULE_DTYPE_STRING ||
      tensor->dtype.bits == 0 || tensor->dtype.lanes != 1) {
    return false;
  }
  // Below this limit no size or span can overflow. The Checker is exact about larger arrays.
  constexpr uint64_t kLimit = uint64_t{1} << 51;
  int64_t size = 1;
  uint64_t bits = 0;
  for (int32_t axis = 0; axis < tensor->ndim; ++axis) {
    const int64_t extent = tensor->shape[axis];
    int64_t span = 0;
    if (__builtin_mul_overflow(size, extent | 1, &size) ||
        __builtin_mul_overflow(extent, tensor->strides[axis], &span)) {
      return false;
    }
    bits |= static_cast<uint64_t>(size) | (static_cast<uint64_t>(span) + kLimit / 2);
  }
  return bits < kLimit;
}

}  // namespace

[[gnu::cold]] Plan::Plan(const Prototype& prototype, size_t skipped)
    : count_(prototype.params.size() - skipped), result_class_(prototype.result.declared) {
  if (!has_extent_rules(prototype.result.array)) result_ = make_slot(prototype.result);
  slots_.reserve(count_);
  const Parameter* params = prototype.params.data() + skipped;
  for (size_t i = 0; i < count_; ++i) {
    const Parameter& param = params[i];
    const Type* type = &param.type;
    while (type->kind == Kind::kOptional) type = type->items.data();
    if (type->kind == Kind::kFunction && type->callback)
      callbacks_.push_back({slots_.size(), type->callback});
    slots_.push_back(make_slot(param.type));
    if (!param.default_value) required_ = slots_.size();
  }
  if (count_ + skipped > kCapacity || has_ties(prototype)) {
    count_ = SIZE_MAX;
    return;
  }
  add_extent_rules(params);
  const Declared* first = count_ > 0 && !skipped ? params->type.declared : nullptr;
  if (first && first->form == Named::kClass && params->type.pass == Pass::kReference &&
      callbacks_.empty()) {
    after_self_ = std::make_unique<Plan>(prototype, 1);
  }
}

[[gnu::cold, gnu::noinline]] Plan::~Plan() = default;

[[gnu::cold]] Plan::Form Plan::form() const {
  const auto all = [&](auto test) { return std::all_of(slots_.begin(), slots_.end(), test); };
  const auto is_scalar = [](const Slot& slot) { return slot.scalar_tag == slot.delivered_tag; };
  const auto is_tag = [&](const Slot& slot) { return is_scalar(slot) && slot.span == UINT64_MAX; };
  const auto is_view = [](const Slot& slot) { return slot.delivered_tag == FERRULE_ARRAY_VIEW; };
  if (all(is_tag) && is_tag(result_)) return kTags;
  return all(is_scalar) ? kScalars : all(is_view) ? kViews : kMixed;
}

[[gnu::cold]] Plan::Slot Plan::make_slot(const Type& type) {
  Slot slot;
  switch (type.kind) {
    case Kind::kNone:
      slot.scalar_tag = FERRULE_NONE;
      break;
    case Kind::kOptional:
      // Extent rules would have to allow for an array that is absent.
      if (!has_extent_rules(type.items[0].array)) slot = make_slot(type.items[0]);
      slot.is_optional = true;
      slot.possible_tags |= tag_bits({FERRULE_NONE});
      break;
    case Kind::kScalar:
      if (type.dtype.code == kDLComplex) break;
      slot.possible_tags = tag_bits({FERRULE_INT, FERRULE_UINT});
      if (type.dtype.code == kDLFloat) {
        slot.scalar_tag = slot.delivered_tag = FERRULE_FLOAT;
        slot.possible_tags |= tag_bits({FERRULE_FLOAT});
        // The magnitudes of doubles are ordered as their bits are.
        slot.mask = INT64_MAX;
        if (type.dtype.bits == 32) {
          slot.span = real_value(overflow_threshold(type.dtype)).as.unsigned_integer - 1;
        }
      } else if (type.dtype.code == kDLBool) {
        slot.scalar_tag = slot.delivered_tag = FERRULE_BOOL;
        slot.possible_tags = tag_bits({FERRULE_BOOL});
        slot.span = 1;
      } else {
        const IntegerRange range = integer_range(type.dtype);
        slot.scalar_tag = FERRULE_INT;
        slot.delivered_tag = delivered_tag(type.dtype);
        slot.low = static_cast<uint64_t>(range.low);
        slot.span = std::min<uint64_t>(range.high, INT64_MAX) - slot.low;
      }
      break;
    case Kind::kString:
      slot.delivered_tag = FERRULE_STRING_VIEW;
      slot.possible_tags = tag_bits({FERRULE_STRING, FERRULE_STRING_VIEW});
      break;
    case Kind::kBytes:
      slot.delivered_tag = FERRULE_BYTES_VIEW;
      break;
    case Kind::kFunction:
      slot.delivered_tag = FERRULE_FUNCTION;
      break;
    case Kind::kArray:
      if (type.array.column_major || type.array.padded) break;
      slot.is_array = true;
      slot.delivered_tag = type.array.view ? FERRULE_ARRAY_VIEW : FERRULE_ARRAY;
      slot.mask = type.array.mask;
      slot.low = type.array.wanted;
      break;
    case Kind::kDuration:
    case Kind::kVariant:
    case Kind::kStream:
    case Kind::kList:
    case Kind::kMap:
    case Kind::kTuple:
    case Kind::kResults:
    case Kind::kNamed:
    case Kind::kModule:
    case Kind::kAny:
      break;
  }
  return slot;
}

[[gnu::cold]] void Plan::add_extent_rules(const Parameter* params) {
  std::vector<std::pair<std::string_view, Axis>> first_uses;
  for (uint32_t argument = 0; argument < count_; ++argument) {
    const ArraySpec& spec = params[argument].type.array;
    for (uint32_t axis = 0; spec.shape && axis < spec.shape->size(); ++axis) {
      const Extent& wanted = (*spec.shape)[axis];
      const auto first = std::find_if(first_uses.begin(), first_uses.end(),
                                      [&](const auto& use) { return use.first == wanted.name; });
      if (wanted.size >= 0) {
        const Axis fixed{static_cast<uint32_t>(count_),
                         static_cast<uint32_t>(fixed_extents_.size())};
        fixed_extents_.push_back(wanted.size);
        extent_rules_.push_back({{argument, axis}, fixed});
      } else if (first != first_uses.end()) {
        extent_rules_.push_back({{argument, axis}, first->second});
      } else if (!wanted.name.empty()) {
        first_uses.emplace_back(wanted.name, Axis{argument, axis});
      }
    }
  }
}

[[gnu::always_inline]] inline bool Plan::Slot::take_view(const ferrule_value& arg,
                                                         ferrule_value& ready,
                                                         const int64_t*& shape) const {
  ready = integer_value(arg.as.integer, arg.tag, arg.extra);
  if (arg.tag == FERRULE_NONE) return is_optional;
  if (arg.tag != delivered_tag) return false;
  switch (arg.tag) {
    case FERRULE_ARRAY_VIEW: {
      if (!is_plain(arg.as.tensor)) return false;
      const uint64_t found = traits::of(*arg.as.tensor, arg.extra & FERRULE_ARRAY_READ_ONLY);
      shape = arg.as.tensor->shape;
      ready.extra = found & traits::kWritable ? 0 : FERRULE_ARRAY_READ_ONLY;
      return fits(found);
    }
    case FERRULE_STRING_VIEW:
      return arg.as.data && find_invalid_utf8({arg.as.data, arg.extra}) == std::string_view::npos;
    case FERRULE_BYTES_VIEW:
      return arg.as.data;
    case FERRULE_FUNCTION:
      return arg.as.object && arg.as.object->tag == FERRULE_FUNCTION;
    default:
      return arg.tag == FERRULE_UINT;
  }
}

bool Plan::accept(const ferrule_value* args, size_t count, ferrule_value* ready) const {
  if (count != count_) return false;
  const int64_t* shapes[kCapacity + 1];
  for (size_t i = 0; i < count; ++i) {
    const Slot& slot = slots_[i];
    if (!slot.take_object(args[i], ready[i], shapes[i]) &&
        !slot.take_view(args[i], ready[i], shapes[i]))
      return false;
  }
  return extents_agree(shapes, count);
}

bool Plan::rules_out(const ferrule_value* args, size_t count) const {
  if (count < required_ || count > slots_.size()) return true;
  for (size_t i = 0; i < count; ++i) {
    const Slot& slot = slots_[i];
    if (args[i].tag == FERRULE_VARIANT) continue;
    if (!is_well_formed(args[i]) || !(slot.possible_tags >> args[i].tag & 1)) return true;
    if (!slot.is_array) continue;
    const Array* array = as<Array>(args[i]);
    const bool is_plain_view = args[i].tag == FERRULE_ARRAY_VIEW && is_plain(args[i].as.tensor);
    if (!array && !is_plain_view) continue;
    const uint64_t found = array ? array->traits : traits::of(*args[i].as.tensor, false);
    if ((found ^ slot.low) & slot.mask & (traits::kDType | traits::kRank)) return true;
  }
  return false;
}

}  // namespace ferrule::runtime
