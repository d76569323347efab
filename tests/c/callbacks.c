#include <pthread.h>
#include <sched.h>

#include "suite.h"

static value callback(ferrule_packed code, void* context, ferrule_deleter deleter) {
  return MUST(ferrule_function_create, code, context, deleter, NULL, NULL);
}

static ferrule_status twice(void* context, const value* args, size_t count, value* result) {
  (void)context;
  *result = count == 1 ? integer(2 * args[0].as.integer) : none();
  return FERRULE_OK;
}

static ferrule_status first(void* context, const value* args, size_t count, value* result) {
  (void)context;
  (void)count;
  return ferrule_value_retain(args, result);
}

/* The context is the cause. */
static ferrule_status refuse(void* context, const value* args, size_t count, value* result) {
  (void)args;
  (void)count;
  return ferrule_fail("mine", "refused", context, result);
}

static ferrule_status fail_silently(void* context, const value* args, size_t count, value* result) {
  (void)context;
  (void)args;
  (void)count;
  (void)result;
  return FERRULE_FAILED;
}

/* The context is a function and its two arguments. */
static ferrule_status forward(void* context, const value* args, size_t count, value* result) {
  const value* next = context;
  (void)args;
  (void)count;
  return ferrule_function_call(next[0].as.object, next + 1, 2, result);
}

/* As `forward` to `apply`, counting its argument down to 0. */
static ferrule_status descend(void* context, const value* args, size_t count, value* result) {
  const value* next = context;
  (void)count;
  if (args[0].as.integer == 0) return ferrule_value_retain(next + 2, result);
  return ferrule_function_call(next[0].as.object, VALUES(next[1], integer(args[0].as.integer - 1)),
                               result);
}

static void count_call(void* counter) { ++*(int*)counter; }

CASE(callback) {
  CHECK(is_integer(CALL("apply", callback(twice, NULL, NULL), integer(21)), 42));
  CHECK(is_text(CALL("apply_packed", callback(first, NULL, NULL), text("x")), "x"));
  CHECK(is_json(CALL("visit_peak", callback(first, NULL, NULL)), "[3,1.5]"));
  CHECK(is_real(CALL("visit_array", callback(first, NULL, NULL)), 6));
  CHECK(is_error(CALL("visit_peak", callback(twice, NULL, NULL)), "type", "callback: result"));
}

CASE(callback_error) {
  const value cause = MUST(ferrule_instance_create, 0, NULL, NULL);
  const int64_t before = CALL0("destructors_run").as.integer;
  const value error = CALL("apply_witnessed", callback(refuse, cause.as.object, NULL));
  CHECK(is_error(error, "mine", "refused") &&
        ferrule_error_cause(error.as.object) == cause.as.object);
  CHECK(is_integer(CALL0("destructors_run"), before + 1));
  CHECK(is_text(CALL("error_of", callback(refuse, NULL, NULL)), "refused"));
  CHECK(
      is_error(CALL("apply_witnessed", callback(fail_silently, NULL, NULL)), "runtime", "without"));
}

CASE(callback_on_threads) {
  CHECK(is_integer(CALL("call_on_threads", callback(twice, NULL, NULL), integer(4), integer(1000)),
                   3996000));
  CHECK(is_error(CALL("call_on_threads", callback(refuse, NULL, NULL), integer(4), integer(9)),
                 "mine", ""));
}

CASE(stored_callback) {
  int deleted = 0;
  const value function = callback(twice, &deleted, count_call);
  CHECK(ferrule_object_context(CALL("echo_function", function).as.object, count_call) == &deleted);
  CALL("store", function);
  release_all();
  CHECK(is_integer(CALL("call_stored", integer(4)), 8) && deleted == 0);
  CALL0("drop_stored_on_thread");
  CHECK(deleted == 1);
}

CASE(returned_function) {
  const value adder = CALL("make_adder", integer(5));
  CHECK(is_integer(call(adder, VALUES(integer(1))), 6));
  CHECK(is_error(call(adder, VALUES(text("x"))), "type", "expected int64"));
  CHECK(is_integer(call(CALL("compose", adder, callback(twice, NULL, NULL)), VALUES(integer(3))),
                   11));
}

CASE(nested_callbacks) {
  value next[] = {function_of(fixture(), "apply"), none(), integer(7)};
  next[1] = callback(descend, next, NULL);
  CHECK(is_integer(CALL("apply", next[1], integer(100)), 7));
}

CASE(endless_recursion) {
  value next[] = {function_of(fixture(), "apply"), none(), integer(0)};
  next[1] = callback(forward, next, NULL);
  CHECK(is_error(call(next[1], NULL, 0), "runtime", "nested too deeply"));
}

CASE(registered_function) {
  const value function = callback(twice, NULL, NULL);
  MUST(ferrule_function_register, "c.twice", function.as.object);
  CHECK(is_integer(CALL("call_registered", text("c.twice"), integer(4)), 8));
  MUST(ferrule_function_register, "c.twice", NULL);
  CHECK(is_error(CALL("call_registered", text("c.twice"), integer(4)), "lookup", "c.twice"));
  CHECK(is_error(GET(ferrule_function_register, "ferrule.live", function.as.object), "value",
                 "reserved"));
}

