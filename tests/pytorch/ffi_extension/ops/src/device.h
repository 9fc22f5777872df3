int tile_cuda(THCudaTensor *input, int times, float scale, THCudaTensor *output);
void product_cuda(THCudaTensor *a, THCudaTensor *b, THCudaTensor *output);
float first_cuda(THCudaTensor *input);
