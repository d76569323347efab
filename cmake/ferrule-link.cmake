# cmake -DOBJDUMP=<program> -P ferrule-link.cmake -- <link command>
#
# Links a Linux library, and chooses its C++ runtime by the rule of the ferrule command's
# cxx_runtime.py. Only the linked file tells what it depends on, so this runs in the linker's place.
cmake_minimum_required(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/ferrule-recipes.cmake")

set(CMAKE_GET_RUNTIME_DEPENDENCIES_PLATFORM linux+elf)
set(CMAKE_GET_RUNTIME_DEPENDENCIES_TOOL objdump)
set(CMAKE_GET_RUNTIME_DEPENDENCIES_COMMAND "${OBJDUMP}")
set(ENV{LC_ALL} C)

# Runs `command`, without some of its words.
function(link)
  list(REMOVE_ITEM command ${common_harmful_link_flags} ${ARGN})
  execute_process(COMMAND ${command} RESULT_VARIABLE failed ERROR_VARIABLE errors ECHO_ERROR_VARIABLE)
  if(failed AND errors MATCHES "undefined [^\n]*std::")
    message(FATAL_ERROR "Linking failed. If a shared library has the missing function, it may use "
      "another C++ library than the module does, and both must use the same one.")
  elseif(failed)
    message(FATAL_ERROR "Linking failed")
  endif()
endfunction()

function(dump variable)
  execute_process(COMMAND "${OBJDUMP}" ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# Gives a library's shared C++ library, or "private" if it has one inside, or "" if it needs none.
function(runtime_of variable library)
  dump(headers -p -h "${library}")
  if(headers MATCHES "NEEDED +(lib(std)?c\\+\\+\\.so[.0-9]*)")
    set(${variable} "${CMAKE_MATCH_1}" PARENT_SCOPE)
  elseif(headers MATCHES "\\.gcc_except_table")
    set(${variable} private PARENT_SCOPE)
  else()
    set(${variable} "" PARENT_SCOPE)
  endif()
endfunction()

# Refuses the output if it calls C++ code in a library that has another runtime.
function(require_no_calls library runtime)
  dump(ours -T "${output}")
  dump(theirs -T "${library}")
  string(REGEX REPLACE "[^\n]*\\*UND\\*[^\n]*" "" defined "${theirs}")
  if(runtime STREQUAL private)
    # One that exports its runtime, over the system's unwinder, has lent it to the output.
    if(defined MATCHES " __cxa_throw\n" AND theirs MATCHES "UND[^\n]* _Unwind_RaiseException\n")
      return()
    endif()
    set(remedy "has a private C++ runtime: link it without -static-libstdc++ and -static-libgcc")
  else()
    set(remedy "uses ${runtime}: build the module with that C++ library too")
  endif()
  string(REGEX MATCHALL "\\*UND\\*[^\n]* _Z[^\n]*" imports "${ours}")
  list(TRANSFORM imports REPLACE ".* " "")
  foreach(name ${imports})
    string(FIND "${defined}" " ${name}\n" place)
    if(place GREATER -1)
      file(REMOVE "${output}")
      message(FATAL_ERROR "An exception could not pass between ${output} and ${library}, whose C++ "
        "code it calls. That library ${remedy}, or link it statically.")
    endif()
  endforeach()
endfunction()

math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE 5 ${last})
  if(word STREQUAL "-o")
    cmake_path(ABSOLUTE_PATH CMAKE_ARGV${index} OUTPUT_VARIABLE output)
  endif()
  set(word "${CMAKE_ARGV${index}}")
  list(APPEND command "${word}")
endforeach()

link()
runtime_of(own "${output}")
if(NOT own)
  return()
endif()

set(system "c|m|mvec|dl|pthread|rt|gcc_s|stdc\\+\\+|c\\+\\+|c\\+\\+abi|[atl]san|ubsan|ferrule")
file(GET_RUNTIME_DEPENDENCIES MODULES "${output}" PRE_EXCLUDE_REGEXES "^(lib(${system})\\.so|ld-linux)"
  RESOLVED_DEPENDENCIES_VAR libraries UNRESOLVED_DEPENDENCIES_VAR unknown
  CONFLICTING_DEPENDENCIES_PREFIX twice)
foreach(name ${twice_FILENAMES})
  list(APPEND libraries ${twice_${name}})
endforeach()
set(runtimes)
foreach(library ${libraries})
  runtime_of(runtime "${library}")
  list(APPEND runtimes "${runtime}")
endforeach()

# A dependency that was not found may well be C++.
if(own STREQUAL private AND (unknown OR runtimes MATCHES "\\.so"))
  link(-static-libstdc++)
  runtime_of(own "${output}")
  if(NOT unknown AND NOT own IN_LIST runtimes)
    link()
    set(own private)
  endif()
endif()
foreach(library ${libraries})
  runtime_of(runtime "${library}")
  if(runtime STREQUAL private OR (runtime AND NOT runtime STREQUAL own))
    require_no_calls("${library}" "${runtime}")
  endif()
endforeach()
