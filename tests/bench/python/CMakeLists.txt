cmake_minimum_required(VERSION 3.22)
project(python_bench LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

function(ask_python variable)
  execute_process(COMMAND "${Python_EXECUTABLE}" -m ${ARGN} OUTPUT_VARIABLE answer
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

find_package(ferrule REQUIRED)
ferrule_add_module(with_ferrule with_ferrule.cpp)

# Each peer is built by its own CMake support. NOMINSIZE is nanobind's setting for speed.
ask_python(nanobind_ROOT nanobind --cmake_dir)
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(with_nanobind NOMINSIZE with_nanobind.cpp)

ask_python(pybind11_ROOT pybind11 --cmakedir)
find_package(pybind11 CONFIG REQUIRED)
pybind11_add_module(with_pybind11 with_pybind11.cpp)

ask_python(tvm_ffi_ROOT tvm_ffi.config --cmakedir)
find_package(tvm_ffi CONFIG REQUIRED)
add_library(with_tvm_ffi SHARED with_tvm_ffi.cpp)
target_link_libraries(with_tvm_ffi PRIVATE tvm_ffi::header tvm_ffi::shared)
