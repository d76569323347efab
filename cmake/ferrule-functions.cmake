# ferrule_seal_library(<target> <version script>)
#
# Makes a shared library export only what the script lists, and carry its own C++ runtime, so that it
# loads beside libraries from any compiler.
function(ferrule_seal_library target script)
  set_target_properties(${target} PROPERTIES
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${script}")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}" LINKER:--gc-sections)
  # The sanitizers intercept the shared C++ runtime, and are linked into the program.
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    target_link_options(${target} PRIVATE
      LINKER:--no-undefined $<$<LINK_LANGUAGE:CXX>:-static-libstdc++ -static-libgcc>)
  endif()
endfunction()

# ferrule_add_module(<target> <source>...)
#
# Builds a Ferrule module, lib<target>.so, from C or C++ sources.
function(ferrule_add_module target)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE ferrule::ferrule)
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(${target} PRIVATE cxx_std_17)
  endif()
  get_property(script GLOBAL PROPERTY FERRULE_MODULE_MAP)
  ferrule_seal_library(${target} "${script}")
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN")
endfunction()
