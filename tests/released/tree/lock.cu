#ifdef WITH_LOCKS
int lock;
#endif
