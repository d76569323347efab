/* Stops an endless model from another thread, runs it again, and prints how each run ended. */
#include <ferrule/onnx.h>
#include <ferrule/stop.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static ferrule_value slot;

static ferrule_value check(ferrule_status status) {
  if (status != FERRULE_OK) exit(1);
  return slot;
}

/* The pause only makes it likely that the run has begun. Either way it must end as cancelled. */
static void* request(void* token) {
  const struct timespec pause = {0, 20000000};
  nanosleep(&pause, NULL);
  ferrule_stop_request((ferrule_object*)token);
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  int64_t count = INT64_MAX;
  int64_t shape[1] = {1};
  DLTensor tensor = {&count, {kDLCPU, 0}, 1, {kDLInt, 64, 1}, shape, NULL, 0};
  ferrule_value turns = check(ferrule_array_wrap(&tensor, 0, NULL, NULL, NULL, &slot));
  ferrule_value model = check(ferrule_module_load(argv[1], NULL, &slot));
  ferrule_value runner = check(ferrule_onnx_runner(model.as.object, &slot));
  ferrule_value token = check(ferrule_stop_create(&slot));
  check(ferrule_onnx_set_input(runner.as.object, ferrule_onnx_index(0), turns, &slot));

  pthread_t thread;
  if (pthread_create(&thread, NULL, request, token.as.object) != 0) return 1;
  ferrule_object* before = ferrule_stop_swap(token.as.object);
  if (ferrule_onnx_run(runner.as.object, &slot) == FERRULE_OK) return 1;
  ferrule_stop_swap(before);
  pthread_join(thread, NULL);
  printf("%s, ", ferrule_error_kind(slot.as.object));
  ferrule_value_release(&slot);
  ferrule_value_release(&token);

  count = 7;
  check(ferrule_onnx_run(runner.as.object, &slot));
  ferrule_value total = check(ferrule_onnx_output(runner.as.object, ferrule_onnx_index(0), &slot));
  printf("then %d\n", (int)*(const int64_t*)ferrule_array_tensor(total.as.object)->data);

  ferrule_value* owned[] = {&total, &runner, &model, &turns};
  for (size_t i = 0; i < sizeof owned / sizeof(ferrule_value*); ++i)
    ferrule_value_release(owned[i]);
  return 0;
}
