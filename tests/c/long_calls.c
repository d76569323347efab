#include <ferrule/stop.h>
#include <pthread.h>

#include "suite.h"

/* One call on a thread of its own, which has a token. */
typedef struct {
  value function;
  value args[2];
  size_t count;
  value token;
  value result;
  pthread_t thread;
} job;

static void* run_job(void* context) {
  job* work = context;
  ferrule_object* outer = ferrule_stop_swap(work->token.as.object);
  ferrule_function_call(work->function.as.object, work->args, work->count, &work->result);
  ferrule_stop_swap(outer);
  return NULL;
}

static void start(job* work, value function, const value* args, size_t count) {
  *work = (job){.function = function, .count = count};
  work->token = succeeded(settle(ferrule_stop_create(&slot)), __FILE__, __LINE__);
  for (size_t i = 0; i < count; ++i) work->args[i] = args[i];
  CHECK(pthread_create(&work->thread, NULL, run_job, work) == 0);
}

static value stop(job* work) {
  ferrule_stop_request(work->token.as.object);
  pthread_join(work->thread, NULL);
  slot = work->result;
  return settle(slot.tag == FERRULE_ERROR);
}

static bool is_stopped_at_gate(const char* name) {
  const value gate = CALL0("Gate");
  job work;
  start(&work, function_of(fixture(), name), VALUES(gate));
  CALL("Gate.wait_for", gate, integer(1));
  return is_error(stop(&work), FERRULE_KIND_CANCELLED, name);
}

static value next(value stream) { return call(stream, NULL, 0); }

static void count_call(void* calls) { ++*(int*)calls; }

CASE(stopped_call) {
  CHECK(is_stopped_at_gate("spin"));
  CHECK(is_stopped_at_gate("spin_on_thread"));
  CHECK(is_integer(CALL("sum_to", integer(4), integer(1)), 7));
  ferrule_function_info info = {.size = sizeof info};
  ferrule_function_describe(function_of(fixture(), "spin").as.object, &info);
  CHECK(info.flags == FERRULE_FUNCTION_STOPPABLE);
  CHECK(!ferrule_stop_requested(NULL) && !ferrule_stop_current() && !ferrule_stop_poll());
}

CASE(stop_listener) {
  CHECK(is_stopped_at_gate("wait_for_stop"));
  static int calls;
  ferrule_object* token = settle(ferrule_stop_create(&slot)).as.object;
  MUST(ferrule_stop_listen, token, count_call, &calls, NULL);
  ferrule_stop_request(token);
  ferrule_stop_request(token);
  CHECK(calls == 1 && ferrule_stop_requested(token));
  MUST(ferrule_stop_listen, token, count_call, &calls, NULL);
  CHECK(calls == 2);
  CHECK(is_error(GET(ferrule_stop_listen, CALL0("Gate").as.object, count_call, &calls, count_call),
                 "type", "a stop token"));
  CHECK(calls == 3);
}

CASE(stopped_wait) {
  const value worker = CALL0("Worker");
  const value gate = CALL0("Gate");
  job holder;
  job waiter;
  start(&holder, function_of(fixture(), "Worker.work"), VALUES(worker, gate));
  CALL("Gate.wait_for", gate, integer(1));
  start(&waiter, function_of(fixture(), "Worker.add"), VALUES(worker, integer(1)));
  CHECK(is_error(stop(&waiter), FERRULE_KIND_CANCELLED, "the wait for it was stopped"));
  CHECK(is_error(stop(&holder), FERRULE_KIND_CANCELLED, ""));
  CHECK(is_integer(CALL("Worker.count", worker), 0));
}

CASE(stream_items) {
  const value stream = CALL("count_up", integer(2));
  CHECK(stream.tag == FERRULE_STREAM && is_json(next(stream), "[0]"));
  CHECK(is_json(next(stream), "[1]") && is_json(next(stream), "[]") && is_json(next(stream), "[]"));
  CHECK(is_integer(CALL0("sources_alive"), 0));
  CHECK(is_error(call(stream, VALUES(none())), "type", "no arguments"));
}

CASE(stream_left_early) {
  const int64_t before = CALL0("items_made").as.integer;
  next(CALL("count_up", integer(-1)));
  CHECK(is_integer(CALL0("sources_alive"), 1) && is_integer(CALL0("items_made"), before + 1));
  release_all();
  CHECK(is_integer(CALL0("sources_alive"), 0));
}

CASE(stream_error) {
  const value stream = CALL("count_up", integer(5), integer(1));
  CHECK(is_json(next(stream), "[0]") && is_error(next(stream), "value", "no item 1"));
  CHECK(is_integer(CALL0("sources_alive"), 0));
}

CASE(stream_keeps_source) {
  char sentence[] = "ab cd";
  const value words = CALL("words", sized(FERRULE_STRING_VIEW, sentence, 5));
  memset(sentence, 'x', 5);
  CHECK(is_json(next(words), "[\"ab\"]") && is_json(next(words), "[\"cd\"]"));
}

CASE(stream_stopped) {
  const value gate = CALL0("Gate");
  const value stream = CALL("stall", gate, integer(1));
  CHECK(is_json(next(stream), "[0]"));
  job pull;
  start(&pull, stream, NULL, 0);
  CALL("Gate.wait_for", gate, integer(1));
  CHECK(is_error(next(stream), "runtime", "one call at a time"));
  CHECK(is_error(stop(&pull), FERRULE_KIND_CANCELLED, ""));
}

static ferrule_status count_down(void* context, const value* args, size_t count, value* result) {
  (void)args;
  (void)count;
  int64_t* left = context;
  const value number = *left < 0 ? text("x") : integer(*left);
  return ferrule_list_create(&number, (*left)-- != 0, result);
}

CASE(stream_parameter) {
  static int64_t left = 3;
  value numbers = MUST(ferrule_function_create, count_down, &left, NULL, NULL, NULL);
  CHECK(is_error(CALL("sum_stream", numbers), "type", "expected stream<int64>"));
  numbers.tag = FERRULE_STREAM;
  CHECK(is_integer(CALL("sum_stream", numbers), 6));
  CHECK(is_error(CALL("sum_stream", numbers), "type", "item 0: expected int64"));
  CHECK(is_integer(CALL("sum_stream", CALL("squares", LIST(integer(2), integer(3)))), 13));
}

CASE(long_stream) {
  const value stream = CALL("count_up", integer(-1));
  const int64_t before = live_objects();
  for (int64_t i = 0; i < 100000; ++i) {
    value batch;
    CHECK(ferrule_function_call(stream.as.object, NULL, 0, &batch) == FERRULE_OK);
    CHECK(is_integer(item(batch, 0), i));
    ferrule_value_release(&batch);
  }
  CHECK(live_objects() == before);
}
