// Einsum, as a series of matrix products from the left.
#include "ops/common/convert.h"
#include "ops/common/movement.h"
#include "ops/nn/matrix.h"

namespace ferrule::onnx {
namespace {

constexpr int64_t kEllipsis = -1;

/** A tensor and its stride for each label, which is 0 for a label that it does not vary with. */
struct Term {
  Tensor tensor;
  Dims strides;
};

/** Multiplies [batch, m, k] by [batch, k, n]. */
void multiply_batches(Context& context, const Tensor& a, const Tensor& b, Tensor& c, int64_t m,
                      int64_t k, int64_t n) {
  dispatch<Wide>(a.dtype(), [&]<class T>() {
    Multiplier<T> product(context, m, k, n);
    for (int64_t batch = 0; batch < c.size() / (m * n); ++batch) {
      product({a.data<T>() + batch * m * k, k}, {b.data<T>() + batch * k * n, n},
              c.data<T>() + batch * m * n);
    }
  });
}

/** The state of one run: the extent of each label, and how many terms still need it. */
struct Contraction {
  Context& context;
  Dims extents;
  Dims readers;

  static Dims pick(const Dims& by_label, const Dims& labels) {
    Dims result;
    for (const int64_t label : labels) result.push_back(by_label[label]);
    return result;
  }

  /** A term's elements, dense and with its axes in the order of `labels`. */
  Tensor arrange(const Term& term, const Dims& labels) const {
    const Dims shape = pick(extents, labels);
    const Layout from{pick(term.strides, labels)};
    if (from.strides == shape.strides()) return term.tensor.part(0, shape);
    Tensor result = context.temporary(term.tensor.dtype(), shape);
    copy_strided(context, shape, term.tensor, from, result, {shape.strides()});
    return result;
  }

  /** The product of two terms, summed over the labels that nothing else needs. */
  Term contract(const Term& a, const Term& b) {
    Dims batch;
    Dims rows;
    Dims columns;
    Dims summed;
    for (int label = 0; label < extents.size(); ++label) {
      const bool in_a = a.strides[label] != 0;
      const bool in_b = b.strides[label] != 0;
      if (!in_a && !in_b) continue;
      if (in_a && in_b) --readers[label];
      (readers[label] == 1 ? summed : !in_b ? rows : !in_a ? columns : batch).push_back(label);
    }
    const auto joined = [&](const Dims& second, const Dims& third) {
      Dims labels = batch;
      labels.append(second);
      labels.append(third);
      return labels;
    };
    const Dims labels = joined(rows, columns);
    Term c{context.temporary(a.tensor.dtype(), pick(extents, labels)), Dims(extents.size())};
    const Dims strides = c.tensor.shape().strides();
    for (int axis = 0; axis < labels.size(); ++axis) c.strides[labels[axis]] = strides[axis];
    multiply_batches(context, arrange(a, joined(rows, summed)), arrange(b, joined(summed, columns)),
                     c.tensor, pick(extents, rows).product(), pick(extents, summed).product(),
                     pick(extents, columns).product());
    return c;
  }

  /** Sums over the labels that only this term has, before they can multiply another's size. */
  Term simplify(Term term) {
    for (int label = 0; label < extents.size(); ++label) {
      if (term.strides[label] == 0 || readers[label] != 1) continue;
      Tensor one = context.temporary(DType::int64, {});
      *one.data<int64_t>() = 1;
      return contract(term, {converted(context, one, term.tensor.dtype()), Dims(extents.size())});
    }
    return term;
  }
};

class Einsum final : public Kernel {
 public:
  explicit Einsum(const Node& node) {
    std::string equation = node.get_string("equation");
    std::erase(equation, ' ');
    const size_t arrow = std::min(equation.find("->"), equation.size());
    std::string_view rest = std::string_view(equation).substr(0, arrow);

    // Labels are numbered in alphabetical order, which is that of an implicit output.
    std::string implicit = "...";
    for (char letter = 'A'; letter <= 'z';
         letter = letter == 'Z' ? 'a' : static_cast<char>(letter + 1)) {
      const auto uses = std::count(rest.begin(), rest.end(), letter);
      if (uses > 0) letters_ += letter;
      if (uses == 1) implicit += letter;
    }
    for (size_t comma = 0; comma != rest.npos; rest.remove_prefix(comma + 1)) {
      comma = rest.find(',');
      inputs_.push_back(parse(rest.substr(0, comma)));
    }
    require(inputs_.size() == node.inputs.size(), "the equation has ", inputs_.size(),
            " terms for ", node.inputs.size(), " inputs");
    output_ = parse(arrow < equation.size() ? equation.substr(arrow + 2) : implicit);
    for (const int64_t label : output_) {
      require(std::count(output_.begin(), output_.end(), label) == 1, "the output repeats a label");
    }
  }

