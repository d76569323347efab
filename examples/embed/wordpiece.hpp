// The tokenizer of uncased BERT models, which gives the ids that Hugging Face's does.
#pragma once

#include <utf8proc.h>

#include <cstdint>
#include <istream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

class WordPiece {
 public:
  using Ids = std::vector<std::int64_t>;

  // The vocabulary has a token on each line, whose number is its id.
  explicit WordPiece(std::istream& vocabulary) {
    std::int64_t id = 0;
    for (std::string token; std::getline(vocabulary, token);) ids_[token] = id++;
    for (const std::string_view token : kSpecial) {
      if (!ids_.count(std::string(token)))
        throw std::runtime_error("the vocabulary lacks " + std::string(token));
    }
  }

  // The ids of UTF-8 text, between [CLS] and [SEP]. There are at most `limit`, which is 2 or more,
  // and the text beyond them is not read.
  Ids encode(std::string_view text, std::size_t limit) const {
    Ids out{ids_.at("[CLS]")};
    Word word;
    while (!text.empty() && out.size() < limit) {
      if (const std::string_view token = special_prefix(text); !token.empty()) {
        finish(word, out);
        out.push_back(ids_.at(std::string(token)));
        text.remove_prefix(token.size());
      } else {
        add(take(text), word, out);
      }
    }
    finish(word, out);
    if (out.size() >= limit) out.resize(limit - 1);
    out.push_back(ids_.at("[SEP]"));
    return out;
  }

 private:
  using Char = utf8proc_int32_t;
  using Word = std::vector<Char>;

  static constexpr std::string_view kSpecial[] = {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"};
  static constexpr std::size_t kLongestWord = 100;

  static std::string_view special_prefix(std::string_view text) {
    for (const std::string_view token : kSpecial)
      if (text.substr(0, token.size()) == token) return token;
    return {};
  }

  static Char take(std::string_view& text) {
    Char c = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &c);
    if (size < 0) throw std::invalid_argument("the text is not UTF-8");
    text.remove_prefix(size);
    return c;
  }

  static bool is(Char c, utf8proc_category_t first, utf8proc_category_t last) {
    const utf8proc_category_t category = utf8proc_category(c);
    return category >= first && category <= last;
  }
  static bool is_space(Char c) {
    return c == '\t' || c == '\n' || c == '\r' || is(c, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
  }
  static bool is_ignored(Char c) {
    return c == 0xFFFD || is(c, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CO);
  }
  static bool is_punctuation(Char c) {
    return is(c, UTF8PROC_CATEGORY_PC, c < 128 ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO);
  }
  static bool is_ideograph(Char c) {
    const auto in = [c](Char first, Char last) { return c >= first && c <= last; };
    return in(0x3400, 0x4DBF) || in(0x4E00, 0x9FFF) || in(0xF900, 0xFAFF) || in(0x20000, 0x2A6DF) ||
           in(0x2A700, 0x2B81F) || in(0x2B920, 0x2CEAF) || in(0x2F800, 0x2FA1F);
  }

  // Adds a character to the word, in lower case and without accents. An ideograph or a punctuation
  // mark is a word by itself.
  void add(Char c, Word& word, Ids& out) const {
    if (is_space(c)) return finish(word, out);
    if (is_ignored(c)) return;
    Char parts[4];  // No canonical decomposition is longer.
    const auto count = utf8proc_decompose_char(c, parts, 4, UTF8PROC_DECOMPOSE, nullptr);
    for (utf8proc_ssize_t i = 0; i < count; ++i) {
      if (utf8proc_category(parts[i]) == UTF8PROC_CATEGORY_MN) continue;
      const bool alone = is_ideograph(c) || is_punctuation(parts[i]);
      if (alone) finish(word, out);
      if (word.size() <= kLongestWord) word.push_back(utf8proc_tolower(parts[i]));
      if (alone) finish(word, out);
    }
  }

  // Turns the word into ids, and empties it.
  void finish(Word& word, Ids& out) const {
    const std::size_t before = out.size();
    if (word.size() > kLongestWord || !split(word, out)) {
      out.resize(before);
      out.push_back(ids_.at("[UNK]"));
    }
    word.clear();
  }

  // Takes the longest known piece each time. False if some part of the word has none.
  bool split(const Word& word, Ids& out) const {
    for (std::size_t start = 0; start < word.size();) {
      std::string piece = start ? "##" : "";
      std::size_t end = start;
      std::int64_t id = 0;
      for (std::size_t i = start; i < word.size(); ++i) {
        utf8proc_uint8_t bytes[4];
        piece.append(bytes, bytes + utf8proc_encode_char(word[i], bytes));
        if (const auto known = ids_.find(piece); known != ids_.end()) {
          id = known->second;
          end = i + 1;
        }
      }
      if (end == start) return false;
      out.push_back(id);
      start = end;
    }
    return true;
  }

  std::unordered_map<std::string, std::int64_t> ids_;
};
