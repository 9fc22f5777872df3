// For clangd only. nvcc gives host code these functions, and clang has them for device code alone.
#define CUDAMEND_EXTREMA(Result, Left, Right) \
  Result min(Left, Right);                    \
  Result max(Left, Right);
#define CUDAMEND_EXTREMA_OF_PAIR(Narrow, Wide) \
  CUDAMEND_EXTREMA(Narrow, Narrow, Narrow)     \
  CUDAMEND_EXTREMA(Wide, Wide, Wide)           \
  CUDAMEND_EXTREMA(Wide, Narrow, Wide)         \
  CUDAMEND_EXTREMA(Wide, Wide, Narrow)
CUDAMEND_EXTREMA_OF_PAIR(int, unsigned int)
CUDAMEND_EXTREMA_OF_PAIR(long, unsigned long)
CUDAMEND_EXTREMA_OF_PAIR(long long, unsigned long long)
CUDAMEND_EXTREMA_OF_PAIR(float, double)
#undef CUDAMEND_EXTREMA_OF_PAIR
#undef CUDAMEND_EXTREMA
