// Sentence embeddings: a tokenizer, all-MiniLM-L6-v2 and mean pooling, in one package.
#include <cmath>
#include <ferrule/ferrule.hpp>
#include <filesystem>
#include <fstream>
#include <memory>
#include <numeric>

#include "wordpiece.hpp"
namespace fr = ferrule;

constexpr int kWidth = 384;
constexpr int kMostTokens = 256;

// One text runs at a time, so nothing is padded, and no vector depends on the rest of the batch.
void embed_one(const fr::PackedFunc& model, WordPiece::Ids ids, float* out) {
  using Row = fr::Array<std::int64_t, 2>;
  const std::size_t count = ids.size();
  const fr::Value results =
      model(fr::arg("input_ids") = Row::adopt(std::move(ids), {1, count}),
            fr::arg("attention_mask") = Row::adopt(WordPiece::Ids(count, 1), {1, count}),
            fr::arg("token_type_ids") = Row::zeros({1, count}));
  const auto states = results["last_hidden_state"].as<fr::Array<const float, 3>>();

  // Scaled to length 1, the tokens' sum is the same as their mean.
  double sum[kWidth] = {};
  for (std::size_t token = 0; token < count; ++token)
    for (int i = 0; i < kWidth; ++i) sum[i] += states(0, token, i);
  const double length = std::sqrt(std::inner_product(sum, sum + kWidth, sum, 0.0));
  for (int i = 0; i < kWidth; ++i) out[i] = static_cast<float>(sum[i] / length);
}

FERRULE_MODULE(embed, m) {
  std::ifstream vocabulary(std::filesystem::u8path(fr::resource("vocab.txt")));
  const auto tokenizer = std::make_shared<const WordPiece>(vocabulary);
  const fr::PackedFunc model = fr::load(fr::resource("model.onnx"))["run"];

  const auto tokenize = [tokenizer](std::string_view text) {
    return tokenizer->encode(text, kMostTokens);
  };
  const auto embed = [tokenize, model](const std::vector<std::string>& texts) {
    auto vectors = fr::Array<float, 2>::empty({texts.size(), kWidth});
    for (std::size_t i = 0; i < texts.size(); ++i)
      embed_one(model, tokenize(texts[i]), &vectors(i, 0));
    return vectors;
  };

  m.doc("Sentence embeddings from all-MiniLM-L6-v2.");
  m.def("tokenize", tokenize, "The ids that the model sees: at most 256.", fr::arg("text"));
  m.def("embed", embed, "A row of 384 numbers for each text, of length 1.", fr::arg("texts"));
}
