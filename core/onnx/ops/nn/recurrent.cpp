// Recurrent layers, in float32.
#include "kernel/lacking.h"
#include "ops/nn/broadcast.h"
#include "ops/nn/matrix.h"

namespace ferrule::onnx {
namespace {

/** One of the functions that the `activations` attribute can name. */
struct GateFunction {
  simd::Map map = nullptr;
  float (*scalar)(float x, float alpha, float beta) = nullptr;
  float alpha = 0, beta = 0;

  void operator()(float* x, int64_t count) const {
    if (map != nullptr) return map(x, x, count);
    for (int64_t i = 0; i < count; ++i) x[i] = scalar(x[i], alpha, beta);
  }
};

/** Reads the functions. Each that has an alpha or a beta takes the next from the lists. */
std::vector<GateFunction> gate_functions(const Node& node, std::span<const std::string> names) {
  std::span<const float> alphas = node.get_floats("activation_alpha");
  std::span<const float> betas = node.get_floats("activation_beta");
  const auto take = [](std::span<const float>& list, float fallback) {
    if (list.empty()) return fallback;
    const float value = list.front();
    list = list.subspan(1);
    return value;
  };
  std::vector<GateFunction> functions;
  for (std::string name : names) {
    for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    GateFunction f;
    if (name == "sigmoid") {
      f.map = simd::math().sigmoid;
    } else if (name == "tanh") {
      f.map = simd::math().tanh;
    } else if (name == "relu") {
      f.scalar = [](float x, float, float) { return x < 0 ? 0 : x; };
    } else if (name == "softsign") {
      f.scalar = [](float x, float, float) { return x / (1 + std::abs(x)); };
    } else if (name == "softplus") {
      f.scalar = [](float x, float, float) {
        return std::max(x, 0.0f) + std::log1p(std::exp(-std::abs(x)));
      };
    } else if (name == "leakyrelu") {
      f = {nullptr, [](float x, float a, float) { return x < 0 ? a * x : x; }, take(alphas, 0.01f)};
    } else if (name == "thresholdedrelu") {
      f = {nullptr, [](float x, float a, float) { return x > a ? x : 0; }, take(alphas, 1)};
    } else if (name == "elu") {
      f = {nullptr, [](float x, float a, float) { return x < 0 ? a * std::expm1(x) : x; },
           take(alphas, 1)};
    } else if (name == "affine") {
      f = {nullptr, [](float x, float a, float b) { return a * x + b; }, take(alphas, 1),
           take(betas, 0)};
    } else if (name == "scaledtanh") {
      f = {nullptr, [](float x, float a, float b) { return a * std::tanh(b * x); }, take(alphas, 1),
           take(betas, 1)};
    } else if (name == "hardsigmoid") {
      f = {nullptr, [](float x, float a, float b) { return std::clamp(a * x + b, 0.0f, 1.0f); },
           take(alphas, 0.2f), take(betas, 0.5f)};
    } else {
      fail("the activation \"", name, "\" is unknown");
    }
    functions.push_back(f);
  }
  return functions;
}

enum class Cell { simple, gru, lstm };
enum Input { kX, kW, kR, kBias, kLengths, kInitialH, kInitialC, kPeepholes };

/** One direction of one run. */
struct Pass {
  int64_t direction, steps, batch, hidden;
  bool reverse;
  const int32_t* lengths;
  const GateFunction* functions;
  const float *recurrent_bias, *peepholes;
  float *h, *c;      // The state of each sequence.
  float* from_x;     // The gates' parts that come from the input, for all steps.
  float* gates;      // The gates of each sequence in this step.
  float* candidate;  // GRU: the recurrent part of the new state.
};

template <Cell kCell>
class Recurrent final : public Kernel {
 public:
  explicit Recurrent(Node& node)
      : direction_(node.get_choice("direction", {"forward", "reverse", "bidirectional"})),
        directions_(direction_ == 2 ? 2 : 1),
        hidden_size_(node.get_int("hidden_size", -1)),
        clip_(node.get_float("clip", std::numeric_limits<float>::infinity())),
        batch_first_(node.get_bool("layout", false)),
        input_forget_(node.get_bool("input_forget", false)),
        linear_before_reset_(node.get_bool("linear_before_reset", false)),
        functions_(gate_functions(node, node.get_strings("activations"))) {
    require(clip_ > 0, "clip must be positive, not ", clip_);
    if (functions_.empty()) {
      for (int64_t i = 0; i < directions_ * kFunctions; ++i) {
        const bool gate = kCell != Cell::simple && i % kFunctions == 0;
        functions_.push_back({gate ? simd::math().sigmoid : simd::math().tanh});
      }
    }
    require(std::ssize(functions_) >= directions_ * kFunctions, "activations needs ",
            directions_ * kFunctions, " names");
    const Tensor *w = node.constant(kW), *r = node.constant(kR);
    if (w == nullptr || r == nullptr || w->dtype() != DType::float32) return;
    weights_ = pack(*w, *r, [&](const Tensor& all, Matrix<float> b, int64_t columns) {
      return packed_.emplace_back(all, b, all.dim(2), columns).matrix();
    });
    node.release_input(kW);
    node.release_input(kR);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(kX);
    if (x.dtype() != DType::float32) refuse_dtype(x.dtype());
    Weights weights = weights_;
    if (packed_.empty()) {
      weights = pack(context.input(kW), context.input(kR),
                     [&](const Tensor& all, Matrix<float> b, int64_t columns) {
                       float* memory = context.scratch<float>(packed_size(all.dim(2), columns));
                       return pack_matrix(b.data, all.dim(2), columns, 1, b.column_stride, memory);
                     });
    }
    require_rank(x, 3, "X");
    require(x.dim(2) == weights.input[0].depth, "X has shape ", x.shape(), ", but W takes ",
            weights.input[0].depth, " features");
    Pass pass{};
    pass.steps = x.dim(batch_first_ ? 1 : 0);
    pass.batch = x.dim(batch_first_ ? 0 : 1);
    pass.hidden = weights.recurrent[0].depth;
    pass.lengths = optional_values<int32_t>(context, kLengths, pass.batch, "sequence_lens");
    for (int64_t b = 0; pass.lengths != nullptr && b < pass.batch; ++b) {
      require(pass.lengths[b] >= 0 && pass.lengths[b] <= pass.steps, "the sequence length ",
              pass.lengths[b], " is not from 0 to ", pass.steps);
    }
    const Dims state_shape = batch_first_ ? Dims{pass.batch, directions_, pass.hidden}
                                          : Dims{directions_, pass.batch, pass.hidden};
    Dims y_shape = state_shape;
    y_shape.insert(batch_first_ ? 1 : 0, pass.steps);
    Tensor y = make_output(context, 0, y_shape), y_h = make_output(context, 1, state_shape);
    Tensor y_c = kCell == Cell::lstm ? make_output(context, 2, state_shape) : Tensor();
    if (y_h.size() == 0) return;

    const int64_t width = kGates * pass.hidden, states = pass.batch * pass.hidden;
    const float* bias = optional_values<float>(context, kBias, directions_ * 2 * width, "B");
    const float* peepholes =
        optional_values<float>(context, kPeepholes, directions_ * 3 * pass.hidden, "P");
    pass.h = context.scratch<float>(states);
    pass.c = context.scratch<float>(states);
    pass.candidate = context.scratch<float>(states);
    pass.gates = context.scratch<float>(pass.batch * width);
    pass.from_x = context.scratch<float>(pass.steps * pass.batch * width);
    for (int64_t d = 0; d < directions_; ++d) {
      pass.direction = d;
      pass.reverse = direction_ == 1 || d == 1;
      pass.functions = &functions_[d * kFunctions];
      pass.recurrent_bias = bias != nullptr ? bias + (2 * d + 1) * width : nullptr;
      pass.peepholes = peepholes != nullptr ? peepholes + d * 3 * pass.hidden : nullptr;
      load_state(context, kInitialH, state_shape, pass, pass.h);
      if (kCell == Cell::lstm) load_state(context, kInitialC, state_shape, pass, pass.c);
      multiply({.a = {x.data<float>(), pass.steps * pass.batch, x.dim(2)},
                .b = weights.input[d],
                .c = pass.from_x,
                .c_stride = width,
                .bias = bias != nullptr ? bias + 2 * d * width : nullptr},
               context.threads());
      for (int64_t step = 0; step < pass.steps; ++step) {
        advance(context, weights, pass, step, y.data<float>());
      }
      store_state(pass, pass.h, y_h);
      if (kCell == Cell::lstm) store_state(pass, pass.c, y_c);
    }
  }

