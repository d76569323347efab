/* Uses the modules, the model and the stored values through the C headers alone. */
#include <ferrule/objects.h>
#include <ferrule/onnx.h>
#include <ferrule/stop.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) check(condition, #condition)

static ferrule_value slot, sampler, drawing, owned[256];
static size_t owned_count;

static void check(int passed, const char* text) {
  if (passed) return;
  fprintf(stderr, "failed: %s\n", text);
  exit(1);
}

/* The result of a function that must succeed. It is released at the end. */
static ferrule_value take(ferrule_status status) {
  check(status == FERRULE_OK, status == FERRULE_OK ? "" : ferrule_error_message(slot.as.object));
  CHECK(owned_count < sizeof owned / sizeof *owned);
  return owned[owned_count++] = slot;
}

static ferrule_object* function(const char* name) {
  return take(ferrule_module_function(sampler.as.object, name, NULL, &slot)).as.object;
}

static ferrule_value call(ferrule_object* callee, const ferrule_value* args, size_t count) {
  return take(ferrule_function_call(callee, args, count, &slot));
}

static ferrule_object* builtin(const char* name) {
  return take(ferrule_function_lookup(name, &slot)).as.object;
}

static ferrule_value integer(int64_t number) {
  ferrule_value value = {FERRULE_INT, 0, {0}};
  value.as.integer = number;
  return value;
}

static float element(ferrule_value array, int index) {
  return ((const float*)ferrule_array_tensor(array.as.object)->data)[index];
}

static ferrule_status above_one(void* calls, const ferrule_value* args, size_t count,
                                ferrule_value* result) {
  ++*(int*)calls;
  result->tag = FERRULE_BOOL;
  result->as.integer = count == 1 && args[0].as.real > 1;
  return FERRULE_OK;
}

static void scalars_and_errors(void) {
  ferrule_value args[2];
  ferrule_object* add = function("add");
  ferrule_function_info info = {sizeof info, 0, 0, NULL, NULL};
  args[0] = integer(40);
  CHECK(call(add, args, 1).as.integer == 41);
  CHECK(ferrule_function_describe(add, &info) && info.flags & FERRULE_FUNCTION_QUICK);
  CHECK(take(info.call(info.context, args, 1, &slot)).as.integer == 41);

  args[1] = integer(INT64_MAX);
  CHECK(ferrule_function_call(add, args, 2, &slot) == FERRULE_FAILED && slot.tag == FERRULE_ERROR);
  CHECK(strcmp(ferrule_error_kind(slot.as.object), FERRULE_KIND_OVERFLOW) == 0);
  ferrule_value_release(&slot);

  args[0] = take(ferrule_string_create("C", 1, &slot));
  args[0] = call(function("greet"), args, 1);
  CHECK(strcmp(ferrule_value_data(args, NULL), "Hi C") == 0);
}

static void arrays_and_callbacks(void) {
  static int calls;
  float data[3] = {0, 1, 2};
  int64_t shape = 3;
  size_t count = 0;
  const DLTensor tensor = {data, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &shape, NULL, 0};
  ferrule_array_info info = {sizeof info, 0, NULL, NULL, 0, 0};
  ferrule_value args[2] = {{FERRULE_ARRAY_VIEW, 0, {0}}, {FERRULE_NONE, 0, {0}}};
  args[0].as.tensor = &tensor;
  call(function("scale"), args, 1);
  CHECK(data[2] == 4);

  args[1] = take(ferrule_function_create(above_one, &calls, NULL, NULL, NULL, &slot));
  args[0] = call(function("find"), args, 2);
  CHECK(args[0].tag == FERRULE_RECORD && calls == 2);
  CHECK(args[0].extra == ferrule_module_type(sampler.as.object, "sampler.Peak"));
  CHECK(ferrule_object_items(args[0].as.object, &count)[1].as.real == 2 && count == 2);

  args[0] = integer(4);
  args[0] = call(function("ramp"), args, 1);
  CHECK(ferrule_array_describe(args[0].as.object, &info) && info.flags & FERRULE_ARRAY_CONTIGUOUS);
  CHECK(info.tensor->shape[0] == 4 && element(args[0], 3) == 3);
}

