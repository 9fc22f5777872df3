/* requires: shared_state problem */
/* What is known about each convolution shape on each GPU. cuDNN 8 and 9 take up to a millisecond
 * to answer a query, and old programs repeat theirs before every pass. */
#if CUDNN_MAJOR >= 7
#define CUDAMEND_MAX_DEVICES 64
#define CUDAMEND_BUCKETS 256
#define CUDAMEND_PLANS_PER_BUCKET 16
#define CUDAMEND_MAX_WORKSPACES 16
#define CUDAMEND_GRAPH_NODES 9

typedef struct {
  cudnnDataType_t type;
  int rank, dims[CUDNN_DIM_MAX], strides[CUDNN_DIM_MAX];
} cudamend_tensor;

/* The contents of the descriptors: programs reshape them, so their addresses say nothing. */
typedef struct {
  cudamend_pass pass;
  cudamend_tensor x, w, y;
  cudnnTensorFormat_t filter_format;
  int rank, pads[CUDNN_DIM_MAX], strides[CUDNN_DIM_MAX], dilations[CUDNN_DIM_MAX], groups;
  cudnnConvolutionMode_t mode;
  cudnnDataType_t compute_type;
  cudnnMathType_t math;
  int reorder;
} cudamend_shape;

/* An algorithm that runs on `slices` equal parts of the batch, one after the other. Without slices,
 * it is no choice. */
typedef struct {
  int algo, slices;
  size_t bytes;
} cudamend_choice;

/* A kernel of the graph API, which is made for one value of beta. */
typedef struct {
  void *nodes[CUDAMEND_GRAPH_NODES]; /* The descriptors that lead to it. The last one runs. */
  int adds;
  size_t bytes;
} cudamend_engine;

typedef struct cudamend_plan {
  struct cudamend_plan *next;
  struct cudamend_device *device;
  cudamend_shape shape;
  int users;                         /* Calls that go on using the plan without the lock. */
  cudnnConvolutionDescriptor_t conv; /* Stands in for the caller's, where that does not suit. */
  int ranked;
  cudamend_ranking ranking;
  struct {
    int known;
    cudnnStatus_t status;
    size_t bytes;
  } sizes[CUDAMEND_MAX_ALGORITHMS];
  int asked; /* The program took its algorithm from the ranking. */
  int compared, compared_with;
  cudamend_choice better;
  int tuned;
  cudamend_choice fastest;
  cudamend_engine engine; /* Set if it was faster still. */
  int slices;
  cudnnTensorDescriptor_t x_slice, y_slice;
} cudamend_plan;

typedef struct {
  void *pool, *memory;
  size_t bytes;
  cudaEvent_t done; /* Follows the last work that uses the memory. */
  cudnnHandle_t last_handle;
  cudaStream_t last_stream;
  size_t last_use;
} cudamend_workspace;

/* One lock per GPU, so that waiting for one never holds up a thread that feeds another. */
typedef struct cudamend_device {
  cudamend_mutex mutex;
  cudamend_plan *plans[CUDAMEND_BUCKETS];
  cudamend_workspace workspaces[CUDAMEND_MAX_WORKSPACES];
  size_t workspace_uses;
} cudamend_device;

typedef struct {
  cudamend_device devices[CUDAMEND_MAX_DEVICES];
} cudamend_machine;

/* The number changes with the layout: one program may load libraries with different headers. */
CUDAMEND_DEFINE_SHARED(cudamend_machine, cudamend_machine_2)

CUDAMEND_INLINE cudnnStatus_t cudamend_describe(const cudamend_problem *p, cudamend_shape *s) {
  memset(s, 0, sizeof *s);
  s->pass = p->pass;
  CUDAMEND_TRY(cudnnGetTensorNdDescriptor(p->x, CUDNN_DIM_MAX, &s->x.type, &s->x.rank, s->x.dims,
                                          s->x.strides));
  CUDAMEND_TRY(cudnnGetTensorNdDescriptor(p->y, CUDNN_DIM_MAX, &s->y.type, &s->y.rank, s->y.dims,
                                          s->y.strides));
  CUDAMEND_TRY(cudnnGetFilterNdDescriptor(p->w, CUDNN_DIM_MAX, &s->w.type, &s->filter_format,
                                          &s->w.rank, s->w.dims));
  CUDAMEND_TRY(cudnnGetConvolutionNdDescriptor(p->conv, CUDNN_DIM_MAX - 2, &s->rank, s->pads,
                                               s->strides, s->dilations, &s->mode, &s->compute_type));
  CUDAMEND_TRY(cudnnGetConvolutionGroupCount(p->conv, &s->groups));
#if CUDNN_VERSION >= 7600
  {
    cudnnReorderType_t reorder;
    CUDAMEND_TRY(cudnnGetConvolutionReorderType(p->conv, &reorder));
    s->reorder = (int)reorder;
  }
#endif
  return cudnnGetConvolutionMathType(p->conv, &s->math);
}

