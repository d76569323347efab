// The least of modules that calls the C++ code of the fixture's dependency.
#include <ferrule/ferrule.h>

#include "../fixture/dependency.hpp"

const ferrule_module_info* ferrule_module_entry(void) { dependency::fail("entry"); }
