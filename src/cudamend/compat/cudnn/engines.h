/* requires: workspace */
/* The graph API offers several kernels where the old calls have one algorithm, and starts them
 * with less work on the host. */
#if CUDNN_MAJOR >= 9
enum {
  CUDAMEND_X_NODE, CUDAMEND_W_NODE, CUDAMEND_Y_NODE, CUDAMEND_CONV_NODE, CUDAMEND_OPERATION_NODE,
  CUDAMEND_GRAPH_NODE, CUDAMEND_RANKING_NODE, CUDAMEND_CONFIG_NODE, CUDAMEND_RUNNABLE_NODE
};
#define CUDAMEND_ALIGNMENT 16
#define CUDAMEND_MAX_CONFIGS 96

typedef struct {
  int name;
  cudnnBackendAttributeType_t type;
  int64_t count;
  const void *values;
} cudamend_field;

/* NULL if cuDNN refuses it. */
CUDAMEND_INLINE void *cudamend_node(int type, const cudamend_field *fields, int count) {
  cudnnBackendDescriptor_t node;
  cudnnStatus_t status = CUDNN_STATUS_SUCCESS;
  int i;
  if (cudnnBackendCreateDescriptor((cudnnBackendDescriptorType_t)type, &node) != CUDNN_STATUS_SUCCESS) return NULL;
  for (i = 0; i < count && !status; ++i)
    status = cudnnBackendSetAttribute(node, (cudnnBackendAttributeName_t)fields[i].name, fields[i].type,
                                      fields[i].count, fields[i].values);
  if (!status && cudnnBackendFinalize(node) == CUDNN_STATUS_SUCCESS) return node;
  cudnnBackendDestroyDescriptor(node);
  return NULL;
}
#define CUDAMEND_NODE(type, fields) cudamend_node(type, fields, (int)(sizeof fields / sizeof *fields))

/* How many values were read. */
CUDAMEND_INLINE int cudamend_read(void *node, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                                  int most, void *values) {
  int64_t count = 0;
  if (cudnnBackendGetAttribute((cudnnBackendDescriptor_t)node, name, type, most, &count, values)) return 0;
  return count < most ? (int)count : most;
}

CUDAMEND_INLINE const int64_t *cudamend_widened(const int *values, int64_t *wide) {
  int i;
  for (i = 0; i < CUDNN_DIM_MAX; ++i) wide[i] = values[i];
  return wide;
}

CUDAMEND_INLINE void *cudamend_tensor_node(const cudamend_tensor *t, int64_t id) {
  const int64_t alignment = CUDAMEND_ALIGNMENT;
  int64_t dims[CUDNN_DIM_MAX], strides[CUDNN_DIM_MAX];
  const cudamend_field fields[] = {
      {CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &t->type},
      {CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, t->rank, cudamend_widened(t->dims, dims)},
      {CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, t->rank, cudamend_widened(t->strides, strides)},
      {CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1, &id},
      {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, 1, &alignment}};
  return CUDAMEND_NODE(CUDNN_BACKEND_TENSOR_DESCRIPTOR, fields);
}

CUDAMEND_INLINE void *cudamend_filter_node(const cudamend_shape *s) {
  cudamend_tensor w = s->w;
  int axis, stride = 1;
  if (s->filter_format != CUDNN_TENSOR_NCHW) return NULL;
  for (axis = w.rank - 1; axis >= 0; stride *= w.dims[axis--]) w.strides[axis] = stride;
  return cudamend_tensor_node(&w, CUDAMEND_W_NODE);
}

CUDAMEND_INLINE void *cudamend_conv_node(const cudamend_shape *s) {
  const int64_t rank = s->rank;
  int64_t pads[CUDNN_DIM_MAX], strides[CUDNN_DIM_MAX], dilations[CUDNN_DIM_MAX];
  const cudamend_field fields[] = {
      {CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &s->compute_type},
      {CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, 1, &s->mode},
      {CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, 1, &rank},
      {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, rank, cudamend_widened(s->pads, pads)},
      {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, rank, pads},
      {CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, rank, cudamend_widened(s->dilations, dilations)},
      {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, rank, cudamend_widened(s->strides, strides)}};
  return CUDAMEND_NODE(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR, fields);
}

