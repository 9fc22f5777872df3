#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/total.c"
#else

double TH_CONCAT_2(total_, Real)(THTensor *input) {
  THTensor *packed = THTensor_(newContiguous)(input);
  real *data = THTensor_(data)(packed);
  accreal sum = 0;
  for (long i = 0; i < THTensor_(nElement)(packed); i++) sum += data[i];
  THTensor_(free)(packed);
  return sum;
}

#endif
