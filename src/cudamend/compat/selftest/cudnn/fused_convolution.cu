/* tests: fused_convolution */
/* links: cudnn */
#include <cudnn.h>

#include "cudamend_cudnn.h"
#include "convolution_case.h"

using namespace selftest;

template <typename T>
void check(cudnnHandle_t handle) {
  const ConvolutionCase<T> c(WIDE, FORWARD);
  const Tensor<T> bias({1, WIDE.filters, 1, 1}, 4);
  const cudnnConvolutionFwdAlgo_t algo = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;
  const size_t bytes = c.workspace_bytes(handle, algo);
  const DeviceArray<float> workspace((Values(bytes / sizeof(float) + 1)));
  cudnnActivationDescriptor_t relu;
  MUST(cudnnCreateActivationDescriptor(&relu));
  MUST(cudnnSetActivationDescriptor(relu, CUDNN_ACTIVATION_RELU, CUDNN_NOT_PROPAGATE_NAN, 0));
  MUST(cudnnConvolutionBiasActivationForward(handle, &c.alpha, c.x.desc, c.x.data, c.filter, c.w.data, c.conv, algo,
                                             workspace.data(), bytes, &c.beta, c.y.desc, c.y.data, bias.desc,
                                             bias.data, relu, c.y.desc, c.y.data));
  Values expected = c.reference();
  for_each(c.y.shape, [&](int n, int k, int h, int w) {
    double &value = expected[c.y.shape.at(n, k, h, w)];
    value = std::max(value + bias.initial[k], 0.0);
  });
  c.y.expect("convolution_bias_relu", expected, product_limit<T>());
  MUST(cudnnDestroyActivationDescriptor(relu));
}

int main() { return run({check<float>, check<__half>}); }