CUDAMEND_INLINE void *cudamend_operation_node(cudamend_pass pass, const cudamend_engine *engine) {
#define CUDAMEND_NAMES(prefix, x, w, y) {prefix##ALPHA, prefix##BETA, prefix##CONV_DESC, prefix##x, prefix##w, prefix##y}
  const int names[3][6] = {CUDAMEND_NAMES(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_, X, W, Y),
                           CUDAMEND_NAMES(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_, DX, W, DY),
                           CUDAMEND_NAMES(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_, X, DW, DY)};
  const int types[] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                       CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                       CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR};
  const float alpha = 1, beta = (float)engine->adds;
  const cudamend_field fields[] = {
      {names[pass][0], CUDNN_TYPE_FLOAT, 1, &alpha},
      {names[pass][1], CUDNN_TYPE_FLOAT, 1, &beta},
      {names[pass][2], CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &engine->nodes[CUDAMEND_CONV_NODE]},
      {names[pass][3], CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &engine->nodes[CUDAMEND_X_NODE]},
      {names[pass][4], CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &engine->nodes[CUDAMEND_W_NODE]},
      {names[pass][5], CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &engine->nodes[CUDAMEND_Y_NODE]}};
  return CUDAMEND_NODE(types[pass], fields);
}

/* Makes the nodes up to the ranking. */
CUDAMEND_INLINE int cudamend_rank_engines(const cudamend_shape *s, cudnnHandle_t handle, cudamend_engine *engine) {
  void **nodes = engine->nodes;
  const cudnnBackendHeurMode_t mode = CUDNN_HEUR_MODE_INSTANT;
  const cudamend_field graph[] = {
      {CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, 1, &handle},
      {CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &nodes[CUDAMEND_OPERATION_NODE]}};
  const cudamend_field ranking[] = {
      {CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &nodes[CUDAMEND_GRAPH_NODE]},
      {CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1, &mode}};
  /* On larger filters some are as far off as non-fused Winograd, without being marked as such. */
  if (s->w.dims[2] > 3 || s->w.dims[3] > 3) return 0;
  return (nodes[CUDAMEND_X_NODE] = cudamend_tensor_node(&s->x, CUDAMEND_X_NODE)) &&
         (nodes[CUDAMEND_W_NODE] = cudamend_filter_node(s)) &&
         (nodes[CUDAMEND_Y_NODE] = cudamend_tensor_node(&s->y, CUDAMEND_Y_NODE)) &&
         (nodes[CUDAMEND_CONV_NODE] = cudamend_conv_node(s)) &&
         (nodes[CUDAMEND_OPERATION_NODE] = cudamend_operation_node(s->pass, engine)) &&
         (nodes[CUDAMEND_GRAPH_NODE] = CUDAMEND_NODE(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR, graph)) &&
         (nodes[CUDAMEND_RANKING_NODE] = CUDAMEND_NODE(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, ranking));
}

/* Whether a kernel keeps the precision that the descriptor asks for, and is not compiled on the spot. */
CUDAMEND_INLINE int cudamend_is_fit(const cudamend_shape *s, void *config) {
  cudnnBackendNumericalNote_t notes[32];
  cudnnBackendBehaviorNote_t habits[32];
  cudnnBackendDescriptor_t kernel;
  int fit, i;
  if (cudnnBackendCreateDescriptor(CUDNN_BACKEND_ENGINE_DESCRIPTOR, &kernel) != CUDNN_STATUS_SUCCESS) return 0;
  fit = cudamend_read(config, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &kernel);
  for (i = cudamend_read(kernel, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, 32, notes); i--;)
    if (notes[i] == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
        notes[i] == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
        (notes[i] == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && s->math == CUDNN_FMA_MATH))
      fit = 0;
  for (i = cudamend_read(kernel, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE, 32, habits); i--;)
    if (habits[i] == CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) fit = 0;
  cudnnBackendDestroyDescriptor(kernel);
  return fit;
}