 private:
  static constexpr int64_t kGates = kCell == Cell::simple ? 1 : kCell == Cell::gru ? 3 : 4;
  static constexpr int64_t kFunctions = kCell == Cell::simple ? 1 : kCell == Cell::gru ? 2 : 3;
  /** A GRU's third gate has its own product, which may have to wait for the second. */
  static constexpr int64_t kJointGates = kCell == Cell::gru ? 2 : kGates;

  struct Weights {
    PackedMatrix input[2], recurrent[2], candidate[2];
  };

  /** Has `pack_part(tensor, matrix, columns)` pack each of the matrices. */
  Weights pack(const Tensor& w, const Tensor& r, const auto& pack_part) const {
    require_rank(w, 3, "W");
    require_rank(r, 3, "R");
    const int64_t hidden = hidden_size_ >= 0 ? hidden_size_ : r.dim(2);
    require_shape(r, {directions_, checked_multiply(kGates, hidden), hidden}, "R");
    require_shape(w, {directions_, kGates * hidden, w.dim(2)}, "W");
    const auto part = [&](const Tensor& all, int64_t first_gate, int64_t gates) {
      const int64_t depth = all.dim(2);
      return pack_part(all, {all.data<float>() + first_gate * hidden * depth, 1, depth},
                       gates * hidden);
    };
    Weights weights;
    for (int64_t d = 0; d < directions_; ++d) {
      weights.input[d] = part(w, d * kGates, kGates);
      weights.recurrent[d] = part(r, d * kGates, kJointGates);
      weights.candidate[d] = part(r, d * kGates + kJointGates, kGates - kJointGates);
    }
    return weights;
  }

