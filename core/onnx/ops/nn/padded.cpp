#include "ops/nn/padded.h"

namespace ferrule::onnx {
namespace {

/** Small images go through the product together, until they have this many pixels. */
constexpr int64_t kPixelsAtOnce = 512;

/** The offset of each position of a grid with these extents and steps, in row-major order. */
const int64_t* grid_offsets(Context& context, const Dims& extents, const Dims& steps) {
  int64_t* offsets = context.scratch<int64_t>(extents.product());
  offsets[0] = 0;
  int64_t filled = 1;
  for (int axis = extents.size() - 1; axis >= 0; filled *= extents[axis--]) {
    for (int64_t i = 1; i < extents[axis]; ++i) {
      const int64_t shift = i * steps[axis];
      for (int64_t j = 0; j < filled; ++j) offsets[i * filled + j] = offsets[j] + shift;
    }
  }
  return offsets;
}

/** Describes the windows of `images` channels-last images of the extents `padded` as rows. */
MatrixRows window_rows(Context& context, const ConvShape& shape, const Dims& padded,
                       int64_t images) {
  const Window& window = shape.window;
  MatrixRows rows{.stride = shape.channels};
  if (shape.taps == 1 && padded == window.output && window.strides.product() == 1) return rows;

  Dims positions{images}, position_steps(window.rank() + 1), tap_steps(window.rank());
  positions.append(window.output);
  int64_t stride = shape.channels;
  for (int axis = window.rank() - 1; axis >= 0; stride *= padded[axis--]) {
    position_steps[axis + 1] = checked_multiply(stride, window.strides[axis]);
    tap_steps[axis] = checked_multiply(stride, window.dilations[axis]);
  }
  position_steps[0] = stride;
  Dims runs = window.kernel;
  if (shape.groups == 1 && window.dilations.back() == 1) runs.back() = 1;
  rows.starts = grid_offsets(context, positions, position_steps);
  rows.runs = grid_offsets(context, runs, tap_steps);
  rows.run_count = runs.product();
  return rows;
}

}  // namespace

PaddedImages::PaddedImages(Context& context, const ConvShape& shape, bool channels_last)
    : at_once(std::clamp<int64_t>(kPixelsAtOnce / shape.output_pixels, 1, shape.batch)),
      shape_(shape),
      channels_last_(channels_last),
      extents_(shape.window.input) {
  for (int axis = 0; axis < extents_.size(); ++axis) {
    extents_[axis] += shape.window.pads_before[axis] + shape.window.pads_after[axis];
  }
  size = checked_multiply(extents_.product(), checked_multiply(shape.channels, at_once));
  is_as_given = channels_last && extents_ == shape.window.input;
  windows = window_rows(context, shape, extents_, at_once);
}

template <class T>
void PaddedImages::fill(const Context& context, const T* x, int64_t count, T padding, T* y) const {
  if (size == 0) return;
  const Window& window = shape_.window;
  const int last_axis = window.rank() - 1;
  const int64_t channels = shape_.channels, width = window.input.back();
  const int64_t line = extents_.back() * channels, before = window.pads_before.back() * channels;
  const int64_t lines = count * extents_.product(0, last_axis);
  context.parallel_for(lines, static_cast<double>(line) / 8, [&](int64_t first, int64_t last) {
    for (int64_t index = first; index < last; ++index) {
      T* to = y + index * line;
      int64_t rest = index, pixel = 0, stride = width;
      bool inside = true;
      for (int axis = last_axis - 1; axis >= 0; --axis) {
        const int64_t at = rest % extents_[axis] - window.pads_before[axis];
        inside = inside && at >= 0 && at < window.input[axis];
        pixel += at * stride;
        stride *= window.input[axis];
        rest /= extents_[axis];
      }
      if (!inside) {
        std::fill_n(to, line, padding);
        continue;
      }
      std::fill_n(to, before, padding);
      std::fill(to + before + width * channels, to + line, padding);
      to += before;
      const T* image = x + rest * shape_.input_pixels * channels;
      if (channels_last_ || channels == 1) {
        std::copy_n(image + pixel * channels, width * channels, to);
      } else if (channels > 4) {
        transpose(image + pixel, shape_.input_pixels, to, channels, channels, width);
      } else {
        for (int64_t c = 0; c < channels; ++c) {
          const T* from = image + c * shape_.input_pixels + pixel;
          for (int64_t j = 0; j < width; ++j) to[j * channels + c] = from[j];
        }
      }
    }
  });
}

template void PaddedImages::fill(const Context&, const float*, int64_t, float, float*) const;
template void PaddedImages::fill(const Context&, const uint8_t*, int64_t, uint8_t, uint8_t*) const;

}  // namespace ferrule::onnx