  void run(Context& context) const override {
    const int count = context.input_count();
    int dots = 0;
    for (int i = 0; i < count; ++i) dots = std::max(dots, dots_of(context.input(i), inputs_[i]));
    const auto labels = static_cast<int>(letters_.size()) + dots;
    Contraction state{context, Dims(labels, 1), Dims(labels)};
    bool empty = false;
    for (int i = 0; i < count; ++i) {
      const Tensor& x = context.input(i);
      require_same_dtype(context.input(0), x);
      const Dims strides = measure(x, inputs_[i], state.extents);
      for (int label = 0; label < labels; ++label) state.readers[label] += strides[label] != 0;
      empty = empty || x.size() == 0;
    }
    const Dims output = expand(output_, dots, labels);
    for (const int64_t label : output) ++state.readers[label];
    Tensor& y = context.output(0, context.input(0).dtype(), state.pick(state.extents, output));
    if (empty) return y.zero();

    const auto term = [&](int i) {
      const Tensor x = widened(context, context.input(i));
      return state.simplify({x, measure(x, inputs_[i], state.extents)});
    };
    Term result = term(0);
    for (int i = 1; i < count; ++i) result = state.contract(result, term(i));
    convert_tensor(context, state.arrange(result, output), y);
  }

 private:
  Dims parse(std::string_view term) const {
    Dims labels;
    for (bool dotted = false; !term.empty();) {
      if (term.starts_with("...") && !dotted) {
        dotted = true;
        labels.push_back(kEllipsis);
        term.remove_prefix(3);
      } else {
        const size_t label = letters_.find(term[0]);
        require(label != letters_.npos, "the equation is malformed at \"", term, "\"");
        labels.push_back(static_cast<int64_t>(label));
        term.remove_prefix(1);
      }
    }
    return labels;
  }

  /** How many axes of `x` the ellipsis stands for. */
  static int dots_of(const Tensor& x, const Dims& term) {
    const bool dotted = std::find(term.begin(), term.end(), kEllipsis) != term.end();
    const int dots = x.rank() - term.size() + (dotted ? 1 : 0);
    require(dotted ? dots >= 0 : dots == 0, "the shape ", x.shape(), " does not fit its term");
    return dots;
  }

  /** Spells the ellipsis out as the last `dots` labels. */
  static Dims expand(const Dims& term, int dots, int labels) {
    Dims result;
    for (const int64_t label : term) {
      result.append(label == kEllipsis ? all_axes(labels).slice(labels - dots, labels)
                                       : Dims{label});
    }
    return result;
  }

  /** Gives an input's stride for each label, and broadcasts `extents` with its own. */
  static Dims measure(const Tensor& x, const Dims& term, Dims& extents) {
    const Dims labels = expand(term, dots_of(x, term), extents.size());
    const Dims dense = broadcast_strides(x.shape(), x.shape());
    Dims strides(extents.size());
    for (int axis = 0; axis < x.rank(); ++axis) {
      int64_t& extent = extents[labels[axis]];
      if (x.dim(axis) == 1) continue;
      require(extent == 1 || extent == x.dim(axis), "a label has both the extents ", extent,
              " and ", x.dim(axis));
      extent = x.dim(axis);
      strides[labels[axis]] += dense[axis];
    }
    return strides;
  }

  std::string letters_;
  std::vector<Dims> inputs_;
  Dims output_;
};

}  // namespace

FERRULE_OPERATOR(Einsum, "Multiplies and sums tensors by an equation in Einstein's notation.",
                 make<Einsum>)

}  // namespace ferrule::onnx
