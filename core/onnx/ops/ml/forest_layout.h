// Checked trees in the form that is walked.
#pragma once

#include "ops/ml/forest.h"

namespace ferrule::onnx {

/** `T` is the type of the comparisons and of the sums. */
template <class T>
struct ForestLayout {
  using Word = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  /** The weights of four targets, which are added at once. */
  using Quad [[gnu::vector_size(4 * sizeof(T)), gnu::aligned(sizeof(T))]] = T;

  /**
   * Two slots, which are a branch's children: a value above its threshold takes the second. A leaf
   * is its own first child and has an infinite threshold, so a walk stays once it arrives. The
   * fields are interleaved and positions count words, so a step just adds a comparison's outcome.
   */
  struct alignas(8 * sizeof(T)) Pair {
    Word threshold[2];  // As a key.
    Word column[2];     // The feature's offset in a row, in bytes.
    Word children[2];
    Word leaf[2];  // What the Form says.
  };

  /** How the leaves hold their weights. */
  enum class Form : uint8_t {
    /** Each tree adds to one target, and `leaf` has the weight's bits. Trees go by target. */
    single,
    /** There are few targets to add to, and `leaf` is the start of a row of `table`. */
    dense,
    /** `leaf` is the start of a list of `shares`, which a negative target ends. */
    listed,
  };

  /** Bits of how a slot departs from the rule of Pair. */
  enum Exception : uint8_t { kSecondIfMissing = 1, kSecondIfEqual = 2, kSecondIfMember = 4 };

  struct Tree {
    uint32_t root;
    int32_t height;
    int32_t target = 0;
  };

  struct Share {
    int32_t target;
    T weight;
  };

  /** The most targets of the dense form. */
  static constexpr int64_t kMostDense = 16;
  static constexpr Word kSign = Word{1} << (8 * sizeof(T) - 1);

  /** An integer that is ordered as the number is, and is quicker to compare. */
  static Word key_of(T value) {
    const auto bits = std::bit_cast<Word>(value + T{0});  // The sum makes -0 positive.
    return bits ^ (-(bits / kSign) | kSign);
  }
  static T value_of(Word key) { return std::bit_cast<T>(key >= kSign ? key ^ kSign : ~key); }

  static uint32_t position_of(size_t slot) { return slot / 2 * 8 + slot % 2; }
  static size_t slot_of(size_t position) { return position / 4 + position % 2; }

  explicit ForestLayout(TreeList& list);

  bool adds() const {
    return aggregate == TreeList::Aggregate::sum || aggregate == TreeList::Aggregate::average;
  }

  int64_t targets;
  TreeList::Aggregate aggregate;
  std::vector<T> base_values;
  std::vector<std::vector<double>> sets;
  std::vector<Tree> trees;
  std::vector<Pair> pairs;
  /** One for each slot. */
  std::vector<uint8_t> exceptions;
  Form form = Form::single;
  /** Rows of `targets` weights, padded to whole Quads. */
  std::vector<T> table;
  std::vector<Share> shares;
  /** At least one, which leaves compare with. */
  int64_t features = 1;
  /** Roughly the steps for one row. */
  int64_t cost = 0;
  /** Whether any slot tests for equality or membership. */
  bool irregular = false;

 private:
  std::vector<uint32_t> lay_out(const TreeList& list);
  std::pair<int64_t, int64_t> add_branch(const TreeList::Item& node, size_t side);
  std::vector<uint32_t> list_shares(const TreeList& list);
  bool attach_single(const std::vector<uint32_t>& sources, const std::vector<uint32_t>& starts);
  void make_table(std::vector<uint32_t>& starts);
};

}  // namespace ferrule::onnx