/* Two things cannot be settled until the tensors are known: the compute type, which the setters of
 * cuDNN 5 and older do not take, and FP32 math, which would only slow other types down. Returns
 * whether either changed. */
CUDAMEND_INLINE int cudamend_suit_tensors(cudamend_shape *s) {
  const cudnnDataType_t declared_type = s->compute_type;
  const cudnnMathType_t declared_math = s->math;
  if (s->w.type == CUDNN_DATA_DOUBLE) s->compute_type = CUDNN_DATA_DOUBLE;
#if CUDNN_MAJOR >= 8
  if (s->w.type != CUDNN_DATA_FLOAT && s->math == CUDNN_FMA_MATH) s->math = CUDNN_DEFAULT_MATH;
#ifdef CUDAMEND_OLD_MATH
  if (s->w.type == CUDNN_DATA_FLOAT && s->math != CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION && !cudamend_tf32())
    s->math = CUDNN_FMA_MATH;
#endif
#endif
  return s->compute_type != declared_type || s->math != declared_math;
}

CUDAMEND_INLINE cudnnStatus_t cudamend_make_stand_in(cudamend_plan *plan) {
  const cudamend_shape *s = &plan->shape;
  CUDAMEND_TRY(cudnnCreateConvolutionDescriptor(&plan->conv));
  CUDAMEND_TRY(cudnnSetConvolutionNdDescriptor(plan->conv, s->rank, s->pads, s->strides, s->dilations,
                                               s->mode, s->compute_type));
  CUDAMEND_TRY(cudnnSetConvolutionGroupCount(plan->conv, s->groups));
#if CUDNN_VERSION >= 7600
  CUDAMEND_TRY(cudnnSetConvolutionReorderType(plan->conv, (cudnnReorderType_t)s->reorder));
#endif
  return cudnnSetConvolutionMathType(plan->conv, s->math);
}

/* Keeps the first `kept` descriptors. */
CUDAMEND_INLINE void cudamend_trim_engine(cudamend_engine *engine, int kept) {
  int i;
  for (i = CUDAMEND_GRAPH_NODES - 1; i >= kept; --i) {
#if CUDNN_MAJOR >= 9
    if (engine->nodes[i]) cudnnBackendDestroyDescriptor((cudnnBackendDescriptor_t)engine->nodes[i]);
#endif
    engine->nodes[i] = NULL;
  }
}

CUDAMEND_INLINE void cudamend_free_plan(cudamend_plan *plan) {
  cudamend_trim_engine(&plan->engine, 0);
  if (plan->conv) cudnnDestroyConvolutionDescriptor(plan->conv);
  if (plan->x_slice) cudnnDestroyTensorDescriptor(plan->x_slice);
  if (plan->y_slice) cudnnDestroyTensorDescriptor(plan->y_slice);
  free(plan);
}

/* Takes the plan for `shape` out of its bucket. On a miss, a full bucket loses its oldest. */
CUDAMEND_INLINE cudamend_plan *cudamend_take_plan(cudamend_plan **link, const cudamend_shape *shape) {
  int depth = 0;
  while (*link) {
    cudamend_plan *plan = *link;
    const int found = memcmp(&plan->shape, shape, sizeof *shape) == 0;
    if (found || (++depth >= CUDAMEND_PLANS_PER_BUCKET && !plan->users)) {
      *link = plan->next;
      if (found) return plan;
      cudamend_free_plan(plan);
    } else {
      link = &plan->next;
    }
  }
  return NULL;
}

CUDAMEND_INLINE unsigned cudamend_bucket(const cudamend_shape *s) {
  unsigned hash = (unsigned)s->pass;
  int i;
  for (i = 0; i < CUDNN_DIM_MAX; ++i)
    hash = (hash * 31u + (unsigned)s->x.dims[i]) * 2654435761u + (unsigned)s->w.dims[i];
  return (hash * 2654435761u >> 16) % CUDAMEND_BUCKETS;
}

