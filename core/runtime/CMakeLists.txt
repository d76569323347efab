_ferrule_add_library(ferrule SHARED)
target_link_libraries(ferrule PUBLIC ferrule::headers PRIVATE ${CMAKE_DL_LIBS})

add_library(ferrule_static STATIC ${ferrule_static_objects})
target_link_libraries(ferrule_static PUBLIC ferrule::headers PRIVATE Threads::Threads)
set_target_properties(ferrule_static PROPERTIES EXPORT_NAME static)

add_library(ferrule::ferrule ALIAS ferrule)
add_library(ferrule::static ALIAS ferrule_static)
install(TARGETS ferrule ferrule_static EXPORT ferrule DESTINATION lib)

# Builds for other platforms start from these sources.
install(DIRECTORY ./ DESTINATION share/ferrule/runtime PATTERN CMakeLists.txt EXCLUDE)
