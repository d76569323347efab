# Every toolchain that ./dev uses, for those who prefer one conda environment. ./dev does not need it.
name: ferrule
channels:
  - conda-forge
dependencies:
  - python>=3.10
  - cxx-compiler
  - cmake
  - ninja
  - dlpack>=1.3
  - gtest
  - openjdk=17
  - maven
  - dotnet-sdk=10
  - dotnet-runtime=10
