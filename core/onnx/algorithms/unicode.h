// UTF-8 and letter case, whatever the process's locale.
#pragma once

#include <string>
#include <string_view>

namespace ferrule::onnx {

/** Removes the first code point from a text that is not empty. Invalid UTF-8 is an error. */
char32_t take_code_point(std::string_view& text);

void append_code_point(std::string& text, char32_t code);

/** Unicode's mappings of one code point to one. */
char32_t lower_case(char32_t code);
char32_t upper_case(char32_t code);

}  // namespace ferrule::onnx
