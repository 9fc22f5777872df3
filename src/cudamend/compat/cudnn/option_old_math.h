/* This tree was written for cuDNN 7 or older, where CUDNN_DEFAULT_MATH and CUDNN_TENSOR_OP_MATH
 * both left float data in FP32. */
#define CUDAMEND_OLD_MATH 1
