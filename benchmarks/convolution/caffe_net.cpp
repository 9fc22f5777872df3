// Times a network in the Caffe that it is linked with.
//
// Usage: caffe_net PROTOTXT forward|training ITERATIONS
// Prints the median milliseconds of an iteration, those of the first, and the MiB of GPU memory in use.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "caffe/net.hpp"
#include "caffe/util/math_functions.hpp"

namespace {

void randomise(caffe::Blob<float> &blob, float deviation) {
  caffe::caffe_gpu_rng_uniform(blob.count(), -deviation, deviation, blob.mutable_gpu_data());
}

double iterate(caffe::Net<float> &net, bool training) {
  const auto start = std::chrono::steady_clock::now();
  net.Forward();
  if (training) net.Backward();
  CUDA_CHECK(cudaDeviceSynchronize());
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int, char **argv) {
  const bool training = std::string(argv[2]) == "training";
  FLAGS_minloglevel = google::GLOG_ERROR;
  caffe::Caffe::set_mode(caffe::Caffe::GPU);
  caffe::Net<float> net(argv[1], training ? caffe::TRAIN : caffe::TEST);
  randomise(*net.input_blobs()[0], 1);
  for (caffe::Blob<float> *weights : net.learnable_params())
    randomise(*weights, weights->num_axes() > 1 ? std::sqrt(6.f / weights->count(1)) : 0.01f);
  const double first = iterate(net, training);
  std::vector<double> times(std::stoi(argv[3]));
  for (double &time : times) time = iterate(net, training);
  std::sort(times.begin(), times.end());
  size_t available, total;
  CUDA_CHECK(cudaMemGetInfo(&available, &total));
  std::printf("%.3f %.0f %zu\n", times[times.size() / 2], first, (total - available) >> 20);
}
