// Stop tokens, and the other ways in which a wait is stopped.
#pragma once

#include <ferrule/stop.h>

#include "instance/frame.h"

namespace ferrule::runtime {

Value make_stop_token();

/// The tokens alive that have had a request.
inline std::atomic<int32_t> requested_tokens{0};

/// While it lives, `token` is this thread's, and a request to the one before reaches it too.
class StopScope {
 public:
  explicit StopScope(ferrule_object* token);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope() { thread_state.stop = outer_; }

 private:
  ferrule_object* outer_;
  Value link_;
};

/// Puts the error of a stopped call in place of its outcome, unless that is a host's exception.
ferrule_status report_stop(std::string_view function, ferrule_status status, ferrule_value* result);

/// Adds a host's way to say that the waiting thread should stop.
void add_poll(int32_t (*poll)());

}  // namespace ferrule::runtime
