add_subdirectory(fixture)

add_executable(c_suite c/suite.c c/scalars.c c/arrays.c c/types.c c/callbacks.c c/loading.c c/misuse.c
  c/objects.c c/values.c c/long_calls.c)
set_target_properties(c_suite PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(c_suite PRIVATE -pedantic-errors)
target_compile_definitions(c_suite PRIVATE _POSIX_C_SOURCE=200809L)

find_package(GTest REQUIRED)
add_executable(cpp_suite
  cpp/scalars.cpp cpp/arrays.cpp cpp/views.cpp cpp/types.cpp cpp/callbacks.cpp cpp/loading.cpp
  cpp/serial.cpp cpp/guards.cpp cpp/inheritance.cpp cpp/ownership.cpp cpp/protocols.cpp
  cpp/values.cpp cpp/long_calls.cpp cpp/plan.cpp fuzz/runtime/plan.cpp)
target_compile_features(cpp_suite PRIVATE cxx_std_17)
target_compile_options(cpp_suite PRIVATE -O0)
target_link_libraries(cpp_suite PRIVATE GTest::gtest_main)

foreach(suite c_suite cpp_suite)
  target_link_libraries(${suite} PRIVATE ferrule::ferrule Threads::Threads)
  add_dependencies(${suite} fixtures)
  add_test(NAME ${suite} COMMAND ${suite})
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT
    "FERRULE_FIXTURES=${FERRULE_FIXTURES};ASAN_OPTIONS=allocator_may_return_null=1;TSAN_OPTIONS=allocator_may_return_null=1")
endforeach()
