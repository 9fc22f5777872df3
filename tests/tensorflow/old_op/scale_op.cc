#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/shape_inference.h"
#include "third_party/eigen3/unsupported/Eigen/CXX11/Tensor"

using namespace tensorflow;

REGISTER_OP("Triple").Input("x: float").Output("y: float").SetShapeFn([](shape_inference::InferenceContext *c) {
  c->set_output(0, c->input(0));
  return Status::OK();
});

void triple_on_gpu(int count, const float *x, float *y);

template <bool on_gpu>
class TripleOp : public OpKernel {
 public:
  explicit TripleOp(OpKernelConstruction *context) : OpKernel(context) {}

  void Compute(OpKernelContext *context) override {
    const Tensor &x = context->input(0);
    Tensor *y = NULL;
    OP_REQUIRES_OK(context, context->allocate_output(0, x.shape(), &y));
    if (on_gpu) {
      triple_on_gpu(x.NumElements(), x.flat<float>().data(), y->flat<float>().data());
    } else {
      y->flat<float>() = x.flat<float>() * 3.0f;
    }
  }
};

REGISTER_KERNEL_BUILDER(Name("Triple").Device(DEVICE_CPU), TripleOp<false>);
REGISTER_KERNEL_BUILDER(Name("Triple").Device(DEVICE_GPU), TripleOp<true>);
