add_subdirectory(fixture)