static void never_again(void* counter) { *(int*)counter -= 1; }

CASE(retired_host) {
  int deleted = 0;
  const value function = callback(twice, &deleted, never_again);
  call(MUST(ferrule_function_lookup, "ferrule.retire"),
       VALUES(unsigned_integer((uintptr_t)never_again)));
  CHECK(is_error(CALL("apply", function, integer(1)), "runtime", "shut down"));
  release_all();
  CHECK(deleted == 0);
}

static void* forward_on_thread(void* next) {
  value result;
  const ferrule_status status = forward(next, NULL, 0, &result);
  ferrule_value_release(&result);
  return status == FERRULE_OK ? next : NULL;
}

CASE(guarded_methods) {
  value next[] = {function_of(fixture(), "Probe.write"), CALL0("Probe"), integer(5)};
  pthread_t threads[4];
  bool succeeded = true;
  for (size_t i = 0; i < 4; ++i)
    CHECK(pthread_create(threads + i, NULL, forward_on_thread, next) == 0);
  for (size_t i = 0; i < 4; ++i) {
    void* outcome = NULL;
    succeeded &= pthread_join(threads[i], &outcome) == 0 && outcome != NULL;
  }
  CHECK(succeeded && is_integer(CALL("Probe.most_at_once", next[1]), 1));
}

CASE(conflicting_reentry) {
  value read[] = {function_of(fixture(), "Probe.read"), CALL0("Probe"), integer(0)};
  value write[] = {function_of(fixture(), "Probe.write"), read[1], integer(0)};
  CHECK(CALL("Probe.read_with", read[1], callback(forward, read, NULL)).tag == FERRULE_NONE);
  CHECK(is_error(CALL("Probe.read_with", read[1], callback(forward, write, NULL)), "runtime",
                 "re-entry"));
  CHECK(is_error(CALL("Probe.write_with", read[1], callback(forward, read, NULL)), "runtime",
                 "re-entry"));
  CHECK(CALL("Probe.write", read[1], integer(0)).tag == FERRULE_NONE);
}

/* Makes a call over and over until `stopped`. */
typedef struct {
  value function;
  value args[2];
  int calls;
  bool stopped;
  pthread_t threads[2];
} traffic;

static void* keep_calling(void* context) {
  traffic* loop = context;
  while (!__atomic_load_n(&loop->stopped, __ATOMIC_SEQ_CST)) {
    value result;
    ferrule_function_call(loop->function.as.object, loop->args, 2, &result);
    ferrule_value_release(&result);
    __atomic_add_fetch(&loop->calls, 1, __ATOMIC_SEQ_CST);
  }
  return NULL;
}

static int calls_of(traffic* loop) { return __atomic_load_n(&loop->calls, __ATOMIC_SEQ_CST); }

static void start_traffic(traffic* loop) {
  for (size_t i = 0; i < 2; ++i) pthread_create(loop->threads + i, NULL, keep_calling, loop);
  while (calls_of(loop) < 2) sched_yield();
}

static void stop_traffic(traffic* loop) {
  __atomic_store_n(&loop->stopped, true, __ATOMIC_SEQ_CST);
  for (size_t i = 0; i < 2; ++i) pthread_join(loop->threads[i], NULL);
}

CASE(writer_not_starved) {
  traffic reads = {function_of(fixture(), "Probe.read"), {CALL0("Probe"), integer(200)}};
  start_traffic(&reads);
  const int before = calls_of(&reads);
  const value written = CALL("Probe.write", reads.args[0], integer(0));
  const int meanwhile = calls_of(&reads) - before;
  stop_traffic(&reads);
  CHECK(written.tag == FERRULE_NONE && meanwhile <= 16);
}

static ferrule_status yield(void* context, const value* args, size_t count, value* result) {
  (void)context;
  (void)args;
  (void)count;
  (void)result;
  sched_yield();
  return FERRULE_OK;
}

/* The context is the result. */
static ferrule_status give(void* context, const value* args, size_t count, value* result) {
  (void)args;
  (void)count;
  return ferrule_value_retain(context, result);
}

CASE(guarded_copy) {
  traffic pushes = {function_of(fixture(), "Tracker.push_around"),
                    {CALL0("Tracker"), callback(yield, NULL, NULL)}};
  const value giver = callback(give, pushes.args, NULL);
  bool whole = true;
  start_traffic(&pushes);
  for (int i = 0; i < 20; ++i) {
    const value count = CALL("copy_tracker", giver);
    whole &= count.tag == FERRULE_INT && count.as.integer % 2 == 0;
  }
  stop_traffic(&pushes);
  CHECK(whole);
}

CASE(thread_local_callback) {
  int deleted = 0;
  CHECK(CALL("keep_on_threads", callback(twice, &deleted, count_call), integer(16)).tag ==
        FERRULE_NONE);
  release_all();
  CHECK(deleted == 1);
}

CASE(dependency_callback) {
  CHECK(is_integer(CALL("dependency_apply", callback(twice, NULL, NULL), integer(21)), 42));
  CHECK(is_error(CALL("dependency_apply", callback(refuse, NULL, NULL), integer(1)), "mine",
                 "refused"));
  CHECK(is_json(CALL0("uncaught"), "[0,0]"));
}
