/* A module of any signature, whose functions each give their first argument. */
#include <ferrule/ferrule.h>

enum { MOST_FUNCTIONS = 2000 };

/* run.py writes the file that defines these. */
extern const char signature[];
extern const size_t function_count;

static ferrule_status echo(void* context, const ferrule_value* args, size_t count,
                           ferrule_value* result) {
  (void)context;
  return count > 0 ? ferrule_value_retain(args, result) : FERRULE_OK;
}

static ferrule_status create(ferrule_value* result) {
  static const ferrule_implementation body = {sizeof body, echo, NULL, NULL};
  static const ferrule_implementation* functions[MOST_FUNCTIONS];
  for (size_t i = 0; i < MOST_FUNCTIONS; ++i) functions[i] = &body;
  return ferrule_module_create(signature, functions, function_count, result);
}

const ferrule_module_info* ferrule_module_entry(void) {
  static const ferrule_module_info info = {sizeof info, FERRULE_ABI_VERSION, create};
  return &info;
}
