/* requires: slices fft_estimate */
/* Old programs ask for the best algorithm within a few megabytes, which today leaves only slow ones.
 * They get a better one, with a borrowed workspace. Nothing is timed and only
 * deterministic algorithms count, so every run computes the same. */
#if CUDNN_MAJOR >= 7
#define CUDAMEND_ANY_ALGORITHM (-1)

CUDAMEND_INLINE cudamend_choice cudamend_find_better(cudamend_plan *plan, const cudamend_problem *p, int own) {
  const cudamend_choice none = {0, 0, 0};
  const size_t limit = cudamend_workspace_limit(NULL);
  cudamend_choice choice = none;
  int i;
  /* Unasked, only memory that the program can get back is taken. The host cannot get a GPU's back. */
  if (!limit || !cudamend_has_pools() || cudamend_attribute(cudaDevAttrIntegrated)) return none;
  if (!cudamend_element_bytes(plan->shape.x.type) || cudamend_rank(plan, p) != CUDNN_STATUS_SUCCESS) return none;
  if (cudamend_is_nonfused_winograd(p->pass, own)) return none;
  if (cudamend_choose_fft(plan, p, limit, &choice)) return choice;
  for (i = 0; i < plan->ranked; ++i) {
    const cudnnConvolutionFwdAlgoPerf_t *entry = &plan->ranking.forward[i];
    if (!cudamend_is_allowed(&plan->shape, entry)) continue;
    choice.algo = (int)entry->algo;
    if (choice.algo == own) break;
    /* It has 10 to 100 times the error of the others, which only a weight gradient can afford. */
    if (p->pass != CUDAMEND_BACKWARD_FILTER && cudamend_is_nonfused_winograd(p->pass, choice.algo)) continue;
    if (entry->determinism == CUDNN_DETERMINISTIC && cudamend_fit(plan, p, limit, &choice)) return choice;
  }
  return none;
}

/* An algorithm that the program names outright, or has timed, stands. */
CUDAMEND_INLINE cudamend_choice cudamend_better_than(cudamend_plan *plan, const cudamend_problem *p, int own) {
  const cudamend_choice none = {0, 0, 0};
  if (!plan->asked && own != CUDAMEND_ANY_ALGORITHM) return none;
  if (!plan->compared || plan->compared_with != own) {
    plan->better = cudamend_find_better(plan, p, own);
    plan->compared = 1;
    plan->compared_with = own;
  }
  return plan->better;
}
#endif
