// Loading and saving .npy files.
#include <algorithm>
#include <cstring>

#include "array/array.h"
#include "array/element.h"
#include "serial/npy_header.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

/// The bytes of data that the header promises, which the file must hold.
size_t data_size(const NpyHeader& header, uint64_t file_size) {
  if (std::count(header.shape.begin(), header.shape.end(), 0)) return 0;
  uint64_t size = header.item_size;
  for (const int64_t extent : header.shape) {
    if (__builtin_mul_overflow(size, extent, &size)) size = UINT64_MAX;
  }
  if (size > file_size - header.data_offset) {
    fail(FERRULE_KIND_RUNTIME, {"it is cut off: its shape needs ", size,
                                " bytes of data, but it has ", file_size - header.data_offset});
  }
  return size;
}

void read_data(const platform::InputFile& file, const NpyHeader& header, char* target,
               size_t size) {
  file.read(header.data_offset, target, size);
  if (!header.big_endian) return;
  for (char* unit = target; unit != target + size; unit += header.unit) {
    std::reverse(unit, unit + header.unit);
  }
}

/// NumPy pads each string with NULs to a fixed width, of bytes or of UTF-32.
std::string decode_string(std::string_view field, size_t unit) {
  std::string text(unit == 1 ? field : "");
  for (size_t at = 0; unit == 4 && at < field.size(); at += unit) {
    uint32_t code = 0;
    std::memcpy(&code, field.data() + at, unit);
    if (!append_code_point(text, code)) {
      fail(FERRULE_KIND_VALUE, {"a string has the invalid code point ", code});
    }
  }
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

Ref<Array> read_array(const platform::InputFile& file, const NpyHeader& header, size_t size) {
  const auto rank = static_cast<int32_t>(header.shape.size());
  Ref<Array> array = create_array(header.dtype, rank, header.shape.data(), false);
  if (!array->holds_strings()) {
    read_data(file, header, array->data(), size);
    return array;
  }
  std::string fields(size, '\0');
  read_data(file, header, fields.data(), size);
  for (int64_t i = 0; i < array->count; ++i) {
    const auto field = std::string_view(fields).substr(i * header.item_size, header.item_size);
    write_element(kStringDType, array->data() + i * item_size(kStringDType),
                  *make_string(decode_string(field, header.unit)));
  }
  return array;
}

Ref<Array> map_array(const platform::InputFile& file, NpyHeader& header) {
  if (header.dtype == kStringDType || (header.big_endian && header.unit > 1)) {
    fail(FERRULE_KIND_RUNTIME, {header.dtype == kStringDType ? "strings" : "big-endian byte order",
                                " cannot be mapped; load it without mapping"});
  }
  Context mapping;
  const DLTensor tensor{const_cast<char*>(file.map(mapping)),
                        {kDLCPU, 0},
                        static_cast<int32_t>(header.shape.size()),
                        header.dtype,
                        header.shape.data(),
                        nullptr,
                        header.data_offset};
  return wrap_array(tensor, FERRULE_ARRAY_READ_ONLY, std::move(mapping));
}

Value load(const std::string& path, bool mapped) {
  const platform::InputFile file(path);
  try {
    NpyHeader header = read_npy_header(file);
    const size_t size = data_size(header, file.size());
    // Fortran order is the transpose of a row-major array of the reversed shape.
    if (header.fortran_order) std::reverse(header.shape.begin(), header.shape.end());
    const Ref<Array> array = mapped ? map_array(file, header) : read_array(file, header, size);
    if (!header.fortran_order) return array;
    ferrule_value transposed{};
    return unwrap(ferrule_array_transpose(array.get(), 0, nullptr, &transposed), transposed);
  } catch (const Failure& failure) {
    fail_within({"cannot load '", path, "': "}, failure);
  }
}

/// `strings` is a private, contiguous array.
void save_strings(const Array& strings, const std::string& path) {
  std::vector<std::u32string> texts(strings.count);
  size_t width = 1;
  for (size_t i = 0; i < texts.size(); ++i) {
    const Value element = read_element(kStringDType, strings.data() + i * item_size(kStringDType));
    for (std::string_view rest = contents(*element); !rest.empty();) {
      texts[i] += static_cast<char32_t>(take_code_point(rest));
    }
    if (!texts[i].empty() && texts[i].back() == 0) {
      fail(FERRULE_KIND_VALUE, {"the .npy format cannot hold a string that ends in NUL"});
    }
    width = std::max(width, texts[i].size());
  }
  std::u32string fields;
  for (const std::u32string& text : texts) fields.append(text).append(width - text.size(), 0);
  platform::write_atomically(path, write_npy_header(strings.tensor, width),
                             {reinterpret_cast<const char*>(fields.data()), 4 * fields.size()});
}

void save(Array& array, const std::string& path) {
  require_addressable(array);
  const DLDataType dtype = array.tensor.dtype;
  if (array.holds_strings()) return save_strings(*copy_array(array, dtype), path);
  const std::string header = write_npy_header(array.tensor, 0);
  const Ref<Array> dense =
      array.contiguous() ? Ref<Array>::share(&array) : copy_array(array, dtype);
  platform::write_atomically(path, header, {dense->data(), dense->count * item_size(dtype)});
}

}  // namespace
}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_array_load(const char* path, uint32_t flags, ferrule_value* result) {
  return answer(result, [&] {
    require_flags(flags, FERRULE_LOAD_MAPPED);
    return load(required(path, "path"), flags & FERRULE_LOAD_MAPPED);
  });
}

ferrule_status ferrule_array_save(ferrule_object* array, const char* path, ferrule_value* result) {
  return answer(result, [&] {
    save(expect<Array>(array), required(path, "path"));
    return Value();
  });
}
