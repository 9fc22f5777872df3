extern int lock;
