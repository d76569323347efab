# Builds libraries from their recipes, which ferrule-recipes.cmake describes.

# ferrule_add_module(<target> <source>...)
#
# Builds a Ferrule module, lib<target>.so, .dylib or .dll, from C or C++ sources.
function(ferrule_add_module target)
  include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/module-recipe.cmake")
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE ferrule::ferrule)
  _ferrule_compile(${target})
  _ferrule_name(${target})
  _ferrule_link(${target})
endfunction()

# _ferrule_add_library(<target> SHARED|MODULE [SOURCES <path>...] [INCLUDES <folder>...])
#
# Builds one of Ferrule's own libraries by this folder's recipe.cmake, from SOURCES or else from every
# source below it. It sets <target>_static_objects to those of the static form.
function(_ferrule_add_library target kind)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "SOURCES;INCLUDES")
  include("${CMAKE_CURRENT_SOURCE_DIR}/recipe.cmake")
  set(left ${given_SOURCES})
  if(NOT left)
    file(GLOB_RECURSE left CONFIGURE_DEPENDS *.cpp)
  endif()
  set(static_objects)
  add_library(${target} ${kind})
  foreach(group ${recipe_groups})
    set(objects ${target}_group_${group})
    _ferrule_take(sources left ${recipe_${group}_sources})
    add_library(${objects} OBJECT EXCLUDE_FROM_ALL ${sources})
    _ferrule_add_flags(${objects} ${recipe_flags})
    _ferrule_compile(${objects})
    _ferrule_add_flags(${objects} ${recipe_${group}_flags})
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
      _ferrule_add_flags(${objects} ${recipe_${group}_arm64_flags})
    endif()
    target_precompile_headers(${objects} PRIVATE ${recipe_${group}_header})
    target_include_directories(${objects} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}" ${given_INCLUDES})
    target_link_libraries(${objects} PRIVATE ferrule::headers Threads::Threads)
    set_target_properties(${objects} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
    if(NOT group MATCHES "^static$")
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
    endif()
    if(NOT group MATCHES "^shared$")
      list(APPEND static_objects $<TARGET_OBJECTS:${objects}>)
    endif()
  endforeach()
  set(${target}_static_objects ${static_objects} PARENT_SCOPE)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  _ferrule_name(${target})
  _ferrule_link(${target})
endfunction()

# Moves the paths that match some patterns out of the list <from>, into <taken>.
function(_ferrule_take taken from)
  set(all)
  foreach(pattern ${ARGN})
    string(REPLACE "." "\\." expression "${pattern}")
    string(REPLACE "*" "[^/]*" expression "/${expression}$")
    set(matches ${${from}})
    list(FILTER matches INCLUDE REGEX "${expression}")
    list(FILTER ${from} EXCLUDE REGEX "${expression}")
    if(NOT matches AND NOT pattern MATCHES "\\*")
      message(FATAL_ERROR "recipe.cmake names ${pattern}, which is not one of the sources")
    endif()
    list(APPEND all ${matches})
  endforeach()
  set(${taken} ${all} PARENT_SCOPE)
  set(${from} ${${from}} PARENT_SCOPE)
endfunction()

# Any other build type than Release keeps its own level of optimisation.
function(_ferrule_add_flags target)
  list(TRANSFORM ARGN REPLACE "^-O.+" "$<$<CONFIG:Release>:\\0>" OUTPUT_VARIABLE flags)
  target_compile_options(${target} PRIVATE ${flags})
endfunction()

# Gives a library the name that every toolchain does. It looks for others in its own folder.
function(_ferrule_name target)
  set_target_properties(${target} PROPERTIES
    PREFIX lib INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
  if(APPLE)
    set_target_properties(${target} PROPERTIES SUFFIX .dylib)
  endif()
endfunction()

# The rest read the recipe that their caller has included.

function(_ferrule_compile target)
  include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ferrule-recipes.cmake")
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(${target} PRIVATE cxx_std_${recipe_standard})
  endif()
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${common_flags}>")
  endif()
endfunction()

function(_ferrule_write_version_script path)
  list(JOIN recipe_exports "; " names)
  file(CONFIGURE OUTPUT "${path}" CONTENT "{ global: ${names}; local: *; };\n")
endfunction()

# _ferrule_link(<target> [INCOMPLETE]), if the program that loads it supplies some of its symbols.
function(_ferrule_link target)
  include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ferrule-recipes.cmake")
  set(exports "${CMAKE_CURRENT_BINARY_DIR}/${target}.exports")
  set(flags)
  if(MINGW)
    # A DLL exports only what its sources mark, which is what the recipe lists.
    set(flags -static ${common_win_link_flags} ${recipe_win_link_flags})
  elseif(APPLE)
    # The C++ runtime is part of the system.
    list(JOIN recipe_exports "\n_" names)
    file(CONFIGURE OUTPUT "${exports}" CONTENT "_${names}\n")
    set(flags "-Wl,-exported_symbols_list,${exports}"
      ${common_osx_link_flags} ${recipe_osx_link_flags})
  elseif(UNIX)
    _ferrule_write_version_script("${exports}")
    set(flags "-Wl,--version-script=${exports}" ${common_linux_link_flags} ${recipe_linux_link_flags})
    # The sanitizers intercept the shared C++ runtime, and are linked into the program.
    if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
      list(APPEND flags $<$<LINK_LANGUAGE:CXX>:-static-libstdc++>)
      if(NOT INCOMPLETE IN_LIST ARGN)
        list(APPEND flags ${common_complete_link_flags})
      endif()
    endif()
    set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ferrule-link.cmake")
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${exports}" "${script}")
    foreach(language C CXX)
      set_property(TARGET ${target} PROPERTY ${language}_LINKER_LAUNCHER
        "${CMAKE_COMMAND}" "-DOBJDUMP=${CMAKE_OBJDUMP}" -P "${script}" --
        ${CMAKE_${language}_LINKER_LAUNCHER})
    endforeach()
  endif()
  list(TRANSFORM flags REPLACE "^-Wl," "LINKER:")
  target_link_options(${target} PRIVATE ${flags})
endfunction()
