# The extension. cmake/ferrule-recipes.cmake explains the names.
set(recipe_standard 17)
set(recipe_flags -fno-plt)
set(recipe_groups cold hot)

# No quick call passes through these. pybind11's half is most of the code and of the compile time.
set(recipe_cold_sources module.cpp signals.cpp)
set(recipe_cold_flags -Os)
set(recipe_hot_sources *.cpp)
set(recipe_hot_flags -O3)
set(recipe_hot_header object.hpp)

set(recipe_exports PyInit__native)
set(recipe_incomplete ON)
set(recipe_linux_link_flags -Wl,-rpath,$ORIGIN/lib)
set(recipe_osx_link_flags -Wl,-undefined,dynamic_lookup -Wl,-rpath,@loader_path/lib)
set(recipe_win_link_flags -lws2_32)
