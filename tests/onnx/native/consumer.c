/* Runs a model of one float32 input, as C or as C++, and prints what it learns. */
#include <ferrule/onnx.h>
#include <stdio.h>
#include <stdlib.h>

static ferrule_value slot;

static ferrule_value check(ferrule_status status) {
  if (status != FERRULE_OK) {
    printf("%s error: %s\n", ferrule_error_kind(slot.as.object),
           ferrule_error_message(slot.as.object));
    exit(1);
  }
  return slot;
}

static const char* text(const ferrule_value* value) {
  size_t size = 0;
  return ferrule_value_data(value, &size);
}

static void print_ports(const char* side, ferrule_value ports) {
  for (size_t i = 0; i < ferrule_onnx_count(ports.as.object); ++i) {
    printf("%s %s: %s\n", side, text(ferrule_onnx_field(ports.as.object, i, FERRULE_ONNX_NAME)),
           text(ferrule_onnx_field(ports.as.object, i, FERRULE_ONNX_TYPE)));
  }
  ferrule_value_release(&ports);
}

/* Ones, in the first input's shape, with 1 for each symbolic extent. */
static ferrule_value make_input(ferrule_object* model) {
  ferrule_value inputs = check(ferrule_onnx_inputs(model, &slot));
  const ferrule_value* declared = ferrule_onnx_field(inputs.as.object, 0, FERRULE_ONNX_SHAPE);
  size_t rank = 0;
  const ferrule_value* axes = ferrule_object_items(declared->as.object, &rank);
  int64_t shape[FERRULE_MAX_RANK] = {0};
  int64_t count = 1;
  for (size_t i = 0; i < rank; ++i) {
    shape[i] = axes[i].tag == FERRULE_INT ? axes[i].as.integer : 1;
    count *= shape[i];
  }
  ferrule_value_release(&inputs);
  const DLDataType float32 = {kDLFloat, 32, 1};
  const ferrule_value array = check(ferrule_array_create(float32, (int32_t)rank, shape, 0, &slot));
  for (int64_t i = 0; i < count; ++i) ((float*)ferrule_array_tensor(array.as.object)->data)[i] = 1;
  return array;
}

/* Keeps only the first output, and prints that model's format and last node. */
static void print_profile(ferrule_object* model, const char* name, ferrule_value input) {
  ferrule_value outputs = check(ferrule_onnx_outputs(model, &slot));
  const ferrule_value* first = ferrule_onnx_field(outputs.as.object, 0, FERRULE_ONNX_NAME);
  ferrule_value names = check(ferrule_list_create(first, 1, &slot));
  ferrule_value part = check(ferrule_onnx_select(model, names.as.object, &slot));

  ferrule_value metadata = check(ferrule_onnx_metadata(part.as.object, &slot));
  size_t count = 0;
  const ferrule_value* items = ferrule_object_items(metadata.as.object, &count);
  for (size_t i = 0; i < count; i += 2) {
    if (strcmp(text(&items[i]), "format") == 0) printf("format %s\n", text(&items[i + 1]));
  }

  const ferrule_value pair[] = {ferrule_onnx_name(name), input};
  ferrule_value inputs = check(ferrule_map_create(pair, 2, &slot));
  ferrule_value nodes = check(ferrule_onnx_profile(part.as.object, inputs.as.object, 2, &slot));
  const size_t last = ferrule_onnx_count(nodes.as.object) - 1;
  printf("last %s\n", text(ferrule_onnx_field(nodes.as.object, last, FERRULE_ONNX_OPERATOR)));

  ferrule_value* owned[] = {&nodes, &inputs, &metadata, &part, &names, &outputs};
  for (size_t i = 0; i < sizeof owned / sizeof(ferrule_value*); ++i)
    ferrule_value_release(owned[i]);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
#ifdef STATIC_PLUGIN
  check(ferrule_onnx_install(ferrule_onnx_entry(), &slot));
#endif
  ferrule_value model = check(ferrule_module_load(argv[1], NULL, &slot));
  print_ports("input", check(ferrule_onnx_inputs(model.as.object, &slot)));
  print_ports("output", check(ferrule_onnx_outputs(model.as.object, &slot)));
  const int64_t index = check(ferrule_onnx_input_index(model.as.object, argv[2], &slot)).as.integer;

  ferrule_value input = make_input(model.as.object);
  print_profile(model.as.object, argv[2], input);
  ferrule_value runner = check(ferrule_onnx_runner(model.as.object, &slot));
  ferrule_value_release(&model);
  check(ferrule_onnx_set_input(runner.as.object, ferrule_onnx_name(argv[2]), input, &slot));
  check(ferrule_onnx_run(runner.as.object, &slot));
  ferrule_value output = check(ferrule_onnx_output(runner.as.object, ferrule_onnx_index(0), &slot));

  /* The second run writes to the array that the first one made. */
  float* scores = (float*)ferrule_array_tensor(output.as.object)->data;
  scores[0] = -1;
  check(ferrule_onnx_set_output(runner.as.object, ferrule_onnx_index(0), output.as.object, &slot));
  check(ferrule_onnx_run(runner.as.object, &slot));
  printf("index %d, first score %.9g\n", (int)index, scores[0]);

  ferrule_value_release(&output);
  ferrule_value_release(&input);
  ferrule_value_release(&runner);
  return 0;
}
