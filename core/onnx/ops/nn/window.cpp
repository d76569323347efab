#include "ops/nn/window.h"

#include "ops/nn/broadcast.h"

namespace ferrule::onnx {
namespace {

/** Keeps sums and products of two of a window's numbers far from overflow. */
constexpr int64_t kLargestAttribute = std::numeric_limits<int32_t>::max();
constexpr int64_t kLargestExtent = int64_t{1} << 60;

void require_from(int64_t least, const Dims& values, const char* name) {
  for (const int64_t value : values) {
    require(value >= least && value <= kLargestAttribute, name, " ", values, " must be from ",
            least, " to ", kLargestAttribute);
  }
}

Dims bounded(const Node& node, const char* name, int64_t least) {
  Dims values = node.get_dims(name);
  require_from(least, values, name);
  return values;
}

Dims per_axis(const Dims& given, int count, int64_t fallback, const char* name) {
  if (given.empty()) return Dims(count, fallback);
  require(given.size() == count, name, " ", given, " needs ", count, " values for this input");
  return given;
}

/** For a positive `b`. */
int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }

int64_t span_of(const Window& window, int axis) {
  return (window.kernel[axis] - 1) * window.dilations[axis] + 1;
}

}  // namespace

TapRange Window::taps(int axis, int64_t position, Divisor divisor) const {
  if (divisor == Divisor::all_taps) return {0, kernel[axis]};
  const bool with_padding = divisor == Divisor::taps_with_padding;
  const int64_t start = coordinate(axis, position, 0);
  const int64_t low = with_padding ? -pads_before[axis] : 0;
  const int64_t high = input[axis] + (with_padding ? pads_after[axis] : 0);
  const auto taps_before = [&](int64_t limit) {
    const int64_t dilation = dilations[axis], distance = limit - start;
    return std::clamp<int64_t>(dilation == 1 ? distance : ceil_div(distance, dilation), 0,
                               kernel[axis]);
  };
  return {taps_before(low), taps_before(high)};
}

Dims Window::output_shape(int64_t batch, int64_t channels, bool channels_last) const {
  Dims shape{batch};
  shape.append(output);
  shape.insert(channels_last ? shape.size() : 1, channels);
  return shape;
}

