# libferrule_jni. cmake/ferrule-recipes.cmake explains the names.
set(recipe_standard 17)
# SWIG's output reads a jlong as a pointer.
set(recipe_flags -O2 -fno-strict-aliasing)
set(recipe_groups all)
set(recipe_all_sources *.cpp)

set(recipe_exports JNI_OnLoad Java_unbound_*)
# Native threads may still hold its deleters, so it is never unloaded.
set(recipe_linux_link_flags -Wl,-z,nodelete -ldl)
