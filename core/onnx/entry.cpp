// The shared plug-in's one export. A static build leaves it out, and so links beside other modules.
#include <ferrule/onnx.h>

const ferrule_module_info* ferrule_module_entry(void) { return ferrule_onnx_entry(); }