[[gnu::cold]] WindowAttributes::WindowAttributes(const Node& node)
    : padding_(node.get_string("auto_pad", "").empty()
                   ? Padding::given
                   : static_cast<Padding>(node.get_choice(
                         "auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}))),
      round_up_(node.get_bool("ceil_mode", false) && padding_ == Padding::given),
      kernel_(bounded(node, "kernel_shape", 1)),
      strides_(bounded(node, "strides", 1)),
      dilations_(bounded(node, "dilations", 1)),
      pads_(padding_ == Padding::given ? bounded(node, "pads", 0) : Dims()) {}

Dims WindowAttributes::kernel_of(const Dims& weights) const {
  require(weights.size() >= 3, "the weights have shape ", weights, ", but need at least 3 axes");
  Dims kernel = weights.slice(2, weights.size());
  require(kernel_.empty() || kernel_ == kernel, "kernel_shape ", kernel_,
          " differs from that of the weights, ", weights);
  return kernel;
}

Window WindowAttributes::start(int rank, const Dims& kernel) const {
  require(kernel.size() == rank, "the kernel ", kernel, " does not suit an input with ", rank,
          " spatial axes");
  require_from(1, kernel, "the kernel");
  const Dims pads = per_axis(pads_, 2 * rank, 0, "pads");
  return {Dims(rank),
          Dims(rank),
          kernel,
          per_axis(strides_, rank, 1, "strides"),
          per_axis(dilations_, rank, 1, "dilations"),
          pads.slice(0, rank),
          pads.slice(rank, 2 * rank)};
}

Window WindowAttributes::over(const Dims& input, const Dims& kernel) const {
  Window window = start(input.size(), kernel);
  window.input = input;
  for (int axis = 0; axis < input.size(); ++axis) {
    require(input[axis] <= kLargestExtent, "the input ", input, " is too large");
    const int64_t span = span_of(window, axis), stride = window.strides[axis];
    int64_t &before = window.pads_before[axis], &after = window.pads_after[axis];
    int64_t& count = window.output[axis];
    if (padding_ == Padding::same_upper || padding_ == Padding::same_lower) {
      count = ceil_div(input[axis], stride);
      const int64_t total = std::max<int64_t>((count - 1) * stride + span - input[axis], 0);
      before = (padding_ == Padding::same_upper ? total : total + 1) / 2;
      after = total - before;
      continue;
    }
    const int64_t slack = input[axis] + before + after - span;
    count = (round_up_ ? ceil_div(slack, stride) : -ceil_div(-slack, stride)) + 1;
    // Rounding up adds no window that starts beyond the input.
    if (round_up_ && count > 0 && (count - 1) * stride >= input[axis] + before) --count;
    require(count >= 0, "the kernel ", kernel, " does not fit in the padded input ", input);
  }
  return window;
}

Window WindowAttributes::producing(const Dims& output, const Dims& kernel, const Dims& wanted,
                                   const Dims& extra) const {
  const int rank = output.size();
  Window window = start(rank, kernel);
  window.output = output;
  const Dims extras = per_axis(extra, rank, 0, "output_padding");
  require_from(0, extras, "output_padding");
  // Some exporters include the batch and the channels.
  const Dims extents = per_axis(wanted.size() == rank + 2 ? wanted.slice(2, rank + 2) : wanted,
                                rank, 0, "output_shape");
  require_from(0, extents, "output_shape");
  const bool same = padding_ == Padding::same_upper || padding_ == Padding::same_lower;
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t stretched = checked_multiply(output[axis], window.strides[axis]);
    require(stretched <= kLargestExtent, "the input ", output, " is too large");
    const int64_t full = stretched - window.strides[axis] + span_of(window, axis) + extras[axis];
    int64_t &before = window.pads_before[axis], &after = window.pads_after[axis];
    if (wanted.empty() && !same) {
      window.input[axis] = full - before - after;
      require(window.input[axis] >= 0, "the pads leave no output");
      continue;
    }
    window.input[axis] = wanted.empty() ? stretched : extents[axis];
    const int64_t total = std::max<int64_t>(full - window.input[axis], 0);
    before = (padding_ == Padding::same_upper ? total : total + 1) / 2;
    after = total - before;
  }
  return window;
}

ImageShape::ImageShape(const Dims& shape, bool channels_last) {
  require(shape.size() >= 3, "the input has shape ", shape, ", but needs at least 3 axes");
  batch = shape[0];
  channels = channels_last ? shape.back() : shape[1];
  spatial = channels_last ? shape.slice(1, shape.size() - 1) : shape.slice(2, shape.size());
}

ConvShape::ConvShape(const WindowAttributes& attributes, int64_t groups, const ImageShape& x,
                     const Dims& weights)
    : window(attributes.over(x.spatial, attributes.kernel_of(weights))),
      batch(x.batch),
      channels(x.channels),
      filters(weights[0]),
      groups(groups),
      group_channels(weights[1]),
      taps(window.kernel.product()),
      input_pixels(window.input.product()),
      output_pixels(window.output.product()) {
  require(
      groups > 0 && filters % groups == 0 && checked_multiply(group_channels, groups) == channels,
      "weights of shape ", weights, " in ", groups, " groups do not suit an input with ", channels,
      " channels");
  group_filters = filters / groups;
}

const int64_t* tap_sources(Context& context, const Window& window) {
  const int64_t count = checked_multiply(window.kernel.product(), window.output.product());
  int64_t* sources = context.scratch<int64_t>(count);
  Dims tap(window.rank()), position(window.rank());
  for (int64_t i = 0; i < count; ++i) {
    int64_t source = 0;
    for (int axis = 0; axis < window.rank() && source >= 0; ++axis) {
      const int64_t at = window.coordinate(axis, position[axis], tap[axis]);
      source = at >= 0 && at < window.input[axis] ? source * window.input[axis] + at : -1;
    }
    sources[i] = source;
    if (!next_index(position, window.output)) next_index(tap, window.kernel);
  }
  return sources;
}

void for_each_window_run(const Context& context, Window window, int64_t batch,
                         const simd::WindowRun& whole, Divisor divisor,
                         void (*kernel)(const simd::WindowRun&)) {
  if (window.rank() == 1) {
    for (Dims* ones :
         {&window.input, &window.output, &window.kernel, &window.strides, &window.dilations}) {
      ones->insert(0, 1);
    }
    for (Dims* zeros : {&window.pads_before, &window.pads_after}) zeros->insert(0, 0);
  }
  const int64_t channels = whole.channels, height = window.output[0], width = window.output[1];
  const int64_t line = window.input[1] * channels;
  // The windows from the first whole one up to here lie within a line, and make one run.
  const int64_t slack = window.input[1] + window.pads_before[1] - span_of(window, 1);
  const int64_t inner_end = std::min(width, slack / window.strides[1] + 1);
  const double cost = static_cast<double>(width * channels) *
                      static_cast<double>(window.kernel[0] * window.kernel[1] + 4) / 32;

  simd::WindowRun common = whole;
  common.pixel_step = checked_multiply(window.strides[1], channels);
  common.row_step = checked_multiply(window.dilations[0], line);
  common.column_step = checked_multiply(window.dilations[1], channels);
  common.weight_row_step = checked_multiply(window.kernel[1], channels);
  context.parallel_for(batch * height, cost, [&](int64_t first, int64_t last) {
    simd::WindowRun run = common;
    for (int64_t row = first; row < last; ++row) {
      const int64_t image = row / height, i = row % height;
      const TapRange rows = window.taps(0, i);
      for (int64_t j = 0; j < width; j += run.pixels) {
        const TapRange columns = window.taps(1, j);
        const int64_t inside = rows.count() * columns.count();
        run.pixels = columns.count() == window.kernel[1] ? inner_end - j : 1;
        run.rows = inside > 0 ? rows.count() : 0;
        run.columns = columns.count();
        run.y = whole.y + (row * width + j) * channels;
        if (inside > 0) {
          run.x = whole.x + (image * window.input[0] + window.coordinate(0, i, rows.first)) * line +
                  window.coordinate(1, j, columns.first) * channels;
        }
        if (inside > 0 && whole.weights != nullptr) {
          run.weights = whole.weights + rows.first * run.weight_row_step + columns.first * channels;
        }
        if (divisor != Divisor::none) {
          const int64_t count =
              divisor == Divisor::taps_inside
                  ? inside
                  : window.taps(0, i, divisor).count() * window.taps(1, j, divisor).count();
          run.factor = 1.0f / static_cast<float>(std::max<int64_t>(count, 1));
        }
        kernel(run);
      }
    }
  });
}

template <class T>
void transpose_each(const Context& context, const T* x, T* y, int64_t count, int64_t rows,
                    int64_t columns) {
  if (count == 0 || rows == 0 || columns == 0) return;
  if (rows == 1 || columns == 1) {
    std::copy_n(x, count * rows * columns, y);
    return;
  }
  constexpr int64_t kBand = 64;
  const int64_t bands = (columns + kBand - 1) / kBand;
  const double cost = static_cast<double>(rows * kBand) / 4;
  context.parallel_for(count * bands, cost, [&](int64_t first, int64_t last) {
    for (int64_t task = first; task < last; ++task) {
      const int64_t start = task / bands * rows * columns, column = task % bands * kBand;
      transpose(x + start + column, columns, y + start + column * rows, rows, rows,
                std::min(kBand, columns - column));
    }
  });
}

template void transpose_each(const Context&, const float*, float*, int64_t, int64_t, int64_t);
template void transpose_each(const Context&, const uint8_t*, uint8_t*, int64_t, int64_t, int64_t);

}  // namespace ferrule::onnx
