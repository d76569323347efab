#include "value/json.h"

#include <charconv>

#include "value/error.h"

namespace ferrule::runtime {
namespace {

constexpr std::string_view kEscapes = "\"\\/bfnrt";
constexpr std::string_view kEscaped = "\"\\/\b\f\n\r\t";

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Value document() {
    take("\xEF\xBB\xBF");
    Value parsed = value(0);
    skip_space();
    if (at_ != text_.size()) refuse("the end");
    return parsed;
  }

 private:
  [[noreturn]] void refuse(const char* expected) const {
    fail(FERRULE_KIND_VALUE, {"invalid JSON: expected ", expected, " at byte ", at_});
  }

  void skip_space() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take(std::string_view token) {
    if (text_.substr(at_, token.size()) != token) return false;
    at_ += token.size();
    return true;
  }

  bool next_is(std::string_view token) {
    skip_space();
    return take(token);
  }

  Value value(int depth) {
    if (next_is("{")) return members(FERRULE_MAP, "}", depth + 1);
    if (take("[")) return members(FERRULE_LIST, "]", depth + 1);
    if (take("\"")) return string();
    if (take("null")) return {};
    if (take("true")) return Value::adopt(integer_value(1, FERRULE_BOOL));
    if (take("false")) return Value::adopt(integer_value(0, FERRULE_BOOL));
    return number();
  }

  Value members(int32_t tag, std::string_view close, int depth) {
    if (depth > FERRULE_MAX_NESTING) {
      fail(FERRULE_KIND_VALUE, {"JSON may be nested at most ", FERRULE_MAX_NESTING, " deep"});
    }
    std::vector<Value> items;
    while (!next_is(close)) {
      if (!items.empty() && !take(",")) refuse("a comma or a closing bracket");
      if (tag == FERRULE_MAP) {
        if (!next_is("\"")) refuse("a key");
        items.push_back(string());
        if (!next_is(":")) refuse("a colon");
      }
      items.push_back(value(depth));
    }
    return make_items(tag, items);
  }

  Value string() {
    std::string out;
    while (!take("\"")) {
      if (at_ == text_.size() || static_cast<uint8_t>(text_[at_]) < 0x20) refuse("a closing quote");
      if (take("\\u")) {
        unicode_escape(out);
      } else if (take("\\")) {
        const size_t which = at_ < text_.size() ? kEscapes.find(text_[at_++]) : kEscapes.npos;
        if (which == kEscapes.npos) refuse("an escape");
        out += kEscaped[which];
      } else {
        out += text_[at_++];
      }
    }
    return make_string(out);
  }

  void unicode_escape(std::string& out) {
    uint32_t code = hex();
    if (code >> 10 == 0xD800 >> 10 && take("\\u")) {
      const uint32_t low = hex();
      if (low >> 10 == 0xDC00 >> 10) code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
    }
    if (!append_code_point(out, code)) refuse("a whole surrogate pair");
  }

  uint32_t hex() {
    const std::string_view digits = text_.substr(at_, 4);
    uint32_t code = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr;
    if (end - digits.data() != 4) refuse("four hex digits");
    at_ += 4;
    return code;
  }

  void digits() {
    const size_t end = std::min(text_.find_first_not_of("0123456789", at_), text_.size());
    if (end == at_) refuse("a value");
    at_ = end;
  }

  Value number() {
    const size_t start = at_;
    take("-");
    if (!take("0")) digits();
    const size_t whole = at_;
    if (take(".")) digits();
    if (take("e") || take("E")) {
      if (!take("+")) take("-");
      digits();
    }
    const char* first = text_.data() + start;
    const char* last = text_.data() + at_;
    if (at_ == whole) {
      ferrule_value value{FERRULE_INT, 0, {}};
      if (std::from_chars(first, last, value.as.integer).ec == std::errc()) {
        return Value::adopt(value);
      }
      value.tag = FERRULE_UINT;
      if (std::from_chars(first, last, value.as.unsigned_integer).ec == std::errc()) {
        return Value::adopt(value);
      }
    }
    return Value::adopt(real_value(parse_real(text_.substr(start, at_ - start))));
  }

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

Value parse_json(std::string_view text) {
  if (text.size() > FERRULE_MAX_SIGNATURE_SIZE) {
    fail(FERRULE_KIND_VALUE, {"JSON may have at most ", FERRULE_MAX_SIGNATURE_SIZE, " bytes"});
  }
  return Parser(text).document();
}

std::string quote(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (const size_t which = kEscaped.find(c); which != kEscaped.npos && c != '/') {
      append(out, {"\\", kEscapes.substr(which, 1)});
    } else if (static_cast<uint8_t>(c) < 0x20) {
      append(out, {"\\u00", c >> 4, std::string_view("0123456789abcdef").substr(c & 15, 1)});
    } else {
      out += c;
    }
  }
  return out + '"';
}

}  // namespace ferrule::runtime
