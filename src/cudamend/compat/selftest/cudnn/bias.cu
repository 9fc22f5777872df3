/* tests: bias */
/* links: cudnn */
#include <cudnn.h>

#include "cudamend_cudnn.h"
#include "tensors.h"

using namespace selftest;

/* With groups, only the first one's channels take part, in a tensor with gaps. */
template <typename T>
void check_shape(cudnnHandle_t handle, Shape shape, int groups, Scale<T> beta) {
  const int channels = shape.c / groups;
  const Tensor<T> y(shape, 1, groups), b({1, channels, 1, 1}, 2);
  const Scale<T> alpha = 0.5, one = 1;
  MUST(cudnnConvolutionBackwardBias(handle, &alpha, y.desc, y.data, &beta, b.desc, b.data));
  Values sums(channels);
  for_each({shape.n, channels, shape.h, shape.w},
           [&](int n, int c, int h, int w) { sums[c] += y.initial[shape.at(n, c, h, w)]; });
  b.expect("bias_gradient", blend(alpha, sums, beta, b.initial));

  const Values bias = b.array.values();
  Values added = y.initial;
  MUST(cudnnAddTensor(handle, &one, b.desc, b.data, &one, y.desc, y.data));
  for_each({shape.n, channels, shape.h, shape.w},
           [&](int n, int c, int h, int w) { added[shape.at(n, c, h, w)] += bias[c]; });
  y.expect("bias", added);
}

template <typename T>
void check(cudnnHandle_t handle) {
  check_shape<T>(handle, {3, 5, 67, 61}, 1, 0);
  check_shape<T>(handle, {70, 6, 13, 13}, 2, 1);
  check_shape<T>(handle, {2, 4, 32, 32}, 2, 0.25);
  check_shape<T>(handle, {9, 7, 1, 1}, 1, 1);
}

int main() { return run({check<float>, check<double>}); }
