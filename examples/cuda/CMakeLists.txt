# cmake -B build -Dferrule_DIR="$(ferrule config --cmakedir)" && cmake --build build
# python main.py build/libsaxpy.so
cmake_minimum_required(VERSION 3.22)
project(saxpy CXX)

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "nvcc was not found, so there is nothing to build")
  return()
endif()

enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 17)
find_package(ferrule REQUIRED)
ferrule_add_module(saxpy saxpy.cu)
set_target_properties(saxpy PROPERTIES LINKER_LANGUAGE CXX)
