#if __has_include(<cuda_runtime.h>)
#include <cuda.h>
#include <cuda_runtime.h>

#define THCudaCheck(call) \
  do { \
    cudaError_t cudamend_status = (call); \
    THAssertMsg(cudamend_status == cudaSuccess, "cuda runtime error (%d) : %s at %s:%d", (int)cudamend_status, \
                cudaGetErrorString(cudamend_status), __FILE__, __LINE__); \
  } while (0)
#define THCAssertSameGPU(condition) THAssertMsg(condition, "arguments are located on different GPUs")
#define THCCeilDiv(a, b) (((a) + (b) - 1) / (b))

static inline cudaStream_t THCState_getCurrentStream(THCState *unused) {
  return (cudaStream_t)cudamend_th_eval("lambda: torch.cuda.current_stream().cuda_stream", "p").pointer;
}
#endif
