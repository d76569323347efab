cmake_minimum_required(VERSION 3.22)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
if(NOT DEFINED ENV{MACOSX_DEPLOYMENT_TARGET})
  set(CMAKE_OSX_DEPLOYMENT_TARGET 13.0 CACHE STRING "The oldest macOS to run on")
endif()
project(ferrule VERSION ${version} LANGUAGES C CXX)
if(MSVC)
  message(FATAL_ERROR "Ferrule itself needs GCC's language extensions: set CC=clang and CXX=clang++")
endif()

option(FERRULE_ONNX "Build the ONNX plug-in" ON)
option(FERRULE_BINDINGS "Build the Python extension, and stage the Java and C# runtimes" OFF)
option(FERRULE_TESTS "Build the fixture modules and the C and C++ suites" OFF)
option(FERRULE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
# Windows comes without a C++ runtime.
set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)
add_compile_options(
  -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${FERRULE_WERROR}>:-Werror>
  "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")

find_package(Python COMPONENTS Interpreter)
find_package(Threads REQUIRED)
include(cmake/ferrule-functions.cmake)

add_subdirectory(ffi)
add_subdirectory(core/runtime)
if(FERRULE_ONNX)
  add_subdirectory(core/onnx)
endif()
if(FERRULE_BINDINGS)
  add_subdirectory(bindings/python)
  add_subdirectory(bindings/java)
  add_subdirectory(bindings/csharp)
endif()
if(FERRULE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(ferrule-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/ferrule.pc.in ferrule.pc @ONLY)
install(EXPORT ferrule NAMESPACE ferrule:: FILE ferrule-targets.cmake DESTINATION lib/cmake/ferrule)
install(
  FILES cmake/ferrule-config.cmake cmake/ferrule-functions.cmake cmake/ferrule-link.cmake
        cmake/ferrule-recipes.cmake cmake/module-recipe.cmake
        "${PROJECT_BINARY_DIR}/ferrule-config-version.cmake"
  DESTINATION lib/cmake/ferrule)
install(FILES "${PROJECT_BINARY_DIR}/ferrule.pc" DESTINATION lib/pkgconfig)
