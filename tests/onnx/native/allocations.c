/* Counts the heap allocations of cold and of warm runs: allocations MODEL INPUT.npy... */
#include <ferrule/onnx.h>
#include <stdio.h>
#include <stdlib.h>

static long allocations;

/* A program's own malloc takes the place of the C library's in every shared library. */
void* __libc_malloc(size_t size); /* NOLINT(bugprone-reserved-identifier) */
void* malloc(size_t size) {
  __atomic_add_fetch(&allocations, 1, __ATOMIC_RELAXED);
  return __libc_malloc(size);
}

static ferrule_value slot;

static ferrule_value check(ferrule_status status) {
  if (status != FERRULE_OK) {
    puts(ferrule_error_message(slot.as.object));
    exit(1);
  }
  return slot;
}

int main(int argc, char** argv) {
  const ferrule_value model = check(ferrule_module_load(argv[1], NULL, &slot));
  const ferrule_value runner = check(ferrule_onnx_runner(model.as.object, &slot));
  for (int i = 2; i < argc; ++i) {
    const ferrule_value input = check(ferrule_array_load(argv[i], 0, &slot));
    check(ferrule_onnx_set_input(runner.as.object, ferrule_onnx_index(i - 2), input, &slot));
  }
  const ferrule_value format = ferrule_onnx_name("onnx");
  ferrule_object* find = check(ferrule_function_lookup("ferrule.plugin", &slot)).as.object;
  const ferrule_object* plugin = check(ferrule_function_call(find, &format, 1, &slot)).as.object;
  ferrule_object* run = check(ferrule_module_function(plugin, "Runner.run", NULL, &slot)).as.object;

  long before = allocations;
  check(ferrule_function_call(run, &runner, 1, &slot));
  const long cold = allocations - before;
  const ferrule_value key = ferrule_onnx_index(0);
  const ferrule_value output = check(ferrule_onnx_output(runner.as.object, key, &slot));
  check(ferrule_onnx_set_output(runner.as.object, key, output.as.object, &slot));
  for (int i = 0; i < 2; ++i) check(ferrule_function_call(run, &runner, 1, &slot));

  before = allocations;
  for (int i = 0; i < 10; ++i) check(ferrule_function_call(run, &runner, 1, &slot));
  printf("%ld %ld\n", cold, allocations - before);
  return 0;
}
