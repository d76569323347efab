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

include(src/recipe.cmake)
file(GLOB left CONFIGURE_DEPENDS src/*.cpp)
pybind11_add_module(ferrule_python NO_EXTRAS ${left})
target_compile_features(ferrule_python PRIVATE cxx_std_${recipe_standard})
target_compile_options(ferrule_python PRIVATE -Wall -Wextra ${recipe_flags})
_ferrule_take(cold left ${recipe_cold_sources})
set_source_files_properties(${cold} PROPERTIES COMPILE_OPTIONS "${recipe_cold_flags}")
target_link_libraries(ferrule_python PRIVATE ferrule::ferrule ${CMAKE_DL_LIBS})
set_target_properties(ferrule_python PROPERTIES OUTPUT_NAME _native VISIBILITY_INLINES_HIDDEN ON
  INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/lib")
_ferrule_link(ferrule_python)

# Builds for other versions of Python, and other platforms, start from these sources.
install(DIRECTORY src/ DESTINATION share/ferrule/python)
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
