/* requires: slices engines tuning_file */
/* With CUDAMEND_TUNE=1, each shape runs with what was fastest when it first came up on this machine. */
#if CUDNN_MAJOR >= 7
#define CUDAMEND_TIMED_RUNS 3
#define CUDAMEND_TIMED_ENGINES 16

CUDAMEND_INLINE int cudamend_tune(void) {
#ifdef CUDAMEND_DEFAULT_TUNE
  return cudamend_setting("CUDAMEND_TUNE", 1) != 0;
#else
  return cudamend_setting("CUDAMEND_TUNE", 0) != 0;
#endif
}

/* Milliseconds, or a negative number if it does not run. The first run loads the kernels.
 * Without a choice, it times the plan's engine. */
CUDAMEND_INLINE float cudamend_time(cudamend_plan *plan, const cudamend_problem *p,
                                    const cudamend_operands *o, const cudamend_choice *choice,
                                    cudaStream_t stream, float to_beat) {
  cudaEvent_t start = NULL, stop = NULL;
  float best = -1;
  int working = cudamend_succeeded(cudaEventCreate(&start)) && cudamend_succeeded(cudaEventCreate(&stop));
  int run;
  for (run = 0; working && run <= CUDAMEND_TIMED_RUNS; ++run) {
    cudnnStatus_t status = CUDNN_STATUS_SUCCESS;
    float elapsed = 0;
    working = cudamend_succeeded(cudaEventRecord(start, stream)) &&
              (choice ? cudamend_run_borrowing(plan, p, *o, *choice, &status) : cudamend_run_engine(plan, p, o)) &&
              status == CUDNN_STATUS_SUCCESS && cudamend_succeeded(cudaEventRecord(stop, stream)) &&
              cudamend_succeeded(cudaEventSynchronize(stop)) &&
              cudamend_succeeded(cudaEventElapsedTime(&elapsed, start, stop));
    if (run > 0 && (best < 0 || elapsed < best)) best = elapsed;
    if (to_beat > 0 && best > 2 * to_beat) break;
  }
  if (start) cudamend_succeeded(cudaEventDestroy(start));
  if (stop) cudamend_succeeded(cudaEventDestroy(stop));
  return working ? best : -1;
}

/* Trial runs may write an output that is about to be overwritten, but not one that is added to. */
CUDAMEND_INLINE int cudamend_spare_output(const cudamend_plan *plan, const cudamend_problem *p,
                                          cudamend_operands *o, void **spare) {
  const cudamend_tensor *w = &plan->shape.w;
  size_t bytes = cudamend_element_bytes(w->type);
  int i;
  if (w->type == CUDNN_DATA_DOUBLE ? *(const double *)o->beta == 0 : *(const float *)o->beta == 0) return 1;
  if (p->pass == CUDAMEND_BACKWARD_FILTER)
    for (i = 0; i < w->rank; ++i) bytes *= (size_t)w->dims[i];
  else if (cudnnGetTensorSizeInBytes(p->pass == CUDAMEND_FORWARD ? p->y : p->x, &bytes) != CUDNN_STATUS_SUCCESS)
    return 0;
  if (!cudamend_succeeded(cudaMalloc(spare, bytes))) return 0;
  *(p->pass == CUDAMEND_FORWARD ? &o->y : p->pass == CUDAMEND_BACKWARD_DATA ? &o->x : &o->w) = *spare;
  return 1;
}

/* Times every algorithm, and the engines that cuDNN ranks first. The best algorithm is kept beside
 * a better engine, for the calls that the engine does not suit. */
