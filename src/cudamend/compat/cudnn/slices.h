/* requires: scale workspace */
/* An algorithm whose workspace exceeds the cap can still run on slices of the batch. */
#if CUDNN_MAJOR >= 7
#define CUDAMEND_MAX_SLICES 16

/* 0 for the types that keep the program's algorithm. */
CUDAMEND_INLINE size_t cudamend_element_bytes(cudnnDataType_t type) {
  return type == CUDNN_DATA_DOUBLE ? 8 : type == CUDNN_DATA_FLOAT ? 4 : type == CUDNN_DATA_HALF ? 2 : 0;
}

CUDAMEND_INLINE cudnnStatus_t cudamend_slice_tensor(cudamend_tensor whole, int slices,
                                                    cudnnTensorDescriptor_t *slice) {
  if (!*slice) CUDAMEND_TRY(cudnnCreateTensorDescriptor(slice));
  whole.dims[0] /= slices;
  return cudnnSetTensorNdDescriptor(*slice, whole.type, whole.rank, whole.dims, whole.strides);
}

/* Narrows `p` to one slice. */
CUDAMEND_INLINE cudnnStatus_t cudamend_slice(cudamend_plan *plan, cudamend_problem *p, int slices) {
  if (slices == 1) return CUDNN_STATUS_SUCCESS;
  if (slices != plan->slices) {
    plan->slices = 0;
    CUDAMEND_TRY(cudamend_slice_tensor(plan->shape.x, slices, &plan->x_slice));
    CUDAMEND_TRY(cudamend_slice_tensor(plan->shape.y, slices, &plan->y_slice));
    plan->slices = slices;
  }
  p->x = plan->x_slice;
  p->y = plan->y_slice;
  return CUDNN_STATUS_SUCCESS;
}

CUDAMEND_INLINE const void *cudamend_next_slice(const void *data, const cudamend_tensor *whole, int slices) {
  const size_t elements = (size_t)(whole->dims[0] / slices) * (size_t)whole->strides[0];
  return (const char *)data + elements * cudamend_element_bytes(whole->type);
}

/* Returns 0, with the output untouched, if there is no workspace or cuDNN refuses to start. */
CUDAMEND_INLINE int cudamend_run_borrowing(cudamend_plan *plan, const cudamend_problem *whole,
                                           cudamend_operands o, cudamend_choice choice,
                                           cudnnStatus_t *status) {
  cudamend_problem p = *whole;
  cudamend_workspace *workspace = NULL;
  int done;
  if (cudamend_slice(plan, &p, choice.slices) != CUDNN_STATUS_SUCCESS) return 0;
  if (choice.bytes && !(workspace = cudamend_borrow(plan->device, p.handle, choice.bytes))) return 0;
  for (done = 0; done < choice.slices; ++done) {
    *status = cudamend_launch(&p, &o, choice.algo, workspace ? workspace->memory : NULL, choice.bytes);
    if (*status != CUDNN_STATUS_SUCCESS) break;
    o.x = cudamend_next_slice(o.x, &plan->shape.x, choice.slices);
    o.y = cudamend_next_slice(o.y, &plan->shape.y, choice.slices);
    if (p.pass == CUDAMEND_BACKWARD_FILTER) o.beta = cudamend_scale(plan->shape.w.type, 1);
  }
  if (workspace) cudamend_give_back(workspace);
  return done > 0;
}

/* Finds the fewest slices with which choice->algo fits in `limit`. */
CUDAMEND_INLINE int cudamend_fit(cudamend_plan *plan, const cudamend_problem *whole, size_t limit,
                                 cudamend_choice *choice) {
  for (choice->slices = 1; choice->slices <= CUDAMEND_MAX_SLICES; ++choice->slices) {
    cudamend_problem p = *whole;
    if (plan->shape.x.dims[0] % choice->slices) continue;
    if (cudamend_slice(plan, &p, choice->slices) != CUDNN_STATUS_SUCCESS) return 0;
    if (cudamend_ask_size(&p, choice->algo, &choice->bytes) == CUDNN_STATUS_SUCCESS && choice->bytes <= limit)
      return 1;
  }
  return 0;
}
#endif
