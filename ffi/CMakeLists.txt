include("${PROJECT_SOURCE_DIR}/cmake/FindDLPackHeader.cmake")

# Only dlpack.h is staged, so that nothing else in its folder is on the include path.
configure_file("${FERRULE_DLPACK_HEADER}" include/dlpack/dlpack.h COPYONLY)

add_library(ferrule_headers INTERFACE)
add_library(ferrule::headers ALIAS ferrule_headers)
set_target_properties(ferrule_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(ferrule_headers INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>
  $<INSTALL_INTERFACE:include>)

install(TARGETS ferrule_headers EXPORT ferrule)
install(DIRECTORY ferrule "${CMAKE_CURRENT_BINARY_DIR}/include/dlpack" DESTINATION include)
if(FERRULE_DLPACK_LICENSE)
  install(FILES "${FERRULE_DLPACK_LICENSE}" DESTINATION include/dlpack RENAME LICENSE)
endif()

# A module's version script, for other build systems.
function(install_module_map)
  include("${PROJECT_SOURCE_DIR}/cmake/module-recipe.cmake")
  _ferrule_write_version_script(module.map)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/module.map" DESTINATION share/ferrule)
endfunction()
install_module_map()
