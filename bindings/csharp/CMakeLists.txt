# Installs the sources from which `ferrule pack` builds the C# runtime. It needs no dotnet.
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(ferrule_csharp LANGUAGES NONE)
endif()

# MSBuild compiles every .cs file below a project, but for those in folders that start with a dot. So
# the dot lets a C# project have a Python environment with Ferrule inside its own folder.
install(FILES Ferrule.props nuget.config DESTINATION share/ferrule/.csharp)
install(
  DIRECTORY Ferrule Wrapper
  DESTINATION share/ferrule/.csharp
  FILES_MATCHING
  PATTERN "*.cs"
  PATTERN "*.csproj"
  REGEX "/(bin|obj)$" EXCLUDE)