static void run(ferrule_value model) {
  static float data[2] = {1, 2};
  int64_t shape[2] = {1, 2};
  const DLTensor tensor = {data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 0};
  const ferrule_value x = take(ferrule_array_wrap(&tensor, 0, NULL, NULL, NULL, &slot));
  ferrule_object* runner = take(ferrule_onnx_runner(model.as.object, &slot)).as.object;
  ferrule_object* inputs = take(ferrule_onnx_inputs(model.as.object, &slot)).as.object;
  const char* name = ferrule_value_data(ferrule_onnx_field(inputs, 0, FERRULE_ONNX_NAME), NULL);
  take(ferrule_onnx_set_input(runner, ferrule_onnx_name(name), x, &slot));
  take(ferrule_onnx_run(runner, &slot));
  CHECK(element(take(ferrule_onnx_output(runner, ferrule_onnx_index(0), &slot)), 1) == 5);
}

static ferrule_value restore(const char* path) {
  char data[4096];
  size_t size;
  ferrule_value bytes;
  FILE* file = fopen(path, "rb");
  CHECK(file != NULL);
  size = fread(data, 1, sizeof data, file);
  fclose(file);
  bytes = take(ferrule_bytes_create(data, size, &slot));
  return call(builtin("ferrule.deserialize"), &bytes, 1);
}

/* Calls a function of `drawing`. Its status is the result, and its own result is in `slot`. */
static ferrule_status try_draw(const char* name, const ferrule_value* args, size_t count) {
  ferrule_object* callee =
      take(ferrule_module_function(drawing.as.object, name, NULL, &slot)).as.object;
  return ferrule_function_call(callee, args, count, &slot);
}

static ferrule_value draw(const char* name, const ferrule_value* args, size_t count) {
  return take(try_draw(name, args, count));
}

static int fails_as(ferrule_status status, const char* kind) {
  const int same = status != FERRULE_OK && strcmp(ferrule_error_kind(slot.as.object), kind) == 0;
  ferrule_value_release(&slot);
  return same;
}

static ferrule_value text(const char* data) {
  return take(ferrule_string_create(data, strlen(data), &slot));
}

static ferrule_value callback(ferrule_packed code, void* context) {
  return take(ferrule_function_create(code, context, NULL, NULL, NULL, &slot));
}

static ferrule_value item(ferrule_value list, size_t index) {
  size_t count = 0;
  const ferrule_value* items = ferrule_object_items(list.as.object, &count);
  CHECK(index < count);
  return items[index];
}

static void values(void) {
  const DLDataType float64 = {kDLFloat, 64, 1};
  const double numbers[2] = {1, 4};
  DLDataType dtype;
  size_t count = 0;
  ferrule_value pair[2], value = take(ferrule_list_pack(float64, numbers, 2, &slot));
  const double* halves = ferrule_list_block(draw("halves", &value, 1).as.object, &dtype, &count);
  CHECK(halves && dtype.bits == 64 && count == 2 && halves[1] == 2);

  value = draw("conjugate", &value, 1);
  CHECK(value.tag == FERRULE_COMPLEX && item(value, 1).as.real == -4);
  value = integer(2);
  value = draw("twice", &value, 1);
  CHECK(value.tag == FERRULE_DURATION && value.as.real == 4);
  pair[0] = pair[1] = integer(5);
  value = take(ferrule_list_create(pair, 2, &slot));
  CHECK(draw("distinct", &value, 1).tag == FERRULE_SET);

  pair[0] = text("borders");
  pair[1] = text("top|bottom");
  value = take(ferrule_map_create(pair, 2, &slot));
  value = draw("inverted", &value, 1);
  CHECK(value.tag == FERRULE_OPTIONS && item(value, 3).as.integer == 3);
  CHECK(item(value, 5).tag == FERRULE_VARIANT && item(value, 5).extra == 1);

  value = restore("kinds.bin");
  CHECK(item(value, 0).as.real == 1.5 && item(value, 1).tag == FERRULE_SET);
  value = restore("instance.bin");
  CHECK(draw("Series.__len__", &value, 1).as.integer == 2);
}

static void count_down(void* counter) { --*(int*)counter; }

