/* requires: workspace */
/* Beside today's convolutions, cuDNN's calls for a bias and its gradient are slow: the gradient can
 * take longer than the rest of the layer. These kernels have a fixed order, so their results repeat.
 * Files that nvcc does not compile keep cuDNN's, and so does a workspace cap of 0. */
#if CUDNN_MAJOR >= 7 && defined(__CUDACC__)
#define CUDAMEND_SUM_THREADS 1024
#define CUDAMEND_ADD_THREADS 256
#define CUDAMEND_BIAS_LOADS 8

extern "C++" {
/* One block for each channel. A plane is one channel of one image. */
template <typename T>
__global__ void __launch_bounds__(CUDAMEND_SUM_THREADS)
    cudamend_sum_planes(const T *y, int images, int plane, int image_stride, int channel_stride, T alpha, T beta, T *b) {
  __shared__ T sums[CUDAMEND_SUM_THREADS];
  const int skipped_images = CUDAMEND_SUM_THREADS / plane, skipped_values = CUDAMEND_SUM_THREADS % plane;
  int image = threadIdx.x / plane, offset = threadIdx.x % plane;
  T sum = 0;
  y += (size_t)blockIdx.x * channel_stride;
  while (image < images) {
    T values[CUDAMEND_BIAS_LOADS];
#pragma unroll
    for (int i = 0; i < CUDAMEND_BIAS_LOADS; ++i) {
      values[i] = image < images ? y[(size_t)image * image_stride + offset] : 0;
      offset += skipped_values;
      image += skipped_images + (offset >= plane);
      if (offset >= plane) offset -= plane;
    }
#pragma unroll
    for (int i = 1; i < CUDAMEND_BIAS_LOADS; ++i) values[0] += values[i];
    sum += values[0];
  }
  sums[threadIdx.x] = sum;
  for (unsigned width = CUDAMEND_SUM_THREADS / 2; width; width /= 2) {
    __syncthreads();
    if (threadIdx.x < width) sums[threadIdx.x] += sums[threadIdx.x + width];
  }
  if (threadIdx.x == 0) b[blockIdx.x] = alpha * sums[0] + (beta == 0 ? 0 : beta * b[blockIdx.x]);
}

/* A plane has `pieces` blocks. */
template <typename T>
__global__ void cudamend_add_to_planes(const T *b, int channels, int plane, int pieces, int image_stride,
                                       int channel_stride, T *y) {
  const int piece = blockIdx.x % pieces, channel = blockIdx.x / pieces % channels, image = blockIdx.x / pieces / channels;
  const int first = piece * CUDAMEND_ADD_THREADS * CUDAMEND_BIAS_LOADS + threadIdx.x;
  const T bias = b[channel];
  T values[CUDAMEND_BIAS_LOADS];
  y += (size_t)image * image_stride + (size_t)channel * channel_stride + first;
#pragma unroll
  for (int i = 0; i < CUDAMEND_BIAS_LOADS; ++i)
    values[i] = i * CUDAMEND_ADD_THREADS < plane - first ? y[i * CUDAMEND_ADD_THREADS] : 0;
#pragma unroll
  for (int i = 0; i < CUDAMEND_BIAS_LOADS; ++i)
    if (i * CUDAMEND_ADD_THREADS < plane - first) y[i * CUDAMEND_ADD_THREADS] = values[i] + bias;
}

/* How many values a plane has, or 0 unless `y` is float with packed planes and `b` a packed row. */
CUDAMEND_INLINE int cudamend_plane_size(cudnnTensorDescriptor_t y_desc, cudnnTensorDescriptor_t b_desc,
                                        cudamend_tensor *y) {
  cudamend_tensor b;
  int plane = 1;
  if (cudnnGetTensorNdDescriptor(y_desc, CUDNN_DIM_MAX, &y->type, &y->rank, y->dims, y->strides) ||
      cudnnGetTensorNdDescriptor(b_desc, CUDNN_DIM_MAX, &b.type, &b.rank, b.dims, b.strides))
    return 0;
  if (y->type != CUDNN_DATA_FLOAT || b.type != y->type || y->rank < 3 || b.rank != y->rank) return 0;
  if (b.dims[0] != 1 || b.dims[1] != y->dims[1] || b.strides[1] != 1) return 0;
  for (int axis = y->rank - 1; axis >= 2; plane *= y->dims[axis--])
    if (y->strides[axis] != plane || b.dims[axis] != 1) return 0;
  return plane;
}

CUDAMEND_INLINE int cudamend_start_kernel(cudnnHandle_t handle, const void *kernel, int blocks, int threads,
                                          void **arguments) {
  cudaStream_t stream;
  return cudamend_workspace_limit(NULL) && cudnnGetStream(handle, &stream) == CUDNN_STATUS_SUCCESS &&
         cudamend_succeeded(
             cudaLaunchKernel(kernel, dim3(blocks), dim3(threads), arguments, 0, stream ? stream : cudaStreamLegacy));
}

/* Both leave small planes, which would keep few threads busy, to cuDNN. */
CUDAMEND_INLINE cudnnStatus_t cudamend_bias_gradient(cudnnHandle_t handle, const void *alpha,
                                                     cudnnTensorDescriptor_t y_desc, const void *y_data,
                                                     const void *beta, cudnnTensorDescriptor_t b_desc, void *b_data) {
  cudamend_tensor y;
  int plane = cudamend_plane_size(y_desc, b_desc, &y);
  void *arguments[] = {&y_data, &y.dims[0], &plane, &y.strides[0], &y.strides[1], (void *)alpha, (void *)beta, &b_data};
  if (plane >= 32 && alpha && beta && y_data && b_data &&
      cudamend_start_kernel(handle, (const void *)cudamend_sum_planes<float>, y.dims[1], CUDAMEND_SUM_THREADS, arguments))
    return CUDNN_STATUS_SUCCESS;
  return cudnnConvolutionBackwardBias(handle, alpha, y_desc, y_data, beta, b_desc, b_data);
}

CUDAMEND_INLINE cudnnStatus_t cudamend_add_tensor(cudnnHandle_t handle, const void *alpha,
                                                  cudnnTensorDescriptor_t b_desc, const void *b_data, const void *beta,
                                                  cudnnTensorDescriptor_t y_desc, void *y_data) {
  const int piece = CUDAMEND_ADD_THREADS * CUDAMEND_BIAS_LOADS;
  cudamend_tensor y;
  int plane = cudamend_plane_size(y_desc, b_desc, &y), pieces = (plane - 1) / piece + 1;
  void *arguments[] = {&b_data, &y.dims[1], &plane, &pieces, &y.strides[0], &y.strides[1], &y_data};
  if (plane >= 512 && alpha && beta && y_data && b_data && *(const float *)alpha == 1 && *(const float *)beta == 1 &&
      cudamend_start_kernel(handle, (const void *)cudamend_add_to_planes<float>, y.dims[0] * y.dims[1] * pieces,
                            CUDAMEND_ADD_THREADS, arguments))
    return CUDNN_STATUS_SUCCESS;
  return cudnnAddTensor(handle, alpha, b_desc, b_data, beta, y_desc, y_data);
}
}
#define cudnnConvolutionBackwardBias cudamend_bias_gradient
#define cudnnAddTensor cudamend_add_tensor
#endif
