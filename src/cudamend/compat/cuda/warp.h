/* The mask where a branch tests the warp's number, which its lanes share only if rows are whole warps. */
#define CUDAMEND_ROW_MASK (blockDim.x % 32 ? __activemask() : 0xffffffffu)
/* CUDAMEND_PTX_* spell a shfl or vote instruction for the whole warp, or for the lanes that are active. */
#if defined(__CUDACC__) && (!defined(__CUDACC_VER_MAJOR__) || __CUDACC_VER_MAJOR__ < 9)
/* Before CUDA 9 a warp ran in step, and the intrinsics took no mask. */
#ifndef __shfl_sync
#define __shfl_sync(mask, ...) __shfl(__VA_ARGS__)
#define __shfl_up_sync(mask, ...) __shfl_up(__VA_ARGS__)
#define __shfl_down_sync(mask, ...) __shfl_down(__VA_ARGS__)
#define __shfl_xor_sync(mask, ...) __shfl_xor(__VA_ARGS__)
#define __ballot_sync(mask, ...) __ballot(__VA_ARGS__)
#define __any_sync(mask, ...) __any(__VA_ARGS__)
#define __all_sync(mask, ...) __all(__VA_ARGS__)
#endif
#ifndef __activemask
#define __activemask() __ballot(1)
#endif
#define CUDAMEND_PTX_WARP(name, rest) name rest ";"
#define CUDAMEND_PTX_ACTIVE(name, rest) name rest ";"
#else
#define CUDAMEND_PTX_WARP(name, rest) name ".sync" rest ", 0xffffffff;"
#define CUDAMEND_PTX_ACTIVE(name, rest) \
  "{ .reg .b32 cudamend_mask; activemask.b32 cudamend_mask; " name ".sync" rest ", cudamend_mask; }"
#endif
