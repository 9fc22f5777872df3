/* requires: warp */
/* Since Volta the lanes of a warp can run apart. These keep those that share memory in step.
 * CUDAMEND_IN_STEP: `lanes` all finish their writes before any evaluates the value, and all have it
 *                   before any goes on.
 * CUDAMEND_LANES:   tests a condition in the same way. It gives those of `lanes` for which it holds,
 *                   and 0 to the others. */
#define CUDAMEND_IN_STEP(lanes, ...) (__syncwarp(lanes), cudamend_after_all(lanes, (__VA_ARGS__)))
#define CUDAMEND_LANES(lanes, ...) (__syncwarp(lanes), cudamend_lanes_with(lanes, !!(__VA_ARGS__)))
#ifdef __CUDACC__
#if (!defined(__CUDACC_VER_MAJOR__) || __CUDACC_VER_MAJOR__ < 9) && !defined(__syncwarp)
#define __syncwarp(lanes) ((void)(lanes))
#endif
template <typename T> static __device__ __forceinline__ T cudamend_after_all(unsigned lanes, T value) {
  __syncwarp(lanes);
  return value;
}
template <typename T> static __device__ __forceinline__ unsigned cudamend_lanes_with(unsigned lanes, T holds) {
  const unsigned holding = cudamend_after_all(lanes, __ballot_sync(lanes, holds));
  return holds ? holding : 0;
}
#endif
