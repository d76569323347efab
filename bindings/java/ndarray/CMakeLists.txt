# Installs the sources of ferrule-ndarray as plain Java, for `ferrule pack`. It needs no JDK.
cmake_minimum_required(VERSION 3.22)
project(ferrule_ndarray LANGUAGES NONE)

# Expands the Java templates in a folder now, and again whenever one of them changes.
function(ferrule_expand_java templates output)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS "${templates}/*.java" "${here}/tables/*.txt")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs} "${here}/expand.cmake")
  file(REMOVE_RECURSE "${output}")
  execute_process(
    COMMAND "${CMAKE_COMMAND}" "-DTEMPLATES=${templates}" "-DOUTPUT=${output}"
            -P "${here}/expand.cmake"
    COMMAND_ERROR_IS_FATAL ANY)
endfunction()

ferrule_expand_java("${CMAKE_CURRENT_SOURCE_DIR}/src/main/templates"
                    "${CMAKE_CURRENT_BINARY_DIR}/expanded")
install(DIRECTORY src/main/java/ "${CMAKE_CURRENT_BINARY_DIR}/expanded/"
        DESTINATION share/ferrule/java/ndarray)
