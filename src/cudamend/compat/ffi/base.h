#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __cplusplus
#define TH_EXTERNC extern "C"
#else
#define TH_EXTERNC extern
#endif
#define TH_API TH_EXTERNC
#define THC_API TH_EXTERNC
#define TH_INDEX_BASE 0

#define CUDAMEND_JOIN(a, b, c, d) a##b##c##d
#define TH_CONCAT_2(a, b) CUDAMEND_JOIN(a, b, , )
#define TH_CONCAT_3(a, b, c) CUDAMEND_JOIN(a, b, c, )
#define TH_CONCAT_4(a, b, c, d) CUDAMEND_JOIN(a, b, c, d)
#define THTensor TH_CONCAT_3(TH, Real, Tensor)
#define THTensor_(name) TH_CONCAT_4(TH, Real, Tensor_, name)
#define THStorage TH_CONCAT_3(TH, Real, Storage)
#define THStorage_(name) TH_CONCAT_4(TH, Real, Storage_, name)
#define THCTensor TH_CONCAT_3(TH, CReal, Tensor)
#define THCTensor_(name) TH_CONCAT_4(TH, CReal, Tensor_, name)
#define THCStorage TH_CONCAT_3(TH, CReal, Storage)
#define THCStorage_(name) TH_CONCAT_4(TH, CReal, Storage_, name)
#define THMin(a, b) ((a) < (b) ? (a) : (b))
#define THMax(a, b) ((a) > (b) ? (a) : (b))

/* cudamend_th.py fills these in. The fields after `storageOffset`, but for `nDimension`, are not TH's. */
#define CUDAMEND_TH_TYPES(Tensor, Storage, element) \
  typedef struct Storage { element *data; ptrdiff_t size; } Storage; \
  typedef struct Tensor { \
    int64_t size[25], stride[25]; \
    Storage *storage; \
    ptrdiff_t storageOffset, elements; \
    const char *type; \
    int nDimension, dimensions, contiguous, device; \
  } Tensor;
CUDAMEND_TH_TYPES(cudamend_th_tensor, cudamend_th_storage, char)
#define CUDAMEND_TH(tensor) ((const cudamend_th_tensor *)(tensor))

typedef struct THCState THCState;
typedef struct { int64_t integer; double number; void *pointer; } cudamend_th_value;

/* Calls a Python function. `kinds` describes its result and then each argument: tensor, storage, integer,
 * double, pointer or void. If it raises, the extension is left at once and its caller gets the exception. */
TH_EXTERNC cudamend_th_value cudamend_th_eval(const char *function, const char *kinds, ...);

__attribute__((noreturn)) static inline void cudamend_th_fail(int argument, const char *format, ...) {
  char message[2048];
  int start = argument < 0 ? 0 : sprintf(message, "invalid argument %d: ", argument);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message + start, sizeof message - start, format, arguments);
  va_end(arguments);
  cudamend_th_eval("fail", "vp", message);
  abort();
}

#define THError(...) cudamend_th_fail(-1, __VA_ARGS__)
#define THArgCheck(condition, number, ...) \
  do { if (!(condition)) cudamend_th_fail(number, __VA_ARGS__); } while (0)
#define THAssertMsg(condition, ...) THArgCheck(condition, -1, __VA_ARGS__)
#define THAssert(condition) THAssertMsg(condition, "Assertion `%s' failed", #condition)

static inline int cudamend_th_dimension(const void *tensor, int dimension) {
  int count = CUDAMEND_TH(tensor)->dimensions;
  THArgCheck(dimension >= 0 && dimension < count, 2, "dimension %d out of range of %dD tensor", dimension, count);
  return dimension;
}

static inline void *cudamend_th_data(const void *tensor, const char *type, size_t width) {
  const cudamend_th_tensor *fields = CUDAMEND_TH(tensor);
  THAssertMsg(!fields->elements || !strcmp(fields->type, type), "expected a %sTensor, and got a %sTensor", type,
              fields->type);
  return fields->storage->data ? fields->storage->data + fields->storageOffset * width : NULL;
}
