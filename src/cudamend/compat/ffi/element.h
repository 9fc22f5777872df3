/* The place of one element, in a tensor of as many dimensions as there are indices. */
static inline ptrdiff_t cudamend_th_place(const void *tensor, int count, int64_t i, int64_t j, int64_t k, int64_t l) {
  const cudamend_th_tensor *fields = CUDAMEND_TH(tensor);
  int64_t indices[4] = {i, j, k, l};
  ptrdiff_t place = 0;
  THArgCheck(fields->nDimension == count, 1, "tensor must have %d dimensions", count);
  while (count--) {
    THArgCheck(indices[count] >= 0 && indices[count] < fields->size[count], count + 2, "out of range");
    place += indices[count] * fields->stride[count];
  }
  return place;
}
