// The header of a .npy file: a Python dict that gives the dtype, the order and the shape.
#pragma once

#include <string>
#include <vector>

#include "base/dtype.h"
#include "platform/platform.h"

namespace ferrule::runtime {

struct NpyHeader {
  DLDataType dtype{};
  /// The bytes of one element in the file.
  size_t item_size = 0;
  /// The bytes that a change of byte order reverses: a number, a complex part or a character.
  size_t unit = 0;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<int64_t> shape;
  uint64_t data_offset = 0;
};

NpyHeader read_npy_header(const platform::InputFile& file);

/// The header for little-endian, row-major data. Strings have `characters` each.
std::string write_npy_header(const DLTensor& tensor, size_t characters);

}  // namespace ferrule::runtime
