# libferrule. cmake/ferrule-recipes.cmake explains the names.
set(recipe_standard 17)
set(recipe_flags -DFERRULE_BUILDING_RUNTIME)
set(recipe_groups shared static hot cold)

# The static runtime loads no libraries, and leaves its program's terminate handler alone.
set(recipe_shared_sources platform/dll.cpp platform/dlopen.cpp terminate.cpp)
set(recipe_shared_flags -Os)
set(recipe_static_sources platform/static.cpp)
set(recipe_static_flags -Os)

# Sources on a call's path are optimised for speed, and the rest for size.
set(recipe_hot_sources
  array/array.cpp array/copy.cpp array/view.cpp base/text.cpp call/arguments.cpp call/check.cpp
  call/function.cpp call/plan.cpp instance/frame.cpp instance/guard.cpp instance/instance.cpp
  value/number.cpp value/object.cpp value/value.cpp)
set(recipe_hot_flags -O2 -fno-tree-slp-vectorize)
set(recipe_cold_sources *.cpp)
set(recipe_cold_flags -Os)

set(recipe_exports ferrule_*)
# Hosts' threads and modules' destructors may call into the runtime until the process ends.
set(recipe_linux_link_flags -Wl,-z,nodelete -Wl,-Bsymbolic)