  /** Zeros, which stay where a sequence has ended. */
  static Tensor make_output(Context& context, int index, const Dims& shape) {
    Tensor result = context.has_output(index) ? context.output(index, DType::float32, shape)
                                              : context.temporary(DType::float32, shape);
    result.zero();
    return result;
  }

  int64_t state_offset(const Pass& pass, int64_t b) const {
    return (batch_first_ ? b * directions_ + pass.direction : pass.direction * pass.batch + b) *
           pass.hidden;
  }

  void load_state(const Context& context, int input, const Dims& shape, const Pass& pass,
                  float* state) const {
    std::fill_n(state, pass.batch * pass.hidden, 0.0f);
    const Tensor* initial = context.optional_input(input);
    if (initial == nullptr) return;
    require_shape(*initial, shape, "the initial state");
    for (int64_t b = 0; b < pass.batch; ++b) {
      std::copy_n(initial->data<float>() + state_offset(pass, b), pass.hidden,
                  state + b * pass.hidden);
    }
  }

  void store_state(const Pass& pass, const float* state, Tensor& output) const {
    for (int64_t b = 0; b < pass.batch; ++b) {
      if (pass.lengths != nullptr && pass.lengths[b] == 0) continue;
      std::copy_n(state + b * pass.hidden, pass.hidden,
                  output.data<float>() + state_offset(pass, b));
    }
  }

  /** Adds the input's part to some gates, clips them and applies their function. */
  void activate(const GateFunction& function, float* gates, const float* from_x,
                int64_t count) const {
    simd::row().affine(gates, gates, count, nullptr, from_x, -clip_, clip_);
    function(gates, count);
  }

