# Builds the JNI library from its installed sources, which lie beside SWIG's output.
cmake_minimum_required(VERSION 3.22)
project(ferrule_jni LANGUAGES CXX)

find_package(ferrule REQUIRED)
find_package(Threads REQUIRED)
# FindJNI would also ask for AWT, which a headless JDK lacks.
find_path(JNI_H jni.h HINTS "${JAVA_HOME}/include" REQUIRED)
find_path(JNI_MD_H jni_md.h HINTS "${JNI_H}" PATH_SUFFIXES linux darwin win32 REQUIRED)

_ferrule_add_library(ferrule_jni SHARED INCLUDES "${JNI_H}" "${JNI_MD_H}")
target_link_libraries(ferrule_jni PRIVATE ferrule::ferrule)
set_target_properties(ferrule_jni PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
