typedef float scale_t;

// Resizes `output`.
void tile(THFloatTensor *input, const int times, scale_t scale, THFloatTensor * output);
double total_Float(THFloatTensor *input);
double total_Double(THDoubleTensor *input);
long long describe(THFloatTensor *, const char *field, unsigned int);
THLongTensor *shape_of(THFloatTensor *input);
int add_up(int numbers[], int count);
float after_growth(THFloatTensor *tensor);
void fill_rows(THFloatTensor *matrix);
void compute(const char *name, THFloatTensor *result, THFloatTensor *a, THFloatTensor *b);
int count_set(THByteTensor *mask);
