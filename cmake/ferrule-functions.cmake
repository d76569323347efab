# ferrule_seal_library(<target> <version script>)
#
# Makes a shared library export only what the script lists, and depend on no compiler's C++ runtime,
# so that it loads beside libraries from any other. It is named lib<target>.so, .dylib or .dll.
function(ferrule_seal_library target script)
  set_target_properties(${target} PROPERTIES PREFIX lib
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(WIN32)
    # A DLL exports only what its sources mark, which is what the script lists.
    if(MINGW)
      target_link_options(${target} PRIVATE -static LINKER:--gc-sections)
    endif()
  elseif(APPLE)
    # The C++ runtime is part of the system.
    file(READ "${script}" text)
    string(REGEX MATCH "global:(.*)local:" text "${text}")
    string(REGEX MATCHALL "[A-Za-z0-9_*]+" names "${CMAKE_MATCH_1}")
    list(JOIN names "\n_" names)
    set(listing "${CMAKE_CURRENT_BINARY_DIR}/${target}.exports")
    file(CONFIGURE OUTPUT "${listing}" CONTENT "_${names}\n")
    set_target_properties(${target} PROPERTIES SUFFIX .dylib)
    target_link_options(${target} PRIVATE
      "LINKER:-exported_symbols_list,${listing}" LINKER:-dead_strip)
  else()
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${script}")
    target_link_options(${target} PRIVATE "LINKER:--version-script=${script}" LINKER:--gc-sections)
    # The sanitizers intercept the shared C++ runtime, and are linked into the program.
    if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
      target_link_options(${target} PRIVATE
        LINKER:--no-undefined $<$<LINK_LANGUAGE:CXX>:-static-libstdc++>)
    endif()
  endif()
endfunction()

# ferrule_add_module(<target> <source>...)
#
# Builds a Ferrule module, lib<target>.so, .dylib or .dll, from C or C++ sources.
function(ferrule_add_module target)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE ferrule::ferrule)
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(${target} PRIVATE cxx_std_17)
  endif()
  get_property(script GLOBAL PROPERTY FERRULE_MODULE_MAP)
  ferrule_seal_library(${target} "${script}")
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
endfunction()
