static inline int cudamend_th_same_gpu(THCState *unused, unsigned count, ...) {
  int device = (int)cudamend_th_eval("torch.cuda.current_device", "i").integer, same = 1;
  va_list tensors;
  va_start(tensors, count);
  while (count--) {
    const cudamend_th_tensor *tensor = va_arg(tensors, const cudamend_th_tensor *);
    same &= !tensor || !tensor->elements || tensor->device == device;
  }
  va_end(tensors);
  return same;
}
