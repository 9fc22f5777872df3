/* NVIDIA's own header wins where the CUDA samples are on the include path. */
#ifdef __has_include
#if __has_include(<helper_cuda.h>)
#define CUDAMEND_REAL_HELPER_CUDA
#endif
#endif
#ifdef CUDAMEND_REAL_HELPER_CUDA
#include <helper_cuda.h>
#else
#include <cuda_runtime.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

/* Every CUDA library has a status type of its own, in which 0 means success. */
template <typename Status>
inline const char *_cudaGetErrorEnum(Status) { return "library error"; }
inline const char *_cudaGetErrorEnum(cudaError_t status) { return cudaGetErrorName(status); }

template <typename Status>
inline void cudamend_report(Status status, const char *what, const char *file, int line, bool fatal) {
  if (!status) return;
  fprintf(stderr, "%s:%d: %s: CUDA status %d (%s)\n", file, line, what, (int)status, _cudaGetErrorEnum(status));
  if (fatal) exit(EXIT_FAILURE);
}

#define checkCudaErrors(call) cudamend_report((call), #call, __FILE__, __LINE__, true)
#define getLastCudaError(message) cudamend_report(cudaGetLastError(), message, __FILE__, __LINE__, true)
#define printLastCudaError(message) cudamend_report(cudaGetLastError(), message, __FILE__, __LINE__, false)

inline int ftoi(float value) { return (int)(value < 0 ? value - 0.5 : value + 0.5); }

/* FP32 lanes in a multiprocessor. Source: the throughput table of the CUDA programming guide. */
inline int _ConvertSMVer2Cores(int major, int minor) {
  if (major < 3) return minor ? 48 : 32;
  if (major == 3) return 192;
  return major == 7 || (minor == 0 && (major == 6 || major == 8)) ? 64 : 128;
}

inline int cudamend_attribute(cudaDeviceAttr attribute, int device) {
  int value = 0;
  checkCudaErrors(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

inline int gpuGetMaxGflopsDeviceId() {
  int count = 0, best = 0;
  double best_rate = 0;
  checkCudaErrors(cudaGetDeviceCount(&count));
  for (int device = 0; device < count; ++device) {
    if (cudamend_attribute(cudaDevAttrComputeMode, device) == cudaComputeModeProhibited) continue;
    const int lanes = _ConvertSMVer2Cores(cudamend_attribute(cudaDevAttrComputeCapabilityMajor, device),
                                          cudamend_attribute(cudaDevAttrComputeCapabilityMinor, device));
    const double rate = (double)lanes * cudamend_attribute(cudaDevAttrMultiProcessorCount, device) *
                        cudamend_attribute(cudaDevAttrClockRate, device);
    if (rate > best_rate) best = device, best_rate = rate;
  }
  return best;
}

/* Negative if there is no such device. */
inline int gpuDeviceInit(int device) {
  int count = 0;
  checkCudaErrors(cudaGetDeviceCount(&count));
  if (device >= count) return -device;
  checkCudaErrors(cudaSetDevice(MAX(device, 0)));
  return MAX(device, 0);
}

/* Selects the device that `-device=N` names, or else the fastest. */
inline int findCudaDevice(int argc, const char **argv) {
  int device = -1;
  for (int at = 1; at < argc; ++at) sscanf(argv[at] + strspn(argv[at], "-"), "device=%d", &device);
  if (device < 0) device = gpuGetMaxGflopsDeviceId();
  checkCudaErrors(cudaSetDevice(device));
  return device;
}

inline bool checkCudaCapabilities(int major, int minor) {
  int device = 0;
  checkCudaErrors(cudaGetDevice(&device));
  const int has = cudamend_attribute(cudaDevAttrComputeCapabilityMajor, device);
  return has > major || (has == major && cudamend_attribute(cudaDevAttrComputeCapabilityMinor, device) >= minor);
}
#endif
