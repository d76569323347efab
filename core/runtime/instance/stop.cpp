#include "instance/stop.h"

#include "value/error.h"

namespace ferrule::runtime {
namespace {

struct Listener;

/// The Lock guards all but `requested`.
struct Token {
  ~Token() {
    if (requested) --requested_tokens;
  }

  std::atomic<bool> requested{false};
  std::list<Listener*> listeners;
  const Listener* running = nullptr;
  const ThreadState* runner = nullptr;
  uint32_t generation = 0;
};

void destroy_token(void* token) { static_cast<Token*>(token)->~Token(); }

Token* as_token(const ferrule_object* object) {
  const Instance* box = as<Instance>(object);
  return box && box->contents.data.deleter() == destroy_token ? trailing<Token>(box) : nullptr;
}

struct Listener {
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() {
    Token* token = as_token(owner.get());
    if (!token) return;
    Lock lock;
    if (listed) token->listeners.erase(place);
    while (token->running == this && token->runner != &thread_state &&
           token->generation == fork_generation()) {
      lock.wait(std::chrono::seconds(1));
    }
  }

  Ref<ferrule_object> owner;
  void (*call)(void*) = nullptr;
  Context context;
  std::list<Listener*>::iterator place;
  bool listed = false;
};

Value listen(ferrule_object* object, void (*call)(void*), Context context) {
  if (!object) return {};
  Token* token = as_token(object);
  if (!token) fail_handle(object, "a stop token");
  auto made = std::make_unique<Listener>();
  Listener& listener = *made;
  listener.owner = Ref<ferrule_object>::share(object);
  listener.call = call;
  listener.context = std::move(context);
  Value box = make_box(std::move(made));
  if (const Lock lock; !token->requested) {
    listener.place = token->listeners.insert(token->listeners.end(), &listener);
    listener.listed = true;
    return box;
  }
  call(listener.context.data());
  return box;
}

struct Poll {
  int32_t (*call)();
  const Poll* next;
};
std::atomic<const Poll*> polls{nullptr};

}  // namespace

Value make_stop_token() {
  Ref<Instance> box = make<Instance>(sizeof(Token));
  box->contents.data = Context(new (trailing<Token>(box.get())) Token, destroy_token);
  box->leaf = true;
  return box;
}

StopScope::StopScope(ferrule_object* token) : outer_(thread_state.stop) {
  if (!token) return;
  const auto request = [](void* inner) {
    ferrule_stop_request(static_cast<ferrule_object*>(inner));
  };
  link_ = listen(outer_, request, Context(token, nullptr));
  thread_state.stop = token;
}

ferrule_status report_stop(std::string_view function, ferrule_status status,
                           ferrule_value* result) {
  const Error* error = status == FERRULE_OK ? nullptr : as<Error>(*result);
  const Instance* cause = error ? as<Instance>(error->cause.get()) : nullptr;
  if (cause && !cause->shown->type) return status;
  ferrule_value_release(result);
  return answer(result, [&]() -> Value {
    fail(FERRULE_KIND_CANCELLED, {function, ": the call was stopped"});
  });
}

void add_poll(int32_t (*poll)()) {
  const Lock lock;
  polls = new Poll{poll, polls};
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_stop_create(ferrule_value* result) {
  return answer(result, make_stop_token);
}

void ferrule_stop_request(ferrule_object* token) {
  Token* state = as_token(token);
  if (!state || state->requested.exchange(true)) return;
  ++requested_tokens;
  // A listener may end the caller's reference.
  const Ref<ferrule_object> alive = Ref<ferrule_object>::share(token);
  Lock lock;
  state->runner = &thread_state;
  state->generation = fork_generation();
  while (!state->listeners.empty()) {
    Listener* next = state->listeners.front();
    state->listeners.pop_front();
    next->listed = false;
    state->running = next;
    lock.without([&] { next->call(next->context.data()); });
    state->running = nullptr;
    lock.notify_all();
  }
}

int32_t ferrule_stop_requested(const ferrule_object* token) {
  const Token* state = as_token(token);
  return state && state->requested.load(std::memory_order_acquire);
}

int32_t ferrule_stop_poll() {
  // A host may make calls from there, which must not wait for good for what this thread holds.
  const CallbackFrame frame;
  const Poll* poll = polls;
  while (poll && !poll->call()) poll = poll->next;
  return poll || ferrule_stop_requested(thread_state.stop);
}

ferrule_object* ferrule_stop_swap(ferrule_object* token) {
  return std::exchange(thread_state.stop, as_token(token) ? token : nullptr);
}

ferrule_object* ferrule_stop_current() { return thread_state.stop; }

ferrule_status ferrule_stop_listen(ferrule_object* token, void (*call)(void*), void* context,
                                   ferrule_deleter deleter, ferrule_value* result) {
  Context owned(context, deleter);
  return answer(result, [&] { return listen(token, required(call, "call"), std::move(owned)); });
}
