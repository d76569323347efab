# libFuzzer targets for each parser, and for the check of a call. run.py configures this with Clang.
cmake_minimum_required(VERSION 3.22)
project(ferrule_fuzz LANGUAGES C CXX)

string(APPEND CMAKE_CXX_FLAGS
  " -O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
  " -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION")
set(FERRULE_ONNX_STATIC ON CACHE BOOL "")
add_subdirectory(../.. ferrule EXCLUDE_FROM_ALL)

foreach(source runtime/signature runtime/npy runtime/serial runtime/plan onnx/reader onnx/loader)
  cmake_path(GET source FILENAME target)
  add_executable(${target} ${source}.cpp)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_include_directories(${target} PRIVATE
    $<TARGET_PROPERTY:ferrule_onnx_group_hot,INCLUDE_DIRECTORIES>)
  target_link_libraries(${target} PRIVATE ferrule::onnx_static)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
endforeach()
