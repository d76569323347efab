/*
 * Does the jobs that are serialised in jobs.npy, and leaves their results in results.npy. A job is
 * a list, and the result of one that fails is its error, as text.
 *
 *   ["call", module's path, options, function, arguments by name]
 *   ["save", path, array]
 *   ["load", path, flags]
 */
#include <ferrule/ferrule.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ferrule_value slot;

static ferrule_value must(ferrule_status status) {
  if (status == FERRULE_OK) return slot;
  printf("%s\n", ferrule_error_message(slot.as.object));
  exit(1);
}

static const char* text(const ferrule_value* value) {
  size_t size = 0;
  return ferrule_value_data(value, &size);
}

static ferrule_value builtin(const char* name, ferrule_value argument) {
  const ferrule_value function = must(ferrule_function_lookup(name, &slot));
  return must(ferrule_function_call(function.as.object, &argument, 1, &slot));
}

static ferrule_status call(const ferrule_value* job) {
  if (ferrule_module_load(text(&job[1]), job[2].as.object, &slot)) return FERRULE_FAILED;
  ferrule_value module = slot;
  ferrule_value function =
      must(ferrule_module_function(module.as.object, text(&job[3]), NULL, &slot));

  size_t count = 0;
  const ferrule_value* pairs = ferrule_object_items(job[4].as.object, &count);
  count /= 2;
  static ferrule_value names[FERRULE_MAX_ARGUMENTS], args[FERRULE_MAX_ARGUMENTS];
  for (size_t i = 0; i < count; ++i) {
    names[i] = pairs[2 * i];
    args[i] = pairs[2 * i + 1];
  }
  const ferrule_status status =
      ferrule_function_call_named(function.as.object, args, count, names, count, &slot);
  ferrule_value_release(&function);
  ferrule_value_release(&module);
  return status;
}

static ferrule_status perform(const ferrule_value* job) {
  printf("%s %s\n", text(&job[0]), text(&job[1]));
  fflush(stdout);
  if (strcmp(text(&job[0]), "call") == 0) return call(job);
  if (strcmp(text(&job[0]), "save") == 0) {
    return ferrule_array_save(job[2].as.object, text(&job[1]), &slot);
  }
  return ferrule_array_load(text(&job[1]), (uint32_t)job[2].as.integer, &slot);
}

static ferrule_value describe(ferrule_object* error) {
  char line[4096];
  snprintf(line, sizeof line, "%s: %s", ferrule_error_kind(error), ferrule_error_message(error));
  return must(ferrule_string_create(line, strlen(line), &slot));
}

int main(void) {
  const ferrule_value stored = must(ferrule_array_load("jobs.npy", 0, &slot));
  size_t count = 0;
  const ferrule_value* jobs =
      ferrule_object_items(builtin("ferrule.deserialize", stored).as.object, &count);
  ferrule_value* results = calloc(count + 1, sizeof *results);
  if (!results) return 1;
  for (size_t i = 0; i < count; ++i) {
    const ferrule_status status = perform(ferrule_object_items(jobs[i].as.object, NULL));
    results[i] = status == FERRULE_OK ? slot : describe(slot.as.object);
  }
  const ferrule_value list = must(ferrule_list_create(results, count, &slot));
  free(results);
  must(ferrule_array_save(builtin("ferrule.serialize", list).as.object, "results.npy", &slot));
  return 0;
}
