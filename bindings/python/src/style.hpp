// What differs between one package's calls and another's.
#pragma once

#include <cstdint>

namespace ferrule::python {

/// A module's wrapper has one. Its functions inherit it, and so do the functions, streams and
/// callbacks that pass through those.
using Style = std::uint8_t;

/// Arrays arrive as numpy.ndarray.
constexpr Style kNumpyArrays = 1;
/// A model's: its stoppable functions poll for signals, and need no watch for Ctrl-C.
constexpr Style kPollsSignals = 2;

}  // namespace ferrule::python