  void advance(const Context& context, const Weights& weights, const Pass& pass, int64_t step,
               float* y) const {
    const int64_t hidden = pass.hidden, width = kGates * hidden;
    const auto for_each_sequence = [&](auto visit) {
      for (int64_t b = 0; b < pass.batch; ++b) {
        const int64_t length = pass.lengths != nullptr ? pass.lengths[b] : pass.steps;
        if (step >= length) continue;
        const int64_t t = pass.reverse ? length - 1 - step : step;
        const int64_t row = batch_first_ ? b * pass.steps + t : t * pass.batch + b;
        visit(b, t, pass.gates + b * width, pass.from_x + row * width);
      }
    };
    multiply({.a = {pass.h, pass.batch, hidden},
              .b = weights.recurrent[pass.direction],
              .c = pass.gates,
              .c_stride = width,
              .bias = pass.recurrent_bias,
              .backwards = step % 2 != 0},
             context.threads());
    if constexpr (kCell == Cell::gru) {
      std::copy_n(pass.h, pass.batch * hidden, pass.candidate);
      for_each_sequence([&](int64_t b, int64_t, float* gates, const float* from_x) {
        activate(pass.functions[0], gates, from_x, 2 * hidden);
        if (linear_before_reset_) return;
        for (int64_t i = 0; i < hidden; ++i) pass.candidate[b * hidden + i] *= gates[hidden + i];
      });
      multiply(
          {.a = {pass.candidate, pass.batch, hidden},
           .b = weights.candidate[pass.direction],
           .c = pass.gates + 2 * hidden,
           .c_stride = width,
           .bias = pass.recurrent_bias != nullptr ? pass.recurrent_bias + 2 * hidden : nullptr},
          context.threads());
    }
    for_each_sequence([&](int64_t b, int64_t t, float* gates, const float* from_x) {
      float* h = pass.h + b * hidden;
      if constexpr (kCell == Cell::simple) {
        activate(pass.functions[0], gates, from_x, hidden);
        std::copy_n(gates, hidden, h);
      } else if constexpr (kCell == Cell::gru) {
        update_gru(pass, gates, from_x, h);
      } else {
        update_lstm(pass, gates, from_x, h, pass.c + b * hidden);
      }
      const int64_t row = batch_first_ ? (b * pass.steps + t) * directions_ + pass.direction
                                       : (t * directions_ + pass.direction) * pass.batch + b;
      std::copy_n(h, hidden, y + row * hidden);
    });
  }

  void update_gru(const Pass& pass, float* gates, const float* from_x, float* h) const {
    const int64_t n = pass.hidden;
    const float *keep = gates, *reset = gates + n;
    float* fresh = gates + 2 * n;
    for (int64_t i = 0; linear_before_reset_ && i < n; ++i) fresh[i] *= reset[i];
    activate(pass.functions[1], fresh, from_x + 2 * n, n);
    for (int64_t i = 0; i < n; ++i) h[i] = (1 - keep[i]) * fresh[i] + keep[i] * h[i];
  }

  void update_lstm(const Pass& pass, float* gates, const float* from_x, float* h, float* c) const {
    const int64_t n = pass.hidden;
    const auto open = [&](int64_t gate) {
      for (int64_t i = 0; pass.peepholes != nullptr && i < n; ++i) {
        gates[gate * n + i] += pass.peepholes[gate * n + i] * c[i];
      }
      activate(pass.functions[0], gates + gate * n, from_x + gate * n, n);
      return gates + gate * n;
    };
    // The gates are in the order input, output, forget, cell.
    const float *input = open(0), *forget = open(2);
    float* fresh = gates + 3 * n;
    activate(pass.functions[1], fresh, from_x + 3 * n, n);
    for (int64_t i = 0; i < n; ++i) {
      c[i] = (input_forget_ ? 1 - input[i] : forget[i]) * c[i] + input[i] * fresh[i];
    }
    const float* output = open(1);
    std::copy_n(c, n, h);
    pass.functions[2](h, n);
    for (int64_t i = 0; i < n; ++i) h[i] *= output[i];
  }

  int direction_;
  int64_t directions_, hidden_size_;
  float clip_;
  bool batch_first_, input_forget_, linear_before_reset_;
  std::vector<GateFunction> functions_;
  std::vector<PackedWeights> packed_;
  Weights weights_;
};

}  // namespace

FERRULE_MATH_OPERATOR(RNN, "Runs a simple recurrent layer.",
                      lacking<Types<double>, make<Recurrent<Cell::simple>>>)
FERRULE_MATH_OPERATOR(GRU, "Runs a layer of gated recurrent units.",
                      lacking<Types<double>, make<Recurrent<Cell::gru>>>)
FERRULE_MATH_OPERATOR(LSTM, "Runs a long short-term memory layer.",
                      lacking<Types<double>, make<Recurrent<Cell::lstm>>>)

}  // namespace ferrule::onnx
