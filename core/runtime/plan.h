// The fast path of a call's check: a signature reduced to a few comparisons for each argument. It
// only ever accepts. Whatever it does not accept goes to the Checker, which converts or explains.
#pragma once

#include "array.h"
#include "signature.h"
#include "text.h"

namespace ferrule::runtime {

class Plan {
 public:
  /// The most parameters that the fast path takes.
  static constexpr size_t kCapacity = 16;

  explicit Plan(const Prototype& prototype);

  /// Whether the arguments pass as they are; if so, `ready` holds them as the callee gets them.
  [[gnu::always_inline]] bool accept(const ferrule_value* args, size_t count,
                                     ferrule_value* ready) const {
    if (count != count_) return false;
    const Slot* slots = slots_.data();
    for (size_t i = 0; i < count; ++i) {
      const Slot& slot = slots[i];
      const int32_t tag = args[i].tag;
      const uint64_t bits = args[i].as.unsigned_integer;
      if (tag == slot.scalar_tag && slot.in_range(bits)) {
        ready[i] = integer_value(static_cast<int64_t>(bits), slot.delivered_tag);
      } else if (tag == FERRULE_ARRAY && slot.is_array) {
        const Array* array = as<Array>(args[i].as.object);
        if (!array || !slot.fits(array->traits)) return false;
        ready[i] = slot.delivered_tag == FERRULE_ARRAY ? args[i] : array_view(*array);
      } else if (!accept_other(slot, args[i], ready[i])) {
        return false;
      }
    }
    for (const ExtentRule& rule : extent_rules_) {
      const int64_t wanted = rule.size >= 0 ? rule.size : extent(ready, rule.other);
      if (extent(ready, rule.axis) != wanted) return false;
    }
    return true;
  }

  /// Whether a result can be delivered as it is.
  bool accept_result(const ferrule_value& value) const {
    if (value.tag != result_.delivered_tag) return false;
    if (value.tag == result_.scalar_tag) return result_.in_range(value.as.unsigned_integer);
    const Array* array = result_.is_array ? as<Array>(value) : nullptr;
    return array && result_.fits(array->traits);
  }

  /// Whether positional arguments are sure to fail the Checker, which is slow to say so.
  bool rules_out(const ferrule_value* args, size_t count) const;

 private:
  struct Slot {
    bool in_range(uint64_t bits) const { return (bits & mask) - low <= span; }
    bool fits(uint64_t traits) const { return (traits & mask) == low; }

    /// A value with this tag passes if it is in range.
    int32_t scalar_tag = -1;
    int32_t delivered_tag = FERRULE_NONE;
    uint64_t mask = UINT64_MAX;
    uint64_t low = 0;
    uint64_t span = UINT64_MAX;
    bool is_array = false;
    bool is_optional = false;
    /// The tags that the Checker could accept, as bits.
    uint64_t possible_tags = UINT64_MAX;
  };

  struct Axis {
    uint32_t argument;
    uint32_t axis;
  };

  /// An axis has a fixed `size`, or else that of an `other`.
  struct ExtentRule {
    Axis axis;
    Axis other;
    int64_t size;
  };

  static int64_t extent(const ferrule_value* ready, Axis at) {
    const ferrule_value& value = ready[at.argument];
    const DLTensor* tensor = value.tag == FERRULE_ARRAY_VIEW
                                 ? value.as.tensor
                                 : &static_cast<const Array*>(value.as.object)->tensor;
    return tensor->shape[at.axis];
  }

  static Slot make_slot(const Type& type);
  static bool accept_other(const Slot& slot, const ferrule_value& arg, ferrule_value& ready);
  void add_extent_rules(const Prototype& prototype);

  /// The argument count, or SIZE_MAX if no call takes the fast path.
  size_t count_;
  size_t required_ = 0;
  Slot result_;
  std::vector<Slot> slots_;
  std::vector<ExtentRule> extent_rules_;
};

}  // namespace ferrule::runtime
