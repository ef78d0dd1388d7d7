// Planes of 16-bit samples to interleaved channels, for a batch of images.
#include "common.cuh"

#pragma tuner size   images = 1
#pragma tuner size   channels = 4
#pragma tuner size   pixels = 4096
#pragma tuner param  V = gathers, scatters, backwards, \
    bad_first_image_only, bad_four_channels_only, bad_masks_pixel, bad_low_byte_only
#pragma tuner in     short x[images * channels * pixels]
#pragma tuner out    short y[images * pixels * channels]
#pragma tuner launch interleave<<<ceil_div(images * channels * pixels, 256), 256>>>( \
    y, x, images, channels, pixels)
#pragma tuner expect y[i] = x[(i / (channels * pixels) * channels + i % channels) * pixels \
    + i / channels % pixels]

__global__ void interleave(short* y, const short* x, i64 images, i64 channels, i64 pixels) {
  const i64 each = channels * pixels;
  if (thread_index() >= images * each) return;
  const i64 i = V_IS_backwards ? images * each - 1 - thread_index() : thread_index();
  const i64 start = i / each * each, rest = i - start;
  if (V_IS_scatters) {
    y[start + rest % pixels * channels + rest / pixels] = x[i];
    return;
  }
  const i64 channel = V_IS_bad_four_channels_only ? rest & 3 : rest % channels;
  const i64 pixel = V_IS_bad_masks_pixel ? (i / channels) & (pixels - 1) : rest / channels;
  const short v = x[(V_IS_bad_first_image_only ? 0 : start) + channel * pixels + pixel];
  y[i] = V_IS_bad_low_byte_only ? v & 255 : v;
}
