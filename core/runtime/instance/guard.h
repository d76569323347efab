// Guards on instances: calls that read one run side by side, and a call that changes it runs alone.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

namespace ferrule::runtime {

struct Payload;

/// The state of one instance's guard.
struct Guard {
  /// The calls that are reading, or -1 while one writes.
  std::atomic<int32_t> holders{0};
  std::atomic<int32_t> waiting_writers{0};
  /// The fork generation in which it was last taken.
  std::atomic<uint32_t> generation{0};
};

/// The guards of one call. They are taken in address order, so that two calls cannot deadlock.
class Guards {
 public:
  Guards() = default;
  Guards(const Guards&) = delete;
  Guards& operator=(const Guards&) = delete;
  ~Guards() {
    if (linked_) leave();
  }

  void add(Payload& payload, bool writes);
  /// Takes them all, waiting for other threads. It fails where waiting could never end.
  void enter(std::string_view function) {
    if (!claims_.empty()) enter_all(function);
  }

 private:
  struct Claim {
    Payload* payload;
    bool writes;
  };

  void enter_all(std::string_view function);
  void wait_for(const Claim& claim, std::string_view function) const;
  const Claim* find_outer(const Payload* payload) const;
  void leave();

  std::vector<Claim> claims_;
  size_t taken_ = 0;
  bool linked_ = false;
  const Guards* outer_ = nullptr;
};

/// Counts a callback in progress on this thread.
class CallbackFrame {
 public:
  CallbackFrame() : depth_(depth) { ++depth_; }
  CallbackFrame(const CallbackFrame&) = delete;
  CallbackFrame& operator=(const CallbackFrame&) = delete;
  ~CallbackFrame() { --depth_; }

  /// Whether the limit and the stack allow this one.
  bool fits() const { return depth_ == 1 || fits_nested(); }
  /// The callbacks that were in progress before this one.
  int outer() const { return depth_ - 1; }

  static inline thread_local int depth = 0;

 private:
  bool fits_nested() const;

  int& depth_;
};

}  // namespace ferrule::runtime
