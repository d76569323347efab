// The shared plug-in's one export. A static build leaves it out, and so links beside other modules.
#include <ferrule/onnx.h>

#include <cstdlib>
#include <exception>

const ferrule_module_info* ferrule_module_entry(void) { return ferrule_onnx_entry(); }

#ifdef __GLIBCXX__
// No exception leaves the plug-in. libstdc++'s own handler would bring in a 35 KB demangler.
void __gnu_cxx::__verbose_terminate_handler() { std::abort(); }
#endif
