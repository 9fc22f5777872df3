/* tests: option_old_math convolution */
/* links: cudnn */
#include <cudnn.h>

#include "cudamend_cudnn.h"
#include "convolution_case.h"

using namespace selftest;

template <typename T>
void check(cudnnHandle_t handle) {
  for (Pass pass : PASSES)
    for (cudnnMathType_t math : {CUDNN_DEFAULT_MATH, CUDNN_TENSOR_OP_MATH}) {
      const ConvolutionCase<T> c(WIDE, pass);
      MUST(cudnnSetConvolutionMathType(c.conv, math));
      c.launch_with_workspace(handle, 1);
      c.expect(math == CUDNN_DEFAULT_MATH ? "default_math" : "tensor_op_math");
    }
}

int main() { return run({check<float>, check<__half>}); }
