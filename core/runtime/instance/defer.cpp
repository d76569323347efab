#include "instance/defer.h"

#include "instance/stop.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

/// A call in `run_deferring`. The Lock guards the list of them, and their errors.
struct Deferring {
  const Frame* frame;
  Value token;
  Value error;
  Deferring* older;
};

Deferring*& newest() {
  static PerProcess<Deferring*> first;
  return first.get();
}

/// The first holder of an instance from `call` on. A thread that is in a call works for that one
/// alone. It needs the Lock.
Deferring* holder(const ferrule_object* object, Deferring* call) {
  const Instance* instance = as<Instance>(object);
  const Frame* own = thread_state.innermost;
  for (; instance && call; call = call->older) {
    if (own && call->frame != own) continue;
    // A keeper's guard stands for those of what it keeps.
    for (const Payload* root = &instance->shown->root(); root;
         root = root->ties ? root->ties.load()->keeper : nullptr) {
      if (call->frame->find(*root)) return call;
    }
  }
  return nullptr;
}

}  // namespace

ferrule_status run_deferring(ferrule_packed code, void* context, const ferrule_value* args,
                             size_t count, ferrule_value* result) {
  try {
    // The caller's token may be that of other calls too, which must go on.
    Deferring call{thread_state.innermost, make_stop_token(), {}, nullptr};
    const StopScope scope(call.token->as.object);
    ferrule_status status = FERRULE_OK;
    {
      Lock lock;
      call.older = std::exchange(newest(), &call);
      lock.without([&] { status = code(context, args, count, result); });
      // A forked child starts with an empty list.
      Deferring** link = &newest();
      while (*link && *link != &call) link = &(*link)->older;
      if (*link) *link = call.older;
    }
    if (!is_object(*call.error)) return status;
    ferrule_value_release(result);
    *result = call.error.detach();
    return FERRULE_FAILED;
  } catch (const std::exception& exception) {
    return report(exception, result);
  }
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

int32_t ferrule_stop_holders(const ferrule_object* instance, ferrule_object* error) {
  Error* failure = as<Error>(error);
  if (!failure) return 0;
  for (bool found = false;;) {
    Value token;
    {
      const Lock lock;
      Deferring* call = holder(instance, newest());
      found |= call != nullptr;
      while (call && is_object(*call->error)) call = holder(instance, call->older);
      if (!call) return found;
      call->error = Ref<Error>::share(failure);
      token = call->token;
    }
    ferrule_stop_request(token->as.object);
  }
}

int32_t ferrule_stop_holders_requested(const ferrule_object* instance) {
  if (requested_tokens.load(std::memory_order_relaxed) == 0) return 0;
  const Lock lock;
  Deferring* call = holder(instance, newest());
  if (!call) return 0;
  while (call && ferrule_stop_requested(call->token->as.object)) {
    call = holder(instance, call->older);
  }
  return call == nullptr;
}