static ferrule_status hold(void* boxes, const ferrule_value* args, size_t count,
                           ferrule_value* result) {
  CHECK(count == 1 && ferrule_object_context(args[0].as.object, count_down) == boxes);
  ++*(int*)boxes;
  return ferrule_instance_create(0, boxes, count_down, result);
}

static ferrule_status four(void* context, const ferrule_value* args, size_t count,
                           ferrule_value* result) {
  (void)context, (void)args, (void)count;
  *result = integer(4);
  return FERRULE_OK;
}

/* It stands for a host's object, and counts the boxes that refer to that. */
static int boxes = 1;

static void subclasses(void) {
  ferrule_value args[3], overrides[2];
  overrides[0] = text("area");
  overrides[1] = callback(four, NULL);
  args[0] = integer(ferrule_module_type(drawing.as.object, "drawing.Shape"));
  args[1] = callback(hold, &boxes);
  args[2] = take(ferrule_map_create(overrides, 2, &slot));
  args[1] = call(builtin("ferrule.subclass"), args, 3);
  args[0] = draw("Shape", NULL, 0);
  args[2] = take(ferrule_instance_create(0, &boxes, count_down, &slot));
  call(builtin("ferrule.attach"), args, 3);
  CHECK(ferrule_instance_override(args[0].as.object, "area") != NULL);
  CHECK(ferrule_instance_override(args[0].as.object, "grow") == NULL);

  args[1] = args[0];
  args[0] = draw("Scene", NULL, 0);
  draw("Scene.add", args, 2);
  CHECK(boxes > 1 && draw("Scene.total", args, 1).as.real == 4);

  args[1] = text("circle");
  args[1] = draw("parse", args + 1, 1);
  CHECK(ferrule_object_type(args[1].as.object) ==
        ferrule_module_type(drawing.as.object, "drawing.Circle"));
  draw("Scene.adopt", args, 2);
  CHECK(fails_as(try_draw("Shape.area", args + 1, 1), FERRULE_KIND_RUNTIME));
}

static ferrule_status request_stop(void* context, const ferrule_value* args, size_t count,
                                   ferrule_value* result) {
  (void)context, (void)args, (void)count, (void)result;
  ferrule_stop_request(ferrule_stop_current());
  return FERRULE_OK;
}

static void long_calls(void) {
  static int listeners = 1;
  size_t count = 1;
  ferrule_value args[2];
  ferrule_object* token = take(ferrule_stop_create(&slot)).as.object;
  take(ferrule_stop_listen(token, count_down, &listeners, NULL, &slot));
  args[0] = integer(-1);
  args[1] = callback(request_stop, NULL);
  CHECK(ferrule_stop_swap(token) == NULL && !ferrule_stop_poll());
  CHECK(fails_as(try_draw("climb", args, 2), FERRULE_KIND_CANCELLED));
  CHECK(ferrule_stop_poll() && ferrule_stop_swap(NULL) == token);
  CHECK(ferrule_stop_requested(token) && listeners == 0);

  args[0] = integer(1);
  args[0] = draw("powers", args, 1);
  CHECK(args[0].tag == FERRULE_STREAM && item(call(args[0].as.object, NULL, 0), 0).as.integer == 1);
  ferrule_object_items(call(args[0].as.object, NULL, 0).as.object, &count);
  CHECK(count == 0);
}

int main(void) {
  ferrule_value value = integer(2);
  size_t count = 0;
  CHECK(ferrule_abi_version() >= FERRULE_ABI_VERSION);
  sampler = take(ferrule_module_load("libsampler.so", NULL, &slot));
  scalars_and_errors();
  arrays_and_callbacks();
  run(take(ferrule_module_load("affine.onnx", NULL, &slot)));

  CHECK(element(restore("array.bin"), 5) == 5);
  CHECK(call(restore("function.bin").as.object, &value, 1).as.integer == 3);
  run(restore("model.bin"));
  run(restore("selected.bin"));

  drawing = take(ferrule_module_load("libdrawing.so", NULL, &slot));
  values();
  subclasses();
  long_calls();

  while (owned_count > 0) ferrule_value_release(&owned[--owned_count]);
  value = call(builtin("ferrule.live"), NULL, 0);
  CHECK(ferrule_object_items(value.as.object, &count)[1].as.integer == 0);
  CHECK(boxes == 0);
  puts("passed");
  return 0;
}
