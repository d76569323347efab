/* A module of any SIGNATURE, whose COUNT functions each give their first argument. */
#include <ferrule/ferrule.h>

#include "signature.h"

static ferrule_status echo(void* context, const ferrule_value* args, size_t count,
                           ferrule_value* result) {
  (void)context;
  return count > 0 ? ferrule_value_retain(args, result) : FERRULE_OK;
}

static ferrule_status create(ferrule_value* result) {
  static const ferrule_implementation body = {sizeof body, echo, NULL, NULL};
  static const ferrule_implementation* functions[COUNT];
  for (size_t i = 0; i < COUNT; ++i) functions[i] = &body;
  return ferrule_module_create(SIGNATURE, functions, COUNT, result);
}

const ferrule_module_info* ferrule_module_entry(void) {
  static const ferrule_module_info info = {sizeof info, FERRULE_ABI_VERSION, create};
  return &info;
}
