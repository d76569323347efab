// The fast path of a call's check: a signature reduced to a few comparisons for each argument. It
// only ever accepts. Whatever it does not accept goes to the Checker, which converts or explains.
#pragma once

#include "array/array.h"
#include "base/text.h"
#include "signature/signature.h"

namespace ferrule::runtime {

[[gnu::always_inline]] inline bool likely(bool condition) { return __builtin_expect(condition, 1); }

class Plan {
 public:
  /// The most parameters that the fast path takes.
  static constexpr size_t kCapacity = 16;

  /// It leaves out the first `skipped` parameters.
  explicit Plan(const Prototype& prototype, size_t skipped = 0);
  ~Plan();

  /// For a method whose call needs nothing but its instance's guard, the plan of the rest; or null.
  const Plan* after_self() const { return after_self_.get(); }

  /// A parameter whose function has a type. That is checked as the function is called.
  struct Callback {
    size_t argument;
    std::shared_ptr<const Prototype> prototype;
  };
  const std::vector<Callback>& callbacks() const { return callbacks_; }

  /// Whether the arguments pass as they are; if so, `ready` holds them as the callee gets them, but
  /// for the checks around `callbacks`.
  bool accept(const ferrule_value* args, size_t count, ferrule_value* ready) const;

  /// What all the parameters have in common, which decides how little a call must compare.
  enum Form {
    kMixed,
    /// Arrays that the callee gets as views.
    kViews,
    /// Numbers and bools that the callee gets just as they are passed.
    kScalars,
    /// Scalars of which any bits will do, and a result that is one too, or none.
    kTags,
  };
  Form form() const;

  /// `accept` for N scalars, which need no copy.
  template <size_t N, Form F>
  bool accept_scalars(const ferrule_value* args) const {
#pragma GCC unroll 16
    for (size_t i = 0; i != N; ++i) {
      const Slot& slot = slots_[i];
      if (!likely(F == kTags ? args[i].tag == slot.scalar_tag : slot.takes_scalar(args[i])))
        return false;
    }
    return true;
  }

  bool accept_scalars(const ferrule_value* args, size_t count) const {
    if (count != count_) return false;
    for (size_t i = 0; i != count; ++i) {
      if (!likely(slots_[i].takes_scalar(args[i]))) return false;
    }
    return true;
  }

  /// `accept` for N arguments that are scalars or array objects. It calls nothing, and so saves no
  /// registers.
  template <size_t N, Form F>
  [[gnu::always_inline]] bool accept_objects(const ferrule_value* args,
                                             ferrule_value* ready) const {
    const Slot* slots = slots_.data();
    const int64_t* shapes[N + 1];
#pragma GCC unroll 16
    for (size_t i = 0; i != N; ++i) {
      if (!likely(F == kViews ? slots[i].take_array_as_view(args[i], ready[i], shapes[i])
                              : slots[i].take_object(args[i], ready[i], shapes[i])))
        return false;
    }
    return extents_agree(shapes, N);
  }

  /// Whether a result can be delivered as it is.
  template <Form F = kMixed>
  bool accept_result(const ferrule_value& value) const {
    if constexpr (F == kTags) return likely(value.tag == result_.scalar_tag);
    if (likely(value.tag == result_.delivered_tag && result_.takes_scalar(value))) return true;
    if (value.tag == FERRULE_INSTANCE && result_class_) {
      const Instance* instance = as<Instance>(value);
      return instance && instance->shown->type == result_class_;
    }
    const Array* array =
        result_.is_array && value.tag == FERRULE_ARRAY ? as<Array>(value) : nullptr;
    return array && result_.fits(array->traits);
  }

  /// Whether positional arguments are sure to fail the Checker, which is slow to say so, unless it
  /// unpacks arrays.
  bool rules_out(const ferrule_value* args, size_t count) const;

 private:
  struct Slot {
    bool takes_scalar(const ferrule_value& value) const {
      return value.tag == scalar_tag && (value.as.unsigned_integer & mask) - low <= span;
    }
    bool fits(uint64_t traits) const { return (traits & mask) == low; }

    [[gnu::always_inline]] bool take_object(const ferrule_value& arg, ferrule_value& ready,
                                            const int64_t*& shape) const {
      if (!likely(arg.tag == FERRULE_ARRAY)) {
        ready = integer_value(arg.as.integer, delivered_tag);
        return takes_scalar(arg);
      }
      Array* array = as<Array>(arg.as.object);
      if (!likely(is_array && array && fits(array->traits))) return false;
      ready =
          likely(delivered_tag == FERRULE_ARRAY_VIEW) ? array_view(*array) : object_value(array);
      shape = array->tensor.shape;
      return true;
    }
    [[gnu::always_inline]] bool take_array_as_view(const ferrule_value& arg, ferrule_value& ready,
                                                   const int64_t*& shape) const {
      if (!likely(arg.tag == FERRULE_ARRAY) || !likely(arg.as.object) ||
          !likely(arg.as.object->tag == FERRULE_ARRAY))
        return false;
      const auto& array = *static_cast<const Array*>(arg.as.object);
      ready = array_view(array);
      shape = array.tensor.shape;
      return fits(array.traits);
    }
    bool take_view(const ferrule_value& arg, ferrule_value& ready, const int64_t*& shape) const;

    /// A value with this tag passes if it is in range. It is wide so that it can be no tag at all.
    int64_t scalar_tag = INT64_MIN;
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

  /// Two extents that must be equal. Fixed extents are the axes of one argument past the last.
  struct ExtentRule {
    Axis axis;
    Axis other;
  };

  bool extents_agree(const int64_t** shapes, size_t count) const {
    shapes[count] = fixed_extents_.data();
    for (const auto& [axis, other] : extent_rules_) {
      if (!likely(shapes[axis.argument][axis.axis] == shapes[other.argument][other.axis]))
        return false;
    }
    return true;
  }

  static Slot make_slot(const Type& type);
  void add_extent_rules(const Parameter* params);

  /// The argument count, or SIZE_MAX if no call takes the fast path.
  size_t count_;
  size_t required_ = 0;
  Slot result_;
  const Named* result_class_;
  std::unique_ptr<const Plan> after_self_;
  std::vector<Slot> slots_;
  std::vector<ExtentRule> extent_rules_;
  std::vector<int64_t> fixed_extents_;
  std::vector<Callback> callbacks_;
};

}  // namespace ferrule::runtime
