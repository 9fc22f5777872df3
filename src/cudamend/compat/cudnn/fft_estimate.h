/* requires: slices */
/* In FP32, cuDNN ranks direct algorithms above FFTs that are up to four times as fast. Counting
 * operations and bytes tells the two apart without timing them. */
#if CUDNN_MAJOR >= 8
#define CUDAMEND_FFT_TILE 32
#define CUDAMEND_FFT_WORTHWHILE 0.85
/* Each tile of the image starts kernels of its own, which takes as long as this many operations. */
#define CUDAMEND_FFT_TILE_COST 5e8

/* How many float operations this GPU does while it moves one byte. */
CUDAMEND_INLINE double cudamend_operations_per_byte(void) {
  const int major = cudamend_attribute(cudaDevAttrComputeCapabilityMajor);
  const int minor = cudamend_attribute(cudaDevAttrComputeCapabilityMinor);
  const double lanes = major == 7 || ((major == 6 || major == 8) && minor == 0) ? 64 : 128;
  const double bytes = 2.0 * cudamend_attribute(cudaDevAttrMemoryClockRate) *
                       cudamend_attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
  const double operations =
      2 * lanes * cudamend_attribute(cudaDevAttrMultiProcessorCount) * cudamend_attribute(cudaDevAttrClockRate);
  return bytes > 0 && operations > 0 ? operations / bytes : 100;
}

/* The time of an FFT on square tiles, as a share of the direct convolution's. Each frequency is a
 * complex matrix product, whose three matrices are written once and read once. */
CUDAMEND_INLINE double cudamend_fft_share(const cudamend_shape *s, int tile, int slices, double operations_per_byte) {
  const double images = s->x.dims[0] / slices, filters = s->w.dims[0], channels = s->w.dims[1];
  const double frequencies = tile * (tile / 2 + 1);
  double tiles = images, direct = 2 * images * filters * channels;
  int axis;
  for (axis = 2; axis < 4; ++axis) {
    const int step = tile - s->w.dims[axis] + 1;
    if (step < 1) return 1;
    tiles *= (s->y.dims[axis] + step - 1) / step;
    direct *= (double)s->y.dims[axis] * s->w.dims[axis];
  }
  if (direct < tiles / images * CUDAMEND_FFT_TILE_COST) return 1;
  return frequencies / direct *
         (8 * tiles * filters * channels +
          16 * operations_per_byte * (tiles * (filters + channels) + filters * channels));
}

CUDAMEND_INLINE int cudamend_fft_pays(cudamend_plan *plan, const cudamend_problem *p, int tile, size_t limit,
                                      cudamend_choice *choice) {
  const double balance = cudamend_operations_per_byte();
  return cudamend_fft_share(&plan->shape, tile, 1, balance) < CUDAMEND_FFT_WORTHWHILE &&
         cudamend_fit(plan, p, limit, choice) &&
         cudamend_fft_share(&plan->shape, tile, choice->slices, balance) < CUDAMEND_FFT_WORTHWHILE;
}

/* One transform of the whole image if that is small, or else tiles. Both are deterministic. */
CUDAMEND_INLINE int cudamend_choose_fft(cudamend_plan *plan, const cudamend_problem *p, size_t limit,
                                        cudamend_choice *choice) {
  const int whole[] = {CUDNN_CONVOLUTION_FWD_ALGO_FFT, CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT,
                       CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT};
  const int tiled[] = {CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING, CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT_TILING};
  const cudamend_shape *s = &plan->shape;
  const int height = s->x.dims[2] + 2 * s->pads[0], width = s->x.dims[3] + 2 * s->pads[1];
  const int extent = height > width ? height : width;
  if (s->math != CUDNN_FMA_MATH || s->rank != 2 || s->groups != 1) return 0;
  if (s->strides[0] * s->strides[1] * s->dilations[0] * s->dilations[1] != 1) return 0;
  choice->algo = whole[p->pass];
  if (extent <= CUDAMEND_FFT_TILE && cudamend_fft_pays(plan, p, extent <= 16 ? 16 : CUDAMEND_FFT_TILE, limit, choice))
    return 1;
  if (p->pass == CUDAMEND_BACKWARD_FILTER) return 0;
  choice->algo = tiled[p->pass];
  return cudamend_fft_pays(plan, p, CUDAMEND_FFT_TILE, limit, choice);
}
#else
#define cudamend_choose_fft(plan, p, limit, choice) 0
#endif
