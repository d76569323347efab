# Expands the Java templates, with nothing but CMake, so that neither Maven nor pip needs the
# other's tools:
#
#   cmake -DTEMPLATES=FOLDER -DOUTPUT=FOLDER -P expand.cmake
#
# A template is Java that a formatter can read, with three additions:
#
#   // #each TABLE [if COLUMN]    its first line: one file for each row of tables/TABLE.txt
#   $COLUMN$                      the row's cell
#   // #if [!]COLUMN, // #endif   lines for the rows whose cell is not "-"; these do not nest
#
# Each file takes the name of the type that it declares.
cmake_minimum_required(VERSION 3.22)

# Keeps or drops each conditional block of `text`, by the current row's cells.
function(resolve_conditions text result)
  while(text MATCHES " *// #if (!?)([A-Za-z]+)\n")
    set(opening "${CMAKE_MATCH_0}")
    set(negated "${CMAKE_MATCH_1}")
    set(column "${CMAKE_MATCH_2}")
    if(NOT DEFINED cell_${column})
      message(FATAL_ERROR "${template} tests ${column}, which is no column of its table")
    endif()
    string(FIND "${text}" "${opening}" start)
    string(SUBSTRING "${text}" 0 ${start} before)
    string(LENGTH "${before}${opening}" start)
    string(SUBSTRING "${text}" ${start} -1 text)
    if(NOT text MATCHES " *// #endif\n")
      message(FATAL_ERROR "${template} has an #if without an #endif")
    endif()
    set(closing "${CMAKE_MATCH_0}")
    string(FIND "${text}" "${closing}" end)
    string(SUBSTRING "${text}" 0 ${end} block)
    string(LENGTH "${block}${closing}" end)
    string(SUBSTRING "${text}" ${end} -1 after)
    if((negated AND NOT cell_${column} STREQUAL "-")
       OR (NOT negated AND cell_${column} STREQUAL "-"))
      set(block "")
    endif()
    set(text "${before}${block}${after}")
  endwhile()
  string(REGEX REPLACE "\n\n\n+" "\n\n" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Writes a file unless it is already so, which spares the Java compiler a rebuild.
function(write_if_changed path text)
  if(EXISTS "${path}")
    file(READ "${path}" old)
    if(old STREQUAL text)
      return()
    endif()
  endif()
  file(WRITE "${path}" "${text}")
endfunction()

# Writes the files of one template, whose path is relative to TEMPLATES.
function(expand template)
  file(READ "${TEMPLATES}/${template}" source)
  if(NOT source MATCHES "^// #each ([a-z]+)( if ([A-Za-z]+))?\n")
    message(FATAL_ERROR "${template} does not start with #each")
  endif()
  set(condition "${CMAKE_MATCH_3}")
  cmake_path(GET template FILENAME name)
  cmake_path(GET template PARENT_PATH package)
  string(REPLACE "${CMAKE_MATCH_0}" "// Expanded from the template ${name}.\n" source "${source}")
  file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/tables/${CMAKE_MATCH_1}.txt" rows)
  list(POP_FRONT rows header)
  string(REGEX MATCHALL "[^ ]+" columns "${header}")

  foreach(row IN LISTS rows)
    string(REGEX MATCHALL "[^ ]+" cells "${row}")
    set(text "${source}")
    foreach(column cell IN ZIP_LISTS columns cells)
      set(cell_${column} "${cell}")
      string(REPLACE "$${column}$" "${cell}" text "${text}")
    endforeach()
    if(NOT cell_${condition} STREQUAL "-")
      resolve_conditions("${text}" text)
      string(REGEX MATCH "\n[a-z -]*(class|interface) ([A-Za-z0-9]+)" declaration "${text}")
      write_if_changed("${OUTPUT}/${package}/${CMAKE_MATCH_2}.java" "${text}")
    endif()
  endforeach()
endfunction()

cmake_path(ABSOLUTE_PATH TEMPLATES NORMALIZE)
cmake_path(ABSOLUTE_PATH OUTPUT NORMALIZE)
file(GLOB_RECURSE templates RELATIVE "${TEMPLATES}" "${TEMPLATES}/*.java")
if(NOT templates)
  message(FATAL_ERROR "${TEMPLATES} holds no templates")
endif()
foreach(template IN LISTS templates)
  expand("${template}")
endforeach()
