// Python's buffer protocol, in both directions.
#pragma once

#include "tensor.hpp"

namespace ferrule::python {

/// The kinds of device whose memory the CPU can read: its own, and pinned memory.
inline constexpr std::array<std::int32_t, 3> kHostDevices{kDLCPU, kDLCUDAHost, kDLROCMHost};

/// Gives an owned array over a buffer producer's memory.
ferrule_value import_buffer(PyObject* object);

/// Creates array_type: a handle that exports its array as a buffer.
void create_array_type();

}  // namespace ferrule::python
