/* A module with the signature in signature.inc, whose functions do as behaviours.inc says. */
#include <ferrule/ferrule.h>

/** A function makes an instance of `key`, else gives `number`, else gives its first argument. */
typedef struct {
  const char* key;
  int64_t number;
} behaviour;

static const char signature[] = {
#if __has_include("signature.inc")
#include "signature.inc"
    ,
#endif
    0};

static behaviour behaviours[] = {
#if __has_include("behaviours.inc")
#include "behaviours.inc"
    ,
#endif
    {NULL, 0}};

enum { kCount = sizeof behaviours / sizeof *behaviours - 1 };

static const ferrule_object* module;

static ferrule_status call(void* context, const ferrule_value* args, size_t count,
                           ferrule_value* result) {
  const behaviour* own = context;
  if (own->key) {
    return ferrule_instance_create(ferrule_module_type(module, own->key), context, NULL, result);
  }
  if (own->number == 0) return count > 0 ? ferrule_value_retain(args, result) : FERRULE_OK;
  /* Each integer argument becomes one more digit, so that their order shows. */
  result->tag = FERRULE_INT;
  result->as.integer = own->number;
  for (size_t i = 0; i < count; ++i) {
    if (args[i].tag != FERRULE_INT) continue;
    result->as.integer = (result->as.integer * 10) + args[i].as.integer;
  }
  return FERRULE_OK;
}

static ferrule_status create(ferrule_value* result) {
  static ferrule_implementation implementations[kCount + 1];
  const ferrule_implementation* functions[kCount + 1];
  for (int i = 0; i <= kCount; ++i) {
    const ferrule_implementation implementation = {sizeof implementation, call, &behaviours[i],
                                                   NULL};
    implementations[i] = implementation;
    functions[i] = &implementations[i];
  }
  const ferrule_status status = ferrule_module_create(signature, functions, kCount, result);
  if (status == FERRULE_OK) module = result->as.object;
  return status;
}

const ferrule_module_info* ferrule_module_entry(void) {
  static const ferrule_module_info info = {sizeof info, FERRULE_ABI_VERSION, create};
  return &info;
}
