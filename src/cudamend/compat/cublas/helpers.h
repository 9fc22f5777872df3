/* The handle-free helpers of cublas.h. The library still has them, and cublas_v2.h does not declare them. */
#include <cublas_v2.h>

#ifndef cublasStatus
#define cublasStatus cublasStatus_t
#endif
#ifdef __cplusplus
extern "C" {
#endif
cublasStatus_t CUBLASWINAPI cublasInit(void);
cublasStatus_t CUBLASWINAPI cublasShutdown(void);
cublasStatus_t CUBLASWINAPI cublasGetError(void);
cublasStatus_t CUBLASWINAPI cublasAlloc(int count, int size, void **pointer);
cublasStatus_t CUBLASWINAPI cublasFree(void *pointer);
cublasStatus_t CUBLASWINAPI cublasSetKernelStream(cudaStream_t stream);
#ifdef __cplusplus
}
#endif
