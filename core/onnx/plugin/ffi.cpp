#include "plugin/ffi.h"

#include <algorithm>
#include <new>

#include "loader/wire.h"

namespace ferrule::onnx {
namespace {

const ferrule_value* values_of(std::span<const Owned> items) {
  static_assert(sizeof(Owned) == sizeof(ferrule_value) && std::is_standard_layout_v<Owned>);
  return reinterpret_cast<const ferrule_value*>(items.data());
}

}  // namespace

ferrule_status fail_with_current(ferrule_value* result) noexcept {
  try {
    throw;
  } catch (ForeignError& foreign) {
    *result = foreign.error.release();
    return FERRULE_FAILED;
  } catch (Error& error) {
    // A name in a model may hold a NUL, which would cut the message short.
    std::replace(error.message.begin(), error.message.end(), '\0', '?');
    return ferrule_fail(error.kind, error.what(), nullptr, result);
  } catch (const std::bad_alloc&) {
    return ferrule_fail(FERRULE_KIND_MEMORY, "out of memory", nullptr, result);
  } catch (const std::exception& error) {
    return ferrule_fail(FERRULE_KIND_RUNTIME, error.what(), nullptr, result);
  }
}

Owned retain(const ferrule_value& value) { return invoke(ferrule_value_retain, &value); }

Owned make_bool(bool truth) { return Owned({FERRULE_BOOL, 0, {.integer = truth ? 1 : 0}}); }

Owned make_int(int64_t number) { return Owned({FERRULE_INT, 0, {.integer = number}}); }

Owned make_float(double number) { return Owned({FERRULE_FLOAT, 0, {.real = number}}); }

Owned make_string(std::string_view text) {
  return invoke(ferrule_string_create, text.data(), text.size());
}

Owned make_bytes(std::string_view bytes) {
  return invoke(ferrule_bytes_create, bytes.data(), bytes.size());
}

Owned make_list(std::span<const Owned> items, int32_t tag, ferrule_type type) {
  return Owned(
      {tag, type, invoke(ferrule_list_create, values_of(items), items.size()).release().as});
}

Owned make_map(std::span<const Owned> items) {
  return invoke(ferrule_map_create, values_of(items), items.size());
}

[[gnu::cold]] Owned make_module(const std::string& signature,
                                std::span<const ferrule_implementation> functions) {
  std::vector<const ferrule_implementation*> pointers;
  for (const ferrule_implementation& function : functions) pointers.push_back(&function);
  return invoke(ferrule_module_create, signature.c_str(), pointers.data(), pointers.size());
}

[[gnu::cold]] Owned make_ballast(size_t bytes) {
  const Owned weight = make_int(static_cast<int64_t>(bytes));
  const Owned ballast = invoke(ferrule_function_lookup, "ferrule.ballast");
  return invoke(ferrule_function_call, ballast.object(), &*weight, 1);
}

std::string_view text_of(const ferrule_value& value) {
  size_t size = 0;
  const char* data = ferrule_value_data(&value, &size);
  return {data, size};
}

Arguments items_of(const ferrule_value& value) {
  size_t count = 0;
  const ferrule_value* items = ferrule_object_items(value.as.object, &count);
  return {items, count};
}

bool is_text(std::string_view bytes) { return is_utf8(bytes) && bytes.find('\0') == bytes.npos; }

std::string as_utf8(std::string_view bytes) {
  std::string out(bytes);
  if (!is_utf8(bytes)) {
    std::replace_if(out.begin(), out.end(), [](uint8_t byte) { return byte >= 0x80; }, '?');
  }
  return out;
}

[[gnu::cold]] std::string quote(std::string_view text) {
  constexpr char kDigits[] = "0123456789abcdef";
  std::string out = "\"";
  for (const char letter : as_utf8(text)) {
    const auto byte = static_cast<uint8_t>(letter);
    if (byte == 0) {
      out += '?';
    } else if (byte < 0x20 || letter == '"' || letter == '\\') {
      out += {'\\', 'u', '0', '0', kDigits[byte >> 4], kDigits[byte & 15]};
    } else {
      out += letter;
    }
  }
  return out + '"';
}

}  // namespace ferrule::onnx
