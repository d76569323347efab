/* With LATER_RUNTIME, a runtime that has one more function. Without, a module that needs it. */
#include <ferrule/ferrule.h>

#ifdef LATER_RUNTIME
const ferrule_module_info* ferrule_from_the_future(void) { return NULL; }
#else
const ferrule_module_info* ferrule_from_the_future(void);
const ferrule_module_info* ferrule_module_entry(void) {
  static const volatile char mark[] = "ferrule_abi_version=99";
  (void)mark[0];
  return ferrule_from_the_future();
}
#endif
