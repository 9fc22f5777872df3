/* tests: old_batch_norm */
/* links: cudnn */
#include <cudnn.h>

#include "cudamend_cudnn.h"
#include "tensors.h"

using namespace selftest;

const Shape IMAGES = {6, 3, 5, 5};
const double EPSILON = 1e-3, FACTOR = 0.25;

template <typename T>
void check_mode(cudnnHandle_t handle, cudnnBatchNormMode_t mode, bool saves) {
  const bool spatial = mode == CUDNN_BATCHNORM_SPATIAL;
  const std::string name = spatial ? "v4_spatial" : "v4_per_activation";
  const Shape each = {1, IMAGES.c, spatial ? 1 : IMAGES.h, spatial ? 1 : IMAGES.w};
  const Tensor<T> x(IMAGES, 1), y(IMAGES, 2);
  const Tensor<Scale<T> > scale(each, 3), bias(each, 4), mean(each, 5), inverse(each, 6), saved_mean(each, 7),
      saved_inverse(each, 8);
  const Scale<T> one = 1, zero = 0;
  const auto slot = [&](int c, int h, int w) { return each.at(0, c, h % each.h, w % each.w); };
  const auto normalized = [&](const Values &centre, const Values &factor) {
    Values result;
    for_each(IMAGES, [&](int n, int c, int h, int w) {
      const size_t i = slot(c, h, w);
      result.push_back(scale.initial[i] * (x.initial[IMAGES.at(n, c, h, w)] - centre[i]) * factor[i] + bias.initial[i]);
    });
    return result;
  };

  MUST(cudnnBatchNormalizationForwardInference(handle, mode, &one, &zero, x.desc, x.data, y.desc, y.data, scale.desc,
                                               scale.data, bias.data, mean.data, inverse.data, EPSILON));
  y.expect(name + "_inference", normalized(mean.initial, inverse.initial));

  MUST(cudnnBatchNormalizationForwardTraining(handle, mode, &one, &zero, x.desc, x.data, y.desc, y.data, scale.desc,
                                              scale.data, bias.data, FACTOR, mean.data, inverse.data, EPSILON,
                                              saves ? saved_mean.data : nullptr, saves ? saved_inverse.data : nullptr));
  Values batch_mean(each.count()), batch_inverse(each.count());
  const double samples = IMAGES.count() / each.count();
  for_each(IMAGES, [&](int n, int c, int h, int w) {
    const double value = x.initial[IMAGES.at(n, c, h, w)];
    batch_mean[slot(c, h, w)] += value / samples;
    batch_inverse[slot(c, h, w)] += value * value / samples;
  });
  for (size_t i = 0; i < each.count(); ++i)
    batch_inverse[i] = 1 / std::sqrt(batch_inverse[i] - batch_mean[i] * batch_mean[i] + EPSILON);
  y.expect(name + "_training", normalized(batch_mean, batch_inverse));
  mean.expect(name + "_running_mean", blend(FACTOR, batch_mean, 1 - FACTOR, mean.initial), limit<T>());
  inverse.expect(name + "_running_inverse", blend(FACTOR, batch_inverse, 1 - FACTOR, inverse.initial), limit<T>());
}

template <typename T>
void check(cudnnHandle_t handle) {
  check_mode<T>(handle, CUDNN_BATCHNORM_SPATIAL, true);
  check_mode<T>(handle, CUDNN_BATCHNORM_PER_ACTIVATION, false);
}

int main() { return run({check<float>, check<double>, check<__half>}); }
