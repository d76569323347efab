#include "serial/npy_header.h"

#include <charconv>

#include "value/error.h"

namespace ferrule::runtime {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMaxHeaderSize = 1 << 20;

struct Letter {
  char letter;
  uint8_t code;
  uint32_t sizes;  // Bit n is set if elements may have n bytes.
};

constexpr Letter kLetters[] = {
    {'b', kDLBool, 1 << 1},
    {'i', kDLInt, 1 << 1 | 1 << 2 | 1 << 4 | 1 << 8},
    {'u', kDLUInt, 1 << 1 | 1 << 2 | 1 << 4 | 1 << 8},
    {'f', kDLFloat, 1 << 2 | 1 << 4 | 1 << 8},
    {'c', kDLComplex, 1 << 8 | 1 << 16},
};

[[noreturn]] void refuse(Pieces reason) { fail(FERRULE_KIND_RUNTIME, reason); }

void read_descr(std::string_view descr, NpyHeader& header) {
  std::string_view rest = descr;
  if (rest.find_first_of("<>|=") == 0) {
    header.big_endian = rest[0] == '>';
    rest.remove_prefix(1);
  }
  const char letter = rest.empty() ? '\0' : rest[0];
  if (letter == 'O') refuse({"it holds pickled Python objects, which are never loaded"});
  uint32_t size = 0;
  const char* end = rest.data() + rest.size();
  const auto parsed = std::from_chars(rest.data() + (letter ? 1 : 0), end, size);
  if (parsed.ec == std::errc() && parsed.ptr == end) {
    if ((letter == 'U' || letter == 'S') && size > 0) {
      header.dtype = kStringDType;
      header.unit = letter == 'U' ? 4 : 1;
      header.item_size = header.unit * size;
      return;
    }
    for (const Letter& known : kLetters) {
      if (known.letter != letter || size > 16 || !(known.sizes >> size & 1)) continue;
      header.dtype = {known.code, static_cast<uint8_t>(8 * size), 1};
      header.item_size = size;
      header.unit = letter == 'c' ? size / 2 : size;
      return;
    }
  }
  refuse({"its dtype '", descr, "' has no DLPack equal"});
}

class DictReader {
 public:
  explicit DictReader(std::string_view text) : rest_(text) {}

  void read(NpyHeader& header) {
    require("{");
    bool has_order = false;
    bool has_shape = false;
    while (!take("}")) {
      const std::string_view key = quoted();
      require(":");
      if (key == "descr") {
        if (take("[")) refuse({"its dtype is structured; save each field as an array"});
        read_descr(quoted(), header);
      } else if (key == "fortran_order") {
        header.fortran_order = take("True");
        if (!header.fortran_order) require("False");
        has_order = true;
      } else if (key == "shape" && !has_shape) {
        read_shape(header.shape);
        has_shape = true;
      } else {
        damaged();
      }
      take(",");
    }
    if (!has_order || !has_shape || header.item_size == 0) damaged();
  }

 private:
  [[noreturn]] static void damaged() { refuse({"its header is damaged"}); }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool take(std::string_view token) {
    skip_space();
    if (rest_.substr(0, token.size()) != token) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void require(std::string_view token) {
    if (!take(token)) damaged();
  }

  std::string_view quoted() {
    const bool single = take("'");
    if (!single) require("\"");
    const size_t end = rest_.find(single ? '\'' : '"');
    if (end == std::string_view::npos) damaged();
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void read_shape(std::vector<int64_t>& shape) {
    require("(");
    while (!take(")")) {
      int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0) damaged();
      rest_.remove_prefix(end - rest_.data());
      shape.push_back(extent);
      take("L");  // Python 2 wrote its long integers so.
      take(",");
    }
  }

  std::string_view rest_;
};

std::string write_descr(DLDataType dtype, size_t characters) {
  if (dtype == kStringDType) return cat({"<U", characters});
  const size_t size = dtype.bits / 8;
  for (const Letter& known : kLetters) {
    if (known.code == dtype.code && dtype.lanes == 1 && dtype.bits % 8 == 0 &&
        known.sizes >> size & 1) {
      return cat({size == 1 ? "|" : "<", std::string_view(&known.letter, 1), size});
    }
  }
  fail(FERRULE_KIND_TYPE, {"the .npy format has no ", dtype_name(dtype), "; cast the array first"});
}

}  // namespace

NpyHeader read_npy_header(const platform::InputFile& file) {
  const std::string start = file.head(12);
  if (start.substr(0, 2) == "PK") refuse({"it is a zip archive, such as .npz, not a .npy file"});
  if (start.substr(0, kMagic.size()) != kMagic.substr(0, start.size())) {
    refuse({"it is not a .npy file"});
  }
  if (start.size() < 12) refuse({"it is cut off"});
  const auto byte = [&](size_t i) { return size_t{static_cast<uint8_t>(start[i])}; };
  if (byte(6) < 1 || byte(6) > 3) refuse({"its format version ", byte(6), " is not supported"});
  const size_t prefix = byte(6) == 1 ? 10 : 12;
  size_t size = 0;
  for (size_t i = prefix; i-- > 8;) size = size << 8 | byte(i);
  if (size > kMaxHeaderSize) refuse({"its header is larger than ", kMaxHeaderSize, " bytes"});
  if (prefix + size > file.size()) refuse({"it is cut off"});

  NpyHeader header;
  header.data_offset = prefix + size;
  const std::string text = file.head(prefix + size);
  DictReader(std::string_view(text).substr(prefix)).read(header);
  return header;
}

std::string write_npy_header(const DLTensor& tensor, size_t characters) {
  std::string shape = shape_text(tensor.ndim, tensor.shape);
  if (tensor.ndim == 1) shape.insert(shape.size() - 1, ",");
  std::string dict = cat({"{'descr': '", write_descr(tensor.dtype, characters),
                          "', 'fortran_order': False, 'shape': ", shape, ", }"});
  // The data starts at a multiple of 64 bytes, so that a mapped array is aligned.
  dict.append(63 - (10 + dict.size()) % 64, ' ') += '\n';
  const char fields[] = {1, 0, static_cast<char>(dict.size()), static_cast<char>(dict.size() >> 8)};
  return cat({kMagic, std::string_view(fields, sizeof fields), dict});
}

}  // namespace ferrule::runtime
