# find_package(ferrule) gives the targets ferrule::ferrule, ferrule::static and ferrule::headers, and
# the function ferrule_add_module.

include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/ferrule-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ferrule-functions.cmake")
