// Ferrule's C++ API: header-only, over the C interface. It needs C++17.
#pragma once

#include "cxx/builder.hpp"
#include "cxx/module.hpp"
#include "cxx/runtime.hpp"
