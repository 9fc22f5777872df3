// Puts the scripted queries behind the adapters, and prints one named observation a line.
#include <cudnn.h>

#include "cudamend_cudnn.h"

#include <atomic>
#include <cstdio>
#include <thread>
#include <vector>

extern "C" {
extern int questions;
extern cudnnDataType_t seen_compute_type;
extern cudnnMathType_t seen_math;
int choose_in_c(cudnnTensorDescriptor_t, cudnnFilterDescriptor_t, cudnnConvolutionDescriptor_t);
}

struct Layer {
  cudnnTensorDescriptor_t x;
  cudnnFilterDescriptor_t w;
  cudnnConvolutionDescriptor_t conv;

  explicit Layer(int batch, cudnnDataType_t type = CUDNN_DATA_FLOAT) {
    cudnnCreateTensorDescriptor(&x);
    cudnnCreateFilterDescriptor(&w);
    cudnnCreateConvolutionDescriptor(&conv);
    reshape(batch, type);
    cudnnSetFilter4dDescriptor(w, type, 3, 3, 3, 3);
    cudnnSetConvolution2dDescriptor(conv, 1, 1, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION);
  }

  void reshape(int batch, cudnnDataType_t type = CUDNN_DATA_FLOAT) {
    cudnnSetTensor4dDescriptor(x, CUDNN_TENSOR_NCHW, type, batch, 3, 8, 8);
  }

  int choose(size_t limit, cudnnConvolutionFwdPreference_t preference = CUDNN_CONVOLUTION_FWD_SPECIFY_WORKSPACE_LIMIT) {
    cudnnConvolutionFwdAlgo_t algo;
    return cudnnGetConvolutionForwardAlgorithm(NULL, x, w, conv, x, preference, limit, &algo) ? -1 : algo;
  }

  int size(int algo) {
    size_t bytes = 0;
    cudnnGetConvolutionForwardWorkspaceSize(NULL, x, w, conv, x, cudnnConvolutionFwdAlgo_t(algo), &bytes);
    return int(bytes);
  }
};

void show(const char *name, int value) { std::printf("%s %d\n", name, value); }

void show_limits() {
  Layer layer(1);
  show("fastest", layer.choose(0, CUDNN_CONVOLUTION_FWD_PREFER_FASTEST));
  show("exact_fit", layer.choose(4096));
  show("just_short", layer.choose(4095));
  show("no_workspace", layer.choose(1 << 20, CUDNN_CONVOLUTION_FWD_NO_WORKSPACE));
  show("size", layer.size(1));
  layer.reshape(2);
  show("reshaped", layer.choose(4096));
  cudnnSetConvolutionMathType(layer.conv, CUDNN_TENSOR_OP_MATH);
  show("own_math", layer.choose(0));
  cudnnSetFilter4dDescriptor(layer.w, CUDNN_DATA_FLOAT, 3, 3, 5, 5);
  show("five_by_five", layer.choose(-1));
}

void show_caching() {
  Layer layer(1);
  cudnnConvolutionFwdAlgoPerf_t top;
  int returned;
  questions = 0;
  layer.choose(2000);
  layer.size(4);
  cudnnGetConvolutionForwardAlgorithm_v7(NULL, layer.x, layer.w, layer.conv, layer.x, 1, &returned, &top);
  show("ranked_first", returned == 1 ? top.algo : -1);
  show("from_c", choose_in_c(layer.x, layer.w, layer.conv));
  show("repeated_questions", questions);

  std::atomic<int> wrong(0);
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i)
    threads.emplace_back([&] {
      Layer own(1);
      for (int batch = 100; batch < 300; ++batch) {
        own.reshape(batch);
        wrong += own.size(own.choose(-1)) != 4096 * batch;
      }
    });
  for (std::thread &thread : threads) thread.join();
  show("wrong_in_threads", wrong);
  show("questions_in_threads", questions);

  for (int batch = 300; batch < 20000; ++batch) {
    layer.reshape(batch);
    layer.choose(-1);
  }
  int plans = 0;
  for (cudamend_plan *plan : cudamend_machine_2.devices[0].plans)
    for (; plan; plan = plan->next) ++plans;
  show("plans", plans);
}

