/* tests: rnn_descriptor rnn_flat_weights */
/* links: cudnn */
#include <cudnn.h>

#include "cudamend_cudnn.h"
#include "tensors.h"

using namespace selftest;

/* The first matrix and bias of an LSTM. */
void check(cudnnHandle_t handle) {
  const int inputs = 24, hidden = 32, step[] = {8, inputs, 1}, strides[] = {inputs, 1, 1};
  cudnnDropoutDescriptor_t dropout;
  cudnnRNNDescriptor_t rnn;
  cudnnTensorDescriptor_t x;
  cudnnFilterDescriptor_t all, shape;
  size_t bytes;
  MUST(cudnnCreateDropoutDescriptor(&dropout));
  MUST(cudnnSetDropoutDescriptor(dropout, handle, 0, NULL, 0, 0));
  MUST(cudnnCreateRNNDescriptor(&rnn));
  MUST(cudnnSetRNNDescriptor(rnn, hidden, 1, dropout, CUDNN_LINEAR_INPUT, CUDNN_UNIDIRECTIONAL, CUDNN_LSTM,
                             CUDNN_DATA_FLOAT));
  MUST(cudnnCreateTensorDescriptor(&x));
  MUST(cudnnSetTensorNdDescriptor(x, CUDNN_DATA_FLOAT, 3, step, strides));
  MUST(cudnnGetRNNParamsSize(handle, rnn, x, &bytes, CUDNN_DATA_FLOAT));
  const int count[] = {int(bytes / sizeof(float)), 1, 1};
  const DeviceArray<float> weights((Values(count[0])));
  MUST(cudnnCreateFilterDescriptor(&all));
  MUST(cudnnSetFilterNdDescriptor(all, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 3, count));
  MUST(cudnnCreateFilterDescriptor(&shape));
  Values got;
  for (const auto find : {cudnnGetRNNLinLayerMatrixParams, cudnnGetRNNLinLayerBiasParams}) {
    void *address;
    int rank, dims[3];
    cudnnDataType_t type;
    cudnnTensorFormat_t format;
    MUST(find(handle, rnn, 0, x, all, weights.data(), 0, shape, &address));
    MUST(cudnnGetFilterNdDescriptor(shape, 3, &type, &format, &rank, dims));
    got.insert(got.end(), dims, dims + rank);
  }
  report("rnn_weight_shapes", got, {double(hidden * inputs), 1, 1, double(hidden), 1, 1}, 0);
}

int main() { return run({check}); }
