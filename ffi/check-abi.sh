#!/usr/bin/env bash
# Compares what libferrule exports with baseline.abi. Any difference fails, an addition too, so that
# the baseline changes only on purpose: with --update, which accepts additions and nothing else.
set -euo pipefail
cd "$(dirname "$0")/.."
command -v abidw >/dev/null || { echo "abidw is missing: install libabigail (abigail-tools)." >&2; exit 1; }

cmake -S . -B build/abi -GNinja -DCMAKE_BUILD_TYPE=Debug -DFERRULE_ONNX=OFF \
  -DPython_EXECUTABLE="$(command -v python)" >/dev/null
cmake --build build/abi --target ferrule -- --quiet
abidw --exported-interfaces-only --no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed \
  --no-architecture --short-locs --type-id-style hash --suppressions ffi/opaque.abignore \
  build/abi/core/runtime/libferrule.so --out-file build/abi/current.abi

if [ "${1:-}" = --update ]; then
  [ ! -e ffi/baseline.abi ] ||
    abidiff --no-added-syms --suppressions ffi/growth.abignore ffi/baseline.abi build/abi/current.abi
  cp build/abi/current.abi ffi/baseline.abi
else
  abidiff ffi/baseline.abi build/abi/current.abi
fi
