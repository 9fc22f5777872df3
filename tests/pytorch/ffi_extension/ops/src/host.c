#include <TH/TH.h>

#include "generic/total.c"
#include "THGenerateFloatTypes.h"

#define IS(text) (strcmp(name, text) == 0)

void tile(THFloatTensor *input, const int times, float scale, THFloatTensor *output) {
  THArgCheck(input->nDimension == 1, 1, "a vector is expected, not %d dimensions", input->nDimension);
  THFloatTensor_resize2d(output, times, input->size[0]);
  float *from = input->storage->data + input->storageOffset;
  for (int row = 0; row < times; row++)
    for (long i = 0; i < input->size[0]; i++)
      THFloatTensor_set2d(output, row, i, scale * from[i * input->stride[0]]);
}

long long describe(THFloatTensor *input, const char *name, unsigned int dimension) {
  if (IS("size")) return THFloatTensor_size(input, dimension);
  if (IS("stride")) return THFloatTensor_stride(input, dimension);
  if (IS("contiguous")) return THLongTensor_isContiguous(input);
  return THFloatTensor_nDimension(input);
}

THLongTensor *shape_of(THFloatTensor *input) {
  THLongStorage *sizes = THFloatTensor_newSizeOf(input);
  THLongTensor *shape = THLongTensor_newWithSize1d(sizes->size);
  memcpy(THLongTensor_data(shape), THLongStorage_data(sizes), sizes->size * sizeof(long));
  THLongStorage_free(sizes);
  return shape;
}

int add_up(int numbers[], int count) { return count ? numbers[0] + add_up(numbers + 1, count - 1) : 0; }

float after_growth(THFloatTensor *tensor) {
  THFloatTensor *view = THFloatTensor_newNarrow(tensor, 0, 1, 1);
  THFloatTensor_resize1d(tensor, 1 << 20);
  THFloatStorage_fill(THFloatTensor_storage(tensor), 7);
  float seen = THFloatTensor_data(view)[0];
  THFloatTensor_free(view);
  return seen;
}

void fill_rows(THFloatTensor *matrix) {
  THFloatTensor *row = THFloatTensor_new();
  for (long i = 0; i < matrix->size[0]; i++) {
    THFloatTensor_select(row, matrix, 0, i);
    THFloatTensor *packed = THFloatTensor_newContiguous(row);
    THFloatTensor_fill(packed, i);
    THFloatTensor_freeCopyTo(packed, row);
  }
  THFloatTensor_free(row);
}

void compute(const char *name, THFloatTensor *result, THFloatTensor *a, THFloatTensor *b) {
  if (IS("cadd")) THFloatTensor_cadd(result, a, 2, b);
  if (IS("csub")) THFloatTensor_csub(result, a, 2, b);
  if (IS("cmul")) THFloatTensor_cmul(result, a, b);
  if (IS("cdiv")) THFloatTensor_cdiv(result, a, b);
  if (IS("addcmul")) THFloatTensor_addcmul(result, a, 2, a, b);
  if (IS("clamp")) THFloatTensor_clamp(result, a, 0.25, 0.5);
  if (IS("addmm")) THFloatTensor_addmm(result, 2, a, 3, a, b);
  if (IS("transpose")) THFloatTensor_transpose(result, a, 0, 1);
  if (IS("narrow")) THFloatTensor_narrow(result, a, 1, 1, 2);
  if (IS("unsqueeze")) THFloatTensor_unsqueeze1d(result, a, 1);
  if (IS("storage")) THFloatTensor_set(result, THFloatTensor_newWithStorage2d(a->storage, 1, 2, -1, 4, -1));
  if (IS("view")) THFloatTensor_set(result, THFloatTensor_newView(a, THLongStorage_newWithSize2(1, 9)));
  if (IS("copy")) {
    long sizes[] = {9, 1};
    THDoubleTensor *wide = THDoubleTensor_newWithSize1d(9);
    THDoubleTensor_copyFloat(wide, a);
    THFloatTensor_resizeNd(result, 2, sizes, NULL);
    THFloatTensor_copyDouble(result, wide);
    THDoubleTensor_free(wide);
  }
  if (IS("sum")) {
    THFloatTensor_resize4d(result, 1, 2, -1, -1);
    THFloatTensor_fill(result, THFloatTensor_sumall(a));
  }
}

int count_set(THByteTensor *mask) { return THByteTensor_data(mask)[0] + THByteTensor_get1d(mask, 1); }
