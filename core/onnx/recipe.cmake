# libferrule_onnx. cmake/ferrule-recipes.cmake explains the names, and tools/configure.py chooses the
# sources.
set(recipe_standard 20)
set(recipe_flags -O2 -ftree-vectorize -fno-math-errno -fno-trapping-math)
set(recipe_groups shared isa cold hot)

set(recipe_shared_sources entry.cpp)

# Each names its own instruction set before it includes anything, so they share no header.
set(recipe_isa_sources simd/isa/*.cpp)

# What runs only at load is optimised for size.
set(recipe_cold_sources
  base/error.cpp platform/*.cpp kernel/graph.cpp kernel/node.cpp kernel/packing.cpp
  kernel/registry.cpp engine/check.cpp engine/compile.cpp engine/merge.cpp engine/prepare.cpp
  engine/problems.cpp engine/widen.cpp loader/metadata.cpp loader/reader.cpp loader/rewrite.cpp
  loader/source.cpp loader/types.cpp ops/microsoft/*.cpp passes/*.cpp plugin/custom.cpp
  plugin/model.cpp plugin/module.cpp plugin/signature.cpp)
set(recipe_cold_flags -Os)
set(recipe_cold_header kernel/kernel.h)

set(recipe_hot_sources *.cpp)
set(recipe_hot_header kernel/kernel.h)

# An expression must round as it does on x86-64, whose baseline has no fused multiply-add.
set(recipe_cold_arm64_flags -ffp-contract=off)
set(recipe_hot_arm64_flags -ffp-contract=off)

set(recipe_exports ferrule_module_entry)
