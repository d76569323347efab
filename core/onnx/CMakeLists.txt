# The ONNX plug-in. It builds within the project, or alone against an installed Ferrule.
cmake_minimum_required(VERSION 3.22)
project(ferrule_onnx LANGUAGES CXX)

set(FERRULE_ONNX_CONFIG "" CACHE FILEPATH "A Kconfig file that selects operators; by default, all")
option(FERRULE_ONNX_STATIC "Also build ferrule::onnx_static, for programs without dlopen" OFF)

if(NOT TARGET ferrule::ferrule)
  find_package(ferrule REQUIRED)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)

set(ferrule_onnx_dir ${CMAKE_CURRENT_SOURCE_DIR})
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(configure ${Python_EXECUTABLE} -B ${ferrule_onnx_dir}/tools/configure.py ${generated})

# The registrations decide what is compiled, so a change to any source configures again.
file(GLOB_RECURSE scanned CONFIGURE_DEPENDS *.cpp tools/*.py)
list(FILTER scanned EXCLUDE REGEX "/generated/|/CMakeFiles/")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  ${scanned} Kconfig schemas.txt schemas_microsoft.txt ${FERRULE_ONNX_CONFIG})
execute_process(COMMAND ${configure} "--config=${FERRULE_ONNX_CONFIG}" COMMAND_ERROR_IS_FATAL ANY)
file(STRINGS ${generated}/sources.txt sources ENCODING UTF-8)

if(FERRULE_ONNX_CONFIG)
  add_custom_target(menuconfig USES_TERMINAL VERBATIM
    COMMAND ${configure} "--config=${FERRULE_ONNX_CONFIG}" --menu)
endif()

_ferrule_add_library(ferrule_onnx MODULE SOURCES ${sources} INCLUDES ${generated})
target_link_libraries(ferrule_onnx PRIVATE ferrule::ferrule)
install(TARGETS ferrule_onnx LIBRARY DESTINATION lib)

if(FERRULE_ONNX_STATIC)
  add_library(ferrule_onnx_static STATIC ${ferrule_onnx_static_objects})
  target_link_libraries(ferrule_onnx_static PUBLIC ferrule::static Threads::Threads)
  target_link_options(ferrule_onnx_static INTERFACE
    LINKER:$<IF:$<PLATFORM_ID:Darwin>,-dead_strip,--gc-sections>)
  add_library(ferrule::onnx_static ALIAS ferrule_onnx_static)
endif()

# Selected and static builds start from these sources.
install(DIRECTORY ./ DESTINATION share/ferrule/onnx PATTERN __pycache__ EXCLUDE)
