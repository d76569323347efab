/* Classifies the digits in a folder of .npy files, and prints the accuracy.
 *
 *   cc classify.c $(ferrule config --cflags) $(ferrule config --libs) -o classify
 *   ./classify libknn.so FOLDER
 */
#include <ferrule/ferrule.h>
#include <stdio.h>
#include <stdlib.h>

static void check(ferrule_status status, const ferrule_value* result) {
  if (status == FERRULE_OK) return;
  fprintf(stderr, "%s\n", ferrule_error_message(result->as.object));
  exit(1);
}

int main(int argc, char** argv) {
  static const char* const names[] = {"points", "labels", "queries", "expected"};
  ferrule_value module, classify, arrays[4], found;
  if (argc != 3) {
    fprintf(stderr, "usage: classify MODULE FOLDER\n");
    return 2;
  }
  check(ferrule_module_load(argv[1], NULL, &module), &module);
  check(ferrule_module_function(module.as.object, "classify", NULL, &classify), &classify);
  for (int i = 0; i < 4; ++i) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.npy", argv[2], names[i]);
    check(ferrule_array_load(path, 0, &arrays[i]), &arrays[i]);
  }

  const ferrule_value args[] = {arrays[0], arrays[1], arrays[2], {FERRULE_INT, 0, {3}}};
  check(ferrule_function_call(classify.as.object, args, 4, &found), &found);

  const DLTensor* labels = ferrule_array_tensor(found.as.object);
  double right = 0;
  for (int64_t i = 0; i < labels->shape[0]; ++i) {
    ferrule_value expected;
    check(ferrule_array_get(arrays[3].as.object, 1, &i, &expected), &expected);
    right += ((const int64_t*)labels->data)[i] == expected.as.integer;
  }
  printf("%.6f\n", right / (double)labels->shape[0]);

  ferrule_value_release(&found);
  for (int i = 0; i < 4; ++i) ferrule_value_release(&arrays[i]);
  ferrule_value_release(&classify);
  ferrule_value_release(&module);
  return 0;
}
