# Installs the Java runtime's sources, SWIG's output included, from which `ferrule pack` and Maven
# build the jars. It needs no JDK.
cmake_minimum_required(VERSION 3.22)
project(ferrule_java LANGUAGES CXX)

if(NOT TARGET ferrule::ferrule)
  find_package(ferrule REQUIRED)
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)
find_program(SWIG_EXECUTABLE swig REQUIRED)

set(main "${CMAKE_CURRENT_SOURCE_DIR}/runtime/src/main")
set(ffi "${CMAKE_CURRENT_SOURCE_DIR}/../../ffi")
set(swig "${CMAKE_CURRENT_BINARY_DIR}/swig")
set(share share/ferrule/java)

# SWIG also writes Abi.java, which only forwards to Native and is left out. The C++ comes from a run
# of its own, since its names must hold no real package: see binding.h.
set(run_swig "${SWIG_EXECUTABLE}" -c++ -java -noproxy -Wall -Werror "-I${ffi}" -outdir "${swig}")
set(swig_java "${swig}/Native.java" "${swig}/AbiConstants.java")
add_custom_command(
  OUTPUT ${swig_java} "${swig}/native.cpp"
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${swig}"
  COMMAND ${run_swig} -package unbound -o "${swig}/native.cpp" "${main}/native/ferrule.i"
  COMMAND ${run_swig} -package dev.ferrule.internal.jni -o "${swig}/unused.cpp"
          "${main}/native/ferrule.i"
  DEPENDS "${main}/native/ferrule.i" "${ffi}/ferrule/ferrule.h" "${ffi}/ferrule/stop.h"
  COMMENT "Generating the JNI layer"
  VERBATIM)
add_custom_target(ferrule_java ALL DEPENDS ${swig_java} "${swig}/native.cpp")

foreach(artifact ndarray runtime)
  set(templates "${CMAKE_CURRENT_SOURCE_DIR}/${artifact}/src/main/templates")
  set(expanded "${CMAKE_CURRENT_BINARY_DIR}/expanded/${artifact}")
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS "${templates}/*.jinja" tables/*.txt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs} expand.py)
  file(REMOVE_RECURSE "${expanded}")
  execute_process(
    COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/expand.py" "${templates}" "${expanded}"
    COMMAND_ERROR_IS_FATAL ANY)
  install(DIRECTORY ${artifact}/src/main/java/ "${expanded}/" DESTINATION ${share}/${artifact})
endforeach()

install(FILES ${swig_java} DESTINATION ${share}/runtime/dev/ferrule/internal/jni)
install(FILES "${swig}/native.cpp" DESTINATION ${share}/jni)
install(DIRECTORY "${main}/native/" DESTINATION ${share}/jni PATTERN *.i EXCLUDE)
