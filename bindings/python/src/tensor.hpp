// What the three ways of importing an array share.
#pragma once

#include "errors.hpp"
#include "handle.hpp"
#include "tag.hpp"

namespace ferrule::python {

/// A tensor with room for its own shape and strides. They are always copied from the producer's,
/// which another thread may replace during a call.
template <int kRank>
struct Layout {
  DLTensor tensor;
  std::int64_t shape[kRank];
  std::int64_t strides[kRank];

  /// Starts a CPU tensor, whose shape and strides the caller then fills.
  DLTensor& start(void* data, DLDataType dtype, int rank) {
    tensor = {data, {kDLCPU, 0}, rank, dtype, shape, strides, 0};
    return tensor;
  }
};

/// Room on a call's stack for the arrays that it passes as views, with no allocation.
class Lender {
 public:
  static constexpr int kRank = 6;
  static constexpr std::size_t kCapacity = 8;

  /// `undisturbed` means that no Python code is expected to run before the call returns.
  explicit Lender(bool undisturbed) : undisturbed_(undisturbed) {}

  bool undisturbed() const { return undisturbed_; }

  /// The room for the next view, or null if it would not fit.
  Layout<kRank>* room(int rank) {
    return rank <= kRank && used_ < kCapacity ? &layouts_[used_] : nullptr;
  }

  /// Makes `value` a view of the tensor in that room.
  void lend(std::uint32_t flags, ferrule_value& value) {
    set_tag(value, FERRULE_ARRAY_VIEW, flags);
    value.as.tensor = &layouts_[used_++].tensor;
  }

 private:
  std::array<Layout<kRank>, kCapacity> layouts_;
  std::size_t used_ = 0;
  bool undisturbed_;
};

/// Makes an owned array over memory that a Python object keeps alive.
inline ferrule_value wrap_memory(const DLTensor& tensor, std::uint32_t flags, Ref owner,
                                 void* stream = nullptr) {
  return checked(ferrule_array_wrap, &tensor, flags | FERRULE_ARRAY_BORROWED, stream,
                 owner.release(), drop_python_owner);
}

}  // namespace ferrule::python
