# A plain C program with the runtime and a selected plug-in linked into it.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C CXX)

find_package(ferrule REQUIRED)
set(FERRULE_ONNX_STATIC ON)
add_subdirectory(${ferrule_DIR}/../../../share/ferrule/onnx onnx)

add_executable(consumer consumer.c)
target_compile_definitions(consumer PRIVATE STATIC_PLUGIN)
target_link_libraries(consumer PRIVATE ferrule::onnx_static)
