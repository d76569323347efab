# Each file in isa/ names its own instruction set, and is empty on other processors.
set(ferrule_onnx_isa_sources baseline.cpp avx2.cpp avx512.cpp)
list(TRANSFORM ferrule_onnx_isa_sources PREPEND "${ferrule_onnx_dir}/simd/isa/")
target_sources(ferrule_onnx_objects PRIVATE
  "${ferrule_onnx_dir}/simd/gemm.cpp" "${ferrule_onnx_dir}/simd/simd.cpp"
  ${ferrule_onnx_isa_sources})
set_source_files_properties(${ferrule_onnx_isa_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