void show_types(const char *compute_name, const char *fma_name, cudnnDataType_t type) {
  Layer(50, type).choose(0);
  show(compute_name, seen_compute_type);
  show(fma_name, seen_math == CUDNN_FMA_MATH);
}

void show_own_math(const char *name, int batch, cudnnDataType_t type, cudnnMathType_t math) {
  Layer layer(batch, type);
  cudnnSetConvolutionMathType(layer.conv, math);
  layer.choose(0);
  show(name, seen_math);
}

void show_fused(const char *name, cudnnDataType_t type) {
  const Layer layer(55, type);
  cudnnConvolutionBiasActivationForward(NULL, NULL, layer.x, NULL, layer.w, NULL, layer.conv,
                                        CUDNN_CONVOLUTION_FWD_ALGO_GEMM, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL,
                                        layer.x, NULL);
  show(name, seen_math == CUDNN_FMA_MATH);
}

void show_fft(const char *name, int batch, int channels, int window, double operations_per_byte, int size = 56) {
  cudamend_shape s = {};
  s.x.dims[0] = batch;
  s.w.dims[0] = s.w.dims[1] = channels;
  s.w.dims[2] = s.w.dims[3] = window;
  s.y.dims[2] = s.y.dims[3] = size;
  show(name, cudamend_fft_share(&s, 32, 1, operations_per_byte) < CUDAMEND_FFT_WORTHWHILE);
}

void show_verdicts() {
  cudamend_verdict verdict;
  show("recalled", cudamend_recall(7, &verdict) ? verdict.algo * 100 + verdict.slices * 10 + verdict.engine : -1);
  show("recalled_other", cudamend_recall(8, &verdict) ? verdict.algo : -1);
  cudamend_record(7, {5, 1, CUDAMEND_NO_ENGINE});
  cudamend_record(7, {6, 4, 2});
}

void show_version_1_shapes() {
  Layer layer(2);
  int n, c, h, w;
  cudnnSetFilterDescriptor(layer.w, CUDNN_DATA_FLOAT, 5, 3, 4, 2);
  cudnnSetConvolutionDescriptor(layer.conv, layer.x, layer.w, 1, 0, 1, 2, 1, 1, CUDNN_CROSS_CORRELATION);
  layer.reshape(9);
  const char *const names[] = {"v1_output", "v1_filter", "v1_input"};
  for (int path = 0; path < 3; ++path) {
    cudnnGetOutputTensor4dDim(layer.conv, cudnnConvolutionPath_t(path), &n, &c, &h, &w);
    show(names[path], n * 1000 + c * 100 + h * 10 + w);
  }
  cudnnDestroyConvolutionDescriptor(layer.conv);
  show("v1_left_over", cudamend_v1_list_1.first != NULL);
}

int main() {
  show_limits();
  show_types("float_computes_in", "float_fma", CUDNN_DATA_FLOAT);
  show_types("double_computes_in", "double_fma", CUDNN_DATA_DOUBLE);
  show_types("half_computes_in", "half_fma", CUDNN_DATA_HALF);
  show_own_math("float_default", 51, CUDNN_DATA_FLOAT, CUDNN_DEFAULT_MATH);
  show_own_math("float_tensor_op", 52, CUDNN_DATA_FLOAT, CUDNN_TENSOR_OP_MATH);
  show_own_math("float_conversion", 53, CUDNN_DATA_FLOAT, CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION);
  show_own_math("half_tensor_op", 54, CUDNN_DATA_HALF, CUDNN_TENSOR_OP_MATH);
  show_fused("fused_half_fma", CUDNN_DATA_HALF);
  show_fused("fused_float_fma", CUDNN_DATA_FLOAT);
  show_fft("fft_deep", 32, 256, 3, 20);
  show_fft("fft_one_image", 1, 256, 3, 20);
  show_fft("fft_many_small_tiles", 1, 64, 3, 14, 224);
  show_fft("fft_few_channels", 32, 3, 3, 20);
  show_fft("fft_one_by_one", 32, 256, 1, 20);
  show_fft("fft_huge_filter", 32, 256, 33, 20);
  show_fft("fft_slow_memory", 32, 256, 3, 80);
  show_verdicts();
  show_caching();
  show_version_1_shapes();
}
