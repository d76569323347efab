# Sources on a call's path are optimised for speed, and the rest for size.
set(hot_sources
  array/array.cpp array/copy.cpp array/view.cpp base/text.cpp call/check.cpp call/function.cpp
  call/plan.cpp instance/guard.cpp value/number.cpp value/object.cpp value/value.cpp)
# The static runtime has platform/static.cpp in their place.
set(loader_sources platform/dll.cpp platform/dlopen.cpp)
file(GLOB_RECURSE cold_sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM cold_sources ${hot_sources} ${loader_sources} platform/static.cpp terminate.cpp)
set(hot_flags -O2 -fno-tree-slp-vectorize)
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS
  "$<$<CONFIG:Release>:${hot_flags}>")
set_source_files_properties(${cold_sources} ${loader_sources} PROPERTIES COMPILE_OPTIONS
  $<$<CONFIG:Release>:-Os>)

add_library(ferrule_objects OBJECT ${hot_sources} ${cold_sources})

add_library(ferrule SHARED $<TARGET_OBJECTS:ferrule_objects> ${loader_sources} terminate.cpp)
target_link_libraries(ferrule PRIVATE ${CMAKE_DL_LIBS})
ferrule_seal_library(ferrule "${PROJECT_SOURCE_DIR}/ffi/runtime.map")
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Hosts' threads and modules' destructors may call into the runtime until the process ends.
  target_link_options(ferrule PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
endif()

add_library(ferrule_static STATIC $<TARGET_OBJECTS:ferrule_objects> platform/static.cpp)
set_target_properties(ferrule_static PROPERTIES EXPORT_NAME static)

foreach(target ferrule_objects ferrule ferrule_static)
  target_link_libraries(${target} PUBLIC ferrule::headers PRIVATE Threads::Threads)
  target_include_directories(${target} PRIVATE .)
  target_compile_features(${target} PRIVATE cxx_std_17)
  target_compile_definitions(${target} PRIVATE FERRULE_BUILDING_RUNTIME)
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endforeach()

add_library(ferrule::ferrule ALIAS ferrule)
add_library(ferrule::static ALIAS ferrule_static)
install(TARGETS ferrule ferrule_static EXPORT ferrule DESTINATION lib)

# Builds for other platforms start from these sources, and this list of their flags.
list(JOIN hot_flags [[", "]] hot_flags)
set(entries)
foreach(source ${hot_sources})
  list(APPEND entries "\"${source}\": [\"${hot_flags}\"]")
endforeach()
foreach(source ${cold_sources} ${loader_sources})
  list(APPEND entries "\"${source}\": [\"-Os\"]")
endforeach()
list(JOIN entries ",\n" entries)
file(CONFIGURE OUTPUT sources.json CONTENT "{\n${entries}\n}\n")
install(DIRECTORY ./ DESTINATION share/ferrule/runtime FILES_MATCHING PATTERN *.h PATTERN *.cpp)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/sources.json" "${PROJECT_SOURCE_DIR}/ffi/runtime.map"
  DESTINATION share/ferrule/runtime)
