cmake_minimum_required(VERSION 3.22)
project(ferrule_python LANGUAGES CXX)

if(NOT TARGET ferrule::ferrule)
  find_package(ferrule REQUIRED)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

execute_process(
  COMMAND "${Python_EXECUTABLE}" -m pybind11 --cmakedir
  OUTPUT_VARIABLE pybind11_from_pip
  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(pybind11 3 CONFIG REQUIRED HINTS "${pybind11_from_pip}")

pybind11_add_module(ferrule_python NO_EXTRAS
  src/buffer.cpp src/call.cpp src/callback.cpp src/cfunction.cpp src/dlpack.cpp src/errors.cpp
  src/exchange.cpp src/function.cpp src/gil.cpp src/handle.cpp src/instance.cpp src/method.cpp
  src/module.cpp src/numpy.cpp src/subclass.cpp src/torch.cpp src/values.cpp)
target_compile_features(ferrule_python PRIVATE cxx_std_17)
target_link_libraries(ferrule_python PRIVATE ferrule::ferrule ${CMAKE_DL_LIBS})
set_target_properties(ferrule_python PROPERTIES OUTPUT_NAME _native VISIBILITY_INLINES_HIDDEN ON)

if(NOT MSVC)
  target_compile_options(ferrule_python PRIVATE -Wall -Wextra)
  # No call passes through pybind11's half, which is most of the code and of the compile time.
  set_source_files_properties(src/module.cpp PROPERTIES COMPILE_OPTIONS -Os)
endif()

if(UNIX AND NOT APPLE)
  target_compile_options(ferrule_python PRIVATE -fno-plt)
endif()
set_target_properties(ferrule_python PROPERTIES
  INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/lib")
set(recipe_exports PyInit__native)
_ferrule_link(ferrule_python INCOMPLETE)

install(TARGETS ferrule_python LIBRARY DESTINATION .)

# Packages ship the licence of what is compiled into the extension.
file(GLOB licence "${pybind11_DIR}/../../../../pybind11-*.dist-info/licenses/LICENSE")
install(FILES ${licence} DESTINATION share/ferrule/licenses RENAME pybind11.txt)

if(FERRULE_ONNX)
  install(CODE "execute_process(
    COMMAND [[${Python_EXECUTABLE}]] -B [[${CMAKE_CURRENT_SOURCE_DIR}/write_ops.py]]
            \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\"
    COMMAND_ERROR_IS_FATAL ANY)")
endif()
