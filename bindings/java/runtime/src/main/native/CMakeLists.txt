# Builds the JNI library from its installed sources, which lie beside SWIG's output.
cmake_minimum_required(VERSION 3.22)
project(ferrule_jni LANGUAGES CXX)

find_package(ferrule REQUIRED)
find_package(Threads REQUIRED)
# FindJNI would also ask for AWT, which a headless JDK lacks.
find_path(JNI_H jni.h HINTS "${JAVA_HOME}/include" REQUIRED)
find_path(JNI_MD_H jni_md.h HINTS "${JNI_H}" PATH_SUFFIXES linux darwin win32 REQUIRED)

add_library(ferrule_jni SHARED jni.cpp native.cpp)
target_compile_features(ferrule_jni PRIVATE cxx_std_17)
target_include_directories(ferrule_jni SYSTEM PRIVATE "${JNI_H}" "${JNI_MD_H}")
target_link_libraries(ferrule_jni PRIVATE ferrule::ferrule Threads::Threads)
ferrule_seal_library(ferrule_jni "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Native threads may still hold its deleters, so it is never unloaded.
  target_link_options(ferrule_jni PRIVATE LINKER:-z,nodelete $<$<CONFIG:Release>:-s>)
endif()
set_target_properties(ferrule_jni PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