/* The configuration at `place` among those that are fit, or NULL. */
CUDAMEND_INLINE void *cudamend_config_node(const cudamend_shape *s, void *ranking, int place) {
  cudnnBackendDescriptor_t configs[CUDAMEND_MAX_CONFIGS];
  void *found = NULL;
  int made = 0, count, i;
  while (made < CUDAMEND_MAX_CONFIGS && !cudnnBackendCreateDescriptor(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, &configs[made]))
    ++made;
  count = cudamend_read(ranking, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, made, configs);
  for (i = 0; i < made; ++i)
    if (!found && i < count && cudamend_is_fit(s, configs[i]) && place-- == 0)
      found = configs[i];
    else
      cudnnBackendDestroyDescriptor(configs[i]);
  return found;
}

/* Makes the kernel at `place` in cuDNN's ranking the plan's engine. */
CUDAMEND_INLINE int cudamend_load_engine(cudamend_plan *plan, cudnnHandle_t handle, int place, size_t limit) {
  cudamend_engine *engine = &plan->engine;
  void **nodes = engine->nodes;
  const cudamend_field runnable[] = {
      {CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, 1, &handle},
      {CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &nodes[CUDAMEND_CONFIG_NODE]}};
  int64_t bytes = 0;
  cudamend_trim_engine(engine, nodes[CUDAMEND_RANKING_NODE] ? CUDAMEND_CONFIG_NODE : 0);
  if ((nodes[CUDAMEND_RANKING_NODE] || cudamend_rank_engines(&plan->shape, handle, engine)) &&
      (nodes[CUDAMEND_CONFIG_NODE] = cudamend_config_node(&plan->shape, nodes[CUDAMEND_RANKING_NODE], place)) &&
      (nodes[CUDAMEND_RUNNABLE_NODE] = CUDAMEND_NODE(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, runnable)) &&
      cudamend_read(nodes[CUDAMEND_RUNNABLE_NODE], CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &bytes) &&
      (size_t)bytes <= limit) {
    engine->bytes = (size_t)bytes;
    return 1;
  }
  cudamend_trim_engine(engine, CUDAMEND_CONFIG_NODE);
  return 0;
}

/* Engines are made for aligned float or half data, an alpha of 1, and a beta of 0 or 1. */
CUDAMEND_INLINE int cudamend_suits_engine(const cudamend_plan *plan, const cudamend_operands *o) {
  const cudnnDataType_t type = plan->shape.w.type;
  return (type == CUDNN_DATA_FLOAT || type == CUDNN_DATA_HALF) && o->alpha && o->beta &&
         *(const float *)o->alpha == 1 && *(const float *)o->beta == (float)plan->engine.adds &&
         ((size_t)o->x | (size_t)o->w | (size_t)o->y) % CUDAMEND_ALIGNMENT == 0;
}

/* Returns 0 if the plan has no engine for these operands, or if it does not start. */
CUDAMEND_INLINE int cudamend_run_engine(cudamend_plan *plan, const cudamend_problem *p, const cudamend_operands *o) {
  void *runnable = plan->engine.nodes[CUDAMEND_RUNNABLE_NODE], *memory = NULL, *pack;
  const int64_t ids[] = {CUDAMEND_X_NODE, CUDAMEND_W_NODE, CUDAMEND_Y_NODE};
  const void *data[] = {o->x, o->w, o->y};
  const cudamend_field fields[] = {{CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, 3, ids},
                                   {CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, 3, data},
                                   {CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1, &memory}};
  cudamend_workspace *workspace = NULL;
  int started;
  if (!runnable || !cudamend_suits_engine(plan, o)) return 0;
  if (plan->engine.bytes && !(workspace = cudamend_borrow(plan->device, p->handle, plan->engine.bytes))) return 0;
  if (workspace) memory = workspace->memory;
  pack = CUDAMEND_NODE(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, fields);
  started = pack && !cudnnBackendExecute(p->handle, (cudnnBackendDescriptor_t)runnable, (cudnnBackendDescriptor_t)pack);
  if (pack) cudnnBackendDestroyDescriptor((cudnnBackendDescriptor_t)pack);
  if (workspace) cudamend_give_back(workspace);
  return started;
}
#else
#define cudamend_load_engine(plan, handle, place, limit) 0
#define cudamend_suits_engine(plan, o) 0
#define cudamend_run_engine(plan, p, o) 0
#endif
