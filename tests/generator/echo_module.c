/* A module with the signature in signature.inc. Its COUNT functions give their first argument. */
#include <ferrule/ferrule.h>

#ifndef COUNT
#define COUNT 0
#endif

static const char signature[] = {
#if __has_include("signature.inc")
#include "signature.inc"
    ,
#endif
    0};

static ferrule_status echo(void* context, const ferrule_value* args, size_t count,
                           ferrule_value* result) {
  (void)context;
  return count > 0 ? ferrule_value_retain(args, result) : FERRULE_OK;
}

static ferrule_status create(ferrule_value* result) {
  static const ferrule_implementation implementation = {sizeof implementation, echo, NULL, NULL};
  const ferrule_implementation* functions[COUNT + 1];
  for (int i = 0; i <= COUNT; ++i) functions[i] = &implementation;
  return ferrule_module_create(signature, functions, COUNT, result);
}

const ferrule_module_info* ferrule_module_entry(void) {
  static const ferrule_module_info info = {sizeof info, FERRULE_ABI_VERSION, create};
  return &info;
}
