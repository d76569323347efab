# find_package(ferrule) gives the targets ferrule::ferrule, ferrule::static and ferrule::headers, and
# the function ferrule_add_module.

include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/ferrule-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ferrule-functions.cmake")
set_property(GLOBAL PROPERTY FERRULE_MODULE_MAP
  "${CMAKE_CURRENT_LIST_DIR}/../../../share/ferrule/module.map")