CUDAMEND_INLINE cudamend_verdict cudamend_compete(cudamend_plan *plan, const cudamend_problem *p,
                                                  cudamend_operands o, cudaStream_t stream, size_t limit) {
  cudamend_verdict verdict = {0, 0, CUDAMEND_NO_ENGINE};
  cudamend_choice choice;
  void *spare = NULL;
  float best = -1, elapsed;
  int place;
  if (!cudamend_spare_output(plan, p, &o, &spare)) return verdict;
  /* Work in other streams would count towards the first candidates. */
  cudamend_succeeded(cudaDeviceSynchronize());
  for (choice.algo = 0; choice.algo < cudamend_algorithm_count(p->pass); ++choice.algo) {
    if (!cudamend_is_accurate(&plan->shape, choice.algo) || !cudamend_fit(plan, p, limit, &choice)) continue;
    elapsed = cudamend_time(plan, p, &o, &choice, stream, best);
    if (elapsed >= 0 && (best < 0 || elapsed < best)) {
      best = elapsed;
      verdict.algo = choice.algo;
      verdict.slices = choice.slices;
    }
  }
  for (place = 0; place < CUDAMEND_TIMED_ENGINES && cudamend_suits_engine(plan, &o); ++place) {
    elapsed = cudamend_load_engine(plan, p->handle, place, limit) ? cudamend_time(plan, p, &o, NULL, stream, best) : -1;
    if (elapsed >= 0 && elapsed < best) {
      best = elapsed;
      verdict.engine = place;
    }
  }
  cudamend_trim_engine(&plan->engine, 0);
  if (spare) cudamend_succeeded(cudaFree(spare));
  return verdict;
}

/* A verdict may come from a damaged file, so it passes the checks that a candidate does. */
CUDAMEND_INLINE int cudamend_adopt(cudamend_plan *plan, const cudamend_problem *whole, cudamend_verdict verdict,
                                   size_t limit) {
  cudamend_choice choice = {verdict.algo, verdict.slices, 0};
  cudamend_problem p = *whole;
  if (choice.algo < 0 || choice.algo >= cudamend_algorithm_count(p.pass) || choice.slices < 1 ||
      plan->shape.x.dims[0] % choice.slices || !cudamend_is_accurate(&plan->shape, choice.algo) ||
      cudamend_slice(plan, &p, choice.slices) || cudamend_ask_size(&p, choice.algo, &choice.bytes) ||
      choice.bytes > limit)
    return 0;
  plan->fastest = choice;
  if (verdict.engine < 0 || !cudamend_load_engine(plan, p.handle, verdict.engine, limit))
    cudamend_trim_engine(&plan->engine, 0);
  return 1;
}

CUDAMEND_INLINE void cudamend_find_fastest(cudamend_plan *plan, const cudamend_problem *p,
                                           const cudamend_operands *o, cudaStream_t stream) {
  cudamend_workspace *all = plan->device->workspaces;
  size_t limit = cudamend_workspace_limit(NULL), held = 0, affordable;
  unsigned long long key;
  cudamend_verdict verdict;
  int i;
  for (i = 0; i < CUDAMEND_MAX_WORKSPACES; ++i)
    if (all[i].bytes > held && !cudamend_was_taken_back(&all[i])) held = all[i].bytes;
  /* In halves, so that runs with about as much free memory share their verdicts. */
  for (affordable = cudamend_affordable(held); limit > affordable;) limit /= 2;
  plan->engine.adds = plan->shape.w.type != CUDNN_DATA_DOUBLE && *(const float *)o->beta != 0;
  key = cudamend_verdict_key(plan, limit);
  if (cudamend_recall(key, &verdict) && cudamend_adopt(plan, p, verdict, limit)) return;
  verdict = cudamend_compete(plan, p, *o, stream, limit);
  if (cudamend_adopt(plan, p, verdict, limit)) cudamend_record(key, verdict);
  /* What only the losers needed goes back. */
  for (i = 0; i < CUDAMEND_MAX_WORKSPACES; ++i)
    if (all[i].bytes > held) cudamend_free_workspace(&all[i]);
}

/* Whether plan->fastest holds a choice. If not, the program's own stands. */
CUDAMEND_INLINE int cudamend_is_tuned(cudamend_plan *plan, const cudamend_problem *p,
                                      const cudamend_operands *o) {
  cudaStream_t stream;
  if (!plan->tuned && o->beta && cudamend_element_bytes(plan->shape.x.type) &&
      cudamend_live_stream(p->handle, &stream)) {
    plan->tuned = 1;
    cudamend_find_fastest(plan, p, o, stream);
  }
  return plan->fastest.slices != 0;
}
#endif
