/* A module called NAME, whose answer() comes from vendor_answer() in some other file or library. */
#include <ferrule/ferrule.h>

#ifndef NAME
#define NAME "answer"
#endif

int vendor_answer(void);

static ferrule_status answer(void* context, const ferrule_value* args, size_t count,
                             ferrule_value* result) {
  (void)context;
  (void)args;
  (void)count;
  result->tag = FERRULE_INT;
  result->as.integer = vendor_answer();
  return FERRULE_OK;
}

static ferrule_status create(ferrule_value* result) {
  static const ferrule_implementation implementation = {sizeof implementation, answer, NULL, NULL};
  const ferrule_implementation* functions[] = {&implementation};
  return ferrule_module_create(
      "{\"format\": 1, \"name\": \"" NAME
      "\", \"functions\": [{\"name\": \"answer\", \"result\": \"int32\"}]}",
      functions, 1, result);
}

const ferrule_module_info* ferrule_module_entry(void) {
  static const ferrule_module_info info = {sizeof info, FERRULE_ABI_VERSION, create};
  return &info;
}