/* On success the GPU's lock is held until cudamend_close_plan, and p->conv suits the tensors. */
CUDAMEND_INLINE cudnnStatus_t cudamend_open_plan(cudamend_problem *p, cudamend_plan **opened) {
  cudamend_shape shape;
  cudamend_device *device;
  cudamend_plan **bucket, *plan;
  int ordinal = 0, needs_stand_in;
  CUDAMEND_TRY(cudamend_describe(p, &shape));
  needs_stand_in = cudamend_suit_tensors(&shape);
  if (cudaGetDevice(&ordinal) != cudaSuccess) ordinal = 0;
  if (ordinal >= CUDAMEND_MAX_DEVICES) return CUDNN_STATUS_NOT_SUPPORTED;
  device = &cudamend_machine_2.devices[ordinal];
  bucket = &device->plans[cudamend_bucket(&shape)];
  cudamend_lock(&device->mutex);
  plan = cudamend_take_plan(bucket, &shape);
  if (!plan) {
    cudnnStatus_t status = CUDNN_STATUS_ALLOC_FAILED;
    plan = (cudamend_plan *)calloc(1, sizeof *plan);
    if (plan) {
      plan->device = device;
      plan->shape = shape;
      status = cudamend_make_stand_in(plan);
    }
    if (status != CUDNN_STATUS_SUCCESS) {
      if (plan) cudamend_free_plan(plan);
      cudamend_unlock(&device->mutex);
      return status;
    }
  }
  plan->next = *bucket;
  *opened = *bucket = plan;
  if (needs_stand_in) p->conv = plan->conv;
  return CUDNN_STATUS_SUCCESS;
}

CUDAMEND_INLINE cudnnStatus_t cudamend_close_plan(cudamend_plan *plan, cudnnStatus_t status) {
  cudamend_unlock(&plan->device->mutex);
  return status;
}

CUDAMEND_INLINE cudnnStatus_t cudamend_rank(cudamend_plan *plan, const cudamend_problem *p) {
  int count = plan->ranked;
  if (!count) CUDAMEND_TRY(cudamend_ask_ranking(p, &count, &plan->ranking));
  plan->ranked = count;
  return CUDNN_STATUS_SUCCESS;
}

CUDAMEND_INLINE cudnnStatus_t cudamend_size(cudamend_plan *plan, const cudamend_problem *p, int algo,
                                            size_t *bytes) {
  if (algo < 0 || algo >= CUDAMEND_MAX_ALGORITHMS) return cudamend_ask_size(p, algo, bytes);
  if (!plan->sizes[algo].known) {
    const cudnnStatus_t status = cudamend_ask_size(p, algo, &plan->sizes[algo].bytes);
    plan->sizes[algo].status = status;
    /* Other failures may pass. cuDNN 9 gives each reason for "not supported" a number from 3000. */
    plan->sizes[algo].known =
        status == CUDNN_STATUS_SUCCESS || status == CUDNN_STATUS_NOT_SUPPORTED || status / 1000 == 3;
  }
  *bytes = plan->sizes[algo].bytes;
  return plan->sizes[algo].status;
}

/* Programs lay workspaces end to end in one allocation, and today's kernels need each aligned. */
CUDAMEND_INLINE size_t cudamend_aligned(size_t bytes) { return (bytes + 255) / 256 * 256; }

CUDAMEND_INLINE int cudamend_is_tensor_op(cudnnMathType_t math) {
  return math == CUDNN_TENSOR_OP_MATH || (int)math == 2; /* ..._ALLOW_CONVERSION, since 7.2 */
}

CUDAMEND_INLINE int cudamend_is_nonfused_winograd(cudamend_pass pass, int algo) {
  const int winograd[] = {CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD_NONFUSED,
                          CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD_NONFUSED,
                          CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD_NONFUSED};
  return algo == winograd[pass];
}

/* On 5x5 filters, non-fused Winograd is off by up to 2% in FP32: far more than TF32 would be. */
CUDAMEND_INLINE int cudamend_is_accurate(const cudamend_shape *s, int algo) {
  return !cudamend_is_nonfused_winograd(s->pass, algo) || s->w.dims[2] <= 3;
}

CUDAMEND_INLINE int cudamend_is_allowed(const cudamend_shape *s, const cudnnConvolutionFwdAlgoPerf_t *entry) {
  return entry->status == CUDNN_STATUS_SUCCESS && cudamend_is_accurate(s, entry->algo) &&
         (!cudamend_is_tensor_op(entry->mathType) || cudamend_is_tensor_op(s->math));
}

/* The first algorithm in cuDNN's ranking whose workspace fits in `limit`. */
CUDAMEND_INLINE cudnnStatus_t cudamend_best_within(cudamend_plan *plan, const cudamend_problem *p,
                                                   size_t limit, cudamend_choice *choice) {
  int i;
  CUDAMEND_TRY(cudamend_rank(plan, p));
  for (i = 0; i < plan->ranked; ++i) {
    const cudnnConvolutionFwdAlgoPerf_t *entry = &plan->ranking.forward[i];
    if (!cudamend_is_allowed(&plan->shape, entry)) continue;
    choice->algo = (int)entry->algo;
    choice->slices = 1;
    if (cudamend_size(plan, p, choice->algo, &choice->bytes) == CUDNN_STATUS_SUCCESS &&
        cudamend_aligned(choice->bytes) <= limit)
      return CUDNN_STATUS_SUCCESS;
  }
  return CUDNN_STATUS_NOT_SUPPORTED;
}
#endif
